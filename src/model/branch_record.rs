//! What is kept beside a handoff: the closings that its state comment has no room for, and its branch's work.

use serde::{Deserialize, Serialize};

use super::{Closings, Key, Keys, ObjectId, RepoPath, WorkCommit};

/// The entry `record.json` of a handoff commit.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BranchRecord {
    #[serde(rename = "closures")]
    pub closings: Closings,
    /// Oldest first.
    pub commits: Vec<WorkCommit>,
    /// The commit at which the branch began, and those that its work stands on now.
    pub starts: Vec<ObjectId>,
    /// The branch itself was on the remote, so its absence there means that it was deleted.
    pub is_published: bool,
    /// By these, a squash is known even if it was edited, and its lines are told apart by session.
    pub lines: Vec<AddedLines>,
}

/// The lines that one commit added.
#[derive(Clone, Serialize, Deserialize)]
pub struct AddedLines {
    /// See `Commit::origin`.
    pub origin: Key,
    pub keys: Keys,
    /// Set if these are only the lines that it carried on from this earlier session's commits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<Key>,
}

impl AddedLines {
    /// Returns the key of a line, whatever its spacing and the folder of its file.
    pub fn key(path: &RepoPath, line: &[u8]) -> Key {
        let mut letters = path.file_name().to_vec();
        letters.extend(line.iter().filter(|byte| !byte.is_ascii_whitespace()));
        Key::of(letters)
    }
}
