//! Checks that the hooks really fire, and everything they rest on.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use strum::VariantArray;

use super::site::{self, Folder, Site};
use super::{binary, exposure, untrack, ways};
use crate::facts::{branches, own_commits};
use crate::git::{has_config_hooks, shell};
use crate::handoffs::HandoffCopy;
use crate::handoffs::branch_index::BranchIndex;
use crate::hooks;
use crate::model::text::count;
use crate::model::{Diagnosis, GitHook, MAX_HANDOFF_BYTES, Problem};
use crate::render::MOMENT;
use crate::store::{Store, WorktreeState, files};
use crate::workspace::{Notice, Visibility, Workspace, consent};

/// Examines a clone whose settings can be read.
pub fn examine(workspace: &Workspace) -> Result<Vec<Diagnosis>> {
    let site = Site::survey(workspace)?;
    let local = workspace.worktree().state();
    let mut report = Vec::new();
    for hook in GitHook::VARIANTS {
        report.push(examine_hook(&site, *hook, &local)?);
    }
    report.extend(switches(workspace));
    report.extend(husky_start_up(&site));
    report.push(unseen_commits(workspace, &local)?);
    report.extend(binary::examine());
    report.extend(settings(workspace));
    report.extend(base_branch(workspace)?);
    // Before the file is looked at, which mends the current branch's copy.
    report.extend(damaged_copies(workspace)?);
    report.extend(file(workspace)?);
    report.extend(exposure::report(workspace)?);
    report.push(store(&workspace.store));
    report.push(last_error(&local));
    Ok(report)
}

/// Reports on a clone whose settings failed with this error.
pub fn examine_broken(store: &Store, error: &anyhow::Error) -> Vec<Diagnosis> {
    let hint = error
        .downcast_ref::<Problem>()
        .and_then(|problem| problem.hints.first());
    let fix = hint.map_or("mend the setting", String::as_str);
    vec![
        Diagnosis::problem("settings", format!("{error:#}"), fix),
        last_error(&store.worktree().state()),
    ]
}

fn last_error(local: &WorktreeState) -> Diagnosis {
    let Some(error) = &local.error else {
        return Diagnosis::fine("last error", "none");
    };
    let detail = format!(
        "{} on {}: {}",
        error.hook,
        error.at.format(MOMENT),
        error.message
    );
    Diagnosis::problem(
        "last error",
        detail,
        "mend the cause, then run `git handoff snapshot`",
    )
}

fn examine_hook(site: &Site<'_>, hook: GitHook, local: &WorktreeState) -> Result<Diagnosis> {
    let name = hook.name();
    let ways = ways::of(site, hook)?;
    let last = match local.hooks.get(name) {
        Some(run) => format!("last ran {}", run.at.format(MOMENT)),
        None => "has not run yet".to_owned(),
    };
    let working: Vec<_> = ways
        .iter()
        .filter(|way| way.fault.is_none())
        .map(|way| way.how.as_str())
        .collect();
    if !working.is_empty() {
        return Ok(Diagnosis::fine(
            name,
            format!("{}; {last}", working.join(" and ")),
        ));
    }
    if let Some(way) = ways.first()
        && let Some(fault) = &way.fault
    {
        return Ok(Diagnosis::problem(
            name,
            format!("{} would not run: {}; {last}", way.how, fault.cause),
            &fault.fix,
        ));
    }
    Ok(match &site.folder {
        Folder::Disabled(value) => {
            Diagnosis::problem(name, site::disabled(value), site::ENABLE_HOOKS)
        }
        Folder::Husky(_) | Folder::Tracked(_) => {
            Diagnosis::problem(name, "not installed", "git handoff install --team")
        }
        _ if site.simple_git_hooks.is_some() => Diagnosis::problem(
            name,
            "not installed, or deleted by simple-git-hooks",
            "git handoff install --team",
        ),
        Folder::Shared(_) if !has_config_hooks()? => Diagnosis::problem(
            name,
            "not installed in the shared hooks folder",
            "`git handoff install` shows the line to add",
        ),
        Folder::Own(_) | Folder::Shared(_) => {
            Diagnosis::problem(name, "not installed", "git handoff install")
        }
    })
}

fn switches(workspace: &Workspace) -> Vec<Diagnosis> {
    let mut report = Vec::new();
    if hooks::are_switched_off() {
        report.push(Diagnosis::problem(
            "hooks",
            "GIT_HANDOFF=0 turns them all off",
            "unset GIT_HANDOFF",
        ));
    }
    if workspace.settings.enabled == Some(false) {
        report.push(Diagnosis::problem(
            "hooks",
            "handoff.enabled is false, which turns them all off",
            "git config --unset handoff.enabled",
        ));
    }
    report
}

/// husky can be turned off for a machine in its start-up file. That is a script, so this runs it as husky does.
fn husky_start_up(site: &Site<'_>) -> Option<Diagnosis> {
    const PROBE: &str = r#"unset HUSKY; file=${XDG_CONFIG_HOME:-$HOME/.config}/husky/init.sh
        [ -f "$file" ] && { . "$file" >/dev/null; [ "${HUSKY-}" = 0 ]; } && printf %s "$file""#;
    if !matches!(site.folder, Folder::Husky(_)) {
        return None;
    }
    let ran = Command::new(shell()).args(["-c", PROBE]).output().ok()?;
    let file = String::from_utf8_lossy(&ran.stdout);
    (!file.is_empty()).then(|| {
        Diagnosis::problem(
            "hooks",
            "HUSKY=0 turns off husky's hooks",
            format!("remove it from {file}"),
        )
    })
}

