//! The handoff as text: Markdown in, notes out, and splices back. Nothing is ever re-rendered.

mod add;
mod blocks;
mod edit;
mod entry;
mod headings;
pub mod inline;
mod lines;
mod merge;
mod outline;
mod parsed;
mod reader;
mod splice;
mod state;
mod state_comment;
mod style;
mod syntax;
#[cfg(test)]
mod tests;
mod translate;

pub use add::Position;
pub use blocks::{is_known_block, line_keys, splice_standalone};
pub use entry::Entry;
pub use merge::{Side, merge};
pub use parsed::Document;
