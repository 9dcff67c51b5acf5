//! Ties the records of the state comment to the notes in the text.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::entry::Entry;
use super::parsed::Document;
use crate::model::Home;
use crate::model::{Id, Note, Record, Stamp};

/// Which of an earlier copy's notes may have been reworded.
#[derive(Clone, Copy, PartialEq)]
pub enum Reworded {
    Any,
    /// Only those that this document's state comment lists. The others were never in this text.
    Listed,
    /// The text was written anew, and a likeness proves nothing.
    None,
}

impl Document {
    /// Gives each record to a note with its words that has none, and returns those left over.
    pub(super) fn attach(&mut self, records: Vec<Record>) -> Vec<Record> {
        let keyed = records.into_iter().map(|record| (record.key, record));
        self.attach_by(keyed.collect(), Note::key)
    }

    fn attach_by<K: Eq + Hash>(
        &mut self,
        records: Vec<(K, Record)>,
        words: fn(&Note) -> K,
    ) -> Vec<Record> {
        if records.is_empty() {
            return Vec::new();
        }
        let mut waiting: HashMap<K, Vec<&mut Note>> = HashMap::new();
        for Entry { note, .. } in &mut self.entries {
            if note.record.is_none() {
                waiting.entry(words(note)).or_default().push(note);
            }
        }
        // From the end, since of two notes with the same words it is the older, ticked one that gets deleted.
        let mut left = Vec::new();
        for (words, record) in records.into_iter().rev() {
            match waiting.get_mut(&words).and_then(Vec::pop) {
                Some(note) => note.record = Some(record),
                None => left.push(record),
            }
        }
        left
    }

    /// A record finds its note by a short key, which may have led it to another note. The earlier copy has the words.
    fn detach_misled_records(&mut self, earlier: &Document) {
        let by_id = earlier.by_id();
        for Entry { note, .. } in &mut self.entries {
            let old = note
                .record
                .as_ref()
                .and_then(|record| by_id.get(&record.id));
            if old.is_some_and(|old| old.note.key() == note.key() && !old.note.has_words_of(note)) {
                self.orphans.extend(note.record.take());
                note.number = None;
            }
        }
    }

    /// Gives the notes that have no record those of another copy: by their words, then through rewording.
    pub fn follow(&mut self, earlier: &Document) {
        self.follow_with(earlier, Reworded::Any);
    }

    /// Gives the notes that have no record those of another copy's notes with the very same words.
    pub fn take_records_of(&mut self, other: &Document) {
        let here = self.recorded_ids();
        let is_missing = |note: &&Note| note.ids().all(|id| !here.contains(&id));
        let missing = other.notes().filter(is_missing);
        let records = missing.filter_map(|note| Some((note.id_by_words(), note.record.clone()?)));
        self.attach_by(records.collect(), Note::id_by_words);
    }

    /// As `follow`, where it is known how this text came from the other.
    pub fn follow_with(&mut self, earlier: &Document, reworded: Reworded) {
        self.detach_misled_records(earlier);
        self.take_records_of(earlier);
        let listed: HashSet<_> = self.orphans.iter().map(|record| record.id).collect();
        match reworded {
            Reworded::Any => self.follow_rewording(earlier, |_| true),
            Reworded::Listed => self.follow_rewording(earlier, |note| listed.contains(&note.id())),
            Reworded::None => {}
        }

        // A state comment that git tracks, or that an editor held, may be behind the other copy's.
        let by_id = earlier.by_id();
        for Entry { note, shown, .. } in &mut self.entries {
            let shown = shown.as_ref().map(|shown| shown.value);
            let old = note
                .record
                .as_ref()
                .and_then(|record| by_id.get(&record.id));
            let Some(old) = old else {
                // The number that it shows may be free now.
                if shown.is_some() && note.record.is_none() {
                    note.number = None;
                }
                continue;
            };
            if old.note.kind == note.kind {
                // A number that someone has changed in the file holds.
                let is_retyped =
                    shown.is_some() && shown != old.shown.as_ref().map(|old| old.value);
                note.number = old.note.number.filter(|_| !is_retyped);
            }
            if old.note.record.is_some() && old.note.wording() == note.wording() {
                note.record.clone_from(&old.note.record);
            }
        }
        self.number();
        let found = self.recorded_ids();
        self.orphans.retain(|record| !found.contains(&record.id));
    }

