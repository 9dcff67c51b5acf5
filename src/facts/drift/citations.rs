//! Follows the places that notes cite through edits, renames and deletions.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use crate::check::citations as cited;
use crate::document::Document;
use crate::document::inline::code;
use crate::facts::anchors::{self, LineFate};
use crate::facts::changes::{self, Rename};
use crate::facts::project::Project;
use crate::facts::worktree::Scan;
use crate::git::{Repo, is_safe_path};
use crate::model::{Anchor, Commit, Drift, DriftKind, Note, RepoPath};

/// Renames followed from a cited path to where the file is now.
const MAX_RENAMES: usize = 8;
/// Untracked files compared with a cited file that is gone.
const MAX_COPIES_TRIED: usize = 200;

/// Leaves out the anchors of notes that are finished or gone.
fn of_open_notes<'a>(document: &Document, anchors: &'a [Anchor]) -> Vec<&'a Anchor> {
    let open: BTreeSet<_> = document
        .notes()
        .filter(|note| !note.done)
        .map(Note::key)
        .collect();
    anchors
        .iter()
        .filter(|anchor| open.contains(&anchor.note))
        .collect()
}

/// How many of the places that open notes cite were looked for.
pub(super) struct Tally {
    pub checked: usize,
    pub unchecked: usize,
}

/// Counts each place once. Words such as "and/or" look like paths, so one with no anchor counts only if it has a line
/// number, or is a file now.
pub(super) fn tally(project: Project<'_>, document: &Document, anchors: &[Anchor]) -> Tally {
    let anchors = of_open_notes(document, anchors).into_iter();
    let checked: HashSet<_> = anchors
        .filter(|anchor| anchor.line.is_none() || !anchor.around.is_empty())
        .map(|anchor| {
            (
                anchor
                    .cited
                    .as_ref()
                    .unwrap_or(&anchor.path)
                    .trim_end_matches('/'),
                anchor.line,
            )
        })
        .collect();
    let open = document.notes().filter(|note| !note.done);
    let places = open.flat_map(|note| cited::find(&note.full_text()));
    let unchecked: HashSet<_> = places
        .filter(|place| !checked.contains(&(place.path.trim_end_matches('/'), place.line)))
        .filter(|place| match place.line {
            Some(_) => place.path.contains(['.', '/']),
            None => {
                project.repo.root.join(&place.path).is_file()
                    && project.reports(&RepoPath::new(&place.path))
            }
        })
        .map(|place| (place.path, place.line))
        .collect();
    Tally {
        checked: checked.len(),
        unchecked: unchecked.len(),
    }
}

/// Follows each place that an open note cites, but for those in work that is reported as missing.
pub(super) fn follow(
    project: Project<'_>,
    document: &Document,
    anchors: &[Anchor],
    scan: &Scan,
    missing: &[String],
) -> Result<Vec<Drift>> {
    let mut drift = Vec::new();
    for anchor in of_open_notes(document, anchors) {
        if !missing.contains(&anchor.path)
            && let Some(found) = citation(project, scan, anchor)?
            && !drift.contains(&found)
        {
            drift.push(found);
        }
    }
    Ok(drift)
}

pub(super) fn citation(
    project: Project<'_>,
    scan: &Scan,
    anchor: &Anchor,
) -> Result<Option<Drift>> {
    let path = RepoPath::new(&anchor.path);
    if !is_safe_path(&path) {
        return Ok(None);
    }
    let Some(now) = whereabouts(project, scan, anchor)? else {
        return Ok(Some(Drift::new(
            DriftKind::Deleted,
            if anchor.is_folder {
                format!("The folder {} is gone.", code(&anchor.path))
            } else {
                format!("{} was deleted.", code(&anchor.path))
            },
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
        if anchor.is_folder {
            let is_tracked = repo
                .tracked_paths()?
                .iter()
                .any(|file| file.folders().any(|folder| folder == path));
            let is_off_the_disk = is_tracked
                && scan
                    .dirty
                    .iter()
                    .all(|entry| entry.path.folders().all(|folder| folder != path));
            return Ok(is_off_the_disk.then_some(path));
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
    Ok(new_name(changes::renames(project, &deltas), path))
}

/// Finds a staged rename, or else an untracked file with the very lines that the cited one had.
fn renamed_in_work_tree(
    project: Project<'_>,
    scan: &Scan,
    path: &RepoPath,
    anchor: &Anchor,
) -> Option<RepoPath> {
    let staged: Vec<_> = scan.dirty.iter().map(changes::staged_delta).collect();
    if let Some(new) = new_name(changes::renames(project, &staged), path) {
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
