//! A handoff stays with its branch, with or without a reflog, and a new branch inherits from the one it was cut from.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::records::note;
use crate::world::{FILE, World};

fn on_feat() -> World {
    let w = World::new();
    w.sh("git switch -qc feat; c work; h next 'On feat'");
    w
}

#[test]
fn a_rename_needs_no_reflog() {
    let w = World::new();
    w.sh("git config core.logAllRefUpdates false; git switch -qc fix; h next Step; git branch -m fix2");
    assert_eq!(w.notes("next"), ["Step"]);
}

#[test]
fn a_name_used_again_at_once_starts_afresh() {
    let w = World::new();
    w.sh("git switch -qc fix; h next Old; git switch -q main; git branch -qD fix; git switch -qc fix");
    assert!(w.notes("next").is_empty());
}

#[test]
fn a_mark_that_outlives_its_branch_is_not_believed() {
    let w = on_feat();
    w.sh("git switch -q main; c other; git update-ref -d refs/heads/feat; git switch -qc feat");
    assert!(w.notes("next").is_empty());
}

#[test]
fn a_branch_that_is_reset_keeps_its_handoff() {
    let w = on_feat();
    w.sh("git switch -q main; git switch -qC feat");
    assert_eq!(w.notes("next"), ["On feat"]);
}

#[test]
fn a_copied_branch_has_a_handoff_of_its_own() {
    let w = on_feat();
    w.sh("git switch -q main; git branch -c feat copy; git switch -q copy; h next 'On copy'");
    assert_eq!(w.notes("next"), ["On copy", "On feat"]);
    w.sh("git switch -q feat");
    assert_eq!(w.notes("next"), ["On feat"]);
}

#[test]
fn a_branch_renamed_over_another_strands_that_ones_notes() {
    let w = on_feat();
    w.sh("git switch -q main; git switch -qc new; h next 'On new'; git branch -M new feat");
    w.sh("h status")
        .stdout_has("left on the deleted branch feat (On feat)");
    assert_eq!(w.notes("next"), ["On new"]);
}

#[test]
fn the_same_remote_branch_gets_its_notes_back() {
    let w = on_feat();
    w.sh("git push -qu origin feat; git switch -q main; git branch -qD feat; git switch -q feat");
    assert_eq!(w.notes("next"), ["On feat"]);
}

#[test]
fn a_handoff_is_kept_while_gits_configuration_is_locked() {
    let w = World::new();
    w.sh("touch .git/config.lock; git switch -qc feat; h next Step; git switch -q main; rm .git/config.lock");
    w.sh("git branch -m feat renamed; git switch -q renamed");
    assert_eq!(w.notes("next"), ["Step"]);
}

#[test]
fn uninstall_takes_the_marks_and_leaves_the_notes() {
    let w = on_feat();
    w.sh("git switch -q main; h uninstall");
    w.read(".git/config").lacks("handoff");
    w.sh("h status").lacks("Stranded");
    w.sh("git switch -q feat");
    assert_eq!(w.notes("next"), ["On feat"]);
}

#[test]
fn a_new_worktree_inherits_also_what_was_just_typed() {
    let w = World::new();
    w.sh("h next One");
    w.edit(FILE, "1. [ ] One\n", "1. [ ] One\n2. [ ] Typed\n");
    w.sh("git worktree add -q -b task ../task");
    assert_eq!(w.cd("task").notes("next"), ["One", "Typed"]);
    assert_eq!(note(&w, "Typed")["id"], note(w.cd("app"), "Typed")["id"]);
}

#[test]
fn a_branch_inherits_from_the_one_that_it_names() {
    let w = on_feat();
    w.sh("git switch -q main; h next 'On main'; git switch -qc child feat");
    assert_eq!(w.notes("next"), ["On feat"]);
}

#[test]
fn a_branch_that_is_entered_later_inherits_only_what_was_there() {
    let w = World::new();
    w.sh("h next Before; git branch later; c more; h next After; git switch -q later");
    assert_eq!(w.notes("next"), ["Before"]);
}

#[test]
fn a_branch_in_a_fresh_clone_inherits_the_committed_handoff() {
    let w = World::new();
    w.sh("h next Step; h finalize --yes --commit; git push -q");
    w.clone_as("cloud").sh("git switch -qc agent/task");
    w.sh("h resume").stdout_has("Next step: Step");
}

