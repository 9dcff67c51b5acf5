//! The work in flight in every clone on this machine. The clones are read side by side, and nothing is written in any.

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result};

use super::board::{self, Row};
use crate::git::{Repo, work_trees_of};
use crate::store::clones::{self, KnownClone};
use crate::workspace::{Caller, Workspace};

/// One clone's branches, or why they could not be read.
pub struct CloneBoard {
    /// Its main work tree, or for lack of one its git directory.
    pub path: PathBuf,
    pub has_remote: bool,
    pub user: Option<String>,
    pub rows: Result<Vec<Row>>,
}

/// Reads every remembered clone, and returns them by path.
pub fn gather() -> Vec<CloneBoard> {
    let known = clones::all();
    let workers = std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(known.len());
    let waiting = Mutex::new(known.iter());
    let next = || waiting.lock().ok()?.next();
    let mut boards: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..workers)
            .map(|_| scope.spawn(|| std::iter::from_fn(next).map(read).collect::<Vec<_>>()))
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_default())
            .collect()
    });
    boards.sort_by(|one, other| one.path.cmp(&other.path));
    boards
}

fn read(clone: &KnownClone) -> CloneBoard {
    let trees = work_trees_of(&clone.common_dir, clone.main.as_deref());
    let main = trees
        .first()
        .filter(|tree| tree.git_dir == clone.common_dir);
    let workspace = trees
        .first()
        .context("it has no work tree")
        .and_then(|tree| Workspace::open(Repo::open_other(&tree.root)?, Caller::Onlooker));
    CloneBoard {
        path: main.map_or(&clone.common_dir, |tree| &tree.root).clone(),
        has_remote: workspace.as_ref().is_ok_and(Workspace::has_remote),
        user: workspace
            .as_ref()
            .ok()
            .and_then(|workspace| workspace.project().user_name()),
        rows: workspace.and_then(|workspace| board::gather(&workspace)),
    }
}
