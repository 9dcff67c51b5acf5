//! Open steps and questions that were left on a merged or deleted branch, or on a detached HEAD.

use std::collections::HashSet;

use anyhow::Result;

use crate::facts::branches;
use crate::facts::landed::Landed;
use crate::handoffs::branch_index::BranchIndex;
use crate::handoffs::{Handoff, HandoffCopy};
use crate::model::text::{counts, one_line};
use crate::model::{Closings, Id, Kind, Note, ObjectId};
use crate::store::{BranchDir, BranchInfo};
use crate::workspace::Workspace;

/// Another handoff with open steps or questions.
struct Other {
    dir: BranchDir,
    info: BranchInfo,
    /// The questions first.
    open: Vec<Note>,
}

/// Why nobody will come across a handoff's notes again.
enum Fate {
    /// With the name that the branch has now.
    Merged(String),
    Deleted(String),
    Detached,
}

/// Returns a line for each such handoff, with the command that fetches its notes.
pub fn describe(workspace: &Workspace, current: &Handoff) -> Result<Vec<String>> {
    let mut others = unsettled(workspace, current)?;
    if others.is_empty() {
        return Ok(Vec::new());
    }
    let judge = Judge::new(workspace, current)?;
    let mut in_view: HashSet<Id> = HashSet::new();
    let mut fates = Vec::new();
    for other in &others {
        let fate = judge.fate(other)?;
        if fate.is_none() {
            in_view.extend(other.open.iter().flat_map(Note::ids));
        }
        fates.push(fate);
    }
    let mut lines = Vec::new();
    for (other, fate) in others.iter_mut().zip(fates) {
        other
            .open
            .retain(|note| note.ids().all(|id| !in_view.contains(&id)));
        in_view.extend(other.open.iter().flat_map(Note::ids));
        if let Some(fate) = fate {
            lines.extend(line(other, &fate));
        }
    }
    Ok(lines)
}

/// Returns the other handoffs with the notes that are neither here nor closed anywhere.
fn unsettled(workspace: &Workspace, current: &Handoff) -> Result<Vec<Other>> {
    let own = workspace.dir_of(&current.state);
    let mut closed = own.closings_with(&current.state.closings)?;
    let mut others = Vec::new();
    for dir in workspace.store.branch_dirs() {
        let Some(info) = dir.info() else { continue };
        // Another branch's unreadable copy is reported when that branch is checked out.
        if dir != own
            && let Ok(Some(copy)) = HandoffCopy::latest_on(&dir)
        {
            let recent = copy
                .state
                .map_or_else(Closings::default, |state| state.closings);
            closed.add(dir.closings_with(&recent)?.for_others());
            let open = copy
                .document
                .open(Kind::Question)
                .chain(copy.document.open(Kind::Next));
            let elsewhere = info.elsewhere.set();
            let open = open
                .filter(|note| !elsewhere.contains(&note.id().key()))
                .cloned()
                .collect();
            others.push(Other { dir, info, open });
        }
    }
    let ids = current.document.ids();
    let words: HashSet<_> = current
        .document
        .notes()
        .filter(|note| !note.done)
        .map(Note::id_by_words)
        .collect();
    let closed_in_version_1 = current.state.closed.set();
    let is_settled = |note: &Note| {
        let is_here = note.ids().any(|id| ids.contains(&id)) || words.contains(&note.id_by_words());
        is_here || note.is_closed_in(&closed) || closed_in_version_1.contains(&note.id().key())
    };
    for other in &mut others {
        other.open.retain(|note| !is_settled(note));
    }
    others.retain(|other| !other.open.is_empty());
    Ok(others)
}

fn line(other: &Other, fate: &Fate) -> Option<String> {
    let first = other.open.first()?;
    let open = |kind| other.open.iter().filter(|note| note.kind == kind).count();
    let counts = counts([
        (open(Kind::Question), "open decision"),
        (open(Kind::Next), "next step"),
    ]);
    let (place, name) = match fate {
        Fate::Merged(name) => (format!("the merged branch {name}"), name),
        Fate::Deleted(name) => (format!("the deleted branch {name}"), name),
        Fate::Detached => ("a detached HEAD".to_owned(), &other.dir.name),
    };
    Some(format!(
        "{} left on {place} ({}): git handoff merge {}",
        counts.join(" and "),
        one_line(&first.text, 60),
        shell_words::quote(name)
    ))
}

struct Judge<'a> {
    workspace: &'a Workspace,
    branch_index: BranchIndex<'a>,
    trunks: Vec<String>,
    in_the_base: Landed<'a>,
    detached_in_use: Vec<BranchDir>,
    /// What the current branch has beyond the base.
    here: Option<Landed<'a>>,
    /// The commit that it was cut at, unless it is the default branch.
    start: Option<ObjectId>,
}

impl<'a> Judge<'a> {
    fn new(workspace: &'a Workspace, current: &'a Handoff) -> Result<Self> {
        let head = &current.snapshot.head;
        let has_a_start = !current.state.session.forks.is_empty();
        let info = workspace.dir_of(&current.state).info().unwrap_or_default();
        let in_the_base = Landed::read(workspace.project())?;
        let tip = head.branch.as_ref().and(head.commit.as_ref());
        Ok(Self {
            workspace,
            branch_index: BranchIndex::read(workspace)?,
            trunks: branches::trunk_names(workspace.project())?,
            detached_in_use: workspace.store.detached_dirs_in_use(),
            here: tip.map(|tip| in_the_base.beyond(tip)).transpose()?,
            in_the_base,
            start: if has_a_start { info.start } else { None },
        })
    }

    /// Returns `None` for a handoff that is still in use.
    fn fate(&self, other: &Other) -> Result<Option<Fate>> {
        let Some(last_name) = &other.info.branch else {
            return Ok((!self.detached_in_use.contains(&other.dir)).then_some(Fate::Detached));
        };
        match self.branch_index.branch_of(&other.info)? {
            Some(name) => Ok(self
                .is_merged(&name, &other.dir)?
                .then_some(Fate::Merged(name))),
            None => Ok(Some(Fate::Deleted(last_name.clone()))),
        }
    }

    /// Tells whether the current branch or the base has a branch's changes. One with no work of its own is not merged,
    /// nor is the default branch.
    fn is_merged(&self, branch: &str, dir: &BranchDir) -> Result<bool> {
        let repo = &self.workspace.repo;
        let Some(tip) = repo.branch_tip(branch)? else {
            return Ok(false);
        };
        let commits = dir.commits()?;
        if self.trunks.iter().any(|trunk| trunk == branch)
            || commits.is_empty()
                && branches::made_on(repo, &format!("refs/heads/{branch}"))?.is_empty()
        {
            return Ok(false);
        }
        if self.in_the_base.has_branch(&tip, &commits)? {
            return Ok(true);
        }
        // A branch that this one is stacked on is not merged into it.
        let is_below = match &self.start {
            Some(start) if commits.iter().any(|commit| commit.id == *start) => true,
            Some(start) if repo.commit(start)?.is_some() => repo.is_ancestor(&tip, start)?,
            _ => false,
        };
        match &self.here {
            Some(here) if !is_below => here.has_branch(&tip, &commits),
            _ => Ok(false),
        }
    }
}
