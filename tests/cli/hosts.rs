//! Where `git push` works, ours does. Otherwise a refusal names its cause, and a way that works.

use crate::expect::Expect;
use crate::world::World;

fn with_a_step() -> World {
    let w = World::new();
    w.sh("h next Step");
    w
}

fn handoffs(w: &World, host: &str) -> String {
    w.out(&format!(
        "git -C ~/{host}.git for-each-ref --format='%(refname:strip=2)' refs/handoff/"
    ))
}

/// Follows the hint that sets something, and then pushes again.
fn follow_hint(w: &World, stderr: &str) {
    let setting = stderr
        .lines()
        .find_map(|line| line.split_once("git config "))
        .unwrap()
        .1;
    w.sh(&format!("git config {setting}; h push"));
    w.clone_as("ben")
        .sh(&format!("git config {setting}; h pull"));
    assert_eq!(w.notes("next"), ["Step"]);
}

#[test]
fn a_reused_name_needs_no_atomic_push() {
    let w = World::new();
    w.sh("git -C ~/origin.git config receive.advertiseAtomic false
          git switch -qc fix; c one; h next Old; h push; git switch -q main; git merge -q fix; git push -q");
    w.clone_as("ben")
        .sh("git switch -qc fix; c two; h next New; h push");
    handoffs(&w, "origin").has("fix\nfix@");
}

#[test]
fn a_very_long_branch_name_travels() {
    let name = vec!["é%".repeat(30); 4].join("/");
    let w = World::new();
    w.sh(&format!(
        "git switch -qc {name}; c one; h next Step; git push -qu origin HEAD; h push"
    ));
    w.clone_as("ben")
        .out(&format!("h pull --all; h resume {name}"))
        .has("Next step: Step");
    w.sh(&format!("git switch -q {name}; h pull; h push --delete"));
    assert_eq!(handoffs(&w, "origin"), "");
}

#[test]
fn a_mirror_takes_the_handoff_and_nothing_else() {
    let w = with_a_step();
    w.sh("git branch private; git config remote.origin.mirror true; h push")
        .stderr_has("is a mirror");
    assert_eq!(handoffs(&w, "origin"), "main\n");
    w.out("git ls-remote origin").lacks("private");
}

#[test]
fn a_rule_for_messages_can_be_met() {
    let w = with_a_step();
    w.script(
        "../origin.git/hooks/pre-receive",
        "read -r _ new _; git log -1 --format=%s $new | grep -q '^chore: ' || { echo 'bad commit message'; exit 1; }",
    );
    w.sh("git config --global handoff.refPrefix refs/heads/handoff/");
    follow_hint(&w, &w.exits(1, "h push").stderr);
}

#[test]
fn a_ref_in_the_way_is_named() {
    let w = with_a_step();
    w.sh("git push -q origin main:handoff; git config handoff.refPrefix refs/heads/handoff/");
    follow_hint(
        &w,
        &w.exits(1, "h push").stderr_has("is in the way of").stderr,
    );
}

#[test]
fn a_host_that_hides_the_refs_keeps_no_handoff() {
    for setting in ["uploadpack.hideRefs", "transfer.hideRefs"] {
        let w = with_a_step();
        w.sh(&format!(
            "git -C ~/origin.git config {setting} refs/handoff"
        ));
        w.exits(1, "h push")
            .stderr_has("origin hides refs/handoff/main");
        assert_eq!(handoffs(&w, "origin"), "");
        follow_hint(&w, &w.exits(1, "h push").stderr);
    }
}

#[test]
fn someone_who_may_not_write_is_sent_to_a_fork() {
    let w = with_a_step();
    w.script(
        "../origin.git/hooks/pre-receive",
        "echo 'User permission denied for writing.'; exit 1",
    );
    w.exits(1, "h push")
        .stderr_has("you may not write to origin")
        .stderr_has("fork")
        .lacks("refPrefix");
}

/// The remote has the handoffs of `ours` and `theirs`. This clone has more notes on `ours`, and a private branch.
fn before_a_move() -> World {
    let w = World::new();
    w.clone_as("ben")
        .sh("git switch -qc theirs; c one; h next Theirs; h push");
    w.cd("app").sh("git switch -qc private; h next Private; git switch -qc ours main; c two; h next Shared; h push; h next Unshared
                    git init -q --bare ~/new.git; git remote add new ~/new.git");
    w
}

#[test]
fn push_all_carries_what_was_shared_and_nothing_else() {
    let w = before_a_move();
    w.out("h push --all new --dry-run")
        .has("Would send 2 handoffs to new: ours, theirs");
    assert_eq!(handoffs(&w, "new"), "");
    w.sh("h push --all new");
    assert_eq!(
        w.out("git ls-remote new"),
        w.out("git ls-remote origin 'refs/handoff/*'")
    );
    w.objects_of("new").lacks("Private").lacks("Unshared");
    w.out("h push --all new").has("it had 2 already");
}

#[test]
fn push_all_works_once_the_old_host_and_its_objects_are_gone() {
    for (moving, remote) in [
        ("true", "new"),
        ("git remote set-url origin ~/new.git", "origin"),
    ] {
        let w = before_a_move();
        w.sh(&format!("h pull --all; rm -rf ~/origin.git; git gc -q --prune=now; {moving}; h push --all {remote}"));
        w.objects_of("new")
            .has("Theirs")
            .has("Shared")
            .lacks("Unshared");
    }
}

#[test]
fn push_all_brings_back_nothing_that_was_withdrawn() {
    let w = before_a_move();
    w.sh("h pull --all; git push -q origin :refs/handoff/theirs; h push --all new");
    assert_eq!(handoffs(&w, "new"), "ours\n");
    w.sh("h push --delete; git push -q new :refs/handoff/ours; h push --all new");
    assert_eq!(handoffs(&w, "new"), "");
}

#[test]
fn push_all_tells_a_new_address_from_a_host_where_all_was_withdrawn() {
    let w = with_a_step();
    w.sh("h push; git push -q origin :refs/handoff/main; h push --all origin");
    assert_eq!(handoffs(&w, "origin"), "");

    let w = before_a_move();
    w.sh("h pull --all; git remote set-url origin ~/new.git; git switch -qc later; c three; h next Later; h push; h push --all origin");
    assert_eq!(handoffs(&w, "new"), "later\nours\ntheirs\n");
}

#[test]
fn push_all_remembers_the_withdrawal_of_a_deleted_branchs_handoff() {
    let w = before_a_move();
    w.sh("git switch -q main; git branch -qD ours; git push -q origin :refs/handoff/ours; h pull --all; rm -rf ~/origin.git; h push --all new");
    assert_eq!(handoffs(&w, "new"), "theirs\n");
}

#[test]
fn push_all_reports_what_arrived() {
    let w = before_a_move();
    w.sh("git -C ~/new.git config uploadpack.hideRefs refs/handoff");
    w.exits(1, "h push --all new")
        .stderr_has("new hides")
        .lacks("Sent");
    assert_eq!(handoffs(&w, "new"), "");
    w.sh("git -C ~/new.git config --unset uploadpack.hideRefs");
    w.script("../new.git/hooks/update", "[ $1 != refs/handoff/theirs ]");
    w.exits(1, "h push --all new")
        .stdout_has("Sent 1 handoff to new: ours")
        .lacks("refPrefix");
}

#[test]
fn fetching_from_a_new_address_withdraws_nothing() {
    let w = before_a_move();
    w.sh("h pull --all; git remote set-url origin ~/new.git; rm -rf ~/origin.git");
    w.run("h pull --all")
        .lacks("withdrawn")
        .lacks("is gone")
        .stdout_has("2 from its earlier address");
    w.exits(1, "h pull").lacks("withdr");
    w.sh("h push --all origin");
    assert_eq!(handoffs(&w, "new"), "ours\ntheirs\n");
}

#[test]
fn a_push_by_hand_goes_to_a_new_address_and_sync_waits_for_that() {
    let w = before_a_move();
    w.sh("git remote set-url origin ~/new.git; git config handoff.sync true");
    w.run("h finalize --yes --status Moved")
        .stderr_has("origin has a new address");
    assert_eq!(handoffs(&w, "new"), "");
    w.sh("h push").lacks("withdr");
    assert_eq!(handoffs(&w, "new"), "ours\n");
}

#[test]
fn another_spelling_of_the_address_undoes_no_withdrawal() {
    let w = before_a_move();
    w.sh("h pull --all; git remote set-url origin ~/origin.git; h pull --all");
    w.sh("git push -q origin :refs/handoff/theirs; git remote set-url origin file://$HOME/origin.git/");
    w.run("h pull --all").stdout_has("1 withdrawn");
}
