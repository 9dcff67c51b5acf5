//! A handoff that git sees.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::{FILE, World};
fn tracked() -> World {
    let w = World::bare_bones();
    w.write(FILE, "# Ours\n\n## Open questions\n- Cache?\n");
    w.sh("c track; git branch old; h install");
    w
}

#[test]
fn hooks_never_write_it() {
    let w = tracked();
    w.sh("c one; c two; git switch -q old; git switch -q main");
    w.is_clean();
    assert_eq!(w.subjects(), ["one", "two"]);
}

#[test]
fn hooks_say_so_once_and_still_remind() {
    let w = tracked();
    assert_snapshot!(w.run("c one"), @r#"
    [stderr]
    handoff: memory/HANDOFF.md is tracked, so hooks leave it alone; `git handoff snapshot` refreshes it, `git handoff install --untrack` makes it private
    handoff: Q1 is open: Cache? — git handoff decide 1 "…" --why "…"
    "#);
    w.sh("c two").is_silent();
}

#[test]
fn a_note_changes_only_the_typed_text() {
    let w = tracked();
    w.sh("h next step");
    assert_snapshot!(w.file(), @"
    # Ours

    ## Open questions
    - Cache?

    ## What's Next

    1. [ ] step
    ");
}

#[test]
fn finalize_commits_the_file_itself() {
    let w = tracked();
    w.sh("h next step; h finalize --commit");
    assert_eq!(
        w.out("git show --name-only --format="),
        "memory/HANDOFF.md\n"
    );
    w.file().has("handoff:begin snapshot");
    w.is_clean();
}

#[test]
fn conflict_markers_are_refused() {
    let w = tracked();
    w.write(FILE, "<<<<<<< ours\n# Ours\n=======\n>>>>>>> theirs\n");
    assert_snapshot!(w.run("h next more"), @r#"
    [stderr]
    handoff: 1 open note left the file: "Cache?"; to undo: git handoff restore …
    error: memory/HANDOFF.md:1 has conflict markers
    hint: resolve them, then run this again
    [exit 1]
    "#);
}

#[test]
fn untrack_makes_it_private_and_commits_a_copy() {
    let w = tracked();
    w.sh("h install --untrack; git commit -qm untrack; c private");
    w.out("git ls-files memory")
        .has("memory/handoffs/handoff-")
        .lacks("HANDOFF.md\n");
    w.file().has("Cache?").has("` private");
    w.is_clean();
}

#[test]
fn doctor_names_a_branch_that_still_tracks_it() {
    let w = tracked();
    w.sh("h install --untrack; git commit -qm untrack");
    w.exits(1, "h doctor").stdout_has("is tracked on old");
}

#[test]
fn a_file_that_cannot_be_ignored_is_not_created_by_a_hook() {
    let w = World::bare_bones();
    w.sh("c '!*.md' memory/.gitignore; h install; c work")
        .stderr_has("cannot be made to ignore");
    w.is_clean();
}

#[test]
fn where_case_does_not_count_a_tracked_file_in_other_case_is_the_tracked_handoff() {
    let w = World::bare_bones();
    w.sh("git config core.ignoreCase true; c '# Notes' Memory/handoff.md");
    w.sh("h install").either_has("Memory/handoff.md is tracked");
    w.sh("c work");
    assert_eq!(w.out("ls Memory; ls | grep -ci memory"), "handoff.md\n1\n");
    w.is_clean();
}
