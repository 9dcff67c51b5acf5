//! Which commits are this session's work.

use std::collections::HashSet;

use anyhow::{Result, bail};

use super::project::Project;
use super::same_commit::drop_rewrites;
use super::{authors, branches, own_commits, walks};
use crate::git::Repo;
use crate::model::{Commit, Key, ObjectId, Session, State, Time};
use crate::store::Ledger;

pub use super::walks::MAX_WALK;

/// The result of a walk.
#[derive(Default)]
pub struct CommitRange {
    pub commits: Vec<Commit>,
    /// The walk stopped at its limit, so there may be older ones.
    pub cut: bool,
}

/// The point that a walk goes back to.
#[derive(Clone, Copy)]
pub struct Since<'a> {
    /// `None` goes back to the start of the branch.
    pub commit: Option<&'a ObjectId>,
    /// Stands in for the commit if that is not in this clone.
    pub time: Time,
}

/// Returns the commits that `tip` has gained and `hidden` lack, newest first, leaving out mere rewrites.
pub fn gained(
    project: Project<'_>,
    tip: &ObjectId,
    since: Since<'_>,
    hidden: &[ObjectId],
) -> Result<CommitRange> {
    let repo = project.repo;
    let walk = |hidden: &[ObjectId]| walks::commits(project, tip, hidden);
    let range = |commits: Vec<Commit>| CommitRange {
        cut: commits.len() == MAX_WALK,
        commits,
    };
    let Some(base) = since.commit else {
        return walk(hidden).map(range);
    };
    if repo.commit(base)?.is_none() {
        let mut commits = walk(hidden)?;
        commits.retain(|commit| commit.authored > since.time.timestamp());
        return Ok(range(commits));
    }

    let mut gained = range(walk(&[hidden, std::slice::from_ref(base)].concat())?);
    let builds_on_base = base == tip
        || gained
            .commits
            .iter()
            .any(|commit| commit.parents.contains(base));
    if !builds_on_base {
        let replaced = repo.commits(base, std::slice::from_ref(tip), MAX_WALK)?;
        drop_rewrites(&mut gained.commits, &replaced);
    }
    Ok(gained)
}

/// How far a handoff's work goes.
#[derive(Clone, Default)]
pub struct Extent {
    /// The commit of its branch.
    pub tip: Option<ObjectId>,
    /// The commits made on a detached HEAD while the work tree held the handoff, newest first.
    pub loose: Vec<Commit>,
}

impl Extent {
    /// Returns the extent of a branch that is at this commit.
    pub fn to(tip: Option<&ObjectId>) -> Self {
        Self {
            tip: tip.cloned(),
            loose: Vec::new(),
        }
    }
}

/// Returns the session's forks, as far as this clone has them. For lack of one, the default branch stands in.
pub fn forks_here(repo: &Repo, session: &Session) -> Result<Vec<ObjectId>> {
    let mut forks = Vec::new();
    for fork in &session.forks {
        match repo.commit(fork)? {
            Some(_) => forks.push(fork.clone()),
            None => forks.extend(branches::default_branch(repo, None)?.tips),
        }
    }
    Ok(forks)
}

/// Returns the non-merge commits of the branch that are this user's, oldest first.
pub fn own_since(
    project: Project<'_>,
    extent: &Extent,
    session: &Session,
    since: Since<'_>,
) -> Result<CommitRange> {
    let mut range = match &extent.tip {
        Some(tip) if project.repo.commit(tip)?.is_none() => {
            bail!("this clone does not have the commit {}", tip.short())
        }
        Some(tip) => gained(project, tip, since, &forks_here(project.repo, session)?)?,
        None => CommitRange::default(),
    };
    authors::retain_own(project, session, &mut range.commits)?;
    let is_later = |commit: &&Commit| {
        since
            .commit
            .is_none_or(|then| commit.id != *then && commit.authored >= since.time.timestamp())
    };
    range
        .commits
        .splice(..0, extent.loose.iter().take_while(is_later).cloned());
    let mut seen = HashSet::new();
    range.commits.retain(|commit| {
        !commit.is_merge()
            && seen.insert(commit.id.clone())
            && !own_commits::is_ours(project, commit)
    });
    range.commits.reverse();
    Ok(range)
}

/// Returns a session's work, oldest first: its own commits, but for those that another session has closed.
pub fn session_commits(
    project: Project<'_>,
    extent: &Extent,
    session: &Session,
) -> Result<CommitRange> {
    let since = Since {
        commit: session.base.as_ref(),
        // Commits are dated to the second, and one of the session's first must not be lost.
        time: session.started - chrono::TimeDelta::seconds(1),
    };
    let mut range = own_since(project, extent, session, since)?;
    let keys: Vec<_> = range
        .commits
        .iter()
        .map(|commit| ledger_key(&commit.id))
        .collect();
    let owners = project.store.owners(Ledger::FinalizedCommits, &keys);
    let this_session = session.key().to_string();
    range.commits.retain(|commit| {
        owners
            .get(&ledger_key(&commit.id))
            .is_none_or(|owner| *owner == this_session)
    });
    Ok(range)
}

/// Returns the key under which the ledger of finalized commits lists a commit.
pub fn ledger_key(commit: &ObjectId) -> Key {
    Key::of(commit.as_str())
}

/// Returns the commits of a stored handoff's session, up to `tip`.
pub fn stored_commits(
    project: Project<'_>,
    state: &State,
    tip: Option<&ObjectId>,
) -> Result<CommitRange> {
    let mut session = state.session.clone();
    // Format version 1 did not always record a fork.
    if session.forks.is_empty() {
        session.forks = branches::base_of(project, state.branch.as_deref())?.tips;
    }
    session_commits(project, &Extent::to(tip), &session)
}
