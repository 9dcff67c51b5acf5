//! Jujutsu beside git. It keeps HEAD detached at the parent of its working copy, and its bookmarks as git's branches.
//!
//! `jj` itself is never run: a `.jj` folder can come with a repository's files, and its settings can name programs.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail};
use bstr::ByteSlice;

use super::repo::Repo;
use crate::model::{ObjectId, Problem};

/// Commits between the working copy and a bookmark.
const MAX_DISTANCE: usize = 1000;

fn is_workspace(folder: &Path) -> bool {
    folder.join(".jj/working_copy").is_dir()
}

/// Refuses a folder in a jj workspace that is not also the git work tree at `root`.
pub(super) fn refuse_other_workspace(folder: &Path, root: Option<&Path>) -> Result<()> {
    let mut inner = folder
        .ancestors()
        .take_while(|above| Some(*above) != root && !above.join(".git").exists());
    if inner.any(is_workspace) {
        bail!(
            Problem::trouble("this jj workspace has no git work tree, and a handoff needs one")
                .hint("run this in a colocated workspace; `jj git colocation enable` makes the main one that")
        );
    }
    Ok(())
}

impl Repo {
    /// Tells whether jj shares this work tree.
    pub fn is_jj(&self) -> bool {
        is_workspace(&self.root)
    }

    /// Returns the bookmark on the working copy, or else the branch that HEAD names, or else the nearest bookmark below.
    pub(super) fn current_bookmark(
        &self,
        attached: Option<&str>,
        head: &ObjectId,
    ) -> Result<Option<String>> {
        // jj leaves HEAD attached until it has to move it. After a `git switch`, its own record is out of date.
        let state = self.root.join(".jj/working_copy/tree_state");
        let modified = |file: &Path| file.metadata().and_then(|found| found.modified()).ok();
        if attached.is_some() && modified(&self.git_dir.join("HEAD")) >= modified(&state) {
            return Ok(attached.map(str::to_owned));
        }
        // Of all the children of HEAD, the working copy is the one whose tree jj has checked out.
        let checked_out = std::fs::read(state).unwrap_or_default();
        let mut bookmarks = self.bookmarks()?;
        let mut on_top = Vec::new();
        for (tip, names) in &bookmarks {
            if let Some(commit) = self.commit(tip)?
                && commit.parents.first() == Some(head)
                && checked_out.contains_str(
                    gix::ObjectId::from_hex(commit.tree.as_str().as_bytes())?.as_bytes(),
                )
            {
                on_top.extend(names.iter().cloned());
            }
        }
        Ok(match likeliest(on_top).or(attached.map(str::to_owned)) {
            Some(name) => Some(name),
            None => self.first_of(&mut bookmarks, head)?,
        })
    }

    /// Returns the remote's copy of a bookmark. jj keeps what a bookmark tracks to itself.
    pub fn remote_bookmark(&self, name: &str) -> Result<Option<String>> {
        for remote in self.remotes() {
            let reference = format!("refs/remotes/{remote}/{name}");
            if self.resolve(&reference)?.is_some() {
                return Ok(Some(reference));
            }
        }
        Ok(None)
    }

    /// Returns the nearest other bookmark at or below a commit, which a new one counts as cut from.
    pub fn bookmark_below(&self, branch: &str, tip: &ObjectId) -> Result<Option<String>> {
        let mut bookmarks = self.bookmarks()?;
        bookmarks
            .values_mut()
            .for_each(|names| names.retain(|name| name != branch));
        self.first_of(&mut bookmarks, tip)
    }

    fn bookmarks(&self) -> Result<HashMap<ObjectId, Vec<String>>> {
        let mut by_tip: HashMap<_, Vec<_>> = HashMap::new();
        let local = self.branches()?;
        // A teammate's bookmark is only on the remote until it is tracked.
        for branch in self.all_branches()? {
            let name = branch.short_name().to_owned();
            if branch.name.starts_with("refs/heads/") || name != "HEAD" && !local.contains(&name) {
                by_tip.entry(branch.tip).or_default().push(name);
            }
        }
        Ok(by_tip)
    }

    fn first_of(
        &self,
        bookmarks: &mut HashMap<ObjectId, Vec<String>>,
        tip: &ObjectId,
    ) -> Result<Option<String>> {
        let mut at = tip.clone();
        for _ in 0..MAX_DISTANCE {
            if let Some(name) = bookmarks.remove(&at).and_then(likeliest) {
                return Ok(Some(name));
            }
            match self
                .commit(&at)?
                .and_then(|commit| commit.parents.into_iter().next())
            {
                Some(parent) => at = parent,
                None => break,
            }
        }
        Ok(None)
    }
}

/// Of several bookmarks on one commit, the work is for the one that is not the trunk.
fn likeliest(names: Vec<String>) -> Option<String> {
    names.into_iter().min_by_key(|name| {
        (
            ["main", "master", "trunk"].contains(&name.as_str()),
            name.clone(),
        )
    })
}
