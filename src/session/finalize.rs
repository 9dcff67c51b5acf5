//! Closes a session.

use anyhow::{Context, Result};

use super::draft::Draft;
use super::lint;
use super::writer::custody::{self, IfMissing};
use super::writer::{
    Changed, IfFinalized, Locked, Opening, Patience, Scanning, Transaction, retry,
};
use crate::check::Level;
use crate::facts::drift::Past;
use crate::facts::drift::done::{self, Likely};
use crate::facts::history;
use crate::facts::worktree::Scan;
use crate::handoffs::Handoff;
use crate::model::{Content, Finalized, Freshness, Key, Language, now};
use crate::workspace::Workspace;

/// Whether findings of `check` keep a session open.
#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    Lenient,
    Strict,
}

/// What came of an attempt to close the session.
#[derive(Clone, Copy, PartialEq)]
pub enum Closing {
    /// It is finalized and archived.
    Archived,
    /// It is marked as finalized in the file. The store is read-only, and the next run that can will archive it.
    Marked,
    /// Strict mode found something.
    Stopped,
    /// There are no notes, commits, changes or checks.
    NothingToHandOff,
    /// It was finalized before, and nothing has changed since.
    Unchanged,
}

impl Closing {
    /// Tells whether this attempt closed the session.
    pub fn has_closed(self) -> bool {
        matches!(self, Closing::Archived | Closing::Marked)
    }
}

/// Closes the session in one transaction.
///
/// If it closes, this writes the whole file (notes, fresh blocks, and the state with its `finalized` mark), also one
/// that is tracked or did not exist. The store then gets that text as the branch's latest copy and as an archived
/// handoff, and its ledger gets the session's commits. If it does not close, it writes what `status` would.
pub fn close(workspace: &Workspace, strictness: Strictness) -> Result<Changed<Closing>> {
    retry(workspace, || {
        let locked = Locked::acquire(workspace, Scanning::Now, Patience::Command)?;
        let mut transaction = Transaction::open(locked, Opening::FINALIZE)?;
        transaction.refuse_conflict()?;
        transaction.refuse_foreign()?;
        transaction.catch_up()?;
        let closing = transaction.apply(|draft| mark_finalized(draft, strictness));
        let mut reach = custody::observing(transaction.situation(), IfMissing::Leave);
        if closing.as_ref().is_ok_and(|closing| closing.has_closed()) {
            transaction.claim()?;
            reach = custody::whole_file(transaction.situation().custody);
        }
        transaction.follow_notes(IfFinalized::Roll)?;
        let handoff = transaction.commit(reach)?;
        Ok(Changed {
            value: closing?,
            handoff,
        })
    })
}

/// Fails where `close` would for the file's sake, so that no answer is asked for or saved in vain.
pub fn require_own_file(workspace: &Workspace) -> Result<()> {
    retry(workspace, || {
        let locked = Locked::acquire(workspace, Scanning::Skip, Patience::Command)?;
        if locked.is_writable() {
            return Ok(());
        }
        Transaction::open(locked, Opening::FINALIZE)?.refuse_foreign()
    })
}

/// Tells whether `close` would find nothing to close.
pub fn is_needless(workspace: &Workspace) -> Result<bool> {
    Ok(workspace
        .refresh_with(|draft| why_needless(draft))?
        .value
        .is_some())
}

/// Returns the open steps that a commit seems to have done.
pub fn likely_done(workspace: &Workspace, handoff: &Handoff) -> Result<Vec<Likely>> {
    let project = workspace.project();
    match (
        Past::of(project, &handoff.view(Language::ENGLISH))?,
        &handoff.scan,
    ) {
        (Some(past), Some(scan)) if scan.error.is_none() => {
            done::find(project, &handoff.document, &past, scan)
        }
        _ => Ok(Vec::new()),
    }
}

fn mark_finalized(draft: &mut Draft<'_>, strictness: Strictness) -> Result<Closing> {
    if let Some(closing) = why_needless(draft)? {
        return Ok(closing);
    }
    if strictness == Strictness::Strict && has_findings(draft)? {
        return Ok(Closing::Stopped);
    }
    draft.count_steps();
    let at = now();
    let notes = draft.document.notes_key();
    draft.state.finalized = Some(Finalized {
        id: Key::of(format!("{at} {notes} {}", draft.shelf.name)),
        at,
        head: draft.head.commit.clone(),
        notes,
        rest: rest_key(draft),
        content: draft.content().unwrap_or_else(Content::unknown),
    });
    draft.has_new_notes = true;
    Ok(if draft.has_store {
        Closing::Archived
    } else {
        Closing::Marked
    })
}

fn scan<'a>(draft: &'a Draft<'_>) -> Result<&'a Scan> {
    draft
        .scan
        .as_deref()
        .context("the work tree was not scanned")
}

fn why_needless(draft: &Draft<'_>) -> Result<Option<Closing>> {
    let project = draft.project();
    let state = &draft.state;
    let scan = scan(draft)?;
    if let Some(last) = &state.finalized {
        let is_same = scan.compare(project, &last.content, None) == Freshness::Current
            && last.notes == draft.document.notes_key()
            && last.rest == rest_key(draft);
        return Ok(is_same.then_some(Closing::Unchanged));
    }
    // What could not be read may hold work.
    let has_no_commits = history::session_commits(project, &draft.extent, &state.session)
        .is_ok_and(|range| range.commits.is_empty());
    let has_no_changes = scan.dirty.is_empty() && scan.error.is_none();
    let is_empty = draft.document.is_blank()
        && has_no_commits
        && has_no_changes
        && state.checks.is_empty()
        && state.saved.is_empty();
    Ok(is_empty.then_some(Closing::NothingToHandOff))
}

fn has_findings(draft: &Draft<'_>) -> Result<bool> {
    let scan = scan(draft)?;
    let current: Vec<_> = draft
        .state
        .checks
        .iter()
        .filter(|check| scan.freshness(draft.project(), check) == Freshness::Current)
        .collect();
    Ok(lint::findings(draft.workspace, &draft.document, &current)?
        .iter()
        .any(|finding| finding.level != Level::Note))
}

/// Covers what can change without opening a session: checks, the "none" answer, metadata and lasting memory.
fn rest_key(draft: &Draft<'_>) -> Key {
    let state = &draft.state;
    let checks: Vec<_> = state.checks.iter().map(|check| check.at).collect();
    let rest = serde_json::json!([
        checks,
        draft.document.answer(),
        state.session.model,
        state.session.skills,
        state.saved
    ]);
    Key::of(rest.to_string())
}
