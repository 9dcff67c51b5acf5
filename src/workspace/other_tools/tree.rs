//! Reads the files at the top of a work tree that show which tools a project uses.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde_json::Value;

use crate::git::ignore_pattern;
use crate::model::RESUME_POINT;
use crate::store::files;

const MAX_BYTES: u64 = 1 << 20;

/// A file that lists what some tool is to leave out.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum List {
    Git,
    Npm,
    Prettier,
    /// Its patterns all start at the top, and its tool also takes the git directory.
    Image(String),
}

impl List {
    /// Returns its path from the top.
    pub fn name(&self) -> &str {
        match self {
            Self::Git => ".gitignore",
            Self::Npm => ".npmignore",
            Self::Prettier => ".prettierignore",
            Self::Image(name) => name,
        }
    }

    /// Returns the line that hides a private path.
    pub fn line_for(&self, path: &str) -> String {
        let line = ignore_pattern(path);
        // An image also takes the work trees inside this one. A name such as `MEMORY.md` may there be the project's own.
        let is_surely_ours =
            path.to_lowercase().contains("handoff") || path.ends_with(RESUME_POINT);
        match self {
            Self::Image(_) if is_surely_ours => format!("**{line}"),
            _ => line,
        }
    }
}

impl std::fmt::Display for List {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

/// The top of a work tree, each file read once. One that is missing or malformed shows no tool, which could not
/// read it either.
pub struct Tree<'a> {
    pub root: &'a Path,
    names: Vec<String>,
    texts: RefCell<HashMap<String, Option<Rc<str>>>>,
    parsed: RefCell<HashMap<String, Rc<Value>>>,
    image_rules: RefCell<HashMap<String, ImageRules>>,
    pub(super) recipes: OnceCell<Vec<String>>,
}

impl<'a> Tree<'a> {
    /// Lists the folder.
    pub fn new(root: &'a Path) -> Self {
        Self {
            root,
            names: files::names_in(root),
            texts: RefCell::default(),
            parsed: RefCell::default(),
            image_rules: RefCell::default(),
            recipes: OnceCell::new(),
        }
    }

    /// Tells whether the top has an entry of this name.
    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|held| held == name)
    }

    pub(super) fn names(&self) -> &[String] {
        &self.names
    }

    /// Returns the names at the top that start with one of these.
    pub(super) fn starting_with(&self, starts: &[&str]) -> Vec<&str> {
        let names = self.names.iter().map(String::as_str);
        names
            .filter(|name| starts.iter().any(|start| name.starts_with(start)))
            .collect()
    }

    pub(super) fn text(&self, path: &str) -> Option<Rc<str>> {
        let read = || {
            Some(
                files::read_text(&self.root.join(path), MAX_BYTES)
                    .ok()??
                    .0
                    .into(),
            )
        };
        let mut texts = self.texts.borrow_mut();
        texts.entry(path.to_owned()).or_insert_with(read).clone()
    }

    pub(super) fn mentions(&self, name: &str, word: &str) -> bool {
        self.has(name) && self.text(name).is_some_and(|text| text.contains(word))
    }

    fn parse(&self, name: &str, parse: fn(&str) -> Option<Value>) -> Rc<Value> {
        let read = || {
            Rc::new(
                self.text(name)
                    .and_then(|text| parse(&text))
                    .unwrap_or_default(),
            )
        };
        let mut parsed = self.parsed.borrow_mut();
        parsed.entry(name.to_owned()).or_insert_with(read).clone()
    }

    pub(super) fn json(&self, name: &str) -> Rc<Value> {
        self.parse(name, |text| serde_json::from_str(text).ok())
    }

    pub(super) fn toml(&self, name: &str) -> Rc<Value> {
        self.parse(name, |text| toml::from_str(text).ok())
    }

    /// Tells whether a list hides a path.
    pub fn lists(&self, list: &List, path: &str) -> bool {
        self.text(list.name()).is_some_and(|text| match list {
            List::Image(name) => {
                let mut known = self.image_rules.borrow_mut();
                let rules = known
                    .entry(name.clone())
                    .or_insert_with(|| ImageRules::of(&text));
                rules.hide(path)
            }
            _ => matches(text.lines(), path),
        })
    }

    /// Returns the list that takes new lines for this one. A link is followed only to another list at the top.
    pub fn file_behind(&self, list: &List) -> Option<List> {
        let file = self.root.join(list.name());
        if !file.is_symlink() {
            return Some(list.clone());
        }
        let target = dunce::canonicalize(file).ok()?;
        let name = target
            .strip_prefix(dunce::canonicalize(self.root).ok()?)
            .ok()?
            .to_str()?;
        match name {
            ".gitignore" => Some(List::Git),
            ".dockerignore" | ".containerignore" => Some(List::Image(name.to_owned())),
            _ => None,
        }
    }
}

/// The lines of a builder's list.
struct ImageRules {
    patterns: Vec<String>,
    rules: Gitignore,
}

impl ImageRules {
    fn of(list: &str) -> Self {
        let lines = list.lines().map(str::trim);
        let patterns: Vec<_> = lines
            .filter(|line| !matches!(*line, "" | "."))
            .map(from_the_top)
            .collect();
        Self {
            rules: rules_of(&patterns),
            patterns,
        }
    }

    /// Unlike in git, the last line that fits the path or any folder above it decides.
    fn hide(&self, path: &str) -> bool {
        Path::new(path)
            .ancestors()
            .filter(|place| !place.as_os_str().is_empty())
            .filter_map(|place| self.rules.matched(place, place != path).inner().copied())
            .max_by_key(|rule| {
                self.patterns
                    .iter()
                    .rposition(|line| line == rule.original())
            })
            .is_some_and(|rule| !rule.is_whitelist())
    }
}

/// Spells for `matches` a pattern that starts at the top, with or without a slash.
pub(super) fn from_the_top(pattern: &str) -> String {
    let (sign, pattern) = pattern.split_at(usize::from(pattern.starts_with('!')));
    match pattern.trim_start_matches("./").trim_start_matches('/') {
        "" | "." => format!("{sign}/*"),
        pattern => format!("{sign}/{pattern}"),
    }
}

/// Returns the texts in a list. Anything else has none.
pub(super) fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

/// Tells whether patterns in the syntax of `.gitignore` match a path, or a folder above it.
pub(super) fn matches(patterns: impl IntoIterator<Item = impl AsRef<str>>, path: &str) -> bool {
    rules_of(patterns)
        .matched_path_or_any_parents(path, false)
        .is_ignore()
}

fn rules_of(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Gitignore {
    let mut rules = GitignoreBuilder::new("");
    for pattern in patterns {
        // A malformed pattern matches nothing, as in git.
        let _ = rules.add_line(None, pattern.as_ref());
    }
    rules.build().unwrap_or_else(|_| Gitignore::empty())
}

#[cfg(test)]
mod tests {
    use super::ImageRules;

    #[test]
    fn the_last_line_that_fits_decides_for_an_image() {
        for (list, is_hidden) in [
            ("**/*.md\n!memory\n", false),
            ("!memory/HANDOFF.md\nmemory/\n", true),
            ("memory\n!**/*.md\n", false),
            ("*.md\n", false),
            ("*\r\n!src\r\n", true),
        ] {
            assert_eq!(
                ImageRules::of(list).hide("memory/HANDOFF.md"),
                is_hidden,
                "{list}"
            );
        }
    }
}
