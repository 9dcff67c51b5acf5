//! The line after a switch to a branch with something open, and the one before a push that meets other work.

use anyhow::Result;

use crate::document::inline::code;
use crate::facts::own_work::Span;
use crate::facts::{base, overlap, unsaved};
use crate::handoffs::Handoff;
use crate::model::{Head, Key, now};
use crate::render::ago;
use crate::render::glance::{self, Glance};
use crate::store::WorktreeState;
use crate::workspace::Workspace;

/// Says when the branch was left, and how.
pub fn on_return(workspace: &Workspace, head: &Head, handoff: &Handoff) -> Result<Option<String>> {
    let repo = &workspace.repo;
    let Some(branch) = &head.branch else {
        return Ok(None);
    };
    let mut glance = Glance::of(&handoff.document, &handoff.state.checks, 80);
    let stashes = unsaved::stashes_on(repo, &unsaved::stashes(repo)?, branch);
    glance
        .marks
        .extend((stashes > 0).then(|| glance::stashes(stashes)));
    if glance.marks.is_empty() && glance.open.is_none() {
        return Ok(None);
    }
    let recorded = workspace.dir_of(&handoff.state).commits()?;
    // What cannot be read is not known to be merged.
    if base::has_landed(workspace.project(), head, &recorded, false).unwrap_or(false) {
        glance.marks.insert(0, "merged".to_owned());
    }
    let committed = handoff
        .snapshot
        .commits
        .last()
        .map(|commit| commit.authored);
    let written = handoff
        .state
        .written
        .as_ref()
        .filter(|written| !written.was_found)
        .map(|written| written.at);
    let checked = handoff.state.checks.iter().map(|check| check.at).max();
    Ok(Some(
        match committed.max(written.max(checked).map(|at| at.timestamp())) {
            Some(at) => format!("{}: {}", ago(at, now().timestamp()), glance.line()),
            None => glance.line(),
        },
    ))
}

/// Names work on the same lines that no push has named yet.
pub fn new_overlap(
    workspace: &Workspace,
    head: &Head,
    handoff: &Handoff,
    local: &mut WorktreeState,
) -> Result<Option<String>> {
    let project = workspace.project();
    let Some(span) = Span::of_head(project, head)? else {
        return Ok(None);
    };
    let mut new = Vec::new();
    for overlap in overlap::find(project, head, &span, handoff.scan.as_deref())? {
        let mut first = None;
        for place in &overlap.places {
            let key = Key::of(format!(
                "overlap {:?} {:?} {}",
                head.branch, overlap.branch, place.path
            ));
            if local.said.insert(key, now()).is_none() {
                first.get_or_insert(place);
            }
        }
        new.extend(first.map(|place| {
            format!(
                "{} also changes {}",
                overlap.name(),
                code(&place.to_string())
            )
        }));
    }
    Ok(new.first().map(|first| match new.len() - 1 {
        0 => first.clone(),
        more => format!("{first} (+{more} more) — git handoff status"),
    }))
}
