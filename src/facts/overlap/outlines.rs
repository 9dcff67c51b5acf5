//! What each other branch changes, kept from run to run so that many branches cost little more than a few.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::edits::Edit;
use crate::facts::own_work::{self, Span};
use crate::facts::project::Project;
use crate::model::{Key, Keys, ObjectId};

const CACHE: &str = "branches.json";

/// What a commit has beyond the base. All of it can be worked out again.
///
/// An outline from before the base gained commits lists too much and never too little. It is made anew before it is
/// used to say anything. If the base loses commits, all are thrown away.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Outline {
    /// Stands for the base that it was made with.
    pub base: Key,
    /// `None` if the branch is no piece of work on that base.
    pub fork: Option<ObjectId>,
    pub commits: Keys,
    /// The changed files, each by its old path.
    pub paths: Keys,
    /// Those that have been compared.
    pub edits: BTreeMap<Key, Edit>,
    pub has_landed: Option<bool>,
}

/// The outlines by commit.
pub type Outlines = BTreeMap<String, Outline>;

#[derive(Default, Serialize, Deserialize)]
struct Kept {
    bases: Vec<ObjectId>,
    outlines: Outlines,
}

/// Returns those of earlier runs.
pub fn kept(project: Project<'_>, bases: &[ObjectId]) -> Outlines {
    let kept: Kept = project.store.cached(CACHE);
    let is_still_there = |old| {
        bases
            .iter()
            .any(|base| project.repo.is_ancestor(old, base).unwrap_or(false))
    };
    match kept.bases.iter().all(is_still_there) {
        true => kept.outlines,
        false => Outlines::new(),
    }
}

/// Keeps them for the next run.
pub fn keep(project: Project<'_>, bases: Vec<ObjectId>, outlines: Outlines) {
    project.store.keep_cached(CACHE, &Kept { bases, outlines });
}

/// Returns the key by which an outline knows a commit.
pub fn key_of(commit: &ObjectId) -> Key {
    Key::of(commit.as_str())
}

impl Outline {
    /// Reads a branch.
    pub fn of(project: Project<'_>, tip: &ObjectId, bases: &[ObjectId], base: Key) -> Result<Self> {
        let Some(span) = Span::of(project.repo, tip, bases)? else {
            return Ok(Self {
                base,
                ..Self::default()
            });
        };
        let files = own_work::committed(project, &span.fork, tip)?;
        Ok(Self {
            base,
            commits: span
                .commits
                .iter()
                .map(|commit| key_of(&commit.id))
                .collect(),
            paths: files.keys().map(|path| Key::of(path.as_bytes())).collect(),
            fork: Some(span.fork),
            ..Self::default()
        })
    }
}
