//! The numbers by which notes are named. One that was shown keeps its meaning until the steps are counted again.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::entry::{Entry, Shape};
use super::lines::Role;
use super::parsed::{Document, Splice};
use crate::model::{Kind, Note};

/// The highest number given out for each kind.
pub type Counters = BTreeMap<Kind, u32>;

impl Document {
    /// Settles each note's number: the one that its list shows, else the one that it had, else the next.
    pub(super) fn number(&mut self) {
        for entry in &mut self.entries {
            if entry.note.kind.letter().is_none() {
                entry.note.number = match &entry.shown {
                    Some(shown) if entry.note.kind == Kind::Task => Some(shown.value),
                    _ => None,
                };
            }
        }
        for kind in [Kind::Next, Kind::Question, Kind::Decision] {
            let entries = self
                .entries
                .iter_mut()
                .filter(|entry| entry.note.kind == kind);
            number_all(entries.collect());
        }
    }

    /// Returns the highest number in use for each kind.
    pub fn highest_numbers(&self) -> Counters {
        let mut highest = Counters::new();
        for note in self.notes() {
            if let Some(number) = note.number {
                raise(&mut highest, note.kind, number);
            }
        }
        highest
    }

    /// Numbers the steps from 1, in the order in which they stand.
    pub fn count_steps(&mut self) {
        let steps = self
            .entries
            .iter()
            .filter(|entry| entry.note.kind == Kind::Next);
        self.renumber(&steps.map(|entry| entry.line).zip(1..).collect());
    }

    /// Gives the notes that another copy has too their numbers there, and the rest numbers that it never used.
    pub fn take_numbers_of(&mut self, other: &Document, counters: &Counters) {
        let by_id = other.by_id();
        let mut new = Vec::new();
        let mut numbers = HashMap::new();
        let mut lines = Vec::new();
        for entry in &self.entries {
            let note = &entry.note;
            let held = note.ids().find_map(|id| by_id.get(&id));
            match held
                .filter(|held| held.note.kind == note.kind)
                .and_then(|held| held.note.number)
            {
                Some(number) => {
                    numbers.insert(entry.line, number);
                }
                None if note.number.is_some() => {
                    lines.push(entry.line);
                    new.push(note.clone());
                }
                None => {}
            }
        }
        other.give_numbers(&mut new, &mut counters.clone());
        for (line, note) in lines.into_iter().zip(new) {
            numbers.extend(note.number.map(|number| (line, number)));
        }
        self.renumber(&numbers);
    }

    /// Numbers notes that are about to be added. Each keeps its own number if that was never given out here.
    pub(super) fn give_numbers(&self, notes: &mut [Note], counters: &mut Counters) {
        for (kind, highest) in self.highest_numbers() {
            raise(counters, kind, highest);
        }
        let before = counters.clone();
        let mut kept = HashSet::new();
        for note in notes.iter_mut() {
            let highest = before.get(&note.kind).copied().unwrap_or(0);
            note.number = note
                .number
                .filter(|own| *own > highest && kept.insert((note.kind, *own)));
            if let Some(own) = note.number {
                raise(counters, note.kind, own);
            }
        }
        for note in notes {
            if note.number.is_none() && (note.kind.letter().is_some() || note.kind == Kind::Task) {
                let highest = counters.entry(note.kind).or_default();
                *highest = highest.saturating_add(1);
                note.number = Some(*highest);
            }
        }
    }

    /// Gives the note on each line a number, in the file too where that shows one.
    fn renumber(&mut self, numbers: &HashMap<usize, u32>) {
        let mut splices = Vec::new();
        for entry in &self.entries {
            if let Some(number) = numbers.get(&entry.line) {
                splices.extend(self.number_splices(entry, *number));
            }
        }
        for entry in &mut self.entries {
            if let Some(number) = numbers.get(&entry.line) {
                entry.note.number = Some(*number);
            }
        }
        self.apply(splices);
    }

    fn number_splices(&self, entry: &Entry, number: u32) -> Vec<Splice> {
        let Some(shown) = entry.shown.as_ref().filter(|shown| shown.value != number) else {
            return Vec::new();
        };
        if entry.note.kind == Kind::Task {
            return vec![Splice(shown.span.clone(), format!("{number:03}"))];
        }
        let digits = number.to_string();
        let growth = digits.len().saturating_sub(shown.span.len());
        let mut splices = vec![Splice(shown.span.clone(), digits)];
        // Under a wider marker, the note's own bullets would otherwise become notes.
        if growth > 0 && entry.shape == Shape::Item {
            for line in &self.layout.lines[entry.line..self.layout.index_at(entry.span.end)] {
                if line.role != Role::Blank {
                    splices.push(Splice(line.span.start..line.span.start, " ".repeat(growth)));
                }
            }
        }
        splices
    }
}

fn raise(counters: &mut Counters, kind: Kind, number: u32) {
    let highest = counters.entry(kind).or_default();
    *highest = number.max(*highest);
}

/// Numbers the notes of one kind, so that no two have the same.
fn number_all(mut entries: Vec<&mut Entry>) {
    let held: Vec<_> = entries
        .iter_mut()
        .map(|entry| entry.note.number.take())
        .collect();
    let mut shown_times: HashMap<u32, usize> = HashMap::new();
    for shown in entries.iter().filter_map(|entry| entry.shown.as_ref()) {
        *shown_times.entry(shown.value).or_default() += 1;
    }
    let mut used = HashSet::new();
    for entry in &mut entries {
        let shown = entry.shown.as_ref().map(|shown| shown.value);
        entry.note.number = shown.filter(|shown| shown_times[shown] == 1 && used.insert(*shown));
    }
    // A number that is shown several times, as in `1. 1. 1.`, stays with the note that had it.
    for (entry, held) in entries.iter_mut().zip(held) {
        if entry.note.number.is_none() {
            entry.note.number = held.filter(|held| used.insert(*held));
        }
    }
    let is_first_count = entries
        .iter()
        .all(|entry| entry.note.kind == Kind::Next && entry.note.record.is_none());
    if is_first_count && used.len() < entries.len() {
        for (entry, position) in entries.iter_mut().zip(1..) {
            entry.note.number = Some(position);
        }
        return;
    }
    for entry in &mut entries {
        if entry.note.number.is_none() {
            let shown = entry.shown.as_ref().map(|shown| shown.value);
            entry.note.number = shown.filter(|shown| used.insert(*shown));
        }
    }
    let mut last = used.into_iter().max().unwrap_or(0);
    for entry in entries {
        if entry.note.number.is_none() {
            last = last.saturating_add(1);
            entry.note.number = Some(last);
        }
    }
}
