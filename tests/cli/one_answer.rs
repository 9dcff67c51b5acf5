//! Every command gives the same answer about a branch's notes, and any note can be written on any branch.

use std::collections::BTreeSet;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::expect::Expect;
use crate::world::World;

const SHARE: &str = "git push -qu origin HEAD; h push";

/// Returns the questions that some output names. Each is `qNx`.
fn tokens(output: &str) -> BTreeSet<String> {
    let token = regex::Regex::new(r"\bq\d+x\b").unwrap();
    token
        .find_iter(output)
        .map(|found| found.as_str().to_owned())
        .collect()
}

/// Two clones ask, drop, push, pull and commit on one branch at random. The first then looks at it from `main`.
#[test]
fn all_readers_agree_on_a_branchs_open_notes() {
    for seed in 1..=6 {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let w = World::new();
        w.sh(&format!(
            "git switch -qc t; c one; h ask 'Topic q0x?'; {SHARE}"
        ));
        w.clone_as("ben").sh("git switch -q t; h pull");
        for step in 1..=12 {
            w.cd(["app", "ben"][random.random_range(0..2)]);
            match random.random_range(0..7) {
                0..=2 => drop(w.sh(&format!("h ask 'Topic q{step}x?'"))),
                3 => drop(w.attempt(&format!("h drop q{}x", random.random_range(0..step)))),
                4 => drop(w.sh("h push")),
                5 => drop(w.sh("h pull")),
                _ => drop(w.sh("h finalize -y --commit")),
            }
        }
        w.cd("ben").sh("h push");
        w.cd("app").sh("git switch -q main; h pull --all");

        let shown = tokens(&w.out("h show t --json | grep -v '\"next\"'"));
        for reader in [
            "h resume t",
            "h list --questions",
            "h search Topic || true",
            "h merge t >/dev/null; h status --json",
            "git switch -q t; h pull >/dev/null; h status --json",
        ] {
            assert_eq!(tokens(&w.out(reader)), shown, "seed {seed}: {reader}");
        }
    }
}

#[test]
fn merge_takes_a_fetched_handoff() {
    let w = World::new();
    w.sh(&format!(
        "git switch -qc t; c one; h next 'Rotate the keys'; {SHARE}"
    ));
    w.clone_as("ben").sh("h pull --all; h merge t");
    assert_eq!(w.notes("next"), ["Rotate the keys"]);
}

#[test]
fn status_names_what_is_left_on_a_merged_branch_as_show_has_it() {
    let w = World::new();
    w.sh(&format!(
        "git switch -qc t; c one; h next Alpha; h next Bravo; {SHARE}; git switch -q main"
    ));
    w.clone_as("ben")
        .sh("git switch -q t; h pull; h done Alpha; h push; git push -q origin t:main :t");
    w.clone_as("lead").sh("h pull --all");
    w.out("h status")
        .has("1 next step left on the merged branch t (Bravo)");
    w.cd("app").sh("git pull -q; h pull --all");
    w.out("h status")
        .has("1 next step left on the merged branch t (Bravo)");
}

#[test]
fn list_names_whoever_has_taken_a_branch_over() {
    let w = World::new();
    w.sh(&format!(
        "git switch -qc t; c one; h finalize -y --status Mine; {SHARE}; git switch -q main"
    ));
    w.clone_as("ben")
        .sh("git switch -q t; h pull; c two; h finalize -y --status 'Taken over'; h push");
    w.cd("app")
        .out("h pull --all >/dev/null; h list | grep Taken")
        .has("ben");
}

#[test]
fn a_fetched_handoff_of_an_earlier_branch_with_this_name_is_another_branchs() {
    let w = World::new();
    w.sh(&format!(
        "git switch -qc fix; c old; h ask 'Old?'; {SHARE}; git push -q origin :fix"
    ));
    w.clone_as("ben")
        .sh("h install --method files; git switch -qc fix; c new; h pull --all");
    w.out("h resume").lacks("Q1 Old?");
    w.out("h show origin/fix").has("Old?");
}

#[test]
fn two_forks_branches_of_one_name_are_answered_apart() {
    let w = World::new();
    for who in ["ann", "ben"] {
        w.cd("app")
            .sh(&format!("git clone -q --bare ~/origin.git ~/{who}.git"));
        w.clone_as(who).sh(&format!(
            "git remote set-url origin ~/{who}.git; git switch -qc patch; c {who}; h ask 'Of {who}?'; {SHARE}"
        ));
        w.cd("app").sh(&format!(
            "git remote add {who} ~/{who}.git; h pull --all {who}"
        ));
    }
    w.sh("h decide --branch ben/patch 1 Agreed --why fine; h push --branch ben/patch");
    w.out("git -C ~/ben.git show refs/handoff/patch:HANDOFF.md")
        .has("Agreed");
    w.objects_of("ann").lacks("Agreed");
    w.out("h list --questions")
        .has("ann/patch Q1")
        .lacks("Of ben?");
}

