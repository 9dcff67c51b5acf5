//! Coding agents: their settings, the two hooks they call, and the skill.

pub mod hooks;
pub mod settings;

/// What differs between clients.
#[derive(Debug, PartialEq)]
pub struct Client {
    pub name: &'static str,
    /// In the project for a team, and in the home folder for the machine.
    shared_file: &'static str,
    personal_file: Option<&'static str>,
    skills: &'static str,
    start_event: &'static str,
    stop_event: &'static str,
    /// One hook's entry, with `@COMMAND@` to fill in.
    entry: &'static str,
    /// What the user still has to do.
    pub approval: &'static str,
}

pub static CLIENTS: [Client; 4] = [
    Client {
        name: "claude",
        shared_file: ".claude/settings.json",
        personal_file: Some(".claude/settings.local.json"),
        skills: ".claude/skills",
        start_event: "SessionStart",
        stop_event: "Stop",
        entry: include_str!("../../hooks/agent-nested.json"),
        approval: "Claude Code runs the hooks once the folder is trusted.",
    },
    Client {
        name: "codex",
        shared_file: ".codex/hooks.json",
        personal_file: None,
        skills: ".agents/skills",
        start_event: "SessionStart",
        stop_event: "Stop",
        entry: include_str!("../../hooks/agent-nested.json"),
        approval: "Codex runs the hooks once you approve them in /hooks.",
    },
    Client {
        name: "gemini",
        shared_file: ".gemini/settings.json",
        personal_file: None,
        skills: ".agents/skills",
        start_event: "SessionStart",
        stop_event: "AfterAgent",
        entry: include_str!("../../hooks/agent-gemini.json"),
        approval: "Gemini CLI runs the hooks once the folder is trusted.",
    },
    Client {
        name: "cursor",
        shared_file: ".cursor/hooks.json",
        personal_file: None,
        skills: ".agents/skills",
        start_event: "sessionStart",
        stop_event: "stop",
        entry: include_str!("../../hooks/agent-cursor.json"),
        approval: "Cursor runs the hooks once the workspace is trusted.",
    },
];

pub const SKILL: &str = include_str!("../../templates/SKILL.md");

impl Client {
    pub fn named(name: &str) -> Option<&'static Client> {
        CLIENTS
            .iter()
            .find(|client| client.name.eq_ignore_ascii_case(name))
    }

    /// Cursor has its own flat shapes; the others share one.
    fn is_flat(&self) -> bool {
        self.name == "cursor"
    }
}
