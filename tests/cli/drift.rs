//! What `resume` says has changed under the notes, and how it fits a budget.

use insta::assert_snapshot;

use crate::expect::{Expect, steady};
use crate::world::{FILE, World};
/// Returns a line for each piece of drift.
fn drift(w: &World) -> String {
    let mut lines = String::new();
    for drift in w.json("h resume --json")["drift"].as_array().unwrap() {
        let kind = drift["kind"].as_str().unwrap();
        lines += &format!("{kind}: {}\n", drift["message"].as_str().unwrap());
    }
    steady(&lines)
}

/// A finalized handoff whose next step cites `src/a.rs` in the given words.
fn citing(citation: &str) -> World {
    let w = World::new();
    w.sh("mkdir src; seq 101 120 > src/a.rs; c files");
    w.sh(&format!("h next 'Fix {citation}'; h finalize"));
    w
}

#[test]
fn nothing_changed() {
    citing("src/a.rs:5").out("h resume").has("No drift");
}

#[test]
fn a_cited_line_moved() {
    let w = citing("src/a.rs:5");
    w.sh("seq 100 120 > src/a.rs");
    assert_snapshot!(drift(&w), @"moved: `src/a.rs:5` moved to line 6: `src/a.rs:6`.");
}

#[test]
fn a_line_cited_by_file_name_alone_changed() {
    let w = citing("a.rs:5");
    w.edit("src/a.rs", "105", "x");
    assert_snapshot!(drift(&w), @"changed: The line at `src/a.rs:5` has changed.");
}

#[test]
fn a_change_away_from_the_cited_line_is_no_drift_of_it() {
    let w = citing("src/a.rs:5");
    w.sh("echo end >> src/a.rs");
    drift(&w).lacks("`src/a.rs");
}

#[test]
fn a_cited_file_was_renamed_twice() {
    let w = citing("`src/a.rs:5`");
    w.sh("git mv src/a.rs src/b.rs; c one; git mv src/b.rs src/c.rs; c two src/c.rs");
    assert_snapshot!(drift(&w), @r#"
    commits: 2 commits by Dev: `…` one, `…` two.
    moved: `src/a.rs:5` is in a renamed file: `src/c.rs:5`.
    "#);
}

#[test]
fn a_cited_file_was_renamed_without_git() {
    let w = citing("src/a.rs");
    w.sh("mv src/a.rs src/free.rs");
    assert_snapshot!(drift(&w), @"moved: `src/a.rs` was renamed to `src/free.rs`.");
}

#[test]
fn a_cited_file_was_deleted() {
    let w = citing("src/a.rs");
    w.sh("git rm -q src/a.rs; c one");
    assert_snapshot!(drift(&w), @r#"
    commits: 1 commit by Dev: `…` one.
    deleted: `src/a.rs` was deleted.
    done: N1 may be done ("Fix src/a.rs"): `…` (one) removed `src/a.rs`.
    "#);
}

#[test]
fn a_check_went_stale() {
    let w = World::new();
    w.sh("h next step; h run -- true; h finalize; echo more >> f");
    assert_snapshot!(drift(&w), @"check: The result of `true` is outdated: f changed since it ran.");
}

#[test]
fn reading_consumes_nothing() {
    let w = citing("src/a.rs:5");
    w.sh("seq 100 120 > src/a.rs; c shift");
    let first = drift(&w).has("moved to line 6");
    assert_eq!(drift(&w), first);
}

#[test]
fn a_tracked_handoff_drifts_too() {
    let w = World::bare_bones();
    w.write(FILE, "# Ours\n");
    w.sh("seq 101 120 > a.rs; c track; h install; h next 'Fix a.rs:5'; h finalize --commit");
    w.sh("seq 100 120 > a.rs; c shift");
    assert_snapshot!(drift(&w), @"
    commits: 1 commit by Dev: `…` shift.
    moved: `a.rs:5` moved to line 6: `a.rs:6`.
    ");
    w.is_clean();
}

/// A branch that was finalized with uncommitted work, copied to `../copy`, and then rebased.
fn rebased() -> World {
    let w = World::new();
    w.sh("seq 20 > a; c base; git push -q; git switch -qc topic; c mine b");
    w.sh("echo wip > wip; h next 'Fix a:10'; h finalize; h show --output ../copy; rm wip");
    w.sh("git switch -q main; seq 0 20 > a; git commit -qam upstream --date=2099-01-01T00:00:00");
    w.sh("git switch -q topic; git rebase -q main; git push -q origin topic");
    w
}

#[test]
fn a_rebase_counts_only_the_commits_that_are_new() {
    assert_snapshot!(drift(&rebased()), @"
    rewritten: The notes were written at `…`, which is no longer on this branch: history was rewritten.
    commits: 1 commit by Dev: `…` upstream.
    moved: `a:10` moved to line 11: `a:11`.
    work: Uncommitted work from then is not in this tree: wip.
    ");
}

#[test]
fn drift_is_right_in_a_clone_that_never_had_the_old_commits() {
    let w = rebased();
    w.sh("git clone -q --no-local -b topic ../origin.git ../far");
    w.cd("far").sh("mkdir memory; cp ../copy memory/HANDOFF.md");
    assert_snapshot!(drift(&w), @"
    rewritten: The notes were written at `…`, which this clone does not have: history was rewritten, or it has not been pushed and fetched.
    commits: 1 commit by Dev: `…` upstream.
    moved: `a:10` moved to line 11: `a:11`.
    work: Uncommitted work from then is not in this tree: wip.
    ");
}

fn overfull() -> World {
    let w = World::new();
    w.sh("h note status 'Half done'; h next 'First step'; h ask 'Cache?'");
    w.sh("h note correction 'Cents, not euros'");
    let mut sections = "### Ideas\n\n".to_owned();
    for n in 0..400 {
        sections += &format!("- Idea number {n}, at some length 日本語\n");
    }
    w.edit(
        FILE,
        "## 6.",
        &format!("{sections}\n## Odd section\n\nOdd words.\n\n## 6."),
    );
    w
}

#[test]
fn the_brief_fits_any_budget_and_says_what_it_left_out() {
    let w = overfull();
    for budget in [200, 350, 1000, 9000] {
        let brief = w.out(&format!("h resume --budget {budget}"));
        assert!(brief.chars().count() <= budget, "{brief}");
        brief
            .has("First step")
            .has("Left out")
            .has("`git handoff show`");
    }
}

#[test]
fn the_brief_puts_what_matters_most_first() {
    overfull().out("h resume").in_order(&[
        "Half done",
        "First step",
        "No drift",
        "Cache?",
        "Cents",
        "Idea number 0",
        "Odd words",
    ]);
}
