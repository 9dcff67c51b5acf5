//! Putting the git hooks in place beside whatever is there, and taking them away again.

pub mod doctor;
mod lefthook;
mod plan;
mod script;
mod site;
pub mod untrack;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

pub use plan::{Obstacle, Plan};
use script::Caller;
use site::{Folder, Site, Slot};

use crate::config;
use crate::git::Git;
use crate::model::{FileEdit, GitHook, Problem};
use crate::session::Workspace;
use crate::store::files;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Config,
    Files,
}

const TEAM_FILE: &str = include_str!("../../templates/handoff.yml");

/// Tells whether the `git` on PATH runs hooks that are defined in its configuration.
fn has_config_hooks() -> Result<bool> {
    Ok(crate::git::version()? >= [2, 54])
}

fn too_old(what: &str, instead: &str) -> Problem {
    Problem::refusal(format!("{what} needs git 2.54 or later"))
        .hint(format!("upgrade git, or {instead}"))
}

pub fn plan_install(workspace: &Workspace, team: bool, method: Option<Method>) -> Result<Plan> {
    let (site, mut plan) = (Site::survey(workspace)?, Plan::default());
    let by_config = method != Some(Method::Files) && has_config_hooks()?;
    if method == Some(Method::Config) && !by_config {
        bail!(too_old("`--method config`", "use `--method files`"));
    }
    let has_team_place = team && plan_team(&site, &mut plan)?;
    for hook in GitHook::ALL {
        match &site.folder {
            _ if by_config => plan.set_config_hook(hook, false, &workspace.repo.config().0),
            Folder::Husky | Folder::Tracked(_) if has_team_place => {}
            _ => plan_file(&site, hook, has_team_place, &mut plan)?,
        }
    }
    if team && !has_team_place {
        plan.remarks.push(
            "No hook manager here can carry the hooks, so each teammate runs `git handoff install` once.".to_owned(),
        );
    }
    Ok(plan)
}

/// Plans the files that a team commits. Returns whether any of them carry the hooks.
fn plan_team(site: &Site<'_>, plan: &mut Plan) -> Result<bool> {
    let root = &site.workspace.repo.root;
    if !site.workspace.settings.has_team_file {
        let path = if site.workspace.settings.path_origin != config::Origin::Default {
            format!("path: {}", serde_json::to_string(&site.workspace.path)?)
        } else {
            "# path: memory/HANDOFF.md".to_owned()
        };
        plan.edit(FileEdit::write(
            root.join(config::FILE_NAME),
            TEAM_FILE.replace("# path: memory/HANDOFF.md", &path),
        ));
    }
    for hook in GitHook::ALL {
        match (site.team_script(hook)?, &site.lefthook) {
            (Some(path), _) => plan_script(
                &path,
                hook,
                if site.has_husky {
                    Caller::Husky
                } else {
                    Caller::Team
                },
                plan,
            ),
            (None, Some(config)) => {
                lefthook::plan(site, config, hook, lefthook::Place::Team, plan)?
            }
            (None, None) => return Ok(false),
        }
    }
    Ok(true)
}

fn plan_file(site: &Site<'_>, hook: GitHook, has_team_place: bool, plan: &mut Plan) -> Result<()> {
    let mut obstacle = |cause: String, fix: String| plan.obstacles.push(Obstacle { cause, fix });
    let by_team =
        "run `git handoff install --team` and commit the result, or use git 2.54 or later";
    match &site.folder {
        _ if site
            .ways(hook)
            .iter()
            .any(|way| way.fault.is_none() && !way.is_ours_to_update) => {}
        Folder::Disabled(value) => obstacle(site::disabled(value), site::ENABLE_HOOKS.to_owned()),
        Folder::Husky => obstacle(
            "husky owns the hooks here, and has no private place for one more".to_owned(),
            by_team.to_owned(),
        ),
        Folder::Tracked(folder) => obstacle(
            format!("the hooks folder {} is in the work tree", folder.display()),
            format!(
                "{by_team}, or add to each hook: {}",
                script::line_for("NAME")
            ),
        ),
        Folder::Shared(folder) => obstacle(
            format!(
                "{} is shared with other repositories",
                folder.join(hook.name()).display()
            ),
            format!("add this line to it: {}", script::line_for(hook.name())),
        ),
        Folder::Own(folder) => {
            let (path, slot) = (
                folder.join(hook.name()),
                Slot::of(&folder.join(hook.name())),
            );
            // lefthook moves other scripts aside whenever it reinstalls itself, so it must know of ours.
            if let Some(config) = site
                .lefthook
                .as_ref()
                .filter(|_| !has_team_place && !lefthook::has(site, hook, lefthook::Place::Team))
            {
                lefthook::plan(site, config, hook, lefthook::Place::Local, plan)?;
            }
            match slot {
                Slot::Lefthook if site.lefthook.is_some() => {}
                Slot::PreCommit => {
                    plan_script(&path.with_extension("legacy"), hook, Caller::Script, plan)
                }
                _ => plan_script(&path, hook, Caller::Script, plan),
            }
        }
    }
    Ok(())
}

