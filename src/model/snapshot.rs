//! The facts that git supplies.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Key, ObjectId, RepoPath};

/// Where HEAD is: detached if there is no branch, unborn if there is no commit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Head {
    /// `None` when detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub commit: Option<ObjectId>,
}

/// A commit as git stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub id: ObjectId,
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    pub author: String,
    pub email: String,
    /// Seconds since the epoch. An amend or a rebase keeps it.
    pub authored: i64,
    pub message: String,
}

impl Commit {
    /// Returns a key for what a rebase, an amend or a cherry-pick keeps of the commit.
    pub fn origin(&self) -> Key {
        Key::of(format!(
            "{} {} {}",
            self.authored,
            self.email,
            self.subject()
        ))
    }

    /// Tells whether it has several parents.
    pub fn is_merge(&self) -> bool {
        self.parents.len() > 1
    }

    /// Returns the first line of the message.
    pub fn subject(&self) -> &str {
        self.message
            .trim_start()
            .lines()
            .next()
            .unwrap_or_default()
            .trim()
    }
}

/// What kind of file a tree or the index holds at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    File,
    Executable,
    Symlink,
    Submodule,
}

impl Mode {
    /// Reads git's mode bits. A folder or an absent file gives `None`.
    pub fn from_bits(bits: u32) -> Option<Mode> {
        match bits >> 12 {
            0o10 if bits & 0o100 != 0 => Some(Mode::Executable),
            0o10 => Some(Mode::File),
            0o12 => Some(Mode::Symlink),
            0o16 => Some(Mode::Submodule),
            _ => None,
        }
    }

    /// Returns the mode as git writes it.
    pub fn octal(self) -> &'static str {
        match self {
            Mode::File => "100644",
            Mode::Executable => "100755",
            Mode::Symlink => "120000",
            Mode::Submodule => "160000",
        }
    }
}

/// One version of one file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    pub id: ObjectId,
    pub mode: Mode,
}

/// How one path differs between two trees.
#[derive(Clone, Debug, PartialEq)]
pub struct Delta {
    pub path: RepoPath,
    pub old: Option<Version>,
    pub new: Option<Version>,
}

/// One path that `git status` would list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dirty {
    pub path: RepoPath,
    pub in_head: Option<Version>,
    pub in_index: Option<Version>,
    pub staged: bool,
    pub unstaged: bool,
    pub untracked: bool,
    pub conflicted: bool,
}

/// What happened to a file.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Added,
    Modified,
    Renamed,
    Deleted,
}

/// How far an uncommitted change has come.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Staged,
    Unstaged,
    PartlyStaged,
    Untracked,
    Conflicted,
}

/// How many lines a change adds and removes, and where.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LineCounts {
    pub added: u32,
    pub removed: u32,
    /// First and last line of each changed stretch, in the new file.
    pub ranges: Vec<[u32; 2]>,
}

/// A changed file, as the handoff lists it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FileChange {
    pub path: RepoPath,
    pub action: Action,
    pub from: Option<RepoPath>,
    /// `None` for committed changes.
    pub stage: Option<Stage>,
    /// `None` when the file is binary, too large, or past the number that get counted.
    pub lines: Option<LineCounts>,
}

impl FileChange {
    /// Tells whether a tool most likely wrote the file: it is new and binary, or has the name of a build's product.
    fn looks_generated(&self) -> bool {
        const FOLDERS: &str = "__pycache__ node_modules target dist build out coverage vendor generated .cache .next .venv venv";
        const ENDINGS: &str = ".lock -lock.json -lock.yaml go.sum .min.js .min.css .map .log .pyc .snap .pb.go _pb2.py .orig .DS_Store";
        let path = self.path.to_string();
        let mut folders = path.split('/').rev().skip(1);
        self.action == Action::Added && self.lines.is_none()
            || folders.any(|folder| FOLDERS.split(' ').any(|known| known == folder))
            || ENDINGS.split(' ').any(|ending| path.ends_with(ending))
    }

