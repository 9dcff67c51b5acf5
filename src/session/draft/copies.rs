//! Takes in another copy of the handoff: a stored one, another branch's or a remote's.

use std::collections::HashSet;

use anyhow::Result;

use super::HandoffMut;
use crate::document::{Document, Merge, Reworded, Side};
use crate::handoffs::migrate;
use crate::model::{
    Anchor, Answer, Closings, Content, Ending, Id, Key, Kind, Note, Received, Record, Stamp, State,
};

/// Another copy of a handoff, ready to be merged.
#[derive(Clone)]
pub struct Incoming {
    pub document: Document,
    /// Its closings are all that its side knows of, and not only the recent ones.
    pub state: State,
    has_state: bool,
}

impl Incoming {
    /// Takes a copy with the closings that are kept beside it.
    pub fn new(mut document: Document, state: Option<State>, older: Closings) -> Self {
        let has_state = state.is_some();
        let mut state = state.unwrap_or_default();
        let recent = std::mem::replace(&mut state.closings, older);
        state.closings.include(&recent);
        migrate::record_unknown(&mut document, &mut state);
        Self {
            document,
            state,
            has_state,
        }
    }
}

/// Returns closings for those of the `notes` that format version 1 closed, by their words, in a copy that lacks them.
fn closed_by_words<'a>(
    notes: impl Iterator<Item = &'a Note>,
    document: &Document,
    words: &HashSet<Key>,
) -> Closings {
    let present = document.ids();
    // The key of an id that is derived from words is the key of those words.
    let is_closed = |note: &&Note| {
        words.contains(&note.id().key()) && note.ids().all(|id| !present.contains(&id))
    };
    notes
        .filter(is_closed)
        .flat_map(|note| note.closings(Ending::Dropped, &Stamp::default()))
        .collect()
}

