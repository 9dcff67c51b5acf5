//! Where a branch's own work begins: at the nearest fork among all branches and remotes.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::branches;
use super::branches::Base;
use super::history::MAX_WALK;
use super::project::Project;
use crate::git::Repo;
use crate::model::{Commit, Key, Keys, ObjectId};

/// What is known of a branch before its history is looked at.
pub struct Survey<'a> {
    /// `None` for a handoff begun on a detached HEAD.
    pub branch: Option<&'a str>,
    pub tip: &'a ObjectId,
    pub base: &'a Base,
    pub from_remote: bool,
    /// Commits that are its work, wherever else they have gone since.
    pub own_ids: HashSet<ObjectId>,
    /// The origins of its recorded commits.
    pub own_origins: HashSet<Key>,
    /// The origins of commits that it is known to have from another branch.
    pub borrowed: HashSet<Key>,
}

/// A branch's own work.
pub struct Surveyed {
    /// Newest first.
    pub commits: Vec<Commit>,
    /// What they stand on. With no commits, that is the tip.
    pub forks: Vec<ObjectId>,
    pub borrowed: Keys,
}

impl Survey<'_> {
    /// Sorts the commits beyond the base into the branch's own and those of other branches.
    pub fn run(&self, project: Project<'_>) -> Result<Surveyed> {
        let beyond_base = project.repo.commits(self.tip, &self.base.tips, MAX_WALK)?;
        let own = self.own_among(project, &beyond_base)?;
        let (mut commits, borrowed): (Vec<_>, Vec<_>) = beyond_base
            .into_iter()
            .partition(|commit| own.contains(&commit.id));

        // Once the branch is merged, the base has its commits too.
        let mut seen = own;
        let mut edge: Vec<_> = commits
            .iter()
            .flat_map(|commit| commit.parents.clone())
            .rev()
            .collect();
        edge.push(self.tip.clone());
        let mut forks = Vec::new();
        while let Some(id) = edge.pop() {
            if !seen.insert(id.clone()) {
                continue;
            }
            if self.own_ids.contains(&id)
                && commits.len() < MAX_WALK
                && let Some(commit) = project.repo.commit(&id)?
            {
                edge.extend(commit.parents.iter().rev().cloned());
                commits.push(commit);
            } else {
                forks.push(id);
            }
        }
        Ok(Surveyed {
            commits,
            forks: newest_of(project.repo, forks)?,
            borrowed: borrowed.iter().map(Commit::origin).collect(),
        })
    }

    fn own_among(&self, project: Project<'_>, commits: &[Commit]) -> Result<HashSet<ObjectId>> {
        if self.base.is_configured {
            return Ok(commits.iter().map(|commit| commit.id.clone()).collect());
        }
        let mut children: HashMap<&ObjectId, Vec<&Commit>> = HashMap::new();
        for commit in commits {
            for parent in &commit.parents {
                children.entry(parent).or_default().push(commit);
            }
        }
        // What is built on the branch's work is its work too, also where a later branch has it as well.
        let is_known = |commit: &&Commit| {
            self.own_ids.contains(&commit.id) || self.own_origins.contains(&commit.origin())
        };
        let mut waiting: Vec<_> = commits.iter().filter(is_known).collect();
        let mut own = HashSet::new();
        while let Some(commit) = waiting.pop() {
            if own.insert(commit.id.clone()) {
                waiting.extend(children.get(&commit.id).into_iter().flatten());
            }
        }

        let is_undecided = |commit: &&Commit| {
            !own.contains(&commit.id) && !self.borrowed.contains(&commit.origin())
        };
        let undecided: HashSet<_> = commits
            .iter()
            .filter(is_undecided)
            .map(|commit| &commit.id)
            .collect();
        if !undecided.is_empty() {
            let hidden = [self.other_tips(project)?, self.base.tips.clone()].concat();
            let nowhere_else = project.repo.commits(self.tip, &hidden, MAX_WALK)?;
            own.extend(
                nowhere_else
                    .into_iter()
                    .map(|commit| commit.id)
                    .filter(|id| undecided.contains(id)),
            );
        }
        Ok(own)
    }

    /// Returns the commits of every branch but this one and its copies on remotes.
    fn other_tips(&self, project: Project<'_>) -> Result<Vec<ObjectId>> {
        // A branch that came from a remote had work before it came, so those that contain it were cut from it.
        let lacking = self.from_remote.then_some(self.tip);
        let handoffs = project.settings.ref_prefix.strip_prefix("refs/heads/");
        let mut tips = HashSet::new();
        let others = match lacking {
            Some(tip) => project.repo.branches_lacking(tip)?,
            None => project.repo.all_branches()?,
        };
        for other in others {
            let name = other.short_name();
            if Some(name) != self.branch
                && !branches::is_a_tools_own(name)
                && !handoffs.is_some_and(|prefix| name.starts_with(prefix))
            {
                tips.insert(other.tip);
            }
        }
        Ok(tips.into_iter().collect())
    }
}

/// Leaves out each commit that another of them builds on. A branch that merges its base often has many such.
fn newest_of(repo: &Repo, commits: Vec<ObjectId>) -> Result<Vec<ObjectId>> {
    let mut newest: Vec<ObjectId> = Vec::new();
    'commits: for commit in commits {
        // A shallow clone lacks the parents of its oldest commits.
        if repo.commit(&commit)?.is_none() {
            continue;
        }
        for index in (0..newest.len()).rev() {
            match repo.merge_base(&commit, &newest[index])? {
                Some(common) if common == commit => continue 'commits,
                Some(common) if common == newest[index] => {
                    newest.remove(index);
                }
                _ => {}
            }
        }
        newest.push(commit);
    }
    Ok(newest)
}
