//! Finds the notes in each section: list items, table rows, paragraphs and `Label: value` lines.

use std::ops::Range;
use std::rc::Rc;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::entry::{Column, Entry, PART_BREAK, Passage, QUESTION_COLUMNS, Shape, columns};
use super::headings::{self, Meaning};
use super::inline::decode;
use super::lines::{Layout, Role};
use super::outline::Section;
use super::syntax::{cells, checkbox, enumeration, is_table_rule, list_marker, task_line};
use crate::model::{Kind, Note, TaskState};

/// Everything typed in a document.
#[derive(Default)]
pub struct Contents {
    pub entries: Vec<Entry>,
    pub passages: Vec<Passage>,
    pub says_none: bool,
}

fn note_from(kind: Kind, markdown: &str) -> Note {
    let mut note = Note {
        kind,
        ..Note::default()
    };
    let mut text = markdown.to_owned();
    if let Some(checkbox) = checkbox(markdown) {
        note.done = checkbox.is_ticked;
        text = checkbox.rest.to_owned();
    }
    note.done |= text.starts_with('✅');
    if let Some((struck, rest)) = text
        .strip_prefix("~~")
        .and_then(|rest| rest.rsplit_once("~~"))
    {
        note.done = true;
        text = format!("{struck}{rest}");
    }
    if kind == Kind::Task
        && let Some(task) = task_line(&text)
    {
        note.number = Some(task.number);
        note.done |= task.state == TaskState::Completed;
        note.state = Some(if note.done {
            TaskState::Completed
        } else {
            task.state
        });
        text = task.subject.to_owned();
    }
    note.text = decode(&text);
    note
}

fn add_part(note: &mut Note, markdown: &str) {
    match headings::label(markdown).and_then(|(label, at)| Some((headings::field(label)?, at))) {
        Some((field, at)) => note.append(field, &decode(&markdown[at..])),
        None => note.details.push(decode(markdown)),
    }
}

/// Joins wrapped lines. A blank line, a bullet, a fence or a known label starts a new part.
fn parts(first: &str, rest: &str) -> Vec<String> {
    let mut parts = vec![first.trim().to_owned()];
    let mut follows_a_break = false;
    for line in rest
        .lines()
        .map(|line| line.trim().trim_start_matches("> "))
    {
        let is_fence = line.starts_with("```") && !line.trim_start_matches('`').contains('`');
        if line.is_empty() || is_fence {
            follows_a_break = true;
            continue;
        }
        let marker = list_marker(line);
        let is_labelled =
            headings::label(line).is_some_and(|(label, _)| headings::field(label).is_some());
        if follows_a_break || is_labelled || marker.is_some() {
            parts.push(line[marker.unwrap_or(0)..].to_owned());
        } else if let Some(part) = parts.last_mut() {
            if !part.is_empty() {
                part.push(' ');
            }
            part.push_str(line);
        }
        follows_a_break = false;
    }
    parts
}

