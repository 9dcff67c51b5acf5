//! Every sentence of the brief rests on something measured or recorded.

use crate::expect::Expect;
use crate::world::World;

/// A handoff that Ben committed by hand, in a repository where the tool has never run.
fn committed_by_hand() -> World {
    let w = World::bare_bones();
    w.write("memory/HANDOFF.md", "## Next steps\n- Fix lib/app.py\n");
    w.sh("mkdir lib; echo x >lib/app.py; git add -A
          GIT_AUTHOR_DATE=2026-03-01T10:00:00Z GIT_COMMITTER_DATE=2026-03-01T10:00:00Z \\
          git commit -qm Handoff --author 'Ben <ben@example.com>'");
    w
}

#[test]
fn a_tracked_handoff_is_credited_and_dated_by_git() {
    committed_by_hand()
        .out("h resume")
        .has("written 2026-03-01 10:00 by Ben");
}

#[test]
fn a_tracked_handoff_drifts_from_its_last_commit() {
    let w = committed_by_hand();
    w.sh("git rm -q lib/app.py; c one");
    w.out("h resume")
        .lacks("No drift")
        .has("`lib/app.py` was deleted")
        .has("file's last commit");
}

#[test]
fn an_adopted_file_has_no_known_author_and_no_measured_drift() {
    let w = World::bare_bones();
    w.write("memory/HANDOFF.md", "## Next steps\n- Ship\n");
    w.out("h resume")
        .has("author and date are unknown")
        .has("Drift is not measured")
        .lacks("No drift");
}

#[test]
fn no_notes_means_no_claims() {
    let w = World::new();
    w.sh("c one");
    w.out("h resume")
        .has("There are no notes here")
        .lacks("rift")
        .lacks("written");
}

#[test]
fn a_deleted_folder_is_drift() {
    let w = World::new();
    w.sh("mkdir -p src/old; c one src/old/a.rs; h next 'Look through `src/old/`'; git rm -qr src/old; c two");
    w.out("h resume").has("The folder `src/old` is gone");
}

#[test]
fn a_step_that_seems_done_is_named_with_its_commit_and_stays_open() {
    let w = World::new();
    w.sh("h next 'Create `retry.py`'; c 'Add retries' retry.py; c other");
    w.out("h resume").has("N1 may be done").has("Add retries");
    assert_eq!(w.notes("next").len(), 1);
}

#[test]
fn another_branchs_old_result_is_not_current() {
    let w = World::new();
    w.sh("git switch -qc feat; h run -- true; h next Ship; c one; git switch -q main");
    assert_eq!(w.json("h show feat --json")["checks"][0]["current"], false);
}

#[test]
fn an_edit_that_git_was_told_to_overlook_outdates_a_result() {
    let w = World::new();
    w.sh(
        "c one a.txt; git update-index --assume-unchanged a.txt; h run -- true; echo more >>a.txt",
    );
    assert_eq!(w.json("h show --json")["checks"][0]["current"], false);
}

#[test]
fn outdated_results_fold_into_one_line() {
    let w = World::new();
    w.sh("h run -- true; h run -- echo; c one");
    w.out("h resume")
        .times("outdated", 1)
        .has("`true` passed, `echo` passed");
}

#[test]
fn drop_removes_a_result() {
    let w = World::new();
    w.sh("h run -- echo hello; h drop 'echo hello'");
    assert_eq!(w.json("h show --json")["checks"], serde_json::json!([]));
}

#[test]
fn the_pull_request_shows_only_current_results() {
    let w = World::new();
    w.sh("git switch -qc feat; c one; h run -- sh -c 'echo boom; exit 1' || true; c two; h run -- true");
    w.out("h show --format pr").lacks("boom").has("`true`");
}

#[test]
fn without_notes_new_files_and_functions_come_first() {
    let w = World::new();
    w.sh(
        "for n in $(seq 30); do echo 1 >a$n.txt; done; c base zz.py; git switch -qc feat
          for n in $(seq 30); do echo 2 >>a$n.txt; done
          printf '\\ndef refund(order):\\n    return order\\n' >>zz.py; seq 80 >zz.sql",
    );
    w.out("h resume")
        .in_order(&["zz.sql", "adds refund", "a1.txt"]);
}

#[test]
fn a_decision_reads_question_first() {
    let w = World::new();
    w.sh("h ask 'Support PyPy?'; h decide 1 Never --why 'nobody asked'");
    w.out("h resume")
        .in_order(&["Support PyPy?", "Never", "nobody asked"]);
}

#[test]
fn plain_output_has_no_markdown_escapes() {
    let w = World::new();
    w.sh("h next 'Fix __init__ and a*b'; c 'Touch __main__'");
    w.out("h resume")
        .has("Fix __init__ and a*b")
        .has("Touch __main__")
        .lacks("\\");
}

/// A blocker that was typed 39 days ago.
fn with_an_old_blocker() -> World {
    let w = World::new();
    w.sh("h note status Waiting; h next 'Add `retry.py`'; h ask --none");
    w.write(
        "memory/HANDOFF.md",
        &(w.file() + "\n## Blockers\n- CI is down today\n"),
    );
    let then = std::time::SystemTime::now() - std::time::Duration::from_secs(39 * 86_400 + 60);
    let file = std::fs::File::options()
        .append(true)
        .open(w.at("memory/HANDOFF.md"));
    file.unwrap().set_modified(then).unwrap();
    w
}

#[test]
fn an_old_blocker_shows_its_age() {
    with_an_old_blocker()
        .out("h resume")
        .has("CI is down today (39 days old)");
}

#[test]
fn a_stale_note_does_not_fail_a_strict_check() {
    with_an_old_blocker()
        .run("h check --strict")
        .stdout_has("39 days old");
}

#[test]
fn a_shallow_clone_does_not_credit_its_oldest_commit() {
    let w = committed_by_hand();
    w.sh("c later; git clone -q --depth 1 \"file://$PWD\" ../shallow");
    w.out("cd ../shallow; h resume")
        .has("author and date are unknown")
        .lacks("No drift");
}

#[test]
fn commits_made_after_typing_are_drift() {
    let w = World::new();
    w.sh("h next Begin");
    std::thread::sleep(std::time::Duration::from_millis(1100));
    w.edit("memory/HANDOFF.md", "Begin", "Begin\n2. Typed");
    w.sh("GIT_AUTHOR_DATE=2090-01-01T00:00:00Z c Later");
    w.out("h resume").has("1 commit by").lacks("No drift");
}

#[test]
fn a_note_on_an_adopted_file_does_not_vouch_for_the_rest() {
    let w = World::bare_bones();
    w.write("memory/HANDOFF.md", "## Next steps\n- Fix gone.py\n");
    w.sh("h install; h note status Begun");
    w.out("h resume").has("of unknown date").lacks("No drift");
}

#[test]
fn a_namesake_elsewhere_does_not_do_a_step() {
    let w = World::new();
    w.sh("c one NOTES.md; h next 'Update NOTES.md'; mkdir vendor; c two vendor/NOTES.md");
    w.out("h resume").lacks("may be done");
}

#[test]
fn a_long_first_step_is_given_in_full() {
    let w = World::new();
    w.sh(&format!("h next '{} then stop'", "Go on. ".repeat(110)));
    w.out("h resume").has("then stop");
}

#[test]
fn json_tells_no_drift_from_none_measured() {
    let w = World::bare_bones();
    w.write("memory/HANDOFF.md", "## Next steps\n- Ship\n");
    assert_eq!(w.json("h resume --json")["baseline"], "first-sight");
}

#[test]
fn the_prompt_has_no_escapes() {
    let w = World::new();
    w.sh("h next 'Fix __init__.py'");
    w.out("h show --format prompt").has("Fix __init__.py");
}

#[test]
fn a_new_note_does_not_hide_the_drift_of_committed_ones() {
    let w = committed_by_hand();
    w.sh("git rm -q lib/app.py; c one; h install; h next 'Add logout'");
    w.out("h resume").has("`lib/app.py` was deleted");
}

#[test]
fn places_that_never_were_are_not_vouched_for() {
    let w = World::new();
    w.sh("c one a.js; h next 'Fix nope.js:9 and a.js:400'");
    w.out("h resume")
        .has("Not checked: 2 files or lines")
        .lacks("still there");
}

#[test]
fn a_pull_request_says_that_a_check_saw_uncommitted_work() {
    let w = World::new();
    w.sh("c one v; echo good >v; h run -- grep -q good v");
    w.out("h show --format pr")
        .has("changes that are not committed");
}
