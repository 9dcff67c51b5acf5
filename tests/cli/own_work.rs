//! Which commits are a session's work.

use crate::expect::Expect;
use crate::world::World;

const BY_ANOTHER: &str = "git commit -q --allow-empty --author 'Bot <bot@example.com>' -m";

#[test]
fn a_branch_from_develop_has_only_its_own_commits() {
    let w = World::bare_bones();
    w.sh("git switch -qc develop; c 'old\n\nQuestion: Drop IE?'; git switch -qc feature; h install; c mine");
    assert_eq!(w.subjects(), ["mine"]);
    assert!(w.notes("question").is_empty());
    w.sh("h show --format pr").lacks("` old");
}

#[test]
fn a_branch_from_an_upstream_remote_has_only_its_own_commits() {
    let w = World::bare_bones();
    w.sh("git switch -q --detach; c upstream; git update-ref refs/remotes/upstream/main HEAD");
    w.sh("git switch -qc fix; c mine; git reflog expire --expire=now --all");
    assert_eq!(w.subjects(), ["mine"]);
}

#[test]
fn the_setting_base_overrides_the_nearest_fork() {
    let w = World::new();
    w.sh("git switch -qc lower; c one; git switch -qc upper; c two");
    assert_eq!(w.subjects(), ["two"]);
    w.sh("git config handoff.base main");
    assert_eq!(w.subjects(), ["one", "two"]);
}

#[test]
fn doctor_reports_a_base_that_is_missing() {
    let w = World::new();
    w.sh("git config handoff.base nowhere");
    w.exits(1, "h doctor").stdout_has("`base` names nowhere");
}

#[test]
fn a_restacked_branch_has_only_its_own_commits() {
    let w = World::new();
    w.sh("git switch -qc s1; c one a; git switch -qc s2; c two b; git switch -q main; c other");
    w.sh("git switch -q s2; git rebase -q --update-refs main");
    assert_eq!(w.subjects(), ["two"]);
}

#[test]
fn a_branch_keeps_its_commits_when_another_is_cut_from_it() {
    let w = World::new();
    w.sh("git switch -qc s1; c one; git switch -qc s2; c two; git switch -q main; c other g; git switch -q s1");
    assert_eq!(w.subjects(), ["one"]);
}

#[test]
fn a_merged_branch_keeps_its_commits() {
    let w = World::new();
    w.sh("git switch -qc feat; c mine a; git switch -q main; c other; git switch -q feat; git merge -q --no-edit main");
    w.sh("git switch -q main; git merge -q --no-ff --no-edit feat; git switch -q feat");
    assert_eq!(w.subjects(), ["mine"]);
}

#[test]
fn a_commit_made_here_counts_whoever_its_author() {
    for start in [":", "git switch -qc feat"] {
        for hooks in ["", "GIT_HANDOFF=0"] {
            let w = World::new();
            w.sh(&format!("{start}; {hooks} {BY_ANOTHER} botwork"));
            assert_eq!(w.subjects(), ["botwork"], "{start} {hooks}");
        }
    }
}

fn after_pulling_anothers_commit() -> World {
    let w = World::new();
    w.clone_as("laptop")
        .sh(&format!("{BY_ANOTHER} theirs; git push -q"));
    w.cd("app").sh("git pull -q");
    w
}

#[test]
fn a_pulled_commit_of_someone_else_does_not_count() {
    assert!(after_pulling_anothers_commit().subjects().is_empty());
}

#[test]
fn a_pulled_commit_under_a_mapped_address_counts() {
    let w = after_pulling_anothers_commit();
    w.write(".mailmap", "Dev <dev@example.com> <bot@example.com>\n");
    assert_eq!(w.subjects(), ["theirs"]);
}

#[test]
fn the_ref_lists_the_branchs_commits_with_patch_ids() {
    let w = World::new();
    w.sh("git switch -qc feat; c one; c two; h push");
    let record = w.json("git -C ../origin.git show refs/handoff/feat:record.json");
    let words = |index: usize| -> Vec<_> {
        record["commits"][index]
            .as_str()
            .unwrap()
            .split(' ')
            .collect()
    };
    let patch =
        |index: usize, column: usize| u64::from_str_radix(words(index)[column], 16).unwrap();
    w.out("git rev-parse HEAD").has(words(1)[0]);
    assert_eq!(patch(1, 4), patch(0, 3).wrapping_add(patch(1, 3)));
}
