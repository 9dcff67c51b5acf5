//! How the notes and the code have come apart.

use serde::Serialize;

/// The ways in which a repository can have moved on from its handoff.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DriftKind {
    Commits,
    Rewritten,
    Moved,
    Changed,
    Deleted,
    Check,
    Work,
}

/// One way in which the notes no longer match the code.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Drift {
    pub kind: DriftKind,
    pub message: String,
}

impl Drift {
    /// Makes one from its kind and a whole sentence.
    pub fn new(kind: DriftKind, message: String) -> Self {
        Self { kind, message }
    }
}
