//! What the start and end-of-turn hooks read and answer. Transcripts are never opened.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::{CLIENTS, Client};
use crate::model::text::{self, count, one_line};
use crate::session::{Intent, Workspace};

/// Clients cut context at 10,000 characters, or about as many bytes.
pub const CONTEXT_LIMIT: usize = 9_500;

pub struct Call {
    client: &'static Client,
    payload: Value,
}

impl Call {
    pub fn new(client: Option<&str>, input: &[u8]) -> Self {
        let payload: Value = text::decode(input)
            .and_then(|(json, _)| serde_json::from_str(&json).ok())
            .unwrap_or_default();
        // Cursor also runs hooks that were installed for Claude, with its own payload.
        let name = if payload.get("cursor_version").is_some() {
            Some("cursor")
        } else {
            client
        };
        Self {
            client: name.and_then(Client::named).unwrap_or(&CLIENTS[0]),
            payload,
        }
    }

    /// Returns the folder that the agent works in, which need not be the hook's own.
    pub fn folder(&self) -> Option<PathBuf> {
        let named = [&self.payload["cwd"], &self.payload["workspace_roots"][0]];
        named
            .into_iter()
            .filter_map(Value::as_str)
            .find(|path| !path.is_empty())
            .map(PathBuf::from)
    }

    pub fn model(&self) -> Option<String> {
        self.payload["model"]
            .as_str()
            .map(|model| one_line(model, 80))
            .filter(|model| !model.is_empty())
    }

    /// Returns the size of a brief as the client will count it.
    pub fn size_of(&self, brief: &str) -> usize {
        let escaped = if self.client.name == "gemini" {
            3 * brief.matches(['<', '>']).count()
        } else {
            0
        };
        brief.len() + escaped
    }

    pub fn start_answer(&self, brief: &str) -> Value {
        match self.client.is_flat() {
            true => json!({"additional_context": brief}),
            false => {
                json!({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": brief}})
            }
        }
    }

    /// Refreshes the file, and asks for notes if there are commits that it has not asked about.
    pub fn stop_answer(&self, workspace: &Workspace) -> Result<Value> {
        let (unnoted, handoff) = workspace.transact(
            Intent::Hook {
                committed: false,
                scan: true,
                over: &[],
            },
            |draft| {
                draft.record_model(self.model());
                draft.commits_since_last_note()
            },
        )?;
        let is_follow_up = self.payload["stop_hook_active"] == true
            || self.payload["loop_count"]
                .as_u64()
                .is_some_and(|count| count > 0);
        let was_stopped = self.payload["status"]
            .as_str()
            .is_some_and(|status| status != "completed");
        let mut local = workspace.store.local();
        if unnoted == 0
            || is_follow_up
            || was_stopped
            || !self.payload.is_object()
            || local.asked_at == handoff.snapshot.head.commit
        {
            return Ok(json!({}));
        }
        // If this cannot be recorded it fails here, unasked: asking twice could loop.
        local.asked_at = handoff.snapshot.head.commit;
        workspace.store.set_local(&local)?;
        let request = format!(
            "git handoff: {} since the last note. Record the next step with `git handoff next \"…\"` and any open decision with \
             `git handoff ask \"…\"` (or `git handoff ask --none`), then stop. Invent nothing, and do not finalize.",
            count(unnoted, "commit")
        );
        Ok(if self.client.is_flat() {
            json!({"followup_message": request})
        } else {
            json!({"decision": "block", "reason": request})
        })
    }
}
