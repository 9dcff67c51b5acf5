//! Merges two handoffs note by note. Notes are matched by id, and only a recorded closing closes one.

use std::collections::{HashMap, HashSet};

use super::add::Position;
use super::entry::Entry;
use super::parsed::Document;
use crate::model::Origin;
use crate::model::text::one_line;
use crate::model::{Closings, Counters, Id, Kind, Language, Note, Phrase, Record, Stamp};

/// One of the two handoffs in a merge.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub document: &'a Document,
    pub closings: &'a Closings,
}

/// A merge that brings `theirs` into `ours`.
///
/// Notes are matched by id. One that only one side has is kept, unless the other side has recorded its closing: a
/// missing note proves nothing. Our notes keep their numbers, and words that would be lost go under Conflicts.
/// Merging the same copy again changes nothing.
pub struct Merge<'a> {
    /// The last version that both had, which tells who changed a note's words. It may be empty.
    pub base: &'a Document,
    pub ours: Side<'a>,
    pub theirs: Side<'a>,
    pub language: Language,
}

/// What is to be done to our document. Our notes go by their lines.
#[derive(Default)]
struct Plan {
    records: HashMap<usize, Record>,
    ticked: HashSet<Id>,
    removed: HashSet<Id>,
    rewritten: HashMap<usize, Note>,
    incoming: Vec<Note>,
    /// Steps that they put before all those that both have.
    urgent: Vec<Note>,
    /// Words that would be lost, for the Conflicts section.
    disputed: Vec<String>,
    /// Words that one side gave a note while the other closed it.
    too_late: Vec<String>,
    /// Questions that each side settled in its own way.
    answered_twice: Vec<String>,
}

fn find<'a>(notes: &HashMap<Id, &'a Entry>, note: &Note) -> Option<&'a Entry> {
    note.ids().find_map(|id| notes.get(&id)).copied()
}

fn revised(note: &Note) -> Option<i64> {
    note.record.as_ref()?.revised
}

/// Returns one record for two copies of a note. Both sides choose the same.
fn joint_record(held: &Note, note: &Note) -> Record {
    let record = |note: &Note| {
        note.record
            .clone()
            .unwrap_or(Record::new(note.id(), Stamp::default()))
    };
    let age = |record: &Record| (record.written.at.unwrap_or(i64::MAX), record.id);
    let mut joint = std::cmp::min_by_key(record(held), record(note), age);
    joint.twins = held
        .ids()
        .chain(note.ids())
        .filter(|id| *id != joint.id)
        .collect();
    joint.twins.sort();
    joint.twins.dedup();
    joint.revised = revised(held).max(revised(note));
    if held.is(Origin::Given) || note.is(Origin::Given) {
        joint.origin = Some(Origin::Given);
    }
    // A status that was confirmed is as of the commit at which that was done.
    if held.kind == Kind::Status && revised(held) != revised(note) {
        joint.commit = record(std::cmp::max_by_key(held, note, |note| revised(note))).commit;
    }
    joint
}

/// Whose words a note is to have.
enum Wording {
    Ours,
    Theirs,
    Disputed,
}

fn whose_wording(old: Option<&Note>, held: &Note, note: &Note) -> Wording {
    if held.wording() == note.wording() {
        let only_they_moved_the_task =
            held.state != note.state && old.is_none_or(|old| old.state == held.state);
        return if only_they_moved_the_task && !held.done && !note.done {
            Wording::Theirs
        } else {
            Wording::Ours
        };
    }
    let is_unchanged = |side: &Note, other: &Note| match old {
        Some(old) => old.wording() == side.wording(),
        None => side.id() == other.id() && revised(side).is_none() && revised(other).is_some(),
    };
    if is_unchanged(note, held) {
        Wording::Ours
    } else if is_unchanged(held, note) {
        Wording::Theirs
    } else {
        Wording::Disputed
    }
}

