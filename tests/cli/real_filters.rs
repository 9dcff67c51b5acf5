//! Handing over with the real git-crypt and git-lfs. `.ci/run` installs them and runs these.

use crate::expect::Expect;
use crate::world::{World, token};

fn with_encrypted_work() -> World {
    let w = World::new();
    w.sh("git-crypt init; git-crypt export-key ~/key; echo '*.env filter=git-crypt diff=git-crypt' > .gitattributes
        echo colour=teal > a.env; c base; git push -q");
    w.sh(&format!(
        "echo staged=yes >> a.env; git add a.env; echo '# TODO: mauve' >> a.env; echo {} > new.env",
        token()
    ));
    w.sh("h next 'Rotate a.env:1'; h push --work");
    w
}

#[test]
#[ignore = "needs git-crypt"]
fn encrypted_work_leaves_as_ciphertext() {
    with_encrypted_work()
        .objects_of("origin")
        .has("GITCRYPT")
        .lacks("teal")
        .lacks("staged=")
        .lacks("mauve")
        .lacks(&token());
}

#[test]
#[ignore = "needs git-crypt"]
fn encrypted_work_arrives_once_the_clone_is_unlocked() {
    let w = with_encrypted_work();
    let look = "git status --porcelain; git diff --cached; git diff; cat new.env";
    let expected = w.out(look);
    w.clone_as("laptop")
        .exits(1, "h pull --work")
        .stderr_has("git-crypt unlock");
    w.is_clean();
    w.sh("git-crypt unlock ~/key; h pull --work");
    assert_eq!(w.out(look), expected);
}

#[test]
#[ignore = "needs git-crypt"]
fn another_key_stops_the_pull() {
    let w = with_encrypted_work();
    w.clone_as("laptop").sh("git-crypt init");
    w.exits(1, "h pull --work").stderr_has("could not convert");
    assert!(!w.at("new.env").exists());
}

/// LFS's filters are set up and its pre-push hook is not.
fn with_lfs() -> World {
    let w = World::bare_bones();
    w.sh("git lfs install --skip-repo; git lfs track '*.bin'; c rules; git push -q");
    w
}

#[test]
#[ignore = "needs git-lfs"]
fn lfs_work_arrives_without_the_hook_and_past_the_size_limit() {
    let w = with_lfs();
    let look = "git status --porcelain; cksum *.bin; git cat-file --filters :a.bin 2>/dev/null";
    w.sh("c unpushed b.bin; echo staged > a.bin; git add a.bin; seq 2000000 > a.bin; h push --work --no-verify");
    w.objects_of("origin").lacks("1999999");
    let expected = w.out(look);
    w.clone_as("laptop").sh("h pull --work");
    assert_eq!(w.out(look), expected);
}

#[test]
#[ignore = "needs git-lfs"]
fn lfs_work_goes_to_a_fork_and_comes_from_there() {
    for setting in [
        "remote.pushDefault fork",
        "remote.origin.pushurl file://$HOME/fork.git",
    ] {
        let w = with_lfs();
        let set_up = format!("git remote add fork file://$HOME/fork.git; git config {setting}");
        w.sh(&format!(
            "git clone -q --bare . ../fork.git; {set_up}; echo large > a.bin; h push --work"
        ));
        assert!(!w.at("../origin.git/lfs/objects").exists());
        w.clone_as("laptop").sh(&format!("{set_up}; h pull --work"));
        assert_eq!(w.read("a.bin"), "large\n");
    }
}

/// Another clone has sent work with LFS files, some only in unpushed commits. This one has a new remote.
fn before_a_move_with_lfs() -> World {
    let w = with_lfs();
    w.clone_as("laptop")
        .sh("c early b.bin; git rm -q b.bin; c late c.bin; echo large > a.bin; h next Theirs; h push --work");
    w.cd("app")
        .sh("git clone -q --bare . ../new.git; git remote add new file://$HOME/new.git");
    w
}

#[test]
#[ignore = "needs git-lfs"]
fn lfs_work_moves_to_a_new_host() {
    let w = before_a_move_with_lfs();
    w.sh("h push --all new; rm -rf ../origin.git; git clone -q file://$HOME/new.git ../later");
    w.cd("later")
        .sh("h pull --work; git cat-file --filters HEAD~:b.bin")
        .stdout_has("early");
    assert_eq!(w.read("a.bin"), "large\n");
}

#[test]
#[ignore = "needs git-lfs"]
fn lfs_files_that_are_gone_follow_from_the_clone_that_sent_them() {
    let w = before_a_move_with_lfs();
    w.sh("mv ../origin.git/lfs ../gone; h push --all new")
        .stdout_has("Sent 1 handoff")
        .stderr_has("main: some LFS files of the work could not be had");
    w.cd("laptop")
        .out("rm -rf ../origin.git; git remote add new file://$HOME/new.git; h push --all new 2>&1")
        .has("It has 3 LFS files")
        .lacks("could not");
    w.sh("git clone -q file://$HOME/new.git ../later");
    w.cd("later").sh("h pull --work");
    assert_eq!(w.read("a.bin"), "large\n");
}

#[test]
#[ignore = "needs git-lfs"]
fn a_move_takes_the_lfs_files_of_a_branch_that_stays_behind() {
    let w = before_a_move_with_lfs();
    w.cd("laptop").sh(
        "git switch -qc side; c side d.bin; git push -q origin side; echo wip >> f; h next Side; h push --work",
    );
    w.cd("app")
        .sh("git fetch -q origin; h push --all new; rm -rf ../origin.git; git clone -q file://$HOME/new.git ../later");
    w.cd("later")
        .sh("git fetch -q origin refs/handoff/side; git cat-file --filters FETCH_HEAD^:d.bin")
        .stdout_has("side");
}

#[test]
#[ignore = "needs git-lfs"]
fn a_trial_of_a_move_downloads_no_lfs_file() {
    let w = before_a_move_with_lfs();
    let files = "find .git/lfs/objects -type f | sort";
    let before = w.out(files);
    w.out("h push --all new --dry-run").has("Would send 1");
    assert_eq!(w.out(files), before);
}

#[test]
#[ignore = "needs git-lfs"]
fn a_secret_in_an_lfs_file_stops_the_push_before_any_upload() {
    for keep in ["true", "c unpushed"] {
        let w = with_lfs();
        w.sh(&format!("echo {} > a.bin; {keep}", token()));
        w.exits(1, "h push --work")
            .stderr_has("a.bin")
            .stderr_has("a GitHub token");
        assert!(!w.at("../origin.git/lfs/objects").exists());
    }
}

#[test]
#[ignore = "needs git-lfs"]
fn a_failed_upload_leaves_no_ref() {
    let w = with_lfs();
    w.sh("git config lfs.url file://$HOME/nowhere.git; echo large > a.bin");
    w.exits(1, "h push --work")
        .stderr_has("could not be uploaded");
    w.sh("git ls-remote origin").lacks("refs/handoff");
}

#[test]
#[ignore = "needs git-lfs"]
fn a_missing_lfs_file_stops_the_pull() {
    let w = with_lfs();
    w.sh("echo wip >> f; echo large > a.bin; h push --work; rm -r ../origin.git/lfs");
    w.clone_as("laptop")
        .exits(1, "h pull --work")
        .stderr_has("could not convert")
        .stderr_has("if the remote lacks an LFS file");
    w.is_clean();
}

#[test]
#[ignore = "needs git-crypt"]
fn a_file_that_git_stored_before_its_attribute_stops_the_push() {
    for keep in ["git add a.env", "c early"] {
        let w = World::new();
        w.sh(&format!("git-crypt init; echo teal > a.env; {keep}; echo '*.env filter=git-crypt' > .gitattributes"));
        w.exits(1, "h push --work")
            .stderr_has("is not encrypted by git-crypt");
    }
}
