//! The line for a shell's prompt, kept ready so that printing it reads no handoff and opens no repository.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{BranchDir, Store, files};
use crate::model::Id;

/// A line, which holds for as long as the files that it was made from are as they were.
#[derive(Serialize, Deserialize)]
struct Kept {
    line: String,
    /// The handoff's path from the top of the work tree, and its branch folder.
    path: String,
    dir: String,
    stamp: Id,
}

impl Store {
    fn prompt_file(&self) -> PathBuf {
        self.folder
            .join(format!("worktree-{}.prompt", self.worktree))
    }

    /// Changes with the branch, with the file, and with the stored copy.
    fn stamp(&self, git_dir: &Path, file: &Path, dir: &str) -> Id {
        let stored = self.folder.join("branches").join(dir).join("latest.md");
        let paths = [
            &git_dir.join("HEAD"),
            &git_dir.join("reftable/tables.list"),
            file,
            &stored,
        ];
        Id::of(paths.map(files::version_of).concat())
    }

    /// Keeps the line for this work tree. Without it, the prompt is only slower.
    pub fn keep_prompt(
        &self,
        git_dir: &Path,
        root: &Path,
        path: &str,
        dir: &BranchDir,
        line: String,
    ) {
        let kept = Kept {
            stamp: self.stamp(git_dir, &root.join(path), &dir.name),
            path: path.to_owned(),
            dir: dir.name.clone(),
            line,
        };
        let _ = files::overwrite_json(&self.prompt_file(), &kept);
    }

    /// Returns the kept line, if it still holds.
    pub fn prompt(&self, git_dir: &Path, root: &Path) -> Option<String> {
        let kept: Kept = serde_json::from_slice(&fs::read(self.prompt_file()).ok()?).ok()?;
        (self.stamp(git_dir, &root.join(&kept.path), &kept.dir) == kept.stamp).then_some(kept.line)
    }

    /// Removes the lines of all work trees, and all else that can be worked out again.
    pub fn clear_caches(&self) {
        for name in files::names_in(&self.folder)
            .iter()
            .filter(|name| name.ends_with(".prompt"))
        {
            let _ = fs::remove_file(self.folder.join(name));
        }
        let _ = fs::remove_dir_all(self.folder.join("cache"));
    }
}
