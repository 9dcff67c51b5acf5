//! What a reader must be told of this clone: what it lacks, and whose notes belong to the commit that it is at.

use anyhow::Result;

use crate::facts::branches;
use crate::handoffs::Handoff;
use crate::handoffs::sources::{self, Branch, Wanted};
use crate::model::ObjectId;
use crate::model::text::one_line;
use crate::workspace::{Workspace, notice};

/// Returns a sentence for each such thing.
pub fn describe(workspace: &Workspace, current: &Handoff) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    let snapshot = &current.snapshot;
    let edges = workspace.repo.shallow_edges();
    if let Some(edge) = snapshot
        .commits
        .iter()
        .find(|commit| edges.contains(&commit.id))
    {
        lines.push(format!(
            "This shallow clone lacks what came before `{}`, so that commit's changes are not listed; `git fetch --unshallow` brings it.",
            edge.id.short()
        ));
    }
    if let (None, None, Some(branch)) = (
        &snapshot.head.branch,
        &snapshot.operation,
        &current.state.branch,
    ) && !current.document.is_blank()
    {
        lines.push(format!(
            "HEAD is detached, and these are the notes of {}.",
            one_line(branch, 100)
        ));
    }
    let has_own_notes = current.document.notes().any(|note| note.home().is_none());
    if let Some(commit) = &snapshot.head.commit
        && snapshot.operation.is_none()
        && (snapshot.head.branch.is_none() || !has_own_notes)
    {
        lines.extend(notes_at(workspace, current, commit)?);
    }
    Ok(lines)
}

/// A build or a reviewer checks out a branch's commit with no name, or under another.
fn notes_at(workspace: &Workspace, current: &Handoff, commit: &ObjectId) -> Result<Vec<String>> {
    let repo = &workspace.repo;
    let is_detached = current.snapshot.head.branch.is_none();
    let trunks = branches::trunk_names(workspace.project())?;
    // A branch that was only just cut stands at another's tip too, and has inherited what it needs.
    let is_of_interest = |name: &String| -> Result<bool> {
        Ok(Some(name) != current.state.branch.as_ref()
            && (is_detached || !trunks.contains(name) && repo.branch_tip(name)?.is_none()))
    };
    let mut here = Vec::new();
    for branch in repo
        .all_branches()?
        .iter()
        .filter(|branch| branch.tip == *commit)
    {
        here.push(branch.short_name().to_owned());
    }
    let fetched = sources::fetched(workspace);
    here.extend(
        fetched
            .iter()
            .filter(|fetched| fetched.listing.tip.as_ref() == Some(commit))
            .map(|fetched| fetched.name().clone()),
    );
    here.sort();
    here.dedup();
    let mut names = Vec::new();
    for name in here.into_iter().filter(|name| name != "HEAD") {
        if is_of_interest(&name)? {
            names.push(name);
        }
    }
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let known = sources::branches(workspace, Wanted::Everything)?;
    let at_this_commit = known
        .iter()
        .filter(|branch| !branch.is_former && names.contains(&branch.name));
    let mut lines: Vec<_> = at_this_commit
        .filter_map(|branch| line(workspace, branch, current))
        .take(3)
        .collect();
    if lines.is_empty()
        && sources::last_asked(workspace).is_empty()
        && repo.branch_tip(&names[0])?.is_none()
    {
        lines.push(format!(
            "This commit is the tip of {}. If that has a handoff, `git handoff pull --all` fetches it.",
            one_line(&names[0], 100)
        ));
    }
    Ok(lines)
}

fn line(workspace: &Workspace, branch: &Branch, current: &Handoff) -> Option<String> {
    let copy = branch.combined(workspace).copy?;
    let held = current.document.ids();
    let news = copy
        .document
        .notes()
        .filter(|note| !held.contains(&note.id()));
    Some(format!(
        "This commit is the tip of {}, which has {}: `git handoff resume {}`.",
        one_line(&branch.name, 100),
        notice::open_notes(news)?,
        shell_words::quote(&branch.name)
    ))
}
