//! The steps of a write, in the order that a recipe takes them: open, catch up, apply, follow the notes, commit.

use anyhow::{Result, bail};

use super::file::{Durability, FoundFile};
use super::file_owner::{FileOwner, FileState, IfMissing, Situation, WriteScope};
use super::identity::Identity;
use super::inherit::Inheritance;
use super::load::Loaded;
use super::lock::Locked;
use super::options::{OpenContext, OpenOptions};
use super::roll::{self, IfFinalized};
use super::work::{self, News};
use super::{archive, blocks, load, locate, trailers};
use crate::document::Document;
use crate::facts::history::{self, CommitRange, Extent};
use crate::facts::privacy;
use crate::facts::snapshot;
use crate::handoffs::recorder::Naming;
use crate::handoffs::work_file;
use crate::handoffs::{Handoff, vanished};
use crate::handoffs::{HandoffCopy, migrate};
use crate::model::text::FileEncoding;
use crate::model::{Key, now};
use crate::model::{Operation, Problem, Snapshot, State};
use crate::outgoing::{Audience, Outgoing};
use crate::session::draft::HandoffMut;
use crate::store::Lock;
use crate::workspace::{Caller, Visibility, Workspace, consent, ignore_files};

/// One attempt to read, change and replace the handoff, under the store's lock.
///
/// The lock is held from `open` until it is dropped. Whatever the file held is in the store before the file is
/// replaced, so no step can lose a typed word. The steps change only the draft; `commit` alone writes the file, and
/// only if it still has the bytes that were read. Otherwise it fails with `Overtaken`, and the recipe runs again.
pub struct Transaction<'a> {
    draft: HandoffMut<'a>,
    found: Found,
    encoding: FileEncoding,
    /// The draft's text and state before any step.
    loaded_document: Document,
    loaded_state: State,
    /// False if this branch had no handoff.
    existed: bool,
    inheritance: Option<Inheritance>,
    work: Option<News>,
    /// The session's commits. A failure to read them goes into the handoff, and stops nothing.
    commits: Result<CommitRange>,
    ended: &'static [Operation],
    _lock: Lock,
}

/// Which handoff a transaction opened, and in what circumstances.
pub(super) struct Found {
    pub options: OpenOptions,
    pub file: FoundFile,
    /// Where a reader finds the handoff.
    pub place: String,
    pub visibility: Visibility,
    pub situation: Situation,
    pub identity: Identity,
}

impl<'a> Transaction<'a> {
    /// Reads the file and brings out the current branch's handoff.
    ///
    /// The file is not written yet. Text that the store has not seen is stored under its own branch, and git is made to
    /// ignore the path if there is or will be a handoff.
    pub fn open(locked: Locked<'a>, options: OpenOptions) -> Result<Self> {
        let Locked {
            workspace,
            ref head,
            ref lock,
            is_only_a_visit,
            ..
        } = locked;
        let (file, copy) = FoundFile::read(workspace)?;
        let is_in_use = options.if_missing == IfMissing::Create
            || copy.is_some()
            || workspace.store.branch_dir(head.branch.as_deref()).exists();
        let visibility = if lock.writable && is_in_use {
            workspace.claim()?
        } else {
            workspace.visibility()?
        };
        let context = OpenContext {
            workspace,
            head,
            visibility,
            has_store: lock.writable,
            is_only_a_visit,
            options,
        };
        let mut located = locate::locate(&context, copy)?;
        let loaded = load::load(&context, &mut located)?;

        let file_owner = if is_only_a_visit {
            FileOwner::Unclaimed
        } else if located.is_foreign {
            FileOwner::Foreign
        } else {
            FileOwner::of(visibility, lock.writable)
        };
        let file_state = if file.conflict_line.is_some() {
            FileState::Conflicted
        } else if !loaded.exists && options.if_missing == IfMissing::Leave {
            FileState::Missing
        } else if !file.exists() && may_be_stashed(workspace) {
            FileState::Stashed
        } else if loaded.exists {
            FileState::Present
        } else {
            FileState::Missing
        };
        let found = Found {
            options,
            file,
            place: workspace.path.clone(),
            visibility,
            situation: Situation {
                file_owner,
                file: file_state,
            },
            identity: located.identity,
        };
        Ok(Self::new(locked, loaded, found))
    }

