//! Keeps a handoff's inherited notes in step with their homes.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::document::{Document, Position};
use crate::handoffs::homes::Homes;
use crate::model::{Closings, Ending, Home, Id};
use crate::session::draft::HandoffMut;
use crate::store::BranchDir;
use crate::workspace::Workspace;

/// Branches cut from branches, as far as an old note's home is looked for.
const MAX_DEPTH: usize = 10;

/// Closes the notes that have closed elsewhere, and brings the decisions that settled them.
pub fn follow(draft: &mut HandoffMut<'_>) -> Result<()> {
    // Nothing may be taken out of the file while no copy can be kept.
    if !draft.has_store {
        return Ok(());
    }
    if !draft.dir.knows_homes() {
        give_old_notes_their_homes(
            draft.workspace,
            &draft.dir,
            draft.state.id,
            &mut draft.document,
        )?;
    }
    let settled = Homes::new(draft.workspace).settled(&draft.document);
    if settled.is_empty() {
        return Ok(());
    }
    let was_finalized = draft
        .state
        .finalized
        .as_ref()
        .is_some_and(|finalized| finalized.notes == draft.document.notes_key());
    let closed: Closings = settled
        .iter()
        .map(|settled| settled.closing.clone())
        .collect();
    let is_done = |id: Id| {
        closed
            .get(id)
            .is_some_and(|closing| closing.ending == Ending::Done)
    };
    draft.count_numbers();
    draft.state.closings.include(&closed);
    // The tick is news only to the branch whose step it was.
    draft
        .document
        .tick(|entry| entry.note.home().is_none() && is_done(entry.note.id()));
    let language = draft.language();
    draft.document.remove(
        |entry| entry.note.is_open() && entry.note.is_closed_in(&closed),
        language,
    );

    let (present, gone) = (draft.document.ids(), draft.closings()?);
    let mut decisions: Vec<_> = settled
        .into_iter()
        .filter_map(|settled| settled.decision)
        .collect();
    decisions.retain(|decision| !present.contains(&decision.id()) && !decision.is_closed_in(&gone));
    draft.document.insert(
        decisions,
        Position::Last,
        &mut draft.state.counters,
        language,
    );
    // Nobody has worked here, so no session begins.
    if let Some(finalized) = draft.state.finalized.as_mut().filter(|_| was_finalized) {
        finalized.notes = draft.document.notes_key();
    }
    Ok(())
}

/// A branch has always kept the text that it started from, under the id of the handoff that it was cut from.
fn give_old_notes_their_homes(
    workspace: &Workspace,
    dir: &BranchDir,
    own: Option<Id>,
    document: &mut Document,
) -> Result<()> {
    if dir.bases().is_empty() || document.notes().any(|note| note.home().is_some()) {
        return Ok(());
    }
    let mut homes = HashMap::new();
    let mut child = (dir.clone(), own);
    let mut wanted = document.ids();
    for _ in 0..MAX_DEPTH {
        let Some(Parent {
            dir,
            id,
            branch,
            handed_down,
        }) = parent_of(workspace, &child.0, child.1)?
        else {
            break;
        };
        wanted.retain(|note| handed_down.contains(note));
        homes.extend(wanted.iter().map(|note| (*note, (id, branch.clone()))));
        child = (dir, Some(id));
    }
    document.set_homes(|note| {
        let (id, branch) = homes.get(&note.id()).filter(|_| note.is_open())?;
        let is_reworded = note.record.as_ref()?.revised.is_some();
        (!is_reworded).then(|| Home {
            branch: branch.clone(),
            handoff: Some(*id),
            words: note.key(),
        })
    });
    Ok(())
}

struct Parent {
    dir: BranchDir,
    id: Id,
    branch: String,
    handed_down: HashSet<Id>,
}

fn parent_of(
    workspace: &Workspace,
    child: &BranchDir,
    child_id: Option<Id>,
) -> Result<Option<Parent>> {
    for dir in workspace.store.branch_dirs() {
        let info = dir.info().unwrap_or_default();
        let (Some(id), Some(branch), Some(child_id)) = (info.id, info.branch, child_id) else {
            continue;
        };
        // `merge` leaves such a text too, whose state is that of the merged branch. Its notes were asked for.
        if let Some(bytes) = child.base(&id.to_string())?
            && dir.base(&child_id.to_string())?.is_none()
            && let start = Document::parse(String::from_utf8_lossy(&bytes))
            && start.state()?.is_some_and(|state| state.id.is_none())
        {
            return Ok(Some(Parent {
                dir,
                id,
                branch,
                handed_down: start.ids(),
            }));
        }
    }
    Ok(None)
}
