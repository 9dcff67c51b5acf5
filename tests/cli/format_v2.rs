//! What the first release of format version 2 left on users' disks and remotes still opens whole.
//! `tests/fixtures/v2/record.sh` says how that release wrote the fixture.

use serde_json::Value;

use crate::expect::Expect;
use crate::format_v1::{assert_covers, assert_same_handoff};
use crate::world::World;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v2");

/// Rebuilds the recorded clone, on `main`, and its remote.
fn recorded_world() -> World {
    let w = World::empty();
    w.sh(&format!(
        "fixture='{FIXTURE}'
        git init -q --bare ../origin.git
        git -C ../origin.git fast-import --quiet < \"$fixture/remote.txt\"
        git -c init.defaultRefFormat=files init -q
        git fast-import --quiet < \"$fixture/history.txt\"
        git reset -q --hard
        cp -R \"$fixture/git/.\" .git
        chmod +x .git/hooks/*
        cp -R \"$fixture/ignored/.\" ."
    ));
    w
}

fn shown_then(name: &str) -> Value {
    let path = format!("{FIXTURE}/shown/{name}.json");
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

#[test]
fn the_file_opens_whole() {
    let w = recorded_world();
    assert_same_handoff(&w.json("h show --json"), &shown_then("main"));
    w.is_clean();
}

#[test]
fn stored_and_fetched_handoffs_open_whole() {
    let w = recorded_world();
    for (branch, name) in [
        ("feature/card", "card"),
        ("feature/stars", "stars"),
        ("search", "search"),
    ] {
        assert_same_handoff(
            &w.json(&format!("h show {branch} --json")),
            &shown_then(name),
        );
    }
}

#[test]
fn a_branch_with_inherited_notes_keeps_them_all_when_it_is_checked_out() {
    let w = recorded_world();
    w.sh("git switch -q feature/stars; h note idea Later");
    let mut steps = w.notes("next");
    steps.sort();
    assert_eq!(
        steps,
        [
            "Add the index at app.txt:5",
            "Point card.txt:1 at GET /reviews",
            "Round to half stars"
        ]
    );
    w.file().has("The card renders twice").has("Cache reviews?");
    w.out("h status")
        .has("app.txt:5 (from main)")
        .has("GET /reviews (from feature/card)")
        .lacks("stars (from");
}

#[test]
fn every_archive_draft_and_committed_handoff_is_listed_and_opens() {
    let w = recorded_world();
    for (options, name) in [("", "log"), ("--drafts", "drafts")] {
        let listed = w.json(&format!("h log --all {options} --json"));
        assert_covers(&listed, &shown_then(name), name);
        for entry in listed["entries"].as_array().unwrap() {
            w.run(&format!("h show {}", entry["id"]))
                .stdout_has("Session");
        }
    }
}

#[test]
fn work_that_was_pushed_through_a_filter_arrives() {
    let w = recorded_world();
    w.sh("git switch -q feature/card; h pull --work");
    assert_eq!(w.read("plan.rot"), "Sent through a filter\n");
}

#[test]
fn a_push_continues_the_recorded_one() {
    let w = recorded_world();
    w.sh("git switch -q feature/card; h next Later; h push");
    w.out("git -C ~/origin.git show 'refs/handoff/feature%2Fcard:HANDOFF.md'")
        .has("Later")
        .has("Point card.txt:1");
}

#[test]
fn an_agents_request_reaches_the_brief() {
    recorded_world().out("h resume").has("Add a sort menu");
}

#[test]
fn notes_that_were_copied_then_stay_here_even_if_their_branch_is_not_checked_out() {
    let w = recorded_world();
    w.sh("git init -q --bare ~/new.git; h push ~/new.git --branch feature/stars");
    w.out("git -C ~/new.git show 'refs/handoff/feature%2Fstars:HANDOFF.md'")
        .has("Round to half stars")
        .lacks("Add the index");
}
