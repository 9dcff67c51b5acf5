//! Runs a check, passes its output on, and records the result with the content it ran on.

mod environment;
pub mod interrupts;
mod relay;
mod runners;

use std::ffi::OsString;
use std::io;
use std::path::MAIN_SEPARATOR;
use std::process::{Command, Stdio};

use anyhow::Result;

pub use relay::Outputs;

use crate::facts::worktree::Scan;
use crate::handoffs::Handoff;
use crate::model::text::generated_line;
use crate::model::{CheckRun, now};
use crate::secrets;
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
    let mut child = Command::new(program)
        .args(arguments)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let digest = relay::until_the_end(&mut child, outputs, &secrets, &mut interrupts)?;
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
