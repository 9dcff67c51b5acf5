//! A session's life: its notes, its end, and the one writer that every change goes through.

mod draft;
pub mod finalize;
pub mod lint;
pub mod purge;
mod target;
pub mod wrap_up;
mod writer;

pub use draft::{HandoffMut, Incoming};
pub use target::Target;
pub use writer::{Changed, HeadCommit, HookRefresh, Scanning};
