//! A branch keeps its shared handoff through a rename.

use crate::expect::Expect;
use crate::world::World;

fn shared() -> World {
    let w = World::new();
    w.sh("git switch -qc old; c one; h next Alpha; h note status First; git push -qu origin old; h push");
    w
}

const RENAME: &str = "git branch -m new; git push -qu origin new :old";

fn handoffs(w: &World) -> String {
    w.out("git -C ~/origin.git for-each-ref --format='%(refname:strip=2)' refs/handoff/")
}

#[test]
fn a_teammate_finds_it_before_anyone_has_pushed_it_under_the_new_name() {
    for pull in ["h pull", "h pull --all"] {
        let w = shared();
        w.sh(&format!("{RENAME}; c two; git push -q"));
        w.clone_as("ben").sh(&format!("git switch -q new; {pull}"));
        assert_eq!(w.notes("next"), ["Alpha"], "{pull}");
        w.out("h list").has("new").lacks("old");
    }
}

#[test]
fn the_next_push_moves_it_from_either_clone_and_both_go_on() {
    let w = shared();
    w.sh(RENAME);
    w.clone_as("ben")
        .sh("git switch -q new; h pull; h next Bravo; h note status Second; h push");
    assert_eq!(handoffs(&w).trim(), "new");
    w.cd("app").sh("h next Charlie; h push").lacks("withdr");
    assert_eq!(w.notes("next"), ["Alpha", "Charlie", "Bravo"]);
    assert_eq!(w.notes("status"), ["Second"]);
    assert!(w.notes("conflict").is_empty());
}

#[test]
fn a_push_after_a_rename_takes_in_what_others_had_added_under_the_old_name() {
    let w = shared();
    w.clone_as("ben")
        .sh("git switch -q old; h pull; h next Bravo; h push");
    w.cd("app").sh(&format!("{RENAME}; h push --dry-run"));
    assert_eq!(handoffs(&w).trim(), "old");
    w.sh("h push");
    assert_eq!(w.notes("next"), ["Alpha", "Bravo"]);
    assert_eq!(handoffs(&w).trim(), "new");
}

#[test]
fn it_stays_under_a_name_that_the_remote_still_has() {
    let w = shared();
    w.sh("git branch -m new; git push -qu origin new; h push");
    assert_eq!(handoffs(&w), "new\nold\n");
}

#[test]
fn a_withdrawal_reaches_the_old_name_and_a_rename_does_not_undo_one() {
    let w = shared();
    w.clone_as("ben").sh("git switch -q old; h pull");
    w.cd("app").sh(&format!("{RENAME}; h push --delete"));
    assert_eq!(handoffs(&w), "");
    w.cd("ben").sh("git branch -m new");
    w.exits(1, "h push").stderr_has("withdrawn");
}

#[test]
fn a_branch_on_top_of_a_merged_one_does_not_take_its_handoff() {
    let w = shared();
    w.sh("git switch -qc top; c two g; git push -qu origin top; git switch -q main; git merge -q --squash old; git commit -qm Squash; git push -q origin main :old");
    w.clone_as("ben").sh("git switch -q top");
    w.exits(1, "h pull")
        .stderr_has("no handoff for this branch");
}

#[test]
fn a_refused_push_moves_nothing() {
    let w = shared();
    w.sh(&format!("{RENAME}; h note idea {}", crate::world::token()));
    w.exits(1, "h push");
    assert_eq!(handoffs(&w), "old\n");
}

#[test]
fn a_withdrawal_takes_it_from_every_name_that_it_has_had() {
    let w = shared();
    w.sh(
        "for name in second third; do git branch -m $name; git push -qu origin $name; h push; done",
    );
    w.out("h push --delete")
        .has("handoff/old")
        .has("handoff/second")
        .has("handoff/third");
    assert_eq!(handoffs(&w), "");
}

#[test]
fn a_branch_that_was_cut_from_a_deleted_one_leaves_its_handoff_alone() {
    let w = shared();
    w.clone_as("ben").sh(
        "h install --method files; git switch -q old; git switch -qc top; c two g; h next Mine
        git push -qu origin top :old; git branch -qD old; h pull --all; h push --delete; h push",
    );
    assert_eq!(handoffs(&w), "old\ntop\n");
}

#[test]
fn an_answer_under_the_old_name_arrives_once_that_branch_is_gone() {
    let w = shared();
    w.clone_as("ben").sh("git switch -q old; h pull");
    w.cd("app")
        .sh("git branch -m new; git push -qu origin new; h push; git push -q origin :old");
    w.cd("ben").sh("h done Alpha; h next Bravo; h push");
    w.cd("app").sh("h pull");
    w.file().has("[x] Alpha").has("[ ] Bravo");
    w.sh("h push");
    assert_eq!(handoffs(&w), "new\n");
}

#[test]
fn a_teammates_withdrawal_takes_the_earlier_version_under_the_old_name_too() {
    let w = shared();
    w.sh(
        "git branch -m new; git push -qu origin new; h next Bravo; h push; git push -q origin :old",
    );
    w.clone_as("ben")
        .sh("git switch -q new; h pull; h push --delete");
    assert_eq!(handoffs(&w), "");
}
