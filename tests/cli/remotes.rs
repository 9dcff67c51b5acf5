//! A handoff goes where `git push` goes, and is read from there.

use crate::expect::Expect;
use crate::world::World;

#[track_caller]
fn handoff_refs(w: &World, remote: &str) -> String {
    w.out(&format!(
        "git -C ~/{remote}.git for-each-ref --format='%(refname)' refs/handoff refs/heads/handoff"
    ))
}

fn with_a_fork() -> World {
    let w = World::new();
    w.sh("git clone -q --bare ../origin.git ../fork.git; git remote add fork ../fork.git");
    w
}

#[test]
fn each_of_gits_settings_chooses_the_remote() {
    for setting in [
        "remote.pushDefault fork",
        "branch.fix.pushRemote fork",
        "remote.origin.pushurl ../fork.git",
    ] {
        let w = with_a_fork();
        w.sh(&format!("git switch -qc fix origin/main; git config {setting}; h next One; h push; h next Two; h push"));
        assert_eq!(
            [handoff_refs(&w, "fork"), handoff_refs(&w, "origin")],
            ["refs/handoff/fix\n", ""],
            "{setting}"
        );
        w.sh("h pull").stdout_has("nothing new");
        w.sh("h push --delete");
        assert_eq!(handoff_refs(&w, "fork"), "");
    }
}

#[test]
fn every_push_url_gets_the_handoff() {
    let w = with_a_fork();
    w.sh("for r in origin fork; do git remote set-url --add --push origin ../$r.git; done; echo wip >> f; h push --work; h next Two; h push");
    w.objects_of("origin").has("Two");
    w.objects_of("fork").has("Two");
}

#[test]
fn someone_who_may_only_read_can_pull() {
    let w = World::new();
    w.sh("h next One; h push");
    w.clone_as("reader")
        .sh("git remote set-url --push origin no_push; h pull");
    assert_eq!(w.notes("next"), ["One"]);
}

#[test]
fn a_pull_from_the_fork_points_to_the_upstream() {
    let w = with_a_fork();
    w.sh("git config remote.pushDefault fork");
    w.exits(1, "h pull").stderr_has("git handoff pull origin");
}

#[test]
fn the_ref_has_the_name_that_git_push_gives_the_branch() {
    let cases = [
        ("push.default upstream", "feature%2Fx"),
        (
            "remote.origin.push 'refs/heads/*:refs/heads/dev/*'",
            "dev%2Freview",
        ),
        ("push.default simple", "review"),
        ("push.default current", "review"),
    ];
    for (setting, name) in cases {
        let w = World::new();
        w.sh(&format!(
            "git push -q origin main:feature/x; git switch -qc review origin/feature/x; git config {setting}"
        ));
        w.sh("h next One; h push");
        assert_eq!(
            handoff_refs(&w, "origin"),
            format!("refs/handoff/{name}\n"),
            "{setting}"
        );
    }
}

#[test]
fn a_handoff_pushed_under_the_local_name_is_still_found_and_withdrawn() {
    let w = World::new();
    w.sh("git switch -qc review origin/main; h next One; h push; git config push.default upstream; h pull")
        .stdout_has("refs/handoff/review");
    w.sh("h push --delete");
    assert_eq!(handoff_refs(&w, "origin"), "");
}

#[test]
fn a_host_that_takes_only_branches_works_with_the_setting_that_the_refusal_names() {
    let w = World::new();
    w.write(
        "../origin.git/hooks/update",
        "#!/bin/sh\ncase $1 in refs/heads/*) ;; *) echo only branches; exit 1;; esac\n",
    );
    w.sh("chmod +x ../origin.git/hooks/update; h next One");
    let said = w.exits(1, "h push").stderr_has("only branches");
    let setting = said
        .stderr
        .lines()
        .find_map(|line| line.split("in each clone: ").nth(1))
        .unwrap();
    w.sh(&format!("{setting}; echo wip >> f; h push --work"));
    w.clone_as("laptop")
        .sh(&format!("{setting}; h pull --work"));
    assert_eq!(w.notes("next"), ["One"]);
}

#[test]
fn a_prefix_never_puts_a_real_branch_at_risk() {
    let w = World::new();
    w.sh("git config handoff.refPrefix refs/heads/");
    w.exits(2, "h push --delete")
        .stderr_has("for handoffs alone");
    w.sh("git config handoff.refPrefix refs/heads/handoff; git push -q origin main:handoff/main");
    w.exits(1, "h push --delete").stderr_has("is not a handoff");
    assert_eq!(handoff_refs(&w, "origin"), "refs/heads/handoff/main\n");
}

#[test]
fn a_dry_run_works_offline() {
    let w = World::new();
    w.sh("c unpushed; mv ../origin.git ../away; h push --work --dry-run")
        .stderr_has("going by the last fetch")
        .stdout_has("1 unpushed commit");
}

#[test]
fn a_pull_that_finds_nothing_names_the_handoffs_that_are_there() {
    let w = World::new();
    w.sh("h next One; h push; git switch -qc other");
    w.exits(1, "h pull").stderr_has("it has refs/handoff/main");
}
