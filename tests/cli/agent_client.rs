//! Plays a coding agent: runs the commands that were installed for it, with payloads in its shape.

use serde_json::{Value, json};

use crate::world::World;

#[derive(Clone, Copy)]
pub struct Client {
    pub name: &'static str,
    pub settings: &'static str,
    pub start: &'static str,
    pub prompt: &'static str,
    pub stop: &'static str,
    /// Where an answer holds its context.
    pub context: &'static str,
    pub session: &'static str,
}

pub const CLAUDE: Client = Client {
    name: "claude",
    settings: ".claude/settings.local.json",
    start: "SessionStart",
    prompt: "UserPromptSubmit",
    stop: "Stop",
    context: "/hookSpecificOutput/additionalContext",
    session: "one",
};
pub const CODEX: Client = Client {
    name: "codex",
    settings: ".codex/hooks.json",
    ..CLAUDE
};
pub const GEMINI: Client = Client {
    name: "gemini",
    settings: ".gemini/settings.json",
    prompt: "BeforeAgent",
    stop: "AfterAgent",
    ..CLAUDE
};
pub const CURSOR: Client = Client {
    name: "cursor",
    settings: ".cursor/hooks.json",
    start: "sessionStart",
    prompt: "beforeSubmitPrompt",
    stop: "stop",
    context: "/additional_context",
    ..CLAUDE
};
pub const COPILOT: Client = Client {
    name: "copilot",
    settings: ".github/hooks/git-handoff.json",
    context: "/additionalContext",
    ..CLAUDE
};
pub const CLIENTS: [Client; 5] = [CLAUDE, CODEX, GEMINI, CURSOR, COPILOT];

impl Client {
    pub fn installed(&self) -> World {
        let w = World::bare_bones();
        w.sh(&format!(
            "h install --agent {}; h next 'First step'",
            self.name
        ));
        w
    }

    /// With the two hooks that the first release installed.
    pub fn installed_by_the_first_release(&self) -> World {
        let w = self.installed();
        let settings: Value = serde_json::from_str(&w.read(self.settings)).unwrap();
        let hooks = &settings["hooks"];
        let older = json!({"hooks": {self.start: hooks[self.start], self.stop: hooks[self.stop]}});
        w.write(
            self.settings,
            older.to_string().replace("agent-turn-end", "agent-stop"),
        );
        w.sh("git config --unset handoff.capture");
        w
    }

    /// Runs the command that was installed for an event, from outside the repository. No output is `null`.
    pub fn fire(&self, w: &World, event: &str, mut payload: Value) -> Value {
        let settings: Value = serde_json::from_str(&w.read(self.settings)).unwrap();
        let entry = &settings["hooks"][event][0];
        if self.name == CURSOR.name {
            payload["workspace_roots"] = json!([w.at("")]);
            payload["cursor_version"] = json!("3.0");
            payload["conversation_id"] = json!(self.session);
        } else {
            payload["cwd"] = json!(w.at(""));
            payload["session_id"] = json!(self.session);
        }
        w.write("../payload", format!("\u{feff}{payload}"));
        let command = entry["command"]
            .as_str()
            .or(entry["hooks"][0]["command"].as_str());
        // A shell by another name stands for the client, whose process ends with the call.
        w.write("../call", format!("({}) < payload; exit", command.unwrap()));
        let ran = w.sh(r#"cd; ln -sf "$(command -v sh)" client; ./client call"#);
        assert_eq!(ran.stderr, "");
        if ran.stdout.is_empty() {
            return Value::Null;
        }
        serde_json::from_str(&ran.stdout).unwrap()
    }

    fn context_in(&self, answer: &Value) -> String {
        let context = answer.pointer(self.context).and_then(Value::as_str);
        context.unwrap_or_default().to_owned()
    }

    /// Returns the brief.
    pub fn begin(&self, w: &World) -> String {
        self.context_in(&self.fire(w, self.start, json!({"source": "startup"})))
    }

    /// Returns the context that comes with a prompt.
    pub fn ask(&self, w: &World, prompt: &str) -> String {
        self.context_in(&self.fire(w, self.prompt, json!({"prompt": prompt})))
    }

    pub fn end_turn(&self, w: &World, payload: Value) -> Value {
        self.fire(w, self.stop, payload)
    }

    pub fn answer(&self, w: &World, text: &str) {
        if self.name == CURSOR.name {
            self.fire(w, "afterAgentResponse", json!({"text": text}));
        }
        let key = if self.name == GEMINI.name {
            "prompt_response"
        } else {
            "last_assistant_message"
        };
        assert_eq!(self.end_turn(w, json!({key: text})), json!({}));
    }

    /// One whole turn, in which the agent runs a script. Returns the context that came with the prompt.
    pub fn turn(&self, w: &World, prompt: &str, script: &str) -> String {
        let context = self.ask(w, prompt);
        w.sh(script);
        self.answer(w, "Finished.");
        context
    }
}