    /// Returns the ids of the notes that have a record.
    pub fn recorded_ids(&self) -> HashSet<Id> {
        self.notes()
            .filter(|note| note.record.is_some())
            .flat_map(Note::ids)
            .collect()
    }

    /// Returns who wrote the newest note, and when, as far as the records say.
    pub fn last_written(&self) -> Stamp {
        self.notes()
            .map(Note::written)
            .max_by_key(|stamp| stamp.at)
            .unwrap_or_default()
    }

    /// Returns the ids of all notes.
    pub fn ids(&self) -> HashSet<Id> {
        self.notes().flat_map(Note::ids).collect()
    }

    /// Returns the notes by each of their ids. Of two with the same words and no record, that is the open one.
    pub fn by_id(&self) -> HashMap<Id, &Entry> {
        let mut by_id = HashMap::new();
        for entry in &self.entries {
            for id in entry.note.ids() {
                let held = by_id.entry(id).or_insert(entry);
                if held.note.done && !entry.note.done {
                    *held = entry;
                }
            }
        }
        by_id
    }

    /// Takes the ids of the notes that the state comment lists and the text no longer has.
    pub fn take_missing_ids(&mut self) -> Vec<Id> {
        let orphans = std::mem::take(&mut self.orphans).into_iter();
        orphans
            .flat_map(|record| std::iter::once(record.id).chain(record.twins))
            .collect()
    }

    /// Lets `change` replace the record of each note. Open notes come first, to have the first choice of ids.
    pub fn change_records(&mut self, mut change: impl FnMut(&Entry) -> Option<Record>) {
        let mut entries: Vec<_> = self.entries.iter_mut().collect();
        entries.sort_by_key(|entry| entry.note.done);
        for entry in entries {
            if let Some(record) = change(entry) {
                entry.note.set_record(record);
            }
        }
    }

    /// Takes the record from each note that `is_another` picks, so that it counts as new.
    pub fn forget_records(&mut self, is_another: impl Fn(&Note) -> bool) {
        for entry in &mut self.entries {
            if is_another(&entry.note) {
                entry.note.record = None;
            }
        }
    }

    /// Returns the same handoff with other characters in its notes, as after masking.
    pub fn retyped(&self, text: String) -> Document {
        let mut copy = Document::parse(text);
        let by_line: HashMap<_, _> = self
            .entries
            .iter()
            .map(|entry| (entry.line, entry))
            .collect();
        if copy.layout.lines.len() == self.layout.lines.len() {
            copy.change_records(|entry| by_line.get(&entry.line)?.note.record.clone());
        }
        copy.follow(self);
        copy
    }

    /// Gives each recorded note the home that `choose` returns. `None` makes it this branch's own.
    pub fn set_homes(&mut self, choose: impl Fn(&Note) -> Option<Home>) {
        for Entry { note, .. } in &mut self.entries {
            let home = choose(note);
            if let Some(record) = &mut note.record {
                record.home = home;
            }
        }
    }

    /// Returns the records as the state comment is to hold them.
    pub(super) fn records(&self) -> Vec<Record> {
        let mut records = Vec::new();
        for entry in &self.entries {
            let Some(record) = &entry.note.record else {
                continue;
            };
            let shown = entry.shown.as_ref().map(|shown| shown.value);
            records.push(Record {
                key: entry.note.key(),
                version: entry.note.version(),
                home: entry.note.home().cloned(),
                number: entry
                    .note
                    .number
                    .filter(|number| Some(*number) != shown || entry.shows_our_number()),
                ..record.clone()
            });
        }
        records
    }
}
