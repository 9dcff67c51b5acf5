//! `git handoff install` and `uninstall`

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::outcome::Outcome;
use super::{open, out, status, values};
use crate::agent::{self, CLIENTS, Client, Destination, setup};
use crate::git::Repo;
use crate::install::{
    self, Method, Plan, Switch, Tense, binary, exposure, private_files, relocate, team_sync,
    untrack,
};
use crate::model::{Audience, DOT_DIR, Problem};
use crate::workspace::{Caller, Workspace, consent};

const SYNC_REMARK: &str = "With handoff.autoSync, `git push` also sends the branch's notes, and a `git pull` that brings commits fetches the team's. \
                           Uncommitted work stays here.";

const CAPTURE_REMARK: &str = "For the next brief, a session's first and last requests and last answer are kept, masked, in the git directory. \
                              They are never committed or pushed. To keep none: git config handoff.capture false";

/// The flags that say where hooks go.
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
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = values::clients())]
    agent: Vec<&'static Client>,
    /// Only say what would change
    #[arg(long)]
    dry_run: bool,
}

/// The arguments of `install`.
#[derive(clap::Args)]
pub struct Install {
    #[command(flatten)]
    scope: Scope,
    /// Hooks in git's configuration (git 2.54 or later) or in files [default: config where it works]
    #[arg(long, conflicts_with = "global", value_parser = values::methods())]
    method: Option<Method>,
    /// Archive a tracked handoff, and go on with a private one
    #[arg(long, conflicts_with_all = ["global", "recursive"])]
    untrack: bool,
    /// Let `git push` send the notes, and `git pull` fetch them
    #[arg(long)]
    sync: bool,
}

impl Scope {
    fn audience(&self) -> Audience {
        if self.global {
            Audience::Machine
        } else if self.team {
            Audience::Team
        } else {
            Audience::Clone
        }
    }

