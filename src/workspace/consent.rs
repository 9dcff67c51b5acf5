//! Keeps a `path` in the team's settings from taking over a file of the user's.
//!
//! Those settings arrive with any `git pull`. The handoff is rewritten, swapped with the branch and pushed.

use anyhow::{Result, bail};

use super::{Workspace, places};
use crate::config::{self, Origin};
use crate::document::Document;
use crate::model::{DEFAULT_PATH, Problem, text};

/// Refuses the content at the handoff's path if only the team's file says that it is a handoff.
pub fn require(workspace: &Workspace, content: &[u8]) -> Result<()> {
    let path = &workspace.path;
    if workspace.settings.path_origin != Origin::TeamFile || path == DEFAULT_PATH {
        return Ok(());
    }
    let accepted = workspace.worktree().state().accepted_paths;
    if accepted.last() == Some(path) || workspace.repo.is_tracked(&workspace.settings.path)? {
        return Ok(());
    }
    // At an earlier path, or with no record at all, the state comment shows that this is still the tool's file.
    let has_state = || {
        text::decode(content).is_some_and(|(text, _)| {
            let document = Document::parse(text);
            document.revision_named().is_some() || matches!(document.state(), Ok(Some(_)))
        })
    };
    if (accepted.is_empty() || accepted.contains(path)) && has_state() {
        return Ok(());
    }
    bail!(
        Problem::refusal(format!(
            "{} puts the handoff at {path}, where you have an untracked file; it was left alone",
            config::FILE_NAME
        ))
        .hint("to make that file the handoff, which `git handoff push` shares: git handoff install")
        .hint(format!(
            "to keep it to yourself: git config handoff.path {}",
            places::default_path(&workspace.repo)
        ))
    )
}

/// Records that the file at the handoff's path is the handoff.
pub fn accept(workspace: &Workspace) -> Result<()> {
    if workspace.worktree().state().accepted_paths.last() == Some(&workspace.path) {
        return Ok(());
    }
    workspace.worktree().update(|local| {
        local.accepted_paths.retain(|path| *path != workspace.path);
        local.accepted_paths.push(workspace.path.clone());
    })
}
