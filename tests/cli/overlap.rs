//! What the base has done, and other work on the same lines.

use crate::expect::Expect;
use crate::world::World;

/// `e LINE TEXT` replaces a line of `app.py`, and `ec` commits that.
const EDIT: &str = r#"e() { awk -v n="$1" -v t="$2" 'NR == n { $0 = t } 1' app.py >~/edited; cp ~/edited app.py; }
ec() { e "$@"; git commit -qam "Line $1"; }
"#;

fn after(script: &str) -> World {
    let w = World::new();
    w.sh(&format!(
        "{EDIT}seq 30 >app.py; c base; git push -q; {script}"
    ));
    w
}

fn drift(w: &World, kind: &str) -> String {
    let all = w.json("h resume --json");
    let of_kind = all["drift"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|drift| drift["kind"] == kind);
    of_kind
        .map(|drift| {
            drift["message"]
                .as_str()
                .unwrap()
                .replace(w.home().to_str().unwrap(), "~")
        })
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn another_work_trees_uncommitted_lines_are_named_with_its_status() {
    let w = after(
        "git worktree add -qb other ../w; (cd ../w; e 3 theirs; h note status 'Raising limits'); git switch -qc feat; e 3 ours",
    );
    assert_eq!(
        drift(&w, "overlap"),
        "other (in ~/w) also changes `app.py:3`: \"Raising limits\""
    );
    w.out("h status").has("also changes `app.py:3`");
}

#[test]
fn a_fetched_branch_is_named_with_its_author_at_our_line_number() {
    let w = after("");
    w.clone_as("ben").sh(&format!(
        "{EDIT}git switch -qc limits; ec 20 theirs; git push -q origin limits"
    ));
    w.cd("app").sh(&format!("{EDIT}git fetch -q; {{ echo a; echo b; seq 30; }} >app.py; c moved; git switch -qc feat; ec 22 ours"));
    assert_eq!(
        drift(&w, "overlap"),
        "limits by ben also changes `app.py:22`: \"Line 20\""
    );
}

#[test]
fn the_same_file_alone_is_one_folded_line() {
    let w = after(
        "for n in 10 20; do git switch -qc b$n main; ec $n x; done; git switch -qc feat main; ec 3 x",
    );
    assert_eq!(
        drift(&w, "overlap"),
        "Other lines of the same files change on b10, b20: `app.py`."
    );
}

#[test]
fn ancestors_descendants_copies_and_merged_branches_do_not_count() {
    let w = after(
        "git switch -qc landed; ec 3 landed; git switch -q main; git merge -q --squash landed; git commit -qm Squash
         git switch -qc below; ec 3 below; git switch -qc feat; ec 3 ours; git push -q origin feat
         git switch -qc above; ec 3 above; git switch -q feat; e 3 uncommitted",
    );
    assert_eq!(drift(&w, "overlap"), "");
}

#[test]
fn what_two_branches_share_does_not_count_between_them() {
    let w = after(
        "git switch -qc below; ec 3 below; git switch -qc sibling; ec 20 x; git switch -qc feat below; ec 3 ours",
    );
    drift(&w, "overlap").lacks("also changes").has("sibling");
}

#[test]
fn a_descendants_uncommitted_work_counts() {
    let w = after(
        "git switch -qc feat; ec 3 ours; git worktree add -qb above ../w; cd ../w; ec 20 x; e 3 theirs",
    );
    drift(&w, "overlap").has("above (in ~/w) also changes `app.py:3`");
}

#[test]
fn a_rename_is_followed_and_a_deletion_clashes() {
    let w = after(
        "git switch -qc gone; git rm -q app.py; c gone; git switch -qc other main; ec 3 x; git switch -qc feat main; e 3 y; git mv app.py core.py; c moved g",
    );
    drift(&w, "overlap")
        .has("other also changes `core.py:3`")
        .has("gone also changes `core.py`");
}

#[test]
fn a_staged_rename_is_followed_in_either_work_tree() {
    for (ours, theirs, path) in [
        ("git mv app.py core.py", "true", "core.py"),
        ("true", "git mv app.py core.py", "app.py"),
    ] {
        for (line, clashes) in [(3, true), (20, false)] {
            let w = after(&format!(
                "git worktree add -qb other ~/other; (cd ~/other; e {line} x; {theirs}); git switch -qc feat; e 3 y; {ours}"
            ));
            let said = drift(&w, "overlap");
            assert!(said.contains(path), "{said}");
            assert_eq!(said.contains("also changes"), clashes, "{said}");
            assert_eq!(said.contains(&format!("`{path}:3`")), clashes, "{said}");
        }
    }
}

#[test]
fn renames_clash_only_if_they_give_two_names() {
    for keep in ["true", "git commit -qm Move"] {
        for (theirs, clashes) in [("main.py", true), ("core.py", false)] {
            let w = after(&format!(
                "git worktree add -qb other ~/other; (cd ~/other; git mv app.py {theirs}; {keep}); git switch -qc feat; git mv app.py core.py"
            ));
            let said = drift(&w, "overlap").has("core.py");
            assert_eq!(said.contains("also changes"), clashes, "{said}");
        }
    }
}

#[test]
fn the_answer_is_the_same_without_the_cache_and_follows_the_base() {
    let w = after("git switch -qc other; ec 3 x; git switch -qc feat main; ec 3 y");
    let first = drift(&w, "overlap").has("other");
    assert_eq!(drift(&w, "overlap"), first);
    w.sh("echo broken >.git/handoff/cache/branches.json");
    assert_eq!(drift(&w, "overlap"), first);
    w.sh("git branch -f main other");
    assert_eq!(drift(&w, "overlap"), "");
}

#[test]
fn a_push_names_a_new_overlap_once() {
    let w = after("git switch -qc other; ec 3 x; git switch -qc feat main; ec 3 y");
    w.sh("git push -q origin feat")
        .stderr
        .times("other also changes `app.py:3`", 1);
    w.sh("c more; git push -q origin feat")
        .lacks("also changes");
}

#[test]
fn the_base_is_named_only_for_files_that_the_branch_changes_or_cites() {
    let w =
        after("c doc docs.md; git push -q; git switch -qc feat; ec 3 x; h next 'Update docs.md'");
    w.clone_as("ben").sh("c unrelated u; git push -q");
    w.cd("app").sh("git fetch -q");
    assert_eq!(drift(&w, "base"), "");
    w.cd("ben")
        .sh("git mv docs.md guide.md; c more app.py; git push -q");
    w.cd("app").sh("git fetch -q");
    assert_eq!(
        drift(&w, "base"),
        "origin/main is 2 commits ahead. It changed `app.py`, and renamed `docs.md` to `guide.md`."
    );
}

#[test]
fn a_branch_says_when_it_has_been_merged_and_not_when_it_was_only_cut() {
    let w = after("git switch -qc feat; h next Document");
    assert_eq!(drift(&w, "merged"), "");
    w.sh("c one g; git switch -q main; git merge -q --squash feat; git commit -qm Squash; git switch -q feat");
    assert_eq!(
        drift(&w, "merged"),
        "This branch has been merged into main."
    );
    assert_eq!(drift(&w, "base"), "");
}

#[test]
fn a_reset_of_the_base_brings_an_overlap_back() {
    let w = after(
        "git switch -qc o; ec 5 theirs; git switch -q main; git merge -q o; git switch -qc feat origin/main; e 5 ours; h status; git branch -f main origin/main",
    );
    drift(&w, "overlap").has("o also changes `app.py:5`");
}

#[test]
fn unpushed_commits_of_the_base_count() {
    let w = after(
        "git switch -qc feat; e 5 ours; git commit -qam Ours; git switch -q main; ec 5 theirs; git switch -q feat",
    );
    assert_eq!(
        drift(&w, "base"),
        "main is 1 commit ahead. It changed `app.py`."
    );
}

#[test]
fn a_namesake_on_a_remote_is_another_branch_unless_it_was_made_here() {
    let w = after(
        "git switch -qc fix; e 5 ours; git commit -qam Ours; git push -q origin fix; e 5 again; git commit -qa --amend -m Again",
    );
    assert_eq!(drift(&w, "overlap"), "");
    w.clone_as("ben").sh(&format!(
        "{EDIT}git switch -qc other; ec 5 theirs; git push -qf origin other:fix"
    ));
    w.cd("app").sh("git fetch -q");
    drift(&w, "overlap").has("origin/fix by ben also changes `app.py:5`");
}

#[test]
fn an_amended_parent_and_its_child_do_not_overlap() {
    let w = after(
        "git switch -qc parent; ec 5 one; git switch -qc child; c other; git switch -q parent; e 5 two; git commit -qa --amend -m Two",
    );
    assert_eq!(drift(&w, "overlap"), "");
    w.sh("git switch -q child");
    assert_eq!(drift(&w, "overlap"), "");
}

#[test]
fn uncommitted_lines_are_found_in_a_file_that_their_commit_renamed() {
    let w = after(
        "git worktree add -qb other ../w; (cd ../w; git mv app.py new.py; git commit -qm Move; seq 30 | sed 5s/5/x/ >new.py); git switch -qc feat; e 5 ours",
    );
    drift(&w, "overlap").has("also changes `app.py:5`");
}

#[test]
fn a_change_made_again_after_its_revert_is_not_merged() {
    let w = after(
        "git switch -qc an-old-one; c one; git switch -q main; ec 5 x; git revert --no-edit HEAD; git push -q; git switch -qc redo; e 5 x; git commit -qam Again; h next Finish",
    );
    w.out("h list").has("Next: Finish").lacks("merged");
}

#[test]
fn a_merged_branch_is_called_so_from_elsewhere_and_on_return() {
    let w = after(
        "h install; git switch -qc feat; ec 5 x; h next Finish; git switch -q main; git merge -q feat",
    );
    w.out("h resume feat").has("has been merged into main");
    w.sh("git switch feat").stderr_has("merged. Next: Finish");
}

#[test]
fn a_renamed_branch_keeps_its_stash_and_its_prompt() {
    let w = after("git switch -qc old; h next Finish; e 5 x; git stash -q; git branch -m new");
    w.out("h status --short").has("Finish");
    w.out("h list").has("1 stash");
}

#[test]
fn a_work_tree_with_broken_settings_is_still_listed() {
    let w = after("git worktree add -qb other ../w; echo 'path: [' >../w/.handoff.yml");
    w.out("h list").has("other").has("not scanned");
}
