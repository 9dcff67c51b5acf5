//! Values in, text out: the blocks, the formats of `show`, and the brief of `resume`.

pub mod brief;
mod facts;
pub mod forge;
pub mod glance;
mod guard;
pub mod notes;
pub mod screen;
pub mod table;
mod templates;
mod time;
mod view;

pub use facts::{check_item, check_line, surroundings};
pub use notes::home_mark;
pub use templates::{Purpose, TeamTemplate, Templates};
pub use time::{MOMENT, STAMP, age, ago, short_age};
pub use view::{Surface, View};
