//! Adds, ticks and removes notes, keeping their numbers and the record of what is closed.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use strum::VariantArray;

use super::Draft;
use crate::document::{Entry, Position};
use crate::model::text::one_line;
use crate::model::{Answer, Kind, Note, Problem, TaskState};

impl Draft<'_> {
    /// Adds one note and returns it as it now stands. An open note with the same words takes in its parts.
    pub fn add(&mut self, note: Note, position: Position) -> Note {
        let is_twin = |entry: &&Entry| entry.note.key() == note.key() && !entry.note.done;
        match self.document.entries().iter().find(is_twin).cloned() {
            Some(_) if note.kind.is_single() => {}
            None if note.kind.is_single() => self.set_single(&note),
            Some(twin) if position == Position::Last && has_every_part(&twin.note, &note) => {}
            Some(twin) if self.has_store => self.join(&twin, &note, position),
            Some(_) | None => self.insert(
                vec![Note {
                    number: None,
                    ..note.clone()
                }],
                position,
            ),
        }
        let added = self
            .document
            .notes()
            .filter(|held| held.key() == note.key())
            .last();
        added.cloned().unwrap_or(note)
    }

    /// Sets the topic or the status. One that was adopted, or of which no copy can be kept, stays below the new one.
    fn set_single(&mut self, note: &Note) {
        let language = self.language();
        let is_replaceable =
            |held: &Note| self.has_store && !self.state.adopted.contains(held.key());
        self.document.set(note, is_replaceable, language);
        self.has_new_notes = true;
    }

    fn join(&mut self, twin: &Entry, note: &Note, position: Position) {
        let mut joined = twin.note.clone();
        for (field, value) in note.fields() {
            if twin.note.get(field).as_ref() != Some(&value) {
                joined.append(field, &value);
            }
        }
        self.document
            .remove(|entry| entry.line == twin.line, self.language());
        self.insert(vec![joined], position);
        self.document.renumber_steps();
    }

    /// Adds notes, keeping each one's number if that is free and giving it the next one otherwise.
    pub(in crate::session) fn insert(&mut self, notes: Vec<Note>, position: Position) {
        self.count_numbers();
        let added: HashSet<_> = notes.iter().map(Note::key).collect();
        let mut used: HashSet<_> = self
            .document
            .notes()
            .map(|note| (note.kind, note.number))
            .collect();
        let mut by_kind: HashMap<_, Vec<_>> = HashMap::new();
        for mut note in notes {
            if matches!(note.kind, Kind::Question | Kind::Decision | Kind::Task) {
                let highest = self.state.counters.entry(note.kind).or_default();
                let number = match note.number {
                    Some(own) if !used.contains(&(note.kind, Some(own))) => own,
                    _ => highest.saturating_add(1),
                };
                *highest = number.max(*highest);
                note.number = Some(number);
                used.insert((note.kind, note.number));
            }
            by_kind.entry(note.kind).or_default().push(note);
        }
        for notes in Kind::VARIANTS.iter().filter_map(|kind| by_kind.get(kind)) {
            self.document.add(notes, position, self.language());
            self.has_new_notes = true;
        }
        self.state.closed.0.retain(|key| !added.contains(key));
    }

    /// Raises the counters to the numbers in the file, so that none is given out twice.
    pub(super) fn count_numbers(&mut self) {
        for (kind, number) in self.document.highest_numbers() {
            if kind != Kind::Next {
                let highest = self.state.counters.entry(kind).or_default();
                *highest = number.max(*highest);
            }
        }
    }

    /// Marks a note as done.
    pub fn tick(&mut self, entry: &Entry) {
        self.document.tick(|held| held.line == entry.line);
        self.state.closed.add([entry.note.key()]);
        self.has_new_notes = true;
    }

    /// Changes the state of the task with this number.
    pub fn set_task_state(&mut self, number: u32, state: TaskState) {
        self.document.set_task_state(number, state);
        self.has_new_notes = true;
    }

    /// Removes notes. Closing the last open decision answers Open Decisions with "none".
    pub fn remove(&mut self, entries: &[Entry]) -> Result<()> {
        self.require_store("remove a note")?;
        self.count_numbers();
        let lines: HashSet<_> = entries.iter().map(|entry| entry.line).collect();
        self.document
            .remove(|held| lines.contains(&held.line), self.language());
        let notes: Vec<_> = entries.iter().map(|entry| entry.note.clone()).collect();
        self.record_closed(&notes);
        Ok(())
    }

    /// Does what follows from notes having been removed.
    pub(super) fn record_closed(&mut self, notes: &[Note]) {
        self.state.closed.add(notes.iter().map(Note::key));
        self.has_new_notes |= !notes.is_empty();
        if notes.iter().any(|note| note.kind == Kind::Next) {
            self.document.renumber_steps();
        }
        if notes.iter().any(Note::is_open_question) && self.document.answer() == Answer::NotFilledIn
        {
            self.document.answer_none(self.language());
        }
    }

    /// Records a decision, closing the question that it settles.
    pub fn decide(&mut self, question: Option<&Entry>, mut decision: Note) -> Result<Note> {
        if let Some(question) = question {
            decision.question = Some(question.note.text.clone());
            decision.tried.clone_from(&question.note.tried);
            if self.has_store {
                self.remove(std::slice::from_ref(question))?;
            } else {
                self.tick(question);
            }
        }
        Ok(self.add(decision, Position::Last))
    }

    /// Says that no decision is open, which is refused while one is.
    pub fn answer_none(&mut self) -> Result<()> {
        if let Some(open) = self.document.open(Kind::Question).next() {
            let id = open.id().unwrap_or_default();
            let way_out = format!(
                "settle it with `git handoff decide {id} \"…\" --why \
                     \"…\"`, or withdraw it with `git handoff drop {id}`"
            );
            bail!(
                Problem::refusal(format!("{id} is still open: {}", one_line(&open.text, 80)))
                    .hint(way_out)
            );
        }
        if self.document.answer() == Answer::NotFilledIn {
            self.document.answer_none(self.language());
            self.has_new_notes = true;
        }
        Ok(())
    }
}

fn has_every_part(held: &Note, new: &Note) -> bool {
    new.fields()
        .all(|(field, value)| held.get(field).is_some_and(|held| held.contains(&value)))
}
