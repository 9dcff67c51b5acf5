//! The TODO and FIXME lines that a change adds.

use bstr::ByteSlice;

use crate::git::LineDiff;
use crate::model::text::generated_line;

/// A TODO on a line that a change added.
pub struct AddedTodo<'a> {
    pub line: u32,
    /// The line from the keyword on.
    pub comment: &'a [u8],
}

/// Returns the TODOs on the lines of `text` that the diff says are new.
pub fn added<'a>(text: &'a [u8], diff: &LineDiff) -> Vec<AddedTodo<'a>> {
    let mut todos = Vec::new();
    for (content, line) in text.lines().zip(1..) {
        if diff.added_lines.binary_search(&line).is_ok()
            && let Some(comment) = comment_in(content)
        {
            todos.push(AddedTodo { line, comment });
        }
    }
    todos
}

/// Returns a line's TODO or FIXME from the keyword on, if it reads as a comment.
fn comment_in(line: &[u8]) -> Option<&[u8]> {
    let at = ["TODO", "FIXME"]
        .iter()
        .filter_map(|word| line.find(word))
        .min()?;
    let (before, comment) = line.split_at(at);
    let after = comment.trim_start_with(|c| c.is_ascii_uppercase());
    let is_word = comment.len() - after.len() <= 5
        && after
            .first()
            .is_none_or(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    let follows_comment_mark = before
        .trim_end()
        .last()
        .is_none_or(|byte| b"/#*-;%!".contains(byte));
    let is_labelled = after.starts_with(b":") && before.last().is_some_and(u8::is_ascii_whitespace);
    (is_word && (follows_comment_mark || is_labelled)).then(|| comment.trim_end())
}

/// Returns what a line's TODO says, without `TODO:` and the end of the comment.
pub fn words_in(line: &[u8]) -> Option<String> {
    let comment = comment_in(line)?.to_str_lossy();
    let words = comment
        .strip_prefix("TODO")
        .unwrap_or(&comment)
        .trim_start_matches([':', ' ']);
    Some(generated_line(
        words.trim_end_matches("-->").trim_end_matches("*/"),
        120,
    ))
}
