//! Install, commit, get reminded, finalize, resume.

use crate::world::{Expect, FILE, World};

#[test]
fn the_whole_walk_leaves_the_tree_clean_at_every_step() {
    let w = World::bare_bones();
    let steps = [
        ("h install", "private to this clone"),
        (
            "c 'Add reviews API' src/card.tsx",
            "Open Decisions is not filled in",
        ),
        (
            "h ask 'Cache reviews?' --option Redis --option none --impact 'Blocks the load test'",
            "Q1",
        ),
        ("h next 'Point src/card.tsx:1 at GET /reviews'", "N1"),
        ("git push -q", "Q1 is open: Cache reviews?"),
        (
            "h decide 1 'No cache' --why 'p95 is already 40 ms' --over Redis",
            "closes Q1",
        ),
        (
            "h finalize --status 'API done; the card still reads mock data'",
            "only in this clone",
        ),
        (
            "h resume",
            "Next step: Point src/card.tsx:1 at GET /reviews",
        ),
    ];
    for (step, expected) in steps {
        w.sh(step).has(expected);
        w.is_clean();
    }
    w.sh("git -C ../origin.git log --oneline")
        .has("Add reviews API");
    let file = w.file();
    let varying = regex::Regex::new(r"\d{4}(-\d\d){5}|`[0-9a-f]{7}`").unwrap();
    insta::assert_snapshot!(
        varying.replace_all(file.split("<!-- handoff:state").next().unwrap(), "…")
    );
}

