//! Whether a branch's work is in the default branch. It answers for many branches, also for those that are gone.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::{Project, branches, patches};
use crate::model::{Commit, Key, ObjectId, PatchId, RepoPath, WorkCommit};
use crate::store::Ledger;

/// The newest commits of the default branch that are looked at, and those whose changes are.
const MAX_COMMITS: usize = 5000;
const MAX_PATCHED: usize = 1000;

/// The recent history of the default branch, and of the configured base.
pub struct Landed<'a> {
    project: Project<'a>,
    tips: Vec<ObjectId>,
    ids: HashSet<ObjectId>,
    origins: HashSet<Key>,
    newest: Vec<Commit>,
    patches: OnceCell<HashSet<PatchId>>,
}

impl<'a> Landed<'a> {
    /// Reads the commits, and not yet their changes.
    pub fn read(project: Project<'a>) -> Result<Self> {
        Self::in_tips(project, branches::base_of(project, None)?.tips, &[])
    }

    /// As `read`, for what another branch has beyond those.
    pub fn beyond(&self, tip: &ObjectId) -> Result<Self> {
        Self::in_tips(self.project, vec![tip.clone()], &self.tips)
    }

    fn in_tips(project: Project<'a>, tips: Vec<ObjectId>, known: &[ObjectId]) -> Result<Self> {
        let mut commits = Vec::new();
        for (index, tip) in tips.iter().enumerate() {
            commits.extend(project.repo.commits(
                tip,
                &[known, &tips[..index]].concat(),
                MAX_COMMITS,
            )?);
        }
        let ids = commits.iter().map(|commit| commit.id.clone()).collect();
        let origins = commits.iter().map(Commit::origin).collect();
        commits.retain(|commit| commit.parents.len() == 1);
        commits.sort_by_key(|commit| std::cmp::Reverse(commit.authored));
        commits.truncate(MAX_PATCHED);
        Ok(Self {
            project,
            tips,
            ids,
            origins,
            newest: commits,
            patches: OnceCell::new(),
        })
    }

    fn has_patch(&self, patch: Option<PatchId>) -> bool {
        patch.is_some_and(|patch| {
            !patch.is_empty()
                && self
                    .patches
                    .get_or_init(|| self.read_patches())
                    .contains(&patch)
        })
    }

    /// Each commit's changes are read once in the life of a clone.
    fn read_patches(&self) -> HashSet<PatchId> {
        let Project { repo, store, .. } = self.project;
        let key_of = |commit: &Commit| Key::of(commit.id.as_str());
        let known = store.owners(
            Ledger::Patches,
            &Vec::from_iter(self.newest.iter().map(key_of)),
        );
        let mut all = HashSet::new();
        for commit in &self.newest {
            if let Some(patch) = known.get(&key_of(commit)) {
                all.extend(patch.parse::<PatchId>());
            // In a partial clone the files may not be there to be read.
            } else if let Ok(patch) = patches::of_commit(repo, commit) {
                all.insert(patch);
                // In a read-only store they are read again next time.
                let _ = store.record(Ledger::Patches, &[key_of(commit)], &patch.to_string());
            }
        }
        all
    }

    /// Tells whether the recorded work is there: by a merge, a squash, or a rebase of its last commit and most others.
    pub fn has_work(&self, commits: &[WorkCommit]) -> bool {
        let Some(last) = commits.last() else {
            return false;
        };
        if self.ids.contains(&last.id) || self.has_patch(last.whole) {
            return true;
        }
        let is_there = |commit: &WorkCommit| {
            self.origins.contains(&commit.origin) || self.has_patch(commit.patch)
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
        if self.ids.contains(tip) {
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
            let whole = patches::deltas_between(repo, Some(&common), tip)
                .and_then(|deltas| patches::of_deltas(repo, &deltas));
            if common == *tip || self.has_patch(whole.ok()) {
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
