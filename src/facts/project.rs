//! What every question about the facts starts from.

use super::cache::{Answers, SessionCache};
use crate::config::Settings;
use crate::git::{Repo, is_safe_path};
use crate::model::{COMMITTED, Kind, RepoPath, SHARED_DIRS};
use crate::store::{Store, files};

/// The largest file whose lines are read.
pub const MAX_READ_BYTES: u64 = 1 << 20;

/// A repository, seen through its settings.
#[derive(Clone, Copy)]
pub struct Project<'a> {
    pub repo: &'a Repo,
    pub settings: &'a Settings,
    pub store: &'a Store,
    pub cache: &'a SessionCache,
}

impl<'a> Project<'a> {
    /// Returns what earlier hooks have worked out, if this run may use that.
    pub(super) fn answers(self) -> Option<&'a Answers> {
        // `git replace` changes what an id stands for.
        self.cache
            .answers(self.store)
            .filter(|_| !self.repo.may_replace_objects())
    }

    /// Tells whether a path is the tool's own, and so never counts as a change.
    pub fn owns(self, path: &RepoPath) -> bool {
        if *path == self.settings.path {
            return true;
        }
        let text = String::from_utf8_lossy(path.as_bytes());
        let Some((folder, name)) = text.rsplit_once('/') else {
            return false;
        };
        if !name.ends_with(".md") {
            return false;
        }
        let folder = match self.repo.config().boolean("core.ignoreCase") {
            Some(true) => folder.to_lowercase(),
            _ => folder.to_owned(),
        };
        let folder = folder.as_str();
        let is_note = |kind: &Kind| {
            name.strip_prefix(kind.name())
                .is_some_and(|rest| rest.starts_with('-'))
        };
        let is_generated = [
            "MEMORY.md",
            "resume-point.md",
            "session-handoff",
            "handoff-",
        ]
        .iter()
        .any(|start| name.starts_with(start));
        match folder.split_once('/') {
            Some((top, below)) => SHARED_DIRS.contains(&top) && below == COMMITTED,
            None => {
                SHARED_DIRS.contains(&folder) && (is_generated || Kind::LASTING.iter().any(is_note))
            }
        }
    }

    /// Tells whether a path may be named in a handoff.
    pub fn reports(self, path: &RepoPath) -> bool {
        !self.owns(path) && !self.settings.excludes(path)
    }

    /// Returns the name of the work tree's folder.
    pub fn name(self) -> String {
        self.repo
            .root
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    /// Returns the name that this user commits under.
    pub fn user_name(self) -> Option<String> {
        let configured = self.repo.config().get("user.name").map(str::to_owned);
        configured.or_else(|| std::env::var("GIT_AUTHOR_NAME").ok())
    }

    /// Returns the addresses that this user commits under. A hook's `GIT_AUTHOR_EMAIL` is that of
    /// the commit just made, whoever wrote it, so it counts only when nothing else is set.
    pub fn user_emails(self) -> Vec<String> {
        let configured = ["author.email", "user.email"].map(|key| self.repo.config().get(key));
        let mut emails: Vec<_> = configured
            .into_iter()
            .flatten()
            .map(str::to_owned)
            .collect();
        let variables: &[&str] = if emails.is_empty() {
            &["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL", "EMAIL"]
        } else {
            &["GIT_COMMITTER_EMAIL"]
        };
        emails.extend(variables.iter().filter_map(|name| std::env::var(name).ok()));
        emails
    }

    /// Reads a regular file of the work tree, never through a symlink and never a large one. Git has one that a
    /// sparse checkout leaves off the disk.
    pub fn read_small(self, path: &RepoPath) -> Option<Vec<u8>> {
        if !is_safe_path(path) {
            return None;
        }
        let file = files::inside(&self.repo.root, path).ok()?;
        files::read(&file, MAX_READ_BYTES).ok()?.or_else(|| {
            let left_out = self
                .repo
                .left_out(path)
                .ok()?
                .pop()
                .filter(|file| file.path == *path)?;
            self.repo.blob(&left_out.id, MAX_READ_BYTES).ok()?
        })
    }
}
