//! Uncommitted work goes as git would send it, and arrives whole or not at all.

use crate::expect::Expect;
use crate::world::{FILE, ROT13, World};

/// Everything that a refused pull must leave as it was.
const STATE: &str = "git rev-parse HEAD; git ls-files -s; find . -path ./.git -prune -o -type f -exec cksum {} + | sort";

/// A sender whose `*.env` files go through a filter, with a staged and an unstaged change to one.
fn with_filtered_work() -> World {
    let w = World::new();
    w.sh(&format!("{ROT13}; echo '*.env filter=rot' > .gitattributes; echo colour=teal > a.env; c base; git push -q"));
    w.sh("echo staged=yes >> a.env; git add a.env; echo edited=yes >> a.env; h push --work");
    w
}

#[track_caller]
fn refused_unchanged(w: &World) -> String {
    let before = w.out(STATE);
    let said = w.exits(1, "h pull --work");
    assert_eq!(w.out(STATE), before);
    said.stderr
}

#[test]
fn filtered_work_leaves_only_in_its_filtered_form() {
    with_filtered_work()
        .objects_of("origin")
        .has("rqvgrq=lrf")
        .lacks("teal")
        .lacks("edited=yes");
}

#[test]
fn filtered_work_comes_back_through_the_receivers_filter() {
    let w = with_filtered_work();
    w.clone_as("laptop").sh(&format!(
        "{ROT13}; rm a.env; git checkout -q a.env; h pull --work"
    ));
    assert_eq!(w.read("a.env"), "colour=teal\nstaged=yes\nedited=yes\n");
    assert_eq!(
        w.out("git cat-file --filters :a.env"),
        "colour=teal\nstaged=yes\n"
    );
}

#[test]
fn filtered_work_is_not_where_the_first_release_looks() {
    let entries =
        with_filtered_work().out("git -C ../origin.git ls-tree --name-only refs/handoff/main");
    assert_eq!(
        entries,
        "HANDOFF.md\nfiles\nindex\nrecord.json\nwork.json\n"
    );
}

#[test]
fn a_receiver_without_the_filter_is_refused() {
    refused_unchanged(with_filtered_work().clone_as("laptop"))
        .has("a.env was sent through the filter rot, which is not set up");
}

#[test]
fn a_receiver_without_the_senders_private_attribute_is_refused() {
    let w = World::new();
    w.sh(&format!(
        "{ROT13}; echo '*.env filter=rot' > .git/info/attributes; echo x > a.env; h push --work"
    ));
    w.clone_as("laptop").sh(ROT13);
    refused_unchanged(&w).has("no attribute gives it that filter here");
}

#[test]
fn attributes_that_arrive_with_the_work_apply_to_it() {
    let w = World::new();
    w.sh(&format!("{ROT13}; echo '*.env filter=rot' > .gitattributes; c rules; echo teal > a.env; h push --work"));
    w.clone_as("laptop")
        .sh("echo '*.env -filter' > .gitattributes; c older; git push -q");
    w.cd("app")
        .sh("git pull -q --rebase -X theirs; h push --work");
    w.cd("laptop").sh(&format!("{ROT13}; h pull --work"));
    assert_eq!(w.read("a.env"), "teal\n");
}

#[test]
fn a_filter_that_fails_stops_the_push_though_git_would_go_on() {
    let w = World::new();
    w.sh("git config filter.rot.clean false; echo '*.env filter=rot' > .gitattributes; echo teal > a.env");
    w.exits(1, "h push --work").stderr_has("could not convert");
    w.objects_of("origin").lacks("teal");
}

#[test]
fn a_filter_that_fails_stops_the_pull() {
    let w = with_filtered_work();
    w.clone_as("laptop")
        .sh("git config filter.rot.smudge false");
    refused_unchanged(&w).has("could not convert");
}

#[test]
fn a_locked_clone_does_not_send_what_should_be_encrypted() {
    let w = World::new();
    w.sh("echo '*.env filter=git-crypt' > .gitattributes; echo teal > a.env");
    w.exits(1, "h push --work").stderr_has("git-crypt unlock");
}

