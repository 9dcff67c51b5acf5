//! Reasons and notes from commit messages.

use std::collections::HashSet;

use anyhow::Result;

use super::Draft;
use super::reconcile::Found;
use crate::model::text::shorten;
use crate::model::{Commit, Field, Key, Kind, Note};
use crate::secrets;
use crate::store::Ledger;

const MAX_TAKEN: usize = 200;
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

pub fn notes(message: &str) -> Vec<Note> {
    let mut found: Vec<(Trailer, String)> = Vec::new();
    let mut continues = false;
    for line in body(message) {
        match (trailer(line), found.last_mut()) {
            (Some((trailer, value)), _) => found.push((trailer, value.to_owned())),
            // Git folds a long trailer with an indent; people mostly just wrap it.
            (None, Some((_, value)))
                if continues
                    && line.starts_with(|c: char| c.is_whitespace() || c.is_lowercase())
                    && !is_any_trailer(line)
                    && !line.trim().is_empty() =>
            {
                value.extend([" ", line.trim()]);
            }
            _ => {
                continues = false;
                continue;
            }
        }
        continues = true;
    }
    let subject = message
        .trim_start()
        .lines()
        .next()
        .unwrap_or_default()
        .trim();
    let mut notes = Vec::new();
    if let Some(reverted) = subject
        .strip_prefix("Revert \"")
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|inner| !inner.starts_with("Revert \""))
    {
        notes.push(Note {
            why: reason(message),
            ..Note::new(Kind::Failed, format!("{reverted} (reverted)"))
        });
    }
    for (trailer, value) in found.iter().filter(|(_, value)| !value.trim().is_empty()) {
        let value = shorten(value.trim(), MAX_NOTE_CHARS);
        match trailer {
            Trailer::Note(kind) => notes.push(Note::new(*kind, value)),
            Trailer::Part(field) => {
                let takes_it = |note: &Note| {
                    note.kind == Kind::Decision
                        || *field == Field::Why && note.why.is_none() && note.kind != Kind::Next
                };
                // With no note above it, the commit itself is the decision.
                let index = notes.iter().rposition(takes_it).unwrap_or_else(|| {
                    notes.push(Note::new(Kind::Decision, subject));
                    notes.len() - 1
                });
                notes[index].append(*field, &value);
            }
        }
    }
    notes
}

/// Adds the notes of these commits that have not been taken before.
pub fn take(draft: &mut Draft<'_>, commits: &[Commit]) -> Result<()> {
    let with_notes = commits
        .iter()
        .filter(|commit| commit.message.contains([':', '"']));
    let all: Vec<_> = with_notes
        .flat_map(|commit| {
            notes(&secrets::mask_generated(&commit.message))
                .into_iter()
                .map(move |note| (commit, note))
        })
        .collect();
    let mut taken = draft.state.taken.set();
    let fresh: Vec<_> = all
        .iter()
        .filter(|(_, note)| taken.insert(note.key()))
        .collect();
    if fresh.is_empty() {
        return Ok(());
    }
    // After a merge, another branch may already have taken a note and closed it.
    let store = &draft.workspace.store;
    let ledger_key =
        |(commit, note): &&(&Commit, Note)| Key::of(format!("{} {}", commit.authored, note.key()));
    let keys: Vec<_> = fresh.iter().map(ledger_key).collect();
    let owners = store.owners(Ledger::TakenNotes, &keys);
    let mut closed_elsewhere = HashSet::new();
    for owner in owners.values().collect::<HashSet<_>>() {
        if let Some(Found {
            document,
            state: Some(state),
            ..
        }) = Found::latest_on(&store.shelf_named(owner))?
        {
            let open: HashSet<_> = document
                .notes()
                .filter(|note| !note.done)
                .map(Note::key)
                .collect();
            closed_elsewhere.extend(state.taken.0.into_iter().filter(|key| !open.contains(key)));
        }
    }
    let present = draft.document.keys();
    let is_wanted = |found: &&&(&Commit, Note)| {
        let was_closed =
            owners.contains_key(&ledger_key(found)) && closed_elsewhere.contains(&found.1.key());
        !was_closed && !present.contains(&found.1.key())
    };
    draft.insert(
        fresh
            .iter()
            .filter(is_wanted)
            .map(|(_, note)| note.clone())
            .collect(),
        false,
    );
    if draft.writable {
        store.record(
            Ledger::TakenNotes,
            &keys
                .into_iter()
                .filter(|key| !owners.contains_key(key))
                .collect::<Vec<_>>(),
            &draft.shelf.name,
        )?;
    }
    // Keys of this session's commits always stay, or their notes would be taken again.
    draft.state.taken.keep_newest(MAX_TAKEN);
    draft
        .state
        .taken
        .add(all.iter().map(|(_, note)| note.key()));
    Ok(())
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