impl Merge<'_> {
    /// Returns our document with their changes. New notes get numbers that `counters` have not given out.
    pub fn run(&self, counters: &mut Counters) -> Document {
        let mut plan = self.plan();
        let language = self.language;
        let mut document = self.ours.document.clone();
        document.change_records(|entry| plan.records.remove(&entry.line));
        document.rewrite(plan.rewritten, language);
        document.tick(|entry| entry.note.ids().any(|id| plan.ticked.contains(&id)));
        document.remove(
            |entry| entry.note.ids().any(|id| plan.removed.contains(&id)),
            language,
        );
        for kind in [Kind::Topic, Kind::Status] {
            plan.disputed.extend(self.merge_single(kind, &mut document));
        }
        for text in document.merge_passages(self.base, self.theirs.document) {
            plan.disputed.push(one_line(text, 80));
        }

        let mut present = document.words();
        let disputed = plan.disputed.iter().map(|text| (Phrase::BothEdited, text));
        let too_late = plan
            .too_late
            .iter()
            .map(|text| (Phrase::EditedAndClosed, text));
        let answered_twice = plan
            .answered_twice
            .iter()
            .map(|text| (Phrase::AnsweredTwice, text));
        for (phrase, text) in disputed.chain(too_late).chain(answered_twice) {
            let mut conflict = Note::new(Kind::Conflict, language.fill(phrase, &[text]));
            // The same dispute comes up in other clones and later merges.
            conflict.set_record(Record::new(conflict.id_by_words(), Stamp::default()));
            if !conflict.is_closed_in(self.ours.closings) && present.insert(conflict.id_by_words())
            {
                plan.incoming.push(conflict);
            }
        }
        if let Some(step) = self.moved_to_the_top(&document) {
            document.put_first(vec![step], Position::Above, counters, language);
        }
        document.insert(plan.urgent, Position::First, counters, language);
        document.insert(plan.incoming, Position::Last, counters, language);
        document
    }

    /// Returns the step that a command of theirs has put before the others, unless we have a newer first step too.
    fn moved_to_the_top(&self, merged: &Document) -> Option<Note> {
        let theirs = self.theirs.document.first_step_entry()?;
        let here = merged.by_id();
        let is_still_open = |step: &&Note| find(&here, step).is_some_and(|entry| !entry.note.done);
        let was_first = self.base.open(Kind::Next).find(is_still_open)?;
        let ours = merged.first_step_entry()?;
        let has_moved = theirs.note.was_given()
            && ours.note.id() == was_first.id()
            && find(&self.theirs.document.by_id(), was_first)
                .is_some_and(|entry| entry.line > theirs.line);
        let step = find(&here, &theirs.note).filter(|entry| has_moved && !entry.note.done)?;
        Some(step.note.clone())
    }

    fn plan(&self) -> Plan {
        let base = self.base.by_id();
        let ours = self.ours.document.by_id();
        let theirs = self.theirs.document.by_id();
        let old = |note: &Note| find(&base, note).map(|entry| &entry.note);
        let mut plan = Plan::default();

        // Open notes that only we have, which they may have written too.
        let mut twins: HashMap<Id, &Entry> = HashMap::new();
        for entry in self.ours.document.entries() {
            let note = &entry.note;
            if note.kind.is_single() || find(&theirs, note).is_some() {
                continue;
            }
            if note.is_closed_in(self.theirs.closings) {
                self.they_closed(note, old(note), &mut plan);
            } else if !note.done {
                twins.insert(note.id_by_words(), entry);
            }
        }

        let mut seen = HashSet::new();
        let mut has_met_a_shared_step = false;
        let mut leading_steps = Vec::new();
        for note in self.theirs.document.notes() {
            if note.kind.is_single() || !seen.insert((note.id(), note.done)) {
                continue;
            }
            let mut held = find(&ours, note);
            if held.is_none() && note.is_closed_in(self.ours.closings) {
                dispute_if_changed(note, old(note), &mut plan);
                continue;
            }
            if held.is_none() && !note.done {
                held = twins.remove(&note.id_by_words());
            }
            match held {
                Some(held) => {
                    has_met_a_shared_step |= note.kind == Kind::Next && !note.done;
                    both_have(held, note, old(note), &mut plan);
                }
                None if note.kind == Kind::Next && !has_met_a_shared_step => {
                    leading_steps.push(recorded(note))
                }
                None => plan.incoming.push(recorded(note)),
            }
        }
        let answered_here: HashSet<_> = twins
            .values()
            .filter_map(|entry| entry.note.question.as_ref())
            .collect();
        let answered_there = plan
            .incoming
            .iter()
            .filter_map(|note| note.question.as_ref());
        plan.answered_twice = answered_there
            .filter(|question| answered_here.contains(question))
            .cloned()
            .collect();
        if has_met_a_shared_step {
            plan.urgent = leading_steps;
        } else {
            plan.incoming.extend(leading_steps);
        }
        plan
    }

    fn they_closed(&self, note: &Note, old: Option<&Note>, plan: &mut Plan) {
        // A note that we ticked stays until a session's end takes it, ours or theirs.
        if note.is_closed_in(self.ours.closings) && old.is_none() {
            return;
        }
        dispute_if_changed(note, old, plan);
        plan.removed.insert(note.id());
    }

    /// Merges the topic or the status, whose first note counts as one value. Returns theirs if both changed it.
    fn merge_single(&self, kind: Kind, document: &mut Document) -> Option<String> {
        let ours = self.ours.document;
        let known: HashSet<_> = self
            .base
            .of(kind)
            .chain(ours.of(kind))
            .map(Note::id_by_words)
            .collect();
        let is_news = |note: &&Note| {
            !known.contains(&note.id_by_words()) && !note.is_closed_in(self.ours.closings)
        };
        let mut theirs = self.theirs.document.of(kind);
        let first = theirs.next();
        let more: Vec<_> = theirs.filter(is_news).map(recorded).collect();

        let mut disputed = None;
        let held = ours.of(kind).next();
        let is_replaced = held.is_some_and(|held| held.is_closed_in(self.theirs.closings));
        match first {
            Some(new) if is_replaced && !new.is_closed_in(self.ours.closings) => {
                document.set(&recorded(new), |_| true, self.language)
            }
            Some(new) if is_news(&new) => {
                let old = self.base.of(kind).next();
                match held.map(|held| whose_wording(old, held, new)) {
                    None | Some(Wording::Theirs) => {
                        document.set(&recorded(new), |_| true, self.language)
                    }
                    Some(Wording::Ours) => {}
                    Some(Wording::Disputed) => {
                        disputed = Some(format!("{}: {}", self.language.heading(kind), new.text))
                    }
                }
            }
            None if is_replaced => {
                document.remove(|entry| Some(&entry.note) == held, self.language)
            }
            _ => {}
        }
        document.add(&more, Position::Last, self.language);
        disputed
    }
}

