//! Keeps a reader's copy fresh, as far as the user's settings ask for it.

use super::{auto, pull};
use crate::workspace::{Notice, Workspace};

/// Pulls for `handoff.sync`, and starts a fetch for `handoff.autoSync`. Neither keeps a reader waiting long, or fails.
pub fn before_reading(workspace: &Workspace) {
    pull::before_reading(workspace);
    if auto::fetch_if_old(workspace).unwrap_or(false) {
        workspace.notify(Notice::Other(
            "fetching the team's notes in the background".to_owned(),
        ));
    }
}
