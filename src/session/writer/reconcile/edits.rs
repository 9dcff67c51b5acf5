//! Tells what was done to a file on purpose from what an accident did to it.

use std::collections::HashSet;

use anyhow::Result;

use super::{Comparison, deletions};
use crate::document::{Document, Entry, Reworded};
use crate::handoffs::recorder::{self, Recorder};
use crate::handoffs::{HandoffCopy, vanished};
use crate::model::{Closing, Closings, Ending, Id, Kind, Note};
use crate::store::Series;
use crate::workspace::Notice;

/// What it means that a note of the stored copy is not in the file.
#[derive(Clone, Copy, PartialEq)]
enum Absence {
    /// The file's state comment says which notes it had. Those were deleted, and any other was lost.
    AsTheCommentSays,
    Deleted,
    /// The file was replaced, or saved from an old buffer.
    Lost,
    /// Git has put in the version of another commit.
    Nothing,
}

/// The notes of the stored copy that the file no longer has.
#[derive(Default)]
struct Missing {
    deleted: Vec<Note>,
    lost: Vec<Note>,
}

/// So many open notes going at once are a rewrite if they are half of all, and twice as many always are.
const SEVERAL: usize = 3;

/// Tells whether a text lacks too many of an earlier one's open notes for them to be closed unasked.
pub(super) fn drops_many(earlier: &Document, now: &Document, closed: &Closings) -> bool {
    let present = now.ids();
    let open: Vec<_> = earlier
        .notes()
        .filter(|note| note.is_open() && !note.is_closed_in(closed))
        .collect();
    let gone = open
        .iter()
        .filter(|note| note.ids().all(|id| !present.contains(&id)))
        .count();
    gone >= 2 * SEVERAL
        || gone >= SEVERAL && gone * 2 >= open.len()
        || gone > 1 && !now.keeps_most_of(earlier)
}

impl Comparison<'_> {
    /// Gives the file's notes their records, and returns the closings of those that were ticked or deleted.
    pub(super) fn take_edits(
        &self,
        file: &mut HandoffCopy,
        recorder: &Recorder,
        closed: &Closings,
    ) -> Result<Vec<Closing>> {
        let mut absence = self.absence(file);
        if absence == Absence::AsTheCommentSays {
            self.close_again(file, closed);
        }
        let document = &mut file.document;
        recorder::forget_reopened(document, closed);
        if self.is_rewrite(document, absence, closed)? {
            absence = Absence::Lost;
        }
        self.find_records(document, absence)?;
        let mut deleted: HashSet<_> = document.take_missing_ids().into_iter().collect();
        if absence != Absence::AsTheCommentSays {
            deleted.clear();
        }
        let mut closings = recorder.complete(document, closed);

        let missing = self.missing(document, absence, &deleted, closed);
        deleted.extend(missing.deleted.iter().flat_map(Note::ids));
        for id in missing.lost.iter().flat_map(Note::ids) {
            deleted.remove(&id);
        }
        let mut deleted: Vec<_> = deleted
            .into_iter()
            .filter(|id| !closed.contains(*id))
            .collect();
        deleted.sort();
        closings.extend(deletions(deleted, recorder));
        self.report(missing)?;
        Ok(closings)
    }

    fn absence(&self, file: &HandoffCopy) -> Absence {
        if self.is_private() && file.state.is_some() && !file.is_version_1() {
            return Absence::AsTheCommentSays;
        }
        if !self.is_private() && self.context.head.branch.is_none() {
            return Absence::Nothing;
        }
        let is_rewrite = match &self.stored {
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

    /// Tells whether more has gone than someone would delete on purpose. A model that writes the file anew often
    /// keeps its closing comment.
    fn is_rewrite(&self, document: &Document, absence: Absence, closed: &Closings) -> Result<bool> {
        let mut followed = document.clone();
        self.find_records(&mut followed, absence)?;
        Ok(match (&self.stored, absence) {
            (_, Absence::Lost | Absence::Nothing) => false,
            (Some(stored), _) => drops_many(&stored.document, &followed, closed),
            (None, _) => followed.take_missing_ids().len() >= SEVERAL,
        })
    }

    fn find_records(&self, document: &mut Document, absence: Absence) -> Result<()> {
        let Some(stored) = &self.stored else {
            return Ok(());
        };
        let reworded = match absence {
            Absence::AsTheCommentSays => Reworded::Listed,
            Absence::Deleted => Reworded::Any,
            Absence::Lost | Absence::Nothing => Reworded::None,
        };
        document.follow_with(&stored.document, reworded);
        // A lost note that is put back by hand is the same note.
        let dir = &self.identity.dir;
        if let Some(loss) = dir.loss()?
            && let Some(draft) = dir
                .copies(Series::Drafts)
                .iter()
                .find(|draft| draft.id == loss.draft)
            && let Ok(Some(copy)) = HandoffCopy::read(&draft.path)
        {
            document.take_records_of(&copy.document);
        }
        Ok(())
    }

    /// An editor's old buffer brings back notes that were closed since, with their records and without the closings.
    fn close_again(&self, file: &mut HandoffCopy, closed: &Closings) {
        let Some(state) = &file.state else { return };
        // Undoing a deletion in the editor is meant.
        let unknown = closed.all().iter().filter(|closing| {
            !matches!(closing.ending, Ending::Deleted | Ending::Hidden)
                && !state.closings.contains(closing.id)
        });
        let unknown: Closings = unknown.cloned().collect();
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
        if self.context.has_store {
            let language = self.context.workspace.settings.language;
            file.document.remove(
                |entry| is_back(&entry.note) && entry.note.is_open(),
                language,
            );
        }
        if count > 0 && self.context.has_store {
            self.context.workspace.notify(Notice::ClosedAgain { count });
        }
    }

    fn missing(
        &self,
        file: &Document,
        absence: Absence,
        listed: &HashSet<Id>,
        closed: &Closings,
    ) -> Missing {
        let mut missing = Missing::default();
        let Some(stored) = &self.stored else {
            return missing;
        };
        if absence == Absence::Nothing {
            return missing;
        }
        let present = file.ids();
        // Under a heading that was renamed, a note's line is still there and no longer read as a note.
        let plain_lines: HashSet<_> = file
            .passages()
            .flat_map(|passage| passage.text.lines())
            .map(str::trim)
            .collect();
        let is_hidden =
            |entry: &Entry| plain_lines.contains(stored.document.first_line_of(entry).trim());
        for entry in stored.document.entries() {
            let note = &entry.note;
            if note.ids().any(|id| present.contains(&id)) || note.is_closed_in(closed) {
                continue;
            }
            if (absence == Absence::Deleted || listed.contains(&note.id())) && !is_hidden(entry) {
                missing.deleted.push(note.clone());
            } else if note.is_open() {
                missing.lost.push(note.clone());
            }
        }
        missing
    }

    /// Records a loss, and names it. Deleting a line is a choice, though a deleted question is still mentioned.
    fn report(&self, Missing { deleted, mut lost }: Missing) -> Result<()> {
        lost.sort_by_key(|note| note.kind != Kind::Question);
        let mut notes: Vec<_> = deleted.into_iter().filter(Note::is_open_question).collect();
        notes.extend(lost.iter().cloned());
        if let Some(stored) = &self.stored
            && !notes.is_empty()
            && self.context.has_store
        {
            let id = self.identity.dir.keep_draft(&stored.bytes())?;
            vanished::record(&self.identity.dir, &lost, id)?;
            self.context
                .workspace
                .notify(Notice::Vanished { notes, id });
        }
        Ok(())
    }
}
