//! Adds, ticks and removes notes, keeping their numbers and the record of what is closed.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::HandoffMut;
use crate::document::{Entry, Position};
use crate::model::text::one_line;
use crate::model::{Answer, Closing, Ending, Id, Kind, Note, Problem, TaskState};

impl HandoffMut<'_> {
    /// Adds one note and returns it as it now stands. An open note with the same words takes in its parts.
    pub fn add(&mut self, note: Note, position: Position) -> Note {
        let is_twin = |entry: &&Entry| entry.note.has_words_of(&note) && !entry.note.done;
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
        // Whoever writes an inherited note's words makes it this branch's own.
        self.document
            .set_homes(|held| held.home().filter(|_| !held.has_words_of(&note)).cloned());
        let line = self.entry_with_words_of(&note).map(|entry| entry.line);
        if position == Position::First
            && note.kind == Kind::Next
            && let Some(line) = line
        {
            self.document.count_steps_after_adding(line);
            self.start_step_numbers_anew();
        }
        self.entry_with_words_of(&note)
            .map_or(note.clone(), |entry| entry.note.clone())
    }

    fn entry_with_words_of(&self, note: &Note) -> Option<&Entry> {
        let entries = self.document.entries().iter();
        let alike = entries.filter(|held| held.note.has_words_of(note));
        alike.max_by_key(|held| !held.note.done)
    }

    /// Sets the topic or the status. One that was adopted, or of which no copy can be kept, stays below the new one.
    fn set_single(&mut self, note: &Note) {
        let language = self.language();
        let is_replaceable =
            |held: &Note| self.has_store && !self.state.adopted.contains(held.key());
        let old = self.document.of(note.kind).next().cloned();
        self.document.set(note, is_replaceable, language);
        if let Some(old) = old
            && !self.document.ids().contains(&old.id())
        {
            self.close(&old, Ending::Replaced);
        }
        self.has_new_notes = true;
    }

    fn join(&mut self, twin: &Entry, note: &Note, position: Position) {
        let mut joined = twin.note.clone();
        joined.absorb(note);
        if position == Position::Last {
            self.rewrite(HashMap::from([(twin.line, joined)]));
            return;
        }
        self.document
            .remove(|entry| entry.line == twin.line, self.language());
        self.insert(vec![joined], position);
    }

    /// Puts new versions in the place of the notes on these lines.
    pub(in crate::session) fn rewrite(&mut self, versions: HashMap<usize, Note>) {
        self.has_new_notes |= !versions.is_empty();
        self.document.rewrite(versions, self.language());
    }

    /// Adds notes under numbers that were never given out.
    pub(in crate::session) fn insert(&mut self, notes: Vec<Note>, position: Position) {
        self.has_new_notes |= !notes.is_empty();
        let language = self.language();
        self.document
            .insert(notes, position, &mut self.state.counters, language);
    }

    /// Raises the counters to the numbers in the file, so that none is given out twice.
    pub(in crate::session) fn count_numbers(&mut self) {
        self.state.raise_counters(self.document.highest_numbers());
    }

    /// Numbers the steps from 1, if no typed number is in the way. Only a command that then shows them may do that.
    pub(in crate::session) fn count_steps(&mut self) {
        if self.document.count_steps() {
            self.start_step_numbers_anew();
        }
    }

    fn start_step_numbers_anew(&mut self) {
        self.state.counters.remove(&Kind::Next);
        self.count_numbers();
    }

    fn close(&mut self, note: &Note, ending: Ending) {
        let closings = note.closings(ending, &self.stamp());
        self.state.closings.add(closings);
        if note.home().is_some() {
            self.state.closings.only_hide(&note.ids().collect());
        }
    }

    /// Marks notes as done.
    pub fn tick(&mut self, entries: &[Entry]) {
        let lines: HashSet<_> = entries.iter().map(|entry| entry.line).collect();
        self.document.tick(|held| lines.contains(&held.line));
        self.has_new_notes = true;
    }

    /// Gives the task or milestone with this note's words the state and its other parts, or adds the note.
    pub fn update_by_words(&mut self, note: &Note, state: TaskState) -> Note {
        let same_words = self
            .document
            .entries()
            .iter()
            .filter(|entry| entry.note.reads_like(note));
        let Some(held) = same_words.max_by_key(|entry| !entry.note.done).cloned() else {
            return self.add(note.clone(), Position::Last);
        };
        if self.has_store && !has_every_part(&held.note, note) {
            self.join(&held, note, Position::Last);
        }
        self.set_state_of(&held, state);
        held.note
    }

    /// Changes the state of a task or a milestone.
    pub fn set_state_of(&mut self, entry: &Entry, state: TaskState) {
        let is_done = state == TaskState::Completed;
        if entry.note.state.is_some()
            && let Some(number) = entry.note.number
        {
            self.document.set_task_state(number, state);
        } else if is_done {
            self.tick(std::slice::from_ref(entry));
        }
        // A checkbox outranks the state beside it.
        let now = self
            .document
            .entries()
            .iter()
            .find(|held| held.line == entry.line);
        if let Some(now) = now
            && now.note.done
            && !is_done
        {
            let reopened = Note {
                done: false,
                state: now.note.state.map(|_| state),
                ..now.note.clone()
            };
            self.rewrite(HashMap::from([(entry.line, reopened)]));
        }
        self.has_new_notes = true;
    }

    /// Removes notes. Closing the last open decision answers Open Decisions with "none".
    pub fn remove(&mut self, entries: &[Entry], ending: Ending) -> Result<()> {
        self.require_store("remove a note")?;
        self.take_out(entries, ending);
        self.has_new_notes |= !entries.is_empty();
        if entries.iter().any(|entry| entry.note.is_open_question()) {
            self.answer_none_if_blank();
        }
        Ok(())
    }

    /// Takes notes out of the text, and records how they closed.
    pub(in crate::session) fn take_out(&mut self, entries: &[Entry], ending: Ending) {
        self.count_numbers();
        let lines: HashSet<_> = entries.iter().map(|entry| entry.line).collect();
        self.document
            .remove(|held| lines.contains(&held.line), self.language());
        for entry in entries {
            self.close(&entry.note, ending);
        }
    }

    /// Closes notes that a rewrite of the file lost, once the user has said that this was meant.
    pub fn close_lost(&mut self, ids: impl Iterator<Item = Id>) {
        let by = self.stamp();
        self.state.closings.add(ids.map(|id| Closing {
            id,
            ending: Ending::Deleted,
            by: by.clone(),
        }));
    }

    pub(super) fn answer_none_if_blank(&mut self) {
        if self.document.answer() == Answer::NotFilledIn {
            self.document.answer_none(self.language());
            self.has_new_notes = true;
        }
    }

    /// Records a decision, closing the question that it settles.
    pub fn decide(&mut self, question: Option<&Entry>, mut decision: Note) -> Result<Note> {
        if let Some(question) = question {
            decision.question = Some(question.note.text.clone());
            // What another branch has tried is not this one's to pass on.
            decision.tried = question
                .note
                .tried
                .clone()
                .filter(|_| question.note.home().is_none());
            if self.has_store {
                self.remove(std::slice::from_ref(question), Ending::Decided)?;
            } else {
                self.close(&question.note, Ending::Decided);
                self.tick(std::slice::from_ref(question));
            }
        }
        Ok(self.add(decision, Position::Last))
    }

    /// Says that no decision is open, which is refused while one is.
    pub fn answer_none(&mut self) -> Result<()> {
        if let Some(open) = self.document.open(Kind::Question).next() {
            let id = open.name().unwrap_or_default();
            let way_out = format!(
                "settle it with `git handoff decide {id} \"…\" --why \
                     \"…\"`, or withdraw it with `git handoff drop {id}`"
            );
            bail!(
                Problem::refusal(format!("{id} is still open: {}", one_line(&open.text, 80)))
                    .hint(way_out)
            );
        }
        self.answer_none_if_blank();
        Ok(())
    }
}

fn has_every_part(held: &Note, new: &Note) -> bool {
    let mut joined = held.clone();
    joined.absorb(new);
    joined == *held
}
