//! A recorded reason comes up by itself when its code is changed, and at no other time.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::World;

/// `e LINE TEXT` replaces a line of `app.py`.
const EDIT: &str = r#"e() { awk -v n="$1" -v t="$2" 'NR == n { $0 = t } 1' app.py >~/edited; cp ~/edited app.py; }
"#;
const TRIED: &str = "git switch -qc try; h note failed lru_cache --why 'no gain' --path app.py; git switch -q main; git branch -qD try";
const DECIDED: &str = "git switch -qc skew; e 7 leeway; git commit -qam Skew; h decide 'Accept future stamps' --why 'hosts differ'
                       git switch -q main; git merge -q --squash skew; git commit -qm Squashed; git push -q; git branch -qD skew";
const RECORD: &str = "# 3. Keep cents\n\n## Status\n\nAccepted\n\n## Context\n\nFloats lost one in `app.py`.\n\n## Decision\n\nIntegers.\n";

fn after(script: &str) -> World {
    let w = World::new();
    w.sh(&format!(
        "{EDIT}seq -f 'line %g' 30 >app.py; c base; git push -q; {script}"
    ));
    w
}

fn without_dates(text: &str) -> String {
    regex::Regex::new(r"\d{4}-\d\d-\d\d")
        .unwrap()
        .replace_all(text, "DATE")
        .into_owned()
}

fn touch(w: &World, session: &str, input: serde_json::Value) -> String {
    let payload = serde_json::json!({"session_id": session, "cwd": w.at(""), "tool_input": input});
    w.write("../payload", payload.to_string());
    w.out("h hook agent-file --client claude <~/payload")
}

fn read(w: &World, session: &str, file: &str) -> String {
    touch(w, session, serde_json::json!({"file_path": w.at(file)}))
}

#[test]
fn a_commit_tells_of_a_failed_attempt_once_on_each_branch() {
    let w = after(&format!("{TRIED}; git switch -qc again"));
    w.sh("c Other").lacks("lru_cache");
    without_dates(&w.sh("c Change app.py").stderr)
        .has("handoff: tried before in app.py: lru_cache, no gain (Dev, DATE)\n");
    w.sh("c Change app.py").lacks("lru_cache");
    w.sh("git switch -qc third main; c Change app.py")
        .stderr_has("lru_cache");
}

#[test]
fn a_commit_is_silent_about_its_own_notes_and_about_decisions() {
    let w = after(
        "h decide 'Keep app.py flat' --why simple; git switch -qc feat; h note gotcha 'app.py loads first'",
    );
    w.sh("c Change app.py").lacks("app.py");
}

#[test]
fn remind_never_silences_it() {
    let w = after(&format!("{TRIED}; echo 'remind: never' >.handoff.yml"));
    w.sh("c Change app.py").lacks("lru_cache");
}

