//! The version of a handoff that this clone and a remote last had in common.

use anyhow::Result;

use crate::model::ObjectId;
use crate::store::BranchDir;

/// That version, and the handoff commit that carried it.
pub struct Shared {
    pub pushed: ObjectId,
    pub text: String,
}

impl Shared {
    /// The handoff commit stands on the first line. A copy shared with another branch has no such line.
    fn parse(stored: &[u8]) -> Option<Self> {
        let stored = String::from_utf8_lossy(stored);
        let (pushed, text) = stored.split_once('\n')?;
        Some(Self {
            pushed: ObjectId::parse(pushed)?,
            text: text.to_owned(),
        })
    }

    /// Splits any stored handoff into the line that names a handoff commit, if it has one, and its text.
    pub fn split(stored: &str) -> (&str, &str) {
        match stored.split_once('\n') {
            Some((first, _)) if ObjectId::parse(first).is_some() => {
                stored.split_at(first.len() + 1)
            }
            _ => ("", stored),
        }
    }

    /// Reads the version last shared with a place on a remote.
    pub fn with(dir: &BranchDir, place: &str) -> Result<Option<Self>> {
        Ok(dir.base(place)?.and_then(|stored| Self::parse(&stored)))
    }

    /// Returns one for each place that the handoff has been shared with.
    pub fn all(dir: &BranchDir) -> Vec<Self> {
        dir.bases()
            .iter()
            .filter_map(|stored| Self::parse(stored))
            .collect()
    }

    /// Records it.
    pub fn keep(&self, dir: &BranchDir, place: &str) -> Result<()> {
        dir.set_base(place, format!("{}\n{}", self.pushed, self.text).as_bytes())
    }
}
