//! Installing for coding agents, the brief that they get, and the hooks of the first release.

use serde_json::{Value, json};

use crate::agent_client::{CLAUDE, CLIENTS, CODEX, COPILOT, CURSOR, Client, GEMINI};
use crate::expect::Expect;
use crate::world::World;

const OF_THE_FIRST_RELEASE: [Client; 4] = [CLAUDE, CODEX, GEMINI, CURSOR];

#[test]
fn install_leaves_the_tree_clean() {
    for client in CLIENTS {
        let w = client.installed();
        w.run("h doctor")
            .stdout_has(&format!("hooks in {}", client.settings));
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
        } else if client.name == COPILOT.name {
            brief = answer["additionalContext"].take();
            assert_eq!(answer, json!({"additionalContext": null}));
        } else {
            brief = answer["hookSpecificOutput"]["additionalContext"].take();
            let output = json!({"hookEventName": "SessionStart", "additionalContext": null});
            assert_eq!(answer, json!({"hookSpecificOutput": output}));
        }
        assert!(
            brief
                .as_str()
                .unwrap()
                .has("First step")
                .has("To wrap up")
                .len()
                < 10_000
        );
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
fn work_with_a_note_is_not_asked_about() {
    for client in OF_THE_FIRST_RELEASE {
        let w = client.installed_by_the_first_release();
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
        "agent-turn-end --client",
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
        .times("alias.handoff-hook", 5);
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

#[test]
fn doctor_names_the_hooks_of_the_first_release_and_install_replaces_them() {
    let w = CLAUDE.installed_by_the_first_release();
    w.exits(1, "h doctor")
        .stdout_has("lacks our")
        .stdout_has("install --agent claude");
    w.sh("h install --agent claude");
    w.read(CLAUDE.settings)
        .lacks("agent-stop")
        .times("git-handoff hook", 4);
    w.out("h doctor").lacks("lacks our");
    w.is_clean();
}

#[test]
fn uninstall_after_an_upgrade_leaves_no_hook() {
    let w = CLAUDE.installed_by_the_first_release();
    w.sh("h install --agent claude; h uninstall --agent claude");
    assert!(!w.at(CLAUDE.settings).exists());
    w.exits(1, "git config handoff.capture");
}

#[test]
fn codex_is_fine_only_once_its_hooks_are_approved_and_have_run() {
    let w = CODEX.installed();
    w.exits(1, "h doctor").stdout_has("not all approved");
    let file = w.at(CODEX.settings);
    let approval = |event| {
        format!(
            "[hooks.state.\"{}:{event}:0:0\"]\ntrusted_hash = \"x\"\n",
            file.display()
        )
    };
    w.write(
        "../.codex/config.toml",
        [
            "session_start",
            "user_prompt_submit",
            "post_tool_use",
            "stop",
        ]
        .map(approval)
        .concat(),
    );
    w.exits(1, "h doctor").stdout_has("never run");
    CODEX.begin(&w);
    w.exits(0, "h doctor");
    w.sh("touch -t 209001010000 .codex/hooks.json");
    w.exits(1, "h doctor")
        .stdout_has("not run since it changed");
    // The approval is now that of the user's own hook.
    w.edit(CODEX.settings, "\"Stop\": [", "\"Stop\": [{\"hooks\": []},");
    w.exits(1, "h doctor").stdout_has("not all approved");
}

#[test]
fn install_and_doctor_name_where_a_client_loads_no_hooks() {
    let w = World::bare_bones();
    for command in ["h install --agent gemini", "h doctor"] {
        w.sh(command)
            .stdout_has("a subfolder or a linked work tree")
            .stdout_has("--agent gemini --global");
    }
    w.sh("h install --agent gemini --global; git config handoff.enabled true");
    w.out("h doctor").lacks("a subfolder");
}

#[test]
fn the_brief_arrives_once_with_project_and_home_settings() {
    let w = CODEX.installed();
    w.sh("h install --agent codex --global; git config handoff.enabled true");
    let at_home = Client {
        settings: "../.codex/hooks.json",
        ..CODEX
    };
    for _ in 0..2 {
        (CODEX.begin(&w) + &at_home.begin(&w)).times("First step", 1);
    }
}

#[test]
fn copilot_gets_its_own_shape_from_claudes_hook() {
    let w = CLAUDE.installed();
    let answer = w.out("echo '{}' | COPILOT_CLI=1 h hook agent-start --client claude");
    let answer: Value = serde_json::from_str(&answer).unwrap();
    answer["additionalContext"].to_string().has("First step");
}

#[test]
fn a_nested_clone_gets_nothing_written_and_the_projects_brief() {
    let w = CLAUDE.installed();
    w.sh("git clone -q ../origin.git dep");
    let hook = |name: &str| {
        w.out(&format!(
            "cd dep; echo '{{\"prompt\": \"Fix it\"}}' | h hook {name} --client claude"
        ))
    };
    hook("agent-start").has("First step");
    for name in ["agent-prompt", "agent-turn-end"] {
        hook(name);
    }
    assert!(!w.at("dep/memory").exists() && !w.at("dep/.git/handoff").exists());
}

#[test]
fn generic_gives_the_skill_and_keeps_nothing() {
    let w = World::bare_bones();
    w.sh("h install --agent generic");
    w.read(".agents/skills/handoff/SKILL.md")
        .has("git handoff resume");
    w.exits(1, "git config handoff.capture");
    w.is_clean();
}

#[test]
fn the_line_in_agents_md_comes_once_and_goes_without_trace() {
    let w = World::bare_bones();
    let theirs = "\u{feff}# Rules\r\n\r\nBe brief.\r\n";
    w.write("AGENTS.md", theirs);
    w.sh("h install --team --agent generic; h install --team --agent generic");
    w.read("AGENTS.md")
        .has(theirs)
        .times("git handoff resume", 1)
        .has("-->\r\n");
    w.sh("h uninstall --team --agent generic");
    assert_eq!(w.read("AGENTS.md"), theirs);
}

#[test]
fn every_step_of_the_skill_works_where_the_git_directory_is_read_only() {
    let w = CODEX.installed();
    w.sh("h ask 'Cache?'; echo work >> f");
    let skill = w
        .read(".agents/skills/handoff/SKILL.md")
        .replace("npm test", "true");
    let blocks = skill.split("```sh\n").skip(1);
    let scripts: Vec<_> = blocks
        .filter_map(|block| block.split("```").next())
        .collect();
    assert_eq!(scripts.len(), 5);
    for script in scripts {
        w.write("../step.sh", script);
        w.read_only("sh -e ../step.sh").exits(0).lacks("error:");
    }
    assert_eq!(w.notes("next")[0], "Point src/card.tsx:18 at GET /reviews");
}

#[test]
fn doctor_says_in_a_linked_work_tree_that_a_client_loads_no_hooks_there() {
    let w = GEMINI.installed();
    w.sh("git worktree add -q ../linked");
    w.cd("linked")
        .run("h doctor")
        .stdout_has("a linked work tree");
}

#[test]
fn a_team_installation_shows_git_the_files_that_were_private() {
    let w = CODEX.installed();
    w.sh("h install --team --agent codex");
    w.out("git status --porcelain -uall")
        .has(CODEX.settings)
        .has("SKILL.md");
    w.out("h install --team --agent codex")
        .has("nothing changed");
}

#[test]
fn a_global_install_follows_the_clients_variables() {
    for (client, variable, file) in [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("copilot", "COPILOT_HOME", "hooks/git-handoff.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ] {
        let w = World::new();
        w.sh(&format!(
            "export {variable}=~/work; h install --agent {client} --global"
        ));
        w.read(&format!("../work/{file}")).has("agent-start");
        assert!(!w.home().join(format!(".{client}")).exists());
        w.sh(&format!(
            "export {variable}=~/work; h uninstall --agent {client} --global"
        ));
        assert!(!w.home().join("work").join(file).exists());
    }
}

#[test]
fn doctor_sees_hooks_that_are_switched_off() {
    for (client, file, content, said) in [
        (
            "claude",
            "../.claude/settings.json",
            r#"{"disableAllHooks": true}"#,
            "disableAllHooks",
        ),
        (
            "gemini",
            "../.gemini/settings.json",
            r#"{"hooksConfig": {"enabled": false}}"#,
            "hooksConfig.enabled",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            r#"{"hooksConfig": {"disabled": ["git-handoff"]}}"#,
            "hooksConfig.disabled",
        ),
        (
            "codex",
            "../.codex/config.toml",
            "[features]\nhooks = false\n",
            "features.hooks",
        ),
    ] {
        let w = World::new();
        w.write(file, content);
        w.sh(&format!("h install --agent {client}"));
        w.exits(1, "h doctor")
            .stdout_has(said)
            .stdout_has("turns the hooks off");
    }
}

/// Returns the command that a client's settings give for the start of a session.
fn start_command(w: &World, client: &str) -> String {
    let (file, key) = match client {
        "gemini" => (
            ".gemini/settings.json",
            "/hooks/SessionStart/0/hooks/0/command",
        ),
        "cursor" => (".cursor/hooks.json", "/hooks/sessionStart/0/command"),
        "copilot" => (
            ".github/hooks/git-handoff.json",
            "/hooks/SessionStart/0/command",
        ),
        _ => (
            ".codex/hooks.json",
            "/hooks/SessionStart/0/hooks/0/commandWindows",
        ),
    };
    w.sh(&format!("h install --agent {client}"));
    w.json(&format!("cat {file}"))
        .pointer(key)
        .unwrap()
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn a_workspace_whose_first_folder_is_another_gets_the_brief() {
    let w = World::new();
    w.sh("h next Step; mkdir ~/docs; git init -q ~/other");
    w.write("../hook", start_command(&w, "cursor"));
    w.out(r#"cd ~/docs; printf '{"cursor_version": "3", "workspace_roots": ["%s", "%s", "%s"]}' ~/docs ~/other ~/app | sh ~/hook"#)
        .has("Next step: Step");
}

#[test]
#[ignore = "needs pwsh"]
fn the_hooks_run_in_powershell() {
    for client in ["gemini", "cursor", "copilot", "codex"] {
        let w = crate::managers::world(false);
        w.sh("h next Step");
        let command = start_command(&w, client);
        // Some clients leave their input to the command, and some pipe it there.
        for (session, script) in [command.clone(), format!("$input | {command}")]
            .iter()
            .enumerate()
        {
            w.write("../script", script);
            let run = format!(
                r#"echo '{{"session_id": "{session}", "model": "Some model"}}' | DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 pwsh -NoProfile -Command "$(cat ~/script)""#
            );
            w.out(&run).has("Next step: Step");
            w.file().has("Some model");
            assert_eq!(
                w.out(&format!(
                    "mv ~/bin/git-handoff ~/away; {run}; mv ~/away ~/bin/git-handoff"
                ))
                .trim(),
                "{}"
            );
        }
    }
}
