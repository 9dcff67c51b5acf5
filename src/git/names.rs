//! Which names git allows.

use crate::model::RepoPath;

/// Tells whether git would let a path be checked out: relative, with no `..` and no spelling of `.git`.
pub fn is_safe_path(path: &RepoPath) -> bool {
    let options = gix::validate::path::component::Options {
        protect_windows: cfg!(windows),
        ..Default::default()
    };
    let mut parts = path.as_bytes().split(|byte| *byte == b'/');
    parts.all(|part| gix::validate::path::component(part.into(), None, options).is_ok())
}

/// Tells whether a branch could have this name.
pub fn is_branch_name(name: &str) -> bool {
    gix::validate::reference::name(format!("refs/heads/{name}").as_str().into()).is_ok()
}
