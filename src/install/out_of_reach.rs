//! Takes the private files out of a checkout whose build would publish them.
//!
//! An older branch or a tag lacks the lines in `.gitignore` that keep such a build off the notes, and that is where
//! releases are made.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::exposure::{self, Mend};
use crate::model::{Id, MAX_HANDOFF_BYTES, RepoPath};
use crate::store::files;
use crate::workspace::{Notice, Visibility, Workspace, ignore_files};

/// Brings back the index and the pointer, if they were put away.
pub fn bring_back(workspace: &Workspace) -> Result<()> {
    let aside = workspace.worktree().set_aside();
    if !aside.exists() {
        return Ok(());
    }
    for path in others(workspace)? {
        let file = files::inside(&workspace.repo.root, &path)?;
        let kept = aside.join(path.to_path());
        // A command has made a new one since. The earlier may have typed words, so it stays in the store.
        if !move_file(&kept, &file)? && kept.exists() {
            fs::rename(&kept, kept.with_extension(format!("{}.md", Id::fresh())))?;
        }
    }
    ignore_files::refresh(workspace, workspace.visibility()?)
}

/// Moves the files into the store, or back once the checkout is safe.
pub fn follow_switch(workspace: &Workspace) -> Result<()> {
    bring_back(workspace)?;
    let mut exposures = exposure::existing(workspace)?.into_iter();
    let Some(exposure) = exposures.find(|exposure| exposure.mend == Mend::Gitignore) else {
        return Ok(());
    };
    // This stores whatever was typed, and the handoff comes back from there.
    if workspace.load()?.visibility != Visibility::Private
        || !files::is_writable(&workspace.store.folder)
    {
        return Ok(());
    }
    for path in others(workspace)? {
        let file = files::inside(&workspace.repo.root, &path)?;
        move_file(
            &file,
            &workspace.worktree().set_aside().join(path.to_path()),
        )?;
    }
    files::remove(&workspace.file()?, &workspace.repo.root)?;
    ignore_files::refresh(workspace, Visibility::Private)?;
    workspace.notify(Notice::Other(format!(
        "{} here, so the notes were put away; `git handoff install` lists them in .gitignore and brings them back",
        exposure.harm()
    )));
    Ok(())
}

/// Returns the index and the pointer, which the store has no other copy of.
fn others(workspace: &Workspace) -> Result<Vec<RepoPath>> {
    let mut paths = workspace.private_notes()?;
    paths.retain(|path| *path != workspace.settings.path);
    Ok(paths)
}

/// Returns false if there is no file, or its new place is taken. The store may be on another file system.
fn move_file(from: &Path, to: &Path) -> Result<bool> {
    let Some(bytes) = files::read(from, MAX_HANDOFF_BYTES)? else {
        return Ok(false);
    };
    let is_moved = files::create(to, &bytes)?;
    if is_moved {
        fs::remove_file(from)?;
    }
    Ok(is_moved)
}
