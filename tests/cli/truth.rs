//! Each claim of the brief has its own evidence.

use crate::expect::Expect;
use crate::world::World;

#[test]
fn a_status_drifts_from_its_own_writing() {
    let w = World::new();
    w.sh("h note status 'half done'; c one; c two; h note idea Rename; h finalize --yes");
    w.out("h resume")
        .has("Status: half done (written 2 commits ago)")
        .has("2 commits by Dev since the status was written")
        .lacks("No drift");
}

#[test]
fn saying_the_status_again_vouches_for_it() {
    let w = World::new();
    w.sh("h note status 'half done'; c one; h note status 'half done'");
    w.out("h resume").has("Status: half done\n").has("No drift");
}

#[test]
fn a_status_that_is_edited_in_the_file_is_as_of_that_edit() {
    let w = World::new();
    w.sh("h note status 'half done'; c one");
    w.edit("memory/HANDOFF.md", "half done", "half done, and tested");
    w.sh("h status; h note idea Rename");
    w.out("h resume").has("No drift");
}

#[test]
fn one_failing_run_takes_back_the_proof_that_tests_pass() {
    let w = World::new();
    w.sh("h note status 'All tests pass'; h run -- true; h run -- false || true");
    w.out("h check").has("\"false\" did not pass on this code");
}

#[test]
fn places_past_the_limit_are_counted() {
    let w = World::new();
    w.sh("for n in $(seq 45); do echo $n >f$n.rs; done; c files; h next \"Fix $(echo f*.rs)\"");
    w.out("h resume")
        .has("40 files or lines that the notes name are still there")
        .has("Not checked: 5 files");
}

fn after_a_step(step: &str, commits: &str) -> String {
    let w = World::new();
    w.sh(&format!(
        "c 'x = 1' app.py; mkdir old; c one old/a.py; h next '{step}'; {commits}"
    ));
    w.out("h resume")
}

#[test]
fn a_step_may_be_done_by_the_first_commit_that_brings_its_name() {
    for step in ["Add `retry` to `app.py`", "Write retry()"] {
        after_a_step(
            step,
            "c '# TODO: retry' app.py; c 'def retry(): pass' app.py; c 'retry()' app.py",
        )
        .has("(def retry(): pass) added `retry` to `app.py`")
        .has("(may be done)");
    }
}

#[test]
fn an_edit_of_a_cited_file_or_folder_does_no_step() {
    after_a_step("Fix app.py:1", "echo 'x = 2' >app.py; c edit").lacks("may be done");
    after_a_step("Remove `cache` from app.py", "c 'cache()' app.py").lacks("may be done");
    after_a_step("Tidy `old/`", "c two old/b.py").lacks("may be done");
}

#[test]
fn removing_a_cited_folder_may_do_a_step() {
    after_a_step("Delete `old/`", "git rm -qr old; c gone").has("(gone) removed `old/`");
}

#[test]
fn the_first_commits_after_the_notes_are_named() {
    after_a_step("Ship", "for n in 1 2 3 4 5 6 7; do c \"step $n\"; done").in_order(&[
        "7 commits",
        "step 1",
        "step 3",
        "2 more",
        "step 7",
    ]);
}

#[test]
fn what_others_wrote_between_my_commits_is_not_mine() {
    let w = World::new();
    w.sh("c 'def mine(): pass' app.py; git push -q");
    w.clone_as("ben")
        .sh("c 'def his(): pass' app.py; git push -q");
    w.cd("app")
        .sh("git pull -q; c 'def mine_too(): pass' app.py");
    w.out("h resume").has("adds mine, mine_too\n");
}

#[test]
fn only_source_files_define_functions() {
    let w = World::new();
    w.sh("echo 'class action suits' >notes.yaml; echo 'def f(): pass' >a.py");
    w.out("h resume").has("adds f").lacks("adds action");
}

#[test]
fn a_body_that_repeats_its_subject_is_no_reason() {
    let w = World::new();
    w.sh("git commit -q --allow-empty -m 'Add the parser (#4)' -m '* add the parser.'");
    assert!(w.json("h show --json")["commits"][0]["reason"].is_null());
}

#[test]
fn an_afterthought_hides_neither_the_finalized_work_nor_the_branch() {
    let w = World::new();
    w.sh("git switch -qc feat; c one parser.py; h note done Parsing; h finalize --yes; c typo; h note gotcha Tabs");
    w.out("h resume")
        .has("The whole branch holds 2 commits and changes 2 files")
        .in_order(&["The session before", "done: Parsing", "added `parser.py`"]);
}

#[test]
fn an_old_warning_stays_while_there_is_room() {
    let w = World::new();
    w.write(
        "memory/HANDOFF.md",
        w.file() + "\n## Gotchas\n- Tabs count as one column\n",
    );
    let then = std::time::SystemTime::now() - std::time::Duration::from_secs(60 * 86_400 + 60);
    let file = std::fs::File::options()
        .append(true)
        .open(w.at("memory/HANDOFF.md"));
    file.unwrap().set_modified(then).unwrap();
    w.sh("h next Ship");
    w.out("h resume")
        .has("Tabs count as one column (60 days old)");
}

#[test]
fn with_no_notes_the_brief_opens_with_where_the_work_stopped() {
    let w = World::new();
    w.sh("c Begin app.py; seq 3 >>app.py; seq 900 >package-lock.json; mkdir __pycache__; printf '\\0' >__pycache__/a.pyc");
    let brief = w.out("h resume").lacks("not filled in");
    assert!(brief.starts_with("The work stopped with `app.py` and 2 more files uncommitted, after the commit \"Begin\""), "{brief}");
}

#[test]
fn the_steps_given_to_finalize_come_first_and_no_typed_number_changes() {
    let w = World::bare_bones();
    w.write("memory/HANDOFF.md", "## Next steps\n1. Old\n2. Older\n");
    w.sh("h finalize --yes --next New --next Newer");
    assert_eq!(w.notes("next"), ["New", "Newer", "Old", "Older"]);
    w.file().has("1. Old\n2. Older\n");
}

#[test]
fn a_step_that_was_moved_to_the_top_is_first_in_another_clone_too() {
    let w = World::new();
    w.sh("h next Alpha; h next Beta; h push");
    w.clone_as("ben").sh("h pull");
    w.cd("app").sh("h finalize --yes --next Beta; h push");
    w.cd("ben").sh("h pull");
    assert_eq!(w.notes("next"), ["Beta", "Alpha"]);
}
