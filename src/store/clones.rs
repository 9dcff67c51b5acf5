//! The clones on this machine that use the tool, a file for each in the user's state folder. Nothing is searched for.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::files;
use crate::model::Id;

/// Where a clone was last seen.
#[derive(Serialize, Deserialize)]
pub struct KnownClone {
    pub common_dir: PathBuf,
    /// Its main work tree, if the tool has run there.
    pub main: Option<PathBuf>,
}

fn folder() -> Option<PathBuf> {
    Some(
        dirs::state_dir()
            .or_else(dirs::data_local_dir)?
            .join("git-handoff")
            .join("clones"),
    )
}

fn file_of(common_dir: &Path) -> Option<PathBuf> {
    Some(folder()?.join(Id::of(common_dir.as_os_str().as_encoded_bytes()).to_string()))
}

/// Tells whether a clone is remembered.
pub fn is_known(common_dir: &Path) -> bool {
    file_of(common_dir).is_some_and(|file| file.exists())
}

/// Remembers a clone.
pub fn remember(clone: &KnownClone) -> Result<()> {
    let file = file_of(&clone.common_dir).context("there is no home folder")?;
    files::replace_copy(&file, &serde_json::to_vec(clone)?)
}

/// Forgets a clone.
pub fn forget(common_dir: &Path) -> Result<()> {
    match file_of(common_dir).filter(|file| file.exists()) {
        Some(file) => {
            fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))
        }
        None => Ok(()),
    }
}

/// Returns the remembered clones that are still there, by path.
pub fn all() -> Vec<KnownClone> {
    let folder = folder().unwrap_or_default();
    let read = |name: String| serde_json::from_slice(&fs::read(folder.join(name)).ok()?).ok();
    let mut clones: Vec<KnownClone> = files::names_in(&folder)
        .into_iter()
        .filter_map(read)
        .collect();
    clones.retain(|clone| clone.common_dir.join("handoff").exists());
    clones.sort_by(|one, other| one.common_dir.cmp(&other.common_dir));
    clones
}
