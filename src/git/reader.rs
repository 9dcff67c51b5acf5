//! The reads that both gix and the `git` program answer. `Repo` says what each means.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::model::{Commit, Delta, Dirty, GitConfig, Head, ObjectId, RepoPath, Version};

/// One line of a ref's log.
#[derive(Clone, Debug, PartialEq)]
pub struct ReflogEntry {
    pub id: Option<ObjectId>,
    pub time: i64,
    pub message: String,
}

/// A local or remote branch, by its full name.
#[derive(Clone, Debug, PartialEq)]
pub struct BranchRef {
    pub name: String,
    pub tip: ObjectId,
}

impl BranchRef {
    /// Returns its name without `refs/heads/`, or without `refs/remotes/` and the remote.
    pub fn short_name(&self) -> &str {
        match self.name.strip_prefix("refs/remotes/") {
            Some(on_remote) => on_remote
                .split_once('/')
                .map_or(on_remote, |(_, name)| name),
            None => self.name.trim_start_matches("refs/heads/"),
        }
    }
}

/// A name and an address, as a commit has them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Person<'a> {
    pub name: &'a str,
    pub email: &'a str,
}

/// The name in the `filter` attribute of each path that has one.
pub type Filters = BTreeMap<RepoPath, String>;

/// Whether a scan of the work tree lists untracked files.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Untracked {
    List,
    Skip,
}

/// The questions about refs, which every reader must answer alike.
pub(super) trait RefReader {
    fn head(&self) -> Result<Head>;
    fn resolve(&self, name: &str) -> Result<Option<ObjectId>>;
    fn symbolic_target(&self, name: &str) -> Result<Option<String>>;
    fn branches(&self) -> Result<Vec<String>>;
    fn branch_refs(&self) -> Result<Vec<BranchRef>>;
    fn reflog_start(&self, name: &str, limit: usize) -> Result<Vec<ReflogEntry>>;
}

/// The other questions that gix and the program must answer alike.
pub(super) trait Reader {
    fn local_config(&self) -> Result<GitConfig>;
    fn folder_in(&self, commits: &[ObjectId], folder: &str) -> Result<Vec<Option<ObjectId>>>;
    fn upstream_ref(&self, branch: &str) -> Result<Option<String>>;
    fn commit(&self, id: &ObjectId) -> Result<Option<Commit>>;
    fn commits(&self, tips: &[ObjectId], hidden: &[ObjectId], limit: usize) -> Result<Vec<Commit>>;
    fn canonical_emails(&self, people: &[Person<'_>]) -> Result<Vec<String>>;
    fn merge_base(&self, one: &ObjectId, other: &ObjectId) -> Result<Option<ObjectId>>;
    fn ahead_behind(&self, tip: &ObjectId, base: &ObjectId) -> Result<[usize; 2]>;
    fn diff_trees(&self, old: Option<&ObjectId>, new: Option<&ObjectId>) -> Result<Vec<Delta>>;
    fn version_in(&self, tree: &ObjectId, path: &RepoPath) -> Result<Option<Version>>;
    fn blob(&self, id: &ObjectId, limit: u64) -> Result<Option<Vec<u8>>>;
    fn in_index(&self, path: &RepoPath) -> Result<bool>;
    fn unwatched_paths(&self) -> Result<Vec<RepoPath>>;
    fn is_ignored(&self, path: &RepoPath) -> Result<bool>;
    fn filters_of(&self, paths: &[&RepoPath]) -> Result<Filters>;
    /// `tree` is that of HEAD, which gix cannot always look up.
    fn status(&self, tree: Option<&ObjectId>, untracked: Untracked) -> Result<Vec<Dirty>>;
    fn hash_files(&self, paths: &[&RepoPath]) -> Result<Vec<ObjectId>>;
}

/// Git takes any number for a commit's date, and itself shows one that it cannot use as 1970.
pub(super) fn plausible_or_zero(seconds: i64) -> i64 {
    if crate::model::is_plausible(seconds) {
        seconds
    } else {
        0
    }
}
