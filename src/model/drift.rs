//! How the notes and the code have come apart.

use serde::Serialize;

use super::{Id, ObjectId, Stamp, Time};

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
    /// A later commit seems to have done a step.
    Done,
    /// The base has changed files that the branch changes or cites.
    Base,
    Merged,
    /// Another branch or work tree changes the same lines, or the same files.
    Overlap,
}

impl DriftKind {
    /// Tells whether it is about other work than the branch's own.
    pub fn is_of_others(self) -> bool {
        matches!(
            self,
            DriftKind::Base | DriftKind::Merged | DriftKind::Overlap
        )
    }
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

/// What drift was measured from.
#[derive(Clone, Debug, Default, PartialEq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Baseline {
    /// The moment at which the notes were last written.
    Writing,
    /// The last commit of a tracked file.
    LastCommit(ObjectId),
    /// The moment at which the tool came across the file. Nothing is known of the time before.
    FirstSight(Time),
    /// Nothing was measured.
    #[default]
    None,
}

/// A handoff held against the code. No drift means something only together with a baseline.
#[derive(Default)]
pub struct Measurement {
    /// Who last wrote the notes, and when.
    pub written: Stamp,
    pub baseline: Baseline,
    /// The cited files and lines that were looked for.
    pub places_checked: usize,
    /// Those that could not be: nothing is recorded of how they were.
    pub places_unchecked: usize,
    /// Those that were made after the status.
    pub commits_since_status: usize,
    /// The steps that a commit seems to have done.
    pub may_be_done: Vec<Id>,
    pub drift: Vec<Drift>,
}
