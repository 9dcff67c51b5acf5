//! Takes in another copy of the handoff: a stored one, another branch's or a remote's.

use std::collections::HashSet;

use anyhow::Result;

use super::Draft;
use crate::document::{self, Document, Position, Side};
use crate::model::{Answer, Key, Received, State};

impl Draft<'_> {
    /// Keeps the present text as a draft, and returns its ID.
    fn keep_copy(&self) -> Result<Key> {
        self.shelf.keep_draft(self.document.text().as_bytes())
    }

    fn take_text(&mut self, document: Document) -> Result<()> {
        if let Some(state) = document.state()? {
            self.generated.extend(state.generated.0);
        }
        self.document = document;
        let templates = self.workspace.templates()?;
        self.document
            .rescue_typed(|name| templates.has_block(name), &self.generated);
        Ok(())
    }

    /// Puts another copy's text in place of this one, and returns the ID of what it replaced.
    pub(in crate::session) fn restore(&mut self, document: Document) -> Result<Key> {
        self.require_store("restore a copy")?;
        let keys = document.keys();
        self.state.closed.0.retain(|key| !keys.contains(key));
        let replaced = self.keep_copy()?;
        self.take_text(document)?;
        self.has_new_notes = true;
        Ok(replaced)
    }

    /// Merges another handoff into this one, item by item. `base` is the last version that both had.
    pub fn merge(
        &mut self,
        base: Option<&Document>,
        theirs: &Document,
        their_state: &State,
    ) -> Result<()> {
        self.require_store("merge")?;
        self.keep_copy()?;
        let ours = Side {
            document: &self.document,
            closed: &self.state.closed.set(),
        };
        let theirs = Side {
            document: theirs,
            closed: &their_state.closed.set(),
        };
        let mut merged = document::merge(
            base.unwrap_or(&Document::parse("")),
            ours,
            theirs,
            self.language(),
        );
        self.document = merged.document;
        let mut present = self.document.keys();
        merged.incoming.retain(|note| present.insert(note.key()));
        self.insert(merged.incoming, Position::Last);
        self.record_closed(&merged.closed);

        let state = &mut self.state;
        state.taken.add(their_state.taken.0.iter().copied());
        state.closed.add(
            their_state
                .closed
                .0
                .iter()
                .copied()
                .filter(|key| !present.contains(key)),
        );
        let anchored: HashSet<_> = state.anchors.iter().map(|anchor| anchor.note).collect();
        for anchor in &their_state.anchors {
            if present.contains(&anchor.note) && !anchored.contains(&anchor.note) {
                state.anchors.push(anchor.clone());
            }
        }
        Ok(())
    }

    /// Takes in this branch's handoff from a remote. Arriving does not make its notes new.
    pub fn receive(
        &mut self,
        base: Option<&Document>,
        theirs: &Document,
        sender: &Received,
    ) -> Result<()> {
        self.require_store("pull")?;
        let their_state = theirs.state()?;
        let mut checks = self.state.checks.clone();
        checks.extend(their_state.iter().flat_map(|state| state.checks.clone()));
        let own_taken = self.state.taken.clone();
        let is_untouched = match base {
            Some(base) => base.notes_key() == self.document.notes_key(),
            None => self.document.is_blank() && self.state.closed.is_empty(),
        };
        match their_state {
            Some(state) if is_untouched => self.continue_from(theirs, state)?,
            state => self.merge_received(base, theirs, state.unwrap_or_default())?,
        }
        self.has_new_notes = false;

        checks.sort_by_key(|check| check.at);
        for check in checks {
            self.record_check(check);
        }
        self.state.taken.add(own_taken.0);
        self.state.received = Some(sender.clone());
        Ok(())
    }

    /// Nothing was written here since the common version, so theirs replaces ours, with its session and dates.
    fn continue_from(&mut self, theirs: &Document, state: State) -> Result<()> {
        self.keep_copy()?;
        self.take_text(theirs.clone())?;
        self.state = State {
            branch: self.state.branch.take(),
            ..state
        };
        if let Some(finalized) = &mut self.state.finalized {
            finalized.notes = self.document.notes_key();
        }
        Ok(())
    }

    fn merge_received(
        &mut self,
        base: Option<&Document>,
        theirs: &Document,
        their_state: State,
    ) -> Result<()> {
        self.merge(base, theirs, &their_state)?;
        if theirs.answer() == Answer::None && self.document.answer() == Answer::NotFilledIn {
            self.answer_none()?;
        }
        let written_at = |state: &State| state.written.as_ref().map(|written| written.at);
        if written_at(&their_state) > written_at(&self.state) {
            self.state.written = their_state.written;
        }
        Ok(())
    }
}
