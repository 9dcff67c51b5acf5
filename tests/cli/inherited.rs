//! A new branch sees the open notes of the one that it was cut from, as that branch's notes.

use crate::expect::Expect;
use crate::world::World;

/// `main` has a step and a question, and `feat` is checked out.
fn cut() -> World {
    let w = World::new();
    w.sh("h next 'Cut the release'; h ask 'Drop 3.9?'; git switch -qc feat; c one");
    w
}

fn home_of_first(w: &World, kind: &str) -> serde_json::Value {
    let notes = w.json("h show --json")["notes"].clone();
    notes
        .as_array()
        .unwrap()
        .iter()
        .find(|note| note["kind"] == kind)
        .unwrap()["from"]
        .clone()
}

#[test]
fn its_own_step_comes_first_and_the_others_name_their_home() {
    let w = cut();
    w.sh("h next Proofread");
    w.out("h resume")
        .has("Next step: Proofread")
        .has("Cut the release (from main)");
    assert!(home_of_first(&w, "next").is_null());
    assert_eq!(home_of_first(&w, "question"), "main");
}

#[test]
fn any_closing_at_home_closes_the_copy() {
    for close in [
        "h done release",
        "h drop release",
        "sed -i.bak '/] Cut the/d' memory/HANDOFF.md; rm memory/*.bak; h status",
    ] {
        let w = cut();
        w.sh(&format!("git switch -q main; {close}"));
        w.out("h show feat --json").lacks("Cut the release");
        w.sh("git switch -q feat");
        w.file().lacks("Cut the release");
    }
}

#[test]
fn done_and_decide_on_a_copy_reach_its_home_and_the_other_copies() {
    let w = cut();
    w.sh("git switch -qc other main; git switch -q feat; h done release; h decide 1 Yes --why eol");
    for branch in ["main", "other"] {
        w.sh(&format!("git switch -q {branch}"));
        w.out("h status").lacks("Cut the release").lacks("Q1");
        assert_eq!(w.notes("decision"), ["Yes"]);
    }
}

#[test]
fn dropping_a_copy_only_hides_it() {
    let w = cut();
    w.sh("h drop release; git switch -q main");
    assert_eq!(w.notes("next"), ["Cut the release"]);
}

#[test]
fn a_closing_from_elsewhere_does_not_reopen_a_finalized_session() {
    let w = cut();
    w.sh("h finalize -y; h done --branch main release");
    assert_eq!(w.json("h show --json")["finalized"], true);
}

#[test]
fn they_stay_here_until_they_are_made_its_own() {
    for (adopt, sent) in [
        ("h merge main", 2),
        ("h next 'Cut the release'", 1),
        (
            "sed -i.bak 's/] Cut the release/& today/' memory/HANDOFF.md",
            1,
        ),
    ] {
        let w = cut();
        w.run("h push")
            .stderr_has("2 notes of main stayed here")
            .stderr_has("git handoff merge main");
        w.objects_of("origin").lacks("release").lacks("Drop 3.9");
        w.sh(&format!("{adopt}; h push"));
        let pushed = w
            .out("git -C ~/origin.git show refs/handoff/feat:HANDOFF.md")
            .has("Cut the release");
        assert_eq!(pushed.contains("Drop 3.9"), sent == 2);
    }
}

#[test]
fn they_go_to_a_remote_that_has_them_and_to_no_other() {
    let w = cut();
    w.sh("git init -q --bare ~/public.git; h push --branch main; h push; h push ~/public.git");
    w.out("git -C ~/origin.git show refs/handoff/feat:HANDOFF.md")
        .has("Cut the release");
    w.objects_of("public").lacks("Cut the release");
}

#[test]
fn a_teammates_answer_reaches_a_stacked_branch() {
    let w = World::new();
    w.sh("git switch -qc one; c one; h ask 'Cache?'; h push; git switch -qc two");
    w.clone_as("ben")
        .sh("h pull --all; h decide --branch one 1 'Use Redis' --why p95; h push --branch one");
    w.cd("app")
        .out("h pull --all; h resume")
        .has("Use Redis")
        .lacks("Q1");
}

#[test]
fn a_home_is_followed_through_a_rename() {
    let w = World::new();
    w.sh("git switch -qc one; h next Step; git switch -qc two; git branch -m one first; h done --branch first Step");
    assert!(w.notes("next").is_empty());
}

#[test]
fn a_branch_cut_from_one_that_was_never_checked_out_inherits_too() {
    let w = World::new();
    w.sh("h next Root; git branch a; git switch -qc b a");
    assert_eq!(home_of_first(&w, "next"), "main");
}

#[test]
fn a_hidden_copy_closes_nothing_at_home_even_through_merge() {
    for hide in [
        "h drop release",
        "sed -i.bak '/] Cut the/d' memory/HANDOFF.md; rm memory/*.bak; h status",
    ] {
        let w = cut();
        w.sh(&format!("{hide}; git switch -q main; h merge feat"));
        assert_eq!(w.notes("next"), ["Cut the release"]);
        w.out("h search release")
            .has("Cut the release")
            .lacks("closed");
    }
}

#[test]
fn merge_adopts_only_the_named_branchs_own_notes() {
    let w = cut();
    w.sh("h next Mine; git switch -qc stacked");
    w.run("h merge feat")
        .stdout_has("1 inherited note now this branch's own");
    w.sh("h push");
    w.objects_of("origin").has("Mine").lacks("release");
}

#[test]
fn finishing_a_copy_leaves_a_reworded_note_open() {
    let w = cut();
    w.sh("git switch -q main");
    w.edit(
        "memory/HANDOFF.md",
        "] Cut the release",
        "] Cut the release and tag it",
    );
    w.sh("git switch -q feat; h done release; git switch -q main");
    w.file().has("[ ] Cut the release and tag it");
}

#[test]
fn show_does_not_lead_with_a_step_that_closed_elsewhere() {
    let w = cut();
    w.out("h done release >/dev/null; h show main")
        .lacks("Cut the release");
}

#[test]
fn a_first_note_that_was_only_typed_reaches_a_new_work_tree() {
    let w = World::new();
    w.edit("memory/HANDOFF.md", "## 4. ", "- [ ] Typed\n\n## 4. ");
    w.sh("git worktree add -q -b one ../linked");
    assert_eq!(w.cd("linked").notes("next"), ["Typed"]);
}

#[test]
fn a_note_that_its_home_has_shared_is_inherited_in_a_teammates_clone_too() {
    let w = World::new();
    w.sh("h next Release; h next Adopted; h push; git switch -qc t; c one; h next Own; git push -qu origin t; h push");
    w.clone_as("ben").sh("git switch -q t; h pull");
    w.out("h resume")
        .has("Next step: Own")
        .has("Release (from main)");
    w.cd("app")
        .sh("h next Adopted; h push; h done --branch main Release; h push --branch main");
    w.cd("ben").sh("h pull --all");
    w.out("h resume")
        .has("Adopted")
        .lacks("from main")
        .lacks("Release");
}
