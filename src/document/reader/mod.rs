//! Finds the notes in each section: list items, table rows, paragraphs and `Label: value` lines.

mod labels;
mod tables;

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::cues;
use super::entry::{Entry, Passage, PassageRole, Shape, ShownNumber};
use super::headings::{self, Meaning};
use super::inline::decode;
use super::lines::{Layout, PSEUDO, Role};
use super::outline::Section;
use super::syntax::{enumeration, is_table_rule, list_marker, words_id};
use super::wording::{BareLabel, add_part, note_from, parts, read_note};
use crate::model::text::with_lf;
use crate::model::{Key, Kind, Note};

/// Everything typed in a document.
#[derive(Default)]
pub struct Contents {
    pub entries: Vec<Entry>,
    pub passages: Vec<Passage>,
    pub says_none: bool,
}

/// Reads the notes and passages of each section. `recorded` holds the versions of the notes that are known to be here.
pub fn collect(
    text: &str,
    layout: &Layout,
    sections: &[Section],
    recorded: &HashSet<Key>,
) -> Contents {
    let mut reader = EntryReader {
        text,
        layout,
        sections,
        recorded,
        index: 0,
        contents: Contents::default(),
    };
    if layout.top > 0 {
        reader.passage_as(PassageRole::FrontMatter, "", 0..layout.top);
    }
    for (index, section) in sections
        .iter()
        .enumerate()
        .filter(|(_, section)| !section.in_item)
    {
        reader.index = index;
        reader.section(section);
    }
    reader.contents
}

struct EntryReader<'a> {
    text: &'a str,
    layout: &'a Layout,
    sections: &'a [Section],
    recorded: &'a HashSet<Key>,
    index: usize,
    contents: Contents,
}

