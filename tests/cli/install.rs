//! Hook files, beside whatever is there. The real hook managers are in `managers`.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::{BINARY, World};
const INVENTORY: &str = "find . -type f ! -path './.git/handoff/*' ! -path './.git/objects/*' \
                         ! -name index -exec cksum {} + | sort -k3";
/// A PATH with git and without the tool.
const SHORT_PATH: &str = "PATH=$(dirname $(command -v git)):/usr/bin:/bin";

/// A clone with a hook and an exclude file of its own, neither ending in a newline.
fn lived_in() -> World {
    let w = World::bare_bones();
    w.write(".git/hooks/pre-push", "#!/bin/sh\nexit 0");
    w.sh("chmod +x .git/hooks/pre-push");
    w.write(".git/info/exclude", "*.tmp");
    w
}

#[test]
fn a_dry_run_changes_nothing() {
    let w = lived_in();
    let before = w.out(INVENTORY);
    assert_snapshot!(w.run("h install --method files --team --dry-run"), @"
    Would create .handoff.yml, .gitignore
    Would create hooks in .git/hooks: post-commit, post-checkout, post-merge, post-rewrite
    Would edit hooks in .git/hooks: pre-push
    No hook manager here can carry the hooks, so each teammate runs `git handoff install` once.
    ");
    assert_eq!(w.out(INVENTORY), before);
}

#[test]
fn a_second_install_changes_nothing() {
    let w = lived_in();
    w.sh("h install --method files --team");
    let installed = w.out(INVENTORY);
    assert_snapshot!(w.run("h install --method files --team"), @"
    Already installed; nothing changed.
    No hook manager here can carry the hooks, so each teammate runs `git handoff install` once.
    ");
    assert_eq!(w.out(INVENTORY), installed);
}

#[test]
fn uninstall_restores_every_byte() {
    let w = lived_in();
    let before = w.out(INVENTORY);
    w.sh("h install --method files --team; h uninstall --team");
    assert_eq!(w.out(INVENTORY), before);
}

#[test]
fn uninstall_keeps_notes() {
    let w = World::new();
    w.sh("h next mine");
    assert_snapshot!(w.run("h uninstall"), @"
    Removed hooks in .git/hooks: post-commit, pre-push, post-checkout, post-merge, post-rewrite
    Kept your notes in memory/HANDOFF.md, which git still ignores.
    ");
    w.file().has("mine");
    w.is_clean();
}

#[test]
fn another_script_keeps_its_arguments_and_stdin() {
    let w = World::bare_bones();
    let theirs =
        "#!/usr/bin/env sh\nset -eu\necho \"$1 $#\" > ../seen; wc -l | tr -d ' ' >> ../seen\n";
    w.write(".git/hooks/pre-push", theirs);
    w.sh("chmod +x .git/hooks/pre-push; h install --method files");
    w.sh("h ask 'Open?'; c work; git tag a; git tag b");
    w.sh("git push -q origin main a b").stderr_has("Q1 is open");
    let seen = w.read("../seen");
    assert_eq!(
        seen.split_whitespace().collect::<Vec<_>>(),
        ["origin", "2", "3"]
    );
}

#[test]
fn another_script_keeps_its_veto() {
    let w = World::bare_bones();
    w.hook("pre-push", "echo vetoed >&2; exit 1");
    w.sh("h install --method files; c work");
    w.exits(1, "git push -q").stderr_has("vetoed");
}

#[test]
fn block_holds_beside_a_script_that_agrees() {
    let w = lived_in();
    w.sh("h install --method files; c work");
    w.exits(1, "git -c handoff.prePush=block push -q")
        .stderr_has("push refused");
}

#[test]
fn a_hook_that_cannot_be_edited_safely_is_left_alone() {
    let set_ups = [
        "printf '#!/usr/bin/perl\\n' > $p; chmod +x $p",
        "ln -s /bin/true $p",
        "printf '#!/bin/sh\\nexit 1\\n' > $p",
    ];
    for set_up in set_ups {
        let w = World::bare_bones();
        let before = w.out(&format!("p=.git/hooks/pre-push; {set_up}; cksum $p || :"));
        w.exits(1, "h install --method files")
            .stderr_has("left alone")
            .stderr_has("git-handoff hook pre-push");
        assert_eq!(w.out("cksum .git/hooks/pre-push || :"), before);
    }
}

#[test]
fn a_hooks_path_that_is_off_or_shared_is_refused() {
    let w = World::bare_bones();
    let causes = [
        ("''", "is empty"),
        ("/dev/null", "is /dev/null"),
        ("~/shared", "shared with other repositories"),
    ];
    for (value, cause) in causes {
        w.sh(&format!("git config core.hooksPath {value}"));
        w.exits(1, "h install --method files").stderr_has(cause);
        w.exits(1, "h doctor");
    }
}

fn with_tracked_hooks() -> World {
    let w = World::bare_bones();
    w.script(".githooks/post-commit", "echo theirs");
    w.sh("c hooks; git config core.hooksPath .githooks");
    w
}

/// A teammate's fresh clone of a project whose tracked hooks call the tool.
fn teammate() -> World {
    let w = with_tracked_hooks();
    w.sh("h install --method files --team; c share; git push -q");
    w.clone_as("mate");
    w
}

#[test]
fn a_tracked_hooks_folder_is_edited_only_for_a_team() {
    let w = with_tracked_hooks();
    assert_snapshot!(w.run("h install --method files"), @r#"
    [stderr]
    error: the hooks folder ~/app/.githooks is in the work tree
    hint: run `git handoff install --team` and commit the result, or use git 2.54 or later, or add at the top of each hook: test -z "$(command -v git-handoff)" || git-handoff hook NAME "$@" </dev/null || [ $? -ne 75 ] || exit 1
    [exit 1]
    "#);
    w.is_clean();
}

#[test]
fn team_hooks_name_no_local_path() {
    teammate().out("cat .githooks/* .handoff.yml").lacks(BINARY);
}

#[test]
fn a_teammate_without_hooks_is_told_to_install() {
    let w = teammate();
    w.on_a_terminal(200, "h")
        .has("its hooks do not run in this clone; run `git handoff install`");
    w.sh("h").lacks("hooks");
}

#[test]
fn team_hooks_run_in_a_teammates_clone() {
    let w = teammate();
    w.sh("git config core.hooksPath .githooks; c work")
        .stderr_has("theirs");
    w.file().has("` work");
    w.is_clean();
}

#[test]
fn team_hooks_are_quiet_without_the_tool() {
    let w = teammate();
    w.sh("git config core.hooksPath .githooks; rm ~/bin/git-handoff");
    assert_snapshot!(w.sh(&format!("{SHORT_PATH}; c quiet; git push -q")), @"
    [stderr]
    theirs
    ");
}

/// Installs from a binary that is not on the PATH, with pushes set to be blocked.
fn installed_from_afar() -> World {
    let w = World::bare_bones();
    w.sh("mkdir \"$HOME/it's here\"; cp -L ~/bin/git-handoff ~/it*; rm ~/bin/git-handoff");
    w.sh("~/it*/git-handoff install --method files; git config handoff.prePush block");
    w
}

#[test]
fn hooks_find_the_tool_in_a_moved_clone_with_a_short_path() {
    let w = installed_from_afar();
    w.sh("mv ~/app ~/moved");
    w.cd("moved").sh(&format!("{SHORT_PATH}; c short"));
    w.file().has("` short");
}

#[test]
fn a_crashing_tool_does_not_stop_git() {
    let w = installed_from_afar();
    w.write("../it's here/git-handoff", "#!/bin/sh\nkill -SEGV $$\n");
    w.sh(&format!(
        "{SHORT_PATH}; c crash; git push -q; git switch -qc b"
    ));
    w.out("git -C ../origin.git log --oneline").has("crash");
}

#[test]
fn hooks_are_quiet_once_the_tool_is_gone() {
    let w = installed_from_afar();
    w.sh(&format!("rm -r ~/it*; {SHORT_PATH}; c gone; git push -q"))
        .is_silent();
}

#[test]
fn recursive_install_reaches_every_clone() {
    let w = World::empty();
    w.sh("git init -q a; git init -q deep/b; h install --recursive .");
    w.sh("(cd a; c one); (cd deep/b; c two)");
    w.read("a/memory/HANDOFF.md").has("` one");
    w.read("deep/b/memory/HANDOFF.md").has("` two");
}

#[test]
fn recursive_uninstall_reaches_every_clone() {
    let w = World::empty();
    w.sh("git init -q a; h install --recursive .; h uninstall --recursive .");
    w.exits(1, "git -C a handoff doctor")
        .stdout_has("not installed");
}

#[test]
fn the_line_for_a_shared_hooks_folder_acts_only_where_invited() {
    let w = World::bare_bones();
    w.sh("mkdir ~/hooks; git config --global core.hooksPath ~/hooks");
    let refusal = w.exits(1, "h install --method files").stderr;
    let hint = refusal
        .lines()
        .find(|line| line.contains("hook post-commit"))
        .unwrap();
    w.script(
        "../hooks/post-commit",
        hint.split_once("to it: ").unwrap().1,
    );
    w.sh("c invited-later");
    w.run("h doctor").stdout_has("has not opted in");
    w.clone_as("other").sh("c uninvited; test ! -e memory");
    w.cd("app").sh("git config handoff.enabled true; c invited");
    w.file().has("` invited\n");
}

#[test]
fn the_line_to_add_by_hand_is_silent_without_the_binary() {
    let w = with_tracked_hooks();
    let refusal = w.exits(1, "h install --method files").stderr;
    let (_, line) = refusal.rsplit_once("each hook: ").unwrap();
    w.script("../hook", &line.replace("NAME", "pre-push"));
    w.sh("PATH=/nowhere ../hook").is_silent();
}
