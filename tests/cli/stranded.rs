//! Open steps and questions that nobody would come across again are named.

use crate::expect::Expect;
use crate::world::World;

/// Back on main, which has moved on, with a step and a question on `feat`.
fn after_feat() -> World {
    let w = World::new();
    w.sh("git switch -qc feat; c one a; c two a; h next Migrate; h ask 'Cache?'; git switch -q main; c other");
    w
}

fn stranded(w: &World) -> Vec<String> {
    serde_json::from_value(w.json("h status --json")["stranded"].clone()).unwrap()
}

#[test]
fn any_kind_of_merge_strands_them() {
    for merge in [
        "git merge -q --no-edit feat",
        "git merge -q --squash feat; git commit -qm squashed",
        "git cherry-pick feat~ feat",
    ] {
        let w = after_feat();
        w.sh(merge);
        assert_eq!(
            stranded(&w),
            [
                "1 open decision and 1 next step left on the merged branch feat (Cache?): git handoff merge feat"
            ]
        );
    }
}

#[test]
fn a_branch_that_is_partly_picked_is_not_merged() {
    let w = after_feat();
    w.sh("git cherry-pick feat~");
    assert_eq!(stranded(&w), [""; 0]);
}

#[test]
fn the_branch_below_in_a_stack_is_not_merged() {
    let w = after_feat();
    w.sh("git switch -qc upper feat; git switch -q feat; h next Later; git switch -q upper");
    assert_eq!(stranded(&w), [""; 0]);
}

#[test]
fn a_renamed_branch_is_not_deleted() {
    let w = after_feat();
    w.sh("git branch -m feat other; git reflog expire --expire=now --all");
    assert_eq!(stranded(&w), [""; 0]);
}

#[test]
fn notes_that_live_on_in_another_branch_are_not_stranded() {
    let w = after_feat();
    w.sh("git switch -qc child feat; git switch -q main; git branch -qD feat");
    assert_eq!(stranded(&w), [""; 0]);
}

#[test]
fn notes_that_were_taken_and_closed_are_named_on_no_branch() {
    let w = after_feat();
    w.sh(
        "git branch -qD feat; git switch -qc side; h merge feat; h drop N1 Q1; git switch -q main",
    );
    assert_eq!(stranded(&w), [""; 0]);
}

#[test]
fn search_finds_a_step_on_a_deleted_branch() {
    let w = after_feat();
    w.sh("git branch -qD feat; h search migrate")
        .stdout_has("branch:feat");
}

#[test]
fn a_removed_worktrees_notes_are_named_with_a_command_that_works() {
    let w = World::new();
    w.sh("git worktree add -q --detach ../other");
    w.cd("other").sh("h ask 'Which queue?'");
    assert_eq!(stranded(w.cd("app")), [""; 0]);
    w.sh("git worktree remove ../other");
    let line = stranded(&w)
        .remove(0)
        .has("left on a detached HEAD (Which queue?)");
    w.sh(line.split_once(": ").unwrap().1);
    assert_eq!(w.notes("question"), ["Which queue?"]);
}

#[test]
fn a_parent_whose_later_work_is_taken_in_is_not_merged() {
    for take_in in ["rebase -q", "merge -q --no-edit"] {
        let w = after_feat();
        w.sh("git switch -qc upper feat; c own b; git switch -q feat; h next Later; c three a; git switch -q upper");
        w.sh(&format!("git {take_in} feat"));
        assert_eq!(stranded(&w), [""; 0]);
    }
}

#[test]
fn a_branch_that_an_unvisited_one_replaced_is_deleted() {
    let w = after_feat();
    w.sh("git branch other; git branch -M other feat");
    stranded(&w).concat().has("the deleted branch feat");
}
