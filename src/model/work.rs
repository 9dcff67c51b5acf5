//! What is kept of a branch's commits, to find its work again once they are rewritten or gone.

use std::fmt;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::record::{value, word};
use super::{Commit, Key, ObjectId, RepoPath};

/// Stands for the lines that a change adds and removes, without their context or spacing.
///
/// It is a sum over lines, so that the id of a squashed branch is the sum of its commits' ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PatchId(u64);

impl PatchId {
    /// Returns the id of adding a file with this content.
    pub fn of_file(path: &RepoPath, content: &[u8]) -> Self {
        let seed = xxh3_64(path.as_bytes());
        let mut sum = seed;
        let mut letters = Vec::new();
        for line in content.split(|byte| *byte == b'\n') {
            letters.clear();
            letters.extend(line.iter().filter(|byte| !byte.is_ascii_whitespace()));
            sum = sum.wrapping_add(xxh3_64_with_seed(&letters, seed));
        }
        Self(sum)
    }

    /// Returns the id of both changes together.
    pub fn plus(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }

    /// Returns the id of this change with another taken back.
    pub fn minus(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }

    /// Tells whether no line is added or removed. Such a change is no evidence of anything.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl fmt::Display for PatchId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl std::str::FromStr for PatchId {
    type Err = std::num::ParseIntError;

    fn from_str(hex: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(hex, 16).map(Self)
    }
}

impl From<PatchId> for String {
    fn from(id: PatchId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for PatchId {
    type Error = std::num::ParseIntError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        hex.parse()
    }
}

/// A commit that is or was a branch's work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct WorkCommit {
    pub id: ObjectId,
    /// See `Commit::origin`.
    pub origin: Key,
    /// By this, a squash merge's message is seen to quote it.
    pub subject: Key,
    /// `None` for a merge, and where it was not worked out.
    pub patch: Option<PatchId>,
    /// The id of the whole branch, when this commit was its tip.
    pub whole: Option<PatchId>,
    /// The session whose work it was. `None` for someone else's commit.
    pub session: Option<Key>,
}

impl WorkCommit {
    /// Returns the entry of a commit, with no patch ids yet.
    pub fn new(commit: &Commit) -> Self {
        Self {
            id: commit.id.clone(),
            origin: commit.origin(),
            subject: Key::of(commit.subject()),
            patch: None,
            whole: None,
            session: None,
        }
    }

    /// Reads what `Display` wrote.
    pub fn parse(line: &str) -> Option<Self> {
        let [id, origin, subject, patch, whole, session] = line.split(' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Self {
            id: ObjectId::parse(id)?,
            origin: value(origin)?,
            subject: value(subject)?,
            patch: value(patch),
            whole: value(whole),
            session: value(session),
        })
    }
}

impl fmt::Display for WorkCommit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {} {} {} {} {}",
            self.id,
            self.origin,
            self.subject,
            word(self.patch),
            word(self.whole),
            word(self.session)
        )
    }
}

impl From<WorkCommit> for String {
    fn from(commit: WorkCommit) -> Self {
        commit.to_string()
    }
}

impl TryFrom<String> for WorkCommit {
    type Error = &'static str;

    fn try_from(line: String) -> Result<Self, Self::Error> {
        Self::parse(&line).ok_or("not a recorded commit")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(old: &str, new: &str) -> PatchId {
        let path = RepoPath::new("f");
        PatchId::of_file(&path, new.as_bytes()).minus(PatchId::of_file(&path, old.as_bytes()))
    }

    #[test]
    fn context_and_spacing_do_not_count() {
        assert_eq!(
            change("a\nb\n", "a\nc\n"),
            change("x\r\nb\r\n", "x\r\n  c\r\n")
        );
        assert_ne!(change("a\nb\n", "a\nc\n"), change("a\nb\n", "a\nd\n"));
    }

    #[test]
    fn commits_add_up_to_their_squash() {
        assert_eq!(
            change("a\n", "a\nb\n").plus(change("a\nb\n", "a\nc\n")),
            change("a\n", "a\nc\n")
        );
    }
}
