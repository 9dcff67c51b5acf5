//! A number that was shown keeps its meaning until the steps are counted again.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::{FILE, World};

fn four_steps() -> World {
    let w = World::new();
    w.sh("for step in alpha bravo charlie delta; do h next $step; done");
    w
}

#[test]
fn numbers_hold_after_a_drop() {
    let w = four_steps();
    w.sh("h drop N2; h drop N3");
    assert_eq!(w.notes("next"), ["alpha", "delta"]);
    w.file().has("4. [ ] delta");
}

#[test]
fn a_repeated_command_selects_no_other_note() {
    for (set_up, command) in [
        ("true", "h drop N1"),
        ("true", "h drop 1"),
        ("h next 'alpha two'", "h drop alpha"),
        ("h next 'alpha two'", "h done alpha"),
        (
            "h next 'my echo'; h done 5; h next 'my echo'",
            "h done 'my echo'",
        ),
        (
            "h ask Cache; h ask 'Cache more'",
            "h decide Cache yes --why so",
        ),
        ("h run -- true; h run -- true again", "h drop true"),
        ("h run -- true; h next 'make it true'", "h drop true"),
        ("h run -- true; h note idea true-ish", "h drop true-"),
    ] {
        let w = four_steps();
        w.sh(&format!("{set_up}; {command}; h status"));
        let [notes, checks] = ["notes", "checks"].map(|key| w.json("h show --json")[key].clone());
        w.run(command);
        assert_eq!(w.json("h show --json")["notes"], notes, "{command}");
        assert_eq!(w.json("h show --json")["checks"], checks, "{command}");
    }
}

