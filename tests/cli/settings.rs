//! `.handoff.yml` and git config.

use insta::assert_snapshot;

use crate::world::World;

#[test]
fn a_misspelled_setting_is_a_warning() {
    let w = World::new();
    w.write(".handoff.yml", "# team\nremnid: never\n");
    assert_snapshot!(w.sh("h log").stderr, @"
    warning: .handoff.yml:2: unknown setting `remnid`; did you mean `remind`?
    handoff: there is no finalized handoff yet; `--all` looks at other branches, `--drafts` at drafts
    ");
}

#[test]
fn a_personal_setting_in_the_teams_file_is_a_warning() {
    let w = World::new();
    w.write(".handoff.yml", "sync: true\n");
    assert_snapshot!(w.sh("h log").stderr, @"
    warning: .handoff.yml:1: `sync` is personal and is ignored here; set it with `git config handoff.sync`
    handoff: there is no finalized handoff yet; `--all` looks at other branches, `--drafts` at drafts
    ");
}

#[test]
fn a_wrong_value_names_the_right_ones() {
    let w = World::new();
    w.write(".handoff.yml", "remind: sometimes\n");
    assert_snapshot!(w.run("h"), @"
    [stderr]
    error: .handoff.yml:1: `remind` is `sometimes`, and must be one of changes, always, never
    hint: correct the setting, or remove it to use the default
    [exit 2]
    ");
}

#[test]
fn a_wrong_value_does_not_fail_a_commit() {
    let w = World::new();
    w.write(".handoff.yml", "remind: sometimes\n");
    assert_snapshot!(w.run("c work"), @"
    [stderr]
    handoff: post-commit skipped: .handoff.yml:1: `remind` is `sometimes`, and must be one of changes, always, never
    hint: correct the setting, or remove it to use the default
    ");
    w.exits(1, "h doctor").stdout_has("last error");
}

#[test]
fn a_file_as_windows_saves_it_is_read() {
    let w = World::new();
    w.write(
        ".handoff.yml",
        "\u{feff}\r\nPath: docs/NOTES.md\r\nPre-Push: BLOCK\r\n",
    );
    w.sh("h snapshot")
        .stdout_has("docs/NOTES.md")
        .lacks("warning");
}

#[test]
fn no_setting_leads_outside_the_work_tree() {
    let w = World::new();
    w.sh("mkdir ../outside; ln -s ../outside link; git init -q inner; echo inner > .gitignore");
    let settings = [
        "path: ../x.md",
        "path: /tmp/x.md",
        "path: .GIT/x.md",
        "path: link/x.md",
        "path: x.sh",
        "path: inner/x.md",
        "template: link",
        "template: a/../..",
    ];
    for setting in settings {
        w.write(".handoff.yml", setting);
        w.sh("c work");
        w.exits(2, "h next step").stderr_has("hint:");
    }
    w.sh("ls ../outside").is_silent();
}

#[test]
fn a_misspelled_key_in_git_config_gets_a_name_that_git_accepts() {
    let w = World::new();
    w.sh("git config handoff.prepsh block; h log")
        .stderr_has("did you mean `prePush`?");
}
