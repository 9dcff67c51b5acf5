//! Prompts and Ctrl-C, on a real pseudo-terminal.

use rexpect::session::{PtySession, spawn_command};

use crate::expect::Expect;
use crate::world::World;

fn converse(w: &World, command: &str, turns: &[(&str, &str)]) -> PtySession {
    let mut terminal = spawn_command(
        w.command(&format!("exec git-handoff {command}")),
        Some(60_000),
    )
    .unwrap();
    for (question, answer) in turns {
        terminal.exp_string(question).unwrap();
        terminal.send_line(answer).unwrap();
    }
    terminal
}

#[test]
fn finalize_is_a_short_conversation() {
    let w = World::new();
    w.sh("c work; h ask 'Keep?'; h ask 'Cache?'");
    let turns = [
        ("Status", "Half done"),
        ("Add a next step", "Plugins"),
        ("Add a next step", ""),
        ("Q1 Keep?", ""),
        ("Q2 Cache?", "No cache"),
        ("Why", "fast enough"),
        ("Add a decision", ""),
        ("Add a preference", "Small commits"),
        ("Why", ""),
        ("Add a preference", ""),
        ("Add a correction", ""),
        ("Add a convention", ""),
        ("lasting memory?", "y"),
        ("vague-step", "n"),
    ];
    converse(&w, "finalize", &turns)
        .exp_eof()
        .unwrap()
        .has("Finalized as");
    assert_eq!(
        (w.notes("question"), w.notes("preference")),
        (vec!["Keep?".into()], vec!["Small commits".into()])
    );
    w.sh("cat memory/decision-*")
        .stdout_has("**Why:** fast enough");
    w.file().has("Half done").has("| decision | No cache |");
}

#[test]
fn ctrl_c_keeps_what_was_answered() {
    let w = World::new();
    w.sh("c work");
    let mut terminal = converse(&w, "finalize", &[("Status", "Kept")]);
    terminal.exp_string("Add a next step").unwrap();
    terminal
        .send_control('c')
        .and_then(|()| terminal.exp_eof())
        .unwrap();
    assert_eq!(
        (w.notes("status"), &w.json("h show --json")["finalized"]),
        (vec!["Kept".into()], &false.into())
    );
}

#[test]
fn decide_asks_why_and_yes_asks_nothing() {
    let w = World::new();
    converse(&w, "decide Cursor", &[("Why", "rows skip")])
        .exp_eof()
        .unwrap();
    w.file().has("- Why: rows skip");
    converse(&w, "finalize --yes", &[])
        .exp_eof()
        .unwrap()
        .has("Finalized as");
}

#[test]
fn ctrl_c_reaches_a_check_and_is_recorded() {
    let w = World::new();
    let mut terminal = converse(&w, "run -- sh -c 'echo started; exec sleep 600'", &[]);
    terminal.exp_string("started").unwrap();
    terminal
        .send_control('c')
        .and_then(|()| terminal.exp_eof())
        .unwrap()
        .has("was interrupted");
    assert_eq!(w.json("h show --json")["checks"][0]["exit"], 130);
}

#[test]
fn edit_opens_gits_editor_with_no_lock_held() {
    let w = World::new();
    w.sh("GIT_EDITOR='git handoff next inner; printf \"\\n## Gotchas\\n- typed\\n\" >>' h edit");
    assert_eq!(
        (w.notes("next"), w.notes("gotcha")),
        (vec!["inner".into()], vec!["typed".into()])
    );
}
