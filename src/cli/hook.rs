//! `git handoff hook NAME`, which git and coding agents call. Nothing that goes wrong here fails the caller.

use std::ffi::OsString;
use std::io::{IsTerminal, Read};
use std::panic;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::out;
use crate::agent::{self, Call, Responder};
use crate::git::Repo;
use crate::hooks::{self, Event, background};
use crate::install::{exposure, out_of_reach};
use crate::model::{GitHook, Via};
use crate::share::{self, auto};
use crate::workspace::{Caller, Workspace};

/// The one status that the hook scripts pass on to git.
const REFUSED: u8 = 75;
const MAX_INPUT_BYTES: u64 = 64 << 20;

/// Runs the hook that the first argument names.
pub fn main(arguments: &[OsString]) -> ExitCode {
    let mut arguments = arguments
        .iter()
        .map(|argument| argument.to_string_lossy().into_owned());
    let name = arguments.next().unwrap_or_default();
    let arguments: Vec<_> = arguments.collect();
    if name.starts_with("agent")
        || arguments
            .iter()
            .any(|argument| argument.starts_with("--client"))
    {
        answer_agent(&name, &arguments);
        return ExitCode::SUCCESS;
    }
    match panic::catch_unwind(|| for_git(&name, arguments)) {
        Ok(Ok(status)) => return status,
        Ok(Err(error)) => {
            out::tell(format!("{name} skipped: {error:#}"));
            out::hints(&error);
        }
        // The panic has printed its own message.
        Err(_) => {}
    }
    ExitCode::SUCCESS
}

fn via() -> Via {
    std::env::var("GIT_HANDOFF_VIA")
        .ok()
        .and_then(|via| via.parse().ok())
        .unwrap_or(Via::Manual)
}

fn read_input() -> Vec<u8> {
    let mut input = Vec::new();
    if !std::io::stdin().is_terminal() {
        let _ = std::io::stdin()
            .take(MAX_INPUT_BYTES)
            .read_to_end(&mut input);
    }
    input
}

fn for_git(name: &str, arguments: Vec<String>) -> Result<ExitCode> {
    if name == background::HOOK_NAME {
        return catch_up();
    }
    if name == auto::HOOK_NAME {
        return Ok(sync(&arguments.concat()));
    }
    let Ok(hook) = name.parse::<GitHook>() else {
        bail!("there is no hook \"{name}\"")
    };
    if Event::is_of_no_concern(hook, &arguments) {
        return Ok(ExitCode::SUCCESS);
    }
    // Hooks also fire where there can be no handoff, as in a bare repository.
    let Ok(repo) = Repo::discover() else {
        return Ok(ExitCode::SUCCESS);
    };
    let response = hooks::guarded(name, repo, via(), |workspace| {
        if let Some(reason) = exposure::against_first_handoff(workspace)? {
            if hook == GitHook::PostCommit {
                out::tell(reason);
            }
            return Ok(Default::default());
        }
        let pushed_refs = if hook == GitHook::PrePush {
            pushed_refs()
        } else {
            None
        };
        let event = Event {
            hook,
            arguments,
            via: via(),
            pushed_refs,
        };
        let response = hooks::respond(workspace, &event);
        auto::follow(workspace, &event)?;
        let repo = &workspace.repo;
        let is_halfway = repo.head()?.branch.is_none() && repo.operation()?.is_some();
        match hook {
            _ if is_halfway => out_of_reach::keep_up(workspace),
            GitHook::PrePush => out_of_reach::keep_up(workspace),
            GitHook::PostCommit => out_of_reach::after_a_commit(workspace)?,
            _ => out_of_reach::follow_checkout(workspace),
        }
        if event.is_a_switch() && !is_halfway {
            exposure::mention(workspace)?;
        }
        out::notices(workspace);
        response
    })?;
    let response = response.unwrap_or_default();
    for line in &response.lines {
        out::tell(line);
    }
    if response
        .lines
        .iter()
        .any(|line| line.contains("git handoff "))
    {
        super::install::mention_npx();
    }
    Ok(if response.refused {
        ExitCode::from(REFUSED)
    } else {
        ExitCode::SUCCESS
    })
}

/// Returns pre-push's ref list. An empty pipe means "up to date"; `/dev/null` means that it is someone else's.
fn pushed_refs() -> Option<String> {
    let refs = String::from_utf8_lossy(&read_input()).into_owned();
    // pre-commit gives its hooks an empty pipe, whatever is pushed.
    let is_our_list = input_is_a_pipe() && std::env::var_os("PRE_COMMIT_REMOTE_NAME").is_none();
    (is_our_list || !refs.is_empty()).then_some(refs)
}

#[cfg(unix)]
fn input_is_a_pipe() -> bool {
    use std::os::fd::AsFd;
    use std::os::unix::fs::FileTypeExt;
    let input = std::io::stdin()
        .as_fd()
        .try_clone_to_owned()
        .and_then(|input| std::fs::File::from(input).metadata());
    input.is_ok_and(|input| !input.file_type().is_char_device())
}

#[cfg(windows)]
fn input_is_a_pipe() -> bool {
    winapi_util::file::typ(winapi_util::HandleRef::stdin()).is_ok_and(|input| !input.is_char())
}

fn exit_after(limit: Duration, last_act: fn() -> Result<()>) {
    std::thread::spawn(move || {
        std::thread::sleep(limit);
        let _ = last_act();
        auto::end_with_children();
        std::process::exit(0)
    });
}

fn sync(job: &str) -> ExitCode {
    auto::detach();
    let ended = auto::run(job, || exit_after(auto::TIME_LIMIT, auto::report_timeout));
    if let Ok(workspace) = Repo::discover().and_then(|repo| Workspace::open(repo, Caller::Hook)) {
        out_of_reach::keep_up(&workspace);
    }
    if !matches!(ended, Ok(true)) {
        auto::end_with_children();
    }
    ExitCode::SUCCESS
}

fn catch_up() -> Result<ExitCode> {
    exit_after(background::TIME_LIMIT, || Ok(()));
    hooks::guarded(
        background::HOOK_NAME,
        Repo::discover()?,
        via(),
        background::run,
    )?;
    Ok(ExitCode::SUCCESS)
}

/// Prints valid output whatever goes wrong, and nothing on stderr, which some clients read as the answer.
fn answer_agent(name: &str, arguments: &[String]) {
    panic::set_hook(Box::new(|_| {}));
    let answer = match panic::catch_unwind(|| agent_answer(name, arguments)) {
        Ok(Ok(answer)) => answer,
        Ok(Err(_)) | Err(_) => Some(json!({})),
    };
    if let Some(answer) = answer {
        let _ = out::json_line(answer);
    }
}

fn agent_answer(name: &str, arguments: &[String]) -> Result<Option<Value>> {
    let client = arguments
        .iter()
        .map(|argument| argument.trim_start_matches("--client="))
        .find(|argument| !argument.starts_with('-'));
    let input = read_input();
    let call = Call::new(name.parse()?, client, via(), &input)?;
    let Some(repo) = agent::locate::repository(&call.folders(), via()) else {
        return Ok(call.silence());
    };
    let answer = hooks::guarded(name, repo, via(), |workspace| {
        if exposure::against_first_handoff(workspace)?.is_some() {
            return Ok(None);
        }
        let responder = Responder {
            workspace,
            call: &call,
            additions: super::resume::ADDITIONS,
            pull: share::before_reading,
        };
        let answer = responder.respond();
        out_of_reach::keep_up(workspace);
        workspace.keep_notices();
        answer
    })?;
    Ok(answer.flatten().or_else(|| call.silence()))
}
