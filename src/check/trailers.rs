//! Reasons and notes from commit messages.

use super::message::{self, Paragraph, Trailer, is_reference};
use crate::model::text::shorten;
use crate::model::{Field, Kind, Note};

const MAX_NOTE_CHARS: usize = 1000;

#[derive(Clone, Copy)]
enum Meaning {
    Note(Kind),
    /// A part of the note above it.
    Part(Field),
}

const TRAILERS: [(&str, Meaning); 10] = [
    ("decision", Meaning::Note(Kind::Decision)),
    ("why", Meaning::Part(Field::Why)),
    ("rejected", Meaning::Part(Field::Rejected)),
    ("question", Meaning::Note(Kind::Question)),
    ("next", Meaning::Note(Kind::Next)),
    ("gotcha", Meaning::Note(Kind::Gotcha)),
    ("failed", Meaning::Note(Kind::Failed)),
    ("constraint", Meaning::Note(Kind::Requirement)),
    ("directive", Meaning::Note(Kind::Convention)),
    ("not-tested", Meaning::Note(Kind::Verify)),
];

fn meaning(trailer: &Trailer<'_>) -> Option<Meaning> {
    let (_, meaning) = TRAILERS
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(trailer.key))?;
    Some(*meaning)
}

/// A count or a link tells a reader nothing.
fn has_words(text: &str) -> bool {
    text.contains(char::is_alphabetic) && !is_reference(text)
}

/// Tells bookkeeping, such as `Signed-off-by: …` or `Passed: 40`, from prose with a label, such as `Problem: …`.
fn is_bookkeeping(trailer: &Trailer<'_>) -> bool {
    let says_nothing = !has_words(&trailer.value) && trailer.items.is_empty();
    trailer.key.contains('-') || ["Fixes", "Closes", "Refs"].contains(&trailer.key) || says_nothing
}

/// Returns a trailer's value and its list as one line.
fn with_items(trailer: &Trailer<'_>) -> String {
    let lead_in = trailer.value.trim_end_matches(':');
    let items = trailer.items.join("; ");
    if items.is_empty() {
        trailer.value.clone()
    } else if lead_in.is_empty() {
        items
    } else {
        format!("{lead_in}: {items}")
    }
}

/// Returns the first paragraph of a message's body that is neither trailers nor boilerplate.
pub fn reason(message: &str) -> Option<String> {
    for paragraph in message::paragraphs(message) {
        let mut parts = Vec::new();
        match paragraph {
            Paragraph::Prose(lines) => {
                let ends_it = |line: &str| {
                    message::keyed(line).is_some_and(|trailer| {
                        !trailer.value.is_empty() && is_bookkeeping(&trailer)
                    })
                };
                let prose = lines.into_iter().take_while(|line| !ends_it(line));
                parts.extend(prose.map(|line| line.trim().to_owned()));
            }
            Paragraph::Trailers(trailers) => {
                let prose = trailers
                    .iter()
                    .take_while(|trailer| meaning(trailer).is_none() && !is_bookkeeping(trailer));
                parts.extend(
                    prose.map(|trailer| format!("{}: {}", trailer.key, with_items(trailer))),
                );
            }
        }
        let reason = parts.join(" ");
        if has_words(&reason) && !only_repeats(&reason, subject(message)) {
            return Some(reason);
        }
    }
    None
}

/// Tells whether a body has no word that its subject lacks, as the list in a squashed commit often does.
fn only_repeats(body: &str, subject: &str) -> bool {
    let words = |text: &str| -> Vec<String> {
        let words = text.split(|c: char| !c.is_alphanumeric());
        words
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect()
    };
    let said = words(subject);
    words(body).iter().all(|word| said.contains(word))
}

fn subject(message: &str) -> &str {
    message
        .trim_start()
        .lines()
        .next()
        .unwrap_or_default()
        .trim()
}

/// A change that a commit takes out or puts back, by its subject.
enum Reversal<'a> {
    Reverted(&'a str),
    Reapplied(&'a str),
}

fn reversal(subject: &str) -> Option<Reversal<'_>> {
    let mut inner = subject;
    let mut is_in = true;
    while let Some((verb @ ("Revert" | "Reapply"), quoted)) = inner.split_once(" \"")
        && let Some(quoted) = quoted.strip_suffix('"')
    {
        is_in ^= verb == "Revert";
        inner = quoted;
    }
    match is_in {
        _ if inner == subject => None,
        true => Some(Reversal::Reapplied(inner)),
        false => Some(Reversal::Reverted(inner)),
    }
}

fn failed_attempt(subject: &str) -> Note {
    Note::new(Kind::Failed, format!("{subject} (reverted)"))
}

