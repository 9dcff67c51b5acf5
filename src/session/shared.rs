//! The version of a handoff that this clone and a remote last had in common.

use std::collections::HashSet;

use anyhow::Result;

use super::copy::HandoffCopy;
use super::handoff::Handoff;
use super::outgoing::{self, Audience};
use super::workspace::Workspace;
use crate::document::Document;
use crate::model::{Id, Note, ObjectId};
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
    pub(super) fn split(stored: &str) -> (&str, &str) {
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

/// Tells whether a handoff has been shared, and every remote's version differs from it in more than finished notes.
fn is_ahead(shelf: &Shelf, ours: &Document) -> bool {
    let versions = |document: &Document| -> HashSet<Id> {
        let unfinished = document
            .notes()
            .filter(|note| note.is_open() || note.kind.is_single());
        let passages = document.passages().map(|passage| passage.words);
        unfinished.map(Note::wording).chain(passages).collect()
    };
    let shared = Shared::all(shelf);
    let ours = versions(ours);
    !shared.is_empty()
        && shelf.withheld().is_none()
        && shared
            .into_iter()
            .all(|shared| versions(&Document::parse(shared.text)) != ours)
}

/// Tells whether a push would bring the team any news of a handoff that has been shared.
pub fn has_news(workspace: &Workspace, handoff: &Handoff) -> bool {
    let shelf = workspace.shelf_of(&handoff.state);
    if !is_ahead(&shelf, &handoff.document) {
        return false;
    }
    // History that cannot be read is reported elsewhere.
    let sorted = Audience::of_the_branch(workspace, handoff).and_then(|audience| {
        outgoing::sort_notes(
            &workspace.repo,
            &handoff.document,
            &handoff.state,
            &audience,
            workspace.settings.language,
        )
    });
    sorted.is_ok_and(|sorted| is_ahead(&shelf, &sorted.going))
}

/// Returns a line for each answer or change that the team lacks, with the command that sends it.
pub fn describe_unsent(workspace: &Workspace, handoff: &Handoff) -> Vec<String> {
    let mut lines = Vec::new();
    if has_news(workspace, handoff) {
        lines.push("changes to this handoff — git handoff push".to_owned());
    }
    for shelf in workspace.store.guest_shelves() {
        // `list` shows a copy that cannot be read.
        if let Some(branch) = shelf.label().and_then(|label| label.branch)
            && let Ok(Some(copy)) = HandoffCopy::latest_on(&shelf)
            && (Shared::all(&shelf).is_empty() || is_ahead(&shelf, &copy.document))
        {
            lines.push(format!(
                "your answer on {branch} — git handoff push --branch {}",
                shell_words::quote(&branch)
            ));
        }
    }
    lines
}
