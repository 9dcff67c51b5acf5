//! The last step of a transaction: what is written to the file and the store, and in which order.

use super::transaction::Transaction;
use anyhow::Result;

use super::file::Durability;
use super::file_owner::{FileOwner, WriteScope};
use super::inherit::Inheritance;
use super::{archive, blocks};
use crate::document::Document;
use crate::facts::privacy;
use crate::facts::snapshot;
use crate::handoffs::sources;
use crate::handoffs::work_file;
use crate::handoffs::{Handoff, vanished};
use crate::handoffs::{HandoffCopy, migrate};
use crate::model::{Key, now};
use crate::model::{Snapshot, State};
use crate::outgoing::{Audience, Outgoing};
use crate::render::glance::Glance;
use crate::session::draft::HandoffMut;
use crate::workspace::{Caller, Visibility, consent, ignore_files};

impl Transaction<'_> {
    /// Writes the file and the store as far as `scope` allows.
    /// Fails with `Overtaken` if the file was saved since it was read.
    pub fn commit(mut self, scope: WriteScope) -> Result<Handoff> {
        let snapshot = match self.found.situation.file_owner {
            FileOwner::NoFile => self.commit_stored(scope)?,
            _ => self.commit_file(scope)?,
        };
        Ok(Handoff {
            document: self.draft.document,
            state: self.draft.state,
            snapshot,
            place: self.found.place,
            exists: self.existed || scope.writes_the_draft(),
            visibility: self.found.visibility,
            scan: self.draft.scan,
        })
    }

    /// Stores a changed handoff with the blocks that it had, and returns the facts as of those.
    fn commit_stored(&mut self, scope: WriteScope) -> Result<Snapshot> {
        let draft = &mut self.draft;
        let has_changed = draft.document.text() != self.loaded_document.text()
            || draft.state != self.loaded_state;
        if scope.writes_the_draft() && has_changed {
            if let Some(original) = HandoffCopy::latest_on(&draft.dir)? {
                migrate::keep_original(&draft.dir, &original)?;
                // A file that is behind finds here what it was.
                draft.dir.keep_draft(&original.bytes())?;
            }
            // The code was not looked at, so the moment that drift is measured from stays.
            if let Some(written) = &mut draft.state.written {
                written.notes = draft.document.notes_key();
            }
            draft.state.updated = Some(now());
            let old_closings = draft.take_old_closings();
            draft.dir.add_closings(&old_closings)?;
            draft.document.set_state(&draft.state)?;
            let bytes = self.encoding.encode(draft.document.text());
            draft.workspace.require_room_for(bytes.len())?;
            draft.dir.keep_draft(&bytes)?;
            self.store_draft()?;
            self.tell_other_branches()?;
        }
        Ok(snapshot::of_stored(self.draft.project(), &self.draft.state))
    }

    fn tell_other_branches(&self) -> Result<()> {
        self.draft.announce_settled(&self.loaded_document)?;
        if !self.draft.dir.knows_homes() {
            self.draft.dir.set_knows_homes()?;
        }
        Ok(())
    }

    /// Fills the blocks and writes, and returns the facts in them.
    fn commit_file(&mut self, scope: WriteScope) -> Result<Snapshot> {
        let workspace = self.draft.workspace;
        // A file that git sees can leave with any commit.
        if self.found.visibility != Visibility::Private {
            privacy::remove_private_hashes(workspace.project(), &mut self.draft.state)?;
        }
        let writes_the_file = scope.writes_the_draft();
        let mut old_closings = Vec::new();
        if writes_the_file && self.draft.has_store {
            old_closings = self.draft.take_old_closings();
        }
        if scope != WriteScope::Nothing
            && self.draft.has_store
            && workspace.caller == Caller::Command
        {
            self.found.identity.mark_branch(workspace);
        }
        let typed_only = (scope == WriteScope::TypedText).then(|| self.draft.document.clone());
        let snapshot = blocks::refresh(
            &mut self.draft,
            &self.commits,
            &self.loaded_state,
            self.ended,
        )?;

        match scope {
            WriteScope::Nothing => {}
            WriteScope::StoreOnly => {
                let text = self.loaded_document.text_with_state(&self.loaded_state)?;
                self.store_copy(&text, &self.loaded_document, &self.loaded_state)?
            }
            // A look does not adopt a file.
            WriteScope::Swap
                if self.found.file.held(self.loaded_document.text())
                    && self.loaded_document.state()?.is_none() =>
            {
                self.store_draft()?
            }
            WriteScope::Everything if self.found.visibility == Visibility::Tracked => {
                self.write_tracked(&snapshot)?
            }
            WriteScope::Swap | WriteScope::Everything => {
                let document = &self.draft.document;
                self.write_file(document, &self.text_for_the_file()?)?;
                self.store_draft()?;
            }
            WriteScope::TypedText => {
                let document = typed_only.as_ref().unwrap_or(&self.draft.document);
                let as_found = self
                    .found
                    .file
                    .revision
                    .map(|named| document.abridged(named));
                self.write_file(document, as_found.as_deref().unwrap_or(document.text()))?;
                let text = document.text_with_state(&self.draft.state)?;
                self.store_copy(&text, document, &self.draft.state)?;
            }
        }
        self.draft.dir.add_closings(&old_closings)?;
        if scope == WriteScope::Everything && self.draft.has_store {
            self.tell_other_branches()?;
        }

        if self.draft.has_store && (writes_the_file || self.had_file()) {
            consent::accept(workspace)?;
            self.keep_prompt();
        }
        if writes_the_file && self.draft.has_store {
            // The notes are written; `doctor` names a private file that is left without an ignore file.
            let _ = ignore_files::refresh(workspace, self.found.visibility);
        }
        if writes_the_file {
            for notice in self.draft.notices.drain(..) {
                workspace.notify(notice);
            }
        }
        Ok(snapshot)
    }

    fn keep_prompt(&self) {
        let HandoffMut {
            workspace,
            document,
            state,
            dir,
            ..
        } = &self.draft;
        let repo = &workspace.repo;
        let line = Glance::for_a_prompt(document, &state.checks);
        workspace
            .store
            .keep_prompt(&repo.git_dir, &repo.root, &workspace.path, dir, line);
    }

    /// A tracked file leaves with the next commit, so it gets the facts that may go. The store keeps the whole state.
    fn write_tracked(&self, snapshot: &Snapshot) -> Result<()> {
        let draft = &self.draft;
        let whole = Handoff {
            document: draft.document.clone(),
            state: draft.state.clone(),
            snapshot: snapshot.clone(),
            place: draft.workspace.path.clone(),
            exists: true,
            visibility: self.found.visibility,
            scan: draft.scan.clone(),
        };
        // Its typed text is the user's, who sees it in `git diff`.
        let audience = Audience::of_the_branch(draft.workspace, &whole)?.with_every_note();
        let outgoing = Outgoing::of(draft.workspace, &whole, &audience)?;
        self.write_file(outgoing.document(), outgoing.document().text())?;
        let text = outgoing.document().text_with_state(&draft.state)?;
        self.store_copy(&text, outgoing.document(), &draft.state)
    }

    /// Returns the draft's text, which ends in one line where the store can hold the state.
    fn text_for_the_file(&self) -> Result<String> {
        let HandoffMut {
            workspace,
            document,
            state,
            has_store,
            ..
        } = &self.draft;
        match (state.id, self.found.file.revision) {
            (Some(id), _) if *has_store && self.found.visibility == Visibility::Private => {
                work_file::abridge(&workspace.store, document, id)
            }
            (_, Some(named)) if self.found.file.held(document.text()) => {
                Ok(document.abridged(named))
            }
            _ => Ok(document.text().to_owned()),
        }
    }

    /// Replaces the file with a document's `text`, and keeps a draft if its typed text is new.
    fn write_file(&self, document: &Document, text: &str) -> Result<()> {
        let workspace = self.draft.workspace;
        let bytes = self.encoding.encode(document.text());
        workspace.require_room_for(bytes.len())?;
        let has_new_words = !document.has_same_typed_text(&self.loaded_document);
        let durability = if has_new_words {
            Durability::Flush
        } else {
            Durability::Cached
        };
        self.found
            .file
            .replace(workspace, &self.encoding.encode(text), durability)?;
        if (has_new_words || self.inheritance.is_some()) && self.draft.has_store {
            self.draft.dir.keep_draft(&bytes)?;
        }
        Ok(())
    }

    /// Stores the draft, whose text has had its state since the blocks were filled.
    fn store_draft(&self) -> Result<()> {
        let HandoffMut {
            document, state, ..
        } = &self.draft;
        self.store_copy(document.text(), document, state)
    }

    /// Stores the branch's latest copy, and archives it once finalized. `text` is the document's with the state,
    /// even where the file does not carry that.
    fn store_copy(&self, text: &str, document: &Document, state: &State) -> Result<()> {
        let HandoffMut {
            workspace,
            dir,
            has_store,
            ..
        } = &self.draft;
        if !has_store {
            return Ok(());
        }
        let bytes = self.encoding.encode(text);
        let identity = &self.found.identity;
        let is_only_stored = self.found.situation.file_owner == FileOwner::NoFile;
        if is_only_stored {
            // Every work tree must know that its file is behind before the copy changes.
            identity.write_info(Key::of("no work tree"))?;
        }
        if dir.latest()?.as_ref() != Some(&bytes) {
            sources::store_latest(workspace, dir, &bytes, document)?;
        }
        if !is_only_stored {
            identity.write_info(workspace.store.worktree)?;
            identity.note_in_worktree(workspace)?;
        }
        if let Some(Inheritance {
            partner: Some(partner),
            text,
        }) = &self.inheritance
        {
            dir.set_base(&partner.to_string(), text.as_bytes())?;
        }
        if let Some(news) = &self.work {
            news.record(dir, self.draft.state.session.key())?;
        }
        archive::once(workspace.project(), dir, state, &bytes)?;
        vanished::forget_recovered(dir, document, state)
    }
}
