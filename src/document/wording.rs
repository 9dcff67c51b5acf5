//! Reads the words of one note: its text, its tick and its labelled parts.

use super::headings;
use super::inline::{decode, decode_items};
use super::syntax::{checkbox, list_marker, task_line};
use crate::model::{Field, Kind, Note, TaskState};

/// What it means when a line with no bullet starts with a label such as `Why:`.
#[derive(Clone, Copy, PartialEq)]
pub enum BareLabel {
    StartsAPart,
    /// A formatter happened to wrap the line there.
    IsText,
}

/// Reads a note from its first line, less any marker, and the lines below.
pub fn read_note(kind: Kind, first: &str, rest: &str, bare_label: BareLabel) -> Note {
    let parts = parts(first, rest, bare_label);
    let mut note = note_from(kind, &parts[0]);
    for part in &parts[1..] {
        add_part(&mut note, part);
    }
    note
}

/// Adds a field's value as the file spells it.
pub fn add_field(note: &mut Note, field: Field, markdown: &str) {
    if !field.is_list() {
        note.append(field, &decode(markdown));
        return;
    }
    for item in decode_items(markdown) {
        note.append(field, &item);
    }
}

/// Reads a note's own text, with its tick and its task id.
pub fn note_from(kind: Kind, markdown: &str) -> Note {
    let mut note = Note {
        kind,
        ..Note::default()
    };
    let mut text = markdown.to_owned();
    if let Some(checkbox) = checkbox(markdown) {
        note.done = checkbox.is_ticked;
        text = checkbox.rest.to_owned();
    }
    note.done |= text.starts_with('✅');
    if let Some((struck, rest)) = text
        .strip_prefix("~~")
        .and_then(|rest| rest.rsplit_once("~~"))
    {
        note.done = true;
        text = format!("{struck}{rest}");
    }
    if kind == Kind::Task
        && let Some(task) = task_line(&text)
    {
        note.number = Some(task.number);
        note.done |= task.state == TaskState::Completed;
        note.state = Some(if note.done {
            TaskState::Completed
        } else {
            task.state
        });
        text = task.subject.to_owned();
    }
    note.text = decode(&text);
    note
}

/// Adds a labelled part, or else a detail.
pub fn add_part(note: &mut Note, markdown: &str) {
    if is_code(markdown) {
        note.details.push(markdown.to_owned());
        return;
    }
    match headings::label(markdown).and_then(|(label, at)| Some((headings::field(label)?, at))) {
        Some((field, at)) => add_field(note, field, &markdown[at..]),
        None => note.details.push(decode(markdown)),
    }
}

/// Tells whether a part, or a note's detail, is a block of code. Only those end in a line break.
pub fn is_code(part: &str) -> bool {
    part.ends_with('\n')
}

/// Returns the number of backticks with which a line opens or closes a fence.
fn fence_length(line: &str) -> Option<usize> {
    let line = line.trim().trim_start_matches("> ");
    let rest = line.trim_start_matches('`');
    Some(line.len() - rest.len()).filter(|length| *length >= 3 && !rest.contains('`'))
}

/// Joins wrapped lines. A blank line, a bullet, a fence or a known label starts a new part.
pub fn parts(first: &str, rest: &str, bare_label: BareLabel) -> Vec<String> {
    let mut parts = vec![first.trim().to_owned()];
    let mut follows_a_break = false;
    let mut lines = rest.lines();
    while let Some(line) = lines.next() {
        if let Some(length) = fence_length(line) {
            let inner = lines
                .by_ref()
                .take_while(|line| fence_length(line) < Some(length));
            let code = textwrap::dedent(&inner.flat_map(|line| [line, "\n"]).collect::<String>());
            parts.extend(Some(code).filter(|code| !code.trim().is_empty()));
            follows_a_break = true;
            continue;
        }
        let line = line.trim().trim_start_matches("> ");
        if line.is_empty() {
            follows_a_break = true;
            continue;
        }
        let marker = list_marker(line);
        let is_labelled = bare_label == BareLabel::StartsAPart
            && headings::label(line).is_some_and(|(label, _)| headings::field(label).is_some());
        if follows_a_break || is_labelled || marker.is_some() {
            parts.push(line[marker.unwrap_or(0)..].to_owned());
        } else if let Some(part) = parts.last_mut() {
            if !part.is_empty() {
                part.push(' ');
            }
            part.push_str(line);
        }
        follows_a_break = false;
    }
    parts
}
