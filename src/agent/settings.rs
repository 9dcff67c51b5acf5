//! Merges our hooks into a client's settings, keeping its other keys, order and comments.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::Value;

use super::{CLIENTS, Client, SKILL};
use crate::model::text::{self, Saving};
use crate::model::{Audience, Diagnosis, FileEdit, Problem, RepoPath};
use crate::session::Workspace;
use crate::store::files;

const SIGNATURE: &str = "git-handoff hook agent-";

/// The folder that a client's files are relative to: a work tree, or the home folder.
pub struct Target<'a> {
    pub workspace: Option<&'a Workspace>,
    pub audience: Audience,
}

impl Target<'_> {
    fn path(&self, relative: &str) -> Result<PathBuf> {
        match self.workspace {
            Some(workspace) => files::inside(&workspace.repo.root, &RepoPath::new(relative)),
            // People link their own settings into a dotfiles folder; the link must stay a link.
            None => std::env::home_dir()
                .map(|home| home.join(relative))
                .map(|path| path.canonicalize().unwrap_or(path))
                .context("there is no home folder"),
        }
    }

    fn settings_name(&self, client: &Client) -> &'static str {
        client
            .personal_file
            .filter(|_| self.audience == Audience::Clone)
            .unwrap_or(client.shared_file)
    }

    /// Tells whether a file is the team's, and this installation is not.
    fn is_off_limits(&self, relative: &str) -> bool {
        self.audience == Audience::Clone
            && self.workspace.is_some_and(|workspace| {
                workspace
                    .repo
                    .is_tracked(&RepoPath::new(relative))
                    .unwrap_or(true)
            })
    }
}

fn skill_name(client: &Client) -> String {
    format!("{}/handoff/SKILL.md", client.skills)
}

fn is_our_skill(path: &Path) -> bool {
    std::fs::read_to_string(path)
        .is_ok_and(|skill| skill.contains("compatibility: Requires git and git-handoff."))
}

fn parse(path: &Path) -> Result<(CstRootNode, Saving)> {
    let (json, saving) = files::read_text(path, 1 << 20)?.unwrap_or_default();
    let options = jsonc_parser::ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..Default::default()
    };
    let root = text::limit_nesting(&json).and_then(|()| Ok(CstRootNode::parse(&json, &options)?));
    Ok((
        root.map_err(|error| unreadable(path, &error.to_string()))?,
        saving,
    ))
}

fn unreadable(path: &Path, why: &str) -> anyhow::Error {
    anyhow!(
        Problem::refusal(format!("cannot parse {}: {why}", path.display()))
            .hint("mend it and run this again; nothing was changed")
    )
}

fn input(value: Value) -> CstInputValue {
    match value {
        Value::Object(map) => CstInputValue::Object(
            map.into_iter()
                .map(|(key, value)| (key, input(value)))
                .collect(),
        ),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::String(text) => CstInputValue::String(text),
        number => CstInputValue::Number(number.to_string()),
    }
}

fn is_ours(node: &CstNode) -> bool {
    node.to_string().contains(SIGNATURE)
}

pub fn plan_install(target: &Target<'_>, client: &Client) -> Result<Vec<FileEdit>> {
    let name = target.settings_name(client);
    let path = target.path(name)?;
    let (root, saving) = parse(&path)?;
    let original = root.to_string();
    let object = root
        .object_value_or_create()
        .ok_or_else(|| unreadable(&path, "it is not an object"))?;
    if client.is_flat() && object.get("version").is_none() {
        object.append("version", input(1.into()));
    }
    let hooks = object
        .object_value_or_create("hooks")
        .ok_or_else(|| unreadable(&path, "`hooks` is not an object"))?;
    for (event, hook) in [
        (client.start_event, "agent-start"),
        (client.stop_event, "agent-stop"),
    ] {
        let entries = hooks
            .array_value_or_create(event)
            .ok_or_else(|| unreadable(&path, &format!("`{event}` is not a list")))?;
        // Codex approves a hook by its hash, so this text must not vary between machines or releases.
        let mut command = include_str!("../../hooks/agent.sh")
            .trim_end()
            .replace("@HOOK@", hook)
            .replace("@CLIENT@", client.name);
        if target.audience == Audience::Machine {
            command.insert_str(0, "GIT_HANDOFF_VIA=global ");
        }
        let mut entry: Value = serde_json::from_str(
            &client
                .entry
                .replace("\"@COMMAND@\"", &Value::from(command).to_string()),
        )?;
        if client.is_flat() && event == client.stop_event {
            entry["loop_limit"] = 1.into();
        }
        if !entries.elements().iter().any(is_ours) {
            entries.append(input(entry));
        }
    }
    let is_new = original.is_empty();
    let json = root
        .to_string()
        .trim_end_matches(|c: char| is_new && c.is_whitespace())
        .to_owned()
        + if is_new { "\n" } else { "" };
    if json != original && target.is_off_limits(name) {
        bail!(
            Problem::refusal(format!(
                "{name} is tracked, and {} has no personal file in a project",
                client.name
            ))
            .hint("add `--team` to edit it, or `--global` to use your own settings")
        );
    }
    let private = target.audience == Audience::Clone;
    let mut edits = vec![FileEdit {
        private: private && is_new,
        keep_original: true,
        ..FileEdit::write(path, saving.encode(&json))
    }];
    let skill = target.path(&skill_name(client))?;
    if !target.is_off_limits(&skill_name(client)) && (!skill.exists() || is_our_skill(&skill)) {
        edits.push(FileEdit {
            private,
            ..FileEdit::write(skill, SKILL)
        });
    }
    Ok(edits)
}

