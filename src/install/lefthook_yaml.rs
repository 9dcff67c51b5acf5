//! Our entries in lefthook's YAML, spliced line by line so that comments and order stay, and removal is exact.

use serde_yaml::Value;

use crate::model::{GitHook, text, yaml};

/// Ends each line of ours.
pub const MARK: &str = " # git handoff";

/// The name of our script for every hook.
pub const SCRIPT: &str = "handoff.sh";

/// Returns `None` for text that is not YAML.
pub fn parse(yaml: &str) -> Option<Value> {
    yaml::parse(yaml).ok()
}

/// Tells whether a hook runs our script.
pub fn lists_us(yaml: &str, hook: GitHook) -> bool {
    parse(yaml).is_some_and(|config| !config[hook.name()]["scripts"][SCRIPT].is_null())
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

/// Joins lines as the original was: with its line ending, and a final one only if it had one.
fn rejoin(lines: &[String], original: &str) -> String {
    let newline = text::newline_of(original);
    lines.join(newline)
        + if !lines.is_empty() && (original.is_empty() || original.ends_with('\n')) {
            newline
        } else {
            ""
        }
}

/// Adds our script under `hook.scripts`, creating the keys that are missing.
pub fn with_entry(yaml: &str, hook: GitHook) -> String {
    let mut lines: Vec<_> = yaml.lines().map(str::to_owned).collect();
    let mut missing = &[hook.name(), "scripts", SCRIPT][..];
    let mut mapping = Mapping {
        lines: 0..lines.len(),
        indent: 0,
    };
    let mut at = lines.len();
    while let [key, rest @ ..] = missing
        && let Some(inner) = mapping.under(key, &lines)
    {
        at = inner.lines.start;
        mapping = inner;
        missing = rest;
    }

    let line = |level: usize, text: &str| {
        format!("{}{text}{MARK}", " ".repeat(mapping.indent + 2 * level))
    };
    let mut added: Vec<_> = missing
        .iter()
        .enumerate()
        .map(|(level, key)| line(level, &format!("{key}:")))
        .collect();
    added.push(line(missing.len(), "runner: sh"));
    // Without this, lefthook gives a script a terminal in place of the ref list.
    if hook == GitHook::PrePush {
        added.push(line(missing.len(), "use_stdin: true"));
    }
    lines.splice(at..at, added);
    rejoin(&lines, yaml)
}

/// Where a block mapping stands.
struct Mapping {
    lines: std::ops::Range<usize>,
    indent: usize,
}

impl Mapping {
    /// Returns the mapping under one of this one's keys.
    fn under(&self, key: &str, lines: &[String]) -> Option<Mapping> {
        let names_key = |line: &str| {
            indent(line) == self.indent
                && line
                    .split_once(':')
                    .is_some_and(|(name, _)| name.trim().trim_matches(['"', '\'']) == key)
        };
        let start = self.lines.clone().find(|index| names_key(&lines[*index]))? + 1;
        let ends_it =
            |index: &usize| is_content(&lines[*index]) && indent(&lines[*index]) <= self.indent;
        let end = (start..self.lines.end)
            .find(ends_it)
            .unwrap_or(self.lines.end);
        let first = lines[start..end].iter().find(|line| is_content(line));
        Some(Mapping {
            lines: start..end,
            indent: first.map_or(self.indent + 2, |line| indent(line)),
        })
    }
}

/// Removes our lines, keeping a key of ours under which someone has since put theirs.
pub fn without_entries(yaml: &str) -> String {
    let (mut kept, mut below): (Vec<String>, usize) = (Vec::new(), 0);
    for line in yaml.lines().rev() {
        match line.strip_suffix(MARK) {
            Some(ours) if below <= indent(ours) => continue,
            ours => kept.push(ours.unwrap_or(line).to_owned()),
        }
        below = if is_content(line) {
            indent(line)
        } else {
            below
        };
    }
    kept.reverse();
    rejoin(&kept, yaml)
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    #[test]
    fn entries_go_in_and_come_out_leaving_every_byte() {
        let configs = [
            "",
            "# ours\npre-commit:\n  commands: {}",
            "pre-push: # slow\r\n    # keep\r\n    commands:\r\n        test:\r\n            run: make\r\ncolors: false\r\n",
            "pre-push:\n  scripts:\n    theirs.sh:\n      runner: sh\n\npost-commit:\n",
        ];
        for config in configs {
            let installed = GitHook::VARIANTS
                .iter()
                .fold(config.to_owned(), |yaml, hook| with_entry(&yaml, *hook));
            assert!(
                GitHook::VARIANTS
                    .iter()
                    .all(|hook| lists_us(&installed, *hook)),
                "{installed}"
            );
            assert_eq!(without_entries(&installed), config);
        }
    }

    #[test]
    fn a_key_of_ours_stays_while_it_holds_theirs() {
        let yaml = with_entry("", GitHook::PostMerge) + "  commands:\n    a: {run: b}\n";
        assert_eq!(
            without_entries(&yaml),
            "post-merge:\n  commands:\n    a: {run: b}\n"
        );
    }
}
