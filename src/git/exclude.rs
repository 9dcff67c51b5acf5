//! Our lines in `info/exclude`, which keep private files out of `git status`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::is_safe_path;
use super::repo::Repo;
use crate::model::RepoPath;

/// Stands above each of our lines, so that a line the user wrote is never removed.
const SIGNATURE: &str = "# git handoff: private to this clone";

/// Returns the line of an ignore file that matches one path below that file, and nothing else.
pub fn ignore_pattern(path: &str) -> String {
    let mut pattern = "/".to_owned();
    for c in path.chars() {
        if "\\*?[ ".contains(c) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    pattern
}

fn path_in(pattern: &str) -> Option<RepoPath> {
    let mut path = String::new();
    let mut chars = pattern.strip_prefix('/')?.chars();
    while let Some(c) = chars.next() {
        path.push(if c == '\\' { chars.next()? } else { c });
    }
    Some(RepoPath::new(path)).filter(is_safe_path)
}

fn entry_for(path: &RepoPath) -> String {
    format!("{SIGNATURE}\n{}\n", ignore_pattern(&path.to_string()))
}

impl Repo {
    fn exclude_file(&self) -> PathBuf {
        self.common_dir.join("info/exclude")
    }

    /// Makes git ignore one path. Returns false if a `!` rule in a `.gitignore` overrides that.
    pub fn exclude(&self, path: &RepoPath) -> Result<bool> {
        // Also where a `.gitignore` has it, since another branch's may not.
        let added = self.add_entry(path);
        if self.is_ignored(path)? {
            return Ok(true);
        }
        added.map(|()| false)
    }

    fn add_entry(&self, path: &RepoPath) -> Result<()> {
        let file = self.exclude_file();
        let entry = entry_for(path);
        let held = std::fs::read(&file).unwrap_or_default();
        if held.contains_str(&entry) {
            return Ok(());
        }
        // The bare `#` records that the last line had no newline, so that removal is exact.
        let unfinished = !held.is_empty() && !held.ends_with(b"\n");
        let addition = if unfinished {
            format!("\n#\n{entry}")
        } else {
            entry
        };
        std::fs::create_dir_all(self.common_dir.join("info"))
            .and_then(|()| {
                std::fs::OpenOptions::new()
                    .create(true)
                    .append(true)
                    .open(&file)
            })
            .and_then(|mut file| file.write_all(addition.as_bytes()))
            .with_context(|| format!("cannot write {}", file.display()))
    }

    /// Returns the paths that `exclude` has added, in any of the clone's work trees.
    pub fn excluded(&self) -> Vec<RepoPath> {
        let held = std::fs::read(self.exclude_file()).unwrap_or_default();
        let held = String::from_utf8_lossy(&held);
        let pairs = held.lines().zip(held.lines().skip(1));
        pairs
            .filter(|(above, _)| *above == SIGNATURE)
            .filter_map(|(_, pattern)| path_in(pattern))
            .collect()
    }

    /// Tells whether `exclude` has added this path.
    pub fn has_excluded(&self, path: &RepoPath) -> bool {
        std::fs::read(self.exclude_file()).is_ok_and(|held| held.contains_str(entry_for(path)))
    }

    /// As `unexclude` for a file that is gone from this work tree, unless another still has one: they share the list.
    pub fn unexclude_removed(&self, path: &RepoPath) -> Result<()> {
        if !self.has_excluded(path) {
            return Ok(());
        }
        for root in self.work_tree_roots()? {
            if root.join(path.to_path()).exists() {
                return Ok(());
            }
        }
        self.unexclude(path)
    }

    /// Takes back what `exclude` added.
    pub fn unexclude(&self, path: &RepoPath) -> Result<()> {
        let file = self.exclude_file();
        let entry = entry_for(path);
        let held = std::fs::read(&file).unwrap_or_default();
        if !held.contains_str(&entry) {
            return Ok(());
        }
        let mut rest = held.replace(&entry, "");
        if let Some(unfinished) = rest.strip_suffix(b"\n#\n") {
            rest.truncate(unfinished.len());
        }
        std::fs::write(&file, rest).with_context(|| format!("cannot write {}", file.display()))
    }
}
