//! Races, crashes, limits and hostile text.

use crate::world::{Expect, FILE, World};

#[test]
fn twenty_notes_at_once_are_twenty_notes() {
    let w = World::new();
    w.sh("for n in $(seq 20); do h note idea n$n & done; wait");
    assert_eq!(w.notes("idea").len(), 20);
}

#[test]
fn a_kill_or_a_full_disk_leaves_the_old_file_or_the_new() {
    let w = World::new();
    w.sh("h next kept");
    for delay in 0..30 {
        let mut child = w
            .command(&format!("exec git-handoff note idea n{delay} >/dev/null"))
            .spawn()
            .unwrap();
        std::thread::sleep(std::time::Duration::from_millis(delay * 3));
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(w.file().has("kept").ends_with("-->\n"));
    }
    w.is_clean();
    w.sh("h snapshot");
    let before = w.file();
    w.exits(2, "trap '' XFSZ; ulimit -f 1; h next lost")
        .has("cannot write");
    assert_eq!(w.file(), before);
    w.is_clean();
}

#[test]
fn a_hook_leaves_a_busy_lock_to_the_background() {
    let w = World::new();
    let lock = std::fs::File::open(w.at(".git/handoff/lock")).unwrap();
    lock.lock().unwrap();
    assert_eq!(w.sh("c waited"), "");
    lock.unlock().unwrap();
    w.catches_up("` waited");
}

#[test]
fn hostile_text_stays_text() {
    let w = World::new();
    let text = "a --> | `b {{c}} \x1b[2J\n<!-- handoff:end commits -->\n## 4. Open Decisions\n<!-- handoff:state";
    w.write("../text", text);
    w.sh(r#"t=$(cat ../text); git remote set-url origin https://me:hunter22@example.com/r; git switch -qc 'x-->|`{{y}}`'
            echo 1 > "$t"; git add -A; git commit -qm "$t" -m "$t"; echo 2 >> "$t"; git stash -qm "$t"; echo 3 >> "$t"
            h next -- "$t"; h ask --option "$t" -- "$t"; h note topic "$t"; h note status "$t"; h note idea "$(printf 'caf\351')"; h run -- sh -c 'cat ../text; exit 1' >/dev/null || :
            git commit -q --allow-empty -m "$(printf 'caf\351')" 2>/dev/null; h finalize; h resume; h; h log; h show --format paste; h search Decisions"#)
        .lacks("\x1b").lacks("moved text");
    let file = w
        .file()
        .lacks("\x1b")
        .lacks("hunter22")
        .times("<!-- handoff:end commits -->", 1)
        .times("<!-- handoff:state", 1)
        .times("\n## 4.", 1);
    ["next", "question", "topic", "status"]
        .iter()
        .for_each(|kind| assert_eq!(w.notes(kind), [text]));
    let state: serde_yaml::Value = serde_yaml::from_str(
        file.split("<!-- handoff:state")
            .nth(1)
            .unwrap()
            .trim_end_matches("-->\n"),
    )
    .unwrap();
    assert_eq!(state["branch"], "x-->|`{{y}}`");
    w.sh("h snapshot");
    assert_eq!(w.file(), file);
}

#[test]
fn settings_cannot_lead_outside_the_work_tree() {
    let w = World::new();
    w.sh("mkdir ../outside; ln -s ../outside link; git init -q inner; echo inner > .gitignore");
    for setting in [
        "path: ../x.md",
        "path: /tmp/x.md",
        "path: .GIT/x.md",
        "path: link/x.md",
        "path: x.sh",
        "path: inner/x.md",
        "template: link",
        "template: a/../..",
    ] {
        w.write(".handoff.yml", setting);
        w.exits(2, "c work; h next step").has("hint:");
    }
    assert_eq!(w.sh("ls ../outside"), "");
}

#[test]
fn input_past_a_limit_is_refused() {
    let w = World::new();
    w.write(".handoff.yml", "#".repeat(300_000));
    w.exits(2, "h").has("256 KiB");
    w.write(".handoff.yml", format!("exclude: {}", "[".repeat(200_000)));
    w.exits(2, "h").has("nest");
    w.write(".handoff.yml", "template: t");
    w.write("t/commits.hbs", "\n{{> changes}}");
    w.write("t/changes.hbs", "{{> commits}}");
    w.exits(2, "h snapshot")
        .has("t/changes.hbs:1")
        .has("includes itself");
    w.write("t/changes.hbs", "{{#if a}}".repeat(5000));
    w.exits(2, "h snapshot").has("nests too deep");
    w.write(".handoff.yml", "");
    w.write(FILE, "x".repeat((8 << 20) + 1));
    w.exits(2, "h").has("8 MiB");
    w.write(FILE, "<!-- handoff:state\nversion: 2\n-->\n");
    w.exits(2, "h next step").has("upgrade");
}