/// Reads the notes and passages of each section.
pub fn collect(text: &str, layout: &Layout, sections: &[Section]) -> Contents {
    let mut reader = EntryReader {
        text,
        layout,
        sections,
        index: 0,
        contents: Contents::default(),
    };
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
        note: Note,
        lines: Range<usize>,
        lead: Range<usize>,
        shape: Shape,
        shown_number: Option<u32>,
    ) {
        if headings::says_none(&self.text[lead.clone()])
            && matches!(shape, Shape::Item | Shape::Paragraph | Shape::Row(_))
        {
            self.contents.says_none |= note.kind == Kind::Question;
        } else if !note.text.is_empty() {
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
                shown_number,
            });
        }
    }

    /// Reads a note whose text starts at byte `from` of its first line.
    fn note(&mut self, kind: Kind, lines: Range<usize>, from: usize, shape: Shape) {
        let first = self.line(lines.start);
        let parts = parts(
            &first[from..],
            &self.text[self.span(&(lines.start + 1..lines.end))],
        );
        let mut note = note_from(kind, &parts[0]);
        for part in &parts[1..] {
            add_part(&mut note, part);
        }
        let number = first[..from]
            .trim()
            .trim_end_matches(['.', ')'])
            .parse()
            .ok();
        let start = self.layout.start_of(lines.start);
        self.push(
            note,
            lines,
            start + from..start + first.trim_end().len().max(from),
            shape,
            number,
        );
    }

    fn passage(&mut self, lines: Range<usize>) {
        let section = &self.sections[self.index];
        let span = self.span(&lines);
        let text = self.text[span.clone()].trim_end().replace("\r\n", "\n");
        let heading = if section.is_title {
            String::new()
        } else {
            section.title.clone()
        };
        self.contents.passages.push(Passage {
            heading,
            text,
            past: section.meaning == Some(Meaning::Past),
            span,
        });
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
        for part in parts("", &self.text[self.span(&(section.heading + 1..lines.end))]) {
            if !part.is_empty() {
                add_part(&mut note, &part);
            }
        }
        self.push(
            note,
            lines,
            title_end - words.len()..title_end,
            Shape::Heading(level),
            number,
        );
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
            let kind = match section.kind {
                Some(kind) if is_text => kind,
                None if is_text && is_on_top => {
                    self.labels(piece);
                    continue;
                }
                _ => {
                    self.passage(piece);
                    continue;
                }
            };
            let is_table = first.trim_start().starts_with('|')
                || piece.len() > 1 && is_table_rule(self.line(piece.start + 1));
            let leads_in = self
                .line(piece.end - 1)
                .trim_end()
                .trim_end_matches('*')
                .ends_with([':', '：']);
            // Long prose above a list is the decision; the list only spells it out.
            let is_note = !leads_in || kind == Kind::Decision && first.len() > 60;
            if let Some(from) = list_marker(first) {
                self.note(kind, piece, from, Shape::Item);
            } else if is_table && kind != Kind::Status {
                self.table(kind, piece);
            } else if !is_table && is_note {
                let from = first.len() - first.trim_start_matches(['>', ' ']).len();
                while leads_in
                    && let Some(item) =
                        pieces.next_if(|next| list_marker(self.line(next.start)).is_some())
                {
                    piece.end = item.end;
                }
                self.note(kind, piece, from, Shape::Paragraph);
            } else {
                self.passage(piece);
            }
        }
    }

    /// Reads `Label: value` lines above the first section.
    fn labels(&mut self, piece: Range<usize>) {
        let starts_a_label = |index: &usize| {
            let line = self.line(*index);
            *index == piece.start || !line.starts_with("  ") && headings::label(line).is_some()
        };
        let starts: Vec<_> = piece
            .clone()
            .filter(starts_a_label)
            .chain([piece.end])
            .collect();
        for pair in starts.windows(2) {
            self.label(pair[0]..pair[1]);
        }
    }

    /// Reads one label, whose value follows it on its line or stands in a list below.
    fn label(&mut self, lines: Range<usize>) {
        let first = self.line(lines.start);
        let labelled =
            headings::label(first).and_then(|(label, at)| Some((headings::meaning(label)?, at)));
        let Some((Meaning::Notes(kind), value_at)) = labelled else {
            self.passage(lines);
            return;
        };
        let below = lines.start + 1..lines.end;
        if value_at < first.len() {
            let end = below
                .clone()
                .find(|index| self.line(*index).trim() == ">")
                .unwrap_or(lines.end);
            self.note(kind, lines.start..end, value_at, Shape::Label);
            if end < lines.end {
                self.passage(end..lines.end);
            }
            return;
        }
        let items: Vec<_> = below
            .filter_map(|index| Some((index, list_marker(self.line(index))?)))
            .collect();
        if items.is_empty() {
            self.passage(lines);
            return;
        }
        let ends = items
            .iter()
            .skip(1)
            .map(|(start, _)| *start)
            .chain([lines.end]);
        for ((start, from), end) in items.iter().zip(ends) {
            self.note(kind, *start..end, *from, Shape::Item);
        }
    }

    fn table(&mut self, kind: Kind, mut rows: Range<usize>) {
        let has_header = rows.len() > 1 && is_table_rule(self.line(rows.start + 1));
        let columns = if has_header {
            columns(self.line(rows.start)).into()
        } else {
            self.columns_without_header(rows.start)
        };
        if has_header {
            rows.start += 2;
        }
        for index in rows {
            self.row(kind, index, &columns);
        }
    }

    /// Rows with no header continue the section's table, or else have the tool's own columns.
    fn columns_without_header(&self, index: usize) -> Rc<[Column]> {
        if let Some(Entry {
            shape: Shape::Row(columns),
            section,
            ..
        }) = self.contents.entries.last()
            && *section == self.index
        {
            return columns.clone();
        }
        let row = self.line(index);
        let is_numbered = cells(row)
            .first()
            .is_some_and(|cell| row[cell.clone()].parse::<u32>().is_ok());
        if is_numbered {
            QUESTION_COLUMNS.into()
        } else {
            QUESTION_COLUMNS[1..].into()
        }
    }

    fn row(&mut self, kind: Kind, index: usize, columns: &Rc<[Column]>) {
        let row = self.line(index);
        let cells = cells(row);
        let text_column = columns
            .iter()
            .position(|column| *column == Column::Text)
            .unwrap_or(0)
            .min(cells.len().saturating_sub(1));
        let Some(lead) = cells.get(text_column) else {
            return;
        };
        let value = |cell: &Range<usize>| row[cell.clone()].replace("\\|", "|");

        let text = value(lead);
        let mut parts = text.split(PART_BREAK);
        let mut note = note_from(kind, parts.next().unwrap_or_default());
        for part in parts {
            add_part(&mut note, part);
        }
        let mut number = None;
        for (position, cell) in cells.iter().map(value).enumerate() {
            if position == text_column || matches!(cell.as_str(), "" | "-" | "—") {
                continue;
            }
            match columns.get(position) {
                Some(Column::Number) => {
                    number = cell
                        .trim_matches(|c: char| !c.is_ascii_digit())
                        .parse()
                        .ok()
                }
                Some(Column::Field(field)) => note.append(*field, &decode(&cell)),
                Some(Column::Other(name)) => {
                    note.details.push(format!("{name}: {}", decode(&cell)))
                }
                Some(Column::Text) | None => note.details.push(decode(&cell)),
            }
        }
        let start = self.layout.start_of(index);
        self.push(
            note,
            index..index + 1,
            start + lead.start..start + lead.end,
            Shape::Row(columns.clone()),
            number,
        );
    }
}
