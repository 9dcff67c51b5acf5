//! What travels beside a handoff: the closings that its state comment has no room for, and its branch's work.

use std::collections::HashSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::facts::branches;
use crate::facts::history::{self, MAX_WALK};
use crate::model::{Closures, Commit, ObjectId, State, WorkCommit};
use crate::session::{Handoff, Workspace};
use crate::store::Shelf;

const MAX_COMMITS: usize = 2000;
/// At some 50 bytes each, these stay well within the limit of a parcel's entry.
const MAX_CLOSURES: usize = 50_000;

/// The entry `record.json` of a parcel.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BranchRecord {
    pub closures: Closures,
    /// Oldest first.
    commits: Vec<WorkCommit>,
    /// The commit at which the branch began, and those that its work stands on now.
    starts: Vec<ObjectId>,
}

fn starts_of(shelf: &Shelf, state: &State) -> Vec<ObjectId> {
    let mut starts = Vec::from_iter(shelf.label().and_then(|label| label.start));
    starts.extend(state.session.forks.iter().cloned());
    starts.dedup();
    starts
}

impl BranchRecord {
    /// Returns the record of the handoff that has this state.
    pub fn of(workspace: &Workspace, state: &State) -> Result<Self> {
        let shelf = workspace.shelf_of(state);
        let mut closures = shelf.closures_with(&state.closures)?;
        closures.take_old(MAX_CLOSURES, &HashSet::new());
        let mut commits = shelf.commits()?;
        commits.drain(..commits.len().saturating_sub(MAX_COMMITS));
        Ok(Self {
            closures,
            commits,
            starts: starts_of(&shelf, state),
        })
    }

    /// Adds to a shelf the commits that it does not list.
    pub fn add_commits_to(&self, shelf: &Shelf) -> Result<()> {
        let known: HashSet<_> = shelf
            .commits()?
            .into_iter()
            .map(|commit| commit.id)
            .collect();
        let new: Vec<_> = self
            .commits
            .iter()
            .filter(|commit| !known.contains(&commit.id))
            .cloned()
            .collect();
        shelf.add_commits(&new)
    }

    /// Tells whether this is the record of the branch that is checked out, and not of another with its name.
    pub fn is_of(&self, workspace: &Workspace, branch: &str, ours: &Handoff) -> Result<bool> {
        let repo = &workspace.repo;
        let Some(tip) = &ours.snapshot.head.commit else {
            return Ok(true);
        };
        if branches::base_of(workspace.project(), Some(branch))?
            .tips
            .is_empty()
        {
            return Ok(true);
        }
        let shelf = workspace.shelf_of(&ours.state);
        let mut origins: HashSet<_> = shelf
            .commits()?
            .iter()
            .map(|commit| commit.origin)
            .collect();
        let forks = history::forks_here(repo, &ours.state.session)?;
        origins.extend(
            repo.commits(tip, &forks, MAX_WALK)?
                .iter()
                .map(Commit::origin),
        );
        let has_shared_work = self
            .commits
            .iter()
            .any(|commit| commit.id == *tip || origins.contains(&commit.origin));
        if has_shared_work {
            return Ok(true);
        }
        // A handoff may be pushed before its branch's first commit, or without its commits.
        let has_same_start = starts_of(&shelf, &ours.state)
            .iter()
            .any(|start| self.starts.contains(start));
        let is_from_remote =
            branches::is_from_remote(repo, branch, &branches::birth(repo, branch)?)?;
        if self.commits.is_empty() {
            return Ok(has_same_start || is_from_remote);
        }
        Ok(has_same_start && is_from_remote)
    }
}
