//! Keeps private files out of git, and away from the tools that heed a file beside them.
//!
//! An ignore file is a private configuration file in the folder of the files that it hides. It starts with a seal, and one
//! that the user has written, edited or committed is never replaced.

mod prettier;
mod seal;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use self::seal::is_ours;
use super::other_tools::{self, Tree};
use super::{Visibility, Workspace};
use crate::git::ignore_pattern;
use crate::model::{DOT_DIR, RepoPath};
use crate::store::access;
use crate::store::files;

const MAX_BYTES: u64 = 1 << 20;

/// Outranks any rule above it, moves with its folder, and is read by npm.
pub const FOR_GIT: &str = ".gitignore";
pub const FOR_PRETTIER: &str = ".prettierrc.yaml";
pub const FOR_CARGO: &str = "Cargo.toml";
/// Found in older installations, where npm would read it in place of `FOR_GIT`.
const FOR_NPM: &str = ".npmignore";
const NAMES: [&str; 4] = [FOR_GIT, FOR_PRETTIER, FOR_CARGO, FOR_NPM];

const CARGO_RULES: &str = "# cargo leaves a folder with this file out of a package.\n";

/// A folder that has private files, or has had some. At the top, an ignore file would be in the project's way.
struct Folder<'a> {
    workspace: &'a Workspace,
    name: RepoPath,
    path: PathBuf,
    /// What is in it.
    names: Vec<String>,
    /// The names that are kept for private files, existing or not. Ignore files are not among them.
    private: Vec<String>,
}

/// What one ignore file should say, or `None` if there should be none.
struct Wanted {
    name: &'static str,
    rules: Option<String>,
}

/// Tells whether a private path is that of an ignore file.
pub fn is_ignore_file(path: &RepoPath) -> bool {
    NAMES.iter().any(|name| name.as_bytes() == path.file_name())
}

/// Returns the paths that are kept for private files, ignore files among them.
pub fn private_paths(workspace: &Workspace, handoff: Visibility) -> Vec<RepoPath> {
    let mut paths = workspace.repo.excluded();
    paths.retain(|path| *path != workspace.settings.path);
    if handoff == Visibility::Private {
        paths.insert(0, workspace.settings.path.clone());
    }
    paths
}

fn folders<'a>(workspace: &'a Workspace, paths: &[RepoPath]) -> Vec<Folder<'a>> {
    let root = &workspace.repo.root;
    let mut listed: BTreeMap<RepoPath, Vec<String>> = BTreeMap::new();
    for path in paths {
        if let Some(folder) = path.folder()
            && files::inside(root, &folder).is_ok()
        {
            let names = listed.entry(folder).or_default();
            if !is_ignore_file(path) {
                names.push(String::from_utf8_lossy(path.file_name()).into_owned());
            }
        }
    }
    let folder = |(name, mut private): (RepoPath, Vec<String>)| {
        private.sort();
        private.dedup();
        let path = root.join(name.to_path());
        Folder {
            workspace,
            names: files::names_in(&path),
            name,
            path,
            private,
        }
    };
    listed.into_iter().map(folder).collect()
}

impl Folder<'_> {
    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|held| held == name)
    }

    fn is_the_users(&self, name: &str) -> bool {
        let file = self.path.join(name);
        self.has(name)
            && (file.is_symlink()
                || !matches!(files::read(&file, MAX_BYTES), Ok(Some(held)) if is_ours(&held)))
    }

    /// The manifest would also take the project's own files there out of the package.
    fn cargo_rules(&self, tree: &Tree<'_>) -> Option<String> {
        let is_included =
            |name| other_tools::cargo_includes(tree, &self.name.join(name).to_string());
        let is_private =
            |name: &String| self.private.contains(name) || NAMES.contains(&name.as_str());
        let is_all_ours = self.name == RepoPath::new(DOT_DIR) || self.names.iter().all(is_private);
        (is_all_ours && self.private.iter().any(|name| is_included(name)))
            .then(|| CARGO_RULES.to_owned())
    }

    /// Returns the ignore files for its private files. Git's comes first, since it hides the others.
    fn wanted(&self, tree: &Tree<'_>) -> Vec<Wanted> {
        let mut others = [
            (FOR_PRETTIER, prettier::rules(self, tree)),
            (FOR_CARGO, self.cargo_rules(tree)),
            (FOR_NPM, None),
        ]
        .map(|(name, rules)| Wanted { name, rules });
        let mut hidden: Vec<_> = self.private.iter().map(String::as_str).collect();
        for other in &mut others {
            other.rules.take_if(|_| self.is_the_users(other.name));
            if other.rules.is_some() {
                hidden.push(other.name);
            }
        }
        let mut lines: Vec<_> = hidden.into_iter().map(ignore_pattern).collect();
        lines.extend([files::TEMPORARY_PATTERN.to_owned(), ignore_pattern(FOR_GIT)]);
        let for_git = Wanted {
            name: FOR_GIT,
            rules: Some(lines.join("\n") + "\n"),
        };
        std::iter::once(for_git).chain(others).collect()
    }

    fn put(&self, Wanted { name, rules }: &Wanted) -> Result<()> {
        let Workspace { repo, store, .. } = self.workspace;
        if rules.is_none() && !self.has(name) {
            return Ok(());
        }
        let path = self.name.join(name);
        let file = self.path.join(name);
        if self.is_the_users(name) {
            return self.hand_over(&path, &file);
        }
        let content = rules.as_deref().map(seal::sealed);
        let is_current = files::read(&file, MAX_BYTES)? == content && repo.has_excluded(&path);
        if is_current || repo.is_tracked(&path)? {
            return Ok(());
        }
        let Some(content) = content else {
            files::remove(&file, &repo.root)?;
            return repo.unexclude_removed(&path);
        };
        // An ignore file that would show in `git status` does more harm than good. Git's own hides itself.
        if repo.exclude(&path)? || *name == FOR_GIT {
            store.replace_in_tree(&file, &content)?;
        }
        Ok(())
    }

    /// The user's own file must show in `git status` until it is committed.
    fn hand_over(&self, path: &RepoPath, file: &Path) -> Result<()> {
        let Workspace { repo, store, .. } = self.workspace;
        if !repo.has_excluded(path) || repo.is_tracked(path)? {
            return Ok(());
        }
        if !file.is_symlink()
            && let Some(held) = files::read(file, MAX_BYTES)?
            && let Some(rest) = seal::unsealed(&held, &ignore_pattern(FOR_GIT))
        {
            store.replace_in_tree(file, &rest)?;
        }
        repo.unexclude(path)
    }
}