/// A note that arrives without a record must not pass for one that was typed here.
fn recorded(note: &Note) -> Note {
    let mut note = note.clone();
    if note.record.is_none() {
        note.set_record(Record::new(note.id(), Stamp::default()));
    }
    note
}

/// Words that one side added to a note while the other closed it are not dropped in silence.
fn dispute_if_changed(note: &Note, old: Option<&Note>, plan: &mut Plan) {
    if old.is_some_and(|old| old.wording() != note.wording()) {
        plan.too_late.push(note.full_text());
    }
}

fn both_have(held: &Entry, note: &Note, old: Option<&Note>, plan: &mut Plan) {
    let record = joint_record(&held.note, note);
    // The tick was for the words that its side saw.
    if held.note.done != note.done {
        let [ticked, open] = if note.done {
            [note, &held.note]
        } else {
            [&held.note, note]
        };
        let was_reworded = match old {
            Some(old) => old.id_by_words() != open.id_by_words(),
            None => revised(open) > revised(ticked),
        };
        if was_reworded && ticked.id_by_words() != open.id_by_words() {
            plan.too_late.push(open.full_text());
            let mut kept = ticked.clone();
            kept.set_record(record);
            plan.rewritten.insert(held.line, kept);
            return;
        }
    }
    match whose_wording(old, &held.note, note) {
        Wording::Theirs => {
            let mut new = Note {
                done: held.note.done || note.done,
                ..note.clone()
            };
            if held.note.done {
                new.state = held.note.state;
            }
            new.set_record(record);
            plan.rewritten.insert(held.line, new);
            return;
        }
        Wording::Disputed => plan.disputed.push(note.full_text()),
        Wording::Ours => {}
    }
    if note.done {
        plan.ticked.insert(record.id);
    }
    plan.records.insert(held.line, record);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Closing, Ending};

    /// Makes a handoff of steps. Each is spelled as its id, a digit, and its words.
    fn steps(spelled: &[&str]) -> Document {
        let step = |spelled: &&str| {
            let mut note = Note::new(Kind::Next, &spelled[2..]);
            note.set_record(Record::new(Id::of(&spelled[..1]), Stamp::default()));
            note
        };
        let mut document = Document::skeleton(Language::ENGLISH);
        document.insert(
            spelled.iter().map(step).collect(),
            Position::Last,
            &mut Counters::new(),
            Language::ENGLISH,
        );
        document
    }

    fn closed(ids: &str) -> Closings {
        let closing = |id: &str| Closing {
            id: Id::of(id),
            ending: Ending::Dropped,
            by: Stamp::default(),
        };
        ids.split_whitespace().map(closing).collect()
    }

    /// Returns the open steps, and how many conflicts there are. `closings` are ours and theirs.
    fn merged(base: &[&str], ours: &[&str], theirs: &[&str], closings: [&str; 2]) -> String {
        let (base, theirs, closings) = (steps(base), steps(theirs), closings.map(closed));
        let merge = |ours: &Document| {
            Merge {
                base: &base,
                ours: Side {
                    document: ours,
                    closings: &closings[0],
                },
                theirs: Side {
                    document: &theirs,
                    closings: &closings[1],
                },
                language: Language::ENGLISH,
            }
            .run(&mut Counters::new())
        };
        let once = merge(&steps(ours));
        assert_eq!(merge(&once).text(), once.text());
        let open: Vec<_> = once
            .open(Kind::Next)
            .map(|note| note.text.as_str())
            .collect();
        format!(
            "{}{}",
            open.join(", "),
            "!".repeat(once.of(Kind::Conflict).count())
        )
    }

    #[test]
    fn additions_stay_and_the_same_words_become_one_note() {
        assert_eq!(merged(&[], &["1 a"], &["2 b"], ["", ""]), "a, b");
        assert_eq!(merged(&[], &["1 a"], &["2 a"], ["", ""]), "a");
    }

    #[test]
    fn only_a_closing_closes() {
        assert_eq!(merged(&["1 a"], &["1 a"], &[], ["", ""]), "a");
        assert_eq!(merged(&["1 a"], &["1 a"], &[], ["", "1"]), "");
        assert_eq!(merged(&["1 a"], &[], &["1 a"], ["1", ""]), "");
    }

    #[test]
    fn the_side_that_reworded_a_note_wins() {
        assert_eq!(merged(&["1 a"], &["1 a"], &["1 b"], ["", ""]), "b");
        assert_eq!(merged(&["1 a"], &["1 b"], &["1 a"], ["", ""]), "b");
    }

    #[test]
    fn words_that_would_be_lost_are_a_conflict() {
        assert_eq!(merged(&["1 a"], &["1 b"], &["1 c"], ["", ""]), "b!");
        assert_eq!(merged(&["1 a"], &["1 b"], &[], ["", "1"]), "!");
    }

    #[test]
    fn a_step_that_they_put_first_stays_first() {
        assert_eq!(
            merged(&["1 a"], &["1 a"], &["2 b", "1 a"], ["", ""]),
            "b, a"
        );
    }
}
