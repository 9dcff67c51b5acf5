//! Fills a draft's blocks and state comment with the facts.

use std::collections::HashMap;

use anyhow::Result;

use crate::facts::history::CommitRange;
use crate::facts::snapshot;
use crate::model::{Operation, Snapshot, State, now};
use crate::render::{Surface, View};
use crate::session::draft::HandoffMut;

/// Gathers the facts and splices them in. Without a scan, only the state comment is written.
pub fn refresh(
    draft: &mut HandoffMut<'_>,
    commits: &Result<CommitRange>,
    before: &State,
    ended: &[Operation],
) -> Result<Snapshot> {
    let project = draft.project();
    let Some(scan) = &draft.scan else {
        draft
            .document
            .keep_generated(&draft.generated, &mut draft.state);
        draft.document.set_state(&draft.state)?;
        return Ok(snapshot::without_scan(project, &draft.head, commits));
    };
    let mut snapshot = snapshot::gather(project, scan, commits, &mut draft.state);
    snapshot
        .operation
        .take_if(|operation| ended.contains(operation));
    draft.state.head.clone_from(&draft.head.commit);
    draft.document.ensure_block();

    // The date is in the blocks, and moves only if something else did. So a run with no news writes nothing.
    let mut bodies = HashMap::new();
    if draft.state == *before {
        bodies = render(draft, &snapshot)?;
    }
    if draft.state != *before {
        draft.state.updated = Some(now());
        bodies = render(draft, &snapshot)?;
    }
    draft.document.refresh(&bodies, &draft.state)?;
    Ok(snapshot)
}

/// Renders each block's body, and records its lines in the state as generated.
fn render(draft: &mut HandoffMut<'_>, snapshot: &Snapshot) -> Result<HashMap<String, String>> {
    let view = View {
        document: &draft.document,
        state: &draft.state,
        snapshot,
        path: &draft.workspace.path,
        language: draft.language(),
        surface: Surface::Stream,
    };
    let names = draft.document.block_names();
    let bodies = draft
        .workspace
        .templates()?
        .blocks_of_a_file(&names, &view)?;
    draft.state.generated = draft.document.generated_keys(&bodies);
    Ok(bodies)
}
