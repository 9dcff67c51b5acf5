//! Files as people have them.

use crate::world::{Expect, FILE, World};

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

#[test]
fn each_shape_is_understood_and_kept_through_ten_commits_and_a_finalize() {
    let shapes = [
        (
            "# Notes\n\n<!-- never closed\n\n## 🚀 Next Steps (in order)\n\n* Ship it\n\n## Completed\n- [x] Built\n",
            "* Ship it\n* New\n",
        ),
        (
            "# Notes\n\n```sh\nmake\n\n## TODO\n\n1) Ship it\n",
            "1) Ship it\n2) New\n",
        ),
        (
            "```markdown\n# Notes\n\n## Remaining Work\n\n*   [ ] Ship it\n```\n",
            "*   [ ] Ship it\n*   [ ] New\n",
        ),
        (
            "**Status:** half done\n\n**Next steps:**\n- Ship it\n\n**Random**\n- not a step\n",
            "- Ship it\n- New\n",
        ),
        (
            "====\nNOTES\n====\n\n[Next steps]\n+ Ship it\n\n[Other]\n- not a step",
            "+ Ship it\n+ New\n",
        ),
        (
            "---\ntitle: x\nnext: y\n---\n<next_steps>\n- Ship it\n</next_steps>\n",
            "- Ship it\n- New\n</next_steps>",
        ),
        (
            "# Log\n\n## Session 2026-01-01\n### Next steps\n- Old\n\n## Session 2026-02-01\n### Next steps\n- Ship it",
            "- Ship it\n- New\n",
        ),
        (
            "# Notes\n\n## Do these first\n\n### 1. Ship it\nSoon.\n\n## Layout\n```\n# Next steps\n- not a step\n```\n",
            "Soon.\n\n### 2. New\n",
        ),
        (
            "NEXT ACTIONS\n------------\n\n| Owner | Task |\n|--|--|\n| me | Ship it |\n",
            "| me | Ship it |\n|  | New |\n",
        ),
        (
            "# Notes\r\n\r\n## 次のステップ\r\n\r\n- Ship it\r\n",
            "- Ship it\r\n- New\r\n",
        ),
    ];
    for (theirs, with_new) in shapes {
        let w = World::bare_bones();
        w.write(FILE, theirs);
        w.sh("h install").has("adopted");
        assert_eq!(w.notes("next"), ["Ship it"], "{theirs}");
        w.sh("h next New; h ask 'Open?'; for n in $(seq 10); do c n$n; done; h finalize --status mine --topic mine; c after").lacks("moved");
        let file = w
            .file()
            .has(with_new)
            .times("handoff:begin", 1)
            .times("handoff:state", 1)
            .has("after");
        keeps(theirs, &file);
        assert_eq!(
            (w.notes("next"), w.notes("question")),
            (vec!["Ship it".into(), "New".into()], vec!["Open?".into()]),
            "{file}"
        );
        assert!(!theirs.contains('\r') || !file.replace("\r\n", "").contains('\n'));
        w.is_clean();
    }
}

#[test]
fn encodings_are_kept_and_other_bytes_are_left_alone() {
    let w = World::new();
    let utf16 = |text: &str| {
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>()
    };
    for bytes in [
        "\u{feff}# Né\r\n\r\n## Next\r\n- Ship\r\n".into(),
        utf16("\u{feff}# Né\r\n\r\n## Next\r\n- Ship\r\n"),
    ] {
        w.write(FILE, &bytes);
        w.sh("h next New");
        assert_eq!(w.notes("next"), ["Ship", "New"]);
        assert!(std::fs::read(w.at(FILE)).unwrap().starts_with(&bytes[..10]));
    }
    w.write(FILE, "# Old Mac\r\r## Next\r- Ship\r");
    w.exits(2, "h next more").has("CR alone");
    w.write(FILE, b"caf\xe9");
    w.exits(2, "c work; h next more")
        .has("not UTF-8 or UTF-16 text");
    assert_eq!(std::fs::read(w.at(FILE)).unwrap(), b"caf\xe9");
}

