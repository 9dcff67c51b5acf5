//! Files as people have them.

use insta::assert_snapshot;

use crate::expect::{Expect, steady};
use crate::world::{FILE, World};
/// Asserts that every line of `theirs` is still there, whole and in order.
#[track_caller]
fn keeps(theirs: &str, now: &str) {
    let mut rest = now.split_inclusive('\n');
    for line in theirs.split_inclusive('\n') {
        assert!(
            rest.any(|held| held == line || !line.ends_with('\n') && held.trim_end() == line),
            "lost {line:?} from:\n{now}"
        );
    }
}

/// Adopts a file whose one step is "Ship it", adds the step "New", and works on through a finalize.
#[track_caller]
fn is_adopted(theirs: &str, with_new_step: &str) {
    let w = World::bare_bones();
    w.write(FILE, theirs);
    w.sh("h install").stderr_has("adopted");
    assert_eq!(w.notes("next"), ["Ship it"]);
    w.sh(
        "h next New; h ask 'Open?'; for n in $(seq 10); do c n$n; done
          h finalize --status mine --topic mine; c after",
    )
    .lacks("moved");
    let file = w
        .file()
        .has(with_new_step)
        .times("handoff:begin", 1)
        .times("handoff:state", 1)
        .has("after");
    keeps(theirs, &file);
    assert_eq!(w.notes("next"), ["Ship it", "New"]);
    assert_eq!(w.notes("question"), ["Open?"]);
    if theirs.contains('\r') {
        file.replace("\r\n", "").lacks("\n");
    }
    w.is_clean();
}

#[test]
fn an_unclosed_comment() {
    is_adopted(
        "# Notes\n\n<!-- never closed\n\n## 🚀 Next Steps (in order)\n\n* Ship it\n\n## Completed\n- [x] Built\n",
        "* Ship it\n* New\n",
    );
}

#[test]
fn an_unclosed_fence() {
    is_adopted(
        "# Notes\n\n```sh\nmake\n\n## TODO\n\n1) Ship it\n",
        "1) Ship it\n2) New\n",
    );
}

#[test]
fn a_file_wrapped_in_a_fence() {
    is_adopted(
        "```markdown\n# Notes\n\n## Remaining Work\n\n*   [ ] Ship it\n```\n",
        "*   [ ] Ship it\n*   [ ] New\n",
    );
}

#[test]
fn bold_labels() {
    is_adopted(
        "**Status:** half done\n\n**Next steps:**\n- Ship it\n\n**Random**\n- not a step\n",
        "- Ship it\n- New\n",
    );
}

#[test]
fn bracketed_labels() {
    is_adopted(
        "====\nNOTES\n====\n\n[Next steps]\n+ Ship it\n\n[Other]\n- not a step",
        "+ Ship it\n+ New\n",
    );
}

#[test]
fn front_matter_and_tags() {
    is_adopted(
        "---\ntitle: x\nnext: y\n---\n<next_steps>\n- Ship it\n</next_steps>\n",
        "- Ship it\n- New\n</next_steps>",
    );
}

#[test]
fn a_log_of_sessions() {
    is_adopted(
        "# Log\n\n## Session 2026-01-01\n### Next steps\n- Old\n\n## Session 2026-02-01\n### Next steps\n- Ship it",
        "- Ship it\n- New\n",
    );
}

#[test]
fn steps_as_headings() {
    is_adopted(
        "# Notes\n\n## Do these first\n\n### 1. Ship it\nSoon.\n\n## Layout\n```\n# Next steps\n- not a step\n```\n",
        "Soon.\n\n### 2. New\n",
    );
}

#[test]
fn steps_in_a_table() {
    is_adopted(
        "NEXT ACTIONS\n------------\n\n| Owner | Task |\n|--|--|\n| me | Ship it |\n",
        "| me | Ship it |\n|  | New |\n",
    );
}

#[test]
fn japanese_with_crlf() {
    is_adopted(
        "# Notes\r\n\r\n## 次のステップ\r\n\r\n- Ship it\r\n",
        "- Ship it\r\n- New\r\n",
    );
}

#[test]
fn the_encoding_is_kept() {
    let w = World::new();
    let text = "\u{feff}# Né\r\n\r\n## Next\r\n- Ship\r\n";
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        w.write(FILE, bytes);
        w.sh("h next New");
        assert_eq!(w.notes("next"), ["Ship", "New"]);
        assert!(std::fs::read(w.at(FILE)).unwrap().starts_with(&bytes[..10]));
    }
}

