//! What an installation would change, listed before anything is, so that `--dry-run` tells the truth.

use std::path::Path;

use anyhow::Result;

use super::script::{self, Caller};
use crate::git::Git;
use crate::model::{FileEdit, GitHook, RepoPath};
use crate::session::Workspace;
use crate::store::files;

/// Something that the tool will not change, and what the user can do.
#[derive(PartialEq)]
pub struct Obstacle {
    pub cause: String,
    pub fix: String,
}

struct ConfigEdit {
    hook: GitHook,
    global: bool,
    /// `None` removes the hook.
    command: Option<String>,
}

#[derive(Default)]
pub struct Plan {
    edits: Vec<FileEdit>,
    config: Vec<ConfigEdit>,
    pub obstacles: Vec<Obstacle>,
    pub remarks: Vec<String>,
}

impl Plan {
    /// Adds an edit, unless the file is already as it should be.
    pub fn edit(&mut self, edit: FileEdit) {
        self.edits.retain(|planned| planned.path != edit.path);
        let lacks_mode = edit.executable
            && !edit
                .path
                .metadata()
                .is_ok_and(|found| files::is_executable(&found));
        if std::fs::read(&edit.path).ok() != edit.content || lacks_mode {
            self.edits.push(edit);
        }
    }

    pub(super) fn planned(&self, path: &Path) -> Option<&[u8]> {
        self.edits
            .iter()
            .find(|edit| edit.path == path)?
            .content
            .as_deref()
    }

    pub(super) fn set_config_hook(
        &mut self,
        hook: GitHook,
        global: bool,
        config: &[(String, String)],
    ) {
        let command = script::config_command(
            hook,
            if global {
                Caller::Global
            } else {
                Caller::Config
            },
        );
        let is_set = |key: &str, value: &str| {
            config.iter().any(|held| {
                held.0 == format!("hook.handoff-{}.{key}", hook.name()) && held.1 == value
            })
        };
        if !is_set("command", &command) || !is_set("event", hook.name()) {
            self.config.push(ConfigEdit {
                hook,
                global,
                command: Some(command),
            });
        }
    }

    pub(super) fn unset_config_hook(&mut self, hook: GitHook, global: bool, listed: &str) {
        if listed
            .lines()
            .any(|line| line.starts_with(&format!("hook.handoff-{}.", hook.name())))
        {
            self.config.push(ConfigEdit {
                hook,
                global,
                command: None,
            });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.config.is_empty()
    }

    /// Describes the changes, a line for each verb and folder.
    pub fn describe(&self, root: Option<&Path>, done: bool) -> Vec<String> {
        let verb = |[would, did]: [&str; 2]| {
            if done {
                did.to_owned()
            } else {
                format!("Would {would}")
            }
        };
        let mut groups: Vec<(String, Vec<String>)> = Vec::new();
        let mut add =
            |lead: String, name: String| match groups.iter_mut().find(|group| group.0 == lead) {
                Some(group) => group.1.push(name),
                None => groups.push((lead, vec![name])),
            };
        for edit in &self.config {
            let verb = verb(if edit.command.is_some() {
                ["set", "Set"]
            } else {
                ["remove", "Removed"]
            });
            add(
                format!(
                    "{verb} hooks in {} git config: ",
                    if edit.global {
                        "your global"
                    } else {
                        "this clone's"
                    }
                ),
                edit.hook.name().to_owned(),
            );
        }
        for edit in &self.edits {
            let verb = verb(match edit.content {
                None => ["remove", "Removed"],
                Some(_) if edit.path.exists() => ["edit", "Edited"],
                Some(_) => ["create", "Created"],
            });
            let path = root
                .and_then(|root| edit.path.strip_prefix(root).ok())
                .unwrap_or(&edit.path);
            match (
                path.parent(),
                path.file_name()
                    .and_then(|name| GitHook::parse(&name.to_string_lossy())),
            ) {
                (Some(folder), Some(hook)) => add(
                    format!("{verb} hooks in {}: ", folder.display()),
                    hook.name().to_owned(),
                ),
                _ => add(format!("{verb} "), path.display().to_string()),
            }
        }
        groups
            .into_iter()
            .map(|(lead, names)| lead + &names.join(", "))
            .collect()
    }

    pub fn apply(&self, workspace: Option<&Workspace>) -> Result<()> {
        for edit in &self.config {
            let section = format!("hook.handoff-{}", edit.hook.name());
            let config = |args: &[&str]| {
                let args = [
                    &["config", if edit.global { "--global" } else { "--local" }],
                    args,
                ]
                .concat();
                workspace
                    .map_or_else(
                        || Git::new(Path::new("."), &args),
                        |workspace| workspace.repo.git(&args),
                    )
                    .run()
            };
            match &edit.command {
                // An event with no command makes every commit fail, so the command goes first.
                Some(command) => config(&["--replace-all", &format!("{section}.command"), command])
                    .and_then(|()| {
                        config(&[
                            "--replace-all",
                            &format!("{section}.event"),
                            edit.hook.name(),
                        ])
                    })?,
                None => config(&["--remove-section", &section])?,
            }
        }
        self.edits
            .iter()
            .try_for_each(|edit| apply_edit(edit, workspace))
    }
}

fn apply_edit(edit: &FileEdit, workspace: Option<&Workspace>) -> Result<()> {
    let outside_git =
        workspace.filter(|workspace| !edit.path.starts_with(&workspace.repo.common_dir));
    let in_tree = outside_git.and_then(|workspace| {
        Some((
            workspace,
            edit.path.strip_prefix(&workspace.repo.root).ok()?,
        ))
    });
    let in_tree = in_tree.map(|(workspace, path)| {
        (
            &workspace.repo,
            RepoPath::new(path.to_string_lossy().replace('\\', "/")),
        )
    });
    let Some(content) = &edit.content else {
        let home = std::env::home_dir().filter(|_| workspace.is_none());
        let top = in_tree
            .as_ref()
            .map(|(repo, _)| repo.root.as_path())
            .or(home.as_deref())
            .or(edit.path.parent());
        files::remove(&edit.path, top.unwrap_or(&edit.path))?;
        return in_tree
            .iter()
            .try_for_each(|(repo, path)| repo.unexclude(path));
    };
    match &in_tree {
        Some((repo, path)) if edit.private => drop(repo.exclude(path)?),
        Some((repo, path)) => repo.unexclude(path)?,
        None => {}
    }
    if let (Some(workspace), Ok(original), true) =
        (workspace, std::fs::read(&edit.path), edit.keep_original)
    {
        workspace.store.keep_original(content, &original)?;
    }
    files::replace(&edit.path, content)?;
    if edit.executable {
        files::make_executable(&edit.path)
    } else {
        Ok(())
    }
}