#[test]
fn a_detached_checkout_changes_no_handoff() {
    let w = World::new();
    w.sh("h next Step; h finalize --yes; git switch -qc feat; c 'One\n\nQuestion: Drop it?'; git switch -q main");
    let before = w.file();
    w.sh("git switch -q --detach feat");
    assert_eq!(w.file(), before);
    w.sh("h status; git switch -q main");
    assert!(w.notes("question").is_empty());
    assert_eq!(w.json("h show --json")["finalized"], true);
}

#[test]
fn a_commit_on_a_detached_head_goes_to_the_handoff_that_is_held() {
    let w = on_feat();
    w.sh("git switch -q --detach; c 'Loose\n\nNext: From the commit'");
    assert_eq!(w.subjects(), ["work", "Loose"]);
    assert_eq!(w.notes("next"), ["On feat", "From the commit"]);
}

#[test]
fn a_file_that_is_behind_another_worktree_is_merged() {
    let w = on_feat();
    w.sh("git switch -q --detach; git worktree add -q ../other feat");
    w.cd("other").sh("h drop 1; h next Elsewhere");
    w.cd("app").edit(
        FILE,
        "1. [ ] On feat\n",
        "1. [ ] On feat\n2. [ ] Typed here\n",
    );
    w.sh("git worktree remove ../other; git switch -q feat");
    assert_eq!(w.notes("next"), ["Elsewhere", "Typed here"]);
}

#[test]
fn a_new_worktree_does_not_take_over_from_a_removed_one() {
    let w = World::new();
    w.sh("git worktree add -q --detach ../other");
    w.cd("other").sh("h ask 'Which queue?'");
    w.cd("app")
        .sh("git worktree remove ../other; git worktree add -q --detach ../other");
    assert!(w.cd("other").notes("question").is_empty());
}

/// `laptop` has a branch `feat` that has nothing to do with the one whose handoff is on the remote.
fn with_a_namesake() -> World {
    let w = on_feat();
    w.sh("h push");
    w.clone_as("laptop")
        .sh("git switch -qc feat; c unrelated g; h next Mine");
    w
}

