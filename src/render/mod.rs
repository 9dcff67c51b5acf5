//! Values in, text out: the blocks, the formats of `show`, and the brief of `resume`.

pub mod brief;
mod facts;
mod guard;
pub mod notes;
mod templates;
mod view;

pub use facts::{check_line, surroundings};
pub use templates::{TeamTemplate, Templates};
pub use view::View;

/// How a session's date is written, and how files are named after it.
pub const STAMP: &str = "%Y-%m-%d-%H-%M-%S";
/// How a moment is written in a sentence.
pub const MOMENT: &str = "%Y-%m-%d %H:%M";
