//! Gives records to the notes of a copy that has none, as those of format version 1.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::HandoffCopy;
use super::recorder::Recorder;
use crate::document::Document;
use crate::model::{Key, STATE_VERSION, Stamp, State};
use crate::store::{BranchDir, MAX_DRAFTS, Series};
use crate::workspace::{Visibility, Workspace};

/// Names the unrecorded notes of a copy from elsewhere by their words. Who wrote them stays unknown.
pub fn record_unknown(document: &mut Document, state: &mut State) {
    record(&Recorder::default(), document, state);
}

fn record(recorder: &Recorder, document: &mut Document, state: &mut State) {
    let ticked = recorder.complete(document, &state.closings);
    state.closings.add(ticked);
    state.version = STATE_VERSION;
}

/// Reads a branch folder's latest copy in the present format. The branch folder is not changed.
pub fn latest_on(workspace: &Workspace, dir: &BranchDir) -> Result<Option<HandoffCopy>> {
    let Some(mut copy) = HandoffCopy::latest_on(dir)? else {
        return Ok(None);
    };
    let mut recorder = Recorder::default();
    if copy.is_version_1() {
        // Into a tracked file, `git pull` brings other people's notes too.
        let written = match workspace.visibility()? {
            Visibility::Tracked => committed_by(workspace)?,
            Visibility::Private | Visibility::Exposed => first_drafted(workspace, dir),
        };
        for entry in copy.document.entries() {
            if let Some(stamp) = written.get(&entry.note.key()) {
                recorder.by_line.insert(entry.line, stamp.clone());
            }
        }
    }
    match &mut copy.state {
        Some(state) => record(&recorder, &mut copy.document, state),
        None => record(&recorder, &mut copy.document, &mut State::default()),
    }
    Ok(Some(copy))
}

/// Keeps a copy of format version 1 for good, before it is written over.
pub fn keep_original(dir: &BranchDir, copy: &HandoffCopy) -> Result<()> {
    // The text still says so, also once `latest_on` has read it in the present format.
    if copy
        .document
        .state()?
        .is_some_and(|state| state.version == 1)
    {
        dir.keep_version_1(&copy.bytes())?;
    }
    Ok(())
}

/// Returns, by their words, the notes that the drafts show being written in this clone.
fn first_drafted(workspace: &Workspace, dir: &BranchDir) -> HashMap<Key, Stamp> {
    let drafts = dir.copies(Series::Drafts);
    let inherited = dir.info().unwrap_or_default().elsewhere.set();
    let mut stamps = HashMap::new();
    let mut before = HashSet::new();
    let mut received = None;
    for (index, draft) in drafts.iter().enumerate() {
        let Ok(Some(copy)) = HandoffCopy::read(&draft.path) else {
            continue;
        };
        let keys = copy.document.keys();
        // The oldest draft shows a note being written only if that note is all there ever was.
        let shows_the_writing =
            index > 0 || drafts.len() < MAX_DRAFTS && copy.state.is_some() && keys.len() == 1;
        let arrival = copy.state.and_then(|state| state.received);
        let was_pulled = arrival.is_some() && arrival != received;
        for key in keys.difference(&before) {
            if shows_the_writing && !was_pulled && !inherited.contains(key) {
                stamps.insert(
                    *key,
                    Stamp {
                        author: workspace.project().user_name(),
                        at: Some(draft.at.timestamp()),
                    },
                );
            } else {
                stamps.remove(key);
            }
        }
        before = keys;
        received = arrival;
    }
    stamps
}

/// Returns, by their words, who committed the notes of a tracked file.
fn committed_by(workspace: &Workspace) -> Result<HashMap<Key, Stamp>> {
    let mut stamps = HashMap::new();
    // A file that is only staged has no history.
    if let Some(file) = HandoffCopy::read(&workspace.file()?)?
        && let Ok(mut by_line) = workspace.repo.blame(&workspace.settings.path)
    {
        for entry in file.document.entries() {
            stamps.extend(
                by_line
                    .remove(&entry.line)
                    .map(|stamp| (entry.note.key(), stamp)),
            );
        }
    }
    Ok(stamps)
}
