//! Moves the private files out of `memory/`, where they would do harm there.

use std::time::Duration;

use anyhow::Result;

use crate::config::Origin;
use crate::model::{DEFAULT_PATH, DOT_DIR, RepoPath};
use crate::session::{HandoffCopy, Visibility, Workspace, places, shields};

/// Says why the handoff should move. One that someone wrote by hand, or placed by a setting, stays.
pub fn reason(workspace: &Workspace) -> Result<Option<String>> {
    if workspace.settings.path_origin != Origin::Default || workspace.path != DEFAULT_PATH {
        return Ok(None);
    }
    let Some(reason) = places::against_memory_dir(&workspace.repo.root) else {
        return Ok(None);
    };
    let is_ours = workspace.visibility()? == Visibility::Private
        && HandoffCopy::read(&workspace.file()?)?
            .is_some_and(|copy| copy.state.is_some() && !copy.document.is_hand_written());
    Ok(is_ours.then_some(reason))
}

/// Moves the files. The workspace must be opened anew afterwards.
pub fn apply(workspace: &Workspace) -> Result<()> {
    workspace.look()?;
    let _lock = workspace.store.lock(Duration::from_secs(30))?;
    for path in workspace.private_notes()? {
        let name = String::from_utf8_lossy(path.file_name());
        if path == workspace.settings.path || workspace.repo.has_excluded(&path) {
            shields::move_file(workspace, &path, &RepoPath::new(DOT_DIR).join(&name))?;
        }
    }
    Ok(())
}
