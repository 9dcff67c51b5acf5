//! What a branch has changed since it left its base, uncommitted work included.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use super::history::MAX_WALK;
use super::project::{MAX_READ_BYTES, Project};
use super::worktree::Scan;
use super::{branches, changes, patches};
use crate::git::Repo;
use crate::model::{Commit, Dirty, Head, ObjectId, RepoPath, Version};

/// A branch's commits beyond some others.
pub struct Span {
    /// The newest commit that it shares with them.
    pub fork: ObjectId,
    /// Newest first.
    pub commits: Vec<Commit>,
}

impl Span {
    /// Returns `None` for a branch that shares nothing with them, or has too many commits to be one piece of work.
    pub fn of(repo: &Repo, tip: &ObjectId, bases: &[ObjectId]) -> Result<Option<Self>> {
        let commits = repo.commits(tip, bases, MAX_WALK)?;
        if commits.len() == MAX_WALK {
            return Ok(None);
        }
        let own: HashSet<_> = commits.iter().map(|commit| &commit.id).collect();
        let mut fork = commits.is_empty().then_some(tip);
        for parent in commits
            .iter()
            .flat_map(|commit| &commit.parents)
            .filter(|parent| !own.contains(parent))
        {
            // The base may have been merged in since the branch was cut.
            if fork.map_or(Ok(true), |fork| repo.is_ancestor(fork, parent))? {
                fork = Some(parent);
            }
        }
        Ok(fork.cloned().map(|fork| Self { fork, commits }))
    }

    /// Returns that of the current branch. The default branch's own work is what its upstream lacks.
    pub fn of_head(project: Project<'_>, head: &Head) -> Result<Option<Self>> {
        let repo = project.repo;
        let Some(tip) = &head.commit else {
            return Ok(None);
        };
        let mut bases = branches::base_of(project, head.branch.as_deref())?.tips;
        if bases.is_empty() {
            let upstream = head
                .branch
                .as_deref()
                .map(|branch| repo.upstream_ref(branch))
                .transpose()?
                .flatten();
            let upstream = upstream
                .map(|name| repo.resolve(&name))
                .transpose()?
                .flatten();
            bases.push(upstream.unwrap_or_else(|| tip.clone()));
        }
        Self::of(repo, tip, &bases)
    }
}

/// What stands at a path now.
#[derive(Clone, PartialEq)]
pub enum Now {
    Gone,
    Committed(Version),
    /// It has uncommitted changes.
    OnDisk,
}

/// One file's way from a commit to now.
#[derive(Clone)]
pub struct FileWork {
    /// Another than its old one if it was renamed.
    pub path: RepoPath,
    pub old: Option<Version>,
    pub now: Now,
}

/// Changed files, by the path that each had at the start.
pub type Files = BTreeMap<RepoPath, FileWork>;

/// Returns what lies between two commits.
pub fn committed(project: Project<'_>, start: &ObjectId, tip: &ObjectId) -> Result<Files> {
    let mut deltas = patches::deltas_between(project.repo, Some(start), tip)?;
    deltas.retain(|delta| project.reports(&delta.path));
    let renames = changes::renames(project, &deltas);
    let mut files = Files::new();
    for delta in deltas
        .iter()
        .filter(|delta| !renames.contains_key(&delta.path))
    {
        let now = delta.new.clone().map_or(Now::Gone, Now::Committed);
        files.insert(
            delta.path.clone(),
            FileWork {
                path: delta.path.clone(),
                old: delta.old.clone(),
                now,
            },
        );
    }
    for delta in &deltas {
        if let Some(source) = renames
            .get(&delta.path)
            .and_then(|rename| files.get_mut(&rename.from))
        {
            source.path = delta.path.clone();
            source.now = delta.new.clone().map_or(Now::Gone, Now::Committed);
        }
    }
    Ok(files)
}

/// Returns the new path of each file whose rename is staged, by its path in HEAD.
pub fn staged_moves(project: Project<'_>, dirty: &[Dirty]) -> BTreeMap<RepoPath, RepoPath> {
    let renames = changes::staged_renames(project, dirty).into_iter();
    renames.map(|(to, rename)| (rename.from, to)).collect()
}

/// Returns what lies between a commit and the work tree. Without a scan, that ends at HEAD.
pub fn until_now(
    project: Project<'_>,
    start: &ObjectId,
    tip: &ObjectId,
    scan: Option<&Scan>,
) -> Result<Files> {
    let mut files = committed(project, start, tip)?;
    let old_paths: BTreeMap<_, _> = files
        .iter()
        .map(|(old, file)| (file.path.clone(), old.clone()))
        .collect();
    let dirty = scan.map_or(&[][..], |scan| &scan.dirty);
    let moves = staged_moves(project, dirty);
    let new_paths: HashSet<_> = moves.values().collect();
    for Dirty { path, in_head, .. } in dirty {
        if new_paths.contains(path) {
            continue;
        }
        let unchanged = || FileWork {
            path: path.clone(),
            old: in_head.clone(),
            now: Now::Gone,
        };
        let file = files
            .entry(old_paths.get(path).unwrap_or(path).clone())
            .or_insert_with(unchanged);
        let moved = moves.get(path);
        if let Some(moved) = moved {
            file.path = moved.clone();
        }
        let on_disk = project.repo.root.join(moved.unwrap_or(path).to_path());
        file.now = match on_disk.symlink_metadata() {
            Ok(_) => Now::OnDisk,
            Err(_) => Now::Gone,
        };
    }
    Ok(files)
}

/// Returns a version's bytes. `None` if it is large, or cannot be read.
pub fn bytes_of(repo: &Repo, id: Option<&ObjectId>) -> Option<Vec<u8>> {
    id.map_or(Some(Vec::new()), |id| repo.blob(id, MAX_READ_BYTES).ok()?)
}
