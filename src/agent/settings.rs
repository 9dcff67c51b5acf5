//! Merges our hooks into a client's settings, keeping its other keys, order and comments.

use std::path::Path;

use anyhow::{Result, anyhow};
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstRootNode};
use serde_json::Value;

use super::client::{AgentHook, Client, Event, Hooks};
use super::destination::{MAX_SETTINGS_BYTES, SIGNATURE};
use crate::model::text::{self, FileEncoding};
use crate::model::{Audience, Problem, Via};
use crate::store::files;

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

/// Returns the command line of a hook.
fn command(client: &Client, hook: AgentHook, audience: Audience) -> String {
    // Codex approves a hook by its hash, so this text must not vary between machines or releases.
    let command = include_str!("../../hooks/agent.sh")
        .trim_end()
        .replace("@HOOK@", &hook.to_string())
        .replace("@CLIENT@", client.name);
    match audience {
        Audience::Machine => format!("GIT_HANDOFF_VIA={} {command}", Via::Global),
        Audience::Clone | Audience::Team => command,
    }
}

/// As `command`, for a client that uses PowerShell or cmd on Windows. Git runs an alias with its own `sh` everywhere, and
/// all three shells read this line alike, since it has no `$`, `%` or inner quotes.
fn command_for_any_shell(client: &Client, hook: AgentHook, audience: Audience) -> String {
    let via = match audience {
        Audience::Machine => format!("export GIT_HANDOFF_VIA={}; ", Via::Global),
        Audience::Clone | Audience::Team => String::new(),
    };
    include_str!("../../hooks/agent-any-shell.txt")
        .trim_end()
        .replace("@VIA@", &via)
        .replace("@CALL@", &format!("hook {hook} --client {}", client.name))
}

/// Tells whether an event's entries lack the command that this client needs on Windows.
pub(super) fn fails_on_windows(entries: &impl ToString, hooks: &Hooks) -> bool {
    hooks.entry.contains("@ANY_SHELL@") && !entries.to_string().contains("alias.handoff-hook=")
}

/// Tells whether some settings call this hook.
pub(super) fn calls(settings: &impl ToString, hook: AgentHook) -> bool {
    settings
        .to_string()
        .contains(&format!("git-handoff hook {hook} "))
}

/// Returns where our hook stands among an event's entries, as `GROUP:HANDLER`.
pub(super) fn position_of_ours(entries: &Value) -> String {
    let position = |list: &Value| {
        let mut items = list.as_array().into_iter().flatten();
        items
            .position(|item| item.to_string().contains(SIGNATURE))
            .unwrap_or_default()
    };
    let group = position(entries);
    format!("{group}:{}", position(&entries[group]["hooks"]))
}

/// Returns the file's content with our hooks in it. They replace ours of an older installation.
pub(super) fn with_hooks(
    path: &Path,
    client: &Client,
    hooks: &Hooks,
    audience: Audience,
) -> Result<Vec<u8>> {
    let (root, encoding) = parse(path)?;
    let is_new = root.to_string().is_empty();
    let object = root
        .object_value_or_create()
        .ok_or_else(|| unreadable(path, "it is not an object"))?;
    if hooks.dialect.is_versioned() && object.get("version").is_none() {
        object.append("version", input(1.into()));
    }
    let events = object
        .object_value_or_create("hooks")
        .ok_or_else(|| unreadable(path, "`hooks` is not an object"))?;
    for Event {
        name,
        hook,
        matcher,
    } in hooks.events
    {
        let entries = events
            .array_value_or_create(name)
            .ok_or_else(|| unreadable(path, &format!("`{name}` is not a list")))?;
        if !calls(&entries, *hook) || fails_on_windows(&entries, hooks) {
            remove_entries(&entries);
            let spelled = |command: String| Value::from(command).to_string();
            let entry = hooks
                .entry
                .replace("\"@COMMAND@\"", &spelled(command(client, *hook, audience)))
                .replace(
                    "\"@ANY_SHELL@\"",
                    &spelled(command_for_any_shell(client, *hook, audience)),
                );
            let mut entry: Value = serde_json::from_str(&entry)?;
            if let Some(matcher) = *matcher {
                entry["matcher"] = matcher.into();
            }
            entries.append(input(entry));
        }
    }
    let mut json = root.to_string();
    if is_new {
        json = format!("{}\n", json.trim_end());
    }
    Ok(encoding.encode(&json))
}

/// Returns the file's content without our hooks, or `None` if nothing else is in it.
pub(super) fn without_hooks(path: &Path, hooks: &Hooks) -> Result<Option<Vec<u8>>> {
    let (root, encoding) = parse(path)?;
    remove_hooks(&root);
    let json = root.to_string();
    let bare: String = json.split_whitespace().collect();
    let is_empty = bare == "{}" || hooks.dialect.is_versioned() && bare == r#"{"version":1}"#;
    Ok((!is_empty).then(|| encoding.encode(&json)))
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
