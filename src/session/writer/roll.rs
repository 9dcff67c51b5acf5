//! Opens the next session when there is new work after `finalize`.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use crate::document::{Document, Entry};
use crate::facts::history::{self, Since};
use crate::facts::{changes, worktree};
use crate::handoffs::HandoffCopy;
use crate::model::text::with_lf;
use crate::model::{Answer, Ending, Finalized, Key, Kind, ObjectId, Record, Session};
use crate::session::draft::HandoffMut;
use crate::workspace::Notice;

/// What changed notes mean for a finalized session.
#[derive(Clone, Copy, PartialEq)]
pub enum IfFinalized {
    /// They begin the next session.
    Roll,
    /// They belong to this one, which is open again.
    Reopen,
}

/// Rolls if this user has committed something other than what was finalized.
pub fn follow_commits(draft: &mut HandoffMut<'_>) -> Result<()> {
    let Some(finalized) = draft.state.finalized.clone() else {
        return Ok(());
    };
    let Some(tip) = draft.head.commit.clone() else {
        return Ok(());
    };
    if !draft.has_store || finalized.head.as_ref() == Some(&tip) {
        return Ok(());
    }
    if has_new_work(draft, &finalized, &tip)? {
        return roll(draft, &finalized);
    }
    // Nothing up to here is new work. Following a rebase like this is what lets a later amend be seen.
    let went_back = match &finalized.head {
        Some(then) => {
            draft.workspace.repo.commit(then)?.is_some()
                && draft.workspace.repo.is_ancestor(&tip, then)?
        }
        None => false,
    };
    if draft.head.branch.is_some() && !went_back {
        draft.state.finalized = Some(Finalized {
            head: Some(tip),
            ..finalized
        });
    }
    Ok(())
}

fn has_new_work(draft: &HandoffMut<'_>, finalized: &Finalized, tip: &ObjectId) -> Result<bool> {
    let project = draft.project();
    let since = Since {
        commit: finalized.head.as_ref(),
        time: finalized.at,
    };
    let range = history::own_since(project, &draft.extent, &draft.state.session, since)?;
    let files = changes::compose(project, &range.commits)?;
    let all_were_finalized = files.iter().all(|(path, history)| {
        finalized.content.files.get(&path.to_string())
            == Some(&worktree::version_key(history.after()))
    });
    Ok(!all_were_finalized && !worktree::tree_equals(project, tip, &finalized.content)?)
}

/// Rolls or reopens the session if its notes are not those that were finalized.
pub fn follow_notes(draft: &mut HandoffMut<'_>, if_finalized: IfFinalized) -> Result<()> {
    let Some(finalized) = draft.state.finalized.clone() else {
        return Ok(());
    };
    if finalized.notes == draft.document.notes_key() {
        return Ok(());
    }
    match if_finalized {
        IfFinalized::Reopen => draft.state.finalized = None,
        IfFinalized::Roll if draft.has_store => roll(draft, &finalized)?,
        // Finished notes cannot leave while there is no archive, so this waits for a run with a store.
        IfFinalized::Roll => {}
    }
    Ok(())
}

fn roll(draft: &mut HandoffMut<'_>, finalized: &Finalized) -> Result<()> {
    let archive = archive_of(draft, finalized)?;
    let removed = archive
        .as_ref()
        .map_or(0, |archive| remove_finished(draft, archive));
    let state = &mut draft.state;
    // The closed session's checks stay one session more, so that `resume` can call them outdated.
    state
        .checks
        .retain(|check| check.at >= state.session.started);
    state.saved.retain(|saved| saved.at > finalized.at);
    let closed_session = state.session.key();
    state.session = Session {
        base: finalized.head.clone(),
        forks: std::mem::take(&mut state.session.forks),
        started: finalized.at,
        ..draft.workspace.new_session()
    };
    state.finalized = None;
    state.received = None;
    if let Some(archive) = &archive {
        move_later_notes(draft, archive, closed_session);
    }
    draft.notices.push(Notice::Rolled {
        removed,
        id: finalized.id,
    });
    Ok(())
}

/// Notes that were typed after `finalize` were recorded before it was known that they begin a session.
fn move_later_notes(draft: &mut HandoffMut<'_>, archive: &Document, closed_session: Key) {
    let archived = archive.ids();
    let session = Some(draft.state.session.key());
    draft.document.change_records(|entry| {
        let record = entry.note.record.as_ref()?;
        let is_later = record.session == Some(closed_session) && !archived.contains(&record.id);
        is_later.then(|| Record {
            session,
            ..record.clone()
        })
    });
}

fn archive_of(draft: &HandoffMut<'_>, finalized: &Finalized) -> Result<Option<Document>> {
    if let Some(bytes) = draft.dir.archived(finalized.at, finalized.id)? {
        return Ok(Some(
            HandoffCopy::decode(Path::new("the archive"), &bytes)?.document,
        ));
    }
    // A handoff that arrived finalized is its own archive, as long as its notes are untouched.
    if finalized.notes != draft.document.notes_key() {
        return Ok(None);
    }
    draft
        .dir
        .archive(finalized.at, finalized.id, draft.document.text().as_bytes())?;
    Ok(Some(draft.document.clone()))
}

/// Removes the finished notes that the archive holds word for word, and returns how many.
fn remove_finished(draft: &mut HandoffMut<'_>, archive: &Document) -> usize {
    let source = |document: &Document, entry: &Entry| with_lf(document.source_of(entry));
    let archived: HashSet<_> = archive
        .entries()
        .iter()
        .map(|entry| source(archive, entry))
        .collect();
    let adopted = draft.state.adopted.set();
    let is_finished = |entry: &&Entry| {
        let note = &entry.note;
        (note.done || note.kind == Kind::Done)
            && archived.contains(&source(&draft.document, entry))
            && !adopted.contains(&note.key())
    };
    let finished: Vec<_> = draft
        .document
        .entries()
        .iter()
        .filter(is_finished)
        .cloned()
        .collect();
    draft.take_out(&finished, Ending::Archived);
    let language = draft.language();
    // "None" answered for the last session, not for this one.
    if archive.answer() == Answer::None && draft.document.answer() != Answer::Open {
        draft.document.withdraw_answer(language);
    }
    finished.len()
}
