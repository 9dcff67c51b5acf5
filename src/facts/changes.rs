//! The files that the session changed, committed and not, and the TODO lines it added.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::cache::Comparison;
use super::comparison::{self, Likeness};
use super::project::Project;
use super::todos;
use crate::git::pair_renames;
use crate::model::{
    Action, Commit, Delta, Dirty, FileChange, Id, LineCounts, RepoPath, Stage, Todo, Version,
};

/// Files of one list whose lines are counted and searched for TODOs.
const MAX_DIFFED_FILES: usize = 200;

/// What some commits did to one file. Each delta is a stretch of work with nobody else's change inside it.
#[derive(Default)]
pub struct FileHistory(Vec<Delta>);

impl FileHistory {
    /// Returns the version before the first of the commits.
    pub fn before(&self) -> Option<&Version> {
        self.0.first()?.old.as_ref()
    }

    /// Returns the version after the last.
    pub fn after(&self) -> Option<&Version> {
        self.0.last()?.new.as_ref()
    }

    /// Returns each stretch of work, the oldest first.
    pub fn stretches(&self) -> &[Delta] {
        &self.0
    }

    fn push(&mut self, delta: Delta) {
        match self.0.last_mut() {
            Some(last) if last.new == delta.old => last.new = delta.new,
            _ => self.0.push(delta),
        }
    }
}

/// Adds up the commits' changes by file. Unbroken runs of commits cost one tree diff.
pub fn compose(
    project: Project<'_>,
    commits: &[Commit],
) -> Result<BTreeMap<RepoPath, FileHistory>> {
    let mut files: BTreeMap<_, FileHistory> = BTreeMap::new();
    for run in commits.chunk_by(|one, next| next.parents.first() == Some(&one.id)) {
        let before = match run[0].parents.first() {
            Some(parent) => Some(
                project
                    .repo
                    .tree_of(Some(parent))?
                    .context("a parent commit is missing")?,
            ),
            // What it changed is not known, and the project did not begin there.
            None if project.repo.is_an_edge(&run[0]) => Some(run[0].tree.clone()),
            None => None,
        };
        for delta in project
            .repo
            .diff_trees(before.as_ref(), run.last().map(|last| &last.tree))?
        {
            files.entry(delta.path.clone()).or_default().push(delta);
        }
    }
    files.retain(|path, history| project.reports(path) && history.before() != history.after());
    Ok(files)
}

/// Where a renamed file came from.
pub struct Rename {
    pub from: RepoPath,
    version: Version,
}

/// Finds the renames among some changes, by each file's new name.
pub fn renames(project: Project<'_>, deltas: &[Delta]) -> HashMap<RepoPath, Rename> {
    let mut deleted = Vec::new();
    let mut added = Vec::new();
    for delta in deltas {
        match (&delta.old, &delta.new) {
            (Some(old), None) => deleted.push((&delta.path, old)),
            (None, Some(new)) => added.push((&delta.path, new)),
            _ => {}
        }
    }
    let deleted_ids: Vec<_> = deleted.iter().map(|(_, version)| &version.id).collect();
    let added_ids: Vec<_> = added.iter().map(|(_, version)| &version.id).collect();
    // A file that cannot be read is listed as deleted or added, which is true as well.
    let likeness = Likeness::new(project);
    let pairs = pair_renames(&deleted_ids, &added_ids, |old, new| {
        likeness.percent(old, new)
    });
    let mut renames = HashMap::new();
    for (target, source) in pairs {
        let (from, version) = deleted[source];
        renames.insert(
            added[target].0.clone(),
            Rename {
                from: from.clone(),
                version: version.clone(),
            },
        );
    }
    renames
}

/// Finds the renames that are staged. As for git, a file that is not added yet is no rename.
pub fn staged_renames(project: Project<'_>, dirty: &[Dirty]) -> HashMap<RepoPath, Rename> {
    let staged = dirty
        .iter()
        .filter(|entry| entry.staged && !entry.untracked);
    renames(project, &staged.map(staged_delta).collect::<Vec<_>>())
}

/// Returns how a dirty path differs between HEAD and the index.
pub fn staged_delta(entry: &Dirty) -> Delta {
    Delta {
        path: entry.path.clone(),
        old: entry.in_head.clone(),
        new: entry.in_index.clone(),
    }
}

fn action_of_kept_file(rename: Option<&Rename>, before: Option<&Version>) -> Action {
    match (rename, before) {
        (Some(_), _) => Action::Renamed,
        (None, None) => Action::Added,
        (None, Some(_)) => Action::Modified,
    }
}

fn stage(entry: &Dirty) -> Stage {
    if entry.conflicted {
        Stage::Conflicted
    } else if entry.staged && (entry.unstaged || entry.untracked) {
        Stage::PartlyStaged
    } else if entry.staged {
        Stage::Staged
    } else if entry.untracked {
        Stage::Untracked
    } else {
        Stage::Unstaged
    }
}

/// The TODO lines that the session added to one file.
struct NewTodos {
    comments: HashSet<Id>,
    /// Those of them that a commit added.
    committed: HashSet<Id>,
    /// The file before the session.
    before: Option<Version>,
}

/// Lists changed files with their line counts, and collects the TODO lines that it meets on the way.
pub struct Lister<'a> {
    project: Project<'a>,
    new_todos: BTreeMap<RepoPath, NewTodos>,
}

impl<'a> Lister<'a> {
    /// Starts with no TODO lines.
    pub fn new(project: Project<'a>) -> Self {
        Self {
            project,
            new_todos: BTreeMap::new(),
        }
    }

