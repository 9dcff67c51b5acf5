//! Which notes go: the branch's own, but for what only repeats the message of a commit that stays here.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::Audience;
use crate::document::Document;
use crate::git::Repo;
use crate::model::{Key, Keys, Language, Note, State};

/// A handoff's notes, sorted by whether an audience may read them.
pub struct Sorted {
    /// Its blocks and state comment are still the private ones.
    pub going: Document,
    /// Those from the messages of commits that the audience is not given.
    pub staying: Vec<Note>,
    /// Those that are another branch's, and that the audience does not have from there.
    pub inherited: Vec<Note>,
}

/// Takes out the notes and parts that nobody typed, and whose commit the audience is not given.
pub fn sort(
    repo: &Repo,
    document: &Document,
    state: &State,
    audience: &Audience,
    language: Language,
) -> Result<Sorted> {
    let theirs: HashSet<_> = audience.has.iter().flat_map(Document::ids).collect();
    let is_private = |note: &Note| {
        note.home().is_some()
            && !audience.gets_every_note
            && note
                .ids()
                .all(|id| !theirs.contains(&id) && !audience.has_inherited.contains(&id))
    };
    let mut sorted = Sorted {
        going: document.clone(),
        staying: Vec::new(),
        inherited: document
            .notes()
            .filter(|note| is_private(note))
            .cloned()
            .collect(),
    };
    sorted
        .going
        .remove(|entry| is_private(&entry.note), language);
    // The name of a home goes only to those who know it.
    let marked = audience
        .has
        .iter()
        .flat_map(Document::notes)
        .filter(|note| note.home().is_some());
    let known: HashSet<_> = marked
        .map(Note::id)
        .chain(audience.has_inherited.iter().copied())
        .collect();
    sorted
        .going
        .set_homes(|note| note.home().filter(|_| known.contains(&note.id())).cloned());
    if state.taken.is_empty() || audience.gets_every_note {
        return Ok(sorted);
    }
    let document = &sorted.going.clone();
    let mut told: HashSet<Key> = audience.offered_keys().clone();
    told.extend(
        audience
            .has
            .iter()
            .flat_map(Document::notes)
            .flat_map(Note::part_keys),
    );

    let mut old = HashSet::new();
    for note in state.notes_from_messages(document.notes()) {
        if told.contains(&note.key()) || note.ids().any(|id| theirs.contains(&id)) {
            continue;
        }
        if is_from_old_history(repo, note, audience)? {
            old.insert(note.id());
        } else {
            sorted.staying.push(note.clone());
        }
    }
    let staying: HashSet<_> = sorted.staying.iter().map(Note::id).collect();
    let taken = state.taken.set();
    let may_go = |key: Key| !taken.contains(&key) || told.contains(&key);
    let shortened: HashMap<_, _> = (document.entries().iter())
        .filter(|entry| !old.contains(&entry.note.id()) && !entry.note.part_keys().all(may_go))
        .map(|entry| (entry.line, entry.note.with_parts(may_go)))
        .collect();
    sorted.going.rewrite(shortened, language);
    sorted
        .going
        .remove(|entry| staying.contains(&entry.note.id()), language);
    Ok(sorted)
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
    let mut known: HashSet<Key> = audience.offered_keys().clone();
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
