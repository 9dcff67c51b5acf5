//! The steps of a write, in the order that a recipe takes them: open, catch up, apply, follow the notes, commit.

use anyhow::{Result, bail};

use super::file::{Durability, FoundFile};
use super::file_owner::{FileOwner, FileState, IfMissing, Situation, WriteScope};
use super::identity::Identity;
use super::inherit::Inheritance;
use super::lock::Locked;
use super::options::{OpenContext, OpenOptions};
use super::roll::{self, IfFinalized};
use super::work::{self, News};
use super::{archive, blocks, load, locate, trailers};
use crate::document::Document;
use crate::facts::history::{self, CommitRange, Extent};
use crate::facts::privacy;
use crate::handoffs::recorder::Naming;
use crate::handoffs::work_file;
use crate::handoffs::{Handoff, vanished};
use crate::model::text::FileEncoding;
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
    options: OpenOptions,
    file: FoundFile,
    encoding: FileEncoding,
    /// The draft's text and state before any step.
    loaded_document: Document,
    loaded_state: State,
    /// False if this branch had no handoff.
    existed: bool,
    visibility: Visibility,
    situation: Situation,
    identity: Identity,
    inheritance: Option<Inheritance>,
    work: Option<News>,
    /// The session's commits. A failure to read them goes into the handoff, and stops nothing.
    commits: Result<CommitRange>,
    ended: &'static [Operation],
    _lock: Lock,
}

impl<'a> Transaction<'a> {
    /// Reads the file and brings out the current branch's handoff.
    ///
    /// The file is not written yet. Text that the store has not seen is stored under its own branch, and git is made to
    /// ignore the path if there is or will be a handoff.
    pub fn open(locked: Locked<'a>, options: OpenOptions) -> Result<Self> {
        let Locked {
            workspace,
            head,
            scan,
            lock,
            is_only_a_visit,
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
            head: &head,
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
        Ok(Self {
            loaded_document: loaded.document.clone(),
            loaded_state: loaded.state.clone(),
            draft: HandoffMut {
                workspace,
                document: loaded.document,
                state: loaded.state,
                dir: located.identity.dir.clone(),
                extent: Extent::to(head.commit.as_ref()),
                naming: if visibility == Visibility::Private {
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
                is_provisional: loaded.inheritance.is_some() && !loaded.exists,
                notices: loaded.notices,
            },
            options,
            file,
            encoding: loaded.encoding,
            existed: loaded.exists,
            visibility,
            situation: Situation {
                file_owner,
                file: file_state,
            },
            identity: located.identity,
            inheritance: loaded.inheritance,
            work: None,
            commits: Ok(CommitRange::default()),
            ended: &[],
            _lock: lock,
        })
    }

    /// Returns what the rules of `file_owner` decide by.
    pub fn situation(&self) -> Situation {
        self.situation
    }

    /// Tells whether this transaction was opened to create a missing handoff.
    pub fn if_missing(&self) -> IfMissing {
        self.options.if_missing
    }

    /// Tells whether the work tree had the file.
    pub fn had_file(&self) -> bool {
        self.file.exists()
    }

    /// Refuses a file with conflict markers.
    pub fn refuse_conflict(&self) -> Result<()> {
        if let Some(line) = self.file.conflict_line {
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
        if self.situation.file_owner == FileOwner::Foreign {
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
        self.draft.rescue_typed_words()?;
        // This branch's commits are not the work of the handoff that the file holds.
        if self.situation.file_owner != FileOwner::Foreign {
            self.commits = self.follow_commits();
        }
        if self.situation.file_owner == FileOwner::Ours && self.file.conflict_line.is_none() {
            super::homes::follow(&mut self.draft)?;
        }
        Ok(())
    }

    fn follow_commits(&mut self) -> Result<CommitRange> {
        self.work = work::follow(&mut self.draft, &self.identity, self.options.head_commit)?;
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
            self.visibility = self.draft.workspace.claim()?;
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

    /// Fills the blocks, then writes the file and the store as far as `scope` allows.
    /// Fails with `Overtaken` if the file was saved since it was read.
    pub fn commit(mut self, scope: WriteScope) -> Result<Handoff> {
        let workspace = self.draft.workspace;
        // A file that git sees can leave with any commit.
        if self.visibility != Visibility::Private {
            privacy::remove_private_hashes(workspace.project(), &mut self.draft.state)?;
        }
        let writes_the_file = !matches!(scope, WriteScope::Nothing | WriteScope::StoreOnly);
        let mut old_closings = Vec::new();
        if writes_the_file && self.draft.has_store {
            old_closings = self.draft.take_old_closings();
        }
        if scope != WriteScope::Nothing
            && self.draft.has_store
            && workspace.caller == Caller::Command
        {
            self.identity.mark_branch(workspace);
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
                if self.file.held(self.loaded_document.text())
                    && self.loaded_document.state()?.is_none() =>
            {
                self.store_draft()?
            }
            WriteScope::Everything if self.visibility == Visibility::Tracked => {
                self.write_tracked(&snapshot)?
            }
            WriteScope::Swap | WriteScope::Everything => {
                let document = &self.draft.document;
                self.write_file(document, &self.text_for_the_file()?)?;
                self.store_draft()?;
            }
            WriteScope::TypedText => {
                let document = typed_only.as_ref().unwrap_or(&self.draft.document);
                let as_found = self.file.revision.map(|named| document.abridged(named));
                self.write_file(document, as_found.as_deref().unwrap_or(document.text()))?;
                let text = document.text_with_state(&self.draft.state)?;
                self.store_copy(&text, document, &self.draft.state)?;
            }
        }
        self.draft.dir.add_closings(&old_closings)?;
        if scope == WriteScope::Everything && self.draft.has_store {
            self.draft.announce_settled(&self.loaded_document)?;
            if !self.draft.dir.knows_homes() {
                self.draft.dir.set_knows_homes()?;
            }
        }

        if self.draft.has_store && (writes_the_file || self.had_file()) {
            consent::accept(workspace)?;
        }
        if writes_the_file && self.draft.has_store {
            // The notes are written; `doctor` names a private file that is left without an ignore file.
            let _ = ignore_files::refresh(workspace, self.visibility);
        }
        if writes_the_file {
            for notice in self.draft.notices {
                workspace.notify(notice);
            }
        }
        Ok(Handoff {
            document: self.draft.document,
            state: self.draft.state,
            snapshot,
            place: workspace.path.clone(),
            exists: self.existed || writes_the_file,
            visibility: self.visibility,
            scan: self.draft.scan,
        })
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
            visibility: self.visibility,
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
        match (state.id, self.file.revision) {
            (Some(id), _) if *has_store && self.visibility == Visibility::Private => {
                work_file::abridge(&workspace.store, document, id)
            }
            (_, Some(named)) if self.file.held(document.text()) => Ok(document.abridged(named)),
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
        self.file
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
        if dir.latest()?.as_ref() != Some(&bytes) {
            dir.set_latest(&bytes)?;
        }
        self.identity.write_info(workspace)?;
        self.identity.note_in_worktree(workspace)?;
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
