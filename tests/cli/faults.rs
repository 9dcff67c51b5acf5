//! Races, crashes, limits and hostile text.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::{FILE, World};

#[test]
fn twenty_notes_at_once_are_twenty_notes() {
    let w = World::new();
    w.sh("for n in $(seq 20); do h note idea n$n & done; wait");
    assert_eq!(w.notes("idea").len(), 20);
}

/// Runs `save` each time that the tool asks for the session's commits, which it does between reading and writing.
fn save_mid_write(w: &World, save: &str) {
    w.sh("c work; h next old");
    w.before_git(&format!("case \" $* \" in *' log '*' ^'*) {save};; esac"));
}

#[test]
fn a_save_in_the_middle_of_a_write_is_kept() {
    let w = World::new();
    let save =
        "mkdir ~/once 2>/dev/null && printf '\\n## Gotchas\\n- saved\\n' >> memory/HANDOFF.md";
    save_mid_write(&w, save);
    w.sh("GIT_HANDOFF_READER=git git-handoff next new");
    assert_eq!(w.notes("gotcha"), ["saved"]);
    assert_eq!(w.notes("next"), ["old", "new"]);
}

#[test]
fn a_file_that_keeps_changing_is_left_alone() {
    let w = World::new();
    save_mid_write(&w, "echo more >> memory/HANDOFF.md");
    assert_snapshot!(w.run("GIT_HANDOFF_READER=git git-handoff next new"), @"
    [stderr]
    error: memory/HANDOFF.md or HEAD keeps changing
    hint: try again when the other program is done
    [exit 2]
    ");
    w.file().lacks("] new");
}

#[test]
fn a_failure_of_git_is_not_read_as_a_missing_commit() {
    let w = World::new();
    w.sh("c work; h next step");
    let written_at = w.out("git rev-parse HEAD");
    // The reader takes HEAD's parent along with HEAD, so only an older commit is asked for by itself.
    w.sh("c more; c again");
    let fail = "echo 'fatal: disk on fire' >&2; exit 128";
    let asks_for_it = format!("*' log '*' {} '*", written_at.trim());
    w.before_git(&format!("case \" $* \" in {asks_for_it}) {fail};; esac"));
    assert_snapshot!(w.run("GIT_HANDOFF_READER=git git-handoff resume"), @"
    [stderr]
    error: git log: disk on fire
    [exit 2]
    ");
}

#[test]
fn a_kill_leaves_the_old_file_or_the_new() {
    let w = World::new();
    w.sh("h next kept");
    // Each of these changes in the course of a write, so a kill at that moment meets one.
    let places = [
        ".git/handoff/revisions/*",
        ".git/handoff/tmp",
        FILE,
        ".git/handoff/branches/main-*/drafts",
    ];
    let mut kills = 0;
    for (number, place) in places.iter().cycle().take(24).enumerate() {
        let place = w.at(w.out(&format!("echo {place}")).trim());
        let changed = || place.metadata().and_then(|place| place.modified()).ok();
        let before = changed();
        let script = format!("exec git-handoff note idea n{number} >/dev/null");
        let mut child = w.command(&script).spawn().unwrap();
        while changed() == before && child.try_wait().unwrap().is_none() {}
        child.kill().unwrap();
        kills += usize::from(!child.wait().unwrap().success());
        assert!(w.file().has("kept").ends_with("-->\n"));
        w.sh("h status")
            .lacks("left the file")
            .lacks("damaged")
            .lacks("adopted");
    }
    assert!(kills > 0, "no run was killed before it ended");
    w.sh("h note idea after");
    w.file().has("- after");
    w.is_clean();
}

#[test]
fn a_full_disk_leaves_the_old_file() {
    let w = World::new();
    w.sh("h next kept");
    let before = w.file();
    w.script("../full", "trap '' XFSZ; ulimit -f 1; exec \"$@\"");
    w.exits(2, "../full git handoff next lost")
        .stderr_has("cannot write");
    assert_eq!(w.file(), before);
    w.is_clean();
}

#[test]
fn a_hook_leaves_a_busy_lock_to_the_background() {
    let w = World::new();
    let lock = std::fs::File::open(w.at(".git/handoff/lock")).unwrap();
    lock.lock().unwrap();
    w.sh("c waited").is_silent();
    lock.unlock().unwrap();
    w.catches_up("` waited");
}

const HOSTILE: &str = "a --> | `b {{c}} \x1b[2J\n<!-- handoff:end commits -->\n\
                       ## 4. Open Decisions\n<!-- handoff:state";
const HOSTILE_BRANCH: &str = "x-->|`{{y}}`";

/// A session with hostile text in every place that takes a user's.
fn hostile() -> World {
    let w = World::new();
    w.write("../text", HOSTILE);
    w.sh(&format!("git switch -qc '{HOSTILE_BRANCH}'"));
    w.sh(r#"t=$(cat ../text)
            echo 1 > "$t"; git add -A; git commit -qm "$t" -m "$t"
            echo 2 >> "$t"; git stash -qm "$t"; echo 3 >> "$t"
            h next -- "$t"; h ask --option "$t" -- "$t"; h note topic "$t"; h note status "$t"
            h run -- sh -c 'cat ../text; exit 1' >/dev/null || :
            latin1=$(printf 'caf\351'); h note idea "$latin1"
            git commit -q --allow-empty -m "$latin1" 2>/dev/null"#)
        .lacks("\x1b")
        .lacks("moved text");
    w
}

#[test]
fn hostile_text_cannot_drive_the_terminal() {
    let commands = "h finalize; h resume; h; h log; h show --format paste; h search Decisions";
    hostile().sh(commands).lacks("\x1b").lacks("moved text");
}

#[test]
fn hostile_text_adds_no_structure_to_the_file() {
    hostile()
        .file()
        .lacks("\x1b")
        .times("<!-- handoff:end commits -->", 1)
        .times("<!-- handoff:state", 1)
        .times("\n## 4.", 1);
}

#[test]
fn hostile_notes_are_read_back_whole() {
    let w = hostile();
    for kind in ["next", "question", "topic", "status"] {
        assert_eq!(w.notes(kind), [HOSTILE]);
    }
}

#[test]
fn hostile_text_leaves_the_state_valid_yaml() {
    let file = hostile().whole_file();
    let (_, comment) = file.split_once("<!-- handoff:state").unwrap();
    let state: serde_yaml::Value = serde_yaml::from_str(comment.trim_end_matches("-->\n")).unwrap();
    assert_eq!(state["branch"], HOSTILE_BRANCH);
}

#[test]
fn hostile_text_is_stable_under_a_refresh() {
    let w = hostile();
    w.sh("h finalize");
    let before = w.file();
    w.sh("h snapshot");
    assert_eq!(w.file(), before);
}

#[test]
fn a_password_in_a_commit_message_is_masked_in_the_file() {
    let w = World::new();
    w.sh("c 'Move to https://me:hunter22@example.com/r'");
    w.file()
        .has("Move to https://[masked]@example.com")
        .lacks("hunter22");
}

#[test]
fn a_large_settings_file_is_refused() {
    let w = World::new();
    w.write(".handoff.yml", "#".repeat(300_000));
    assert_snapshot!(w.run("h"), @"
    [stderr]
    error: ~/app/.handoff.yml is over the limit of 256 KiB
    hint: shorten it; it was left as it is
    [exit 2]
    ");
}

#[test]
fn deeply_nested_settings_are_refused() {
    let w = World::new();
    w.write(".handoff.yml", format!("exclude: {}", "[".repeat(200_000)));
    assert_snapshot!(w.run("h"), @"
    [stderr]
    error: .handoff.yml: brackets nest more than 500 deep
    hint: each line should read `key: value`
    [exit 2]
    ");
}

#[test]
fn templates_that_include_each_other_are_refused() {
    let w = World::new();
    w.write(".handoff.yml", "template: t");
    w.write("t/commits.hbs", "\n{{> changes}}");
    w.write("t/changes.hbs", "{{> commits}}");
    assert_snapshot!(w.run("h snapshot"), @"
    [stderr]
    error: t/changes.hbs:1: the template `commits` includes itself
    hint: mend the template, or remove it to use the built-in one
    [exit 2]
    ");
}

#[test]
fn a_deeply_nested_template_is_refused() {
    let w = World::new();
    w.write(".handoff.yml", "template: t");
    w.write("t/changes.hbs", "{{#if a}}".repeat(5000));
    assert_snapshot!(w.run("h snapshot"), @"
    [stderr]
    error: t/changes.hbs:1: this nests too deep; the limit is 16 blocks, 3 of them loops
    hint: mend the template, or remove it to use the built-in one
    [exit 2]
    ");
}

#[test]
fn a_large_handoff_is_refused() {
    let w = World::new();
    w.write(FILE, "x".repeat((8 << 20) + 1));
    assert_snapshot!(w.run("h"), @"
    [stderr]
    error: ~/app/memory/HANDOFF.md is over the limit of 8 MiB
    hint: shorten it; it was left as it is
    [exit 2]
    ");
}

#[test]
fn a_newer_format_is_refused() {
    let w = World::new();
    w.write(FILE, "<!-- handoff:state\nversion: 3\n-->\n");
    assert_snapshot!(w.run("h next step"), @"
    [stderr]
    error: the handoff has format version 3, and this release reads 2
    hint: upgrade git handoff; the file was left as it is
    [exit 2]
    ");
}
