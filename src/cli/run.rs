//! `git handoff run`

use std::ffi::OsString;
use std::io::ErrorKind;

use anyhow::Result;

use super::out;
use super::outcome::Outcome;
use crate::model::{Language, Problem};
use crate::render::check_line;
use crate::run;
use crate::workspace::Workspace;

/// The arguments of `run`.
#[derive(clap::Args)]
pub struct Args {
    /// The program and its arguments [default: the last check that was run in this clone]
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    command: Vec<OsString>,
}

/// Runs a command and records its result as a check.
pub fn run(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    let mut command = args.command.clone();
    if command.is_empty() {
        command = run::prepare_to_repeat(workspace)?;
        let words = command.iter().map(|word| word.to_string_lossy());
        out::tell(format!("running {}", shell_words::join(words)));
    }
    let outputs = run::Outputs {
        stdout: &mut std::io::stdout(),
        stderr: &mut std::io::stderr(),
    };
    let check = match run::execute(workspace, &command, outputs) {
        Ok(check) => check,
        Err(error) => {
            let problem = Problem::trouble(format!(
                "cannot run {}: {error}",
                command[0].to_string_lossy()
            ))
            .hint(
                "give the program and each argument separately; for \
                 shell syntax use `run -- sh -c '…'`",
            );
            out::error(&problem.into());
            // As a shell would answer.
            let status = if error.kind() == ErrorKind::NotFound {
                127
            } else {
                126
            };
            return Ok(Outcome::Status(status));
        }
    };
    match run::record(workspace, &check) {
        Ok(handoff) => {
            if let Some(freshness) = handoff.snapshot.freshness.last() {
                out::tell(check_line(&check, freshness, Language::ENGLISH));
            }
        }
        Err(error) => out::warn(format!("the result was not recorded: {error:#}")),
    }
    Ok(Outcome::Status(u8::try_from(check.exit).unwrap_or(1)))
}
