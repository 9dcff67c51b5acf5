//! The ways in which a hook is set up to reach the tool, and whether git would take them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use bstr::ByteSlice;

use super::lefthook::ConfigFile;
use super::site::{self, Folder, Site};
use super::slot::{self, Slot, read_script};
use super::{script, simple_git_hooks};
use crate::git::has_config_hooks;
use crate::model::{GitHook, Via};
use crate::store::files;
use crate::workspace::{Notice, Workspace};

/// One way in which a hook is set up to reach the tool.
pub struct Way {
    pub how: String,
    /// Why git would not run it.
    pub fault: Option<Fault>,
    /// A plain `install` wrote it, and may write it again.
    is_ours_to_update: bool,
}

/// What keeps a hook from running, and the fix.
pub struct Fault {
    pub cause: String,
    pub fix: String,
}

fn fault(cause: impl Into<String>, fix: impl Into<String>) -> Option<Fault> {
    Some(Fault {
        cause: cause.into(),
        fix: fix.into(),
    })
}

/// Returns every way that is set up for a hook.
pub fn of(site: &Site<'_>, hook: GitHook) -> Result<Vec<Way>> {
    let active = match &site.folder {
        Folder::Own(folder) | Folder::Tracked(folder) | Folder::Shared(folder) => {
            Some(folder.join(hook.name()))
        }
        Folder::Husky(_) | Folder::Disabled(_) => None,
    };
    let mut ways = Vec::from_iter(by_config(site.workspace, hook)?);
    if let Some(path) = &active {
        ways.extend(by_script(site, path));
        ways.extend(by_lefthook(site, hook, path));
    }
    ways.extend(by_team_script(site, hook, active.as_deref()));
    ways.extend(by_bypassed_script(site, hook, active));
    Ok(ways)
}

/// Tells whether a hook reaches the tool in a way that a plain `install` did not make.
pub fn runs_without_us(site: &Site<'_>, hook: GitHook) -> Result<bool> {
    Ok(of(site, hook)?
        .iter()
        .any(|way| way.fault.is_none() && !way.is_ours_to_update))
}

/// Returns what keeps husky from running the script that the team has committed.
pub fn husky_script_fault(site: &Site<'_>, hook: GitHook) -> Option<Fault> {
    by_team_script(site, hook, None)?.fault
}

/// Says that the hooks do not run: to a teammate who has not set them up, and where a hook manager has displaced them.
pub fn mention_if_missing(workspace: &Workspace) -> Result<()> {
    let is_for_the_team = workspace.settings.has_team_file;
    let was_installed = workspace.store.expects_hooks();
    if !is_for_the_team && !was_installed || workspace.settings.enabled == Some(false) {
        return Ok(());
    }
    let site = Site::survey(workspace)?;
    let ways = of(&site, GitHook::PostCommit)?;
    if ways.iter().any(|way| way.fault.is_none()) {
        return Ok(());
    }
    let line = match site.folder {
        _ if !was_installed => {
            "this project uses git handoff, and its hooks do not run in this clone; run `git handoff install`"
        }
        // Whoever has turned all hooks off knows that.
        Folder::Disabled(_) => return Ok(()),
        _ => {
            "the hooks no longer run, so commits do not update the handoff; `git handoff doctor` says how to mend that"
        }
    };
    workspace.notify(Notice::Other(line.to_owned()));
    Ok(())
}

fn by_config(workspace: &Workspace, hook: GitHook) -> Result<Option<Way>> {
    let config = workspace.repo.config();
    let section = script::config_section(hook);
    let Some(command) = config.get(&format!("{section}.command")) else {
        return Ok(None);
    };
    let is_global = command.contains(&format!("VIA={}", Via::Global));
    let fault = if !has_config_hooks()? {
        fault(
            "this git is older than 2.54 and ignores it",
            "git handoff install --method files",
        )
    } else if config.boolean(&format!("{section}.enabled")) == Some(false) {
        fault(
            "it is switched off",
            format!("git config --unset {section}.enabled"),
        )
    } else if config.boolean(&format!("hook.{hook}.enabled")) == Some(false) {
        fault(
            format!("hook.{hook}.enabled is false"),
            format!("git config --unset hook.{hook}.enabled"),
        )
    } else if config.get(&format!("{section}.event")) != Some(hook.name()) {
        fault("it has no event", "git handoff install")
    } else if is_global {
        uninvited(workspace)
    } else {
        None
    };
    let how = if is_global {
        "global git config"
    } else {
        "this clone's git config"
    };
    Ok(Some(Way {
        how: how.to_owned(),
        fault,
        is_ours_to_update: !is_global,
    }))
}

/// A hook for many repositories acts only in those that have opted in.
fn uninvited(workspace: &Workspace) -> Option<Fault> {
    if workspace.settings.has_team_file || workspace.settings.enabled == Some(true) {
        return None;
    }
    fault(
        "this repository has not opted in",
        "git config handoff.enabled true",
    )
}

/// Returns why git could not run a file, whoever wrote it.
fn unrunnable(site: &Site<'_>, path: &Path) -> Option<Fault> {
    if slot::has_crlf(path) {
        return crlf(site, path);
    }
    if let Some(interpreter) = slot::missing_interpreter(path) {
        return fault(
            format!("its interpreter {interpreter} is not on this machine"),
            format!("correct the `#!` line of {}", shown(site, path)),
        );
    }
    if path
        .metadata()
        .is_ok_and(|found| files::is_executable(&found))
    {
        return None;
    }
    fault(
        slot::NOT_EXECUTABLE,
        format!("chmod +x {}", shell_words::quote(&shown(site, path))),
    )
}

