//! Gathers the snapshot. What cannot be read is said to be unread, never shown as empty.

use anyhow::Result;

use super::changes::Lister;
use super::history::{self, CommitRange};
use super::project::Project;
use super::walks;
use super::worktree::{Scan, describe, tree_equals, version_key};
use crate::check::trailers;
use crate::git::Repo;
use crate::model::{
    Action, Commit, CommitSummary, FileChange, Freshness, Head, RepoPath, Snapshot, Stage, State,
    Upstream,
};
use crate::secrets;

fn upstream(project: Project<'_>, head: &Head) -> Result<Option<Upstream>> {
    let repo = project.repo;
    let Head {
        branch: Some(branch),
        commit: Some(tip),
    } = head
    else {
        return Ok(None);
    };
    let (full_name, tip) = if repo.is_jj() {
        // A bookmark can be above or below HEAD, and it is the bookmark that is pushed.
        let bookmark = repo.branch_tip(branch)?;
        (
            repo.remote_bookmark(branch)?,
            &bookmark.unwrap_or(tip.clone()),
        )
    } else {
        (repo.upstream_ref(branch)?, tip)
    };
    let Some(full_name) = full_name else {
        return Ok(None);
    };
    let name = full_name
        .trim_start_matches("refs/remotes/")
        .trim_start_matches("refs/heads/")
        .to_owned();
    let Some(base) = repo.resolve(&full_name)? else {
        return Ok(Some(Upstream {
            name,
            ahead: 0,
            behind: 0,
            gone: true,
        }));
    };
    let [ahead, behind] = walks::ahead_behind(project, tip, &base)?;
    Ok(Some(Upstream {
        name,
        ahead,
        behind,
        gone: false,
    }))
}

/// Returns a commit's subject and reason, masked.
pub fn summarise(commit: &Commit) -> CommitSummary {
    let message = secrets::mask_generated(&commit.message);
    let subject = message
        .trim_start()
        .lines()
        .next()
        .unwrap_or_default()
        .trim();
    CommitSummary {
        id: commit.id.clone(),
        subject: subject.to_owned(),
        reason: trailers::reason(&message),
        authored: commit.authored,
    }
}

/// Returns what is known without looking at any file.
pub fn without_scan(project: Project<'_>, head: &Head, range: &Result<CommitRange>) -> Snapshot {
    let mut snapshot = Snapshot {
        head: head.clone(),
        project: Some(project.name()),
        ..Snapshot::default()
    };
    match range {
        Ok(range) => {
            snapshot.commits = range.commits.iter().map(summarise).collect();
            snapshot.commits_cut = range.cut
                || range
                    .commits
                    .iter()
                    .any(|commit| project.repo.is_an_edge(commit));
        }
        Err(error) => snapshot.history_error = Some(describe(error)),
    }
    snapshot
}

/// Adds the files that the commits changed, and the upstream.
fn add_history(
    snapshot: &mut Snapshot,
    project: Project<'_>,
    lister: &mut Lister<'_>,
    range: &Result<CommitRange>,
) -> Result<()> {
    snapshot.upstream = upstream(project, &snapshot.head)?;
    if let Ok(range) = range {
        snapshot.changes = lister.committed(&range.commits)?;
    }
    Ok(())
}

/// Adds the operation in progress and the stashes.
fn add_surroundings(snapshot: &mut Snapshot, repo: &Repo) -> Result<()> {
    snapshot.operation = repo.operation()?;
    snapshot.operation_branch = snapshot.operation.and_then(|_| repo.branch_in_operation());
    for entry in repo.reflog("refs/stash")?.iter().rev() {
        snapshot
            .stashes
            .push(secrets::mask_generated(&entry.message).into_owned());
    }
    Ok(())
}

/// Returns all the facts. Each of the state's checks that is still current is restated against HEAD, so that it
/// can be judged in a clone that lacks the commit it ran on.
pub fn gather(
    project: Project<'_>,
    scan: &Scan,
    range: &Result<CommitRange>,
    state: &mut State,
) -> Snapshot {
    let mut snapshot = without_scan(project, &scan.head, range);
    let mut lister = Lister::new(project);
    let history = add_history(&mut snapshot, project, &mut lister, range);
    let surroundings = add_surroundings(&mut snapshot, project.repo);
    if let Err(error) = history.and(surroundings) {
        snapshot.history_error = Some(describe(&error));
    }
    snapshot.scan_error.clone_from(&scan.error);
    match lister.uncommitted(&scan.dirty) {
        Ok(uncommitted) => snapshot.uncommitted = uncommitted,
        Err(error) => snapshot.scan_error = Some(describe(&error)),
    }
    snapshot.todos = lister.todos();
    for check in &mut state.checks {
        let freshness = scan.freshness(project, check);
        if freshness == Freshness::Current
            && let Ok(content) = scan.content(project)
        {
            check.content = content;
        }
        snapshot.freshness.push(freshness);
    }
    snapshot
}

/// Returns what a session's commits say, as far as `head`.
pub fn of_commits(project: Project<'_>, state: &State, head: &Head) -> Snapshot {
    let range = history::stored_commits(project, state, head.commit.as_ref());
    let mut snapshot = without_scan(project, head, &range);
    let mut lister = Lister::new(project);
    if let Err(error) = add_history(&mut snapshot, project, &mut lister, &range) {
        snapshot.history_error = Some(describe(&error));
    }
    snapshot
}

/// Returns the facts of a stored handoff, as of the commit it was last written at.
pub fn of_stored(project: Project<'_>, state: &State) -> Snapshot {
    let head = Head {
        branch: state.branch.clone(),
        commit: state.head.clone(),
    };
    let mut snapshot = of_commits(project, state, &head);
    // What was uncommitted at an earlier commit may have been committed since.
    let written = state
        .written
        .as_ref()
        .filter(|written| written.head == state.head);
    let then = written.map(|written| &written.content);
    snapshot.unnamed = then.map_or(0, |content| content.unlisted);
    let tip = state
        .branch
        .as_deref()
        .and_then(|branch| project.repo.branch_tip(branch).ok()?)
        .or(state.head.clone());
    for (path, key) in then.iter().flat_map(|content| &content.files) {
        let action = if *key == version_key(None) {
            Action::Deleted
        } else {
            Action::Modified
        };
        snapshot.uncommitted.push(FileChange {
            path: RepoPath::new(path),
            action,
            from: None,
            stage: Some(Stage::Unstaged),
            lines: None,
        });
    }
    for check in &state.checks {
        let ran_on_the_tip = tip
            .as_ref()
            .is_some_and(|tip| tree_equals(project, tip, &check.content).unwrap_or(false));
        let ran_on_that = !check.unscanned
            && check.hidden_edits.is_none()
            && (ran_on_the_tip || tip == state.head && Some(&check.content) == then);
        snapshot.freshness.push(if ran_on_that {
            Freshness::Current
        } else {
            Freshness::Unknown
        });
    }
    snapshot
}
