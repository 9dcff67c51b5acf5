//! What an outgoing handoff says in place of the facts that stay, and what `run` masks.

use crate::expect::Expect;
use crate::world::{FILE, World};

const PUSHED: &str = "git -C ~/origin.git show refs/handoff/main:HANDOFF.md";

#[test]
fn a_dry_run_prints_the_text_that_the_push_then_sends() {
    let w = World::new();
    w.sh("h next Mine; h push");
    w.clone_as("ben").sh("h pull; h next Theirs; h push");
    w.cd("app").sh("echo more >> f; echo x > new; h next Later");
    let before = w.file();
    let printed = w.out("h push --dry-run");
    assert_eq!(w.file(), before);
    w.sh("h push");
    let times = regex::Regex::new(r"2\d{3}-[-T:.\d]+|(?m)^generated.*").unwrap();
    let printed = printed.split_once("\n\n").unwrap().1.has("Theirs");
    assert_eq!(
        times.replace_all(printed, ""),
        times.replace_all(&w.out(PUSHED), "")
    );
}

#[test]
fn tracked_files_are_named_and_untracked_ones_counted() {
    let w = World::new();
    w.sh("echo more >> f; echo x > one; echo x > two; h next Go; h push");
    w.out(PUSHED)
        .has("- modified `f`\n- Files not named here: 2\n");
    w.clone_as("ben")
        .out("h pull; h resume")
        .has("not in this tree: f, and 2 other files");
}

