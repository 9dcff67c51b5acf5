//! Lasting memory and search.

use insta::assert_snapshot;
use serde_json::json;

use crate::expect::{Expect, steady};
use crate::world::World;

#[test]
fn a_memory_has_the_front_matter_that_agents_read() {
    let w = World::new();
    w.sh("h remember correction 'Prices: in cents # always' --why floats --tag Billing");
    let text = w.out("cat memory/correction-*");
    let yaml = text.split("---\n").nth(1).unwrap();
    let matter: serde_json::Value = serde_yaml::from_str(yaml).unwrap();
    assert_eq!(matter["description"], "Prices: in cents # always");
    assert_eq!(matter["type"], "feedback");
    assert_eq!(matter["tags"], json!(["correction", "app", "billing"]));
}

#[test]
fn the_same_memory_on_two_branches_merges_cleanly() {
    let w = World::new();
    w.sh("git branch other; h remember correction Cents --why floats; c one a");
    w.sh("git switch -q other; h remember correction Cents --why habit; c two b");
    w.sh("git merge -q --no-edit main");
    w.is_clean();
    w.out("h search cents").has("Why: floats").has("Why: habit");
}

#[test]
fn a_passing_fact_draws_a_warning() {
    World::new()
        .sh("h remember gotcha 'The bug is currently on line 42' --why seen")
        .stderr_has("passing fact");
}

#[test]
fn several_insights_draw_a_warning() {
    let text = "Use tabs here. Name tests well. Deploy on Mondays.";
    World::new()
        .sh(&format!("h remember convention '{text}' --why habit"))
        .stderr_has("several insights");
}

#[test]
fn a_near_duplicate_draws_a_warning() {
    let w = World::new();
    w.sh("h remember decision 'Page the reviews by cursor' --why 'rows skip'");
    w.sh("h remember decision 'Page reviews by a cursor' --why again")
        .stderr_has("--supersedes decision-page-the");
}

#[test]
fn a_memory_that_its_search_would_miss_is_kept_and_reported() {
    let w = World::new();
    w.exits(
        1,
        "h remember gotcha 'Redis evicts keys' --why lru --find-by 'cache vanishes'",
    )
    .stderr_has("it is kept")
    .stderr_has("cache, vanishes");
    w.out("ls memory").has("gotcha-redis");
}

#[test]
fn only_lasting_kinds_are_remembered() {
    World::new()
        .exits(2, "h remember idea x --why y")
        .stderr_has("invalid value 'idea'");
}

#[test]
fn a_memory_needs_a_reason() {
    World::new()
        .exits(2, "h remember gotcha x")
        .stderr_has("--why");
}

#[test]
fn resume_recalls_corrections_then_what_bears_on_the_files_in_play() {
    let w = World::new();
    w.sh("h remember gotcha 'Invoices round up in invoice.rs' --why law; h remember gotcha 'Alpha' --why io");
    w.sh("h remember correction 'Say colour' --why british; echo x > invoice.rs");
    w.out("h resume")
        .in_order(&["Say colour", "Invoices", "2 notes"])
        .lacks("Alpha");
}

#[test]
fn an_expired_memory_is_not_recalled() {
    let w = World::new();
    w.sh("h next step; h remember preference 'Freeze deploys' --why sprint --until 2020-01-01");
    w.out("h resume").lacks("Freeze");
}

#[test]
fn a_superseded_memory_is_found_only_by_search() {
    let w = World::new();
    w.sh("h remember decision 'Use MySQL' --why 'habit of db.rs'");
    w.sh("h remember decision 'Use Postgres' --why 'jsonb in db.rs' --supersedes use-mysql; touch db.rs");
    w.out("h resume").has("Use Postgres").lacks("MySQL");
    w.out("h search mysql").has("superseded");
}

/// Notes of which only the decision is settled, lasting and reasoned.
fn with_mixed_notes() -> World {
    let w = World::new();
    w.sh(
        "h decide Cursor --why 'rows skip'; h note preference Tabs; h note idea Photos --why nice",
    );
    w.sh("h note convention 'Snake case (assumption)' --why seen; h next Go");
    w
}

#[test]
fn promotion_takes_only_settled_notes_with_a_reason() {
    let w = with_mixed_notes();
    w.out("h remember --promote").times("Stored", 1);
    assert!(w.notes("decision").is_empty());
}

