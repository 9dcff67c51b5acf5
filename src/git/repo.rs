//! An open repository. Each read goes to gix first, and to the `git` program if gix fails.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;

use anyhow::Result;

use super::gix_reader::{self, GixReader};
use super::program::Git;
use super::program_reader::ProgramReader;
use super::reader::{BranchRef, Filters, Person, Reader, RefReader, ReflogEntry, Untracked};
use super::reftable::Reftable;
use super::{index_file, trace};
use crate::model::{Commit, Delta, Dirty, GitConfig, Head, ObjectId, RepoPath, Version};

/// A repository with a work tree.
pub struct Repo {
    /// The top of the work tree.
    pub root: PathBuf,
    pub git_dir: PathBuf,
    /// The git directory that all work trees share.
    pub common_dir: PathBuf,
    pub(super) gix: Option<GixReader>,
    pub(super) program: ProgramReader,
    /// Set if the refs are in a format that gix cannot read.
    pub(super) reftable: Option<Reftable>,
    pub(super) config: GitConfig,
    /// The last blob that could not be read. Many callers go on without one, and the user must still hear of it.
    pub(super) unreadable: Cell<Option<ObjectId>>,
    /// This is a partial clone, and a command is running in it.
    pub(super) may_fetch: bool,
    /// The commit that `changes_of` last answered for. Several parts of a hook ask about the new one.
    pub(super) last_changes: RefCell<Option<(ObjectId, Vec<Delta>)>>,
    /// HEAD as git has it, and as it counts. Working out the second may take a look at every branch.
    pub(super) last_head: RefCell<Option<[Head; 2]>>,
    /// All branches, kept until this run starts a git command, which may move one.
    pub(super) last_branches: RefCell<Option<Vec<BranchRef>>>,
}

fn or_else_git<T>(
    name: &str,
    from_gix: Option<Result<T>>,
    ask_git: impl FnOnce() -> Result<T>,
) -> Result<T> {
    match from_gix {
        Some(Ok(answer)) => return Ok(answer),
        Some(Err(error)) => trace::event(|| format!("gix left {name} to git: {error:#}")),
        None => {}
    }
    ask_git()
}

impl Repo {
    fn read<T>(&self, name: &str, ask: impl Fn(&dyn Reader) -> Result<T>) -> Result<T> {
        or_else_git(name, self.gix.as_ref().map(|gix| ask(gix)), || {
            ask(&self.program)
        })
    }

    fn read_refs<T>(&self, name: &str, ask: impl Fn(&dyn RefReader) -> Result<T>) -> Result<T> {
        match &self.reftable {
            Some(reftable) => ask(reftable),
            None => or_else_git(name, self.gix.as_ref().map(|gix| ask(gix)), || {
                ask(&self.program)
            }),
        }
    }

    /// As `read`, unless git would scan faster: gix uses neither fsmonitor nor the untracked cache. Nor does it
    /// look at a file that has appeared outside a sparse checkout.
    fn scan<T>(&self, name: &str, ask: impl Fn(&dyn Reader) -> Result<T>) -> Result<T> {
        let is_on = |key| self.config.boolean(key) == Some(true);
        if self.is_large() || is_on("core.fsmonitor") || is_on("core.sparseCheckout") {
            trace::event(|| {
                format!("gix left {name} to git: the tree is large, sparse or has fsmonitor")
            });
            return ask(&self.program);
        }
        self.read(name, ask)
    }

    /// Starts a `git` command in this repository.
    pub fn git(&self, args: &[&str]) -> Git {
        self.last_branches.take();
        self.program.git(args)
    }

    /// Returns git's configuration as it was when the repository was opened.
    pub fn config(&self) -> &GitConfig {
        &self.config
    }

    /// Tells whether this work tree was added to the clone with `git worktree add`.
    pub fn is_linked(&self) -> bool {
        self.git_dir != self.common_dir
    }

    /// Tells whether a scan of the work tree would be felt in a commit.
    pub fn is_large(&self) -> bool {
        index_file::is_large(&self.git_dir)
    }