/// Returns the failed attempt that this commit puts back, which then is none.
pub fn retired(message: &str) -> Option<Note> {
    match reversal(subject(message))? {
        Reversal::Reapplied(attempt) => Some(failed_attempt(attempt)),
        Reversal::Reverted(_) => None,
    }
}

/// Returns what a trailer says: one text, or one for each item of a list that stands alone.
fn values(trailer: &Trailer<'_>, meaning: Meaning) -> Vec<String> {
    let mut values = match meaning {
        Meaning::Part(Field::Why) => vec![with_items(trailer)],
        _ if trailer.value.is_empty() => trailer.items.clone(),
        Meaning::Part(_) => with_items(trailer).split("; ").map(str::to_owned).collect(),
        Meaning::Note(_) => vec![with_items(trailer)],
    };
    values.retain(|value| has_words(value));
    values
        .iter()
        .map(|value| shorten(value, MAX_NOTE_CHARS))
        .collect()
}

/// Returns the notes that a message holds.
pub fn notes(message: &str) -> Vec<Note> {
    let subject = subject(message);
    let mut notes = Vec::new();
    if let Some(Reversal::Reverted(attempt)) = reversal(subject) {
        notes.push(Note {
            why: reason(message),
            ..failed_attempt(attempt)
        });
    }
    for paragraph in message::paragraphs(message) {
        let Paragraph::Trailers(trailers) = paragraph else {
            continue;
        };
        for trailer in &trailers {
            let Some(meaning) = meaning(trailer) else {
                continue;
            };
            for value in values(trailer, meaning) {
                match meaning {
                    Meaning::Note(kind) => notes.push(Note::new(kind, value)),
                    Meaning::Part(field) => add_part(&mut notes, field, &value, subject),
                }
            }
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
        let message = "Page reviews\n\nOffsets skip\nrows.\n\nDECISION: Page by cursor\nwhy: offsets skip rows\n  under load\n\nMore prose.\n\nRejected: offset\nNot-tested: empty page\nSigned-off-by: x";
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

    fn texts(body: &str) -> Vec<String> {
        notes(&format!("Subject\n\n{body}"))
            .iter()
            .map(Note::full_text)
            .collect()
    }

    #[test]
    fn prose_counts_and_links_are_no_notes() {
        for body in [
            "What we do\nnext: read the header",
            "Next: to the point.\nThis line starts anew.",
            "Passed: 40\nFailed: 0",
            "Next: #12",
            "Why: https://example.com/issues/12",
            "Question::new is gone",
        ] {
            assert_eq!(texts(body), [""; 0], "{body}");
        }
    }

    #[test]
    fn footers_and_links_are_no_reason() {
        for body in [
            "🤖 Generated with [Agent](https://example.com)\n\nCo-Authored-By: A <a@example.com>",
            "Resolves: #12",
            "Fixes #12, #13",
            "https://example.com/issues/12",
            "Passed: 40\nFailed: 0",
        ] {
            assert_eq!(reason(&format!("Subject\n\n{body}")), None, "{body}");
        }
    }

    #[test]
    fn prose_with_a_label_is_a_reason() {
        let reason = reason("Subject\n\nProblem: it leaked\nFixes: #12");
        assert_eq!(reason.as_deref(), Some("Problem: it leaked"));
    }

    #[test]
    fn a_list_stays_with_its_trailer() {
        assert_eq!(
            texts("Why:\n\n* it leaked\n* it was\n  slow"),
            ["Subject\nit leaked; it was slow"]
        );
        assert_eq!(
            texts("Why: two faults:\n- one\n- two"),
            ["Subject\ntwo faults: one; two"]
        );
        assert_eq!(texts("Next:\n1. one\n2. two"), ["one", "two"]);
    }

    #[test]
    fn a_wrapped_trailer_may_go_on_with_a_capital() {
        let line = "Gotcha: the lock file is left behind when the host runs";
        assert_eq!(
            texts(&format!("{line}\nWindows")),
            [format!("{} Windows", &line[8..])]
        );
    }

    #[test]
    fn reapplying_retires_the_failed_attempt() {
        let attempt = notes("Revert \"Cache\"").pop();
        assert_eq!(retired("Reapply \"Cache\""), attempt);
        assert_eq!(retired("Revert \"Revert \"Cache\"\""), attempt);
        assert_eq!(notes("Revert \"Reapply \"Cache\"\"").pop(), attempt);
    }

    #[test]
    fn a_subject_is_never_a_trailer() {
        assert_eq!(notes("next: bump to 15"), []);
    }
}
