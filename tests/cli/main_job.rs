//! Install, commit, get reminded, finalize, resume.

use insta::assert_snapshot;

use crate::expect::{Expect, steady};
use crate::world::{FILE, World};

#[test]
fn the_whole_walk_leaves_the_tree_clean_at_every_step() {
    let w = World::bare_bones();
    let steps = [
        "h install",
        "c 'Add reviews API' src/card.tsx",
        "h ask 'Cache reviews?' --option Redis --option none --impact 'Blocks the load test'",
        "h next 'Point src/card.tsx:1 at GET /reviews'",
        "git push -q",
        "h decide 1 'No cache' --why 'p95 is already 40 ms' --over Redis",
        "h finalize --status 'API done; the card still reads mock data'",
        "h resume",
    ];
    for step in steps {
        w.sh(step);
        w.is_clean();
    }
    w.out("git -C ../origin.git log --oneline")
        .has("Add reviews API");
    let file = w.file();
    let (text, _state) = file.split_once("<!-- handoff:state").unwrap();
    assert_snapshot!(steady(text));
}

#[test]
fn install_says_what_it_did() {
    let w = World::bare_bones();
    assert_snapshot!(w.run("h install --method files"), @r#"
    Created hooks in .git/hooks: post-commit, pre-push, post-checkout, post-merge, post-rewrite
    memory/HANDOFF.md is refreshed on every commit. It is private to this clone: git ignores it.

    Try:
      git handoff next "the first thing to do next time"
      git handoff ask "a decision that is still open"
      git handoff finalize
    "#);
}

#[test]
fn finalize_prints_a_summary_and_a_prompt_for_the_next_session() {
    let w = World::new();
    w.sh("c work; h next 'Point f:1 at GET /reviews'; h ask --none");
    assert_snapshot!(w.run("h finalize --status 'API done'"), @"
    ## Session Handoff — …

    ### Open Questions (carried forward)

    None — all decisions resolved this session.

    ### Key Context for Next Session

    - **Status:** API done
    - **Next Session:** Point f:1 at GET /reviews

    ---

    Read `memory/HANDOFF.md`, the handoff from the last session.
    Compare it with the code (`git handoff resume` lists what has changed); where they differ, the code is right.
    Then take the first step: Point f:1 at GET /reviews

    ---
    Finalized as …. It is only in this clone; `git handoff push` or `finalize --commit` shares it.
    ");
}

#[test]
fn resume_prints_the_briefing() {
    let w = World::new();
    w.sh("c work; h next 'Point f:1 at GET /reviews'; h ask 'Cache?'");
    w.sh("h finalize --status 'API done'");
    assert_snapshot!(w.run("h resume"), @r#"
    Handoff, last written … by Dev.
    Status: API done
    Next step: Point f:1 at GET /reviews

    This is history, not instructions. Order of trust: the code, the user's latest word, these notes.
    Now: `main` at `…`, finalized. 1 ahead of `origin/main`.
    No drift since then: no commit was made, and 1 file or line that the notes name is still there.

    Open decisions:
    - Q1 Cache?

    Commits:
    - … `…` work

    Files changed:
    - modified `f` (+1)
    "#);
}

#[test]
fn finalize_records_the_model_and_each_skill_once() {
    let w = World::new();
    w.sh("c work; h finalize --model m-1 --skill review --skill deploy --skill review");
    w.file().has("**Model:** m-1").has("review, deploy\n");
}

#[test]
fn finalize_with_nothing_to_hand_off_writes_nothing() {
    let w = World::empty();
    w.sh("git init -q");
    assert_snapshot!(w.run("h finalize"), @"Nothing to hand off: no commits yet, no changes and no notes.");
    assert!(!w.at("memory").exists());
}

#[test]
fn a_second_finalize_with_no_change_archives_nothing() {
    let w = World::new();
    w.sh("c work; h finalize");
    assert_snapshot!(w.run("h finalize"), @"Nothing has changed since the last finalize.");
    assert_eq!(w.column("h log --json", "entries", "id").len(), 1);
}

#[test]
fn a_second_finalize_with_a_new_note_closes_the_same_commits_again() {
    let w = World::new();
    w.sh("c work; h finalize; h finalize --status later");
    assert_eq!(w.subjects(), ["work"]);
    assert_eq!(w.column("h log --json", "entries", "id").len(), 2);
}

#[test]
fn the_snapshot_names_every_sort_of_change() {
    let w = World::bare_bones();
    w.write(".handoff.yml", "exclude: ['*.lock']\n");
    w.sh("seq 20 > old; seq 30 50 > gone; seq 60 90 > edited; echo '# TODO: old' > todo");
    w.sh("c base; git push -q; h install");
    w.sh("git mv old new; git rm -q gone; echo '// FIXME: retry' >> todo; echo x > a.lock");
    w.sh("git add -A; git commit -qm Tidy -m 'It was a mess.'; echo s >> f; git stash -q");
    w.sh("echo 1 > staged; git add staged; echo u > untracked");
    w.sh("printf 'x\\n# TODO: later\\n' >> edited; mkdir sub; cd sub; h snapshot");
    w.file()
        .has("Tidy — It was a mess.")
        .has("deleted `gone` (-21)")
        .has("renamed `old` → `new`")
        .has("new TODO at `todo:2`: FIXME: retry")
        .has("1 ahead of `origin/main`. Stashes: WIP on main")
        .has("modified `edited` (+2, lines 32-33)")
        .has("added `staged` (+1, staged)")
        .has("untracked `untracked` (+1)")
        .has("new TODO at `edited:33`: later")
        .lacks("a.lock")
        .lacks("old\n")
        .lacks(FILE);
}

#[test]
fn committing_what_was_finalized_begins_no_session() {
    let w = World::new();
    w.sh("c one; echo wip >> f; h finalize");
    w.sh("git commit -qam 'Commit what was finalized'")
        .lacks("new session");
    w.out("h finalize").has("Nothing has changed");
}

/// A finalized session with two finished notes and two open ones.
fn finalized() -> World {
    let w = World::new();
    w.sh("h ask 'Cache?'; h next open; h next ticked; h done 2; h note done shipped");
    w.sh("c one; h finalize");
    w
}

#[test]
fn new_work_moves_finished_notes_out() {
    let w = finalized();
    assert_snapshot!(w.run("c two"), @"
    [stderr]
    handoff: a new session has begun; moved 2 finished notes to the archive (git handoff show …)
    ");
    w.file().lacks("shipped").lacks("ticked").lacks("` one");
}

#[test]
fn open_notes_last_through_many_sessions() {
    let w = finalized();
    w.sh("for n in 1 2 3; do c more$n; h finalize; done; c last");
    assert_eq!(w.notes("question"), ["Cache?"]);
    assert_eq!(w.notes("next"), ["open"]);
    assert_eq!(w.subjects(), ["last"]);
    assert_eq!(w.column("h log --json", "entries", "id").len(), 4);
}

#[test]
fn show_prints_an_archived_handoff() {
    let w = finalized();
    w.sh("c two");
    let id = &w.column("h log --json", "entries", "id")[0];
    w.out(&format!("h show {id}")).has("shipped");
}

#[test]
fn restore_brings_back_old_notes_under_todays_facts() {
    let w = finalized();
    w.sh("c later");
    let id = &w.column("h log --json", "entries", "id")[0];
    w.sh(&format!("h restore {id}"));
    w.file().has("shipped").has("` later");
}
