//! The handoff while a transaction holds it, and the changes that commands make to it.

mod baseline;
mod copies;
mod notes;
mod records;

use std::collections::HashSet;
use std::rc::Rc;

use anyhow::{Result, bail};

use crate::document::Document;
use crate::facts::Project;
use crate::facts::history::Extent;
use crate::facts::worktree::Scan;
use crate::handoffs::Selector;
use crate::handoffs::homes;
use crate::handoffs::recorder::{Naming, Recorder};
use crate::model::{
    Closing, Closings, Content, Head, Id, Key, Language, Origin, Problem, Record, Stamp, State, now,
};
use crate::store::BranchDir;
use crate::workspace::{Notice, Workspace};

pub use copies::Incoming;

/// Closings that stay in the state comment, beside those of ticked notes.
const RECENT_CLOSINGS: usize = 20;

/// A handoff in memory. Nothing done to it reaches the file until its transaction commits.
#[derive(Clone)]
pub struct HandoffMut<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) document: Document,
    pub(super) state: State,
    pub(super) dir: BranchDir,
    pub(super) head: Head,
    pub(super) extent: Extent,
    /// How notes that are added get their ids.
    pub(super) naming: Naming,
    /// Without a writable store there is no copy, so nothing typed may be removed.
    pub(super) has_store: bool,
    /// It will never be written, so it needs no store and leaves nothing there.
    pub(super) is_preview: bool,
    pub(super) scan: Option<Rc<Scan>>,
    /// Every line that the tool is known to have written into this file's blocks.
    pub(super) generated: HashSet<Key>,
    /// The words of the notes that this run's command gave.
    pub(super) given: HashSet<Id>,
    /// This run has changed the notes.
    pub(super) has_new_notes: bool,
    /// The notes were found changed, by an editor or by git, since the moment that drift is measured from.
    pub(super) was_changed_outside: bool,
    /// It was never written, and holds only what another branch's committed handoff hands down.
    pub(super) is_provisional: bool,
    /// Said only if the file is written.
    pub(super) notices: Vec<Notice>,
}

impl<'a> HandoffMut<'a> {
    /// Returns the text and its notes.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// Returns what the state comment will hold.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// Returns what finds its notes by name.
    pub fn selector(&self) -> Selector<'_> {
        Selector::new(&self.document, &self.state, self.dir.clone())
    }

    /// Tells whether the store can be written, which it cannot in some agents' sandboxes.
    pub fn has_store(&self) -> bool {
        self.has_store
    }

    /// Returns the language of the tool's own words in the file.
    pub fn language(&self) -> Language {
        self.workspace.settings.language
    }

    /// Returns what `facts` needs of the workspace.
    pub(super) fn project(&self) -> Project<'a> {
        self.workspace.project()
    }

    /// Refuses an action that could lose words while no copy can be kept.
    pub fn require_store(&self, action: &str) -> Result<()> {
        if !self.has_store && !self.is_preview {
            let cause = format!(
                "cannot {action} here: the git directory is read-only, so no copy could be kept"
            );
            let way_out = "adding and ticking notes still work; \
                           do this where the git directory is writable";
            bail!(Problem::refusal(cause).hint(way_out));
        }
        Ok(())
    }

    /// Returns the fingerprint of the work tree, or `None` if it could not be scanned.
    pub(super) fn content(&self) -> Option<Content> {
        self.scan.as_ref()?.content(self.project()).ok()
    }

    /// Puts deleted markers back and moves typed words out of the blocks, which are about to be replaced.
    pub(super) fn rescue_typed_words(&mut self) -> Result<()> {
        let templates = self.workspace.templates()?;
        if self.document.mend_markers(&self.generated) > 0 {
            self.notices.push(Notice::MendedMarkers);
        }
        let blocks = self
            .document
            .rescue_typed(|name| templates.has_block(name), &self.generated);
        if !blocks.is_empty() {
            self.notices.push(Notice::MovedOut { blocks });
        }
        let notes = self.document.notes_key();
        self.was_changed_outside = self
            .state
            .written
            .as_ref()
            .is_none_or(|written| written.notes != notes);
        Ok(())
    }

    /// Returns every closing that this handoff knows of.
    pub fn closings(&self) -> Result<Closings> {
        self.dir.closings_with(&self.state.closings)
    }

    /// Takes the closings that the state comment has no room for.
    pub(super) fn take_old_closings(&mut self) -> Vec<Closing> {
        self.state
            .closings
            .take_old(RECENT_CLOSINGS, &self.document.ids())
    }

    /// Lets the other branches know of the inherited notes that were done or decided since the text was `before`.
    pub(super) fn announce_settled(&self, before: &Document) -> Result<()> {
        let Some(id) = self.state.id else {
            return Ok(());
        };
        homes::announce(
            self.workspace,
            id,
            before.notes().chain(self.document.notes()),
            &self.state.closings,
        )
    }

    /// Returns this user, and this moment.
    fn stamp(&self) -> Stamp {
        Stamp {
            author: self.project().user_name(),
            at: Some(now().timestamp()),
        }
    }

    fn record_new_notes(&mut self) -> Result<()> {
        let recorder = Recorder {
            naming: self.naming,
            by: self.stamp(),
            ..Recorder::in_session(&self.state, self.head.commit.as_ref())
        };
        let added = self.document.unrecorded_lines();
        // Only an id that is derived from words can be that of a note which closed long ago.
        let ticked = match self.naming {
            Naming::Fresh => recorder.complete(&mut self.document, &self.state.closings),
            Naming::ByWords => {
                let closed = self.closings()?;
                recorder.complete(&mut self.document, &closed)
            }
        };
        self.document.own_numbers_on(&added);
        self.document.change_records(|entry| {
            let note = &entry.note;
            let record = note
                .record
                .as_ref()
                .filter(|_| self.given.contains(&note.id_by_words()))?;
            Some(Record {
                origin: Some(Origin::Given),
                ..record.clone()
            })
        });
        self.state.closings.add(ticked);
        Ok(())
    }
}
