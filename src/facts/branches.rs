//! What the reflog says of a branch: how it began, what it was called, and whether it is merged.

use anyhow::Result;

use super::history;
use crate::git::{ReflogEntry, Repo};
use crate::model::{Key, ObjectId};

/// The start of a branch's reflog, which tells it from a later branch of the same name.
#[derive(Clone, Default)]
pub struct Birth {
    /// The entry that created the branch, unless the log has lost it.
    pub born: Option<Key>,
    /// The entry after that.
    pub first_move: Option<Key>,
    /// The commit at which the branch was created.
    pub created_at: Option<ObjectId>,
}

/// Reads how a branch began.
pub fn birth(repo: &Repo, branch: &str) -> Result<Birth> {
    const CREATIONS: [&str; 3] = ["branch: Created from", "commit (initial)", "clone:"];
    let key = |entry: &ReflogEntry| {
        let id = entry.id.as_ref().map_or("", ObjectId::as_str);
        Key::of(format!("{id} {} {}", entry.time, entry.message))
    };
    let start = repo.reflog_start(&format!("refs/heads/{branch}"), 2)?;
    let creation = start
        .first()
        .filter(|entry| CREATIONS.iter().any(|verb| entry.message.starts_with(verb)));
    Ok(Birth {
        born: creation.map(key),
        first_move: start.get(1).map(key),
        created_at: creation.and_then(|entry| entry.id.clone()),
    })
}

/// Returns the names that a branch has had, the latest first.
pub fn former_names(log: &[ReflogEntry]) -> impl Iterator<Item = &str> {
    let renames = log
        .iter()
        .rev()
        .filter_map(|entry| entry.message.strip_prefix("Branch: renamed refs/heads/"));
    renames.filter_map(|names| names.split(' ').next())
}

/// Tells whether a name that is gone lives on as another branch.
pub fn was_renamed(repo: &Repo, old: &str) -> Result<bool> {
    for branch in repo.branches()? {
        if former_names(&repo.branch_log(&branch)?).any(|name| name == old) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Tells whether `head` has a branch's commits. One with no commits of its own is not merged, nor
/// is the default branch.
pub fn is_merged(repo: &Repo, branch: &str, tip: &ObjectId, head: &ObjectId) -> Result<bool> {
    let has_moved = repo
        .branch_log(branch)?
        .first()
        .is_none_or(|first| first.id.as_ref() != Some(tip));
    Ok(has_moved
        && !history::trunk(repo, Some(branch))?.is_empty()
        && repo.is_ancestor(tip, head)?)
}
