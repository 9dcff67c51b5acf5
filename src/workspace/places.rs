//! Which folder the tool's files go to: `memory/`, or `.handoff/` where that would do harm.
//!
//! No setting records the choice, since a hook may have to make it. A handoff that exists stays where it is, and
//! only `install` moves it.

use std::path::Path;

use anyhow::Result;

use super::other_tools::{self, Remedy, Tree};
use super::{Visibility, Workspace};
use crate::git::Repo;
use crate::model::{
    DEFAULT_PATH, DOT_DIR, DOT_PATH, MEMORY_DIR, MEMORY_INDEX, RESUME_POINT, RepoPath,
};
use crate::store::{Store, files};

const SOURCE_ENDINGS: &str = "asm c cc cjs clj cmake cpp cs cu cxx d dart erl ex exs f90 fs go h hh hpp hs java jl js jsx \
    kt lua m mjs ml mm nim php pl pm proto py pyi pyx r rb rs s scala sol sv svelte swift ts tsx v vhd vue zig";
/// Entries of `memory/` that are looked at for source code.
const MAX_ENTRIES: usize = 2000;

/// Says why the tool should keep out of `memory/`, if it should.
pub fn against_memory_dir(root: &Path) -> Option<String> {
    let folder = root.join(MEMORY_DIR);
    if folder.is_symlink() {
        return Some(format!("{MEMORY_DIR} is a symlink"));
    }
    if folder.is_file() {
        return Some(format!("{MEMORY_DIR} is a file"));
    }
    if folder.join(".git").exists() {
        return Some(format!("{MEMORY_DIR}/ is another repository"));
    }
    if holds_source_code(&folder) {
        return Some(format!("{MEMORY_DIR}/ holds source code"));
    }
    harm_of_memory_dir(root)
}

/// Says which of the project's tools would break on `memory/`, or publish it.
pub fn harm_of_memory_dir(root: &Path) -> Option<String> {
    let tree = Tree::new(root);
    let tool = other_tools::TOOLS.iter().find(|tool| {
        matches!(tool.remedy, Remedy::DotFolder | Remedy::Subpackage)
            && (tool.reads)(&tree, DEFAULT_PATH)
    })?;
    Some(format!("{} {} {MEMORY_DIR}/", tool.name, tool.harm))
}

fn holds_source_code(folder: &Path) -> bool {
    let is_source = |path: &Path| {
        let ending = path.extension().unwrap_or_default();
        SOURCE_ENDINGS
            .split(' ')
            .any(|source| ending.eq_ignore_ascii_case(source))
    };
    let walk = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .hidden(true)
        .build();
    walk.take(MAX_ENTRIES)
        .flatten()
        .any(|entry| is_source(entry.path()))
}

/// Returns the handoff's path where no setting gives one.
pub fn default_path(repo: &Repo) -> RepoPath {
    let [usual, dotted] = [DEFAULT_PATH, DOT_PATH].map(RepoPath::new);
    let exists = |path| files::inside(&repo.root, path).is_ok_and(|file| file.exists());
    let was_in_use = |path: &str| {
        let store = Store::new(&repo.common_dir, &repo.git_dir);
        store
            .worktree()
            .state()
            .accepted_paths
            .last()
            .is_some_and(|last| last == path)
    };
    // A file that turns up at the other place does not displace the handoff.
    let is_dotted = match (exists(&usual), exists(&dotted)) {
        (true, false) => false,
        (true, true) => was_in_use(DOT_PATH),
        (false, true) if !was_in_use(DEFAULT_PATH) => true,
        (false, _) => repo.has_excluded(&dotted) || against_memory_dir(&repo.root).is_some(),
    };
    if is_dotted { dotted } else { usual }
}

impl Workspace {
    /// Returns the folder for files that the team is to commit. A personal `path` must not put them out of the others' sight.
    pub fn shared_folder(&self) -> RepoPath {
        let is_dotted = self.path == DOT_PATH || against_memory_dir(&self.repo.root).is_some();
        self.as_on_disk(if is_dotted { DOT_DIR } else { MEMORY_DIR })
    }

    /// Returns the folder of the memory index and the resume pointer, which are private.
    pub fn index_folder(&self) -> Result<RepoPath> {
        // No ignore file of ours can cover a file at the top, and the folder of a tracked handoff may be published.
        Ok(match self.settings.path.folder() {
            Some(folder) if folder == self.as_on_disk(MEMORY_DIR) => folder,
            Some(folder) if self.visibility()? != Visibility::Tracked => folder,
            _ => RepoPath::new(DOT_DIR),
        })
    }

    /// Returns the handoff, the index and the pointer, whether they exist or not, but for any that are the user's.
    pub fn private_notes(&self) -> Result<Vec<RepoPath>> {
        let repo = &self.repo;
        let mut paths = Vec::new();
        if !repo.in_index(&self.settings.path)? {
            paths.push(self.settings.path.clone());
        }
        let folder = self.index_folder()?;
        for path in [MEMORY_INDEX, RESUME_POINT].map(|name| folder.join(name)) {
            let is_the_users =
                repo.root.join(path.to_path()).exists() && !repo.is_ignored(&path)?;
            if !is_the_users && !repo.in_index(&path)? && !paths.contains(&path) {
                paths.push(path);
            }
        }
        Ok(paths)
    }
}
