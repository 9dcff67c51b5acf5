//! One call of a hook: what the client sent, and the shape of its answer. Transcripts are never opened.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::client::{AgentHook, Client, Dialect, Hooks};
use crate::model::{Id, Via, text};
use crate::store::AgentSession;
use crate::workspace::Workspace;

/// One call of a hook by a client.
pub struct Call {
    pub(super) hook: AgentHook,
    pub(super) client: &'static Client,
    hooks: &'static Hooks,
    /// Tells apart the settings files that report one event.
    pub(super) installation: String,
    payload: Value,
}

/// Cursor and Copilot also run the hooks that were installed for Claude Code.
fn true_name<'a>(named: &'a str, payload: &Value) -> &'a str {
    if payload.get("cursor_version").is_some() {
        return "cursor";
    }
    // A Claude Code that Copilot has started inherits the variable.
    let is_claudes = payload.get("transcript_path").is_some() && payload.get("timestamp").is_none();
    if named == "claude" && std::env::var_os("COPILOT_CLI").is_some() && !is_claudes {
        return "copilot";
    }
    named
}

impl Call {
    /// Reads a client's input. Whatever is not JSON counts as an empty payload.
    pub fn new(hook: AgentHook, client: Option<&str>, via: Via, input: &[u8]) -> Result<Self> {
        let payload: Value = text::decode(input)
            .and_then(|(json, _)| serde_json::from_str(&json).ok())
            .unwrap_or_default();
        let named = client
            .filter(|name| Client::named(name).is_some())
            .unwrap_or("claude");
        let client = Client::named(true_name(named, &payload)).context("no such client")?;
        let mut installation = format!("{named} {via}");
        // Copilot runs the same command once for each of Claude Code's files, so only the process tells those apart.
        if client.name != named && payload.get("timestamp").is_some() {
            installation = std::process::id().to_string();
        }
        Ok(Self {
            hook,
            client,
            hooks: client.hooks.as_ref().context("the client has no hooks")?,
            installation,
            payload,
        })
    }

    /// Returns a text field of the payload, or nothing.
    pub(super) fn field(&self, key: &str) -> &str {
        self.payload[key].as_str().unwrap_or_default()
    }

    /// Returns the folders that the agent works in, which need not be the hook's own.
    pub fn folders(&self) -> Vec<PathBuf> {
        let roots = self.payload["workspace_roots"]
            .as_array()
            .into_iter()
            .flatten();
        let named = std::iter::once(&self.payload["cwd"])
            .chain(roots)
            .filter_map(Value::as_str);
        named
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
            .collect()
    }

    /// Returns the files that a tool has read or edited, as it names them.
    pub(super) fn files(&self) -> Vec<&str> {
        let input = &self.payload["tool_input"];
        let named = ["file_path", "path", "notebook_path"].map(|key| input[key].as_str());
        let patches = [input, &input["command"], &input["input"]].map(Value::as_str);
        let patched = patches
            .into_iter()
            .flatten()
            .flat_map(str::lines)
            .filter_map(|line| {
                ["*** Update File: ", "*** Add File: ", "*** Delete File: "]
                    .iter()
                    .find_map(|start| line.strip_prefix(start))
            });
        named.into_iter().flatten().chain(patched).collect()
    }

    /// Changes the record of the agent's session in a work tree.
    pub(super) fn update<T>(
        &self,
        workspace: &Workspace,
        change: impl FnOnce(&mut AgentSession) -> T,
    ) -> Result<T> {
        let store = &workspace.store;
        let client = self.client.name;
        let ids = [self.field("conversation_id"), self.field("session_id")];
        let id = ids
            .into_iter()
            .find(|id| !id.is_empty())
            .unwrap_or_default();
        store.agents().update(
            Id::of(format!("{client} {} {id}", store.worktree)),
            |session| {
                client.clone_into(&mut session.client);
                session.worktree = store.worktree;
                change(session)
            },
        )
    }

    /// Returns the agent's last message, if the client has sent it.
    pub(super) fn answer(&self) -> &str {
        self.hooks.answer_key.map_or("", |key| self.field(key))
    }

    /// Tells whether the client will discard what this start hook says.
    pub(super) fn is_deaf_start(&self) -> bool {
        self.hooks.deaf_start == Some(self.field("source"))
    }

    /// Returns the size of some context as the client will count it.
    pub(super) fn size_of(&self, context: &str) -> usize {
        match self.hooks.dialect {
            Dialect::NestedWithEscapes => context.len() + 3 * context.matches(['<', '>']).count(),
            Dialect::Nested | Dialect::Flat | Dialect::TopLevel => context.len(),
        }
    }

    /// Returns the answer that gives the model some context.
    pub(super) fn with_context(&self, context: &str) -> Value {
        match self.hooks.dialect {
            Dialect::Flat if self.hook == AgentHook::Prompt => {
                json!({"continue": true, "additional_context": context})
            }
            Dialect::Flat => json!({"additional_context": context}),
            Dialect::TopLevel => json!({"additionalContext": context}),
            Dialect::Nested | Dialect::NestedWithEscapes => {
                let event = self
                    .hooks
                    .events
                    .iter()
                    .find(|event| event.hook == self.hook);
                let name = event.map(|event| event.name);
                json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}})
            }
        }
    }

    /// Returns the answer that says nothing. For the start hook, that is no output.
    pub fn silence(&self) -> Option<Value> {
        match self.hook {
            AgentHook::Start => None,
            AgentHook::Prompt if self.hooks.dialect == Dialect::Flat => {
                Some(json!({"continue": true}))
            }
            _ => Some(json!({})),
        }
    }
}
