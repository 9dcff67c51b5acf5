//! The files that the session changed, committed and not, and the TODO lines it added.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::{Workspace, worktree};
use crate::git::{LineDiff, diff_lines, pair_renames};
use crate::model::text::generated_line;
use crate::model::{
    Action, Commit, Dirty, FileChange, LineCounts, Mode, RepoPath, Stage, Todo, Version,
};

pub const MAX_DIFFED_BYTES: u64 = 1 << 20;
/// Files of one list whose lines are counted and searched for TODOs.
const MAX_DIFFED_FILES: usize = 200;

/// A stretch of the session's work on one file, with nobody else's change inside it.
#[derive(Clone)]
pub struct Step {
    pub old: Option<Version>,
    pub new: Option<Version>,
}

/// Adds up the commits' changes by file. Unbroken runs of commits cost one tree diff.
pub fn compose(workspace: &Workspace, commits: &[Commit]) -> Result<BTreeMap<RepoPath, Vec<Step>>> {
    let mut files: BTreeMap<_, Vec<Step>> = BTreeMap::new();
    for run in commits.chunk_by(|one, next| next.parents.first() == Some(&one.id)) {
        let before = run[0]
            .parents
            .first()
            .map(|parent| {
                workspace
                    .repo
                    .tree_of(Some(parent))?
                    .context("a parent commit is missing")
            })
            .transpose()?;
        for delta in workspace
            .repo
            .diff_trees(before.as_ref(), run.last().map(|last| &last.tree))?
        {
            let steps = files.entry(delta.path).or_default();
            match steps.last_mut().filter(|last| last.new == delta.old) {
                Some(last) => last.new = delta.new,
                None => steps.push(Step {
                    old: delta.old,
                    new: delta.new,
                }),
            }
        }
    }
    files.retain(|path, steps| {
        workspace.reports(path) && steps[0].old != steps[steps.len() - 1].new
    });
    Ok(files)
}

