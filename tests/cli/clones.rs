//! The main journeys give the same results in every kind of clone, and each kind says what it lacks.

use crate::expect::Expect;
use crate::world::World;

/// The remote's default branch has a memory and `api/`. Its branch `feat` has a decision on `web/a.js:5` in a committed
/// handoff, and a later step in a pushed one.
fn project(default: &str) -> World {
    let w = World::empty();
    w.sh(&format!(
        "git init -q --bare -b {default} ../origin.git; git -C ../origin.git config uploadpack.allowFilter true
         git init -q -b {default}; git remote add origin ../origin.git; mkdir web api; seq 30 > web/a.js; seq 30 > api/b.py; c first
         h install --method files; h remember gotcha 'The cache is cold on Mondays' --why 'it is flushed'; c second; git push -qu origin HEAD
         git switch -qc feat; h decide 'Use fifty' --why 'five overflowed'; sed 's/^5$/50/' web/a.js > ~/text; cp ~/text web/a.js; git commit -qam Raise
         h finalize -y --status Raised --commit; c third web/c.js; h next 'Check api/b.py:9'; git push -qu origin feat; h push"
    ));
    w
}

/// Takes the branch over in a clone that `clone` has made in `~/new`, works on it, and hands it back.
fn journeys(w: &World, clone: &str) {
    w.sh(&format!("cd; url=file://$HOME/origin.git; {clone}"));
    let calm = |script: &str| {
        let ran = w.sh(script);
        ran.lacks("fatal")
            .lacks("error")
            .lacks("could not")
            .lacks("skipped")
            .stdout
    };
    w.cd("new");
    calm("h install --method files");
    calm("h resume").has("Status: Raised");
    calm("h search Mondays").has("The cache is cold");
    calm("h pull; h resume")
        .has("Next step: Check api/b.py:9")
        .lacks("was deleted")
        .lacks("added `api/b.py`");
    calm("h why web/a.js:5").has("five overflowed");
    calm("echo more >> web/c.js; git commit -qam Mine; h ask 'Cache?'; h status").has("Q1 Cache?");
    w.file().has("` Mine").lacks("` second");
    calm(
        "h finalize -y --status Checked --commit; echo wip >> web/a.js; git push -q; h push --work",
    );
    calm("h pull --all; h list").has("feat").lacks("(merged)");
    calm("h show --format pr").has("Use fifty");
    w.cd("app");
    calm("git pull -q; h pull --work; h resume")
        .has("Status: Checked")
        .has("Cache?");
    assert_eq!(w.out("git status --porcelain"), " M web/a.js\n");
}

macro_rules! kinds_of_clone {
    ($($name:ident: $default:literal, $clone:literal;)*) => {$(
        #[test]
        fn $name() {
            journeys(&project($default), $clone);
        }
    )*};
}

kinds_of_clone! {
    journeys_in_a_full_clone: "main", "git clone -q -b feat $url new";
    journeys_in_a_sparse_checkout: "main", "git clone -q -b feat --sparse $url new; git -C new sparse-checkout set web";
    journeys_with_a_sparse_index: "main", "git clone -q -b feat --sparse $url new; git -C new sparse-checkout set --sparse-index web";
    journeys_in_a_blobless_clone: "main", "git clone -q -b feat --filter=blob:none $url new";
    journeys_in_a_treeless_clone: "main", "git clone -q -b feat --filter=tree:0 $url new";
    journeys_in_a_sparse_blobless_clone: "main", "git clone -q -b feat --filter=blob:none --sparse $url new; git -C new sparse-checkout set web";
    journeys_in_a_shallow_clone: "main", "git clone -q -b feat --depth 4 --no-single-branch $url new";
    journeys_with_other_names: "develop", "git clone -q -b feat -o upstream $url new";
    journeys_in_a_linked_work_tree: "main", "git clone -q $url first; git -C first worktree add -q ../new feat";
    journeys_in_a_submodule: "main", "git init -q outer; git -C outer submodule -q add -b feat $url lib; ln -s outer/lib new";
}

