//! Brings another branch's notes into this one, and counts what any merge did.

use std::collections::HashSet;
use std::fmt;

use anyhow::{Result, bail};

use crate::document::Document;
use crate::model::text::{count, one_line};
use crate::model::{Key, Kind, Language, Note, Problem};
use crate::session::{Workspace, catalog};
use crate::store::{Label, Shelf};

/// What a merge did to the notes.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    added: usize,
    closed: usize,
    conflicts: usize,
}

impl Tally {
    /// Compares a document before and after a merge.
    pub(super) fn between(before: &Document, after: &Document) -> Self {
        let open = |document: &Document| -> HashSet<Key> {
            document
                .notes()
                .filter(|note| note.is_open())
                .map(Note::key)
                .collect()
        };
        let held = before.keys();
        let new: Vec<_> = after
            .notes()
            .filter(|note| !held.contains(&note.key()))
            .collect();
        let conflicts = new
            .iter()
            .filter(|note| note.kind == Kind::Conflict)
            .count();
        Self {
            added: new.len() - conflicts,
            closed: open(before).difference(&open(after)).count(),
            conflicts,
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
            write!(f, ", {} to look at under Conflicts", self.conflicts)?;
        }
        Ok(())
    }
}

/// A handoff of the other branch. A name that was used several times has several.
struct OtherHandoff {
    document: Document,
    /// `None` for a committed one.
    shelf: Option<Shelf>,
}

/// Merges the open notes of another branch's handoff into the current one.
pub fn from_branch(workspace: &Workspace, branch: &str) -> Result<Tally> {
    let current = workspace.look()?.state.branch;
    let own = workspace.store.shelf(current.as_deref());
    let others = handoffs_of(workspace, branch, current.as_deref())?;
    let current = current.unwrap_or_default();
    let merged = workspace.edit(|draft| {
        let before = draft.document().clone();
        let language = draft.language();
        for other in &others {
            let base = common_version(other, &current, &own, branch)?
                .map(|base| open_part(base, &before, language));
            let theirs = open_part(other.document.clone(), &before, language);
            draft.merge(
                base.as_ref(),
                &theirs,
                &other.document.state()?.unwrap_or_default(),
            )?;
        }
        Ok(Tally::between(&before, draft.document()))
    })?;
    for OtherHandoff { document, shelf } in &others {
        let Some(shelf) = shelf else { continue };
        shelf.set_base(&current, document.text().as_bytes())?;
        let elsewhere = document.open(Kind::Question).map(Note::key).collect();
        shelf.set_label(&Label {
            elsewhere,
            ..shelf.label().unwrap_or_default()
        })?;
    }
    Ok(merged.value)
}

fn handoffs_of(
    workspace: &Workspace,
    branch: &str,
    current: Option<&str>,
) -> Result<Vec<OtherHandoff>> {
    let own = workspace.store.shelf(current);
    let mut others = Vec::new();
    for shelf in catalog::shelves_of(workspace, branch)? {
        if shelf != own
            && let Some(document) = catalog::latest_on(&shelf)?
        {
            others.push(OtherHandoff {
                document,
                shelf: Some(shelf),
            });
        }
    }
    if !others.is_empty() {
        return Ok(others);
    }
    let refusal = |cause: String| {
        Problem::refusal(cause)
            .hint("`git handoff log --all --drafts` shows which branches have one")
    };
    if current == Some(branch) {
        bail!(refusal("that is the current branch".to_owned()));
    }
    match catalog::committed_document(workspace, branch) {
        Some(document) => Ok(vec![OtherHandoff {
            document,
            shelf: None,
        }]),
        None => bail!(refusal(format!(
            "there is no handoff of a branch \"{}\"",
            one_line(branch, 60)
        ))),
    }
}

/// Returns the copy made when one branch was created from the other, or at their last merge.
fn common_version(
    other: &OtherHandoff,
    current: &str,
    own: &Shelf,
    branch: &str,
) -> Result<Option<Document>> {
    let on_their_shelf = match &other.shelf {
        Some(shelf) => shelf.base(current)?,
        None => None,
    };
    let bytes = on_their_shelf.or(own.base(branch)?);
    Ok(bytes.map(|bytes| Document::parse(String::from_utf8_lossy(&bytes))))
}

/// Keeps what another branch has use for: not the finished work, the status or the title.
fn open_part(mut document: Document, ours: &Document, language: Language) -> Document {
    let held = ours.keys();
    let is_of_use =
        |note: &Note| !note.kind.is_single() && (note.is_open() || held.contains(&note.key()));
    document.remove(|entry| !is_of_use(&entry.note), language);
    document
}
