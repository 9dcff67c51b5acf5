//! git-lfs cannot install its hooks over ours, and without them a push would upload nothing.

use std::path::Path;

use bstr::ByteSlice;

use super::script;
use super::slot::read_script;
use crate::git::Repo;
use crate::model::GitHook;

fn is_in_use(repo: &Repo) -> bool {
    repo.config().get("filter.lfs.clean").is_some()
        && (repo.common_dir.join("lfs").exists() || repo.config().get("lfs.storage").is_some())
}

/// Tells whether a script is a pre-push hook of ours that does this clone's uploads.
pub fn relies_on(repo: &Repo, path: &Path) -> bool {
    is_in_use(repo)
        && path.ends_with(GitHook::PrePush.name())
        && read_script(path)
            .is_some_and(|text| script::is_whole(&text) && text.contains_str("git lfs"))
}
