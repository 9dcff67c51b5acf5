//! `git handoff install` and `uninstall`

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{Outcome, out};
use crate::agent::settings::{self, Target};
use crate::agent::{CLIENTS, Client};
use crate::git::Repo;
use crate::install::{self, Method, Plan, untrack};
use crate::model::{Audience, DEFAULT_PATH, Problem};
use crate::session::{Intent, Keeping, Notice, Workspace, consent, hooks};

#[derive(clap::Args)]
pub struct Scope {
    /// Include the files that the team commits
    #[arg(long, group = "scope")]
    team: bool,
    /// For this machine, in repositories with .handoff.yml or handoff.enabled (git 2.54 or later)
    #[arg(long, group = "scope")]
    global: bool,
    /// In every clone under a folder
    #[arg(long, value_name = "DIR", group = "scope")]
    recursive: Option<PathBuf>,
    /// A coding agent's hooks and skill; may be repeated
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = PossibleValuesParser::new(CLIENTS.iter().map(|client| client.name)).try_map(|name| Client::named(&name).ok_or("unknown agent")))]
    agent: Vec<&'static Client>,
    /// Only say what would change
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct Install {
    #[command(flatten)]
    scope: Scope,
    /// Hooks in git's configuration (git 2.54 or later) or in files [default: config where it works]
    #[arg(long, conflicts_with = "global", value_parser = PossibleValuesParser::new(["config", "files"]).map(|name| if name == "config" { Method::Config } else { Method::Files }))]
    method: Option<Method>,
    /// Archive a tracked handoff, and go on with a private one
    #[arg(long, conflicts_with_all = ["global", "recursive"])]
    untrack: bool,
}

impl Scope {
    fn target<'a>(&self, workspace: Option<&'a Workspace>) -> Target<'a> {
        let audience = match workspace {
            None => Audience::Machine,
            Some(_) if self.team => Audience::Team,
            Some(_) => Audience::Clone,
        };
        Target {
            workspace,
            audience,
        }
    }

    /// Runs `action` for the machine, for each clone under a folder, or for this repository.
    fn each(&self, action: impl Fn(Option<&Workspace>) -> Result<Outcome>) -> Result<Outcome> {
        let Some(folder) = &self.recursive else {
            return if self.global {
                action(None)
            } else {
                super::in_workspace(|workspace| action(Some(workspace)))
            };
        };
        let clones = out::progress("Looking for clones", || install::clones_under(folder))?;
        let mut any_failed = clones.is_empty();
        if clones.is_empty() {
            out::tell(format!("there is no clone under {}", folder.display()));
        }
        for clone in clones {
            out::labelled(out::BOLD, &clone.display().to_string(), "")?;
            let outcome = Repo::discover_from(&clone)
                .and_then(Workspace::open)
                .and_then(|workspace| action(Some(&workspace)));
            any_failed |= !matches!(outcome.inspect_err(out::error), Ok(Outcome::Fine));
        }
        Ok(Outcome::findings_if(any_failed))
    }

    fn carry_out(
        &self,
        plan: &mut Plan,
        workspace: Option<&Workspace>,
        if_empty: &str,
    ) -> Result<()> {
        let lines = plan.describe(
            workspace.map(|workspace| workspace.repo.root.as_path()),
            !self.dry_run,
        );
        if !self.dry_run {
            plan.apply(workspace)?;
        }
        lines.iter().try_for_each(out::line)?;
        if plan.is_empty() && plan.obstacles.is_empty() {
            out::line(if_empty)?;
        }
        plan.obstacles.dedup();
        for obstacle in &plan.obstacles {
            out::error(&Problem::refusal(&obstacle.cause).hint(&obstacle.fix).into());
        }
        plan.remarks.iter().try_for_each(out::line)
    }
}

