//! A question and its answer in three commands, and how old a synced copy is.

use crate::expect::Expect;
use crate::world::World;

/// Dev has asked Ben on `feat` and gone back to `main`. Ben's clone is the current one.
fn asked() -> World {
    let w = World::new();
    w.sh("git switch -qc feat; c one; git push -qu origin feat; h ask 'Cache?' --option Redis --to ben --push; git switch -q main");
    w.clone_as("ben");
    w
}

fn answered() -> World {
    let w = asked();
    w.sh("h pull --all; h decide --branch feat 1 'Use Redis' --why 'p95 is 900 ms' --push")
        .lacks("to send it");
    w.cd("app");
    w
}

#[test]
fn pull_prints_a_new_question_once() {
    let w = asked();
    w.out("h pull --all")
        .has("feat Q1 from Dev: Cache? (Redis)");
    w.out("h pull --all").lacks("Cache?");
}

#[test]
fn pull_and_the_brief_each_tell_of_an_answer_once() {
    let w = answered();
    for command in ["h pull --all", "h resume"] {
        w.out(command)
            .has("ben answered on feat: Cache? → Use Redis — Why: p95 is 900 ms");
        w.out(command).lacks("answered");
    }
}

#[test]
fn an_answer_to_someone_else_is_no_news() {
    let w = answered();
    w.clone_as("cy")
        .sh("git switch -q feat; h pull --all; h resume")
        .lacks("answered");
}

#[test]
fn a_name_that_fits_no_author_is_pointed_out() {
    let w = World::new();
    w.sh("h ask 'Cache?' --to 'dev, Bne'")
        .stderr_has("\"Bne\" matches no known author")
        .lacks("\"dev\"");
}

#[test]
fn a_note_stays_when_its_push_fails() {
    let w = World::new();
    w.sh("rm -rf ../origin.git");
    w.run("h ask 'Cache?' --push")
        .stderr_has("the note is saved");
    assert_eq!(w.notes("question"), ["Cache?"]);
}

#[test]
fn with_sync_an_old_copy_is_fetched_in_the_background_and_not_merged() {
    let w = answered();
    w.sh("git switch -q feat; git config handoff.autoSync true");
    w.sh("h resume")
        .stdout_has("have not been fetched yet")
        .stderr_has("in the background");
    w.wait_for_background();
    w.file().lacks("Use Redis");
    w.sh("h resume")
        .stdout_has("fetched just now")
        .stdout_has("ben answered")
        .lacks("in the background");
}
