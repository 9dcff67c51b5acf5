//! The line after a commit to a file of which an earlier note warns.

use std::cell::LazyCell;

use anyhow::Result;

use crate::handoffs::Handoff;
use crate::model::text::one_line;
use crate::model::{Head, Key, Kind, Note, time_of};
use crate::store::Ledger;
use crate::why::recall::{self, Bearing, Touched};
use crate::why::{Index, session_of};
use crate::workspace::Workspace;

/// A larger commit is an import or a reformatting.
const MAX_FILES: usize = 200;

/// Tells of one failed attempt, gotcha or correction that is not this branch's own, and was not told on it before.
pub fn after_commit(
    workspace: &Workspace,
    head: &Head,
    handoff: &Handoff,
) -> Result<Option<String>> {
    let (repo, store) = (&workspace.repo, &workspace.store);
    let mut index = Index::open(workspace)?;
    let commit = match &head.commit {
        Some(id) if index.has_citations() => repo.commit(id)?,
        _ => None,
    };
    let Some(commit) = commit.filter(|commit| !commit.is_merge()) else {
        return Ok(None);
    };
    let mut changes = repo.changes_of(&commit)?;
    changes.truncate(MAX_FILES);
    let files = Touched::of_changes(workspace.project(), &changes);
    let is_own = |note: &Note| {
        session_of(note) == Some(handoff.state.session.key())
            || handoff
                .document
                .notes()
                .any(|own| own.home().is_none() && own.has_words_of(note))
    };
    let key_of = |note: &Note| Key::of(format!("{:?} {}", handoff.state.id, note.id_by_words()));
    let told = LazyCell::new(|| store.keys_in(Ledger::Told));
    let is_news = |note: &Note| {
        Kind::WARNINGS.contains(&note.kind) && !told.contains(&key_of(note)) && !is_own(note)
    };
    let found = recall::citing(workspace, &mut index, &files, is_news)?;
    let Some(first) = found.first() else {
        return Ok(None);
    };
    store.record(Ledger::Told, &[key_of(&first.reason.note)], "-")?;
    Ok(Some(describe(first)))
}

fn describe(bearing: &Bearing) -> String {
    let note = &bearing.reason.note;
    let label = match note.kind {
        Kind::Failed => "tried before in",
        Kind::Correction => "corrected before in",
        _ => "a gotcha in",
    };
    let mut line = format!(
        "{label} {}: {}",
        bearing.path,
        one_line(&note.text, 100).trim_end_matches('.')
    );
    if let Some(why) = &note.why {
        line.extend([", ", one_line(why, 100).trim_end_matches('.')]);
    }
    let written = note.written();
    let mut origin = Vec::from_iter(written.author.map(|author| one_line(&author, 40)));
    origin.extend(
        written
            .at
            .and_then(time_of)
            .map(|at| at.date_naive().to_string()),
    );
    origin.extend(bearing.is_gone.then(|| "the file is gone".to_owned()));
    if !origin.is_empty() {
        line.push_str(&format!(" ({})", origin.join(", ")));
    }
    line
}
