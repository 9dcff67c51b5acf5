//! The numbers by which notes are named. One that was shown keeps its meaning until the steps are counted again.
//!
//! The tool rewrites a number in the file only if it wrote that number itself, or `next --first` adds to its list.
//! A record holds its note's number for both cases that the text cannot show: the tool wrote it, or the list shows another.

use std::collections::{HashMap, HashSet};

use super::entry::{Entry, Shape};
use super::lines::Role;
use super::parsed::{Document, Splice};
use crate::model::Counters;
use crate::model::{Kind, Note};

/// A note's new number.
struct Renumbering {
    number: u32,
    /// What its list is to show, or `None` to leave that as it is.
    shown: Option<u32>,
}

impl Entry {
    /// Tells whether the tool wrote the number that the list shows.
    pub(super) fn shows_our_number(&self) -> bool {
        let recorded = self.note.record.as_ref().and_then(|record| record.number);
        recorded.is_some() && recorded == self.shown.as_ref().map(|shown| shown.value)
    }
}

impl Document {
    /// Settles each note's number: the one that it had, else the one that its list shows, else the next.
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
            number_all(
                entries.collect(),
                self.given_out.get(&kind).copied().unwrap_or(0),
            );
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

    fn steps(&self) -> impl Iterator<Item = &Entry> {
        self.entries
            .iter()
            .filter(|entry| entry.note.kind == Kind::Next)
    }

    /// Numbers the steps from 1, unless that would change a number that someone typed. Tells whether it did.
    pub fn count_steps(&mut self) -> bool {
        let may_become = |(step, number): (&Entry, u32)| match &step.shown {
            Some(shown) => shown.value == number || step.shows_our_number(),
            None => true,
        };
        let is_possible = self.steps().zip(1..).all(may_become);
        if is_possible {
            self.count_steps_showing(|_| true);
        }
        is_possible
    }

    /// Numbers the steps from 1 after one was put on this line. In the file, only that step's list changes.
    pub fn count_steps_after_adding(&mut self, line: usize) {
        let steps: Vec<_> = self.steps().collect();
        let is_in_one_list = |above: &&Entry, below: &&Entry| {
            above.section == below.section
                && self.text[above.span.end..below.span.start]
                    .trim()
                    .is_empty()
        };
        let mut lists = steps.chunk_by(is_in_one_list);
        let list = lists.find(|list| list.iter().any(|step| step.line == line));
        let lines: HashSet<_> = list.into_iter().flatten().map(|step| step.line).collect();
        self.count_steps_showing(|step| lines.contains(&step.line) || step.shows_our_number());
    }

    fn count_steps_showing(&mut self, may_change: impl Fn(&Entry) -> bool) {
        let renumbering = |(step, number): (&Entry, u32)| {
            let shown = may_change(step).then_some(number);
            (step.line, Renumbering { number, shown })
        };
        let numbers = self.steps().zip(1..).map(renumbering).collect();
        self.given_out.remove(&Kind::Next);
        self.renumber(&numbers);
    }

    /// Returns the lines of the steps that have no record yet.
    pub fn unrecorded_lines(&self) -> HashSet<usize> {
        let unrecorded = self.steps().filter(|step| step.note.record.is_none());
        unrecorded.map(|step| step.line).collect()
    }

    /// Records that the tool wrote the numbers of the steps on these lines.
    pub fn own_numbers_on(&mut self, lines: &HashSet<usize>) {
        for entry in &mut self.entries {
            if lines.contains(&entry.line)
                && let Some(record) = &mut entry.note.record
            {
                record.number = entry.note.number;
            }
        }
    }

    /// Gives the notes that another copy has too their numbers there, and the rest numbers that it never used.
    pub fn take_numbers_of(&mut self, other: &Document, counters: &Counters) {
        let by_id = other.by_id();
        let mut new = Vec::new();
        let mut numbers = HashMap::new();
        let mut entries = Vec::new();
        for entry in &self.entries {
            let note = &entry.note;
            let held = note.ids().find_map(|id| by_id.get(&id));
            if let Some(held) = held.filter(|held| held.note.kind == note.kind)
                && let Some(number) = held.note.number
            {
                let shown = held.shown.as_ref().map_or(number, |shown| shown.value);
                numbers.insert(
                    entry.line,
                    Renumbering {
                        number,
                        shown: Some(shown),
                    },
                );
            } else if note.number.is_some() {
                entries.push(entry);
                new.push(note.clone());
            }
        }
        other.give_numbers(&mut new, &mut counters.clone());
        for (entry, note) in entries.into_iter().zip(new) {
            if let Some(number) = note.number {
                let shown = (entry.note.number != note.number).then_some(number);
                numbers.insert(entry.line, Renumbering { number, shown });
            }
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

    /// Gives the note on each line its new number.
    fn renumber(&mut self, numbers: &HashMap<usize, Renumbering>) {
        let mut splices = Vec::new();
        for index in 0..self.entries.len() {
            let entry = &self.entries[index];
            let Some(new) = numbers.get(&entry.line) else {
                continue;
            };
            let own = new
                .shown
                .map_or(Vec::new(), |shown| self.number_splices(entry, shown));
            let is_ours = !own.is_empty() || entry.shows_our_number();
            splices.extend(own);
            let note = &mut self.entries[index].note;
            note.number = Some(new.number);
            if let Some(record) = &mut note.record {
                record.number = is_ours.then_some(new.number);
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

/// Numbers the notes of one kind, so that no two have the same. A new number is higher than `given_out`.
fn number_all(mut entries: Vec<&mut Entry>, given_out: u32) {
    let mut used = HashSet::new();
    for entry in &mut entries {
        entry.note.number = entry.note.number.filter(|held| used.insert(*held));
    }
    for entry in &mut entries {
        if entry.note.number.is_none() {
            let shown = entry.shown.as_ref().map(|shown| shown.value);
            entry.note.number = shown.filter(|shown| used.insert(*shown));
        }
    }
    let mut last = used.into_iter().max().unwrap_or(0).max(given_out);
    for entry in entries {
        if entry.note.number.is_none() {
            last = last.saturating_add(1);
            entry.note.number = Some(last);
        }
    }
}
