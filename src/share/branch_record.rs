//! Makes and reads the record that travels beside a handoff.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::remote::Remote;
use crate::facts::history::{self, MAX_WALK};
use crate::facts::same_commit;
use crate::facts::{added_lines, branches};
use crate::handoffs::Handoff;
use crate::model::{BranchRecord, Commit, ObjectId, State, WorkCommit};
use crate::outgoing::Audience;
use crate::session::Target;
use crate::store::BranchDir;

const MAX_COMMITS: usize = 2000;
/// At some 50 bytes each, these stay well within the limit of a handoff commit's entry.
const MAX_CLOSINGS: usize = 50_000;

fn starts_of(dir: &BranchDir, state: &State) -> Vec<ObjectId> {
    let mut starts = Vec::from_iter(dir.info().and_then(|info| info.start));
    starts.extend(state.session.forks.iter().cloned());
    starts.dedup();
    starts
}

/// Returns the record of the handoff that has this state. `theirs` is the one that it replaces on the remote.
pub fn of(
    remote: &Remote<'_>,
    state: &State,
    audience: &Audience,
    theirs: Option<&BranchRecord>,
) -> Result<BranchRecord> {
    let project = remote.target.workspace.project();
    let dir = remote.target.dir();
    let mut closings = dir.closings_with(&state.closings)?;
    closings.take_old(MAX_CLOSINGS, &HashSet::new());
    let every_commit = dir.commits()?;
    let mut commits = every_commit.clone();
    let mut record = theirs.cloned().unwrap_or_default();
    let listed: HashSet<_> = record.commits.iter().map(|commit| &commit.id).collect();
    commits.retain(|commit| audience.gets(&commit.id) || listed.contains(&commit.id));
    commits.drain(..commits.len().saturating_sub(MAX_COMMITS));
    let known = record.lines.clone();
    // The default branch is never squashed.
    if commits.iter().any(|commit| commit.whole.is_some()) {
        record.lines = added_lines::of_commits(project, &commits, &known)?;
    }
    // These are lines of commits that go, also where the ones that they replaced stay here.
    record.lines.retain(|lines| lines.session.is_none());
    let mut first_session = HashMap::new();
    let mut with_several = BTreeSet::new();
    for commit in &commits {
        if *first_session.entry(commit.origin).or_insert(commit.session) != commit.session {
            with_several.insert(commit.origin);
        }
    }
    for origin in with_several {
        record.lines.extend(same_commit::carried_lines(
            project,
            origin,
            &every_commit,
            &known,
        )?);
    }
    let starts = starts_of(&dir, state);
    if !starts.is_empty() {
        record.starts = starts;
    }
    record.is_published |= remote.has_the_branch()?;
    Ok(BranchRecord {
        closings,
        commits,
        ..record
    })
}

/// Adds to a branch folder the commits that it does not list, or lists without their session.
pub fn add_commits_to(dir: &BranchDir, record: &BranchRecord) -> Result<()> {
    let held = dir.commits()?;
    let known: HashSet<_> = held.iter().map(|commit| &commit.id).collect();
    let placed: HashSet<_> = held
        .iter()
        .map(|commit| (&commit.id, commit.session))
        .collect();
    let is_news = |commit: &&WorkCommit| {
        !known.contains(&commit.id)
            || commit.session.is_some() && !placed.contains(&(&commit.id, commit.session))
    };
    dir.add_commits(&Vec::from_iter(
        record.commits.iter().filter(is_news).cloned(),
    ))
}

/// Tells whether a record is that of the target's branch, and not of another with its name.
pub fn is_of(record: &BranchRecord, target: &Target<'_>, ours: &Handoff) -> Result<bool> {
    let Target {
        workspace, branch, ..
    } = target;
    let repo = &workspace.repo;
    // An answer to a committed handoff comes from someone who never had the branch.
    if record.commits.is_empty() && record.starts.is_empty() {
        return Ok(true);
    }
    let Some(tip) = &ours.snapshot.head.commit else {
        return Ok(true);
    };
    if branches::base_of(workspace.project(), Some(branch))?
        .tips
        .is_empty()
    {
        return Ok(true);
    }
    let dir = target.dir();
    let mut origins: HashSet<_> = dir.commits()?.iter().map(|commit| commit.origin).collect();
    if repo.commit(tip)?.is_some() {
        let forks = history::forks_here(repo, &ours.state.session)?;
        origins.extend(
            repo.commits(tip, &forks, MAX_WALK)?
                .iter()
                .map(Commit::origin),
        );
    }
    let has_shared_work = record
        .commits
        .iter()
        .any(|commit| commit.id == *tip || origins.contains(&commit.origin));
    if has_shared_work {
        return Ok(true);
    }
    // A handoff may be pushed before its branch's first commit, or without its commits.
    let has_same_start = starts_of(&dir, &ours.state)
        .iter()
        .any(|start| record.starts.contains(start));
    let is_from_remote = branches::is_from_remote(repo, branch, &branches::birth(repo, branch)?)?;
    if record.commits.is_empty() {
        return Ok(has_same_start || is_from_remote);
    }
    Ok(has_same_start && is_from_remote)
}