impl HandoffMut<'_> {
    /// Keeps the present text as a draft, and returns its ID.
    pub(super) fn keep_copy(&self) -> Result<Key> {
        if self.is_preview {
            return Ok(Key::of(self.document.text()));
        }
        self.dir.keep_draft(self.document.text().as_bytes())
    }

    fn take_text(&mut self, document: Document) -> Result<()> {
        self.generated
            .extend(document.generated(document.state()?.as_ref()));
        self.document = document;
        let templates = self.workspace.templates()?;
        self.document
            .rescue_typed(|name| templates.has_block(name), &self.generated);
        Ok(())
    }

    /// Puts another copy's text in place of this one, and returns the ID of what it replaced.
    pub(in crate::session) fn restore(&mut self, mut document: Document) -> Result<Key> {
        self.require_store("restore a copy")?;
        let keys = document.keys();
        self.state.closed.0.retain(|key| !keys.contains(key));
        let replaced = self.keep_copy()?;
        document.follow_with(&self.document, Reworded::None);
        // A closing cannot be taken back from other copies, so its note returns under a new id.
        let closed = self.closings()?;
        document.change_records(|entry| {
            let record = entry.note.record.clone()?;
            let is_reopened = !entry.note.done && entry.note.is_closed_in(&closed);
            is_reopened.then(|| Record {
                id: Id::fresh(),
                twins: Vec::new(),
                ..record
            })
        });
        self.take_text(document)?;
        self.has_new_notes = true;
        Ok(replaced)
    }

    /// Merges another handoff into this one, note by note. `base` is the last version that both had.
    pub fn merge(&mut self, base: Option<&Document>, theirs: &Incoming) -> Result<()> {
        self.require_store("merge")?;
        self.keep_copy()?;
        self.count_numbers();
        let mut their_closings = theirs.state.closings.clone();
        their_closings.include(&closed_by_words(
            self.document.notes(),
            &theirs.document,
            &theirs.state.closed.set(),
        ));
        let ours_by_words = closed_by_words(
            theirs.document.notes(),
            &self.document,
            &self.state.closed.set(),
        );
        self.state.closings.include(&ours_by_words);
        let our_closings = self.closings()?;
        let nothing = Document::parse("");
        let merge = Merge {
            base: base.unwrap_or(&nothing),
            ours: Side {
                document: &self.document,
                closings: &our_closings,
            },
            theirs: Side {
                document: &theirs.document,
                closings: &their_closings,
            },
            language: self.language(),
        };
        let merged = merge.run(&mut self.state.counters);
        let before = std::mem::replace(&mut self.document, merged);
        self.has_new_notes |= before.notes_key() != self.document.notes_key();
        if before.answer() == Answer::Open {
            self.answer_none_if_blank();
        }
        self.learn_closings(&their_closings, &our_closings);

        let present = self.document.keys();
        let state = &mut self.state;
        state.taken.add(theirs.state.taken.0.iter().copied());
        state.closed.add(
            theirs
                .state
                .closed
                .0
                .iter()
                .copied()
                .filter(|key| !present.contains(key)),
        );
        let anchored: HashSet<_> = state.anchors.iter().map(|anchor| anchor.note).collect();
        for anchor in &theirs.state.anchors {
            if present.contains(&anchor.note) && !anchored.contains(&anchor.note) {
                state.anchors.push(anchor.clone());
            }
        }
        Ok(())
    }

    /// Makes the notes that were inherited from another handoff this branch's own.
    pub fn adopt_notes_of(&mut self, other: &Document) {
        let its_own = other.notes().filter(|note| note.home().is_none());
        let ids: HashSet<_> = its_own.flat_map(Note::ids).collect();
        self.document.set_homes(|note| {
            note.home()
                .filter(|_| note.ids().all(|id| !ids.contains(&id)))
                .cloned()
        });
    }

    fn learn_closings(&mut self, theirs: &Closings, known: &Closings) {
        // The closing of a ticked note stays in the state comment, also if the branch folder has it already.
        let present = self.document.ids();
        let new = theirs
            .all()
            .iter()
            .filter(|closing| !known.contains(closing.id) || present.contains(&closing.id));
        self.state.closings.add(new.cloned());
    }

    /// Takes in this branch's handoff from a remote. Arriving does not make its notes new.
    pub fn receive(
        &mut self,
        base: Option<&Document>,
        theirs: &Incoming,
        sender: &Received,
    ) -> Result<()> {
        self.require_store("pull")?;
        let mut theirs = theirs.clone();
        if let Some(base) = base
            && base.state()?.is_some_and(|state| state.version == 1)
        {
            self.close_what_version_1_removed(base, &mut theirs)?;
        }
        // A check of ours may come back without its output. The later of two in this list wins.
        let mut checks = theirs.state.checks.clone();
        checks.extend(self.state.checks.clone());
        let was_merged = !theirs.has_state || !self.adds_nothing_to(&theirs, base)?;
        if was_merged {
            self.merge_received(base, theirs)?;
        } else {
            self.continue_from(theirs)?;
        }
        self.has_new_notes = false;
        self.was_changed_outside &= was_merged;

        checks.sort_by_key(|check| check.at);
        for check in checks {
            self.record_check(check);
        }
        self.state.received = Some(sender.clone());
        Ok(())
    }

    /// Format version 1 recorded no deletion by hand. There, a note was closed if a side had it and has it no more.
    fn close_what_version_1_removed(
        &mut self,
        base: &Document,
        theirs: &mut Incoming,
    ) -> Result<()> {
        let mut shared = base.keys();
        theirs
            .state
            .closings
            .include(&closed_by_words(base.notes(), &theirs.document, &shared));
        for lost in self.dir.loss()?.iter().flat_map(|loss| &loss.notes) {
            shared.remove(&lost.key);
        }
        let ours = closed_by_words(base.notes(), &self.document, &shared);
        self.state.closings.include(&ours);
        Ok(())
    }

    /// Tells whether their copy has all that this one has: every word, every note and every closing.
    fn adds_nothing_to(&self, theirs: &Incoming, base: Option<&Document>) -> Result<bool> {
        if self.is_provisional {
            return Ok(true);
        }
        let is_untouched = match base {
            Some(base) => base.notes_key() == self.document.notes_key(),
            None => self.document.is_blank() && self.state.closed.is_empty(),
        };
        let their_ids = theirs.document.ids();
        let they_know = |id: Id| their_ids.contains(&id) || theirs.state.closings.contains(id);
        let mut notes = self.document.notes().filter(|note| !note.kind.is_single());
        if !is_untouched || !notes.all(|note| note.ids().all(they_know)) {
            return Ok(false);
        }
        let closed = self.closings()?;
        Ok(theirs
            .document
            .notes()
            .all(|note| note.done || !note.is_closed_in(&closed)))
    }

    /// Theirs replaces ours, with its session and dates. What is true only in this clone stays, as do the numbers.
    fn continue_from(&mut self, theirs: Incoming) -> Result<()> {
        self.keep_copy()?;
        self.count_numbers();
        let known = self.closings()?;
        let Incoming {
            mut document,
            state,
            ..
        } = theirs;
        if !self.is_provisional {
            document.take_numbers_of(&self.document, &self.state.counters);
            let held = self.document.by_id();
            // A note that either side has made the branch's own stays that.
            document.set_homes(|note| {
                let theirs = note.home()?;
                held.get(&note.id())
                    .map_or(Some(theirs), |ours| ours.note.home())
                    .cloned()
            });
        }
        self.take_text(document)?;

        let ours = std::mem::replace(&mut self.state, state);
        let their_closings = std::mem::replace(&mut self.state.closings, ours.closings);
        self.learn_closings(&their_closings, &known);
        let state = &mut self.state;
        state.branch = ours.branch;
        state.id = ours.id;
        state.session.forks = ours.session.forks;
        state.taken.add(ours.taken.0);
        // What we sent comes back without the names and hashes that stayed here.
        if let (Some(theirs), Some(ours)) = (&mut state.written, ours.written)
            && theirs.at == ours.at
            && ours.author == self.workspace.project().user_name()
            && theirs.content.digest == Content::unknown().digest
        {
            theirs.content = ours.content;
        }
        let present = self.document.keys();
        let anchored: HashSet<_> = state.anchors.iter().map(|anchor| anchor.note).collect();
        let only_here =
            |anchor: &Anchor| present.contains(&anchor.note) && !anchored.contains(&anchor.note);
        state
            .anchors
            .extend(ours.anchors.into_iter().filter(only_here));
        state.counters.remove(&Kind::Next);
        state.raise_counters(ours.counters);
        if let Some(finalized) = &mut state.finalized {
            finalized.notes = self.document.notes_key();
        }
        Ok(())
    }

    fn merge_received(&mut self, base: Option<&Document>, theirs: Incoming) -> Result<()> {
        self.merge(base, &theirs)?;
        self.adopt_notes_of(&theirs.document);
        if theirs.document.answer() == Answer::None {
            self.answer_none_if_blank();
        }
        let written_at = |state: &State| state.written.as_ref().map(|written| written.at);
        if written_at(&theirs.state) > written_at(&self.state) {
            self.state.written = theirs.state.written;
        }
        Ok(())
    }
}
