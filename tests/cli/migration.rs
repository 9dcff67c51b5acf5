//! Format version 1 becomes version 2 when it is first written.

use crate::expect::Expect;
use crate::format_v1::recorded_world;
use crate::records::note;
use crate::world::{FILE, World};

/// Two clones with the same version 1 store and remote, on the branch whose handoff was pushed.
fn two_clones() -> World {
    let w = recorded_world();
    w.sh("cp -R . ../twin");
    for clone in ["twin", "app"] {
        w.cd(clone).sh("git switch -q feature/card");
    }
    w
}

#[test]
fn the_original_is_kept() {
    let w = recorded_world();
    let original = w.file().has("version: 1\n");
    w.sh("h next Step");
    w.whole_file().has("version: 2\n");
    w.out("cat .git/handoff/branches/main-*/version-1-*.md")
        .has(&original);
}

#[test]
fn a_note_gets_its_author_and_date_from_the_drafts() {
    let w = recorded_world();
    let note = note(&w, "Cache reviews?");
    assert_eq!(note["author"], "Dev");
    assert!(note["at"].is_string());
}

#[test]
fn without_drafts_they_stay_unknown() {
    let w = recorded_world();
    w.sh("rm -r .git/handoff/branches/*/drafts");
    let note = note(&w, "Cache reviews?");
    assert!(note["author"].is_null() && note["at"].is_null());
}

#[test]
fn clones_that_migrate_apart_double_nothing() {
    let w = two_clones();
    let mut steps = w.notes("next");
    w.sh("h next 'From app'; h push");
    w.cd("twin").sh("h next 'From twin'; h push");
    w.cd("app").sh("h pull");
    steps.extend(["From app", "From twin"].map(String::from));
    steps.sort();
    for clone in ["app", "twin"] {
        let mut here = w.cd(clone).notes("next");
        here.sort();
        assert_eq!(here, steps);
        assert!(w.notes("conflict").is_empty());
    }
}

#[test]
fn a_closing_reaches_a_clone_that_migrated_apart() {
    let w = two_clones();
    w.sh("h drop 'Add the index'; h push");
    w.cd("twin").sh("h next Other; h pull");
    assert_eq!(
        w.notes("next"),
        ["Point card.txt:1 at GET /reviews", "Other"]
    );
}

#[test]
fn a_step_that_version_1_saw_deleted_by_hand_stays_deleted() {
    let w = recorded_world();
    w.sh("cp -R . ../twin; cd .git/handoff/branches/feature*; grep -v '\\] Add the index' latest.md > edited; mv edited latest.md");
    w.cd("twin")
        .sh("git switch -q feature/card; h next Other; h push");
    w.cd("app").sh("git switch -q feature/card; h pull");
    assert_eq!(
        w.notes("next"),
        ["Point card.txt:1 at GET /reviews", "Other"]
    );
}

#[test]
fn a_branch_that_was_renamed_before_the_upgrade_keeps_its_handoff() {
    let w = recorded_world();
    w.sh("git branch -m feature/card card; git switch -q card");
    w.read(FILE).has("Typed by hand, with *emphasis*.");
}

#[test]
fn the_notes_of_a_tracked_file_get_their_authors_from_git() {
    let w = recorded_world();
    w.sh("git add -f memory/HANDOFF.md; GIT_HANDOFF=0 git commit -qm notes --author 'Other <other@example.com>'");
    assert_eq!(note(&w, "Cache reviews?")["author"], "Other");
}
