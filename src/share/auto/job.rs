//! Reads from a hook's event whether notes are to be sent or fetched.

use anyhow::Result;
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::process::{self, GitCommand};
use super::push_line::PushLine;
use crate::git::Repo;
use crate::handoffs::sources;
use crate::hooks::{self, Event, Pushed};
use crate::model::{GitHook, Head, Time, now};
use crate::workspace::Workspace;

/// The age from which `resume` fetches, and how long it waits after a fetch that may have failed.
const OLD: TimeDelta = TimeDelta::hours(1);
const BETWEEN_TRIES: TimeDelta = TimeDelta::minutes(10);
/// Of one push.
const MAX_BRANCHES: usize = 100;

/// What the worker is to do once git has ended.
#[derive(Serialize, Deserialize)]
pub struct SyncJob {
    pub after: Option<GitCommand>,
    /// `None` is where `git push` goes.
    pub remote: Option<String>,
    pub task: Task,
}

/// Which way the notes go.
#[derive(Serialize, Deserialize)]
pub enum Task {
    Send(Vec<Pushed>),
    Fetch,
    /// A fetch that merges nothing.
    Look,
}

/// Starts the worker, if the setting and the event call for it.
pub fn follow(workspace: &Workspace, event: &Event) -> Result<()> {
    if !workspace.settings.auto_sync {
        return Ok(());
    }
    let head = workspace.repo.head()?;
    let job = match event.hook {
        GitHook::PrePush => after_push(&workspace.repo, event, &head)?,
        GitHook::PostMerge | GitHook::PostRewrite => after_pull(workspace, &head),
        GitHook::PostCommit | GitHook::PostCheckout => None,
    };
    match job {
        Some(job) => process::start(&workspace.repo.root, &serde_json::to_string(&job)?),
        None => Ok(()),
    }
}

/// Starts a fetch if the team's notes are old, and tells whether it did. A pull that brings no commits runs no hook.
pub fn fetch_if_old(workspace: &Workspace) -> Result<bool> {
    let store = &workspace.store;
    if !workspace.settings.auto_sync || !workspace.has_remote() || hooks::are_switched_off() {
        return Ok(false);
    }
    let fetched = sources::last_asked(workspace)
        .into_iter()
        .map(|asked| asked.at)
        .max();
    let is_within = |at: Option<Time>, span| at.is_some_and(|at| (now() - at).abs() < span);
    if is_within(fetched, OLD) || is_within(store.clone_state().fetch_started, BETWEEN_TRIES) {
        return Ok(false);
    }
    store.update_clone_state(|state| state.fetch_started = Some(now()))?;
    let job = SyncJob {
        after: None,
        remote: None,
        task: Task::Look,
    };
    process::start(&workspace.repo.root, &serde_json::to_string(&job)?)?;
    Ok(true)
}

fn after_push(repo: &Repo, event: &Event, head: &Head) -> Result<Option<SyncJob>> {
    let git = GitCommand::above("push");
    let line = git.as_ref().map(|git| PushLine::parse(&git.arguments));
    let mut pushed = match (event.pushed_branches(head), line) {
        (_, Some(line)) if line.sends_nothing => Vec::new(),
        (Some(listed), _) if !listed.is_empty() => listed,
        (Some(_), None) => Vec::new(),
        // Git does not list a branch that is up to date, though its notes may have changed.
        (_, line) => line.unwrap_or_default().branches(repo, head)?,
    };
    pushed.retain(|pushed| pushed.branch.is_some());
    pushed.truncate(MAX_BRANCHES);
    Ok((!pushed.is_empty()).then(|| SyncJob {
        after: git,
        remote: event.arguments.first().cloned(),
        task: Task::Send(pushed),
    }))
}

fn after_pull(workspace: &Workspace, head: &Head) -> Option<SyncJob> {
    let git = GitCommand::above("pull");
    // Where other processes cannot be seen, this still tells.
    let action = std::env::var("GIT_REFLOG_ACTION").unwrap_or_default();
    if git.is_none() && !action.starts_with("pull") {
        return None;
    }
    let config = workspace.repo.config();
    let is_remote = |name: &&str| workspace.repo.has_remote_named(name);
    let upstream = head
        .branch
        .as_ref()
        .and_then(|branch| config.get(&format!("branch.{branch}.remote")));
    let remote = match &git {
        Some(git) => git.arguments.iter().map(String::as_str).find(is_remote),
        None => action.split(' ').find(is_remote),
    };
    let remote = remote.or(upstream.filter(is_remote)).map(str::to_owned);
    Some(SyncJob {
        after: git,
        remote,
        task: Task::Fetch,
    })
}
