//! Finds the notes in each section: list items, table rows, paragraphs and `Label: value` lines.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::headings::{self, Meaning};
use super::inline::decode;
use super::lines::{Layout, Role};
use super::outline::{Section, enumeration};
use crate::model::{Field, Kind, Note, TaskState};

/// Separates a note's labelled parts inside one table cell. A line break in its text is `<br>`.
pub const PART_BREAK: &str = "<br/>";

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Item,
    Row(std::rc::Rc<[Column]>),
    Paragraph,
    Heading(u8),
    Label,
    Title,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    Number,
    Text,
    Field(Field),
    Other(String),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub note: Note,
    /// Counted from 1.
    pub line: usize,
    /// Whole lines.
    pub(super) span: Range<usize>,
    /// The first line's text, after any list marker.
    pub(super) lead: Range<usize>,
    pub(super) shape: Shape,
    pub(super) section: usize,
    pub(super) shown_number: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Passage {
    pub heading: String,
    pub text: String,
    /// It belongs to an earlier session of a rolling log.
    pub past: bool,
    pub(super) span: Range<usize>,
}

#[derive(Default)]
pub struct Found {
    pub entries: Vec<Entry>,
    pub passages: Vec<Passage>,
    pub says_none: bool,
}

/// Returns the length of a line's list marker, with the spaces around it.
pub fn list_marker(line: &str) -> Option<usize> {
    let text = line.trim_start();
    let digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if digits.len() < text.len() {
        digits.strip_prefix(['.', ')'])
    } else {
        text.strip_prefix(['-', '*', '+'])
    }?;
    (rest.is_empty() || rest.starts_with([' ', '\t'])).then(|| line.len() - rest.trim_start().len())
}

/// Splits a leading checkbox off, and tells whether it is ticked.
pub fn checkbox(text: &str) -> Option<(bool, &str)> {
    let (mark, rest) = [("[ ]", false), ("[x]", true), ("[X]", true), ("[]", false)]
        .into_iter()
        .find_map(|(mark, ticked)| Some((ticked, text.strip_prefix(mark)?)))?;
    (!rest.starts_with('(')).then(|| (mark, rest.trim_start()))
}

/// Splits `T-001 [pending] subject` into the number, the state's place in the text, and the subject.
pub fn task_parts(text: &str) -> Option<(u32, Range<usize>, &str)> {
    let (number, rest) = text
        .strip_prefix(['T', 't'])?
        .strip_prefix('-')?
        .split_once(" [")?;
    let (state, subject) = rest.split_once(']')?;
    let start = text.len() - rest.len();
    TaskState::parse(state)?;
    Some((
        number.parse().ok()?,
        start..start + state.len(),
        subject.trim_start(),
    ))
}

/// Returns the place of each cell in a table row.
fn cells(row: &str) -> Vec<Range<usize>> {
    let bars = row
        .match_indices('|')
        .map(|(at, _)| at)
        .filter(|at| !row[..*at].ends_with('\\'));
    let (mut cells, mut start) = (Vec::new(), 0);
    for end in bars.chain([row.len()]) {
        let text = &row[start..end];
        let outside = (start == 0 || end == row.len()) && text.trim().is_empty();
        let first = end - text.trim_start().len();
        cells.extend((!outside).then(|| first..first + text.trim().len()));
        start = end + 1;
    }
    cells
}

pub fn is_table_rule(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.chars().all(|c| "|-: \t".contains(c))
}

pub fn columns(header: &str) -> Vec<Column> {
    let names: Vec<_> = cells(header)
        .into_iter()
        .map(|cell| header[cell].trim_matches('*'))
        .collect();
    let is_number =
        |name: &str| matches!(name.to_lowercase().as_str(), "#" | "no" | "no." | "id" | "");
    let text = names.iter().position(|name| headings::names_the_text(name));
    let text = text
        .or_else(|| names.iter().position(|name| !is_number(name)))
        .unwrap_or(0);
    let column = |(index, name): (usize, &&str)| match headings::field(name) {
        _ if index == text => Column::Text,
        Some(field) => Column::Field(field),
        None if is_number(name) => Column::Number,
        None => Column::Other((*name).to_owned()),
    };
    names.iter().enumerate().map(column).collect()
}

