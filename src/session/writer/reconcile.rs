//! Takes in what was done to the file since the tool last wrote it: keeps a draft, and records what was typed,
//! ticked, deleted or lost.

use std::collections::HashSet;

use anyhow::Result;

use super::archive;
use super::identity::Identity;
use super::opening::Circumstances;
use crate::document::{Document, Merge, Reworded, Side};
use crate::model::{Closure, Closures, Ending, Id, Key, Kind, Note, STATE_VERSION, State};
use crate::session::copy::HandoffCopy;
use crate::session::notice::Notice;
use crate::session::recorder::{self, Naming, Recorder};
use crate::session::workspace::Visibility;
use crate::session::{migrate, vanished};
use crate::store::Series;

/// The file, with a record for each note and the best state that there is.
pub struct Reconciled {
    pub copy: HandoffCopy,
    /// The lines that either copy's state knows as the tool's own.
    pub generated: HashSet<Key>,
}

/// What it means that a note of the stored copy is not in the file.
#[derive(Clone, Copy, PartialEq)]
enum Absence {
    /// The file's state comment says which notes it had. Those were deleted, and any other was lost.
    AsTheCommentSays,
    Deleted,
    /// The file was replaced, or saved from an old buffer.
    Lost,
}

/// Compares the file with the latest copy on its shelf.
pub fn with_shelf(
    given: &Circumstances<'_>,
    identity: &Identity,
    file: HandoffCopy,
) -> Result<Reconciled> {
    let shelf = &identity.shelf;
    let mut generated = generated_in(&file);
    // The usual case is a file that is just as the last run left it, and then one parse will do.
    if file.state.is_some() && !file.is_version_1() && shelf.latest()? == Some(file.bytes()) {
        return Ok(Reconciled {
            copy: file,
            generated,
        });
    }
    let stored = migrate::latest_on(given.workspace, shelf)?;
    if given.has_store {
        // It may have been finalized where the store was read-only.
        if let Some(state) = &file.state {
            archive::once(given.workspace.project(), shelf, state, &file.bytes())?;
        }
        for copy in stored.iter().chain([&file]) {
            migrate::keep_original(shelf, copy)?;
        }
    }
    generated.extend(stored.iter().flat_map(generated_in));
    let copy = Comparison {
        given,
        identity,
        stored,
        generated: &generated,
    }
    .run(file)?;
    Ok(Reconciled { copy, generated })
}

/// Records the notes of a file that holds another branch's handoff, and so has no shelf to be compared with.
pub fn alone(
    given: &Circumstances<'_>,
    identity: &Identity,
    file: HandoffCopy,
) -> Result<Reconciled> {
    let generated = generated_in(&file);
    let copy = Comparison {
        given,
        identity,
        stored: None,
        generated: &generated,
    }
    .run(file)?;
    Ok(Reconciled { copy, generated })
}

fn generated_in(copy: &HandoffCopy) -> HashSet<Key> {
    copy.state
        .as_ref()
        .map(|state| state.generated.set())
        .unwrap_or_default()
}

struct Comparison<'a> {
    given: &'a Circumstances<'a>,
    identity: &'a Identity,
    stored: Option<HandoffCopy>,
    generated: &'a HashSet<Key>,
}

