//! A note keeps its id, author and date, and closes only by a recorded closing.

use serde_json::Value;

use crate::expect::Expect;
use crate::world::{FILE, World};

/// Returns the last note that has these words.
pub fn note(w: &World, words: &str) -> Value {
    let all = w.json("h show --json");
    let mut notes = all["notes"].as_array().unwrap().iter();
    notes
        .rfind(|note| note["text"].as_str().unwrap().contains(words))
        .unwrap()
        .clone()
}

fn record(w: &World, words: &str) -> [Value; 3] {
    let note = note(w, words);
    ["id", "author", "at"].map(|key| note[key].clone())
}

/// `app` and `laptop` both have the step "Shared step". The shell is in `laptop`.
fn shared_step() -> World {
    let w = World::new();
    w.sh("h next 'Shared step'; h push");
    w.clone_as("laptop").sh("h pull");
    w
}

#[test]
fn a_note_keeps_its_author_in_another_clone() {
    let w = shared_step();
    w.sh("h next Mine");
    assert_eq!(note(&w, "Mine")["author"], "laptop");
    let here = record(&w, "Shared");
    assert_eq!(here[1], "Dev");
    assert_eq!(record(w.cd("app"), "Shared"), here);
}

#[test]
fn a_typed_note_is_the_users_as_of_the_files_last_change() {
    let w = World::new();
    w.sh("printf '\\n## Gotchas\\n\\n- Typed\\n' >> memory/HANDOFF.md; touch -t 202001020304 memory/HANDOFF.md");
    assert_eq!(record(&w, "Typed")[1..], ["Dev", "2020-01-02T03:04:00Z"]);
}

#[test]
fn the_notes_of_an_adopted_file_have_no_known_author() {
    let w = World::bare_bones();
    w.write(FILE, "## Next steps\n\n- Old step\n");
    w.sh("h install");
    assert_eq!(record(&w, "Old step")[1..], [Value::Null, Value::Null]);
}

#[test]
fn the_notes_of_a_tracked_file_have_their_authors_from_git() {
    let w = World::bare_bones();
    w.write(FILE, "## Next steps\n\n- Old step\n");
    w.sh("git add -A; git commit -qm notes --author 'Other <other@example.com>' --date 2020-01-02T03:04:00Z");
    assert_eq!(
        record(&w, "Old step")[1..],
        ["Other", "2020-01-02T03:04:00Z"]
    );
}

#[test]
fn a_record_follows_a_rewording() {
    let w = World::new();
    w.sh("h note gotcha 'The cache is cold after a deploy'");
    let before = record(&w, "cache");
    w.edit(FILE, "cache is cold", "review cache is\n  always cold");
    assert_eq!(record(&w, "review cache is always cold"), before);
}

#[test]
fn a_record_follows_a_move_to_another_section() {
    let w = World::new();
    w.sh("h note idea 'Warm the cache'");
    let before = record(&w, "Warm");
    w.edit(FILE, "### Ideas", "### Gotchas");
    assert_eq!(note(&w, "Warm")["kind"], "gotcha");
    assert_eq!(record(&w, "Warm"), before);
}

#[test]
fn words_written_again_are_a_new_note() {
    let w = shared_step();
    let first = note(&w, "Shared")["id"].clone();
    w.sh("h next Other");
    w.cd("app").sh("h done 1; h next 'Shared step'; h push");
    w.cd("laptop").sh("h push");
    w.cd("app").sh("h pull");
    assert_eq!(w.notes("next"), ["Other", "Shared step"]);
    assert_ne!(note(&w, "Shared")["id"], first);
}

#[test]
fn a_step_that_is_unticked_by_hand_stays_open_everywhere() {
    let w = shared_step();
    w.sh("h done 1; h push");
    w.cd("app").sh("h pull");
    w.edit(FILE, "[x] Shared", "[ ] Shared");
    w.sh("h push");
    w.cd("laptop").sh("h next Other; h pull");
    assert_eq!(w.notes("next"), ["Other", "Shared step"]);
}

#[test]
fn deleting_a_line_closes_the_note_for_everyone() {
    let w = shared_step();
    w.edit(FILE, "1. [ ] Shared step\n", "");
    w.sh("h push");
    w.cd("app").sh("h next Other; h pull");
    assert_eq!(w.notes("next"), ["Other"]);
}

#[test]
fn a_closing_still_counts_after_many_others() {
    let w = shared_step();
    w.sh("h drop 1");
    let steps: String = (1..=30)
        .map(|number| format!("- filler {number}\n"))
        .collect();
    w.edit(FILE, "## 4. ", &format!("{steps}\n## 4. "));
    w.sh("h drop $(seq -f N%g 2 31); h push");
    w.whole_file().times(" dropped ", 20);
    w.cd("app").sh("h next Other; h pull");
    assert_eq!(w.notes("next"), ["Other"]);
}

#[test]
fn a_rewrite_with_like_words_is_no_rewording() {
    let w = shared_step();
    w.write(FILE, "## Next steps\n\n- Shared steps\n");
    w.exits(1, "h push").stderr_has("1 open note vanished");
}

#[test]
fn a_confirmed_rewrite_closes_what_it_lost() {
    let w = shared_step();
    w.write(FILE, "## Next steps\n\n- Anew\n");
    w.exits(1, "h push");
    w.sh("h push");
    w.cd("app").sh("h next Other; h pull");
    assert_eq!(w.notes("next"), ["Other", "Anew"]);
}

#[test]
fn an_old_buffer_does_not_close_notes_that_were_pulled_since() {
    let w = shared_step();
    let buffer = w.file();
    w.cd("app").sh("h next Newer; h push");
    w.cd("laptop").sh("h pull");
    w.write(FILE, buffer);
    w.exits(1, "h push").stderr_has("\"Newer\"");
}

