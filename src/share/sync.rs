//! Merges a remote's handoff into ours, against the last version that the two shared.

use anyhow::Result;

use super::branch_record;
use super::merge::Tally;
use super::parcel::Parcel;
use super::remote::Remote;
use crate::document::Document;
use crate::handoffs::shared::Shared;
use crate::handoffs::{Handoff, catalog};
use crate::model::{Closures, ObjectId};
use crate::session::{Draft, Incoming};
use crate::store::{Shelf, Withheld};
use crate::workspace::{Notice, Workspace};

/// What a parcel's handoff is to this clone.
enum Relation {
    AlreadyMerged,
    /// It continues a version that this clone has shared.
    Continues(Box<Document>),
    /// It took the place of a version that this clone has shared, which was withdrawn.
    Replaces,
    Unrelated,
}

fn relation(remote: &Remote<'_>, parcel: &Parcel) -> Result<Relation> {
    let Some(shared) = Shared::with(&remote.desk.shelf(), &remote.place())? else {
        return Ok(Relation::Unrelated);
    };
    if shared.parcel == parcel.commit {
        return Ok(Relation::AlreadyMerged);
    }
    let repo = &remote.desk.workspace.repo;
    // Git may have collected a parcel that was read back from the store.
    if repo.commit(&parcel.commit)?.is_none() {
        return Ok(Relation::Unrelated);
    }
    if repo.is_ancestor(&shared.parcel, &parcel.commit)? {
        return Ok(Relation::Continues(Box::new(Document::parse(shared.text))));
    }
    Ok(Relation::Replaces)
}

impl Relation {
    fn base(&self) -> Option<&Document> {
        match self {
            Relation::Continues(base) => Some(base),
            Relation::AlreadyMerged | Relation::Replaces | Relation::Unrelated => None,
        }
    }
}

/// Tells whether the version that this clone last shared is gone from a remote that now has `theirs`.
pub fn was_withdrawn(remote: &Remote<'_>, theirs: Option<&Parcel>) -> Result<bool> {
    Ok(match theirs {
        Some(parcel) => matches!(relation(remote, parcel)?, Relation::Replaces),
        None => Shared::with(&remote.desk.shelf(), &remote.place())?.is_some(),
    })
}

/// Tells whether a parcel is the handoff of another branch that has, or had, the same name.
pub fn is_a_namesakes(remote: &Remote<'_>, parcel: &Parcel, ours: &Handoff) -> Result<bool> {
    let Some(record) = &parcel.record else {
        return Ok(false);
    };
    let has_met = !matches!(
        relation(remote, parcel)?,
        Relation::Replaces | Relation::Unrelated
    );
    Ok(!has_met && !branch_record::is_of(record, &remote.desk, ours)?)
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
pub fn remember(remote: &Remote<'_>, commit: &ObjectId, text: &str) -> Result<()> {
    let shared = Shared {
        parcel: commit.clone(),
        text: text.to_owned(),
    };
    shared.keep(&remote.desk.shelf(), &remote.place())
}

/// Fails if `take_in` would, and changes no note.
pub fn rehearse(remote: &Remote<'_>, parcel: &Parcel, ours: &Handoff) -> Result<()> {
    let relation = relation(remote, parcel)?;
    let workspace = remote.desk.workspace;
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
        workspace.rehearse(attempt)?;
    }
    Ok(())
}

/// Returns our handoff as it would be just before a push, and changes no note.
pub fn preview(remote: &Remote<'_>, parcel: Option<&Parcel>) -> Result<Handoff> {
    let mut news = None;
    if let Some(parcel) = parcel {
        let relation = relation(remote, parcel)?;
        if !matches!(relation, Relation::AlreadyMerged) {
            news = Some((relation, incoming(parcel)?, &parcel.sender));
        }
    }
    let guest = Guest::of(remote)?;
    remote.desk.preview(|draft| {
        if let Some((relation, theirs, sender)) = &news {
            draft.receive(relation.base(), theirs, sender)?;
        }
        if let Some(guest) = &guest {
            draft.merge(guest.base.as_ref(), &guest.incoming)?;
        }
        draft.record_uncommitted_work();
        Ok(())
    })
}

/// Merges a parcel's handoff into ours. Returns `None` if we have it already.
pub fn take_in(remote: &Remote<'_>, parcel: &Parcel) -> Result<Option<Tally>> {
    let relation = relation(remote, parcel)?;
    if matches!(relation, Relation::AlreadyMerged) {
        return Ok(None);
    }
    let theirs = incoming(parcel)?;
    let merged = remote.desk.amend(|draft| {
        let before = draft.document().clone();
        draft.receive(relation.base(), &theirs, &parcel.sender)?;
        Ok(Tally::between(&before, draft.document()))
    })?;
    if matches!(relation, Relation::Replaces) {
        report_withdrawal(remote.desk.workspace, &remote.desk.shelf(), &remote.place())?;
    }
    if let Some(record) = &parcel.record {
        branch_record::add_commits_to(&remote.desk.shelf(), record)?;
    }
    remember(remote, &parcel.commit, parcel.document.text())?;
    Ok(Some(merged.value))
}

/// The answers that were given on a branch before this clone had a handoff of it.
struct Guest {
    shelf: Shelf,
    base: Option<Document>,
    incoming: Incoming,
}

impl Guest {
    fn of(remote: &Remote<'_>) -> Result<Option<Self>> {
        let workspace = remote.desk.workspace;
        let shelf = workspace.store.guest_shelf(&remote.desk.branch);
        if shelf == remote.desk.shelf() {
            return Ok(None);
        }
        let Some(copy) = catalog::latest_on(workspace, &shelf)? else {
            return Ok(None);
        };
        let closures = shelf.closures_with(&Closures::default())?;
        Ok(Some(Self {
            base: Shared::all(&shelf)
                .pop()
                .map(|shared| Document::parse(shared.text)),
            incoming: Incoming::new(copy.document, copy.state, closures),
            shelf,
        }))
    }
}

/// Brings those answers into the branch's handoff.
pub fn take_in_guest(remote: &Remote<'_>) -> Result<()> {
    let Some(guest) = Guest::of(remote)? else {
        return Ok(());
    };
    remote.desk.amend(|draft| {
        // Its drafts go with the shelf.
        remote
            .desk
            .shelf()
            .keep_draft(guest.incoming.document.text().as_bytes())?;
        draft.merge(guest.base.as_ref(), &guest.incoming)
    })?;
    guest.shelf.remove()
}

/// What to tell whoever still has a withdrawn handoff.
pub const ADVICE: &str =
    "if it held a secret, `git handoff drop --purge` takes that out of your copy";

/// To be called on finding that a place has no handoff, or one that was sent anew. If this clone had shared
/// one there, that was withdrawn: sync stops, and the user is told once.
pub fn report_withdrawal(workspace: &Workspace, shelf: &Shelf, place: &str) -> Result<()> {
    if shelf.withheld().is_none() && Shared::with(shelf, place)?.is_some() {
        shelf.withhold(Withheld::Unawares)?;
        workspace.notify(Notice::Other(format!(
            "the handoff that you shared on {place} is gone: someone withdrew it. Yours stays here until you push it by hand; {ADVICE}"
        )));
    }
    Ok(())
}