fn plan_script(path: &Path, hook: GitHook, caller: Caller, plan: &mut Plan) {
    let content = match Slot::of(path) {
        Slot::Empty => Ok(script::whole(hook, caller)),
        Slot::Shell(text) => Ok(script::with_block(&text, hook, caller)),
        Slot::Unrunnable(text, _)
            if caller == Caller::Husky && !text.contains(&b'\r') || script::is_whole(&text) =>
        {
            Ok(script::with_block(&text, hook, caller))
        }
        Slot::Unrunnable(_, why) | Slot::Other(why) => Err(why),
        Slot::Lefthook | Slot::PreCommit => Err("is rewritten by its hook manager"),
    };
    match content {
        Ok(content) => plan.edit(FileEdit {
            executable: caller != Caller::Husky,
            ..FileEdit::write(path.to_owned(), content)
        }),
        Err(why) => plan.obstacles.push(Obstacle {
            cause: format!("{} {why}, so it was left alone", path.display()),
            fix: format!("have it run: {}", script::line_for(hook.name())),
        }),
    }
}

pub fn plan_uninstall(workspace: &Workspace, team: bool) -> Result<Plan> {
    let (site, mut plan) = (Site::survey(workspace)?, Plan::default());
    let local_config = workspace
        .repo
        .git(&["config", "--local", "--name-only", "--list"])
        .text()?;
    let mut scripts = Vec::new();
    for hook in GitHook::ALL {
        plan.unset_config_hook(hook, false, &local_config);
        // Managers move a script aside under these endings, and may take `core.hooksPath` elsewhere.
        let own = if let Folder::Own(folder) = &site.folder {
            Some(folder.clone())
        } else {
            None
        };
        for folder in own
            .into_iter()
            .chain([workspace.repo.common_dir.join("hooks")])
        {
            scripts.extend(
                ["", "legacy", "old"].map(|ending| folder.join(hook.name()).with_extension(ending)),
            );
        }
        scripts.extend(site.team_script(hook)?.filter(|_| team));
    }
    for path in scripts.into_iter().filter(|path| !path.is_symlink()) {
        match std::fs::read(&path)
            .ok()
            .and_then(|text| script::without_block(&text))
        {
            Some(rest) if rest.is_empty() => plan.edit(FileEdit::remove(path)),
            Some(rest) => plan.edit(FileEdit::write(path, rest)),
            None => {}
        }
    }
    lefthook::plan_removal(&site, lefthook::Place::Local, &mut plan)?;
    let team_file = workspace.repo.root.join(config::FILE_NAME);
    if team {
        lefthook::plan_removal(&site, lefthook::Place::Team, &mut plan)?;
        match files::read(&team_file, config::MAX_BYTES)? {
            Some(text) if text == TEAM_FILE.as_bytes() => plan.edit(FileEdit::remove(team_file)),
            Some(_) => plan.remarks.push(format!(
                "Kept {}, which holds the team's settings.",
                config::FILE_NAME
            )),
            None => {}
        }
    } else if site
        .ways(GitHook::PostCommit)
        .iter()
        .any(|way| way.fault.is_none() && !way.is_ours_to_update)
    {
        plan.remarks.push("Hooks set up for the team or the machine still run; to turn them off here: git config handoff.enabled false".to_owned());
    }
    Ok(plan)
}

/// A handoff with nothing typed in it goes with the hooks. One with notes stays, and stays ignored.
pub fn plan_handoff_removal(workspace: &Workspace, plan: &mut Plan) -> Result<()> {
    let file = workspace.file()?;
    if !file.exists() || workspace.keeping(false)? != crate::session::Keeping::Private {
        return Ok(());
    }
    let text = files::read_text(&file, crate::model::MAX_HANDOFF_BYTES)
        .ok()
        .flatten();
    let is_untouched = |(text, _): (String, _)| {
        crate::document::Document::parse(text).is_untouched(workspace.settings.language)
    };
    if text.is_some_and(is_untouched) {
        plan.edit(FileEdit::remove(file));
    } else {
        plan.remarks.push(format!(
            "Kept your notes in {}, which git still ignores.",
            workspace.path
        ));
    }
    Ok(())
}

pub fn plan_global(install: bool) -> Result<Plan> {
    if install && !has_config_hooks()? {
        bail!(too_old(
            "`--global`",
            "use `git handoff install --recursive DIR`"
        ));
    }
    // Reading fails when there is no global file yet.
    let listed = Git::new(Path::new("."), &["config", "--global", "--list"])
        .text()
        .unwrap_or_default();
    let pairs: Vec<_> = listed
        .lines()
        .filter_map(|line| line.split_once('='))
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .collect();
    let mut plan = Plan::default();
    for hook in GitHook::ALL {
        if install {
            plan.set_config_hook(hook, true, &pairs)
        } else {
            plan.unset_config_hook(hook, true, &listed)
        }
    }
    Ok(plan)
}

/// Tells whether a commit here would reach the tool.
pub fn is_installed(workspace: &Workspace) -> bool {
    Site::survey(workspace).is_ok_and(|site| {
        site.ways(GitHook::PostCommit)
            .iter()
            .any(|way| way.fault.is_none())
    })
}

/// Returns every clone under a folder, without looking inside hidden or dependency folders.
pub fn clones_under(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        bail!(
            Problem::trouble(format!("{} is not a folder", folder.display()))
                .hint("name the folder that holds your clones")
        );
    }
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false)
        .hidden(true)
        .sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| {
        entry.file_type().is_some_and(|kind| kind.is_dir()) && entry.file_name() != "node_modules"
    });
    Ok(walk
        .build()
        .flatten()
        .map(ignore::DirEntry::into_path)
        .filter(|path| path.join(".git").exists())
        .collect())
}
