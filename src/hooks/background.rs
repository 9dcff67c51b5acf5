//! The detached process that does the part of a refresh that git should not wait for.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::detached;
use crate::git::Repo;
use crate::model::Operation;
use crate::workspace::Workspace;

/// The argument of `git handoff hook` that runs it.
pub const HOOK_NAME: &str = "catch-up";
/// It stops after this long, whatever it is doing.
pub const TIME_LIMIT: Duration = Duration::from_secs(120);
/// A refresh that takes longer moves to the background, whatever the repository's size.
pub(super) const FELT: Duration = Duration::from_millis(1500);

/// Asks for a refresh, and starts a process that will see the request unless one is running.
pub(super) fn start(workspace: &Workspace) -> Result<()> {
    workspace.worktree().request_catch_up()?;
    let mut worker = detached::command(HOOK_NAME)?;
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut worker, 0);
    worker.spawn()?;
    Ok(())
}

/// Refreshes the file until no hook has asked for more. Only one runs in each work tree.
pub fn run(workspace: &Workspace) -> Result<()> {
    let worktree = workspace.worktree();
    // Asked again after the claim is given up, or a request made just then would wait for the next hook.
    while worktree.catch_up_is_requested() {
        let Some(_claim) = worktree.claim_catch_up() else {
            break;
        };
        while worktree.take_catch_up_request() {
            refresh_once(workspace)?;
        }
    }
    Ok(())
}

fn refresh_once(workspace: &Workspace) -> Result<()> {
    let repo = &workspace.repo;
    let worktree = workspace.worktree();
    let file = workspace.file()?;
    wait_for_git(repo)?;
    let is_passing_through = repo.head()?.branch.is_none() && repo.operation()?.is_some();
    if is_passing_through || !file.exists() {
        return Ok(());
    }
    let began = Instant::now();
    // Being outrun by more commits, or by the file's removal, is no failure.
    if let Err(error) = workspace.refresh_in_background()
        && !worktree.catch_up_is_requested()
        && file.exists()
    {
        return Err(error);
    }
    workspace.keep_notices();
    let is_felt = began.elapsed() >= FELT / 2;
    if worktree.state().slow && !is_felt {
        worktree.update(|local| local.slow = false)?;
    }
    Ok(())
}

/// The command that ran the hook may still have to put stashed work back and clean up. It gets two seconds.
fn wait_for_git(repo: &Repo) -> Result<()> {
    for _ in 0..100 {
        let is_busy = repo.holds_autostash()
            || repo
                .operation()?
                .is_some_and(|operation| operation != Operation::Bisect);
        if !is_busy {
            break;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}
