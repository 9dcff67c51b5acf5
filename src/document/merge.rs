//! Merges two handoffs item by item against their common version.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::add::Position;
use super::entry::Passage;
use super::parsed::Document;
use crate::model::text::one_line;
use crate::model::{Key, Kind, Language, Note, Phrase};

/// One of the two handoffs in a merge.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub document: &'a Document,
    /// The notes that it closed by command. They stand in for the base where that does not know a note.
    pub closed: &'a HashSet<Key>,
}

/// The outcome of a merge.
pub struct Merged {
    /// Our document, with all of their changes but the new notes.
    pub document: Document,
    /// Notes for the caller to number and add.
    pub incoming: Vec<Note>,
    /// Notes of ours that the other side closed.
    pub closed: Vec<Note>,
}

/// One version of the handoff, with its notes by key.
struct Indexed<'a> {
    document: &'a Document,
    notes: HashMap<Key, &'a Note>,
}

impl<'a> Indexed<'a> {
    fn new(document: &'a Document) -> Self {
        Self {
            document,
            notes: document.notes().map(|note| (note.key(), note)).collect(),
        }
    }

    fn get(&self, note: &Note) -> Option<&'a Note> {
        self.notes.get(&note.key()).copied()
    }

    fn has(&self, note: &Note) -> bool {
        self.get(note).is_some()
    }
}

struct Merger<'a> {
    base: Indexed<'a>,
    ours: Indexed<'a>,
    theirs: Indexed<'a>,
    language: Language,
    removed: HashSet<Key>,
    ticked: HashSet<Key>,
    merged: Merged,
}

/// Brings into `ours` what `theirs` did since `base`.
pub fn merge(base: &Document, ours: Side<'_>, theirs: Side<'_>, language: Language) -> Merged {
    let mut merger = Merger {
        base: Indexed::new(base),
        ours: Indexed::new(ours.document),
        theirs: Indexed::new(theirs.document),
        language,
        removed: HashSet::new(),
        ticked: HashSet::new(),
        merged: Merged {
            document: ours.document.clone(),
            incoming: Vec::new(),
            closed: Vec::new(),
        },
    };
    let mut seen = HashSet::new();
    for note in theirs.document.notes() {
        if note.kind.is_single() || !seen.insert(note.key()) {
            continue;
        }
        match merger.ours.get(note) {
            Some(held) => merger.both_have(held, note),
            None => merger.only_they_have(note, ours.closed),
        }
    }
    for note in ours.document.notes() {
        if !note.kind.is_single() && !merger.theirs.has(note) {
            merger.only_we_have(note, theirs.closed);
        }
    }
    let document = &mut merger.merged.document;
    document.tick(|entry| merger.ticked.contains(&entry.note.key()));
    document.remove(|entry| merger.removed.contains(&entry.note.key()), language);
    merger.merge_single(Kind::Topic);
    merger.merge_single(Kind::Status);
    merger.merge_passages();
    merger.merged
}

fn same_words(one: &Note, other: &Note) -> bool {
    one.full_text() == other.full_text()
}

impl Merger<'_> {
    fn conflict(&mut self, text: &str) {
        let text = self.language.fill(Phrase::BothEdited, &[&text]);
        self.merged.incoming.push(Note::new(Kind::Conflict, text));
    }

    fn only_they_have(&mut self, note: &Note, we_closed: &HashSet<Key>) {
        if let Some(old) = self.base.get(note) {
            // We closed it; words that they added meanwhile are not dropped in silence.
            if !same_words(note, old) {
                self.conflict(&note.full_text());
            }
            return;
        }
        if we_closed.contains(&note.key()) {
            return;
        }
        if self.did_both_reword(note) {
            self.conflict(&note.text);
        }
        self.merged.incoming.push(note.clone());
    }

    /// Tells whether each side has its own new words under the number of one old note.
    fn did_both_reword(&self, note: &Note) -> bool {
        if note.kind == Kind::Next || note.id().is_none() {
            return false;
        }
        let Some(old) = self
            .base
            .document
            .of(note.kind)
            .find(|old| old.id() == note.id())
        else {
            return false;
        };
        let we_have_that_number = self
            .ours
            .document
            .of(note.kind)
            .any(|held| held.id() == note.id());
        we_have_that_number && !self.ours.has(old) && !self.theirs.has(old)
    }

    fn both_have(&mut self, held: &Note, note: &Note) {
        let old = self.base.get(note);
        if held.says_the_same(note) || old.is_some_and(|old| old.says_the_same(note)) {
            return;
        }
        let words_differ = !same_words(held, note);
        let only_they_edited = words_differ && old.is_some_and(|old| same_words(old, held));
        let only_the_state_moved = !words_differ && !note.done && !held.done;
        if only_they_edited || only_the_state_moved {
            self.removed.insert(note.key());
            self.merged.incoming.push(Note {
                number: held.number,
                done: held.done || note.done,
                ..note.clone()
            });
            return;
        }
        if words_differ && !old.is_some_and(|old| same_words(old, note)) {
            self.conflict(&note.full_text());
        }
        if note.done {
            self.ticked.insert(note.key());
        }
    }

    fn only_we_have(&mut self, note: &Note, they_closed: &HashSet<Key>) {
        match self.base.get(note) {
            None if !they_closed.contains(&note.key()) => return,
            Some(old) if !same_words(old, note) => self.conflict(&note.full_text()),
            _ => {}
        }
        self.removed.insert(note.key());
        self.merged.closed.push(note.clone());
    }

    /// Merges the topic or the status, whose first note counts as one value.
    fn merge_single(&mut self, kind: Kind) {
        let old = self.base.document.of(kind).next().map(Note::key);
        let held = self.ours.document.of(kind).next().map(Note::key);
        let mut theirs = self.theirs.document.of(kind);
        if let Some(new) = theirs.next()
            && ![old, held].contains(&Some(new.key()))
        {
            if held.is_none() || held == old {
                self.merged.document.set(new, |_| true, self.language);
            } else {
                self.conflict(&format!("{}: {}", self.language.heading(kind), new.text));
            }
        }
        let more: Vec<_> = theirs
            .filter(|note| !self.base.has(note) && !self.ours.has(note))
            .cloned()
            .collect();
        self.merged
            .document
            .add(&more, Position::Last, self.language);
    }

    fn merge_passages(&mut self) {
        let key = |passage: &Passage| Key::of(&passage.text);
        let keys = |document: &Document| document.passages.iter().map(key).collect::<HashSet<_>>();
        let in_base = keys(self.base.document);
        let in_ours = keys(&self.merged.document);
        let in_theirs = keys(self.theirs.document);

        let mut added: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for passage in &self.theirs.document.passages {
            if !in_base.contains(&key(passage)) && !in_ours.contains(&key(passage)) {
                added.entry(&passage.heading).or_default().push(passage);
            }
        }
        let mut rewritten_by_both = HashSet::new();
        for old in &self.base.document.passages {
            if !in_ours.contains(&key(old)) && !in_theirs.contains(&key(old)) {
                rewritten_by_both.insert(&old.heading);
            }
        }

        self.merged.document.remove_passages(|held| {
            in_base.contains(&key(held)) && !in_theirs.contains(&key(held))
        });
        for (heading, passages) in added {
            self.merged.document.add_passages(&passages);
            if rewritten_by_both.contains(heading) {
                self.conflict(&one_line(&passages[0].text, 80));
            }
        }
    }
}