pub const QUESTION_COLUMNS: [Column; 4] = [
    Column::Number,
    Column::Text,
    Column::Field(Field::Options),
    Column::Field(Field::Impact),
];

fn note_from(kind: Kind, markdown: &str) -> Note {
    let (ticked, text) = checkbox(markdown).unwrap_or((false, markdown));
    let mut note = Note {
        kind,
        done: ticked || text.starts_with('✅'),
        ..Note::default()
    };
    let mut text = text.to_owned();
    if let Some((struck, rest)) = text
        .strip_prefix("~~")
        .and_then(|rest| rest.rsplit_once("~~"))
    {
        (note.done, text) = (true, format!("{struck}{rest}"));
    }
    note.text = match task_parts(&text).filter(|_| kind == Kind::Task) {
        Some((number, state, subject)) => {
            note.number = Some(number);
            note.state = if note.done {
                Some(TaskState::Completed)
            } else {
                TaskState::parse(&text[state])
            };
            note.done = note.state == Some(TaskState::Completed);
            decode(subject)
        }
        None => decode(&text),
    };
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
    let (mut parts, mut broken) = (vec![first.trim().to_owned()], false);
    for line in rest
        .lines()
        .map(|line| line.trim().trim_start_matches("> "))
    {
        let fence = line.starts_with("```") && !line.trim_start_matches('`').contains('`');
        if line.is_empty() || fence {
            broken = true;
            continue;
        }
        let marker = list_marker(line);
        let labelled =
            headings::label(line).is_some_and(|(label, _)| headings::field(label).is_some());
        match parts
            .last_mut()
            .filter(|_| !broken && !labelled && marker.is_none())
        {
            Some(part) => part.extend([if part.is_empty() { "" } else { " " }, line]),
            None => parts.push(line[marker.unwrap_or(0)..].to_owned()),
        }
        broken = false;
    }
    parts
}

pub fn collect(text: &str, layout: &Layout, sections: &[Section]) -> Found {
    let mut reader = Reader {
        text,
        layout,
        sections,
        index: 0,
        found: Found::default(),
    };
    for (index, section) in sections
        .iter()
        .enumerate()
        .filter(|(_, section)| !section.in_item)
    {
        reader.index = index;
        reader.section(section);
    }
    reader.found
}

struct Reader<'a> {
    text: &'a str,
    layout: &'a Layout,
    sections: &'a [Section],
    index: usize,
    found: Found,
}

