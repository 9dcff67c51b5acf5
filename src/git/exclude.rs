//! Our lines in `info/exclude`, which keep private files out of `git status`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::repo::Repo;
use crate::model::RepoPath;

/// Stands above each of our lines, so that a line the user wrote is never removed.
const SIGNATURE: &str = "# git handoff: private to this clone";

fn entry_for(path: &RepoPath) -> String {
    let mut pattern = String::new();
    for c in path.to_string().chars() {
        if "\\*?[ ".contains(c) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    format!("{SIGNATURE}\n/{pattern}\n")
}

impl Repo {
    fn exclude_file(&self) -> PathBuf {
        self.common_dir.join("info/exclude")
    }

    /// Makes git ignore one path. Returns false if a `!` rule in a `.gitignore` overrides that.
    pub fn exclude(&self, path: &RepoPath) -> Result<bool> {
        if self.is_ignored(path)? {
            return Ok(true);
        }
        let file = self.exclude_file();
        let entry = entry_for(path);
        let held = std::fs::read(&file).unwrap_or_default();
        if held.contains_str(&entry) {
            return Ok(false);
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
            .with_context(|| format!("cannot write {}", file.display()))?;
        self.is_ignored(path)
    }

    /// Tells whether `exclude` has added this path.
    pub fn has_excluded(&self, path: &RepoPath) -> bool {
        std::fs::read(self.exclude_file()).is_ok_and(|held| held.contains_str(entry_for(path)))
    }

    /// Takes back what `exclude` added.
    pub fn unexclude(&self, path: &RepoPath) -> Result<()> {
        let file = self.exclude_file();
        let entry = entry_for(path);
        let held = std::fs::read(&file).unwrap_or_default();
        let rest = match held.strip_suffix(format!("\n#\n{entry}").as_bytes()) {
            Some(rest) => rest.to_vec(),
            None => held.replace(&entry, ""),
        };
        if rest != held {
            std::fs::write(&file, rest)
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok(())
    }
}
