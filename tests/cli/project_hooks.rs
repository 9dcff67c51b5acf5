//! Our pushes and commits beside the project's own hooks and rules.

use crate::expect::Expect;
use crate::world::World;

const FORMAT: &str = r#"for f in memory/handoffs/*.md; do grep -q formatted "$f" || { echo formatted >> "$f"; changed=1; }; done"#;

fn with_hook(name: &str, script: &str) -> World {
    let w = World::bare_bones();
    w.hook(name, script);
    w.sh("h next One");
    w
}

#[test]
fn a_pre_push_hook_that_refuses_work_is_named_with_its_output() {
    let w = with_hook("pre-push", "echo 1 test failed; echo see above >&2; exit 1");
    w.write("f", "unfinished\n");
    w.exits(1, "h push --work")
        .stderr_has("pre-push hook refused")
        .stderr_has("1 test failed")
        .stderr_has("see above")
        .stderr_has("--no-verify")
        .lacks("refPrefix");
    w.sh("h push --work --no-verify");
}

#[test]
fn notes_alone_run_no_pre_push_hook() {
    let w = with_hook("pre-push", "echo reformatted >> f; exit 1");
    w.sh("h push; h push --work; h push --delete; h finalize --push; git ls-remote origin")
        .stdout_has("\trefs/handoff/main");
    w.is_clean();
}

#[test]
fn a_refusing_commit_hook_is_named_and_leaves_the_tree_clean() {
    for hook in ["pre-commit", "commit-msg"] {
        let w = with_hook(hook, "echo not so; exit 1");
        w.exits(1, "h finalize --commit")
            .stderr_has(&format!("the {hook} hook refused"))
            .stderr_has("not so");
        w.is_clean();
        w.sh("h finalize --commit --no-verify")
            .stdout_has("Committed");
    }
}

#[test]
fn the_commit_message_is_the_projects_to_choose() {
    let w = with_hook("commit-msg", r#"grep -q '^docs: ' "$1""#);
    w.write(
        ".handoff.yml",
        "commit_message: 'docs: hand off {branch}'\n",
    );
    w.sh("h finalize --commit");
    assert_eq!(w.out("git log -1 --format=%s"), "docs: hand off main\n");
}

#[test]
fn our_commit_is_no_work_whatever_its_subject_and_after_a_rebase() {
    let w = World::new();
    w.sh("git switch -qc topic; c work; git config handoff.commitMessage 'docs: notes'; h finalize --commit; h doctor");
    w.sh("git switch -q main; c other o; git switch -q topic; git rebase -q main");
    assert_eq!(w.subjects(), ["work"]);
}

#[test]
fn our_commit_is_no_work_when_a_hook_replaces_its_message() {
    let w = with_hook("commit-msg", r#"echo ABC-1 > "$1""#);
    w.sh("h finalize --commit");
    assert!(w.subjects().is_empty());
}

#[test]
fn a_commit_of_code_with_our_subject_is_work() {
    let w = World::new();
    w.sh("c 'Record the handoff of orders'");
    assert_eq!(w.subjects(), ["Record the handoff of orders"]);
}

#[test]
fn a_hook_that_reformats_our_file_leaves_the_tree_clean() {
    for ending in ["git add memory/handoffs", "", r#"[ -z "$changed" ]"#] {
        let w = with_hook("pre-commit", &format!("{FORMAT}\n{ending}"));
        w.sh("echo mine > staged; git add staged; h finalize --commit");
        assert_eq!(w.out("git status --porcelain"), "A  staged\n", "{ending}");
        assert_eq!(
            w.out("git rev-list --count HEAD; tail -n 1 memory/handoffs/*"),
            "2\nformatted\n"
        );
    }
}

#[test]
fn a_key_that_cannot_sign_stops_the_push() {
    let w = World::new();
    w.sh("git config commit.gpgSign true; git config gpg.program false; h next One");
    w.exits(2, "h push").stderr_has("commit.gpgSign");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn the_handoff_commit_and_the_commit_are_signed_where_commits_are() {
    let w = World::new();
    w.sh("ssh-keygen -q -t ed25519 -N '' -f ~/key; git config gpg.format ssh; git config user.signingKey ~/key
        git config commit.gpgSign true; h next One; h finalize --commit --push");
    w.out("git cat-file commit HEAD; git -C ../origin.git cat-file commit refs/handoff/main")
        .times("BEGIN SSH SIGNATURE", 2);
}
