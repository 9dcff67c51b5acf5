//! Decides whether hooks act in a repository, and keeps their errors for `doctor`.

use anyhow::Result;

use crate::config;
use crate::git::Repo;
use crate::model::{Head, Via, now};
use crate::store::{Store, Swallowed};
use crate::workspace::{Caller, Workspace};

/// Tells whether the environment turns every hook off.
pub fn are_switched_off() -> bool {
    std::env::var_os("GIT_HANDOFF").is_some_and(|value| value == "0")
}

/// Hooks for the whole machine act only where they are invited. Installing in a clone is an invitation.
pub fn is_enabled(repo: &Repo, via: Via) -> bool {
    let is_invited = || via != Via::Global || repo.root.join(config::FILE_NAME).exists();
    !are_switched_off()
        && repo
            .config()
            .boolean("handoff.enabled")
            .unwrap_or_else(is_invited)
}

/// Runs a hook's work if hooks are on in this repository. Returns `None` if they are not.
pub fn guarded<T>(
    hook: &str,
    repo: Repo,
    via: Via,
    work: impl FnOnce(&Workspace) -> Result<T>,
) -> Result<Option<T>> {
    if !is_enabled(&repo, via) {
        return Ok(None);
    }
    let store = Store::new(&repo.common_dir, &repo.git_dir);
    let result = Workspace::open(repo, Caller::Hook).and_then(|workspace| {
        let done = work(&workspace);
        workspace.keep_cache();
        workspace.remember_clone();
        done
    });
    // The background process must not bring back a folder that was deleted under it.
    if let Err(error) = &result
        && (hook != super::background::HOOK_NAME || store.folder.exists())
    {
        let swallowed = Swallowed {
            at: now(),
            hook: hook.to_owned(),
            message: format!("{error:#}"),
        };
        let _ = store
            .worktree()
            .update(|local| local.error = Some(swallowed));
    }
    result.map(Some)
}

/// Records that a person has refreshed the file, which settles what `doctor` had to report.
pub fn mark_seen(workspace: &Workspace, head: &Head) {
    // In a read-only git directory there is nothing to settle.
    let _ = workspace.worktree().update(|local| {
        local.has_snapshot = true;
        local.snapshot_at.clone_from(&head.commit);
        local.error = None;
    });
}
