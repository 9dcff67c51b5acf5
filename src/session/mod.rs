//! A session's life: refresh, notes, finalize, resume. Every write goes through `Workspace::transact`.

mod anchors;
pub mod catalog;
mod changes;
pub mod consent;
mod draft;
pub mod drift;
pub mod export;
mod facts;
pub mod finalize;
mod history;
pub mod hooks;
mod lineage;
pub mod lint;
mod notice;
pub mod own_commits;
pub mod privacy;
mod reconcile;
mod roll;
pub mod run;
mod select;
mod trailers;
pub mod vanished;
mod workspace;
mod worktree;
mod writer;

pub use draft::Draft;
pub use notice::Notice;
pub use select::select;
pub use workspace::{Keeping, Workspace};
pub use writer::{Handoff, Intent};
