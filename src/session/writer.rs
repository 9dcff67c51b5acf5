//! The single writer: lock, read, reconcile, keep a copy, change, replace atomically.

use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};

use super::reconcile::{Found, reconcile};
use super::worktree::Scan;
use super::{
    Draft, Keeping, Notice, Workspace, consent, facts, history, privacy, roll, trailers, vanished,
};
use crate::document::{Document, line_keys};
use crate::model::text::Saving;
use crate::model::{Head, MAX_HANDOFF_BYTES, Operation, Problem, Snapshot, State, now};
use crate::render::View;
use crate::store::files::{self, Replacement};

const ATTEMPTS: usize = 8;

/// Why the writer was called, which decides how much it may write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intent {
    /// Reconcile only.
    Look,
    /// Give live facts, and refresh a private file that exists.
    Read,
    /// As `Read`, and create the file. `over` lists operations that have ended though git still shows them.
    Hook {
        committed: bool,
        scan: bool,
        over: &'static [Operation],
    },
    /// The background half of a hook: it creates and restores nothing.
    CatchUp,
    Edit,
    /// An edit that reopens a finalized session, where `Edit` would begin the next.
    Amend,
    /// As `Amend`, even over conflict markers.
    Restore,
    /// Write blocks and state, also into a tracked file.
    Snapshot,
    /// As `Read`, until the change finalizes the session; then as `Snapshot`.
    Finalize,
}

impl Intent {
    fn edits(self) -> bool {
        matches!(
            self,
            Intent::Edit | Intent::Amend | Intent::Restore | Intent::Snapshot
        )
    }

    fn creates(self) -> bool {
        self.edits() || matches!(self, Intent::Hook { .. })
    }

    fn scans(self) -> bool {
        !matches!(self, Intent::Look | Intent::Hook { scan: false, .. })
    }
}

/// A handoff with the facts that go with it.
#[derive(Clone)]
pub struct Handoff {
    pub document: Document,
    pub state: State,
    pub snapshot: Snapshot,
    /// Where a reader finds the whole of it.
    pub place: String,
    /// False when there is none yet, and this is only what it would hold.
    pub exists: bool,
    pub keeping: Keeping,
    pub scan: Option<std::rc::Rc<Scan>>,
}

/// How much of the result goes into the work tree.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Nothing,
    TypedText,
    Everything,
}

impl Workspace {
    pub fn read(&self, intent: Intent) -> Result<Handoff> {
        Ok(self.transact(intent, |_| Ok(()))?.1)
    }

    /// Runs `change` on the current handoff and saves the result. If the file changes meanwhile,
    /// `change` runs again on the new text. What there is to say is left in the notices.
    pub fn transact<T>(
        &self,
        intent: Intent,
        mut change: impl FnMut(&mut Draft<'_>) -> Result<T>,
    ) -> Result<(T, Handoff)> {
        let patience = Duration::from_millis(if matches!(intent, Intent::Hook { .. }) {
            300
        } else {
            30_000
        });
        let file = self.file()?;
        for _ in 0..ATTEMPTS {
            // The scan is the slow part, so it runs before the lock is taken.
            let (head, began) = (self.repo.head()?, SystemTime::now());
            let scan = intent
                .scans()
                .then(|| std::rc::Rc::new(Scan::take(self, &head)));
            if intent == Intent::CatchUp && !self.store.folder.exists() {
                bail!("the store is gone");
            }
            let lock = self.store.lock(patience)?;
            let is_overtaken = || {
                intent == Intent::CatchUp
                    && file
                        .metadata()
                        .and_then(|file| file.modified())
                        .is_ok_and(|at| at > began && at <= SystemTime::now())
            };
            if self.repo.head()? != head || is_overtaken() {
                continue;
            }
            let run = Run {
                workspace: self,
                intent,
                head,
                file: &file,
                writable: lock.writable,
                scan,
            };
            if let Some((value, handoff)) = run.attempt(&mut change)? {
                return Ok((value?, handoff));
            }
        }
        bail!(
            Problem::trouble(format!("{} or HEAD keeps changing", self.path))
                .hint("try again when the other program is done")
        )
    }
}

struct Run<'a> {
    workspace: &'a Workspace,
    intent: Intent,
    head: Head,
    file: &'a Path,
    writable: bool,
    scan: Option<std::rc::Rc<Scan>>,
}

