//! Which commits are this session's work.

use std::collections::HashMap;

use anyhow::Result;

use super::Workspace;
use crate::model::{Commit, Head, Key, ObjectId, Session, Time};
use crate::store::Ledger;

/// Commits looked at in one walk, so that a hook's cost has a bound.
pub const MAX_WALK: usize = 1000;

#[derive(Default)]
pub struct Work {
    /// Oldest first.
    pub commits: Vec<Commit>,
    pub cut: bool,
}

/// Returns the local and remote tips of the default branch. Empty on that branch itself, or without one.
pub fn trunk(workspace: &Workspace, branch: Option<&str>) -> Result<Vec<ObjectId>> {
    let repo = &workspace.repo;
    let remote_head = repo.symbolic_target("refs/remotes/origin/HEAD")?;
    let named = remote_head
        .as_deref()
        .and_then(|name| name.strip_prefix("refs/remotes/origin/"));
    let usual = [
        repo.config().get("init.defaultBranch"),
        Some("main"),
        Some("master"),
        Some("trunk"),
    ];
    for name in [named].into_iter().chain(usual).flatten() {
        if Some(name) == branch {
            break;
        }
        let tips = [
            repo.branch_tip(name),
            repo.resolve(&format!("refs/remotes/origin/{name}")),
        ];
        let tips: Vec<_> = tips
            .into_iter()
            .filter_map(|tip| tip.ok().flatten())
            .collect();
        if !tips.is_empty() {
            return Ok(tips);
        }
    }
    Ok(Vec::new())
}

/// What a rebase keeps of a commit.
fn identity(commit: &Commit) -> Key {
    Key::of(format!(
        "{} {} {}",
        commit.authored,
        commit.email,
        commit.subject()
    ))
}

/// Returns the commits that `tip` has gained since `base`, newest first, leaving out mere rewrites.
/// If `base` is not in this clone, `since` (in seconds) has to stand in for it.
pub fn gained(
    workspace: &Workspace,
    tip: &ObjectId,
    base: Option<&ObjectId>,
    since: i64,
    hidden: &[ObjectId],
) -> Result<Work> {
    let repo = &workspace.repo;
    let known = match base {
        Some(base) => repo.commit(base)?.map(|commit| commit.id),
        None => None,
    };
    let mut commits = repo.commits(tip, &[hidden, known.as_slice()].concat(), MAX_WALK)?;
    let mut cut = commits.len() == MAX_WALK;
    match &known {
        Some(base)
            if base != tip && !commits.iter().any(|commit| commit.parents.contains(base)) =>
        {
            let replaced = repo.commits(base, std::slice::from_ref(tip), MAX_WALK)?;
            let by_identity: HashMap<_, _> =
                replaced.iter().map(|old| (identity(old), old)).collect();
            let by_tree: HashMap<_, _> = replaced
                .iter()
                .map(|old| ((&old.tree, old.authored), old))
                .collect();
            // An amend that changed the content is new work; a rebase or a rewording is not.
            commits.retain(|new| {
                match by_tree
                    .get(&(&new.tree, new.authored))
                    .or(by_identity.get(&identity(new)))
                {
                    Some(old) => old.parents == new.parents && old.tree != new.tree,
                    None => true,
                }
            });
        }
        None if base.is_some() => {
            commits.retain(|commit| commit.authored > since);
            cut = commits.len() == MAX_WALK;
        }
        _ => {}
    }
    Ok(Work { commits, cut })
}

/// Keeps the non-merge commits of this user, or of whoever began the session, oldest first.
fn own(workspace: &Workspace, session: &Session, work: Work) -> Result<Work> {
    let emails = [
        workspace.user_emails(),
        session.email.iter().cloned().collect(),
    ]
    .concat();
    let is_own = |commit: &Commit| {
        emails.is_empty()
            || emails
                .iter()
                .any(|email| email.eq_ignore_ascii_case(&commit.email))
    };
    let mut commits = Vec::new();
    for commit in work.commits.into_iter().rev() {
        if commit.parents.len() < 2
            && is_own(&commit)
            && !super::own_commits::is_ours(workspace, &commit)?
        {
            commits.push(commit);
        }
    }
    Ok(Work {
        commits,
        cut: work.cut,
    })
}

/// Returns the commits that hide the default branch's work from this one.
pub fn boundary(
    workspace: &Workspace,
    head: &Head,
    session: &mut Session,
) -> Result<Vec<ObjectId>> {
    let (repo, Some(tip)) = (&workspace.repo, &head.commit) else {
        return Ok(Vec::new());
    };
    let mut trunk = trunk(workspace, head.branch.as_deref())?;
    trunk.dedup();
    let bases = trunk
        .iter()
        .map(|other| repo.merge_base(tip, other))
        .collect::<Result<Vec<_>>>()?;
    if !bases.iter().any(|base| base.as_ref() == Some(tip)) {
        if head.branch.is_some() && !trunk.is_empty() {
            session.fork = bases.into_iter().flatten().next();
        }
        return Ok(trunk);
    }
    // Once the branch is merged, only the fork remembered from before shows what its work was.
    let made_here = head
        .branch
        .as_ref()
        .map(|branch| repo.reflog(&format!("refs/heads/{branch}")))
        .transpose()?;
    let made_here = made_here.is_none_or(|log| {
        log.last().is_some_and(|last| {
            ["commit", "rebase", "cherry-pick", "revert"]
                .iter()
                .any(|verb| last.message.starts_with(verb))
        })
    });
    Ok(match session.fork.as_ref().or(session.base.as_ref()) {
        Some(fork) if made_here && repo.commit(fork)?.is_some() => vec![fork.clone()],
        _ => vec![tip.clone()],
    })
}

/// Returns this user's own commits on this branch since `base`, or since `time` where that is not in the clone.
pub fn own_since(
    workspace: &Workspace,
    head: &Head,
    session: &mut Session,
    base: Option<&ObjectId>,
    time: Time,
) -> Result<Work> {
    let Some(tip) = &head.commit else {
        return Ok(Work::default());
    };
    let hidden = boundary(workspace, head, session)?;
    own(
        workspace,
        session,
        gained(workspace, tip, base, time.timestamp(), &hidden)?,
    )
}

pub fn session_work(workspace: &Workspace, head: &Head, session: &mut Session) -> Result<Work> {
    let (base, started) = (session.base.clone(), session.started);
    let mut work = own_since(workspace, head, session, base.as_ref(), started)?;
    let keys: Vec<_> = work.commits.iter().map(ledger_key).collect();
    let (owners, this_session) = (
        workspace.store.owners(Ledger::FinalizedCommits, &keys),
        session.key().to_string(),
    );
    work.commits.retain(|commit| {
        owners
            .get(&ledger_key(commit))
            .is_none_or(|owner| *owner == this_session)
    });
    Ok(work)
}

pub fn ledger_key(commit: &Commit) -> Key {
    Key::of(commit.id.as_str())
}
