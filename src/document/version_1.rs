//! Reads the state of format version 1 as that of version 2.

use std::collections::HashSet;

use super::entry::PassageRole;
use super::parsed::Document;
use crate::model::{Key, State};

impl Document {
    /// Restates what version 1 recorded in other terms. `version` stays 1 until the state is written.
    pub(super) fn upgrade(&self, state: &mut State) {
        let then = self.version_1_notes_key();
        let written = state.written.as_mut().map(|written| &mut written.notes);
        let finalized = state
            .finalized
            .as_mut()
            .map(|finalized| &mut finalized.notes);
        for notes in written.into_iter().chain(finalized) {
            if *notes == then {
                *notes = self.notes_key();
            }
        }
        // A note whose tick was taken away stayed in this list.
        let open: HashSet<_> = self
            .notes()
            .filter(|note| !note.done)
            .map(|note| note.key())
            .collect();
        state.closed.0.retain(|key| !open.contains(key));
    }

    fn version_1_notes_key(&self) -> Key {
        let notes = self
            .entries
            .iter()
            .map(|entry| &self.text[entry.span.clone()]);
        let passages = self
            .passages
            .iter()
            .filter(|passage| passage.role == PassageRole::Text);
        let all = notes.chain(passages.map(|passage| passage.text.as_str()));
        Key::of(
            all.flat_map(str::split_whitespace)
                .collect::<Vec<_>>()
                .join(" "),
        )
    }
}
