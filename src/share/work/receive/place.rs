//! The writes of a pull. Each is atomic, and each can be repeated.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::incoming::IncomingWork;
use crate::git::{IndexEdit, path_list};
use crate::model::{Mode, ObjectId, RepoPath, Version};
use crate::store::access;
use crate::store::files;

/// Tells whether a version is a file or symlink on disk, and not nothing or a submodule's folder.
pub fn is_file(version: Option<&Version>) -> bool {
    version.is_some_and(|version| version.mode != Mode::Submodule)
}

/// Tells whether a file changes how git sees other files.
pub fn is_rules_file(path: &RepoPath) -> bool {
    matches!(path.file_name(), b".gitattributes" | b".gitignore")
}

/// Removes and replaces the files of the work tree.
pub fn files(incoming: &IncomingWork<'_>) -> Result<()> {
    let root = &incoming.workspace.repo.root;
    let plan = &incoming.plan;
    let mut deltas: Vec<_> = plan.on_disk.iter().collect();
    // A rules file in a folder that gives way to a file cannot wait for the end.
    let goes_last = |path: &RepoPath| {
        is_rules_file(path)
            && path
                .folders()
                .all(|folder| plan.change_at(&folder).is_none())
    };
    deltas.sort_by_key(|delta| (goes_last(&delta.path), delta.new.is_some()));

    for delta in deltas {
        let failed = || format!("cannot write {}", delta.path);
        if is_file(delta.new.as_ref()) {
            put(
                &incoming.converted(&delta.path),
                &beneath(root, &delta.path)?,
            )
            .map_err(|error| files::cannot_write(&delta.path, error))?;
            continue;
        }
        // What lies behind a symlink is not in this tree.
        let Ok(file) = beneath(root, &delta.path) else {
            continue;
        };
        if delta.old.is_some() && file.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
            files::remove(&file, root)?;
        }
        if delta.new.is_some() {
            access::create_folders(&file).with_context(failed)?;
        } else if delta
            .old
            .as_ref()
            .is_some_and(|old| old.mode == Mode::Submodule)
        {
            // As git does it: a submodule that was checked out stays.
            let _ = fs::remove_dir(&file);
        }
    }
    Ok(())
}

/// Joins a path whose last part may be a symlink, and whose folders may not.
fn beneath(root: &Path, path: &RepoPath) -> Result<PathBuf> {
    if let Some(folder) = path.folders().last() {
        files::inside(root, &folder)?;
    }
    Ok(root.join(path.to_path()))
}

fn put(converted: &Path, file: &Path) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    access::create_folders(folder)?;
    if file.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        remove_empty_folders(file)?;
    }
    match fs::rename(converted, file) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {}
        renamed => return renamed,
    }
    // The git directory is on another file system, so the last step starts from a copy beside the file.
    let copy = |beside: &Path| {
        #[cfg(unix)]
        if converted.is_symlink() {
            return std::os::unix::fs::symlink(fs::read_link(converted)?, beside);
        }
        fs::copy(converted, beside)?;
        Ok(())
    };
    let beside = tempfile::Builder::new()
        .prefix(".handoff-")
        .suffix(".tmp")
        .make_in(folder, copy)?;
    beside.persist(file).map_err(|failed| failed.error)
}

/// Fails if there is any file in it.
fn remove_empty_folders(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            remove_empty_folders(&entry.path())?;
        }
    }
    fs::remove_dir(folder)
}

/// Stages what the sender had staged, and fast-forwards the branch.
pub fn index_and_branch(incoming: &IncomingWork<'_>) -> Result<()> {
    let IncomingWork {
        workspace,
        work,
        plan,
        ..
    } = incoming;
    let repo = &workspace.repo;
    let edits: Vec<IndexEdit> = plan.in_index.clone().into_iter().collect();
    repo.edit_index(&edits)?;
    if !plan.out_of_cone.is_empty() {
        let paths = path_list(&plan.out_of_cone.iter().collect::<Vec<_>>());
        repo.git(&["update-index", "--skip-worktree", "-z", "--stdin"])
            .input(paths)
            .run()?;
    }
    if !work.intended.is_empty() {
        let args = [
            "add",
            "--intent-to-add",
            "--force",
            "--sparse",
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
        ];
        repo.git(&args).input(work.intended.join(&0)).run()?;
    }
    if plan.head.as_ref() == Some(&work.base) {
        return Ok(());
    }

    let old = plan.head.as_ref().map_or("", ObjectId::as_str);
    if plan.head.is_some() {
        repo.git(&["update-ref", "ORIG_HEAD", old])
            .like_the_user()
            .run()?;
    }
    let message = "handoff pull: Fast-forward";
    repo.git(&["update-ref", "-m", message, "HEAD", work.base.as_str(), old])
        .like_the_user()
        .run()?;
    Ok(())
}
