//! What a clone remembers for all its work trees. No note is kept here, and none of it ever comes from a handoff.

use std::fs;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Store, files};
use crate::model::Time;

/// If it is lost, a reminder repeats and `run` needs its command again.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CloneState {
    /// When a hook last reminded the author of a small change to write notes.
    pub reminded: Option<Time>,
    /// The last check of each of the branches last worked on, the newest last.
    pub last_checks: Vec<Invocation>,
    /// When `resume` last started a fetch.
    pub fetch_started: Option<Time>,
    /// `uninstall` has run since the last `install`, so the clone is not to be remembered again.
    pub is_uninstalled: bool,
}

/// A command as someone typed it in this clone.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Invocation {
    pub branch: Option<String>,
    /// Where it ran, from the top of the work tree.
    pub folder: String,
    pub words: Vec<String>,
}

impl Store {
    /// Reads the record. One that is missing or damaged reads as empty.
    pub fn clone_state(&self) -> CloneState {
        serde_json::from_slice(&fs::read(self.folder.join("clone.json")).unwrap_or_default())
            .unwrap_or_default()
    }

    /// Changes the record.
    pub fn update_clone_state(&self, change: impl FnOnce(&mut CloneState)) -> Result<()> {
        let before = self.clone_state();
        let mut state = before.clone();
        change(&mut state);
        if state == before {
            return Ok(());
        }
        files::replace(
            &self.folder.join("clone.json"),
            &serde_json::to_vec(&state)?,
        )
    }
}
