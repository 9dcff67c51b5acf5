//! Everyday git ends exactly as it does without the hooks, and the file stays true.

use crate::expect::Expect;
use crate::world::{BINARY, FILE, World};
const FIXED_DATES: &str =
    "export GIT_AUTHOR_DATE=2024-01-15T09:00:00Z GIT_COMMITTER_DATE=2024-01-15T09:00:00Z";
const CLONE: &str = "git init -q; seq 9 > shared; c base; git clone -q --bare . ../origin.git
    git remote add origin ../origin.git; git fetch -q; git branch -qu origin/main";
/// The last commits of `topic` and `main` conflict.
const BRANCHES: &str = "git switch -qc topic; c t1 t; c t2 t; c clash shared
    git switch -q main; c m1 m; c other shared";
const OUTCOME: &str = "git log --all --format='%H %D'; git status --porcelain --branch
    git ls-files -s; git stash list; git diff";
const RESOLVE: &str = "echo both > shared; git add shared";

/// Runs an operation with and without the hooks, and returns the world that has them.
#[track_caller]
fn ends_as_without_hooks(operation: &str) -> World {
    let [with, without] = ["h install", "true"].map(|install| {
        let w = World::empty();
        w.sh(&format!(
            "{FIXED_DATES}; {CLONE}; {install}; {BRANCHES}; {operation}"
        ))
        .lacks("skipped");
        w
    });
    assert_eq!(with.out(OUTCOME), without.out(OUTCOME));
    let head = with.out("git rev-parse HEAD");
    with.file()
        .has(&format!("at `{}`", &head[..7]))
        .lacks("is in progress");
    with
}

#[test]
fn switch() {
    ends_as_without_hooks("git switch -q topic");
}

#[test]
fn amend() {
    ends_as_without_hooks("echo x >> m; git commit -qa --amend -m amended");
}

#[test]
fn rebase() {
    ends_as_without_hooks("git switch -q topic; git reset -q --hard HEAD~; git rebase -q main");
}

#[test]
fn interactive_squash() {
    ends_as_without_hooks(
        "git switch -q topic; GIT_SEQUENCE_EDITOR='sed -i.x 2s/pick/squash/' git rebase -qi HEAD~3",
    );
}

#[test]
fn rebase_with_a_conflict() {
    ends_as_without_hooks(&format!(
        "git switch -q topic; git rebase -q main || :; {RESOLVE}; git rebase --continue"
    ));
}

#[test]
fn rebase_with_autostash() {
    let w = ends_as_without_hooks(
        "git switch -q topic; git reset -q --hard HEAD~; echo wip >> t
         git rebase -q --autostash main",
    );
    w.catches_up("modified `t` (+1, line 3)");
}

#[test]
fn pull_that_merges() {
    ends_as_without_hooks("git push -q origin topic~1:main; git pull -q --no-rebase --no-edit");
}

#[test]
fn pull_that_rebases() {
    ends_as_without_hooks("git push -q origin topic~1:main; git pull -q --rebase");
}

#[test]
fn merge_with_a_conflict() {
    ends_as_without_hooks(&format!(
        "git merge -q topic || :; {RESOLVE}; git commit -q --no-edit"
    ));
}

#[test]
fn cherry_pick() {
    ends_as_without_hooks("git cherry-pick topic~2 topic~1");
}

#[test]
fn revert() {
    ends_as_without_hooks("git revert --no-edit HEAD~");
}

#[test]
fn stash_with_untracked_files() {
    ends_as_without_hooks("echo wip >> m; git stash -qu; c between; git stash pop -q");
}

#[test]
fn stash_with_ignored_files() {
    ends_as_without_hooks("echo wip >> m; git stash -qa; c between; git stash pop -q; c after");
}

#[test]
fn bisect() {
    ends_as_without_hooks("git bisect start HEAD HEAD~2; git bisect run false; git bisect reset");
}

#[test]
fn commit_of_one_path() {
    ends_as_without_hooks("echo 1 >> m; echo 2 >> f; git add f; git commit -qm only m");
}

#[test]
fn worktree() {
    ends_as_without_hooks(
        "git worktree add -q ../tree topic; (cd ../tree; c there t); git worktree remove ../tree",
    );
}

