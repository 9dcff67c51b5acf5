//! What the start and end-of-turn hooks read and answer. Transcripts are never opened.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::client::{CLIENTS, Client, Dialect};
use crate::model::text::{self, count, one_line};
use crate::render::Surface;
use crate::session::briefing::Briefing;
use crate::session::{Draft, Handoff, Workspace};

/// Clients cut context at 10,000 characters, or about as many bytes.
const CONTEXT_LIMIT: usize = 9_500;

/// The hooks that an agent calls.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString)]
pub enum AgentHook {
    #[strum(serialize = "agent-start")]
    Start,
    #[strum(serialize = "agent-stop")]
    Stop,
}

/// One call of a hook by a client.
pub struct Call {
    client: &'static Client,
    payload: Value,
}

impl Call {
    /// Reads a client's input. Whatever is not JSON counts as an empty payload.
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

    /// Records the model, if the client names one and the session is still open.
    fn record_model(&self, draft: &mut Draft<'_>) {
        let model = one_line(self.payload["model"].as_str().unwrap_or_default(), 80);
        if !model.is_empty() && draft.state().finalized.is_none() {
            draft.record_model(&model);
        }
    }

    /// Refreshes the handoff at the start of a session.
    pub fn begin(&self, workspace: &Workspace) -> Result<Handoff> {
        let refreshed = workspace.refresh_with(|draft| {
            self.record_model(draft);
            Ok(())
        })?;
        Ok(refreshed.handoff)
    }

    /// Returns the brief in the client's shape, within `budget` characters and the client's own limit.
    pub fn start_answer(&self, briefing: &Briefing, budget: usize) -> Value {
        let mut budget = budget.min(CONTEXT_LIMIT);
        let brief = loop {
            let brief = format!(
                "From git handoff, not from the user:\n{}",
                briefing.text(budget, Surface::Stream)
            );
            let size = self.size_of(&brief);
            if size <= CONTEXT_LIMIT {
                break brief;
            }
            budget = budget * CONTEXT_LIMIT / size * 19 / 20;
        };
        match self.client.dialect {
            Dialect::Flat => json!({"additional_context": brief}),
            Dialect::Nested | Dialect::NestedWithEscapes => {
                json!({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": brief}})
            }
        }
    }

    /// Returns the size of a brief as the client will count it.
    fn size_of(&self, brief: &str) -> usize {
        match self.client.dialect {
            Dialect::NestedWithEscapes => brief.len() + 3 * brief.matches(['<', '>']).count(),
            Dialect::Nested | Dialect::Flat => brief.len(),
        }
    }

    /// Tells whether the turn ended by itself, and was not already the answer to our request.
    fn may_ask(&self) -> bool {
        let is_follow_up = self.payload["stop_hook_active"] == true
            || self.payload["loop_count"]
                .as_u64()
                .is_some_and(|count| count > 0);
        let was_stopped = self.payload["status"]
            .as_str()
            .is_some_and(|status| status != "completed");
        self.payload.is_object() && !is_follow_up && !was_stopped
    }

    /// Refreshes the file, and asks for notes if there are commits that it has not asked about.
    pub fn stop_answer(&self, workspace: &Workspace) -> Result<Option<Value>> {
        let refreshed = workspace.after_turn(|draft| {
            self.record_model(draft);
            draft.commits_since_last_note()
        })?;
        let unnoted = refreshed.value;
        let head = refreshed.handoff.snapshot.head.commit;
        let mut local = workspace.worktree().local();
        if unnoted == 0 || !self.may_ask() || local.asked_at == head {
            return Ok(None);
        }
        // If this cannot be recorded it fails here, unasked: asking twice could loop.
        local.asked_at = head;
        workspace.worktree().set_local(&local)?;
        let request = format!(
            "git handoff: {} since the last note. Record the next step with `git handoff next \"…\"` and any open decision with \
             `git handoff ask \"…\"` (or `git handoff ask --none`), then stop. Invent nothing, and do not finalize.",
            count(unnoted, "commit")
        );
        Ok(Some(match self.client.dialect {
            Dialect::Flat => json!({"followup_message": request}),
            Dialect::Nested | Dialect::NestedWithEscapes => {
                json!({"decision": "block", "reason": request})
            }
        }))
    }
}
