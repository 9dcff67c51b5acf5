//! Copies of each branch's handoff, in `handoff/` under the common git directory.

pub mod access;
mod agents;
mod branch_dir;
mod cache;
mod clone_state;
pub mod clones;
pub mod files;
mod local;
mod prompt;
mod revisions;

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use agents::{AgentFiles, AgentSession, AgentStart, Quote, Reminder, Role};
pub use branch_dir::{
    BranchDir, BranchInfo, Loss, LostNote, MAX_DRAFTS, PostedComment, Series, Withheld, Work,
};
pub use cache::{Asked, CachedInfo, Contents, Listing, RemoteCache};
pub use clone_state::Invocation;
pub use local::{HookRun, Swallowed, WorktreeFiles, WorktreeState};
pub use revisions::RevisionFiles;

use crate::model::Revision;
use crate::model::{Id, Key, text};

/// The folder `handoff` in the git directory, shared by all work trees.
///
/// It is shared by all work trees of a clone, and nothing in it is ever pushed as it is. Handoffs are changed only
/// under `lock`, and each is replaced whole. It may be read-only, as in some agents' sandboxes, and then nothing may be
/// done that needs a copy to be kept.
pub struct Store {
    pub folder: PathBuf,
    /// Names this work tree among those of the clone.
    pub worktree: Key,
    /// The rights that `core.sharedRepository` gives the group and others.
    pub shared: Option<u32>,
    /// This run only looks on, so what it works out is not kept for the next.
    pub keeps_nothing: bool,
}

/// Held while a run reads and replaces the handoff.
pub struct Lock {
    _file: Option<File>,
    pub writable: bool,
}

impl Lock {
    /// Returns one for a run that must not even create the store.
    pub fn none() -> Self {
        Self {
            _file: None,
            writable: false,
        }
    }
}

/// The error for a lock that was not freed in time.
#[derive(Debug)]
pub struct Busy;

impl std::fmt::Display for Busy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("another git handoff is still writing; try again in a moment")
    }
}

/// A clone-wide list of `key owner` lines that only grows.
#[derive(Clone, Copy)]
pub enum Ledger {
    /// Commits of finalized sessions, each with its session.
    FinalizedCommits,
    /// The words of notes from commit messages, each with a branch folder that took it.
    TakenNotes,
    /// Commits that were made in this clone under another address than the user's.
    MadeHere,
    /// Commits of the default branch, each with its patch id.
    Patches,
    /// Inherited notes that were done or decided, each with the handoff that did it and the closing.
    Settled,
    /// Questions that `merge` has brought over, each with the branch that it came from.
    Merged,
    /// Refs that have held a handoff, alone and with the address of their host.
    Hosted,
    /// Questions, answers and warnings of others that the user has been shown.
    Told,
}

fn worktree_key(common_dir: &Path, git_dir: &Path) -> Key {
    // Relative, so that it survives moving the repository.
    let relative = git_dir.strip_prefix(common_dir).unwrap_or(git_dir);
    Key::of(relative.as_os_str().as_encoded_bytes())
}

impl Store {
    /// Locates the store. Nothing is created.
    pub fn new(common_dir: &Path, git_dir: &Path) -> Self {
        Self {
            folder: common_dir.join("handoff"),
            worktree: worktree_key(common_dir, git_dir),
            shared: None,
            keeps_nothing: false,
        }
    }

    /// Tells whether a handoff was ever stored here.
    pub fn is_in_use(&self) -> bool {
        self.folder.join("branches").exists()
    }