#[test]
fn a_note_that_is_written_or_dropped_later_is_seen_by_the_next_commit() {
    let w = after("git branch try; git switch -qc feat; c Change app.py; git switch -q try; h note gotcha 'app.py is generated'; h note failed 'Splitting app.py'
                   git switch -q feat; h why; git switch -q try; h drop Splitting; git switch -q feat");
    w.sh("c Change app.py; c Change app.py")
        .stderr_has("is generated")
        .lacks("Splitting");
}

#[test]
fn a_teammates_note_arrives_with_pull_all() {
    let w = after("git switch -qc feat; c Change app.py");
    w.clone_as("ben")
        .sh("git switch -qc try; h note gotcha 'app.py is generated'; h push");
    w.cd("app")
        .sh("h pull --all; c Change app.py")
        .stderr_has("is generated (ben");
}

#[test]
fn a_damaged_index_is_made_again() {
    let w = after(&format!(
        "{TRIED}; h why; for part in .git/handoff/cache/reasons-*/[0-9]*; do echo '{{' >$part; done"
    ));
    w.sh("c Change app.py").stderr_has("lru_cache");
}

#[test]
fn why_alone_explains_the_lines_that_the_work_changes() {
    let w = after(&format!("{DECIDED}; git switch -qc strict; e 20 other"));
    w.out("h why").has("No recorded reason");
    w.sh(&format!(
        "{EDIT}e 7 0; {{ echo top; cat app.py; }} >~/x; cp ~/x app.py"
    ));
    assert_snapshot!(without_dates(&w.out("h why")), @"
    app.py:8 changes a line written for: Accept future stamps: hosts differ.
      Dev, DATE, on skew
    ");
    assert_eq!(w.json("h why --json")["reasons"][0]["line"], 8);
    w.out("git commit -qam Strict; h resume")
        .has("`app.py:8`: Accept future stamps");
}

#[test]
fn a_decision_that_cites_a_line_counts_only_for_that_line() {
    let w = after(
        "git switch -qc old; h decide 'Keep app.py:7 as it is' --why speed; git switch -qc feat main; e 20 x",
    );
    w.out("h why").lacks("speed");
    w.out(&format!("{EDIT}e 7 x; h why"))
        .has("app.py:7 changes a line named by: Keep");
}

#[test]
fn a_sessions_note_about_another_file_stays_away() {
    let w = after(
        "git switch -qc old; e 7 x; c Change db.py; h decide 'Pool in db.py' --why speed; git switch -q main; git merge -q old; git push -q; git switch -qc feat; e 7 y",
    );
    w.out("h why").lacks("Pool");
}

#[test]
fn a_renamed_file_keeps_its_reasons() {
    let w = after(&format!(
        "{TRIED}; git switch -qc feat; git mv app.py main.py; git commit -qm Move"
    ));
    w.out("h why")
        .has("main.py is named in a note: Tried and failed: lru_cache");
}

#[test]
fn the_commit_that_renames_a_file_does_not_call_it_gone() {
    let w = after(&format!("{TRIED}; git switch -qc feat"));
    w.out("git mv app.py main.py; git commit -qm Move 2>&1")
        .has("tried before in main.py")
        .lacks("gone");
}

#[test]
fn the_brief_recalls_what_a_next_step_is_about_to_touch() {
    let w = after(&format!("{TRIED}; git switch -qc feat"));
    w.out("h resume").lacks("no gain");
    w.out("h next 'Speed up app.py'; h resume").has("no gain");
}

#[test]
fn an_agent_hears_three_reasons_once_in_a_session() {
    let w =
        after("for n in 1 2 3 4; do h remember gotcha \"Trap $n in app.py\" --why reason$n; done");
    assert_eq!(read(&w, "one", "base"), "{}\n");
    read(&w, "one", "app.py")
        .times("Trap", 3)
        .has("PostToolUse");
    assert_eq!(read(&w, "one", "app.py"), "{}\n");
    read(&w, "two", "app.py").times("Trap", 3);
}

#[test]
fn an_agent_hears_it_again_after_a_compaction() {
    let w = after(TRIED);
    read(&w, "one", "app.py").has("no gain");
    w.sh(r#"echo '{"session_id": "one", "source": "compact"}' | h hook agent-start"#);
    read(&w, "one", "app.py").has("no gain");
}

#[test]
fn a_patch_names_its_files() {
    let w = after(TRIED);
    let patch = "*** Begin Patch\n*** Update File: app.py\n@@\n-a\n+b\n*** End Patch";
    touch(&w, "one", serde_json::json!({"command": patch})).has("no gain");
}

#[test]
fn a_cited_line_that_has_changed_says_so() {
    let w = after("h note gotcha 'app.py:7 must be first'; e 7 other; c base");
    read(&w, "one", "app.py").has("the line has changed since");
}

#[test]
fn a_decision_record_counts_until_it_is_superseded() {
    let w = after("mkdir -p design; echo design >.adr-dir");
    w.write("design/0003-cents.md", RECORD);
    w.out("h search cents").has("design/0003-cents.md");
    w.out("h why app.py")
        .has("Keep cents: Integers. Floats lost one");
    read(&w, "one", "app.py").has("Keep cents");
    w.edit("design/0003-cents.md", "Accepted", "Superseded by 4");
    read(&w, "two", "app.py").lacks("Keep cents");
    w.out("h search cents").has("superseded");
}

#[test]
fn memory_reaches_other_work_trees_unless_it_was_deleted_there() {
    let w = after(
        "h remember failed 'Zebra caching' --why slow; c base; git worktree add -qb other ../w; h remember gotcha 'Zebra imports' --why lazy",
    );
    w.cd("w")
        .out("git rm -q memory/failed-*; git commit -qm Forget; h search zebra")
        .has("imports")
        .lacks("caching");
}

#[test]
fn a_memory_of_a_deleted_file_is_marked() {
    let w = after(
        "c Change old.py; h remember correction 'old.py must load first' --why parser; git rm -q old.py; git commit -qm Remove",
    );
    w.out("h search parser").has("old.py is gone");
    w.out("h resume").has("(old.py is gone)");
}

#[test]
fn a_line_that_a_memory_cites_is_followed_when_it_moves() {
    let w = after(
        "git switch -qc lesson; h remember decision 'Keep app.py:5' --why speed; c Remember; git switch -q main; git merge -q lesson
                   { seq 10; cat app.py; } >~/x; cp ~/x app.py; c Moved; git push -q; e 5 x",
    );
    w.out("h why").lacks("speed");
    w.out(&format!("{EDIT}e 15 x; h why"))
        .has("app.py:15 changes a line named by");
}

#[test]
fn a_reworded_reason_is_not_told_as_a_remote_still_has_it() {
    let w =
        after("h note gotcha 'app.py is slow'; h push; h pull --all; h edit slow 'db.py is slow'");
    assert_eq!(read(&w, "one", "app.py"), "{}\n");
}

#[test]
fn a_reason_for_a_deleted_file_says_so() {
    after(&format!("{TRIED}; git rm -q app.py"))
        .out("h why")
        .has("the file is gone");
}
