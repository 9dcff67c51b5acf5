//! Questions about a repository that are put together from its basic reads.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::index_file;
use super::program::records;
use super::reader::{BranchRef, ReflogEntry};
use super::repo::Repo;
use crate::model::{Commit, Delta, ObjectId, Operation, RepoPath};

/// A work tree and its branch.
pub struct Checkout {
    pub root: PathBuf,
    pub branch: String,
}

impl Repo {
    /// Returns a commit's tree, if there is a commit and it is in this clone.
    pub fn tree_of(&self, commit: Option<&ObjectId>) -> Result<Option<ObjectId>> {
        let Some(id) = commit else { return Ok(None) };
        Ok(self.commit(id)?.map(|commit| commit.tree))
    }

    /// Returns what a commit changed against its first parent.
    pub fn changes_of(&self, commit: &Commit) -> Result<Vec<Delta>> {
        if self.is_an_edge(commit) {
            bail!(
                "this shallow clone lacks the commit before {}",
                commit.id.short()
            );
        }
        if let Some((id, changes)) = &*self.last_changes.borrow()
            && *id == commit.id
        {
            return Ok(changes.clone());
        }
        let before = self.tree_of(commit.parents.first())?;
        let changes = self.diff_trees(before.as_ref(), Some(&commit.tree))?;
        self.last_changes
            .replace(Some((commit.id.clone(), changes.clone())));
        Ok(changes)
    }

    /// Tells whether a commit has a file at a path.
    pub fn commit_has(&self, commit: Option<&ObjectId>, path: &RepoPath) -> Result<bool> {
        let Some(tree) = self.tree_of(commit)? else {
            return Ok(false);
        };
        Ok(self.version_in(&tree, path)?.is_some())
    }

    /// Tells whether `ancestor` is in this clone and part of the history of `tip`.
    pub fn is_ancestor(&self, ancestor: &ObjectId, tip: &ObjectId) -> Result<bool> {
        if ancestor == tip {
            return Ok(true);
        }
        Ok(self.commit(ancestor)?.is_some()
            && self.merge_base(ancestor, tip)?.as_ref() == Some(ancestor))
    }

    /// Returns a ref's log, oldest first.
    pub fn reflog(&self, name: &str) -> Result<Vec<ReflogEntry>> {
        self.reflog_start(name, usize::MAX)
    }

    /// Returns a local branch's log, oldest first.
    pub fn branch_log(&self, branch: &str) -> Result<Vec<ReflogEntry>> {
        self.reflog(&format!("refs/heads/{branch}"))
    }

    /// Tells whether a remote of this name is configured.
    pub fn has_remote_named(&self, name: &str) -> bool {
        self.config().get(&format!("remote.{name}.url")).is_some()
    }

    /// Returns the commit of a local branch.
    pub fn branch_tip(&self, branch: &str) -> Result<Option<ObjectId>> {
        self.resolve(&format!("refs/heads/{branch}"))
    }

    /// Returns the local and remote branches whose history lacks a commit.
    pub fn branches_lacking(&self, commit: &ObjectId) -> Result<Vec<BranchRef>> {
        self.program
            .branch_refs_with(&[&format!("--no-contains={commit}")])
    }

    fn list_work_trees(&self) -> Result<Vec<u8>> {
        self.git(&["worktree", "list", "--porcelain", "-z"]).bytes()
    }

    /// Returns the top folder of each of the clone's work trees.
    pub(super) fn work_tree_roots(&self) -> Result<Vec<PathBuf>> {
        let listed = self.list_work_trees()?;
        let paths = records(&listed).filter_map(|record| record.strip_prefix(b"worktree "));
        Ok(paths.map(|path| RepoPath::new(path).to_path()).collect())
    }

    /// Returns the work trees that have a branch checked out, the main one first.
    pub fn checkouts(&self) -> Result<Vec<Checkout>> {
        let listed = self.list_work_trees()?;
        let mut checkouts = Vec::new();
        let mut root = PathBuf::new();
        for record in records(&listed) {
            if let Some(path) = record.strip_prefix(b"worktree ") {
                root = RepoPath::new(path).to_path();
            } else if let Some(branch) = record.strip_prefix(b"branch refs/heads/") {
                checkouts.push(Checkout {
                    root: root.clone(),
                    branch: String::from_utf8_lossy(branch).into_owned(),
                });
            }
        }
        Ok(checkouts)
    }

    /// Tells whether HEAD or the index has a path.
    pub fn is_tracked(&self, path: &RepoPath) -> Result<bool> {
        if self.commit_has(self.head()?.commit.as_ref(), path)? {
            return Ok(true);
        }
        Ok(!index_file::certainly_lacks(&self.git_dir, path) && self.in_index(path)?)
    }

    /// Returns the git command that has stopped halfway, if one has.
    pub fn operation(&self) -> Result<Option<Operation>> {
        const FILES: [(&str, Operation); 5] = [
            ("rebase-merge", Operation::Rebase),
            ("rebase-apply/applying", Operation::Am),
            ("rebase-apply", Operation::Rebase),
            ("MERGE_HEAD", Operation::Merge),
            ("BISECT_LOG", Operation::Bisect),
        ];
        const REFS: [(&str, Operation); 2] = [
            ("CHERRY_PICK_HEAD", Operation::CherryPick),
            ("REVERT_HEAD", Operation::Revert),
        ];
        for (name, operation) in FILES.into_iter().chain(REFS) {
            if self.git_dir.join(name).exists() {
                return Ok(Some(operation));
            }
        }
        // Reftable has no file for a ref. Git writes the message before either, and looking for that starts no process.
        if self.reftable.is_some() && self.git_dir.join("MERGE_MSG").exists() {
            for (name, operation) in REFS {
                if self.resolve(name)?.is_some() {
                    return Ok(Some(operation));
                }
            }
        }
        Ok(None)
    }

