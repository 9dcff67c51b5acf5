//! The facts of an outgoing handoff. Every field is named, so that a new one must be decided on here.

use super::files::Files;
use super::here::Here;
use crate::facts::snapshot;
use crate::facts::worktree::tree_equals;
use crate::model::{CheckRun, FileChange, Freshness, Head, RepoPath, Snapshot};

/// An error of git's may name any path.
const HIDDEN_CAUSE: &str = "the sender's clone has the cause";

/// Returns the facts that may go.
pub fn of(here: &Here, files: &Files<'_>) -> Snapshot {
    let Files {
        project, audience, ..
    } = files;
    let all = &here.snapshot;
    let gets_head = all.head.commit == audience.tip;
    let committed = if gets_head && here.scan.is_some() {
        all.clone()
    } else {
        let head = Head {
            branch: all.head.branch.clone(),
            commit: audience.tip.clone(),
        };
        snapshot::of_commits(*project, &here.state, &head)
    };
    let named: Vec<_> = all
        .uncommitted
        .iter()
        .filter(|change| files.may_name(&change.path))
        .collect();
    let describe = |change: &&FileChange| FileChange {
        path: change.path.clone(),
        action: change.action,
        from: change.from.clone().filter(|from| files.may_name(from)),
        stage: change.stage,
        lines: change.lines.clone().filter(|_| audience.gets_work),
    };
    let freshness = |(check, seen): (&CheckRun, &Freshness)| match seen {
        _ if !gets_head => freshness_at_the_tip(check, files),
        Freshness::Outdated(changed) => {
            let named = changed
                .iter()
                .filter(|name| files.may_name(&RepoPath::new(name)));
            Freshness::Outdated(named.cloned().collect())
        }
        Freshness::Current | Freshness::Unknown => seen.clone(),
    };
    let todos = committed.todos.into_iter();
    Snapshot {
        head: committed.head,
        upstream: committed.upstream,
        operation: all.operation,
        operation_branch: None,
        commits: committed.commits,
        commits_cut: committed.commits_cut,
        changes: committed.changes,
        uncommitted: named.iter().map(describe).collect(),
        unnamed: all.unnamed + all.uncommitted.len() - named.len(),
        todos: todos
            .filter(|todo| todo.is_committed || audience.gets_work)
            .collect(),
        stashes: Vec::new(),
        freshness: here
            .state
            .checks
            .iter()
            .zip(&all.freshness)
            .map(freshness)
            .collect(),
        scan_error: all.scan_error.as_ref().map(|_| HIDDEN_CAUSE.to_owned()),
        history_error: committed.history_error.map(|_| HIDDEN_CAUSE.to_owned()),
        project: None,
    }
}

fn freshness_at_the_tip(check: &CheckRun, files: &Files<'_>) -> Freshness {
    let tip = files.audience.tip.as_ref();
    let ran_on_it =
        tip.is_some_and(|tip| tree_equals(files.project, tip, &check.content).unwrap_or(false));
    if ran_on_it && !check.unscanned && check.hidden_edits.is_none() {
        Freshness::Current
    } else {
        Freshness::Unknown
    }
}
