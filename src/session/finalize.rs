//! Closes a session.

use anyhow::{Context, Result};

use super::draft::HandoffMut;
use super::lint;
use super::writer::file_owner::{self, IfMissing};
use super::writer::{
    Changed, IfFinalized, Locked, OpenOptions, Patience, Scanning, Transaction, retry,
};
use crate::check::{Finding, Level};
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
pub enum Finalizing {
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

impl Finalizing {
    /// Tells whether this attempt closed the session.
    pub fn has_closed(self) -> bool {
        matches!(self, Finalizing::Archived | Finalizing::Marked)
    }
}

/// Closes the session in one transaction.
///
/// If it closes, this writes the whole file (notes, fresh blocks, and the state with its `finalized` mark), also one
/// that is tracked or did not exist. The store then gets that text as the branch's latest copy and as an archived
/// handoff, and its ledger gets the session's commits. If it does not close, it writes what `status` would.
pub fn close(workspace: &Workspace, strictness: Strictness) -> Result<Changed<Finalizing>> {
    retry(workspace, || {
        let locked = Locked::acquire(workspace, Scanning::Now, Patience::Command)?;
        let mut transaction = Transaction::open(locked, OpenOptions::FINALIZE)?;
        transaction.refuse_conflict()?;
        transaction.refuse_foreign()?;
        transaction.catch_up()?;
        let finalizing = transaction.apply(|draft| mark_finalized(draft, strictness));
        let mut scope = file_owner::observing(transaction.situation(), IfMissing::Leave);
        if finalizing
            .as_ref()
            .is_ok_and(|finalizing| finalizing.has_closed())
        {
            transaction.claim()?;
            scope = file_owner::whole_file(transaction.situation().file_owner);
        }
        transaction.follow_notes(IfFinalized::Roll)?;
        let handoff = transaction.commit(scope)?;
        Ok(Changed {
            value: finalizing?,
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
        Transaction::open(locked, OpenOptions::FINALIZE)?.refuse_foreign()
    })
}

/// Tells whether `close` would find nothing to close.
pub fn is_needless(workspace: &Workspace) -> Result<bool> {
    Ok(workspace
        .load_and_scan_with(|draft| why_needless(draft))?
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

fn mark_finalized(draft: &mut HandoffMut<'_>, strictness: Strictness) -> Result<Finalizing> {
    if let Some(finalizing) = why_needless(draft)? {
        return Ok(finalizing);
    }
    if strictness == Strictness::Strict && !what_would_stop(draft)?.is_empty() {
        return Ok(Finalizing::Stopped);
    }
    draft.count_steps();
    let at = now();
    let notes = draft.document.notes_key();
    draft.state.finalized = Some(Finalized {
        id: Key::of(format!("{at} {notes} {}", draft.dir.name)),
        at,
        head: draft.head.commit.clone(),
        notes,
        rest: rest_key(draft),
        content: draft.content().unwrap_or_else(Content::unknown),
    });
    draft.has_new_notes = true;
    Ok(if draft.has_store {
        Finalizing::Archived
    } else {
        Finalizing::Marked
    })
}

fn scan<'a>(draft: &'a HandoffMut<'_>) -> Result<&'a Scan> {
    draft
        .scan
        .as_deref()
        .context("the work tree was not scanned")
}

fn why_needless(draft: &HandoffMut<'_>) -> Result<Option<Finalizing>> {
    let project = draft.project();
    let state = &draft.state;
    let scan = scan(draft)?;
    if let Some(last) = &state.finalized {
        let is_same = scan.compare(project, &last.content, None) == Freshness::Current
            && last.notes == draft.document.notes_key()
            && last.rest == rest_key(draft);
        return Ok(is_same.then_some(Finalizing::Unchanged));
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
    Ok(is_empty.then_some(Finalizing::NothingToHandOff))
}

/// Returns the findings that keep a session open in strict mode.
pub fn what_would_stop(draft: &HandoffMut<'_>) -> Result<Vec<Finding>> {
    let scan = scan(draft)?;
    let current: Vec<_> = draft
        .state
        .checks
        .iter()
        .filter(|check| scan.freshness(draft.project(), check) == Freshness::Current)
        .collect();
    let mut findings = lint::findings(draft.workspace, &draft.document, &current)?;
    findings.retain(|finding| finding.level != Level::Note);
    Ok(findings)
}

/// Covers what can change without opening a session: checks, the "none" answer, metadata and lasting memory.
fn rest_key(draft: &HandoffMut<'_>) -> Key {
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
