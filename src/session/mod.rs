//! A session's life: refresh, notes, finalize, resume. Every write goes through `Workspace::transact`.

mod anchors;
pub mod catalog;
mod changes;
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
mod reconcile;
mod roll;
pub mod run;
mod select;
mod trailers;
mod workspace;
mod worktree;
mod writer;

pub use draft::Draft;
pub use notice::Notice;
pub use select::select;
pub use workspace::{Keeping, Workspace};
pub use writer::{Handoff, Intent};
