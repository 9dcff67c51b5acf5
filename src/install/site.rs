//! What is already there: where git looks for hooks, and who owns them.

use std::path::PathBuf;

use anyhow::Result;

use super::lefthook::Lefthook;
use crate::git::Repo;
use crate::model::{GitHook, RepoPath};
use crate::session::Workspace;
use crate::store::files;

pub const ENABLE_HOOKS: &str = "unset it where `git config --show-origin \
     core.hooksPath` says it is set, or use git 2.54 or later";

/// Says why a `core.hooksPath` with this value keeps hook files from running.
pub fn disabled(value: &str) -> String {
    format!(
        "core.hooksPath is {}, so git runs no hook files",
        if value.is_empty() { "empty" } else { value }
    )
}

/// The folder that git takes hook files from.
#[derive(Clone)]
pub enum Folder {
    Own(PathBuf),
    Husky,
    /// In the work tree, so a change to it is the team's business.
    Tracked(PathBuf),
    Shared(PathBuf),
    Disabled(String),
}

impl Folder {
    fn of(repo: &Repo) -> Result<Self> {
        let path = match repo.config().get("core.hooksPath") {
            None => repo.common_dir.join("hooks"),
            Some(value @ ("" | "/dev/null" | "NUL")) => {
                return Ok(Folder::Disabled(value.to_owned()));
            }
            Some(value) if value.trim_start_matches("./").starts_with(".husky") => {
                return Ok(Folder::Husky);
            }
            // Git expands `~` and `%(prefix)`.
            Some(_) => repo.root.join(
                repo.git(&["config", "--type=path", "core.hooksPath"])
                    .text()?,
            ),
        };
        let path = path.canonicalize().unwrap_or(path);
        Ok(if path.starts_with(&repo.common_dir) {
            Folder::Own(path)
        } else if path.starts_with(&repo.root) {
            Folder::Tracked(path)
        } else {
            Folder::Shared(path)
        })
    }
}

/// How one clone's hooks are arranged.
pub struct Site<'a> {
    pub workspace: &'a Workspace,
    pub folder: Folder,
    pub has_husky: bool,
    pub lefthook: Option<Lefthook<'a>>,
}

impl<'a> Site<'a> {
    /// Looks at the clone.
    pub fn survey(workspace: &'a Workspace) -> Result<Self> {
        let repo = &workspace.repo;
        let folder = Folder::of(repo)?;
        let has_husky = match folder {
            Folder::Husky => true,
            Folder::Tracked(_) => false,
            _ => repo.root.join(".husky").is_dir(),
        };
        Ok(Self {
            workspace,
            folder,
            has_husky,
            lefthook: Lefthook::find(repo),
        })
    }

    /// Returns the committed script that the team's set-up runs for a hook.
    pub fn team_script(&self, hook: GitHook) -> Result<Option<PathBuf>> {
        let root = &self.workspace.repo.root;
        let folder = match &self.folder {
            Folder::Tracked(folder) => return Ok(Some(folder.join(hook.name()))),
            _ if self.has_husky => ".husky",
            _ if root.join(".githooks").is_dir() && self.lefthook.is_none() => ".githooks",
            _ => return Ok(None),
        };
        Ok(Some(
            files::inside(root, &RepoPath::new(folder))?.join(hook.name()),
        ))
    }
}
