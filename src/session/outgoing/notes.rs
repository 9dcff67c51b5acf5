//! Which notes go. All do, but for one that only repeats the message of a commit which stays here.

use std::collections::HashSet;

use anyhow::Result;

use super::Audience;
use crate::check::trailers;
use crate::document::Document;
use crate::git::Repo;
use crate::model::{Key, Keys, Note, State};
use crate::secrets;
use crate::session::Handoff;
use crate::session::writer::keys_offered_by;

/// Returns the notes that nobody typed, and whose commit the audience is not given.
pub fn that_stay(repo: &Repo, handoff: &Handoff, audience: &Audience) -> Result<Vec<Note>> {
    let theirs: HashSet<_> = audience.has.iter().flat_map(Document::ids).collect();
    let mut doubtful = handoff.state.notes_from_messages(handoff.document.notes());
    doubtful.retain(|note| note.ids().all(|id| !theirs.contains(&id)));
    if doubtful.is_empty() || audience.gets_every_note {
        return Ok(Vec::new());
    }
    let told: HashSet<_> = audience
        .commits
        .iter()
        .flat_map(|commit| trailers::notes(&secrets::mask_generated(&commit.message)))
        .map(|note| note.id_by_words())
        .collect();
    let mut staying = Vec::new();
    for note in doubtful {
        if !told.contains(&note.id_by_words()) && !is_from_old_history(repo, note, audience)? {
            staying.push(note.clone());
        }
    }
    Ok(staying)
}

/// The audience's list of commits has a limit, and a note may stay open for longer.
fn is_from_old_history(repo: &Repo, note: &Note, audience: &Audience) -> Result<bool> {
    let abbreviated = note
        .record
        .as_ref()
        .and_then(|record| record.commit.as_deref());
    let (Some(abbreviated), Some(tip)) = (abbreviated, &audience.tip) else {
        return Ok(false);
    };
    if !abbreviated.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(false);
    }
    let asked = repo.git(&["merge-base", "--is-ancestor", abbreviated, tip.as_str()]);
    Ok(asked.output()?.status.success())
}

/// Returns those keys of taken notes that stand for words which the audience can read anyway.
pub fn taken(state: &State, going: &Document, audience: &Audience) -> Result<Keys> {
    if state.taken.is_empty() {
        return Ok(Keys::default());
    }
    let mut known: HashSet<Key> = audience.commits.iter().flat_map(keys_offered_by).collect();
    known.extend(going.notes().flat_map(|note| [note.key(), note.id().key()]));
    for document in &audience.has {
        known.extend(
            document
                .state()?
                .into_iter()
                .flat_map(|state| state.taken.0),
        );
    }
    Ok(state
        .taken
        .0
        .iter()
        .copied()
        .filter(|key| known.contains(key))
        .collect())
}
