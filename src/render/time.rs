//! How times are written.

/// How a session's date is written, and how files are named after it.
pub const STAMP: &str = "%Y-%m-%d-%H-%M-%S";

/// How a moment is written in a sentence.
pub const MOMENT: &str = "%Y-%m-%d %H:%M";
