//! Finds the clones for `--recursive`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::model::Problem;

/// Returns every clone under a folder, without looking inside hidden or dependency folders.
pub fn clones_under(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        bail!(
            Problem::trouble(format!("{} is not a folder", folder.display()))
                .hint("name the folder that holds your clones")
        );
    }
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false)
        .hidden(true)
        .sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| {
        entry.file_type().is_some_and(|kind| kind.is_dir()) && entry.file_name() != "node_modules"
    });
    Ok(walk
        .build()
        .flatten()
        .map(ignore::DirEntry::into_path)
        .filter(|path| path.join(".git").exists())
        .collect())
}
