//! `git handoff run`

use std::ffi::OsString;
use std::io::ErrorKind;

use anyhow::Result;

use super::{Outcome, out};
use crate::model::{Language, Problem};
use crate::render::check_line;
use crate::session::{Workspace, run};

#[derive(clap::Args)]
pub struct Args {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    command: Vec<OsString>,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    let check = match run::execute(
        workspace,
        &args.command,
        [&mut std::io::stdout(), &mut std::io::stderr()],
    ) {
        Ok(check) => check,
        Err(error) => {
            let problem = Problem::trouble(format!(
                "cannot run {}: {error}",
                args.command[0].to_string_lossy()
            ));
            out::error(
                &problem
                    .hint("give the program and each argument separately; for shell syntax use `run -- sh -c '…'`")
                    .into(),
            );
            // As a shell would answer.
            return Ok(Outcome::Status(if error.kind() == ErrorKind::NotFound {
                127
            } else {
                126
            }));
        }
    };
    match run::record(workspace, &check) {
        Ok(handoff) => handoff
            .snapshot
            .currency
            .last()
            .into_iter()
            .for_each(|currency| out::tell(check_line(&check, currency, Language::ENGLISH))),
        Err(error) => out::warn(format!("the result was not recorded: {error:#}")),
    }
    Ok(Outcome::Status(u8::try_from(check.exit).unwrap_or(1)))
}
