//! Remembers the open notes that a rewrite of the file lost, until someone has decided what to do about them.

use std::collections::HashSet;

use anyhow::Result;

use crate::document::Document;
use crate::model::text::one_line;
use crate::model::{Key, Note, State};
use crate::store::{BranchDir, Loss, LostNote};

/// Records a loss, together with any earlier one that nobody has dealt with. `draft` still holds the notes.
pub fn record(dir: &BranchDir, notes: &[Note], draft: Key) -> Result<()> {
    if notes.is_empty() {
        return Ok(());
    }
    let mut loss = dir.loss()?.unwrap_or(Loss {
        notes: Vec::new(),
        draft,
        was_warned_of: false,
    });
    let mut known: HashSet<_> = loss
        .notes
        .iter()
        .flat_map(|lost| lost.ids.clone())
        .collect();
    for note in notes {
        if known.insert(note.id()) {
            loss.notes.push(LostNote {
                key: note.key(),
                words: Some(note.id_by_words()),
                ids: note.ids().collect(),
                excerpt: one_line(&note.text, 60),
            });
            loss.was_warned_of = false;
        }
    }
    dir.set_loss(Some(&loss))
}

/// Returns the lost notes that have neither come back nor been closed.
pub fn outstanding(dir: &BranchDir, document: &Document, state: &State) -> Result<Option<Loss>> {
    let Some(mut loss) = dir.loss()? else {
        return Ok(None);
    };
    let keys = document.keys();
    let words = document.words();
    let present = document.ids();
    let closed = dir.closings_with(&state.closings)?;
    loss.notes.retain(|lost| {
        let is_accounted_for = lost
            .ids
            .iter()
            .any(|id| present.contains(id) || closed.contains(*id));
        let is_written_again = match lost.words {
            Some(lost) => words.contains(&lost),
            None => keys.contains(&lost.key),
        };
        !is_accounted_for && !is_written_again && !state.closed.contains(lost.key)
    });
    Ok((!loss.notes.is_empty()).then_some(loss))
}

/// Forgets the notes that are back, so that deleting one by hand later is an ordinary edit.
pub fn forget_recovered(dir: &BranchDir, document: &Document, state: &State) -> Result<()> {
    let remaining = outstanding(dir, document, state)?;
    if remaining != dir.loss()? {
        dir.set_loss(remaining.as_ref())?;
    }
    Ok(())
}
