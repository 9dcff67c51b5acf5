//! `status --short`, and the manual's lines that put it in a prompt.

use crate::expect::Expect;
use crate::world::{FILE, World};

/// A step that would run, expand or recolour if a prompt took it for anything but text.
const STEP: &str = r"$(touch ran) `touch ran` %F{red} \u $HOME [a](red)";

fn with_an_odd_step() -> World {
    let w = World::new();
    w.sh(&format!("h next '{STEP}'"));
    w
}

/// Returns the manual's code block that opens with this comment.
fn snippet(comment: &str) -> &'static str {
    let manual = include_str!("../../docs/in-flight.md");
    let block = manual
        .split("```")
        .find(|block| block.contains(comment))
        .unwrap();
    block.split_once('\n').unwrap().1
}

fn tools() -> String {
    std::env::var("HANDOFF_TEST_TOOLS").expect("`.ci/run` installs the tools")
}

#[test]
fn the_line_says_what_is_open_and_nothing_is_written() {
    let w = World::new();
    w.sh("h next Ship; h ask 'Cache?'; h run -- test -f no || true; mkdir sub");
    let listing = "ls -lR --full-time .git/handoff memory";
    let before = w.out(listing);
    assert_eq!(
        w.out("cd sub; h status --short"),
        "tests failed, 1 question. Next: Ship\n"
    );
    assert_eq!(w.out(listing), before);
}

#[test]
fn the_line_follows_an_edit_and_a_switch_that_no_hook_saw() {
    let w = World::new();
    w.sh("git branch other; h next Ship");
    w.edit(FILE, "[ ] Ship", "[ ] Ship it twice");
    assert_eq!(w.out("h status --short"), "Next: Ship it twice\n");
    w.sh("GIT_HANDOFF=0 git switch -q other; h status --short")
        .is_silent();
}

#[test]
fn with_nothing_to_say_it_prints_nothing() {
    World::new().sh("h status --short; echo 'remind: [' >.handoff.yml; touch memory/HANDOFF.md; h --short; cd; h status --short").is_silent();
    World::bare_bones().sh("h status --short").is_silent();
}

#[test]
fn a_note_stays_text_in_bash() {
    let w = with_an_odd_step();
    w.write("../.bashrc", snippet("# ~/.bashrc"));
    w.sh("echo exit | bash -i").stderr_has(STEP);
    assert!(!w.at("ran").exists());
}

#[test]
fn claude_codes_status_line_is_a_command_that_ignores_its_input() {
    let w = with_an_odd_step();
    let settings: serde_json::Value = serde_json::from_str(snippet("statusLine")).unwrap();
    let command = settings["statusLine"]["command"].as_str().unwrap();
    w.out(&format!("echo '{{}}' | {command}")).has(STEP);
}

#[test]
#[ignore = "needs zsh"]
fn a_note_stays_text_in_zsh() {
    let w = with_an_odd_step();
    w.write(
        "../.zshrc",
        format!("setopt prompt_subst\n{}", snippet("# ~/.zshrc")),
    );
    w.sh("echo exit | zsh -i").stderr_has(STEP);
    assert!(!w.at("ran").exists());
}

#[test]
#[ignore = "needs starship"]
fn a_note_stays_text_in_starship() {
    let w = with_an_odd_step();
    w.write(
        "../.config/starship.toml",
        format!("command_timeout = 20000\n{}", snippet("starship.toml")),
    );
    w.write(
        "../.bashrc",
        format!("eval \"$({}/shells/bin/starship init bash)\"", tools()),
    );
    // starship escapes a dollar sign as `\$`, which bash shows as `#` to root.
    let prompt = w.sh("echo exit | bash -i").stderr;
    prompt.replace('#', "$").has(STEP);
    assert!(!w.at("ran").exists());
}
