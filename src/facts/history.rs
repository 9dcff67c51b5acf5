//! Which commits are this session's work.

use std::collections::HashMap;

use anyhow::Result;

use super::own_commits;
use super::project::Project;
use crate::git::{Repo, is_branch_name};
use crate::model::{Commit, Head, Key, ObjectId, Session, Time};
use crate::store::Ledger;

/// Commits looked at in one walk, so that a hook's cost has a bound.
const MAX_WALK: usize = 1000;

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

/// Returns the local and remote tips of the default branch. Empty on that branch itself, or without one.
pub fn trunk(repo: &Repo, branch: Option<&str>) -> Result<Vec<ObjectId>> {
    let remote_head = repo.symbolic_target("refs/remotes/origin/HEAD")?;
    let named = remote_head
        .as_deref()
        .and_then(|name| name.strip_prefix("refs/remotes/origin/"));
    let configured = repo
        .config()
        .get("init.defaultBranch")
        .filter(|name| is_branch_name(name));
    for name in named
        .into_iter()
        .chain(configured)
        .chain(["main", "master", "trunk"])
    {
        if Some(name) == branch {
            break;
        }
        let local = repo.branch_tip(name)?;
        let remote = repo.resolve(&format!("refs/remotes/origin/{name}"))?;
        if local.is_some() || remote.is_some() {
            return Ok(local.into_iter().chain(remote).collect());
        }
    }
    Ok(Vec::new())
}

/// Returns the commits that `tip` has gained and `hidden` lack, newest first, leaving out mere rewrites.
pub fn gained(
    repo: &Repo,
    tip: &ObjectId,
    since: Since<'_>,
    hidden: &[ObjectId],
) -> Result<CommitRange> {
    let walk = |hidden: &[ObjectId]| repo.commits(tip, hidden, MAX_WALK);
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

/// Drops the commits that are a rebased or reworded copy of a replaced one. An amend of the content is new work.
fn drop_rewrites(commits: &mut Vec<Commit>, replaced: &[Commit]) {
    // What a rebase keeps of a commit.
    let identity = |commit: &Commit| {
        Key::of(format!(
            "{} {} {}",
            commit.authored,
            commit.email,
            commit.subject()
        ))
    };
    let by_identity: HashMap<_, _> = replaced.iter().map(|old| (identity(old), old)).collect();
    let by_tree: HashMap<_, _> = replaced
        .iter()
        .map(|old| ((&old.tree, old.authored), old))
        .collect();
    commits.retain(|new| {
        let original = by_tree
            .get(&(&new.tree, new.authored))
            .or(by_identity.get(&identity(new)));
        original.is_none_or(|old| old.parents == new.parents && old.tree != new.tree)
    });
}

/// Returns the commits that hide the default branch's work from this one, and notes the fork in the session.
pub fn boundary(repo: &Repo, head: &Head, session: &mut Session) -> Result<Vec<ObjectId>> {
    let Some(tip) = &head.commit else {
        return Ok(Vec::new());
    };
    let mut trunk = trunk(repo, head.branch.as_deref())?;
    trunk.dedup();
    let mut forks = Vec::new();
    for other in &trunk {
        forks.extend(repo.merge_base(tip, other)?);
    }
    if !forks.contains(tip) {
        if head.branch.is_some() && !trunk.is_empty() {
            session.fork = forks.into_iter().next();
        }
        return Ok(trunk);
    }
    // Once the branch is merged, only the fork remembered from before shows what its work was.
    if let Some(fork) = session.fork.as_ref().or(session.base.as_ref())
        && was_tip_made_here(repo, head)?
        && repo.commit(fork)?.is_some()
    {
        return Ok(vec![fork.clone()]);
    }
    Ok(vec![tip.clone()])
}

/// Tells a branch that was merged from one that was moved onto the default branch.
fn was_tip_made_here(repo: &Repo, head: &Head) -> Result<bool> {
    let Some(branch) = &head.branch else {
        return Ok(true);
    };
    let Some(last) = repo.branch_log(branch)?.pop() else {
        return Ok(false);
    };
    Ok(["commit", "rebase", "cherry-pick", "revert"]
        .iter()
        .any(|verb| last.message.starts_with(verb)))
}

/// Returns the non-merge commits on this branch by this user, or by whoever began the session, oldest first.
pub fn own_since(
    project: Project<'_>,
    head: &Head,
    session: &mut Session,
    since: Since<'_>,
) -> Result<CommitRange> {
    let Some(tip) = &head.commit else {
        return Ok(CommitRange::default());
    };
    let hidden = boundary(project.repo, head, session)?;
    let mut range = gained(project.repo, tip, since, &hidden)?;
    let mut emails = project.user_emails();
    emails.extend(session.email.clone());
    let is_own = |commit: &Commit| {
        emails.is_empty()
            || emails
                .iter()
                .any(|email| email.eq_ignore_ascii_case(&commit.email))
    };
    range.commits.retain(|commit| {
        commit.parents.len() < 2 && is_own(commit) && !own_commits::is_ours(project, commit)
    });
    range.commits.reverse();
    Ok(range)
}

/// Returns a session's work, oldest first: its own commits, but for those that another session has closed.
pub fn session_commits(
    project: Project<'_>,
    head: &Head,
    session: &mut Session,
) -> Result<CommitRange> {
    let base = session.base.clone();
    let since = Since {
        commit: base.as_ref(),
        time: session.started,
    };
    let mut range = own_since(project, head, session, since)?;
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
