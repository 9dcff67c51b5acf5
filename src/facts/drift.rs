//! Says where the notes no longer match the code.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::anchors::{self, LineFate};
use super::changes::{self, Rename};
use super::history::{self, Since};
use super::own_commits;
use super::project::Project;
use super::worktree::Scan;
use crate::document::inline::code;
use crate::git::{Repo, is_safe_path};
use crate::model::text::{count, generated_line, one_line, some_of};
use crate::model::{
    Anchor, Commit, Drift, DriftKind, Freshness, Note, ObjectId, RepoPath, Written,
};
use crate::render::View;

/// Renames followed from a cited path to where the file is now.
const MAX_RENAMES: usize = 8;
/// Up to this many commits are each looked into, to leave out those that change no code.
const MAX_SIFTED_COMMITS: usize = 20;
/// Untracked files compared with a cited file that is gone.
const MAX_COPIES_TRIED: usize = 200;

/// Measures a handoff against the code. `scan` is `None` if its branch is not checked out.
pub fn measure(
    project: Project<'_>,
    handoff: &View<'_>,
    scan: Option<&Scan>,
) -> Result<Vec<Drift>> {
    let Some(written) = &handoff.state.written else {
        return Ok(Vec::new());
    };
    let tip = match (scan, &handoff.state.branch) {
        (Some(scan), _) => scan.head.commit.clone(),
        (None, Some(branch)) => project.repo.branch_tip(branch)?,
        (None, None) => None,
    };
    let mut drift = Vec::new();
    if let Some(tip) = &tip {
        drift.extend(rewritten_history(project.repo, written, tip)?);
        drift.extend(new_commits(project, written, tip)?);
    }

    let not_compared = |cause| {
        Drift::new(
            DriftKind::Work,
            format!("Files were not compared: {cause}."),
        )
    };
    match scan {
        None => drift.push(not_compared("that branch is not checked out here")),
        Some(scan) if scan.error.is_some() => {
            drift.push(not_compared("the work tree could not be scanned"))
        }
        Some(scan) => {
            let missing = scan.missing_work(project, &written.content);
            drift.extend(citations(project, handoff, scan, &missing)?);
            drift.extend(outdated_checks(handoff));
            drift.extend(missing_work(written, &missing));
        }
    }
    Ok(drift)
}

fn rewritten_history(repo: &Repo, written: &Written, tip: &ObjectId) -> Result<Option<Drift>> {
    let Some(then) = &written.head else {
        return Ok(None);
    };
    if repo.is_ancestor(then, tip)? {
        return Ok(None);
    }
    let what = if repo.commit(then)?.is_none() {
        "which this clone does not have: history was rewritten, or it has not been pushed and fetched".to_owned()
    } else if repo.is_ancestor(tip, then)? {
        let [_, behind] = repo.ahead_behind(tip, then)?;
        format!("and this branch is {} behind that", count(behind, "commit"))
    } else {
        "which is no longer on this branch: history was rewritten".to_owned()
    };
    let message = format!("The notes were written at `{}`, {what}.", then.short());
    Ok(Some(Drift::new(DriftKind::Rewritten, message)))
}

fn new_commits(project: Project<'_>, written: &Written, tip: &ObjectId) -> Result<Option<Drift>> {
    let since = Since {
        commit: written.head.as_ref(),
        time: written.at,
    };
    let gained = history::gained(project.repo, tip, since, &[])?;
    let mut commits = gained.commits;
    if commits.len() <= MAX_SIFTED_COMMITS {
        commits.retain(|commit| !own_commits::changes_only_our_files(project, commit));
    }
    if commits.is_empty() {
        return Ok(None);
    }
    let authors: BTreeSet<_> = commits
        .iter()
        .map(|commit| one_line(&commit.author, 40))
        .collect();
    let authors = some_of(&Vec::from_iter(authors), 4);
    let describe = |commit: &Commit| {
        format!(
            "`{}` {}",
            commit.id.short(),
            generated_line(commit.subject(), 60)
        )
    };
    let listed = some_of(&commits.iter().map(describe).collect::<Vec<_>>(), 3);
    let at_least = if gained.cut { "At least " } else { "" };
    let message = format!(
        "{at_least}{} by {authors}: {listed}.",
        count(commits.len(), "commit")
    );
    Ok(Some(Drift::new(DriftKind::Commits, message)))
}

fn outdated_checks(handoff: &View<'_>) -> Vec<Drift> {
    let mut drift = Vec::new();
    for (check, freshness) in handoff.state.checks.iter().zip(&handoff.snapshot.freshness) {
        let why = match freshness {
            Freshness::Current => continue,
            Freshness::Outdated(files) if !files.is_empty() => {
                format!("{} changed since it ran", some_of(files, 5))
            }
            Freshness::Outdated(_) | Freshness::Unknown => {
                "the code it ran on is not here".to_owned()
            }
        };
        drift.push(Drift::new(
            DriftKind::Check,
            format!("The result of {} is outdated: {why}.", code(&check.command)),
        ));
    }
    drift
}

