//! What each git hook does: refresh, remind, and leave slow work to a background process.

pub mod background;
pub mod detached;
mod event;
mod greeting;
mod guard;
mod reminders;
mod respond;
mod warning;

pub use event::{Event, Pushed};
pub use guard::{are_switched_off, guarded, is_enabled, mark_seen};
pub use respond::respond;
