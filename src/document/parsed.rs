//! A handoff's text with what was read from it.

use std::collections::HashSet;
use std::ops::Range;

use super::entry::{Entry, Passage, PassageRole};
use super::lines::{self, Layout};
use super::outline::{self, Section};
use super::reader::{self, Contents};
use super::state_comment;
use crate::model::text::with_lf;
use crate::model::{Answer, Counters, Id, Key, Kind, Language, Note, Record, TaskState};

/// A handoff as text, with its notes. Every change splices the text and reads it again.
#[derive(Clone, Debug)]
pub struct Document {
    pub(super) text: String,
    pub(super) layout: Layout,
    pub(super) sections: Vec<Section>,
    pub(super) entries: Vec<Entry>,
    pub(super) passages: Vec<Passage>,
    /// Someone answered Open Decisions with "none".
    pub(super) says_none: bool,
    /// The records in the state comment whose words were not found in the text.
    pub(super) orphans: Vec<Record>,
    /// The highest numbers that the state comment knows, so that a typed note takes none of a note that is gone.
    pub(super) given_out: Counters,
}

/// Replaces a range of the text.
pub(super) struct Splice(pub Range<usize>, pub String);

impl Document {
    /// Reads any text as a handoff. What is not understood is kept.
    pub fn parse(text: impl Into<String>) -> Self {
        let text = text.into();
        let layout = lines::scan(&text);
        let records = state_comment::records(&text, &layout);
        let versions = records.iter().map(|record| record.version).collect();
        let numbers = state_comment::version_1_numbers(&text, &layout);
        let mut document = Self::build(text, layout, &versions);
        document.given_out = state_comment::counters(&document.text, &document.layout);
        document.orphans = document.attach(records);
        for entry in &mut document.entries {
            let note = &mut entry.note;
            note.number = match &note.record {
                Some(record) => record.number,
                None => numbers.get(&note.key()).copied(),
            };
        }
        document.number();
        document
    }

    fn build(text: String, layout: Layout, recorded: &HashSet<Key>) -> Self {
        let sections = outline::sections(&text, &layout);
        let Contents {
            entries,
            passages,
            says_none,
        } = reader::collect(&text, &layout, &sections, recorded);
        Self {
            text,
            layout,
            sections,
            entries,
            passages,
            says_none,
            orphans: Vec::new(),
            given_out: Counters::new(),
        }
    }

    /// Returns a new handoff with empty sections and blocks.
    pub fn skeleton(language: Language) -> Self {
        let mut pieces = include_str!("../../templates/skeleton.md").split('{');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (key, rest) in pieces.filter_map(|piece| piece.split_once('}')) {
            text.extend([language.by_key(key), rest]);
        }
        Self::parse(text)
    }

    /// Sorts splices that do not overlap, and gives their text the file's own line ending.
    fn prepare(&self, splices: &mut [Splice]) {
        splices.sort_by_key(|Splice(range, _)| (range.start, range.end));
        let newline = crate::model::text::newline_of(&self.text);
        let mut reached = 0;
        for Splice(range, new) in splices {
            *new = with_lf(new).replace('\n', newline);
            *range = range.start.max(reached)..range.end.max(reached);
            reached = range.end;
        }
    }

    /// Returns the text as it would be with some splices.
    pub(super) fn spliced(&self, splices: &mut [Splice]) -> String {
        self.prepare(splices);
        let mut text = String::with_capacity(self.text.len());
        let mut copied = 0;
        for Splice(range, new) in splices {
            text.extend([&self.text[copied..range.start], new]);
            copied = range.end;
        }
        text + &self.text[copied..]
    }

    /// Applies splices, and reads the result. A note whose first line stays keeps its record and its number.
    pub(super) fn apply(&mut self, splices: Vec<Splice>) {
        self.apply_knowing(&[], splices);
    }

    /// As `apply`, for splices that spell these notes.
    pub(super) fn apply_knowing(&mut self, new: &[Note], mut splices: Vec<Splice>) {
        if splices.is_empty() {
            return;
        }
        let text = self.spliced(&mut splices);
        let layout = lines::scan(&text);
        let versions = self.notes().chain(new).map(Note::version).collect();
        let old = std::mem::replace(self, Self::build(text, layout, &versions));
        self.orphans = old.orphans;
        self.given_out = old.given_out;

        let mut splices = splices.iter().peekable();
        let mut added = 0;
        let mut removed = 0;
        for entry in old.entries {
            let last_byte = old.layout.lines[entry.line - 1].span.end - 1;
            while let Some(Splice(range, new)) =
                splices.next_if(|Splice(range, _)| range.end <= last_byte)
            {
                added += new.len();
                removed += range.len();
            }
            if splices
                .peek()
                .is_some_and(|Splice(range, _)| range.contains(&last_byte))
            {
                continue;
            }
            let line = self.layout.index_at(last_byte + added - removed) + 1;
            if let Ok(index) = self.entries.binary_search_by_key(&line, |new| new.line) {
                self.entries[index].note.record = entry.note.record;
                self.entries[index].note.number = entry.note.number;
            }
        }
        self.number();
    }

