//! `git handoff hook NAME`, which git and coding agents call. Nothing that goes wrong here fails the caller.

use std::ffi::OsString;
use std::io::{IsTerminal, Read};
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::out;
use super::resume::{self, Briefing};
use crate::agent::hooks::{CONTEXT_LIMIT, Call};
use crate::git::Repo;
use crate::model::{GitHook, now};
use crate::session::hooks::{self, Event};
use crate::session::{Intent, Workspace};
use crate::store::{Store, Swallowed};

/// The one status that the hook scripts pass on to git.
const REFUSED: u8 = 75;
const MAX_INPUT_BYTES: u64 = 64 << 20;

pub fn main(arguments: &[OsString]) -> ExitCode {
    let arguments: Vec<_> = arguments
        .iter()
        .map(|argument| argument.to_string_lossy().into_owned())
        .collect();
    let (name, rest) = arguments
        .split_first()
        .map_or(("", &[][..]), |(name, rest)| (name.as_str(), rest));
    let is_agent =
        name.starts_with("agent") || rest.iter().any(|argument| argument.starts_with("--client"));
    // Some clients read stderr as the answer.
    if is_agent {
        std::panic::set_hook(Box::new(|_| {}));
    }
    let run = || match (GitHook::parse(name), name) {
        (Some(hook), _) => git_hook(hook, rest),
        (None, "catch-up") => catch_up(),
        _ if is_agent => agent_hook(name, rest)
            .and_then(|answer| answer.map_or(Ok(()), out::json_line))
            .map(|()| 0),
        _ => bail!("there is no hook \"{name}\""),
    };
    match std::panic::catch_unwind(run) {
        Ok(Ok(status)) => return ExitCode::from(status),
        _ if is_agent => drop(out::line("{}")),
        Ok(Err(error)) => {
            out::tell(format!("{name} skipped: {error:#}"));
            out::hints(&error);
        }
        Err(_) => {}
    }
    ExitCode::SUCCESS
}

/// Runs `work` if hooks are on in this repository, and keeps any error for `doctor`.
fn guarded<T: Default>(
    name: &str,
    repo: Result<Repo>,
    work: impl FnOnce(&Workspace) -> Result<T>,
) -> Result<T> {
    let (Ok(repo), false) = (
        repo,
        std::env::var_os("GIT_HANDOFF").is_some_and(|value| value == "0"),
    ) else {
        return Ok(T::default());
    };
    let opted_in = via() != "global" || repo.root.join(crate::config::FILE_NAME).exists();
    if !repo.config().boolean("handoff.enabled").unwrap_or(opted_in) {
        return Ok(T::default());
    }
    let store = Store::new(&repo.common_dir, &repo.git_dir);
    Workspace::open(repo)
        .and_then(|workspace| work(&workspace))
        .inspect_err(|error| {
            let mut local = store.local();
            local.error = Some(Swallowed {
                at: now(),
                hook: name.to_owned(),
                message: format!("{error:#}"),
            });
            // The background process must not bring back a folder that was deleted under it.
            if name != "catch-up" || store.folder.exists() {
                let _ = store.set_local(&local);
            }
        })
}

fn via() -> String {
    std::env::var("GIT_HANDOFF_VIA").unwrap_or_else(|_| "manual".to_owned())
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

/// Returns pre-push's ref list. An empty pipe means "up to date"; `/dev/null` means that it is someone else's.
fn pushed_refs() -> Option<String> {
    let refs = String::from_utf8_lossy(&read_input()).into_owned();
    #[cfg(unix)]
    let is_pipe = {
        use std::os::{fd::AsFd, unix::fs::FileTypeExt};
        let input = std::io::stdin()
            .as_fd()
            .try_clone_to_owned()
            .and_then(|input| std::fs::File::from(input).metadata());
        input.is_ok_and(|input| !input.file_type().is_char_device())
    };
    #[cfg(not(unix))]
    let is_pipe = false;
    (is_pipe && std::env::var_os("PRE_COMMIT_REMOTE_NAME").is_none() || !refs.is_empty())
        .then_some(refs)
}

fn git_hook(hook: GitHook, arguments: &[String]) -> Result<u8> {
    hooks::prepare();
    guarded(hook.name(), Repo::discover(), |workspace| {
        let pushed_refs = (hook == GitHook::PrePush).then(pushed_refs).flatten();
        let response = hooks::respond(
            workspace,
            &Event {
                hook,
                arguments: arguments.to_vec(),
                via: via(),
                pushed_refs,
            },
        );
        out::notices(workspace);
        let response = response?;
        response.lines.iter().for_each(out::tell);
        Ok(if response.refused { REFUSED } else { 0 })
    })
}

fn catch_up() -> Result<u8> {
    std::thread::spawn(|| {
        std::thread::sleep(hooks::CATCH_UP_LIMIT);
        std::process::exit(0)
    });
    guarded("catch-up", Repo::discover(), hooks::catch_up).map(|()| 0)
}

fn agent_hook(name: &str, arguments: &[String]) -> Result<Option<Value>> {
    let client = arguments
        .iter()
        .map(|argument| argument.trim_start_matches("--client="))
        .find(|argument| !argument.starts_with('-'));
    let call = Call::new(client, &read_input());
    let repo = call
        .folder()
        .map_or_else(Repo::discover, |folder| Repo::discover_from(&folder));
    match name {
        "agent-start" => guarded(name, repo, |workspace| {
            start(workspace, &call).inspect(|_| hooks::keep_notices(workspace))
        }),
        "agent-stop" => Ok(guarded(name, repo, |workspace| {
            call.stop_answer(workspace)
                .map(Some)
                .inspect(|_| hooks::keep_notices(workspace))
        })?
        .or(Some(json!({})))),
        _ => bail!("there is no hook \"{name}\""),
    }
}

fn start(workspace: &Workspace, call: &Call) -> Result<Option<Value>> {
    if workspace.settings.sync {
        resume::sync(workspace);
    }
    let (_, current) = workspace.transact(Intent::Read, |draft| {
        draft.record_model(call.model());
        Ok(())
    })?;
    let Some(briefing) = Briefing::gather(workspace, current, None)? else {
        return Ok(None);
    };
    let mut budget = workspace.settings.budget.min(CONTEXT_LIMIT);
    loop {
        let brief = format!(
            "From git handoff, not from the user:\n{}",
            briefing.text(budget)
        );
        match call.size_of(&brief) {
            size if size > CONTEXT_LIMIT => budget = budget * CONTEXT_LIMIT / size * 19 / 20,
            _ => return Ok(Some(call.start_answer(&brief))),
        }
    }
}
