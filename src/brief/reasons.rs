//! The lasting memory and the earlier reasons that a brief carries.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use crate::check::citations;
use crate::facts::stale_paths;
use crate::git::is_safe_path;
use crate::handoffs::Handoff;
use crate::lasting;
use crate::model::text::count;
use crate::model::{Kind, Note, RepoPath};
use crate::render::brief::Recalled;
use crate::render::notes;
use crate::secrets;
use crate::why::recall::{Bearing, Work};
use crate::workspace::Workspace;

const MAX_REASONS: usize = 5;

/// Returns every remembered correction, and the best few reasons that bear on the work and are not in the handoff.
pub fn recall(workspace: &Workspace, handoff: &Handoff) -> Recalled {
    let mut memory = lasting::in_force(workspace);
    let corrections: Vec<_> = memory
        .extract_if(.., |lasting| lasting.note.kind == Kind::Correction)
        .map(|lasting| lasting.note)
        .collect();
    // `why` says what keeps the history from being read.
    let mut bearings = bearing_on(workspace, handoff).unwrap_or_default();
    let shown: HashSet<_> = handoff
        .document
        .notes()
        .chain(&corrections)
        .map(Note::id_by_words)
        .collect();
    bearings.retain(|bearing| !shown.contains(&bearing.reason.note.id_by_words()));

    let masked = |line: String| secrets::mask(&line).into_owned();
    let mut reasons: Vec<_> = bearings
        .iter()
        .take(MAX_REASONS)
        .map(|bearing| masked(bearing.line(str::to_owned)))
        .collect();
    if bearings.len() > MAX_REASONS {
        reasons.push(format!(
            "`git handoff why` shows {}.",
            count(bearings.len() - MAX_REASONS, "more reason")
        ));
    }
    let texts: Vec<_> = corrections.iter().map(Note::full_text).collect();
    let gone = stale_paths::cited_by(&workspace.repo, texts.iter().map(String::as_str))
        .unwrap_or_default();
    let describe = |note: &Note| match stale_paths::first_in(&note.full_text(), &gone) {
        Some(path) => format!("{} ({path} is gone)", notes::plain(note)),
        None => notes::plain(note),
    };
    Recalled {
        corrections: corrections.iter().map(describe).map(masked).collect(),
        reasons,
        lasting: memory.len(),
    }
}

fn bearing_on(workspace: &Workspace, handoff: &Handoff) -> Result<Vec<Bearing>> {
    let steps = handoff
        .document
        .open(Kind::Next)
        .filter(|step| step.home().is_none());
    let cited = steps.flat_map(|step| {
        let anchors = handoff
            .state
            .anchors
            .iter()
            .filter(|anchor| anchor.note == step.key());
        let as_written = citations::find(&step.full_text())
            .into_iter()
            .map(|cited| cited.path);
        anchors.map(|anchor| anchor.path.clone()).chain(as_written)
    });
    let paths: BTreeSet<_> = cited.map(RepoPath::new).filter(is_safe_path).collect();
    Work::of(
        workspace.project(),
        &handoff.snapshot.head,
        handoff.scan.as_deref(),
    )?
    .including(paths)
    .reasons_at_hand(workspace)
}
