//! Finds handoffs other than the current one: stored, committed, or another branch's.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::committed::{self, Committed};
use super::copy::HandoffCopy;
use super::handoff::Handoff;
use super::migrate;
use super::notice::Notice;
use super::roster::Roster;
use super::workspace::Workspace;
use crate::document::Document;
use crate::facts::history::{self, Extent};
use crate::facts::snapshot;
use crate::model::text::one_line;
use crate::model::{Key, Problem, Time};
use crate::store::{Series, Shelf};

/// One line of `log`.
#[derive(Clone, Debug, Serialize)]
pub struct Listed {
    pub id: Key,
    pub branch: Option<String>,
    pub date: Time,
    pub finalized: bool,
    /// The path in the work tree, for a committed handoff.
    pub committed: Option<String>,
    #[serde(skip)]
    file: PathBuf,
}

impl From<Committed> for Listed {
    fn from(committed: Committed) -> Self {
        Self {
            id: committed.id,
            branch: committed.branch,
            date: committed.date,
            finalized: true,
            committed: Some(committed.path),
            file: committed.file,
        }
    }
}

impl Listed {
    fn read(&self) -> Result<HandoffCopy> {
        HandoffCopy::read(&self.file)?.with_context(|| format!("{} is gone", self.file.display()))
    }

    /// Reads the handoff.
    pub fn document(&self) -> Result<Document> {
        Ok(self.read()?.document)
    }

    fn place(&self) -> String {
        self.committed
            .clone()
            .unwrap_or_else(|| format!("`git handoff show {}`", self.id))
    }
}

/// Lists finalized handoffs or drafts, newest first: those of one shelf, or all.
pub fn list(workspace: &Workspace, only: Option<&Shelf>, series: Series) -> Vec<Listed> {
    let shelves = match only {
        Some(shelf) => vec![shelf.clone()],
        None => workspace.store.shelves(),
    };
    let mut all = Vec::new();
    for shelf in shelves {
        let branch = shelf.label().and_then(|label| label.branch);
        for copy in shelf.copies(series) {
            all.push(Listed {
                id: copy.id,
                branch: branch.clone(),
                date: copy.at,
                finalized: series == Series::Finalized,
                committed: None,
                file: copy.path,
            });
        }
    }
    if series == Series::Finalized {
        let is_wanted = |committed: &Committed| match (only, &committed.branch) {
            (Some(shelf), Some(branch)) => workspace.store.shelf(Some(branch)) == *shelf,
            _ => true,
        };
        let in_tree: Vec<_> = committed::all(&workspace.repo)
            .filter(is_wanted)
            .map(Listed::from)
            .collect();
        let ids: HashSet<_> = in_tree.iter().map(|listed| listed.id).collect();
        all.retain(|listed| !ids.contains(&listed.id));
        all.extend(in_tree);
    }
    all.sort_by_key(|listed| std::cmp::Reverse(listed.date));
    all
}

/// Finds a finalized handoff or a draft by the start of its ID.
pub fn by_id(workspace: &Workspace, id: &str) -> Result<Listed> {
    let mut matches = list(workspace, None, Series::Finalized);
    matches.extend(list(workspace, None, Series::Drafts));
    matches.retain(|listed| id.len() >= 4 && listed.id.to_string().starts_with(&id.to_lowercase()));
    let Some(first) = matches.first() else {
        let cause = format!("there is no handoff \"{}\"", one_line(id, 60));
        let way_out = "`git handoff log --all` lists finalized ones, \
                       and `git handoff log --drafts` the drafts";
        bail!(Problem::refusal(cause).hint(way_out))
    };
    if matches.iter().any(|other| other.id != first.id) {
        bail!(
            Problem::refusal(format!("several handoffs start with {id}")).hint("give the whole ID")
        );
    }
    Ok(first.clone())
}

/// Returns the shelves that hold a handoff of this branch name, the living one first.
pub fn shelves_of(workspace: &Workspace, branch: &str) -> Result<Vec<Shelf>> {
    Roster::read(workspace)?.shelves_named(branch)
}

/// Reads a shelf's latest copy, with a record for each note.
pub fn latest_on(workspace: &Workspace, shelf: &Shelf) -> Result<Option<HandoffCopy>> {
    migrate::latest_on(workspace, shelf)
}

/// Reads a branch's newest committed handoff.
pub fn committed_copy(workspace: &Workspace, branch: &str) -> Option<HandoffCopy> {
    committed::newest(&workspace.repo, branch).map(|committed| committed.copy)
}

/// Returns the handoff that `name` means: a branch's or one with that ID. Without a name, the current one,
/// or the branch's newest committed one while the current holds no notes.
pub fn resolve(workspace: &Workspace, current: Handoff, name: Option<&str>) -> Result<Handoff> {
    match name {
        Some(name) if current.state.branch.as_deref() != Some(name) => by_name(workspace, name),
        _ => Ok(current_or_committed(workspace, current)),
    }
}

fn by_name(workspace: &Workspace, name: &str) -> Result<Handoff> {
    for shelf in shelves_of(workspace, name)? {
        if let Some(copy) = latest_on(workspace, &shelf)? {
            let place = format!("`git handoff show {}`", shell_words::quote(name));
            return Ok(Handoff::from_copy(workspace.project(), copy, place));
        }
    }
    let listed = match committed::newest(&workspace.repo, name) {
        Some(committed) => committed.into(),
        None => by_id(workspace, name)?,
    };
    Ok(Handoff::from_copy(
        workspace.project(),
        listed.read()?,
        listed.place(),
    ))
}

fn has_notes(handoff: &Handoff) -> bool {
    handoff.exists && !handoff.document.is_blank()
}

/// Returns the branch's newest committed handoff, if that is newer than the notes of this clone.
pub(super) fn newer_committed(workspace: &Workspace, current: &Handoff) -> Option<Committed> {
    let newest = committed::newest(&workspace.repo, current.state.branch.as_deref()?)?;
    let written = current.state.written.as_ref()?;
    let is_newer = newest.date > written.at + chrono::TimeDelta::seconds(1);
    (has_notes(current) && is_newer).then_some(newest)
}

fn current_or_committed(workspace: &Workspace, current: Handoff) -> Handoff {
    let project = workspace.project();
    if has_notes(&current) {
        if let Some(newer) = newer_committed(workspace, &current) {
            workspace.notify(Notice::NewerCommitted { id: newer.id });
        }
        return current;
    }
    let branch = current.state.branch.as_deref();
    let Some(newest) = branch.and_then(|branch| committed::newest(project.repo, branch)) else {
        return current;
    };
    let mut handoff = Handoff::from_copy(project, newest.copy, newest.path);
    if let Some(scan) = current.scan {
        handoff.state.session.forks = current.state.session.forks;
        let commits = history::session_commits(
            project,
            &Extent::to(scan.head.commit.as_ref()),
            &handoff.state.session,
        );
        handoff.snapshot = snapshot::gather(project, &scan, &commits, &mut handoff.state);
        handoff.scan = Some(scan);
    }
    handoff
}
