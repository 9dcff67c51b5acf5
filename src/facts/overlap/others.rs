//! The work that may be going on beside this branch's: other work trees, and branches here and fetched.

use std::collections::HashSet;

use anyhow::Result;

use super::outlines::Outlines;
use crate::facts::branches;
use crate::facts::project::Project;
use crate::git::{Repo, WorkTree};
use crate::model::{Head, ObjectId};

/// A fetched branch whose last commit is this much older than the base's has been given up.
const STALE_SECONDS: i64 = 90 * 24 * 60 * 60;
/// Branches that one run reads for the first time, the newest first. The next run goes on.
const MAX_NEW: usize = 200;

/// Another branch, or a work tree with a detached HEAD.
pub struct Other {
    pub branch: Option<String>,
    pub tip: ObjectId,
    pub work_tree: Option<WorkTree>,
}

/// Returns the work trees, and then the branches by name.
pub fn all(
    project: Project<'_>,
    head: &Head,
    bases: &[ObjectId],
    known: &Outlines,
) -> Result<Vec<Other>> {
    let repo = project.repo;
    let mut others = Vec::new();
    for tree in repo.other_work_trees() {
        if let Ok(there) = Repo::open_other(&tree.root)
            && let Ok(Head {
                branch,
                commit: Some(tip),
            }) = there.head()
        {
            let branch = branch.or_else(|| there.branch_in_operation());
            others.push(Other {
                branch,
                tip,
                work_tree: Some(tree),
            });
        }
    }
    let current = head.branch.clone().or_else(|| repo.branch_in_operation());
    let upstream = current
        .as_deref()
        .and_then(|branch| repo.upstream_ref(branch).ok()?);
    let trunks = branches::trunk_names(project)?;
    let date_of = |id: &ObjectId| {
        Ok::<_, anyhow::Error>(repo.commit(id)?.map_or(0, |commit| commit.authored))
    };
    let base_date = bases.first().map_or(Ok(0), date_of)?;
    let mut seen: HashSet<_> = others
        .iter()
        .map(|other| (other.branch.clone(), other.tip.clone()))
        .collect();
    let mut new = Vec::new();
    for branch in repo.all_branches()? {
        let mut name = branch.short_name().to_owned();
        let is_local = branch.name.starts_with("refs/heads/");
        let is_a_namesake = Some(&name) == current.as_ref();
        let is_no_other = is_a_namesake && is_local
            || Some(&branch.name) == upstream.as_ref()
            || name == "HEAD"
            || trunks.contains(&name)
            || branches::is_a_tools_own(&name);
        if is_no_other || !seen.insert((Some(name.clone()), branch.tip.clone())) {
            continue;
        }
        if is_a_namesake {
            name = branch.name.trim_start_matches("refs/remotes/").to_owned();
        }
        let other = Other {
            branch: Some(name),
            tip: branch.tip,
            work_tree: None,
        };
        if is_local && known.contains_key(other.tip.as_str()) {
            others.push(other);
            continue;
        }
        let date = date_of(&other.tip)?;
        if !is_local && base_date - date > STALE_SECONDS {
            continue;
        }
        match known.contains_key(other.tip.as_str()) {
            true => others.push(other),
            false => new.push((date, other)),
        }
    }
    new.sort_by_key(|(date, _)| std::cmp::Reverse(*date));
    others.extend(new.into_iter().take(MAX_NEW).map(|(_, other)| other));
    others.sort_by(|one, other| {
        (one.work_tree.is_none(), &one.branch).cmp(&(other.work_tree.is_none(), &other.branch))
    });
    Ok(others)
}
