//! Adds, ticks and removes notes, keeping their numbers and the record of what is closed.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::HandoffMut;
use crate::document::{Entry, Position};
use crate::model::text::one_line;
use crate::model::{Answer, Closing, Ending, Field, Id, Kind, Note, Problem, Record, TaskState};

impl HandoffMut<'_> {
    /// Adds one note and returns it as it now stands. An open note with the same words takes in its parts.
    pub fn add(&mut self, note: Note) -> Note {
        match self.open_twin_of(&note) {
            Some(twin) if note.kind == Kind::Status && self.is_the_status(&twin) => {
                self.confirm_status()
            }
            Some(_) if note.kind == Kind::Topic => {}
            _ if note.kind.is_single() => self.set_single(&note),
            Some(twin) if joined(&twin.note, &note) == twin.note => {}
            Some(twin) if self.has_store => self.join(&twin, &note),
            Some(_) | None => self.insert(vec![Note {
                number: None,
                ..note.clone()
            }]),
        }
        self.claim(&note)
    }

    fn open_twin_of(&self, note: &Note) -> Option<Entry> {
        self.entry_with_words_of(note)
            .filter(|entry| !entry.note.done)
            .cloned()
    }

    /// Whoever gives a note's words to a command makes it this branch's own, and leaves no doubt of its kind.
    fn claim(&mut self, note: &Note) -> Note {
        self.document
            .set_homes(|held| held.home().filter(|_| !held.has_words_of(note)).cloned());
        self.given.insert(note.id_by_words());
        self.entry_with_words_of(note)
            .map_or(note.clone(), |entry| entry.note.clone())
    }

    /// Puts steps before all others, in their order. No number changes.
    pub fn put_first(&mut self, steps: &[Note]) {
        self.put_on_top(steps, Position::Above);
    }

    fn put_on_top(&mut self, steps: &[Note], position: Position) {
        let mut seen = HashSet::new();
        let steps: Vec<_> = steps
            .iter()
            .filter(|step| seen.insert(step.id_by_words()))
            .collect();
        let first = self.document.first_step().found().map(|lead| lead.note);
        let later = self.document.later_steps();
        let in_order = first.iter().chain(later.iter().map(|entry| &entry.note));
        let in_place = in_order
            .zip(&steps)
            .take_while(|(held, step)| held.has_words_of(step));
        if first.is_some() && in_place.count() == steps.len() || steps.is_empty() {
            for step in steps {
                self.add(step.clone());
            }
            return;
        }
        for step in &steps {
            if let Some(twin) = self
                .open_twin_of(step)
                .filter(|twin| self.has_store && joined(&twin.note, step) != twin.note)
            {
                self.join(&twin, step);
            }
        }
        let with_what_is_held = |step: &&Note| match self.open_twin_of(step) {
            Some(twin) => twin.note,
            None => Note {
                number: None,
                ..(*step).clone()
            },
        };
        let moved = steps.iter().map(with_what_is_held).collect();
        let language = self.language();
        self.document
            .put_first(moved, position, &mut self.state.counters, language);
        self.has_new_notes = true;
        for step in steps {
            self.claim(step);
        }
    }

    /// Puts one step first, and numbers the steps from 1. Only a command that then shows them may do that.
    pub fn put_first_and_count(&mut self, step: &Note) -> Note {
        self.put_on_top(std::slice::from_ref(step), Position::First);
        if let Some(line) = self.entry_with_words_of(step).map(|entry| entry.line) {
            self.document.count_steps_after_adding(line);
            self.start_step_numbers_anew();
        }
        self.claim(step)
    }

    fn is_the_status(&self, entry: &Entry) -> bool {
        self.document
            .status()
            .found()
            .is_some_and(|status| status.line == entry.line)
    }

    /// Says that the status still holds, so that its age and its drift are measured from now.
    pub fn confirm_status(&mut self) {
        let Some(status) = self.document.status().found() else {
            return;
        };
        let revised = self.stamp().at;
        let commit = self
            .head
            .commit
            .as_ref()
            .map(|id| id.abbreviated().to_owned());
        self.document.change_records(|entry| {
            let record = entry
                .note
                .record
                .as_ref()
                .filter(|_| entry.line == status.line)?;
            Some(Record {
                revised,
                commit: commit.clone(),
                ..record.clone()
            })
        });
        self.has_new_notes = true;
    }

    /// Adds words of no kind under Key Context.
    pub fn add_plain(&mut self, text: &str) {
        let language = self.language();
        self.has_new_notes |= self.document.add_plain(text, language);
    }

    /// Gives such words others, or with none removes them.
    pub fn change_plain(&mut self, old: &str, text: Option<&str>) -> Result<()> {
        self.require_store("change a note")?;
        self.document.change_plain(old, text);
        self.has_new_notes = true;
        Ok(())
    }

    /// Gives an open note other words, and returns it. It keeps its id, its number and its place.
    pub fn reword(&mut self, entry: &Entry, text: &str) -> Result<Note> {
        let note = Note::new(entry.note.kind, text);
        if note.kind.is_single() {
            return Ok(self.add(note));
        }
        if entry.note.done {
            bail!(
                Problem::refusal("that note is done")
                    .hint("add the new words as a note of their own")
            );
        }
        if let Some(twin) = self
            .open_twin_of(&note)
            .filter(|twin| twin.line != entry.line)
        {
            let name = twin
                .note
                .name()
                .unwrap_or_else(|| format!("another {}", note.kind));
            bail!(
                Problem::refusal(format!("{name} says that already")).hint("drop one of the two")
            );
        }
        self.require_store("reword a note")?;
        self.document.reword(entry, text);
        self.has_new_notes = true;
        Ok(self.claim(&note))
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

    fn join(&mut self, twin: &Entry, note: &Note) {
        self.rewrite(HashMap::from([(twin.line, joined(&twin.note, note))]));
    }

    /// Puts new versions in the place of the notes on these lines.
    pub(in crate::session) fn rewrite(&mut self, versions: HashMap<usize, Note>) {
        self.has_new_notes |= !versions.is_empty();
        self.document.rewrite(versions, self.language());
    }

    /// Adds notes under numbers that were never given out.
    pub(in crate::session) fn insert(&mut self, notes: Vec<Note>) {
        self.has_new_notes |= !notes.is_empty();
        let language = self.language();
        self.document
            .insert(notes, Position::Last, &mut self.state.counters, language);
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
            return self.add(note.clone());
        };
        if self.has_store && joined(&held.note, note) != held.note {
            self.join(&held, note);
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
            let as_given = decision.question.replace(question.note.text.clone());
            decision
                .details
                .extend(as_given.filter(|given| *given != question.note.text));
            // What another branch has tried is not this one's to pass on.
            if let Some(tried) = question
                .note
                .tried
                .as_ref()
                .filter(|_| question.note.home().is_none())
            {
                decision.append(Field::Tried, tried);
            }
            if self.has_store {
                self.remove(std::slice::from_ref(question), Ending::Decided)?;
            } else {
                self.close(&question.note, Ending::Decided);
                self.tick(std::slice::from_ref(question));
            }
        }
        Ok(self.add(decision))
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

/// Returns a note with the parts and details of another that it lacks.
fn joined(held: &Note, new: &Note) -> Note {
    let mut joined = held.clone();
    joined.absorb(new);
    let lacking = new
        .details
        .iter()
        .filter(|detail| !held.details.contains(detail));
    joined.details.extend(lacking.cloned());
    joined
}