#[test]
fn line_endings_follow_each_clone() {
    let w = World::new();
    w.sh("git clone -q -c core.autocrlf=true ../origin.git ../windows");
    w.cd("windows")
        .sh("printf 'added\\r\\n' >> f; h push --work");
    w.cd("app").sh("h pull --work");
    assert_eq!(w.read("f"), "first\nadded\n");
    w.sh("echo more >> f; h push --work");
    w.cd("windows").sh("git checkout -q f; h pull --work");
    assert_eq!(w.read("f"), "first\r\nadded\r\nmore\r\n");
}

#[test]
fn display_settings_do_not_change_what_goes() {
    let w = World::new();
    w.sh("git config status.showUntrackedFiles no; mkdir d; echo new > d/new; h push --work");
    w.clone_as("laptop").sh("h pull --work");
    assert_eq!(w.read("d/new"), "new\n");
}

#[test]
fn nothing_ignored_is_replaced_by_work_or_by_its_commits() {
    let sent = [
        "echo x > data",
        "ln -s elsewhere data",
        "mkdir data; echo x > data/db",
        "mkdir -p data/db; echo x > data/db/x",
    ];
    for (send, keep) in sent
        .iter()
        .flat_map(|send| ["git add -A", "c unpushed"].map(|keep| (send, keep)))
    {
        let w = World::new();
        w.sh(&format!("{send}; {keep}; h push --work"));
        w.clone_as("laptop")
            .sh("echo data > .git/info/exclude; mkdir data; echo precious > data/db");
        refused_unchanged(&w).has("would overwrite the ignored");
    }
}

#[test]
fn a_tracked_folder_with_an_ignored_file_in_it_is_not_replaced() {
    let w = World::new();
    w.sh(
        "echo '*.log' > .gitignore; c base d/a; git push -q; rm -r d; echo file > d; h push --work",
    );
    w.clone_as("laptop").write("d/run.log", "precious");
    refused_unchanged(&w).has("would overwrite the ignored folder d");
}

#[test]
fn an_edit_that_git_status_does_not_show_is_not_replaced() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let w = World::new();
        w.sh("echo theirs >> f; h push --work");
        w.clone_as("laptop")
            .sh(&format!("git update-index {flag} f; echo mine >> f"));
        refused_unchanged(&w).has("uncommitted changes (f)");
    }
}

#[test]
fn a_handoff_that_cannot_be_merged_stops_the_work_too() {
    let w = World::new();
    w.sh("c unpushed; echo wip >> f; h next One; h push --work");
    w.clone_as("laptop").sh("h next Mine");
    w.edit(FILE, "## 4.", "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n## 4.");
    refused_unchanged(&w).has("conflict markers");
}

#[test]
fn a_stale_lock_stops_the_pull_before_it_writes() {
    let w = World::new();
    w.sh("echo wip >> f; h push --work");
    w.clone_as("laptop").write(".git/index.lock", "");
    refused_unchanged(&w).has("index.lock");
}

