//! Taking a handoff back, and erasing a secret that was in it.

use crate::expect::Expect;
use crate::world::World;

const SECRET: &str = "c0rrect_battery";

/// Ben has pulled a handoff that holds the secret, and syncs.
fn shared_with_ben(script: &str) -> World {
    let w = World::new();
    w.sh(&format!(
        "h next Go; {}; h push",
        script.replace("SECRET", SECRET)
    ));
    w.clone_as("ben")
        .sh("h install --sync --method files; h pull");
    w.cd("app");
    w
}

fn ben_syncs(w: &World) {
    w.cd("ben").sh("c more own.txt; git push -q");
    w.wait_for_background();
}

#[test]
fn a_teammates_sync_does_not_put_it_back_and_says_why_once() {
    let w = shared_with_ben("h note gotcha 'Log in with SECRET'");
    w.sh("h push --delete");
    ben_syncs(&w);
    w.run("h status").stderr_has("was withdrawn");
    ben_syncs(&w);
    w.run("h status").lacks("withdrawn");
    w.out("git ls-remote origin").lacks("refs/handoff");
}

#[test]
fn a_push_by_hand_stops_once() {
    let w = shared_with_ben("true");
    w.sh("h push --delete");
    w.cd("ben").exits(1, "h push").stderr_has("was withdrawn");
    w.run("h push").stdout_has("Sent");
}

#[test]
fn sync_does_not_bring_words_back_into_a_handoff_that_was_sent_anew() {
    for typed in [
        "h note gotcha 'Log in with SECRET'",
        "h run -- echo SECRET",
        "printf '\\n## Access\\n\\nUse SECRET here.\\n' >> memory/HANDOFF.md",
    ] {
        let w = shared_with_ben(typed);
        w.sh(&format!("h push --delete; h drop --purge {SECRET}; h push"));
        ben_syncs(&w);
        ben_syncs(&w);
        w.out("git -C ~/origin.git log -p refs/handoff/main")
            .has("Go")
            .lacks("c0rrect");
    }
}

#[test]
fn the_owner_is_told_that_it_is_gone() {
    for pull in ["h pull", "h pull --all"] {
        let w = shared_with_ben("true");
        w.cd("ben").sh("h push --delete");
        w.cd("app")
            .attempt(pull)
            .stderr_has("is gone: someone withdrew it");
    }
}

#[test]
fn notes_that_this_clone_never_saw_are_deleted_only_by_force() {
    let w = shared_with_ben("true");
    w.sh("h ask 'New?'; h push");
    w.cd("ben")
        .exits(1, "h push --delete")
        .stderr_has("1 note that this clone never saw")
        .stderr_has("--force");
    w.out("git ls-remote origin").has("refs/handoff/main");
    w.run("h push --delete --force").stderr_has("rotate");
    w.out("git ls-remote origin").lacks("refs/handoff");
}

#[test]
fn a_purge_leaves_the_secret_nowhere_in_the_clone() {
    let w = World::new();
    w.sh(&format!(
        "h next 'Use {SECRET}'; h next Keep; printf '\\n## Access\\n\\nIt is {SECRET} for now.\\n' >> memory/HANDOFF.md
         h run -- sh -c 'echo {SECRET}; false' || true
         c one; h finalize -y; h push; h pull --all; git switch -qc other; h status; git switch -q main"
    ));
    w.run(&format!("h drop --purge {SECRET}"))
        .stdout_has("Dropped 1 note");
    w.exits(1, "grep -r c0rrect .git/handoff memory");
    w.file().has("It is [masked] for now.");
    for branch in ["other", "main"] {
        w.sh(&format!("git switch -q {branch}"));
        w.run("h status").lacks("vanished").lacks("moved");
        assert_eq!(w.notes("next"), ["Keep"]);
    }
}

#[test]
fn a_purge_refuses_text_that_is_short_or_nowhere() {
    let w = World::new();
    w.sh("h next One");
    w.exits(2, "h drop --purge N1")
        .stderr_has("the secret's own text");
    w.exits(1, "h drop --purge nowhere")
        .stderr_has("no handoff in this clone holds");
    assert_eq!(w.notes("next"), ["One"]);
}

#[test]
fn a_rename_does_not_undo_a_withdrawal() {
    let w = World::new();
    w.sh("git config handoff.sync true; h next Go; h push; h push --delete; git remote rename origin up; h finalize -y");
    w.out("git ls-remote up").lacks("refs/handoff");
}

#[test]
fn a_notice_does_not_use_up_the_one_stop() {
    let w = shared_with_ben("true");
    w.sh("h push --delete");
    w.cd("ben")
        .run("h push --dry-run")
        .stderr_has("will stop once");
    w.exits(1, "h pull").stderr_has("drop --purge");
    w.exits(1, "h push").stderr_has("was withdrawn");
}

#[test]
fn a_rewording_that_this_clone_never_saw_stops_the_deletion() {
    let w = shared_with_ben("h next 'Tune the cache'");
    w.cd("ben").edit(
        "memory/HANDOFF.md",
        "] Tune the cache",
        "] Tune the cache size",
    );
    w.sh("h push");
    w.cd("app")
        .exits(1, "h push --delete")
        .stderr_has("never saw");
}

#[test]
fn a_purge_names_each_branch_that_shared_the_secret() {
    let w = shared_with_ben("h next 'Use SECRET'");
    w.sh("git switch -qc other");
    w.run(&format!("h drop --purge {SECRET}"))
        .stderr_has("push --delete --branch main");
}

#[test]
fn a_purge_says_when_git_brings_the_secret_back() {
    let w = World::new();
    w.sh(&format!(
        "echo x >> f; git stash push -qm {SECRET}; h snapshot"
    ));
    w.exits(1, &format!("h drop --purge {SECRET}"))
        .stderr_has("a stash");
    w.sh(&format!("git stash drop -q; h drop --purge {SECRET}"));
    w.exits(1, "grep -r c0rrect .git/handoff memory");
}

#[test]
fn a_purge_reaches_other_work_trees_and_agents_requests() {
    let w = World::new();
    w.sh(&format!(
        "git config handoff.capture true; git worktree add -q ../other; cd ../other
         h next 'Use {SECRET}'; h next Keep; h finalize -y
         echo '{{\"session_id\": \"s\", \"prompt\": \"Log in with {SECRET} please\"}}' | h hook agent-prompt --client claude
         grep -rq {SECRET} ../app/.git/handoff/agents"
    ));
    w.sh(&format!("h drop --purge {SECRET}"));
    assert_eq!(w.cd("other").notes("next"), ["Keep"]);
    w.exits(1, "grep -r c0rrect ../app/.git/handoff memory");
}

#[test]
fn a_purge_goes_on_past_a_work_tree_that_it_cannot_read() {
    let w = World::new();
    w.sh(&format!(
        "git worktree add -q ../other; printf 'a\\377 b' > ../other/memory/HANDOFF.md; h next 'Use {SECRET}'; h finalize -y"
    ));
    w.exits(1, &format!("h drop --purge {SECRET}"))
        .stderr_has("may still be in");
    w.exits(1, "grep -r c0rrect .git/handoff memory");
}
