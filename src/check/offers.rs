//! The notes that a commit's message offers to a handoff, each with an id that outlasts a rebase.

use super::trailers;
use crate::model::{Commit, Id, Key, Note, Record, Stamp};
use crate::secrets;

/// What a commit's message asks for.
pub struct Offer<'a> {
    pub commit: &'a Commit,
    pub note: Note,
    /// A rebase, an amend and a cherry-pick keep what this is derived from.
    pub id: Id,
    pub action: Action,
}

/// What is to be done with the note.
#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Add,
    /// The commit puts back what the note calls a failed attempt.
    Retire,
}

/// Reads a commit's message.
pub fn offers_of(commit: &Commit) -> Vec<Offer<'_>> {
    // Most messages have neither a trailer nor a revert's quotes, and need not be masked to find that out.
    if !commit.message.contains([':', '"']) {
        return Vec::new();
    }
    let message = secrets::mask_generated(&commit.message);
    let offer = |note: Note, action| {
        let verb = if action == Action::Add {
            "add"
        } else {
            "retire"
        };
        let id = Id::of(format!(
            "{} {} {verb} {} {}",
            commit.authored,
            commit.email,
            note.kind,
            note.full_text()
        ));
        Offer {
            commit,
            note,
            id,
            action,
        }
    };
    let mut offers =
        Vec::from_iter(trailers::retired(&message).map(|note| offer(note, Action::Retire)));
    offers.extend(
        trailers::notes(&message)
            .into_iter()
            .map(|note| offer(note, Action::Add)),
    );
    offers
}

/// Returns the keys under which the state lists a commit's notes as taken.
pub fn keys_offered_by(commit: &Commit) -> Vec<Key> {
    let offers = offers_of(commit);
    let parts = offers.iter().flat_map(|offer| offer.note.part_keys());
    offers.iter().flat_map(Offer::keys).chain(parts).collect()
}

impl Offer<'_> {
    /// Returns the keys under which the state lists it as taken.
    pub fn keys(&self) -> [Key; 2] {
        [self.note.key(), self.id.key()]
    }

    /// The keys under which the ledger may list the note: that of its words, and the one of format version 1.
    pub fn ledger_keys(&self) -> [Key; 2] {
        let words = self.note.key();
        [words, Key::of(format!("{} {words}", self.commit.authored))]
    }

    /// Returns the note, with the commit as its record.
    pub fn recorded(&self, session: Key) -> Note {
        let mut note = self.note.clone();
        let written = Stamp {
            author: Some(self.commit.author.clone()),
            at: Some(self.commit.authored),
        };
        note.set_record(Record {
            session: Some(session),
            commit: Some(self.commit.id.abbreviated().to_owned()),
            ..Record::new(self.id, written)
        });
        note
    }
}
