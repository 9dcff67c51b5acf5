//! Closes a session.

use anyhow::{Result, bail};

use super::{Draft, Handoff, Intent, Workspace, history, lint};
use crate::check::Finding;
use crate::model::{Finalized, Head, Key, Problem, State, now};
use crate::store::{Ledger, Shelf};

pub enum Closing {
    Finalized {
        findings: Vec<Finding>,
        archived: bool,
    },
    /// `--strict` found something.
    Stopped(Vec<Finding>),
    NothingToHandOff,
    Unchanged,
}

/// Covers what can change without opening a session: the work tree, checks, the "none" answer, metadata.
fn rest_key(draft: &Draft<'_>) -> Key {
    let (state, session) = (&draft.state, &draft.state.session);
    let checks: Vec<_> = state.checks.iter().map(|check| check.at).collect();
    Key::of(
        serde_json::json!([
            checks,
            draft.document.answer(),
            session.model,
            session.skills,
            state.saved
        ])
        .to_string(),
    )
}

/// Tells whether `finalize` would do nothing, and why.
fn needless(draft: &Draft<'_>) -> Result<Option<Closing>> {
    let (workspace, state) = (draft.workspace, &draft.state);
    let Some(scan) = draft.scan else {
        bail!(Problem::trouble("the work tree was not scanned"))
    };
    if let Some(last) = &state.finalized {
        let same_content =
            scan.compare(workspace, &last.content, None) == crate::model::Currency::Current;
        let is_same = same_content
            && last.notes == draft.document.notes_key()
            && last.rest == rest_key(draft);
        return Ok(is_same.then_some(Closing::Unchanged));
    }
    let has_commits = history::session_work(workspace, draft.head, &mut state.session.clone())
        .map_or(true, |work| !work.commits.is_empty());
    let is_empty = draft.document.is_blank()
        && !has_commits
        && scan.dirty.is_empty()
        && state.checks.is_empty()
        && state.saved.is_empty();
    Ok(is_empty.then_some(Closing::NothingToHandOff))
}

pub fn is_needless(workspace: &Workspace) -> Result<bool> {
    Ok(workspace
        .transact(Intent::Read, |draft| needless(draft))?
        .0
        .is_some())
}

pub fn finalize(workspace: &Workspace, strict: bool) -> Result<(Closing, Handoff)> {
    let (closing, handoff) = workspace.transact(Intent::Finalize, |draft| {
        if let Some(closing) = needless(draft)? {
            return Ok(closing);
        }
        if strict {
            let is_current = |check: &&crate::model::CheckRun| {
                draft.scan.is_some_and(|scan| {
                    scan.currency(workspace, check) == crate::model::Currency::Current
                })
            };
            let findings = lint::findings(
                Some(workspace),
                &draft.document,
                draft.state.checks.iter().filter(is_current),
            )?;
            if !findings.is_empty() {
                return Ok(Closing::Stopped(findings));
            }
        }
        let (at, notes) = (now(), draft.document.notes_key());
        let id = Key::of(format!("{at} {notes} {}", draft.shelf.name));
        let content = draft.content().unwrap_or_default();
        draft.state.finalized = Some(Finalized {
            id,
            at,
            head: draft.head.commit.clone(),
            notes,
            rest: rest_key(draft),
            content,
        });
        draft.wrote = true;
        Ok(Closing::Finalized {
            findings: Vec::new(),
            archived: draft.writable,
        })
    })?;
    let closing = match closing {
        // Linted afresh, so that line numbers are those of the file as written.
        Closing::Finalized { archived, .. } => Closing::Finalized {
            findings: lint::of_handoff(workspace, &handoff)?,
            archived,
        },
        Closing::Stopped(_) => Closing::Stopped(lint::of_handoff(workspace, &handoff)?),
        other => other,
    };
    Ok((closing, handoff))
}

/// Archives a finalized handoff that the store does not have yet.
pub(super) fn archive_once(
    workspace: &Workspace,
    shelf: &Shelf,
    state: &State,
    bytes: &[u8],
) -> Result<()> {
    let Some(finalized) = state
        .finalized
        .as_ref()
        .filter(|finalized| !shelf.is_archived(finalized.at, finalized.id))
    else {
        return Ok(());
    };
    shelf.archive(finalized.at, finalized.id, bytes)?;
    let head = Head {
        branch: state.branch.clone(),
        commit: finalized.head.clone(),
    };
    let work =
        history::session_work(workspace, &head, &mut state.session.clone()).unwrap_or_default();
    let commits: Vec<_> = work.commits.iter().map(history::ledger_key).collect();
    workspace.store.record(
        Ledger::FinalizedCommits,
        &commits,
        &state.session.key().to_string(),
    )
}
