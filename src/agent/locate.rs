//! Finds the repository that an agent's hook is for.

use std::path::{Path, PathBuf};

use super::client::CLIENTS;
use super::destination;
use crate::config;
use crate::git::Repo;
use crate::model::Via;
use crate::store::Store;

/// Of a workspace with several folders, it is the first whose repository uses the tool.
pub fn repository(folders: &[PathBuf], via: Via) -> Option<Repo> {
    if folders.is_empty() {
        return around(None, via);
    }
    let mut found: Vec<_> = folders
        .iter()
        .filter_map(|folder| around(Some(folder), via))
        .collect();
    found.sort_by_key(|repo| !has_chosen(repo, via));
    found.into_iter().next()
}

/// An agent may have gone into a clone inside the project, such as a dependency's, which has not asked for a handoff.
fn around(folder: Option<&Path>, via: Via) -> Option<Repo> {
    let own_folder = std::env::current_dir().ok()?;
    let folder = folder.unwrap_or(&own_folder);
    let innermost = Repo::discover_from(folder).ok()?;
    if has_chosen(&innermost, via) {
        return Some(innermost);
    }
    let above = innermost.root.ancestors().skip(1);
    let mut outer = above
        .filter(|top| top.join(".git").exists())
        .filter_map(|top| Repo::discover_from(top).ok());
    if let Some(repo) = outer.find(|repo| has_chosen(repo, via)) {
        return Some(repo);
    }
    // Hooks that someone wired up by hand act where they run.
    match Repo::discover_from(&own_folder) {
        Ok(own) if has_chosen(&own, via) => Some(own),
        _ => Some(innermost),
    }
}

/// Tells whether someone has turned the tool on, or off, in a repository.
fn has_chosen(repo: &Repo, via: Via) -> bool {
    if repo.config().get("handoff.enabled").is_some() || repo.root.join(config::FILE_NAME).exists()
    {
        return true;
    }
    if via == Via::Global {
        return false;
    }
    let mut settings = CLIENTS
        .iter()
        .filter_map(|client| client.hooks.as_ref())
        .flat_map(|hooks| hooks.project_files());
    Store::new(&repo.common_dir, &repo.git_dir).folder.exists()
        || settings.any(|name| destination::names_our_hooks(&repo.root.join(name)))
}
