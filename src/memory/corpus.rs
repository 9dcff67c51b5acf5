//! Goes through every note that this clone can read, holding one handoff at a time.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use chrono::NaiveDate;

use crate::document::Document;
use crate::handoffs::catalog;
use crate::handoffs::sources::{self, Source, Wanted};
use crate::lasting;
use crate::lasting::file::Memory;
use crate::model::{Closings, Ending, Id, Key, Kind, Note, State, Time};
use crate::store::Series;
use crate::workspace::Workspace;

/// One note, where it was first met.
pub struct Item<'a> {
    pub note: &'a Note,
    pub kind: &'a str,
    /// A file, or `archive:ID`, `branch:NAME` or `REMOTE:NAME`.
    pub path: &'a str,
    pub memory: Option<&'a Memory>,
}

impl Item<'_> {
    /// Returns the text to search, in which the note's own words count twice.
    pub fn searchable(&self) -> String {
        match self.memory {
            Some(memory) => memory.searchable(),
            None => format!("{}\n{}", self.note.text, self.note.full_text()),
        }
    }
}

/// What is known of the notes only once every copy has been read.
#[derive(Default)]
pub struct Fates {
    /// By a note's words, the date of the oldest copy that has them.
    first_seen: HashMap<Id, Option<NaiveDate>>,
    endings: HashMap<Id, Ending>,
    closed_in_version_1: HashSet<Key>,
}

impl Fates {
    /// Returns the date of the oldest copy that has these words.
    pub fn first_seen(&self, words: Id) -> Option<NaiveDate> {
        *self.first_seen.get(&words)?
    }

    /// Returns how a note was closed.
    pub fn ending_of(&self, id: Id) -> Option<Ending> {
        self.endings.get(&id).copied()
    }

    /// Tells whether format version 1 closed a note of these words.
    pub fn was_closed_unrecorded(&self, words: Id) -> bool {
        self.closed_in_version_1.contains(&words.key())
    }
}

/// Shows each note once: from memory, else the current handoff, else the newest archive, else another branch.
pub fn each(workspace: &Workspace, visit: impl FnMut(&Item<'_>)) -> Result<Fates> {
    let mut walk = Walk {
        visit,
        fates: Fates::default(),
        shown: HashSet::new(),
    };
    for memory in lasting::all(workspace) {
        walk.fates
            .first_seen
            .insert(memory.note.id_by_words(), memory.date);
        walk.shown.insert(Sighting {
            words: memory.note.id_by_words(),
            id: None,
        });
        (walk.visit)(&Item {
            note: &memory.note,
            kind: &memory.kind,
            path: &memory.path,
            memory: Some(&memory),
        });
    }
    let current = workspace.load()?;
    let written = current.state.written.as_ref().map(|written| written.at);
    walk.copy(
        &current.document,
        Some(&current.state),
        &workspace.path,
        written,
    );
    for listed in catalog::list(workspace, None, Series::Finalized) {
        // `log` shows a copy that cannot be read.
        let Ok(copy) = listed.read() else { continue };
        let path = listed
            .committed
            .unwrap_or_else(|| format!("archive:{}", listed.id));
        walk.copy(
            &copy.document,
            copy.state.as_ref(),
            &path,
            Some(listed.date),
        );
    }
    for branch in sources::branches(workspace, Wanted::Live)? {
        for source in &branch.sources {
            // As does `list`.
            let Ok(Some(copy)) = source.read(workspace) else {
                continue;
            };
            let path = match source {
                Source::Fetched(fetched) => format!("{}:{}", fetched.asked.remote, branch.name),
                _ => format!("branch:{}", branch.name),
            };
            walk.copy(
                &copy.document,
                copy.state.as_ref(),
                &path,
                copy.written_at(),
            );
            walk.closings(&source.record()?.closings);
        }
    }
    Ok(walk.fates)
}

struct Walk<F> {
    visit: F,
    fates: Fates,
    shown: HashSet<Sighting>,
}

/// One wording of one note. Without an id, it stands for every note with those words.
#[derive(PartialEq, Eq, Hash)]
struct Sighting {
    words: Id,
    id: Option<Id>,
}

impl<F: FnMut(&Item<'_>)> Walk<F> {
    fn copy(&mut self, document: &Document, state: Option<&State>, path: &str, at: Option<Time>) {
        let date = at.map(|at| at.date_naive());
        for note in document.notes() {
            self.note(note, note.kind.name(), path, date);
        }
        for passage in document.passages() {
            let note = Note {
                details: vec![passage.heading.clone()],
                ..Note::new(Kind::Idea, &passage.text)
            };
            self.note(&note, "text", path, date);
        }
        if let Some(state) = state {
            self.closings(&state.closings);
            self.fates.closed_in_version_1.extend(&state.closed.0);
        }
    }

    fn note(&mut self, note: &Note, kind: &str, path: &str, date: Option<NaiveDate>) {
        let words = note.id_by_words();
        let has_met_the_words = self.fates.first_seen.contains_key(&words);
        let first = self.fates.first_seen.entry(words).or_default();
        *first = first.iter().copied().chain(date).min();
        let mut is_new = !self.shown.contains(&Sighting { words, id: None });
        if note.record.is_some() {
            for id in note.ids() {
                is_new &= self.shown.insert(Sighting {
                    words,
                    id: Some(id),
                });
            }
        } else {
            is_new = !has_met_the_words;
        }
        if !is_new {
            return;
        }
        (self.visit)(&Item {
            note,
            kind,
            path,
            memory: None,
        });
    }

    fn closings(&mut self, closings: &Closings) {
        for closing in closings.for_others() {
            self.fates
                .endings
                .entry(closing.id)
                .or_insert(closing.ending);
        }
    }
}