/// Writes, rewrites and removes ignore files, so that they match the private files and the project's tools.
pub fn refresh(workspace: &Workspace, handoff: Visibility) -> Result<()> {
    let tree = Tree::new(&workspace.repo.root);
    let store = &workspace.store;
    // The globs of these two enter the git directory.
    store.hide_with(".markdownlint-cli2.jsonc", "{ \"ignores\": [\"**\"] }\n")?;
    if other_tools::cargo_includes(&tree, ".git/handoff/latest.md") {
        store.hide_with(FOR_CARGO, CARGO_RULES)?;
    }
    for folder in folders(workspace, &private_paths(workspace, handoff)) {
        let is_in_use = folder.private.iter().any(|name| folder.has(name));
        let unwanted = NAMES.map(|name| Wanted { name, rules: None });
        let ignore_files = if is_in_use {
            folder.wanted(&tree)
        } else {
            unwanted.into()
        };
        for ignore_file in &ignore_files {
            folder.put(ignore_file)?;
        }
    }
    Ok(())
}

/// Returns the ignore files that these private files would get.
pub fn planned_for(workspace: &Workspace, paths: &[RepoPath]) -> Vec<RepoPath> {
    let tree = Tree::new(&workspace.repo.root);
    let mut planned = Vec::new();
    for folder in folders(workspace, paths) {
        for Wanted { name, rules } in folder.wanted(&tree) {
            if rules.is_some() && !folder.private.is_empty() && !folder.is_the_users(name) {
                planned.push(folder.name.join(name));
            }
        }
    }
    planned
}

/// Makes git ignore a path, before its file is written. Returns false if a rule of the user's overrides that.
pub fn hide(workspace: &Workspace, path: &RepoPath) -> Result<bool> {
    let repo = &workspace.repo;
    if repo.exclude(path)? {
        return Ok(true);
    }
    // `git stash pop` would refuse to put the stashed ignore file back.
    if !repo.root.join(path.to_path()).exists() && repo.is_stashed(path)? {
        return Ok(false);
    }
    let mut beside = repo.excluded();
    beside.retain(|other| other.folder() == path.folder());
    for folder in folders(workspace, &beside) {
        for ignore_file in folder.wanted(&Tree::new(&repo.root)) {
            folder.put(&ignore_file)?;
        }
    }
    repo.is_ignored(path)
}

/// Moves a private file, unless its new place is taken. Its old path stays ignored. The ignore files follow at the next `refresh`.
pub fn move_file(workspace: &Workspace, from: &RepoPath, to: &RepoPath) -> Result<()> {
    let repo = &workspace.repo;
    let Ok(old) = files::inside(&repo.root, from) else {
        return Ok(());
    };
    let new = files::inside(&repo.root, to)?;
    if !old.is_file() || new.exists() || repo.is_tracked(from)? || !hide(workspace, to)? {
        return Ok(());
    }
    access::create_folders(new.parent().unwrap_or(&repo.root))
        .and_then(|()| std::fs::rename(&old, &new))
        .with_context(|| format!("cannot move {from} to {to}"))?;
    if let Some(folder) = old.parent() {
        // It goes only if it is empty.
        let _ = std::fs::remove_dir(folder);
    }
    Ok(())
}
