//! Who last changed each line of a file.

use std::collections::HashMap;

use anyhow::Result;

use super::repo::Repo;
use crate::model::{ObjectId, RepoPath, Stamp};

impl Repo {
    /// Returns the author and time of each committed line of a file in the work tree, by line number.
    /// A line from before the cut of a shallow clone has none.
    pub fn blame(&self, path: &RepoPath) -> Result<HashMap<usize, Stamp>> {
        let output = self
            .git(&["blame", "--line-porcelain", "--"])
            .paths([path])
            .bytes()?;
        let edges = self.shallow_edges();
        let mut stamps = HashMap::new();
        let mut header = None;
        let mut stamp = Stamp::default();
        let mut number = 0;
        for line in String::from_utf8_lossy(&output).split('\n') {
            let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
            // Each line's entry opens with its commit, which is all zeros if there is none yet.
            let is_committed = *header.get_or_insert_with(|| {
                ObjectId::parse(word).is_some_and(|commit| !edges.contains(&commit))
            });
            if line.starts_with('\t') {
                number += 1;
                if is_committed {
                    stamps.insert(number, std::mem::take(&mut stamp));
                }
                header = None;
            } else if word == "author" {
                stamp.author = Some(rest.to_owned());
            } else if word == "author-time" {
                stamp.at = rest.parse().ok();
            }
        }
        Ok(stamps)
    }
}
