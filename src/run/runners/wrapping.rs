//! Takes a test runner's lines out of what another program has wrapped them in.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::lines;

const MAX_PREFIXES: usize = 1000;

/// How turbo, pnpm, lerna, yarn, concurrently and docker compose name the package that a line is from.
static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:\[[A-Za-z0-9_@/.#: -]{1,60}\]:?|[A-Za-z0-9_@/.#-]+(?:[: ][a-z][a-z0-9:_-]*)?:|[A-Za-z0-9_.-]+ +\|)(?: |$)")
        .expect("the pattern is fixed, and tested")
});

/// One line of `go test -json`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GoEvent {
    #[serde(rename = "Action")]
    _action: String,
    #[serde(default)]
    package: String,
    #[serde(default)]
    output: String,
}

/// A runner's own line, and the package that it is from, if that is known.
pub struct Unwrapped<'a> {
    pub package: Cow<'a, str>,
    pub line: Cow<'a, str>,
    /// The package is all that tells its tests apart, and packages' lines are mixed.
    pub is_of_one_file: bool,
}

/// The prefixes that have been seen.
#[derive(Default)]
pub struct Wrapping {
    known: HashSet<String>,
    /// What the line before started with, if that could be one.
    last: String,
}

/// Runners start lines of their own like that too.
fn is_a_runners_own(prefix: &str) -> bool {
    let word = prefix.trim_matches(['[', ']', ':', ' ']).to_lowercase();
    ["error", "exception", "warning"]
        .iter()
        .any(|end| word.ends_with(end))
        || ["fail", "info", "warn", "panic", "note"].contains(&word.as_str())
}

impl Wrapping {
    /// A prefix counts once it has started two lines in a row, or one that names a failing test.
    pub fn unwrap<'a>(&mut self, line: &'a str) -> Unwrapped<'a> {
        let found = PREFIX.find(line).map_or("", |found| found.as_str());
        let (prefix, rest) = (found.trim_end(), &line[found.len()..]);
        let is_repeated = std::mem::replace(&mut self.last, prefix.to_owned()) == prefix;
        if !prefix.is_empty()
            && self.known.len() < MAX_PREFIXES
            && !is_a_runners_own(prefix)
            && (is_repeated || lines::failure(rest.trim()).is_some())
        {
            self.known.insert(prefix.to_owned());
        }
        let (prefix, line) = if self.known.contains(prefix) {
            (prefix, rest)
        } else {
            ("", line)
        };
        match line
            .starts_with('{')
            .then(|| serde_json::from_str::<GoEvent>(line))
        {
            Some(Ok(event)) => Unwrapped {
                package: event.package.into(),
                line: event.output.into(),
                is_of_one_file: true,
            },
            _ => Unwrapped {
                package: prefix.into(),
                line: line.into(),
                is_of_one_file: false,
            },
        }
    }
}
