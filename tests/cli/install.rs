//! Hook files, beside whatever is there. The real hook managers are in `managers`.

use crate::world::{Expect, World};

const INVENTORY: &str = "find . -type f ! -path './.git/handoff/*' ! -path './.git/objects/*' ! -name index -exec cksum {} + | sort -k3";

fn hook(w: &World, path: &str, text: &str) {
    w.write(path, text);
    w.sh(&format!("chmod +x {path}"));
}

#[test]
fn dry_run_and_a_second_install_change_nothing_and_uninstall_restores_all() {
    let w = World::bare_bones();
    hook(&w, ".git/hooks/pre-push", "#!/bin/sh\nexit 0");
    w.write(".git/info/exclude", "*.tmp");
    let before = w.sh(INVENTORY);
    w.sh("h install --method files --team --dry-run")
        .has("Would edit hooks in .git/hooks: pre-push");
    assert_eq!(w.sh(INVENTORY), before);
    w.sh("h install --method files --team")
        .has("each teammate runs");
    let installed = w.sh(INVENTORY);
    w.sh("h install --method files --team")
        .has("nothing changed");
    assert_eq!(w.sh(INVENTORY), installed);
    w.sh("h uninstall --team");
    assert_eq!(w.sh(INVENTORY), before);
    w.sh("h install; h next mine; h uninstall")
        .has("Kept your notes");
    w.file().has("mine");
    w.is_clean();
}

#[test]
fn another_script_keeps_its_arguments_stdin_and_veto() {
    let w = World::bare_bones();
    hook(
        &w,
        ".git/hooks/pre-push",
        "#!/usr/bin/env sh\nset -eu\necho \"$1 $#\" > ../seen; wc -l >> ../seen\ntest ! -e ../veto\n",
    );
    w.sh("h install --method files; h ask 'Open?'; c work; git tag a; git tag b; git push -q origin main a b")
        .has("Q1 is open");
    assert_eq!(
        w.read("../seen").split_whitespace().collect::<Vec<_>>(),
        ["origin", "2", "3"]
    );
    w.exits(1, "touch ../veto; c more; git push -q");
    w.exits(1, "rm ../veto; git -c handoff.prePush=block push -q")
        .has("push refused");
}

#[test]
fn what_cannot_be_edited_safely_is_left_alone() {
    for set_up in [
        "printf '#!/usr/bin/perl\\n' > $p; chmod +x $p",
        "ln -s /bin/true $p",
        "printf '#!/bin/sh\\nexit 1\\n' > $p",
    ] {
        let w = World::bare_bones();
        let before = w.sh(&format!("p=.git/hooks/pre-push; {set_up}; cksum $p || :"));
        w.exits(1, "h install --method files")
            .has("left alone")
            .has("git-handoff hook pre-push");
        assert_eq!(w.sh("cksum .git/hooks/pre-push || :"), before);
    }
    let w = World::bare_bones();
    for (value, cause) in [
        ("''", "is empty"),
        ("/dev/null", "is /dev/null"),
        ("~/shared", "shared with other repositories"),
    ] {
        w.exits(
            1,
            &format!("git config core.hooksPath {value}; h install --method files"),
        )
        .has(cause);
        w.exits(1, "h doctor");
    }
}

#[test]
fn a_tracked_hooks_folder_carries_the_hooks_to_a_team() {
    let w = World::bare_bones();
    hook(&w, ".githooks/post-commit", "#!/bin/sh\necho theirs\n");
    w.exits(
        1,
        "c hooks; git config core.hooksPath .githooks; h install --method files",
    )
    .has("--team");
    w.is_clean();
    w.sh("h install --method files --team; c share; git push -q");
    w.sh("cat .githooks/* .handoff.yml")
        .lacks(crate::world::BINARY);
    w.clone_as("mate").sh("h").has("run `git handoff install`");
    w.sh("git config core.hooksPath .githooks; c work")
        .has("theirs");
    w.file().has("` work");
    w.is_clean();
    assert_eq!(
        w.sh("rm ~/bin/git-handoff; PATH=$(dirname $(command -v git)):/usr/bin:/bin; c quiet; git push -q"),
        "theirs\n"
    );
}

#[test]
fn hooks_survive_a_move_a_short_path_and_a_bad_binary() {
    let w = World::bare_bones();
    w.sh("mkdir \"$HOME/it's here\"; cp -L ~/bin/git-handoff ~/it*; rm ~/bin/git-handoff; ~/it*/git-handoff install --method files; git config handoff.prePush block; mv ~/app ~/moved");
    w.cd("moved")
        .sh("PATH=$(dirname $(command -v git)):/usr/bin:/bin; c short");
    w.file().has("` short");
    w.sh("for f in ~/it*/git-handoff; do printf '#!/bin/sh\\nkill -SEGV $$\\n' > \"$f\"; done; PATH=$(dirname $(command -v git)):/usr/bin:/bin; c crash; git push -q; git switch -qc b");
    assert_eq!(w.sh("rm -r ~/it*; PATH=$(dirname $(command -v git)):/usr/bin:/bin; c gone; git push -q origin b"), "");
}

pub fn block_refuses_until_finalized(w: &World) {
    w.exits(
        1,
        "git config handoff.prePush block; c unfinished; git push -q origin main",
    )
    .has("git handoff finalize")
    .has("git handoff ask --none");
    w.exits(1, "h finalize; git push -q origin main")
        .has("Open Decisions is not filled in")
        .lacks("is not finalized");
    w.sh("h ask --none; git push -q origin main");
}

pub fn block_lets_other_refs_through(w: &World) {
    w.sh("git config handoff.prePush block; git branch side; c new; git tag v1 HEAD~; git push -q origin v1; git push -q origin side; git push -q origin :side");
    w.exits(1, "git push -q origin HEAD");
}

#[test]
fn block_stops_only_this_branchs_unfinished_session() {
    let w = World::new();
    block_refuses_until_finalized(&w);
    block_lets_other_refs_through(&w);
}

#[test]
fn doctor_finds_each_problem_with_its_fix() {
    let w = World::new();
    w.sh("c work; h doctor")
        .has("post-commit; last ran")
        .lacks("problem");
    w.exits(1, "GIT_HANDOFF=0 c unseen; h doctor")
        .has("1 commit went by unseen");
    w.exits(1, "h snapshot; chmod -x .git/hooks/pre-push; h doctor")
        .has("not executable")
        .has("fix: git handoff install");
    w.exits(
        1,
        "h install --method files; : > .git/info/exclude; h doctor",
    )
    .has("does not ignore");
    assert_eq!(
        w.json("h install --method files >&2; h doctor --json")["ok"],
        true
    );
    w.exits(1, "git config core.hooksPath .husky/_; h doctor")
        .has("points elsewhere");
}

#[test]
fn recursive_reaches_every_clone() {
    let w = World::empty();
    w.sh("git init -q a; git init -q deep/b; h install --recursive .; (cd a; c one); (cd deep/b; c two)");
    w.read("deep/b/memory/HANDOFF.md").has("` two");
    w.exits(1, "h uninstall --recursive .; cd a; h doctor")
        .has("not installed");
}
