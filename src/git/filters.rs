//! Clean and smudge filters, such as git-crypt's and git-lfs's: which paths have one, and whether it is set up.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use bstr::ByteSlice;

use super::{Git, Repo, program};
use crate::model::RepoPath;

/// The name in the `filter` attribute of each path that has one.
pub type Filters = BTreeMap<RepoPath, String>;

/// Which way content passes a filter.
#[derive(Clone, Copy)]
pub enum Direction {
    /// From the work tree into git.
    Clean,
    /// From git into the work tree.
    Smudge,
}

impl Repo {
    /// Tells whether git's configuration gives a filter any command. Without one, git passes content unchanged.
    pub fn has_filter(&self, name: &str) -> bool {
        self.filter_runs(name, Direction::Clean) || self.filter_runs(name, Direction::Smudge)
    }

    /// Tells whether git stores any of these files in another encoding than they have on disk.
    pub fn any_is_reencoded(&self, paths: &[&RepoPath]) -> Result<bool> {
        Ok(!ask(
            self.git(&["check-attr", "-z", "--stdin", "working-tree-encoding"]),
            paths,
        )?
        .is_empty())
    }

    fn filter_runs(&self, name: &str, direction: Direction) -> bool {
        let command = match direction {
            Direction::Clean => "clean",
            Direction::Smudge => "smudge",
        };
        let is_set = |key| {
            self.config()
                .get(&format!("filter.{name}.{key}"))
                .is_some_and(|value| !value.is_empty())
        };
        is_set(command) || is_set("process")
    }

    /// Makes a command fail with its filters. Git would otherwise go on with the unconverted content.
    pub fn require_filters(&self, mut git: Git, filters: &Filters, direction: Direction) -> Git {
        for name in filters.values().collect::<BTreeSet<_>>() {
            if self.filter_runs(name, direction) {
                git = git.config(&format!("filter.{name}.required"), "true");
            }
        }
        git
    }
}

/// Reads the value that some paths have for the one attribute of a `check-attr -z --stdin` command.
pub(super) fn ask(check_attr: Git, paths: &[&RepoPath]) -> Result<Filters> {
    let mut filters = Filters::new();
    if paths.is_empty() {
        return Ok(filters);
    }
    let output = check_attr.input(program::path_list(paths)).bytes()?;
    let fields: Vec<_> = output.split_str("\0").collect();
    for [path, _, value] in fields.as_chunks().0 {
        let name = value.to_str_lossy();
        if !["unspecified", "unset", "set", ""].contains(&&*name) {
            filters.insert(RepoPath::new(path), name.into_owned());
        }
    }
    Ok(filters)
}
