//! Finds a clone's work trees, and the current one, from the files that git keeps of them. No repository is opened.

use std::fs;
use std::path::{Path, PathBuf};

use super::repo::Repo;

/// One work tree that is on the disk.
#[derive(Clone, PartialEq)]
pub struct WorkTree {
    pub root: PathBuf,
    pub git_dir: PathBuf,
}

/// The work tree that the current folder is in.
pub struct Location {
    pub tree: WorkTree,
    pub common_dir: PathBuf,
}

/// Follows one of git's files that hold a path.
fn named_in(folder: &Path, file: &str) -> Option<PathBuf> {
    let path = gix::discover::path::from_plain_file(&folder.join(file))?.ok()?;
    dunce::canonicalize(folder.join(path)).ok()
}

impl Location {
    /// Returns `None` outside a work tree. The environment is not asked.
    pub fn here() -> Option<Self> {
        let (found, _) = gix::discover::upwards(Path::new(".")).ok()?;
        let (git_dir, root) = found.into_repository_and_work_tree_directories();
        let git_dir = dunce::canonicalize(git_dir).ok()?;
        Some(Self {
            common_dir: named_in(&git_dir, "commondir").unwrap_or_else(|| git_dir.clone()),
            tree: WorkTree {
                root: dunce::canonicalize(root?).ok()?,
                git_dir,
            },
        })
    }
}

/// Returns the work trees of the clone with this git directory, the main one first. Git does not record where that is,
/// so `main` names it for a git directory that is not its `.git`.
pub fn work_trees_of(common_dir: &Path, main: Option<&Path>) -> Vec<WorkTree> {
    let above = common_dir.parent().filter(|_| common_dir.ends_with(".git"));
    let main = main.or(above).filter(|root| root.join(".git").exists());
    let mut trees = Vec::from_iter(main.map(|root| WorkTree {
        root: root.to_owned(),
        git_dir: common_dir.to_owned(),
    }));
    let linked = fs::read_dir(common_dir.join("worktrees"))
        .into_iter()
        .flatten()
        .flatten();
    let mut linked: Vec<_> = linked.map(|entry| entry.path()).collect();
    linked.sort();
    for git_dir in linked {
        // One whose folder was deleted stays listed until git prunes it.
        if let Some(root) = named_in(&git_dir, "gitdir")
            .as_deref()
            .and_then(Path::parent)
        {
            trees.push(WorkTree {
                root: root.to_owned(),
                git_dir,
            });
        }
    }
    trees
}

impl Repo {
    /// Returns the clone's other work trees.
    pub fn other_work_trees(&self) -> Vec<WorkTree> {
        let mut trees = work_trees_of(&self.common_dir, None);
        trees.retain(|tree| tree.git_dir != self.git_dir);
        trees
    }
}
