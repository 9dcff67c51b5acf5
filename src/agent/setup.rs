//! Plans what `install --agent` and `uninstall` change: a client's settings, the skill and the line in AGENTS.md.

use std::path::Path;

use anyhow::{Result, bail};

use super::client::{CLIENTS, Client, Hooks, SKILL};
use super::destination::Destination;
use super::{instructions, settings};
use crate::model::{Audience, FileEdit, Problem, RepoPath};

/// Returns the path of our skill in a client's skills folder.
pub(super) fn skill_name(client: &Client) -> String {
    format!("{}/handoff/SKILL.md", client.skills)
}

/// Tells whether a skill is ours to replace or remove.
pub(super) fn is_our_skill(path: &Path) -> bool {
    std::fs::read_to_string(path)
        .is_ok_and(|skill| skill.contains("compatibility: Requires git and git-handoff."))
}

/// Returns the edits that give a client our hooks and the skill.
pub fn plan_install(destination: &Destination<'_>, client: &Client) -> Result<Vec<FileEdit>> {
    let mut edits = Vec::new();
    match &client.hooks {
        Some(hooks) => edits.push(plan_hooks(destination, client, hooks)?),
        None if destination.audience == Audience::Team => {
            edits.push(instructions::plan_adding(destination)?)
        }
        None => {}
    }
    let skill = destination.path(&skill_name(client))?;
    if !destination.is_off_limits(&skill_name(client))? && (!skill.exists() || is_our_skill(&skill))
    {
        edits.push(FileEdit {
            private: destination.audience == Audience::Clone,
            ..FileEdit::write(skill, SKILL)
        });
    }
    Ok(edits)
}

fn plan_hooks(destination: &Destination<'_>, client: &Client, hooks: &Hooks) -> Result<FileEdit> {
    let name = destination.settings_name(hooks);
    let path = destination.path(name)?;
    let original = std::fs::read(&path).unwrap_or_default();
    if destination.is_off_limits(name)? {
        // The team's hooks serve, whatever their age; `doctor` says if newer ones would bring more.
        if destination.has_our_hooks(name) {
            return Ok(FileEdit::write(path, original));
        }
        bail!(
            Problem::refusal(format!(
                "{name} is tracked, and {} has no personal file in a project",
                client.name
            ))
            .hint("add `--team` to edit it, or `--global` to use your own settings")
        );
    }
    let content = settings::with_hooks(&path, client, hooks, destination.audience)?;
    // A file that already has our hooks was made or kept by an earlier installation.
    let is_upgrade = destination.has_our_hooks(name);
    let is_ignored = match destination.workspace {
        Some(workspace) => workspace.repo.is_ignored(&RepoPath::new(name))?,
        None => false,
    };
    Ok(FileEdit {
        private: destination.audience == Audience::Clone && (original.is_empty() || is_ignored),
        keep_original: !is_upgrade,
        ..FileEdit::write(path, content)
    })
}

/// Tells whether these edits take out the last of our hooks here.
pub fn remove_the_last_hook(destination: &Destination<'_>, edits: &[FileEdit]) -> bool {
    let names: Vec<_> = CLIENTS
        .iter()
        .flat_map(|client| destination.files_with_our_hooks(client))
        .collect();
    let is_edited = |name: &&str| {
        destination
            .path(name)
            .is_ok_and(|path| edits.iter().any(|edit| edit.path == path))
    };
    !names.is_empty() && names.iter().all(is_edited)
}

/// Returns the edits that take our hooks from these clients, and the skill where no other client needs it.
pub fn plan_uninstall(destination: &Destination<'_>, clients: &[&Client]) -> Result<Vec<FileEdit>> {
    let mut edits = Vec::new();
    for client in clients {
        match &client.hooks {
            Some(hooks) => edits.extend(plan_unhooking(destination, client, hooks)?),
            None if destination.audience == Audience::Team => {
                edits.extend(instructions::plan_removal(destination)?)
            }
            None => {}
        }
        let is_installed = |other: &Client| match other.hooks {
            Some(_) => !destination.files_with_our_hooks(other).is_empty(),
            None => instructions::are_there(destination),
        };
        let shares_the_skill = |other: &Client| {
            other.skills == client.skills && !clients.contains(&other) && is_installed(other)
        };
        if !CLIENTS.iter().any(shares_the_skill)
            && let Ok(skill) = destination.path(&skill_name(client))
            && is_our_skill(&skill)
            && !destination.is_off_limits(&skill_name(client))?
        {
            edits.push(FileEdit::remove(skill));
        }
    }
    Ok(edits)
}

fn plan_unhooking(
    destination: &Destination<'_>,
    client: &Client,
    hooks: &Hooks,
) -> Result<Vec<FileEdit>> {
    let mut edits = Vec::new();
    for name in destination.files_with_our_hooks(client) {
        let is_meant =
            destination.audience == Audience::Team || name == destination.settings_name(hooks);
        if !is_meant || destination.is_off_limits(name)? {
            continue;
        }
        let path = destination.path(name)?;
        let mut content = None;
        if let Some(workspace) = destination.workspace {
            content = workspace.store.original_of(&std::fs::read(&path)?);
        }
        if content.is_none() {
            content = settings::without_hooks(&path, hooks)?;
        }
        edits.push(FileEdit {
            content,
            ..FileEdit::remove(path)
        });
    }
    Ok(edits)
}
