//! A session's life: its notes, its end, and the one writer that every change goes through.

mod desk;
mod draft;
pub mod finalize;
pub mod lint;
pub mod purge;
mod writer;

pub use desk::Desk;
pub use draft::{HandoffMut, Incoming};
pub use writer::{Changed, HeadCommit, HookRefresh, Scanning};
