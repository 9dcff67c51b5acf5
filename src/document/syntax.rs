//! The small pieces of Markdown that a note is written with: markers, checkboxes, task ids and table cells.

use std::ops::Range;

use crate::model::{Id, TaskState};

/// Returns a hash of some texts that a formatter leaves the same when it wraps lines or aligns a table.
pub fn words_id<'a>(texts: impl IntoIterator<Item = &'a str>) -> Id {
    let mut letters = String::new();
    for line in texts.into_iter().flat_map(str::lines) {
        if !is_table_rule(line) {
            letters.extend(line.trim_start_matches(['>', ' ']).split_whitespace());
        }
    }
    Id::of(letters)
}

/// Returns the length of a line's list marker, with the spaces around it.
pub fn list_marker(line: &str) -> Option<usize> {
    let text = line.trim_start();
    let digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if digits.len() < text.len() {
        digits.strip_prefix(['.', ')'])
    } else {
        text.strip_prefix(['-', '*', '+'])
    }?;
    (rest.is_empty() || rest.starts_with([' ', '\t'])).then(|| line.len() - rest.trim_start().len())
}

/// A checkbox at the start of a note.
pub struct Checkbox<'a> {
    pub is_ticked: bool,
    /// The text after it.
    pub rest: &'a str,
}

/// Splits a leading checkbox off. `[x](url)` is a link.
pub fn checkbox(text: &str) -> Option<Checkbox<'_>> {
    let mark = ["[ ]", "[x]", "[X]", "[]"]
        .into_iter()
        .find(|mark| text.starts_with(mark))?;
    let rest = &text[mark.len()..];
    if rest.starts_with('(') {
        return None;
    }
    Some(Checkbox {
        is_ticked: mark.contains(['x', 'X']),
        rest: rest.trim_start(),
    })
}

/// The parts of `T-001 [pending] subject`.
pub struct TaskLine<'a> {
    pub number: u32,
    pub state: TaskState,
    /// Where the state stands in the text.
    pub state_span: Range<usize>,
    pub subject: &'a str,
}

/// Reads a task's id and state.
pub fn task_line(text: &str) -> Option<TaskLine<'_>> {
    let (number, rest) = text
        .strip_prefix(['T', 't'])?
        .strip_prefix('-')?
        .split_once(" [")?;
    let (state, subject) = rest.split_once(']')?;
    let start = text.len() - rest.len();
    Some(TaskLine {
        number: number.parse().ok()?,
        state: TaskState::parse(state)?,
        state_span: start..start + state.len(),
        subject: subject.trim_start(),
    })
}

/// Returns the place of each cell in a table row.
pub fn cells(row: &str) -> Vec<Range<usize>> {
    let bars = row
        .match_indices('|')
        .map(|(at, _)| at)
        .filter(|at| !row[..*at].ends_with('\\'));
    let mut cells = Vec::new();
    let mut start = 0;
    for end in bars.chain([row.len()]) {
        let text = &row[start..end];
        let is_outside = (start == 0 || end == row.len()) && text.trim().is_empty();
        if !is_outside {
            let first = end - text.trim_start().len();
            cells.push(first..first + text.trim().len());
        }
        start = end + 1;
    }
    cells
}

/// Tells whether a line is the row of dashes under a table's header.
pub fn is_table_rule(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.chars().all(|c| "|-: \t".contains(c))
}

/// Splits `1. Fix it` or `Priority 2: Fix it` into the number and the rest.
pub fn enumeration(title: &str) -> Option<(u32, &str)> {
    let starts_with = |word: &&str| {
        title
            .get(..word.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    let word = [
        "priority ",
        "step ",
        "issue ",
        "task ",
        "decision ",
        "question ",
    ]
    .into_iter()
    .find(starts_with);
    let digits = &title[word.map_or(0, str::len)..];
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = digits[..digits.len() - rest.len()].parse().ok()?;
    Some((
        number,
        rest.strip_prefix(['.', ')', ':'])?
            .strip_prefix(' ')?
            .trim_start(),
    ))
}
