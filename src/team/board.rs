//! `list`: every branch's handoff, and whether the branch is still in flight.

use std::collections::HashSet;

use anyhow::Result;
use serde::Serialize;

use super::here::{Here, Survey};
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
    pub here: Here,
    /// Others are cut from it, so its commits are no work in flight.
    is_trunk: bool,
    pub has_own_commits: bool,
}

impl Row {
    /// Returns the row of a branch whose state does not matter.
    pub(super) fn unjudged(branch: String, summary: BranchSummary) -> Self {
        Self {
            branch,
            state: BranchState::Open,
            summary,
            here: Here::default(),
            is_trunk: false,
            has_own_commits: false,
        }
    }

    /// Tells whether a person looking for work in flight would want to see it.
    pub fn is_in_flight(&self, has_remote: bool) -> bool {
        let summary = &self.summary;
        let has_commits = match self.is_trunk {
            true => has_remote && self.here.unpushed > 0,
            false => self.has_own_commits,
        };
        self.here.has_loose_work()
            || self.state == BranchState::Open
                && (summary.has_notes || summary.problem.is_some() || has_commits)
    }

    /// Tells whether it has ended, and has notes that nobody has taken.
    pub fn is_a_leftover(&self) -> bool {
        self.state != BranchState::Open && !self.summary.open.is_empty()
    }

    /// Returns when anyone last worked on it, in seconds since the epoch.
    pub fn last_active(&self) -> Option<i64> {
        let here = &self.here;
        let is_its_own = self.has_own_commits || here.unpushed > 0;
        let committed = here
            .last_commit
            .as_ref()
            .filter(|_| is_its_own)
            .map(|commit| commit.authored);
        let asked = here.agent.as_ref().map(|turn| turn.since.timestamp());
        let written = self.summary.updated.filter(|_| self.summary.has_notes);
        written
            .max(committed)
            .max(here.edited)
            .max(asked)
            .or(self.summary.updated)
    }
}

/// Returns the branches in flight, the newest first, and then the others.
pub fn gather(workspace: &Workspace) -> Result<Vec<Row>> {
    let judge = Judge::new(workspace)?;
    let survey = Survey::take(workspace)?;
    let mut rows = Vec::new();
    let mut listed = HashSet::new();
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
        let mut here = Here::default();
        if !branch.is_former {
            let fetched = branch
                .fetched()
                .and_then(|fetched| fetched.listing.tip.as_ref());
            here = survey.of(&branch.name, &summary.checks, fetched)?;
            listed.insert(branch.name.clone());
        }
        let has_own_commits =
            !is_trunk && (!summary.commits.is_empty() || judge.is_ahead(&here)?);
        rows.push(Row {
            branch: branch.name,
            state,
            summary,
            here,
            is_trunk,
            has_own_commits,
        });
    }
    for name in survey
        .names()
        .filter(|name| !listed.contains(*name) && !branches::is_a_tools_own(name))
    {
        let here = survey.of(name, &[], None)?;
        let is_trunk = judge.trunks.contains(name);
        let row = Row {
            has_own_commits: !is_trunk && judge.is_ahead(&here)?,
            here,
            is_trunk,
            ..Row::unjudged(name.clone(), BranchSummary::default())
        };
        if row.is_in_flight(workspace.has_remote()) {
            rows.push(row);
        }
    }
    rows.sort_by_cached_key(|row| {
        (
            row.state != BranchState::Open,
            std::cmp::Reverse(row.last_active()),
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

    /// Tells whether a branch of which no commit is recorded has some that have not landed.
    fn is_ahead(&self, here: &Here) -> Result<bool> {
        here.last_commit.as_ref().map_or(Ok(false), |commit| {
            Ok(!self.landed.has_branch(&commit.id, &[])?)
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
        // A remote may still have what was here before a rebase.
        let earlier = if tips.is_empty() {
            Vec::new()
        } else {
            branches::made_on(repo, &format!("refs/heads/{}", branch.name))?
        };
        let mut was_asked = false;
        for source in &branch.sources {
            if let Source::Fetched(fetched) = source {
                tips.extend(
                    fetched
                        .listing
                        .tip
                        .clone()
                        .filter(|tip| !earlier.contains(tip)),
                );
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