#[test]
fn a_note_without_a_reason_is_not_promoted() {
    assert_snapshot!(with_mixed_notes().run("h remember --promote Tabs"), @r#"
    [stderr]
    error: lasting memory always has its reason, and this note gives none
    hint: add --why "…"
    [exit 1]
    "#);
}

#[test]
fn an_idea_is_not_promoted() {
    assert_snapshot!(with_mixed_notes().run("h remember --promote Photos"), @r#"
    [stderr]
    error: no note matches "Photos"
    hint: name one by its number or a piece of its text; `git handoff status` shows them
    hint: D1 Cursor
    hint: (preference) Tabs
    hint: (convention) Snake case (assumption)
    [exit 1]
    "#);
}

#[test]
fn the_handoff_counts_and_lists_what_was_promoted() {
    let w = with_mixed_notes();
    w.out("h remember --promote; h finalize")
        .has("Decisions: 1, preferences: 1");
    w.file()
        .has("| Memory File | Type | What Was Saved |")
        .has("| decision | Cursor |");
}

#[test]
fn finalize_writes_a_resume_point() {
    let w = with_mixed_notes();
    w.sh("h remember --promote; h finalize");
    assert_snapshot!(steady(&w.read("memory/resume-point.md")), @r#"
    ---
    name: resume-point
    description: "Where the last session stopped, and how to pick it up"
    type: project
    ---

    <!-- handoff:begin resume-point -->
    Handoff file: `memory/HANDOFF.md` (branch `main`, finalized …)

    **Resume point:** Go

    **Status:** none recorded

    **Key decisions:**
    - Cursor

    **How to apply:** Run `git handoff resume`, or read the handoff file. Where it and the code differ, the code is right.
    <!-- markdownlint-disable-file -->
    <!-- handoff:lines … … … … … … … -->
    <!-- handoff:end resume-point -->
    "#);
}

#[test]
fn the_index_keeps_what_a_person_wrote() {
    let w = with_mixed_notes();
    w.write("memory/MEMORY.md", "# Mine\n- my line\n");
    w.sh("c index; h remember --promote; h finalize");
    w.edit("memory/MEMORY.md", "- [Cursor]", "typed inside\n- [Cursor]");
    w.sh("h remember gotcha More --why so");
    w.read("memory/MEMORY.md")
        .has("# Mine\n- my line\n")
        .has("(resume-point.md)")
        .times("[Cursor]", 1)
        .has("typed inside");
}

/// Returns the paths that a search finds, best first.
fn found(w: &World, arguments: &str) -> Vec<String> {
    w.column(&format!("h search {arguments} --json"), "results", "path")
}

#[test]
fn search_reads_another_tools_memory() {
    let w = World::new();
    let theirs = "\u{feff}---\r\nname: theirs\r\ndescription: Never mock the database\r\n\
                  metadata:\r\n  type: feedback\r\n---\r\nIt hid a bug.\r\n**Why:** prod broke\r\n";
    w.write("memory/theirs.md", theirs);
    assert_eq!(found(&w, "mocking"), ["memory/theirs.md"]);
}

#[test]
fn search_reaches_the_archive() {
    let w = World::new();
    w.sh("h note done 'Migrated the tables'; h finalize; c next");
    found(&w, "migrations").remove(0).has("archive:");
}

#[test]
fn search_finds_words_in_unspaced_scripts() {
    let w = World::new();
    w.sh("h remember gotcha 缓存会在重启后丢失 --why 内存; h note idea データベースの接続を再利用する");
    found(&w, "缓存").remove(0).has("memory/gotcha-");
    assert_eq!(found(&w, "接続"), ["memory/HANDOFF.md"]);
}

#[test]
fn search_narrows_by_kind_and_by_tag() {
    let w = World::new();
    w.sh("h remember gotcha 'Prices round' --why law");
    w.sh("h remember correction 'Prices in cents' --why floats --tag Billing");
    assert_eq!(found(&w, "price").len(), 2);
    found(&w, "price --kind gotcha")
        .concat()
        .has("gotcha-")
        .lacks("correction-");
    found(&w, "price --tag billing")
        .concat()
        .has("correction-")
        .lacks("gotcha-");
}
