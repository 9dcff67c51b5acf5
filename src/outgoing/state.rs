//! The state comment of an outgoing handoff. Every field is named, so that a new one must be decided on here.

use anyhow::Result;

use super::files::Files;
use super::notes;
use crate::document::Document;
use crate::model::{CheckRun, Content, Finalized, Key, Keys, RepoPath, State, Written};

/// Returns the state for the text `going`, which was made from `private`.
pub fn of(state: &State, private: &Document, going: &Document, files: &Files<'_>) -> Result<State> {
    let audience = files.audience;
    let keys = going.keys();
    let same_notes = |key: Key| {
        if key == private.notes_key() {
            going.notes_key()
        } else {
            key
        }
    };
    let mut saved = Vec::new();
    for note in &state.saved {
        if !files.project.repo.is_ignored(&RepoPath::new(&note.path))? {
            saved.push(note.clone());
        }
    }
    let anchors = state
        .anchors
        .iter()
        .filter(|anchor| keys.contains(&anchor.note));
    Ok(State {
        version: state.version,
        branch: state.branch.clone(),
        id: state.id,
        head: audience.tip.clone().or(state.head.clone()),
        updated: state.updated,
        session: state.session.clone(),
        finalized: state.finalized.as_ref().map(|finalized| Finalized {
            id: finalized.id,
            at: finalized.at,
            head: finalized.head.clone(),
            notes: same_notes(finalized.notes),
            rest: finalized.rest,
            content: files.content(&finalized.content),
        }),
        written: state.written.as_ref().map(|written| Written {
            at: written.at,
            head: written.head.clone(),
            notes: same_notes(written.notes),
            content: files.content(&written.content),
            author: written.author.clone(),
            was_found: written.was_found,
        }),
        received: state.received.clone(),
        checks: state.checks.iter().map(|run| check(run, files)).collect(),
        anchors: anchors.filter_map(|anchor| files.anchor(anchor)).collect(),
        saved,
        counters: state.counters.clone(),
        taken: notes::taken(state, going, audience)?,
        closings: state.closings.clone(),
        closed: state.closed.clone(),
        adopted: state.adopted.clone(),
        generated: Keys::default(),
    })
}

/// Tells whether a failure speaks of a file whose name stays here. Runners name its module, or its path.
fn fails_in_a_private_file(run: &CheckRun, files: &Files<'_>) -> bool {
    let is_mentioned = |stem: &str| {
        let mut lines = run.failed_tests.iter().chain(&run.errors);
        let is_in_a_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
        lines.any(|line| line.split(|c| !is_in_a_name(c)).any(|word| word == stem))
    };
    run.content.files.keys().any(|name| {
        let file = name.rsplit('/').next().unwrap_or(name);
        let stem = file.split('.').next().unwrap_or(file);
        !stem.is_empty() && is_mentioned(stem) && !files.may_name(&RepoPath::new(name))
    })
}

fn check(run: &CheckRun, files: &Files<'_>) -> CheckRun {
    let mut theirs = files.theirs.iter().flat_map(|state| &state.checks);
    let has_public_errors = run.errors_are_reported || theirs.any(|held| held.errors == run.errors);
    // Where the code that it ran on stays here, no other clone can compare it with its own.
    let is_comparable = files.content(&run.content) == run.content && run.hidden_edits.is_none();
    let is_known = files.theirs.iter().any(|state| {
        let mut held = state.checks.iter();
        held.any(|held| (&held.failed_tests, &held.errors) == (&run.failed_tests, &run.errors))
    });
    let is_private = !is_known && fails_in_a_private_file(run, files);
    let (failed_tests, more_failed) = match is_private {
        true => (Vec::new(), run.more_failed + run.failed_tests.len()),
        false => (run.failed_tests.clone(), run.more_failed),
    };
    CheckRun {
        command: run.command.clone(),
        exit: run.exit,
        interrupted: run.interrupted,
        at: run.at,
        failed_tests,
        more_failed,
        errors: if has_public_errors && !is_private {
            run.errors.clone()
        } else {
            Vec::new()
        },
        errors_are_reported: run.errors_are_reported,
        unscanned: run.unscanned || !is_comparable,
        hidden_edits: None,
        content: if is_comparable {
            run.content.clone()
        } else {
            Content::unknown()
        },
    }
}