impl Run<'_> {
    /// Returns `None` if the file changed under it. A failed `change` still saves the reconciled file.
    fn attempt<T>(
        self,
        change: &mut impl FnMut(&mut Draft<'_>) -> Result<T>,
    ) -> Result<Option<(Result<T>, Handoff)>> {
        let (workspace, intent) = (self.workspace, self.intent);
        let bytes = files::read(self.file, MAX_HANDOFF_BYTES)?;
        if intent == Intent::CatchUp && bytes.is_none() {
            bail!("the handoff is gone");
        }
        if let Some(content) = &bytes {
            consent::require(workspace, content)?;
        }
        let found = bytes
            .as_deref()
            .map(|bytes| Found::decode(self.file, bytes))
            .transpose()?;
        let conflict = found
            .as_ref()
            .and_then(|found| found.document.conflict_line())
            .filter(|_| intent != Intent::Restore);
        let shelved = workspace.store.shelf(self.head.branch.as_deref()).exists();
        let mut keeping =
            workspace.keeping(self.writable && (intent.creates() || bytes.is_some() || shelved))?;
        let loaded = reconcile(workspace, &self.head, found, keeping, self.writable, intent)?;
        if let Some(line) = conflict.filter(|_| intent.edits() || intent == Intent::Finalize) {
            bail!(
                Problem::refusal(format!("{}:{line} has conflict markers", workspace.path))
                    .hint("resolve them, then run this again")
            );
        }
        let (exists, saving, shelf, misplaced) = (
            loaded.exists,
            loaded.saving,
            loaded.shelf.clone(),
            loaded.misplaced,
        );
        let mut draft = Draft::new(
            workspace,
            loaded,
            &self.head,
            self.scan.as_deref(),
            self.writable,
        );
        let (typed_before, state_before) = (draft.document.clone(), draft.state.clone());
        if intent != Intent::Look {
            draft.rescue_typed_words()?;
        }
        let work = self.catch_up_with_git(&mut draft, misplaced);

        let unchanged = draft.clone();
        let value = change(&mut draft);
        if value.is_err() {
            draft = unchanged;
        }
        let id = |state: &State| state.finalized.as_ref().map(|finalized| finalized.id);
        let finalizes = intent == Intent::Finalize
            && id(&draft.state).is_some()
            && id(&draft.state) != id(&state_before);
        if finalizes && self.writable {
            keeping = workspace.keeping(true)?;
        }
        let work = match intent != Intent::Look
            && roll::follow_notes(
                &mut draft,
                matches!(intent, Intent::Amend | Intent::Restore),
            )? {
            true => history::session_work(workspace, &self.head, &mut draft.state.session),
            false => work,
        };
        // `git stash pop` refuses to put a file where one exists.
        let is_stashed = bytes.is_none()
            && !intent.edits()
            && workspace
                .repo
                .is_stashed(&workspace.settings.path)
                .unwrap_or(false);
        let may_create = intent.creates() && value.is_ok();
        let reach = match keeping {
            _ if finalizes || intent == Intent::Snapshot && !misplaced => Reach::Everything,
            _ if !exists && !may_create || conflict.is_some() || is_stashed => Reach::Nothing,
            Keeping::Private if !misplaced => Reach::Everything,
            // With no store, the file is the only place for the state.
            Keeping::Exposed if intent.edits() && !self.writable && !misplaced => Reach::Everything,
            _ if intent.edits() && value.is_ok() => Reach::TypedText,
            _ => Reach::Nothing,
        };
        if intent != Intent::Look {
            draft.settle();
        }
        // Such a file leaves with any commit.
        if keeping != Keeping::Private {
            privacy::remove_private_hashes(workspace, &mut draft.state)?;
        }
        let spliced = (reach == Reach::TypedText).then(|| draft.document.clone());
        let snapshot = self.refresh(&mut draft, &work, &state_before)?;

        if reach != Reach::Nothing {
            let new = saving.encode(spliced.as_ref().unwrap_or(&draft.document).text());
            let typed_changed = !typed_before
                .typed_lines()
                .map(|line| line.1)
                .eq(draft.document.typed_lines().map(|line| line.1));
            let is_untouched = intent == Intent::Look
                && bytes.as_deref() == Some(&saving.encode(typed_before.text()));
            if !is_untouched
                && bytes.as_ref() != Some(&new)
                && !self.replace(bytes.as_deref(), &new, typed_changed)?
            {
                return Ok(None);
            }
            if typed_changed && self.writable {
                shelf.keep_draft(&new)?;
            }
        }
        if self.writable && !misplaced && (reach != Reach::Nothing || exists || may_create) {
            let (document, state) = match reach {
                Reach::Everything => (None, &draft.state),
                Reach::TypedText => (spliced, &draft.state),
                Reach::Nothing => (Some(typed_before), &state_before),
            };
            self.shelve(&draft, document, state, saving)?;
            vanished::forget_recovered(&shelf, &draft.document, &draft.state)?;
            if bytes.is_some() || reach != Reach::Nothing {
                consent::accept(workspace)?;
            }
        }
        draft
            .notices
            .drain(..)
            .filter(|_| reach != Reach::Nothing)
            .for_each(|notice| workspace.notify(notice));
        let exists = exists || reach != Reach::Nothing;
        let (document, state) = (draft.document, draft.state);
        let handoff = Handoff {
            document,
            state,
            snapshot,
            place: workspace.path.clone(),
            exists,
            keeping,
            scan: self.scan.clone(),
        };
        Ok(Some((value, handoff)))
    }

    /// Opens a new session if there is new work, and takes the notes in this session's commits.
    fn catch_up_with_git(&self, draft: &mut Draft<'_>, misplaced: bool) -> Result<history::Work> {
        if self.intent == Intent::Look || misplaced {
            return Ok(history::Work::default());
        }
        roll::follow_commits(draft)?;
        let work = history::session_work(self.workspace, &self.head, &mut draft.state.session)?;
        trailers::take(draft, &work.commits)?;
        Ok(work)
    }

    /// Fills the blocks and the state. The date moves only if something else did.
    fn refresh(
        &self,
        draft: &mut Draft<'_>,
        work: &Result<history::Work>,
        before: &State,
    ) -> Result<Snapshot> {
        let workspace = self.workspace;
        let Some(scan) = self.scan.as_deref() else {
            draft.document.set_state(&draft.state)?;
            return Ok(facts::without_scan(workspace, &self.head, work));
        };
        let mut snapshot = facts::gather(workspace, scan, work, &mut draft.state);
        if let Intent::Hook { over, .. } = self.intent {
            snapshot.operation = snapshot
                .operation
                .filter(|operation| !over.contains(operation));
        }
        draft.state.head.clone_from(&self.head.commit);
        draft.document.ensure_block();
        let names = draft.document.block_names();
        let render = |draft: &mut Draft<'_>| -> Result<_> {
            let view = View {
                document: &draft.document,
                state: &draft.state,
                snapshot: &snapshot,
                path: &workspace.path,
                language: workspace.settings.language,
            };
            let bodies = workspace.templates()?.blocks(&names, &view)?;
            draft.state.generated = names
                .iter()
                .filter_map(|name| bodies.get(name))
                .flat_map(|body| line_keys(body))
                .collect();
            Ok(bodies)
        };
        let same = if draft.state == *before {
            Some(render(draft)?).filter(|_| draft.state == *before)
        } else {
            None
        };
        let bodies = match same {
            Some(bodies) => bodies,
            None => {
                draft.state.updated = Some(now());
                render(draft)?
            }
        };
        draft
            .document
            .refresh(|name| bodies.get(name).map(String::as_str), &draft.state)?;
        Ok(snapshot)
    }

    /// Stores the latest copy. A file that does not carry the state gets it in the copy.
    fn shelve(
        &self,
        draft: &Draft<'_>,
        stateless: Option<Document>,
        state: &State,
        saving: Saving,
    ) -> Result<()> {
        let bytes = match stateless {
            Some(mut document) => document
                .set_state(state)
                .map(|()| saving.encode(document.text()))?,
            None => saving.encode(draft.document.text()),
        };
        if draft.shelf.latest()?.as_ref() != Some(&bytes) {
            draft.shelf.set_latest(&bytes)?;
        }
        super::lineage::label(self.workspace, &draft.shelf, state, draft.lineage.as_ref())?;
        super::finalize::archive_once(self.workspace, &draft.shelf, state, &bytes)
    }

    /// Puts the new content in place, unless someone has saved the file since it was read.
    fn replace(&self, old: Option<&[u8]>, new: &[u8], holds_new_words: bool) -> Result<bool> {
        let (file, failed) = (self.file, || {
            format!("cannot write {}", self.workspace.path)
        });
        self.workspace.require_room_for(new.len())?;
        let folder = file.parent().with_context(failed)?;
        if old.is_none() {
            std::fs::create_dir_all(folder).with_context(failed)?;
        }
        let put_from = |scratch: &Path| -> std::io::Result<bool> {
            let replacement = Replacement::prepare(file, new, scratch)?;
            if holds_new_words {
                replacement.sync()?;
            }
            let is_unchanged = std::fs::read(file).ok().as_deref() == old;
            if is_unchanged {
                replacement.put(file).map(|()| true)
            } else {
                Ok(false)
            }
        };
        // The store's folder keeps a killed run's leftovers out of `git status`, if a rename can cross from there.
        put_from(&self.workspace.store.scratch())
            .or_else(|_| put_from(folder))
            .with_context(failed)
    }
}

impl Draft<'_> {
    fn rescue_typed_words(&mut self) -> Result<()> {
        let templates = self.workspace.templates()?;
        if self.document.mend_markers(&self.generated) > 0 {
            self.notices.push(Notice::MendedMarkers);
        }
        let blocks = self
            .document
            .rescue_typed(|name| templates.has_block(name), &self.generated);
        self.notices
            .extend((!blocks.is_empty()).then_some(Notice::MovedOut { blocks }));
        self.wrote = self
            .state
            .written
            .as_ref()
            .is_none_or(|written| written.notes != self.document.notes_key());
        Ok(())
    }
}
