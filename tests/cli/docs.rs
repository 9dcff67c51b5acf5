//! The docs say what the binary does.

use std::path::{Path, PathBuf};

use regex::Regex;

use crate::expect::{Expect, steady};
use crate::world::{FILE, World};

fn in_checkout(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

fn page(name: &str) -> String {
    std::fs::read_to_string(in_checkout(name)).unwrap()
}

/// Returns a text's code blocks in a language.
fn blocks<'a>(text: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = text.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

/// A command in a `console` block, with the lines below it.
struct Turn {
    command: String,
    shown: Vec<String>,
}

fn turns(text: &str) -> Vec<Turn> {
    let mut turns: Vec<Turn> = Vec::new();
    for line in blocks(text, "console")
        .iter()
        .flat_map(|block| block.lines())
    {
        match (line.strip_prefix("$ "), turns.last_mut()) {
            (Some(command), _) => turns.push(Turn {
                command: command.to_owned(),
                shown: Vec::new(),
            }),
            (None, Some(turn)) if line.starts_with('>') && turn.shown.is_empty() => {
                turn.command
                    .extend(["\n", line.get(2..).unwrap_or_default()]);
            }
            (None, Some(turn)) => turn.shown.push(line.to_owned()),
            (None, None) => panic!("no command above {line}"),
        }
    }
    turns
}

/// Runs the commands in one shell on a terminal of 80 columns, and returns what each printed.
fn play(w: &World, turns: &[Turn]) -> Vec<String> {
    const END: &str = "<end of turn>";
    let commands = turns
        .iter()
        .map(|turn| format!("{}\necho '{END}'\n", turn.command));
    w.write("../session", String::from_iter(commands));
    let screen = w.on_a_terminal(80, "stty rows 40; sh ~/session");
    let mut printed: Vec<_> = screen
        .split(&format!("{END}\n"))
        .map(str::to_owned)
        .collect();
    assert_eq!(printed.pop().as_deref(), Some(""), "{screen}");
    printed
}

/// Takes out what differs between runs: colours, ids, times, and the ages that a slow machine adds.
fn comparable(text: &str) -> String {
    let age = Regex::new(r"\b(just now|now|\d+m|\d+ minutes? ago)\b *").unwrap();
    let plain = anstream::adapter::strip_str(text).to_string();
    // An id that starts with a digit would pass for the time of the date before it.
    let id = Regex::new(r"\b[0-9a-f]{7}\b|\b[0-9a-f]{5}\.md").unwrap();
    age.replace_all(&steady(&id.replace_all(&plain, "…")), "now ")
        .into_owned()
}

/// Every command must print just the lines below it. A line of `…` stands for any number of others.
#[track_caller]
fn prints_what_it_shows(w: &World, text: &str) {
    let turns = turns(text);
    let mut faults = String::new();
    for (turn, printed) in turns.iter().zip(play(w, &turns)) {
        let pattern = turn.shown.iter().map(|line| match line.as_str() {
            "…" => "(?:.*\n)*".to_owned(),
            line => regex::escape(&comparable(line)) + "\n",
        });
        let whole = Regex::new(&format!("^{}$", String::from_iter(pattern))).unwrap();
        let printed = comparable(&printed);
        let has_failed = printed.lines().any(|line| line.starts_with("error:"));
        if has_failed || !whole.is_match(&printed) {
            faults.push_str(&format!("$ {}\n{printed}\n", turn.command));
        }
    }
    assert!(faults.is_empty(), "these print something else:\n{faults}");
}

fn anns_machine() -> World {
    let w = World::empty();
    w.sh("git config --global user.name Ann; git config --global user.email ann@example.com");
    w
}

#[test]
fn the_guide_prints_what_it_shows() {
    let w = anns_machine();
    prints_what_it_shows(&w, &page("docs/guide.md"));
    w.wait_for_background();
}

#[test]
fn the_readmes_session_prints_what_it_shows() {
    let w = World::bare_bones();
    w.sh("h install; echo api > api; git add -A");
    prints_what_it_shows(&w, &page("README.md"));
}

#[test]
fn the_readmes_ordinary_day_runs_as_typed() {
    let w = World::new();
    w.sh(blocks(&page("README.md"), "sh")[1]);
    w.out("h resume").has("Fix src/card.tsx:18").has("Fast");
    assert_eq!(w.json("h show --json")["finalized"], true);
}

/// Compares a generated file with the one in the checkout, or writes it for `docs/regenerate`.
#[track_caller]
fn is_current(name: &str, generated: &str) {
    if std::env::var_os("HANDOFF_REGENERATE").is_some() {
        std::fs::write(in_checkout(name), generated).unwrap();
    }
    let ids = Regex::new("[0-9a-f]{16}").unwrap();
    let steady = |text: &str| ids.replace_all(&comparable(text), "").into_owned();
    assert!(
        steady(generated) == steady(&page(name)),
        "{name} is out of date; run docs/regenerate\n{generated}"
    );
}

/// Follows the guide as far as the command that starts with these words, and returns what that prints.
fn follow_the_guide(w: &World, last: &str) -> String {
    let mut turns = turns(&page("docs/guide.md"));
    let at = turns.iter().position(|turn| turn.command.starts_with(last));
    turns.truncate(at.unwrap() + 1);
    play(w, &turns).pop().unwrap()
}

#[test]
fn generated_picture() {
    let printed = follow_the_guide(&anns_machine(), "git handoff resume");
    let screen = format!("\x1b[1m$ git handoff resume\x1b[0m\n{}", printed.trim_end());
    let picture = anstyle_svg::Term::new().min_width_px(700);
    is_current("docs/terminal.svg", &picture.render_svg(&screen));
}

#[test]
fn generated_example() {
    let w = anns_machine();
    follow_the_guide(&w, "git handoff finalize");
    is_current("docs/example.md", &w.cd("practice/shop").read(FILE));
}

#[test]
fn generated_command_reference() {
    is_current(
        "docs/commands.md",
        &World::empty().out("h generate markdown"),
    );
}

/// Returns the anchor that a forge gives each heading.
fn anchors(text: &str) -> Vec<String> {
    let titles = text.lines().filter_map(|line| line.strip_prefix('#'));
    let anchor = |title: &str| {
        let mut words = title.trim_start_matches('#').trim().to_lowercase();
        words.retain(|c| c.is_alphanumeric() || " -_".contains(c));
        words.replace(' ', "-")
    };
    titles.map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let link = Regex::new(r"\]\(([^):#$]*)(?:#([^)]+))?\)").unwrap();
    let mut broken = Vec::new();
    for folder in ["", "docs"].map(in_checkout) {
        for file in folder
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            if file.extension().is_none_or(|ending| ending != "md") {
                continue;
            }
            for found in link.captures_iter(&std::fs::read_to_string(&file).unwrap()) {
                let target = match &found[1] {
                    "" => file.clone(),
                    name => folder.join(name),
                };
                let has_anchor = |text: String| {
                    let anchor = found.get(2).map(|anchor| anchor.as_str().to_owned());
                    anchor.is_none_or(|anchor| anchors(&text).contains(&anchor))
                };
                if !std::fs::read_to_string(target).is_ok_and(has_anchor) {
                    broken.push(format!("{}: {}", file.display(), &found[0]));
                }
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn every_rule_is_documented() {
    let rule = Regex::new(r#"Rule \{\s+name: "([a-z-]+)""#).unwrap();
    let source = page("src/check/rules.rs");
    let rules: Vec<_> = rule.captures_iter(&source).collect();
    assert_eq!(rules.len(), 15);
    for rule in rules {
        page("docs/checks.md").has(&format!("`{}`", &rule[1]));
    }
}

#[test]
fn every_template_variable_is_documented() {
    let data = World::new().json("h show --json");
    for key in data.as_object().unwrap().keys() {
        page("docs/formats.md").has(&format!("`{key}`"));
    }
}
