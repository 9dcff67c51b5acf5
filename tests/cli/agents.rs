//! Coding agents, by payloads in each client's documented shape.

use crate::expect::Expect;
use crate::world::World;
use serde_json::{Value, json};

struct Client {
    name: &'static str,
    settings: &'static str,
    start: &'static str,
    stop: &'static str,
}

const CLAUDE: Client = Client {
    name: "claude",
    settings: ".claude/settings.local.json",
    start: "SessionStart",
    stop: "Stop",
};
const CODEX: Client = Client {
    name: "codex",
    settings: ".codex/hooks.json",
    start: "SessionStart",
    stop: "Stop",
};
const GEMINI: Client = Client {
    name: "gemini",
    settings: ".gemini/settings.json",
    start: "SessionStart",
    stop: "AfterAgent",
};
const CURSOR: Client = Client {
    name: "cursor",
    settings: ".cursor/hooks.json",
    start: "sessionStart",
    stop: "stop",
};
const CLIENTS: [Client; 4] = [CLAUDE, CODEX, GEMINI, CURSOR];

impl Client {
    fn installed(&self) -> World {
        let w = World::bare_bones();
        w.sh(&format!(
            "h install --agent {}; h next 'First step'",
            self.name
        ));
        w
    }

    /// Runs the command that was installed for an event, from outside the repository.
    fn fire(&self, w: &World, event: &str, mut payload: Value) -> Value {
        let settings: Value = serde_json::from_str(&w.read(self.settings)).unwrap();
        let mut entry = &settings["hooks"][event][0];
        if self.name == CURSOR.name {
            payload["workspace_roots"] = json!([w.at("")]);
            payload["cursor_version"] = json!("3.0");
        } else {
            payload["cwd"] = json!(w.at(""));
            entry = &entry["hooks"][0];
        }
        w.write("../payload", format!("\u{feff}{payload}"));
        let command = entry["command"].as_str().unwrap();
        let ran = w.sh(&format!("cd; ({command}) < payload"));
        assert_eq!(ran.stderr, "");
        serde_json::from_str(&ran.stdout).unwrap()
    }

    fn end_turn(&self, w: &World, payload: Value) -> Value {
        self.fire(w, self.stop, payload)
    }
}

#[test]
fn install_leaves_the_tree_clean() {
    for client in CLIENTS {
        let w = client.installed();
        w.out("h doctor")
            .has(&format!("hooks in {}", client.settings));
        w.is_clean();
    }
}

#[test]
fn uninstall_leaves_no_folder_behind() {
    for client in CLIENTS {
        let w = client.installed();
        w.sh("h uninstall");
        assert_eq!(w.out("LC_ALL=C ls -A"), ".git\nf\nmemory\n");
    }
}

#[test]
fn each_client_gets_a_brief_that_fits() {
    for client in CLIENTS {
        let w = client.installed();
        w.sh(&format!(
            "for n in $(seq 20); do h note idea \"$n {}\"; done",
            "<日".repeat(200)
        ));
        let payload = json!({"hook_event_name": client.start, "source": "compact"});
        let mut answer = client.fire(&w, client.start, payload);
        let brief;
        if client.name == CURSOR.name {
            brief = answer["additional_context"].take();
            assert_eq!(answer, json!({"additional_context": null}));
        } else {
            brief = answer["hookSpecificOutput"]["additionalContext"].take();
            let output = json!({"hookEventName": "SessionStart", "additionalContext": null});
            assert_eq!(answer, json!({"hookSpecificOutput": output}));
        }
        assert!(brief.as_str().unwrap().has("First step").len() < 10_000);
    }
}

#[test]
fn the_end_of_a_turn_refreshes_the_file() {
    for client in CLIENTS {
        let w = client.installed();
        w.sh("GIT_HANDOFF=0 c unseen");
        client.end_turn(&w, json!({"model": "m-1"}));
        w.file()
            .has("` unseen")
            .has("**Model:** m-1")
            .has("in progress");
    }
}

