//! Every sort of repository.

use std::os::unix::process::CommandExt;

use crate::world::{BINARY, Expect, World};

#[test]
fn the_main_job_works_in_each() {
    let source = "git init -q ../src; (cd ../src; c one a/x; c two b/y; c three a/x; git config uploadpack.allowFilter true)";
    let set_ups = [
        "git init -q".to_owned(),
        "git init -q --template=".to_owned(),
        "git init -q --object-format=sha256; c first".to_owned(),
        // Git before 2.45 has no reftable; the same reader is then forced.
        "git init -q --ref-format=reftable 2>/dev/null || { git init -q; export GIT_HANDOFF_READER=git; }; c first".to_owned(),
        format!("{source}; git clone -q --depth 1 file://$HOME/src ."),
        format!("{source}; git clone -q --filter=blob:none file://$HOME/src .; rm -rf ../src"),
        format!("{source}; git clone -q --filter=tree:0 file://$HOME/src .; rm -rf ../src"),
        format!("{source}; git clone -q ../src .; git sparse-checkout set --sparse-index a"),
        format!("{source}; git init -q; git submodule -q add ../src sub; c first"),
        format!("{source}; git init -q ../top; (cd ../top; git submodule -q add ../src sub); cd ../top/sub"),
        "git init -q --bare ../dots; export GIT_DIR=$HOME/dots GIT_WORK_TREE=$PWD; git config status.showUntrackedFiles no".to_owned(),
    ];
    for set_up in set_ups {
        let w = World::empty();
        let work = "h install; c 'Work\n\nQuestion: Why?' a/new; git switch -qc topic; echo more >> a/new; (cd a; h next step); h finalize; cat memory/HANDOFF.md";
        let said = w.sh(&format!("{set_up}; {work}; h resume; git switch -q main; cat memory/HANDOFF.md; git status --porcelain | grep -v a/new || :"));
        said.has("added `a/new` (+1)")
            .has("modified `a/new` (+1, line 2)")
            .has("| 1 | Why? |")
            .has("No drift")
            .lacks("could not")
            .lacks("??");
    }
}

#[test]
fn a_failed_scan_is_never_shown_as_clean() {
    let w = World::new();
    w.sh("echo '*.bin filter=lfs' > .gitattributes; echo one > a.bin; c add
          git config filter.lfs.process 'git-lfs-is-not-here filter-process'; git config filter.lfs.required true; echo two > a.bin; touch -t 203001010000 a.bin");
    w.sh("h next step; h; h resume")
        .has("could not be scanned")
        .lacks("No drift")
        .lacks("0 uncommitted");
    w.file()
        .has("The work tree could not be scanned")
        .lacks("Nothing uncommitted");
}

fn is_root(w: &World) -> bool {
    w.sh("id -u") == "0\n"
}

/// Runs a script as a user whom permissions bind, which root is not.
fn unprivileged(w: &World, script: &str) -> (i32, String) {
    let mut command = w.command(script);
    if is_root(w) {
        w.sh(&format!(
            "rm ~/bin/git-handoff; cp '{BINARY}' ~/bin; chown -R 65534:65534 ~"
        ));
        command.uid(65534).gid(65534);
    }
    let output = command.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    )
}

#[test]
fn a_read_only_git_directory_still_takes_notes() {
    let w = World::new();
    w.sh("h ask 'Cache?' --impact slow; h next old; h note status before; c work");
    let (code, said) = unprivileged(
        &w,
        "chmod -R a-w .git; h next new; h done old; h decide 1 No --why so; h finalize --status after; h drop new",
    );
    assert_eq!(code, 1, "{said}");
    said.has("will archive this handoff")
        .has("read-only, so no copy");
    w.file()
        .has("[x] old")
        .has("~~Cache?~~")
        .has("slow")
        .has("before")
        .has("after");
    let (code, said) = unprivileged(&w, "chmod -R u+w .git; h log; git status --porcelain");
    assert_eq!((code, said.has("after").lines().count()), (0, 1));
}

#[test]
fn a_repository_that_git_distrusts_is_left_alone() {
    let w = World::bare_bones();
    let distrust = if is_root(&w) {
        "chown -R 65534 ."
    } else {
        "export GIT_TEST_ASSUME_DIFFERENT_OWNER=1 GIT_HANDOFF_READER=git"
    };
    w.exits(
        2,
        &format!("{distrust}; git-handoff hook post-commit; git-handoff next step"),
    )
    .has("safe.directory");
    assert!(!w.at("memory").exists() && !w.at(".git/handoff").exists());
}

#[test]
fn a_huge_commit_gives_a_small_file_from_the_background() {
    let w = World::new();
    let names: String = (0..50_000)
        .map(|n| format!("100644 @\tdir{}/file{n}\n", n % 500))
        .collect();
    w.write("../names", names);
    w.sh("h ask 'Open?'; sed \"s/@/$(git rev-parse HEAD:f)/\" ../names | git update-index --index-info; git commit -qm Huge").has("Q1 is open");
    w.catches_up("More not shown");
    assert!(w.file().has("Huge").len() < 20_000);
    // The background process must not bring back what was deleted under it.
    w.sh("git commit -q --allow-empty -m again; rm -r memory; touch .git/handoff/$(basename .git/handoff/*.json .json).behind; git-handoff hook catch-up");
    assert!(!w.at("memory").exists());
}
