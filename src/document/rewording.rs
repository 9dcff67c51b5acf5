//! Finds the note that a new wording stands for.

use std::collections::{HashMap, HashSet};

use super::entry::Entry;
use super::parsed::Document;
use crate::model::{Kind, Note};

/// How alike two wordings must be to be one note, in the same place and in another.
const ALIKE_IN_PLACE: f64 = 0.5;
/// Under the same number, a question or task may change more.
const ALIKE_BY_NUMBER: f64 = 0.3;
const ALIKE_ELSEWHERE: f64 = 0.7;
/// A word that more of the vanished notes have suggests none of them. This keeps the search linear.
const COMMON: usize = 4;
/// Characters of a note that are compared.
const COMPARED: usize = 400;

/// A note's text, prepared for comparing.
struct Letters {
    text: String,
    words: HashSet<String>,
}

impl Letters {
    fn of(entry: &Entry) -> Self {
        let text: String = entry
            .note
            .text
            .to_lowercase()
            .chars()
            .take(COMPARED)
            .collect();
        let words = text
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty());
        Self {
            words: words.map(str::to_owned).collect(),
            text,
        }
    }

    fn likeness(&self, other: &Letters) -> f64 {
        let by_letters = strsim::sorensen_dice(&self.text, &other.text);
        // A note that was extended or cut short may share few of its letters.
        let (short, long) = if self.words.len() < other.words.len() {
            (self, other)
        } else {
            (other, self)
        };
        if !short.words.is_empty() && short.words.is_subset(&long.words) {
            return by_letters.max(ALIKE_IN_PLACE);
        }
        by_letters
    }
}

/// The notes of the earlier copy that were not found by their words.
struct Vanished<'a> {
    entries: Vec<&'a Entry>,
    wordings: Vec<Letters>,
    by_word: HashMap<String, Vec<usize>>,
    by_place: HashMap<Place, usize>,
}

/// Where a note stands among those of its kind.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    /// The number that the file shows. Only a step's is ever given to another note.
    Number(Kind, u32),
    /// The position among the notes that changed.
    Rank(Kind, usize),
}

fn places(entries: &[&Entry]) -> Vec<Vec<Place>> {
    let mut ranks: HashMap<Kind, usize> = HashMap::new();
    let mut all = Vec::new();
    for entry in entries {
        let kind = entry.note.kind;
        let rank = ranks.entry(kind).or_default();
        *rank += 1;
        let mut own = vec![Place::Rank(kind, *rank)];
        own.extend(
            entry
                .shown
                .as_ref()
                .map(|shown| Place::Number(kind, shown.value)),
        );
        all.push(own);
    }
    all
}

impl<'a> Vanished<'a> {
    fn new(entries: Vec<&'a Entry>) -> Self {
        let wordings: Vec<_> = entries.iter().map(|entry| Letters::of(entry)).collect();
        let mut by_word: HashMap<_, Vec<_>> = HashMap::new();
        let mut by_place = HashMap::new();
        for (index, own_places) in places(&entries).into_iter().enumerate() {
            for word in &wordings[index].words {
                by_word.entry(word.clone()).or_default().push(index);
            }
            by_place.extend(own_places.into_iter().map(|place| (place, index)));
        }
        by_word.retain(|_, notes| notes.len() <= COMMON);
        Self {
            entries,
            wordings,
            by_word,
            by_place,
        }
    }

    /// Returns the vanished notes that a new one could be.
    fn matches(&self, new: &Entry, own_places: &[Place]) -> Vec<Match> {
        let wording = Letters::of(new);
        let mut matches = Vec::new();
        for place in own_places {
            let Some(old) = self.by_place.get(place).copied() else {
                continue;
            };
            let likeness = wording.likeness(&self.wordings[old]);
            let is_named_so = matches!(place, Place::Number(Kind::Question | Kind::Task, _));
            if likeness >= ALIKE_IN_PLACE || is_named_so && likeness >= ALIKE_BY_NUMBER {
                matches.push(Match {
                    likeness,
                    line: new.line,
                    old,
                });
            }
        }
        let sharing_a_word: HashSet<_> = wording
            .words
            .iter()
            .filter_map(|word| self.by_word.get(word))
            .flatten()
            .collect();
        for old in sharing_a_word {
            let likeness = wording.likeness(&self.wordings[*old]);
            // Under another heading, only the very same words are a move. A decision may well echo its question.
            let is_same_kind = self.entries[*old].note.kind == new.note.kind;
            if likeness >= if is_same_kind { ALIKE_ELSEWHERE } else { 1.0 } {
                matches.push(Match {
                    likeness,
                    line: new.line,
                    old: *old,
                });
            }
        }
        // An open note in the place of a ticked one is the next thing to do.
        matches.retain(|found| new.note.done || !self.entries[found.old].note.done);
        matches
    }
}

/// A new note, by its line, and a vanished one that it could be.
struct Match {
    likeness: f64,
    line: usize,
    old: usize,
}

impl Document {
    /// Gives each note with no record that of the vanished note which it rewords, if there is one.
    pub(super) fn follow_rewording(&mut self, earlier: &Document, may_be: impl Fn(&Note) -> bool) {
        let new: Vec<_> = self
            .entries
            .iter()
            .filter(|entry| entry.note.record.is_none())
            .collect();
        if new.is_empty() {
            return;
        }
        let here = self.recorded_ids();
        let is_gone = |entry: &&Entry| {
            entry.note.record.is_some()
                && may_be(&entry.note)
                && entry.note.ids().all(|id| !here.contains(&id))
        };
        let vanished = Vanished::new(earlier.entries.iter().filter(is_gone).collect());

        let mut pairs = Vec::new();
        for (entry, own_places) in new.iter().zip(places(&new)) {
            pairs.extend(vanished.matches(entry, &own_places));
        }
        pairs.sort_by_key(|pair| (pair.line, pair.old));
        pairs.sort_by(|one, other| other.likeness.total_cmp(&one.likeness));
        let mut chosen = HashMap::new();
        let mut used = HashSet::new();
        for Match { line, old, .. } in pairs {
            if !chosen.contains_key(&line) && used.insert(old) {
                chosen.insert(line, old);
            }
        }
        for entry in &mut self.entries {
            if let Some(old) = chosen.get(&entry.line) {
                entry
                    .note
                    .record
                    .clone_from(&vanished.entries[*old].note.record);
            }
        }
    }
}
