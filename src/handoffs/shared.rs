//! The version of a handoff that this clone and a remote last had in common.

use anyhow::Result;

use crate::model::ObjectId;
use crate::store::Shelf;

/// That version, and the parcel that carried it.
pub struct Shared {
    pub parcel: ObjectId,
    pub text: String,
}

impl Shared {
    /// The parcel's commit stands on the first line. A copy shared with another branch has no such line.
    fn parse(stored: &[u8]) -> Option<Self> {
        let stored = String::from_utf8_lossy(stored);
        let (parcel, text) = stored.split_once('\n')?;
        Some(Self {
            parcel: ObjectId::parse(parcel)?,
            text: text.to_owned(),
        })
    }

    /// Splits any stored handoff into the line that names a parcel, if it has one, and its text.
    pub fn split(stored: &str) -> (&str, &str) {
        match stored.split_once('\n') {
            Some((first, _)) if ObjectId::parse(first).is_some() => {
                stored.split_at(first.len() + 1)
            }
            _ => ("", stored),
        }
    }

    /// Reads the version last shared with a place on a remote.
    pub fn with(shelf: &Shelf, place: &str) -> Result<Option<Self>> {
        Ok(shelf.base(place)?.and_then(|stored| Self::parse(&stored)))
    }

    /// Returns one for each place that the handoff has been shared with.
    pub fn all(shelf: &Shelf) -> Vec<Self> {
        shelf
            .bases()
            .iter()
            .filter_map(|stored| Self::parse(stored))
            .collect()
    }

    /// Records it.
    pub fn keep(&self, shelf: &Shelf, place: &str) -> Result<()> {
        shelf.set_base(place, format!("{}\n{}", self.parcel, self.text).as_bytes())
    }
}
