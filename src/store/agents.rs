//! What the hooks know of coding agents' sessions. Nothing here is part of a handoff, so none of it is ever shared.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::access;
use super::files;
use crate::model::{Content, Id, Key, ProcessId, Time};

/// Those that were least recently heard of go first, and those that were cut off with a request go last.
const MAX_SESSIONS: usize = 30;

/// One session of one client in one work tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentSession {
    pub client: String,
    pub worktree: Key,
    /// `None` if the start hook has not run.
    pub start: Option<AgentStart>,
    /// When the prompt came that has no answer yet.
    pub turn_began: Option<Time>,
    /// The client's process, as of that prompt.
    pub process: Option<ProcessId>,
    /// When someone else last finalized during a turn of this session, which that says nothing about.
    pub passed_by: Option<Time>,
    /// The installation that first reported the latest prompt. `None` if there is no prompt hook.
    pub prompted_by: Option<String>,
    /// The work tree when a hook last looked.
    pub content: Option<Content>,
    pub reminder: Reminder,
    /// The client has dropped the brief, which goes with the next prompt.
    pub needs_brief: bool,
    /// The installations that have reported the latest start, and when the first did.
    pub started_by: Vec<String>,
    pub started_again: Option<Time>,
    pub quotes: Vec<Quote>,
    /// The reasons that it has been told, and their files.
    pub heard: BTreeSet<Key>,
}

/// When a session began.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentStart {
    pub at: Time,
}

/// Where a session stands with its one reminder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Reminder {
    #[default]
    NothingChanged,
    Due,
    /// It was given, or a note made it needless.
    Settled,
}

/// Something that the user or the agent said, masked and cut short.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    pub role: Role,
    pub at: Time,
    /// `None` on a detached HEAD.
    pub branch: Option<String>,
    pub text: String,
}

/// Who said it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Role {
    Request,
    Answer,
}

/// The store's folder `agents`.
pub struct AgentFiles {
    folder: PathBuf,
}

impl AgentFiles {
    /// Locates the folder. Nothing is created.
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Clients run the hooks of several settings files at once. This is not the store's lock, which may be held for long.
    fn lock(&self) -> Result<File> {
        let mut folder = fs::DirBuilder::new();
        access::create_folders(self.folder.parent().unwrap_or(&self.folder))?;
        // Prompts are not for the machine's other users.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        let file = folder
            .recursive(true)
            .create(&self.folder)
            .and_then(|()| access::open_to_append(&self.folder.join("lock")))
            .with_context(|| format!("cannot write to {}", self.folder.display()))?;
        // Without locks, a brief may arrive twice.
        let _ = file.lock();
        Ok(file)
    }

    fn session_files(&self) -> Vec<PathBuf> {
        let mut names = files::names_in(&self.folder);
        names.retain(|name| name.ends_with(".json"));
        names.iter().map(|name| self.folder.join(name)).collect()
    }

    /// Returns every session.
    pub fn sessions(&self) -> Vec<AgentSession> {
        self.session_files().iter().map(read).collect()
    }

    /// Changes one session, which begins empty. `change` must be quick.
    pub fn update<T>(&self, id: Id, change: impl FnOnce(&mut AgentSession) -> T) -> Result<T> {
        let _lock = self.lock()?;
        let path = self.folder.join(format!("{id}.json"));
        if !path.exists() {
            self.make_room()?;
        }
        update(&path, change)
    }

    fn make_room(&self) -> Result<()> {
        let mut paths = self.session_files();
        paths.sort_by_cached_key(|path| {
            let heard_of = path.metadata().and_then(|file| file.modified()).ok();
            let session = read(path);
            (
                session.turn_began.is_some() && !session.quotes.is_empty(),
                heard_of,
            )
        });
        for old in paths.iter().rev().skip(MAX_SESSIONS - 1) {
            fs::remove_file(old)?;
        }
        Ok(())
    }

    /// Changes every session.
    pub fn update_all(&self, change: impl Fn(&mut AgentSession)) -> Result<()> {
        let paths = self.session_files();
        if paths.is_empty() {
            return Ok(());
        }
        let _lock = self.lock()?;
        paths.iter().try_for_each(|path| update(path, &change))
    }

    /// Records that a client has just started a session in this clone.
    pub fn record_start(&self, client: &str) -> Result<()> {
        let _lock = self.lock()?;
        files::replace(&self.folder.join(format!("{client}.started")), b"")
    }

    /// Returns when a client last did.
    pub fn last_start(&self, client: &str) -> Option<SystemTime> {
        self.folder
            .join(format!("{client}.started"))
            .metadata()
            .ok()?
            .modified()
            .ok()
    }
}

/// One that is missing or damaged reads as empty.
fn read(path: &PathBuf) -> AgentSession {
    serde_json::from_slice(&fs::read(path).unwrap_or_default()).unwrap_or_default()
}

fn update<T>(path: &PathBuf, change: impl FnOnce(&mut AgentSession) -> T) -> Result<T> {
    let before = read(path);
    let mut session = before.clone();
    let value = change(&mut session);
    if session != before {
        files::replace_copy(path, &serde_json::to_vec(&session)?)?;
    }
    Ok(value)
}
