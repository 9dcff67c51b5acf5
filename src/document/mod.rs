//! The handoff as text: Markdown in, notes out, and splices back. Nothing is ever re-rendered.

mod add;
mod blocks;
mod cues;
mod edit;
mod entry;
mod generated;
mod headings;
pub mod inline;
mod lead;
mod lines;
mod lost_blocks;
mod merge;
mod merge_passages;
mod numbers;
mod outline;
mod parsed;
mod quote;
mod reader;
mod records;
mod rewording;
mod sorted;
mod splice;
mod state;
mod state_comment;
mod state_line;
mod style;
mod syntax;
#[cfg(test)]
mod tests;
mod translate;
mod version_1;
mod wording;

pub use add::Position;
pub use blocks::{NO_LINT, is_known_block, splice_standalone};
pub use entry::{Entry, Passage};
pub use lead::{Lead, Reading};
pub use merge::{Merge, Side};
pub use parsed::Document;
pub use quote::{Excerpt, QuotedLine, Rank};
pub use records::Reworded;
pub use state_comment::generated as generated_in_comment;
pub use state_line::Abridged;
pub use wording::add_field;
