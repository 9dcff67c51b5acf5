//! The first line of an ignore file, which tells it from a file that the user wrote or has edited.

use bstr::ByteSlice;

use crate::model::Key;

const SIGNATURE: &str =
    "# git handoff hides its private files here. Once edited, this file is yours. ";

/// Counts only letters and digits, so that a formatter's changes are no edit.
fn first_line(rules: &[u8]) -> String {
    let letters: String = rules.chars().filter(|c| c.is_alphanumeric()).collect();
    format!("{SIGNATURE}{}", Key::of(letters))
}

/// Returns the whole ignore file for these rules.
pub(super) fn sealed(rules: &str) -> Vec<u8> {
    format!("{}\n{rules}", first_line(rules.as_bytes())).into_bytes()
}

/// Tells whether a file says only what the tool wrote in it.
pub(super) fn is_ours(content: &[u8]) -> bool {
    content
        .split_once_str("\n")
        .is_some_and(|(first, rules)| first.trim_end() == first_line(rules).as_bytes())
}

/// Returns an edited ignore file without its seal and the line by which it hides itself, or `None` if it never was one.
pub(super) fn unsealed(content: &[u8], hides_itself: &str) -> Option<Vec<u8>> {
    let is_seal = |line: &[u8]| line.starts_with(SIGNATURE.as_bytes());
    let lines = || content.lines_with_terminator();
    let rest = lines().filter(|line| !is_seal(line) && line.trim_end() != hides_itself.as_bytes());
    lines().any(is_seal).then(|| bstr::concat(rest))
}