impl Comparison<'_> {
    fn run(&self, mut file: HandoffCopy) -> Result<HandoffCopy> {
        let bytes = file.bytes();
        let is_unseen = self
            .stored
            .as_ref()
            .is_none_or(|stored| stored.document.without_state() != file.document.without_state());
        let recorder = self.recorder(&file)?;
        let absence = self.absence(&file);
        let behind = self
            .stored
            .as_ref()
            .filter(|stored| self.is_behind(&file, stored));
        let base = behind.and_then(|_| self.draft_that_it_was(&file));
        let mut state = self.best_state(&file);
        let recent = state
            .as_ref()
            .map(|state| state.closures.clone())
            .unwrap_or_default();
        let mut closed = self.identity.shelf.closures_with(&recent)?;

        if absence == Absence::AsTheCommentSays && behind.is_none() {
            self.close_again(&mut file, &closed);
        }
        if behind.is_none() {
            recorder::forget_reopened(&mut file.document, &closed);
        }
        if let Some(earlier) = base
            .as_ref()
            .or(self.stored.as_ref().map(|stored| &stored.document))
        {
            let reworded = match absence {
                Absence::AsTheCommentSays => Reworded::Listed,
                Absence::Deleted => Reworded::Any,
                Absence::Lost => Reworded::None,
            };
            file.document.follow_with(earlier, reworded);
        }
        let mut deleted = file.document.take_missing_ids();
        if absence != Absence::AsTheCommentSays {
            deleted.clear();
        }
        let mut closures = match &file.state {
            Some(own) if behind.is_some() => recorder.complete(&mut file.document, &own.closures),
            _ => recorder.complete(&mut file.document, &closed),
        };
        if behind.is_none() {
            deleted.extend(self.account_for_missing(&file.document, absence, &deleted, &closed)?);
        }
        let deletion = |id| Closure {
            id,
            ending: Ending::Deleted,
            by: recorder.by.clone(),
        };
        closures.extend(
            deleted
                .into_iter()
                .filter(|id| !closed.contains(*id))
                .map(deletion),
        );
        closed.add(closures.clone());

        if is_unseen && self.given.has_store {
            self.identity.shelf.keep_draft(&bytes)?;
        }
        if let Some(state) = &mut state {
            state.closures.add(closures);
            state.version = STATE_VERSION;
            if let Some(stored) = behind {
                file.document = self.catch_up(file.document, base, stored, &closed, state)?;
            }
        }
        Ok(HandoffCopy { state, ..file })
    }

    fn is_private(&self) -> bool {
        self.given.visibility == Visibility::Private
    }

    /// Returns what is known of the notes that were typed since the last run.
    fn recorder(&self, file: &HandoffCopy) -> Result<Recorder> {
        let workspace = self.given.workspace;
        let state = self
            .stored
            .as_ref()
            .and_then(|stored| stored.state.as_ref());
        let state = state.or(file
            .state
            .as_ref()
            .filter(|state| state.version == STATE_VERSION));
        let mut recorder = Recorder::default();
        if let Some(state) = state {
            recorder = Recorder::of_typed(workspace, state, &workspace.file()?);
        }
        if !self.is_private() {
            recorder.naming = Naming::ByWords;
        }
        if self.given.visibility == Visibility::Tracked && self.has_new_words(&file.document) {
            // A file that is only staged has no history, and its notes are then as unknown as any other's.
            recorder.by_line = workspace
                .repo
                .blame(&workspace.settings.path)
                .unwrap_or_default();
        }
        Ok(recorder)
    }

    fn has_new_words(&self, document: &Document) -> bool {
        let known: HashSet<_> = self
            .stored
            .iter()
            .flat_map(|stored| stored.document.notes())
            .map(|note| (note.version(), note.done))
            .collect();
        document
            .notes()
            .any(|note| !known.contains(&(note.version(), note.done)))
    }

    fn absence(&self, file: &HandoffCopy) -> Absence {
        let is_rewrite = match &self.stored {
            _ if self.is_private() && file.state.is_some() && !file.is_version_1() => {
                return Absence::AsTheCommentSays;
            }
            None => false,
            Some(stored) if self.is_private() => {
                file.state.is_none() || file.written_at() < stored.written_at()
            }
            // A file that git sees need not carry the state, so only its words can tell.
            Some(stored) => !file.document.keeps_most_of(&stored.document),
        };
        if is_rewrite {
            Absence::Lost
        } else {
            Absence::Deleted
        }
    }

    fn was_written_elsewhere(&self) -> bool {
        let here = self.given.workspace.store.worktree;
        self.identity
            .label
            .writer
            .is_some_and(|writer| writer != here)
    }

    /// Tells whether another work tree has changed the notes since this file was written.
    fn is_behind(&self, file: &HandoffCopy, stored: &HandoffCopy) -> bool {
        let Some(state) = &file.state else {
            return false;
        };
        let had = state.written.as_ref().map(|written| written.notes);
        self.is_private()
            && self.was_written_elsewhere()
            && had != Some(stored.document.notes_key())
    }

    /// Returns the text as the tool last wrote it into this file, if a draft still has that.
    fn draft_that_it_was(&self, file: &HandoffCopy) -> Option<Document> {
        let had = file.state.as_ref()?.written.as_ref()?.notes;
        if file.document.notes_key() == had {
            return Some(file.document.clone());
        }
        let drafts = self.identity.shelf.copies(Series::Drafts);
        let mut documents = drafts
            .iter()
            .rev()
            .filter_map(|draft| Some(HandoffCopy::read(&draft.path).ok()??.document));
        let mut base = documents.find(|document| document.notes_key() == had)?;
        base.follow(&self.stored.as_ref()?.document);
        Some(base)
    }

    /// Merges what was typed into a file that is behind into the stored copy.
    fn catch_up(
        &self,
        mut file: Document,
        base: Option<Document>,
        stored: &HandoffCopy,
        closed: &Closures,
        state: &mut State,
    ) -> Result<Document> {
        let workspace = self.given.workspace;
        let templates = workspace.templates()?;
        file.rescue_typed(|name| templates.has_block(name), self.generated);
        let stored_closures = stored
            .state
            .as_ref()
            .map(|state| state.closures.clone())
            .unwrap_or_default();
        let merge = Merge {
            base: &base.unwrap_or_else(|| Document::parse("")),
            ours: Side {
                document: &stored.document,
                closures: &self.identity.shelf.closures_with(&stored_closures)?,
            },
            theirs: Side {
                document: &file,
                closures: closed,
            },
            language: workspace.settings.language,
        };
        Ok(merge.run(&mut state.counters))
    }

    /// Chooses between the state in the file and the one in the store, and keeps what either has recorded.
    fn best_state(&self, file: &HandoffCopy) -> Option<State> {
        // A tracked file carries the state of whichever branch last committed it, and only `snapshot` updates that.
        let in_file = file
            .state
            .clone()
            .filter(|state| self.is_private() || state.branch == self.identity.label.branch);
        let Some(stored) = self.stored.as_ref().and_then(|stored| stored.state.clone()) else {
            return in_file;
        };
        let Some(in_file) = in_file else {
            return Some(stored);
        };
        let may_be_old = !self.is_private() || self.was_written_elsewhere();
        let [mut best, other] = if may_be_old && stored.updated >= in_file.updated {
            [stored, in_file]
        } else {
            [in_file, stored]
        };
        best.closures.include(&other.closures);
        if self.is_private() {
            best.taken.add(other.taken.0);
            best.raise_counters(other.counters);
        }
        Some(best)
    }

    /// An editor's old buffer brings back notes that were closed since, with their records and without the closings.
    fn close_again(&self, file: &mut HandoffCopy, closed: &Closures) {
        let Some(state) = &file.state else { return };
        // Undoing a deletion in the editor is meant.
        let unknown = closed.all().iter().filter(|closure| {
            closure.ending != Ending::Deleted && !state.closures.contains(closure.id)
        });
        let unknown: Closures = unknown.cloned().collect();
        let is_back = |note: &Note| {
            !note.done
                && note
                    .record
                    .as_ref()
                    .is_some_and(|record| record.version == note.version())
                && note.is_closed_in(&unknown)
        };
        let count = file
            .document
            .notes()
            .filter(|note| is_back(note) && note.is_open())
            .count();
        let ticked: HashSet<_> = self
            .stored
            .iter()
            .flat_map(|stored| stored.document.ids())
            .collect();
        file.document
            .tick(|entry| is_back(&entry.note) && ticked.contains(&entry.note.id()));
        if self.given.has_store {
            let language = self.given.workspace.settings.language;
            file.document.remove(
                |entry| is_back(&entry.note) && entry.note.is_open(),
                language,
            );
        }
        if count > 0 && self.given.has_store {
            self.given.workspace.notify(Notice::ClosedAgain { count });
        }
    }

    /// Tells the user of open notes that are gone, records those that were lost, and returns the ids of deleted ones.
    fn account_for_missing(
        &self,
        file: &Document,
        absence: Absence,
        listed: &[Id],
        closed: &Closures,
    ) -> Result<Vec<Id>> {
        let Some(stored) = &self.stored else {
            return Ok(Vec::new());
        };
        let present = file.ids();
        let listed: HashSet<_> = listed.iter().collect();
        let mut deleted = Vec::new();
        let mut lost = Vec::new();
        let mut named = Vec::new();
        for note in stored.document.notes() {
            if note.ids().any(|id| present.contains(&id)) || note.is_closed_in(closed) {
                continue;
            }
            if absence == Absence::Deleted || listed.contains(&note.id()) {
                deleted.extend(note.ids());
                // Deleting a line is a choice, though a deleted question is still mentioned.
                if note.is_open_question() {
                    named.push(note.clone());
                }
            } else if note.is_open() {
                lost.push(note.clone());
                named.push(note.clone());
            }
        }
        if !named.is_empty() && self.given.has_store {
            let shelf = &self.identity.shelf;
            let id = shelf.keep_draft(&stored.bytes())?;
            named.sort_by_key(|note| note.kind != Kind::Question);
            lost.sort_by_key(|note| note.kind != Kind::Question);
            vanished::record(shelf, &lost, id)?;
            self.given
                .workspace
                .notify(Notice::Vanished { notes: named, id });
        }
        Ok(deleted)
    }
}