#[test]
fn history_and_not_the_clock_orders_committed_handoffs() {
    let w = World::new();
    w.sh("h finalize -y --status Older --commit; old=$(ls memory/handoffs/*)
          sed 's/\"at\":\"2/\"at\":\"3/g' \"$old\" > ~/fast; mv ~/fast \"$old\"; git commit -qa --amend --no-edit
          c one; h finalize -y --status Newer --commit; git push -q");
    w.clone_as("ben").out("h resume").has("Status: Newer");
}

#[test]
fn every_note_command_works_on_another_branch() {
    let w = World::new();
    w.sh("git switch -qc t; c one; h next Alpha; h next Bravo; git switch -q main");
    w.sh("h done --branch t Alpha; h drop --branch t Bravo; h next --branch t Charlie; h ask --branch t 'Why?'; h note --branch t idea Delta");
    assert!(w.notes("next").is_empty());
    w.sh("git switch -q t");
    w.file()
        .has("[x] Alpha")
        .lacks("Bravo")
        .has("[ ] Charlie")
        .has("Why?")
        .has("Delta");
}

#[test]
fn drop_all_closes_a_branchs_steps_and_questions_and_keeps_its_reasons() {
    let w = World::new();
    w.sh("git switch -qc t; c one; h next Step; h ask 'Why?'; h decide Two --why overflow; git switch -q main; git merge -q t");
    w.run("h drop --branch t --all")
        .stdout_has("Dropped N1")
        .stdout_has("Dropped Q1");
    w.out("h status").lacks("left on");
    w.out("h show t").has("overflow");
}

#[test]
fn a_pull_by_hand_and_one_by_sync_leave_a_finalized_session_alike() {
    for pull in ["h pull", "h install --sync; git pull -q"] {
        let w = World::new();
        w.sh("h next One; h push");
        w.clone_as("ben")
            .sh("h pull; h next Theirs; c two; git push -q; h push");
        w.cd("app")
            .sh(&format!("h note done Finished; h finalize -y; {pull}"));
        w.wait_for_background();
        assert_eq!(w.json("h show --json")["finalized"], false, "{pull}");
        w.file().has("Theirs").has("Finished");
    }
}

#[test]
fn a_change_of_address_loses_no_commit() {
    let w = World::new();
    w.sh("git switch -qc t; c one; git config user.email b@example.com; c two; git config user.email c@example.com; c three");
    assert_eq!(w.subjects(), ["one", "two", "three"]);
}

#[test]
fn a_local_branch_with_a_slash_is_no_remotes() {
    let w = World::new();
    w.sh("git switch -qc feature/login; h next 'Wire the form'; c one; git switch -qc login feature/login");
    assert_eq!(w.notes("next"), ["Wire the form"]);
}

#[test]
fn a_number_means_the_same_note_to_show_and_to_a_note_command() {
    let w = World::new();
    w.sh(&format!("git switch -qc t; c one; h next Mine; {SHARE}; git switch -q main; git clone -q --mirror ~/origin.git ~/second.git"));
    for (who, share) in [
        ("ann", "h push"),
        ("ben", "h push ~/second.git"),
        ("cy", "h finalize -y --commit; git push -q"),
    ] {
        w.clone_as(who)
            .sh(&format!("git switch -q t; h next 'Of {who}'; {share}"));
    }
    w.cd("app").sh("git remote add second ~/second.git; git fetch -q; h pull --all origin; h pull --all second");
    let shown = w.json("h show t --json")["notes"].clone();
    assert_eq!(shown.as_array().unwrap().len(), 4);
    for note in shown.as_array().unwrap().iter().rev() {
        w.run(&format!("h done --branch t N{}", note["number"]))
            .stdout_has(note["text"].as_str().unwrap());
    }
}

#[test]
fn a_branch_that_was_never_checked_out_takes_notes() {
    let w = World::new();
    w.sh("h next Inherited; git branch t; h next --branch t Own");
    assert_eq!(w.notes("next"), ["Inherited"]);
    w.out("git switch -q t; h resume")
        .has("Next step: Own")
        .has("Inherited (from main)");
}