impl EntryReader<'_> {
    fn line(&self, index: usize) -> &str {
        self.layout.lines[index].content(self.text)
    }

    fn span(&self, lines: &Range<usize>) -> Range<usize> {
        self.layout.start_of(lines.start)..self.layout.start_of(lines.end)
    }

    fn trimmed(&self, lines: Range<usize>) -> Range<usize> {
        let last = lines
            .clone()
            .rfind(|index| self.layout.lines[*index].role.is_typed());
        lines.start..last.map_or(lines.start, |last| last + 1)
    }

    fn push(
        &mut self,
        mut note: Note,
        lines: Range<usize>,
        lead: Range<usize>,
        shape: Shape,
        shown: Option<ShownNumber>,
    ) {
        if headings::says_none(&self.text[lead.clone()])
            && matches!(shape, Shape::Item | Shape::Paragraph | Shape::Row(_))
        {
            self.contents.says_none |= note.kind == Kind::Question;
        } else if self.only_denies(&note, &shape) {
            self.contents.says_none |= note.kind == Kind::Question;
            self.passage(lines);
        } else if !note.text.is_empty() {
            if self.only_warns(&note) {
                note.kind = Kind::Gotcha;
            }
            let shown = match note.kind {
                Kind::Task if note.number.is_some() => self.number_in(lead.clone()),
                Kind::Task => None,
                _ => shown,
            };
            let line = lines.start + 1;
            let span = self.span(&lines);
            let section = self.index;
            self.contents.entries.push(Entry {
                note,
                line,
                span,
                lead,
                shape,
                section,
                shown,
            });
        }
    }

    /// Tells "None. All clear." from a note. What a command has written is always one.
    fn only_denies(&self, note: &Note, shape: &Shape) -> bool {
        matches!(note.kind, Kind::Blocker | Kind::Question)
            && matches!(shape, Shape::Item | Shape::Paragraph | Shape::Label)
            && !note.text.ends_with('?')
            && cues::denies_any(&note.text)
            && !self.recorded.contains(&note.version())
    }

    /// Tells a risk or a known issue from what holds the work up, where one heading has both.
    fn only_warns(&self, note: &Note) -> bool {
        let section = &self.sections[self.index];
        let heading = match section.meaning {
            Some(_) => &section.title,
            None => &section.parent_title,
        };
        note.kind == Kind::Blocker
            && cues::lists_risks(heading)
            && !cues::holds_work_up(&note.text)
            && !self.recorded.contains(&note.version())
    }

    /// Returns the first number in a piece of the text.
    fn number_in(&self, span: Range<usize>) -> Option<ShownNumber> {
        let from_digits = self.text[span.clone()].trim_start_matches(|c: char| !c.is_ascii_digit());
        let digits = from_digits.split(|c: char| !c.is_ascii_digit()).next()?;
        let start = span.end - from_digits.len();
        Some(ShownNumber {
            value: digits.parse().ok()?,
            span: start..start + digits.len(),
        })
    }

    fn words(&self, kind: Kind, lines: &Range<usize>, from: usize, bare_label: BareLabel) -> Note {
        let rest = &self.text[self.span(&(lines.start + 1..lines.end))];
        read_note(kind, &self.line(lines.start)[from..], rest, bare_label)
    }

    /// Returns the recorded note that these lines are, if they are one that was wrapped anew.
    fn rewrapped(&self, kind: Kind, lines: &Range<usize>, from: usize) -> Option<Note> {
        if lines.len() < 2 {
            return None;
        }
        let note = self.words(kind, lines, from, BareLabel::IsText);
        self.recorded.contains(&note.version()).then_some(note)
    }

    /// Reads a note whose text starts at byte `from` of its first line.
    fn note(&mut self, kind: Kind, lines: Range<usize>, from: usize, shape: Shape) {
        let note = self
            .rewrapped(kind, &lines, from)
            .unwrap_or_else(|| self.words(kind, &lines, from, BareLabel::StartsAPart));
        let start = self.layout.start_of(lines.start);
        let lead = start + from..start + self.line(lines.start).trim_end().len().max(from);
        let shown = match shape {
            Shape::Item => self.number_in(start..lead.start),
            _ => None,
        };
        self.push(note, lines, lead, shape, shown);
    }

    fn passage(&mut self, lines: Range<usize>) {
        let section = &self.sections[self.index];
        let heading = if section.is_title { "" } else { &section.title };
        self.passage_as(PassageRole::Text, heading, lines);
    }

    fn passage_as(&mut self, role: PassageRole, heading: &str, lines: Range<usize>) {
        let section = &self.sections[self.index];
        let span = self.span(&lines);
        let text = with_lf(self.text[span.clone()].trim_end());
        // The tool's own headings may be in another language in another copy, so they do not count.
        let is_under_typed_heading = role == PassageRole::Text && section.meaning.is_none();
        let words = words_id([if is_under_typed_heading { heading } else { "" }, &text]);
        self.contents.passages.push(Passage {
            heading: heading.to_owned(),
            text,
            role,
            words,
            span,
        });
    }

    /// Keeps a heading or bold line that is neither a known heading nor a note.
    fn typed_heading(&mut self, section: &Section) {
        const SENTENCE_WORDS: usize = 4;
        let is_underlined = self
            .layout
            .lines
            .get(section.body.start)
            .is_some_and(|line| line.role == Role::Inert)
            && self.line(section.heading).starts_with(char::is_alphabetic);
        let below = section.body.start + usize::from(is_underlined);
        let has_content = !self.trimmed(below..section.end).is_empty();
        // Over a list of notes, nothing else would show the line.
        let is_sentence_over_notes = section.level == PSEUDO
            && section.kind.is_some()
            && section.title.split_whitespace().count() >= SENTENCE_WORDS;
        let role = if has_content && !is_sentence_over_notes {
            PassageRole::Caption(section.level)
        } else {
            PassageRole::Statement(section.level)
        };
        self.passage_as(role, &section.parent_title, section.heading..below);
    }

    fn section(&mut self, section: &Section) {
        if let Some(Role::Heading { title, level }) = self
            .layout
            .lines
            .get(section.heading)
            .map(|line| &line.role)
        {
            if section.is_title
                && let Some(topic) = headings::topic(&section.title)
            {
                let note = Note::new(Kind::Topic, decode(topic));
                self.push(
                    note,
                    section.heading..section.body.start,
                    title.clone(),
                    Shape::Title,
                    None,
                );
            }
            if section.is_item
                && let Some(kind) = section.kind
            {
                self.heading_note(kind, section, title.end, *level);
                return;
            }
        }
        let is_known = section.meaning.is_some()
            && (section.meaning == Some(Meaning::Past)
                || headings::meaning(&section.title).is_some());
        if section.level > 0 && !section.is_title && !section.follows_a_tag && !is_known {
            self.typed_heading(section);
        }
        let is_markdown = |index: usize| {
            matches!(
                self.layout.lines[index].role,
                Role::Text | Role::Verbatim | Role::Blank
            )
        };
        let mut start = section.body.start;
        while start < section.body.end {
            let end = (start..section.body.end)
                .find(|index| !is_markdown(*index))
                .unwrap_or(section.body.end);
            self.markdown(section, start..end);
            start = end + 1;
        }
    }

    /// Reads a section whose heading is itself the note, and whose body holds its parts.
    fn heading_note(&mut self, kind: Kind, section: &Section, title_end: usize, level: u8) {
        let ends_it = |index: &usize| {
            matches!(self.layout.lines[*index].role, Role::Block | Role::State)
                || Some(*index) == self.layout.wrapper_end
        };
        let end = (section.heading..section.end)
            .find(ends_it)
            .unwrap_or(section.end);
        let lines = self.trimmed(section.heading..end);
        let (number, words) = enumeration(&section.title).unzip();
        let words = words.unwrap_or(&section.title);
        let mut note = note_from(kind, words);
        for part in parts(
            "",
            &self.text[self.span(&(section.heading + 1..lines.end))],
            BareLabel::StartsAPart,
        ) {
            if !part.is_empty() {
                add_part(&mut note, &part);
            }
        }
        let lead = title_end - words.len()..title_end;
        let shown = number.and(self.number_in(title_end - section.title.len()..lead.start));
        self.push(note, lines, lead, Shape::Heading(level), shown);
    }

    /// Splits ordinary Markdown into its top-level pieces, with each list item as a piece of its own.
    fn pieces(&self, lines: Range<usize>) -> Vec<Range<usize>> {
        let span = self.span(&lines);
        // A link definition gives no event, and must not be lost to a merge.
        let Some(first) = lines
            .clone()
            .find(|index| self.layout.lines[*index].role != Role::Blank)
        else {
            return Vec::new();
        };
        let mut starts = vec![first];
        let mut depth = 0;
        for (event, range) in
            Parser::new_ext(&self.text[span.clone()], Options::ENABLE_TABLES).into_offset_iter()
        {
            match event {
                Event::Start(tag) => {
                    if depth == 0 || depth == 1 && tag == Tag::Item {
                        let rest = self.text[span.start + range.start..].trim_start();
                        starts.push(self.layout.index_at(self.text.len() - rest.len()));
                    }
                    depth += 1;
                }
                Event::End(_) => depth -= 1,
                _ => {}
            }
        }
        starts.retain(|start| *start < lines.end);
        starts.sort_unstable();
        starts.dedup();
        starts.push(lines.end);
        starts
            .windows(2)
            .map(|pair| self.trimmed(pair[0]..pair[1]))
            .filter(|piece| !piece.is_empty())
            .collect()
    }

    /// Reads a stretch of ordinary Markdown, one piece at a time.
    fn markdown(&mut self, section: &Section, lines: Range<usize>) {
        let mut pieces = self.pieces(lines).into_iter().peekable();
        while let Some(mut piece) = pieces.next() {
            let first = self.line(piece.start);
            let is_text = self.layout.lines[piece.start].role == Role::Text
                && !first.trim_start().starts_with("<!--");
            let is_on_top = section.level == 0 || section.is_title;
            let is_labelled =
                is_on_top && section.kind.is_none() || self.is_labelled_anew(section, piece.start);
            if is_text && is_labelled {
                self.labels(piece);
                continue;
            }
            let kind = match section.kind {
                Some(kind) if is_text => kind,
                _ => {
                    self.passage(piece);
                    continue;
                }
            };
            let marker = list_marker(first);
            let is_table = marker.is_none()
                && (first.trim_start().starts_with('|')
                    || piece.len() > 1 && is_table_rule(self.line(piece.start + 1)));
            if is_table && kind == Kind::Status {
                self.passage(piece);
                continue;
            }
            if is_table {
                self.table(kind, piece);
                continue;
            }
            let leads_in = self.leads_in(&piece);
            let own_end = piece.end;
            while leads_in
                && let Some(next) = pieces.next_if(|next| self.belongs_to(kind, &piece, next))
            {
                piece.end = next.end;
            }
            if let Some(from) = marker {
                self.note(kind, piece, from, Shape::Item);
            } else if !leads_in || piece.end > own_end || kind == Kind::Decision && first.len() > 60
            {
                let from = first.len() - first.trim_start_matches(['>', ' ']).len();
                self.note(kind, piece, from, Shape::Paragraph);
            } else {
                self.passage(piece);
            }
        }
    }

    fn leads_in(&self, piece: &Range<usize>) -> bool {
        self.line(piece.end - 1)
            .trim_end()
            .trim_end_matches('*')
            .ends_with([':', '：'])
    }

    /// Tells whether a piece spells out the note above it, which ends in a colon.
    fn belongs_to(&self, kind: Kind, note: &Range<usize>, next: &Range<usize>) -> bool {
        let first = self.line(note.start);
        let line = self.line(next.start);
        if self.layout.lines[next.start].role == Role::Verbatim {
            return kind == Kind::Next && !line.trim_start().starts_with("<!--");
        }
        let is_numbered = |line: &str| line.trim_start().starts_with(|c: char| c.is_ascii_digit());
        match (list_marker(first), list_marker(line)) {
            (Some(_), Some(_)) => is_numbered(first) && !is_numbered(line),
            (Some(_), None) => is_numbered(first) && self.leads_in(next),
            // Long prose above a list is the decision; the list only spells it out.
            (None, Some(_)) => kind == Kind::Status || kind == Kind::Decision && first.len() > 60,
            (None, None) => false,
        }
    }
}