fn is_installed(target: &Target<'_>, name: &str) -> bool {
    let text = target
        .path(name)
        .and_then(|path| files::read_text(&path, 1 << 20));
    text.is_ok_and(|text| text.is_some_and(|(text, _)| text.contains(SIGNATURE)))
}

pub fn plan_uninstall(target: &Target<'_>, clients: &[&Client]) -> Result<Vec<FileEdit>> {
    let mut edits = Vec::new();
    for client in clients {
        let names = [
            Some(target.settings_name(client)),
            client
                .personal_file
                .filter(|_| target.audience == Audience::Team),
        ];
        for name in names
            .into_iter()
            .flatten()
            .filter(|name| is_installed(target, name) && !target.is_off_limits(name))
        {
            edits.push(without_hooks(target, client, target.path(name)?)?);
        }
        let is_needed = CLIENTS.iter().any(|other| {
            other.skills == client.skills
                && !clients.contains(&other)
                && is_installed(target, other.shared_file)
        });
        let skill = target.path(&skill_name(client)).ok().filter(|skill| {
            !is_needed && is_our_skill(skill) && !target.is_off_limits(&skill_name(client))
        });
        edits.extend(skill.map(FileEdit::remove));
    }
    Ok(edits)
}

fn without_hooks(target: &Target<'_>, client: &Client, path: PathBuf) -> Result<FileEdit> {
    if let Some(original) = target
        .workspace
        .and_then(|workspace| workspace.store.original_of(&std::fs::read(&path).ok()?))
    {
        return Ok(FileEdit::write(path, original));
    }
    let (root, saving) = parse(&path)?;
    let hooks = root.object_value().and_then(|object| object.get("hooks"));
    for event in hooks
        .iter()
        .filter_map(|hooks| hooks.object_value())
        .flat_map(|events| events.properties())
    {
        let Some(entries) = event
            .array_value()
            .filter(|entries| entries.elements().iter().any(is_ours))
        else {
            continue;
        };
        for entry in entries.elements().into_iter().filter(is_ours) {
            // Someone may have put their own handler into our group.
            let handlers = entry
                .as_object()
                .and_then(|group| group.array_value("hooks"))
                .map(|handlers| handlers.elements())
                .unwrap_or_default();
            if handlers.iter().all(is_ours) {
                entry.remove()
            } else {
                handlers
                    .into_iter()
                    .filter(is_ours)
                    .for_each(CstNode::remove)
            }
        }
        if entries.elements().is_empty() {
            event.remove();
        }
    }
    hooks
        .filter(|hooks| {
            hooks
                .object_value()
                .is_some_and(|events| events.properties().is_empty())
        })
        .into_iter()
        .for_each(|hooks| hooks.remove());
    let json = root.to_string();
    let bare: String = json.split_whitespace().collect();
    let is_empty = bare == "{}" || client.is_flat() && bare == r#"{"version":1}"#;
    Ok(if is_empty {
        FileEdit::remove(path)
    } else {
        FileEdit::write(path, saving.encode(&json))
    })
}

/// Reports on each client that has our hooks, in the project or for the machine.
pub fn examine(workspace: &Workspace) -> Vec<Diagnosis> {
    let targets = [
        Target {
            workspace: Some(workspace),
            audience: Audience::Team,
        },
        Target {
            workspace: None,
            audience: Audience::Machine,
        },
    ];
    let mut report = Vec::new();
    for (client, target) in CLIENTS
        .iter()
        .flat_map(|client| targets.iter().map(move |target| (client, target)))
    {
        for name in [client.personal_file, Some(client.shared_file)]
            .into_iter()
            .flatten()
            .filter(|name| is_installed(target, name))
        {
            let settings = target
                .path(name)
                .and_then(|path| parse(&path))
                .map(|(root, _)| root.to_serde_value().unwrap_or_default());
            let has = |settings: &Value, event: &str| {
                settings["hooks"][event].to_string().contains(SIGNATURE)
            };
            let (shown, again) = (
                format!(
                    "{}{name}",
                    if target.workspace.is_none() { "~/" } else { "" }
                ),
                format!("git handoff install --agent {}", client.name),
            );
            report.push(match settings {
                Err(error) => Diagnosis::problem(client.name, error.to_string(), "mend the file"),
                Ok(settings)
                    if !has(&settings, client.start_event)
                        || !has(&settings, client.stop_event) =>
                {
                    Diagnosis::problem(
                        client.name,
                        format!("{shown} has only one of the two hooks"),
                        again,
                    )
                }
                Ok(_)
                    if !target
                        .path(&skill_name(client))
                        .is_ok_and(|skill| skill.exists()) =>
                {
                    Diagnosis::problem(client.name, "the skill is missing", again)
                }
                Ok(_) => Diagnosis::fine(client.name, format!("hooks in {shown}, and the skill")),
            });
        }
    }
    report
}
