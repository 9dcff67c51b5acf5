//! The coding agents that the tool knows. All that differs between them is in `CLIENTS`.

/// The hooks that an agent calls.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
pub enum AgentHook {
    #[strum(serialize = "agent-start")]
    Start,
    #[strum(serialize = "agent-prompt")]
    Prompt,
    /// After a tool has read or edited a file.
    #[strum(serialize = "agent-file")]
    File,
    #[strum(serialize = "agent-turn-end")]
    TurnEnd,
    /// For a client that sends the answer apart from the end of the turn.
    #[strum(serialize = "agent-answer")]
    Answer,
    /// For a client that reports no start after it has compressed the conversation.
    #[strum(serialize = "agent-compress")]
    Compress,
}

/// The shape of a client's settings and of the answers that it takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Dialect {
    /// Claude Code's, which most others share.
    Nested,
    /// As `Nested`, and `<` and `>` in context count as their HTML entities.
    NestedWithEscapes,
    /// Cursor's own.
    Flat,
    /// Settings as in `Flat`, and context in a top-level `additionalContext`.
    TopLevel,
}

impl Dialect {
    /// Tells whether the settings file needs `"version": 1`.
    pub(super) fn is_versioned(self) -> bool {
        matches!(self, Self::Flat | Self::TopLevel)
    }
}

/// A coding agent.
#[derive(Debug, PartialEq)]
pub struct Client {
    pub name: &'static str,
    pub(super) title: &'static str,
    pub(super) skills: &'static str,
    /// `None` for agents that get only the skill and a line of instructions.
    pub(super) hooks: Option<Hooks>,
    /// What the user still has to do.
    pub(super) approval: &'static str,
}

/// Where a client's hooks go, and what they get and give.
#[derive(Debug, PartialEq)]
pub(super) struct Hooks {
    pub shared_file: &'static str,
    pub personal_file: Option<&'static str>,
    pub home_file: &'static str,
    pub events: &'static [Event],
    /// One hook's entry, with `@COMMAND@` for a POSIX shell or `@ANY_SHELL@` to fill in.
    pub entry: &'static str,
    pub dialect: Dialect,
    /// The key of the agent's last message, in the payload of `TurnEnd` or `Answer`.
    pub answer_key: Option<&'static str>,
    /// The `source` of a start whose context the client discards.
    pub deaf_start: Option<&'static str>,
    /// The file, in the client's home folder, that records which hooks the user has approved.
    pub approvals: Option<&'static str>,
    pub gaps: &'static [Gap],
    pub off_switches: &'static [OffSwitch],
}

/// A setting that keeps our hooks from running.
#[derive(Debug, PartialEq)]
pub(super) struct OffSwitch {
    /// A JSON pointer.
    pub key: &'static str,
    /// What it is set to, or lists.
    pub value: &'static str,
}

const fn off(key: &'static str, value: &'static str) -> OffSwitch {
    OffSwitch { key, value }
}

impl Hooks {
    /// Returns the settings files that a project may have.
    pub fn project_files(&self) -> impl Iterator<Item = &'static str> {
        self.personal_file.into_iter().chain([self.shared_file])
    }
}

/// One of a client's events, and our hook for it.
#[derive(Debug, PartialEq)]
pub(super) struct Event {
    pub name: &'static str,
    pub hook: AgentHook,
    /// The tools that it is for, as a regular expression.
    pub matcher: Option<&'static str>,
}

/// Something that a client cannot do.
#[derive(Debug, PartialEq)]
pub(super) enum Gap {
    /// It loads no project hooks when it starts in a subfolder.
    Subfolder,
    /// As `Subfolder`, but for its personal file.
    SubfolderOfTeam,
    /// An untracked settings file is missing in a linked work tree.
    LinkedWorkTree,
    /// No way of installing mends it.
    Other {
        what: &'static str,
        way_round: &'static str,
    },
}

const fn on(name: &'static str, hook: AgentHook) -> Event {
    Event {
        name,
        hook,
        matcher: None,
    }
}

const fn after_tools(name: &'static str, matcher: &'static str) -> Event {
    Event {
        name,
        hook: AgentHook::File,
        matcher: Some(matcher),
    }
}

const fn usual_events(file_tools: &'static str) -> [Event; 4] {
    [
        on("SessionStart", AgentHook::Start),
        on("UserPromptSubmit", AgentHook::Prompt),
        after_tools("PostToolUse", file_tools),
        on("Stop", AgentHook::TurnEnd),
    ]
}

