//! Every sort of repository.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::World;
/// Creates `../src`, a repository to clone.
const SOURCE: &str = "git init -q ../src
    (cd ../src; c one a/x; c two b/y; c three a/x; git config uploadpack.allowFilter true)";

/// Runs a session in the shell that ran `set_up`, which may change folder or export variables.
#[track_caller]
fn the_main_job_works(set_up: &str) {
    let session = "h install; c 'Work\n\nQuestion: Why?' a/new; git switch -qc topic
        echo more >> a/new; (cd a; h next step); h finalize; cat memory/HANDOFF.md; h resume
        git switch -q main; cat memory/HANDOFF.md; git status --porcelain | grep -v a/new || :";
    World::empty()
        .sh(&format!("{SOURCE}; {set_up}; {session}"))
        .stdout_has("added `a/new` (+1)")
        .stdout_has("modified `a/new` (+1, line 2)")
        .stdout_has("| 1 | Why? |")
        .stdout_has("No drift")
        .lacks("could not")
        .lacks("??");
}

#[test]
fn with_no_commit_yet() {
    the_main_job_works("git init -q");
}

#[test]
fn with_no_hooks_folder() {
    the_main_job_works("git init -q --template=");
}

#[test]
fn with_sha256() {
    the_main_job_works("git init -q --object-format=sha256; c first");
}

#[test]
fn with_reftable() {
    // Git before 2.45 has no reftable; the same reader is then forced.
    let older = "git init -q; export GIT_HANDOFF_READER=git";
    the_main_job_works(&format!(
        "git init -q --ref-format=reftable || {{ {older}; }}; c first"
    ));
}

#[test]
fn in_a_shallow_clone() {
    the_main_job_works("git clone -q --depth 1 file://$HOME/src .");
}

#[test]
fn in_a_blobless_clone_offline() {
    the_main_job_works("git clone -q --filter=blob:none file://$HOME/src .; rm -rf ../src");
}

#[test]
fn in_a_treeless_clone_offline() {
    the_main_job_works("git clone -q --filter=tree:0 file://$HOME/src .; rm -rf ../src");
}

#[test]
fn with_a_sparse_index() {
    the_main_job_works("git clone -q ../src .; git sparse-checkout set --sparse-index a");
}

#[test]
fn above_a_submodule() {
    the_main_job_works("git init -q; git submodule -q add ../src sub; c first");
}

#[test]
fn inside_a_submodule() {
    the_main_job_works("git init -q; git submodule -q add ../src sub; cd sub");
}

#[test]
fn with_a_git_directory_elsewhere() {
    the_main_job_works(
        "git init -q --bare ../dots; export GIT_DIR=$HOME/dots GIT_WORK_TREE=$PWD
         git config status.showUntrackedFiles no",
    );
}

#[test]
fn outside_a_repository() {
    assert_snapshot!(World::empty().run("h status"), @"
    [stderr]
    error: this is not a git repository
    hint: go into one, or run `git init`
    [exit 2]
    ");
}

#[test]
fn in_a_bare_repository() {
    let w = World::empty();
    w.sh("git init -q --bare");
    assert_snapshot!(w.run("h"), @"
    [stderr]
    error: this is a bare repository, and a handoff needs a work tree
    hint: run this in a clone, or add one with `git worktree add`
    [exit 2]
    ");
}

#[test]
fn a_failed_scan_is_never_shown_as_clean() {
    let w = World::new();
    w.sh("echo '*.bin filter=lfs' > .gitattributes; echo one > a.bin; c add");
    w.sh("git config filter.lfs.process 'git-lfs-is-not-here filter-process'");
    w.sh("git config filter.lfs.required true; echo two > a.bin; touch -t 203001010000 a.bin");
    w.sh("h next step");
    w.out("h").has("could not be scanned");
    w.out("h resume")
        .has("could not be scanned")
        .lacks("No drift");
    w.file()
        .has("The work tree could not be scanned")
        .lacks("Nothing uncommitted");
}

#[test]
fn a_repository_that_git_distrusts_is_left_alone() {
    let w = World::bare_bones();
    if w.is_root() {
        w.sh("chown -R 65534 .");
    }
    let distrust = if w.is_root() {
        ""
    } else {
        "GIT_TEST_ASSUME_DIFFERENT_OWNER=1 GIT_HANDOFF_READER=git"
    };
    w.sh(&format!("{distrust} git-handoff hook post-commit"));
    w.exits(2, &format!("{distrust} git-handoff next step"))
        .stderr_has("safe.directory");
    assert!(!w.at("memory").exists());
    assert!(!w.at(".git/handoff").exists());
}

#[test]
fn a_huge_commit_gives_a_small_file_from_the_background() {
    let w = World::new();
    let blob = w.out("git rev-parse HEAD:f");
    let mut entries = String::new();
    for n in 0..50_000 {
        entries += &format!("100644 {}\tdir{}/file{n}\n", blob.trim(), n % 500);
    }
    w.write("../entries", entries);
    w.sh("h ask 'Open?'; git update-index --index-info < ../entries");
    w.sh("git commit -qm Huge").stderr_has("Q1 is open");
    w.catches_up("More not shown");
    assert!(w.file().has("Huge").len() < 20_000);
}

#[test]
fn the_background_does_not_bring_back_a_deleted_file() {
    let w = World::new();
    w.sh("c work; rm -r memory; for f in .git/handoff/*.json; do touch ${f%json}behind; done");
    w.sh("git-handoff hook catch-up");
    assert!(!w.at("memory").exists());
}
