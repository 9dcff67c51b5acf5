//! Arguments and output. Only this layer prints, prompts or exits.

mod check;
mod doctor;
mod finalize;
mod generate;
mod hook;
mod install;
mod interview;
mod log;
mod notes;
mod out;
mod remember;
mod resume;
mod run;
mod search;
mod share;
mod show;
mod status;
mod upkeep;

use std::ffi::OsString;
use std::fmt::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::TypedValueParser;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::git::Repo;
use crate::model::{Problem, Severity};
use crate::session::{Notice, Workspace};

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
    /// Show the session so far, the next step and the open decisions
    Status(status::Args),
    /// Print what the next session reads, with drift from the code
    Resume(resume::Args),
    /// Close the session and archive its handoff
    Finalize(finalize::Args),
    /// Add a next step
    Next(notes::Next),
    /// Add an open decision, or say that there are none
    Ask(notes::Ask),
    /// Record a decision, closing the question that it settles
    Decide(notes::Decide),
    /// Tick a step, task or milestone
    Done(notes::Name),
    /// Withdraw any note
    Drop(notes::Name),
    /// Add a note of any kind
    Note(notes::Any),
    /// Open the handoff in git's editor
    Edit,
    /// Run a check and record its result
    Run(run::Args),
    /// Apply the quality gates to this handoff or any other
    Check(check::Args),
    /// Refresh the file now
    Snapshot,
    /// Print a handoff in one of several formats
    Show(show::Args),
    /// List finalized handoffs or drafts
    Log(log::Args),
    /// Bring a stored copy back
    Restore(upkeep::Restore),
    /// Store an insight that outlasts the session
    Remember(remember::Args),
    /// Search lasting memory, the handoff and the archive
    Search(search::Args),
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
}

const GROUPS: [(&str, &[&str]); 7] = [
    ("Start and end a session", &["status", "resume", "finalize"]),
    (
        "Take notes",
        &["next", "ask", "decide", "done", "drop", "note", "edit"],
    ),
    ("Verify", &["run", "check", "snapshot"]),
    ("Look back", &["show", "log", "restore"]),
    ("Lasting memory", &["remember", "search"]),
    ("Hand over", &["push", "pull", "merge"]),
    ("Set up", &["install", "uninstall", "doctor", "generate"]),
];

const EXAMPLES: &str = "  git handoff install
  git handoff next \"Point src/card.tsx:18 at GET /reviews\"
  git handoff ask \"Cache reviews?\" --option Redis --option none
  git handoff decide 1 \"No cache\" --why \"p95 is already 40 ms\"
  git handoff finalize --status \"API done; the card reads mock data\"
  git handoff resume";

/// Returns the parser, with help that groups the commands by purpose.
fn parser() -> clap::Command {
    let command = Cli::command();
    let (bold, mut help) = (
        out::BOLD,
        "{about}\n\n{usage-heading} git handoff [COMMAND]\n".to_owned(),
    );
    for (title, names) in GROUPS {
        let _ = writeln!(help, "\n{bold}{title}:{bold:#}");
        for found in names
            .iter()
            .filter_map(|name| command.find_subcommand(name))
        {
            let _ = writeln!(
                help,
                "  {:<11}{}",
                found.get_name(),
                found.get_about().unwrap_or_default()
            );
        }
    }
    let _ = writeln!(
        help,
        "\n{bold}Examples:{bold:#}\n{EXAMPLES}\n\nWith no command it runs status. For a command's options: git handoff COMMAND -h"
    );
    command.help_template(help)
}

/// Accepts any words, also bytes that are not UTF-8, but not an empty argument.
fn words() -> impl TypedValueParser<Value = String> {
    clap::builder::OsStringValueParser::new().try_map(|raw| {
        Some(raw.to_string_lossy().trim().to_owned())
            .filter(|text| !text.is_empty())
            .ok_or("it is empty")
    })
}

/// How a command ended, short of an error.
enum Outcome {
    Fine,
    Findings,
    /// The exit status of the command that `run` ran.
    Status(u8),
}

impl Outcome {
    fn findings_if(found: bool) -> Self {
        if found {
            Outcome::Findings
        } else {
            Outcome::Fine
        }
    }
}

