//! What each branch has that only this clone holds: commits on no remote, and stashes.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::branches;
use super::history::MAX_WALK;
use crate::git::{BranchRef, Repo};
use crate::model::ObjectId;

/// Counts the stashes by the branch that each was made on.
pub fn stashes(repo: &Repo) -> Result<HashMap<String, usize>> {
    let mut counts = HashMap::new();
    for entry in repo.reflog("refs/stash")? {
        let place = ["WIP on ", "On "]
            .iter()
            .find_map(|start| entry.message.strip_prefix(start));
        if let Some((branch, _)) = place.and_then(|place| place.split_once(':')) {
            *counts.entry(branch.to_owned()).or_default() += 1;
        }
    }
    Ok(counts)
}

/// Returns how many of them are a branch's, also under its former names.
pub fn stashes_on(repo: &Repo, all: &HashMap<String, usize>, branch: &str) -> usize {
    let mut names = HashSet::from([branch.to_owned()]);
    if !all.is_empty() {
        let former = branches::former_names(repo, branch).unwrap_or_default();
        names.extend(
            former
                .into_iter()
                .filter(|name| matches!(repo.branch_tip(name), Ok(None))),
        );
    }
    names.iter().filter_map(|name| all.get(name)).sum()
}

/// The commits that no remote-tracking branch has, with their parents. One walk serves all branches.
#[derive(Default)]
pub struct Unpushed(HashMap<ObjectId, Vec<ObjectId>>);

impl Unpushed {
    /// Walks from the local branches, and from the commits in `also`.
    pub fn read(repo: &Repo, branches: &[BranchRef], also: Vec<ObjectId>) -> Result<Self> {
        let (local, remote): (Vec<_>, Vec<_>) = branches
            .iter()
            .partition(|branch| branch.name.starts_with("refs/heads/"));
        let pushed: HashSet<_> = remote.iter().map(|branch| branch.tip.clone()).collect();
        let tips: HashSet<_> = local
            .iter()
            .map(|branch| branch.tip.clone())
            .chain(also)
            .collect();
        let tips = Vec::from_iter(&tips - &pushed);
        let commits =
            repo.commits_of_all(&tips, &Vec::from_iter(pushed), MAX_WALK + 10 * tips.len())?;
        Ok(Self(
            commits
                .into_iter()
                .map(|commit| (commit.id, commit.parents))
                .collect(),
        ))
    }

    /// Counts those that a commit reaches.
    pub fn count(&self, tip: &ObjectId) -> usize {
        let mut seen = HashSet::new();
        let mut waiting = vec![tip];
        while let Some(id) = waiting.pop() {
            if let Some(parents) = self.0.get(id)
                && seen.insert(id)
            {
                waiting.extend(parents);
            }
        }
        seen.len()
    }
}