#[test]
fn a_hook_in_a_partial_clone_fetches_nothing() {
    let w = project("main");
    w.sh("cd; git clone -q -b feat --filter=tree:0 --sparse file://$HOME/origin.git new; cd new; git sparse-checkout set web; h install --method files
          git config remote.origin.uploadpack 'touch ~/asked; git-upload-pack'
          git switch -qc topic; GIT_HANDOFF=0 git commit -q --allow-empty -m Work; rm -f ~/asked; h hook post-commit; h hook post-checkout a b 1");
    assert!(!w.home().join("asked").exists());
}

#[test]
fn a_partial_clone_says_what_it_lacks_when_the_remote_is_away() {
    let w = project("main");
    w.sh("c later web/a.js; git push -q; cd; git clone -q -b feat --filter=blob:none file://$HOME/origin.git new; mv origin.git away");
    w.cd("new")
        .exits(2, "h why web/a.js:5")
        .stderr_has("this partial clone lacks")
        .lacks("git blame");
    w.out("h resume").has("Status: Raised");
}

#[test]
fn the_edge_of_a_shallow_clone_is_not_the_start_of_the_project() {
    let w = project("main");
    w.sh("cd; git clone -q -b feat --depth 1 file://$HOME/origin.git new; cd new; h pull");
    w.cd("new")
        .out("h resume")
        .has("This shallow clone lacks what came before")
        .lacks("added `")
        .lacks("was rewritten");
}

#[test]
fn a_cited_line_outside_the_sparse_checkout_is_followed() {
    let w = project("main");
    w.sh("cd; git clone -q -b feat --sparse origin.git new; cd new; git sparse-checkout set web; h next 'Read api/b.py:20'");
    w.cd("app")
        .sh("sed 1d api/b.py > ~/b; cp ~/b api/b.py; git commit -qam Shorter; git push -q");
    w.cd("new")
        .out("git pull -q; h resume")
        .has("`api/b.py:20` moved to line 19");
    w.exits(2, "h why api/b.py:3")
        .stderr_has("outside this sparse checkout");
}

#[test]
fn a_merged_branch_is_seen_whatever_the_remote_and_the_default_branch_are_called() {
    let w = project("develop");
    w.sh("git push -q origin feat:develop; cd; git clone -q -o upstream origin.git new");
    for clone in ["app", "new"] {
        w.cd(clone)
            .out("git fetch -q; h pull --all; h list")
            .has("1 merged branch has notes left: feat");
    }
}

#[test]
fn a_checkout_of_a_branchs_commit_is_told_of_its_notes() {
    for checkout in ["--detach", "--no-track -c review"] {
        let w = project("main");
        w.clone_as("ci")
            .sh(&format!("git switch -q {checkout} origin/feat"));
        w.out("h resume")
            .has("This commit is the tip of feat, which has");
        w.out("h pull --all; h status")
            .has("1 next step")
            .has("git handoff resume feat");
    }
}

#[test]
fn a_checkout_of_a_tag_says_whose_notes_it_shows() {
    let w = World::new();
    w.sh("git tag v1; git switch -qc feat; c work; h next Ours; git checkout -q v1");
    for command in ["h status", "h resume"] {
        w.out(command).has("Ours").has("the notes of feat");
    }
}

#[test]
fn a_detached_head_is_not_told_to_pull() {
    let w = World::new();
    w.out("h resume").has("git handoff pull");
    w.sh("git checkout -q --detach");
    w.out("h resume")
        .has("no notes")
        .lacks("git handoff pull")
        .lacks("the notes of");
}

#[test]
fn a_stopped_rebase_names_its_branch() {
    let w = World::new();
    w.sh("git switch -qc topic; c ours; h next Step; git switch -q main; c theirs; git switch -q topic; git rebase main || true");
    w.out("h resume")
        .has("A rebase (`topic`) is in progress")
        .has("Next step: Step");
}

#[test]
fn a_merged_branch_whose_commits_are_gone_can_be_shown() {
    let w = project("main");
    w.sh("git switch -q main; git merge -q --squash feat; git commit -qm Squash; git push -q origin main :feat; cd; git clone -q --no-local origin.git new");
    w.cd("new")
        .sh("h pull --all; h show feat --format pr; h resume feat")
        .stdout_has("five overflowed")
        .lacks("git log");
}

#[test]
fn why_sends_a_submodules_file_to_the_submodule() {
    let w = World::new();
    w.sh("git submodule -q add ~/origin.git lib; c added");
    w.exits(2, "h why lib/f:1").stderr_has("run this in lib");
}

#[test]
fn why_looks_past_the_commits_that_the_project_lists_as_reformatting() {
    let w = project("main");
    w.sh("git config blame.ignoreRevsFile missing; h finalize -y; sed 's/$/;/' web/a.js > ~/text; cp ~/text web/a.js; git commit -qam Reformat -m 'It was untidy.'
          printf '\\357\\273\\277# Style\\r\\nabc123\\r\\n%s # prettier\\r\\n' $(git rev-parse HEAD) > .git-blame-ignore-revs");
    w.out("h why web/a.js:5")
        .has("five overflowed")
        .lacks("untidy");
}

#[test]
fn a_stack_tools_own_branch_takes_no_commits() {
    for helper in ["topic.stgit", "gitbutler/workspace"] {
        let w = World::new();
        w.sh(&format!(
            "git switch -qc topic; git update-ref refs/heads/topic $(git commit-tree HEAD^{{tree}} -p HEAD -m Patch)
             git branch {helper} $(git commit-tree HEAD^{{tree}} -p HEAD -m Record)"
        ));
        assert_eq!(w.subjects(), ["Patch"]);
    }
}

#[test]
fn a_path_with_backslashes_is_followed() {
    let w = project("main");
    w.sh(r"h next 'Fix web\a.js:20'; sed 1d web/a.js > ~/text; cp ~/text web/a.js");
    w.out("h resume").has("`web/a.js:20` moved to line 19");
}

#[test]
fn a_shared_repositorys_store_is_the_groups_too() {
    let w = World::new();
    w.sh("umask 077; git config core.sharedRepository group; git switch -qc topic; c work; h next Step; h finalize -y");
    assert_eq!(
        w.out("find .git/handoff ! -perm -060; find .git/handoff -type d ! -perm -2070"),
        ""
    );
}

#[test]
#[ignore = "needs root"]
fn what_root_makes_in_someone_elses_clone_is_theirs() {
    let w = World::new();
    assert!(w.is_root());
    w.sh("git config --global safe.directory '*'; git clean -qxdf; rm -r .git/handoff; chown -R 1000:1000 .
          git switch -qc topic; c work; h next Step; h finalize -y; h push; h pull --all; h remember gotcha Cold --why flushed");
    assert_eq!(w.out("find .git/handoff memory ! -user 1000"), "");
}

fn with_jj() -> World {
    let w = crate::managers::world(false);
    w.sh("jj git init --colocate; jj config set --user user.name Dev; jj config set --user user.email dev@example.com; h install --method files");
    w
}

#[test]
#[ignore = "needs jj"]
fn under_jj_the_nearest_bookmark_is_the_branch() {
    let w = with_jj();
    w.sh("h next 'Of main'
          jj new main; echo 1 > one; jj commit -m One; jj bookmark create one -r @-; h next 'Of one'; h decide Chosen --why good
          echo 2 >> one; jj commit -m More; h ask 'Cache?'; jj bookmark set one -r @-; jj git push -b one; h push
          jj new main; echo 1 > two; jj describe -m Two; jj bookmark create two -r @; h next 'Of two'");
    w.out("h resume")
        .has("Next step: Of two")
        .has("Of main (from main)")
        .lacks("Of one");
    w.out("jj new main; h resume")
        .has("Next step: Of main")
        .lacks("Of two");
    w.out("jj new one; h resume")
        .has("Next step: Of one")
        .has("` More");
    w.out("h why one:1").has("Chosen");
    w.out("jj status").lacks("memory");
    w.clone_as("ben")
        .out("git switch -q one; h pull; h resume")
        .has("Next step: Of one")
        .has("Cache?");
}

#[test]
#[ignore = "needs jj"]
fn another_jj_workspace_is_refused() {
    let w = with_jj();
    for folder in ["../beside", "inside"] {
        w.sh(&format!("jj workspace add {folder}; rm -f {folder}/.git"));
        w.exits(2, &format!("git -C {folder} handoff status"))
            .stderr_has("this jj workspace has no git work tree");
    }
}

#[test]
fn work_with_two_names_that_are_one_file_here_is_refused() {
    let w = World::new();
    w.sh("git update-index --add --cacheinfo 100644,$(git rev-parse :f),F; git checkout-index -f F; h push --work");
    w.clone_as("mac").sh("git config core.ignoreCase true");
    w.exits(1, "h pull --work")
        .stderr_has("are one file on this file system");
}

#[test]
fn the_umask_holds_in_a_folder_that_only_passes_on_its_group() {
    let w = World::bare_bones();
    w.sh("chmod 2775 . .git; umask 077; h next Private");
    assert_eq!(w.out("find .git/handoff memory -perm -004"), "");
}

#[test]
fn a_global_setting_for_origin_makes_no_remote() {
    let w = project("develop");
    w.sh("git config --global remote.origin.prune true; cd; git clone -q -o up origin.git new; cd new; git switch -qc topic; h next Step; h push");
    w.objects_of("origin").has("Step");
}

#[test]
fn work_that_arrives_outside_the_sparse_checkout_is_seen() {
    let w = project("main");
    w.sh("echo wip >> api/b.py; h push --work; cd; git clone -q -b feat --sparse origin.git new; cd new; h pull --work");
    w.cd("new")
        .out("h resume")
        .has("modified `api/b.py`")
        .lacks("not in this tree");
}

#[test]
#[ignore = "needs jj"]
fn under_jj_a_committed_handoff_joins_the_working_copy() {
    let w = with_jj();
    w.sh("jj new main; echo 1 > one; jj describe -m One; jj bookmark create one -r @; h finalize -y --status Done --commit").stdout_has("jj");
    w.sh("jj git push -b one");
    w.out("git -C ~/origin.git ls-tree -r one")
        .has("memory/handoffs/");
    w.out("h status")
        .has("one at")
        .has("Up to date with origin/one");
    w.exits(1, "h push --work").stderr_has("jj git push");
}

#[test]
#[ignore = "needs jj"]
fn under_jj_a_git_switch_counts_before_jj_has_seen_it() {
    let w = with_jj();
    w.sh("jj new main; echo 1 > one; jj describe -m One; jj bookmark create one -r @; git switch -qc other");
    w.out("h status").has("other at");
}

#[test]
#[ignore = "needs jj"]
fn under_jj_a_teammates_untracked_bookmark_is_the_branch() {
    let w = with_jj();
    w.clone_as("ben")
        .sh("git switch -qc feat; c one; h next Theirs; git push -qu origin feat; h push");
    w.cd("app")
        .out("jj git fetch; jj new feat@origin; h pull; h resume")
        .has("Next step: Theirs")
        .has("`feat`");
}
