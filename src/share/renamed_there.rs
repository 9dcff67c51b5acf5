//! Tells from its commits that a fetched handoff's branch was renamed on the remote.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;

use super::remote::Remote;
use crate::facts::branches;
use crate::facts::landed::Landed;
use crate::handoffs::sources;
use crate::model::ObjectId;
use crate::store::{Listing, RemoteCache};
use crate::workspace::Workspace;

/// Marks each fetched handoff whose branch is gone unmerged, if just one of the remote's branches without a handoff
/// stands on its last commit. `heads` are those branches.
pub fn mark(
    workspace: &Workspace,
    cache: &RemoteCache,
    heads: &HashMap<&str, &ObjectId>,
    handoffs: &mut BTreeMap<String, Listing>,
) -> Result<()> {
    const MAX_OWN_COMMITS: usize = 200;
    let project = workspace.project();
    let trunks = branches::trunk_names(project)?;
    let mut free = heads.clone();
    free.retain(|name, _| {
        !handoffs.contains_key(*name) && trunks.iter().all(|trunk| trunk != name)
    });
    let mut orphans = Vec::from_iter(
        handoffs
            .iter_mut()
            .filter(|(_, listing)| listing.tip.is_none() && listing.was_published),
    );
    if free.is_empty() || orphans.is_empty() {
        return Ok(());
    }
    let base = branches::base_of(project, None)?.tips;
    let mut holders: HashMap<ObjectId, HashSet<&str>> = HashMap::new();
    for (name, tip) in &free {
        holders.entry((*tip).clone()).or_default().insert(name);
        if workspace.repo.commit(tip)?.is_some() {
            for commit in workspace.repo.commits(tip, &base, MAX_OWN_COMMITS)? {
                holders.entry(commit.id).or_default().insert(name);
            }
        }
    }
    let landed = Landed::read(project)?;
    // If the branches below it in a stack are gone too, its own handoff is the one that was pushed last.
    orphans.sort_by_key(|(_, listing)| {
        std::cmp::Reverse(listing.cached.as_ref().ok().map(|cached| cached.sender.at))
    });
    for (branch, listing) in orphans {
        let commits = cache.record_of(branch).unwrap_or_default().commits;
        let names = commits.last().and_then(|last| holders.get(&last.id));
        if let [name] = Vec::from_iter(names.into_iter().flatten())[..]
            && !landed.has_work(&commits)
            && let Some(tip) = free.remove(name)
        {
            listing.renamed_to = Some((*name).to_owned());
            listing.tip = Some(tip.clone());
        }
    }
    Ok(())
}

/// Returns the place of a fetched handoff whose branch has been renamed to this one.
pub fn fetched_place<'a>(remote: &Remote<'a>) -> Option<Remote<'a>> {
    let (host, name) = (remote.host.shown_name(), Some(remote.branch()));
    let mut all = sources::fetched(remote.target.workspace).into_iter();
    let fetched =
        all.find(|fetched| fetched.asked.remote == host && fetched.listing.renamed_to == name)?;
    Some(remote.under_name(&fetched.branch))
}
