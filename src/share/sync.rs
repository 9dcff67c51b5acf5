//! Merges a remote's handoff into ours, against the last version that the two shared.

use anyhow::Result;

use super::branch_record;
use super::host::Host;
use super::merge::Tally;
use super::pushed::HandoffCommit;
use super::remote::Remote;
use crate::document::Document;
use crate::handoffs::shared::{Shared, place_name};
use crate::handoffs::{Handoff, migrate};
use crate::model::{Closings, ObjectId};
use crate::session::{HandoffMut, Incoming};
use crate::store::{BranchDir, Withheld};
use crate::workspace::{Notice, Workspace};

/// What a fetched handoff is to this clone.
enum Relation {
    AlreadyMerged,
    /// It continues a version that this clone has shared.
    Continues(Box<Document>),
    /// It took the place of a version that this clone has shared, which was withdrawn.
    Replaces,
    Unrelated,
}

fn relation(remote: &Remote<'_>, pushed: &HandoffCommit) -> Result<Relation> {
    let Some(shared) = Shared::with(&remote.target.dir(), &remote.place())? else {
        return relation_under_another_name(remote, pushed);
    };
    if shared.pushed == pushed.commit {
        return Ok(Relation::AlreadyMerged);
    }
    let repo = &remote.target.workspace.repo;
    // Git may have collected a handoff commit that was read back from the store.
    if repo.commit(&pushed.commit)?.is_none() {
        return Ok(Relation::Unrelated);
    }
    if repo.is_ancestor(&shared.pushed, &pushed.commit)? {
        return Ok(Relation::Continues(Box::new(Document::parse(shared.text))));
    }
    Ok(Relation::Replaces)
}

