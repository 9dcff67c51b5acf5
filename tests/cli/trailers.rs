//! A note in a commit message is taken once, whatever becomes of the commit.

use crate::records::note;
use crate::world::World;

const SQUASH: &str = "git switch -q main; git merge -q --squash feat; git commit -qm 'Work (#1)' -m \"$(git log --format='* %B' ..feat)\"";

fn with_a_question() -> World {
    let w = World::new();
    w.sh("git switch -qc feat; c 'work\n\nQuestion: Cache it?'; c more");
    w
}

#[test]
fn a_squash_merge_reopens_nothing() {
    let w = with_a_question();
    w.sh(&format!("h decide 1 No --why so; {SQUASH}"));
    assert!(w.notes("question").is_empty());
}

#[test]
fn a_squash_merge_brings_an_open_note_as_the_same_note() {
    let w = with_a_question();
    let id = note(&w, "Cache")["id"].clone();
    w.sh(SQUASH);
    assert_eq!(note(&w, "Cache")["id"], id);
}

#[test]
fn a_reworded_commit_reopens_nothing() {
    let w = World::new();
    w.sh("c 'work\n\nNext: Measure'; h drop 1; git commit -q --amend --reset-author --date 2030-01-01T00:00:00Z -m other -m 'Next: Measure'");
    assert!(w.notes("next").is_empty());
}

#[test]
fn a_later_commit_may_ask_for_the_same_again() {
    let w = World::new();
    w.sh("c 'one\n\nNext: Measure'; h done 1; git commit -q --allow-empty --date 2030-01-01T00:00:00Z -m two -m 'Next: Measure'");
    assert_eq!(w.notes("next"), ["Measure"]);
}

#[test]
fn commits_with_one_subject_each_keep_their_reason() {
    let w = World::new();
    w.sh("c 'wip\n\nWhy: the first'; c 'wip\n\nWhy: the second'");
    assert_eq!(note(&w, "wip")["why"], "the first; the second");
}

#[test]
fn reapplying_retires_the_failed_attempt() {
    let w = World::new();
    w.sh("c Cache; git revert --no-edit HEAD");
    assert_eq!(w.notes("failed"), ["Cache (reverted)"]);
    w.sh("git revert --no-edit HEAD");
    assert!(w.notes("failed").is_empty());
}

#[test]
fn a_revert_and_its_reapply_that_went_by_unseen_leave_nothing() {
    let w = World::new();
    w.sh("c Cache; export GIT_HANDOFF=0; git revert --no-edit HEAD; git revert --no-edit HEAD");
    assert!(w.notes("failed").is_empty());
}

#[test]
fn a_new_commit_may_repeat_the_words_of_one_that_is_gone() {
    let w = World::new();
    w.sh("c 'one\n\nNext: Measure'; h drop 1; git reset -q --hard HEAD~; echo 2 > g; git add g; git commit -q --date 2030-01-01T00:00:00Z -m two -m 'Next: Measure'");
    assert_eq!(w.notes("next"), ["Measure"]);
}
