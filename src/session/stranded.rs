//! Open decisions that were left on a branch which is now merged or deleted.

use anyhow::Result;

use super::copy::HandoffCopy;
use super::handoff::Handoff;
use super::workspace::Workspace;
use crate::facts::branches;
use crate::git::Repo;
use crate::model::text::{count, one_line};
use crate::model::{Kind, Note, ObjectId};
use crate::store::Label;

#[derive(strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Fate {
    Merged,
    Deleted,
}

/// Returns a line for each such branch, with the command that fetches its notes.
pub fn describe(workspace: &Workspace, current: &Handoff) -> Result<Vec<String>> {
    let own = workspace.store.shelf(current.state.branch.as_deref());
    let mut known = current.document.keys();
    known.extend(&current.state.closed.0);
    let mut lines = Vec::new();
    for shelf in workspace.store.shelves() {
        if shelf == own {
            continue;
        }
        let Some(label) = shelf.label() else { continue };
        let Some(branch) = &label.branch else {
            continue;
        };
        // Another branch's unreadable copy is reported when that branch is checked out.
        let Ok(Some(copy)) = HandoffCopy::latest_on(&shelf) else {
            continue;
        };
        let is_left_there =
            |note: &&Note| !known.contains(&note.key()) && !label.elsewhere.contains(note.key());
        let left: Vec<_> = copy
            .document
            .open(Kind::Question)
            .filter(is_left_there)
            .collect();
        if let Some(first) = left.first()
            && let Some(fate) = fate(
                &workspace.repo,
                branch,
                &label,
                current.snapshot.head.commit.as_ref(),
            )?
        {
            lines.push(format!(
                "{} left on the {fate} branch {branch} ({}): git handoff merge {}",
                count(left.len(), "open decision"),
                one_line(&first.text, 60),
                shell_words::quote(branch)
            ));
        }
    }
    Ok(lines)
}

/// Returns `None` for a branch that is still in use.
fn fate(repo: &Repo, branch: &str, label: &Label, head: Option<&ObjectId>) -> Result<Option<Fate>> {
    if label.retired {
        return Ok(Some(Fate::Deleted));
    }
    match (repo.branch_tip(branch)?, head) {
        (None, _) if !branches::was_renamed(repo, branch)? => Ok(Some(Fate::Deleted)),
        (Some(tip), Some(head)) if branches::is_merged(repo, branch, &tip, head)? => {
            Ok(Some(Fate::Merged))
        }
        _ => Ok(None),
    }
}
