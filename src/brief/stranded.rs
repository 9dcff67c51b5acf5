//! Open steps and questions that were left on a merged or deleted branch, or on a detached HEAD.

use std::collections::HashSet;

use anyhow::Result;

use crate::facts::branches;
use crate::facts::landed::Landed;
use crate::handoffs::branch_index::BranchIndex;
use crate::handoffs::sources::{Branch, Source};
use crate::handoffs::{Combined, Handoff};
use crate::model::text::{counts, one_line};
use crate::model::{Kind, Note, ObjectId};
use crate::store::BranchDir;
use crate::workspace::Workspace;

/// Of the ended branches that this clone has only fetched, those that were pushed last. `list` has them all.
const MAX_FETCHED: usize = 5;

/// Why nobody will come across a handoff's notes again.
#[derive(Clone, Copy)]
enum Fate {
    Merged,
    Deleted,
    Detached,
}

/// Returns a line for each such handoff, with the command that fetches its notes.
pub fn describe(
    workspace: &Workspace,
    current: &Handoff,
    branches: &[Branch],
) -> Result<Vec<String>> {
    let own = workspace.dir_of(&current.state);
    let mut others = Vec::from_iter(branches);
    others.retain(|branch| match branch.dir() {
        Some(dir) => *dir != own,
        None => Some(&branch.name) != current.state.branch.as_ref(),
    });
    if others.is_empty() {
        return Ok(Vec::new());
    }
    let (held, mut fetched): (Vec<&Branch>, Vec<_>) = others
        .into_iter()
        .partition(|branch| own_dir(branch).is_some());
    fetched.sort_by_key(|branch| {
        std::cmp::Reverse(
            branch
                .fetched()
                .and_then(|copy| Some(copy.cached()?.sender.at)),
        )
    });

    let judge = Judge::new(workspace, current)?;
    let mut fates = Vec::new();
    for branch in &held {
        fates.push((*branch, judge.fate_here(branch)?));
    }
    for branch in fetched {
        if fates.len() < held.len() + MAX_FETCHED
            && let Some(fate) = judge.fate_on_the_remote(branch)?
        {
            fates.push((branch, Some(fate)));
        }
    }
    if fates.iter().all(|(_, fate)| fate.is_none()) {
        return Ok(Vec::new());
    }

    let mut closed = own.closings_with(&current.state.closings)?;
    let mut in_view = current.document.ids();
    let mut left = Vec::new();
    for (branch, fate) in fates {
        let combined = branch.combined(workspace);
        closed.add(combined.closings.for_others());
        let open = open_in(branch, &combined);
        match fate {
            Some(fate) => left.push((branch, fate, open)),
            None => in_view.extend(open.iter().flat_map(Note::ids)),
        }
    }
    let here = current.document.notes().filter(|note| !note.done);
    let words_here: HashSet<_> = here.map(Note::id_by_words).collect();
    let closed_in_version_1 = current.state.closed.set();
    let mut lines = Vec::new();
    for (branch, fate, mut open) in left {
        open.retain(|note| {
            note.ids().all(|id| !in_view.contains(&id))
                && !words_here.contains(&note.id_by_words())
                && !note.is_closed_in(&closed)
                && !closed_in_version_1.contains(&note.id().key())
        });
        in_view.extend(open.iter().flat_map(Note::ids));
        lines.extend(line(&branch.name, fate, &open));
    }
    Ok(lines)
}

fn own_dir(branch: &Branch) -> Option<&BranchDir> {
    match branch.sources.first()? {
        Source::Own(dir) => Some(dir),
        _ => None,
    }
}

/// Returns the questions first. A copy that cannot be read is reported by `list`, and when its branch is checked out.
fn open_in(branch: &Branch, combined: &Combined) -> Vec<Note> {
    let Some(copy) = &combined.copy else {
        return Vec::new();
    };
    let info = own_dir(branch)
        .and_then(BranchDir::info)
        .unwrap_or_default();
    let elsewhere = info.elsewhere.set();
    let open = copy
        .document
        .open(Kind::Question)
        .chain(copy.document.open(Kind::Next));
    open.filter(|note| !elsewhere.contains(&note.id().key()))
        .cloned()
        .collect()
}

fn line(name: &str, fate: Fate, open: &[Note]) -> Option<String> {
    let first = open.first()?;
    let of = |kind| open.iter().filter(|note| note.kind == kind).count();
    let counts = counts([
        (of(Kind::Question), "open decision"),
        (of(Kind::Next), "next step"),
    ]);
    let place = match fate {
        Fate::Merged => format!("the merged branch {name}"),
        Fate::Deleted => format!("the deleted branch {name}"),
        Fate::Detached => "a detached HEAD".to_owned(),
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
            here: tip.map(|tip| in_the_base.beyond(tip)),
            in_the_base,
            start: if has_a_start { info.start } else { None },
        })
    }

    /// Returns `None` for a handoff of this clone's own that is still in use.
    fn fate_here(&self, branch: &Branch) -> Result<Option<Fate>> {
        let Some(dir) = own_dir(branch) else {
            return Ok(None);
        };
        if branch.is_detached {
            return Ok((!self.detached_in_use.contains(dir)).then_some(Fate::Detached));
        }
        if branch.is_former || !self.branch_index.has(&branch.name) {
            return Ok(Some(Fate::Deleted));
        }
        Ok(self.is_merged(&branch.name, dir)?.then_some(Fate::Merged))
    }

    /// Returns `None` for a fetched handoff whose branch is in flight, or was never pushed.
    fn fate_on_the_remote(&self, branch: &Branch) -> Result<Option<Fate>> {
        let Some(fetched) = branch
            .fetched()
            .filter(|_| !self.trunks.contains(&branch.name))
        else {
            return Ok(None);
        };
        let commits = fetched.record().unwrap_or_default().commits;
        Ok(match &fetched.listing.tip {
            Some(tip) => (!commits.is_empty() && self.in_the_base.has_branch(tip, &commits)?)
                .then_some(Fate::Merged),
            None if self.in_the_base.has_work(&commits) => Some(Fate::Merged),
            None => fetched.listing.was_published.then_some(Fate::Deleted),
        })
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
