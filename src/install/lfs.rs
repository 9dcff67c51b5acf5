//! git-lfs cannot install its hooks over ours, and without them a push would upload nothing.

use std::path::Path;

use bstr::ByteSlice;

use super::script;
use super::site::{Folder, Site};
use super::slot::read_script;
use crate::git::Repo;
use crate::model::{Diagnosis, GitHook};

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

/// Notes a team's pre-push hook that we wrote, and that leaves git-lfs out.
pub fn examine(site: &Site<'_>) -> Option<Diagnosis> {
    if !is_in_use(&site.workspace.repo) {
        return None;
    }
    let is_left_out = match (&site.folder, &site.simple_git_hooks) {
        (Folder::Husky(folder), _) => {
            let text = read_script(&folder.join(GitHook::PrePush.name()))?;
            script::is_whole(&text) && !text.contains_str("lfs")
        }
        (_, Some(manager)) => manager.has_bare_call(GitHook::PrePush),
        _ => false,
    };
    is_left_out.then(|| {
        Diagnosis::note(
            "git-lfs",
            "the team's pre-push hook uploads no LFS files",
            "run `git handoff install --team` and commit the result",
        )
    })
}
