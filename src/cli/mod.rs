//! Arguments and output. Only this layer prints, prompts or exits.

mod check;
mod decide;
mod doctor;
mod finalize;
mod generate;
mod help;
mod hook;
mod install;
mod interview;
mod list;
mod list_rows;
mod log;
mod notes;
mod open;
mod out;
mod outcome;
mod prompt;
mod remember;
mod resume;
mod run;
mod search;
mod share;
mod show;
mod status;
mod trace;
mod upkeep;
mod values;
mod why;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use outcome::Outcome;

/// Keep a session handoff current on every commit, and check it against the code
#[derive(Parser)]
#[command(
    name = "git-handoff",
    bin_name = "git handoff",
    version,
    args_conflicts_with_subcommands = true,
    max_term_width = 100
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    status: status::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Show where you were, and what has changed since
    Resume(resume::Args),
    /// Add a next step
    Next(notes::Next),
    /// Add an open decision, or say that there are none
    Ask(notes::Ask),
    /// Record a decision, closing the question that it settles
    Decide(decide::Args),
    /// Tick a step, task or milestone
    Done(notes::Choice),
    /// Close the session and archive its handoff
    Finalize(finalize::Args),
    /// Show the session so far, the next step and the open decisions
    Status(status::Args),
    /// List the work in flight, in this clone or in all
    List(list::Args),
    /// Show the recorded reasons behind a file or a line
    Why(why::Args),
    /// Search lasting memory and every handoff
    Search(search::Args),
    /// Print a handoff in one of several formats
    Show(show::Args),
    /// List finalized handoffs or drafts
    Log(log::Args),
    /// Add a note of any kind
    Note(notes::Any),
    /// Reword a note, or open the handoff in git's editor
    Edit(upkeep::Edit),
    /// Withdraw any note
    Drop(notes::Dropping),
    /// Store an insight that outlasts the session
    Remember(remember::Args),
    /// Run a check and record its result
    Run(run::Args),
    /// Look for gaps, vague steps and secrets in a handoff
    Check(check::Args),
    /// Send this branch's handoff to a remote
    Push(share::Push),
    /// Fetch this branch's handoff and merge it in
    Pull(share::Pull),
    /// Bring over the open notes of another branch
    Merge(share::Merge),
    /// Install the hooks
    Install(install::Install),
    /// Remove the hooks, keeping your notes
    Uninstall(install::Scope),
    /// Check that the hooks really run
    Doctor(doctor::Args),
    /// Print the man page or shell completions
    Generate(generate::Args),
    /// Refresh the file now
    Snapshot,
    /// Bring a stored copy back
    Restore(upkeep::Restore),
}

fn parser() -> clap::Command {
    help::with_groups(Cli::command())
}

fn dispatch(command: Command) -> Result<Outcome> {
    match command {
        Command::Status(args) => status::run(&args),
        Command::Resume(args) => open::here(|workspace| resume::run(workspace, &args)),
        Command::Finalize(args) => open::here(|workspace| finalize::run(workspace, &args)),
        Command::Next(args) => open::here(|workspace| notes::next(workspace, &args)),
        Command::Ask(args) => open::here(|workspace| notes::ask(workspace, &args)),
        Command::Decide(args) => open::here(|workspace| decide::run(workspace, &args)),
        Command::Done(args) => open::here(|workspace| notes::done(workspace, &args)),
        Command::Drop(args) => open::here(|workspace| notes::drop(workspace, &args)),
        Command::Note(args) => open::here(|workspace| notes::any(workspace, args)),
        Command::Edit(args) => open::here(|workspace| upkeep::edit(workspace, &args)),
        Command::Run(args) => open::here(|workspace| run::run(workspace, &args)),
        Command::Check(args) => check::run(&args),
        Command::Snapshot => open::here(upkeep::snapshot),
        Command::Show(args) => show::run(&args),
        Command::Log(args) => open::here(|workspace| log::run(workspace, &args)),
        Command::Restore(args) => open::here(|workspace| upkeep::restore(workspace, &args)),
        Command::Remember(args) => open::here(|workspace| remember::run(workspace, args)),
        Command::Search(args) => open::here(|workspace| search::run(workspace, &args)),
        Command::Push(args) => open::here(|workspace| share::push(workspace, &args)),
        Command::Pull(args) => open::here(|workspace| share::pull(workspace, &args)),
        Command::Merge(args) => open::here(|workspace| share::merge(workspace, &args)),
        Command::List(args) => list::run(&args),
        Command::Why(args) => open::here(|workspace| why::run(workspace, &args)),
        Command::Install(args) => install::install(&args),
        Command::Uninstall(args) => install::uninstall(&args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Generate(args) => generate::run(&args, parser()),
    }
}

/// Runs the command that the arguments name.
pub fn main() -> ExitCode {
    trace::start();
    let arguments: Vec<OsString> = std::env::args_os().collect();
    // Hooks skip the parser: it costs time, and its exit status 2 means "block" to a coding agent.
    if arguments.get(1).is_some_and(|first| first == "hook") {
        return hook::main(&arguments[2..]);
    }
    // A shell runs this for every prompt, and would feel the parser too.
    if arguments
        .get(1..)
        .is_some_and(|words| words == ["status", "--short"])
    {
        return ExitCode::from(outcome::exit_status(&status::short()));
    }
    let parsed = parser()
        .try_get_matches_from(arguments)
        .and_then(|matches| {
            values::refuse_an_option_among_words(&matches)?;
            Cli::from_arg_matches(&matches)
        });
    let cli = parsed.unwrap_or_else(|error| out::exit_with_usage(&error));
    let result = match cli.command {
        Some(command) => dispatch(command),
        None => status::bare(&cli.status),
    };
    if let Err(error) = &result {
        out::error(error);
    }
    ExitCode::from(outcome::exit_status(&result))
}

#[cfg(test)]
mod tests {
    use super::help::{EXAMPLES, GROUPS};
    use super::*;

    #[test]
    fn the_help_lists_every_command() {
        parser().debug_assert();
        let listed: Vec<_> = GROUPS.iter().flat_map(|group| group.1).copied().collect();
        assert_eq!(
            listed,
            Cli::command()
                .get_subcommands()
                .map(clap::Command::get_name)
                .collect::<Vec<_>>()
        );
    }

    #[test]
    fn every_command_in_the_skill_and_the_help_parses() {
        let text = format!("{}\n{EXAMPLES}", crate::agent::SKILL);
        let pieces = text.lines().flat_map(|line| line.split('`')).map(str::trim);
        let commands: Vec<_> = pieces
            .filter_map(|piece| {
                piece
                    .strip_prefix("git ")
                    .filter(|rest| rest.starts_with("handoff"))
            })
            .collect();
        assert!(commands.len() > 10);
        for command in commands {
            let parsed = parser().try_get_matches_from(
                shell_words::split(command.trim_end_matches(" <<'NOTES'")).unwrap(),
            );
            assert!(parsed.is_ok(), "{command}: {}", parsed.unwrap_err());
        }
    }

    #[test]
    fn the_skill_meets_the_agent_skills_specification() {
        let matter: serde_yaml::Mapping =
            serde_yaml::from_str(crate::agent::SKILL.split("---\n").nth(1).unwrap()).unwrap();
        assert_eq!(
            matter
                .keys()
                .filter_map(|key| key.as_str())
                .collect::<Vec<_>>(),
            ["name", "description", "compatibility"]
        );
        assert_eq!(matter["name"], "handoff");
        assert!(matter["description"].as_str().unwrap().len() <= 1024);
        assert!(crate::agent::SKILL.lines().count() < 120);
    }
}
