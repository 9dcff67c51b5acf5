//! Reads the files at the top of a work tree that show which tools a project uses.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use ignore::gitignore::GitignoreBuilder;
use serde_json::Value;

use crate::store::files;

const MAX_BYTES: u64 = 1 << 20;

/// A file at the top that lists what some tool is to leave out.
#[derive(Clone, Copy, PartialEq)]
pub struct List {
    pub name: &'static str,
    /// Its patterns all start at the top, and its tool also takes the git directory.
    pub is_for_an_image: bool,
}

impl List {
    pub const GIT: Self = Self::like_gits(".gitignore");
    pub const NPM: Self = Self::like_gits(".npmignore");
    pub const PRETTIER: Self = Self::like_gits(".prettierignore");
    pub const DOCKER: Self = Self::for_an_image(".dockerignore");
    pub const DOCKERFILES_OWN: Self = Self::for_an_image("Dockerfile.dockerignore");
    pub const PODMAN: Self = Self::for_an_image(".containerignore");

    const fn like_gits(name: &'static str) -> Self {
        Self {
            name,
            is_for_an_image: false,
        }
    }

    const fn for_an_image(name: &'static str) -> Self {
        Self {
            name,
            is_for_an_image: true,
        }
    }
}

impl std::fmt::Display for List {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

/// The top of a work tree, each file read once. One that is missing or malformed shows no tool, which could not
/// read it either.
pub struct Tree<'a> {
    pub root: &'a Path,
    names: Vec<String>,
    texts: RefCell<HashMap<String, Option<Rc<str>>>>,
    parsed: RefCell<HashMap<String, Rc<Value>>>,
}

impl<'a> Tree<'a> {
    /// Lists the folder.
    pub fn new(root: &'a Path) -> Self {
        Self {
            root,
            names: files::names_in(root),
            texts: RefCell::default(),
            parsed: RefCell::default(),
        }
    }

    /// Tells whether the top has an entry of this name.
    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|held| held == name)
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
    pub fn lists(&self, list: List, path: &str) -> bool {
        let Some(text) = self.text(list.name) else {
            return false;
        };
        if !list.is_for_an_image {
            return matches(text.lines(), path);
        }
        let patterns = text.lines().map(str::trim);
        let patterns = patterns.filter(|line| !matches!(*line, "" | "."));
        matches(patterns.map(from_the_top), path)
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
    let mut rules = GitignoreBuilder::new("");
    for pattern in patterns {
        // A malformed pattern matches nothing, as in git.
        let _ = rules.add_line(None, pattern.as_ref());
    }
    rules
        .build()
        .is_ok_and(|rules| rules.matched_path_or_any_parents(path, false).is_ignore())
}
