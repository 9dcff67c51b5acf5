//! The docs say what the binary does.

use crate::expect::{Expect, steady};
use crate::world::World;
fn page(name: &str) -> String {
    std::fs::read_to_string(format!("{}/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Returns the README's first code block in a language.
fn readme_block(language: &str) -> String {
    let readme = page("README.md");
    let (_, rest) = readme.split_once(&format!("```{language}\n")).unwrap();
    let (block, _) = rest.split_once("```").unwrap();
    block.to_owned()
}

#[track_caller]
fn shows(actual: &str, excerpt: &str) {
    let actual = steady(actual);
    for line in steady(excerpt).lines().filter(|line| *line != "…") {
        actual.as_str().has(line);
    }
}

#[test]
fn the_readmes_session_prints_what_it_shows() {
    let w = World::bare_bones();
    w.sh("h install; mkdir src; seq 30 > src/card.tsx; git add -A");
    let session = format!("\n{}", readme_block("console"));
    for turn in session.split("\n$ ").skip(1) {
        let (command, shown) = turn.split_once('\n').unwrap_or((turn, ""));
        // A terminal shows both streams.
        shows(&w.out(&format!("{command} 2>&1")), shown);
    }
}

#[test]
fn the_readmes_ordinary_day_runs_as_typed() {
    let w = World::new();
    w.sh(&readme_block("sh"));
    w.out("h resume")
        .has("Next step: Fix src/card.tsx:18")
        .has("Fast");
}

#[test]
fn the_command_reference_is_the_parsers() {
    assert!(
        World::empty().out("h generate markdown") == page("docs/commands.md"),
        "run: git handoff generate markdown > docs/commands.md"
    );
}

#[test]
fn every_rule_is_documented() {
    let rule = regex::Regex::new(r#"Rule \{\s+name: "([a-z-]+)""#).unwrap();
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
