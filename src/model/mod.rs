//! Plain data that every other layer shares.

mod branch_record;
mod drift;
mod git_config;
mod hook;
mod ids;
mod kind;
pub mod labels;
mod note;
mod problem;
mod record;
mod setup;
mod snapshot;
mod state;
pub mod text;
mod work;
pub mod yaml;

pub use branch_record::{AddedLines, BranchRecord};
pub use drift::{Baseline, Drift, DriftKind, Measurement};
pub use git_config::{GitConfig, parse_boolean};
pub use hook::{GitHook, ProcessId, Via};
pub use ids::{Id, Key, Keys, ObjectId, RepoPath};
pub use kind::{Kind, ListStyle};
pub use labels::{Language, Phrase};
pub use note::{Answer, Field, Lasting, Note, TaskState};
pub use problem::{Problem, Severity};
pub use record::{Closing, Closings, Ending, Home, Origin, Record, Stamp, is_plausible, time_of};
pub use setup::{Audience, Diagnosis, FileEdit};
pub use snapshot::*;
pub use state::*;
pub use work::{PatchId, WorkCommit};

/// A moment with the offset of whoever recorded it.
pub type Time = chrono::DateTime<chrono::FixedOffset>;

/// Returns the local time, to the millisecond.
pub fn now() -> Time {
    chrono::SubsecRound::trunc_subsecs(chrono::Local::now().fixed_offset(), 3)
}

/// The folder of lasting memory and committed handoffs, and of the handoff unless `path` says otherwise.
pub const MEMORY_DIR: &str = "memory";
/// Takes the place of `MEMORY_DIR` in a project where that would do harm.
pub const DOT_DIR: &str = ".handoff";
/// What a team has committed is read from both, whichever this clone writes to.
pub const SHARED_DIRS: [&str; 2] = [MEMORY_DIR, DOT_DIR];
pub const DEFAULT_PATH: &str = "memory/HANDOFF.md";
pub const DOT_PATH: &str = ".handoff/HANDOFF.md";
/// The folder of committed handoffs, in each of `SHARED_DIRS`.
pub const COMMITTED: &str = "handoffs";
/// The generated list of memories.
pub const MEMORY_INDEX: &str = "MEMORY.md";
/// The generated pointer to the handoff.
pub const RESUME_POINT: &str = "resume-point.md";
pub const MAX_HANDOFF_BYTES: u64 = 8 << 20;
