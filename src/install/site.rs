//! What is already there: where git looks for hooks, and who owns them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::lefthook::Lefthook;
use super::simple_git_hooks::{self, SimpleGitHooks};
use crate::git::Repo;
use crate::model::{GitHook, RepoPath};
use crate::store::files;
use crate::workspace::Workspace;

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
    /// husky 9, with the folder of the team's scripts. husky 8 has git run them itself, as `Tracked`.
    Husky(PathBuf),
    /// In the work tree, so a change to it is the team's business.
    Tracked(PathBuf),
    Shared(PathBuf),
    Disabled(String),
}

impl Folder {
    fn of(repo: &Repo) -> Result<Self> {
        let path = match hooks_path(repo)?.as_deref() {
            None => repo.common_dir.join("hooks"),
            Some(value @ ("" | "/dev/null" | "NUL")) => {
                return Ok(Folder::Disabled(value.to_owned()));
            }
            Some(value) if !value.starts_with(['~', '%', ':']) => repo.root.join(value),
            // Git expands `~`, `%(prefix)` and `:(optional)`.
            Some(_) => repo
                .root
                .join(repo.git(&["rev-parse", "--git-path", "hooks"]).text()?),
        };
        let path = dunce::canonicalize(&path).unwrap_or(path);
        Ok(if path.starts_with(&repo.common_dir) {
            Folder::Own(path)
        } else if let Some(scripts) = huskys_scripts(&path)
            && scripts.starts_with(&repo.root)
        {
            Folder::Husky(scripts.to_owned())
        } else if path.starts_with(&repo.root) {
            Folder::Tracked(path)
        } else {
            Folder::Shared(path)
        })
    }
}

/// Returns `core.hooksPath` as the user's own commits see it. Gemini CLI empties it for the commands that it runs.
fn hooks_path(repo: &Repo) -> Result<Option<String>> {
    let value = repo.config().get("core.hooksPath");
    if value != Some("") || std::env::var_os("GEMINI_CLI").is_none() {
        return Ok(value.map(str::to_owned));
    }
    let listed = repo
        .git(&["config", "--show-scope", "--get-all", "core.hooksPath"])
        .text()?;
    let mut values = listed
        .lines()
        .map(|line| line.split_once('\t').unwrap_or((line, "")));
    Ok(values
        .rfind(|(scope, _)| *scope != "command")
        .map(|(_, value)| value.to_owned()))
}

/// husky generates `_` in the folder of the team's scripts. A new work tree does not have it yet.
fn huskys_scripts(hooks: &Path) -> Option<&Path> {
    let scripts = hooks.parent()?;
    (hooks.ends_with("_") && (scripts.ends_with(".husky") || hooks.join("h").exists()))
        .then_some(scripts)
}

/// How one clone's hooks are arranged.
pub struct Site<'a> {
    pub workspace: &'a Workspace,
    pub folder: Folder,
    pub has_husky: bool,
    pub lefthook: Option<Lefthook<'a>>,
    /// Set only if it is the one that carries the team's hooks.
    pub simple_git_hooks: Option<SimpleGitHooks<'a>>,
}

impl<'a> Site<'a> {
    /// Looks at the clone.
    pub fn survey(workspace: &'a Workspace) -> Result<Self> {
        let repo = &workspace.repo;
        let folder = Folder::of(repo)?;
        let has_husky = match folder {
            Folder::Husky(_) => true,
            Folder::Tracked(_) => false,
            _ => repo.root.join(".husky").is_dir(),
        };
        let lefthook = Lefthook::find(repo);
        let mut simple_git_hooks = None;
        if matches!(folder, Folder::Own(_)) && !has_husky && lefthook.is_none() {
            simple_git_hooks = SimpleGitHooks::find(repo);
        }
        Ok(Self {
            workspace,
            folder,
            has_husky,
            lefthook,
            simple_git_hooks,
        })
    }

    /// Returns the folder of the committed scripts that the team's set-up runs.
    pub fn team_folder(&self) -> Result<Option<PathBuf>> {
        let root = &self.workspace.repo.root;
        let folder = match &self.folder {
            Folder::Tracked(folder) | Folder::Husky(folder) => return Ok(Some(folder.clone())),
            _ if self.has_husky => ".husky",
            _ if self.simple_git_hooks.is_some() => simple_git_hooks::FOLDER,
            _ if root.join(".githooks").is_dir() && self.lefthook.is_none() => ".githooks",
            _ => return Ok(None),
        };
        files::inside(root, &RepoPath::new(folder)).map(Some)
    }

    /// Returns one hook's script in that folder.
    pub fn team_script(&self, hook: GitHook) -> Result<Option<PathBuf>> {
        Ok(self.team_folder()?.map(|folder| folder.join(hook.name())))
    }

    /// Returns the `.gitattributes` beside the committed scripts.
    pub fn team_attributes(&self) -> Result<Option<PathBuf>> {
        let mut folder = self.team_folder()?;
        if folder.is_none()
            && let Some(lefthook) = &self.lefthook
        {
            folder = lefthook.team_folder()?;
        }
        Ok(folder.map(|folder| folder.join(".gitattributes")))
    }
}
