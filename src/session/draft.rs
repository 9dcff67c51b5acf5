//! The handoff while the writer holds it, and the changes that commands make to it.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::lineage::Lineage;
use super::reconcile::Loaded;
use super::worktree::Scan;
use super::{Notice, Workspace, anchors};
use crate::document::{Document, Entry};
use crate::model::text::one_line;
use crate::model::{
    Answer, Content, Head, Key, Kind, Language, Note, Problem, State, TaskState, Written, now,
};
use crate::store::Shelf;

/// Closed notes remembered for merges that have no common version.
const MAX_CLOSED: usize = 100;
const MAX_CHECKS: usize = 6;

#[derive(Clone)]
pub struct Draft<'a> {
    pub workspace: &'a Workspace,
    pub document: Document,
    pub state: State,
    pub shelf: Shelf,
    pub head: &'a Head,
    /// Without a store there is no copy, so nothing typed may be removed.
    pub writable: bool,
    pub(super) scan: Option<&'a Scan>,
    pub(super) lineage: Option<Lineage>,
    pub(super) generated: HashSet<Key>,
    /// The notes are new since drift was last measured from.
    pub(super) wrote: bool,
    /// Said only if the file is written.
    pub(super) notices: Vec<Notice>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(
        workspace: &'a Workspace,
        loaded: Loaded,
        head: &'a Head,
        scan: Option<&'a Scan>,
        writable: bool,
    ) -> Self {
        let Loaded {
            document,
            state,
            shelf,
            lineage,
            generated,
            notices,
            ..
        } = loaded;
        Self {
            workspace,
            document,
            state,
            shelf,
            head,
            writable,
            scan,
            lineage,
            generated,
            wrote: false,
            notices,
        }
    }

    pub fn language(&self) -> Language {
        self.workspace.settings.language
    }

    pub fn require_store(&self, action: &str) -> Result<()> {
        if !self.writable {
            bail!(
                Problem::refusal(format!(
                    "cannot {action} here: the git directory is read-only, so no copy could be kept"
                ))
                .hint("adding and ticking notes still work; do this where the git directory is writable")
            );
        }
        Ok(())
    }

    /// Returns the content of the work tree, or `None` if it could not be scanned.
    pub fn content(&self) -> Option<Content> {
        self.scan?.content(self.workspace).ok()
    }

    /// Adds one note and returns it as it now stands. An open note with the same words takes in its parts.
    pub fn add(&mut self, mut note: Note, first: bool) -> Note {
        let twin = self
            .document
            .entries()
            .iter()
            .find(|entry| entry.note.key() == note.key() && !entry.note.done)
            .cloned();
        match twin {
            _ if matches!(note.kind, Kind::Topic | Kind::Status) => {
                let (adopted, writable) = (&self.state.adopted, self.writable);
                if twin.is_none() {
                    self.document.set(
                        &note,
                        |held| writable && !adopted.contains(held.key()),
                        self.workspace.settings.language,
                    );
                    self.wrote = true;
                }
            }
            Some(twin)
                if !first
                    && note.fields().all(|(field, value)| {
                        twin.note
                            .get(field)
                            .is_some_and(|held| held.contains(&value))
                    }) => {}
            Some(twin) if self.writable => {
                let mut joined = twin.note.clone();
                note.fields()
                    .filter(|(field, value)| twin.note.get(*field).as_ref() != Some(value))
                    .for_each(|(field, value)| joined.append(field, &value));
                self.document
                    .remove(|entry| entry.line == twin.line, self.language());
                self.insert(vec![joined], first);
                self.document.renumber_steps();
            }
            _ => {
                note.number = None;
                self.insert(vec![note.clone()], first);
            }
        }
        self.document
            .notes()
            .filter(|held| held.key() == note.key())
            .last()
            .cloned()
            .unwrap_or(note)
    }

    /// Adds notes, keeping each one's number if that is free and giving it the next one otherwise.
    pub fn insert(&mut self, notes: Vec<Note>, first: bool) {
        self.count_numbers();
        let mut used: HashSet<_> = self
            .document
            .notes()
            .map(|note| (note.kind, note.number))
            .collect();
        let mut by_kind: HashMap<_, Vec<_>> = HashMap::new();
        let added: HashSet<_> = notes.iter().map(Note::key).collect();
        for mut note in notes {
            if matches!(note.kind, Kind::Question | Kind::Decision | Kind::Task) {
                let highest = self.state.counters.entry(note.kind).or_default();
                let number = note
                    .number
                    .filter(|_| !used.contains(&(note.kind, note.number)))
                    .unwrap_or(highest.saturating_add(1));
                (note.number, *highest) = (Some(number), number.max(*highest));
                used.insert((note.kind, note.number));
            }
            by_kind.entry(note.kind).or_default().push(note);
        }
        for notes in Kind::ALL.iter().filter_map(|kind| by_kind.get(kind)) {
            self.document.add(notes, first, self.language());
            self.wrote = true;
        }
        self.state.closed.0.retain(|key| !added.contains(key));
    }

    fn count_numbers(&mut self) {
        for (kind, number) in self
            .document
            .highest_numbers()
            .into_iter()
            .filter(|(kind, _)| *kind != Kind::Next)
        {
            self.state
                .counters
                .entry(kind)
                .and_modify(|held| *held = number.max(*held))
                .or_insert(number);
        }
    }

    pub fn tick(&mut self, entry: &Entry) {
        self.document.tick(|held| held.line == entry.line);
        self.state.closed.add([entry.note.key()]);
        self.wrote = true;
    }

    pub fn set_task_state(&mut self, number: u32, state: TaskState) {
        self.document.set_task_state(number, state);
        self.wrote = true;
    }

    /// Removes notes. Closing the last open decision answers Open Decisions with "none".
    pub fn remove(&mut self, entries: &[Entry]) -> Result<()> {
        self.require_store("remove a note")?;
        self.count_numbers();
        let lines: HashSet<_> = entries.iter().map(|entry| entry.line).collect();
        self.document
            .remove(|held| lines.contains(&held.line), self.language());
        self.closed(entries.iter().map(|entry| &entry.note));
        Ok(())
    }

    /// Does what follows from notes having been removed.
    pub fn closed<'n>(&mut self, notes: impl Iterator<Item = &'n Note> + Clone) {
        self.state.closed.add(notes.clone().map(Note::key));
        self.wrote |= notes.clone().next().is_some();
        if notes.clone().any(|note| note.kind == Kind::Next) {
            self.document.renumber_steps();
        }
        if notes.clone().any(Note::is_open_question)
            && self.document.answer() == Answer::NotFilledIn
        {
            self.document.answer_none(true, self.language());
        }
    }

    /// Records a decision, closing the question that it settles.
    pub fn decide(&mut self, question: Option<&Entry>, mut decision: Note) -> Result<Note> {
        if let Some(question) = question {
            decision.question = Some(question.note.text.clone());
            decision.tried.clone_from(&question.note.tried);
            if self.writable {
                self.remove(std::slice::from_ref(question))?
            } else {
                self.tick(question)
            }
        }
        Ok(self.add(decision, false))
    }

    pub fn answer_none(&mut self) -> Result<()> {
        if let Some(open) = self.document.open(Kind::Question).next() {
            let id = open.id().unwrap_or_default();
            bail!(
                Problem::refusal(format!("{id} is still open: {}", one_line(&open.text, 80)))
                    .hint(format!("settle it with `git handoff decide {id} \"…\" --why \"…\"`, or withdraw it with `git handoff drop {id}`"))
            );
        }
        if self.document.answer() == Answer::NotFilledIn {
            self.document.answer_none(true, self.language());
            self.wrote = true;
        }
        Ok(())
    }

    /// Puts another copy's text in place of this one, and returns the ID of what it replaced.
    pub fn restore(&mut self, document: Document) -> Result<Key> {
        self.require_store("restore a copy")?;
        let keys = document.keys();
        self.state.closed.0.retain(|key| !keys.contains(key));
        let replaced = self.shelf.keep_draft(self.document.text().as_bytes())?;
        self.take_text(document)?;
        self.wrote = true;
        Ok(replaced)
    }

    /// Takes over a whole handoff from elsewhere, with its session and its dates.
    pub fn take_over(&mut self, document: Document, state: State) -> Result<()> {
        self.take_text(document)?;
        self.state = State {
            branch: self.state.branch.take(),
            ..state
        };
        let key = self.document.notes_key();
        self.state
            .finalized
            .iter_mut()
            .for_each(|finalized| finalized.notes = key);
        self.wrote = false;
        Ok(())
    }

    fn take_text(&mut self, document: Document) -> Result<()> {
        self.generated.extend(
            document
                .state()?
                .iter()
                .flat_map(|state| &state.generated.0),
        );
        self.document = document;
        let templates = self.workspace.templates()?;
        self.document
            .rescue_typed(|name| templates.has_block(name), &self.generated);
        Ok(())
    }

    /// Keeps the moment that drift is measured from, though the notes changed.
    pub fn keep_date(&mut self) {
        self.wrote = false;
    }

    /// Makes the uncommitted work of this moment the work that a receiver is told of.
    pub fn note_uncommitted_work(&mut self) {
        let is_own =
            self.state.received.is_none() || self.scan.is_some_and(|scan| !scan.dirty.is_empty());
        if let (Some(content), Some(written), true) =
            (self.content(), &mut self.state.written, is_own)
        {
            written.content = content;
        }
    }

    /// Records a check in place of the last run of the same command.
    pub fn record_check(&mut self, check: crate::model::CheckRun) {
        let checks = &mut self.state.checks;
        checks.retain(|held| held.command != check.command);
        checks.push(check);
        checks.drain(..checks.len().saturating_sub(MAX_CHECKS));
    }

    /// Records the model at work, unless the session is closed.
    pub fn record_model(&mut self, model: Option<String>) {
        if model.is_some() && self.state.finalized.is_none() {
            self.state.session.model = model;
        }
    }

    pub fn commits_since_last_note(&mut self) -> Result<usize> {
        let (Some(written), false, None) = (&self.state.written, self.wrote, &self.state.finalized)
        else {
            return Ok(0);
        };
        let work = super::history::own_since(
            self.workspace,
            self.head,
            &mut self.state.session,
            written.head.as_ref(),
            written.at,
        )?;
        Ok(work.commits.len())
    }

    /// Brings the state in line with the notes.
    pub(super) fn settle(&mut self) {
        self.document.tidy_placeholders(self.language());
        self.count_numbers();
        self.state.numbers = self.document.unshown_numbers();
        self.state.closed.keep_newest(MAX_CLOSED);
        let notes = self.document.notes_key();
        if !self.wrote {
            self.state
                .written
                .iter_mut()
                .for_each(|written| written.notes = notes);
        } else if self.scan.is_some() {
            let content = self.content().unwrap_or_default();
            self.state.written = Some(Written {
                at: now(),
                head: self.head.commit.clone(),
                notes,
                content,
            });
            self.state.anchors =
                anchors::update(self.workspace, &self.document, &self.state.anchors);
        }
    }
}