#[test]
fn a_name_whose_note_is_gone_does_not_pass_to_a_later_one() {
    let w = World::new();
    w.sh("h next 'Fix the login'; h drop 1; h ask 'Is login slow?'");
    assert_snapshot!(w.exits(1, "h drop login").stderr, @r#"
    error: "Fix the login" is gone already
    hint: if you meant this one, give its name or its whole text: Q1 Is login slow?
    "#);
    w.exits(1, "h drop 1").stderr_has("N1 is gone already");
    w.edit(FILE, "## 4.", "- Typed\n\n## 4.");
    w.exits(1, "h done 1");
}

#[test]
fn a_new_session_does_not_give_out_a_number_again() {
    let w = World::new();
    w.sh("h next alpha; h done 1; h finalize --yes; c work");
    w.sh("h next bravo").stdout_has("N2");
}

const TWO_LISTS: &str =
    "## Next steps\n\n### Server\n1. Retry\n2. Time out\n\n### Client\n1. Show it\n2. Reload\n";

#[test]
fn an_authors_numbers_stay_through_a_session_and_a_pull() {
    let w = World::bare_bones();
    w.write(FILE, TWO_LISTS);
    w.sh("h install; h status; c one; h finalize --yes; c two; h push");
    w.file().has(TWO_LISTS);
    w.clone_as("laptop").sh("h pull; h note idea More; h push");
    w.file().has(TWO_LISTS);
    w.cd("app").sh("h pull");
    w.file().has(TWO_LISTS);
}

#[test]
fn a_number_that_two_lists_show_does_not_pass_to_the_other() {
    let w = World::bare_bones();
    w.write(FILE, TWO_LISTS);
    w.sh("h install; h drop N2");
    w.exits(1, "h drop N2");
    w.sh("h done N4").stdout_has("Reload");
}

#[test]
fn putting_a_step_first_renumbers_only_its_own_list() {
    let w = World::bare_bones();
    w.write(FILE, TWO_LISTS);
    w.sh("h next --first Urgent").stdout_has("N4: Show it");
    w.file()
        .has("Urgent\n2. Retry\n3. Time out\n\n### Client\n1. Show it\n2. Reload\n");
}

#[test]
fn finalize_leaves_a_number_that_was_typed_among_ours() {
    let w = four_steps();
    w.edit(FILE, "4. [ ] delta", "7. [ ] delta");
    w.sh("h drop 1; h finalize --yes; h done 7");
    w.file().has("2. [ ] bravo").has("7. [x] delta");
}

#[test]
fn numbers_hold_when_a_session_rolls() {
    let w = four_steps();
    w.sh("h done 1; h finalize --yes; h done 2; h done 3; h resume; c work");
    assert_eq!(w.notes("next"), ["delta"]);
    w.file().has("4. [ ] delta");
}

#[test]
fn the_number_of_a_step_that_a_pull_closed_is_refused() {
    let w = four_steps();
    w.sh("h push");
    w.clone_as("laptop")
        .sh("h pull; h drop 1; h status; h next echo; h push");
    w.cd("app").sh("h pull");
    w.exits(1, "h done 1").stderr_has("N1 is gone already");
    w.file().has("2. [ ] bravo").has("5. [ ] echo");
}

#[test]
fn finalize_counts_the_steps_again_and_shows_them() {
    let w = four_steps();
    w.sh("h drop 2; h status").stdout_has("N3 charlie");
    w.sh("h finalize --yes").stdout_has("N2: charlie");
    w.file().has("2. [ ] charlie");
    w.sh("h next echo").stdout_has("N4");
}

#[test]
fn putting_a_step_first_shows_the_new_numbers() {
    let w = World::new();
    w.sh("h next alpha");
    assert_snapshot!(w.run("h next --first urgent"), @"
    Added N1: urgent
      then N2: alpha
    ");
}

#[test]
fn a_pull_leaves_my_question_its_number() {
    let w = World::new();
    w.sh("h ask 'Mine?'; h push");
    w.clone_as("laptop").sh("h ask 'Theirs?'; h push");
    w.cd("app").sh("h pull");
    w.sh("h decide 1 Yes --why so")
        .stdout_has("closes Q1: Mine?");
}

#[test]
fn several_notes_close_at_once() {
    let w = four_steps();
    assert_snapshot!(w.run("h done 1 charlie"), @"
    Done N1: alpha
    Done N3: charlie
    ");
    assert_snapshot!(w.run("h drop 2 N4 bravo"), @"
    Dropped N2: bravo
    Dropped N4: delta
    ");
}

#[test]
fn one_unknown_name_closes_nothing() {
    let w = four_steps();
    w.exits(1, "h done 1 9");
    assert_eq!(w.notes("next").len(), 4);
}

#[test]
fn a_task_is_updated_by_its_words() {
    let w = World::new();
    w.sh("h note task 'Build the card'");
    for state in ["in_progress", "completed", "pending"] {
        w.sh(&format!("h note task 'build the card' --state {state}"));
        assert_eq!(w.column("h show --json", "notes", "state"), [state]);
    }
}

#[test]
fn a_milestone_is_updated_by_its_words() {
    let w = World::new();
    w.sh("h note milestone Beta; h note milestone Beta --state completed");
    w.file().has("[x] Beta").times("Beta", 1);
    w.sh("h note milestone Beta --state pending");
    w.file().has("[ ] Beta").times("Beta", 1);
}

#[test]
fn the_words_of_a_typed_note_do_not_pass_to_another() {
    let w = World::bare_bones();
    w.write(
        FILE,
        "## Next steps\n- Fix login\n- Fix login on mobile\n- Tune the parser\n",
    );
    w.sh("h drop 'Fix login'");
    w.exits(1, "h drop 'Fix login'");
    w.edit(FILE, "Tune the parser", "Tune the parser more");
    w.sh("h done parser");
}

#[test]
fn a_typed_number_that_only_one_list_shows_names_its_line() {
    let w = World::bare_bones();
    w.write(
        FILE,
        "## Next steps\n\n2. Fix\n3. Write\n4. Ship\n\nLater:\n\n1. Plan\n2. More\n",
    );
    w.sh("h done 3").stdout_has("Write");
}

#[test]
fn finalize_says_which_numbers_have_changed() {
    let w = World::new();
    w.sh("h next 'Fix a.py'; h next 'Fix b.py'");
    w.on_a_terminal(80, "NO_COLOR=1 h finalize -y --next 'Fix d.py'")
        .has("handoff: N1 is now N2, N2 is now N3\n");
    w.sh("h finalize -y --next 'Fix e.py'")
        .stdout_has("The steps have new numbers");
}