#[test]
fn a_pull_killed_at_any_call_of_git_can_be_run_again() {
    let w = World::new();
    w.sh("echo '*.log' > .gitignore; c base d/a; c base gone; git push -q; c unpushed
        rm -r d gone; echo file > d; echo '*.tmp' >> .gitignore; echo 1 >> f; git add f; echo 2 >> f; echo i > i; git add -N i
        h next 'Go on'; h push --work");
    let expected = w.out("git rev-parse HEAD; git status --porcelain; git diff");
    let real_git = w.out("command -v git");
    w.write(
        "../killer/git",
        format!(
            "#!/bin/sh\necho >> ~/calls\n[ $(wc -l < ~/calls) != $KILL_AT ] || exec kill -9 $PPID\nexec {} \"$@\"\n",
            real_git.trim()
        ),
    );
    w.sh("chmod +x ../killer/git");
    for call in 1.. {
        w.clone_as(&format!("clone{call}")).write("own.log", "mine");
        let killed = w.attempt(&format!(
            ": > ~/calls; KILL_AT={call} PATH=~/killer:$PATH git-handoff pull --work"
        ));
        w.sh("h pull --work; rm own.log");
        assert_eq!(
            w.out("git rev-parse HEAD; git status --porcelain; git diff"),
            expected,
            "killed at call {call}"
        );
        assert_eq!(w.notes("next"), ["Go on"]);
        if killed.code == 0 {
            assert!(call > 10, "the wrapper was not used");
            break;
        }
    }
}

#[test]
fn a_pull_killed_between_two_files_can_be_run_again() {
    let w = World::new();
    w.sh("c base gone; git push -q; rm gone; echo wip >> f; echo new > new; echo last > z; h push --work");
    let expected = w.out("git status --porcelain");
    w.clone_as("laptop")
        .sh("rm gone; cp ../app/f ../app/new .; h pull --work");
    assert_eq!(w.out("git status --porcelain"), expected);
}

#[test]
fn a_fast_forward_keeps_a_sparse_checkout_sparse() {
    let w = World::new();
    w.sh("c base in/a; c base out/a; git push -q; c one in/b; c two out/a; c three out/b; echo wip >> in/a; h push --work");
    w.clone_as("laptop")
        .sh("git sparse-checkout set --sparse-index in; h pull --work");
    assert_eq!(
        w.out("git status --porcelain; ls . in"),
        " M in/a\n.:\nf\nin\nmemory\n\nin:\na\nb\n"
    );
}

#[test]
fn a_fast_forward_runs_the_projects_post_merge_hook() {
    let w = World::new();
    w.sh("c unpushed; h push --work");
    w.clone_as("laptop")
        .hook("post-merge", "git log -1 --format=%s > ../seen");
    w.sh("h pull --work");
    assert_eq!(w.read("../seen"), "unpushed\n");
}

#[test]
fn a_file_that_was_untracked_and_ignored_is_not_deleted() {
    let w = World::new();
    w.sh("git rm -q --cached f; echo f > .gitignore; echo precious >> f; h push --work");
    refused_unchanged(&w).has("would overwrite the ignored file f");
}

#[test]
fn the_receivers_own_deletion_is_not_undone() {
    let w = World::new();
    w.sh("echo wip >> f; h push --work");
    w.clone_as("laptop").sh("rm f");
    refused_unchanged(&w).has("uncommitted changes (f)");
}

#[test]
fn a_failing_post_merge_hook_is_shown_and_costs_no_note() {
    let w = World::new();
    w.sh("c unpushed; h next One; h push --work");
    w.clone_as("laptop").hook(
        "post-merge",
        "grep -q One memory/HANDOFF.md && echo install failed; exit 1",
    );
    w.sh("h pull --work")
        .stderr_has("the post-merge hook failed\n  install failed");
}

#[test]
fn reencoded_work_arrives_in_its_encoding() {
    let w = World::new();
    w.write("a.txt", b"h\0i\0\n\0");
    w.sh("echo '*.txt working-tree-encoding=UTF-16LE' > .gitattributes; h push --work");
    w.clone_as("laptop").sh("h pull --work");
    assert_eq!(w.read("a.txt"), "h\0i\0\n\0");
}

#[test]
fn a_clean_tree_does_not_take_back_a_teammates_work() {
    let w = World::new();
    w.sh("echo wip >> f; h push --work");
    w.clone_as("mate")
        .sh("h next One; h push; h push --work; h pull --work");
    assert_eq!(w.read("f"), "first\nwip\n");
}

#[test]
fn replacing_a_teammates_work_is_said() {
    let w = World::new();
    w.sh("echo wip >> f; h push --work");
    w.clone_as("mate")
        .sh("echo other >> f; h push --work")
        .stdout_has("in place of the uncommitted work that Dev had sent");
}

#[test]
fn partial_clones_pull_and_push_work() {
    for filter in ["blob:none", "tree:0"] {
        let w = World::new();
        w.sh(&format!(
            "git -C ../origin.git config uploadpack.allowFilter true; c base d/a; git push -q
            git clone -q --filter={filter} file://$HOME/origin.git ../laptop; c unpushed d/b; echo wip >> d/a; h push --work"
        ));
        w.cd("laptop")
            .sh("h pull --work; echo more >> d/a; h push --work");
        assert_eq!(w.read("d/a"), "base\nwip\nmore\n");
    }
}
