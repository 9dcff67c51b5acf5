//! A folder of the store for the index and the pointer, while they must not be in the work tree.
//!
//! That it exists says that the handoff is to stay out of the work tree too. The store has a copy of that anyway.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Notice, Workspace, ignore_files};
use crate::model::{Id, MAX_HANDOFF_BYTES, RepoPath};
use crate::store::{access, files};

/// Tells whether the private files are being kept out of the work tree.
pub fn is_in_force(workspace: &Workspace) -> bool {
    workspace.worktree().set_aside().exists()
}

fn index_and_pointer(workspace: &Workspace) -> Result<Vec<RepoPath>> {
    let mut paths = workspace.private_notes()?;
    paths.retain(|path| *path != workspace.settings.path);
    Ok(paths)
}

fn place_of(workspace: &Workspace, path: &RepoPath) -> PathBuf {
    let name = RepoPath::new(path.file_name());
    workspace.worktree().set_aside().join(name.to_path())
}

/// Moves a file, and keeps in the store one that is in its way. The store may be on another file system.
fn move_file(workspace: &Workspace, from: &Path, to: &Path) -> Result<()> {
    let Some(bytes) = files::read(from, MAX_HANDOFF_BYTES)? else {
        return Ok(());
    };
    if !files::create(to, &bytes)? {
        let kept = workspace.store.folder.join(format!("{}.md", Id::fresh()));
        files::create(&kept, &bytes)?;
        let name = to.file_name().unwrap_or_default().to_string_lossy();
        let line = format!(
            "there were two versions of {name}; the other is in {}",
            kept.display()
        );
        workspace.notify(Notice::Other(line));
    }
    Ok(fs::remove_file(from)?)
}

/// Makes the folder, and moves the two files there.
pub fn begin(workspace: &Workspace) -> Result<()> {
    access::create_folders(&workspace.worktree().set_aside())?;
    for path in index_and_pointer(workspace)? {
        let file = files::inside(&workspace.repo.root, &path)?;
        move_file(workspace, &file, &place_of(workspace, &path))?;
    }
    Ok(())
}

/// Brings the two files back, for a command that is about to change them.
pub fn lend(workspace: &Workspace) -> Result<()> {
    if !is_in_force(workspace) {
        return Ok(());
    }
    for path in index_and_pointer(workspace)? {
        let file = files::inside(&workspace.repo.root, &path)?;
        move_file(workspace, &place_of(workspace, &path), &file)?;
    }
    ignore_files::refresh(workspace, workspace.visibility()?)
}

/// Brings them back for good.
pub fn end(workspace: &Workspace) -> Result<()> {
    lend(workspace)?;
    // It goes only if it is empty.
    let _ = fs::remove_dir(workspace.worktree().set_aside());
    Ok(())
}
