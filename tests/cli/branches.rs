//! A handoff belongs to a branch.

use crate::world::{Expect, FILE, World};

#[test]
fn a_new_branch_copies_open_notes_only_from_the_tip() {
    let w = World::new();
    w.sh("c second; h ask 'Cache?'; h note done shipped");
    w.sh("git switch -qc feature/größe")
        .times("\nhandoff:", 0)
        .has("copied 1 open note from main");
    w.sh("h next 'only here'; git switch -qc feature-größe HEAD~")
        .has("put away with feature/größe: 1 open decision (Cache?), 1 next step");
    w.file().lacks("Cache?").lacks("only here");
    w.sh("git switch -q feature/größe");
    w.file().has("Cache?").has("only here").lacks("shipped");
    w.sh("git switch -q main");
    w.file().has("shipped").lacks("only here");
}

#[test]
fn a_renamed_branch_keeps_its_handoff_and_a_reused_name_does_not() {
    let w = World::new();
    w.sh("git switch -qc a; c work; h ask 'Mine?'; git branch -m b; c more")
        .lacks("put away");
    w.sh("git switch -q main; git branch -m b c; h")
        .lacks("Stranded");
    w.sh("git switch -q c");
    assert_eq!(w.notes("question"), ["Mine?"]);
    w.sh("git switch -q main; git branch -qD c; git switch -qc c");
    assert!(w.notes("question").is_empty());
    w.sh("h")
        .has("left on the deleted branch c (Mine?): git handoff merge c");
    w.sh("h merge c; h").has("Q1 Mine?").lacks("Stranded");
}

#[test]
fn a_renamed_branch_finds_its_handoff_after_its_old_name_was_reused() {
    let w = World::new();
    w.sh("git switch -qc a; c work; h ask 'Mine?'; git switch -q main; git branch -m a b; c other; git switch -qc a; git switch -q b");
    assert_eq!(w.notes("question"), ["Mine?"]);
}

#[test]
fn housekeeping_does_not_make_a_branch_look_new() {
    let w = World::new();
    w.sh("git switch -qc a; c work; h ask 'Mine?'; git commit -q --amend -m again; git reflog expire --expire-unreachable=now --all; git gc -q; c more");
    w.sh("git reflog expire --expire=now --all; git reset -q --hard HEAD~2");
    assert_eq!(w.notes("question"), ["Mine?"]);
}

#[test]
fn a_missed_hook_or_an_old_buffer_misfiles_nothing() {
    let w = World::new();
    w.sh("git branch other; c second; h next 'on main'");
    let buffer = w.file();
    w.sh("GIT_HANDOFF=0 git switch -q other; h next 'on other'")
        .has("put away with main");
    w.write(
        FILE,
        buffer.replace("on main\n\n## 4", "on main\n2. typed late\n\n## 4"),
    );
    assert_eq!(w.notes("next"), ["on other"]);
    w.sh("git switch -q main");
    assert_eq!(w.notes("next"), ["on main", "typed late"]);
}

#[test]
fn a_detached_head_keeps_the_file_it_has() {
    let w = World::new();
    w.sh("c second; h next kept; git switch -q --detach HEAD~; h next added; git clean -qxdf; h; git switch -q main");
    assert_eq!(w.notes("next"), ["kept", "added"]);
}

#[test]
fn the_file_comes_back_after_clean_and_after_its_worktree_is_removed() {
    let w = World::new();
    w.sh(
        "h next 'in main'; git worktree add -qb side ../side; cd ../side; h next 'in side'; c work",
    );
    w.sh("git clean -qxdf; h")
        .has("back from the store")
        .has("in main")
        .lacks("in side");
    w.sh("git worktree remove ../side; h resume side")
        .has("Next step: in side");
    w.sh("git switch -q side");
    w.file().has("in side").has("` work");
}

#[test]
fn drafts_are_bounded_and_finalized_handoffs_are_kept() {
    let w = World::new();
    w.sh("h next first; h finalize; for n in $(seq 55); do h note idea i$n; done");
    assert_eq!(w.column("h log --drafts --json", "entries", "id").len(), 50);
    assert_eq!(w.column("h log --json", "entries", "id").len(), 1);
}