    /// Returns the current branch and commit. Under jj, the nearest bookmark is the branch.
    pub fn head(&self) -> Result<Head> {
        let raw = self.read_refs("head", |reader| reader.head())?;
        if let Some([before, head]) = &*self.last_head.borrow()
            && *before == raw
        {
            return Ok(head.clone());
        }
        let branch = match (&raw.branch, &raw.commit) {
            (attached, Some(commit)) if self.is_jj() && self.operation()?.is_none() => {
                self.current_bookmark(attached.as_deref(), commit)?
            }
            (Some(branch), Some(_)) if self.config.boolean("core.ignoreCase") == Some(true) => {
                Some(self.as_listed(branch)?)
            }
            (branch, _) => branch.clone(),
        };
        let head = Head {
            branch,
            commit: raw.commit.clone(),
        };
        self.last_head.replace(Some([raw, head.clone()]));
        Ok(head)
    }

    /// Where letter case is ignored, `git switch Feature` opens the branch `feature`, and HEAD keeps what was typed.
    fn as_listed(&self, branch: &str) -> Result<String> {
        let mut alike = self.branches()?;
        alike.retain(|name| name.to_lowercase() == branch.to_lowercase());
        Ok(match &alike[..] {
            [only] => only.clone(),
            _ => branch.to_owned(),
        })
    }

    /// Returns the commit that a full ref name points at.
    pub fn resolve(&self, name: &str) -> Result<Option<ObjectId>> {
        self.read_refs("resolve", |reader| reader.resolve(name))
    }

