//! A file whose handoff another work tree has changed since. What was typed into it is merged into the stored copy.

use anyhow::Result;

use super::edits::drops_many;
use super::{Comparison, deletions};
use crate::document::{Document, Merge, Reworded, Side};
use crate::handoffs::HandoffCopy;
use crate::handoffs::recorder::Recorder;
use crate::model::State;
use crate::store::Series;

impl Comparison<'_> {
    /// Tells whether another work tree has changed the notes since this file was written.
    pub(super) fn is_behind(&self, file: &HandoffCopy, stored: &HandoffCopy) -> bool {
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
        let drafts = self.identity.dir.copies(Series::Drafts);
        let mut documents = drafts
            .iter()
            .rev()
            .filter_map(|draft| Some(HandoffCopy::read(&draft.path).ok()??.document));
        let mut base = documents.find(|document| document.notes_key() == had)?;
        base.follow(&self.stored.as_ref()?.document);
        Some(base)
    }

    /// Makes the file the stored copy with what was done to the file.
    pub(super) fn catch_up(
        &self,
        file: &mut HandoffCopy,
        stored: &HandoffCopy,
        recorder: &Recorder,
        state: &mut State,
    ) -> Result<()> {
        let workspace = self.context.workspace;
        let base = self.draft_that_it_was(file);
        let mut closed_here = file
            .state
            .as_ref()
            .map(|own| own.closings.clone())
            .unwrap_or_default();
        let document = &mut file.document;
        let templates = workspace.templates()?;
        document.rescue_typed(|name| templates.has_block(name), self.generated);
        let earlier = base.as_ref().unwrap_or(&stored.document);
        document.follow_with(earlier, Reworded::Listed);
        let missing = document.take_missing_ids();
        // The notes that a rewrite has dropped stay open, and the merge brings them back.
        if !drops_many(earlier, document, &closed_here) {
            closed_here.add(deletions(missing, recorder));
        }
        let ticked = recorder.complete(document, &closed_here);
        closed_here.add(ticked);

        let recent = stored
            .state
            .as_ref()
            .map(|state| state.closings.clone())
            .unwrap_or_default();
        let merge = Merge {
            base: &base.unwrap_or_else(|| Document::parse("")),
            ours: Side {
                document: &stored.document,
                closings: &self.identity.dir.closings_with(&recent)?,
            },
            theirs: Side {
                document,
                closings: &closed_here,
            },
            language: workspace.settings.language,
        };
        *document = merge.run(&mut state.counters);
        state.closings.include(&closed_here);
        Ok(())
    }
}