    /// Returns the whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Returns the notes with their places.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Returns the notes in order.
    pub fn notes(&self) -> impl Iterator<Item = &Note> {
        self.entries.iter().map(|entry| &entry.note)
    }

    /// Returns the notes of a kind.
    pub fn of(&self, kind: Kind) -> impl Iterator<Item = &Note> {
        self.notes().filter(move |note| note.kind == kind)
    }

    /// Returns the notes of a kind that are not ticked, the branch's own first.
    pub fn open(&self, kind: Kind) -> impl Iterator<Item = &Note> {
        let those = |is_own| {
            self.of(kind)
                .filter(move |note| !note.done && note.home().is_none() == is_own)
        };
        those(true).chain(those(false))
    }

    /// Returns the key of each note.
    pub fn keys(&self) -> HashSet<Key> {
        self.notes().map(Note::key).collect()
    }

    /// Returns the id of each note's words.
    pub fn words(&self) -> HashSet<Id> {
        self.notes().map(Note::id_by_words).collect()
    }

    /// Returns the typed text that is not a note: unknown sections, code, lead-ins, lone headings.
    pub fn passages(&self) -> impl Iterator<Item = &Passage> {
        let says_something = |passage: &&Passage| {
            matches!(passage.role, PassageRole::Text | PassageRole::Statement(_))
        };
        self.passages.iter().filter(says_something)
    }

    /// Tells whether nobody has written anything.
    pub fn is_blank(&self) -> bool {
        self.entries.is_empty() && self.passages.is_empty() && !self.says_none
    }

    /// Returns what the document says about open decisions.
    pub fn answer(&self) -> Answer {
        if self.open(Kind::Question).next().is_some() {
            Answer::Open
        } else if self.says_none || self.of(Kind::Question).next().is_some() {
            Answer::None
        } else {
            Answer::NotFilledIn
        }
    }

    /// Returns the line of the first heading for a kind.
    pub fn heading_line(&self, kind: Kind) -> Option<usize> {
        self.sections
            .iter()
            .find(|section| section.kind == Some(kind))
            .map(|section| section.heading + 1)
    }

    /// Changes whenever a note or passage does, and not with their numbers or line breaks.
    pub fn notes_key(&self) -> Key {
        let mut all = String::new();
        for note in self.notes() {
            let state = note.state.map_or("", TaskState::name);
            all.push_str(&format!("{} {} {state}\n", note.version(), note.done));
        }
        all.extend(
            self.passages
                .iter()
                .map(|passage| passage.words.key().to_string()),
        );
        Key::of(all)
    }

    /// Returns the typed lines with their numbers: everything outside blocks and the state comment.
    pub fn typed_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let typed = self
            .layout
            .lines
            .iter()
            .enumerate()
            .filter(|(_, line)| line.role.is_typed());
        typed.map(|(index, line)| (index + 1, line.content(&self.text)))
    }

    /// Tells whether two versions differ at most in their blocks, state and blank lines.
    pub fn has_same_typed_text(&self, other: &Document) -> bool {
        let text = |(_, line)| line;
        self.typed_lines()
            .map(text)
            .eq(other.typed_lines().map(text))
    }

    /// Tells whether at least half of an earlier version's typed lines are still here.
    pub fn keeps_most_of(&self, earlier: &Document) -> bool {
        let here: HashSet<_> = self.typed_lines().map(|(_, line)| line.trim()).collect();
        let kept = earlier
            .typed_lines()
            .filter(|(_, line)| here.contains(line.trim()))
            .count();
        kept * 2 >= earlier.typed_lines().count()
    }

    /// Returns the typed lines that are not code, comments or front matter.
    pub fn prose_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let is_prose = |number: usize| {
            matches!(
                self.layout.lines[number - 1].role,
                lines::Role::Text | lines::Role::Heading { .. }
            )
        };
        self.typed_lines()
            .filter(move |(number, _)| is_prose(*number))
    }

    /// Returns the lines that a note takes up.
    pub fn lines_of(&self, entry: &Entry) -> Range<usize> {
        entry.line..self.layout.index_at(entry.span.end) + 1
    }

    /// Returns the line on which a note starts.
    pub fn first_line_of(&self, entry: &Entry) -> &str {
        self.layout.lines[entry.line - 1].content(&self.text)
    }

    /// Returns a note as it stands in the file, without its list marker.
    pub fn source_of(&self, entry: &Entry) -> &str {
        self.text[entry.lead.start..entry.span.end].trim_end()
    }

    /// Returns the line of the first merge conflict that is not quoted in a fence.
    pub fn conflict_line(&self) -> Option<usize> {
        let starts = |line: &lines::Line, mark| {
            line.role != lines::Role::Verbatim && line.content(&self.text).starts_with(mark)
        };
        let first = self
            .layout
            .lines
            .iter()
            .position(|line| starts(line, "<<<<<<< "))?;
        self.layout.lines[first..]
            .iter()
            .any(|line| starts(line, ">>>>>>> "))
            .then_some(first + 1)
    }
}
