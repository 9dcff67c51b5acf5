//! Notes from two clones or two branches come together.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::{FILE, World};

#[test]
fn both_sides_changes_merge_item_by_item() {
    let w = World::new();
    w.sh("h ask 'Settled there?'; h ask 'Open?'; h next shared; h note status start");
    w.sh("printf '\\n## Design\\n\\nFirst words.\\n' >> memory/HANDOFF.md; h push");
    w.clone_as("laptop")
        .sh("h pull; h decide 1 Yes --why so; h ask 'Theirs?'; h note status there");
    w.edit(FILE, "First words.", "Their words.");
    w.sh("h push");
    w.cd("app").edit(FILE, "First words.", "Our words.");
    w.sh("h done shared; h ask 'Ours?'; h note status here");
    w.sh("h push")
        .stderr_has("merged the remote's handoff first");
    w.cd("laptop").sh("h pull");
    for clone in ["app", "laptop"] {
        assert_eq!(w.cd(clone).notes("question"), ["Open?", "Ours?", "Theirs?"]);
        assert!(w.notes("next").is_empty());
        assert_eq!(w.notes("conflict").len(), 2);
        w.file()
            .has("Our words.")
            .has("Their words.")
            .has("Status: there")
            .lacks("<<<<");
    }
    w.cd("app").file().has("| 3 | Ours?").has("| 4 | Theirs?");
    w.cd("laptop")
        .file()
        .has("| 4 | Ours?")
        .has("| 3 | Theirs?");
}

/// Back on main, after a branch that settled one of main's questions and left one of its own.
fn after_a_topic() -> World {
    let w = World::new();
    w.sh("h ask 'Copied?'; h note status mine; git switch -qc topic; c work");
    w.sh("h decide 1 Yes --why so; h ask 'Left?'; h note done finished; h note status theirs");
    w.sh("git switch -q main");
    w
}

const SQUASH: &str = "git merge -q --squash topic; git commit -qm squashed; git branch -qD topic";

#[test]
fn a_live_branch_strands_nothing() {
    after_a_topic().out("h").lacks("Stranded");
}

#[test]
fn a_deleted_branch_strands_its_questions() {
    let w = after_a_topic();
    w.sh(SQUASH);
    w.out("h").has("git handoff merge topic");
    w.out("h resume").has("git handoff merge topic");
}

#[test]
fn a_merged_branch_strands_its_questions() {
    let w = after_a_topic();
    w.sh("git merge -q topic");
    w.out("h").has("left on the merged branch topic");
}

#[test]
fn merge_takes_the_open_notes_and_leaves_the_status() {
    let w = after_a_topic();
    w.sh(SQUASH);
    assert_snapshot!(w.run("h merge topic"), @"Merged the handoff of topic: 1 note added, 1 inherited note now this branch's own.");
    assert_eq!(w.notes("question"), ["Left?"]);
    assert_eq!(w.notes("decision"), ["Yes"]);
    assert_eq!(w.notes("status"), ["mine"]);
}

#[test]
fn a_second_merge_does_not_revive_a_dropped_note() {
    let w = after_a_topic();
    w.sh(SQUASH);
    w.sh("h merge topic; h drop Left");
    w.out("h merge topic").has("no note added");
    w.out("h").lacks("Stranded");
}
