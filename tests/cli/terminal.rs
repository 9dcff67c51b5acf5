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
fn finalize_asks_about_an_ordinary_day() {
    let w = World::new();
    w.sh("h next 'Create `retry.py`'; h next Document; h note blocker 'CI is down'; c retry.py retry.py");
    let turns = [
        ("likely done", "1"),
        ("Which blockers are gone?", "1"),
        ("Status", "Half done"),
        ("Next step", "Add plugins"),
        ("And then", "Test them"),
        ("And then", ""),
        ("Open decisions", "none"),
    ];
    let mut terminal = converse(&w, "finalize", &turns);
    terminal.exp_eof().unwrap().has("Finalized as");
    assert_eq!(w.notes("next"), ["Add plugins", "Test them", "Document"]);
    assert!(w.notes("blocker").is_empty());
    assert_eq!(w.json("h show --json")["open_decisions"], "none");
}

#[test]
fn finalize_settles_a_question() {
    let w = World::new();
    w.sh("c work; h ask 'Keep?'; h ask 'Cache?'");
    let turns = [
        ("Open decisions", "2"),
        ("Decision on Q2", "No cache"),
        ("Why", "fast enough"),
    ];
    let mut terminal = converse(&w, "finalize --status Done --next Ship", &turns);
    terminal.exp_eof().unwrap();
    assert_eq!(w.notes("question"), ["Keep?"]);
    assert_eq!(w.notes("decision"), ["No cache"]);
    w.file().has("Why: fast enough");
}

#[test]
fn a_line_can_be_edited() {
    let w = World::new();
    let mut terminal = converse(&w, "decide Cursor", &[("Why", "oops\x15rows skip")]);
    terminal.exp_eof().unwrap();
    w.file().has("- Why: rows skip");
}

#[test]
fn ctrl_c_keeps_what_was_answered() {
    let w = World::new();
    w.sh("c work");
    let mut terminal = converse(&w, "finalize", &[("Status", "Kept")]);
    terminal.exp_string("Next step").unwrap();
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

#[test]
fn yes_does_not_replace_the_status() {
    let w = World::new();
    w.sh("h note status Begun; h ask --none");
    let turns = [
        ("Status", "yes"),
        ("Next step", "Ship"),
        ("And then", ""),
        ("Open decisions", ""),
    ];
    converse(&w, "finalize", &turns).exp_eof().unwrap();
    assert_eq!(w.notes("status"), ["Begun"]);
}

#[test]
fn pre_push_run_by_hand_does_not_wait_for_a_ref_list() {
    let w = World::new();
    let by_hand = w.command(".git/hooks/pre-push origin url; echo returned");
    let mut terminal = spawn_command(by_hand, Some(60_000)).unwrap();
    terminal.exp_eof().unwrap().has("returned");
}
