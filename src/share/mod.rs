//! Moving a handoff: to a remote and back, from another branch, or into a commit.

mod branch_record;
mod cargo;
pub mod commit;
mod filtering;
pub mod merge;
mod outgoing;
mod parcel;
pub mod pull;
pub mod push;
mod remote;
mod sync;
mod work_in;
mod work_out;
