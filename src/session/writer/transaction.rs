//! The steps of a write, in the order that a recipe takes them: open, catch up, apply, follow the notes, commit.

use anyhow::{Result, bail};
use std::collections::HashSet;

use super::file::FoundFile;
use super::file_owner::{FileOwner, FileState, IfMissing, Situation};
use super::identity::Identity;
use super::inherit::Inheritance;
use super::load::Loaded;
use super::lock::Locked;
use super::options::{OpenContext, OpenOptions};
use super::roll::{self, IfFinalized};
use super::work::{self, News};
use super::{load, locate, trailers};
use crate::document::Document;
use crate::facts::history::{self, CommitRange, Extent};
use crate::handoffs::recorder::Naming;
use crate::model::text::FileEncoding;
use crate::model::{Operation, Problem, State};
use crate::session::draft::HandoffMut;
use crate::store::Lock;
use crate::workspace::{Visibility, Workspace};

/// One attempt to read, change and replace the handoff, under the store's lock.
///
/// The lock is held from `open` until it is dropped. Whatever the file held is in the store before the file is
/// replaced, so no step can lose a typed word. The steps change only the draft; `commit` alone writes the file, and
/// only if it still has the bytes that were read. Otherwise it fails with `Overtaken`, and the recipe runs again.
pub struct Transaction<'a> {
    pub(super) draft: HandoffMut<'a>,
    pub(super) found: Found,
    pub(super) encoding: FileEncoding,
    /// The draft's text and state before any step.
    pub(super) loaded_document: Document,
    pub(super) loaded_state: State,
    /// False if this branch had no handoff.
    pub(super) existed: bool,
    pub(super) inheritance: Option<Inheritance>,
    pub(super) work: Option<News>,
    /// The session's commits. A failure to read them goes into the handoff, and stops nothing.
    pub(super) commits: Result<CommitRange>,
    pub(super) ended: &'static [Operation],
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
                given: HashSet::new(),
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
}

/// A stash that cannot be read may hold the file. Only a change that the user asked for writes it then.
fn may_be_stashed(workspace: &Workspace) -> bool {
    workspace
        .repo
        .is_stashed(&workspace.settings.path)
        .unwrap_or(true)
}
