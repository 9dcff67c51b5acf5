//! `push --pr`, the text of a pull request, and `check` in a job.

mod gitea;
mod github;

use crate::expect::Expect;
use crate::world::World;

/// Returns the script of the job in the docs.
fn documented_job() -> String {
    let page = include_str!("../../../docs/pull-requests.md");
    let (_, rest) = page.split_once("run: |\n").unwrap();
    rest.split("```").next().unwrap().to_owned()
}

#[test]
fn the_text_has_the_next_steps_and_who_decided() {
    let w = World::new();
    w.sh("git switch -qc feat; c one; h next 'Measure it'; h ask 'Cache?'; git push -q origin feat; h push");
    w.clone_as("ben")
        .sh("h pull --all; h decide --branch feat 1 No --why fast --push");
    w.cd("app")
        .out("h pull; h show --format pr")
        .has("1. Measure it")
        .has("No — Why: fast (ben)");
}

#[test]
fn an_earlier_reason_is_in_the_text_only_once_it_has_left_the_clone() {
    let w = World::new();
    w.sh("git switch -qc try; h note failed 'Pooling in db.py' --why slow; git switch -qc feat main; c Pool db.py; h remember gotcha 'db.py locks' --why old");
    w.out("h why").has("Pooling").has("locks");
    w.out("h show --format pr").lacks("Pooling").lacks("locks");
    w.out("h push --branch try; c Remember; h show --format pr")
        .has("Pooling")
        .has("locks");
    w.out("git switch -q try; h edit Pooling 'Pooling in db.py for a secret client' >&2; git switch -q feat; h show --format pr").lacks("secret client");
}

#[test]
fn a_remote_that_is_no_code_host_gets_the_notes_and_names_the_way_round() {
    let w = World::new();
    w.sh("h next Step");
    w.exits(1, "h push --pr")
        .stdout_has("Sent to origin")
        .stderr_has("show --format pr");
}

#[test]
fn a_trial_prints_the_comment() {
    World::new()
        .out("h next 'Ask @ann'; h push --pr --dry-run")
        .has("The comment would read")
        .has("Ask `@ann`");
}

#[test]
fn the_documented_job_passes_until_the_branch_outruns_its_handoff() {
    let w = World::new();
    w.sh("h install --team; c Team; git push -q; git switch -qc feat; c one; h finalize -y --status 'Ready for review' --next 'Test f:1 with a negative age' --no-open-decisions
          git push -qu origin feat; h push");
    let checkout = "cd; rm -rf job; git init -q job; cd job; git remote add origin \"file://$HOME/origin.git\"; git fetch -q --depth 1 origin feat; git switch -q --detach FETCH_HEAD";
    let job = format!("{checkout}; BRANCH=feat\n{}", documented_job());
    w.sh(&job).stdout_has("feat: no findings").lacks("hook");
    w.sh("c two");
    w.exits(1, "h check --branch feat --strict")
        .stdout_has("older-than-branch");
    w.sh("git push -q");
    w.attempt(&job).exits(1).stdout_has("older-than-branch");
    w.sh("h finalize -y --no-open-decisions --push");
    w.sh(&job);
}
