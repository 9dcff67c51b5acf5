//! Whether a branch's work is in the default branch. It answers for many branches, also for those that are gone.

use std::cell::{RefCell, RefMut};
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::{Project, branches, patches};
use crate::model::{Commit, Key, ObjectId, PatchId, RepoPath, WorkCommit};
use crate::store::Ledger;

/// The newest commits of the default branch that are looked at, and those whose changes are.
const MAX_COMMITS: usize = 5000;
const MAX_PATCHED: usize = 1000;

/// After this many walks back to where a branch began, one of the whole history is the cheaper.
const MAX_SHORT_WALKS: usize = 4;

/// The recent history of the default branch, and of the configured base. It is read only as far as the questions need.
pub struct Landed<'a> {
    project: Project<'a>,
    tips: Vec<ObjectId>,
    /// What these have is not looked at.
    known: Vec<ObjectId>,
    history: RefCell<History>,
}

#[derive(Default)]
struct History {
    ids: HashSet<ObjectId>,
    origins: HashSet<Key>,
    /// The commits whose changes have not been looked at yet.
    unpatched: Vec<Commit>,
    patches: HashMap<PatchId, Vec<ObjectId>>,
    /// The commits that short walks have gone back to.
    reached: Vec<ObjectId>,
    is_whole: bool,
}

impl<'a> Landed<'a> {
    /// Finds the branches that work lands in.
    pub fn read(project: Project<'a>) -> Result<Self> {
        Ok(Self {
            project,
            tips: branches::base_of(project, None)?.tips,
            known: Vec::new(),
            history: RefCell::default(),
        })
    }

    /// As `read`, for what another branch has beyond those.
    pub fn beyond(&self, tip: &ObjectId) -> Self {
        Self {
            project: self.project,
            tips: vec![tip.clone()],
            known: self.tips.clone(),
            history: RefCell::default(),
        }
    }

    /// Returns the history back to the commit that some work began on, which it can only have landed after.
    fn since(&self, start: Option<&ObjectId>) -> RefMut<'_, History> {
        let mut history = self.history.borrow_mut();
        if history.is_whole {
            return history;
        }
        let start = start.cloned().filter(|start| {
            history.reached.contains(start) || history.reached.len() < MAX_SHORT_WALKS
        });
        match &start {
            Some(start) if history.reached.contains(start) => return history,
            Some(start) => history.reached.push(start.clone()),
            None => history.is_whole = true,
        }
        let hidden = [&self.known, start.as_slice()].concat();
        // What cannot be read is not known to have landed.
        let commits = self
            .project
            .repo
            .commits_of_all(&self.tips, &hidden, MAX_COMMITS);
        for commit in commits.unwrap_or_default() {
            history.origins.insert(commit.origin());
            if history.ids.insert(commit.id.clone()) && commit.parents.len() == 1 {
                history.unpatched.push(commit);
            }
        }
        history
    }

    /// The same change from before the work began, since reverted, is not this work.
    fn has_patch(
        &self,
        history: &mut History,
        patch: Option<PatchId>,
        start: Option<&ObjectId>,
    ) -> bool {
        let Some(patch) = patch.filter(|patch| !patch.is_empty()) else {
            return false;
        };
        self.read_patches(history);
        let is_earlier = |commit| {
            start.is_some_and(|start| self.project.repo.is_ancestor(commit, start).unwrap_or(true))
        };
        history
            .patches
            .get(&patch)
            .is_some_and(|commits| !commits.iter().all(is_earlier))
    }

    /// Each commit's changes are read once in the life of a clone.
    fn read_patches(&self, history: &mut History) {
        let Project { repo, store, .. } = self.project;
        let mut commits = std::mem::take(&mut history.unpatched);
        commits.sort_by_key(|commit| std::cmp::Reverse(commit.authored));
        commits.truncate(MAX_PATCHED);
        let key_of = |commit: &Commit| Key::of(commit.id.as_str());
        let known = store.owners(Ledger::Patches, &Vec::from_iter(commits.iter().map(key_of)));
        for commit in commits {
            let patch = match known.get(&key_of(&commit)) {
                Some(patch) => patch.parse::<PatchId>().ok(),
                // In a partial clone the files may not be there to be read.
                None => patches::of_commit(repo, &commit).ok().inspect(|patch| {
                    // In a read-only store they are read again next time.
                    let _ = store.record(Ledger::Patches, &[key_of(&commit)], &patch.to_string());
                }),
            };
            if let Some(patch) = patch {
                history.patches.entry(patch).or_default().push(commit.id);
            }
        }
    }

    /// Tells whether the recorded work is there: by a merge, a squash, or a rebase of its last commit and most others.
    pub fn has_work(&self, commits: &[WorkCommit]) -> bool {
        let Some(last) = commits.last() else {
            return false;
        };
        let first = self.project.repo.commit(&commits[0].id).ok().flatten();
        let start = first.as_ref().and_then(|first| first.parents.first());
        let history = &mut self.since(start);
        if history.ids.contains(&last.id) || self.has_patch(history, last.whole, start) {
            return true;
        }
        let mut is_there = |commit: &WorkCommit| {
            history.origins.contains(&commit.origin) || self.has_patch(history, commit.patch, start)
        };
        let by_origin: HashMap<_, _> = commits
            .iter()
            .map(|commit| (commit.origin, commit))
            .collect();
        is_there(last)
            && 2 * by_origin.values().filter(|commit| is_there(commit)).count() > by_origin.len()
    }

    /// Tells whether a branch that still exists is there, up to its present commit.
    pub fn has_branch(&self, tip: &ObjectId, recorded: &[WorkCommit]) -> Result<bool> {
        if self.history.borrow().ids.contains(tip) {
            return Ok(true);
        }
        if let Some(at) = recorded.iter().rposition(|commit| commit.id == *tip) {
            return Ok(self.has_work(&recorded[..=at]));
        }
        let repo = self.project.repo;
        if repo.commit(tip)?.is_none() {
            return Ok(false);
        }
        for target in &self.tips {
            let Some(common) = repo.merge_base(tip, target)? else {
                continue;
            };
            let whole =
                || patches::of_deltas(repo, &patches::deltas_between(repo, Some(&common), tip)?);
            if common == *tip
                || common != *target
                    && self.has_patch(&mut self.since(Some(&common)), whole().ok(), Some(&common))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Tells whether a committed handoff is there.
    pub fn has_file(&self, path: &str) -> Result<bool> {
        for tip in &self.tips {
            if self
                .project
                .repo
                .commit_has(Some(tip), &RepoPath::new(path))?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
