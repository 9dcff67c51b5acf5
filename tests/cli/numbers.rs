//! A number that was shown keeps its meaning until the steps are shown again.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::World;

fn four_steps() -> World {
    let w = World::new();
    w.sh("for step in alpha bravo charlie delta; do h next $step; done");
    w
}

#[test]
fn numbers_hold_after_a_drop() {
    let w = four_steps();
    w.sh("h drop N2; h drop N3");
    assert_eq!(w.notes("next"), ["alpha", "delta"]);
    w.file().has("4. [ ] delta");
}

#[test]
fn a_number_that_a_drop_freed_is_a_position() {
    let w = four_steps();
    w.sh("h drop 1; h drop 1");
    assert_eq!(w.notes("next"), ["charlie", "delta"]);
}

#[test]
fn numbers_hold_when_a_session_rolls() {
    let w = four_steps();
    w.sh("h done 1; h finalize --yes; h done 2; h done 3; h resume; c work");
    assert_eq!(w.notes("next"), ["delta"]);
    w.file().has("4. [ ] delta");
}

#[test]
fn the_number_of_a_step_that_a_pull_closed_is_refused() {
    let w = four_steps();
    w.sh("h push");
    w.clone_as("laptop")
        .sh("h pull; h drop 1; h status; h next echo; h push");
    w.cd("app").sh("h pull");
    w.exits(1, "h done 1").stderr_has("no note matches");
    w.file().has("2. [ ] bravo").has("5. [ ] echo");
}

#[test]
fn status_counts_the_steps_again_in_the_file_too() {
    let w = four_steps();
    w.sh("h drop 2; h status").stdout_has("N2 charlie");
    w.file().has("2. [ ] charlie");
}

#[test]
fn putting_a_step_first_shows_the_new_numbers() {
    let w = World::new();
    w.sh("h next alpha");
    assert_snapshot!(w.run("h next --first urgent"), @"
    Added N1: urgent
      then N2: alpha
    ");
}

#[test]
fn a_pull_leaves_my_question_its_number() {
    let w = World::new();
    w.sh("h ask 'Mine?'; h push");
    w.clone_as("laptop").sh("h ask 'Theirs?'; h push");
    w.cd("app").sh("h pull");
    w.sh("h decide 1 Yes --why so")
        .stdout_has("closes Q1: Mine?");
}

#[test]
fn several_notes_close_at_once() {
    let w = four_steps();
    assert_snapshot!(w.run("h done 1 charlie"), @"
    Done N1: alpha
    Done N3: charlie
    ");
    assert_snapshot!(w.run("h drop 2 N4 bravo"), @"
    Dropped N2: bravo
    Dropped N4: delta
    ");
}

#[test]
fn one_unknown_name_closes_nothing() {
    let w = four_steps();
    w.exits(1, "h done 1 9");
    assert_eq!(w.notes("next").len(), 4);
}

#[test]
fn a_task_is_updated_by_its_words() {
    let w = World::new();
    w.sh("h note task 'Build the card'");
    for state in ["in_progress", "completed", "pending"] {
        w.sh(&format!("h note task 'build the card' --state {state}"));
        assert_eq!(w.column("h show --json", "notes", "state"), [state]);
    }
}

#[test]
fn a_milestone_is_updated_by_its_words() {
    let w = World::new();
    w.sh("h note milestone Beta; h note milestone Beta --state completed");
    w.file().has("[x] Beta").times("Beta", 1);
    w.sh("h note milestone Beta --state pending");
    w.file().has("[ ] Beta").times("Beta", 1);
}