fn missing_work(written: &Written, missing: &[String]) -> Option<Drift> {
    if missing.is_empty() {
        return None;
    }
    let more = if written.content.unlisted > 0 {
        ", and perhaps others"
    } else {
        ""
    };
    Some(Drift::new(
        DriftKind::Work,
        format!(
            "Uncommitted work from then is not in this tree: {}{more}.",
            some_of(missing, 8)
        ),
    ))
}

/// Follows each place that an open note cites, but for those in work that is reported as missing.
fn citations(
    project: Project<'_>,
    handoff: &View<'_>,
    scan: &Scan,
    missing: &[String],
) -> Result<Vec<Drift>> {
    let open: BTreeSet<_> = handoff
        .document
        .notes()
        .filter(|note| !note.done)
        .map(Note::key)
        .collect();
    let mut drift = Vec::new();
    for anchor in &handoff.state.anchors {
        if open.contains(&anchor.note)
            && !missing.contains(&anchor.path)
            && let Some(found) = citation(project, scan, anchor)?
            && !drift.contains(&found)
        {
            drift.push(found);
        }
    }
    Ok(drift)
}

fn citation(project: Project<'_>, scan: &Scan, anchor: &Anchor) -> Result<Option<Drift>> {
    let path = RepoPath::new(&anchor.path);
    if !is_safe_path(&path) {
        return Ok(None);
    }
    let Some(now) = whereabouts(project, scan, anchor)? else {
        return Ok(Some(Drift::new(
            DriftKind::Deleted,
            format!("{} was deleted.", code(&anchor.path)),
        )));
    };
    let fate = project
        .read_small(&now)
        .and_then(|bytes| anchors::locate(anchor, &anchors::line_keys(&bytes)));

    let cited = match anchor.line {
        Some(line) => code(&format!("{path}:{line}")),
        None => code(&anchor.path),
    };
    let is_renamed = now != path;
    let new_name = code(&now.to_string());
    let new_place = |line| code(&format!("{now}:{line}"));
    let message = match fate {
        Some(LineFate::Changed) if is_renamed => {
            format!("The line at {cited} has changed, and the file was renamed to {new_name}.")
        }
        Some(LineFate::Changed) => format!("The line at {cited} has changed."),
        Some(LineFate::At(line)) if is_renamed => {
            format!("{cited} is in a renamed file: {}.", new_place(line))
        }
        Some(LineFate::At(line)) if Some(line) != anchor.line => {
            format!("{cited} moved to line {line}: {}.", new_place(line))
        }
        None if is_renamed => format!("{cited} was renamed to {new_name}."),
        Some(LineFate::At(_)) | None => return Ok(None),
    };
    let kind = if fate == Some(LineFate::Changed) {
        DriftKind::Changed
    } else {
        DriftKind::Moved
    };
    Ok(Some(Drift::new(kind, message)))
}

/// Follows a cited file through committed, staged and unstaged renames.
fn whereabouts(project: Project<'_>, scan: &Scan, anchor: &Anchor) -> Result<Option<RepoPath>> {
    let repo = project.repo;
    let mut path = RepoPath::new(&anchor.path);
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
            removing_commit(repo, &path)?
        };
        let next = match removal {
            Some(commit) => renamed_in_commit(project, &commit, &path)?,
            None => renamed_in_work_tree(project, scan, &path, anchor),
        };
        let Some(next) = next else { break };
        path = next;
    }
    Ok(None)
}

fn removing_commit(repo: &Repo, path: &RepoPath) -> Result<Option<Commit>> {
    match repo.removals(std::slice::from_ref(path))?.get(path) {
        Some(id) => repo.commit(id),
        None => Ok(None),
    }
}

fn new_name(renames: HashMap<RepoPath, Rename>, old: &RepoPath) -> Option<RepoPath> {
    renames
        .into_iter()
        .find(|(_, rename)| rename.from == *old)
        .map(|(new, _)| new)
}

fn renamed_in_commit(
    project: Project<'_>,
    commit: &Commit,
    path: &RepoPath,
) -> Result<Option<RepoPath>> {
    let mut deltas = project.repo.changes_of(commit)?;
    deltas.retain(|delta| {
        (delta.path == *path || delta.old.is_none()) && project.reports(&delta.path)
    });
    Ok(new_name(changes::renames(project.repo, &deltas), path))
}

/// Finds a staged rename, or else an untracked file with the very lines that the cited one had.
fn renamed_in_work_tree(
    project: Project<'_>,
    scan: &Scan,
    path: &RepoPath,
    anchor: &Anchor,
) -> Option<RepoPath> {
    let staged: Vec<_> = scan.dirty.iter().map(changes::staged_delta).collect();
    if let Some(new) = new_name(changes::renames(project.repo, &staged), path) {
        return Some(new);
    }
    let is_copy = |path: &&RepoPath| {
        project
            .read_small(path)
            .is_some_and(|bytes| anchors::file_key(&anchors::line_keys(&bytes)) == anchor.file)
    };
    let untracked = scan
        .dirty
        .iter()
        .filter(|entry| entry.untracked)
        .map(|entry| &entry.path);
    untracked.take(MAX_COPIES_TRIED).find(is_copy).cloned()
}
