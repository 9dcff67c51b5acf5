//! Brings another handoff's notes into this one: a remote's, or another branch's.

use std::collections::HashSet;
use std::fmt;

use anyhow::{Result, bail};

use crate::document::{self, Document};
use crate::model::text::{count, one_line};
use crate::model::{Answer, Kind, Note, Problem, Received, State};
use crate::session::{Draft, Intent, Workspace, catalog};
use crate::store::Label;

#[derive(Clone, Copy, Default)]
pub struct Tally {
    added: usize,
    closed: usize,
    conflicts: usize,
}

impl Tally {
    fn between(before: &Document, after: &Document) -> Self {
        let open = |document: &Document| {
            document
                .notes()
                .filter(|note| note.is_open())
                .map(Note::key)
                .collect::<HashSet<_>>()
        };
        let held = before.keys();
        let (conflicts, added): (Vec<_>, Vec<_>) = after
            .notes()
            .filter(|note| !held.contains(&note.key()))
            .partition(|note| note.kind == Kind::Conflict);
        Self {
            added: added.len(),
            closed: open(before).difference(&open(after)).count(),
            conflicts: conflicts.len(),
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} added, {} closed",
            count(self.added, "note"),
            self.closed
        )?;
        if self.conflicts > 0 {
            write!(f, ", {} to look at under Conflicts", self.conflicts)
        } else {
            Ok(())
        }
    }
}

fn merge_items(
    draft: &mut Draft<'_>,
    base: Option<&Document>,
    theirs: &Document,
    their_state: &State,
) -> Result<()> {
    draft.require_store("merge")?;
    draft.shelf.keep_draft(draft.document.text().as_bytes())?;
    let (closed, language) = (
        [&draft.state.closed.set(), &their_state.closed.set()],
        draft.language(),
    );
    let mut merged = document::merge(
        &mut draft.document,
        base.unwrap_or(&Document::parse("")),
        theirs,
        closed,
        language,
    );
    let mut held = draft.document.keys();
    merged.incoming.retain(|note| held.insert(note.key()));
    draft.insert(merged.incoming, false);
    draft.closed(merged.closed.iter());
    let state = &mut draft.state;
    state.taken.add(their_state.taken.0.iter().copied());
    state.closed.add(
        their_state
            .closed
            .0
            .iter()
            .copied()
            .filter(|key| !held.contains(key)),
    );
    let anchored: HashSet<_> = state.anchors.iter().map(|anchor| anchor.note).collect();
    state.anchors.extend(
        their_state
            .anchors
            .iter()
            .filter(|anchor| held.contains(&anchor.note) && !anchored.contains(&anchor.note))
            .cloned(),
    );
    Ok(())
}

pub(super) fn from_remote(
    draft: &mut Draft<'_>,
    base: Option<&Document>,
    theirs: &Document,
    sender: &Received,
) -> Result<Tally> {
    draft.require_store("pull")?;
    let (before, their_state) = (draft.document.clone(), theirs.state()?);
    let is_untouched = base.map_or(before.is_blank() && draft.state.closed.is_empty(), |base| {
        base.notes_key() == before.notes_key()
    });
    let (own_checks, own_taken) = (draft.state.checks.clone(), draft.state.taken.clone());
    match &their_state {
        // Nothing was written here since the common version, so theirs simply continues it.
        Some(state) if is_untouched => {
            draft.shelf.keep_draft(before.text().as_bytes())?;
            draft.take_over(theirs.clone(), state.clone())?;
        }
        state => {
            let state = state.clone().unwrap_or_default();
            merge_items(draft, base, theirs, &state)?;
            if theirs.answer() == Answer::None && draft.document.answer() == Answer::NotFilledIn {
                draft.answer_none()?;
            }
            if state.written.as_ref().map(|written| written.at)
                > draft.state.written.as_ref().map(|written| written.at)
            {
                draft.state.written = state.written;
            }
            draft.keep_date();
        }
    }
    let mut checks = [
        own_checks,
        their_state.map(|state| state.checks).unwrap_or_default(),
    ]
    .concat();
    checks.sort_by_key(|check| check.at);
    checks
        .into_iter()
        .for_each(|check| draft.record_check(check));
    draft.state.taken.add(own_taken.0);
    draft.state.received = Some(sender.clone());
    Ok(Tally::between(&before, &draft.document))
}

/// Keeps what another branch has use for: not the finished work, the status or the title.
fn open_part(
    mut document: Document,
    ours: &Document,
    language: crate::model::Language,
) -> Document {
    let held = ours.keys();
    document.remove(
        |entry| {
            matches!(entry.note.kind, Kind::Topic | Kind::Status)
                || !entry.note.is_open() && !held.contains(&entry.note.key())
        },
        language,
    );
    document
}

pub fn from_branch(workspace: &Workspace, branch: &str) -> Result<Tally> {
    let current = workspace.read(Intent::Look)?.state.branch;
    let own = workspace.store.shelf(current.as_deref());
    let shelves: Vec<_> = catalog::shelves_of(workspace, branch)?
        .into_iter()
        .filter(|shelf| *shelf != own)
        .collect();
    let mut sources = Vec::new();
    for shelf in shelves {
        sources.extend(catalog::latest_on(&shelf)?.map(|document| (Some(shelf), document)));
    }
    if sources.is_empty() && current.as_deref() != Some(branch) {
        sources.extend(
            catalog::committed_document(workspace, branch).map(|document| (None, document)),
        );
    }
    if sources.is_empty() {
        let cause = if current.as_deref() == Some(branch) {
            "that is the current branch".to_owned()
        } else {
            format!(
                "there is no handoff of a branch \"{}\"",
                one_line(branch, 60)
            )
        };
        bail!(
            Problem::refusal(cause)
                .hint("`git handoff log --all --drafts` shows which branches have one")
        );
    }
    let partner = current.unwrap_or_default();
    let (tally, _) = workspace.transact(Intent::Edit, |draft| {
        let before = draft.document.clone();
        for (shelf, theirs) in &sources {
            // The copy made when one was created from the other, or at their last merge.
            let base = shelf
                .as_ref()
                .map(|shelf| shelf.base(&partner))
                .transpose()?
                .flatten()
                .or(own.base(branch)?);
            let base = base.map(|bytes| {
                open_part(
                    Document::parse(String::from_utf8_lossy(&bytes)),
                    &before,
                    draft.language(),
                )
            });
            let open = open_part(theirs.clone(), &before, draft.language());
            merge_items(
                draft,
                base.as_ref(),
                &open,
                &theirs.state()?.unwrap_or_default(),
            )?;
        }
        Ok(Tally::between(&before, &draft.document))
    })?;
    for (shelf, theirs) in sources
        .iter()
        .filter_map(|(shelf, theirs)| Some((shelf.as_ref()?, theirs)))
    {
        shelf.set_base(&partner, theirs.text().as_bytes())?;
        shelf.set_label(&Label {
            elsewhere: theirs.open(Kind::Question).map(Note::key).collect(),
            ..shelf.label().unwrap_or_default()
        })?;
    }
    Ok(tally)
}
