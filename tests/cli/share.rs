//! Handing work to another clone.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::{FILE, World, token};
/// Prints the index, and the content and mode of every file.
const TREE: &str = "git status --porcelain; git ls-files -s
    find . -path ./.git -prune -o -path ./memory -prune -o -type l -print \
        -o -type f -exec cksum {} + | sort
    find . -path ./.git -prune -o -type f -perm -u+x -print";

/// `app` has an unpushed commit and every sort of uncommitted change, and `laptop` is a clean clone.
fn with_work() -> World {
    let w = World::new();
    w.sh(
        "for f in both gone staged-gone old mode to-dir cached; do seq 9 > $f; echo $f >> $f; done
          mkdir to-file; echo x > to-file/x; echo '*.txt text' > .gitattributes
          c base; git push -q",
    );
    w.clone_as("laptop");
    w.cd("app")
        .sh("c unpushed; echo 1 >> both; git add both; echo 2 >> both
         rm gone; git rm -q staged-gone; git mv old new; chmod +x mode; git rm -q --cached cached
         rm -r to-dir to-file; mkdir to-dir; echo y > to-dir/y; echo z > to-file
         printf '\\0\\377' > 'bin ary'; ln -s ../nowhere link; printf 'a\\r\\n' > crlf.bat
         echo i > intent; git add -N intent; echo a > added; git add added; rm added
         h next 'Go on'; h finalize");
    w
}

#[test]
fn uncommitted_work_arrives_exactly() {
    let w = with_work();
    let sent = w.out(TREE);
    w.sh("h push --work");
    assert_snapshot!(w.cd("laptop").run("h pull --work"), @"
    From origin (refs/handoff/main), sent by Dev on …: 1 note added.
    Fast-forwarded the branch and applied 16 uncommitted files.
    ");
    assert_eq!(w.out(TREE), sent);
}

#[test]
fn a_dry_run_sends_nothing() {
    let w = with_work();
    assert_snapshot!(crate::expect::steady(&w.out("h push --work --dry-run | sed -n 1,4p")), @"
    Would send to origin (refs/handoff/main):
      the handoff of main (1 next step)
      16 uncommitted files: added, bin ary, both, cached, crlf.bat, gone, intent, link, mode, new, old, staged-gone, to-dir, to-dir/y, to-file, to-file/x
      1 unpushed commit: … unpushed
    ");
    w.out("git ls-remote origin").lacks("refs/handoff");
}

#[test]
fn push_leaves_the_sender_as_it_was() {
    let w = with_work();
    let state = format!("{TREE}; cat .git/config; git log --all --oneline");
    let before = w.out(&state);
    assert_snapshot!(w.run("h push --work"), @"
    Sent to origin (refs/handoff/main):
      the handoff of main (1 next step)
      16 uncommitted files: added, bin ary, both, cached, crlf.bat, gone, intent, link, mode, new, old, staged-gone, to-dir, to-dir/y, to-file, to-file/x
      1 unpushed commit: … unpushed
    ");
    assert_eq!(w.out(&state), before);
}

#[test]
fn pull_leaves_no_ref_behind() {
    let w = with_work();
    w.sh("h push --work");
    w.cd("laptop").sh("h pull --work");
    w.out("git for-each-ref").lacks("refs/handoff");
}

#[test]
fn the_receiver_resumes_where_the_sender_stopped() {
    let w = with_work();
    w.sh("h push --work");
    w.cd("laptop").sh("h pull --work");
    w.out("h resume")
        .has("Sent by Dev")
        .has("Go on")
        .has("No drift")
        .has("finalized");
}

#[test]
fn a_plain_pull_says_that_work_is_waiting() {
    let w = with_work();
    w.sh("h push --work");
    assert_snapshot!(w.cd("laptop").run("h pull"), @"
    From origin (refs/handoff/main), sent by Dev on …: 1 note added.
    It comes with uncommitted work; `git handoff pull --work` applies it.
    ");
    w.out("h resume").has("is not in this tree");
}

#[test]
fn work_is_not_pulled_into_a_dirty_tree() {
    let w = with_work();
    w.sh("h push --work");
    w.cd("laptop").write("mine", "mine");
    assert_snapshot!(w.run("h pull --work"), @"
    [stderr]
    error: this tree has uncommitted changes (mine); nothing was changed
    hint: commit or stash your own work first, so that the tree is clean
    hint: `git handoff pull` without --work brings the notes alone
    [exit 1]
    ");
    assert!(!w.at(FILE).exists());
}

#[test]
fn work_is_not_pulled_over_an_ignored_file() {
    let w = World::new();
    w.sh("echo x > fine; h push --work");
    w.clone_as("laptop")
        .sh("echo fine > .git/info/exclude; echo mine > fine");
    assert_snapshot!(w.run("h pull --work"), @"
    [stderr]
    error: the work would overwrite the ignored file fine; nothing was changed
    hint: move that file away first
    hint: `git handoff pull` without --work brings the notes alone
    [exit 1]
    ");
    assert_eq!(w.read("fine"), "mine\n");
}

#[test]
fn work_is_not_pulled_into_a_diverged_branch() {
    let w = World::new();
    w.sh("echo x > fine; h push --work");
    w.clone_as("laptop").sh("c diverged");
    assert_snapshot!(w.run("h pull --work"), @"
    [stderr]
    error: the work stands on …, and this branch cannot fast-forward to that commit; nothing was changed
    hint: ask the sender to run `git handoff push --work` again from a newer commit, or reset this branch to …
    hint: `git handoff pull` without --work brings the notes alone
    [exit 1]
    ");
}

#[test]
fn ignored_and_excluded_files_stay_behind() {
    let w = World::new();
    w.sh("echo '*.log' > .gitignore; echo 'exclude: [private/]' > .handoff.yml; c rules");
    w.sh("git push -q; mkdir private; echo x > private/a; echo x > a.log; echo x > fine");
    w.sh("h push --work").lacks("private").lacks("a.log");
    w.clone_as("laptop").sh("h pull --work");
    assert_eq!(w.out("ls"), "f\nfine\nmemory\n");
}

#[test]
fn a_staged_secret_stops_the_push() {
    let w = World::new();
    w.sh(&format!(
        "echo {} > key; git add key; echo clean > key",
        token()
    ));
    assert_snapshot!(w.run("h push --work"), @"
    [stderr]
    error: the staged key:1 holds what looks like a GitHub token, so nothing was pushed
    hint: remove it, or add the file to `exclude`; if it is not a secret, put `handoff:allow-secret` in a comment on that line
    [exit 1]
    ");
}

#[test]
fn a_secret_in_an_unpushed_commit_stops_the_push() {
    let w = World::new();
    w.sh(&format!("echo {} > key; c oops; echo clean > key", token()));
    assert_snapshot!(w.run("h push --work"), @"
    [stderr]
    error: key in the unpushed commit … holds what looks like a GitHub token, so nothing was pushed
    hint: take it out of that commit, or push the commit yourself if it is not a secret
    [exit 1]
    ");
}

#[test]
fn a_large_file_stops_the_push() {
    let w = World::new();
    w.sh("head -c 11000000 /dev/zero > big");
    assert_snapshot!(w.run("h push --work"), @"
    [stderr]
    error: big is over the limit of 10 MiB, so nothing was pushed
    hint: commit it, ignore it, or add it to `exclude`
    [exit 1]
    ");
}

#[test]
fn racing_pushes_all_arrive() {
    let w = World::new();
    w.clone_as("two").clone_as("three");
    w.sh("for n in app two three; do (cd ~/$n; h next \"from $n\"); done");
    w.sh("for n in app two three; do (cd ~/$n; h push) & done; wait")
        .lacks("error");
    w.clone_as("four").sh("h pull");
    assert_eq!(w.notes("next").len(), 3);
}

#[test]
fn a_branch_can_be_pushed_beside_one_that_it_is_a_folder_of() {
    let w = World::new();
    w.sh("git switch -qc a/b; h next mine; h push; git switch -q main; git branch -qD a/b");
    w.sh("git switch -qc a; h next other; h push");
    w.out("git ls-remote origin").times("\trefs/handoff/", 2);
}

#[test]
fn delete_removes_only_this_branchs_ref() {
    let w = World::new();
    w.sh("h next mine; h push; git switch -qc a; h push; h push --delete");
    w.out("git ls-remote origin")
        .times("\trefs/handoff/", 1)
        .has("refs/handoff/main");
}

#[test]
fn a_remotes_refusal_is_passed_on() {
    let w = World::new();
    w.script("../origin.git/hooks/pre-receive", "echo not today; exit 1");
    w.sh("h next step");
    w.exits(1, "h push").stderr_has("not today");
}

#[test]
fn a_remote_that_is_gone_is_trouble() {
    let w = World::new();
    w.sh("rm -rf ../origin.git");
    w.exits(2, "h pull").stderr_has("cannot reach origin");
}

#[test]
fn finalize_pushes_when_asked() {
    let w = World::new();
    w.sh("h next travelled; h finalize --push")
        .lacks("only in this clone");
    w.clone_as("laptop").sh("h pull");
    assert_eq!(w.notes("next"), ["travelled"]);
    assert_eq!(w.json("h show --json")["finalized"], true);
}

#[test]
fn a_failed_push_leaves_the_session_finalized() {
    let w = World::new();
    w.sh("h next step; rm -rf ../origin.git");
    w.exits(2, "h finalize --push")
        .stderr_has("cannot reach origin");
    assert_eq!(w.json("h show --json")["finalized"], true);
}

#[test]
fn sync_pushes_on_finalize_and_pulls_on_resume() {
    let w = World::new();
    w.sh("git config --global handoff.sync true; h next travelled; h finalize");
    w.clone_as("laptop")
        .out("h resume")
        .has("Next step: travelled");
}

#[test]
fn sync_offline_fails_neither_finalize_nor_resume() {
    let w = World::new();
    w.sh("git config handoff.sync true; h next step; rm -rf ../origin.git");
    w.sh("h finalize").stderr_has("still only in this clone");
    w.sh("h resume")
        .stderr_has("as it is in this clone")
        .stdout_has("Next step: step");
}

#[test]
#[ignore = "waits out the limit of 4 seconds"]
fn sync_does_not_wait_for_a_remote_that_hangs() {
    let w = World::new();
    w.sh("git config handoff.sync true; h next step");
    // The remote leaves its mark only if someone is still waiting for it.
    w.sh("git config remote.origin.uploadpack 'sleep 30; touch ~/waited #'");
    w.sh("h resume").stderr_has("no answer");
    assert!(!w.at("../waited").exists());
}

/// Pushes a handoff commit whose files are these lines for `git mktree`, with terminal codes in its notes.
fn forge_handoff_commit(w: &World, files: &str) {
    w.sh(&format!(r#"blob() {{ git hash-object -w --stdin; }}
        inner=$(printf '100755 blob %s\tx\n' $(echo pwned | blob) | git mktree)
        link=$(printf .. | blob)
        files=$(printf "{files}" | git mktree)
        text=$(printf '## Next\n- \033[31mred\033]0;title\007\n' | blob)
        work=$(printf '{{"base":"%s","index":"%s","files":"%s","deleted":[],"intended":[]}}' \
            $(git rev-parse HEAD HEAD:) $files | blob)
        tree=$(printf '100644 blob %s\tHANDOFF.md\n100644 blob %s\twork.json\n040000 tree %s\tfiles\n' \
            $text $work $files | git mktree)
        git push -qf origin $(git commit-tree -m x $tree):refs/handoff/main"#));
}

#[test]
fn a_handoff_commit_cannot_write_outside_the_work_tree() {
    let w = World::new();
    for files in [
        r"040000 tree $inner\t..\n",
        r"040000 tree $inner\t.GIT\n",
        r"120000 blob $link\tup\n040000 tree $inner\tup\n",
    ] {
        forge_handoff_commit(&w, files);
        w.exits(1, "h pull --work").stderr_has("not a safe place");
        assert!(!w.at("../x").exists());
        w.is_clean();
    }
}

#[test]
fn a_handoff_commits_terminal_codes_are_dropped() {
    let w = World::new();
    forge_handoff_commit(&w, r"040000 tree $inner\tfine\n");
    w.sh("h pull");
    assert_eq!(w.notes("next"), ["red"]);
}
