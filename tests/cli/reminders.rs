//! What the hooks say, and when they stop a push.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::World;

#[test]
fn an_unfilled_section_is_mentioned_once() {
    let w = World::new();
    assert_snapshot!(w.run("c one"), @r#"
    [stderr]
    handoff: Open Decisions is not filled in — git handoff ask "…", or ask --none
    "#);
    w.sh("c two").is_silent();
}

#[test]
fn a_new_question_is_mentioned_once() {
    let w = World::new();
    w.sh("c one; h ask 'Cache?'");
    assert_snapshot!(w.run("c two"), @r#"
    [stderr]
    handoff: Q1 is open: Cache? — git handoff decide 1 "…" --why "…"
    "#);
    w.sh("c three").is_silent();
}

#[test]
fn always_reminds_at_each_commit() {
    let w = World::new();
    w.sh("h ask 'Cache?'; git config handoff.remind always");
    w.sh("c one; c two").stderr.times("Q1 is open", 2);
}

#[test]
fn reminders_take_turns() {
    let w = World::new();
    w.sh("h ask 'Cache?'; h ask 'Shard?'; git config handoff.remind always");
    w.sh("c one; c two; c three")
        .stderr
        .in_order(&["Q1", "Q2", "Q1"]);
}

#[test]
fn a_repeated_push_says_one_line() {
    let w = World::new();
    w.sh("h ask 'Cache?'; h ask 'Shard?'; c one; git push -q; c two");
    assert_snapshot!(w.run("git push -q"), @"
    [stderr]
    handoff: 2 decisions are still open — this session is not finalized
    ");
}

#[test]
fn a_push_lists_the_questions_again_when_they_have_changed() {
    let w = World::new();
    w.sh("h ask 'Cache?'; c one; git push -q; h ask 'Shard?'; c two");
    w.run("git push -q").stderr_has("Q2 is open: Shard?");
}

#[test]
fn a_small_fix_gets_one_reminder_in_all() {
    let w = World::new();
    w.sh("git switch -qc fix; c typo; git push -q origin fix")
        .stderr
        .times("handoff:", 1);
}

#[test]
fn never_reminds_at_none() {
    let w = World::new();
    w.sh("h ask 'Cache?'; git config handoff.remind never");
    w.sh("c one").is_silent();
    w.file().has("` one");
}

#[test]
fn the_variable_turns_the_hooks_off() {
    let w = World::new();
    w.sh("GIT_HANDOFF=0 c unseen").is_silent();
    w.file().lacks("unseen");
}

#[test]
fn a_push_is_warned_on_stderr() {
    let w = World::new();
    w.sh("h ask 'Cache?'; c work");
    assert_snapshot!(w.run("git push -q"), @"
    [stderr]
    handoff: Q1 is open: Cache?
    handoff: this session is not finalized — git handoff finalize
    ");
}

#[test]
fn pre_push_off_says_nothing() {
    let w = World::new();
    w.write(".handoff.yml", "pre_push: off\n");
    w.sh("h ask 'Cache?'; c work");
    w.sh("git push -q").is_silent();
    w.out("git -C ../origin.git log --oneline").has("work");
}

/// Checked under each hook manager too.
pub fn block_refuses_until_finalized(w: &World) {
    w.sh("git config handoff.prePush block; c unfinished");
    w.exits(1, "git push -q origin main")
        .either_has("git handoff finalize")
        .either_has("ask --none");
    w.sh("h finalize");
    w.exits(1, "git push -q origin main")
        .either_has("Open Decisions is not filled in")
        .lacks("is not finalized");
    w.sh("h ask --none; git push -q origin main");
}

/// Checked under each hook manager too.
pub fn block_lets_other_refs_through(w: &World) {
    w.sh("git config handoff.prePush block; git branch side; c new; git tag v1 HEAD~");
    w.sh("git push -q origin v1; git push -q origin side; git push -q origin :side");
    w.exits(1, "git push -q origin HEAD")
        .either_has("push refused");
}

#[test]
fn block_stops_an_unfinished_session() {
    block_refuses_until_finalized(&World::new());
}

#[test]
fn block_stops_only_this_branch() {
    block_lets_other_refs_through(&World::new());
}

#[test]
fn small_fixes_are_reminded_once_a_day_and_three_commits_in_any_case() {
    let w = World::new();
    w.sh("c one; git worktree add -qb fix ../fix");
    w.cd("fix")
        .sh("c first; git push -q origin fix; c second")
        .is_silent();
    w.sh("c third").stderr_has("not filled in");
    w.sh("c fourth").is_silent();
}
