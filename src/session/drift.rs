//! Says where the notes no longer match the code.

use std::collections::BTreeSet;

use anyhow::Result;

use super::anchors::{self, Place};
use super::worktree::{self, Scan};
use super::{Handoff, Workspace, changes, history};
use crate::document::inline::code;
use crate::model::text::generated_line;
use crate::model::text::{count, one_line, some_of};
use crate::model::{Anchor, Currency, ObjectId, RepoPath, Written};
use crate::render::brief::{Drift, DriftKind};

/// Renames followed from a cited path to where the file is now.
const MAX_RENAMES: usize = 8;

pub fn measure(workspace: &Workspace, handoff: &Handoff) -> Result<Vec<Drift>> {
    let Some(written) = &handoff.state.written else {
        return Ok(Vec::new());
    };
    let mut all = Vec::new();
    let mut add = |kind, message: String| all.push(Drift { kind, message });
    let tip = match (&handoff.scan, &handoff.state.branch) {
        (Some(scan), _) => scan.head.commit.clone(),
        (None, Some(branch)) => workspace.repo.branch_tip(branch)?,
        (None, None) => None,
    };
    if let Some(tip) = tip {
        history_since(workspace, written, &tip, &mut add)?;
    }
    let Some(scan) = handoff.scan.as_deref().filter(|scan| scan.error.is_none()) else {
        let cause = if handoff.scan.is_some() {
            "the work tree could not be scanned"
        } else {
            "that branch is not checked out here"
        };
        add(
            DriftKind::Work,
            format!("Files were not compared: {cause}."),
        );
        return Ok(all);
    };

    let missing = scan.missing_work(workspace, &written.content);
    let open = handoff
        .document
        .notes()
        .filter(|note| !note.done)
        .map(crate::model::Note::key)
        .collect::<BTreeSet<_>>();
    let mut said = BTreeSet::new();
    for anchor in handoff
        .state
        .anchors
        .iter()
        .filter(|anchor| open.contains(&anchor.note) && !missing.contains(&anchor.path))
    {
        if let Some((kind, message)) =
            citation(workspace, scan, anchor)?.filter(|(_, message)| said.insert(message.clone()))
        {
            add(kind, message);
        }
    }
    for (check, currency) in handoff.state.checks.iter().zip(&handoff.snapshot.currency) {
        let why = match currency {
            Currency::Current => continue,
            Currency::Outdated(files) if !files.is_empty() => {
                format!("{} changed since it ran", some_of(files, 5))
            }
            _ => "the code it ran on is not here".to_owned(),
        };
        add(
            DriftKind::Check,
            format!("The result of {} is outdated: {why}.", code(&check.command)),
        );
    }
    if !missing.is_empty() {
        let more = if written.content.unlisted > 0 {
            ", and perhaps others"
        } else {
            ""
        };
        add(
            DriftKind::Work,
            format!(
                "Uncommitted work from then is not in this tree: {}{more}.",
                some_of(&missing, 8)
            ),
        );
    }
    Ok(all)
}

fn history_since(
    workspace: &Workspace,
    written: &Written,
    tip: &ObjectId,
    add: &mut impl FnMut(DriftKind, String),
) -> Result<()> {
    let repo = &workspace.repo;
    if let Some(then) = written
        .head
        .as_ref()
        .filter(|then| !repo.is_ancestor(then, tip).unwrap_or(false))
    {
        let what = match () {
            () if repo.commit(then)?.is_none() => {
                "which this clone does not have: history was rewritten, or it has not been pushed and fetched"
                    .to_owned()
            }
            () if repo.is_ancestor(tip, then)? => {
                format!("and this branch is {} behind that", count(repo.ahead_behind(tip, then)?[1], "commit"))
            }
            () => "which is no longer on this branch: history was rewritten".to_owned(),
        };
        add(
            DriftKind::Rewritten,
            format!("The notes were written at `{}`, {what}.", then.short()),
        );
    }
    let gained = history::gained(
        workspace,
        tip,
        written.head.as_ref(),
        written.at.timestamp(),
        &[],
    )?;
    let mut commits = gained.commits;
    // `finalize --commit` and `remember` add commits that change no code.
    if commits.len() <= 20 {
        commits.retain(|commit| {
            let before = repo.tree_of(commit.parents.first()).unwrap_or_default();
            let deltas = repo
                .diff_trees(before.as_ref(), Some(&commit.tree))
                .unwrap_or_default();
            deltas.is_empty() || deltas.iter().any(|delta| !workspace.owns(&delta.path))
        });
    }
    if !commits.is_empty() {
        let authors: Vec<_> = commits
            .iter()
            .map(|commit| one_line(&commit.author, 40))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let describe = |commit: &crate::model::Commit| {
            format!(
                "`{}` {}",
                commit.id.short(),
                generated_line(commit.subject(), 60)
            )
        };
        let listed = some_of(&commits.iter().map(describe).collect::<Vec<_>>(), 3);
        let at_least = if gained.cut { "At least " } else { "" };
        add(
            DriftKind::Commits,
            format!(
                "{at_least}{} by {}: {listed}.",
                count(commits.len(), "commit"),
                some_of(&authors, 4)
            ),
        );
    }
    Ok(())
}

