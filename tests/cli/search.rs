//! `search`: order, filters, and what a result says of itself.

use insta::assert_snapshot;

use crate::expect::steady;
use crate::world::World;

#[track_caller]
fn found(w: &World, arguments: &str) -> Vec<String> {
    w.column(&format!("h search {arguments} --json"), "results", "text")
}

#[test]
fn the_rare_word_decides_the_order() {
    let w = World::new();
    w.sh("h note gotcha 'Do not print, and do not ask why'; h decide 'Postgres over SQLite' --why writers");
    assert_eq!(found(&w, "why not sqlite")[0], "Postgres over SQLite");
}

#[test]
fn a_name_in_mixed_case_does_not_match_a_piece_of_itself() {
    let w = World::new();
    w.sh("h note gotcha 'PyPy lacks the module'; h note gotcha 'app.py loads first'");
    assert_eq!(found(&w, "PyPy"), ["PyPy lacks the module"]);
}

#[test]
fn filters_work_without_a_query() {
    let w = World::new();
    w.sh("h decide Shim --why users; h next Step; git config user.name Ben; git config user.email ben@example.com; h decide Tabs --why habit");
    assert_eq!(found(&w, "--kind decision --author dev"), ["Shim"]);
    assert_eq!(found(&w, "--since 30d").len(), 3);
    assert!(found(&w, "--since 2999-01-01").is_empty());
}

#[test]
fn a_result_has_its_date_and_says_if_it_is_closed() {
    let w = World::new();
    w.sh("h next 'Warm the cache'; h done 1");
    assert_snapshot!(steady(&w.out("h search cache")), @"
    next: Warm the cache
      …, Dev, memory/HANDOFF.md, closed (done)
    ");
}
