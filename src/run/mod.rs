//! Runs a check, passes its output on, and records the result with the content it ran on.

mod environment;
pub mod interrupts;
mod relay;
mod runners;
mod streams;

use std::ffi::OsString;
use std::io;
use std::path::{MAIN_SEPARATOR, Path};
use std::process::Command;

use anyhow::{Result, bail};

pub use relay::Outputs;

use crate::facts::worktree::Scan;
use crate::handoffs::Handoff;
use crate::model::text::generated_line;
use crate::model::{CheckRun, Problem, now};
use crate::secrets;
use crate::store::Invocation;
use crate::workspace::Workspace;

/// Runs the command in the current folder.
pub fn execute(
    workspace: &Workspace,
    command: &[OsString],
    outputs: Outputs<'_>,
) -> io::Result<CheckRun> {
    let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let words: Vec<_> = command
        .iter()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let secrets = environment::secrets_for(&workspace.repo, &words);
    let mut check = CheckRun {
        command: spell(workspace, &words, &secrets)?,
        ..CheckRun::default()
    };
    check.unscanned = fingerprint(workspace, &mut check).is_err();
    check.at = now();

    // Windows itself tries only `.exe`, and `npm` is `npm.cmd`.
    #[cfg(windows)]
    let program = which::which(program).unwrap_or_else(|_| program.into());
    let mut interrupts = interrupts::Watch::start()?;
    let mut process = Command::new(program);
    process.args(arguments);
    let (mut child, readers) = streams::spawn(process)?;
    remember(workspace, command, &words, &secrets);
    let digest = relay::until_the_end(&mut child, readers, outputs, &secrets, &mut interrupts)?;
    let status = child.wait()?;
    interrupts.pass_on(&mut child);

    check.exit = status
        .code()
        .unwrap_or_else(|| 128 + interrupts::signal_of(status));
    check.interrupted = interrupts.seen;
    if check.exit != 0 && !check.interrupted {
        // The path to this clone is no use to a reader in another, and is not theirs to know.
        let root = format!("{}{MAIN_SEPARATOR}", workspace.repo.root.display());
        check.errors = digest
            .errors()
            .iter()
            .map(|error| error.replace(&root, ""))
            .collect();
        check.errors_are_reported = digest.has_reported_errors();
        check.more_failed = digest.more_failed();
        check.failed_tests = digest.failed_tests().to_vec();
    }
    Ok(check)
}

/// Branches whose last check is remembered.
const MAX_REPEATABLE: usize = 20;

/// Keeps a command for `run` to repeat. One with a secret in it is not kept, and nothing older runs in its place.
fn remember(workspace: &Workspace, command: &[OsString], words: &[String], secrets: &[String]) {
    let line = words.join(" ");
    let is_fit = command.iter().all(|word| word.to_str().is_some())
        && secrets::mask_generated(&secrets::mask_values(&line, secrets)) == line;
    let here = std::env::current_dir().unwrap_or_default();
    let folder = here
        .strip_prefix(&workspace.repo.root)
        .ok()
        .and_then(Path::to_str);
    let branch = workspace.repo.head().unwrap_or_default().branch;
    let invocation = folder.filter(|_| is_fit).map(|folder| Invocation {
        branch,
        folder: folder.to_owned(),
        words: words.to_vec(),
    });
    // Where the git directory is read-only, the command must be given each time.
    let _ = workspace.store.update_clone_state(|state| {
        let checks = &mut state.last_checks;
        checks.retain(|old| {
            invocation
                .as_ref()
                .is_some_and(|new| new.branch != old.branch)
        });
        checks.drain(..checks.len().saturating_sub(MAX_REPEATABLE - 1));
        checks.extend(invocation);
    });
}

/// Goes to the folder of the last check that was run on this branch, or else in this clone, and returns its command.
/// The handoff's own list is never used: it may have come from anyone.
pub fn prepare_to_repeat(workspace: &Workspace) -> Result<Vec<OsString>> {
    let way_out = "name it: git handoff run -- COMMAND";
    let branch = workspace.repo.head()?.branch;
    let mut checks = workspace.store.clone_state().last_checks;
    checks.sort_by_key(|check| check.branch == branch);
    let Some(last) = checks.pop() else {
        bail!(
            Problem::trouble("no check that was run in this clone can be repeated").hint(way_out)
        );
    };
    if let Err(error) = std::env::set_current_dir(workspace.repo.root.join(&last.folder)) {
        bail!(
            Problem::trouble(format!("the last check ran in {}: {error}", last.folder))
                .hint(way_out)
        );
    }
    Ok(last.words.into_iter().map(OsString::from).collect())
}

fn fingerprint(workspace: &Workspace, check: &mut CheckRun) -> Result<()> {
    let project = workspace.project();
    let scan = Scan::take(project, &project.repo.head()?);
    check.content = scan.content(project)?;
    check.hidden_edits = scan.hidden_edits(project)?;
    Ok(())
}

/// Returns the command as it could be typed at the top of the work tree.
fn spell(workspace: &Workspace, words: &[String], secrets: &[String]) -> io::Result<String> {
    let mut line = shell_words::join(words.iter().map(|word| secrets::mask_values(word, secrets)));
    if let Ok(folder) = std::env::current_dir()?.strip_prefix(&workspace.repo.root)
        && !folder.as_os_str().is_empty()
    {
        line = format!(
            "cd {} && {line}",
            shell_words::quote(&folder.to_string_lossy().replace(MAIN_SEPARATOR, "/"))
        );
    }
    Ok(generated_line(&line, 300))
}

/// Writes a result into the handoff.
pub fn record(workspace: &Workspace, check: &CheckRun) -> Result<Handoff> {
    let saved = workspace.edit(|draft| {
        draft.record_check(check.clone());
        Ok(())
    })?;
    Ok(saved.handoff)
}
