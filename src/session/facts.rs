//! Gathers the snapshot. What cannot be read is said to be unread, never shown as empty.

use anyhow::Result;

use super::changes::Lister;
use super::history::{self, Work};
use super::worktree::Scan;
use super::{Workspace, trailers};
use crate::model::text::generated_line;
use crate::model::{
    Action, CommitSummary, Currency, FileChange, Head, RepoPath, Snapshot, Stage, State, Upstream,
};
use crate::secrets;

pub fn describe(error: &anyhow::Error) -> String {
    generated_line(&format!("{error:#}"), 200)
}

fn upstream(workspace: &Workspace, head: &Head) -> Result<Option<Upstream>> {
    let (repo, Some(branch), Some(tip)) = (&workspace.repo, &head.branch, &head.commit) else {
        return Ok(None);
    };
    let Some(full_name) = repo.upstream_ref(branch)? else {
        return Ok(None);
    };
    let name = full_name
        .trim_start_matches("refs/remotes/")
        .trim_start_matches("refs/heads/")
        .to_owned();
    let counts = repo
        .resolve(&full_name)?
        .map(|base| repo.ahead_behind(tip, &base))
        .transpose()?;
    let [ahead, behind] = counts.unwrap_or_default();
    Ok(Some(Upstream {
        name,
        ahead,
        behind,
        gone: counts.is_none(),
    }))
}

/// Returns what is known without looking at any file.
pub fn without_scan(workspace: &Workspace, head: &Head, work: &Result<Work>) -> Snapshot {
    let mut snapshot = Snapshot {
        head: head.clone(),
        project: Some(workspace.project()),
        ..Snapshot::default()
    };
    match work {
        Ok(work) => {
            let summarise = |commit: &crate::model::Commit| {
                let message = secrets::mask_generated(&commit.message);
                let subject = message
                    .trim_start()
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .trim()
                    .to_owned();
                CommitSummary {
                    id: commit.id.clone(),
                    subject,
                    reason: trailers::reason(&message),
                }
            };
            (snapshot.commits, snapshot.commits_cut) =
                (work.commits.iter().map(summarise).collect(), work.cut);
        }
        Err(error) => snapshot.history_error = Some(describe(error)),
    }
    snapshot
}

fn with_history<'a>(
    workspace: &'a Workspace,
    head: &Head,
    work: &Result<Work>,
) -> (Snapshot, Lister<'a>) {
    let (mut snapshot, mut lister) = (without_scan(workspace, head, work), Lister::new(workspace));
    let commits = work.as_ref().map_or(&[][..], |work| &work.commits);
    match lister
        .committed(commits)
        .and_then(|changes| Ok((changes, upstream(workspace, head)?)))
    {
        Ok(read) => (snapshot.changes, snapshot.upstream) = read,
        Err(error) => snapshot.history_error = Some(describe(&error)),
    }
    (snapshot, lister)
}

pub fn gather(
    workspace: &Workspace,
    scan: &Scan,
    work: &Result<Work>,
    state: &mut State,
) -> Snapshot {
    let (mut snapshot, mut lister) = with_history(workspace, &scan.head, work);
    snapshot.scan_error.clone_from(&scan.error);
    match lister.uncommitted(&scan.dirty) {
        Ok(uncommitted) => snapshot.uncommitted = uncommitted,
        Err(error) => snapshot.scan_error = Some(describe(&error)),
    }
    snapshot.todos = lister.todos();
    snapshot.operation = workspace.repo.operation();
    let stashes = workspace.repo.reflog("refs/stash").unwrap_or_default();
    snapshot.stashes = stashes
        .iter()
        .rev()
        .map(|entry| secrets::mask_generated(&entry.message).into_owned())
        .collect();
    for check in &mut state.checks {
        let currency = scan.currency(workspace, check);
        // Restated against HEAD, the result can be judged in a clone that lacks the older commit.
        if let Some(content) = (currency == Currency::Current)
            .then(|| scan.content(workspace).ok())
            .flatten()
        {
            check.content = content;
        }
        snapshot.currency.push(currency);
    }
    snapshot
}

/// Returns the facts of a stored handoff, as of the commit it was last written at.
pub fn of_stored(workspace: &Workspace, state: &State) -> Snapshot {
    let head = Head {
        branch: state.branch.clone(),
        commit: state.head.clone(),
    };
    let (mut snapshot, _) = with_history(
        workspace,
        &head,
        &history::session_work(workspace, &head, &mut state.session.clone()),
    );
    let then = state.written.as_ref().map(|written| &written.content);
    let change = |(path, key): (&String, &crate::model::Key)| FileChange {
        path: RepoPath::new(path),
        action: if *key == Default::default() {
            Action::Deleted
        } else {
            Action::Modified
        },
        from: None,
        stage: Some(Stage::Unstaged),
        lines: None,
    };
    snapshot.uncommitted = then
        .iter()
        .flat_map(|content| &content.files)
        .map(change)
        .collect();
    let currency = |check: &crate::model::CheckRun| {
        if Some(&check.content) == then {
            Currency::Current
        } else {
            Currency::Unknown
        }
    };
    snapshot.currency = state.checks.iter().map(currency).collect();
    snapshot
}