pub fn install(args: &Install) -> Result<Outcome> {
    let scope = &args.scope;
    if args.untrack {
        super::in_workspace(|workspace| {
            out::line(
                untrack::untrack(workspace, scope.dry_run)?
                    .unwrap_or_else(|| "No handoff is tracked here.".to_owned()),
            )
            .map(|()| Outcome::Fine)
        })?;
    }
    scope.each(|workspace| {
        let is_first = |workspace: &&Workspace| !args.untrack && workspace.file().is_ok_and(|file| !file.exists());
        if let Some(other) = workspace.filter(is_first).and_then(Workspace::rival) {
            bail!(
                Problem::refusal(format!("{other} looks like a handoff already, so nothing was installed"))
                    .hint(format!("to keep using it, set `path` and install again: git config handoff.path {other}"))
                    .hint(format!("to start another beside it: git config handoff.path {DEFAULT_PATH}"))
            );
        }
        let mut plan = match workspace {
            Some(workspace) => install::plan_install(workspace, scope.team, args.method)?,
            // An agent's hooks need no particular git.
            None => install::plan_global(true)
                .or_else(|error| if scope.agent.is_empty() { Err(error) } else { Ok(Plan::default()) })?,
        };
        for client in &scope.agent {
            settings::plan_install(&scope.target(workspace), client)?.into_iter().for_each(|edit| plan.edit(edit));
            plan.remarks.push(client.approval.to_owned());
        }
        scope.carry_out(&mut plan, workspace, "Already installed; nothing changed.")?;
        if let Some(workspace) = workspace
            && !scope.dry_run
        {
            consent::accept(workspace)?;
        }
        match workspace.filter(|_| !scope.dry_run && (!plan.is_empty() || plan.obstacles.is_empty())) {
            Some(workspace) => first_snapshot(workspace, scope, !plan.is_empty())?,
            None if scope.global => out::line(
                "They act only in repositories with a .handoff.yml, or after `git config handoff.enabled true`.",
            )?,
            None => {}
        }
        Ok(Outcome::findings_if(!plan.obstacles.is_empty()))
    })
}

fn first_snapshot(workspace: &Workspace, scope: &Scope, is_new: bool) -> Result<()> {
    let handoff = out::progress(out::SCANNING, || {
        workspace.read(Intent::Hook {
            committed: false,
            scan: true,
            over: &[],
        })
    })?;
    hooks::mark_seen(workspace, &handoff.snapshot.head);
    let path = workspace.path.clone();
    match handoff.keeping {
        Keeping::Private => untrack::overwrite_warning(workspace)?
            .into_iter()
            .for_each(out::warn),
        // After `--untrack` it is tracked only until the next commit, as was just said.
        Keeping::Tracked if !workspace.repo.in_index(&workspace.settings.path)? => {}
        Keeping::Tracked => workspace.notify(Notice::Tracked { path }),
        Keeping::Exposed => workspace.notify(Notice::Exposed { path }),
    }
    out::notices(workspace);
    if !is_new || scope.recursive.is_some() {
        return Ok(());
    }
    if scope.team {
        out::line("Commit the new and edited files in the work tree to share the set-up.")?;
    }
    if handoff.keeping == Keeping::Private {
        out::line(format!(
            "{} is refreshed on every commit. It is private to this clone: git ignores it.",
            workspace.path
        ))?;
    }
    out::line(
        "\nTry:\n  git handoff next \"the first thing to do next time\"\n  git handoff ask \"a decision that is still open\"\n  git handoff finalize",
    )
}

pub fn uninstall(scope: &Scope) -> Result<Outcome> {
    scope.each(|workspace| {
        let (mut plan, clients) = match workspace {
            _ if !scope.agent.is_empty() => (Plan::default(), scope.agent.clone()),
            Some(workspace) => (
                install::plan_uninstall(workspace, scope.team)?,
                CLIENTS.iter().collect(),
            ),
            None => (install::plan_global(false)?, CLIENTS.iter().collect()),
        };
        settings::plan_uninstall(&scope.target(workspace), &clients)?
            .into_iter()
            .for_each(|edit| plan.edit(edit));
        if let Some(workspace) = workspace.filter(|_| scope.agent.is_empty()) {
            install::plan_handoff_removal(workspace, &mut plan)?;
        }
        scope
            .carry_out(&mut plan, workspace, "Nothing was installed.")
            .map(|()| Outcome::Fine)
    })
}
