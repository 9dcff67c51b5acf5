//! One branch's handoff as something to read and change, whether or not the branch is checked out.

use std::time::Duration;

use anyhow::{Result, bail};

use super::draft::HandoffMut;
use super::writer::Changed;
use crate::document::Document;
use crate::facts::history::Extent;
use crate::handoffs::branch_index::BranchIndex;
use crate::handoffs::recorder::Naming;
use crate::handoffs::{Handoff, HandoffCopy, migrate};
use crate::model::text::FileEncoding;
use crate::model::{Head, Key, Problem, STATE_VERSION, State, now};
use crate::store::{BranchDir, BranchInfo, Lock};
use crate::workspace::{Visibility, Workspace};

const LOCK_PATIENCE: Duration = Duration::from_secs(30);

/// Where a branch's handoff is worked on.
#[derive(Clone)]
pub struct Target<'a> {
    pub workspace: &'a Workspace,
    pub branch: String,
    /// `None` is the file in the work tree.
    stored_on: Option<BranchDir>,
}

impl<'a> Target<'a> {
    /// Returns the target of the named branch, or else of the current one.
    pub fn of(workspace: &'a Workspace, branch: Option<&str>) -> Result<Self> {
        let current = workspace.repo.head()?.branch;
        if let Some(branch) = branch
            && Some(branch) != current.as_deref()
        {
            // The file may still hold that branch's handoff, with words that the store has not seen.
            workspace.load()?;
            return Self::in_the_store(workspace, branch);
        }
        let Some(branch) = current else {
            bail!(
                Problem::refusal("HEAD is detached, and a handoff travels under its branch's name")
                    .hint("switch to a branch first")
            )
        };
        Ok(Self {
            workspace,
            branch,
            stored_on: None,
        })
    }

    /// Returns a target that never touches a file. One that holds this handoff takes in the changes at its next run.
    pub fn in_the_store(workspace: &'a Workspace, branch: &str) -> Result<Self> {
        let mut own = None;
        // A file that git sees is the user's word, and would undo a change to its stored copy.
        if workspace.visibility()? != Visibility::Tracked {
            own = BranchIndex::read(workspace)?
                .dirs_named(branch)?
                .into_iter()
                .next();
        }
        Ok(Self {
            workspace,
            branch: branch.to_owned(),
            stored_on: Some(own.unwrap_or_else(|| workspace.store.guest_dir(branch))),
        })
    }

    /// Tells whether it is the file of the current branch.
    pub fn is_the_file(&self) -> bool {
        self.stored_on.is_none()
    }

    /// Returns the handoff's branch folder. For the file, that is certain only after it has been read.
    pub fn dir(&self) -> BranchDir {
        match &self.stored_on {
            Some(dir) => dir.clone(),
            None => self.workspace.store.branch_dir(Some(&self.branch)),
        }
    }

    /// Returns the handoff, with live facts if it is the file.
    pub fn read(&self) -> Result<Handoff> {
        let Some(dir) = &self.stored_on else {
            return self.workspace.load_and_scan();
        };
        let stored = migrate::latest_on(self.workspace, dir)?;
        let exists = stored.is_some();
        Ok(Handoff {
            exists,
            ..self.as_handoff(stored.unwrap_or_else(|| self.blank()))
        })
    }

    /// As `Workspace::edit`.
    pub fn edit<T>(
        &self,
        change: impl FnMut(&mut HandoffMut<'_>) -> Result<T>,
    ) -> Result<Changed<T>> {
        match &self.stored_on {
            Some(dir) => self.change_stored(dir, change),
            None => self.workspace.edit(change),
        }
    }

    /// As `Workspace::amend`.
    pub fn amend<T>(
        &self,
        change: impl FnMut(&mut HandoffMut<'_>) -> Result<T>,
    ) -> Result<Changed<T>> {
        match &self.stored_on {
            Some(dir) => self.change_stored(dir, change),
            None => self.workspace.amend(change),
        }
    }

    /// As `Workspace::preview`.
    pub fn preview(
        &self,
        mut change: impl FnMut(&mut HandoffMut<'_>) -> Result<()>,
    ) -> Result<Handoff> {
        let Some(dir) = &self.stored_on else {
            return self.workspace.preview(change);
        };
        let lock = self.workspace.store.lock(LOCK_PATIENCE)?;
        let (mut draft, copy) = self.open_stored(dir, &lock)?;
        draft.is_preview = true;
        change(&mut draft)?;
        draft.settle()?;
        Ok(self.as_handoff(HandoffCopy {
            document: draft.document,
            state: Some(draft.state),
            ..copy
        }))
    }

    fn as_handoff(&self, copy: HandoffCopy) -> Handoff {
        let place = format!("`git handoff show {}`", shell_words::quote(&self.branch));
        Handoff::from_copy(self.workspace.project(), copy, place)
    }

    fn blank_state(&self) -> State {
        State {
            version: STATE_VERSION,
            branch: Some(self.branch.clone()),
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
    fn open_stored(&self, dir: &BranchDir, lock: &Lock) -> Result<(HandoffMut<'a>, HandoffCopy)> {
        let stored = migrate::latest_on(self.workspace, dir)?;
        let is_new = stored.is_none();
        let copy = stored.unwrap_or_else(|| self.blank());
        let state = copy.state.clone().unwrap_or_else(|| self.blank_state());
        let draft = HandoffMut {
            workspace: self.workspace,
            document: copy.document.clone(),
            dir: dir.clone(),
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

    fn change_stored<T>(
        &self,
        dir: &BranchDir,
        mut change: impl FnMut(&mut HandoffMut<'_>) -> Result<T>,
    ) -> Result<Changed<T>> {
        let lock = self.workspace.store.lock(LOCK_PATIENCE)?;
        let (mut draft, mut copy) = self.open_stored(dir, &lock)?;
        let value = change(&mut draft)?;
        draft.settle()?;
        if draft.document.text() != copy.document.text()
            || Some(&draft.state) != copy.state.as_ref()
        {
            self.store_copy(&mut draft, &copy)?;
            copy.document = draft.document;
            copy.state = Some(draft.state);
        }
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
            branch: Some(self.branch.clone()),
            ..BranchInfo::default()
        });
        // To every work tree, this was written elsewhere.
        dir.set_info(&BranchInfo {
            writer: Some(Key::of("no work tree")),
            ..info
        })?;
        dir.keep_draft(&bytes)?;
        dir.set_latest(&bytes)
    }
}
