//! Remembers the open notes that a rewrite of the file lost, until someone has decided what to do about them.

use anyhow::Result;

use crate::document::Document;
use crate::model::text::one_line;
use crate::model::{Key, Note, State};
use crate::store::{Loss, LostNote, Shelf};

/// Records a loss, together with any earlier one that nobody has dealt with. `draft` still holds the notes.
pub fn record(shelf: &Shelf, notes: &[Note], draft: Key) -> Result<()> {
    let mut loss = shelf.loss()?.unwrap_or(Loss {
        notes: Vec::new(),
        draft,
    });
    for note in notes {
        if loss.notes.iter().all(|lost| lost.key != note.key()) {
            loss.notes.push(LostNote {
                key: note.key(),
                excerpt: one_line(&note.text, 60),
            });
        }
    }
    shelf.set_loss(Some(&loss))
}

/// Returns the lost notes that have neither come back nor been closed.
pub fn outstanding(shelf: &Shelf, document: &Document, state: &State) -> Result<Option<Loss>> {
    let Some(mut loss) = shelf.loss()? else {
        return Ok(None);
    };
    let present = document.keys();
    loss.notes
        .retain(|lost| !present.contains(&lost.key) && !state.closed.contains(lost.key));
    Ok((!loss.notes.is_empty()).then_some(loss))
}

/// Forgets the notes that are back, so that deleting one by hand later is an ordinary edit.
pub fn forget_recovered(shelf: &Shelf, document: &Document, state: &State) -> Result<()> {
    let remaining = outstanding(shelf, document, state)?;
    if remaining != shelf.loss()? {
        shelf.set_loss(remaining.as_ref())?;
    }
    Ok(())
}
