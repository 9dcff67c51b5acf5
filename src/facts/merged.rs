//! Whether a branch's changes are in another: by a merge, a rebase or a squash.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::history::MAX_WALK;
use super::patches;
use crate::git::Repo;
use crate::model::{Commit, Delta, Key, ObjectId};

/// Answers for many branches, and looks at each commit's files once.
pub struct MergeFinder<'a> {
    repo: &'a Repo,
    /// For each commit, a key for the paths that it changes. Only where that matches are files read.
    paths: HashMap<ObjectId, Key>,
}

fn paths_key(deltas: &[Delta]) -> Key {
    let paths: Vec<_> = deltas.iter().map(|delta| delta.path.as_bytes()).collect();
    Key::of(paths.join(&0))
}

impl<'a> MergeFinder<'a> {
    /// Starts with nothing known.
    pub fn new(repo: &'a Repo) -> Self {
        Self {
            repo,
            paths: HashMap::new(),
        }
    }

    /// Tells whether `target` has the changes between `forks` and `tip`.
    pub fn has_changes(
        &mut self,
        target: &ObjectId,
        tip: &ObjectId,
        forks: &[ObjectId],
    ) -> Result<bool> {
        let repo = self.repo;
        let Some(common) = repo.merge_base(tip, target)? else {
            return Ok(false);
        };
        if common == *tip {
            return Ok(true);
        }
        let mut candidates: HashMap<Key, Vec<Commit>> = HashMap::new();
        for commit in repo.commits(target, std::slice::from_ref(tip), MAX_WALK)? {
            if !commit.is_merge() {
                candidates
                    .entry(self.paths_of(&commit)?)
                    .or_default()
                    .push(commit);
            }
        }
        if candidates.is_empty() {
            return Ok(false);
        }
        // In a stack, the squash holds what the branch added to the one below it.
        for start in HashSet::<&ObjectId>::from_iter(forks.iter().chain([&common])) {
            if self.is_among(
                &patches::deltas_between(repo, Some(start), tip)?,
                &candidates,
            )? {
                return Ok(true);
            }
        }
        let mut own = repo.commits(tip, &[forks, &[common]].concat(), MAX_WALK)?;
        own.retain(|commit| !commit.is_merge());
        // A commit keeps its origin through a rebase whose conflicts changed its lines.
        let origins: HashSet<_> = candidates.values().flatten().map(Commit::origin).collect();
        for commit in &own {
            if !origins.contains(&commit.origin())
                && !self.is_among(&repo.changes_of(commit)?, &candidates)?
            {
                return Ok(false);
            }
        }
        Ok(!own.is_empty())
    }

    fn paths_of(&mut self, commit: &Commit) -> Result<Key> {
        if let Some(key) = self.paths.get(&commit.id) {
            return Ok(*key);
        }
        let key = paths_key(&self.repo.changes_of(commit)?);
        self.paths.insert(commit.id.clone(), key);
        Ok(key)
    }

    fn is_among(&self, deltas: &[Delta], candidates: &HashMap<Key, Vec<Commit>>) -> Result<bool> {
        let Some(alike) = candidates.get(&paths_key(deltas)) else {
            return Ok(false);
        };
        let patch = patches::of_deltas(self.repo, deltas)?;
        for commit in alike {
            if !patch.is_empty() && patches::of_commit(self.repo, commit)? == patch {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