/// Opens the repository, runs a command in it, and says what the run noticed, also if it failed.
fn in_workspace(command: impl FnOnce(&Workspace) -> Result<Outcome>) -> Result<Outcome> {
    in_workspace_of(Repo::discover()?, command)
}

fn in_workspace_of(
    repo: Repo,
    command: impl FnOnce(&Workspace) -> Result<Outcome>,
) -> Result<Outcome> {
    let workspace = Workspace::open(repo)?;
    let outcome = command(&workspace);
    out::notices(&workspace);
    outcome
}

/// As `in_workspace`, and tells a teammate whose clone has the team's settings and no hooks.
fn in_session(command: impl FnOnce(&Workspace) -> Result<Outcome>) -> Result<Outcome> {
    in_session_of(Repo::discover()?, command)
}

fn in_session_of(
    repo: Repo,
    command: impl FnOnce(&Workspace) -> Result<Outcome>,
) -> Result<Outcome> {
    in_workspace_of(repo, |workspace| {
        let is_off = workspace.settings.enabled == Some(false);
        if workspace.settings.has_team_file && !is_off && !crate::install::is_installed(workspace) {
            workspace.notify(Notice::Other(
                "this project uses git handoff, and its hooks do not run in this clone; run `git handoff install`"
                    .to_owned(),
            ));
        }
        command(workspace)
    })
}

fn dispatch(command: Command) -> Result<Outcome> {
    match command {
        Command::Status(args) => in_session(|workspace| status::run(workspace, &args)),
        Command::Resume(args) => in_session(|workspace| resume::run(workspace, &args)),
        Command::Finalize(args) => in_session(|workspace| finalize::run(workspace, &args)),
        Command::Next(args) => in_session(|workspace| notes::next(workspace, args)),
        Command::Ask(args) => in_session(|workspace| notes::ask(workspace, args)),
        Command::Decide(args) => in_session(|workspace| notes::decide(workspace, args)),
        Command::Done(args) => in_session(|workspace| notes::done(workspace, &args)),
        Command::Drop(args) => in_session(|workspace| notes::drop(workspace, &args)),
        Command::Note(args) => in_session(|workspace| notes::any(workspace, args)),
        Command::Edit => in_session(upkeep::edit),
        Command::Run(args) => in_session(|workspace| run::run(workspace, &args)),
        Command::Check(args) => check::run(&args),
        Command::Snapshot => in_session(upkeep::snapshot),
        Command::Show(args) => show::run(&args),
        Command::Log(args) => in_session(|workspace| log::run(workspace, &args)),
        Command::Restore(args) => in_session(|workspace| upkeep::restore(workspace, &args)),
        Command::Remember(args) => in_session(|workspace| remember::run(workspace, args)),
        Command::Search(args) => in_session(|workspace| search::run(workspace, &args)),
        Command::Push(args) => in_session(|workspace| share::push(workspace, &args)),
        Command::Pull(args) => in_session(|workspace| share::pull(workspace, &args)),
        Command::Merge(args) => in_session(|workspace| share::merge(workspace, &args)),
        Command::Install(args) => install::install(&args),
        Command::Uninstall(args) => install::uninstall(&args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Generate(args) => generate::run(&args),
    }
}

pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    // Hooks skip the parser: it costs time, and its exit status 2 means "block" to a coding agent.
    if arguments.get(1).is_some_and(|first| first == "hook") {
        return hook::main(&arguments[2..]);
    }
    let parsed = parser()
        .try_get_matches_from(arguments)
        .and_then(|matches| Cli::from_arg_matches(&matches));
    let cli = parsed.unwrap_or_else(|error| out::exit_with_usage(&error));
    ExitCode::from(
        match dispatch(cli.command.unwrap_or(Command::Status(cli.status))) {
            Ok(Outcome::Fine) => 0,
            Ok(Outcome::Findings) => 1,
            Ok(Outcome::Status(status)) => status,
            Err(error) => {
                out::error(&error);
                if error
                    .downcast_ref::<Problem>()
                    .is_some_and(|problem| problem.severity == Severity::Refusal)
                {
                    1
                } else {
                    2
                }
            }
        },
    )
}

#[cfg(test)]
mod tests {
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
        assert!(commands.len() > 25);
        for command in commands {
            let parsed = parser().try_get_matches_from(shell_words::split(command).unwrap());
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