#[test]
fn no_hash_of_an_uncommitted_edit_leaves() {
    let pushed = |pin: u32| {
        let w = World::new();
        w.sh(&format!(
            "echo 'pin = {pin}' >> f; h run -- true; h next 'See f:2'; h push"
        ));
        let text = w.out(PUSHED).lacks("\"around\"");
        let contents = regex::Regex::new(r#""content":\{.*"#).unwrap();
        contents
            .find_iter(&text)
            .map(|found| found.as_str().to_owned())
            .collect::<Vec<_>>()
    };
    let one = pushed(4821);
    assert_eq!(one.len(), 2);
    assert_eq!(one, pushed(1111));
}

#[test]
fn a_discarded_commit_is_not_in_the_record_unless_the_remote_had_it() {
    let w = World::new();
    w.sh("git switch -qc t; c published a; git push -qu origin t; git reset -q --hard HEAD~");
    w.sh("c private b; git reset -q --hard HEAD~; c kept d; h next Go; h push");
    let record = w.json("git -C ~/origin.git show refs/handoff/t:record.json");
    let listed = record["commits"].to_string();
    listed
        .has(w.out("git rev-parse origin/t").trim())
        .has(w.out("git rev-parse HEAD").trim());
    assert_eq!(record["commits"].as_array().unwrap().len(), 2);
    assert_eq!(record["lines"].as_array().unwrap().len(), 2);
}

fn with_a_note_of_a_discarded_commit() -> World {
    let w = World::new();
    w.sh("c 'Try\n\nNext: Tune the cache'; git reset -q --hard HEAD~; h next Other");
    w
}

#[test]
fn a_note_that_stays_is_named_and_is_no_unsent_news() {
    let w = with_a_note_of_a_discarded_commit();
    w.run("h push")
        .stderr_has("left out 1 note")
        .stderr_has("Tune the cache");
    w.run("h status").lacks("git handoff push");
}

#[test]
fn a_reworded_note_goes_without_its_commit() {
    let w = with_a_note_of_a_discarded_commit();
    w.edit(
        "memory/HANDOFF.md",
        "] Tune the cache",
        "] Tune the cache size",
    );
    w.sh("h push");
    w.out(PUSHED).has("Tune the cache size");
}

#[test]
fn a_note_goes_with_a_rebased_or_squashed_copy_of_its_commit() {
    let w = World::new();
    w.sh("git switch -qc t; c 'Try\n\nNext: Tune the cache'; c more; git reset -q --soft HEAD~2");
    w.sh("git commit -qm Both -m 'Next: Tune the cache'; h push");
    w.objects_of("origin").has("Tune the cache");
}

#[test]
fn what_stayed_is_still_here_after_a_teammates_answer() {
    let w = with_a_note_of_a_discarded_commit();
    w.sh("echo raw > ~/o; h run -- sh -c 'cat ~/o; false' || true; h push");
    w.clone_as("ben").sh("h pull; h next Theirs; h push");
    w.cd("app").sh("h pull");
    w.file().has("Theirs").has("Tune the cache").has("`raw`");
}

#[test]
fn a_known_runners_errors_go() {
    let w = World::new();
    w.sh("printf -- '--- FAIL: TestA (0s)\\npanic: nil map\\n' > ~/o; h run -- sh -c 'cat ~/o; false' || true; h push");
    w.out(PUSHED).has("TestA").has("panic: nil map");
}

#[test]
fn sync_sends_no_notes_to_a_second_remote() {
    let w = World::new();
    w.sh("h install --sync; git init -q --bare ~/public.git; git remote add public ~/public.git; h next Private; c one; git push -q public main");
    w.wait_for_background();
    w.objects_of("public").has("one").lacks("Private");
}

#[test]
fn run_masks_the_values_of_secret_variables_wherever_they_appear() {
    let w = World::new();
    w.write("api/.env.local", "\u{feff}# Local\r\n\r\nexport smtp_pass = 'open sesame' # mail\r\nMODE=staging\r\nDB=pg://me:tops3cret@db.example.org/x\r\n");
    w.write(".gitignore", ".env*");
    w.write(
        "t.sh",
        "echo \"got $API_KEY, open sesame and tops3cret in staging\"; exit 1",
    );
    w.exits(1, "API_KEY=plainwords h run -- sh t.sh")
        .stdout_has("got plainwords");
    w.file()
        .has("got [masked], [masked] and [masked] in staging");
}

fn with_bens_ignored_file(rules: &str, file: &str) -> World {
    let w = World::new();
    w.sh(&format!("mkdir -p api; {rules}; c rules; git push -q"));
    w.clone_as("ben").write(file, "private");
    w
}

#[test]
fn pulled_work_may_not_stop_ignoring_a_file() {
    for (rules, file, change) in [
        ("echo .env > .gitignore", ".env", ": > .gitignore"),
        (
            "echo 'out/' > api/.gitignore",
            "api/out/a b",
            "git rm -q api/.gitignore; git commit -qm less",
        ),
        (
            "echo '*.key' > .gitignore",
            "api/x.key",
            "echo '!x.key' > api/.gitignore",
        ),
    ] {
        let w = with_bens_ignored_file(rules, file);
        w.cd("app")
            .sh(&format!("{change}; h next Go; h push --work"));
        w.cd("ben")
            .exits(1, "h pull --work")
            .stderr_has(&format!("stop ignoring your {file}"));
        w.is_clean();
        w.sh(&format!(
            "echo '/{file}' >> .git/info/exclude; mv '{file}' ~/away; h pull --work"
        ));
    }
}

#[test]
fn pulled_work_may_change_other_ignore_rules() {
    let w = with_bens_ignored_file("printf 'out/\\n*.tmp\\n' > .gitignore", "out/deep/x");
    w.cd("app")
        .sh("printf 'out/\\n*.bak\\n' > .gitignore; h next Go; h push --work");
    w.cd("ben").run("h pull --work").stdout_has("Applied 1");
}

#[test]
fn a_reason_from_a_commit_that_stays_does_not_leave_with_its_note() {
    for script in [
        "c 'A\n\nDecision: Use Redis\nWhy: hidden'; git commit -q --amend -m A -m 'Decision: Use Redis\nWhy: it is fast'",
        "h decide 'Use Redis' --why 'it is fast'; c 'A\n\nDecision: Use Redis\nRejected: hidden'; git reset -q --hard HEAD~",
    ] {
        let w = World::new();
        w.sh(&format!("{script}; h push"));
        w.objects_of("origin").has("it is fast").lacks("hidden");
        w.file().has("hidden");
    }
}

#[test]
fn merge_frees_the_notes_of_a_branchs_commits_but_not_of_discarded_ones() {
    let w = World::new();
    w.sh(
        "git switch -qc t; c 'A\n\nNext: Wanted'; c 'B\n\nNext: hidden'; git reset -q --hard HEAD~",
    );
    w.sh("git switch -q main; h merge t; h push");
    w.objects_of("origin").has("Wanted").lacks("hidden");
}

#[test]
fn the_pull_request_names_the_notes_that_it_lacks() {
    with_a_note_of_a_discarded_commit()
        .run("h show --format pr")
        .stderr_has("left out 1 note");
}

#[test]
fn an_error_names_files_from_the_top_of_the_work_tree() {
    let w = World::new();
    w.write("t.sh", "echo \"panic: no $PWD/data.csv\"; exit 1");
    w.sh("h run -- sh t.sh || true; h push");
    w.out(PUSHED).has("panic: no data.csv");
}

#[test]
fn facts_stay_here_when_their_markers_are_deleted() {
    for unwanted in ["handoff:(begin|end) changes", "<!--"] {
        let w = World::new();
        w.sh("c work; echo x >> f; git stash push -qm hush-stash; touch hush-file; h next Go");
        w.sh(&format!(
            "grep -Ev '{unwanted}' memory/HANDOFF.md > ~/bare; echo 'My own line' >> ~/bare; cp ~/bare memory/HANDOFF.md"
        ));
        w.sh("h push").stderr_has("put back");
        w.objects_of("origin").has("My own line").lacks("hush");
        w.file().times("hush-stash", 1).times("` work", 1);
        assert_eq!(w.notes("next"), ["Go"]);
    }
}

#[test]
fn a_block_that_is_deleted_whole_stays_away() {
    let w = World::new();
    w.sh("c work; sed '/begin commits/,/end commits/d' memory/HANDOFF.md > ~/less; cp ~/less memory/HANDOFF.md; c more");
    w.file().lacks("begin commits");
}

#[test]
fn facts_of_an_older_buffer_without_markers_stay_here_too() {
    let w = World::new();
    w.sh("c work; echo x >> f; git stash push -qm hush-one; h next Go; grep -Ev 'handoff:(begin|end) changes' memory/HANDOFF.md > ~/buffer");
    w.sh("echo y >> f; git stash push -qm hush-two; h snapshot; cp ~/buffer memory/HANDOFF.md; h push");
    w.objects_of("origin").has("Go").lacks("hush");
}

#[test]
fn a_blocks_line_that_is_typed_elsewhere_stays_typed() {
    let w = World::new();
    w.sh("c work; sed '/begin commits/,/end commits/d; /begin memory/,/end memory/d' memory/HANDOFF.md > ~/less");
    let commit = w.out("grep '` work' memory/HANDOFF.md");
    let typed = format!("## 5. Key Context\n\nRevert these:\n\n{commit}\nNone this session.\n");
    w.write(
        FILE,
        w.read("../less").replace("## 5. Key Context\n", &typed),
    );
    w.sh("c more").lacks("put back");
    w.file().has(&typed).lacks("` more");
}

#[test]
fn a_copy_in_the_work_tree_holds_only_what_may_leave() {
    let w = World::new();
    w.sh("c work; echo x >> f; git stash push -qm hush-stash; touch hush-file; h next Go");
    w.sh("h show --output; h show --output new/copy.md; h show --output ../mine.md");
    w.read("memory/session-handoff.md").has("Go").lacks("hush");
    w.read("new/copy.md").has("Go").lacks("hush");
    w.read("../mine.md").has("hush-stash");
}

#[test]
fn failures_in_an_untracked_file_go_only_as_a_count() {
    let w = World::new();
    w.script(
        "../pytest",
        "echo 'FAILED tests/test_hush.py::test_merger - assert 41 == 42'; exit 1",
    );
    w.sh("mkdir tests; touch tests/test_hush.py; h run -- ../pytest || true");
    w.file().has("test_merger");
    w.out("h push --dry-run")
        .has("failed")
        .lacks("hush")
        .lacks("merger");
    w.sh("git add tests; git commit -qm Tests");
    w.out("h push --dry-run").has("test_merger");
}

#[test]
fn facts_stay_here_whatever_else_is_changed_with_the_markers() {
    for edit in [
        "s/^## 2.*/&\\\n\\\n### Overview/",
        "s/^### Git State/### Repository/",
        "s/^## 2.*/## Changes/",
        "s/^- /* /",
    ] {
        let w = World::new();
        w.sh("c work; echo x >> f; git stash push -qm hush-stash; touch hush-file; h next Go");
        w.sh(&format!(
            "sed -e '/handoff:begin/d; /handoff:end/d' -e '{edit}' memory/HANDOFF.md > ~/bare; cp ~/bare memory/HANDOFF.md; h push"
        ));
        w.objects_of("origin").has("Go").lacks("hush");
    }
}
