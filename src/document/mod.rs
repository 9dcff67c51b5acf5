//! The handoff as text: Markdown in, notes out, and splices back. Nothing is ever re-rendered.

mod blocks;
mod edit;
mod entries;
mod headings;
pub mod inline;
mod lines;
mod merge;
mod outline;
pub mod state_comment;
#[cfg(test)]
mod tests;
mod translate;
mod write;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

pub use blocks::{is_known_block, line_keys, splice_standalone};
pub use entries::{Entry, Passage};
pub use merge::merge;

use crate::model::{Answer, Key, Kind, Language, Note};
use lines::Layout;
use outline::Section;

#[derive(Clone, Debug)]
pub struct Document {
    text: String,
    layout: Layout,
    sections: Vec<Section>,
    entries: Vec<Entry>,
    passages: Vec<Passage>,
    /// Someone answered Open Decisions with "none".
    says_none: bool,
    remembered_numbers: BTreeMap<Key, u32>,
}

/// Replaces a range of the text.
struct Splice(Range<usize>, String);

impl Document {
    pub fn parse(text: impl Into<String>) -> Self {
        let text = text.into();
        let layout = lines::scan(&text);
        let remembered = state_comment::numbers(&text, &layout);
        Self::build(text, layout, remembered)
    }

    fn build(text: String, layout: Layout, remembered_numbers: BTreeMap<Key, u32>) -> Self {
        let sections = outline::sections(&text, &layout);
        let found = entries::collect(&text, &layout, &sections);
        let (entries, passages, says_none) = (found.entries, found.passages, found.says_none);
        let mut document = Self {
            text,
            layout,
            sections,
            entries,
            passages,
            says_none,
            remembered_numbers,
        };
        for kind in [Kind::Next, Kind::Question, Kind::Decision] {
            document.number(kind);
        }
        document
    }

    /// Returns a new handoff with empty sections and blocks.
    pub fn skeleton(language: Language) -> Self {
        let mut pieces = include_str!("../../templates/skeleton.md").split('{');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (key, rest) in pieces.filter_map(|piece| piece.split_once('}')) {
            text.extend([language.get(key), rest]);
        }
        Self::parse(text)
    }

    /// Gives every note of a kind a number: the one its list shows, where those are all different.
    fn number(&mut self, kind: Kind) {
        let mut entries: Vec<_> = self
            .entries
            .iter_mut()
            .filter(|entry| entry.note.kind == kind)
            .collect();
        let mut used = HashSet::new();
        for entry in &mut entries {
            let remembered = self.remembered_numbers.get(&entry.note.key()).copied();
            entry.note.number = entry.shown_number.filter(|number| used.insert(*number));
            entry.note.number = entry
                .note
                .number
                .or_else(|| remembered.filter(|number| used.insert(*number)));
        }
        let by_position = kind == Kind::Next && used.len() < entries.len();
        let mut last = if by_position {
            0
        } else {
            used.into_iter().max().unwrap_or(0)
        };
        for entry in entries
            .into_iter()
            .filter(|entry| by_position || entry.note.number.is_none())
        {
            last = last.saturating_add(1);
            entry.note.number = Some(last);
        }
    }

    /// Applies splices that do not overlap. New text takes the file's own line ending.
    fn apply(&mut self, mut splices: Vec<Splice>) {
        if splices.is_empty() {
            return;
        }
        splices.sort_by_key(|splice| (splice.0.start, splice.0.end));
        let newline = crate::model::text::newline_of(&self.text);
        let (mut text, mut at) = (String::with_capacity(self.text.len()), 0);
        for Splice(range, new) in splices {
            text.push_str(&self.text[at..range.start.max(at)]);
            let new = new.replace("\r\n", "\n");
            text.push_str(&new.replace('\n', newline));
            at = at.max(range.end);
        }
        text.push_str(&self.text[at..]);
        self.remembered_numbers = self.unshown_numbers();
        let layout = lines::scan(&text);
        *self = Self::build(text, layout, std::mem::take(&mut self.remembered_numbers));
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn notes(&self) -> impl Iterator<Item = &Note> {
        self.entries.iter().map(|entry| &entry.note)
    }

    pub fn of(&self, kind: Kind) -> impl Iterator<Item = &Note> {
        self.notes().filter(move |note| note.kind == kind)
    }

    pub fn open(&self, kind: Kind) -> impl Iterator<Item = &Note> {
        self.of(kind).filter(|note| !note.done)
    }

    pub fn keys(&self) -> HashSet<Key> {
        self.notes().map(Note::key).collect()
    }

    /// Returns the typed text that is not a note: unknown sections, code, lead-ins.
    pub fn passages(&self) -> &[Passage] {
        &self.passages
    }

    pub fn is_blank(&self) -> bool {
        self.entries.is_empty() && self.passages.is_empty() && !self.says_none
    }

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
