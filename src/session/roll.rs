//! Opens the next session when there is new work after `finalize`.

use std::collections::HashSet;

use anyhow::Result;

use super::reconcile::Found;
use super::{Draft, Notice, changes, history, worktree};
use crate::model::{Answer, Finalized, Kind, Session};

/// Rolls if this user has committed something other than what was finalized.
pub fn follow_commits(draft: &mut Draft<'_>) -> Result<()> {
    let (workspace, Some(finalized), Some(tip)) = (
        draft.workspace,
        draft.state.finalized.clone(),
        &draft.head.commit,
    ) else {
        return Ok(());
    };
    if !draft.writable || finalized.head.as_ref() == Some(tip) {
        return Ok(());
    }
    let commits = history::own_since(
        workspace,
        draft.head,
        &mut draft.state.session,
        finalized.head.as_ref(),
        finalized.at,
    )?
    .commits;
    let touched = changes::compose(workspace, &commits)?;
    let was_finalized = |(path, steps): (&crate::model::RepoPath, &Vec<changes::Step>)| {
        finalized.content.files.get(&path.to_string())
            == steps
                .last()
                .map(|step| worktree::version_key(step.new.as_ref()))
                .as_ref()
    };
    if !touched.iter().all(was_finalized)
        && !worktree::tree_equals(workspace, tip, &finalized.content)?
    {
        return roll(draft, &finalized);
    }
    // Nothing up to here is new work. Following a rebase like this is what lets a later amend be seen.
    let went_back = finalized
        .head
        .as_ref()
        .is_some_and(|then| workspace.repo.is_ancestor(tip, then).unwrap_or(false));
    if draft.head.branch.is_some() && !went_back {
        draft.state.finalized = Some(Finalized {
            head: Some(tip.clone()),
            ..finalized
        });
    }
    Ok(())
}

/// Rolls if the notes are not those that were finalized, and tells whether it did.
/// With `amend`, the session is reopened instead.
pub fn follow_notes(draft: &mut Draft<'_>, amend: bool) -> Result<bool> {
    let Some(finalized) = draft
        .state
        .finalized
        .clone()
        .filter(|finalized| finalized.notes != draft.document.notes_key())
    else {
        return Ok(false);
    };
    if amend {
        draft.state.finalized = None;
    } else if draft.writable {
        roll(draft, &finalized)?;
    }
    Ok(!amend && draft.writable)
}

fn roll(draft: &mut Draft<'_>, finalized: &Finalized) -> Result<()> {
    let archive = draft.shelf.archived(finalized.at, finalized.id)?;
    let archive = archive
        .map(|bytes| Found::decode(std::path::Path::new("the archive"), &bytes))
        .transpose()?;
    // A handoff that arrived finalized is its own archive, as long as its notes are untouched.
    let archive = match archive {
        Some(found) => Some(found.document),
        None if finalized.notes == draft.document.notes_key() && draft.writable => {
            draft
                .shelf
                .archive(finalized.at, finalized.id, draft.document.text().as_bytes())?;
            Some(draft.document.clone())
        }
        None => None,
    };
    let (language, mut removed) = (draft.language(), 0);
    if let Some(archive) = archive {
        let verbatim: HashSet<_> = archive
            .entries()
            .iter()
            .map(|entry| archive.source_of(entry).replace('\r', ""))
            .collect();
        let adopted = draft.state.adopted.set();
        let finished = draft
            .document
            .entries()
            .iter()
            .filter(|entry| entry.note.done || entry.note.kind == Kind::Done);
        let finished = finished.filter(|entry| {
            verbatim.contains(&draft.document.source_of(entry).replace('\r', ""))
                && !adopted.contains(&entry.note.key())
        });
        let finished: Vec<_> = finished.cloned().collect();
        let lines: HashSet<_> = finished.iter().map(|entry| entry.line).collect();
        draft
            .document
            .remove(|entry| lines.contains(&entry.line), language);
        if finished.iter().any(|entry| entry.note.kind == Kind::Next) {
            draft.document.renumber_steps();
        }
        // "None" answered for the last session, not for this one.
        if archive.answer() == Answer::None && draft.document.answer() != Answer::Open {
            draft.document.answer_none(false, language);
        }
        removed = finished.len();
    }
    let state = &mut draft.state;
    // The closed session's checks stay one session more, so that `resume` can call them outdated.
    let closed_session_began = state.session.started;
    state
        .checks
        .retain(|check| check.at >= closed_session_began);
    state.session = Session {
        base: finalized.head.clone(),
        fork: state.session.fork.take(),
        started: finalized.at,
        ..draft.workspace.new_session()
    };
    (state.finalized, state.received) = (None, None);
    state.saved.retain(|saved| saved.at > finalized.at);
    draft.notices.push(Notice::Rolled {
        removed,
        id: finalized.id,
    });
    Ok(())
}
