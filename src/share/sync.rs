//! Merges a remote's handoff into ours, against the last version that the two shared.

use anyhow::Result;

use super::merge::Tally;
use super::parcel::Parcel;
use super::remote::Remote;
use crate::document::Document;
use crate::model::ObjectId;
use crate::session::{Draft, Handoff, Incoming, Workspace};

/// What a parcel's handoff is to this clone.
enum Relation {
    AlreadyMerged,
    /// It continues a version that this clone has shared.
    Continues(Box<Document>),
    Unrelated,
}

fn relation(workspace: &Workspace, remote: &Remote<'_>, parcel: &Parcel) -> Result<Relation> {
    // The parcel's commit stands on the first line, and its text below.
    let stored = workspace
        .store
        .shelf(Some(&remote.branch))
        .base(&remote.place())?
        .unwrap_or_default();
    let stored = String::from_utf8_lossy(&stored);
    let (first_line, text) = stored.split_once('\n').unwrap_or_default();
    let Some(commit) = ObjectId::parse(first_line) else {
        return Ok(Relation::Unrelated);
    };
    if commit == parcel.commit {
        return Ok(Relation::AlreadyMerged);
    }
    // The ref may have been withdrawn and pushed anew.
    if !workspace.repo.is_ancestor(&commit, &parcel.commit)? {
        return Ok(Relation::Unrelated);
    }
    Ok(Relation::Continues(Box::new(Document::parse(text))))
}

impl Relation {
    fn base(&self) -> Option<&Document> {
        match self {
            Relation::Continues(base) => Some(base),
            Relation::AlreadyMerged | Relation::Unrelated => None,
        }
    }
}

/// Tells whether a parcel is the handoff of another branch that has, or had, the same name.
pub fn is_a_namesakes(
    workspace: &Workspace,
    remote: &Remote<'_>,
    parcel: &Parcel,
    ours: &Handoff,
) -> Result<bool> {
    let Some(record) = &parcel.record else {
        return Ok(false);
    };
    let has_met = !matches!(relation(workspace, remote, parcel)?, Relation::Unrelated);
    Ok(!has_met && !record.is_of(workspace, &remote.branch, ours)?)
}

fn incoming(parcel: &Parcel) -> Result<Incoming> {
    let closures = parcel.record.as_ref().map(|record| record.closures.clone());
    Ok(Incoming::new(
        parcel.document.clone(),
        parcel.document.state()?,
        closures.unwrap_or_default(),
    ))
}

/// Records the version that both sides now have.
pub fn remember(
    workspace: &Workspace,
    remote: &Remote<'_>,
    commit: &ObjectId,
    text: &str,
) -> Result<()> {
    workspace
        .store
        .shelf(Some(&remote.branch))
        .set_base(&remote.place(), format!("{commit}\n{text}").as_bytes())
}

/// Fails if `take_in` would, and changes no note.
pub fn rehearse(
    workspace: &Workspace,
    remote: &Remote<'_>,
    parcel: &Parcel,
    ours: &Handoff,
) -> Result<()> {
    let relation = relation(workspace, remote, parcel)?;
    let theirs = incoming(parcel)?;
    let attempt = |draft: &mut Draft<'_>| {
        let mut trial = draft.clone();
        trial.receive(relation.base(), &theirs, &parcel.sender)?;
        workspace.require_room_for(trial.document().text().len())
    };
    // A rehearsal creates no handoff.
    if ours.exists {
        workspace.amend(attempt)?;
    } else {
        workspace.refresh_with(attempt)?;
    }
    Ok(())
}

/// Merges a parcel's handoff into ours. Returns `None` if we have it already.
pub fn take_in(
    workspace: &Workspace,
    remote: &Remote<'_>,
    parcel: &Parcel,
) -> Result<Option<Tally>> {
    let relation = relation(workspace, remote, parcel)?;
    if matches!(relation, Relation::AlreadyMerged) {
        return Ok(None);
    }
    let theirs = incoming(parcel)?;
    let merged = workspace.amend(|draft| {
        let before = draft.document().clone();
        draft.receive(relation.base(), &theirs, &parcel.sender)?;
        Ok(Tally::between(&before, draft.document()))
    })?;
    if let Some(record) = &parcel.record {
        record.add_commits_to(&workspace.shelf_of(&merged.handoff.state))?;
    }
    remember(workspace, remote, &parcel.commit, parcel.document.text())?;
    Ok(Some(merged.value))
}