    /// Returns the branch that a stopped rebase or a bisection will go back to.
    pub fn branch_in_operation(&self) -> Option<String> {
        let names = [
            "rebase-merge/head-name",
            "rebase-apply/head-name",
            "BISECT_START",
        ];
        let text = names
            .iter()
            .find_map(|name| std::fs::read_to_string(self.git_dir.join(name)).ok())?;
        let branch = text.trim_end().trim_start_matches("refs/heads/");
        (super::is_branch_name(branch) && self.branch_tip(branch).ok()?.is_some())
            .then(|| branch.to_owned())
    }

    /// Returns the rights to read and write that `core.sharedRepository` gives the group and others.
    pub fn shared_rights(&self) -> Option<u32> {
        const KEY: &str = "core.sharedRepository";
        match self.config().get(KEY)?.to_lowercase().as_str() {
            "all" | "world" | "everybody" | "2" => Some(0o064),
            "group" | "1" => Some(0o060),
            mode if mode.len() > 2 && mode.starts_with('0') => {
                Some(u32::from_str_radix(mode, 8).ok()? & 0o066)
            }
            _ => self.config().boolean(KEY)?.then_some(0o060),
        }
    }

    /// Returns the names of the remotes, sorted.
    pub fn remotes(&self) -> Vec<&str> {
        let keys = self.config().entries().map(|(key, _)| key);
        let mut names: Vec<_> = keys
            .filter_map(|key| Some(key.strip_prefix("remote.")?.rsplit_once('.')?.0))
            .collect();
        names.sort_unstable();
        names.dedup();
        // A global setting such as `remote.origin.prune` makes no remote.
        names.retain(|name| {
            ["url", "pushurl", "vcs"]
                .iter()
                .any(|key| self.config().get(&format!("remote.{name}.{key}")).is_some())
        });
        names
    }

    /// Tells whether git has set uncommitted work aside and will put it back after the hook.
    pub fn holds_autostash(&self) -> bool {
        [
            "rebase-merge/autostash",
            "rebase-apply/autostash",
            "MERGE_AUTOSTASH",
        ]
        .iter()
        .any(|name| self.git_dir.join(name).exists())
    }

    /// Tells whether one of the newest stashes has taken this ignored file, as `git stash --all` does.
    pub fn is_stashed(&self, path: &RepoPath) -> Result<bool> {
        for id in self
            .reflog("refs/stash")?
            .into_iter()
            .rev()
            .take(10)
            .filter_map(|entry| entry.id)
        {
            let Some(stash) = self.commit(&id)? else {
                continue;
            };
            // The third parent holds the untracked files.
            if self.commit_has(stash.parents.get(2), path)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns the newest commit of a history that changed a file.
    pub fn last_change(&self, tip: &ObjectId, path: &RepoPath) -> Result<Option<Commit>> {
        let found = self.read_history(
            self.git(&["rev-list", "-1", tip.as_str(), "--"])
                .paths([path]),
        )?;
        match ObjectId::parse(String::from_utf8_lossy(&found).trim_end()) {
            Some(id) => self.commit(&id),
            None => Ok(None),
        }
    }

    /// Returns a path as git tracks it, where the file system ignores letter case and how accents are composed.
    pub fn as_tracked(&self, path: RepoPath) -> Result<RepoPath> {
        if self.config().boolean("core.ignoreCase") != Some(true) || self.in_index(&path)? {
            return Ok(path);
        }
        let plain =
            |path: &RepoPath| gix::utils::str::precompose(path.to_string().into()).to_lowercase();
        let wanted = plain(&path);
        Ok(self
            .tracked_paths()?
            .into_iter()
            .find(|tracked| plain(tracked) == wanted)
            .unwrap_or(path))
    }

    /// Returns every path in the index.
    pub fn tracked_paths(&self) -> Result<Vec<RepoPath>> {
        let listed = self.git(&["ls-files", "-z"]).bytes()?;
        Ok(records(&listed).map(RepoPath::new).collect())
    }

    /// Returns the newest commit of HEAD's history that removed each of the paths, if any did.
    pub fn removals(&self, paths: &[RepoPath]) -> Result<HashMap<RepoPath, ObjectId>> {
        let mut removals = HashMap::new();
        if paths.is_empty() || self.head()?.commit.is_none() {
            return Ok(removals);
        }
        let args = [
            "log",
            "-z",
            "--format=%H",
            "--name-only",
            "--no-renames",
            "--diff-filter=D",
            "HEAD",
            "--",
        ];
        let output = self.read_history(self.git(&args).paths(paths))?;
        let mut commit = None;
        for record in records(&output) {
            let record = record.strip_prefix(b"\n").unwrap_or(record);
            if let Some(id) = ObjectId::parse(&String::from_utf8_lossy(record)) {
                commit = Some(id);
            } else if let Some(id) = &commit {
                removals
                    .entry(RepoPath::new(record))
                    .or_insert_with(|| id.clone());
            }
        }
        Ok(removals)
    }
}
