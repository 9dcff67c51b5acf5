//! Pure readers of text: the quality gates, and what they and others find in notes, commit messages and test output.

pub mod citations;
mod message;
pub mod offers;
mod rules;
pub mod trailers;
pub mod wording;

pub use rules::{Evidence, Finding, Level, lint};
mod words;
