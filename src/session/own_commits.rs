//! Tells the commits of `finalize --commit` from a session's work.
//!
//! Their subject is the project's to choose, and anyone may use the same one, so it proves nothing alone.

use anyhow::Result;

use super::{Workspace, history};
use crate::config::DEFAULT_COMMIT_SUBJECT;
use crate::model::{Commit, Key};
use crate::store::Ledger;

const TRAILER: &str = "Git-Handoff: ";
/// Stands in the ledger where a session's key would.
const NO_SESSION: &str = "handoff";

/// Returns the message for the commit of a finalized handoff.
pub fn message(subject: &str, id: Key) -> String {
    format!("{subject}\n\n{TRAILER}{id}")
}

/// Keeps the commit just made out of every session, even if a hook took its trailer away.
pub fn record_head(workspace: &Workspace) -> Result<()> {
    let Some(head) = workspace.repo.head()?.commit else {
        return Ok(());
    };
    let Some(commit) = workspace.repo.commit(&head)? else {
        return Ok(());
    };
    workspace.store.record(
        Ledger::FinalizedCommits,
        &[history::ledger_key(&commit)],
        NO_SESSION,
    )
}

/// Tells whether a commit says that it records a handoff, and changes nothing else.
pub fn is_ours(workspace: &Workspace, commit: &Commit) -> Result<bool> {
    let has_trailer = commit.message.lines().any(|line| line.starts_with(TRAILER));
    if !has_trailer && !commit.subject().starts_with(DEFAULT_COMMIT_SUBJECT) {
        return Ok(false);
    }
    let repo = &workspace.repo;
    let deltas = repo.diff_trees(
        repo.tree_of(commit.parents.first())?.as_ref(),
        Some(&commit.tree),
    )?;
    Ok(!deltas.is_empty() && deltas.iter().all(|delta| workspace.owns(&delta.path)))
}
