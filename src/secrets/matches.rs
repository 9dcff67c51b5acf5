//! What each detector reports.

use std::ops::Range;

/// A stretch of text that one of the detectors takes for a credential.
pub(super) struct Match {
    pub what: &'static str,
    pub span: Range<usize>,
    pub certainty: Certainty,
}

/// How sure a detector is, from less to more.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Certainty {
    Suspect,
    Finding,
}
