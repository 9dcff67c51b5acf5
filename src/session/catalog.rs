//! Finds handoffs other than the current one: stored, committed, or left on another branch.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::Serialize;

use super::reconcile::Found;
use super::{Handoff, Keeping, Workspace, facts, history, lineage};
use crate::document::Document;
use crate::model::text::{count, one_line};
use crate::model::{COMMITTED_DIR, Key, Kind, MAX_HANDOFF_BYTES, Problem, RepoPath, Time};
use crate::store::{Shelf, files};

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

impl Listed {
    fn read(&self) -> Result<Found> {
        Found::decode(
            &self.file,
            &files::read(&self.file, MAX_HANDOFF_BYTES)?.unwrap_or_default(),
        )
    }

    pub fn document(&self) -> Result<Document> {
        Ok(self.read()?.document)
    }

    pub fn place(&self) -> String {
        self.committed
            .clone()
            .unwrap_or_else(|| format!("`git handoff show {}`", self.id))
    }
}

/// Returns the committed handoffs, newest first by name. Files that cannot be read are passed over.
fn committed(workspace: &Workspace) -> impl Iterator<Item = (Listed, Found)> + '_ {
    let names = files::names_in(&workspace.repo.root.join(COMMITTED_DIR));
    names
        .into_iter()
        .rev()
        .filter(|name| name.starts_with("handoff-") && name.ends_with(".md"))
        .filter_map(|name| {
            let path = format!("{COMMITTED_DIR}/{name}");
            let file = files::inside(&workspace.repo.root, &RepoPath::new(&path)).ok()?;
            let found = Found::decode(&file, &files::read(&file, MAX_HANDOFF_BYTES).ok()??).ok()?;
            let finalized = found
                .state
                .as_ref()
                .and_then(|state| state.finalized.as_ref());
            let by_name = || {
                chrono::NaiveDateTime::parse_and_remainder(
                    name.strip_prefix("handoff-")?,
                    crate::render::STAMP,
                )
                .ok()
            };
            let date = finalized
                .map(|finalized| finalized.at)
                .or_else(|| Some(by_name()?.0.and_utc().fixed_offset()))?;
            let id = finalized.map_or_else(|| Key::of(&name), |finalized| finalized.id);
            let branch = found.state.as_ref().and_then(|state| state.branch.clone());
            Some((
                Listed {
                    id,
                    branch,
                    date,
                    finalized: true,
                    committed: Some(path),
                    file,
                },
                found,
            ))
        })
}

pub(super) fn newest_committed(workspace: &Workspace, branch: &str) -> Option<(Listed, Found)> {
    // Names hold local times, so the newest may not sort last.
    let of_branch = committed(workspace).filter(|(listed, found)| {
        listed.branch.as_deref() == Some(branch) && found.state.is_some()
    });
    of_branch.take(10).max_by_key(|(listed, _)| listed.date)
}

/// Lists finalized handoffs or drafts, newest first: those of one shelf, or all.
pub fn list(workspace: &Workspace, only: Option<&Shelf>, drafts: bool) -> Vec<Listed> {
    let mut all = Vec::new();
    for shelf in only.map_or_else(|| workspace.store.shelves(), |shelf| vec![shelf.clone()]) {
        let branch = shelf.label().and_then(|label| label.branch);
        let listed = |copy: crate::store::Stored| Listed {
            id: copy.id,
            branch: branch.clone(),
            date: copy.at,
            finalized: copy.finalized,
            committed: None,
            file: copy.path,
        };
        all.extend(shelf.copies(!drafts).into_iter().map(listed));
    }
    if !drafts {
        let is_wanted = |listed: &Listed| {
            only.is_none_or(|shelf| {
                listed.branch.is_none() || workspace.store.shelf(listed.branch.as_deref()) == *shelf
            })
        };
        let in_tree: Vec<_> = committed(workspace)
            .map(|(listed, _)| listed)
            .filter(is_wanted)
            .collect();
        let ids: HashSet<_> = in_tree.iter().map(|listed| listed.id).collect();
        all.retain(|listed| !ids.contains(&listed.id));
        all.extend(in_tree);
    }
    all.sort_by_key(|listed| std::cmp::Reverse(listed.date));
    all
}

pub fn by_id(workspace: &Workspace, id: &str) -> Result<Listed> {
    let mut found = [list(workspace, None, false), list(workspace, None, true)].concat();
    found.retain(|listed| id.len() >= 4 && listed.id.to_string().starts_with(&id.to_lowercase()));
    match found.first() {
        Some(first) if found.iter().all(|other| other.id == first.id) => Ok(first.clone()),
        Some(_) => bail!(Problem::refusal(format!("several handoffs start with {id}")).hint("give the whole ID")),
        None => bail!(
            Problem::refusal(format!("there is no handoff \"{}\"", one_line(id, 60)))
                .hint("`git handoff log --all` lists finalized ones, and `git handoff log --drafts` the drafts")
        ),
    }
}

/// Returns the shelves that hold a handoff of this branch name, the living one first.
pub fn shelves_of(workspace: &Workspace, branch: &str) -> Result<Vec<Shelf>> {
    let log = if crate::git::is_branch_name(branch) {
        workspace.repo.reflog(&format!("refs/heads/{branch}"))?
    } else {
        Vec::new()
    };
    let own = workspace.store.shelf(Some(branch));
    // A branch renamed while it was not checked out is still shelved under its old name.
    let renamed = lineage::former_names(&log)
        .map(|name| workspace.store.shelf(Some(name)))
        .find(Shelf::exists);
    let living = Some(own.clone()).filter(Shelf::exists).or(renamed);
    let retired = workspace
        .store
        .shelves()
        .into_iter()
        .rev()
        .filter(|shelf| shelf.name.starts_with(&format!("{}.", own.name)));
    Ok(living.into_iter().chain(retired).collect())
}

