//! The committed handoffs that are on other branches, and not in this work tree.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::Result;

use super::committed::Age;
use super::{HandoffCopy, committed};
use crate::git::Repo;
use crate::model::{Delta, MAX_HANDOFF_BYTES, ObjectId};

/// Of each branch. Names hold local times, so the newest may not sort last.
const MAX_READ: usize = 10;

/// A branch's newest handoff among them.
pub struct OnOtherBranch {
    /// From the top of the work tree.
    pub path: String,
    pub age: Age,
    pub bytes: Vec<u8>,
}

impl OnOtherBranch {
    /// Decodes it.
    pub fn read(&self) -> Result<HandoffCopy> {
        HandoffCopy::decode(Path::new(&self.path), &self.bytes)
    }
}

/// Looks on every local and remote-tracking branch. The result is by the branch that each was written on.
pub fn by_branch(repo: &Repo) -> Result<BTreeMap<String, OnOtherBranch>> {
    let Some(head) = repo.head()?.commit else {
        return Ok(BTreeMap::new());
    };
    let mut tips = vec![head];
    tips.extend(repo.all_branches()?.into_iter().map(|branch| branch.tip));
    let mut newest = BTreeMap::new();
    for path in committed::folders() {
        look_in(repo, &tips, &path, &mut newest)?;
    }
    Ok(newest)
}

/// Adds what the other tips have in one folder, and the first tip lacks.
fn look_in(
    repo: &Repo,
    tips: &[ObjectId],
    path: &str,
    newest: &mut BTreeMap<String, OnOtherBranch>,
) -> Result<()> {
    // A partial clone may lack trees and files.
    let mut folders = repo.folder_in(tips, path).unwrap_or_default().into_iter();
    let here = folders.next().flatten();
    let mut seen = HashSet::new();
    for folder in folders.flatten() {
        if !seen.insert(folder.clone()) {
            continue;
        }
        let mut added = repo.diff_trees(here.as_ref(), Some(&folder))?;
        added.retain(|delta| delta.old.is_none());
        added.sort_by(|one, other| other.path.cmp(&one.path));
        for delta in added.iter().take(MAX_READ) {
            if delta
                .new
                .as_ref()
                .is_some_and(|file| seen.insert(file.id.clone()))
                && let Some((branch, found)) = read(repo, path, delta)
                && newest
                    .get(&branch)
                    .is_none_or(|held| found.age.is_after(repo, &held.age))
            {
                newest.insert(branch, found);
            }
        }
    }
    Ok(())
}

/// Passes over what is no finalized handoff, such as an encrypted file.
fn read(repo: &Repo, folder: &str, added: &Delta) -> Option<(String, OnOtherBranch)> {
    let path = format!("{folder}/{}", added.path);
    let bytes = repo
        .blob(&added.new.as_ref()?.id, MAX_HANDOFF_BYTES)
        .ok()??;
    let state = HandoffCopy::decode(Path::new(&path), &bytes).ok()?.state?;
    let finalized = state.finalized?;
    let age = Age {
        date: finalized.at,
        head: finalized.head,
    };
    Some((state.branch?, OnOtherBranch { path, age, bytes }))
}