    /// Starts from what was loaded.
    pub(super) fn new(locked: Locked<'a>, loaded: Loaded, found: Found) -> Self {
        let Locked {
            workspace,
            head,
            scan,
            lock,
            ..
        } = locked;
        let is_only_stored = found.situation.file_owner == FileOwner::NoFile;
        Self {
            loaded_document: loaded.document.clone(),
            loaded_state: loaded.state.clone(),
            draft: HandoffMut {
                workspace,
                document: loaded.document,
                state: loaded.state,
                dir: found.identity.dir.clone(),
                extent: Extent::to(head.commit.as_ref()),
                naming: if found.visibility == Visibility::Private {
                    Naming::Fresh
                } else {
                    Naming::ByWords
                },
                head,
                has_store: lock.writable,
                is_preview: false,
                scan,
                generated: loaded.generated,
                has_new_notes: false,
                was_changed_outside: false,
                is_provisional: !loaded.exists && (is_only_stored || loaded.inheritance.is_some()),
                notices: loaded.notices,
            },
            found,
            encoding: loaded.encoding,
            existed: loaded.exists,
            inheritance: loaded.inheritance,
            work: None,
            commits: Ok(CommitRange::default()),
            ended: &[],
            _lock: lock,
        }
    }

    /// Returns what the rules of `file_owner` decide by.
    pub fn situation(&self) -> Situation {
        self.found.situation
    }

    /// Tells whether this transaction was opened to create a missing handoff.
    pub fn if_missing(&self) -> IfMissing {
        self.found.options.if_missing
    }

    /// Tells whether the work tree had the file.
    pub fn had_file(&self) -> bool {
        self.found.file.exists()
    }

    /// Refuses a file with conflict markers.
    pub fn refuse_conflict(&self) -> Result<()> {
        if let Some(line) = self.found.file.conflict_line {
            bail!(
                Problem::refusal(format!(
                    "{}:{line} has conflict markers",
                    self.draft.workspace.path
                ))
                .hint("resolve them, then run this again")
            );
        }
        Ok(())
    }

    /// Refuses a file that holds another branch's handoff, of which no copy could be kept.
    pub fn refuse_foreign(&self) -> Result<()> {
        if self.found.situation.file_owner == FileOwner::Foreign {
            bail!(
                Problem::refusal(format!(
                    "{} holds another branch's handoff, so it was left as it is",
                    self.draft.workspace.path
                ))
                .hint("run this where the git directory is writable")
            );
        }
        Ok(())
    }

    /// Leaves out of the blocks operations that have ended, though git still shows them.
    pub fn consider_ended(&mut self, operations: &'static [Operation]) {
        self.ended = operations;
    }

    /// Takes in what happened since the last run: words typed in blocks, work after `finalize`, and notes in commits.
    pub fn catch_up(&mut self) -> Result<()> {
        let file_owner = self.found.situation.file_owner;
        if file_owner == FileOwner::NoFile {
            self.draft
                .require_store("change the handoff of another branch")?;
            return super::homes::follow(&mut self.draft);
        }
        self.draft.rescue_typed_words()?;
        // This branch's commits are not the work of the handoff that the file holds.
        if file_owner != FileOwner::Foreign {
            self.commits = self.follow_commits();
        }
        if file_owner == FileOwner::Ours && self.found.file.conflict_line.is_none() {
            super::homes::follow(&mut self.draft)?;
        }
        Ok(())
    }

    fn follow_commits(&mut self) -> Result<CommitRange> {
        self.work = work::follow(
            &mut self.draft,
            &self.found.identity,
            self.found.options.head_commit,
        )?;
        roll::follow_commits(&mut self.draft)?;
        let range = self.session_commits()?;
        trailers::take_notes(&mut self.draft, &range.commits)?;
        Ok(range)
    }

    fn session_commits(&self) -> Result<CommitRange> {
        history::session_commits(
            self.draft.project(),
            &self.draft.extent,
            &self.draft.state.session,
        )
    }

    /// Runs a change on the draft. One that fails leaves the draft as it was.
    pub fn apply<T>(&mut self, change: impl FnOnce(&mut HandoffMut<'_>) -> Result<T>) -> Result<T> {
        let before = self.draft.clone();
        let result = change(&mut self.draft);
        if result.is_err() {
            self.draft = before;
        }
        result
    }

    /// Makes git ignore the path, for a recipe that only now knows that it will write the file.
    pub fn claim(&mut self) -> Result<()> {
        if self.draft.has_store {
            self.found.visibility = self.draft.workspace.claim()?;
        }
        Ok(())
    }

    /// Rolls or reopens a finalized session whose notes have changed, and brings the state in line with the notes.
    pub fn follow_notes(&mut self, if_finalized: IfFinalized) -> Result<()> {
        let session = self.draft.state.session.key();
        roll::follow_notes(&mut self.draft, if_finalized)?;
        if self.draft.state.session.key() != session {
            self.commits = self.session_commits();
        }
        self.draft.settle()
    }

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
            dir.set_latest(&bytes)?;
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

/// A stash that cannot be read may hold the file. Only a change that the user asked for writes it then.
fn may_be_stashed(workspace: &Workspace) -> bool {
    workspace
        .repo
        .is_stashed(&workspace.settings.path)
        .unwrap_or(true)
}