    /// Runs `action` for the machine, for each clone under a folder, or for this repository.
    fn each(&self, action: impl Fn(&Destination<'_>) -> Result<Outcome>) -> Result<Outcome> {
        let audience = self.audience();
        if self.global {
            return action(&Destination {
                workspace: None,
                audience,
            });
        }
        let in_clone = |workspace: &Workspace| {
            action(&Destination {
                workspace: Some(workspace),
                audience,
            })
        };
        match &self.recursive {
            Some(folder) => in_each_clone(folder, in_clone),
            None => open::for_set_up(Repo::discover()?, in_clone),
        }
    }

    /// Applies a plan unless this is a dry run, and says what it changes and what stands in its way.
    fn carry_out(&self, plan: &Plan, workspace: Option<&Workspace>, if_empty: &str) -> Result<()> {
        let tense = if self.dry_run {
            Tense::Would
        } else {
            Tense::Did
        };
        let changes = plan.describe(
            workspace.map(|workspace| workspace.repo.root.as_path()),
            tense,
        );
        if !self.dry_run {
            plan.apply(workspace)?;
        }
        for change in changes {
            out::wrapped(change.to_string())?;
        }
        if plan.is_empty() && plan.obstacles.is_empty() {
            out::line(if_empty)?;
        }
        for obstacle in &plan.obstacles {
            out::error(&Problem::refusal(&obstacle.cause).hint(&obstacle.fix).into());
        }
        for remark in &plan.remarks {
            out::wrapped(remark.to_string())?;
        }
        Ok(())
    }
}

/// One clone's failure is printed, and does not stop the others.
fn in_each_clone(folder: &Path, action: impl Fn(&Workspace) -> Result<Outcome>) -> Result<Outcome> {
    let clones = out::progress("Looking for clones", || install::clones_under(folder))?;
    if clones.is_empty() {
        out::tell(format!("there is no clone under {}", folder.display()));
        return Ok(Outcome::Findings);
    }
    let mut any_failed = false;
    for clone in clones {
        out::labelled(out::BOLD, &clone.display().to_string(), "")?;
        match Repo::discover_from(&clone)
            .and_then(|repo| Workspace::open(repo, Caller::Command))
            .and_then(|workspace| action(&workspace))
        {
            Ok(outcome) => any_failed |= outcome != Outcome::Fine,
            Err(error) => {
                out::error(&error);
                any_failed = true;
            }
        }
    }
    Ok(Outcome::findings_if(any_failed))
}

/// Sets up hooks in each place that the flags name.
pub fn install(args: &Install) -> Result<Outcome> {
    // In a workspace of its own, because it may change the `path` setting.
    if args.untrack {
        open::for_set_up(Repo::discover()?, |workspace| {
            make_private(workspace, &args.scope)
        })?;
    }
    args.scope.each(|destination| {
        let Some(moved) = move_if_harmful(destination, &args.scope)? else {
            return install_at(destination, args, "Already installed; nothing changed.");
        };
        let workspace = Some(&moved);
        install_at(
            &Destination {
                workspace,
                ..*destination
            },
            args,
            "The hooks are installed already.",
        )
    })
}

/// Returns the workspace as it is afterwards, if the private files have moved.
fn move_if_harmful(destination: &Destination<'_>, scope: &Scope) -> Result<Option<Workspace>> {
    let Some(workspace) = destination.workspace else {
        return Ok(None);
    };
    let Some(reason) = relocate::reason(workspace)? else {
        return Ok(None);
    };
    if scope.dry_run {
        out::line(format!(
            "Would move the notes to {DOT_DIR}/, since {reason}."
        ))?;
        return Ok(None);
    }
    relocate::apply(workspace)?;
    out::line(format!("Moved the notes to {DOT_DIR}/, since {reason}."))?;
    let repo = Repo::discover_from(&workspace.repo.root)?;
    Workspace::open(repo, Caller::Command).map(Some)
}

fn make_private(workspace: &Workspace, scope: &Scope) -> Result<Outcome> {
    let Some(untracking) = untrack::prepare(workspace)? else {
        out::line("No handoff is tracked here.")?;
        return Ok(Outcome::Fine);
    };
    let untrack::Untracking {
        old, new, archive, ..
    } = &untracking;
    if scope.dry_run {
        out::line(format!(
            "Would archive {old} as {archive}, and go on in a private {new}."
        ))?;
    } else {
        untracking.apply(workspace)?;
        out::line(format!(
            "Archived {old} as {archive}, and staged that. Commit it; from then on {new} is private."
        ))?;
    }
    Ok(Outcome::Fine)
}

fn install_at(destination: &Destination<'_>, args: &Install, already: &str) -> Result<Outcome> {
    let scope = &args.scope;
    let mut plan = plan_git_hooks(destination, args)?;
    let repo = destination.workspace.map(|workspace| &workspace.repo);
    for client in &scope.agent {
        for edit in setup::plan_install(destination, client)? {
            match repo {
                Some(repo) if scope.team => plan.edit_for_the_team(edit, repo),
                _ => plan.edit(edit),
            }
        }
        plan.remarks.extend(agent::remarks(destination, client));
    }
    let has_hooks = scope.agent.iter().any(|client| client.has_hooks());
    // Whoever has turned it off has said what they want.
    if has_hooks && Switch::Capture.value(repo)? != Some(false) {
        plan.turn_on(Switch::Capture, repo)?;
        plan.remarks.push(CAPTURE_REMARK.to_owned());
    }
    if args.sync {
        plan.turn_on(Switch::AutoSync, repo)?;
        plan.remarks.push(SYNC_REMARK.to_owned());
    }
    if let Some(workspace) = destination.workspace {
        if args.sync && scope.team {
            team_sync::plan(workspace, &mut plan)?;
        } else if !args.sync
            && workspace.settings.team_syncs
            && Switch::AutoSync.value(repo)?.is_none()
        {
            plan.remarks.push("This team syncs its notes with `git push` and `git pull`. To take part: git handoff install --sync".to_owned());
        }
        private_files::plan_listing(workspace, destination.audience, &mut plan)?;
    }
    scope.carry_out(&plan, destination.workspace, already)?;
    match destination.workspace {
        Some(workspace) if !scope.dry_run => start_handoff(workspace, args, &plan)?,
        Some(_) => {}
        None => out::line(
            "The hooks act only in repositories with a .handoff.yml, or after `git config handoff.enabled true`.",
        )?,
    }
    Ok(Outcome::findings_if(!plan.obstacles.is_empty()))
}

fn plan_git_hooks(destination: &Destination<'_>, args: &Install) -> Result<Plan> {
    let Some(workspace) = destination.workspace else {
        // An agent's hooks need no particular git, so they go in alone where git is too old for its own.
        let agents_only = !args.scope.agent.is_empty() && !crate::git::has_config_hooks()?;
        return if agents_only {
            Ok(Plan::default())
        } else {
            install::plan_global()
        };
    };
    if !args.untrack {
        install::refuse_a_rival(workspace)?;
    }
    install::plan_install(workspace, destination.audience, args.method)
}

fn start_handoff(workspace: &Workspace, args: &Install, plan: &Plan) -> Result<()> {
    let scope = &args.scope;
    consent::accept(workspace)?;
    let is_blocked = plan.is_empty() && !plan.obstacles.is_empty();
    if is_blocked {
        return Ok(());
    }
    let first = out::scanning(|| install::first_snapshot(workspace))?;
    install::out_of_reach::keep_up(workspace);
    workspace
        .store
        .update_clone_state(|state| state.is_uninstalled = false)?;
    workspace.remember_clone();
    if let Some(warning) = &first.warning {
        out::warn(warning);
    }
    for exposed in exposure::report(workspace)? {
        let fix = exposed.fix.unwrap_or_default();
        out::warn(format!("{}; {fix}", exposed.detail));
    }
    out::notices(workspace);
    if plan.is_empty() || scope.recursive.is_some() {
        return Ok(());
    }
    if scope.team {
        out::line("Commit the new and edited files in the work tree to share the set-up.")?;
    }
    if first.is_private && plan.obstacles.is_empty() {
        let privacy = if args.sync || workspace.settings.auto_sync {
            "Git ignores it, so it is in no commit."
        } else {
            "It is private to this clone: git ignores it."
        };
        out::wrapped(format!(
            "{} is refreshed on every commit. {privacy}",
            workspace.path
        ))?;
    }
    if let Some(document) = &first.adopted {
        out::line(format!("\nThis is how {} was read:", workspace.path))?;
        return status::print_notes(document);
    }
    if !first.is_blank {
        return Ok(());
    }
    out::line("\nTry:")?;
    out::line("  git handoff next \"the first thing to do next time\"")?;
    out::line("  git handoff ask \"a decision that is still open\"")?;
    out::line("  git handoff finalize")?;
    mention_npx();
    Ok(())
}

/// Follows advice to run `git handoff`, for someone who has no such command.
pub(super) fn mention_npx() {
    if binary::is_only_a_dependency() {
        out::hint(format!("for `git handoff`, type `{}`", binary::THROUGH_NPX));
    }
}

/// Removes hooks from each place that the flags name.
pub fn uninstall(scope: &Scope) -> Result<Outcome> {
    scope.each(|destination| {
        // Naming an agent leaves the git hooks and the other agents alone.
        let mut plan = Plan::default();
        let mut clients = scope.agent.clone();
        if clients.is_empty() {
            clients.extend(&CLIENTS);
            plan = match destination.workspace {
                Some(workspace) => install::plan_uninstall(workspace, destination.audience)?,
                None => install::plan_global_removal()?,
            };
        }
        let edits = setup::plan_uninstall(destination, &clients)?;
        let is_the_last =
            scope.agent.is_empty() || setup::remove_the_last_hook(destination, &edits);
        for edit in edits {
            plan.edit(edit);
        }
        if let Some(workspace) = destination.workspace
            && scope.agent.is_empty()
        {
            private_files::plan_unlisting(workspace, destination.audience, &mut plan)?;
        }
        if is_the_last && !scope.agent.is_empty() {
            plan.turn_off(
                Switch::Capture,
                destination.workspace.map(|workspace| &workspace.repo),
            )?;
        }
        if is_the_last && scope.global && Switch::Capture.value(None)? == Some(true) {
            plan.remarks.push("Agents' kept requests stay in each clone until `git handoff finalize` or `uninstall` there.".to_owned());
        }
        scope.carry_out(&plan, destination.workspace, "Nothing was installed.")?;
        if let Some(workspace) = destination.workspace
            && is_the_last
            && !scope.dry_run
        {
            agent::quotes::clear_all(workspace)?;
        }
        if let Some(workspace) = destination.workspace
            && scope.agent.is_empty()
            && !scope.dry_run
        {
            install::out_of_reach::keep_up(workspace);
            workspace.forget_clone()?;
        }
        Ok(Outcome::Fine)
    })
}
