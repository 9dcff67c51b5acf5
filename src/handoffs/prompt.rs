//! The line of `status --short`. Nothing is scanned, locked or written for it.

use anyhow::Result;

use super::HandoffCopy;
use super::work_file::WorkFile;
use crate::facts::branches;
use crate::git::{Location, Repo};
use crate::render::glance::Glance;
use crate::store::Store;
use crate::workspace::{Caller, Workspace};

/// Returns the line, which is empty if there is nothing to say or anything goes wrong.
pub fn line() -> String {
    if !Repo::is_named_by_the_environment() {
        let Some(Location { tree, common_dir }) = Location::here() else {
            return String::new();
        };
        let store = Store::new(&common_dir, &tree.git_dir);
        if !store.is_in_use() {
            return String::new();
        }
        if let Some(line) = store.prompt(&tree.git_dir, &tree.root) {
            return line;
        }
    }
    afresh().unwrap_or_default()
}

/// Reads the handoff, after an edit or a switch that no run has seen.
fn afresh() -> Result<String> {
    let workspace = Workspace::open(Repo::discover()?, Caller::Onlooker)?;
    let branch = workspace.repo.head()?.branch;
    let dir = workspace.store.branch_dir(branch.as_deref());
    let held = workspace.worktree().state();
    let is_this_branchs = match (&branch, &held.branch) {
        (Some(now), Some(then)) if now != then => {
            workspace.repo.branch_tip(then)?.is_none()
                && branches::former_names(&workspace.repo, now)?.contains(then)
        }
        (now, then) => now.is_none() || then.is_some(),
    };
    // Another work tree, or a command with `--branch`, may have changed the stored copy since.
    let is_behind = dir
        .info()
        .and_then(|info| info.writer)
        .is_some_and(|writer| writer != workspace.store.worktree);
    let mut copy = None;
    if is_this_branchs && !is_behind && held.accepted_paths.last() == Some(&workspace.path) {
        copy = WorkFile::read(&workspace.store, &workspace.file()?)?.map(|file| file.copy);
    }
    if copy.is_none() {
        copy = HandoffCopy::latest_on(&dir)?;
    }
    Ok(copy.map_or(String::new(), |copy| {
        Glance::for_a_prompt(&copy.document, &copy.state.unwrap_or_default().checks)
    }))
}
