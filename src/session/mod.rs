//! A session's life: refresh, notes, finalize, resume. Every write to the handoff goes through `writer`.

pub mod briefing;
pub mod catalog;
mod committed;
pub mod consent;
mod copy;
mod desk;
mod draft;
pub mod elsewhere;
pub mod export;
pub mod finalize;
mod handoff;
pub mod hooks;
pub mod lint;
mod migrate;
mod notice;
mod recorder;
pub mod roster;
pub mod run;
mod select;
pub mod shared;
pub mod shields;
pub mod sources;
pub mod stranded;
pub mod vanished;
mod workspace;
mod writer;

pub use committed::new_path as new_committed_path;
pub use copy::HandoffCopy;
pub use desk::Desk;
pub use draft::{Draft, Incoming};
pub use handoff::Handoff;
pub use notice::Notice;
pub use select::{names_no_note, select, select_several};
pub use workspace::{Caller, Visibility, Workspace};
pub use writer::Changed;