/// Counts the commits made in this work tree since the tool last looked.
fn unseen_commits(workspace: &Workspace, local: &WorktreeState) -> Result<Diagnosis> {
    let seen: Vec<_> = local
        .hooks
        .values()
        .filter_map(|run| run.head.as_ref())
        .chain(&local.snapshot_at)
        .collect();
    let has_ever_looked = !seen.is_empty() || local.has_snapshot;
    let log = if has_ever_looked {
        workspace.repo.reflog("HEAD")?
    } else {
        Vec::new()
    };
    let mut unseen = 0;
    for entry in log.iter().rev() {
        let Some(id) = &entry.id else { continue };
        if seen.contains(&id) {
            break;
        }
        if entry.message.starts_with("commit")
            && !workspace
                .repo
                .commit(id)?
                .is_some_and(|commit| own_commits::is_ours(workspace.project(), &commit))
        {
            unseen += 1;
        }
    }
    if unseen == 0 {
        return Ok(Diagnosis::fine("commits", "none has gone by unseen"));
    }
    let detail = format!(
        "{} went by unseen, so a client may be skipping the hooks, or post-commit ends before our call",
        count(unseen, "commit")
    );
    Ok(Diagnosis::problem(
        "commits",
        detail,
        "git handoff snapshot",
    ))
}

fn settings(workspace: &Workspace) -> Vec<Diagnosis> {
    let mut report = Vec::new();
    for notice in workspace.take_notices() {
        if let Notice::Setting(warning) = notice {
            report.push(Diagnosis::problem(
                "settings",
                warning,
                "correct or remove the setting",
            ));
        }
    }
    if report.is_empty() {
        let sources = if workspace.settings.has_team_file {
            ".handoff.yml and git config"
        } else {
            "git config and defaults"
        };
        report.push(Diagnosis::fine("settings", sources));
    }
    report
}

fn base_branch(workspace: &Workspace) -> Result<Option<Diagnosis>> {
    let Some(name) = &workspace.settings.base else {
        return Ok(None);
    };
    if branches::configured_base(workspace.project())?.is_some() {
        return Ok(None);
    }
    let detail = format!("`base` names {name}, and this clone has no such branch");
    Ok(Some(Diagnosis::problem(
        "settings",
        detail,
        "fetch that branch, or correct the setting",
    )))
}

fn damaged_copies(workspace: &Workspace) -> Result<Vec<Diagnosis>> {
    let branch_index = BranchIndex::read(workspace)?;
    let mut report = Vec::new();
    for dir in workspace.store.branch_dirs() {
        if HandoffCopy::is_damaged_on(&dir)?
            && let Some(branch) = branch_index.branch_of(&dir.info().unwrap_or_default())?
        {
            report.push(Diagnosis::problem(
                "store",
                format!("the stored handoff of {branch} is damaged"),
                "run `git handoff status` on that branch, to replace it with the file or the newest draft",
            ));
        }
    }
    Ok(report)
}

fn file(workspace: &Workspace) -> Result<Vec<Diagnosis>> {
    let file = workspace.file()?;
    if let Ok(Some(content)) = files::read(&file, MAX_HANDOFF_BYTES)
        && let Err(error) = consent::require(workspace, &content)
    {
        let hints = error
            .downcast_ref::<Problem>()
            .map(|problem| problem.hints.join("; "));
        return Ok(vec![Diagnosis::problem(
            "handoff",
            error.to_string(),
            hints.unwrap_or_default(),
        )]);
    }
    let visibility = workspace.visibility()?;
    let mut report = vec![exclude_entry(&workspace.path, visibility)];
    if visibility == Visibility::Private
        && let Some(warning) = untrack::overwrite_warning(workspace)?
    {
        report.push(Diagnosis::problem(
            "handoff",
            warning,
            "run `git handoff install --untrack` on that branch, or merge this one into it",
        ));
    }
    let unreadable = match visibility {
        // `look` would make git ignore it, and so hide the problem that was just reported.
        Visibility::Exposed => files::read_text(&file, MAX_HANDOFF_BYTES).err(),
        Visibility::Private | Visibility::Tracked => workspace.load().err(),
    };
    if let Some(error) = unreadable {
        report.push(Diagnosis::problem(
            "handoff",
            format!("{error:#}"),
            "mend the file, or move it away to get the stored copy back",
        ));
    }
    Ok(report)
}

fn exclude_entry(path: &str, visibility: Visibility) -> Diagnosis {
    const SUBJECT: &str = "exclude entry";
    match visibility {
        Visibility::Private => Diagnosis::fine(SUBJECT, format!("git ignores {path}")),
        Visibility::Tracked => Diagnosis::fine(
            SUBJECT,
            format!(
                "{path} is tracked, so hooks only remind; `git handoff install --untrack` changes that"
            ),
        ),
        Visibility::Exposed => Diagnosis::problem(
            SUBJECT,
            format!("git does not ignore {path}"),
            "git handoff install; if a `!` rule overrides that, add the path to the end of .gitignore",
        ),
    }
}

fn store(store: &Store) -> Diagnosis {
    let folder = store.folder.display();
    if !store.folder.exists() {
        return Diagnosis::fine("store", "not created yet");
    }
    match store.lock(Duration::from_secs(5)) {
        Ok(lock) if lock.writable => Diagnosis::fine(
            "store",
            format!(
                "writable, with {}",
                count(store.branch_dirs().len(), "branch handoff")
            ),
        ),
        Ok(_) => Diagnosis::problem(
            "store",
            "it is read-only, so no copies are kept",
            format!("make {folder} writable"),
        ),
        Err(error) => Diagnosis::problem("store", format!("{error:#}"), format!("check {folder}")),
    }
}