pub fn latest_on(shelf: &Shelf) -> Result<Option<Document>> {
    Ok(Found::latest_on(shelf)?.map(|found| found.document))
}

pub fn committed_document(workspace: &Workspace, branch: &str) -> Option<Document> {
    newest_committed(workspace, branch).map(|(_, found)| found.document)
}

fn stored(workspace: &Workspace, found: Found, place: String) -> Handoff {
    let state = found.state.unwrap_or_default();
    Handoff {
        snapshot: facts::of_stored(workspace, &state),
        document: found.document,
        state,
        place,
        exists: true,
        keeping: Keeping::Private,
        scan: None,
    }
}

/// Returns the handoff that `name` means: a branch's or one with that ID. Without a name, the current one,
/// or the branch's newest committed one while the current holds no notes.
pub fn resolve(workspace: &Workspace, current: Handoff, name: Option<&str>) -> Result<Handoff> {
    let Some(name) = name.filter(|name| current.state.branch.as_deref() != Some(name)) else {
        let has_own = current.exists && !current.document.is_blank();
        let newest = current
            .state
            .branch
            .as_deref()
            .and_then(|branch| newest_committed(workspace, branch));
        let written = current.state.written.as_ref().map(|written| written.at);
        return Ok(match newest {
            Some((listed, found)) if !has_own => {
                let mut handoff = Handoff {
                    scan: current.scan,
                    ..stored(workspace, found, listed.place())
                };
                if let Some(scan) = &handoff.scan {
                    let work =
                        history::session_work(workspace, &scan.head, &mut handoff.state.session);
                    handoff.snapshot = facts::gather(workspace, scan, &work, &mut handoff.state);
                }
                handoff
            }
            Some((listed, _))
                if written.is_some_and(|at| listed.date > at + chrono::TimeDelta::seconds(1)) =>
            {
                workspace.notify(super::Notice::Other(format!(
                    "a newer handoff of this branch is committed: git handoff show {}",
                    listed.id
                )));
                current
            }
            _ => current,
        });
    };
    for shelf in shelves_of(workspace, name)? {
        if let Some(found) = Found::latest_on(&shelf)? {
            return Ok(stored(
                workspace,
                found,
                format!("`git handoff show {}`", shell_words::quote(name)),
            ));
        }
    }
    let listed = newest_committed(workspace, name)
        .map_or_else(|| by_id(workspace, name), |(listed, _)| Ok(listed))?;
    Ok(stored(workspace, listed.read()?, listed.place()))
}

/// Names the open decisions left on merged or deleted branches, each with the command that fetches them.
pub fn stranded(workspace: &Workspace, current: &Handoff) -> Result<Vec<String>> {
    let (repo, own) = (
        &workspace.repo,
        workspace.store.shelf(current.state.branch.as_deref()),
    );
    let mut known = current.document.keys();
    known.extend(&current.state.closed.0);
    let mut lines = Vec::new();
    for shelf in workspace
        .store
        .shelves()
        .into_iter()
        .filter(|shelf| *shelf != own)
    {
        let Some((label, branch)) = shelf
            .label()
            .and_then(|label| Some((label.clone(), label.branch?)))
        else {
            continue;
        };
        let tip = repo.branch_tip(&branch)?.filter(|_| !label.retired);
        let Ok(Some(found)) = Found::latest_on(&shelf) else {
            continue;
        };
        let left: Vec<_> = found
            .document
            .open(Kind::Question)
            .filter(|note| !known.contains(&note.key()) && !label.elsewhere.contains(note.key()))
            .collect();
        let Some(first) = left.first() else { continue };
        let fate = match (&tip, &current.snapshot.head.commit) {
            (None, _) if !label.retired && was_renamed(workspace, &branch)? => continue,
            (None, _) => "deleted",
            (Some(tip), Some(head)) if is_merged(workspace, &branch, tip, head)? => "merged",
            _ => continue,
        };
        let (what, first) = (
            count(left.len(), "open decision"),
            one_line(&first.text, 60),
        );
        lines.push(format!(
            "{what} left on the {fate} branch {branch} ({first}): git handoff merge {}",
            shell_words::quote(&branch)
        ));
    }
    Ok(lines)
}

fn was_renamed(workspace: &Workspace, old: &str) -> Result<bool> {
    for branch in workspace.repo.branches()? {
        if lineage::former_names(&workspace.repo.reflog(&format!("refs/heads/{branch}"))?)
            .any(|name| name == old)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A branch with no commits of its own is an ancestor too, and so is the default branch; neither is merged.
fn is_merged(
    workspace: &Workspace,
    branch: &str,
    tip: &crate::model::ObjectId,
    head: &crate::model::ObjectId,
) -> Result<bool> {
    let log = workspace.repo.reflog(&format!("refs/heads/{branch}"))?;
    let has_moved = log
        .first()
        .is_none_or(|first| first.id.as_ref() != Some(tip));
    Ok(has_moved
        && !history::trunk(workspace, Some(branch))?.is_empty()
        && workspace.repo.is_ancestor(tip, head)?)
}
