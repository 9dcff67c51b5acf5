//! Plans taking an installation away, so that every file and setting is as it was.

use super::team_sync;
use std::path::PathBuf;

use anyhow::Result;
use strum::VariantArray;

use super::add::TEAM_FILE;
use super::lefthook::ConfigFile;
use super::plan::{ConfigScope, Plan};
use super::site::{Folder, Site};
use super::{lfs, marked_lines, script, ways};
use crate::config;
use crate::handoffs::work_file::WorkFile;
use crate::model::{Audience, FileEdit, GitHook};
use crate::store::files;
use crate::workspace::{Visibility, Workspace};

/// Plans the removal of one clone's hooks and, for a team, of the files that it commits.
pub fn plan_uninstall(workspace: &Workspace, audience: Audience) -> Result<Plan> {
    let site = Site::survey(workspace)?;
    let local_config = ConfigScope::Clone.read(Some(&workspace.repo))?;
    let mut plan = Plan::default();
    plan.removes_marks = true;
    plan.leaves_hooks = Some(false);
    plan.remove_switches(ConfigScope::Clone, &local_config);
    for hook in GitHook::VARIANTS.iter().copied() {
        plan.unset_config_hook(hook, ConfigScope::Clone, &local_config);
        for path in own_scripts(&site, hook) {
            if matches!(site.folder, Folder::Own(_)) && lfs::relies_on(&workspace.repo, &path) {
                plan.lfs_pre_push = Some(path.clone());
            }
            plan_block_removal(path, &mut plan);
        }
        if audience == Audience::Team
            && let Some(path) = site.team_script(hook)?
        {
            if lfs::relies_on(&workspace.repo, &path) {
                plan.remarks.push(
                    "Our pre-push hook also uploaded the LFS files. `git lfs update --manual` \
                     shows the lines that the team's hooks need now."
                        .to_owned(),
                );
            }
            plan_block_removal(path, &mut plan);
        }
    }
    if let Some(lefthook) = &site.lefthook {
        lefthook.plan_removal(ConfigFile::Local, &mut plan)?;
    }
    if audience == Audience::Team {
        plan_team_removal(&site, &mut plan)?;
    } else if ways::runs_without_us(&site, GitHook::PostCommit)? {
        plan.remarks.push(
            "Hooks set up for the team or the machine still run; to turn \
             them off here: git config handoff.enabled false"
                .to_owned(),
        );
    }
    plan_handoff_removal(workspace, &mut plan)?;
    Ok(plan)
}

/// Plans the removal of the hooks in the machine's git configuration.
pub fn plan_global_removal() -> Result<Plan> {
    let config = ConfigScope::Machine.read(None)?;
    let mut plan = Plan::default();
    plan.remove_switches(ConfigScope::Machine, &config);
    for hook in GitHook::VARIANTS {
        plan.unset_config_hook(*hook, ConfigScope::Machine, &config);
    }
    Ok(plan)
}

/// Managers move a script aside under other endings, and may take `core.hooksPath` elsewhere.
fn own_scripts(site: &Site<'_>, hook: GitHook) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    if let Folder::Own(folder) = &site.folder {
        folders.push(folder.clone());
    }
    folders.push(site.workspace.repo.common_dir.join("hooks"));
    let in_folder = |folder: PathBuf| {
        ["", "legacy", "old"].map(|ending| folder.join(hook.name()).with_extension(ending))
    };
    folders.into_iter().flat_map(in_folder).collect()
}

fn plan_block_removal(path: PathBuf, plan: &mut Plan) {
    if path.is_symlink() {
        return;
    }
    match std::fs::read(&path)
        .ok()
        .and_then(|text| script::without_block(&text))
    {
        Some(rest) if rest.is_empty() => plan.edit(FileEdit::remove(path)),
        Some(rest) => plan.edit(FileEdit::write(path, rest)),
        None => {}
    }
}

fn plan_team_removal(site: &Site<'_>, plan: &mut Plan) -> Result<()> {
    if let Some(lefthook) = &site.lefthook {
        lefthook.plan_removal(ConfigFile::Team, plan)?;
    }
    if let Some(manager) = site.simple_git_hooks.as_ref() {
        manager.plan_removal(plan)?;
    }
    if let Some(attributes) = site.team_attributes()? {
        marked_lines::plan(attributes, &[], plan)?;
    }
    let team_file = site.workspace.repo.root.join(config::FILE_NAME);
    match files::read_text(&team_file, config::MAX_BYTES)? {
        // Spacing differs between releases, formatters and checkouts.
        Some((text, _))
            if text
                .replace(team_sync::LINE, "")
                .split_whitespace()
                .eq(TEAM_FILE.split_whitespace()) =>
        {
            plan.edit(FileEdit::remove(team_file))
        }
        Some(_) => plan.remarks.push(format!(
            "Kept {}, which holds the team's settings.",
            config::FILE_NAME
        )),
        None => {}
    }
    Ok(())
}

/// A handoff with nothing typed in it goes with the hooks. One with notes stays, and stays ignored.
fn plan_handoff_removal(workspace: &Workspace, plan: &mut Plan) -> Result<()> {
    let file = workspace.file()?;
    if !file.exists() || workspace.visibility()? != Visibility::Private {
        return Ok(());
    }
    if let Ok(Some(WorkFile { copy, .. })) = WorkFile::read(&workspace.store, &file)
        && copy.document.is_untouched(workspace.settings.language)
    {
        plan.edit(FileEdit::remove(file));
    } else {
        plan.remarks.push(format!(
            "Kept your notes in {}, which git still ignores.",
            workspace.path
        ));
    }
    Ok(())
}
