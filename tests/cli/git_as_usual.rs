//! Everyday git ends exactly as it does without the hooks, and the file stays true.

use crate::world::{Expect, World};

const SET_UP: &str = "export GIT_AUTHOR_DATE='2024-01-15T09:00:00Z' GIT_COMMITTER_DATE='2024-01-15T09:00:00Z'
    git init -q; seq 9 > shared; c base; git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git fetch -q; git branch -qu origin/main
    $INSTALL; git switch -qc topic; c t1 t; c t2 t; c clash shared; git switch -q main; c m1 m; c other shared";
const REMOTE_MOVES: &str = "git push -q origin topic~1:main";

#[test]
fn each_operation_ends_as_it_does_without_hooks() {
    let resolve = "echo both > shared; git add shared";
    let operations = [
        "git switch -q topic".to_owned(),
        "echo x >> m; git commit -qa --amend -m amended".to_owned(),
        "git switch -q topic; git reset -q --hard HEAD~; git rebase -q main".to_owned(),
        "git switch -q topic; GIT_SEQUENCE_EDITOR='sed -i.x 2s/pick/squash/' git rebase -qi HEAD~3".to_owned(),
        format!("git switch -q topic; git rebase -q main || :; {resolve}; git rebase --continue"),
        "git switch -q topic; git reset -q --hard HEAD~; echo wip >> t; git rebase -q --autostash main".to_owned(),
        format!("{REMOTE_MOVES}; git pull -q --no-rebase --no-edit"),
        format!("{REMOTE_MOVES}; git pull -q --rebase"),
        format!("git merge -q topic || :; {resolve}; git commit -q --no-edit"),
        "git cherry-pick topic~2 topic~1".to_owned(),
        "git revert --no-edit HEAD~".to_owned(),
        "echo wip >> m; git stash -qu; c between; git stash pop -q".to_owned(),
        "echo wip >> m; git stash -qa; c between; git stash pop -q; c after".to_owned(),
        "git bisect start HEAD HEAD~2; git bisect run false; git bisect reset".to_owned(),
        "echo 1 >> m; echo 2 >> f; git add f; git commit -qm only m".to_owned(),
        "git worktree add -q ../tree topic; (cd ../tree; c there t); git worktree remove ../tree".to_owned(),
    ];
    let outcome = "git log --all --format='%H %D'; git status --porcelain --branch; git ls-files -s; git stash list; git diff";
    for operation in operations {
        let [with, without] = ["git handoff install", "true"].map(|install| {
            let w = World::empty();
            w.sh(&format!("INSTALL='{install}'; {SET_UP}; {operation}"))
                .lacks("skipped");
            w
        });
        assert_eq!(with.sh(outcome), without.sh(outcome), "{operation}");
        let head = with.sh("git rev-parse HEAD");
        with.file()
            .has(&format!("at `{}`", &head[..7]))
            .lacks("is in progress");
        if operation.contains("autostash") {
            with.catches_up("modified `t` (+1, line 3)");
        }
    }
}

#[test]
fn a_long_rebase_does_the_work_once_and_neither_doubles_nor_revives_a_note() {
    let w = World::new();
    w.sh("git switch -qc topic; c 'Start\n\nQuestion: Settled?\nQuestion: Open?\nNext: Step' t; h decide Settled yes --why so
          export GIT_HANDOFF=0; for n in $(seq 100); do c n$n t; done; git switch -q main; c moved; git switch -q topic
          rm ~/bin/git-handoff");
    w.write(
        "../bin/git-handoff",
        format!(
            "#!/bin/sh\necho \"$2\" >> ~/calls\nexec '{}' \"$@\"\n",
            crate::world::BINARY
        ),
    );
    w.sh("chmod +x ~/bin/git-handoff; git rebase -q main");
    assert_eq!(w.read("../calls"), "post-checkout\npost-rewrite\n");
    w.sh("git commit -q --amend -m 'Reworded\n\nNext: Step'");
    assert_eq!(
        (w.notes("question"), w.notes("next"), w.subjects().len()),
        (vec!["Open?".into()], vec!["Step".into()], 101)
    );
    w.file().has("Earlier commits not shown: 81");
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
    w.sh("h finalize");
    w.cd("other").sh("c again c; git push -q");
    w.cd("app").sh("git pull -q --rebase").lacks("new session");
    w.sh("echo more >> b; git commit -qa --amend --no-edit")
        .has("new session");
}

#[test]
fn a_conflict_and_a_revert_are_recorded() {
    let w = World::new();
    w.sh("c 'Cache in memory'; git revert --no-edit HEAD; git switch -qc topic; c a; git switch -q main; c b; git merge topic || :; h snapshot");
    w.file().has("A merge is in progress").has("conflicted `f`");
    assert_eq!(w.notes("failed"), ["Cache in memory (reverted)"]);
}