pub static CLIENTS: [Client; 6] = [
    Client {
        name: "claude",
        title: "Claude Code",
        skills: ".claude/skills",
        approval: "Claude Code runs the hooks once the folder is trusted.",
        hooks: Some(Hooks {
            shared_file: ".claude/settings.json",
            personal_file: Some(".claude/settings.local.json"),
            home_file: ".claude/settings.json",
            events: &usual_events("Read|Edit|MultiEdit|Write|NotebookEdit"),
            entry: include_str!("../../hooks/agent-nested.json"),
            dialect: Dialect::Nested,
            answer_key: Some("last_assistant_message"),
            deaf_start: None,
            approvals: None,
            gaps: &[Gap::SubfolderOfTeam],
            off_switches: &[off("/disableAllHooks", "true")],
        }),
    },
    Client {
        name: "codex",
        title: "Codex",
        skills: ".agents/skills",
        approval: "Codex runs the hooks once you approve them in /hooks.",
        hooks: Some(Hooks {
            shared_file: ".codex/hooks.json",
            personal_file: None,
            home_file: ".codex/hooks.json",
            events: &usual_events("apply_patch"),
            entry: include_str!("../../hooks/agent-codex.json"),
            dialect: Dialect::Nested,
            answer_key: Some("last_assistant_message"),
            deaf_start: None,
            approvals: Some("config.toml"),
            off_switches: &[],
            gaps: &[
                Gap::LinkedWorkTree,
                Gap::Other {
                    what: "cannot write notes from its sandbox when started in a subfolder",
                    way_round: "start it at the top of the work tree",
                },
            ],
        }),
    },
    Client {
        name: "gemini",
        title: "Gemini CLI",
        skills: ".agents/skills",
        approval: "Gemini CLI runs the hooks once the folder is trusted.",
        hooks: Some(Hooks {
            shared_file: ".gemini/settings.json",
            personal_file: None,
            home_file: ".gemini/settings.json",
            events: &[
                on("SessionStart", AgentHook::Start),
                on("BeforeAgent", AgentHook::Prompt),
                after_tools("AfterTool", "read_file|replace|write_file"),
                on("AfterAgent", AgentHook::TurnEnd),
                on("PreCompress", AgentHook::Compress),
            ],
            entry: include_str!("../../hooks/agent-gemini.json"),
            dialect: Dialect::NestedWithEscapes,
            answer_key: Some("prompt_response"),
            deaf_start: Some("clear"),
            off_switches: &[
                off("/hooksConfig/enabled", "false"),
                off("/hooksConfig/disabled", "git-handoff"),
            ],
            approvals: None,
            gaps: &[
                Gap::Subfolder,
                Gap::LinkedWorkTree,
                Gap::Other {
                    what: "does not report when it compresses a conversation by itself",
                    way_round: "after that, have it run git handoff resume",
                },
            ],
        }),
    },
    Client {
        name: "cursor",
        title: "Cursor",
        skills: ".agents/skills",
        approval: "Cursor runs the hooks once the workspace is trusted.",
        hooks: Some(Hooks {
            shared_file: ".cursor/hooks.json",
            personal_file: None,
            home_file: ".cursor/hooks.json",
            events: &[
                on("sessionStart", AgentHook::Start),
                on("beforeSubmitPrompt", AgentHook::Prompt),
                after_tools("postToolUse", "Read|Write"),
                on("afterAgentResponse", AgentHook::Answer),
                on("stop", AgentHook::TurnEnd),
            ],
            entry: include_str!("../../hooks/agent-cursor.json"),
            dialect: Dialect::Flat,
            answer_key: Some("text"),
            off_switches: &[],
            deaf_start: None,
            approvals: None,
            gaps: &[
                Gap::LinkedWorkTree,
                Gap::Other {
                    what: "documents no context with a prompt, so the reminder may not reach it",
                    way_round: "say \"wrap up\" before you stop",
                },
            ],
        }),
    },
    Client {
        name: "copilot",
        title: "Copilot CLI",
        skills: ".agents/skills",
        approval: "Copilot CLI runs the hooks once the folder is trusted.",
        hooks: Some(Hooks {
            shared_file: ".github/hooks/git-handoff.json",
            personal_file: None,
            home_file: ".copilot/hooks/git-handoff.json",
            // These names, and not its own in camel case, bring payloads in the others' shape.
            events: &usual_events("Read|Edit|Write|view|edit|create|apply_patch"),
            entry: include_str!("../../hooks/agent-copilot.json"),
            dialect: Dialect::TopLevel,
            answer_key: None,
            off_switches: &[off("/disableAllHooks", "true")],
            deaf_start: None,
            approvals: None,
            gaps: &[Gap::LinkedWorkTree],
        }),
    },
    Client {
        name: "generic",
        title: "Other agents",
        skills: ".agents/skills",
        approval: "Agents without hooks get no brief by themselves: have them run `git handoff resume`, as AGENTS.md does with --team.",
        hooks: None,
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

    /// Tells whether it has hooks, which can keep its requests.
    pub fn has_hooks(&self) -> bool {
        self.hooks.is_some()
    }
}
