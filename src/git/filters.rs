//! Clean and smudge filters, such as git-crypt's and git-lfs's: whether one is set up, and making it count.

use std::collections::BTreeSet;

use super::program::Git;
use super::reader::Filters;
use super::repo::Repo;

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