fn citation(
    workspace: &Workspace,
    scan: &Scan,
    anchor: &Anchor,
) -> Result<Option<(DriftKind, String)>> {
    let path = RepoPath::new(&anchor.path);
    if !crate::git::is_safe_path(&path) {
        return Ok(None);
    }
    let cited = code(&anchor.line.map_or(anchor.path.clone(), |line| {
        format!("{}:{line}", anchor.path)
    }));
    let Some(now) = whereabouts(workspace, scan, anchor)? else {
        return Ok(Some((
            DriftKind::Deleted,
            format!("{} was deleted.", code(&anchor.path)),
        )));
    };
    let place = worktree::read_small(workspace, &now)
        .and_then(|bytes| anchors::locate(anchor, &anchors::line_keys(&bytes)));
    let new_name = code(&now.to_string());
    Ok(match (place, now == path) {
        (Some(Place::Changed), true) => Some((
            DriftKind::Changed,
            format!("The line at {cited} has changed."),
        )),
        (Some(Place::Changed), false) => Some((
            DriftKind::Changed,
            format!("The line at {cited} has changed, and the file was renamed to {new_name}."),
        )),
        (Some(Place::Line(line)), true) if Some(line) != anchor.line => Some((
            DriftKind::Moved,
            format!(
                "{cited} moved to line {line}: {}.",
                code(&format!("{now}:{line}"))
            ),
        )),
        (Some(Place::Line(line)), false) => Some((
            DriftKind::Moved,
            format!(
                "{cited} is in a renamed file: {}.",
                code(&format!("{now}:{line}"))
            ),
        )),
        (None, false) => Some((
            DriftKind::Moved,
            format!("{cited} was renamed to {new_name}."),
        )),
        (_, true) => None,
    })
}

/// Follows a cited file through committed, staged and unstaged renames.
fn whereabouts(workspace: &Workspace, scan: &Scan, anchor: &Anchor) -> Result<Option<RepoPath>> {
    let (repo, mut path) = (&workspace.repo, RepoPath::new(&anchor.path));
    let target = |renames: std::collections::HashMap<RepoPath, (RepoPath, _)>, path: &RepoPath| {
        renames
            .into_iter()
            .find(|(_, (from, _))| from == path)
            .map(|(to, _)| to)
    };
    for _ in 0..MAX_RENAMES {
        let is_dirty = scan.dirty.iter().any(|entry| entry.path == path);
        // A sparse checkout leaves tracked files off the disk.
        if repo.root.join(path.to_path()).symlink_metadata().is_ok()
            || !is_dirty && repo.in_index(&path)?
        {
            return Ok(Some(path));
        }
        let removal = if is_dirty {
            None
        } else {
            repo.removals(std::slice::from_ref(&path))?.remove(&path)
        };
        let next = match removal.map(|id| repo.commit(&id)).transpose()?.flatten() {
            Some(commit) => {
                let deltas = repo.diff_trees(
                    repo.tree_of(commit.parents.first())?.as_ref(),
                    Some(&commit.tree),
                )?;
                let relevant = deltas.iter().filter(|delta| {
                    (delta.path == path || delta.old.is_none()) && workspace.reports(&delta.path)
                });
                target(
                    changes::renames(
                        workspace,
                        relevant.map(|delta| (&delta.path, delta.old.as_ref(), delta.new.as_ref())),
                    ),
                    &path,
                )
            }
            None => {
                let staged = scan
                    .dirty
                    .iter()
                    .map(|entry| (&entry.path, entry.in_head.as_ref(), entry.in_index.as_ref()));
                let is_copy = |path: &&RepoPath| {
                    worktree::read_small(workspace, path).is_some_and(|bytes| {
                        anchors::file_key(&anchors::line_keys(&bytes)) == anchor.file
                    })
                };
                let untracked = scan
                    .dirty
                    .iter()
                    .filter(|entry| entry.untracked)
                    .map(|entry| &entry.path);
                target(changes::renames(workspace, staged), &path)
                    .or_else(|| untracked.take(200).find(is_copy).cloned())
            }
        };
        let Some(next) = next else { break };
        path = next;
    }
    Ok(None)
}
