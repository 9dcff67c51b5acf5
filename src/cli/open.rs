//! Opens the workspace for a command, and afterwards says what the run noticed, also if it failed.

use std::io::IsTerminal;

use anyhow::Result;

use super::out;
use super::outcome::Outcome;
use crate::git::{self, Repo};
use crate::workspace::{Caller, Workspace};
use crate::{install, why};

/// Runs a command that sets the repository up.
pub fn for_set_up(
    repo: Repo,
    command: impl FnOnce(&Workspace) -> Result<Outcome>,
) -> Result<Outcome> {
    let workspace = Workspace::open(repo, Caller::Command)?;
    let outcome = command(&workspace);
    workspace.remember_clone();
    out::notices(&workspace);
    outcome
}

/// Runs any other command, with a word to a teammate who has not set it up.
pub fn for_work(
    repo: Repo,
    command: impl FnOnce(&Workspace) -> Result<Outcome>,
) -> Result<Outcome> {
    for_set_up(repo, |workspace| {
        // A job never wants hooks. Whoever has installed them must hear that they have stopped, also through an agent.
        if std::io::stderr().is_terminal() || workspace.store.expects_hooks() {
            install::mention_if_missing(workspace)?;
        }
        let reasons = workspace.store.last_change_of_reasons();
        let outcome = command(workspace);
        // So that no hook has to wait for the index. One that cannot be built now is built when it is needed.
        if workspace.store.last_change_of_reasons() != reasons {
            let _ = why::Index::open(workspace);
        }
        // Afterwards, since the command may have made the files. What it did must not be called a failure over this.
        install::out_of_reach::after_a_command(workspace);
        let _ = install::exposure::mention(workspace);
        outcome
    })
}

/// As `for_work`, in the repository of the current folder.
pub fn here(command: impl FnOnce(&Workspace) -> Result<Outcome>) -> Result<Outcome> {
    for_work(Repo::discover()?, command)
}

/// Returns the repository of the current folder, or `None` outside any.
pub fn repository_if_any() -> Result<Option<Repo>> {
    match Repo::discover() {
        Err(error) if error.to_string() == git::NO_REPOSITORY => Ok(None),
        found => found.map(Some),
    }
}
