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

pub use branch_record::{AddedLines, BranchRecord};
pub use drift::{Baseline, Drift, DriftKind, Measurement};
pub use git_config::{GitConfig, parse_boolean};
pub use hook::{GitHook, Via};
pub use ids::{Id, Key, Keys, ObjectId, RepoPath};
pub use kind::{Kind, ListStyle};
pub use labels::{Language, Phrase};
pub use note::{Answer, Field, Lasting, Note, TaskState};
pub use problem::{Problem, Severity};
pub use record::{Closure, Closures, Ending, Record, Stamp, time_of};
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

/// The folder of lasting memory, and of the rolling handoff unless `path` says otherwise.
pub const MEMORY_DIR: &str = "memory";
pub const DEFAULT_PATH: &str = "memory/HANDOFF.md";
pub const COMMITTED_DIR: &str = "memory/handoffs";
/// The generated list of memories, in `MEMORY_DIR`.
pub const MEMORY_INDEX: &str = "MEMORY.md";
/// The generated pointer to the handoff, in `MEMORY_DIR`.
pub const RESUME_POINT: &str = "resume-point.md";
pub const MAX_HANDOFF_BYTES: u64 = 8 << 20;
