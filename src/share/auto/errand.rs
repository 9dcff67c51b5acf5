//! Reads from a hook's event whether notes are to be sent or fetched.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::process::{self, GitCommand};
use crate::model::{GitHook, Head};
use crate::session::Workspace;
use crate::session::hooks::{Event, Pushed};

/// Of one push.
const MAX_BRANCHES: usize = 100;

/// What the worker is to do once git has ended.
#[derive(Serialize, Deserialize)]
pub struct Errand {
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
}

/// Starts the worker, if the setting and the event call for it.
pub fn follow(workspace: &Workspace, event: &Event) -> Result<()> {
    if !workspace.settings.auto_sync {
        return Ok(());
    }
    let head = workspace.repo.head()?;
    let errand = match event.hook {
        GitHook::PrePush => after_push(event, &head),
        GitHook::PostMerge | GitHook::PostRewrite => after_pull(workspace, &head),
        GitHook::PostCommit | GitHook::PostCheckout => None,
    };
    match errand {
        Some(errand) => process::start(&serde_json::to_string(&errand)?),
        None => Ok(()),
    }
}

fn after_push(event: &Event, head: &Head) -> Option<Errand> {
    let remote = event.arguments.first().cloned();
    let git = GitCommand::above("push");
    let arguments = git.as_ref().map(|git| &git.arguments[..]);
    if arguments
        .unwrap_or_default()
        .iter()
        .any(|argument| is_dry_run(argument))
    {
        return None;
    }
    let listed = event.pushed_branches(head);
    let is_unlisted = listed.is_none();
    let mut pushed = listed.unwrap_or_default();
    // Git does not list a branch that is up to date, though its notes may have changed.
    let is_of_this_branch = match arguments {
        Some(arguments) => arguments
            .iter()
            .all(|argument| leaves_the_branch(argument, remote.as_deref(), head)),
        None => is_unlisted,
    };
    if pushed.is_empty() && is_of_this_branch {
        pushed.push(Pushed {
            branch: head.branch.clone(),
            commit: head.commit.clone()?,
            target: None,
        });
    }
    pushed.retain(|pushed| pushed.branch.is_some());
    pushed.truncate(MAX_BRANCHES);
    (!pushed.is_empty()).then_some(Errand {
        after: git,
        remote,
        task: Task::Send(pushed),
    })
}

/// Git takes short options together, and any start of a long one that is unambiguous.
fn is_dry_run(argument: &str) -> bool {
    let is_short =
        argument.starts_with('-') && !argument.starts_with("--") && !argument.starts_with("-o");
    argument.starts_with("--dr") || is_short && argument.contains('n')
}

/// Tells whether `git push` with this argument still pushes the current branch.
fn leaves_the_branch(argument: &str, remote: Option<&str>, head: &Head) -> bool {
    const PLAIN: [&str; 12] = [
        "HEAD",
        "-q",
        "--quiet",
        "-v",
        "--verbose",
        "-u",
        "-qu",
        "--set-upstream",
        "-f",
        "--force",
        "--force-with-lease",
        "--follow-tags",
    ];
    PLAIN.contains(&argument) || [remote, head.branch.as_deref()].contains(&Some(argument))
}

fn after_pull(workspace: &Workspace, head: &Head) -> Option<Errand> {
    let git = GitCommand::above("pull");
    // Where other processes cannot be seen, this still tells.
    let action = std::env::var("GIT_REFLOG_ACTION").unwrap_or_default();
    if git.is_none() && !action.starts_with("pull") {
        return None;
    }
    let config = workspace.repo.config();
    let is_remote = |name: &&str| config.get(&format!("remote.{name}.url")).is_some();
    let upstream = head
        .branch
        .as_ref()
        .and_then(|branch| config.get(&format!("branch.{branch}.remote")));
    let remote = match &git {
        Some(git) => git.arguments.iter().map(String::as_str).find(is_remote),
        None => action.split(' ').find(is_remote),
    };
    let remote = remote.or(upstream.filter(is_remote)).map(str::to_owned);
    Some(Errand {
        after: git,
        remote,
        task: Task::Fetch,
    })
}
