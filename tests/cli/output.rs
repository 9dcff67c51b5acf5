//! Colour, pipes, help and the trace.

use crate::expect::Expect;
use crate::world::World;

#[test]
fn output_is_plain_off_a_terminal() {
    let w = World::new();
    w.sh("h; h -h").lacks("\x1b");
}

#[test]
fn colour_can_be_forced() {
    let w = World::new();
    w.out("CLICOLOR_FORCE=1 h").has("\x1b[1m");
}

#[test]
fn help_leads_with_an_ordinary_day() {
    let help = World::empty().out("h -h");
    let commands = help
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    assert_eq!(
        Vec::from_iter(commands.take(6)),
        ["resume", "next", "ask", "decide", "done", "finalize"]
    );
    help.in_order(&["An ordinary day:", "Set up:", "Examples:"]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let w = World::new();
    w.sh("h generate bash | true; h show | true").is_silent();
}

#[test]
fn the_man_page_is_roff() {
    World::empty().out("h generate man").has(".TH git-handoff");
}

#[test]
fn the_trace_shows_git_calls_on_stderr() {
    let w = World::new();
    let traced = w.sh("GIT_HANDOFF_TRACE=1 GIT_HANDOFF_READER=git h show");
    let traced = traced.stderr_has("trace: git status");
    traced.stdout.lacks("trace:");
}

#[test]
fn the_trace_goes_to_a_file_that_is_named() {
    let w = World::new();
    w.sh("c one");
    w.sh("export GIT_HANDOFF_TRACE=~/trace GIT_HANDOFF_READER=git; c two")
        .is_silent();
    w.read("../trace").has("trace: git status");
}

#[test]
fn the_trace_says_why_gix_stood_back() {
    let w = World::empty();
    w.sh("git init -q; c first; git config core.fsmonitor true-ish");
    w.sh("GIT_HANDOFF_TRACE=1 h").stderr_has("gix");
}

#[test]
fn the_trace_hides_a_password() {
    let w = World::new();
    w.sh("h next step");
    w.run("GIT_HANDOFF_TRACE=1 h push nowhere://me:hunter22@example.invalid/r")
        .stderr_has("trace: git")
        .lacks("hunter22");
}
