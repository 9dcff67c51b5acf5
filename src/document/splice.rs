//! Finds where in the text things are and go, and makes the splices that put them there.

use std::ops::Range;

use super::entry::{Column, Passage, columns};
use super::headings::{self, KEY_CONTEXT, Meaning};
use super::lines::{Line, PSEUDO, Role};
use super::outline::Section;
use super::parsed::{Document, Splice};
use super::syntax::is_table_rule;
use crate::model::Kind;

impl Document {
    /// Inserts whole lines, ending the line above if it is the file's unfinished last.
    pub(super) fn lines_at(&self, at: usize, lines: &str) -> Splice {
        let unfinished = at > 0 && !self.text[..at].ends_with('\n');
        Splice(
            at..at,
            format!("{}{lines}", if unfinished { "\n" } else { "" }),
        )
    }

    /// Inserts lines before line `index`, with a blank line on either side.
    pub(super) fn paragraph_at(&self, index: usize, lines: &str) -> Splice {
        let gap = |line: Option<&Line>| {
            if line.is_some_and(|line| line.role != Role::Blank) {
                "\n"
            } else {
                ""
            }
        };
        let above = gap(index
            .checked_sub(1)
            .and_then(|above| self.layout.lines.get(above)));
        self.lines_at(
            self.layout.start_of(index),
            &format!("{above}{lines}{}", gap(self.layout.lines.get(index))),
        )
    }

