//! The coding agents that the tool knows, and how they differ.

/// The shape of a client's settings and of the answers that it takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Dialect {
    /// Claude Code's, which most others share.
    Nested,
    /// As `Nested`, and `<` and `>` in context count as their HTML entities.
    NestedWithEscapes,
    /// Cursor's own.
    Flat,
}

/// What differs between clients.
#[derive(Debug, PartialEq)]
pub struct Client {
    pub name: &'static str,
    /// In the project for a team, and in the home folder for the machine.
    pub(super) shared_file: &'static str,
    pub(super) personal_file: Option<&'static str>,
    pub(super) skills: &'static str,
    pub(super) start_event: &'static str,
    pub(super) stop_event: &'static str,
    /// One hook's entry, with `@COMMAND@` to fill in.
    pub(super) entry: &'static str,
    pub(super) dialect: Dialect,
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
        dialect: Dialect::Nested,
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
        dialect: Dialect::Nested,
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
        dialect: Dialect::NestedWithEscapes,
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
        dialect: Dialect::Flat,
        approval: "Cursor runs the hooks once the workspace is trusted.",
    },
];

pub const SKILL: &str = include_str!("../../templates/SKILL.md");

impl Client {
    /// Returns the client with this name, in any letter case.
    pub fn named(name: &str) -> Option<&'static Client> {
        CLIENTS
            .iter()
            .find(|client| client.name.eq_ignore_ascii_case(name))
    }
}
