//! A git directory that cannot be written, as in an agent's sandbox.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::{FILE, World};

#[test]
fn notes_can_be_added_and_ticked() {
    let w = World::new();
    w.sh("h next old");
    w.read_only("h next new").exits(0);
    w.read_only("h done old").exits(0);
    w.file().has("1. [x] old\n2. [ ] new");
}

#[test]
fn a_decided_question_is_struck_out_and_kept() {
    let w = World::new();
    w.sh("h ask 'Cache?' --impact slow");
    w.read_only("h decide 1 No --why so").exits(0);
    w.file().has("~~Cache?~~").has("slow");
}

#[test]
fn a_new_status_leaves_the_old_one() {
    let w = World::new();
    w.sh("h note status before");
    w.read_only("h note status after").exits(0);
    w.file().has("before").has("after");
}

#[test]
fn drop_is_refused() {
    let w = World::new();
    w.sh("h next step");
    assert_snapshot!(w.read_only("h drop step"), @"
    [stderr]
    error: cannot remove a note here: the git directory is read-only, so no copy could be kept
    hint: adding and ticking notes still work; do this where the git directory is writable
    [exit 1]
    ");
    w.file().has("step");
}

#[test]
fn the_next_run_that_can_archives_a_finalized_handoff() {
    let w = World::new();
    w.sh("c work");
    w.read_only("h finalize --status after")
        .exits(0)
        .stderr_has("will archive this handoff");
    w.out("h log").has("after").times("\n", 1);
    w.is_clean();
}

/// HEAD is on `other`, and the file holds main's handoff with words that the store has not seen.
fn with_another_branchs_file() -> World {
    let w = World::new();
    w.sh("git branch other; c second; git switch -q other; h next 'on other'");
    w.sh("git switch -q main; h next 'on main'; GIT_HANDOFF=0 git switch -q other");
    w.edit(FILE, "on main\n\n## 4", "on main\n2. unsaved\n\n## 4");
    w
}

#[test]
fn snapshot_refuses_another_branchs_file() {
    let w = with_another_branchs_file();
    let before = w.file();
    assert_snapshot!(w.read_only("h snapshot"), @"
    [stderr]
    handoff: the git directory is read-only, so the file still holds the handoff of main
    error: memory/HANDOFF.md holds another branch's handoff, so it was left as it is
    hint: run this where the git directory is writable
    [exit 1]
    ");
    assert_eq!(w.file(), before);
}

#[test]
fn no_command_loses_the_words_in_another_branchs_file() {
    let commands = [
        ("h", 0),
        ("h show", 0),
        ("h resume", 0),
        ("h log", 0),
        ("h check", 0),
        ("h next more", 0),
        ("h run -- true", 0),
        ("h finalize --status closed", 1),
        ("h hook post-commit", 0),
    ];
    for (command, code) in commands {
        let w = with_another_branchs_file();
        w.read_only(command).exits(code);
        w.file().lacks("closed");
        w.file().has("on main").has("unsaved");
        w.sh("git switch -q main");
        assert_eq!(w.notes("next")[..2], ["on main", "unsaved"], "{command}");
    }
}
