//! Merges our hooks into a client's settings, keeping its other keys, order and comments.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstRootNode};
use serde_json::Value;

use super::client::{CLIENTS, Client, Dialect, SKILL};
use super::destination::{Destination, MAX_SETTINGS_BYTES, SIGNATURE};
use super::hooks::AgentHook;
use crate::model::text::{self, FileEncoding};
use crate::model::{Audience, FileEdit, Problem, Via};
use crate::store::files;

/// Returns the path of our skill in a client's skills folder.
pub(super) fn skill_name(client: &Client) -> String {
    format!("{}/handoff/SKILL.md", client.skills)
}

fn is_our_skill(path: &Path) -> bool {
    std::fs::read_to_string(path)
        .is_ok_and(|skill| skill.contains("compatibility: Requires git and git-handoff."))
}

/// Reads a settings file, keeping its comments and layout.
pub(super) fn parse(path: &Path) -> Result<(CstRootNode, FileEncoding)> {
    let (json, encoding) = files::read_text(path, MAX_SETTINGS_BYTES)?.unwrap_or_default();
    let options = jsonc_parser::ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..Default::default()
    };
    let root = text::limit_nesting(&json).and_then(|()| Ok(CstRootNode::parse(&json, &options)?));
    Ok((
        root.map_err(|error| unreadable(path, &error.to_string()))?,
        encoding,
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

/// Returns one hook's entry in the client's shape.
fn hook_entry(client: &Client, hook: AgentHook, audience: Audience) -> Result<Value> {
    // Codex approves a hook by its hash, so this text must not vary between machines or releases.
    let mut command = include_str!("../../hooks/agent.sh")
        .trim_end()
        .replace("@HOOK@", &hook.to_string())
        .replace("@CLIENT@", client.name);
    if audience == Audience::Machine {
        command = format!("GIT_HANDOFF_VIA={} {command}", Via::Global);
    }
    let mut entry: Value = serde_json::from_str(
        &client
            .entry
            .replace("\"@COMMAND@\"", &Value::from(command).to_string()),
    )?;
    if client.dialect == Dialect::Flat && hook == AgentHook::Stop {
        entry["loop_limit"] = 1.into();
    }
    Ok(entry)
}

/// Adds those of our hooks that are missing. `path` is for messages.
fn add_hooks(root: &CstRootNode, client: &Client, audience: Audience, path: &Path) -> Result<()> {
    let object = root
        .object_value_or_create()
        .ok_or_else(|| unreadable(path, "it is not an object"))?;
    if client.dialect == Dialect::Flat && object.get("version").is_none() {
        object.append("version", input(1.into()));
    }
    let hooks = object
        .object_value_or_create("hooks")
        .ok_or_else(|| unreadable(path, "`hooks` is not an object"))?;
    for (event, hook) in [
        (client.start_event, AgentHook::Start),
        (client.stop_event, AgentHook::Stop),
    ] {
        let entries = hooks
            .array_value_or_create(event)
            .ok_or_else(|| unreadable(path, &format!("`{event}` is not a list")))?;
        if !entries.elements().iter().any(is_ours) {
            entries.append(input(hook_entry(client, hook, audience)?));
        }
    }
    Ok(())
}

/// Returns the edits that give a client our hooks and the skill.
pub fn plan_install(destination: &Destination<'_>, client: &Client) -> Result<Vec<FileEdit>> {
    let name = destination.settings_name(client);
    let path = destination.path(name)?;
    let (root, encoding) = parse(&path)?;
    let original = root.to_string();
    add_hooks(&root, client, destination.audience, &path)?;
    let mut json = root.to_string();
    let is_new = original.is_empty();
    if is_new {
        json = format!("{}\n", json.trim_end());
    }
    if json != original && destination.is_off_limits(name)? {
        bail!(
            Problem::refusal(format!(
                "{name} is tracked, and {} has no personal file in a project",
                client.name
            ))
            .hint("add `--team` to edit it, or `--global` to use your own settings")
        );
    }

    let private = destination.audience == Audience::Clone;
    let mut edits = vec![FileEdit {
        private: private && is_new,
        keep_original: true,
        ..FileEdit::write(path, encoding.encode(&json))
    }];
    let skill = destination.path(&skill_name(client))?;
    if !destination.is_off_limits(&skill_name(client))? && (!skill.exists() || is_our_skill(&skill))
    {
        edits.push(FileEdit {
            private,
            ..FileEdit::write(skill, SKILL)
        });
    }
    Ok(edits)
}

/// Returns the edits that take our hooks from these clients, and the skill where no other client needs it.
pub fn plan_uninstall(destination: &Destination<'_>, clients: &[&Client]) -> Result<Vec<FileEdit>> {
    let mut edits = Vec::new();
    for client in clients {
        let mut names = vec![destination.settings_name(client)];
        if destination.audience == Audience::Team {
            names.extend(client.personal_file);
        }
        for name in names {
            if destination.has_our_hooks(name) && !destination.is_off_limits(name)? {
                edits.push(without_hooks(destination, client, destination.path(name)?)?);
            }
        }
        let shares_the_skill = |other: &Client| {
            other.skills == client.skills
                && !clients.contains(&other)
                && destination.has_our_hooks(other.shared_file)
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

fn without_hooks(
    destination: &Destination<'_>,
    client: &Client,
    path: PathBuf,
) -> Result<FileEdit> {
    if let Some(workspace) = destination.workspace
        && let Some(original) = workspace.store.original_of(&std::fs::read(&path)?)
    {
        return Ok(FileEdit::write(path, original));
    }
    let (root, encoding) = parse(&path)?;
    remove_hooks(&root);
    let json = root.to_string();
    let bare: String = json.split_whitespace().collect();
    if bare == "{}" || client.dialect == Dialect::Flat && bare == r#"{"version":1}"# {
        return Ok(FileEdit::remove(path));
    }
    Ok(FileEdit::write(path, encoding.encode(&json)))
}

/// Removes our hooks, and each key that this leaves empty.
fn remove_hooks(root: &CstRootNode) {
    let Some(hooks) = root.object_value().and_then(|object| object.get("hooks")) else {
        return;
    };
    let Some(events) = hooks.object_value() else {
        return;
    };
    for event in events.properties() {
        if let Some(entries) = event.array_value()
            && entries.elements().iter().any(is_ours)
        {
            remove_entries(&entries);
            if entries.elements().is_empty() {
                event.remove();
            }
        }
    }
    if events.properties().is_empty() {
        hooks.remove();
    }
}

fn remove_entries(entries: &CstArray) {
    for entry in entries.elements().into_iter().filter(is_ours) {
        let group = entry
            .as_object()
            .and_then(|group| group.array_value("hooks"));
        let handlers = group.map(|group| group.elements()).unwrap_or_default();
        if handlers.iter().all(is_ours) {
            entry.remove();
            continue;
        }
        // Someone has put their own handler into our group.
        for handler in handlers.into_iter().filter(is_ours) {
            handler.remove();
        }
    }
}