#[test]
fn lines_that_end_in_cr_alone_are_refused() {
    let w = World::new();
    w.write(FILE, "# Old Mac\r\r## Next\r- Ship\r");
    assert_snapshot!(w.run("h next more"), @"
    [stderr]
    error: ~/app/memory/HANDOFF.md ends its lines with CR alone
    hint: save it with LF or CRLF line endings; it was left as it is
    [exit 2]
    ");
}

#[test]
fn bytes_that_are_no_text_are_left_alone() {
    let w = World::new();
    w.write(FILE, b"caf\xe9");
    w.sh("c work");
    assert_snapshot!(w.run("h next more"), @"
    [stderr]
    error: ~/app/memory/HANDOFF.md is not UTF-8 or UTF-16 text
    hint: save it as UTF-8; it was left as it is
    [exit 2]
    ");
    assert_eq!(std::fs::read(w.at(FILE)).unwrap(), b"caf\xe9");
}

/// An agent has replaced the whole file, and with it two open notes.
fn rewritten() -> World {
    let w = World::new();
    w.sh("c work; h ask 'Cache?'; h next step");
    w.write(FILE, "# Mine now\n\n## Next steps\n- Other\n");
    w
}

/// Returns the command that a message offers after "to undo".
fn undo_in(message: &str) -> &str {
    let (_, offer) = message.split_once("to undo: ").unwrap();
    offer.lines().next().unwrap()
}

#[test]
fn a_rewrite_is_announced_once() {
    let w = rewritten();
    assert_snapshot!(w.run("c more"), @r#"
    [stderr]
    handoff: 2 open notes left the file: "Cache?", "step"; to undo: git handoff restore …
    "#);
    w.sh("c again").lacks("left the file");
}

#[test]
fn a_rewrite_does_not_end_the_session() {
    let w = rewritten();
    w.sh("c more");
    assert_eq!(w.subjects(), ["work", "more"]);
}

#[test]
fn a_rewrite_can_be_undone_and_so_can_that() {
    let w = rewritten();
    let undone = w.sh(undo_in(&w.sh("c more").stderr));
    assert_eq!(w.notes("question"), ["Cache?"]);
    w.sh(undo_in(&undone.stdout));
    assert_eq!(w.notes("next"), ["Other"]);
}

#[test]
fn a_deleted_row_is_announced() {
    let w = World::new();
    w.sh("h ask 'Cache?'");
    w.edit(FILE, "| 1 | Cache? |  |  |\n", "");
    assert_snapshot!(steady(&w.sh("h").stderr), @r#"handoff: 1 open note left the file: "Cache?"; to undo: git handoff restore …"#);
}

#[test]
fn words_typed_in_a_block_move_below_it() {
    let w = World::new();
    w.sh("c work");
    let end = "<!-- handoff:end commits -->";
    w.edit(FILE, end, &format!("- typed inside\n{end}"));
    assert_snapshot!(w.run("c more"), @"
    [stderr]
    handoff: moved text typed inside the commits block to just below it
    ");
    w.file().has(&format!("{end}\n\n- typed inside\n"));
}

#[test]
fn words_typed_in_the_state_move_above_it() {
    let w = World::new();
    w.whole_file();
    w.edit(FILE, "version: 2\n", "version: 2\ntyped in the state\n");
    w.sh("c work");
    w.file().has("typed in the state\n\n<!-- handoff:state");
}

#[test]
fn a_state_that_is_cut_short_does_not_send_the_notes_away() {
    let w = World::new();
    w.sh("h next step");
    w.whole_file();
    w.edit(FILE, "version: 2\n", "version: 2\n-->\ntyped\n");
    w.sh("c work").lacks("put away");
    w.file().has("typed");
    assert_eq!(w.notes("next"), ["step"]);
}

#[test]
fn a_deleted_marker_is_put_back() {
    let w = World::new();
    w.sh("c work");
    for marker in [
        "<!-- handoff:end changes -->\n",
        "<!-- handoff:begin commits -->\n",
    ] {
        w.edit(FILE, marker, "");
        w.exits(1, "h check").stdout_has("unpaired-marker");
        w.sh("c mend").stderr_has("put back a deleted block marker");
        w.file()
            .times(marker, 1)
            .times("` work", 1)
            .times("Git State", 1);
    }
}

#[test]
fn install_offers_a_handoff_that_lies_elsewhere() {
    let w = World::bare_bones();
    w.write("docs/HANDOFF.md", "# Ours\n");
    assert_snapshot!(w.run("h install"), @"
    [stderr]
    error: docs/HANDOFF.md looks like a handoff already, so nothing was installed
    hint: to keep using it, set `path` and install again: git config handoff.path docs/HANDOFF.md
    hint: to start another beside it: git config handoff.path memory/HANDOFF.md
    [exit 1]
    ");
    assert!(!w.at("memory").exists());
}

#[test]
fn install_adopts_the_handoff_that_the_setting_names() {
    let w = World::bare_bones();
    w.write("docs/HANDOFF.md", "# Ours\n");
    w.sh("git config handoff.path docs/HANDOFF.md; h install")
        .stderr_has("adopted docs/HANDOFF.md");
}
