//! Sends or fetches the notes. It changes the store alone; the usual refresh brings that into the file.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::job::{SyncJob, Task};
use crate::document::Document;
use crate::git::{Repo, Verify};
use crate::handoffs::shared::Shared;
use crate::hooks::{Pushed, background};
use crate::model::Note;
use crate::model::text::{generated_line, one_line, some_of};
use crate::session::Target;
use crate::share::host::Host;
use crate::share::options::{Occasion, PushOptions};
use crate::share::pull_request;
use crate::share::remote::Remote;
use crate::share::{fetch_all, push};
use crate::workspace::{Caller, Notice, Visibility, Workspace};

/// For each call to the remote.
const DEADLINE: Duration = Duration::from_secs(20);
/// The worker stops this long after git has ended, whatever it is doing.
pub const TIME_LIMIT: Duration = Duration::from_secs(300);

/// Waits for git, calls `begin`, and does the job. Tells whether all went well; what did not is kept for the next command.
pub fn run(job: &str, begin: impl FnOnce()) -> Result<bool> {
    let job: SyncJob = serde_json::from_str(job)?;
    match &job.after {
        Some(git) => git.wait(),
        None if matches!(job.task, Task::Look) => {}
        None => std::thread::sleep(Duration::from_secs(3)),
    }
    begin();
    // Opened only now, to see the refs and settings that git has just written.
    let workspace = Workspace::open(Repo::discover()?, Caller::Hook)?;
    let remote = job.remote.as_deref();
    let failures = match (workspace.store.lock_for_transport(), &job.task) {
        (Err(error), _) => vec![format!("notes were not synced: {}", cause(&error))],
        (Ok(_lock), Task::Send(branches)) => send_each(&workspace, remote, branches),
        (Ok(_lock), Task::Fetch | Task::Look) => {
            Vec::from_iter(fetch(&workspace, remote, &job.task).err().map(|error| {
                format!(
                    "the team's notes were not fetched: {} — git handoff pull --all",
                    cause(&error)
                )
            }))
        }
    };
    let is_fine = failures.is_empty();
    report(&workspace, failures);
    if !matches!(job.task, Task::Look) {
        workspace.worktree().request_catch_up()?;
        background::run(&workspace)?;
    }
    Ok(is_fine)
}

/// Keeps for the next command that the worker is being stopped.
pub fn report_timeout() -> Result<()> {
    let failure = format!(
        "syncing notes took over {} minutes, and was stopped — git handoff push, git handoff pull --all",
        TIME_LIMIT.as_secs() / 60
    );
    report(
        &Workspace::open(Repo::discover()?, Caller::Hook)?,
        vec![failure],
    );
    Ok(())
}

fn report(workspace: &Workspace, failures: Vec<String>) {
    for failure in failures {
        workspace.notify(Notice::Other(failure));
    }
    workspace.keep_notices();
}

/// The command that the report names gives the rest, and the way out.
fn cause(error: &anyhow::Error) -> String {
    let message = error.to_string();
    let first = message.lines().next().unwrap_or_default();
    generated_line(first.trim_end_matches(':'), 300)
}

fn fetch(workspace: &Workspace, remote: Option<&str>, task: &Task) -> Result<()> {
    let survey = fetch_all::fetch(workspace, remote, Some(DEADLINE))?;
    // A tracked handoff comes with the commits.
    if let Some(branch) = workspace.repo.head()?.branch
        && matches!(task, Task::Fetch)
        && workspace.visibility()? == Visibility::Private
        && remote.is_none_or(|remote| is_home_of(&workspace.repo, &branch, remote))
    {
        survey.merge_into(Target::in_the_store(workspace, &branch)?)?;
    }
    Ok(())
}

/// Whoever pulls from a contributor's fork has not asked for that person's notes in their own file.
fn is_home_of(repo: &Repo, branch: &str, remote: &str) -> bool {
    repo.config().get(&format!("branch.{branch}.remote")) == Some(remote)
        || Host::choose(repo, branch, None, None).is_ok_and(|host| host.name == remote)
}

/// Returns what failed.
fn send_each(workspace: &Workspace, remote: Option<&str>, branches: &[Pushed]) -> Vec<String> {
    let mut failures = Vec::new();
    for (index, pushed) in branches.iter().enumerate() {
        let Some(branch) = &pushed.branch else {
            continue;
        };
        let began = Instant::now();
        let Err(error) = send(workspace, remote, branch, pushed) else {
            continue;
        };
        failures.push(format!(
            "the notes of {} were not sent: {} — git handoff push --branch {}",
            one_line(branch, 60),
            cause(&error),
            shell_words::quote(branch)
        ));
        // A remote that is away would cost each further branch the whole deadline.
        let rest = &branches[index + 1..];
        if began.elapsed() >= DEADLINE && !rest.is_empty() {
            let names: Vec<_> = rest
                .iter()
                .filter_map(|pushed| pushed.branch.clone())
                .collect();
            failures.push(format!("nor were those of {}", some_of(&names, 5)));
            break;
        }
    }
    failures
}

fn send(workspace: &Workspace, remote: Option<&str>, branch: &str, pushed: &Pushed) -> Result<()> {
    let target = Target::in_the_store(workspace, branch)?;
    let handoff = target.read()?;
    let has_nothing_to_say =
        has_no_own_words(&handoff.document) && Shared::all(&target.dir()).is_empty();
    // Code that is pushed to a second remote, such as a public mirror, takes no notes with it.
    let Ok(home) = Remote::choose(target.clone(), None, Some(DEADLINE)) else {
        return Ok(());
    };
    if has_nothing_to_say
        || remote.is_some_and(|remote| remote != home.host.name)
        || target.dir().withheld().is_some()
        || !has_arrived(&home, pushed)?
    {
        return Ok(());
    }
    let options = PushOptions {
        remote,
        with_work: false,
        verify: Verify::SkipHooks,
        occasion: Occasion::Automatic,
        deadline: Some(DEADLINE),
    };
    push::push(&target, &options)?;
    if let Err(error) = pull_request::follow(&target, &options) {
        workspace.notify(Notice::Other(format!(
            "the comment on the pull request was not updated: {error}"
        )));
    }
    Ok(())
}

/// The hook ran before the push, which the remote or another hook may have refused.
fn has_arrived(remote: &Remote<'_>, pushed: &Pushed) -> Result<bool> {
    let target = pushed
        .target
        .clone()
        .unwrap_or_else(|| format!("refs/heads/{}", remote.branch()));
    let refs = remote.host.list(&[&remote.host.address, &target])?;
    let Some(found) = refs.iter().find(|found| found.name == target) else {
        return Ok(false);
    };
    let repo = &remote.target.workspace.repo;
    Ok(found.id == pushed.commit
        || repo.commit(&found.id)?.is_some() && repo.is_ancestor(&pushed.commit, &found.id)?)
}

fn has_no_own_words(document: &Document) -> bool {
    let is_inherited = |note: &Note| note.home().is_some();
    document.is_blank()
        || document.notes().all(is_inherited) && document.passages().next().is_none()
}
