//! Notes, typed and by command.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::{FILE, World};

#[test]
fn commands_act_on_a_typed_step() {
    let w = World::new();
    w.sh("h next second");
    w.edit(
        FILE,
        "1. [ ] second\n",
        "1. [ ] second\n2. [ ] typed by\n   hand\n",
    );
    w.sh("h next first --first; h done 'by hand'");
    w.file()
        .has("1. [ ] first\n2. [ ] second\n3. [x] typed by\n   hand\n");
}

#[test]
fn commands_act_on_a_typed_question() {
    let w = World::new();
    w.edit(
        FILE,
        "Decisions\n\n_Not filled in._\n",
        "Decisions\n\n_Not filled in._\n- Typed?\n",
    );
    w.sh("h ask 'Another?'; h decide Typed yes --why because");
    w.file().has("## 4. Open Decisions\n\n- Another?\n\n## 5");
    w.out("h").has("Q2 Another?");
}

#[test]
fn every_kind_has_a_place() {
    let w = World::new();
    let kinds = "topic status done next question goal milestone task requirement decision \
             correction preference convention gotcha failed blocker assumption verify \
             conflict out-of-scope idea file";
    w.sh(&format!(
        "for kind in {kinds}; do h note $kind \"a $kind\"; done"
    ));
    for kind in kinds.split(' ') {
        assert_eq!(w.notes(kind), [format!("a {kind}")]);
    }
}

#[test]
fn tasks_have_states() {
    let w = World::new();
    w.sh("h note task one; h note task two; h note task t-001 --state in_progress; h done T-002");
    w.file()
        .has("- T-001 [in_progress] one\n- T-002 [completed] two\n");
}

#[test]
fn a_subsection_goes_with_its_last_note() {
    let w = World::new();
    w.sh("h note idea Photos");
    w.file().has("### Ideas");
    w.sh("h drop Photos");
    w.file().lacks("### Ideas");
}

#[test]
fn a_questions_number_is_never_used_again() {
    let w = World::new();
    w.sh("h ask one; h ask two; h drop Q1; h drop Q2");
    assert_snapshot!(w.run("h ask three"), @"Added Q3: three");
}

#[test]
fn decide_closes_the_question_that_it_answers() {
    let w = World::new();
    w.sh("h ask 'Cache?'");
    assert_snapshot!(w.run("h decide 1 No --why 'fast enough'"), @"Added D1: No (closes Q1: Cache?)");
    assert_eq!(w.json("h show --json")["open_decisions"], "none");
}

#[test]
fn finalize_does_not_answer_for_the_user_that_nothing_is_open() {
    let w = World::new();
    w.sh("c work; h finalize --yes");
    assert_eq!(w.json("h show --json")["open_decisions"], "not_filled_in");
}

#[test]
fn none_is_refused_while_a_question_is_open() {
    let w = World::new();
    w.sh("h ask 'Cache?'");
    assert_snapshot!(w.run("h finalize --no-open-decisions"), @r#"
    [stderr]
    error: Q1 is still open: Cache?
    hint: settle it with `git handoff decide Q1 "…" --why "…"`, or withdraw it with `git handoff drop Q1`
    [exit 1]
    "#);
}

#[test]
fn words_that_match_two_notes_are_refused() {
    let w = World::new();
    w.sh("h next 'write a'; h next 'write b'");
    assert_snapshot!(w.run("h done write"), @r#"
    [stderr]
    error: "write" matches 2 notes
    hint: use its name from this list, or more of its text
    hint: N1 write a
    hint: N2 write b
    [exit 1]
    "#);
}

#[test]
fn words_that_match_no_note_are_refused() {
    let w = World::new();
    assert_snapshot!(w.run("h drop zebra"), @r#"
    [stderr]
    error: no note matches "zebra"
    hint: name one by its number or a piece of its text; `git handoff status` shows them
    [exit 1]
    "#);
}

#[test]
fn a_decision_needs_a_reason() {
    let w = World::new();
    assert_snapshot!(w.run("h decide yes"), @r#"
    [stderr]
    error: a decision needs its reason
    hint: add --why "…"
    [exit 2]
    "#);
}

#[test]
fn words_need_no_quotes() {
    let w = World::new();
    w.sh("h next Support ms --first; h ask Keep the cache; h note gotcha Tabs are odd");
    assert_eq!(
        [w.notes("next"), w.notes("question"), w.notes("gotcha")].concat(),
        ["Support ms", "Keep the cache", "Tabs are odd"]
    );
}

#[test]
fn a_note_with_no_kind_is_plain_text_that_can_be_reworded_and_dropped() {
    let w = World::new();
    w.sh("h note 'ISO dates are ugly'; h note 'ISO dates are ugly'; h note '# Next: <b>'; h edit ugly Dates are fine");
    w.file()
        .has("## 5. Key Context\n\n- Dates are fine\n- \\# Next: &lt;b>\n");
    w.out("h resume").has("Dates are fine");
    w.sh("h drop 'are fine'");
    w.file().lacks("Dates");
}

#[test]
fn a_misspelt_kind_is_not_taken_for_text() {
    World::new()
        .exits(2, "h note gocha 'Tabs are odd'")
        .stderr_has("did you mean `gotcha`?");
}

#[test]
fn edit_rewords_a_note_and_keeps_the_rest_of_it() {
    let w = World::new();
    w.sh("h next One; h next Two; h ask 'Cache?' --option yes; h note task Port");
    w.edit(
        "memory/HANDOFF.md",
        "[ ] Two",
        "[ ] Two\n   wrapped\n   * Why:   odd  spacing",
    );
    let ids = w.column("h show --json", "notes", "id");
    w.sh("h edit N2 Something else; h edit Q1 'a | b?'; h edit T-001 Move");
    assert_eq!(w.column("h show --json", "notes", "id"), ids);
    w.file()
        .has("2. [ ] Something else\n   * Why:   odd  spacing\n")
        .has("| 1 | a \\| b? | yes |")
        .has("T-001 [pending] Move");
}

#[test]
fn an_option_among_the_words_is_refused() {
    World::new()
        .exits(2, "h next Remove the --first flag")
        .stderr_has("in quotes");
}

#[test]
fn a_sentence_that_opens_like_a_kind_is_plain_text() {
    World::new()
        .sh("h note Next week Bob is away")
        .stdout_has("Added note: Next week");
}
