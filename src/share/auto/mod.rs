//! `handoff.autoSync`: notes follow `git push` and `git pull`, in a process that git does not wait for.

mod job;
mod process;
mod push_line;
mod worker;

pub use job::{fetch_if_old, follow};
pub use process::{HOOK_NAME, detach, end_with_children};
pub use worker::{TIME_LIMIT, report_timeout, run};
