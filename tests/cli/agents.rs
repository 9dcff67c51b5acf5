//! Coding agents, by payloads in each client's documented shape.

use serde_json::{Value, json};

use crate::world::{Expect, World};

const CLIENTS: [(&str, &str, &str, &str); 4] = [
    (
        "claude",
        ".claude/settings.local.json",
        "SessionStart",
        "Stop",
    ),
    ("codex", ".codex/hooks.json", "SessionStart", "Stop"),
    (
        "gemini",
        ".gemini/settings.json",
        "SessionStart",
        "AfterAgent",
    ),
    ("cursor", ".cursor/hooks.json", "sessionStart", "stop"),
];

/// Runs the command that was installed for an event, from outside the repository.
fn fire(w: &World, file: &str, event: &str, mut payload: Value) -> Value {
    let entry = &serde_json::from_str::<Value>(&w.read(file)).unwrap()["hooks"][event][0];
    match entry["command"].is_string() {
        true => {
            (payload["workspace_roots"], payload["cursor_version"]) =
                (json!([w.at("")]), json!("3.0"))
        }
        false => payload["cwd"] = json!(w.at("")),
    }
    w.write("../payload", format!("\u{feff}{payload}"));
    let said = w.sh(&format!(
        "cd; ({}) < payload",
        entry["command"]
            .as_str()
            .or(entry["hooks"][0]["command"].as_str())
            .unwrap()
    ));
    if said.is_empty() {
        Value::Null
    } else {
        serde_json::from_str(&said).unwrap()
    }
}

#[test]
fn each_client_gets_the_brief_and_is_asked_once() {
    for (client, file, start, stop) in CLIENTS {
        let w = World::bare_bones();
        w.sh(&format!("h install --agent {client}; h doctor"))
            .has(&format!("hooks in {file}"));
        w.is_clean();
        w.sh("h next 'First step'; for n in $(seq 20); do h note idea \"$n $(seq 200 | sed 's/.*/<日/' | tr -d '\\n')\"; done");
        let answer = fire(
            &w,
            file,
            start,
            json!({"hook_event_name": start, "source": "compact"}),
        );
        let brief = answer["additional_context"]
            .as_str()
            .or(answer["hookSpecificOutput"]["additionalContext"].as_str())
            .unwrap()
            .to_owned()
            .has("First step");
        let expected = if client == "cursor" {
            json!({"additional_context": brief})
        } else {
            json!({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": brief}})
        };
        assert!(answer == expected && brief.len() < 10_000);

        let end_turn = |payload| fire(&w, file, stop, payload);
        assert_eq!(end_turn(json!({"model": "m-1"})), json!({}));
        w.sh("GIT_HANDOFF=0 c unseen");
        assert_eq!(
            end_turn(json!({"stop_hook_active": true, "loop_count": 1})),
            json!({})
        );
        w.file()
            .has("` unseen")
            .has("**Model:** m-1")
            .has("in progress");
        let keys: Vec<_> = end_turn(json!({}))
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect();
        assert_eq!(
            keys.join(" "),
            if client == "cursor" {
                "followup_message"
            } else {
                "decision reason"
            }
        );
        assert_eq!(end_turn(json!({})), json!({}));
        w.sh("c more; h ask --none");
        assert_eq!(end_turn(json!({})), json!({}));
        w.sh("h uninstall; ls -a")
            .lacks(".claude\n")
            .lacks(".agents\n")
            .lacks(&format!(".{client}\n"));
    }
}

#[test]
fn whatever_goes_wrong_the_answer_is_valid_and_the_status_zero() {
    let w = World::bare_bones();
    assert_eq!(w.sh("echo '{}' | h hook agent-start --client claude"), "");
    w.write(".handoff.yml", "[");
    for call in [
        "agent-stop --client",
        "agent-start --client nobody --what",
        "agent-oops",
        "agent-stop --client=codex",
    ] {
        assert_eq!(w.sh(&format!("echo 'not json' | h hook {call}")), "{}\n");
    }
}

#[test]
fn settings_keep_their_keys_order_and_comments() {
    let w = World::bare_bones();
    let theirs = "{\n    // dark is nicer\n    \"theme\": \"dark\",\n    \"hooks\": {\"AfterAgent\": [{\"hooks\": [{\"command\": \"mine\"}]}]}\n}";
    w.write(".gemini/settings.json", theirs);
    w.exits(1, "c settings; h install --agent gemini")
        .has("--team");
    w.sh("h install --team --agent gemini; h install --team --agent gemini")
        .has("nothing changed");
    w.read(".gemini/settings.json")
        .has("{\n    // dark is nicer\n    \"theme\"")
        .has("mine")
        .times("git-handoff hook", 2);
    w.sh("h uninstall --team --agent gemini");
    assert_eq!(w.read(".gemini/settings.json"), theirs);
    w.sh("h install --team --agent gemini");
    w.edit(".gemini/settings.json", "\"dark\"", "\"light\"");
    w.sh("h uninstall --team");
    w.read(".gemini/settings.json")
        .has("// dark is nicer")
        .has("light")
        .has("mine")
        .lacks("handoff")
        .lacks("SessionStart");
    w.write(".codex/hooks.json", "{\"hooks\": ");
    w.exits(1, "h install --agent codex").has("cannot parse");
    assert_eq!(w.read(".codex/hooks.json"), "{\"hooks\": ");
}
