//! Finds and reads the handoffs that this clone holds: its own, fetched and committed.

pub mod branch_index;
pub mod catalog;
mod combined;
pub mod committed;
mod copy;
pub mod elsewhere;
mod handoff;
pub mod homes;
pub mod migrate;
pub mod prompt;
pub mod recorder;
mod select;
pub mod shared;
pub mod sources;
pub mod vanished;
pub mod work_file;

pub use combined::Combined;
pub use copy::HandoffCopy;
pub use handoff::Handoff;
pub use select::Selector;
