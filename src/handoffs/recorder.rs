//! Gives notes their records, and ticked ones their closings.

use std::collections::HashMap;
use std::path::Path;

use chrono::{DateTime, Utc};

use crate::document::{Document, Entry};
use crate::model::{
    Closing, Closings, Ending, Id, Key, Kind, Note, ObjectId, Origin, Record, Stamp, State,
};
use crate::workspace::Workspace;

/// How a note with no record gets its id.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Naming {
    /// It was written here, and has been nowhere else.
    Fresh,
    /// Other clones may meet it without a record too, and must agree.
    #[default]
    ByWords,
}

/// What is known of the notes that have no record yet. By default that is nothing.
#[derive(Default)]
pub struct Recorder {
    pub naming: Naming,
    /// Who last changed the text.
    pub by: Stamp,
    pub session: Option<Key>,
    pub commit: Option<String>,
    /// Better knowledge of the notes on these lines.
    pub by_line: HashMap<usize, Stamp>,
}

impl Recorder {
    /// Returns one that knows in which session, and at which commit, the notes were written.
    pub fn in_session(state: &State, commit: Option<&ObjectId>) -> Self {
        Self {
            session: Some(state.session.key()),
            commit: commit.map(|id| id.abbreviated().to_owned()),
            ..Self::default()
        }
    }

    /// Returns one for notes typed into a private file: they are this user's, as of its last change.
    pub fn of_typed(workspace: &Workspace, state: &State, file: &Path) -> Self {
        let changed = file.metadata().and_then(|file| file.modified()).ok();
        let at = changed.map(|time| DateTime::<Utc>::from(time).timestamp());
        Self {
            naming: Naming::Fresh,
            by: Stamp {
                author: workspace.project().user_name(),
                at,
            },
            ..Self::in_session(state, state.head.as_ref())
        }
    }

    /// Brings every record up to date, and returns the closings of the notes that were ticked since.
    pub fn complete(&self, document: &mut Document, closed: &Closings) -> Vec<Closing> {
        forget_reopened(document, closed);
        let mut used = document.recorded_ids();
        // Notes with the same words take ids from one chain, which each goes on with where the last stopped.
        let mut tried = HashMap::new();
        document.change_records(|entry| {
            let note = &entry.note;
            if let Some(record) = &note.record {
                let is_revised = record.version != note.version();
                return is_revised.then(|| Record {
                    revised: self.stamp(entry).at.or(record.revised),
                    // Drift under a status is measured from its latest words.
                    commit: match note.kind {
                        Kind::Status => self
                            .commit
                            .clone()
                            .filter(|_| !self.by_line.contains_key(&entry.line)),
                        _ => record.commit.clone(),
                    },
                    ..record.clone()
                });
            }
            let first = match self.naming {
                Naming::Fresh => Id::fresh(),
                Naming::ByWords => note.id_by_words(),
            };
            let id = tried.entry((first, note.done)).or_insert(first);
            while !note.done && closed.contains(*id) || !used.insert(*id) {
                *id = Id::of(id.to_string());
            }
            Some(self.new_record(*id, entry))
        });

        let mut closings = Vec::new();
        for entry in document.entries() {
            if entry.note.done && !entry.note.ids().all(|id| closed.contains(id)) {
                closings.extend(entry.note.closings(Ending::Done, self.stamp(entry)));
            }
        }
        closings
    }

    fn stamp(&self, entry: &Entry) -> &Stamp {
        self.by_line.get(&entry.line).unwrap_or(&self.by)
    }

    fn new_record(&self, id: Id, entry: &Entry) -> Record {
        match self.by_line.get(&entry.line) {
            Some(stamp) => Record::new(id, stamp.clone()),
            None => Record {
                session: self.session,
                origin: self.session.map(|_| Origin::Typed),
                commit: self.commit.clone(),
                ..Record::new(id, self.by.clone())
            },
        }
    }
}

/// Takes its record from each note that is open again after its closing, which makes it a new note.
pub fn forget_reopened(document: &mut Document, closed: &Closings) {
    document.forget_records(|note: &Note| !note.done && note.is_closed_in(closed));
}
