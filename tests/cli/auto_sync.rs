//! With `install --sync`, notes follow `git push` and `git pull`, and git never waits for them.

use std::time::Duration;

use crate::expect::Expect;
use crate::world::World;

fn syncing() -> World {
    let w = World::new();
    w.sh("h install --sync; h ask 'Cache?'; c one");
    w
}

#[track_caller]
fn eventually(w: &World, script: &str) {
    for _ in 0..3000 {
        if w.attempt(&format!("if {script}; then echo yes; fi")).stdout == "yes\n" {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("never held: {script}");
}

const IS_SHARED: &str = "git -C ~/origin.git cat-file -e refs/handoff/main";

/// Runs git, and waits for its worker too.
#[track_caller]
fn with_worker(w: &World, git: &str) {
    w.sh(git);
    w.wait_for_background();
}

/// Reaches the remote through a script that plays ssh. `later` runs first in each call but git's own.
fn through_ssh(w: &World, later: &str) {
    w.script(
        "../ssh",
        &format!("if [ -e ~/called ]; then {later}; fi; touch ~/called; exec sh -c \"$2\""),
    );
    w.sh("git config ssh.variant simple; git config core.sshCommand ~/ssh; git remote set-url origin \"host:$HOME/origin.git\"");
}

#[test]
fn git_push_carries_the_notes_and_no_uncommitted_work() {
    let w = syncing();
    with_worker(&w, "echo unfinished >> f; git push -q");
    w.objects_of("origin").has("Cache?").lacks("unfinished");
}

#[test]
fn a_push_with_no_new_commit_carries_new_notes() {
    let w = syncing();
    with_worker(&w, "git push -q");
    with_worker(&w, "h next Later; git push -q");
    w.objects_of("origin").has("Later");
}

#[test]
fn git_pull_brings_the_notes() {
    for pull in ["git pull -q", "c mine own.txt; git pull -q --rebase"] {
        let w = syncing();
        w.clone_as("Ben").sh("h install --sync; h next Mine");
        with_worker(w.cd("app"), "git push -q");
        with_worker(w.cd("Ben"), pull);
        w.file().has("Cache?").has("Mine");
    }
}

#[test]
fn nothing_goes_with_a_dry_run_or_a_refused_push() {
    for push in ["git push -q --dry-run", "if git push -q; then exit 1; fi"] {
        let w = syncing();
        w.script("../origin.git/hooks/update", "[ $1 != refs/heads/main ]");
        with_worker(&w, push);
        w.objects_of("origin").lacks("Cache?");
    }
}

#[test]
fn the_projects_hook_runs_once() {
    let w = World::bare_bones();
    w.hook("pre-push", "echo ran >> ~/runs");
    w.sh("h install --sync --method files; h ask 'Cache?'; c one");
    with_worker(&w, "git push -q");
    w.sh(IS_SHARED);
    assert_eq!(w.read("../runs"), "ran\n");
}

#[test]
fn a_repository_cannot_turn_it_on() {
    let w = World::new();
    w.sh("echo 'autoSync: true' > .handoff.yml; h ask 'Cache?'; c one");
    with_worker(&w, "git push -q");
    w.objects_of("origin").lacks("Cache?");
}

#[test]
fn uninstall_turns_it_off() {
    let w = syncing();
    w.sh("h uninstall");
    w.exits(1, "git config handoff.autoSync");
}

#[test]
fn a_secret_stays_and_is_reported() {
    let w = syncing();
    w.write(
        "memory/HANDOFF.md",
        w.file() + &crate::world::token() + "\n",
    );
    with_worker(&w, "git push -q");
    w.objects_of("origin").lacks("ghp_");
    w.run("h status").stderr_has("were not sent");
}

#[test]
fn a_dead_remote_is_reported_once() {
    let w = syncing();
    through_ssh(&w, "echo 'Connection refused' >&2; exit 255");
    with_worker(&w, "git push -q");
    w.run("h status")
        .stderr
        .times("were not sent", 1)
        .has("Connection refused");
    w.run("h status").lacks("were not sent");
}

#[test]
fn a_remote_that_wants_a_password_gets_no_prompt() {
    let w = syncing();
    w.script("../askpass", "touch ~/prompted; echo word");
    w.sh("git config core.askPass ~/askpass");
    through_ssh(
        &w,
        "echo url=https://example.invalid | git credential fill >&2; exit 255",
    );
    with_worker(&w, "git push -q");
    assert!(!w.at("../prompted").exists());
    w.run("h status").stderr.times("were not sent", 1);
}

#[test]
fn git_does_not_wait_for_a_remote_that_hangs() {
    let w = syncing();
    through_ssh(
        &w,
        "touch ~/waiting; until [ -e ~/go ] || [ ! -e ~ ]; do sleep 0.1; done",
    );
    w.sh("git push -q");
    eventually(&w, "[ -e ~/waiting ]");
    w.sh("c two; h next Meanwhile; touch ~/go");
    eventually(&w, IS_SHARED);
}

#[test]
#[ignore = "waits out the limit of 20 seconds"]
fn a_remote_that_never_answers_is_given_up_and_reported() {
    let w = syncing();
    through_ssh(&w, "exec sleep 600");
    with_worker(&w, "git push -q");
    w.run("h status").stderr.times("were not sent", 1);
}

#[test]
fn a_dry_run_on_a_branch_that_is_up_to_date_sends_nothing() {
    let w = syncing();
    with_worker(&w, "git push -q");
    with_worker(&w, "h next Later; git push -qn");
    w.objects_of("origin").lacks("Later");
}

#[test]
fn notes_go_beside_a_projects_hook_whatever_the_arguments() {
    for push in [
        "--atomic origin main",
        "origin main:main",
        "--no-thin origin +HEAD",
        "--all",
    ] {
        let w = World::bare_bones();
        w.hook("pre-push", "cat > /dev/null");
        w.sh("h install --sync --method files; h ask 'Cache?'; c one");
        with_worker(&w, &format!("git push -q {push}"));
        w.sh(IS_SHARED);
    }
}

#[test]
fn a_withdrawn_handoff_stays_until_it_is_pushed_by_hand() {
    let w = syncing();
    with_worker(&w, "h push; h push --delete; c two; git push -q");
    w.exits(128, IS_SHARED);
    with_worker(&w, "h push; h next Later; git push -q");
    w.objects_of("origin").has("Later");
}

#[test]
fn a_pull_from_a_contributor_merges_no_notes() {
    let w = syncing();
    w.sh("git push -q --no-verify; git clone -q --bare ~/origin.git ~/fork.git; git remote add fork ~/fork.git");
    w.clone_as("Ben")
        .sh("git remote set-url origin ~/fork.git; c theirs; h next Theirs; git push -q; h push");
    with_worker(w.cd("app"), "git pull -q fork main");
    w.file().lacks("Theirs");
    w.sh("h search Theirs").stdout_has("fork:main");
}

#[test]
fn the_worker_holds_no_pipe_that_git_had_open() {
    let w = World::new();
    w.sh("h install --sync; h next One; c work");
    // The worker waits for this stand-in for git, which waits for the end of a pipe that the hook inherited.
    w.sh("cp \"$(command -v sh)\" ~/git");
    let wait = "{ echo \"refs/heads/main $(git rev-parse HEAD) refs/heads/main 0\" | git-handoff hook pre-push origin url 5>&1 >/dev/null; } | cat; :";
    let mut git = w
        .command(&format!("exec ~/git -c '{wait}' push 2>/dev/null"))
        .spawn()
        .unwrap();
    let has_ended = (0..300).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        git.try_wait().unwrap().is_some()
    });
    git.kill().unwrap();
    assert!(git.wait().unwrap().success() && has_ended);
}