    /// Returns the full name that a symbolic ref points at.
    pub fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        self.read_refs("symbolic_target", |reader| reader.symbolic_target(name))
    }

    /// Returns the names of the local branches.
    pub fn branches(&self) -> Result<Vec<String>> {
        self.read_refs("branches", |reader| reader.branches())
    }

    /// Returns the full name of a branch's upstream ref, which may no longer exist.
    pub fn upstream_ref(&self, branch: &str) -> Result<Option<String>> {
        self.read("upstream_ref", |reader| reader.upstream_ref(branch))
    }

    /// Returns the oldest `limit` entries of a ref's log.
    pub fn reflog_start(&self, name: &str, limit: usize) -> Result<Vec<ReflogEntry>> {
        self.read_refs("reflog_start", |reader| reader.reflog_start(name, limit))
    }

    /// Returns `None` for a commit that is not in this clone, and an error for one that cannot be read.
    pub fn commit(&self, id: &ObjectId) -> Result<Option<Commit>> {
        self.read("commit", |reader| reader.commit(id))
    }

    /// Returns up to `limit` commits that `tip` reaches and `hidden` do not, newest first.
    pub fn commits(
        &self,
        tip: &ObjectId,
        hidden: &[ObjectId],
        limit: usize,
    ) -> Result<Vec<Commit>> {
        self.commits_of_all(std::slice::from_ref(tip), hidden, limit)
    }

    /// As `commits`, for those that any of several tips reaches.
    pub fn commits_of_all(
        &self,
        tips: &[ObjectId],
        hidden: &[ObjectId],
        limit: usize,
    ) -> Result<Vec<Commit>> {
        if tips.is_empty() {
            return Ok(Vec::new());
        }
        self.read("commits", |reader| reader.commits(tips, hidden, limit))
    }

    /// Returns the local and remote branches.
    pub fn all_branches(&self) -> Result<Vec<BranchRef>> {
        let all = match self.last_branches.take() {
            Some(all) => all,
            None => self.read_refs("branch_refs", |reader| reader.branch_refs())?,
        };
        self.last_branches.replace(Some(all.clone()));
        Ok(all)
    }

    /// Returns the clone's own configuration as it is now.
    pub(super) fn local_config(&self) -> Result<GitConfig> {
        self.read("local_config", |reader| reader.local_config())
    }

    /// Returns the tree of a folder in each commit, in their order.
    pub fn folder_in(&self, commits: &[ObjectId], folder: &str) -> Result<Vec<Option<ObjectId>>> {
        self.read("folder_in", |reader| reader.folder_in(commits, folder))
    }

    /// Returns each person's address as `.mailmap` has it.
    pub fn canonical_emails(&self, people: &[Person<'_>]) -> Result<Vec<String>> {
        self.read("canonical_emails", |reader| reader.canonical_emails(people))
    }

    /// Returns the newest commit that both reach.
    pub fn merge_base(&self, one: &ObjectId, other: &ObjectId) -> Result<Option<ObjectId>> {
        self.read("merge_base", |reader| reader.merge_base(one, other))
    }

    /// Counts the commits that only `tip` has, and those that only `base` has.
    pub fn ahead_behind(&self, tip: &ObjectId, base: &ObjectId) -> Result<[usize; 2]> {
        self.read("ahead_behind", |reader| reader.ahead_behind(tip, base))
    }

    /// Compares two trees file by file, in path order. `None` is the empty tree.
    pub fn diff_trees(&self, old: Option<&ObjectId>, new: Option<&ObjectId>) -> Result<Vec<Delta>> {
        self.read("diff_trees", |reader| reader.diff_trees(old, new))
            .map_err(|error| match self.is_partial() {
                true => anyhow::anyhow!("this partial clone lacks the files of some commits"),
                false => error,
            })
    }

    /// Returns the file that a tree has at a path.
    pub fn version_in(&self, tree: &ObjectId, path: &RepoPath) -> Result<Option<Version>> {
        self.read("version_in", |reader| reader.version_in(tree, path))
    }

    /// Returns `None` for a blob over `limit` bytes or not in this clone.
    pub fn blob(&self, id: &ObjectId, limit: u64) -> Result<Option<Vec<u8>>> {
        self.read("blob", |reader| reader.blob(id, limit))
            .inspect_err(|_| self.unreadable.set(Some(id.clone())))
    }

    /// Takes the blob that `blob` last failed on, if it is here. A partial clone fails on those that it lacks too.
    pub fn take_damaged(&self) -> Option<ObjectId> {
        let id = self.unreadable.take()?;
        let is_here = self.git(&["cat-file", "-e", id.as_str()]).run().is_ok();
        is_here.then_some(id)
    }

    /// Tells whether the index has an entry for a path.
    pub fn in_index(&self, path: &RepoPath) -> Result<bool> {
        self.read("in_index", |reader| reader.in_index(path))
    }

    /// Returns the paths whose changes `git status` does not look for: `assume-unchanged` and `skip-worktree`.
    pub fn unwatched_paths(&self) -> Result<Vec<RepoPath>> {
        self.scan("unwatched_paths", |reader| reader.unwatched_paths())
    }

    /// Tells whether the ignore rules match, whether or not the file is tracked.
    pub fn is_ignored(&self, path: &RepoPath) -> Result<bool> {
        self.read("is_ignored", |reader| reader.is_ignored(path))
    }

    /// Returns the `filter` attribute of those paths that have one, whether or not that filter is set up.
    pub fn filters_of(&self, paths: &[&RepoPath]) -> Result<Filters> {
        self.read("filters_of", |reader| reader.filters_of(paths))
    }

    /// Returns what `git status` would list, in path order, with each untracked file by name.
    pub fn status(&self) -> Result<Vec<Dirty>> {
        let untracked = match self.config.boolean("status.showUntrackedFiles") {
            Some(false) => Untracked::Skip,
            _ => Untracked::List,
        };
        let tree = self.tree_of(self.head()?.commit.as_ref())?;
        self.scan("status", |reader| reader.status(tree.as_ref(), untracked))
    }

    /// As `status`, with no setting hiding anything.
    pub fn full_status(&self) -> Result<Vec<Dirty>> {
        self.program
            .status_with(&["--untracked-files=all", "--ignore-submodules=none"])
    }

    /// Returns the ids that `git add` would give these regular files.
    pub fn hash_files(&self, paths: &[&RepoPath]) -> Result<Vec<ObjectId>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        self.scan("hash_files", |reader| reader.hash_files(paths))
    }

    /// Returns the id that these bytes have as a blob.
    pub fn hash_bytes(&self, bytes: &[u8]) -> Result<ObjectId> {
        gix_reader::hash_blob(self.hash_kind(), bytes)
    }

    /// Returns the repository's object format.
    pub(super) fn hash_kind(&self) -> gix::hash::Kind {
        match self.config.get("extensions.objectFormat") {
            Some("sha256") => gix::hash::Kind::Sha256,
            _ => gix::hash::Kind::Sha1,
        }
    }
}
