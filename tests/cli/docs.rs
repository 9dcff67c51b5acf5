//! The docs say what the binary does.

use crate::world::{Expect, World};

fn page(name: &str) -> String {
    std::fs::read_to_string(format!("{}/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn the_readmes_session_runs_and_prints_what_it_shows() {
    let w = World::bare_bones();
    w.sh("h install; mkdir src; seq 30 > src/card.tsx; git add -A");
    let varying = regex::Regex::new(r"\d{4}-\d\d-\d\d[ -][\d:-]+|\b[0-9a-f]{7}\b").unwrap();
    let steady = |text: &str| varying.replace_all(text, "…").into_owned();
    let readme = page("README.md");
    let block = |language: &str| {
        readme
            .split(&format!("```{language}\n"))
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap()
    };
    for turn in format!("\n{}", block("console")).split("\n$ ").skip(1) {
        let (command, shown) = turn.split_once('\n').unwrap_or((turn, ""));
        shown
            .lines()
            .filter(|line| *line != "…")
            .fold(steady(&w.sh(command)), |said, line| said.has(&steady(line)));
        if command.starts_with("git push") {
            block("markdown")
                .lines()
                .fold(steady(&w.file()), |file, line| file.has(&steady(line)));
        }
    }
}

#[test]
fn the_command_reference_is_the_parsers() {
    assert!(
        World::empty().sh("h generate markdown") == page("docs/commands.md"),
        "run: git handoff generate markdown > docs/commands.md"
    );
}

#[test]
fn every_rule_and_template_variable_is_documented() {
    let rules = regex::Regex::new(r#"Rule \{\s+name: "([a-z-]+)""#).unwrap();
    let source = page("src/check/rules.rs");
    assert_eq!(
        rules
            .captures_iter(&source)
            .map(|rule| page("docs/checks.md").has(&format!("`{}`", &rule[1])))
            .count(),
        14
    );
    let data = World::new().json("h show --json");
    data.as_object()
        .unwrap()
        .keys()
        .fold(page("docs/formats.md"), |docs, key| {
            docs.has(&format!("`{key}`"))
        });
}