#[test]
fn the_snapshot_names_every_sort_of_change() {
    let w = World::bare_bones();
    w.write(".handoff.yml", "exclude: ['*.lock']\n");
    w.sh("seq 20 > old; seq 30 50 > gone; seq 60 90 > edited; echo '# TODO: old' > todo; c base; git push -q; h install
          git mv old new; git rm -q gone; echo '// FIXME: retry' >> todo; echo x > a.lock; git add -A; git commit -qm Tidy -m 'It was a mess.'
          echo s >> f; git stash -q; echo 1 > staged; git add staged; printf 'x\\n# TODO: later\\n' >> edited; echo u > untracked; mkdir sub; cd sub; h snapshot");
    let mut file = w.file().lacks("a.lock").lacks("old\n").lacks(FILE);
    for line in [
        "Tidy — It was a mess.",
        "deleted `gone` (-21)",
        "renamed `old` → `new`",
        "new TODO at `todo:2`: FIXME: retry",
        "1 ahead of `origin/main`. Stashes: WIP on main",
        "modified `edited` (+2, lines 32-33)",
        "added `staged` (+1, staged)",
        "untracked `untracked` (+1)",
        "new TODO at `edited:33`: later",
    ] {
        file = file.has(line);
    }
}

#[test]
fn typed_notes_and_commanded_notes_are_the_same_thing() {
    let w = World::new();
    w.sh("h next second");
    w.edit(
        FILE,
        "1. [ ] second\n",
        "1. [ ] second\n2. [ ] typed by\n   hand\n",
    );
    w.edit(
        FILE,
        "_Not filled in._\n\n## 5",
        "_Not filled in._\n- Typed question?\n\n## 5",
    );
    w.sh("h next first --first; h done 'by hand'; h ask 'Another?'; h decide Typed yes --why because");
    w.file()
        .has("1. [ ] first\n2. [ ] second\n3. [x] typed by\n   hand\n")
        .has("## 4. Open Decisions\n\n- Another?\n\n## 5");
    w.sh("h").has("Q2 Another?");
}

#[test]
fn every_kind_has_a_place_and_tasks_have_states() {
    let w = World::new();
    let kinds = "topic status done next question goal milestone task requirement decision correction preference convention gotcha \
                 failed blocker assumption verify conflict out-of-scope idea file";
    w.sh(&format!(
        "for kind in {kinds}; do h note $kind \"a $kind\"; done"
    ));
    kinds
        .split(' ')
        .for_each(|kind| assert_eq!(w.notes(kind), [format!("a {kind}")]));
    w.sh("h note task two; h note task t-001 --state in_progress; h done T-002; h drop 'a idea'");
    w.file()
        .has("- T-001 [in_progress] a task\n- T-002 [completed] two\n")
        .lacks("### Ideas");
}

#[test]
fn questions_keep_their_numbers_and_none_needs_an_answer() {
    let w = World::new();
    let answer = || w.json("h show --json")["open_decisions"].clone();
    w.sh("c work; h finalize --yes");
    assert_eq!(answer(), "not_filled_in");
    w.sh("h ask one; h ask two; h drop Q1; h drop Q2; h ask three")
        .has("Q3: three");
    w.exits(1, "h finalize --no-open-decisions")
        .has("Q3 is still open");
    w.sh("h decide 3 yes --why so");
    assert_eq!(answer(), "none");
}

#[test]
fn rolling_keeps_what_is_open_through_many_sessions() {
    let w = World::new();
    w.sh("h ask 'Cache?'; h next open; h next ticked; h done 2; h note done shipped; c one; echo wip >> f; h finalize");
    w.sh("git commit -qam 'Commit what was finalized'")
        .lacks("new session");
    w.sh("h finalize").has("Nothing has changed");
    w.sh("c two").has("moved 2 finished notes");
    w.file().lacks("shipped").lacks("ticked").lacks("` one");
    w.sh("for n in 1 2 3; do h finalize; c more$n; done");
    assert_eq!(
        (w.notes("question"), w.notes("next"), w.subjects()),
        (
            vec!["Cache?".into()],
            vec!["open".into()],
            vec!["more3".into()]
        )
    );
    let ids = w.column("h log --json", "entries", "id");
    assert_eq!(ids.len(), 4);
    w.sh(&format!("h show {}", ids[3])).has("shipped");
    w.sh(&format!("h restore {}", ids[3]));
    w.file().has("shipped").has("more3");
}

#[test]
fn reminders_are_one_line_and_do_not_nag() {
    let w = World::new();
    w.sh("c 1; c 2").times("\n", 1);
    w.sh("h ask 'Cache?' >/dev/null; c 3; c 4")
        .times("\n", 1)
        .has("git handoff decide 1");
    w.sh("git config handoff.remind always; c 5; c 6")
        .times("Q1 is open", 2);
    assert_eq!(w.sh("GIT_HANDOFF=0 c 7"), "");
    assert_eq!(
        w.sh("git -c handoff.remind=never commit -q --allow-empty -m 8"),
        ""
    );
    assert_eq!(w.run("git push --porcelain | grep -c handoff").out, "0\n");
}

#[test]
fn bad_input_names_the_cause_and_the_way_out() {
    let w = World::empty();
    w.exits(2, "h").has("not a git repository").has("hint:");
    w.exits(2, "git init -q --bare ../bare; cd ../bare; h")
        .has("bare repository");
    w.sh("git init -q; h finalize").has("no commits yet");
    assert!(!w.at("memory").exists());
    w.sh("h next 'write a'; h next 'write b'");
    w.exits(1, "h done write")
        .has("matches 2 notes")
        .has("N2 write b");
    w.exits(1, "h drop zebra").has("no note matches");
    w.exits(2, "h decide yes").has("--why");
    w.write(".handoff.yml", "# team\nremnid: never\nsync: true\n");
    w.sh("h")
        .has(".handoff.yml:2: unknown setting `remnid`; did you mean `remind`?")
        .has("`sync` is personal");
    w.sh("h install");
    w.write(".handoff.yml", "remind: sometimes\n");
    w.exits(2, "h")
        .has(".handoff.yml:1")
        .has("changes, always, never");
    w.sh("c still-commits").has("post-commit skipped");
    w.exits(1, "h doctor").has("last error");
    w.write(
        ".handoff.yml",
        "\u{feff}\r\nPath: docs/NOTES.md\r\nPre-Push: BLOCK\r\n",
    );
    w.sh("h snapshot").has("docs/NOTES.md").lacks("warning");
}

#[test]
fn output_is_plain_off_a_terminal_and_a_closed_pipe_is_quiet() {
    let w = World::new();
    w.sh("h; h -h")
        .lacks("\x1b")
        .has("Take notes:")
        .has("Examples:");
    w.sh("CLICOLOR_FORCE=1 h").has("\x1b[1m");
    assert_eq!(w.sh("h generate bash | true; h show | true"), "");
    w.sh("h generate man").has(".TH git-handoff");
}