/// Maps the new name of each renamed file to its old name and version.
pub fn renames<'a>(
    workspace: &Workspace,
    changes: impl Iterator<Item = (&'a RepoPath, Option<&'a Version>, Option<&'a Version>)>,
) -> HashMap<RepoPath, (RepoPath, Version)> {
    let (mut deleted, mut added) = (Vec::new(), Vec::new());
    for change in changes {
        match change {
            (path, Some(old), None) => deleted.push((path, old)),
            (path, None, Some(new)) => added.push((path, new)),
            _ => {}
        }
    }
    let ids = |side: &[(&RepoPath, &'a Version)]| {
        side.iter()
            .map(|(_, version)| &version.id)
            .collect::<Vec<_>>()
    };
    let pairs = pair_renames(&ids(&deleted), &ids(&added), |id| {
        workspace.repo.blob(id, MAX_DIFFED_BYTES).ok()?
    });
    pairs
        .into_iter()
        .map(|(new, old)| {
            (
                added[new].0.clone(),
                (deleted[old].0.clone(), deleted[old].1.clone()),
            )
        })
        .collect()
}

fn action(renamed: bool, existed: bool, exists: bool) -> Action {
    match (existed, exists) {
        (_, false) => Action::Deleted,
        _ if renamed => Action::Renamed,
        (false, _) => Action::Added,
        _ => Action::Modified,
    }
}

/// Returns a line's TODO or FIXME from the keyword on, if it reads as a comment.
fn todo(line: &[u8]) -> Option<&[u8]> {
    let at = ["TODO", "FIXME"]
        .iter()
        .filter_map(|word| line.find(word))
        .min()?;
    let (before, after) = (
        line[..at].trim_end(),
        line[at..].trim_start_with(|c| c.is_ascii_uppercase()),
    );
    let in_comment = before.last().is_none_or(|byte| b"/#*-;%!".contains(byte));
    let is_word = line[at..].len() - after.len() <= 5
        && after
            .first()
            .is_none_or(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    let is_marked =
        after.starts_with(b":") && line[..at].last().is_some_and(u8::is_ascii_whitespace);
    (is_word && (in_comment || is_marked)).then(|| line[at..].trim_end())
}

pub struct Lister<'a> {
    workspace: &'a Workspace,
    /// For each file, the TODO lines added to it and its version before the session.
    added_todos: BTreeMap<RepoPath, (HashSet<Vec<u8>>, Option<Version>)>,
}

impl<'a> Lister<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self {
            workspace,
            added_todos: BTreeMap::new(),
        }
    }

    fn load(&self, version: Option<&Version>) -> Option<Vec<u8>> {
        match version {
            None => Some(Vec::new()),
            Some(Version {
                mode: Mode::Submodule,
                ..
            }) => None,
            Some(version) => self
                .workspace
                .repo
                .blob(&version.id, MAX_DIFFED_BYTES)
                .ok()?,
        }
    }

    /// Returns the files whose lines may be counted and quoted. The blocks leave with the handoff, and git would
    /// send a filtered file only in its filtered form.
    fn unfiltered(&self, paths: &[&RepoPath]) -> Result<HashSet<RepoPath>> {
        if paths.is_empty() {
            return Ok(HashSet::new());
        }
        let filters = self.workspace.repo.filters_of(paths)?;
        Ok(paths
            .iter()
            .copied()
            .filter(|path| !filters.contains_key(path))
            .cloned()
            .collect())
    }

    fn diff(&mut self, path: &RepoPath, old: Option<&Version>, new: &[u8]) -> Option<LineCounts> {
        let LineDiff {
            counts,
            added_lines,
        } = diff_lines(&self.load(old)?, new)?;
        let todos: Vec<_> = new
            .lines()
            .zip(1..)
            .filter(|(_, number)| added_lines.binary_search(number).is_ok())
            .filter_map(|(line, _)| todo(line))
            .collect();
        if !todos.is_empty() {
            self.added_todos
                .entry(path.clone())
                .or_insert_with(|| (HashSet::new(), old.cloned()))
                .0
                .extend(todos.into_iter().map(Vec::from));
        }
        Some(counts)
    }

    pub fn committed(&mut self, commits: &[Commit]) -> Result<Vec<FileChange>> {
        let mut files = compose(self.workspace, commits)?;
        let ends = files.iter().map(|(path, steps)| {
            (
                path,
                steps[0].old.as_ref(),
                steps[steps.len() - 1].new.as_ref(),
            )
        });
        let mut renamed = renames(self.workspace, ends);
        renamed
            .values()
            .for_each(|(from, _)| drop(files.remove(from)));
        let counted = self.unfiltered(&files.keys().take(MAX_DIFFED_FILES).collect::<Vec<_>>())?;
        let mut changes = Vec::new();
        for (path, mut steps) in files {
            let (from, old) = renamed.remove(&path).unzip();
            steps[0].old = old.or(steps[0].old.take());
            let mut lines = counted.contains(&path).then(LineCounts::default);
            for step in &steps {
                lines = lines.and_then(|sum| {
                    let counts =
                        self.diff(&path, step.old.as_ref(), &self.load(step.new.as_ref())?)?;
                    Some(LineCounts {
                        added: sum.added + counts.added,
                        removed: sum.removed + counts.removed,
                        ranges: Vec::new(),
                    })
                });
            }
            let action = action(
                from.is_some(),
                steps[0].old.is_some(),
                steps[steps.len() - 1].new.is_some(),
            );
            changes.push(FileChange {
                path,
                action,
                from,
                stage: None,
                lines,
            });
        }
        Ok(changes)
    }

    pub fn uncommitted(&mut self, dirty: &[Dirty]) -> Result<Vec<FileChange>> {
        let staged = dirty
            .iter()
            .filter(|entry| entry.staged && !entry.untracked);
        let renamed = renames(
            self.workspace,
            staged.map(|entry| (&entry.path, entry.in_head.as_ref(), entry.in_index.as_ref())),
        );
        let sources: HashSet<_> = renamed.values().map(|(from, _)| from).collect();
        let listed: Vec<_> = dirty
            .iter()
            .filter(|entry| !sources.contains(&entry.path))
            .collect();
        // A flood of untracked files must not use up the counting before the tracked ones.
        let mut counted = Vec::new();
        for untracked in [false, true] {
            let group = listed.iter().filter(|entry| entry.untracked == untracked);
            counted.extend(group.take(MAX_DIFFED_FILES).map(|entry| &entry.path));
        }
        let counted = self.unfiltered(&counted)?;
        let describe = |entry: &Dirty| {
            let (from, old) = renamed.get(&entry.path).cloned().unzip();
            let old = old.or(entry.in_head.clone());
            let on_disk = || {
                self.workspace
                    .repo
                    .root
                    .join(entry.path.to_path())
                    .symlink_metadata()
                    .is_ok()
            };
            let exists = entry.untracked
                || if entry.unstaged || entry.conflicted {
                    on_disk()
                } else {
                    entry.in_index.is_some()
                };
            let new = match exists {
                _ if !counted.contains(&entry.path) => None,
                true => worktree::read_small(self.workspace, &entry.path),
                false => Some(Vec::new()),
            };
            let stage = match (entry.staged, entry.unstaged || entry.untracked) {
                _ if entry.conflicted => Stage::Conflicted,
                (true, true) => Stage::PartlyStaged,
                (true, false) => Stage::Staged,
                (false, _) if entry.untracked => Stage::Untracked,
                (false, _) => Stage::Unstaged,
            };
            let lines = new.and_then(|new| self.diff(&entry.path, old.as_ref(), &new));
            FileChange {
                path: entry.path.clone(),
                action: action(from.is_some(), old.is_some(), exists),
                from,
                stage: Some(stage),
                lines,
            }
        };
        Ok(listed.into_iter().map(describe).collect())
    }

    /// Finds the added TODO lines where they stand now. Those removed since are gone.
    pub fn todos(&self) -> Vec<Todo> {
        let mut todos = Vec::new();
        for (path, (added, before)) in &self.added_todos {
            let Some(now) = worktree::read_small(self.workspace, path) else {
                continue;
            };
            let Some(diff) = self
                .load(before.as_ref())
                .and_then(|before| diff_lines(&before, &now))
            else {
                continue;
            };
            for (line, number) in now
                .lines()
                .zip(1..)
                .filter(|(_, number)| diff.added_lines.binary_search(number).is_ok())
            {
                let Some(found) = todo(line)
                    .filter(|found| added.contains(*found))
                    .map(|found| found.to_str_lossy())
                else {
                    continue;
                };
                let words = found
                    .strip_prefix("TODO")
                    .unwrap_or(&found)
                    .trim_start_matches([':', ' '])
                    .trim_end_matches("-->")
                    .trim_end_matches("*/");
                todos.push(Todo {
                    path: path.clone(),
                    line: number,
                    text: generated_line(words, 120),
                });
            }
        }
        todos
    }
}
