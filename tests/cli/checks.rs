//! `run` records a command, and `check` judges the handoff.

use insta::assert_snapshot;
use serde_json::json;

use crate::expect::Expect;
use crate::world::{World, token};
const FAILING: &str = "h run -- sh -c 'echo \"test a::b ... FAILED\"; echo err >&2; exit 7'";

#[test]
fn run_passes_on_output_and_status() {
    assert_snapshot!(World::new().run(FAILING), @r#"
    test a::b ... FAILED
    [stderr]
    err
    handoff: `sh -c 'echo "test a::b ... FAILED"; echo err >&2; exit 7'` failed (exit 7) on this code: `a::b`
    [exit 7]
    "#);
}

#[test]
fn run_records_the_failed_tests() {
    let w = World::new();
    w.exits(7, FAILING);
    let check = &w.json("h show --json")["checks"][0];
    assert_eq!(check["failed_tests"], json!(["a::b"]));
    assert_eq!(check["exit"], 7);
}

#[test]
fn a_missing_program_is_named() {
    World::new()
        .exits(127, "h run -- 'no such program'")
        .stderr_has("cannot run no such program")
        .stderr_has("sh -c");
}

#[test]
fn huge_output_passes_through_whole_and_is_not_stored() {
    let w = World::new();
    let ran = w.exits(
        1,
        r#"h run -- sh -c 'head -c 30000000 /dev/zero | tr "\0" x; exit 1'"#,
    );
    assert_eq!(ran.stdout.len(), 30_000_000);
    assert!(w.file().len() < 4000);
}

#[test]
fn a_closed_pipe_interrupts_the_command() {
    World::new()
        .sh("h run -- yes | head -n 1")
        .stderr_has("interrupted");
}

/// A check that ran on many uncommitted files, one of which git converts.
fn checked() -> World {
    let w = World::new();
    w.sh("git config core.autocrlf true; printf 'a\\r\\n' > crlf");
    w.sh("for n in $(seq 30); do echo $n > n$n; done; h run -- true");
    w
}

fn first_check(w: &World) -> serde_json::Value {
    w.json("h show --json")["checks"][0].take()
}

#[test]
fn a_check_stays_current_while_its_content_is_committed() {
    let w = checked();
    w.sh("git add n1; git commit -qm part");
    assert_eq!(first_check(&w)["current"], true);
    w.sh("git add -A; git commit -qm rest; git commit -q --amend -m reworded");
    assert_eq!(first_check(&w)["current"], true);
}

#[test]
fn a_check_goes_stale_when_a_file_changes() {
    let w = checked();
    w.sh("git add -A; git commit -qm all; echo more >> n9");
    assert_eq!(first_check(&w)["current"], false);
    assert_eq!(first_check(&w)["changed_since"], json!(["n9"]));
}

#[test]
fn a_check_is_current_again_when_the_change_is_undone() {
    let w = checked();
    w.sh("git add -A; git commit -qm all; echo more >> n9; h; git checkout -q n9");
    assert_eq!(first_check(&w)["current"], true);
}

#[test]
fn each_rule_finds_its_line() {
    let w = World::new();
    w.sh("c add src/old.rs; c add src/deep/kept.rs; git rm -q src/old.rs; git commit -qm remove");
    let secret = format!("Use {}", token());
    let allowed = format!("{secret} <!-- handoff:allow-secret -->");
    let lines = [
        ("# Theirs", "no-status open-decisions"),
        (&secret, "secret"),
        (&allowed, ""),
        ("<!-- handoff:begin commits -->", "unpaired-marker"),
        (
            "All tests pass. See `kept.rs`, `dist/out.js` and `src/old.rs`.",
            "unverified-claim stale-path",
        ),
        (
            "We deleted `src/old.rs`; data is in /home/me/data",
            "home-path",
        ),
        ("## Next steps", ""),
        ("- Continue working on the parser", "vague-step"),
        ("- [Describe the step]", "placeholder"),
        ("## Requirements", ""),
        ("- Must use Postgres", ""),
        ("## Decisions", ""),
        ("- Use Postgres", "no-reason requirement-and-decision"),
        ("- Dropped the cache — it leaked memory", ""),
        ("<<<<<<< ours", "conflict-markers"),
        (">>>>>>> theirs", ""),
    ];
    w.write("../theirs.md", lines.map(|(line, _)| line).join("\n"));
    let report = w.json("h check ../theirs.md --json");
    let findings = report["findings"].as_array().unwrap();
    for ((line, expected), number) in lines.into_iter().zip(1..) {
        let rules: Vec<_> = findings
            .iter()
            .filter(|finding| finding["line"] == number)
            .map(|finding| finding["rule"].as_str().unwrap())
            .collect();
        assert_eq!(rules.join(" "), expected, "{line}");
    }
}

#[test]
fn check_works_outside_a_repository() {
    let w = World::empty();
    w.write("theirs.md", format!("# Theirs\nUse {}\n", token()));
    assert_snapshot!(w.run("h check theirs.md"), @r#"
    theirs.md:1: warning: no status was identified [no-status]
        fix: git handoff note status "where things stand"
    theirs.md:1: warning: no next step was identified [no-next-step]
        fix: git handoff next "the first thing to do"
    theirs.md:1: warning: no section of open decisions was identified [open-decisions]
        fix: git handoff ask "the question", or git handoff ask --none
    theirs.md:2: error: this looks like a GitHub token [secret]
        fix: remove it and rotate it; if it is not a secret, end the line with <!-- handoff:allow-secret -->
    1 error, 3 warnings
    [exit 1]
    "#);
}

fn with_a_claim() -> World {
    let w = World::new();
    w.sh("h note status 'Tests pass'; h next 'Run `make lint` on f'; h ask --none");
    w
}

#[test]
fn a_warning_does_not_fail_check() {
    assert_snapshot!(with_a_claim().run("h check"), @"
    memory/HANDOFF.md:3: warning: this says that tests pass, and no recorded run shows it on this code [unverified-claim]
        fix: record a run with git handoff run -- COMMAND, or end the line with (to verify)
    1 warning
    ");
}

#[test]
fn a_warning_fails_a_strict_check() {
    with_a_claim()
        .exits(1, "h check --strict")
        .stdout_has("unverified-claim");
}

#[test]
fn a_warning_stops_a_strict_finalize() {
    let w = with_a_claim();
    assert_snapshot!(w.run("h finalize --strict"), @"
    [stderr]
    handoff: memory/HANDOFF.md:3: warning: this says that tests pass, and no recorded run shows it on this code [unverified-claim]
        fix: record a run with git handoff run -- COMMAND, or end the line with (to verify)
    error: not finalized: strict mode stops at any finding
    hint: mend them and run this again; your answers are saved
    [exit 1]
    ");
    assert_eq!(w.json("h show --json")["finalized"], false);
}

#[test]
fn a_run_backs_a_claim() {
    let w = with_a_claim();
    w.sh("h run -- true; h check --strict");
    w.out("h finalize --strict").has("Finalized");
}

#[test]
fn run_alone_repeats_the_last_check_where_it_ran() {
    let w = World::new();
    w.sh("mkdir sub; h run -- true; (cd sub; h run -- sh -c 'echo x >>\"a b\"'); h run");
    assert_eq!(w.read("sub/a b"), "x\nx\n");
}

#[test]
fn run_alone_never_takes_a_command_from_a_handoff() {
    let w = World::new();
    w.sh("h run -- touch ran; rm ran; h next Ship; h push");
    w.clone_as("ben").sh("h pull");
    w.exits(2, "h run")
        .stderr_has("no check that was run in this clone");
    assert!(!w.at("ran").exists());
}

#[test]
fn a_check_with_a_secret_is_not_kept_for_repeating() {
    let w = World::new();
    w.sh(&format!(
        "h run -- true; h run -- echo {}",
        crate::world::token()
    ));
    w.exits(2, "h run");
    w.read(".git/handoff/clone.json").lacks("ghp_");
}

#[test]
fn run_alone_prefers_this_branchs_last_check() {
    let w = World::new();
    w.sh("h run -- echo on main; git switch -qc other; h run -- echo on other; git switch -q main");
    w.sh("h run").stdout_has("on main");
    w.sh("git switch -qc new; h run").stdout_has("on main");
}
