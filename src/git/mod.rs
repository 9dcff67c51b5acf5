//! The repository: reads through gix, and the `git` program for whatever gix cannot do.

mod diff;
mod exclude;
mod filters;
mod gix_reader;
mod index_file;
pub mod lfs;
mod objects;
mod open;
mod program;
mod program_reader;
mod scratch_index;
#[cfg(test)]
mod tests;
mod their_hooks;

use std::cell::OnceCell;
use std::path::PathBuf;

use anyhow::Result;

pub use diff::{LineDiff, diff_lines, pair_renames};
pub use filters::{Direction, Filters};
pub use objects::{ListedObject, ObjectReader};
pub use program::{Git, path_list};
pub use scratch_index::{IndexEdit, Rules, ScratchIndex};
pub use their_hooks::{Rejection, Verify};

use crate::model::{Commit, Delta, Dirty, Head, ObjectId, Operation, RepoPath, Version};
use gix_reader::GixReader;
use program_reader::ProgramReader;

#[derive(Clone, Debug, PartialEq)]
pub struct ReflogEntry {
    pub id: Option<ObjectId>,
    pub time: i64,
    pub message: String,
}

/// Declares each read once: as a method that both readers implement, and as a method of
/// `Repo` that asks gix first and the `git` program when gix fails.
macro_rules! reads {
    ($($(#[$doc:meta])* fn $name:ident($($arg:ident: $type:ty),*) -> $answer:ty;)*) => {
        trait Reader {
            $(fn $name(&self, $($arg: $type),*) -> Result<$answer>;)*
            fn status(&self, untracked: bool) -> Result<Vec<Dirty>>;
            fn hash_files(&self, paths: &[&RepoPath]) -> Result<Vec<ObjectId>>;
        }

        impl Repo {
            $($(#[$doc])* pub fn $name(&self, $($arg: $type),*) -> Result<$answer> {
                self.read(self.gix.as_ref(), |reader| reader.$name($($arg),*))
            })*
        }
    };
}

reads! {
    fn head() -> Head;
    /// Returns the commit that a full ref name points at.
    fn resolve(name: &str) -> Option<ObjectId>;
    /// Returns the full name that a symbolic ref points at.
    fn symbolic_target(name: &str) -> Option<String>;
    fn branches() -> Vec<String>;
    /// Returns the full name of a branch's upstream ref, which may no longer exist.
    fn upstream_ref(branch: &str) -> Option<String>;
    /// Returns the oldest `limit` entries of a ref's log.
    fn reflog_start(name: &str, limit: usize) -> Vec<ReflogEntry>;
    /// Returns `None` for a commit that is not in this clone.
    fn commit(id: &ObjectId) -> Option<Commit>;
    /// Returns up to `limit` commits that `tip` reaches and `hidden` do not, newest first.
    fn commits(tip: &ObjectId, hidden: &[ObjectId], limit: usize) -> Vec<Commit>;
    fn merge_base(one: &ObjectId, other: &ObjectId) -> Option<ObjectId>;
    fn ahead_behind(tip: &ObjectId, base: &ObjectId) -> [usize; 2];
    /// Compares two trees file by file, in path order. `None` is the empty tree.
    fn diff_trees(old: Option<&ObjectId>, new: Option<&ObjectId>) -> Vec<Delta>;
    fn version_in(tree: &ObjectId, path: &RepoPath) -> Option<Version>;
    /// Returns `None` for a blob over `limit` bytes or not in this clone.
    fn blob(id: &ObjectId, limit: u64) -> Option<Vec<u8>>;
    fn in_index(path: &RepoPath) -> bool;
    /// Tells whether the ignore rules match, whether or not the file is tracked.
    fn is_ignored(path: &RepoPath) -> bool;
    /// Returns the `filter` attribute of those paths that have one, whether or not that filter is set up.
    fn filters_of(paths: &[&RepoPath]) -> Filters;
}

pub struct Repo {
    pub root: PathBuf,
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
    gix: Option<GixReader>,
    program: ProgramReader,
    config: OnceCell<Config>,
}

/// Git's configuration, as `section.subsection.key` and value, weakest first.
#[derive(Default)]
pub struct Config(pub Vec<(String, String)>);

impl Config {
    pub fn get(&self, key: &str) -> Option<&str> {
        // The middle part, such as a branch's name, is the only one whose letter case counts.
        let subsection = |key| Some(str::split_once(key, '.')?.1.rsplit_once('.')?.0);
        let is_key =
            |name| str::eq_ignore_ascii_case(name, key) && subsection(name) == subsection(key);
        self.0
            .iter()
            .rev()
            .find(|(name, _)| is_key(name))
            .map(|(_, value)| value.as_str())
    }

    pub fn boolean(&self, key: &str) -> Option<bool> {
        let value = self.get(key)?.to_lowercase();
        Some(!matches!(value.as_str(), "" | "false" | "no" | "off" | "0"))
    }
}

impl Repo {
    fn read<T>(
        &self,
        gix: Option<&GixReader>,
        ask: impl Fn(&dyn Reader) -> Result<T>,
    ) -> Result<T> {
        gix.and_then(|gix| ask(gix).ok())
            .map_or_else(|| ask(&self.program), Ok)
    }

    /// Returns gix unless git would scan faster: gix uses neither fsmonitor nor the untracked cache.
    fn scanner(&self) -> Option<&GixReader> {
        self.gix
            .as_ref()
            .filter(|_| !self.is_large() && self.config().boolean("core.fsmonitor") != Some(true))
    }

    /// Returns what `git status` would list, in path order, with each untracked file by name.
    pub fn status(&self) -> Result<Vec<Dirty>> {
        let untracked = self.config().boolean("status.showUntrackedFiles") != Some(false);
        self.read(self.scanner(), |reader| reader.status(untracked))
    }

    /// Returns the ids that `git add` would give these regular files.
    pub fn hash_files(&self, paths: &[&RepoPath]) -> Result<Vec<ObjectId>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        self.read(self.scanner(), |reader| reader.hash_files(paths))
    }

    /// Starts a `git` command in this repository.
    pub fn git(&self, args: &[&str]) -> Git {
        self.program.git(args)
    }

    pub fn config(&self) -> &Config {
        self.config.get_or_init(|| match &self.gix {
            // gix does not see `git -c key=value`.
            Some(gix) if std::env::var_os("GIT_CONFIG_PARAMETERS").is_none() => gix.config(),
            _ => self.program.config(),
        })
    }

    pub fn tree_of(&self, commit: Option<&ObjectId>) -> Result<Option<ObjectId>> {
        let Some(id) = commit else { return Ok(None) };
        Ok(self.commit(id)?.map(|commit| commit.tree))
    }

    /// Tells whether `ancestor` is in this clone and part of the history of `tip`.
    pub fn is_ancestor(&self, ancestor: &ObjectId, tip: &ObjectId) -> Result<bool> {
        Ok(ancestor == tip
            || self.commit(ancestor)?.is_some()
                && self.merge_base(ancestor, tip)?.as_ref() == Some(ancestor))
    }

    /// Returns a ref's log, oldest first.
    pub fn reflog(&self, name: &str) -> Result<Vec<ReflogEntry>> {
        self.reflog_start(name, usize::MAX)
    }

    pub fn branch_tip(&self, branch: &str) -> Result<Option<ObjectId>> {
        self.resolve(&format!("refs/heads/{branch}"))
    }

    pub fn is_tracked(&self, path: &RepoPath) -> Result<bool> {
        let in_head = match self.tree_of(self.head()?.commit.as_ref())? {
            Some(tree) => self.version_in(&tree, path)?.is_some(),
            None => false,
        };
        Ok(in_head || !self.index_lacks(path).unwrap_or(false) && self.in_index(path)?)
    }

    pub fn operation(&self) -> Option<Operation> {
        const SIGNS: [(&str, Operation); 5] = [
            ("rebase-merge", Operation::Rebase),
            ("rebase-apply/applying", Operation::Am),
            ("rebase-apply", Operation::Rebase),
            ("MERGE_HEAD", Operation::Merge),
            ("BISECT_LOG", Operation::Bisect),
        ];
        // These two are refs, so a reftable repository has no file for them.
        const REFS: [(&str, Operation); 2] = [
            ("CHERRY_PICK_HEAD", Operation::CherryPick),
            ("REVERT_HEAD", Operation::Revert),
        ];
        let by_file = SIGNS
            .iter()
            .find(|(name, _)| self.git_dir.join(name).exists());
        let by_ref = || {
            REFS.iter().find(|(name, _)| {
                if self.gix.is_some() {
                    self.git_dir.join(name).exists()
                } else {
                    matches!(self.resolve(name), Ok(Some(_)))
                }
            })
        };
        by_file.or_else(by_ref).map(|(_, operation)| *operation)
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

    /// Tells whether `git stash --all` has taken this ignored file.
    pub fn is_stashed(&self, path: &RepoPath) -> Result<bool> {
        for id in self
            .reflog("refs/stash")?
            .into_iter()
            .rev()
            .take(10)
            .filter_map(|entry| entry.id)
        {
            let untracked = self
                .commit(&id)?
                .and_then(|stash| stash.parents.into_iter().nth(2));
            if self
                .tree_of(untracked.as_ref())?
                .map(|tree| self.version_in(&tree, path))
                .transpose()?
                .flatten()
                .is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns every path in the index.
    pub fn tracked_paths(&self) -> Result<Vec<RepoPath>> {
        Ok(program::records(&self.git(&["ls-files", "-z"]).bytes()?)
            .map(RepoPath::new)
            .collect())
    }

    /// Returns the newest commit of HEAD's history that removed each of the paths, if any did.
    pub fn removals(
        &self,
        paths: &[RepoPath],
    ) -> Result<std::collections::HashMap<RepoPath, ObjectId>> {
        let mut found = std::collections::HashMap::new();
        if paths.is_empty() || self.head()?.commit.is_none() {
            return Ok(found);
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
        let output = self.git(&args).paths(paths).bytes()?;
        let mut commit = None;
        for record in program::records(&output) {
            let record = record.strip_prefix(b"\n").unwrap_or(record);
            match (ObjectId::parse(&String::from_utf8_lossy(record)), &commit) {
                (Some(id), _) => commit = Some(id),
                (None, Some(id)) => drop(
                    found
                        .entry(RepoPath::new(record))
                        .or_insert_with(|| id.clone()),
                ),
                (None, None) => {}
            }
        }
        Ok(found)
    }

    /// Returns the id that these bytes have as a blob.
    pub fn hash_bytes(&self, bytes: &[u8]) -> Result<ObjectId> {
        gix_reader::hash_blob(self.hash_kind(), bytes)
    }

    fn hash_kind(&self) -> gix::hash::Kind {
        match self.config().get("extensions.objectFormat") {
            Some("sha256") => gix::hash::Kind::Sha256,
            _ => gix::hash::Kind::Sha1,
        }
    }

    /// As `status`, with no setting hiding anything.
    pub fn full_status(&self) -> Result<Vec<Dirty>> {
        self.program
            .status_with(&["--untracked-files=all", "--ignore-submodules=none"])
    }

    /// Returns the paths whose changes `git status` does not look for: `assume-unchanged` and `skip-worktree`.
    pub fn unwatched_paths(&self) -> Result<Vec<RepoPath>> {
        let listed = self.git(&["ls-files", "-v", "-z"]).bytes()?;
        let unwatched = program::records(&listed)
            .filter(|record| record[0] == b'S' || record[0].is_ascii_lowercase());
        Ok(unwatched
            .filter_map(|record| record.get(2..))
            .map(RepoPath::new)
            .collect())
    }
}

/// Returns the major and minor version of the `git` on PATH.
pub fn version() -> Result<[u32; 2]> {
    let line = Git::new(std::path::Path::new("."), &["version"]).text()?;
    let mut numbers = line.split([' ', '.']).filter_map(|part| part.parse().ok());
    Ok([numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)])
}

/// Tells whether git would let a path be checked out: relative, with no `..` and no spelling of `.git`.
pub fn is_safe_path(path: &RepoPath) -> bool {
    let options = gix::validate::path::component::Options {
        protect_windows: cfg!(windows),
        ..Default::default()
    };
    let mut parts = path.as_bytes().split(|byte| *byte == b'/');
    parts.all(|part| gix::validate::path::component(part.into(), None, options).is_ok())
}

pub fn is_branch_name(name: &str) -> bool {
    gix::validate::reference::name(format!("refs/heads/{name}").as_str().into()).is_ok()
}
