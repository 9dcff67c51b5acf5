//! Where a client's files go: into a work tree or the home folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::client::{Client, Hooks};
use crate::model::{Audience, RepoPath};
use crate::store::files;
use crate::workspace::Workspace;

/// Stands in every hook command of ours.
pub(super) const SIGNATURE: &str = "git-handoff hook agent-";
pub(super) const MAX_SETTINGS_BYTES: u64 = 1 << 20;

/// The variables that move a client's folder out of the home folder, as the folder, the variable and the
/// part of a path that the variable stands for.
const MOVED_BY: [(&str, &str, &str); 4] = [
    (".claude/", "CLAUDE_CONFIG_DIR", ".claude/"),
    (".codex/", "CODEX_HOME", ".codex/"),
    (".copilot/", "COPILOT_HOME", ".copilot/"),
    (".gemini/", "GEMINI_CLI_HOME", ""),
];

fn moved_from_home(relative: &str) -> Option<PathBuf> {
    let (_, variable, part) = MOVED_BY
        .iter()
        .find(|(folder, ..)| relative.starts_with(folder))?;
    let folder = std::env::var_os(variable).filter(|folder| !folder.is_empty())?;
    std::path::absolute(Path::new(&folder).join(&relative[part.len()..])).ok()
}

/// The folder that a client's files are relative to, and whom they are for.
pub struct Destination<'a> {
    /// `None` for the home folder.
    pub workspace: Option<&'a Workspace>,
    pub audience: Audience,
}

impl Destination<'_> {
    /// The home folder.
    pub(super) const HOME: Self = Self {
        workspace: None,
        audience: Audience::Machine,
    };

    /// Returns where a client's file goes for this audience.
    pub(super) fn path(&self, relative: &str) -> Result<PathBuf> {
        if let Some(workspace) = self.workspace {
            return files::inside(&workspace.repo.root, &RepoPath::new(relative));
        }
        let path = match moved_from_home(relative) {
            Some(path) => path,
            None => std::env::home_dir()
                .context("there is no home folder")?
                .join(relative),
        };
        // People link their own settings into a dotfiles folder; the link must stay a link.
        Ok(dunce::canonicalize(&path).unwrap_or(path))
    }

    /// Returns the settings file for this audience: the personal one for a clone, if the client has one.
    pub(super) fn settings_name(&self, hooks: &Hooks) -> &'static str {
        match self.audience {
            Audience::Clone => hooks.personal_file.unwrap_or(hooks.shared_file),
            Audience::Team => hooks.shared_file,
            Audience::Machine => hooks.home_file,
        }
    }

    /// Returns those of a client's settings files here that have our hooks, whomever they are for.
    pub(super) fn files_with_our_hooks(&self, client: &Client) -> Vec<&'static str> {
        let mut names = match &client.hooks {
            Some(hooks) if self.workspace.is_some() => hooks.project_files().collect(),
            Some(hooks) => vec![hooks.home_file],
            None => Vec::new(),
        };
        names.retain(|name| self.has_our_hooks(name));
        names
    }

    /// Tells whether a file is the team's, and this installation is not.
    pub(super) fn is_off_limits(&self, relative: &str) -> Result<bool> {
        match self.workspace {
            Some(workspace) if self.audience == Audience::Clone => {
                workspace.repo.is_tracked(&RepoPath::new(relative))
            }
            _ => Ok(false),
        }
    }

    /// Tells whether a settings file can be read and names one of our hooks.
    pub(super) fn has_our_hooks(&self, relative: &str) -> bool {
        self.path(relative).is_ok_and(|path| names_our_hooks(&path))
    }
}

/// As `Destination::has_our_hooks`, for a full path.
pub(super) fn names_our_hooks(path: &Path) -> bool {
    matches!(files::read_text(path, MAX_SETTINGS_BYTES), Ok(Some((text, _))) if text.contains(SIGNATURE))
}
