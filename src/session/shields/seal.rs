//! The first line of a shield, which tells it from a file that the user wrote or has edited.

use bstr::ByteSlice;

use crate::model::Key;

const SIGNATURE: &str =
    "# git handoff hides its private files here. Once edited, this file is yours. ";

/// Counts only letters and digits, so that a formatter's changes are no edit.
fn first_line(rules: &[u8]) -> String {
    let letters: String = rules.chars().filter(|c| c.is_alphanumeric()).collect();
    format!("{SIGNATURE}{}", Key::of(letters))
}

/// Returns the whole shield for these rules.
pub(super) fn sealed(rules: &str) -> Vec<u8> {
    format!("{}\n{rules}", first_line(rules.as_bytes())).into_bytes()
}

/// Tells whether a file says only what the tool wrote in it.
pub(super) fn is_shield(content: &[u8]) -> bool {
    content
        .split_once_str("\n")
        .is_some_and(|(first, rules)| first.trim_end() == first_line(rules).as_bytes())
}