    /// Returns the files whose lines may be counted and quoted. The blocks leave with the handoff, and git would
    /// send a filtered file only in its filtered form.
    fn unfiltered(&self, paths: &[&RepoPath]) -> Result<HashSet<RepoPath>> {
        if paths.is_empty() {
            return Ok(HashSet::new());
        }
        let filters = self.project.repo.filters_of(paths)?;
        Ok(paths
            .iter()
            .copied()
            .filter(|path| !filters.contains_key(path))
            .cloned()
            .collect())
    }

    /// Collects a comparison's TODO lines, and returns its counts.
    fn take(&mut self, path: &RepoPath, old: Option<&Version>, found: Comparison) -> LineCounts {
        for todo in found.todos {
            let of_file = self
                .new_todos
                .entry(path.clone())
                .or_insert_with(|| NewTodos {
                    comments: HashSet::new(),
                    committed: HashSet::new(),
                    before: old.cloned(),
                });
            of_file.comments.insert(todo.comment);
        }
        found.counts
    }

    fn count_history(
        &mut self,
        path: &RepoPath,
        history: &FileHistory,
        rename: Option<&Rename>,
    ) -> Option<LineCounts> {
        let mut sum = LineCounts::default();
        let mut under_old_name = rename.map(|rename| &rename.version);
        for delta in &history.0 {
            let old = under_old_name.take().or(delta.old.as_ref());
            let found = comparison::of_versions(self.project, old, delta.new.as_ref())?;
            let counts = self.take(path, old, found);
            sum.added += counts.added;
            sum.removed += counts.removed;
        }
        Some(sum)
    }

    /// Lists what these commits changed, in path order.
    pub fn committed(&mut self, commits: &[Commit]) -> Result<Vec<FileChange>> {
        let mut files = compose(self.project, commits)?;
        let overall = |(path, history): (&RepoPath, &FileHistory)| Delta {
            path: path.clone(),
            old: history.before().cloned(),
            new: history.after().cloned(),
        };
        let renames = renames(self.project, &files.iter().map(overall).collect::<Vec<_>>());
        for rename in renames.values() {
            files.remove(&rename.from);
        }
        let counted = self.unfiltered(&files.keys().take(MAX_DIFFED_FILES).collect::<Vec<_>>())?;
        let mut changes = Vec::new();
        for (path, history) in files {
            let rename = renames.get(&path);
            let action = match history.after() {
                Some(_) => action_of_kept_file(rename, history.before()),
                None => Action::Deleted,
            };
            let lines = if counted.contains(&path) {
                self.count_history(&path, &history, rename)
            } else {
                None
            };
            changes.push(FileChange {
                path,
                action,
                from: rename.map(|rename| rename.from.clone()),
                stage: None,
                lines,
            });
        }
        for of_file in self.new_todos.values_mut() {
            of_file.committed.clone_from(&of_file.comments);
        }
        Ok(changes)
    }

    /// Lists what is not committed, in path order.
    pub fn uncommitted(&mut self, dirty: &[Dirty]) -> Result<Vec<FileChange>> {
        let renames = staged_renames(self.project, dirty);
        let sources: HashSet<_> = renames.values().map(|rename| &rename.from).collect();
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

        let mut changes = Vec::new();
        for entry in listed {
            let rename = renames.get(&entry.path);
            let old = rename
                .map(|rename| &rename.version)
                .or(entry.in_head.as_ref());
            let action = if self.exists(entry) {
                action_of_kept_file(rename, old)
            } else {
                Action::Deleted
            };
            let lines = if counted.contains(&entry.path) {
                self.count_on_disk(&entry.path, old, action)
            } else {
                None
            };
            changes.push(FileChange {
                path: entry.path.clone(),
                action,
                from: rename.map(|rename| rename.from.clone()),
                stage: Some(stage(entry)),
                lines,
            });
        }
        Ok(changes)
    }

    fn exists(&self, entry: &Dirty) -> bool {
        if entry.untracked {
            return true;
        }
        if entry.unstaged || entry.conflicted {
            return self
                .project
                .repo
                .root
                .join(entry.path.to_path())
                .symlink_metadata()
                .is_ok();
        }
        entry.in_index.is_some()
    }

    fn count_on_disk(
        &mut self,
        path: &RepoPath,
        old: Option<&Version>,
        action: Action,
    ) -> Option<LineCounts> {
        let new = if action == Action::Deleted {
            Vec::new()
        } else {
            self.project.read_small(path)?
        };
        let found = comparison::with_content(self.project, old, &new)?;
        Some(self.take(path, old, found))
    }

    /// Finds the added TODO lines where they stand now. Those removed since are gone.
    pub fn todos(&self) -> Vec<Todo> {
        let mut found = Vec::new();
        for (path, new_todos) in &self.new_todos {
            let Some(now) = self.project.read_small(path) else {
                continue;
            };
            let before = new_todos.before.as_ref();
            let Some(added) = comparison::with_content(self.project, before, &now) else {
                continue;
            };
            let lines: Vec<_> = now.lines().collect();
            for todo in added.todos {
                if new_todos.comments.contains(&todo.comment)
                    && let Some(text) = lines
                        .get((todo.line as usize).wrapping_sub(1))
                        .and_then(|line| todos::words_in(line))
                {
                    found.push(Todo {
                        path: path.clone(),
                        line: todo.line,
                        text,
                        is_committed: new_todos.committed.contains(&todo.comment),
                    });
                }
            }
        }
        found
    }
}
