//! Changes the stored handoff of a branch that is not checked out. There is no file to compare it with, and no scan.

use anyhow::Result;

use super::Patience;
use super::archive;
use super::recipes::Changed;
use super::roll::{self, IfFinalized};
use crate::document::Document;
use crate::facts::history::Extent;
use crate::handoffs::recorder::Naming;
use crate::handoffs::{Handoff, HandoffCopy, migrate};
use crate::model::text::FileEncoding;
use crate::model::{Head, Key, STATE_VERSION, State, now};
use crate::session::draft::HandoffMut;
use crate::store::{BranchDir, BranchInfo, Lock};
use crate::workspace::Workspace;

/// Writes one folder's latest copy. A work tree whose file holds that handoff takes the change in at its next run.
#[derive(Clone)]
pub struct StoredWriter<'a> {
    pub workspace: &'a Workspace,
    pub name: String,
    pub dir: BranchDir,
}

impl<'a> StoredWriter<'a> {
    /// Returns the handoff, or a blank one.
    pub fn read(&self) -> Result<Handoff> {
        let stored = migrate::latest_on(self.workspace, &self.dir)?;
        Ok(Handoff {
            exists: stored.is_some(),
            ..self.as_handoff(stored.unwrap_or_else(|| self.blank()))
        })
    }

    /// Returns the handoff as a change would leave it, and does not write it.
    pub fn preview(
        &self,
        mut change: impl FnMut(&mut HandoffMut<'_>) -> Result<()>,
    ) -> Result<Handoff> {
        let lock = self.workspace.store.lock(Patience::Command.limit())?;
        let (mut draft, copy) = self.open(&lock)?;
        draft.is_preview = true;
        super::homes::follow(&mut draft)?;
        change(&mut draft)?;
        draft.settle()?;
        Ok(self.as_handoff(HandoffCopy {
            document: draft.document,
            state: Some(draft.state),
            ..copy
        }))
    }

    fn as_handoff(&self, copy: HandoffCopy) -> Handoff {
        let place = format!("`git handoff show {}`", shell_words::quote(&self.name));
        Handoff::from_copy(self.workspace.project(), copy, place)
    }

    fn blank_state(&self) -> State {
        State {
            version: STATE_VERSION,
            branch: Some(self.name.clone()),
            session: self.workspace.new_session(),
            ..State::default()
        }
    }

    fn blank(&self) -> HandoffCopy {
        HandoffCopy {
            document: Document::skeleton(self.workspace.settings.language),
            state: Some(self.blank_state()),
            encoding: FileEncoding::default(),
        }
    }

    /// Returns a draft of the stored copy, and that copy.
    fn open(&self, lock: &Lock) -> Result<(HandoffMut<'a>, HandoffCopy)> {
        let stored = migrate::latest_on(self.workspace, &self.dir)?;
        let is_new = stored.is_none();
        let copy = stored.unwrap_or_else(|| self.blank());
        let state = copy.state.clone().unwrap_or_else(|| self.blank_state());
        let draft = HandoffMut {
            workspace: self.workspace,
            document: copy.document.clone(),
            dir: self.dir.clone(),
            head: Head {
                branch: state.branch.clone(),
                commit: state.head.clone(),
            },
            extent: Extent::to(state.head.as_ref()),
            naming: Naming::Fresh,
            has_store: lock.writable,
            is_preview: false,
            scan: None,
            generated: state.generated.set(),
            has_new_notes: false,
            was_changed_outside: false,
            is_provisional: is_new,
            notices: Vec::new(),
            state,
        };
        draft.require_store("change the handoff of another branch")?;
        Ok((draft, copy))
    }

    /// Makes a change. One to the notes opens a finalized session again, as a pull into the file does.
    pub fn change<T>(
        &self,
        mut change: impl FnMut(&mut HandoffMut<'_>) -> Result<T>,
    ) -> Result<Changed<T>> {
        let lock = self.workspace.store.lock(Patience::Command.limit())?;
        let (mut draft, mut copy) = self.open(&lock)?;
        super::homes::follow(&mut draft)?;
        let value = change(&mut draft)?;
        roll::follow_notes(&mut draft, IfFinalized::Reopen)?;
        draft.settle()?;
        if draft.document.text() != copy.document.text()
            || Some(&draft.state) != copy.state.as_ref()
        {
            self.store_copy(&mut draft, &copy)?;
            draft.announce_settled(&copy.document)?;
        }
        copy.document = draft.document;
        copy.state = Some(draft.state);
        Ok(Changed {
            value,
            handoff: self.as_handoff(copy),
        })
    }

    fn store_copy(&self, draft: &mut HandoffMut<'_>, before: &HandoffCopy) -> Result<()> {
        let dir = draft.dir.clone();
        if let Some(original) = HandoffCopy::latest_on(&dir)? {
            migrate::keep_original(&dir, &original)?;
            // A file that is behind finds here what it was.
            dir.keep_draft(&original.bytes())?;
        }
        // The code was not looked at, so the moment that drift is measured from stays.
        if let Some(written) = &mut draft.state.written {
            written.notes = draft.document.notes_key();
        }
        draft.state.updated = Some(now());
        dir.add_closings(&draft.take_old_closings())?;
        draft.document.set_state(&draft.state)?;
        let bytes = before.encoding.encode(draft.document.text());
        self.workspace.require_room_for(bytes.len())?;
        let info = dir.info().unwrap_or(BranchInfo {
            branch: Some(self.name.clone()),
            ..BranchInfo::default()
        });
        // To every work tree, this was written elsewhere.
        dir.set_info(&BranchInfo {
            writer: Some(Key::of("no work tree")),
            ..info
        })?;
        dir.keep_draft(&bytes)?;
        archive::once(draft.project(), &dir, &draft.state, &bytes)?;
        dir.set_latest(&bytes)?;
        dir.set_knows_homes()
    }
}
