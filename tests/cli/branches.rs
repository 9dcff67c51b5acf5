//! A handoff belongs to a branch.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::{FILE, World};

#[test]
fn a_new_branch_copies_only_open_notes() {
    let w = World::new();
    w.sh("c second; h ask 'Cache?'; h note done shipped");
    assert_snapshot!(w.run("git switch -qc feature"), @"
    [stderr]
    handoff: copied 1 open note from main
    ");
    w.file().has("Cache?").lacks("shipped");
}

#[test]
fn a_branch_from_an_older_commit_copies_nothing() {
    let w = World::new();
    w.sh("c second; h ask 'Cache?'; h next step");
    w.sh("git switch -qc old HEAD~").is_silent();
    w.file().lacks("Cache?");
}

#[test]
fn branches_with_like_names_keep_their_own_notes() {
    let w = World::new();
    w.sh("c second; git switch -qc feature/größe; h next slash");
    w.sh("git switch -qc feature-größe HEAD~; h next dash; git switch -q feature/größe");
    assert_eq!(w.notes("next"), ["slash"]);
}

#[test]
fn switching_back_brings_back_finished_notes_too() {
    let w = World::new();
    w.sh("h note done shipped; git switch -qc feature; h next 'only there'; git switch -q main");
    w.file().has("shipped").lacks("only there");
}

fn on_branch_a() -> World {
    let w = World::new();
    w.sh("git switch -qc a; c work; h ask 'Mine?'");
    w
}

#[test]
fn a_branch_renamed_while_checked_out_keeps_its_handoff() {
    let w = on_branch_a();
    w.sh("git branch -m b; c more").lacks("put away");
    assert_eq!(w.notes("question"), ["Mine?"]);
}

#[test]
fn a_branch_renamed_from_elsewhere_keeps_its_handoff() {
    let w = on_branch_a();
    w.sh("git switch -q main; git branch -m a b; h")
        .lacks("Stranded");
    w.sh("git switch -q b");
    assert_eq!(w.notes("question"), ["Mine?"]);
}

#[test]
fn a_reused_name_starts_afresh() {
    let w = on_branch_a();
    w.sh("git switch -q main; git branch -qD a; git switch -qc a");
    assert!(w.notes("question").is_empty());
    w.out("h")
        .has("left on the deleted branch a (Mine?): git handoff merge a");
}

#[test]
fn merge_reaches_the_earlier_branch_of_a_reused_name() {
    let w = on_branch_a();
    w.sh("git switch -q main; git branch -qD a; git switch -qc a; h merge a");
    w.out("h").has("Q1 Mine?").lacks("Stranded");
}

#[test]
fn a_renamed_branch_finds_its_handoff_after_its_old_name_was_reused() {
    let w = on_branch_a();
    w.sh("git switch -q main; git branch -m a b; c other; git switch -qc a; git switch -q b");
    assert_eq!(w.notes("question"), ["Mine?"]);
}

#[test]
fn housekeeping_does_not_make_a_branch_look_new() {
    let w = on_branch_a();
    w.sh("git commit -q --amend -m again; git reflog expire --expire-unreachable=now --all");
    w.sh("git gc -q; c more; git reflog expire --expire=now --all; git reset -q --hard HEAD~2");
    assert_eq!(w.notes("question"), ["Mine?"]);
}

#[test]
fn a_command_swaps_the_file_after_a_missed_hook() {
    let w = World::new();
    w.sh("git branch other; c second; h next 'on main'; GIT_HANDOFF=0 git switch -q other");
    assert_snapshot!(w.run("h next 'on other'"), @r#"
    Added N1: on other
    "#);
    assert_eq!(w.notes("next"), ["on other"]);
}

#[test]
fn an_old_buffer_is_filed_under_its_own_branch() {
    let w = World::new();
    w.sh("git branch other; c second; h next 'on main'");
    let buffer = w
        .file()
        .replace("on main\n\n## 4", "on main\n2. typed late\n\n## 4");
    w.sh("git switch -q other; h next 'on other'");
    w.write(FILE, buffer);
    assert_eq!(w.notes("next"), ["on other"]);
    w.sh("git switch -q main");
    assert_eq!(w.notes("next"), ["on main", "typed late"]);
}

#[test]
fn a_detached_head_keeps_the_file_it_has() {
    let w = World::new();
    w.sh("c second; h next kept; git switch -q --detach HEAD~; h next added");
    w.sh("git clean -qxdf; h; git switch -q main");
    assert_eq!(w.notes("next"), ["kept", "added"]);
}

#[test]
fn the_file_comes_back_after_git_clean() {
    let w = World::new();
    w.sh("h next step; git clean -qxdf");
    assert_snapshot!(w.sh("h").stderr, @"handoff: the handoff file was missing, and is back from the store");
    w.file().has("step");
}

#[test]
fn a_handoff_outlives_its_worktree() {
    let w = World::new();
    w.sh("git worktree add -qb side ../side; cd ../side; h next 'in side'; c work");
    w.out("h").lacks("in side");
    w.sh("git worktree remove ../side");
    w.out("h resume side").has("Next step: in side");
    w.sh("git switch -q side");
    w.file().has("in side").has("` work");
}

#[test]
fn only_drafts_are_pruned() {
    let w = World::new();
    w.sh("h next first; h finalize; for n in $(seq 55); do h note idea i$n; done");
    assert_eq!(w.column("h log --drafts --json", "entries", "id").len(), 50);
    assert_eq!(w.column("h log --json", "entries", "id").len(), 1);
}

#[test]
fn the_store_has_no_name_that_windows_or_macos_would_refuse_or_confuse() {
    let w = World::new();
    for branch in ["con", "NUL", "aux.txt", "a|b<c>\"d", "Fix.one", "fix-one"] {
        w.sh(&format!(
            "git switch -qc '{branch}' main; h next Ship; h finalize"
        ));
    }
    let listed = w.out("cd .git/handoff; find . | cut -c 3-").to_lowercase();
    let paths: std::collections::HashSet<_> = listed.lines().collect();
    assert_eq!(paths.len(), listed.lines().count());
    listed.as_str().times("/latest.md", 7);
    let refused =
        regex::Regex::new(r#"(?m)[<>:"|?*\\]|(^|/)(con|nul|aux)([./]|$)|[. ](/|$)"#).unwrap();
    assert_eq!(refused.find(&listed), None);
}

#[test]
fn a_stash_is_named_only_on_its_own_branch() {
    let w = World::new();
    w.sh("echo x >> f; git stash push -qm half-done; git switch -qc other");
    w.out("h status").lacks("half-done");
    w.out("git switch -q main; h status").has("half-done");
}