#[test]
fn a_push_onto_a_namesakes_handoff_is_refused() {
    let w = with_a_namesake();
    let refusal = w
        .exits(1, "h push")
        .stderr_has("the handoff of another branch of this name (Dev, ");
    assert_snapshot!(refusal.stderr.split_once('\n').unwrap().1, @"
    hint: to keep both, rename this branch: git branch -m NEW-NAME
    hint: if it is the same work, take its notes: git handoff pull
    hint: if nobody needs its notes or reasons, withdraw it: git handoff push --delete --force
    ");
    assert_eq!(w.notes("next"), ["Mine"]);
}

#[test]
fn each_way_out_of_that_refusal_works() {
    for way_out in ["git branch -m other", "h pull", "h push --delete --force"] {
        with_a_namesake().sh(&format!("{way_out}; h push"));
    }
}

#[test]
fn sync_does_not_pull_a_namesakes_handoff() {
    let w = with_a_namesake();
    w.sh("git config handoff.sync true; h resume")
        .lacks("On feat");
}

#[test]
fn a_teammate_on_the_same_rebased_branch_may_push() {
    let w = on_feat();
    w.sh("h push; git switch -q main; c other g; git switch -q feat; git rebase -q main; git push -q origin main feat");
    w.clone_as("laptop")
        .sh("git switch -q feat; h next Mine; h push");
    assert_eq!(w.notes("next"), ["Mine", "On feat"]);
}

#[test]
fn a_branch_inherits_from_a_parent_that_was_renamed_since() {
    let w = on_feat();
    w.sh("git branch child; git branch -m other; git switch -q child");
    assert_eq!(w.notes("next"), ["On feat"]);
}

#[test]
fn a_work_tree_that_a_tool_adds_at_a_commit_starts_with_the_open_notes() {
    for how in [
        "--detach ../own",
        "-b own ../own $(git rev-parse HEAD)^{commit}",
    ] {
        let w = World::new();
        w.sh(&format!("h next Step; git worktree add -q {how}"));
        assert_eq!(w.cd("own").notes("next"), ["Step"], "{how}");
        w.cd("app")
            .sh("git worktree remove --force ../own; h status")
            .lacks("Stranded");
    }
}

/// Types a step, and lets a hook alone see it.
fn type_step(w: &World, step: &str) {
    w.edit(FILE, "## 4.", &format!("- {step}\n\n## 4."));
    w.sh("c typed");
}

#[test]
fn no_hook_writes_gits_configuration() {
    let w = World::new();
    w.sh("h install --agent claude --sync");
    let before = w.read(".git/config");
    w.sh("git switch -qc feat; c work; git push -q origin feat; git worktree add -q -b other ../other
        for hook in start prompt turn-end; do echo '{}' | h hook agent-$hook --client claude; done");
    assert_eq!(w.read(".git/config"), before);
}

#[test]
fn a_branch_that_only_hooks_have_seen_keeps_its_notes_through_a_rename() {
    let w = World::new();
    w.sh("git switch -qc old");
    type_step(&w, "Typed");
    w.sh(
        "git switch -q main; git branch -m old new; git switch -qc old; git switch -q new; c more",
    );
    assert_eq!(w.notes("next"), ["Typed"]);
}

#[test]
fn a_name_that_only_hooks_have_seen_starts_afresh() {
    let w = World::new();
    w.sh("git switch -qc fix");
    type_step(&w, "Old");
    w.sh("git switch -q main; git branch -qD fix; git branch fix");
    w.sh("h status").stdout_has("deleted branch fix (Old)");
    w.sh("git switch -q fix");
    assert!(w.notes("next").is_empty());
}

#[test]
fn a_copy_that_only_hooks_have_seen_keeps_its_notes_when_its_source_goes() {
    for source in ["h status", "true"] {
        let w = World::new();
        w.sh("git switch -qc feat");
        type_step(&w, "On feat");
        w.sh(&format!("{source}; git branch -c copy; git switch -q copy"));
        type_step(&w, "On copy");
        w.sh("git branch -qD feat; c more; git branch -m renamed; c again");
        assert_eq!(w.notes("next"), ["On copy", "On feat"]);
    }
}

#[test]
fn a_branch_renamed_over_another_stays_itself_from_hook_to_hook() {
    let w = on_feat();
    w.sh("git switch -q main; git switch -qc new; h next 'On new'; git branch -M new feat");
    for _ in 0..2 {
        w.sh("c more");
        w.file().has("On new").lacks("On feat");
    }
}

#[test]
fn a_copy_inherits_from_a_source_that_was_renamed_since() {
    for visit in ["true", "c more"] {
        let w = World::new();
        w.sh("git switch -qc feat");
        type_step(&w, "On feat");
        w.sh(&format!(
            "git branch -c copy; git branch -m renamed; {visit}; git switch -q copy"
        ));
        assert_eq!(w.notes("next"), ["On feat"]);
    }
}

#[test]
fn a_name_used_again_in_a_bare_clones_work_tree_starts_afresh() {
    let w = World::new();
    w.sh(
        "git clone -q --bare . ../bare; cp .git/hooks/post-* ../bare/hooks; cd ../bare
        git worktree add -qb fix ../one; (cd ../one; c 'Work\n\nNext: Old')
        git worktree remove ../one; git branch -qD fix; git worktree add -qb fix ../two",
    );
    assert!(w.cd("two").notes("next").is_empty());
}

#[test]
fn a_branch_that_only_hooks_have_seen_outlives_a_reset_and_its_reflog() {
    let w = World::new();
    w.sh("git switch -qc feat");
    type_step(&w, "Typed");
    w.sh("git reset -q --hard main; git reflog expire --expire=now --all");
    assert_eq!(w.notes("next"), ["Typed"]);
}

#[test]
fn a_branch_that_is_renamed_over_another_and_back_keeps_its_handoff() {
    for order in [["one", "two"], ["two", "one"]] {
        let w = World::new();
        for name in order {
            w.sh(&format!(
                "git switch -qc {name} main; c {name}; h next 'Of {name}'; git switch -q main"
            ));
        }
        w.sh("git branch -M one two; git branch -M two one; git switch -q one");
        assert_eq!(w.notes("next"), ["Of one"]);
    }
}

#[test]
fn a_branch_that_takes_its_old_name_back_from_another_keeps_its_handoff() {
    let w = World::new();
    w.sh("git switch -qc one; c one; h next Mine; git push -q origin one; git switch -q main
          git branch -M one two; git switch -q one; git switch -q main; git branch -M two one; git switch -q one");
    assert_eq!(w.notes("next"), ["Mine"]);
}

#[test]
fn a_deleted_branch_is_not_taken_for_one_that_once_had_its_name() {
    let w = World::new();
    w.sh("git switch -qc old; c one; h status; git reflog expire --expire=now --all; git branch -m new; git switch -qc old main
          git switch -q --detach; git branch -qD old; h next Left; git switch -q main");
    w.out("h status").has("left on the deleted branch old");
}
