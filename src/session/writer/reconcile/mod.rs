//! Takes in what was done to the file since the tool last wrote it: keeps a draft, and records what was typed,
//! ticked, deleted or lost.

mod behind;
mod edits;

use std::collections::HashSet;

use anyhow::Result;

use super::archive;
use super::identity::Identity;
use super::options::OpenContext;
use crate::document::Document;
use crate::handoffs::recorder::{Naming, Recorder};
use crate::handoffs::{HandoffCopy, migrate};
use crate::model::Note;
use crate::model::{Closing, Ending, Id, Key, STATE_VERSION, State};
use crate::workspace::Notice;
use crate::workspace::Visibility;

/// The file, with a record for each note and the best state that there is.
pub struct Reconciled {
    pub copy: HandoffCopy,
    /// The lines that either copy's state knows as the tool's own.
    pub generated: HashSet<Key>,
}

/// Compares the file with the latest copy on its branch folder.
pub fn with_dir(
    context: &OpenContext<'_>,
    identity: &Identity,
    file: HandoffCopy,
) -> Result<Reconciled> {
    let dir = &identity.dir;
    let mut generated = file.generated();
    // The usual case is a file that is just as the last run left it, and then one parse will do.
    if file.state.is_some() && !file.is_version_1() && dir.latest()? == Some(file.bytes()) {
        return Ok(Reconciled {
            copy: file,
            generated,
        });
    }
    let stored = migrate::latest_on(context.workspace, dir)?;
    if context.has_store {
        // It may have been finalized where the store was read-only.
        if let Some(state) = &file.state {
            archive::once(context.workspace.project(), dir, state, &file.bytes())?;
        }
        for copy in stored.iter().chain([&file]) {
            migrate::keep_original(dir, copy)?;
        }
    }
    generated.extend(stored.iter().flat_map(HandoffCopy::generated));
    let copy = Comparison {
        context,
        identity,
        stored,
        generated: &generated,
    }
    .run(file)?;
    Ok(Reconciled { copy, generated })
}

/// Records the notes of a file that holds another branch's handoff, and so has no branch folder to be compared with.
pub fn alone(
    context: &OpenContext<'_>,
    identity: &Identity,
    file: HandoffCopy,
) -> Result<Reconciled> {
    let generated = file.generated();
    let copy = Comparison {
        context,
        identity,
        stored: None,
        generated: &generated,
    }
    .run(file)?;
    Ok(Reconciled { copy, generated })
}

/// The file beside the stored copy that the last run left.
///
/// A difference is either someone's edit, or a sign that the file is behind what another work tree or a command with
/// `--branch` has stored. An edit gives new notes their records and closes deleted ones; a file that is behind is merged
/// with the stored copy. Text that the store has not seen becomes a draft in both cases.
struct Comparison<'a> {
    context: &'a OpenContext<'a>,
    identity: &'a Identity,
    stored: Option<HandoffCopy>,
    generated: &'a HashSet<Key>,
}

impl Comparison<'_> {
    fn run(&self, mut file: HandoffCopy) -> Result<HandoffCopy> {
        let bytes = file.bytes();
        let stored = self.stored.as_ref();
        let is_unseen = stored
            .is_none_or(|stored| stored.document.without_state() != file.document.without_state());
        if let Some(stored) = stored.filter(|_| self.is_private()) {
            self.restore_blocks(&mut file.document, stored);
        }
        let recorder = self.recorder(&file)?;
        let mut state = self.best_state(&file);
        if let Some(stored) = stored
            && let Some(state) = &mut state
            && self.is_behind(&file, stored)
        {
            self.catch_up(&mut file, stored, &recorder, state)?;
        } else {
            let recent = state
                .as_ref()
                .map(|state| state.closings.clone())
                .unwrap_or_default();
            let closed = self.identity.dir.closings_with(&recent)?;
            let closings = self.take_edits(&mut file, &recorder, &closed)?;
            if let Some(state) = &mut state {
                state.closings.add(closings);
            }
        }
        if let (Some(stored), Some(state)) = (stored, &mut state) {
            let inherited = stored.document.notes().filter(|note| note.home().is_some());
            state
                .closings
                .only_hide(&inherited.flat_map(Note::ids).collect());
        }
        if is_unseen && self.context.has_store {
            let id = self.identity.dir.keep_draft(&bytes)?;
            if self.is_private() && file.document.revision_named().is_some() {
                self.context.workspace.notify(Notice::Other(format!(
                    "this clone does not know the file's blocks, so all that stood in them is in a draft: git handoff show {id}"
                )));
            }
        }
        file.state = state.map(|state| State {
            version: STATE_VERSION,
            ..state
        });
        Ok(file)
    }

    fn restore_blocks(&self, file: &mut Document, stored: &HandoffCopy) {
        let workspace = self.context.workspace;
        // An editor's buffer may be from before the last commits.
        let mut generated = self.generated.clone();
        if let Some(id) = self.identity.info.id {
            let revision = workspace.store.revision(stored.document.revision(id));
            generated.extend(revision.earlier_lines().0);
        }
        if file.restore_blocks(&stored.document, &generated) {
            workspace.notify(Notice::MendedMarkers);
        }
    }

    fn is_private(&self) -> bool {
        self.context.visibility == Visibility::Private
    }

    /// Returns what is known of the notes that were typed since the last run.
    fn recorder(&self, file: &HandoffCopy) -> Result<Recorder> {
        let workspace = self.context.workspace;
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
        if self.context.visibility == Visibility::Tracked && self.has_new_words(&file.document) {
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
            .map(|note| (note.wording(), note.done))
            .collect();
        document
            .notes()
            .any(|note| !known.contains(&(note.wording(), note.done)))
    }

    fn was_written_elsewhere(&self) -> bool {
        let here = self.context.workspace.store.worktree;
        self.identity
            .info
            .writer
            .is_some_and(|writer| writer != here)
    }

    /// Chooses between the state in the file and the one in the store, and keeps what either has recorded.
    fn best_state(&self, file: &HandoffCopy) -> Option<State> {
        // A tracked file carries the state of whichever branch last committed it, and only `snapshot` updates that.
        let in_file = file
            .state
            .clone()
            .filter(|state| self.is_private() || state.branch == self.identity.info.branch);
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
        best.closings.include(&other.closings);
        if self.is_private() {
            best.taken.add(other.taken.0);
            best.raise_counters(other.counters);
        }
        Some(best)
    }
}

fn deletions(ids: Vec<Id>, recorder: &Recorder) -> impl Iterator<Item = Closing> + '_ {
    ids.into_iter().map(|id| Closing {
        id,
        ending: Ending::Deleted,
        by: recorder.by.clone(),
    })
}