/// A handoff keeps its history when it moves with a renamed branch.
fn relation_under_another_name(remote: &Remote<'_>, pushed: &HandoffCommit) -> Result<Relation> {
    let repo = &remote.target.workspace.repo;
    if repo.commit(&pushed.commit)?.is_some() {
        for shared in Shared::all(&remote.target.dir()) {
            if repo.is_ancestor(&shared.pushed, &pushed.commit)? {
                return Ok(Relation::Continues(Box::new(Document::parse(shared.text))));
            }
        }
    }
    Ok(Relation::Unrelated)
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
pub fn was_withdrawn(remote: &Remote<'_>, theirs: Option<&HandoffCommit>) -> Result<bool> {
    Ok(match theirs {
        Some(pushed) => matches!(relation(remote, pushed)?, Relation::Replaces),
        None => {
            let dir = remote.target.dir();
            was_shared_at(
                remote.target.workspace,
                &dir,
                &remote.host,
                &remote.reference,
            )?
        }
    })
}

/// Tells whether this clone has shared a handoff under a ref, at the address that the remote has now.
pub fn was_shared_at(
    workspace: &Workspace,
    dir: &BranchDir,
    host: &Host<'_>,
    reference: &str,
) -> Result<bool> {
    let place = place_name(&host.shown_name(), reference);
    Ok(Shared::with(dir, &place)?.is_some() && !host.is_new_to(&workspace.store, reference))
}

/// Tells whether a handoff commit is the handoff of another branch that has, or had, the same name.
pub fn is_a_namesakes(remote: &Remote<'_>, pushed: &HandoffCommit, ours: &Handoff) -> Result<bool> {
    let Some(record) = &pushed.record else {
        return Ok(false);
    };
    let has_met = !matches!(
        relation(remote, pushed)?,
        Relation::Replaces | Relation::Unrelated
    );
    Ok(!has_met && !branch_record::is_of(record, &remote.target, ours)?)
}

fn incoming(pushed: &HandoffCommit) -> Result<Incoming> {
    let closings = pushed.record.as_ref().map(|record| record.closings.clone());
    Ok(Incoming::new(
        pushed.document.clone(),
        pushed.document.state()?,
        closings.unwrap_or_default(),
    ))
}

/// Records the version that both sides now have.
pub fn remember(remote: &Remote<'_>, commit: &ObjectId, text: &str) -> Result<()> {
    let shared = Shared {
        pushed: commit.clone(),
        text: text.to_owned(),
    };
    shared.keep(&remote.target.dir(), &remote.place())?;
    remote.host.note_as_hosted(
        &remote.target.workspace.store,
        std::slice::from_ref(&remote.reference),
    )
}

/// Fails if `take_in` would, and changes no note.
pub fn rehearse(remote: &Remote<'_>, pushed: &HandoffCommit) -> Result<()> {
    let merged = preview(remote, Some(pushed))?;
    remote
        .target
        .workspace
        .require_room_for(merged.document.text().len())
}

/// Merges a fetched handoff into a draft, and records nothing of that.
pub fn receive(
    draft: &mut HandoffMut<'_>,
    remote: &Remote<'_>,
    pushed: &HandoffCommit,
) -> Result<()> {
    match relation(remote, pushed)? {
        Relation::AlreadyMerged => Ok(()),
        relation => draft.receive(relation.base(), &incoming(pushed)?, &pushed.sender),
    }
}

/// Returns our handoff as it would be just before a push, and changes no note.
pub fn preview(remote: &Remote<'_>, pushed: Option<&HandoffCommit>) -> Result<Handoff> {
    let guest = Guest::of(remote)?;
    remote.target.preview(|draft| {
        if let Some(pushed) = pushed {
            receive(draft, remote, pushed)?;
        }
        if let Some(guest) = &guest {
            draft.merge(guest.base.as_ref(), &guest.incoming)?;
        }
        draft.record_uncommitted_work();
        Ok(())
    })
}

/// Merges a fetched handoff into ours. Returns `None` if we have it already.
pub fn take_in(remote: &Remote<'_>, pushed: &HandoffCommit) -> Result<Option<Tally>> {
    let relation = relation(remote, pushed)?;
    if matches!(relation, Relation::AlreadyMerged) {
        return Ok(None);
    }
    let theirs = incoming(pushed)?;
    let merged = remote.target.amend(|draft| {
        let before = draft.document().clone();
        draft.receive(relation.base(), &theirs, &pushed.sender)?;
        Ok(Tally::between(&before, draft.document()))
    })?;
    if matches!(relation, Relation::Replaces) {
        report_withdrawal(
            remote.target.workspace,
            &remote.target.dir(),
            &remote.host,
            &remote.reference,
        )?;
    }
    if let Some(record) = &pushed.record {
        branch_record::add_commits_to(&remote.target.dir(), record)?;
    }
    remember(remote, &pushed.commit, pushed.document.text())?;
    Ok(Some(merged.value))
}

/// The answers that were given on a branch before this clone had a handoff of it.
struct Guest {
    dir: BranchDir,
    base: Option<Document>,
    incoming: Incoming,
}

impl Guest {
    fn of(remote: &Remote<'_>) -> Result<Option<Self>> {
        let workspace = remote.target.workspace;
        let dir = workspace.store.guest_dir(&remote.target.name);
        if dir == remote.target.dir() {
            return Ok(None);
        }
        let Some(copy) = migrate::latest_on(workspace, &dir)? else {
            return Ok(None);
        };
        let closings = dir.closings_with(&Closings::default())?;
        Ok(Some(Self {
            base: Shared::all(&dir)
                .pop()
                .map(|shared| Document::parse(shared.text)),
            incoming: Incoming::new(copy.document, copy.state, closings),
            dir,
        }))
    }
}

/// Brings those answers into the branch's handoff.
pub fn take_in_guest(remote: &Remote<'_>) -> Result<()> {
    let Some(guest) = Guest::of(remote)? else {
        return Ok(());
    };
    remote.target.amend(|draft| {
        // Its drafts go with the branch folder.
        remote
            .target
            .dir()
            .keep_draft(guest.incoming.document.text().as_bytes())?;
        draft.merge(guest.base.as_ref(), &guest.incoming)
    })?;
    guest.dir.remove()
}

/// What to tell whoever still has a withdrawn handoff.
pub const ADVICE: &str =
    "if it held a secret, `git handoff drop --purge` takes that out of your copy";

/// To be called on finding that a place has no handoff, or one that was sent anew. If this clone had shared
/// one there, that was withdrawn: sync stops, and the user is told once.
pub fn report_withdrawal(
    workspace: &Workspace,
    dir: &BranchDir,
    host: &Host<'_>,
    reference: &str,
) -> Result<()> {
    if dir.withheld().is_none() && was_shared_at(workspace, dir, host, reference)? {
        let place = place_name(&host.shown_name(), reference);
        dir.withhold(Withheld::Unawares)?;
        workspace.notify(Notice::Other(format!(
            "the handoff that you shared on {place} is gone: someone withdrew it, or renamed its branch. Yours stays here until you push it by hand; {ADVICE}"
        )));
    }
    Ok(())
}