#[test]
fn a_long_rebase_runs_the_tool_twice() {
    let w = World::new();
    w.sh(
        "git switch -qc topic; export GIT_HANDOFF=0; for n in $(seq 100); do c n$n t; done
          git switch -q main; c moved; git switch -q topic; rm ~/bin/git-handoff",
    );
    w.script(
        "../bin/git-handoff",
        &format!("echo \"$2\" >> ~/calls; exec '{BINARY}' \"$@\""),
    );
    w.sh("git rebase -q main");
    assert_eq!(w.read("../calls"), "post-checkout\npost-rewrite\n");
    assert_eq!(w.subjects().len(), 100);
    w.file().has("Earlier commits not shown: 80");
}

/// A branch whose commit message holds three notes, one of which has been settled since.
fn with_notes_in_a_commit() -> World {
    let w = World::new();
    w.sh("git switch -qc topic; c 'Start\n\nQuestion: Settled?\nQuestion: Open?\nNext: Step' t");
    w.sh("h decide Settled yes --why so; c second t");
    w.sh("git switch -q main; c moved; git switch -q topic; git rebase -q main");
    w
}

#[test]
fn rewriting_commits_neither_doubles_nor_revives_a_note() {
    let w = with_notes_in_a_commit();
    w.sh("git commit -q --amend -m 'Reworded\n\nNext: Step'");
    assert_eq!(w.notes("question"), ["Open?"]);
    assert_eq!(w.notes("next"), ["Step"]);
    assert_eq!(w.subjects(), ["Start", "Reworded"]);
}

#[test]
fn merging_commits_does_not_revive_a_note() {
    let w = with_notes_in_a_commit();
    w.sh("git switch -q main; git merge -q topic");
    assert_eq!(w.notes("question"), ["Open?"]);
}

#[test]
fn other_peoples_and_earlier_sessions_commits_stay_out() {
    let w = World::new();
    w.sh("c earlier a; h finalize; c mine b");
    w.clone_as("other")
        .sh("c 'theirs\n\nNext: their step' c; git push -q");
    w.cd("app").sh("git pull -q --rebase");
    assert_eq!(w.subjects(), ["mine"]);
    assert_eq!(w.column("h show --json", "changes", "path"), ["b"]);
    assert!(w.notes("next").is_empty());
}

#[test]
fn a_pull_after_finalize_begins_no_session() {
    let w = World::new();
    w.sh("c mine b; h finalize");
    w.clone_as("other").sh("c theirs c; git push -q");
    w.cd("app").sh("git pull -q --rebase").lacks("new session");
    assert_eq!(w.json("h show --json")["finalized"], true);
}

#[test]
fn an_amend_with_new_content_begins_a_session() {
    let w = World::new();
    w.sh("c mine b; h finalize; echo more >> b");
    w.sh("git commit -qa --amend --no-edit")
        .stderr_has("new session");
}

#[test]
fn a_conflict_is_recorded() {
    let w = World::new();
    w.sh("git switch -qc topic; c a; git switch -q main; c b");
    w.exits(1, "git merge topic");
    w.sh("h snapshot");
    w.file().has("A merge is in progress").has("conflicted `f`");
}

#[test]
fn a_revert_is_recorded_as_a_failed_approach() {
    let w = World::new();
    w.sh("c 'Cache in memory'; git revert --no-edit HEAD");
    assert_eq!(w.notes("failed"), ["Cache in memory (reverted)"]);
}

#[test]
fn reading_writes_nothing_in_a_clone_that_never_opted_in() {
    const EVERYTHING: &str = "find . | sort; find . -type f -exec cksum {} + | sort";
    for set_up in [
        "true",
        "c memory/ .gitignore",
        "c 'strict: false' .handoff.yml",
    ] {
        let w = World::bare_bones();
        w.sh(&format!(
            "{set_up}; git switch -qc topic; c 'Work\n\nNext: From a commit'"
        ));
        w.write(FILE, "# Mine\n## Next steps\n- Fix f:1\n");
        let before = w.out(EVERYTHING);
        for command in [
            "status",
            "resume",
            "show",
            "log",
            "check",
            "list",
            "search fix",
            "why f",
            "doctor",
            "push --dry-run",
            "install --dry-run",
        ] {
            w.run(&format!("h {command}")).lacks("read-only, so");
            assert_eq!(w.out(EVERYTHING), before, "{command}");
        }
        w.out("h resume").has("Fix f:1");
    }
}
