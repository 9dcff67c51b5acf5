//! Moving a handoff: to a remote and back, from another branch, or into a commit.

mod audience;
pub mod auto;
mod before_reading;
mod branch_record;
pub mod carry;
pub mod commit;
pub mod fetch_all;
mod filtering;
mod host;
pub mod merge;
mod namesake;
pub mod options;
pub mod other_branch;
pub mod pull;
pub mod pull_request;
pub mod push;
mod pushed;
mod refusal;
mod remote;
mod renamed;
mod renamed_there;
mod sync;
pub mod withdrawal;
mod work;

pub use before_reading::before_reading;
