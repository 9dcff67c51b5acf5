//! Records in the team's settings that the team syncs. Each member still turns that on for themselves.

use anyhow::Result;

use super::plan::Plan;
use crate::config;
use crate::model::{FileEdit, text};
use crate::store::files;
use crate::workspace::Workspace;

pub(super) const LINE: &str =
    "team_syncs: true # each clone opts in with: git handoff install --sync";

/// Plans to add the line, or to put it in the place of one that says otherwise.
pub fn plan(workspace: &Workspace, plan: &mut Plan) -> Result<()> {
    if workspace.settings.team_syncs {
        return Ok(());
    }
    let path = workspace.repo.root.join(config::FILE_NAME);
    let (before, encoding) = match plan.planned(&path) {
        Some(planned) => files::decode(&path, planned)?,
        None => files::read_text(&path, config::MAX_BYTES)?.unwrap_or_default(),
    };
    let newline = text::newline_of(&before);
    let kept = before
        .lines()
        .filter(|line| !line.starts_with("team_syncs:"));
    let after: String = kept
        .chain([LINE])
        .flat_map(|line| [line, newline])
        .collect();
    plan.edit(FileEdit::write(path, encoding.encode(&after)));
    Ok(())
}
