//! The id that each branch carries in git's configuration. Git renames and deletes it with the branch.

use std::collections::HashMap;

use anyhow::Result;

use super::repo::Repo;
use crate::model::{GitConfig, Id};

/// The ids under each branch's name. `git branch -M` can leave several, and `-c` gives two branches the same.
pub struct Marks(HashMap<String, Vec<Id>>);

impl Marks {
    /// Picks them out of a configuration.
    pub fn new(config: &GitConfig) -> Self {
        let mut marks: HashMap<_, Vec<_>> = HashMap::new();
        for (key, value) in config.entries() {
            if let Some(branch) = Self::branch_of(key)
                && let Ok(id) = value.parse()
            {
                marks.entry(branch.to_owned()).or_default().push(id);
            }
        }
        Self(marks)
    }

    /// Returns the branch that a key of the configuration marks, if it is such a key.
    fn branch_of(key: &str) -> Option<&str> {
        key.strip_prefix("branch.")?.strip_suffix(".handoff-id")
    }

    /// Returns a branch's ids.
    pub fn of(&self, branch: &str) -> &[Id] {
        self.0.get(branch).map_or(&[], Vec::as_slice)
    }

    /// Returns the names under which each id stands.
    pub fn by_id(&self) -> HashMap<Id, Vec<&str>> {
        let mut names: HashMap<_, Vec<_>> = HashMap::new();
        for (branch, ids) in &self.0 {
            for id in ids {
                names.entry(*id).or_default().push(branch.as_str());
            }
        }
        names
    }
}

fn key(branch: &str) -> String {
    format!("branch.{branch}.handoff-id")
}

impl Repo {
    /// Reads the marks as they are now. `config` has them as they were when this run began.
    pub fn current_marks(&self) -> Result<Marks> {
        Ok(Marks::new(&self.local_config()?))
    }

    /// Makes this a branch's only id.
    pub fn mark(&self, branch: &str, id: Id) -> Result<()> {
        self.git(&[
            "config",
            "--local",
            "--replace-all",
            &key(branch),
            &id.to_string(),
        ])
        .run()
    }

    /// Takes every branch's id away.
    pub fn remove_marks(&self) -> Result<()> {
        for branch in self.current_marks()?.0.keys() {
            self.git(&["config", "--local", "--unset-all", &key(branch)])
                .run()?;
        }
        Ok(())
    }
}
