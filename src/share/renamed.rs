//! Keeps a shared handoff with its branch when that is renamed, here, in another clone or on the host.

use anyhow::Result;

use std::collections::HashSet;

use super::fetch_all;
use super::merge::Tally;
use super::remote::Remote;
use super::sync;
use crate::document::Document;
use crate::facts::branches;
use crate::facts::history::MAX_WALK;
use crate::facts::landed::Landed;
use crate::handoffs::Handoff;
use crate::handoffs::shared::Shared;
use crate::handoffs::shared::branch_for;
use crate::model::ObjectId;

/// A handoff that is still on the remote under a former name of its branch.
pub struct Former<'a> {
    pub remote: Remote<'a>,
    pub tip: ObjectId,
}

/// Returns the places at which this clone has shared the handoff under the branch's former names.
pub fn used_places<'a>(remote: &Remote<'a>) -> Result<Vec<Remote<'a>>> {
    let mut names = branches::former_names(&remote.target.workspace.repo, &remote.target.branch)?;
    for shared in Shared::all(&remote.target.dir()) {
        names.extend(
            Document::parse(shared.text)
                .state()?
                .and_then(|state| state.branch),
        );
    }
    let mut seen = HashSet::from([remote.reference.clone()]);
    let mut places = Vec::new();
    for place in names.iter().map(|name| remote.under_name(name)) {
        if seen.insert(place.reference.clone()) && place.was_used()? {
            places.push(place);
        }
    }
    Ok(places)
}

/// Returns those of them that still hold this handoff. A name may have gone to another branch since.
pub fn still_shared<'a>(remote: &Remote<'a>) -> Result<Vec<Former<'a>>> {
    let mut found = Vec::new();
    for place in used_places(remote)? {
        if let Some(tip) = place.fetch_tip()?
            && let Some(shared) = Shared::with(&remote.target.dir(), &place.place())?
            && remote
                .target
                .workspace
                .repo
                .is_ancestor(&shared.pushed, &tip)?
        {
            found.push(Former { remote: place, tip });
        }
    }
    Ok(found)
}

/// Looks among the handoffs whose branches are gone unmerged for one whose last commit is this branch's work. It is for
/// a clone that never knew the former name.
pub fn find_by_commits<'a>(remote: &Remote<'a>, ours: &Handoff) -> Result<Option<Former<'a>>> {
    let workspace = remote.target.workspace;
    let Some(tip) = &ours.snapshot.head.commit else {
        return Ok(None);
    };
    let base = branches::base_of(workspace.project(), None)?.tips;
    let own: HashSet<_> = workspace
        .repo
        .commits(tip, &base, MAX_WALK)?
        .into_iter()
        .map(|commit| commit.id)
        .collect();
    if own.is_empty() || !remote.has_the_branch()? {
        return Ok(None);
    }
    let handoffs = format!("{}*", workspace.settings.ref_prefix);
    let listed = remote
        .host
        .list(&[&remote.host.address, &handoffs, "refs/heads/*"])?;
    let names: HashSet<_> = listed.iter().map(|found| &found.name).collect();
    let mut orphans = Vec::new();
    for found in &listed {
        if let Some(name) = branch_for(workspace, &found.name)
            && !names.contains(&format!("refs/heads/{name}"))
        {
            orphans.push(Former {
                remote: remote.under_name(&name),
                tip: found.id.clone(),
            });
        }
    }
    let references = Vec::from_iter(
        orphans
            .iter()
            .map(|orphan| orphan.remote.reference.as_str()),
    );
    // Other branches' handoffs that cannot be fetched or read are no fault of this pull.
    if references.is_empty()
        || remote
            .host
            .download(&remote.host.address, &references, &["--no-filter"])
            .is_err()
    {
        return Ok(None);
    }
    let landed = Landed::read(workspace.project())?;
    let mut found = Vec::new();
    for orphan in orphans {
        if let Ok(pushed) = orphan.remote.open(orphan.tip.clone())
            && let Some(record) = &pushed.record
            && record.is_published
            && record
                .commits
                .last()
                .is_some_and(|last| own.contains(&last.id))
            && !landed.has_work(&record.commits)
            && !sync::is_a_namesakes(&orphan.remote, &pushed, ours)?
        {
            found.push((pushed.sender.at, orphan));
        }
    }
    Ok(found
        .into_iter()
        .max_by_key(|(at, _)| *at)
        .map(|(_, orphan)| orphan))
}

/// Returns the former places whose names no branch has any more. A teammate may have written there until lately.
pub fn abandoned<'a>(remote: &Remote<'a>) -> Result<Vec<Former<'a>>> {
    let mut found = Vec::new();
    for former in still_shared(remote)? {
        if !former.is_in_use()? {
            found.push(former);
        }
    }
    Ok(found)
}

/// Returns the other places that hold an earlier version of the handoff at `tip`, as its former names may.
pub fn earlier_versions<'a>(remote: &Remote<'a>, tip: &ObjectId) -> Result<Vec<Remote<'a>>> {
    let workspace = remote.target.workspace;
    let handoffs = format!("{}*", workspace.settings.ref_prefix);
    let history = workspace
        .repo
        .git(&["rev-list", "--first-parent", tip.as_str(), "--"])
        .text()?;
    let history: HashSet<_> = history.lines().collect();
    let mut listed = remote.host.list(&[&remote.host.address, &handoffs])?;
    listed.retain(|found| found.name != remote.reference && history.contains(found.id.as_str()));
    let names = listed
        .iter()
        .filter_map(|found| branch_for(workspace, &found.name));
    Ok(names.map(|name| remote.under_name(&name)).collect())
}

impl Former<'_> {
    fn is_in_use(&self) -> Result<bool> {
        let old = &self.remote;
        let head = format!("refs/heads/{}", old.branch());
        Ok(old.target.workspace.repo.resolve(&head)?.is_some() || old.host.find(&head)?.is_some())
    }

    /// Merges what it has into the branch's handoff.
    pub fn take_in(&self) -> Result<Option<Tally>> {
        sync::take_in(&self.remote, &self.remote.open(self.tip.clone())?)
    }

    /// Frees the name once the new one has the handoff, and tells whether it did. One that cannot be deleted stays as
    /// the handoff of a deleted branch.
    pub fn leave(&self) -> Result<bool> {
        if self.is_in_use()? || self.remote.delete(&self.tip)?.is_some() {
            return Ok(false);
        }
        fetch_all::forget(&self.remote)?;
        Ok(true)
    }
}
