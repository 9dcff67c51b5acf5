//! Keys of the lines that a branch's commits added. After a squash merge, they tell which commit wrote a line.

use std::collections::HashSet;

use anyhow::Result;
use bstr::ByteSlice;

use super::changes;
use super::project::{MAX_READ_BYTES, Project};
use crate::git::diff_lines;
use crate::model::{AddedLines, Commit, Keys, Version, WorkCommit};
use crate::secrets;

const MAX_COMMITS: usize = 300;
const MAX_FILES: usize = 200;
/// Of one commit, and of all.
const MAX_LINES: usize = 5_000;
const MAX_LINES_IN_ALL: usize = 100_000;

/// Returns the lines of the newest commits: from `known`, or else from the commit if this clone has it.
pub fn of_commits(
    project: Project<'_>,
    commits: &[WorkCommit],
    known: &[AddedLines],
) -> Result<Vec<AddedLines>> {
    let mut all = Vec::new();
    let mut origins = HashSet::new();
    let mut total = 0;
    for recorded in commits.iter().rev().take(MAX_COMMITS) {
        if total >= MAX_LINES_IN_ALL
            || recorded.session.is_none()
            || origins.contains(&recorded.origin)
        {
            continue;
        }
        let mut lines = known
            .iter()
            .find(|lines| lines.origin == recorded.origin && lines.session.is_none())
            .cloned();
        if lines.is_none()
            && let Some(commit) = project.repo.commit(&recorded.id)?
            && !commit.is_merge()
        {
            // In a partial clone the files may not be there to be read.
            lines = of_commit(project, &commit).ok();
        }
        if let Some(lines) = lines {
            origins.insert(lines.origin);
            total += lines.keys.0.len();
            all.push(lines);
        }
    }
    Ok(all)
}

/// Returns the lines of one commit. A file that it renames, or that holds a credential, gives none.
pub fn of_commit(project: Project<'_>, commit: &Commit) -> Result<AddedLines> {
    let repo = project.repo;
    let read = |version: &Option<Version>| match version {
        Some(version) => repo.blob(&version.id, MAX_READ_BYTES),
        None => Ok(Some(Vec::new())),
    };
    let mut deltas = repo.changes_of(commit)?;
    let renames = changes::renames(project, &deltas);
    deltas.retain(|delta| project.reports(&delta.path) && !renames.contains_key(&delta.path));
    deltas.truncate(MAX_FILES);
    let filtered = repo.filters_of(&Vec::from_iter(deltas.iter().map(|delta| &delta.path)))?;
    let mut keys = Vec::new();
    for delta in deltas
        .iter()
        .filter(|delta| !filtered.contains_key(&delta.path))
    {
        if let Ok(Some(old)) = read(&delta.old)
            && let Ok(Some(new)) = read(&delta.new)
            && let Some(diff) = diff_lines(&old, &new)
            && secrets::find(&new.to_str_lossy()).is_empty()
        {
            let lines: Vec<_> = new.lines().collect();
            let added = diff
                .added_lines
                .iter()
                .filter_map(|number| lines.get(*number as usize - 1));
            keys.extend(added.map(|line| AddedLines::key(&delta.path, line)));
        }
    }
    keys.sort_unstable();
    keys.dedup();
    keys.truncate(MAX_LINES);
    Ok(AddedLines {
        origin: commit.origin(),
        keys: Keys(keys),
        session: None,
    })
}