fn crlf(site: &Site<'_>, path: &Path) -> Option<Fault> {
    fault(
        slot::HAS_CRLF,
        format!(
            "save {} with LF; if it is committed, `git handoff install --team` keeps it so",
            shown(site, path)
        ),
    )
}

fn calls_us(path: &Path) -> bool {
    read_script(path).is_some_and(|text| script::calls_us(&text))
}

fn shown(site: &Site<'_>, path: &Path) -> String {
    path.strip_prefix(&site.workspace.repo.root)
        .unwrap_or(path)
        .display()
        .to_string()
}

/// Looks at the script that git runs, and at the one that pre-commit would run first.
fn by_script(site: &Site<'_>, active: &Path) -> Vec<Way> {
    let mut paths = vec![active.to_owned()];
    if matches!(Slot::of(active), Slot::PreCommit) {
        paths.push(active.with_extension("legacy"));
    }
    let mut ways = Vec::new();
    for path in paths.iter().filter(|path| calls_us(path)) {
        let text = read_script(path).unwrap_or_default();
        let mut fault = unrunnable(site, active).or_else(|| unrunnable(site, path));
        if fault.is_none() && text.contains_str(format!("VIA={}", Via::Global)) {
            fault = uninvited(site.workspace);
        }
        if let Some(fault) = &mut fault
            && script::is_whole(&text)
            && slot::missing_interpreter(path).is_none()
            && path == active
            && matches!(site.folder, Folder::Own(_))
        {
            fault.fix = "git handoff install".to_owned();
        }
        let has_our_block = script::has_block(&text);
        ways.push(Way {
            how: shown(site, path),
            fault,
            is_ours_to_update: has_our_block && matches!(site.folder, Folder::Own(_)),
        });
    }
    ways
}

fn by_lefthook(site: &Site<'_>, hook: GitHook, active: &Path) -> Vec<Way> {
    let Some(lefthook) = &site.lefthook else {
        return Vec::new();
    };
    let mut ways = Vec::new();
    for file in [ConfigFile::Team, ConfigFile::Local] {
        if lefthook.has(hook, file) && !calls_us(active) {
            let fault = match Slot::of(active) {
                Slot::Lefthook if lefthook.has_crlf(hook, file) => fault(
                    format!("our script {}", slot::HAS_CRLF),
                    "git handoff install --team",
                ),
                Slot::Lefthook => {
                    unrunnable(site, active).or_else(|| switched_off("LEFTHOOK", &["0", "false"]))
                }
                _ => fault("lefthook has not installed this hook", "lefthook install"),
            };
            ways.push(Way {
                how: "lefthook".to_owned(),
                fault,
                is_ours_to_update: file == ConfigFile::Local,
            });
        }
    }
    ways
}

/// Looks at a committed script that git does not run itself, such as husky's.
fn by_team_script(site: &Site<'_>, hook: GitHook, active: Option<&Path>) -> Option<Way> {
    // A hooks folder behind a symlink is not looked into.
    let path = site.team_script(hook).ok()??;
    if Some(path.as_path()) == active || !calls_us(&path) {
        return None;
    }
    let fault = if slot::has_crlf(&path) {
        crlf(site, &path)
    } else if matches!(site.folder, Folder::Husky(_)) {
        husky_fault(site, hook)
    } else {
        simple_git_hooks_fault(site, hook, active)
    };
    Some(Way {
        how: shown(site, &path),
        fault,
        is_ours_to_update: false,
    })
}

fn husky_fault(site: &Site<'_>, hook: GitHook) -> Option<Fault> {
    let repo = &site.workspace.repo;
    let generated = repo
        .root
        .join(repo.config().get("core.hooksPath").unwrap_or_default());
    let entry = generated.join(hook.name());
    // Each of husky's hooks only calls `h`.
    if !entry.exists() || !generated.join("h").exists() {
        return not_set_up();
    }
    unrunnable(site, &entry).or_else(|| switched_off("HUSKY", &["0"]))
}

fn simple_git_hooks_fault(site: &Site<'_>, hook: GitHook, active: Option<&Path>) -> Option<Fault> {
    let call = format!("{}/{hook}", simple_git_hooks::FOLDER);
    let entry =
        active.filter(|entry| read_script(entry).is_some_and(|text| text.contains_str(&call)));
    let Some(entry) = entry else {
        return not_set_up();
    };
    unrunnable(site, entry).or_else(|| switched_off("SKIP_SIMPLE_GIT_HOOKS", &["1"]))
}

fn not_set_up() -> Option<Fault> {
    fault(
        "the project's hooks are not set up in this work tree",
        "run the project's set-up, such as `npm install`",
    )
}

/// Each manager has a variable that turns its hooks off.
fn switched_off(variable: &str, off: &[&str]) -> Option<Fault> {
    let value = std::env::var(variable).ok()?;
    if !off.contains(&value.as_str()) {
        return None;
    }
    fault(
        format!("{variable} is {value}"),
        format!("unset {variable}"),
    )
}

/// Finds our script in git's default folder while `core.hooksPath` leads past it.
fn by_bypassed_script(site: &Site<'_>, hook: GitHook, active: Option<PathBuf>) -> Option<Way> {
    let default = site
        .workspace
        .repo
        .common_dir
        .join("hooks")
        .join(hook.name());
    if active.and_then(|path| dunce::canonicalize(path).ok()) == dunce::canonicalize(&default).ok()
        || !calls_us(&default)
    {
        return None;
    }
    let fault = match &site.folder {
        Folder::Disabled(value) => fault(site::disabled(value), site::ENABLE_HOOKS),
        _ => fault(
            "core.hooksPath points elsewhere",
            "git handoff install --team",
        ),
    };
    Some(Way {
        how: shown(site, &default),
        fault,
        is_ours_to_update: true,
    })
}
