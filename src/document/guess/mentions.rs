//! Finds blockers and open questions that a hand-written file states in passing, under no heading of their own.

use std::collections::HashSet;

use super::{Form, Stretch, pieced};
use crate::document::cues::{self, Cues, Phrases};
use crate::document::parsed::Document;
use crate::model::{Kind, Note};

/// Of each kind.
const MAX_MENTIONS: usize = 4;

const BLOCKS: Phrases = "blocked on|blocked until|is blocked|are blocked|still blocked|currently blocked|blocker|waiting on|\
    waiting for|awaiting|stuck|cannot proceed|cant proceed|has not yet approved|not yet approved|blocking|pending approval";
const ASKS: Phrases = "open question|decision needed|needs a decision|need a decision|needs decision|decision is needed|decide whether|\
    decide if|decide on|decide between|to decide|not yet decided|undecided|to be decided|pick one|choose between|ask the user|\
    confirm whether|confirm with|users call|your call|owners call|need from user|need from you|ask owner|ask the owner|\
    should decide|must decide|needs to decide|need to decide|decision pending|pending decision|open decision|décision à prendre|beslissen|zu entscheiden|por decidir|결정 필요|要確認|要判断|定夺|待定|待确认";
/// A sentence with one of these is about what is over, or about how the program behaves.
const NOT_NOW: Phrases = "no|none|not a|not blocked|not blocking|non|nothing|zero|0|was|were|resolved|fixed|unblocked|never|without|if|when|avoid|do not|dont";

impl Document {
    /// Returns the sentences that read like a blocker or a question, and are not part of a note of that kind.
    /// They have no record, and go when their words do.
    pub fn mentions(&self) -> Vec<Note> {
        if !self.is_hand_written() {
            return Vec::new();
        }
        let mut found: Vec<Note> = Vec::new();
        let mut seen = HashSet::new();
        let is_listed = |stretch: &Stretch<'_>, kind| {
            let index = self
                .entries
                .partition_point(|entry| entry.line <= stretch.line);
            let around = self.entries[..index]
                .last()
                .filter(|entry| self.lines_of(entry).contains(&stretch.line));
            around.is_some_and(|entry| entry.note.kind == kind || entry.note.done)
        };
        for stretch in self
            .stretches()
            .iter()
            .filter(|stretch| self.is_of_the_present(stretch))
        {
            for (kind, text) in mentioned_in(stretch) {
                let has_room = found.iter().filter(|note| note.kind == kind).count() < MAX_MENTIONS;
                let note = pieced(kind, text);
                if has_room && !is_listed(stretch, kind) && seen.insert(note.id_by_words()) {
                    found.push(note);
                }
            }
        }
        found
    }

    /// Tells whether a hand-written file has any sign of something still to be chosen.
    pub fn may_speak_of_choices(&self) -> bool {
        const SIGNS: Phrases = "decide|choose|pick|whether|tbd|candidates|options|undecided|open design|open point|open points|\
            confirm what|question|questions|entscheidung|decidir|결정|决定|決定";
        self.is_hand_written()
            && self.prose_lines().any(|(_, line)| {
                line.trim_end().ends_with(['?', '？']) || Cues::of(line).has(SIGNS)
            })
    }

    /// Keeps to the places that speak of the work as it stands: the top, the status and the steps.
    fn is_of_the_present(&self, stretch: &Stretch<'_>) -> bool {
        let section = stretch.section;
        if stretch.form == Form::Row || stretch.is_ticked() || section.kind == Some(Kind::Done) {
            return false;
        }
        let is_telling = |title: &str| {
            cues::status_weight(title) >= 6
                || cues::step_weight(title) > 0
                || Cues::of(title).has("current")
        };
        section.level == 0
            || section.is_title
            || matches!(
                section.kind,
                Some(Kind::Next | Kind::Status | Kind::Question | Kind::Blocker)
            )
            || self
                .lineage(section)
                .any(|section| is_telling(&section.title))
    }
}

fn mentioned_in<'a>(stretch: &'a Stretch<'_>) -> Vec<(Kind, &'a str)> {
    let mut found = Vec::new();
    for (label, value) in stretch.fields() {
        if let Some(kind @ (Kind::Blocker | Kind::Question)) = cues::open_kind(label)
            && Cues::of(label).words().count() <= 4
        {
            if !cues::denies_any(value) {
                found.push((kind, value));
            }
            return found;
        }
    }
    let sentences = stretch
        .text
        .split_inclusive(". ")
        .flat_map(|part| part.split_inclusive('。'));
    for sentence in sentences {
        let cues = Cues::of(sentence);
        let is_denied = |at: usize| {
            cues.find(NOT_NOW)
                .is_some_and(|denial| denial < at + 3 && at < denial + 8)
        };
        if cues.find(BLOCKS).is_some_and(|at| !is_denied(at)) {
            found.push((Kind::Blocker, sentence));
        }
        let ends_asking = sentence
            .trim_end_matches(['*', '_', ' '])
            .ends_with(['?', '？'])
            && cues.words().count() >= 4;
        if ends_asking || cues.has(ASKS) && !cues.opens_with("no") {
            found.push((Kind::Question, sentence));
        }
    }
    found
}
