//! `doctor` finds each problem, and names its fix.

use crate::expect::Expect;
use crate::world::World;

#[test]
fn a_sound_clone_has_no_problem() {
    let w = World::new();
    w.sh("c work");
    w.out("h doctor")
        .has("post-commit; last ran")
        .lacks("problem");
}

#[test]
fn a_commit_that_no_hook_saw() {
    let w = World::new();
    w.sh("c work; GIT_HANDOFF=0 c unseen");
    w.exits(1, "h doctor").stdout_has("1 commit went by unseen");
}

#[test]
fn a_hook_that_is_not_executable() {
    let w = World::new();
    w.sh("chmod -x .git/hooks/pre-push");
    w.exits(1, "h doctor")
        .stdout_has("not executable")
        .stdout_has("fix: git handoff install");
}

#[test]
fn a_handoff_that_git_does_not_ignore() {
    let w = World::new();
    w.sh(": > .git/info/exclude; rm memory/.gitignore");
    w.exits(1, "h doctor").stdout_has("does not ignore");
}

#[test]
fn a_hooks_path_that_points_elsewhere() {
    let w = World::new();
    w.sh("git config core.hooksPath .husky/_");
    w.exits(1, "h doctor").stdout_has("points elsewhere");
}

#[test]
fn install_mends_what_doctor_found() {
    let w = World::new();
    w.sh("chmod -x .git/hooks/pre-push; : > .git/info/exclude");
    assert_eq!(w.json("h doctor --json")["ok"], false);
    w.sh("h install --method files");
    assert_eq!(w.json("h doctor --json")["ok"], true);
}

fn save_with_crlf(w: &World, path: &str) {
    w.write(path, w.read(path).replace('\n', "\r\n"));
}

#[test]
fn install_mends_its_own_hook_that_was_saved_with_crlf() {
    let w = World::new();
    let sound = w.read(".git/hooks/post-commit");
    save_with_crlf(&w, ".git/hooks/post-commit");
    w.exits(1, "h doctor").stdout_has("Windows line endings");
    w.sh("h install --method files");
    assert_eq!(w.read(".git/hooks/post-commit"), sound);
}

#[test]
fn uninstall_removes_its_own_hook_that_was_saved_with_crlf() {
    let w = World::new();
    save_with_crlf(&w, ".git/hooks/post-commit");
    w.sh("h uninstall; test ! -e .git/hooks/post-commit");
}

#[test]
fn a_hook_whose_interpreter_is_missing() {
    for line in ["#!/opt/nowhere/bash", "#!/usr/bin/env nowhere-bash"] {
        let w = World::new();
        w.edit(".git/hooks/post-commit", "#!/bin/sh", line);
        w.exits(1, "h doctor")
            .stdout_has("bash is not on this machine")
            .stdout_has("fix: correct the `#!` line of .git/hooks/post-commit");
    }
}

#[test]
fn a_call_that_is_commented_out() {
    let w = World::new();
    w.edit(
        ".git/hooks/post-commit",
        "\ngit_handoff \"$@\"",
        "\n# git_handoff \"$@\"",
    );
    w.exits(1, "h doctor").stdout_has("not installed");
}

/// Leaves the program only where npm puts a dev dependency, and returns a PATH on which no other is.
fn as_a_dependency(w: &World) -> String {
    w.sh("mkdir -p node_modules/git-handoff/bin; cp ../bin/git-handoff node_modules/git-handoff/bin; rm ../bin/git-handoff");
    let folders = w.path.split(':');
    let others =
        folders.filter(|folder| !std::path::Path::new(folder).join("git-handoff").exists());
    others.collect::<Vec<_>>().join(":")
}

#[test]
fn a_reminder_says_how_to_run_a_dev_dependency() {
    let mut w = World::bare_bones();
    w.sh("mkdir .githooks; git config core.hooksPath .githooks; h install --method files --team");
    w.path = as_a_dependency(&w);
    w.sh("git commit -q --allow-empty -m work")
        .stderr_has("hint: for `git handoff`, type `npx --no-install git-handoff`");
    w.sh("mkdir node_modules/.bin; ln -s ../git-handoff/bin/git-handoff node_modules/.bin");
    w.out("PATH=$PWD/node_modules/.bin:$PATH git handoff doctor")
        .has("a dev dependency");
}

#[test]
fn a_package_managers_global_folder_is_the_users_own_path() {
    let w = World::new();
    w.sh("mkdir -p ~/yarn/node_modules/.bin; mv ~/bin/git-handoff ~/yarn/node_modules/.bin");
    w.out("PATH=~/yarn/node_modules/.bin:$PATH git handoff doctor")
        .has("yarn/node_modules/.bin/git-handoff, version");
}

#[test]
fn the_man_page_goes_beside_the_launcher_on_path() {
    let mut w = World::new();
    w.path = as_a_dependency(&w);
    w.script(
        "../bin/git-handoff",
        r#"exec ~/app/node_modules/git-handoff/bin/git-handoff "$@""#,
    );
    w.sh("h doctor | sed -n 's/.*fix: \\(.* generate man\\)/\\1/p' | sh; test -e ~/share/man/man1/git-handoff.1");
}

#[test]
fn a_work_tree_without_the_dev_dependency() {
    let mut w = World::new();
    w.sh("git worktree add -q ../tree");
    w.path = as_a_dependency(&w);
    w.cd("tree")
        .exits(1, "../app/node_modules/git-handoff/bin/git-handoff doctor")
        .stdout_has("fix: run `npm install` in this work tree");
}

#[test]
fn an_everyday_command_says_when_the_hooks_were_displaced() {
    for displace in [
        "mv .git/hooks/post-commit .git/hooks/post-commit.old",
        "mkdir .hooks; git config core.hooksPath .hooks",
    ] {
        let w = World::new();
        w.sh("h status").lacks("no longer run");
        w.sh(&format!("{displace}; h status"))
            .stderr_has("the hooks no longer run");
        w.sh("h uninstall; h status").lacks("no longer run");
    }
}

#[test]
fn the_shell_of_gemini_cli_does_not_make_the_hooks_seem_off() {
    let w = World::new();
    w.out("GEMINI_CLI=1 GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0= h doctor").lacks("would not run");
}
