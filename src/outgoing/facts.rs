//! The facts of an outgoing handoff. Every field is named, so that a new one must be decided on here.

use std::rc::Rc;

use super::files::Files;
use crate::facts::worktree::{Scan, tree_equals};
use crate::facts::{Project, history, snapshot};
use crate::handoffs::Handoff;
use crate::model::{CheckRun, FileChange, Freshness, Head, RepoPath, Snapshot, State};

/// An error of git's may name any path.
const HIDDEN_CAUSE: &str = "the sender's clone has the cause";

/// All that this clone knows of a handoff.
pub struct Here {
    pub state: State,
    pub snapshot: Snapshot,
    /// `None` if its branch is not checked out here.
    pub scan: Option<Rc<Scan>>,
}

impl Here {
    /// Automatic sync works on the stored copy, which knows nothing of the work tree until it is scanned.
    pub fn of(project: Project<'_>, handoff: &Handoff) -> Self {
        let mut here = Self {
            state: handoff.state.clone(),
            snapshot: handoff.snapshot.clone(),
            scan: handoff.scan.clone(),
        };
        if here.scan.is_none()
            && let Ok(head) = project.repo.head()
            && head == handoff.snapshot.head
        {
            let scan = Scan::take(project, &head);
            let range = history::stored_commits(project, &here.state, head.commit.as_ref());
            here.snapshot = snapshot::gather(project, &scan, &range, &mut here.state);
            here.scan = Some(Rc::new(scan));
        }
        here
    }
}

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
