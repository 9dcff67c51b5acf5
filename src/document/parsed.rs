//! A handoff's text with what was read from it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::entry::{Entry, Passage};
use super::lines::{self, Layout};
use super::outline::{self, Section};
use super::reader::{self, Contents};
use super::state_comment;
use crate::model::{Answer, Key, Kind, Language, Note};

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
}

/// Replaces a range of the text.
pub(super) struct Splice(pub Range<usize>, pub String);

impl Document {
    /// Reads any text as a handoff. What is not understood is kept.
    pub fn parse(text: impl Into<String>) -> Self {
        let text = text.into();
        let layout = lines::scan(&text);
        let remembered = state_comment::numbers(&text, &layout);
        Self::build(text, layout, remembered)
    }

    fn build(text: String, layout: Layout, remembered_numbers: BTreeMap<Key, u32>) -> Self {
        let sections = outline::sections(&text, &layout);
        let Contents {
            entries,
            passages,
            says_none,
        } = reader::collect(&text, &layout, &sections);
        let mut document = Self {
            text,
            layout,
            sections,
            entries,
            passages,
            says_none,
        };
        for kind in [Kind::Next, Kind::Question, Kind::Decision] {
            document.number(kind, &remembered_numbers);
        }
        document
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

    /// Gives every note of a kind a number: the one its list shows, where those are all different.
    fn number(&mut self, kind: Kind, remembered_numbers: &BTreeMap<Key, u32>) {
        let mut entries: Vec<_> = self
            .entries
            .iter_mut()
            .filter(|entry| entry.note.kind == kind)
            .collect();
        let mut used = HashSet::new();
        for entry in &mut entries {
            let remembered = remembered_numbers.get(&entry.note.key()).copied();
            let mut candidates = entry.shown_number.into_iter().chain(remembered);
            entry.note.number = candidates.find(|number| used.insert(*number));
        }
        // Steps are counted by position as soon as one shows no number of its own.
        let by_position = kind == Kind::Next && used.len() < entries.len();
        let mut last = if by_position {
            0
        } else {
            used.into_iter().max().unwrap_or(0)
        };
        for entry in entries {
            if by_position || entry.note.number.is_none() {
                last = last.saturating_add(1);
                entry.note.number = Some(last);
            }
        }
    }

    /// Returns the text with splices that do not overlap. New text takes the file's own line ending.
    pub(super) fn spliced(&self, mut splices: Vec<Splice>) -> String {
        splices.sort_by_key(|Splice(range, _)| (range.start, range.end));
        let newline = crate::model::text::newline_of(&self.text);
        let mut text = String::with_capacity(self.text.len());
        let mut copied = 0;
        for Splice(range, new) in splices {
            text.push_str(&self.text[copied..range.start.max(copied)]);
            text.push_str(&new.replace("\r\n", "\n").replace('\n', newline));
            copied = copied.max(range.end);
        }
        text + &self.text[copied..]
    }

    /// Applies splices, and reads the result.
    pub(super) fn apply(&mut self, splices: Vec<Splice>) {
        if splices.is_empty() {
            return;
        }
        let text = self.spliced(splices);
        let layout = lines::scan(&text);
        *self = Self::build(text, layout, self.unshown_numbers());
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

    /// Returns the notes of a kind that are not ticked.
    pub fn open(&self, kind: Kind) -> impl Iterator<Item = &Note> {
        self.of(kind).filter(|note| !note.done)
    }

    /// Returns the key of each note.
    pub fn keys(&self) -> HashSet<Key> {
        self.notes().map(Note::key).collect()
    }

    /// Returns the typed text that is not a note: unknown sections, code, lead-ins.
    pub fn passages(&self) -> &[Passage] {
        &self.passages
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

    /// Changes whenever a note or passage does.
    pub fn notes_key(&self) -> Key {
        let notes = self
            .entries
            .iter()
            .map(|entry| &self.text[entry.span.clone()]);
        let all = notes.chain(self.passages.iter().map(|passage| passage.text.as_str()));
        Key::of(
            all.flat_map(str::split_whitespace)
                .collect::<Vec<_>>()
                .join(" "),
        )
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

    /// Returns a note as it stands in the file, without its list marker.
    pub fn source_of(&self, entry: &Entry) -> &str {
        self.text[entry.lead.start..entry.span.end].trim_end()
    }

    /// Tells whether there is a status, if only as a table or under subheadings.
    pub fn has_status(&self) -> bool {
        let mut sections = self
            .sections
            .iter()
            .filter(|section| section.kind == Some(Kind::Status));
        self.of(Kind::Status).next().is_some()
            || sections.any(|section| {
                self.layout.lines[section.body.start..section.end]
                    .iter()
                    .any(|line| line.role == lines::Role::Text)
            })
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

    /// Returns the numbers that the file does not show, for the state comment to remember.
    pub fn unshown_numbers(&self) -> BTreeMap<Key, u32> {
        let kept = self
            .entries
            .iter()
            .filter(|entry| matches!(entry.note.kind, Kind::Question | Kind::Decision));
        let unshown = kept.filter(|entry| entry.shown_number != entry.note.number);
        unshown
            .filter_map(|entry| Some((entry.note.key(), entry.note.number?)))
            .collect()
    }

    /// Returns the highest number in use for each kind.
    pub fn highest_numbers(&self) -> HashMap<Kind, u32> {
        let mut highest = HashMap::new();
        for (kind, number) in self
            .notes()
            .filter_map(|note| Some((note.kind, note.number?)))
        {
            highest
                .entry(kind)
                .and_modify(|held: &mut u32| *held = number.max(*held))
                .or_insert(number);
        }
        highest
    }
}