#[test]
fn an_agents_rewrite_is_announced_once_and_can_be_undone() {
    let w = World::new();
    w.sh("c work; h ask 'Cache?'; h next step");
    w.write(FILE, "# Mine now\n\n## Next steps\n- Other\n");
    let said = w
        .sh("c more")
        .has("2 open notes left the file: \"Cache?\", \"step\"");
    w.sh("c again").lacks("left the file");
    assert_eq!(w.subjects(), ["work", "more", "again"]);
    let undo = w.sh(said
        .lines()
        .find_map(|line| line.split("to undo: ").nth(1))
        .unwrap());
    assert_eq!(w.notes("question"), ["Cache?"]);
    w.sh(undo.split("to undo: ").nth(1).unwrap());
    assert_eq!(w.notes("next"), ["Other"]);
}

#[test]
fn words_inside_blocks_and_broken_markers_cost_nothing() {
    let w = World::new();
    w.sh("c work; h ask 'Cache?'");
    w.edit(
        FILE,
        "<!-- handoff:end commits -->",
        "- typed inside\n<!-- handoff:end commits -->",
    );
    w.edit(FILE, "version: 1\n", "version: 1\ntyped in the state\n");
    w.sh("c more")
        .has("moved text typed inside the commits block");
    w.file()
        .has("<!-- handoff:end commits -->\n\n- typed inside\n")
        .has("typed in the state\n\n<!-- handoff:state");
    for marker in [
        "<!-- handoff:end changes -->\n",
        "<!-- handoff:begin commits -->\n",
    ] {
        w.edit(FILE, marker, "");
        w.exits(1, "h check").has("unpaired-marker");
        w.sh("c mend").has("put back a deleted block marker");
        w.file()
            .times(marker, 1)
            .times("` work", 1)
            .times("Git State", 1);
    }
    w.edit(FILE, "| 1 | Cache? |  |  |\n", "");
    w.sh("h").has("1 open note left the file: \"Cache?\"");
}

#[test]
fn install_offers_an_existing_handoff() {
    let w = World::bare_bones();
    w.write("docs/HANDOFF.md", "# Ours\n");
    w.exits(1, "h install")
        .has("git config handoff.path docs/HANDOFF.md");
    assert!(!w.at("memory").exists());
    w.sh("git config handoff.path docs/HANDOFF.md; h install")
        .has("adopted docs/HANDOFF.md");
}

#[test]
fn hooks_never_write_a_tracked_file() {
    let w = World::bare_bones();
    w.write(FILE, "# Ours\n\n## Open questions\n- Cache?\n");
    w.sh("c track; git branch old; h install");
    w.sh("c one; c two; git switch -q old; git switch -q main")
        .times("is tracked", 1)
        .has("Q1 is open");
    assert_eq!(w.subjects(), ["one", "two"]);
    w.is_clean();
    w.sh("h next step");
    w.file().has("step").lacks("handoff:");
    w.sh("h finalize --commit; git show --stat")
        .has("memory/HANDOFF.md");
    w.is_clean();
    let text = w.file().has("handoff:begin snapshot");
    w.write(
        FILE,
        format!("<<<<<<< ours\n{text}=======\n>>>>>>> theirs\n"),
    );
    w.exits(1, "h next more").has("conflict markers");
    w.sh("git checkout -q .; h install --untrack; git commit -qm untrack; c private; git ls-files memory")
        .has("memory/handoffs/handoff-")
        .lacks("HANDOFF.md\n");
    w.is_clean();
    w.file().has("Cache?").has("` private");
    w.exits(1, "h doctor").has("is tracked on old");
}

#[test]
fn a_file_that_cannot_be_ignored_is_not_created_by_a_hook() {
    let w = World::bare_bones();
    w.sh("echo '!*.md' > .gitignore; c ignore; h install; c work")
        .has("cannot be made to ignore");
    w.is_clean();
}
