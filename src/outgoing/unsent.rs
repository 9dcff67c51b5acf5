//! What a handoff that has been shared holds, and the team still lacks.

use std::collections::HashSet;

use super::{Audience, sort_notes};
use crate::document::Document;
use crate::handoffs::shared::Shared;
use crate::handoffs::{Handoff, HandoffCopy};
use crate::model::{Id, Note};
use crate::store::BranchDir;
use crate::workspace::Workspace;

/// Tells whether a handoff has been shared, and every remote's version differs from it in more than finished notes.
fn is_ahead(dir: &BranchDir, ours: &Document) -> bool {
    let versions = |document: &Document| -> HashSet<Id> {
        let unfinished = document
            .notes()
            .filter(|note| note.is_open() || note.kind.is_single());
        let passages = document.passages().map(|passage| passage.words);
        unfinished.map(Note::wording).chain(passages).collect()
    };
    let shared = Shared::all(dir);
    let ours = versions(ours);
    !shared.is_empty()
        && dir.withheld().is_none()
        && shared
            .into_iter()
            .all(|shared| versions(&Document::parse(shared.text)) != ours)
}

/// Tells whether a push would bring the team any news of a handoff that has been shared.
pub fn has_news(workspace: &Workspace, handoff: &Handoff) -> bool {
    let dir = workspace.dir_of(&handoff.state);
    if !is_ahead(&dir, &handoff.document) {
        return false;
    }
    // History that cannot be read is reported elsewhere.
    let sorted = Audience::of_the_branch(workspace, handoff).and_then(|audience| {
        sort_notes(
            &workspace.repo,
            &handoff.document,
            &handoff.state,
            &audience,
            workspace.settings.language,
        )
    });
    sorted.is_ok_and(|sorted| is_ahead(&dir, &sorted.going))
}

/// Returns a line for each answer or change that the team lacks, with the command that sends it.
pub fn describe_unsent(workspace: &Workspace, handoff: &Handoff) -> Vec<String> {
    let mut lines = Vec::new();
    if has_news(workspace, handoff) {
        lines.push("changes to this handoff — git handoff push".to_owned());
    }
    for dir in workspace.store.guest_dirs() {
        // `list` shows a copy that cannot be read.
        if let Some(branch) = dir.info().and_then(|info| info.branch)
            && let Ok(Some(copy)) = HandoffCopy::latest_on(&dir)
            && (Shared::all(&dir).is_empty() || is_ahead(&dir, &copy.document))
        {
            lines.push(format!(
                "what you wrote on {branch} — git handoff push --branch {}",
                shell_words::quote(&branch)
            ));
        }
    }
    lines
}
