//! Works out patch ids, by which a change is known again after a rebase or a squash.

use anyhow::Result;

use super::project::MAX_READ_BYTES;
use crate::git::Repo;
use crate::model::{Commit, Delta, Mode, ObjectId, PatchId, RepoPath, Version};

/// In a change of more files than this, each counts by its object id and is not read.
const MAX_READ_FILES: usize = 200;

/// Returns the id of what a commit changed against its first parent.
pub fn of_commit(repo: &Repo, commit: &Commit) -> Result<PatchId> {
    of_deltas(repo, &repo.changes_of(commit)?)
}

/// Returns how the files of one commit differ from those of another.
pub fn deltas_between(repo: &Repo, old: Option<&ObjectId>, new: &ObjectId) -> Result<Vec<Delta>> {
    repo.diff_trees(
        repo.tree_of(old)?.as_ref(),
        repo.tree_of(Some(new))?.as_ref(),
    )
}

/// Returns the id of some changes together.
pub fn of_deltas(repo: &Repo, deltas: &[Delta]) -> Result<PatchId> {
    let of_version = |path: &RepoPath, version: Option<&Version>| -> Result<PatchId> {
        let Some(version) = version else {
            return Ok(PatchId::default());
        };
        let mut content = None;
        if deltas.len() <= MAX_READ_FILES && version.mode != Mode::Submodule {
            content = repo.blob(&version.id, MAX_READ_BYTES)?;
        }
        Ok(PatchId::of_file(
            path,
            content.as_deref().unwrap_or(version.id.as_str().as_bytes()),
        ))
    };
    let mut sum = PatchId::default();
    for delta in deltas {
        let new = of_version(&delta.path, delta.new.as_ref())?;
        sum = sum
            .plus(new)
            .minus(of_version(&delta.path, delta.old.as_ref())?);
    }
    Ok(sum)
}
