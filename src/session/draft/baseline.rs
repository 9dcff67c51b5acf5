//! Records the moment and the code that drift is measured from.

use std::collections::HashSet;

use anyhow::Result;

use super::HandoffMut;
use crate::facts::anchors;
use crate::handoffs::recorder::Naming;
use crate::model::{Content, Kind, ObjectId, Record, Time, Written, now, time_of};
use crate::workspace::Notice;

impl HandoffMut<'_> {
    /// Typed notes may have waited for days until the tool ran again.
    fn moment_of_writing(&self) -> Time {
        let typed = self.document.last_written().at.and_then(time_of);
        match (typed, &self.state.written) {
            (Some(typed), Some(before)) if !self.has_new_notes && typed > before.at => {
                typed.min(now())
            }
            _ => now(),
        }
    }

    /// Returns the commit that was checked out at a moment, going by the dates of those made since the last run.
    fn commit_as_of(&self, moment: Time) -> Option<ObjectId> {
        const MAX_COMMITS: usize = 200;
        let tip = self.head.commit.as_ref()?;
        let Some(last_seen) = self.state.head.as_ref().filter(|seen| *seen != tip) else {
            return Some(tip.clone());
        };
        let hidden = std::slice::from_ref(last_seen);
        let unseen = self.workspace.repo.commits(tip, hidden, MAX_COMMITS);
        let mut then = tip.clone();
        for commit in unseen.unwrap_or_default() {
            if commit.authored <= moment.timestamp() {
                return Some(commit.id);
            }
            then = commit.parents.into_iter().next()?;
        }
        Some(then)
    }

    /// A typed status was recorded at the last commit that the tool had seen, which may be long before.
    fn date_status_typed_at(&mut self, moment: Time, commit: Option<&ObjectId>) {
        let last_seen = self.state.head.as_ref().map(ObjectId::abbreviated);
        self.document.change_records(|entry| {
            let note = &entry.note;
            let is_that =
                note.kind == Kind::Status && note.last_changed() == Some(moment.timestamp());
            let record = note
                .record
                .as_ref()
                .filter(|record| is_that && record.commit.as_deref() == last_seen)?;
            Some(Record {
                commit: commit.map(|id| id.abbreviated().to_owned()),
                ..record.clone()
            })
        });
    }

    /// The notes of a tracked file go on meaning the code of its last commit after one is added here.
    fn keep_committed_anchors(&mut self) -> Result<()> {
        let project = self.project();
        let Some(commit) = anchors::last_commit_of_handoff(project, self.head.commit.as_ref())?
        else {
            return Ok(());
        };
        let mut older = HashSet::new();
        for note in self.document.notes() {
            if note
                .record
                .as_ref()
                .is_none_or(|record| record.session.is_none())
            {
                older.insert(note.key());
            }
        }
        let mut committed = anchors::at_commit(project, self.document.notes(), &commit)?;
        committed.retain(|anchor| older.contains(&anchor.note));
        self.state.anchors.splice(0..0, committed);
        Ok(())
    }

    /// Brings the state in line with the notes.
    pub(in crate::session) fn settle(&mut self) -> Result<()> {
        self.document.tidy_placeholders(self.language());
        self.count_numbers();
        self.record_new_notes()?;
        let notes = self.document.notes_key();
        if !self.has_new_notes && !self.was_changed_outside {
            if let Some(written) = &mut self.state.written {
                written.notes = notes;
            }
            return Ok(());
        }
        // With no scan there is nothing to date the notes by, and the next run that has one does it.
        let Some(scan) = &self.scan else {
            return Ok(());
        };
        let was_scanned = scan.error.is_none();
        let content = self.content();
        let is_typed_here = self.naming == Naming::Fresh && self.state.written.is_some();
        let was_found = !self.has_new_notes && !is_typed_here;
        let was_only_found = self
            .state
            .written
            .as_ref()
            .is_none_or(|written| written.was_found);
        if was_only_found && !was_found {
            self.keep_committed_anchors()?;
        }
        let at = self.moment_of_writing();
        let head = if is_typed_here && !self.has_new_notes {
            let then = self.commit_as_of(at);
            self.date_status_typed_at(at, then.as_ref());
            then
        } else {
            self.head.commit.clone()
        };
        self.state.written = Some(Written {
            at,
            head,
            notes,
            content: content.unwrap_or_else(Content::unknown),
            author: if was_found {
                None
            } else {
                self.project().user_name()
            },
            was_found,
        });
        // A failure here must not cost the note. That of a scan is reported already.
        match anchors::update(self.project(), &self.document, &self.state.anchors) {
            Ok(anchors) => self.state.anchors = anchors,
            Err(error) if was_scanned => self.notices.push(Notice::Other(format!(
                "the places that the notes cite were not recorded: {error:#}"
            ))),
            Err(_) => {}
        }
        Ok(())
    }
}
