//! Keeps the private files out of a checkout whose build would publish them.
//!
//! An older branch or a tag lacks the lines in `.gitignore` or `.dockerignore` that keep such a build off the notes, and that is where
//! releases are made. Hooks and commands work there as anywhere, and take the files away again when they end.

use anyhow::Result;

use super::exposure::{self, Exposure, Mend};
use crate::git::Repo;
use crate::model::{Delta, RepoPath};
use crate::store::files;
use crate::workspace::other_tools::{List, Tool, is_for_an_image, may_show_a_tool};
use crate::workspace::{Caller, Notice, Visibility, Workspace, ignore_files, set_aside};

/// Whether git may still take back what it has checked out.
#[derive(Clone, Copy, PartialEq)]
enum Checkout {
    /// Git still shows a merge or a rebase in the hook that says it has ended.
    Settled,
    MayBeHalfway,
}

/// After git has changed what is checked out: puts the files away, or brings them back.
pub fn follow_checkout(workspace: &Workspace) {
    follow(workspace, Checkout::Settled);
}

/// At the end of a command, since the project may have a new build. `git reset` and an aborted merge change the checkout with no hook.
pub fn after_a_command(workspace: &Workspace) {
    if workspace.store.expects_hooks() || set_aside::is_in_force(workspace) {
        follow(workspace, Checkout::MayBeHalfway);
    }
}

/// After a commit, which can bring a new build only with certain files.
pub fn after_a_commit(workspace: &Workspace) -> Result<()> {
    // A shallow or partial clone may be unable to tell.
    let changes = changes_of_head(&workspace.repo);
    let may_have_changed = |test: fn(&RepoPath) -> bool| {
        changes
            .as_ref()
            .is_none_or(|changes| changes.iter().any(|delta| test(&delta.path)))
    };
    match may_have_changed(may_show_a_tool) {
        true => after_a_command(workspace),
        false => keep_up(workspace),
    }
    // Unlike the files, the store cannot be taken out of reach.
    if may_have_changed(|path| is_for_an_image(&path.to_string())) {
        exposure::mention_the_store(workspace)?;
    }
    Ok(())
}

fn changes_of_head(repo: &Repo) -> Option<Vec<Delta>> {
    let commit = repo.commit(&repo.head().ok()?.commit?).ok()??;
    repo.changes_of(&commit).ok()
}

/// At the end of any other run, which has no time to look at the project unless the files were put away before.
pub fn keep_up(workspace: &Workspace) {
    if set_aside::is_in_force(workspace) {
        follow(workspace, Checkout::MayBeHalfway);
    }
}

/// Whatever called this has done its own work, and must not be called a failure.
fn follow(workspace: &Workspace, checkout: Checkout) {
    if let Err(error) = move_files(workspace, checkout) {
        let line = format!("the private files could not all be moved: {error:#}");
        workspace.notify(Notice::Other(line));
    }
}

fn move_files(workspace: &Workspace, checkout: Checkout) -> Result<()> {
    for Exposure {
        tool, paths, mend, ..
    } in exposure::planned(workspace)
    {
        if let Mend::Listing(list) = mend
            && !paths.is_empty()
            && workspace.visibility()? == Visibility::Private
        {
            return put_away(workspace, tool, &list);
        }
    }
    if !set_aside::is_in_force(workspace) {
        return Ok(());
    }
    // The lines go again if the merge is aborted.
    if checkout == Checkout::MayBeHalfway && workspace.repo.operation()?.is_some() {
        return remove_files(workspace);
    }
    set_aside::end(workspace)
}

fn put_away(workspace: &Workspace, tool: &Tool, list: &List) -> Result<()> {
    if workspace.caller == Caller::Command || !set_aside::is_in_force(workspace) {
        workspace.notify(Notice::Other(format!(
            "{} {} {} here, so it is kept out of the work tree; `git handoff install` adds lines to {list} and brings it back",
            tool.name, tool.harm, workspace.path
        )));
    }
    remove_files(workspace)
}

fn remove_files(workspace: &Workspace) -> Result<()> {
    if !files::is_writable(&workspace.store.folder)
        || workspace.worktree().claim_editing().is_none()
    {
        return Ok(());
    }
    // The ignore file beside it is about to go.
    workspace.repo.exclude(&workspace.settings.path)?;
    let file = workspace.file()?;
    if file.exists() {
        // This stores whatever was typed, and the handoff comes back from there.
        workspace.load()?;
        files::remove(&file, &workspace.repo.root)?;
    }
    set_aside::begin(workspace)?;
    ignore_files::refresh(workspace, Visibility::Private)
}
