//! Keeps text that the store has not seen, and notices open notes that went missing from it.

use anyhow::Result;

use super::archive;
use crate::model::{Kind, Note};
use crate::session::copy::HandoffCopy;
use crate::session::notice::Notice;
use crate::session::vanished;
use crate::session::workspace::{Visibility, Workspace};
use crate::store::Shelf;

/// How the file came to differ from the store's copy.
#[derive(Clone, Copy, PartialEq)]
enum Difference {
    /// Someone worked on it. Deleting a line is then a choice, though a deleted question is still mentioned.
    Edit,
    /// It was replaced, or saved from an old buffer. Whatever is gone was lost by accident.
    Rewrite,
}

/// Keeps a draft of the file if it differs from the shelf's latest copy.
pub fn keep(
    workspace: &Workspace,
    shelf: &Shelf,
    file: &HandoffCopy,
    stored: Option<&HandoffCopy>,
    visibility: Visibility,
) -> Result<()> {
    // It may have been finalized where the store was read-only.
    if let Some(state) = &file.state {
        archive::once(workspace.project(), shelf, state, &file.bytes())?;
    }
    if let Some(stored) = stored {
        if stored.document.without_state() == file.document.without_state() {
            return Ok(());
        }
        let difference = difference(file, stored, visibility);
        let notes = missing_notes(file, stored, difference);
        if !notes.is_empty() {
            let id = shelf.keep_draft(&stored.bytes())?;
            if difference == Difference::Rewrite {
                vanished::record(shelf, &notes, id)?;
            }
            workspace.notify(Notice::Vanished { notes, id });
        }
    }
    shelf.keep_draft(&file.bytes())?;
    Ok(())
}

fn difference(file: &HandoffCopy, stored: &HandoffCopy, visibility: Visibility) -> Difference {
    let is_rewrite = match visibility {
        Visibility::Private => file.written_at() < stored.written_at(),
        // Such a file need not carry the state, so only its words can tell.
        Visibility::Tracked | Visibility::Exposed => !file.document.keeps_most_of(&stored.document),
    };
    if is_rewrite {
        Difference::Rewrite
    } else {
        Difference::Edit
    }
}

/// Returns the open notes whose absence is worth a notice, questions first.
fn missing_notes(file: &HandoffCopy, stored: &HandoffCopy, difference: Difference) -> Vec<Note> {
    let mut accounted_for = file.document.keys();
    accounted_for.extend(file.state.iter().flat_map(|state| &state.closed.0));
    let mut missing: Vec<_> = stored
        .document
        .notes()
        .filter(|note| note.is_open() && !accounted_for.contains(&note.key()))
        .cloned()
        .collect();
    if difference == Difference::Edit {
        let known = stored.document.keys();
        let is_reworded = |gone: &Note| {
            file.document
                .of(Kind::Question)
                .any(|note| note.number == gone.number && !known.contains(&note.key()))
        };
        missing.retain(|note| note.kind == Kind::Question && !is_reworded(note));
    }
    missing.sort_by_key(|note| note.kind != Kind::Question);
    missing
}
