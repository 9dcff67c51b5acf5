//! `list` over work trees and clones, and the greeting on coming back.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::expect::Expect;
use crate::world::World;

fn row(w: &World, branch: &str) -> Value {
    let list = w.json("h list --json");
    let mut rows = list["branches"].as_array().unwrap().iter();
    rows.find(|row| row["branch"] == branch).unwrap().clone()
}

/// Every file of the clones, with its time.
fn files(w: &World) -> String {
    w.out("cd; ls -lR --full-time app ben app/.git ben/.git | cksum")
}

#[test]
fn a_row_says_where_a_branch_is_and_what_could_be_lost() {
    let w = World::new();
    w.sh("git worktree add -qb feat ../two; cd ../two; c one; c two; echo a >>f; git stash -q; echo b >>f; h run -- false || true");
    let row = row(&w, "feat");
    assert!(row["worktree"].as_str().unwrap().ends_with("/two"));
    let facts =
        ["uncommitted", "unpushed", "stashes", "check", "agent"].map(|key| row[key].clone());
    assert_eq!(json!(facts), json!([1, 2, 1, "failed", null]));
    w.out("h list")
        .has("feat  ~/two  now  1 uncommitted, 2 unpushed, 1 stash, check failed  two");
}

#[test]
fn a_check_is_outdated_by_a_later_commit() {
    let w = World::new();
    w.sh("git switch -qc a; c one; h run -- true; git switch -qc b; h run -- true; c two; git switch -q main");
    assert_eq!(
        [&row(&w, "a")["check"], &row(&w, "b")["check"]],
        ["passed", "outdated"]
    );
}

#[test]
fn a_branch_that_the_tool_never_saw_is_listed_if_it_has_work() {
    let w = World::bare_bones();
    w.sh("git branch empty; git switch -qc old; GIT_AUTHOR_DATE=2020-01-01T00:00:00Z c Older; git switch -qc new main; c Newer; git switch -q main");
    w.out("h list")
        .in_order(&["new", "Newer", "old", "Older"])
        .lacks("empty");
}

#[test]
fn a_turn_that_has_not_ended_is_shown_with_its_request() {
    let w = World::new();
    w.sh(r#"git config handoff.capture true; echo '{"session_id": "s", "prompt": "Precompile the regex"}' | h hook agent-prompt --client claude"#);
    assert_eq!(row(&w, "main")["agent"]["request"], "Precompile the regex");
    w.out("h list")
        .has("agent ")
        .has("\"Precompile the regex\"");
}

#[test]
fn merged_branches_with_notes_fold_into_one_line() {
    let w = World::new();
    w.sh("for b in a b; do git switch -qc $b main; c $b $b; h next \"Step $b\"; git switch -q main; git merge -q --squash $b; git commit -qm $b; done; git push -q");
    w.out("h list")
        .has("2 merged branches have notes left")
        .lacks("Step");
}

fn two_clones() -> World {
    let w = World::new();
    w.sh("h next 'Step in app'; git switch -qc gone; c gone g; git switch -q main; git merge -q --squash gone; git commit -qm Squash; git push -q");
    w.clone_as("ben")
        .sh("h install; git switch -qc feat; c one; echo half >>f");
    w
}

#[test]
fn outside_a_repository_every_clone_is_listed_and_none_is_written() {
    let w = two_clones();
    let before = files(&w);
    w.cd("")
        .out("h")
        .has("Step in app")
        .has("1 uncommitted, 1 unpushed");
    assert_eq!(w.column("h list --json", "clones", "path").len(), 2);
    assert_eq!(files(&w), before);
}

#[test]
fn a_broken_clone_is_named_and_hides_no_other() {
    let w = two_clones();
    w.sh("echo 'remind: sometimes' >.handoff.yml");
    w.cd("")
        .sh("h list")
        .stdout_has("Step in app")
        .stderr_has("~/ben could not be read");
}

#[test]
fn the_environment_does_not_redirect_the_other_clones() {
    let w = two_clones();
    w.out("GIT_DIR=$PWD/.git h list --everywhere")
        .times("feat", 1)
        .has("Step in app");
}

#[test]
fn a_clone_that_is_uninstalled_or_gone_is_not_listed() {
    let w = two_clones();
    w.sh("h next Keep; h uninstall; h status");
    assert_eq!(
        w.column("h list --everywhere --json", "clones", "path")
            .len(),
        1
    );
    w.sh("h install; rm -rf ../app");
    assert!(
        w.column("h list --everywhere --json", "clones", "path")
            .concat()
            .ends_with("ben")
    );
}

#[test]
fn coming_back_is_greeted_in_one_line_and_leaving_is_silent() {
    let w = World::new();
    w.sh("git switch -qc feat; c one; h next 'Add ms'; h run -- test -f no || true; echo x >>f; git stash -q");
    w.sh("git switch -q main").is_silent();
    assert_snapshot!(w.sh("git switch -q feat"), @r#"
    [stderr]
    handoff: just now: tests failed, 1 stash. Next: Add ms
    "#);
    w.sh("git checkout -q feat; git checkout -q f").is_silent();
}

#[test]
fn remind_never_silences_the_greeting() {
    let w = World::new();
    w.sh(
        "git switch -qc feat; h next 'Add ms'; git config handoff.remind never; git switch -q main",
    );
    w.sh("git switch -q feat").is_silent();
}

#[test]
fn with_no_notes_the_brief_names_the_branches_last_worked_on() {
    let w = World::new();
    w.sh("git switch -qc landed; c one; git switch -q main; git merge -q landed; git switch -qc refunds; c 'Begin refunds'; git switch -q main");
    w.out("h resume")
        .has("`refunds`: Begin refunds")
        .lacks("`landed`");
}

#[test]
fn a_teammate_is_told_that_the_team_syncs_and_nothing_is_switched_on() {
    let w = World::new();
    w.sh("h install --team --sync; git config --unset handoff.autoSync; c 'Set up'; git push -q");
    w.clone_as("ben")
        .sh("h install")
        .stdout_has("git handoff install --sync")
        .lacks("warning");
    w.exits(1, "git config handoff.autoSync");
}

#[test]
fn someone_who_works_alone_hears_once_of_the_teams_handoffs() {
    let w = World::new();
    w.sh("h next Go; h list").stderr_has("pull --all");
    w.sh("h list; h why").lacks("pull --all");
}
