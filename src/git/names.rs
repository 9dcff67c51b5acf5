//! Which names git allows.

use crate::model::RepoPath;

/// Tells whether git would let a path be checked out: relative, with no `..` and no spelling of `.git`.
pub fn is_safe_path(path: &RepoPath) -> bool {
    is_valid(path, cfg!(windows))
}

/// Tells whether this is Windows, and only that keeps a path from being checked out, as for `aux.c`.
pub fn is_forbidden_by_windows(path: &RepoPath) -> bool {
    !is_safe_path(path) && is_valid(path, false)
}

fn is_valid(path: &RepoPath, protect_windows: bool) -> bool {
    let options = gix::validate::path::component::Options {
        protect_windows,
        ..Default::default()
    };
    let mut parts = path.as_bytes().split(|byte| *byte == b'/');
    parts.all(|part| gix::validate::path::component(part.into(), None, options).is_ok())
}

/// Tells whether a branch could have this name.
pub fn is_branch_name(name: &str) -> bool {
    gix::validate::reference::name(format!("refs/heads/{name}").as_str().into()).is_ok()
}