    /// Removes whole lines, and one blank line with them if two would meet.
    pub(super) fn removal(&self, spans: impl IntoIterator<Item = Range<usize>>) -> Vec<Splice> {
        let mut spans: Vec<_> = spans.into_iter().collect();
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, joined| {
            let touches = self.text[joined.end.min(next.start)..next.start]
                .trim()
                .is_empty();
            joined.end = if touches {
                joined.end.max(next.end)
            } else {
                joined.end
            };
            touches
        });
        let blank = |index: usize| {
            self.layout
                .lines
                .get(index)
                .filter(|line| line.role == Role::Blank)
        };
        let widen = |span: Range<usize>| {
            let above = self
                .layout
                .index_at(span.start)
                .checked_sub(1)
                .and_then(blank);
            let end = above
                .and(blank(self.layout.index_at(span.end)))
                .map_or(span.end, |below| below.span.end);
            Splice(span.start..end, String::new())
        };
        spans.into_iter().map(widen).collect()
    }

    /// Returns the first line that is not front matter, the title or the status under it.
    pub(super) fn below_title(&self) -> usize {
        let role = |index: usize| self.layout.lines.get(index).map(|line| &line.role);
        let title = self.sections.iter().find(|section| section.is_title);
        let on_top = |title: &&Section| {
            (self.layout.top..title.heading).all(|index| role(index) == Some(&Role::Blank))
        };
        title.filter(on_top).map_or(self.layout.top, |title| {
            title.body.start + usize::from(role(title.body.start) == Some(&Role::Inert))
        })
    }

    /// Returns the line after the last one in `lines` that is not blank or the state comment.
    pub(super) fn end_of(&self, lines: Range<usize>) -> usize {
        let end = self
            .layout
            .wrapper_end
            .filter(|end| lines.contains(end))
            .unwrap_or(lines.end);
        let last = (lines.start..end)
            .rfind(|index| !matches!(self.layout.lines[*index].role, Role::Blank | Role::State));
        last.map_or(lines.start, |last| last + 1)
    }

    /// Returns the first section for a kind of note.
    pub(super) fn section_for(&self, kind: Kind) -> Option<&Section> {
        self.sections
            .iter()
            .find(|section| section.meaning == Some(Meaning::Notes(kind)))
    }

    /// Returns the section that holds the kinds of note with no numbered section, and words of no kind.
    pub(super) fn key_context(&self) -> Option<&Section> {
        self.sections
            .iter()
            .find(|section| section.meaning == Some(Meaning::Frame(KEY_CONTEXT)))
    }

    /// Returns the items that stand directly under Key Context.
    pub fn plain_notes(&self) -> impl Iterator<Item = &Passage> {
        let lines = self
            .key_context()
            .map(|section| section.body.clone())
            .unwrap_or_default();
        self.passages.iter().filter(move |passage| {
            lines.contains(&self.layout.index_at(passage.span.start)) && passage.item().is_some()
        })
    }

    /// Returns where a new paragraph of a section goes: after its typed text, above its blocks.
    pub(super) fn paragraph_in(&self, section: &Section, lines: &str) -> Splice {
        let block = section
            .body
            .clone()
            .find(|index| self.layout.lines[*index].role == Role::Block);
        self.paragraph_at(
            self.end_of(section.body.start..block.unwrap_or(section.body.end)),
            lines,
        )
    }

    /// Inserts a section. One for a kind of note goes to that kind's place among the tool's own.
    pub(super) fn new_section(&self, kind: Option<Kind>, title: &str, body: &str) -> Splice {
        let number = kind.and_then(Kind::section);
        let (level, end) = match self.key_context() {
            Some(context) if kind.is_some() && number.is_none() && context.level < 6 => (
                context.level + 1,
                self.end_of(context.body.start..context.end),
            ),
            _ => (
                self.top_level(),
                self.end_before_frame(number.unwrap_or(KEY_CONTEXT)),
            ),
        };
        let hashes = "#".repeat(usize::from(level));
        self.paragraph_at(end, &format!("{hashes} {title}\n\n{body}"))
    }

    /// Returns the level of the file's main sections.
    fn top_level(&self) -> u8 {
        let with_notes = self
            .sections
            .iter()
            .filter(|section| section.kind.is_some() && section.level != PSEUDO);
        with_notes
            .map(|section| section.level)
            .min()
            .unwrap_or(2)
            .min(2)
    }

    /// Returns the end of the text before the first of the tool's own sections that comes after `number`.
    pub(super) fn end_before_frame(&self, number: u8) -> usize {
        let follows = |section: &&Section| matches!(section.meaning, Some(Meaning::Frame(frame)) if frame > number);
        let end = self
            .sections
            .iter()
            .find(follows)
            .map_or(self.layout.lines.len(), |section| section.heading);
        self.end_of(0..end)
    }

    /// Returns the lines in the sections of a kind that `is_wanted` accepts.
    fn lines_under(&self, kind: Kind, is_wanted: impl Fn(&Line) -> bool) -> Vec<Range<usize>> {
        let holds_kind = |section: &&Section| {
            section.kind == Some(kind)
                || kind == Kind::Status && (section.is_title || section.level == 0)
        };
        let lines = self
            .sections
            .iter()
            .filter(holds_kind)
            .flat_map(|section| &self.layout.lines[section.body.clone()]);
        lines
            .filter(|line| is_wanted(line))
            .map(|line| line.span.clone())
            .collect()
    }

    /// Finds the tool's own "not filled in" lines in the sections of a kind.
    pub(super) fn placeholders(&self, kind: Kind) -> Vec<Range<usize>> {
        self.lines_under(kind, |line| line.role == Role::Placeholder)
    }

    /// Removes those lines, and the tool's own "none".
    pub(super) fn clear_fillers(&mut self, kind: Kind) {
        let is_none = |line: &Line| {
            line.role == Role::Text && headings::is_our_none(line.content(&self.text))
        };
        let fillers =
            self.lines_under(kind, |line| line.role == Role::Placeholder || is_none(line));
        self.apply(self.removal(fillers));
    }

    /// Tells whether a section and its subsections hold nothing.
    pub(super) fn is_empty_section(&self, section: &Section) -> bool {
        self.layout.lines[section.body.start..section.end]
            .iter()
            .all(|line| line.role == Role::Blank)
    }

    /// Returns the place and columns of a section's table that has a header and no rows.
    pub(super) fn empty_table(&self, section: &Section) -> Option<(Range<usize>, Vec<Column>)> {
        let line = |index: usize| {
            self.layout
                .lines
                .get(index)
                .filter(|line| line.role == Role::Text)
                .map(|line| line.content(&self.text))
        };
        let rule = section
            .body
            .clone()
            .skip(1)
            .find(|index| line(*index).is_some_and(is_table_rule))?;
        let header = line(rule - 1)?;
        let is_empty = !line(rule + 1).is_some_and(|row| row.contains('|'));
        is_empty.then(|| {
            (
                self.layout.start_of(rule - 1)..self.layout.start_of(rule + 1),
                columns(header),
            )
        })
    }
}