#[test]
fn work_without_a_note_is_asked_about_once() {
    for client in CLIENTS {
        let w = client.installed();
        assert_eq!(client.end_turn(&w, json!({})), json!({}));
        w.sh("c work");
        let answer = client.end_turn(&w, json!({}));
        let keys: Vec<_> = answer.as_object().unwrap().keys().collect();
        if client.name == CURSOR.name {
            assert_eq!(keys, ["followup_message"]);
        } else {
            assert_eq!(keys, ["decision", "reason"]);
        }
        assert_eq!(client.end_turn(&w, json!({})), json!({}));
    }
}

#[test]
fn a_turn_that_a_hook_prolonged_is_not_asked() {
    for client in CLIENTS {
        let w = client.installed();
        w.sh("c work");
        let prolonged = json!({"stop_hook_active": true, "loop_count": 1});
        assert_eq!(client.end_turn(&w, prolonged), json!({}));
        assert_ne!(client.end_turn(&w, json!({})), json!({}));
    }
}

#[test]
fn work_with_a_note_is_not_asked_about() {
    for client in CLIENTS {
        let w = client.installed();
        w.sh("c work; h ask --none");
        assert_eq!(client.end_turn(&w, json!({})), json!({}));
    }
}

#[test]
fn a_repository_that_does_not_use_the_tool_gets_no_brief() {
    World::bare_bones()
        .sh("echo '{}' | h hook agent-start --client claude")
        .is_silent();
}

#[test]
fn whatever_goes_wrong_the_answer_is_valid() {
    let w = World::bare_bones();
    w.write(".handoff.yml", "[");
    for call in [
        "agent-stop --client",
        "agent-start --client nobody --what",
        "agent-oops",
        "agent-stop --client=codex",
    ] {
        let ran = w.sh(&format!("echo 'not json' | h hook {call}"));
        assert_eq!(ran.to_string(), "{}\n");
    }
}

const THEIRS: &str = r#"{
    // dark is nicer
    "theme": "dark",
    "hooks": {"AfterAgent": [{"hooks": [{"command": "mine"}]}]}
}"#;

fn with_tracked_settings() -> World {
    let w = World::bare_bones();
    w.write(GEMINI.settings, THEIRS);
    w.sh("c settings");
    w
}

#[test]
fn tracked_settings_are_edited_only_for_a_team() {
    let w = with_tracked_settings();
    w.exits(1, "h install --agent gemini").stderr_has("--team");
    w.is_clean();
}

#[test]
fn settings_keep_their_keys_order_and_comments() {
    let w = with_tracked_settings();
    w.sh("h install --team --agent gemini");
    w.out("h install --team --agent gemini")
        .has("nothing changed");
    w.read(GEMINI.settings)
        .has("{\n    // dark is nicer\n    \"theme\"")
        .has("mine")
        .times("git-handoff hook", 2);
}

#[test]
fn uninstall_restores_the_settings() {
    let w = with_tracked_settings();
    w.sh("h install --team --agent gemini; h uninstall --team --agent gemini");
    assert_eq!(w.read(GEMINI.settings), THEIRS);
}

#[test]
fn uninstall_keeps_later_edits_of_the_settings() {
    let w = with_tracked_settings();
    w.sh("h install --team --agent gemini");
    w.edit(GEMINI.settings, "\"dark\"", "\"light\"");
    w.sh("h uninstall --team");
    w.read(GEMINI.settings)
        .has("// dark is nicer")
        .has("light")
        .has("mine")
        .lacks("handoff")
        .lacks("SessionStart");
}

#[test]
fn broken_settings_are_left_alone() {
    let w = World::bare_bones();
    w.write(CODEX.settings, "{\"hooks\": ");
    w.exits(1, "h install --agent codex")
        .stderr_has("cannot parse");
    assert_eq!(w.read(CODEX.settings), "{\"hooks\": ");
}
