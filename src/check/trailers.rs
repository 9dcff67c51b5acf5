//! Reasons and notes from commit messages.

use crate::model::text::shorten;
use crate::model::{Field, Kind, Note};

const MAX_NOTE_CHARS: usize = 1000;

#[derive(Clone, Copy)]
enum Trailer {
    Note(Kind),
    /// A part of the note above it.
    Part(Field),
}

const TRAILERS: [(&str, Trailer); 10] = [
    ("decision", Trailer::Note(Kind::Decision)),
    ("why", Trailer::Part(Field::Why)),
    ("rejected", Trailer::Part(Field::Rejected)),
    ("question", Trailer::Note(Kind::Question)),
    ("next", Trailer::Note(Kind::Next)),
    ("gotcha", Trailer::Note(Kind::Gotcha)),
    ("failed", Trailer::Note(Kind::Failed)),
    ("constraint", Trailer::Note(Kind::Requirement)),
    ("directive", Trailer::Note(Kind::Convention)),
    ("not-tested", Trailer::Note(Kind::Verify)),
];

fn trailer(line: &str) -> Option<(Trailer, &str)> {
    let (key, value) = line.split_once(':')?;
    let (_, trailer) = TRAILERS
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(key))?;
    (!value.starts_with(':')).then(|| (*trailer, value.trim()))
}

fn is_any_trailer(line: &str) -> bool {
    let is_key = |key: &str| {
        key.contains('-') && !key.contains(' ') || ["Fixes", "Closes", "Refs"].contains(&key)
    };
    trailer(line).is_some() || line.split_once(": ").is_some_and(|(key, _)| is_key(key))
}

fn body(message: &str) -> impl Iterator<Item = &str> {
    message.trim_start().lines().skip(1)
}

/// Returns the first paragraph of a message's body, without trailers and git's own boilerplate.
pub fn reason(message: &str) -> Option<String> {
    let is_filler = |line: &&str| {
        line.trim().is_empty()
            || line.starts_with("This reverts commit ")
            || line.starts_with("(cherry picked from ")
    };
    let lines = body(message)
        .skip_while(is_filler)
        .take_while(|line| !is_filler(line) && !is_any_trailer(line));
    Some(lines.map(str::trim).collect::<Vec<_>>().join(" ")).filter(|reason| !reason.is_empty())
}

/// Returns our trailers in a message, each with its continuation lines joined.
fn trailers(message: &str) -> Vec<(Trailer, String)> {
    let mut found: Vec<(Trailer, String)> = Vec::new();
    let mut follows_a_trailer = false;
    for line in body(message) {
        if let Some((trailer, value)) = trailer(line) {
            found.push((trailer, value.to_owned()));
            follows_a_trailer = true;
            continue;
        }
        // Git folds a long trailer with an indent; people mostly just wrap it.
        let looks_wrapped = line.starts_with(|c: char| c.is_whitespace() || c.is_lowercase());
        follows_a_trailer &= looks_wrapped && !is_any_trailer(line) && !line.trim().is_empty();
        if follows_a_trailer && let Some((_, value)) = found.last_mut() {
            value.extend([" ", line.trim()]);
        }
    }
    found
}

/// Returns the subject of the commit that this one reverts. Reverting a revert is no failure.
fn reverted(subject: &str) -> Option<&str> {
    let inner = subject.strip_prefix("Revert \"")?.strip_suffix('"')?;
    (!inner.starts_with("Revert \"")).then_some(inner)
}

/// Returns the notes that a message holds.
pub fn notes(message: &str) -> Vec<Note> {
    let subject = message
        .trim_start()
        .lines()
        .next()
        .unwrap_or_default()
        .trim();
    let mut notes = Vec::new();
    if let Some(attempt) = reverted(subject) {
        notes.push(Note {
            why: reason(message),
            ..Note::new(Kind::Failed, format!("{attempt} (reverted)"))
        });
    }
    for (trailer, value) in trailers(message) {
        let value = shorten(value.trim(), MAX_NOTE_CHARS);
        if value.is_empty() {
            continue;
        }
        match trailer {
            Trailer::Note(kind) => notes.push(Note::new(kind, value)),
            Trailer::Part(field) => add_part(&mut notes, field, &value, subject),
        }
    }
    notes
}

fn add_part(notes: &mut Vec<Note>, field: Field, value: &str, subject: &str) {
    let wants_a_reason =
        |note: &Note| field == Field::Why && note.why.is_none() && note.kind != Kind::Next;
    if let Some(note) = notes
        .iter_mut()
        .rfind(|note| note.kind == Kind::Decision || wants_a_reason(note))
    {
        note.append(field, value);
        return;
    }
    // With no note above it, the commit itself is the decision.
    let mut decision = Note::new(Kind::Decision, subject);
    decision.append(field, value);
    notes.push(decision);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trailers_count_in_any_case_and_paragraph() {
        let message = "Page reviews\n\nOffsets skip\nrows.\nDECISION: Page by cursor\nwhy: offsets skip rows\n  under load\n\nMore prose.\n\nRejected: offset\nNot-tested: empty page\nSigned-off-by: x";
        let decision = Note {
            why: Some("offsets skip rows under load".into()),
            rejected: vec!["offset".into()],
            ..Note::new(Kind::Decision, "Page by cursor")
        };
        assert_eq!(
            notes(message),
            [decision, Note::new(Kind::Verify, "empty page")]
        );
        assert_eq!(reason(message).as_deref(), Some("Offsets skip rows."));
    }

    #[test]
    fn a_revert_is_a_failed_attempt() {
        let message = "Revert \"Cache in memory\"\n\nThis reverts commit 123.\n\nIt leaked.";
        assert_eq!(
            notes(message),
            [Note {
                why: Some("It leaked.".into()),
                ..Note::new(Kind::Failed, "Cache in memory (reverted)")
            }]
        );
    }

    #[test]
    fn a_subject_is_never_a_trailer() {
        assert_eq!(notes("next: bump to 15"), []);
    }
}
