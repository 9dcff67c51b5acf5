//! `finalize --commit`.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::World;

#[test]
fn only_the_copy_is_committed() {
    let w = World::new();
    w.sh("h next step; echo s > staged; git add staged; h finalize --commit");
    assert_eq!(w.out("git status --porcelain"), "A  staged\n");
    w.out("git show --name-only --format=")
        .has("memory/handoffs/handoff-")
        .times("\n", 1);
}

#[test]
fn the_same_handoff_is_committed_once() {
    let w = World::new();
    w.sh("h next step; h finalize --commit");
    assert_snapshot!(w.run("h finalize --commit"), @"
    Nothing has changed since the last finalize.
    This handoff is committed already.
    ");
}

#[test]
fn the_commit_is_no_drift() {
    let w = World::new();
    w.sh("h next step; h finalize --commit");
    w.out("h resume").has("No drift");
}

/// A fresh clone of branch `a`, with two committed handoffs of its own and one merged in from `b`.
fn fresh_clone() -> World {
    let w = World::new();
    w.sh("git branch b; git switch -qc a; h next older; h finalize --commit");
    w.sh("h next newest --first; h finalize --commit");
    w.sh("git switch -q main; git switch -q b; h next 'on b'; h finalize --commit");
    w.sh("git switch -q a; git merge -q --no-edit b; git push -q origin a");
    w.clone_as("cloud").sh("git switch -q a");
    w
}

#[test]
fn a_fresh_clone_resumes_from_its_branchs_newest_copy() {
    let w = fresh_clone();
    w.out("h resume; h show")
        .has("Next step: newest")
        .lacks("on b");
    w.is_clean();
}

#[test]
fn a_fresh_clone_lists_the_committed_copies() {
    let w = fresh_clone();
    assert_eq!(w.column("h log --json", "entries", "id").len(), 2);
    assert_eq!(w.column("h log --all --json", "entries", "id").len(), 3);
}
