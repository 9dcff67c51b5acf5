//! The commits that were made since the notes, and since the status, which may be older.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::document::Document;
use crate::facts::history::{self, CommitRange, Since};
use crate::facts::own_commits;
use crate::facts::project::Project;
use crate::git::Repo;
use crate::model::text::{count, generated_line, one_line, some_of};
use crate::model::{Commit, Drift, DriftKind, Measurement, Note, ObjectId, Written, time_of};

/// Up to this many commits are each looked into, to leave out those that change no code.
const MAX_SIFTED_COMMITS: usize = 20;
/// The commits that are named: the first ones, which most often act on the notes, and the last ones.
const FIRST: usize = 3;
const LAST: usize = 2;

/// Adds what has become of the branch's history.
pub(super) fn measure(
    project: Project<'_>,
    document: &Document,
    written: &Written,
    tip: &ObjectId,
    measurement: &mut Measurement,
) -> Result<()> {
    let repo = project.repo;
    measurement
        .drift
        .extend(rewritten_history(repo, written, tip)?);
    let since = Since {
        commit: written.head.as_ref(),
        time: written.at,
    };
    let since_notes = of_code(project, history::gained(project, tip, since, &[])?);
    let since_status = match document.status().found() {
        Some(status) => of_code(project, gained_since(project, &status.note, written, tip)?),
        None => CommitRange::default(),
    };
    if document
        .status()
        .found()
        .is_some_and(|status| status.note.last_changed().is_some())
    {
        measurement.commits_since_status =
            since_status.commits.len().max(since_notes.commits.len());
    }
    if since_status.commits.len() > since_notes.commits.len() {
        measurement
            .drift
            .push(describe(&since_status, " since the status was written"));
    } else if !since_notes.commits.is_empty() {
        measurement.drift.push(describe(&since_notes, ""));
    }
    Ok(())
}

/// Returns nothing for a status that is as new as the newest note, or of unknown date.
fn gained_since(
    project: Project<'_>,
    status: &Note,
    written: &Written,
    tip: &ObjectId,
) -> Result<CommitRange> {
    let recorded = status
        .record
        .as_ref()
        .and_then(|record| record.commit.as_deref());
    let is_as_new = match recorded {
        Some(_) => recorded == written.head.as_ref().map(ObjectId::abbreviated),
        None => status.last_changed() >= Some(written.at.timestamp()),
    };
    let Some(time) = status
        .last_changed()
        .and_then(time_of)
        .filter(|_| !is_as_new)
    else {
        return Ok(CommitRange::default());
    };
    let commit = recorded
        .map(|digits| project.repo.commit_starting(digits))
        .transpose()?
        .flatten();
    let commit = commit.as_ref();
    let mut range = history::gained(project, tip, Since { commit, time }, &[])?;
    if commit.is_none() {
        let walked = range.commits.len();
        range
            .commits
            .retain(|commit| commit.authored > time.timestamp());
        range.cut &= range.commits.len() == walked;
    }
    Ok(range)
}

fn of_code(project: Project<'_>, mut range: CommitRange) -> CommitRange {
    if range.commits.len() <= MAX_SIFTED_COMMITS {
        range
            .commits
            .retain(|commit| !own_commits::changes_only_our_files(project, commit));
    }
    range
}

fn describe(range: &CommitRange, since: &str) -> Drift {
    let commits = &range.commits;
    let authors: BTreeSet<_> = commits
        .iter()
        .map(|commit| one_line(&commit.author, 40))
        .collect();
    let name = |commit: &Commit| {
        format!(
            "`{}` {}",
            commit.id.short(),
            generated_line(commit.subject(), 60)
        )
    };
    let oldest_first: Vec<_> = commits.iter().rev().collect();
    let (first, rest) = oldest_first.split_at(FIRST.min(commits.len()));
    let (between, last) = rest.split_at(rest.len().saturating_sub(LAST));
    let mut named: Vec<_> = first.iter().copied().map(name).collect();
    if !between.is_empty() {
        named.push(format!("{} more", between.len()));
    }
    named.extend(last.iter().copied().map(name));
    let message = format!(
        "{}{} by {}{since}: {}.",
        if range.cut { "At least " } else { "" },
        count(commits.len(), "commit"),
        some_of(&Vec::from_iter(authors), 4),
        named.join(", ")
    );
    Drift::new(DriftKind::Commits, message)
}

fn rewritten_history(repo: &Repo, written: &Written, tip: &ObjectId) -> Result<Option<Drift>> {
    let Some(then) = &written.head else {
        return Ok(None);
    };
    if repo.is_ancestor(then, tip)? {
        return Ok(None);
    }
    let is_here = repo.commit(then)?.is_some();
    let is_detached = repo.head()?.branch.is_none();
    let what = if !repo.shallow_edges().is_empty()
        && (!is_here || repo.merge_base(then, tip)?.is_none())
    {
        "which this shallow clone cannot place; `git fetch --unshallow` brings the history"
            .to_owned()
    } else if !is_here {
        "which this clone does not have: history was rewritten, or it has not been pushed and fetched".to_owned()
    } else if repo.is_ancestor(tip, then)? {
        let [_, behind] = repo.ahead_behind(tip, then)?;
        let here = if is_detached { "HEAD" } else { "this branch" };
        format!("and {here} is {} behind that", count(behind, "commit"))
    } else if is_detached {
        "which HEAD does not contain".to_owned()
    } else {
        "which is no longer on this branch: history was rewritten".to_owned()
    };
    let message = format!("The notes were written at `{}`, {what}.", then.short());
    Ok(Some(Drift::new(DriftKind::Rewritten, message)))
}
