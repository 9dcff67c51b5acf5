//! Moves the private files out of `memory/`, where they would do harm there.

use std::time::Duration;

use anyhow::Result;

use crate::config::Origin;
use crate::handoffs::work_file::WorkFile;
use crate::model::{
    COMMITTED, DEFAULT_PATH, DOT_DIR, DOT_PATH, Diagnosis, Kind, MEMORY_DIR, RepoPath, text,
};
use crate::store::files;
use crate::workspace::{Visibility, Workspace, ignore_files, places};

/// Says why the handoff should move. One that someone wrote by hand, or placed by a setting, stays.
pub fn reason(workspace: &Workspace) -> Result<Option<String>> {
    if workspace.settings.path_origin != Origin::Default || workspace.path != DEFAULT_PATH {
        return Ok(None);
    }
    let Some(reason) = places::against_memory_dir(&workspace.repo.root) else {
        return Ok(None);
    };
    let is_ours = workspace.visibility()? == Visibility::Private
        && WorkFile::read(&workspace.store, &workspace.file()?)?.is_some_and(
            |WorkFile { copy, .. }| copy.state.is_some() && !copy.document.is_hand_written(),
        );
    Ok(is_ours.then_some(reason))
}

/// Moves the files. The workspace must be opened anew afterwards.
pub fn apply(workspace: &Workspace) -> Result<()> {
    workspace.load()?;
    let _lock = workspace.store.lock(Duration::from_secs(30))?;
    for path in workspace.private_notes()? {
        let name = String::from_utf8_lossy(path.file_name());
        if path == workspace.settings.path || workspace.repo.has_excluded(&path) {
            ignore_files::move_file(workspace, &path, &RepoPath::new(DOT_DIR).join(&name))?;
        }
        // An editor that has the handoff open may yet save it at its old path.
        if path != workspace.settings.path {
            workspace.repo.unexclude_removed(&path)?;
        }
    }
    Ok(())
}

/// Names what is still in `memory/` after the move, or has come back there.
pub(super) fn leftovers(workspace: &Workspace) -> Result<Vec<Diagnosis>> {
    const SUBJECT: &str = "old folder";
    let repo = &workspace.repo;
    let mut report = Vec::new();
    let Ok(folder) = files::inside(&repo.root, &RepoPath::new(MEMORY_DIR)) else {
        return Ok(report);
    };
    if workspace.path != DOT_PATH || !folder.is_dir() {
        return Ok(report);
    }
    let old = RepoPath::new(DEFAULT_PATH);
    if repo.root.join(old.to_path()).exists()
        && repo.has_excluded(&old)
        && !repo.is_tracked(&old)?
    {
        report.push(Diagnosis::problem(
            SUBJECT,
            format!("{DEFAULT_PATH} is not read, since the handoff is {DOT_PATH} now"),
            "copy what you need from it, and delete it",
        ));
    }
    let mut paths = files::names_in(&folder);
    paths.retain(|name| is_to_commit(name));
    if !paths.is_empty()
        && let Some(harm) = places::harm_of_memory_dir(&repo.root)
    {
        let paths: Vec<_> = paths
            .iter()
            .map(|name| format!("{MEMORY_DIR}/{name}"))
            .collect();
        report.push(Diagnosis::problem(
            SUBJECT,
            format!("{harm}, which still has {}", text::some_of(&paths, 2)),
            format!("move them to {DOT_DIR}/, and commit that"),
        ));
    }
    Ok(report)
}

/// Tells whether an entry of a shared folder is one that the tool writes for the team.
pub(super) fn is_to_commit(name: &str) -> bool {
    let is_of = |kind: &Kind| name.starts_with(&format!("{kind}-")) && name.ends_with(".md");
    name == COMMITTED || Kind::LASTING.iter().any(is_of)
}
