//! What the tool remembers in the file's closing comment. All of it is valid in any clone.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Closings, Id, Key, Keys, Kind, Note, ObjectId, Time};

pub const STATE_VERSION: u32 = 2;

/// The highest number given out for each kind.
pub type Counters = BTreeMap<Kind, u32>;

/// What the tool remembers between runs, in the comment at the file's end. The notes' records stand
/// there too, and are read into the notes themselves.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub version: u32,
    /// `None` for a handoff begun on a detached HEAD.
    pub branch: Option<String>,
    /// Tells this handoff from that of another branch with the same name, in this clone.
    pub id: Option<Id>,
    /// The commit and time that the blocks are as of.
    pub head: Option<ObjectId>,
    pub updated: Option<Time>,
    pub session: Session,
    /// Set from `finalize` until new work opens the next session.
    pub finalized: Option<Finalized>,
    /// The moment that drift is measured from.
    pub written: Option<Written>,
    pub received: Option<Received>,
    pub checks: Vec<CheckRun>,
    pub anchors: Vec<Anchor>,
    /// Lasting memory stored during this session.
    pub saved: Vec<Saved>,
    /// The highest number given out for each kind, so that none is used twice. Steps start again when they are counted.
    pub counters: Counters,
    /// Notes already taken from commit messages, each by its words and by its id.
    pub taken: Keys,
    /// The closings of ticked notes, and the newest others. The branch folder has the rest.
    #[serde(rename = "closures")]
    pub closings: Closings,
    /// The words of the notes that were closed in format version 1.
    pub closed: Keys,
    /// Notes present at adoption that the tool would otherwise replace or roll away.
    pub adopted: Keys,
    /// The lines last written inside blocks. Any other line there was typed.
    pub generated: Keys,
}

impl State {
    /// The keys that may open a line of the state comment, those that are only read past among them.
    pub const FIELDS: [&str; 21] = [
        "version",
        "branch",
        "head",
        "updated",
        "session",
        "finalized",
        "written",
        "received",
        "checks",
        "anchors",
        "saved",
        "counters",
        "numbers",
        "id",
        "freed",
        "closures",
        "notes",
        "taken",
        "closed",
        "adopted",
        "generated",
    ];

    /// Returns those of the notes that were taken from commit messages, and have not been reworded.
    pub fn notes_from_messages<'a>(&self, notes: impl Iterator<Item = &'a Note>) -> Vec<&'a Note> {
        let taken = self.taken.set();
        notes
            .filter(|note| taken.contains(&note.key()) && taken.contains(&note.id().key()))
            .collect()
    }

    /// Returns every fingerprint of the work tree that it holds.
    pub fn contents(&self) -> impl Iterator<Item = &Content> {
        let written = self.written.as_ref().map(|written| &written.content);
        let finalized = self.finalized.as_ref().map(|finalized| &finalized.content);
        self.checks
            .iter()
            .map(|check| &check.content)
            .chain(written)
            .chain(finalized)
    }

    /// Raises the counters to those of another copy of the handoff.
    pub fn raise_counters(&mut self, counters: impl IntoIterator<Item = (Kind, u32)>) {
        for (kind, highest) in counters {
            let counter = self.counters.entry(kind).or_default();
            *counter = highest.max(*counter);
        }
    }
}

/// When, where and by whom the session began.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub started: Time,
    /// The last commit before the session.
    pub base: Option<ObjectId>,
    /// The commits that the branch's own work stands on. Empty on the default branch.
    pub forks: Vec<ObjectId>,
    pub author: Option<String>,
    pub email: Option<String>,
    pub model: Option<String>,
    pub skills: Vec<String>,
}

impl Session {
    /// Returns the key that tells this session from the next.
    pub fn key(&self) -> Key {
        Key::of(self.started.to_rfc3339())
    }
}

/// The mark of a closed session, with what it looked like then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finalized {
    pub id: Key,
    pub at: Time,
    pub head: Option<ObjectId>,
    /// The notes, to notice new work.
    pub notes: Key,
    /// Everything else that makes a second `finalize` worthwhile.
    pub rest: Key,
    #[serde(default)]
    pub content: Content,
}

/// The repository as it was when the notes last changed. Drift is measured from here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Written {
    pub at: Time,
    pub head: Option<ObjectId>,
    pub notes: Key,
    #[serde(default)]
    pub content: Content,
    #[serde(default)]
    pub author: Option<String>,
    /// The tool only came across the text at this moment: it adopted the file, or git brought it.
    #[serde(default)]
    pub was_found: bool,
}

/// Who sent the handoff, when it came from a remote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Received {
    pub author: String,
    pub at: Time,
}

/// The content of a work tree: a tree, and how the files differed from it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Content {
    pub tree: Option<ObjectId>,
    /// Covers every differing file, also those that `files` leaves out. Empty when there are none.
    pub digest: Keys,
    /// The first differing files by name, each with a key for its version.
    pub files: BTreeMap<String, Key>,
    pub unlisted: usize,
}

impl Content {
    /// Returns the fingerprint of a work tree that could not be scanned. No work tree matches it.
    pub fn unknown() -> Self {
        Self {
            digest: Keys(vec![Key::default()]),
            ..Self::default()
        }
    }
}

/// A command that `run` recorded, and its result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CheckRun {
    pub command: String,
    pub exit: i32,
    pub interrupted: bool,
    pub at: Time,
    pub failed_tests: Vec<String>,
    /// Failing tests beyond those named.
    pub more_failed: usize,
    pub errors: Vec<String>,
    /// A known runner reported those errors. Otherwise they are the last lines of the output, which may hold anything.
    pub errors_are_reported: bool,
    /// The work tree could not be scanned, so `content` says nothing.
    pub unscanned: bool,
    /// Stands for the edits that `assume-unchanged` and `skip-worktree` hid from the scan.
    pub hidden_edits: Option<Key>,
    pub content: Content,
}

/// What a path or `path:line` in a note pointed at when the note was written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Anchor {
    pub note: Key,
    /// The path as the note spells it, when that is not `path`.
    pub cited: Option<String>,
    pub path: String,
    /// The whole file, to know it again under another name.
    pub file: Key,
    pub line: Option<u32>,
    /// The cited line, with its neighbours on either side.
    pub around: Keys,
    /// The file had other lines just like the cited one.
    pub repeated: bool,
    pub is_folder: bool,
}

/// A note that this session put into lasting memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    pub at: Time,
    pub path: String,
    pub kind: Kind,
    pub text: String,
}

/// What the private file's last line holds in place of the state: under this name, the store has the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Revision {
    pub handoff: Id,
    /// Stands for the notes with their records, and the other typed text.
    pub text: Id,
}
