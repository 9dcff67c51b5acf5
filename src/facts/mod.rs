//! What git says: history, changes, the work tree, and how far they have moved from the notes.

pub mod added_lines;
pub mod anchors;
pub mod authors;
pub mod base;
pub mod branches;
pub mod changes;
mod definitions;
pub mod drift;
pub mod forks;
pub mod history;
pub mod in_hand;
pub mod landed;
pub mod overlap;
pub mod own_commits;
pub mod own_work;
pub mod patches;
pub mod privacy;
mod project;
pub mod snapshot;
pub mod stale_paths;
mod todos;
pub mod unsaved;
pub mod worktree;

pub use project::{MAX_READ_BYTES, Project};
pub mod same_commit;
