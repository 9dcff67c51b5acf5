//! Keeps each finalized handoff, and records whose work its commits were.

use anyhow::Result;

use crate::facts::{Project, history};
use crate::model::{Finalized, State};
use crate::store::{BranchDir, Ledger};

/// Archives a handoff that is finalized and that the branch folder does not have yet.
pub fn once(project: Project<'_>, dir: &BranchDir, state: &State, bytes: &[u8]) -> Result<()> {
    let Some(finalized) = &state.finalized else {
        return Ok(());
    };
    if dir.is_archived(finalized.at, finalized.id) {
        return Ok(());
    }
    record_commits(project, state, finalized)?;
    dir.archive(finalized.at, finalized.id, bytes)
}

fn record_commits(project: Project<'_>, state: &State, finalized: &Finalized) -> Result<()> {
    // A received handoff may stand on commits that are not here. An unreadable history is reported in the blocks.
    let Ok(range) = history::stored_commits(project, state, finalized.head.as_ref()) else {
        return Ok(());
    };
    let keys: Vec<_> = range
        .commits
        .iter()
        .map(|commit| history::ledger_key(&commit.id))
        .collect();
    project.store.record(
        Ledger::FinalizedCommits,
        &keys,
        &state.session.key().to_string(),
    )
}
