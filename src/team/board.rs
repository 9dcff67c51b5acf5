//! `list`: every branch's handoff, and whether the branch is still in flight.

use std::collections::HashSet;

use anyhow::Result;
use serde::Serialize;

use super::summary::BranchSummary;
use crate::facts::branches;
use crate::facts::landed::Landed;
use crate::git::is_branch_name;
use crate::handoffs::homes::Homes;
use crate::handoffs::sources::{self, Branch, Source, Wanted};
use crate::model::{Closings, Ending, Id, Note, ObjectId};
use crate::workspace::Workspace;

/// What has become of a branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum BranchState {
    Open,
    Merged,
    Deleted,
}

/// One branch on the board.
pub struct Row {
    pub branch: String,
    pub state: BranchState,
    pub summary: BranchSummary,
    /// Others are cut from it, so its commits are no work in flight.
    is_trunk: bool,
}

impl Row {
    /// Returns the row of a branch whose state does not matter.
    pub(super) fn unjudged(branch: String, summary: BranchSummary) -> Self {
        Self {
            branch,
            state: BranchState::Open,
            summary,
            is_trunk: false,
        }
    }

    /// Tells whether a person looking for work in flight would want to see it.
    pub fn is_of_interest(&self) -> bool {
        let summary = &self.summary;
        if self.state != BranchState::Open {
            return !summary.open.is_empty();
        }
        summary.has_notes
            || summary.problem.is_some()
            || !self.is_trunk && !summary.commits.is_empty()
    }
}

/// Returns the branches in flight, the newest first, and then the others.
pub fn gather(workspace: &Workspace) -> Result<Vec<Row>> {
    let judge = Judge::new(workspace)?;
    let mut rows = Vec::new();
    let homes = Homes::new(workspace);
    let mut closed = Closings::default();
    let mut decided = HashSet::new();
    for branch in sources::branches(workspace, Wanted::Everything)? {
        let mut summary = BranchSummary::at(workspace, &branch, &homes);
        let is_trunk = judge.trunks.contains(&branch.name) && !branch.is_former;
        let state = if is_trunk {
            BranchState::Open
        } else {
            judge.state_of(&branch, &summary)?
        };
        decided.extend(decided_in(&summary.closings));
        closed.add(std::mem::take(&mut summary.closings).for_others());
        summary.commits.truncate(1);
        summary.commits.shrink_to_fit();
        rows.push(Row {
            branch: branch.name,
            state,
            summary,
            is_trunk,
        });
    }
    rows.sort_by_key(|row| {
        (
            row.state != BranchState::Open,
            std::cmp::Reverse(row.summary.updated),
        )
    });

    let mut in_view: HashSet<Id> = HashSet::new();
    for row in &mut rows {
        let open = &mut row.summary.open;
        // An answer settles a question on every branch that has inherited it.
        open.retain(|note| note.ids().all(|id| !decided.contains(&id)));
        if row.state == BranchState::Open {
            in_view.extend(open.iter().flat_map(Note::ids));
        } else {
            open.retain(|note| {
                !note.is_closed_in(&closed) && note.ids().all(|id| !in_view.contains(&id))
            });
        }
    }
    Ok(rows)
}

/// Returns the ids of the questions that were answered.
pub(super) fn decided_in(closings: &Closings) -> impl Iterator<Item = Id> + '_ {
    let decided = closings
        .all()
        .iter()
        .filter(|closing| closing.ending == Ending::Decided);
    decided.map(|closing| closing.id)
}

/// An open question, and the branch on which to answer it.
pub struct Waiting<'a> {
    pub branch: &'a str,
    pub question: &'a Note,
}

/// Returns each open question once, under the branch that it was asked on, the oldest first.
pub fn waiting(rows: &[Row]) -> Vec<Waiting<'_>> {
    let mut all = Vec::new();
    let mut seen = HashSet::new();
    for at_home in [true, false] {
        for Row {
            branch, summary, ..
        } in rows
        {
            for question in summary.questions() {
                if summary.is_home_of(question) == at_home && seen.insert(question.id()) {
                    all.push(Waiting { branch, question });
                }
            }
        }
    }
    all.sort_by_key(|waiting| waiting.question.written().at);
    all
}

struct Judge<'a> {
    workspace: &'a Workspace,
    landed: Landed<'a>,
    trunks: Vec<String>,
}

impl<'a> Judge<'a> {
    fn new(workspace: &'a Workspace) -> Result<Self> {
        let project = workspace.project();
        Ok(Self {
            workspace,
            landed: Landed::read(project)?,
            trunks: branches::trunk_names(project)?,
        })
    }

    fn state_of(&self, branch: &Branch, summary: &BranchSummary) -> Result<BranchState> {
        if branch.is_detached {
            let in_use = self.workspace.store.detached_dirs_in_use();
            let is_held = in_use.iter().any(|dir| dir.name == branch.name);
            return Ok(if is_held {
                BranchState::Open
            } else {
                BranchState::Deleted
            });
        }
        let mut has_landed_file = false;
        for source in &branch.sources {
            if let Some((path, _)) = source.committed() {
                has_landed_file = has_landed_file || self.landed.has_file(path)?;
            }
        }
        let tips = self.tips_of(branch)?;
        if tips.is_empty() {
            if has_landed_file || self.landed.has_work(&summary.commits) {
                return Ok(BranchState::Merged);
            }
            return Ok(if self.may_live_elsewhere(branch)? {
                BranchState::Open
            } else {
                BranchState::Deleted
            });
        }
        // One that was only just cut is in the default branch too.
        let mut is_merged = has_landed_file || !summary.commits.is_empty();
        for tip in &tips {
            is_merged = is_merged && self.landed.has_branch(tip, &summary.commits)?;
        }
        Ok(if is_merged {
            BranchState::Merged
        } else {
            BranchState::Open
        })
    }

    /// Returns the branch's commits here and on the remotes.
    fn tips_of(&self, branch: &Branch) -> Result<Vec<ObjectId>> {
        if branch.is_former {
            return Ok(Vec::new());
        }
        let repo = &self.workspace.repo;
        let mut tips = Vec::from_iter(repo.branch_tip(&branch.name)?);
        let mut was_asked = false;
        for source in &branch.sources {
            if let Source::Fetched(fetched) = source {
                tips.extend(fetched.listing.tip.clone());
                was_asked = true;
            }
        }
        if !was_asked && tips.is_empty() {
            tips.extend(self.tracking_ref(branch)?);
        }
        Ok(tips)
    }

    fn tracking_ref(&self, branch: &Branch) -> Result<Option<ObjectId>> {
        if !is_branch_name(&branch.name) {
            return Ok(None);
        }
        branches::tip_on_a_remote(&self.workspace.repo, &branch.name)
    }

    /// A handoff may be pushed by someone who has not pushed the branch, or be written before its first commit.
    fn may_live_elsewhere(&self, branch: &Branch) -> Result<bool> {
        if !branch.is_former && self.workspace.repo.head()?.branch.as_ref() == Some(&branch.name) {
            return Ok(true);
        }
        let was_ours = branch
            .sources
            .iter()
            .any(|source| matches!(source, Source::Own(_)));
        let is_unpublished = |source: &Source| matches!(source, Source::Fetched(fetched) if !fetched.listing.was_published);
        Ok(!was_ours
            && branch.sources.iter().any(is_unpublished)
            && self.tracking_ref(branch)?.is_none())
    }
}