    /// Takes the lock, waiting up to `patience`. A read-only store gives a lock that is not `writable`.
    pub fn lock(&self, patience: Duration) -> Result<Lock> {
        let path = self.folder.join("lock");
        let opened =
            access::create_folders(&self.scratch()).and_then(|()| access::open_to_append(&path));
        let (file, writable) = match opened {
            Ok(file) => (
                Some(file),
                !fs::metadata(&self.folder)?.permissions().readonly(),
            ),
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem
                ) =>
            {
                (File::open(&path).ok(), false)
            }
            Err(error) => {
                return Err(error).with_context(|| format!("cannot open {}", path.display()));
            }
        };
        if let Some(rights) = self.shared.filter(|_| writable) {
            access::share(&self.folder, rights);
        }
        let deadline = Instant::now() + patience;
        // A file system without locks reports an error here; the check before replacing still guards it.
        while matches!(
            file.as_ref().map(File::try_lock),
            Some(Err(TryLockError::WouldBlock))
        ) {
            if Instant::now() > deadline {
                bail!(Busy);
            }
            std::thread::sleep(Duration::from_millis(3));
        }
        Ok(Lock {
            _file: file,
            writable,
        })
    }

    /// Adds a file that keeps another tool away from the stored copies, unless it is there.
    pub fn hide_with(&self, name: &str, content: &str) -> Result<()> {
        let path = self.folder.join(name);
        if path.exists() || !self.folder.exists() {
            return Ok(());
        }
        files::replace(&path, content.as_bytes())
    }

    /// Tells whether `install` has set up hooks here, and `uninstall` has not taken them away.
    pub fn expects_hooks(&self) -> bool {
        self.folder.join("installed").exists()
    }

    /// Records that.
    pub fn set_expects_hooks(&self, expects: bool) -> Result<()> {
        let path = self.folder.join("installed");
        match expects {
            true => files::create(&path, b"").map(drop),
            false if path.exists() => Ok(fs::remove_file(path)?),
            false => Ok(()),
        }
    }

    /// Reads something that was worked out before. One that is missing or damaged reads as empty.
    pub fn cached<T: DeserializeOwned + Default>(&self, name: &str) -> T {
        serde_json::from_slice(&fs::read(self.folder.join("cache").join(name)).unwrap_or_default())
            .unwrap_or_default()
    }

    /// Keeps something that can be worked out again, if the clone has opted in and can be written.
    pub fn keep_cached(&self, name: &str, value: &impl Serialize) {
        if !self.keeps_nothing
            && self.is_in_use()
            && let Ok(json) = serde_json::to_vec(value)
        {
            let _ = files::replace_copy(&self.folder.join("cache").join(name), &json);
        }
    }

    /// Records that some handoff's reasons may have changed. In a store that cannot be written, none has.
    pub fn note_change_of_reasons(&self) {
        let mark = format!("{:?} {}", std::time::SystemTime::now(), std::process::id());
        let _ = files::replace_copy(&self.folder.join("reasons-changed"), mark.as_bytes());
    }

    /// Returns a text that changes with each of those.
    pub fn last_change_of_reasons(&self) -> String {
        fs::read_to_string(self.folder.join("reasons-changed")).unwrap_or_default()
    }

    /// Returns the folder for half-written files, which must not show in `git status`.
    pub fn scratch(&self) -> PathBuf {
        self.folder.join("tmp")
    }

    /// Replaces a file of the work tree, and leaves nothing there if the run is killed.
    pub fn replace_in_tree(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        files::replace_through(Some(&self.scratch()), path, bytes)
    }

    /// As `replace_in_tree`, for a new file. Returns false if the name is taken.
    pub fn create_in_tree(&self, path: &Path, bytes: &[u8]) -> Result<bool> {
        files::create_through(Some(&self.scratch()), path, bytes)
    }

    /// Returns the files that belong to this work tree alone.
    pub fn worktree(&self) -> WorktreeFiles {
        WorktreeFiles::new(self.folder.join(format!("worktree-{}", self.worktree)))
    }

    /// Returns what a private file's last line names.
    pub fn revision(&self, revision: Revision) -> RevisionFiles {
        RevisionFiles::new(self.folder.join("revisions"), revision)
    }

    /// Returns what is kept of coding agents' sessions.
    pub fn agents(&self) -> AgentFiles {
        AgentFiles::new(self.folder.join("agents"))
    }

    /// Makes a temporary folder for this work tree, and removes any that a killed run left behind.
    pub fn fresh_scratch_folder(&self) -> Result<tempfile::TempDir> {
        let scratch = self.scratch();
        let prefix = format!("incoming-{}-", self.worktree);
        for name in files::names_in(&scratch)
            .iter()
            .filter(|name| name.starts_with(&prefix))
        {
            let _ = fs::remove_dir_all(scratch.join(name));
        }
        let folder = access::create_folders(&scratch).and_then(|()| {
            tempfile::Builder::new()
                .prefix(&prefix)
                .tempdir_in(&scratch)
        });
        folder.with_context(|| format!("cannot write to {}", scratch.display()))
    }

    /// Returns a branch's branch folder. Each work tree has its own for a detached HEAD.
    pub fn branch_dir(&self, branch: Option<&str>) -> BranchDir {
        // The hash keeps apart names that differ in case or punctuation.
        let name = match branch {
            Some(branch) => format!("{}-{}", text::slug(branch, 60), Key::of(branch)),
            None => format!("detached.{}", self.worktree),
        };
        self.dir_named(&name)
    }

    /// Returns the branch folder in the folder of this name.
    pub fn dir_named(&self, name: &str) -> BranchDir {
        BranchDir::new(self.folder.join("branches"), name)
    }

    /// Returns the branch folder of the handoff with this id. It is usually under `branch`.
    pub fn dir_with_id(&self, id: Id, branch: Option<&str>) -> Option<BranchDir> {
        let has_id = |dir: &BranchDir| dir.info().is_some_and(|info| info.id == Some(id));
        Some(self.branch_dir(branch))
            .filter(has_id)
            .or_else(|| self.branch_dirs().into_iter().find(has_id))
    }

    /// Returns the branch folders of detached HEADs that a work tree still holds.
    pub fn detached_dirs_in_use(&self) -> Vec<BranchDir> {
        let common_dir = self.folder.parent().unwrap_or(&self.folder);
        let linked = common_dir.join("worktrees");
        let mut git_dirs = vec![common_dir.to_owned()];
        for name in files::names_in(&linked) {
            let git_dir = linked.join(name);
            // A work tree whose folder was deleted stays listed until git prunes it.
            let link = fs::read_to_string(git_dir.join("gitdir")).unwrap_or_default();
            if git_dir.join(link.trim_end()).exists() {
                git_dirs.push(git_dir);
            }
        }
        let stores = git_dirs
            .iter()
            .map(|git_dir| Store::new(common_dir, git_dir));
        stores
            .filter(|store| store.worktree().state().branch.is_none())
            .map(|store| store.branch_dir(None))
            .collect()
    }

    /// Returns every branch folder.
    pub fn branch_dirs(&self) -> Vec<BranchDir> {
        files::names_in(&self.folder.join("branches"))
            .iter()
            .map(|name| self.dir_named(name))
            .collect()
    }

    /// Returns the branch folder for a branch that this clone has answered on, and has no handoff of.
    pub fn guest_dir(&self, branch: &str) -> BranchDir {
        BranchDir::new(
            self.folder.join("guests"),
            &self.branch_dir(Some(branch)).name,
        )
    }

    /// Returns every such branch folder.
    pub fn guest_dirs(&self) -> Vec<BranchDir> {
        let folder = self.folder.join("guests");
        let names = files::names_in(&folder);
        names
            .iter()
            .map(|name| BranchDir::new(folder.clone(), name))
            .collect()
    }

    /// Returns every folder from which a handoff may have been shared.
    pub fn branch_and_guest_dirs(&self) -> Vec<BranchDir> {
        [self.branch_dirs(), self.guest_dirs()].concat()
    }

    /// Returns the copy of a remote's handoffs.
    pub fn cache(&self, remote: &str) -> RemoteCache {
        RemoteCache::new(self.folder.join("fetched").join(Id::of(remote).to_string()))
    }

    /// Returns every file that holds a handoff's text: of any branch, shared with anyone, or fetched.
    pub fn handoff_files(&self) -> Vec<PathBuf> {
        let walk = ignore::WalkBuilder::new(&self.folder)
            .standard_filters(false)
            .build();
        let is_handoff = |path: &PathBuf| {
            path.extension().is_some_and(|ending| ending == "md")
                || path
                    .parent()
                    .is_some_and(|folder| folder.ends_with("bases"))
        };
        walk.flatten()
            .map(ignore::DirEntry::into_path)
            .filter(|path| path.is_file())
            .filter(is_handoff)
            .collect()
    }

    /// Returns the copies of all remotes.
    pub fn caches(&self) -> Vec<RemoteCache> {
        let folder = self.folder.join("fetched");
        let names = files::names_in(&folder);
        names
            .iter()
            .map(|name| RemoteCache::new(folder.join(name)))
            .collect()
    }

    /// Waits for the lock that keeps two runs from fetching or sending in the background at once.
    pub fn lock_for_transport(&self) -> Result<File> {
        let path = self.folder.join("transport.lock");
        let opened =
            access::create_folders(&self.folder).and_then(|()| access::open_to_append(&path));
        let file = opened.with_context(|| format!("cannot open {}", path.display()))?;
        // On a file system without locks, the two only repeat each other's work.
        let _ = file.lock();
        Ok(file)
    }

    /// Keeps a file's content from before an installation, under the content it has after.
    pub fn keep_original(&self, installed: &[u8], original: &[u8]) -> Result<()> {
        files::replace(&self.original_path(installed), original)
    }

    /// Returns what a file held before `install` gave it this content.
    pub fn original_of(&self, installed: &[u8]) -> Option<Vec<u8>> {
        fs::read(self.original_path(installed)).ok()
    }

    fn original_path(&self, installed: &[u8]) -> PathBuf {
        self.folder
            .join("originals")
            .join(Key::of(installed).to_string())
    }

    fn ledger_path(&self, ledger: Ledger) -> PathBuf {
        self.folder.join(match ledger {
            Ledger::FinalizedCommits => "finalized-commits",
            Ledger::TakenNotes => "taken-notes",
            Ledger::MadeHere => "made-here",
            Ledger::Patches => "patches",
            Ledger::Settled => "settled",
            Ledger::Merged => "merged-notes",
            Ledger::Hosted => "hosted",
            Ledger::Told => "told",
        })
    }

    /// Returns the first owner of each of the keys that has one.
    pub fn owners(&self, ledger: Ledger, keys: &[Key]) -> HashMap<Key, String> {
        if keys.is_empty() {
            return HashMap::new();
        }
        let wanted: HashMap<_, _> = keys.iter().map(|key| (key.to_string(), *key)).collect();
        let text = fs::read_to_string(self.ledger_path(ledger)).unwrap_or_default();
        let lines = text.lines().rev().filter_map(|line| line.split_once(' '));
        lines
            .filter_map(|(key, owner)| Some((*wanted.get(key)?, owner.to_owned())))
            .collect()
    }

    /// Returns every key that has an owner.
    pub fn keys_in(&self, ledger: Ledger) -> HashSet<Key> {
        let text = fs::read_to_string(self.ledger_path(ledger)).unwrap_or_default();
        let keys = text
            .lines()
            .filter_map(|line| line.split_once(' ')?.0.parse().ok());
        keys.collect()
    }

    /// Enters keys in a ledger under their owner.
    pub fn record(&self, ledger: Ledger, keys: &[Key], owner: &str) -> Result<()> {
        if keys.is_empty() || self.keeps_nothing {
            return Ok(());
        }
        let lines = keys
            .iter()
            .map(|key| format!("{key} {owner}\n"))
            .collect::<Vec<_>>()
            .concat();
        let path = self.ledger_path(ledger);
        let file = access::open_to_append(&path);
        file.and_then(|mut file| file.write_all(lines.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}
