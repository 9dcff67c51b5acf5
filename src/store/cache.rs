//! This clone's copy of one remote's handoffs. Git would collect their objects, which no ref holds.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::files;
use crate::model::{BranchRecord, Id, Key, ObjectId, Received, Time};

/// One remote's folder in the store. All of it can be fetched again.
#[derive(Clone)]
pub struct RemoteCache {
    folder: PathBuf,
}

/// When the remote was last asked.
#[derive(Clone, Serialize, Deserialize)]
pub struct Asked {
    pub remote: String,
    /// It is a configured remote, and not a URL.
    #[serde(default)]
    pub is_named: bool,
    pub at: Time,
    /// Stands for its answer, if everything in that could be read.
    pub answer: Option<Id>,
}

/// What the remote had then.
#[derive(Default, Serialize, Deserialize)]
pub struct Contents {
    /// By branch.
    pub handoffs: BTreeMap<String, Listing>,
}

/// What is known of a fetched handoff without reading it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Listing {
    /// The handoff commit.
    #[serde(rename = "parcel")]
    pub pushed: ObjectId,
    /// The branch's commit, if the remote has the branch.
    pub tip: Option<ObjectId>,
    /// The remote has, or once had, the branch.
    pub was_published: bool,
    /// The branch that has its work now, if its own is gone and that one has no handoff.
    #[serde(default)]
    pub renamed_to: Option<String>,
    /// The handoff, or why it could not be read.
    #[serde(rename = "cover")]
    pub cached: Result<CachedInfo, String>,
}

/// The outside of a handoff that could be read.
#[derive(Clone, Serialize, Deserialize)]
pub struct CachedInfo {
    pub sender: Received,
    pub finalized: Option<Key>,
    /// One of its questions is for someone in particular.
    pub is_addressed: bool,
}

impl RemoteCache {
    /// Locates a cache. Nothing is created.
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.folder.join(name)).ok()?).ok()
    }

    fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        files::replace_copy(&self.folder.join(name), &serde_json::to_vec(value)?)
    }

    /// Returns `None` if the remote was never asked.
    pub fn asked(&self) -> Option<Asked> {
        self.read("asked.json")
    }

    /// Records that the remote was asked.
    pub fn set_asked(&self, asked: &Asked) -> Result<()> {
        self.write("asked.json", asked)
    }

    /// Reads the list of handoffs. One that is missing or damaged is empty.
    pub fn contents(&self) -> Contents {
        self.read("contents.json").unwrap_or_default()
    }

    /// Replaces the list of handoffs.
    pub fn set_contents(&self, contents: &Contents) -> Result<()> {
        self.write("contents.json", contents)
    }

    /// Returns the file that holds a branch's handoff.
    pub fn file_of(&self, branch: &str) -> PathBuf {
        self.folder.join(format!("{}.md", Id::of(branch)))
    }

    /// Reads what came beside a branch's handoff. Format version 1 sent nothing.
    pub fn record_of(&self, branch: &str) -> Option<BranchRecord> {
        self.read(&format!("{}.json", Id::of(branch)))?
    }

    /// Keeps a branch's handoff.
    pub fn keep(&self, branch: &str, text: &str, record: Option<&BranchRecord>) -> Result<()> {
        self.write(&format!("{}.json", Id::of(branch)), &record)?;
        files::replace_copy(&self.file_of(branch), text.as_bytes())
    }

    /// Removes the files of a handoff that the remote no longer has.
    pub fn discard(&self, branch: &str) -> Result<()> {
        let handoff = self.file_of(branch);
        for file in [handoff.with_extension("json"), handoff] {
            if file.exists() {
                fs::remove_file(&file)
                    .with_context(|| format!("cannot remove {}", file.display()))?;
            }
        }
        Ok(())
    }
}
