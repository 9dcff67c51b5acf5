//! A sealed home folder in which the real clients talk to the scripted model.

use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use super::model::{Model, Step};
use crate::world::World;

pub const STEP: &str = "Wire up the zebra parser";

/// A client, as `install --agent` names it.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Copilot,
}

impl Agent {
    /// Returns the command for one prompt with no terminal.
    fn headless(self, flags: &str, prompt: &str) -> String {
        match self {
            Agent::Claude => format!("claude --allowedTools=Bash {flags} -p '{prompt}'"),
            Agent::Codex => {
                format!("codex exec --dangerously-bypass-hook-trust {flags} '{prompt}'")
            }
            Agent::Gemini => format!("gemini --approval-mode=yolo {flags} -p '{prompt}'"),
            Agent::Copilot => format!("copilot --allow-all-tools {flags} -p '{prompt}'"),
        }
    }

    /// Returns the flags that go on with the last session.
    pub fn resuming(self) -> &'static str {
        match self {
            Agent::Claude | Agent::Copilot => "--continue",
            Agent::Codex => "resume --last",
            Agent::Gemini => "--resume=latest",
        }
    }
}

/// What one run showed.
pub struct Run {
    pub stdout: String,
    pub stderr: String,
    /// The model's requests.
    pub heard: Vec<String>,
}

pub struct Stage {
    pub w: World,
    pub model: Model,
}

impl Stage {
    /// A repository with a next step, after `git handoff install` with each of these sets of flags.
    pub fn with(installations: &[&str]) -> Self {
        let interfaces = std::fs::read_to_string("/proc/net/dev").unwrap();
        assert_eq!(
            interfaces.lines().count(),
            3,
            "these tests need a network with loopback alone; .ci/run makes one"
        );
        let tools = std::env::var("HANDOFF_TEST_TOOLS").expect("HANDOFF_TEST_TOOLS is not set");
        let mut w = World::bare_bones();
        w.path = format!("{tools}/agents/node_modules/.bin:{}", w.path);
        w.sh(&format!("for name in claude codex gemini copilot; do test -x '{tools}/agents/node_modules/.bin/'$name; done"));
        let stage = Self {
            w,
            model: Model::serve(),
        };
        stage.configure();
        for flags in installations {
            stage.w.sh(&format!("h install {flags}"));
        }
        stage.w.sh(&format!("h next '{STEP}'"));
        stage
    }

    fn configure(&self) {
        let Self { w, model } = self;
        let url = &model.url;
        // Codex runs commands in a login shell.
        w.write("../.profile", format!("PATH='{}'\n", w.path));
        w.write("../environment", format!(
            "mkdir -p ~/tmp; export TMPDIR=~/tmp CLAUDE_CODE_TMPDIR=~/tmp SHELL=/bin/bash LANG=C.UTF-8
             export ANTHROPIC_BASE_URL={url} ANTHROPIC_API_KEY=none DISABLE_AUTOUPDATER=1 DISABLE_TELEMETRY=1
             export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 SCRIPTED_KEY=none
             export GOOGLE_GEMINI_BASE_URL={url} GEMINI_API_KEY=none GEMINI_CLI_TRUST_WORKSPACE=true
             export COPILOT_PROVIDER_BASE_URL={url}/v1 COPILOT_PROVIDER_API_KEY=none COPILOT_MODEL=scripted
             export COPILOT_OFFLINE=true COPILOT_AUTO_UPDATE=false COPILOT_ALLOW_ALL=true\n"
        ));
        w.write("../.codex/config.toml", format!(
            "model = 'scripted'
             model_provider = 'local'
             check_for_update_on_startup = false
             analytics.enabled = false
             features.daemon_updates = false
             sandbox_workspace_write.exclude_slash_tmp = true
             model_providers.local = {{ name = 'local', base_url = '{url}/v1', env_key = 'SCRIPTED_KEY', wire_api = 'responses' }}
             [projects.'{}']
             trust_level = 'trusted'\n",
            w.home().join("app").display()
        ));
        let gemini = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            "privacy": {"usageStatisticsEnabled": false},
            "general": {"enableAutoUpdate": false},
            "experimental": {"worktrees": true},
        });
        w.write("../.gemini/settings.json", gemini.to_string());
    }

    /// Gives a client one prompt, which must succeed.
    #[track_caller]
    pub fn run(&self, agent: Agent, flags: &str, prompt: &str, steps: &[Step]) -> Run {
        self.model.follow(steps);
        let ran = self.w.sh(&format!(
            ". ~/environment; timeout 120 {}",
            agent.headless(flags, prompt)
        ));
        Run {
            stdout: ran.stdout,
            stderr: ran.stderr,
            heard: self.model.heard(),
        }
    }

    /// Returns the model's first request in a new session.
    #[track_caller]
    pub fn first_request(&self, agent: Agent, flags: &str) -> String {
        self.run(agent, flags, "continue", &[]).heard.remove(0)
    }

    /// Kills a client, with all that it has started, once the model hangs.
    pub fn kill(&self, agent: Agent, flags: &str, prompt: &str, steps: &[Step]) {
        self.model.follow(&[steps, &[Step::Hang]].concat());
        let mut command = self.w.command(&format!(
            ". ~/environment; {}",
            agent.headless(flags, prompt)
        ));
        let mut client = command
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        until(|| self.model.is_hanging());
        self.w.sh(&format!("kill -9 -{}", client.id()));
        client.wait().unwrap();
    }
}

/// Waits for up to two minutes.
#[track_caller]
pub fn until(mut holds: impl FnMut() -> bool) {
    for _ in 0..1200 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    panic!("it never held");
}