    /// Returns changes with the most telling first: conflicts, new files, edits, and last what tools wrote.
    /// Within each of those, more lines come first.
    pub fn by_weight(changes: &[FileChange]) -> Vec<&FileChange> {
        let size = |change: &FileChange| {
            change
                .lines
                .as_ref()
                .map_or(0, |lines| lines.added + lines.removed)
        };
        let mut ordered: Vec<_> = changes.iter().collect();
        ordered.sort_by_key(|change| std::cmp::Reverse(size(change)));
        // A flood of new files must not hide the edits.
        let mut new_files = 0;
        ordered.sort_by_cached_key(|change| {
            let is_generated = change.looks_generated();
            new_files += usize::from(change.action == Action::Added && !is_generated);
            (
                change.stage != Some(Stage::Conflicted),
                is_generated,
                change.action != Action::Added || new_files > 8,
            )
        });
        ordered
    }
}

/// A TODO comment among the added lines.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Todo {
    pub path: RepoPath,
    pub line: u32,
    pub text: String,
    #[serde(skip)]
    pub is_committed: bool,
}

/// How a branch stands to the one that it tracks.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Upstream {
    pub name: String,
    pub ahead: usize,
    pub behind: usize,
    pub gone: bool,
}

/// A git command that has stopped halfway.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Operation {
    Rebase,
    Am,
    Merge,
    CherryPick,
    Revert,
    Bisect,
}

/// A commit, as the handoff lists it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CommitSummary {
    pub id: ObjectId,
    pub subject: String,
    pub reason: Option<String>,
    #[serde(skip)]
    pub authored: i64,
}

/// Whether a recorded check still speaks for the code.
#[derive(Clone, Debug, PartialEq)]
pub enum Freshness {
    Current,
    /// The files that changed since, as far as they are known.
    Outdated(Vec<String>),
    /// The work tree could not be compared.
    Unknown,
}

/// The repository as one run saw it. Secrets in it are already masked.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub head: Head,
    pub upstream: Option<Upstream>,
    pub operation: Option<Operation>,
    /// The branch that it will go back to.
    pub operation_branch: Option<String>,
    /// Oldest first.
    pub commits: Vec<CommitSummary>,
    /// The walk stopped at its limit, so the session may hold older commits.
    pub commits_cut: bool,
    pub changes: Vec<FileChange>,
    pub uncommitted: Vec<FileChange>,
    /// Further uncommitted files, whose names stay in the sender's clone.
    pub unnamed: usize,
    pub todos: Vec<Todo>,
    pub stashes: Vec<String>,
    /// One for each recorded check, in order.
    pub freshness: Vec<Freshness>,
    /// Why the work tree could not be scanned.
    pub scan_error: Option<String>,
    /// Why the session's commits or their files could not be read.
    pub history_error: Option<String>,
    /// The name of the work tree's folder. `None` outside a repository.
    pub project: Option<String>,
}

/// What an edit to one file is about, as far as its lines show.
#[derive(Default)]
pub struct Gist {
    /// Functions, types and tests that are new.
    pub added: Vec<String>,
    /// Those that were there, and have changed.
    pub changed: Vec<String>,
    pub removed: Vec<String>,
    /// One added line, a comment or prose if there is any.
    pub quote: Option<String>,
}

impl Gist {
    /// Adds the names of a later edit to the same file.
    pub fn follow_with(&mut self, later: Gist) {
        for name in later.removed {
            if !self.added.contains(&name) {
                self.removed.push(name.clone());
            }
            self.added.retain(|held| *held != name);
            self.changed.retain(|held| *held != name);
        }
        self.added.extend(later.added);
        for name in later.changed {
            if !self.added.contains(&name) && !self.changed.contains(&name) {
                self.changed.push(name);
            }
        }
    }
}

/// What shows the work in hand, beyond the snapshot.
#[derive(Default)]
pub struct InHand {
    pub uncommitted: HashMap<RepoPath, Gist>,
    pub committed: HashMap<RepoPath, Gist>,
    /// The branch's last commits, whoever made them, oldest first.
    pub last_commits: Vec<CommitSummary>,
    pub branch: Option<BranchSize>,
}

/// How much a branch holds since it left its base.
pub struct BranchSize {
    pub commits: usize,
    pub files: usize,
    /// The walk stopped at its limit.
    pub is_cut: bool,
}
