//! Tells the commits of `finalize --commit` from a session's work.
//!
//! Their subject is the project's to choose, and anyone may use the same one, so it proves nothing alone.

use super::project::Project;
use crate::config::DEFAULT_COMMIT_SUBJECT;
use crate::model::{Commit, Key};

const TRAILER: &str = "Git-Handoff: ";

/// Returns the message for the commit of a finalized handoff.
pub fn message(subject: &str, id: Key) -> String {
    format!("{subject}\n\n{TRAILER}{id}")
}

/// Tells whether a commit says that it records a handoff, and changes nothing else.
pub fn is_ours(project: Project<'_>, commit: &Commit) -> bool {
    let has_trailer = commit.message.lines().any(|line| line.starts_with(TRAILER));
    let claims_to_be = has_trailer || commit.subject().starts_with(DEFAULT_COMMIT_SUBJECT);
    claims_to_be && changes_only_our_files(project, commit)
}

/// Tells whether a commit is known to change the tool's own files and no code.
/// One whose trees cannot be read, as in a partial clone, is not, and so stays in view.
pub fn changes_only_our_files(project: Project<'_>, commit: &Commit) -> bool {
    let Ok(deltas) = project.repo.changes_of(commit) else {
        return false;
    };
    !deltas.is_empty() && deltas.iter().all(|delta| project.owns(&delta.path))
}
