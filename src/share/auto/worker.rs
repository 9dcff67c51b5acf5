//! Sends or fetches the notes. It changes the store alone; the usual refresh brings that into the file.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::errand::{Errand, Task};
use crate::git::{Repo, Verify};
use crate::model::text::{generated_line, one_line};
use crate::session::hooks::{Pushed, background};
use crate::session::shared::Shared;
use crate::session::{Desk, Notice, Visibility, Workspace};
use crate::share::fetch_all;
use crate::share::push::{self, Occasion, PushOptions};
use crate::share::remote::Remote;

/// For each call to the remote.
const DEADLINE: Duration = Duration::from_secs(20);
/// The worker stops this long after git has ended, whatever it is doing.
pub const TIME_LIMIT: Duration = Duration::from_secs(300);

/// Waits for git, calls `begin`, and does the errand. Tells whether all went well; what did not is kept for the next command.
pub fn run(errand: &str, begin: impl FnOnce()) -> Result<bool> {
    let errand: Errand = serde_json::from_str(errand)?;
    match &errand.after {
        Some(git) => git.wait(),
        None => std::thread::sleep(Duration::from_secs(3)),
    }
    begin();
    // Opened only now, to see the refs and settings that git has just written.
    let workspace = Workspace::open(Repo::discover()?)?;
    let _lock = workspace.store.lock_for_transport()?;
    let remote = errand.remote.as_deref();
    let mut failures = Vec::new();
    match &errand.task {
        Task::Fetch => {
            if let Err(error) = fetch(&workspace, remote) {
                failures.push(format!(
                    "the team's notes were not fetched: {} — git handoff pull --all",
                    cause(&error)
                ));
            }
        }
        Task::Send(branches) => {
            for pushed in branches {
                let Some(branch) = &pushed.branch else {
                    continue;
                };
                let began = Instant::now();
                let Err(error) = send(&workspace, remote, branch, pushed) else {
                    continue;
                };
                failures.push(format!(
                    "the notes of {} were not sent: {} — git handoff push --branch {}",
                    one_line(branch, 60),
                    cause(&error),
                    shell_words::quote(branch)
                ));
                // A remote that is away would cost each further branch the whole deadline.
                if began.elapsed() >= DEADLINE {
                    break;
                }
            }
        }
    }
    let is_fine = failures.is_empty();
    for failure in failures {
        workspace.notify(Notice::Other(failure));
    }
    workspace.keep_notices();
    workspace.worktree().request_catch_up()?;
    background::run(&workspace)?;
    Ok(is_fine)
}

fn cause(error: &anyhow::Error) -> String {
    generated_line(&error.to_string(), 300)
}

fn fetch(workspace: &Workspace, remote: Option<&str>) -> Result<()> {
    let survey = fetch_all::fetch(workspace, remote, Some(DEADLINE))?;
    // A tracked handoff comes with the commits.
    if let Some(branch) = workspace.repo.head()?.branch
        && workspace.visibility()? == Visibility::Private
    {
        survey.merge_into(Desk::in_the_store(workspace, &branch)?)?;
    }
    Ok(())
}

fn send(workspace: &Workspace, remote: Option<&str>, branch: &str, pushed: &Pushed) -> Result<()> {
    let desk = Desk::in_the_store(workspace, branch)?;
    let handoff = desk.read()?;
    let has_nothing_to_say = handoff.document.is_blank() && Shared::all(&desk.shelf()).is_empty();
    if has_nothing_to_say
        || !has_arrived(
            &Remote::choose(desk.clone(), remote, Some(DEADLINE))?,
            pushed,
        )?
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
    push::push(&desk, &options)?;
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
    let repo = &remote.desk.workspace.repo;
    Ok(found.id == pushed.commit
        || repo.commit(&found.id)?.is_some() && repo.is_ancestor(&pushed.commit, &found.id)?)
}
