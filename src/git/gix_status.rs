//! What `git status` would list, put together from gix's two comparisons.
//!
//! gix's own `status` reads HEAD, which it cannot do under reftable, and always compares the index with HEAD's tree.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use bstr::BStr;
use gix::diff::index::ChangeRef as Staged;
use gix::dir::walk::EmissionMode;
use gix::status::index_worktree::{self, BuiltinSubmoduleStatus};
use gix::status::plumbing::index_as_worktree::EntryStatus;
use gix::status::plumbing::index_as_worktree::traits::{FastEq, SubmoduleStatus};
use gix::status::plumbing::index_as_worktree_with_renames::Recorder;
use gix::status::tree_index::TrackRenames;

use super::gix_ids::version;
use super::reader::Untracked;
use crate::model::{Dirty, RepoPath};

/// Covers the whole tree from any subfolder.
const EVERYTHING: [&str; 1] = [":/"];

/// Returns the dirty paths in order. `tree` is that of HEAD.
pub(super) fn dirty_paths(
    repo: &gix::Repository,
    tree: &gix::oid,
    untracked: Untracked,
) -> Result<Vec<Dirty>> {
    let index = repo.index_or_empty()?;
    let mut dirty = BTreeMap::new();
    // After a commit, the index itself records that it holds this tree.
    let holds_the_tree = index
        .tree()
        .is_some_and(|root| root.num_entries.is_some() && root.id == tree);
    if !holds_the_tree {
        let source = gix::worktree::stack::state::attributes::Source::IdMapping;
        let mut everything = repo.pathspec(false, EVERYTHING, false, &index, source)?;
        repo.tree_index_status(
            tree,
            &index,
            Some(&mut everything),
            TrackRenames::Disabled,
            |change, _, _| {
                record_staged(entry_at(&mut dirty, change.location()), &change);
                Ok(ControlFlow::Continue(()))
            },
        )?;
    }

    let walk = repo
        .dirwalk_options()?
        .emit_untracked(EmissionMode::Matching);
    let options = index_worktree::Options {
        dirwalk_options: (untracked == Untracked::List).then_some(walk),
        ..Default::default()
    };
    let mut found = Recorder::default();
    repo.index_worktree_status(
        &index,
        EVERYTHING,
        &mut found,
        FastEq,
        Submodules::of(repo, &index)?,
        &mut gix::progress::Discard,
        &AtomicBool::new(false),
        options,
    )?;
    for change in found.records.into_iter().map(index_worktree::Item::from) {
        if change.summary().is_some() {
            record_unstaged(entry_at(&mut dirty, change.rela_path()), change);
        }
    }
    Ok(dirty.into_values().collect())
}

/// Looks into submodules, if there are any. Setting that up reads HEAD.
#[derive(Clone)]
struct Submodules(Option<BuiltinSubmoduleStatus>);

impl Submodules {
    fn of(repo: &gix::Repository, index: &gix::index::State) -> Result<Self> {
        let mut entries = index.entries().iter();
        if !entries.any(|entry| entry.mode.is_submodule()) {
            return Ok(Self(None));
        }
        let status = BuiltinSubmoduleStatus::new(repo.clone().into_sync(), Default::default())?;
        Ok(Self(Some(status)))
    }
}

impl SubmoduleStatus for Submodules {
    type Output = gix::submodule::Status;

    fn status(
        &mut self,
        entry: &gix::index::Entry,
        path: &BStr,
    ) -> gix::Result<Option<Self::Output>> {
        match &mut self.0 {
            Some(submodules) => submodules.status(entry, path),
            None => Ok(None),
        }
    }
}

fn entry_at<'a>(dirty: &'a mut BTreeMap<RepoPath, Dirty>, path: &BStr) -> &'a mut Dirty {
    let path = RepoPath::new(path);
    dirty.entry(path.clone()).or_insert(Dirty {
        path,
        ..Dirty::default()
    })
}

fn record_staged(entry: &mut Dirty, change: &Staged<'_, '_>) {
    entry.staged = true;
    (entry.in_head, entry.in_index) = match change {
        Staged::Deletion { entry_mode, id, .. } => (version(entry_mode.bits(), id), None),
        Staged::Modification {
            previous_entry_mode,
            previous_id,
            entry_mode,
            id,
            ..
        } => (
            version(previous_entry_mode.bits(), previous_id),
            version(entry_mode.bits(), id),
        ),
        Staged::Addition { entry_mode, id, .. } | Staged::Rewrite { entry_mode, id, .. } => {
            (None, version(entry_mode.bits(), id))
        }
    };
}

fn record_unstaged(dirty: &mut Dirty, change: index_worktree::Item) {
    let index_worktree::Item::Modification { entry, status, .. } = change else {
        dirty.untracked = true;
        return;
    };
    match status {
        EntryStatus::Conflict { entries, .. } => {
            let in_head = entries[1]
                .as_ref()
                .and_then(|ours| version(ours.mode.bits(), &ours.id));
            *dirty = Dirty {
                path: dirty.path.clone(),
                in_head,
                conflicted: true,
                ..Dirty::default()
            };
        }
        EntryStatus::IntentToAdd => dirty.unstaged = true,
        _ => {
            dirty.unstaged = true;
            if !dirty.staged {
                dirty.in_head = version(entry.mode.bits(), &entry.id);
                dirty.in_index = dirty.in_head.clone();
            }
        }
    }
}
