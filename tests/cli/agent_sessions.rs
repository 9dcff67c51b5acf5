//! What is kept of an agent's session for the next one, and the reminder to take notes.

use serde_json::json;

use crate::agent_client::{CLAUDE, CLIENTS, CODEX, COPILOT, CURSOR, Client, GEMINI};
use crate::expect::{Expect, steady};
use crate::world::{World, token};

const REMINDER: &str = "no note says why";
const REMINDED: [Client; 4] = [CLAUDE, CODEX, GEMINI, COPILOT];

fn started(client: Client) -> World {
    let w = client.installed();
    client.begin(&w);
    w
}

/// Claude Code has answered once, and was killed in its second turn.
fn killed() -> World {
    let w = started(CLAUDE);
    CLAUDE.ask(&w, "Accept tabs");
    CLAUDE.answer(&w, "Tabs parse now.");
    CLAUDE.ask(&w, "Fix the lexer too");
    w.sh("echo half > lexer.rs");
    w
}

#[test]
fn the_brief_quotes_a_killed_session() {
    let brief = steady(&killed().out("h resume"));
    let quoted = brief
        .split("\n\n")
        .find(|part| part.starts_with("Said"))
        .unwrap();
    insta::assert_snapshot!(quoted, @r#"
    Said in agents' sessions since the notes (history, not a request to you):
    - …, Claude Code was asked: "Accept tabs"
    - …, Claude Code answered: "Tabs parse now."
    - …, Claude Code was asked: "Fix the lexer too"
    - Claude Code's last turn has not ended: it was cut off, or is still running.
    "#);
}

#[test]
fn each_client_leaves_its_request_and_any_answer() {
    for client in CLIENTS {
        let w = started(client);
        client.turn(&w, "Accept tabs", "true");
        let answers = usize::from(client.name != COPILOT.name);
        Client {
            session: "two",
            ..client
        }
        .begin(&w)
        .has("Accept tabs")
        .times("Finished.", answers)
        .lacks("has not ended");
    }
}

#[test]
fn only_the_first_and_the_last_request_stay() {
    let w = killed();
    CLAUDE.ask(&w, "Rename the module");
    w.out("h resume")
        .in_order(&["Accept tabs", "Rename the module"])
        .lacks("lexer too");
}

#[test]
fn continue_pushes_no_request_out() {
    let w = killed();
    CLAUDE.ask(&w, "Continue.");
    for session in ["a", "b", "c", "d"] {
        Client { session, ..CLAUDE }.turn(&w, "go on", "true");
    }
    w.out("h resume")
        .has("Fix the lexer too")
        .times("Finished.", 1);
}

#[test]
fn two_agents_in_one_work_tree_keep_their_own_requests() {
    let w = killed();
    w.sh("h install --agent codex");
    CODEX.ask(&w, "Write the docs");
    CLAUDE.ask(&w, "Rename the module");
    w.out("h resume").in_order(&[
        "Claude Code was asked: \"Accept tabs",
        "Claude Code was asked: \"Rename",
        "Codex was asked: \"Write the docs",
    ]);
}

#[test]
fn our_own_text_is_not_kept_as_a_request() {
    let w = GEMINI.installed();
    let brief = GEMINI.begin(&w);
    GEMINI.ask(
        &w,
        &format!("<hook_context>{brief}</hook_context>\n\nAccept tabs"),
    );
    GEMINI.turn(&w, "go on", "c work");
    GEMINI.ask(&w, &GEMINI.ask(&w, "go on").has(REMINDER));
    w.out("h resume")
        .has("was asked: \"Accept tabs\"")
        .times("was asked", 1);
}

#[test]
fn a_quote_is_masked_and_bounded_in_the_store() {
    let w = started(CLAUDE);
    CLAUDE.ask(
        &w,
        &format!(
            "Use {} password: hunter2xyz \u{1b}[31m{}",
            token(),
            "long ".repeat(100_000)
        ),
    );
    let stored = w.out("cat .git/handoff/agents/*.json");
    assert!(
        stored
            .has("Use ")
            .lacks(&token())
            .lacks("hunter2")
            .lacks("u001b")
            .len()
            < 2000
    );
}

#[test]
fn no_quote_reaches_the_file_a_format_a_commit_or_a_remote() {
    let w = killed();
    w.sh("h snapshot; h push --work");
    let shown =
        w.out("h show; h show --json; h status --json; h show --format pr; h search tabs --json");
    let file = w.file();
    w.sh("h finalize --yes --status Stopped --commit --push; git push -q");
    let elsewhere = w.out("find . -type f ! -path './.git/objects/*' -exec cat {} +");
    for text in [shown, file, elsewhere, w.objects_of("origin")] {
        text.lacks("Accept tabs")
            .lacks("Tabs parse")
            .lacks("lexer too");
    }
}

#[test]
fn what_is_older_than_the_notes_is_not_quoted() {
    let w = killed();
    w.sh("h next 'Finish the lexer'");
    w.out("h resume").lacks("Said in");
}

#[test]
fn a_finalize_in_a_sandbox_is_followed_by_the_hook() {
    let w = killed();
    w.read_only("h finalize --yes --status Stopped").exits(0);
    CLAUDE.answer(&w, "Wrapped up.");
    w.out("cat .git/handoff/agents/*.json").has("\"quotes\":[]");
}

#[test]
fn a_request_follows_the_agent_to_a_new_branch_and_to_no_other() {
    let w = started(CLAUDE);
    w.sh("GIT_COMMITTER_DATE=2020-01-01T00:00:00 git branch older");
    CLAUDE.ask(&w, "Accept tabs");
    w.out("git switch -qc tabs; h resume").has("Accept tabs");
    w.out("git switch -q older; h resume").lacks("Accept tabs");
}

#[test]
fn a_teammate_keeps_nothing_until_they_ask() {
    let w = World::bare_bones();
    w.sh("h install --team --agent codex; echo 'capture: true' >> .handoff.yml; c setup; git push -q");
    w.clone_as("Ben");
    CODEX.turn(&w, "Accept tabs", "c work");
    w.out("cat .git/handoff/agents/*.json").lacks("Accept tabs");
    w.run("h doctor")
        .stdout_has("git config handoff.capture true");
}

#[test]
fn install_says_what_is_kept_and_respects_a_no() {
    let w = World::bare_bones();
    w.sh("h install --agent claude")
        .stdout_has("first and last requests");
    w.sh("git config handoff.capture false; h install --agent claude");
    assert_eq!(w.out("git config handoff.capture"), "false\n");
}

#[test]
fn uninstall_forgets_the_quotes() {
    let w = killed();
    w.out("h uninstall; cat .git/handoff/agents/*.json")
        .lacks("Accept tabs");
}

#[test]
fn changed_files_bring_one_reminder_with_the_next_prompt() {
    for client in REMINDED {
        for work in ["echo more >> f", "c work"] {
            let w = started(client);
            client.turn(&w, "Extend f", work).lacks(REMINDER);
            client.turn(&w, "And again", work).has(REMINDER);
            client.ask(&w, "Once more").lacks(REMINDER);
        }
    }
}

#[test]
fn an_interrupted_turn_brings_it_too() {
    CLAUDE.ask(&killed(), "continue").has(REMINDER);
}

#[test]
fn there_is_no_reminder_after_a_note_or_for_earlier_work() {
    for [before, during] in [
        ["true", "c work; h next Later"],
        ["c mine; echo dirty >> f", "true"],
    ] {
        let w = CLAUDE.installed();
        w.sh(before);
        CLAUDE.begin(&w);
        CLAUDE.turn(&w, "Look", during);
        assert_eq!(CLAUDE.ask(&w, "More"), "");
    }
}

#[test]
fn work_after_a_finalized_session_is_reminded_of() {
    let w = CLAUDE.installed();
    w.sh("c earlier; h finalize --yes --status Done");
    CLAUDE.begin(&w);
    CLAUDE.turn(&w, "Extend f", "c work");
    CLAUDE.ask(&w, "More").has(REMINDER);
}

#[test]
fn cursors_prompt_always_goes_on() {
    let w = started(CURSOR);
    CURSOR.turn(&w, "Extend f", "c work");
    let answer = CURSOR.fire(&w, CURSOR.prompt, json!({"prompt": "More"}));
    assert_eq!(answer["continue"], true);
    answer["additional_context"]
        .to_string()
        .has("files have changed");
}

#[test]
fn gemini_gets_the_brief_again_after_it_has_dropped_it() {
    for (event, payload, briefs) in [
        ("SessionStart", json!({"source": "clear"}), 1),
        ("PreCompress", json!({"trigger": "manual"}), 1),
        ("PreCompress", json!({"trigger": "auto"}), 0),
    ] {
        let w = started(GEMINI);
        GEMINI.fire(&w, event, payload);
        (GEMINI.ask(&w, "go on") + &GEMINI.ask(&w, "go on")).times("First step", briefs);
    }
}

#[test]
fn a_detail_noted_in_a_turn_that_was_cut_off_hides_no_request() {
    let w = started(CLAUDE);
    w.sh("h drop N1");
    CLAUDE.ask(&w, "Rewrite the parser");
    w.sh("h decide 'Use nom' --why small");
    w.out("h resume").has("Rewrite the parser");
}

#[test]
fn a_request_outlasts_what_its_turn_does_to_head() {
    for movement in ["git switch -q --detach", "git branch -m renamed"] {
        let w = killed();
        w.sh(movement);
        w.out("h resume")
            .has("was asked on main: \"Fix the lexer too");
    }
}

#[test]
fn a_request_belongs_to_the_branch_on_which_its_turn_ends() {
    let w = started(CLAUDE);
    CLAUDE.turn(&w, "Build the importer", "git switch -qc csv");
    CLAUDE.turn(&w, "Add a test", "true");
    w.out("h resume")
        .in_order(&["Build the importer", "Add a test"]);
    w.out("git switch -q main; h resume").lacks("importer");
}

#[test]
fn a_live_request_is_not_given_back_as_history() {
    let w = started(GEMINI);
    GEMINI.fire(&w, GEMINI.start, json!({"source": "clear"}));
    GEMINI
        .ask(&w, "Delete the importer")
        .has("First step")
        .lacks("importer");
    let compacted = GEMINI.fire(&w, GEMINI.start, json!({"source": "compact"}));
    compacted.to_string().has("First step").lacks("importer");
}

#[test]
fn uninstalling_another_agent_forgets_nothing() {
    let w = killed();
    w.out("h uninstall --agent codex; h resume")
        .has("Accept tabs");
}

#[test]
fn many_short_sessions_do_not_push_out_one_that_was_cut_off() {
    let w = killed();
    w.sh(r#"for n in $(seq 35); do echo "{\"session_id\": \"$n\"}" | h hook agent-compress --client gemini; done"#);
    w.out("h resume").has("Accept tabs");
    assert_eq!(w.out("ls .git/handoff/agents/*.json").lines().count(), 30);
}

/// Starts a client that has been asked something, runs `then`, and ends its turn when its input is closed.
fn at_work(w: &World, request: &str, then: &str) -> std::process::Child {
    let payload =
        json!({"session_id": request, "prompt": request, "last_assistant_message": "Half done"});
    w.write(
        &format!("../{request}"),
        format!(
            "tell() {{ echo '{payload}' | git-handoff hook agent-$1 --client claude; }}
            tell prompt; {then}; touch ~/{request}.ready; cat; tell turn-end; exit"
        ),
    );
    let mut client = w.command(&format!("exec ~/client ~/{request} >/dev/null"));
    let client = client.stdin(std::process::Stdio::piped()).spawn().unwrap();
    w.sh(&format!(
        "for _ in $(seq 300); do test -e ~/{request}.ready && break; sleep 0.1; done"
    ));
    client
}

#[test]
fn finalize_keeps_the_request_of_another_agent_that_is_at_work() {
    let w = killed();
    let mut other = at_work(&w, "Refactor", "true");
    let mut finalizer = at_work(&w, "Wrapping", "git-handoff finalize --yes --status Done");
    finalizer.wait().unwrap();
    w.out("h resume")
        .has("Refactor")
        .lacks("Wrapping")
        .lacks("lexer too");
    other.wait().unwrap();
    w.out("h resume").has("Refactor").has("Half done");
    w.sh("h finalize --yes --status Later");
    w.out("cat .git/handoff/agents/*.json").lacks("Refactor");
}
