//! What a push is asked to do.

use std::time::Duration;

use crate::git::Verify;

/// What to push, and where.
pub struct PushOptions<'a> {
    /// `None` is where `git push` goes.
    pub remote: Option<&'a str>,
    pub with_work: bool,
    /// For a push that carries work. Notes alone never run the project's hooks.
    pub verify: Verify,
    pub occasion: Occasion,
    /// For each call to the remote.
    pub deadline: Option<Duration>,
}

/// Why a push is made.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    Asked,
    /// `--dry-run`: everything is checked, and nothing is sent.
    Trial,
    /// `handoff.sync`, whose messages may go unread.
    Automatic,
}
