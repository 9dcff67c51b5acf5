//! Takes the notes in commit messages into the handoff, each of them once.

use std::collections::HashSet;

use anyhow::Result;

use crate::check::trailers;
use crate::document::Position;
use crate::model::{Commit, Key, Note};
use crate::secrets;
use crate::session::copy::HandoffCopy;
use crate::session::draft::Draft;
use crate::store::{Ledger, Store};

/// Taken notes that are remembered, beside those of the session's own commits.
const MAX_TAKEN: usize = 200;

/// A note in a commit message.
struct Offered {
    note: Note,
    /// Names it in the ledger. A rebase or an amend keeps the author's date, and so this key.
    ledger_key: Key,
}

fn offered_by(commits: &[Commit]) -> Vec<Offered> {
    let mut offered = Vec::new();
    // Most messages have neither a trailer nor a revert's quotes, and need not be masked to find that out.
    for commit in commits
        .iter()
        .filter(|commit| commit.message.contains([':', '"']))
    {
        for note in trailers::notes(&secrets::mask_generated(&commit.message)) {
            let ledger_key = Key::of(format!("{} {}", commit.authored, note.key()));
            offered.push(Offered { note, ledger_key });
        }
    }
    offered
}

/// Returns the notes that these shelves once took from commits, and no longer have open.
fn closed_on<'a>(store: &Store, shelves: impl Iterator<Item = &'a String>) -> Result<HashSet<Key>> {
    let mut closed = HashSet::new();
    for name in shelves.collect::<HashSet<_>>() {
        let Some(HandoffCopy {
            document,
            state: Some(state),
            ..
        }) = HandoffCopy::latest_on(&store.shelf_named(name))?
        else {
            continue;
        };
        let open: HashSet<_> = document
            .notes()
            .filter(|note| !note.done)
            .map(Note::key)
            .collect();
        closed.extend(state.taken.0.into_iter().filter(|key| !open.contains(key)));
    }
    Ok(closed)
}

/// Adds the notes of these commits that have not been taken before.
pub fn take_notes(draft: &mut Draft<'_>, commits: &[Commit]) -> Result<()> {
    let offered = offered_by(commits);
    let mut taken = draft.state.taken.set();
    let fresh: Vec<_> = offered
        .iter()
        .filter(|offer| taken.insert(offer.note.key()))
        .collect();
    if fresh.is_empty() {
        return Ok(());
    }

    // After a merge, another branch may already have taken a note and closed it.
    let store = &draft.workspace.store;
    let mut ledger_keys: Vec<_> = fresh.iter().map(|offer| offer.ledger_key).collect();
    let owners = store.owners(Ledger::TakenNotes, &ledger_keys);
    let closed_elsewhere = closed_on(store, owners.values())?;
    let present = draft.document.keys();
    let mut wanted = Vec::new();
    for Offered { note, ledger_key } in fresh {
        let was_closed = owners.contains_key(ledger_key) && closed_elsewhere.contains(&note.key());
        if !was_closed && !present.contains(&note.key()) {
            wanted.push(note.clone());
        }
    }
    draft.insert(wanted, Position::Last);

    if draft.has_store {
        ledger_keys.retain(|key| !owners.contains_key(key));
        store.record(Ledger::TakenNotes, &ledger_keys, &draft.shelf.name)?;
    }
    // Keys of this session's commits always stay, or their notes would be taken again.
    draft.state.taken.keep_newest(MAX_TAKEN);
    draft
        .state
        .taken
        .add(offered.iter().map(|offer| offer.note.key()));
    Ok(())
}