#[test]
fn an_old_buffer_does_not_reopen_a_note() {
    let w = World::new();
    w.sh("h ask 'Cache?'; h next Step");
    let buffer = w.file();
    w.sh("h drop Q1; h done 1");
    w.write(FILE, buffer);
    w.sh("h status").stderr_has("closed 2 notes again");
    assert!(w.notes("question").is_empty() && w.notes("next").is_empty());
}

#[test]
fn the_same_note_written_in_two_clones_is_one_and_closes_in_both() {
    let w = shared_step();
    w.sh("h next Twin");
    w.cd("app").sh("h next Twin; h push");
    w.cd("laptop").sh("h pull");
    assert_eq!(w.notes("next"), ["Shared step", "Twin"]);
    w.cd("app").sh("h drop Twin; h push");
    w.cd("laptop").sh("h pull");
    assert_eq!(w.notes("next"), ["Shared step"]);
}

#[test]
fn a_rewording_reaches_another_clone_as_the_same_note() {
    let w = shared_step();
    w.edit(FILE, "[ ] Shared step", "[ ] Shared step, first");
    w.sh("h push");
    w.cd("app")
        .sh("h next Other; h pull")
        .stdout_has("no note added or closed");
    assert_eq!(w.notes("next"), ["Shared step, first", "Other"]);
}

#[test]
fn a_typed_bold_line_survives_a_pull() {
    let w = shared_step();
    w.edit(FILE, "## 6. ", "**Do not deploy before Friday**\n\n## 6. ");
    w.cd("app").sh("h next Other; h push");
    w.cd("laptop").sh("h pull");
    w.sh("h resume").stdout_has("Do not deploy before Friday");
}

#[test]
fn an_option_may_hold_a_semicolon() {
    let w = World::new();
    w.sh("h ask 'Which?' --option 'cache; then purge' --option none");
    assert_eq!(
        note(&w, "Which")["options"],
        serde_json::json!(["cache; then purge", "none"])
    );
}

#[test]
#[ignore = "needs prettier"]
fn a_formatter_neither_invents_nor_changes_a_note() {
    let w = crate::managers::world(false);
    let long = "Point the card at GET /reviews and remove the mock data from the store, and then explain why: it is stale";
    w.sh(&format!("h install; c 'Work' ; h next '{long}'; h note status '{long}'; h ask '{long}' --option a; h decide '{long}' --why '{long}'"));
    let notes = || w.json("h show --json")["notes"].clone();
    let before = notes();
    for width in [80, 30, 55] {
        w.sh(&format!("prettier --ignore-path /dev/null --prose-wrap always --print-width {width} --write {FILE}; h snapshot")).lacks("moved text");
        assert_eq!(notes(), before);
    }
}

fn with_damaged_copy(damage: &str) -> World {
    let w = World::new();
    w.sh("h next 'Step on main'; git switch -q --orphan other; c one");
    w.sh(&format!("cd .git/handoff/branches/main-*; {damage}"));
    w
}

#[test]
fn a_damaged_copy_falls_back_on_the_newest_draft() {
    for damage in [
        ": > latest.md",
        "head -c 200 latest.md > cut; mv cut latest.md",
        "printf '\\377\\0\\377' > latest.md",
    ] {
        let w = with_damaged_copy(damage);
        w.sh("git switch -q main")
            .stderr_has("so this is its newest draft");
        assert_eq!(w.notes("next"), ["Step on main"]);
    }
}

#[test]
fn doctor_reports_a_damaged_copy() {
    with_damaged_copy(": > latest.md")
        .exits(1, "h doctor")
        .stdout_has("the stored handoff of main is damaged");
}

#[test]
fn a_renamed_heading_closes_nothing() {
    let w = shared_step();
    let before = record(&w, "Shared");
    w.edit(FILE, "3. What's Next", "Monday");
    w.exits(1, "h push").stderr_has("\"Shared step\"");
    w.edit(FILE, "Monday", "3. What's Next");
    assert_eq!(record(&w, "Shared"), before);
}

#[test]
fn a_tick_does_not_close_words_that_it_never_saw() {
    for [first, second] in [["app", "laptop"], ["laptop", "app"]] {
        let w = shared_step();
        w.edit(
            FILE,
            "[ ] Shared step",
            "[ ] Shared step, then rotate the keys",
        );
        w.cd("app").sh("h done 1");
        w.cd(first).sh("h push");
        w.cd(second).sh("h pull");
        w.file().has("[x] Shared step\n");
        assert_eq!(
            w.notes("conflict"),
            [
                "Closed on one side, while the other changed it to: Shared step, then rotate the keys"
            ]
        );
    }
}

#[test]
fn replacing_a_word_everywhere_doubles_no_step() {
    let w = shared_step();
    w.write(FILE, w.file().replace("Shared step", "Shared first step"));
    assert_eq!(w.notes("next"), ["Shared first step"]);
}

#[test]
fn another_question_under_the_same_number_is_a_new_note() {
    let w = World::new();
    w.sh("h ask 'Which cache?'");
    let id = note(&w, "cache")["id"].clone();
    w.edit(FILE, "Which cache?", "Do we drop Windows support?");
    assert_ne!(note(&w, "Windows")["id"], id);
}

#[test]
fn an_old_version_of_a_tracked_file_closes_nothing() {
    let w = World::new();
    w.sh("h next one; h next two; git add -f memory/HANDOFF.md; git commit -qm notes; h next three; git commit -qam more");
    let before = record(&w, "three");
    w.sh("git switch -q --detach HEAD~; h status; git switch -q main");
    assert_eq!(record(&w, "three")[0], before[0]);
}
