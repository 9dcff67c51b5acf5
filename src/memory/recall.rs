//! Picks the lasting memory for a brief.

use super::rank::{Ranking, Words};
use crate::check::citations;
use crate::handoffs::Handoff;
use crate::lasting::folder;
use crate::model::Kind;
use crate::render::brief::Recalled;
use crate::render::notes;
use crate::secrets;
use crate::workspace::Workspace;

/// Changed files that are searched for.
const MAX_FILES_IN_PLAY: usize = 200;

/// Returns the memories that still apply, those that bear on the files in play first.
pub fn recall(workspace: &Workspace, handoff: &Handoff) -> Recalled {
    let mut live = folder::load(workspace);
    live.retain(|memory| memory.retired.is_none());
    let mut ranking = Ranking::new(&files_in_play(handoff));
    for (index, memory) in live.iter().enumerate() {
        ranking.offer(&Words::of(&memory.searchable()), || index);
    }
    let mut places = vec![usize::MAX; live.len()];
    for (place, index) in ranking.best_first().into_iter().enumerate() {
        places[index] = place;
    }
    let mut ordered: Vec<_> = places.into_iter().zip(&live).collect();
    ordered.sort_by_key(|(place, _)| *place);

    let mut recalled = Recalled::default();
    for (_, memory) in ordered {
        let date = memory
            .date
            .map(|date| format!(", {date}"))
            .unwrap_or_default();
        let line = format!("{} ({}{date})", notes::plain(&memory.note), memory.kind);
        let list = if memory.note.kind == Kind::Correction {
            &mut recalled.corrections
        } else {
            &mut recalled.others
        };
        list.push(secrets::mask(&line).into_owned());
    }
    recalled
}

/// Returns, as a query, the files that the session changed or its steps name, without their endings.
fn files_in_play(handoff: &Handoff) -> String {
    let changes = handoff
        .snapshot
        .uncommitted
        .iter()
        .chain(&handoff.snapshot.changes);
    let mut paths: Vec<_> = changes
        .take(MAX_FILES_IN_PLAY)
        .map(|change| change.path.to_string())
        .collect();
    for step in handoff.document.open(Kind::Next) {
        paths.extend(
            citations::find(&step.full_text())
                .into_iter()
                .map(|cited| cited.path),
        );
    }
    let stems: Vec<_> = paths
        .iter()
        .map(|path| {
            path.rsplit_once('.')
                .map_or(path.as_str(), |(stem, _)| stem)
        })
        .collect();
    stems.join(" ")
}
