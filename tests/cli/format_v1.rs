//! What format version 1 left on users' disks and remotes still opens whole.
//! `tests/fixtures/v1/record.sh` says how that release wrote the fixture.

use serde_json::Value;

use crate::expect::Expect;
use crate::world::World;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v1");

/// Rebuilds the recorded clone, on `main`, and its remote.
pub fn recorded_world() -> World {
    let w = World::empty();
    w.sh(&format!(
        "fixture='{FIXTURE}'
        git init -q --bare ../origin.git
        git -C ../origin.git fast-import --quiet < \"$fixture/history.txt\"
        git -C ../origin.git update-ref -d refs/heads/feature/card
        git -c init.defaultRefFormat=files init -q
        git fast-import --quiet < \"$fixture/history.txt\"
        git update-ref -d 'refs/handoff/feature%2Fcard'
        git reset -q --hard
        cp -R \"$fixture/git/.\" .git
        chmod +x .git/hooks/*
        cp -R \"$fixture/ignored/.\" .
        mkdir .claude
        cp \"$fixture/claude-settings.json\" .claude/settings.local.json"
    ));
    w
}

fn recorded(name: &str) -> String {
    std::fs::read_to_string(format!("{FIXTURE}/{name}")).unwrap()
}

fn shown_then(name: &str) -> Value {
    serde_json::from_str(&recorded(&format!("shown/{name}.json"))).unwrap()
}

/// Asserts that `now` has every value of `then` in the same place. Later releases may add keys.
#[track_caller]
pub fn assert_covers(now: &Value, then: &Value, place: &str) {
    match then {
        Value::Object(map) => {
            for (key, value) in map {
                assert_covers(&now[key], value, &format!("{place}.{key}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(
                now.as_array().map(Vec::len),
                Some(items.len()),
                "{place}: {now}"
            );
            for (index, item) in items.iter().enumerate() {
                assert_covers(&now[index], item, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

#[track_caller]
pub fn assert_same_handoff(now: &Value, then: &Value) {
    for key in [
        "branch",
        "finalized",
        "topic",
        "status",
        "open_decisions",
        "notes",
        "passages",
        "commits",
        "model",
    ] {
        assert_covers(&now[key], &then[key], key);
    }
}

#[test]
fn the_file_opens_whole() {
    let w = recorded_world();
    assert_same_handoff(&w.json("h show --json"), &shown_then("main"));
    w.is_clean();
}

#[test]
fn another_branchs_handoff_opens_from_the_store() {
    assert_covers(
        &recorded_world().json("h show feature/card --json"),
        &shown_then("card"),
        "",
    );
}

#[test]
fn the_installed_hooks_swap_in_another_branchs_handoff() {
    let w = recorded_world();
    w.sh("git switch -q feature/card");
    w.file()
        .has("Typed by hand, with *emphasis*.")
        .lacks("Sort by helpfulness");
    assert_same_handoff(&w.json("h show --json"), &shown_then("card"));
}

#[test]
fn the_installed_hooks_still_refresh_and_remind() {
    let w = recorded_world();
    w.sh("git config handoff.remind always; c later")
        .stderr_has("Q1 is open: Cache reviews?");
    w.file().has("` later");
    w.sh("git push -q").stderr_has("not finalized");
}

#[test]
fn the_installed_agent_hook_still_gives_the_brief() {
    let w = recorded_world();
    let settings: Value = serde_json::from_str(&w.read(".claude/settings.local.json")).unwrap();
    let command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap();
    w.sh(&format!("echo '{{}}' | ({command})"))
        .stdout_has("Next step: Add the index at app.txt:5");
}

#[test]
fn every_archived_handoff_and_draft_is_listed_and_opens() {
    let w = recorded_world();
    for (flags, name) in [("--all", "log"), ("--all --drafts", "drafts")] {
        let listed = w.column(&format!("h log {flags} --json"), "entries", "id");
        for entry in shown_then(name)["entries"].as_array().unwrap() {
            let id = entry["id"].as_str().unwrap();
            assert!(
                listed.iter().any(|held| held == id),
                "{id} is not in {listed:?}"
            );
            w.sh(&format!("h show {id}"))
                .stdout_has("Show reviews on the product page");
        }
    }
}

#[test]
fn lasting_memory_is_recalled() {
    recorded_world()
        .sh("h resume; h search seed")
        .stdout_has("Prices are in cents — Why: floats lost a cent")
        .stdout_has("The seed data has no");
}

#[test]
fn a_committed_handoff_opens_in_a_fresh_clone() {
    let w = recorded_world();
    w.clone_as("cloud")
        .sh("h resume")
        .stdout_has("Status: Schema chosen")
        .stdout_has("Cache reviews?");
}

#[test]
fn a_pushed_handoff_arrives_with_its_work() {
    let w = recorded_world();
    w.clone_as("laptop")
        .sh("git switch -qc feature/card; h pull --work");
    assert_eq!(w.out("git status --porcelain"), recorded("work-status.txt"));
    assert_eq!(w.read("new.txt"), "raw\r\n");
    assert_same_handoff(&w.json("h show --json"), &shown_then("card"));
}

#[test]
fn a_push_continues_the_ref_without_doubling_notes() {
    let w = recorded_world();
    w.sh("git switch -q feature/card; h next 'One more'; h push")
        .lacks("merged");
    w.clone_as("laptop")
        .sh("git switch -qc feature/card; h pull --work");
    assert_eq!(
        w.notes("next"),
        [
            "Point card.txt:1 at GET /reviews",
            "Add the index at app.txt:5",
            "One more"
        ]
    );
    assert_eq!(w.out("git status --porcelain"), recorded("work-status.txt"));
}
