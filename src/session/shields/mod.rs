//! Keeps private files from npm and prettier, neither of which reads `info/exclude`.
//!
//! A shield is a private configuration file for one such tool, in the folder of the files that it hides.
//! markdownlint needs none, since a comment in a file turns it off.

mod manifest;
mod npm;
mod prettier;
mod seal;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use strum::VariantArray;

use self::seal::is_shield;
use super::workspace::{Visibility, Workspace};
use crate::git::Repo;
use crate::model::RepoPath;
use crate::store::files;

const MAX_BYTES: u64 = 1 << 20;

/// A tool that walks the whole work tree.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Tool {
    Prettier,
    Npm,
}

impl Tool {
    fn shield_name(self) -> &'static str {
        match self {
            Tool::Prettier => ".prettierrc.yaml",
            Tool::Npm => ".npmignore",
        }
    }

    /// Returns what a folder's shield should say, or `None` where one would change the tool's work on other files.
    fn rules(self, folder: &Folder<'_>) -> Option<String> {
        // At the top, a shield would stand in the way of the project's own configuration.
        if folder.private.is_empty() || folder.path == folder.repo.root {
            return None;
        }
        match self {
            Tool::Prettier => prettier::rules(folder),
            Tool::Npm => npm::rules(folder),
        }
    }
}

/// A folder that has private files, or has had some.
struct Folder<'a> {
    repo: &'a Repo,
    /// Its path from the top with a closing slash, or nothing for the top.
    prefix: String,
    path: PathBuf,
    names: Vec<String>,
    /// Those of the names that are private files, and not shields.
    private: Vec<String>,
}

impl Folder<'_> {
    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|held| held == name)
    }

    fn path_of(&self, name: &str) -> RepoPath {
        RepoPath::new(format!("{}{name}", self.prefix))
    }

    /// Returns the names that a shield hides: the private files and the shields.
    fn hidden(&self) -> impl Iterator<Item = &str> {
        let shields = Tool::VARIANTS.iter().map(|tool| tool.shield_name());
        self.private.iter().map(String::as_str).chain(shields)
    }
}

fn is_shield_name(name: &str) -> bool {
    Tool::VARIANTS.iter().any(|tool| tool.shield_name() == name)
}

/// Tells whether the project configures markdownlint, depends on it, or has pre-commit run it.
pub fn uses_markdownlint(repo: &Repo) -> bool {
    let names_it = |list: &&str| {
        let text = files::read_text(&repo.root.join(list), MAX_BYTES);
        matches!(text, Ok(Some((text, _))) if text.contains("markdownlint"))
    };
    let names = files::names_in(&repo.root);
    names.iter().any(|name| name.starts_with(".markdownlint"))
        || ["package.json", ".pre-commit-config.yaml"]
            .iter()
            .any(names_it)
}

/// Tells whether the project configures prettier or depends on it.
pub fn uses_prettier(repo: &Repo) -> bool {
    !prettier::lists_in_use(&repo.root).is_empty()
}

fn folders(workspace: &Workspace, handoff: Visibility) -> Vec<Folder<'_>> {
    let repo = &workspace.repo;
    let mut paths = repo.excluded();
    paths.retain(|path| *path != workspace.settings.path);
    if handoff == Visibility::Private {
        paths.insert(0, workspace.settings.path.clone());
    }
    let mut listed: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for path in paths {
        if files::inside(&repo.root, &path).is_ok() {
            let path = path.to_string();
            let (prefix, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
            let names = listed.entry(prefix.to_owned()).or_default();
            names.push(name.to_owned());
        }
    }
    let mut folders = Vec::new();
    for (prefix, mut private) in listed {
        let path = repo.root.join(&prefix);
        let names = files::names_in(&path);
        private.retain(|name| names.contains(name) && !is_shield_name(name));
        folders.push(Folder {
            repo,
            prefix,
            path,
            names,
            private,
        });
    }
    folders
}

/// Writes, rewrites and removes shields, so that they match the private files and the project's configuration.
pub fn refresh(workspace: &Workspace, handoff: Visibility) -> Result<()> {
    workspace.store.hide_from_linters()?;
    for folder in folders(workspace, handoff) {
        for tool in Tool::VARIANTS {
            refresh_one(&folder, *tool)?;
        }
    }
    Ok(())
}

fn refresh_one(folder: &Folder<'_>, tool: Tool) -> Result<()> {
    let repo = folder.repo;
    let path = folder.path_of(tool.shield_name());
    let file = folder.path.join(tool.shield_name());
    let held = files::read(&file, MAX_BYTES)?;
    if file.is_symlink() || held.as_deref().is_some_and(|held| !is_shield(held)) {
        // The user's own file must show in `git status` until it is committed.
        if repo.has_excluded(&path) && !repo.is_tracked(&path)? {
            repo.unexclude(&path)?;
        }
        return Ok(());
    }
    let wanted = tool.rules(folder).map(|rules| seal::sealed(&rules));
    let is_current = held == wanted && (held.is_none() || repo.has_excluded(&path));
    if is_current || repo.is_tracked(&path)? {
        return Ok(());
    }
    let Some(wanted) = wanted else {
        files::remove(&file, &repo.root)?;
        return repo.unexclude_removed(&path);
    };
    // A shield that would show in `git status` does more harm than good.
    if repo.exclude(&path)? {
        files::replace(&file, &wanted)?;
    }
    Ok(())
}

/// Private files that one of the project's tools will read, since no shield can stand beside them.
pub struct Exposure {
    pub tool: Tool,
    pub paths: Vec<RepoPath>,
    /// The list that the tool would heed.
    pub list: &'static str,
}

/// Finds what the shields leave open, for the tools that the project shows signs of using.
pub fn exposures(workspace: &Workspace) -> Result<Vec<Exposure>> {
    let root = &workspace.repo.root;
    let folders = folders(workspace, workspace.visibility()?);
    let mut exposures = Vec::new();
    for tool in Tool::VARIANTS.iter().copied() {
        // The first is the one to add to.
        let lists = match tool {
            Tool::Prettier => prettier::lists_in_use(root),
            Tool::Npm => npm::lists_in_use(root),
        };
        let Some(list) = lists.first() else {
            continue;
        };
        let mut rules = ignore::gitignore::GitignoreBuilder::new(root);
        for list in lists {
            rules.add(root.join(list));
        }
        let rules = rules.build()?;
        let mut paths = Vec::new();
        for folder in &folders {
            let shield = std::fs::read(folder.path.join(tool.shield_name())).unwrap_or_default();
            if !is_shield(&shield) {
                paths.extend(folder.private.iter().map(|name| folder.path_of(name)));
            }
        }
        paths.retain(|path| {
            let rule = rules.matched_path_or_any_parents(path.to_path(), false);
            !rule.is_ignore() && (tool == Tool::Npm || prettier::reads(&path.to_string()))
        });
        if !paths.is_empty() {
            exposures.push(Exposure { tool, paths, list });
        }
    }
    Ok(exposures)
}
