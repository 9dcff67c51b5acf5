//! Merges two handoffs item by item against their common version.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Document, Passage};
use crate::model::{Key, Kind, Language, Note};

#[derive(Debug, Default)]
pub struct Merged {
    /// Notes for the caller to number and add.
    pub incoming: Vec<Note>,
    /// Notes of ours that the other side closed.
    pub closed: Vec<Note>,
}

fn by_key(document: &Document) -> HashMap<Key, &Note> {
    document.notes().map(|note| (note.key(), note)).collect()
}

/// Brings into `ours` what `theirs` did since `base`. `our_closed` and `their_closed` name what each
/// side closed by command, and stand in for the base where that does not know a note.
pub fn merge(
    ours: &mut Document,
    base: &Document,
    theirs: &Document,
    [our_closed, their_closed]: [&HashSet<Key>; 2],
    language: Language,
) -> Merged {
    let before = ours.clone();
    let (in_base, in_ours, in_theirs) = (by_key(base), by_key(&before), by_key(theirs));
    let mut merged = Merged::default();
    let (mut removed, mut ticked, mut seen) = (HashSet::new(), HashSet::new(), HashSet::new());
    let conflict = |text: &str| Note::new(Kind::Conflict, language.fill("both_edited", &[&text]));
    let is_single = |note: &Note| matches!(note.kind, Kind::Topic | Kind::Status);
    let same_words = |one: &Note, other: &Note| one.full_text() == other.full_text();

    for note in theirs
        .notes()
        .filter(|note| !is_single(note) && seen.insert(note.key()))
    {
        match (in_ours.get(&note.key()), in_base.get(&note.key())) {
            (None, None) if !our_closed.contains(&note.key()) => {
                // Two rewordings of one numbered note are both kept, and flagged.
                let twin = |other: &&Note| {
                    other.kind != Kind::Next && other.id().is_some() && other.id() == note.id()
                };
                let gone = |old: &Note| {
                    !in_ours.contains_key(&old.key()) && !in_theirs.contains_key(&old.key())
                };
                if base.of(note.kind).find(twin).is_some_and(gone)
                    && before.of(note.kind).any(|other| twin(&other))
                {
                    merged.incoming.push(conflict(&note.text));
                }
                merged.incoming.push(note.clone());
            }
            // We closed it; words that they added meanwhile are not dropped in silence.
            (None, Some(old)) if !same_words(note, old) => {
                merged.incoming.push(conflict(&note.full_text()))
            }
            (None, _) => {}
            (Some(held), old)
                if held.says_the_same(note) || old.is_some_and(|old| old.says_the_same(note)) => {}
            (Some(held), old)
                if old.is_some_and(|old| same_words(old, held)) && !same_words(held, note)
                    || same_words(held, note) && !note.done && !held.done =>
            {
                removed.insert(note.key());
                merged.incoming.push(Note {
                    number: held.number,
                    done: held.done || note.done,
                    ..note.clone()
                });
            }
            (Some(held), old) => {
                if !same_words(held, note) && !old.is_some_and(|old| same_words(old, note)) {
                    merged.incoming.push(conflict(&note.full_text()));
                }
                ticked.extend(note.done.then(|| note.key()));
            }
        }
    }
    for note in before
        .notes()
        .filter(|note| !is_single(note) && !in_theirs.contains_key(&note.key()))
    {
        let old = in_base.get(&note.key());
        if old.is_some() || their_closed.contains(&note.key()) {
            merged.incoming.extend(
                old.filter(|old| !same_words(old, note))
                    .map(|_| conflict(&note.full_text())),
            );
            removed.insert(note.key());
            merged.closed.push(note.clone());
        }
    }
    ours.tick(|entry| ticked.contains(&entry.note.key()));
    ours.remove(|entry| removed.contains(&entry.note.key()), language);

    for kind in [Kind::Topic, Kind::Status] {
        let [old, held, new] = [base, &before, theirs].map(|document| document.of(kind).next());
        let [old_key, held_key] = [old, held].map(|note| note.map(Note::key));
        match new.filter(|new| ![old_key, held_key].contains(&Some(new.key()))) {
            Some(new) if held.is_none() || held_key == old_key => ours.set(new, |_| true, language),
            Some(new) => merged.incoming.push(conflict(&format!(
                "{}: {}",
                language.heading(kind),
                new.text
            ))),
            None => {}
        }
        let more = theirs.of(kind).skip(1).filter(|note| {
            !in_base.contains_key(&note.key()) && !in_ours.contains_key(&note.key())
        });
        ours.add(&more.cloned().collect::<Vec<_>>(), false, language);
    }
    merged.incoming.extend(
        merge_passages(ours, base, theirs)
            .iter()
            .map(|heading| conflict(heading)),
    );
    merged
}

/// Returns the headings under which both sides rewrote the same passage.
fn merge_passages(ours: &mut Document, base: &Document, theirs: &Document) -> Vec<String> {
    let key = |passage: &Passage| Key::of(&passage.text);
    let [in_base, in_ours, in_theirs] = [base, &*ours, theirs]
        .map(|document| document.passages.iter().map(key).collect::<HashSet<_>>());
    let mut added: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for passage in theirs
        .passages
        .iter()
        .filter(|passage| !in_base.contains(&key(passage)) && !in_ours.contains(&key(passage)))
    {
        added.entry(&passage.heading).or_default().push(passage);
    }
    let rewritten = base
        .passages
        .iter()
        .filter(|old| !in_ours.contains(&key(old)) && !in_theirs.contains(&key(old)));
    let rewritten: HashSet<_> = rewritten.map(|old| &old.heading).collect();
    let conflicts = added
        .iter()
        .filter(|(heading, _)| rewritten.contains(*heading));
    let conflicts = conflicts
        .map(|(_, passages)| crate::model::text::one_line(&passages[0].text, 80))
        .collect();
    ours.remove_passages(|held| in_base.contains(&key(held)) && !in_theirs.contains(&key(held)));
    added
        .values()
        .for_each(|passages| ours.add_passages(passages));
    conflicts
}
