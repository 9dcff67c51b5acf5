//! What is known of one work tree: whose handoff its file holds, and what its hooks have done and said.
//!
//! No note is kept here. If it is lost, reminders repeat, and a file that has lost its state comment too is taken for
//! the current branch's.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::access;
use super::files;
use crate::model::{Id, Key, ObjectId, Time, Via};
use crate::secrets;

/// What one work tree remembers and never shares.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorktreeState {
    /// The branch whose handoff the file last held.
    pub branch: Option<String>,
    /// That handoff's id.
    pub handoff: Option<Id>,
    /// The work tree's git directory has a file that says this record is its own.
    pub is_marked: bool,
    /// The paths at which the file was known to be the handoff, the latest last.
    pub accepted_paths: Vec<String>,
    pub hooks: BTreeMap<String, HookRun>,
    /// When each reminder was last given.
    pub said: BTreeMap<Key, Time>,
    /// Notices from the background process, for the next run to pass on.
    pub unsaid: Vec<String>,
    pub error: Option<Swallowed>,
    /// `install` or `snapshot` has run, at this commit.
    pub has_snapshot: bool,
    pub snapshot_at: Option<ObjectId>,
    /// The copy that `finalize --commit` has written, until it is committed or taken back.
    pub committing: Option<String>,
    /// The last scan took long enough to be felt.
    pub slow: bool,
}

impl WorktreeState {
    fn masked(&self) -> Self {
        let mut masked = self.clone();
        let error = masked.error.as_mut().map(|error| &mut error.message);
        for text in masked.unsaid.iter_mut().chain(error) {
            *text = secrets::mask_generated(text).into_owned();
        }
        masked
    }
}

/// The last run of a hook.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HookRun {
    pub at: Time,
    pub head: Option<ObjectId>,
    pub branch: Option<String>,
    /// The installations that have reported this one event.
    pub via: Vec<Via>,
    pub refused: bool,
}

/// An error that a hook kept from git, for `doctor` to show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Swallowed {
    pub at: Time,
    pub hook: String,
    pub message: String,
}

/// One work tree's files in the store.
pub struct WorktreeFiles {
    stem: PathBuf,
}

impl WorktreeFiles {
    /// Takes the path, less the extension, that the work tree's files share.
    pub(super) fn new(stem: PathBuf) -> Self {
        Self { stem }
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.stem.with_extension(extension)
    }

    /// Reads the record. One that is missing or damaged reads as empty.
    pub fn state(&self) -> WorktreeState {
        serde_json::from_slice(&fs::read(self.file("json")).unwrap_or_default()).unwrap_or_default()
    }

    /// Changes the record. Hooks and the background process do that at the same time, so it has a lock of its own.
    pub fn update<T>(&self, change: impl FnOnce(&mut WorktreeState) -> T) -> Result<T> {
        let path = self.file("lock");
        let lock = access::create_folders(path.parent().unwrap_or(&path))
            .and_then(|()| access::open_to_append(&path))
            .with_context(|| format!("cannot write {}", path.display()))?;
        // On a file system without locks, a reminder may repeat.
        let _ = lock.lock();
        let before = self.state();
        let mut state = before.clone();
        let result = change(&mut state);
        if state != before {
            files::overwrite_json(&self.file("json"), &state.masked())?;
        }
        Ok(result)
    }

    /// Returns the folder for private files that must not be in the work tree for now.
    pub fn set_aside(&self) -> PathBuf {
        self.file("aside")
    }

    /// Returns the lock that is held while the file is open in an editor of ours, if it is free.
    pub fn claim_editing(&self) -> Option<File> {
        let file = access::open_to_append(&self.file("editing")).ok()?;
        (!matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock))).then_some(file)
    }

    /// Notes that the file is behind, for the background process to find.
    pub fn request_catch_up(&self) -> Result<()> {
        Ok(access::open_to_append(&self.file("behind")).map(drop)?)
    }

    /// Tells whether a background refresh has been asked for.
    pub fn catch_up_is_requested(&self) -> bool {
        self.file("behind").exists()
    }

    /// Clears that request, and tells whether there was one.
    pub fn take_catch_up_request(&self) -> bool {
        fs::remove_file(self.file("behind")).is_ok()
    }

    /// Returns the lock that makes this the work tree's only background process, if it is free.
    pub fn claim_catch_up(&self) -> Option<File> {
        let file = access::open_to_append(&self.file("worker")).ok()?;
        file.try_lock().is_ok().then_some(file)
    }
}