impl Reader<'_> {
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
            self.found.says_none |= note.kind == Kind::Question;
        } else if !note.text.is_empty() {
            let (line, span, section) = (lines.start + 1, self.span(&lines), self.index);
            self.found.entries.push(Entry {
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
        parts[1..].iter().for_each(|part| add_part(&mut note, part));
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
        let (section, span) = (&self.sections[self.index], self.span(&lines));
        let text = self.text[span.clone()].trim_end().replace("\r\n", "\n");
        let heading = if section.is_title {
            String::new()
        } else {
            section.title.clone()
        };
        self.found.passages.push(Passage {
            heading,
            text,
            past: section.meaning == Some(Meaning::Past),
            span,
        });
    }

    fn section(&mut self, section: &Section) {
        if let Role::Heading { title, level } = self
            .layout
            .lines
            .get(section.heading)
            .map_or(&Role::Blank, |line| &line.role)
        {
            if let Some(topic) = headings::topic(&section.title).filter(|_| section.is_title) {
                self.push(
                    Note::new(Kind::Topic, decode(topic)),
                    section.heading..section.body.start,
                    title.clone(),
                    Shape::Title,
                    None,
                );
            }
            if let Some(kind) = section.kind.filter(|_| section.is_item) {
                let is_ours = |index: &usize| {
                    matches!(self.layout.lines[*index].role, Role::Block | Role::State)
                };
                let end = (section.heading..section.end)
                    .find(|index| is_ours(index) || Some(*index) == self.layout.wrapper_end);
                let lines = self.trimmed(section.heading..end.unwrap_or(section.end));
                let (number, words) = enumeration(&section.title).unzip();
                let words = words.unwrap_or(&section.title);
                let mut note = note_from(kind, words);
                let body = parts("", &self.text[self.span(&(section.heading + 1..lines.end))]);
                body.iter()
                    .filter(|part| !part.is_empty())
                    .for_each(|part| add_part(&mut note, part));
                return self.push(
                    note,
                    lines,
                    title.end - words.len()..title.end,
                    Shape::Heading(*level),
                    number,
                );
            }
        }
        let in_run = |index: usize| {
            matches!(
                self.layout.lines[index].role,
                Role::Text | Role::Verbatim | Role::Blank
            )
        };
        let mut start = section.body.start;
        while start < section.body.end {
            let end = (start..section.body.end)
                .find(|index| !in_run(*index))
                .unwrap_or(section.body.end);
            self.run(section, start..end);
            start = end + 1;
        }
    }

    /// Reads a stretch of ordinary Markdown, one top-level piece at a time.
    fn run(&mut self, section: &Section, lines: Range<usize>) {
        let (run, mut starts, mut depth) = (self.span(&lines), Vec::new(), 0);
        if self.text[run.clone()].trim().is_empty() {
            return;
        }
        for (event, range) in
            Parser::new_ext(&self.text[run.clone()], Options::ENABLE_TABLES).into_offset_iter()
        {
            let blank = self.text[run.start + range.start..].len()
                - self.text[run.start + range.start..].trim_start().len();
            match event {
                Event::Start(tag) => {
                    let starts_piece = depth == 0 || depth == 1 && tag == Tag::Item;
                    starts.extend(
                        starts_piece.then(|| self.layout.index_at(run.start + range.start + blank)),
                    );
                    depth += 1;
                }
                Event::End(_) => depth -= 1,
                _ => {}
            }
        }
        // A link definition gives no event, and must not be lost to a merge.
        starts.extend(
            lines
                .clone()
                .find(|index| self.layout.lines[*index].role != Role::Blank),
        );
        starts.retain(|start| *start < lines.end);
        starts.sort_unstable();
        starts.dedup();
        starts.push(lines.end);
        let pieces: Vec<_> = starts
            .windows(2)
            .map(|pair| self.trimmed(pair[0]..pair[1]))
            .filter(|piece| !piece.is_empty())
            .collect();
        let mut pieces = pieces.into_iter().peekable();
        while let Some(mut piece) = pieces.next() {
            let first = self.line(piece.start);
            let is_text = self.layout.lines[piece.start].role == Role::Text
                && !first.trim_start().starts_with("<!--");
            let is_table = first.trim_start().starts_with('|')
                || piece.len() > 1 && is_table_rule(self.line(piece.start + 1));
            let leads_in = self
                .line(piece.end - 1)
                .trim_end()
                .trim_end_matches('*')
                .ends_with([':', '：']);
            match (section.kind, list_marker(first)) {
                (None, _) if is_text && (section.level == 0 || section.is_title) => {
                    self.labels(piece)
                }
                (Some(kind), Some(from)) if is_text => self.note(kind, piece, from, Shape::Item),
                (Some(kind), None) if is_text && is_table && kind != Kind::Status => {
                    self.table(kind, piece)
                }
                // The prose above a list is the decision; the list only spells it out.
                (Some(kind), None)
                    if is_text
                        && !is_table
                        && (!leads_in || kind == Kind::Decision && first.len() > 60) =>
                {
                    let from = first.len() - first.trim_start_matches(['>', ' ']).len();
                    while let Some(item) = pieces
                        .next_if(|next| leads_in && list_marker(self.line(next.start)).is_some())
                    {
                        piece.end = item.end;
                    }
                    self.note(kind, piece, from, Shape::Paragraph);
                }
                _ => self.passage(piece),
            }
        }
    }

    /// Reads `Label: value` lines above the first section.
    fn labels(&mut self, piece: Range<usize>) {
        let labelled = |index: &usize| {
            *index == piece.start
                || !self.line(*index).starts_with("  ")
                    && headings::label(self.line(*index)).is_some()
        };
        let starts: Vec<_> = piece.clone().filter(labelled).chain([piece.end]).collect();
        for lines in starts.windows(2).map(|pair| pair[0]..pair[1]) {
            let first = self.line(lines.start);
            let found = headings::label(first)
                .and_then(|(label, at)| Some((headings::meaning(label)?, at)));
            let items: Vec<_> = lines
                .clone()
                .skip(1)
                .filter_map(|index| Some((index, list_marker(self.line(index))?)))
                .collect();
            match found {
                Some((Meaning::Notes(kind), at)) if at < first.len() => {
                    let end = lines
                        .clone()
                        .skip(1)
                        .find(|index| self.line(*index).trim() == ">")
                        .unwrap_or(lines.end);
                    self.note(kind, lines.start..end, at, Shape::Label);
                    if end < lines.end {
                        self.passage(end..lines.end);
                    }
                }
                Some((Meaning::Notes(kind), _)) if !items.is_empty() => {
                    let ends = items.iter().skip(1).map(|item| item.0).chain([lines.end]);
                    items.iter().zip(ends).for_each(|((start, from), end)| {
                        self.note(kind, *start..end, *from, Shape::Item)
                    });
                }
                _ => self.passage(lines),
            }
        }
    }

    fn table(&mut self, kind: Kind, mut rows: Range<usize>) {
        let earlier = self
            .found
            .entries
            .last()
            .filter(|entry| entry.section == self.index)
            .map(|entry| &entry.shape);
        let is_numbered = cells(self.line(rows.start))
            .first()
            .is_some_and(|cell| self.line(rows.start)[cell.clone()].parse::<u32>().is_ok());
        let columns: std::rc::Rc<[Column]> = match earlier {
            _ if rows.len() > 1 && is_table_rule(self.line(rows.start + 1)) => {
                rows.start += 2;
                columns(self.line(rows.start - 2)).into()
            }
            Some(Shape::Row(columns)) => columns.clone(),
            _ => QUESTION_COLUMNS[usize::from(!is_numbered)..].into(),
        };
        for index in rows {
            let (row, start) = (self.line(index), self.layout.start_of(index));
            let cells = cells(row);
            let at = columns
                .iter()
                .position(|column| *column == Column::Text)
                .unwrap_or(0)
                .min(cells.len().saturating_sub(1));
            let Some(lead) = cells.get(at).cloned() else {
                continue;
            };
            let value = |cell: &Range<usize>| row[cell.clone()].replace("\\|", "|");
            let text = value(&lead);
            let mut parts = text.split(PART_BREAK);
            let (mut note, mut number) = (note_from(kind, parts.next().unwrap_or_default()), None);
            parts.for_each(|part| add_part(&mut note, part));
            for (position, cell) in
                cells
                    .iter()
                    .map(value)
                    .enumerate()
                    .filter(|(position, cell)| {
                        *position != at && !matches!(cell.as_str(), "" | "-" | "—")
                    })
            {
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
                    _ => note.details.push(decode(&cell)),
                }
            }
            let lead = start + lead.start..start + lead.end;
            self.push(
                note,
                index..index + 1,
                lead,
                Shape::Row(columns.clone()),
                number,
            );
        }
    }
}
