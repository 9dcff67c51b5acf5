//! What git says: history, changes, the work tree, and how far they have moved from the notes.

pub mod added_lines;
pub mod anchors;
pub mod authors;
pub mod base;
pub mod branches;
mod cache;
pub mod changes;
mod comparison;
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
pub mod same_commit;
pub mod snapshot;
pub mod stale_paths;
mod todos;
pub mod unsaved;
mod walks;
pub mod worktree;

pub use cache::SessionCache;
pub use project::{MAX_READ_BYTES, Project};
