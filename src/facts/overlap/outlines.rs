//! What each other branch changes, kept from run to run so that many branches cost little more than a few.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::edits::Edit;
use crate::facts::own_work::{self, Span};
use crate::facts::project::Project;
use crate::model::{Key, Keys, ObjectId};

pub const CACHE: &str = "branches.json";

/// What a commit has beyond the base. All of it can be worked out again.
///
/// A base only gains, so an outline from an older one lists too much and never too little. It is made anew before it
/// is used to say anything.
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
