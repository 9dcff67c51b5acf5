//! Spells a note in the style of the list it joins.

use super::entry::{Column, Entry, PART_BREAK, QUESTION_COLUMNS, Shape};
use super::headings;
use super::inline::{cell, encode, encode_items, longest_backtick_run};
use super::syntax::checkbox;
use super::wording::is_code;
use crate::model::{Field, Kind, Language, ListStyle, Note, TaskState};

/// How a section writes its notes, so that a new one matches.
#[derive(Clone, Debug)]
pub enum Style {
    /// `marker` is what stands before the text, with `#` in place of a number.
    List {
        marker: String,
        checkbox: bool,
    },
    Table(Vec<Column>),
    Heading(u8),
}

impl Style {
    /// Returns the style of a section that has no notes yet.
    pub fn default_for(kind: Kind) -> Self {
        let list = |marker: &str, checkbox| Style::List {
            marker: marker.to_owned(),
            checkbox,
        };
        match kind.style() {
            ListStyle::Single | ListStyle::Bullets => list("- ", false),
            ListStyle::Checklist => list("- ", true),
            ListStyle::Numbered => list("#. ", false),
            ListStyle::NumberedChecklist => list("#. ", true),
            ListStyle::Table => Style::Table(QUESTION_COLUMNS.to_vec()),
        }
    }

    /// Returns the style of an existing note, if it is part of a list.
    pub fn of(entry: &Entry, text: &str) -> Option<Self> {
        match &entry.shape {
            Shape::Item => {
                let marker = &text[entry.span.start..entry.lead.start];
                let digits: String = marker.matches(|c: char| c.is_ascii_digit()).collect();
                let marker = if digits.is_empty() {
                    marker.to_owned()
                } else {
                    marker.replace(&digits, "#")
                };
                let marker = if marker.ends_with([' ', '\t']) {
                    marker
                } else {
                    marker + " "
                };
                Some(Style::List {
                    marker,
                    checkbox: checkbox(&text[entry.lead.clone()]).is_some(),
                })
            }
            Shape::Row(columns) => Some(Style::Table(columns.to_vec())),
            Shape::Heading(level) if entry.shown.is_some() && *level <= 6 => {
                Some(Style::Heading(*level))
            }
            _ => None,
        }
    }

    /// Returns the header that a new table needs.
    pub fn header(&self, language: Language) -> String {
        let Style::Table(_) = self else {
            return String::new();
        };
        let [question, options, impact] = [Field::Question, Field::Options, Field::Impact]
            .map(|field| language.get(field.label()));
        format!("| # | {question} | {options} | {impact} |\n|---|----------|---------|--------|\n")
    }

    /// Returns a note's lines.
    pub fn spell(&self, note: &Note, number: u32, language: Language) -> String {
        let text = own_words(note);
        let struck = if note.done {
            format!("~~{text}~~")
        } else {
            text.clone()
        };
        match self {
            Style::List { marker, checkbox } => {
                let marker = marker.replace('#', &number.to_string());
                let tick = if note.done && note.state.is_none() {
                    "[x] "
                } else if *checkbox {
                    "[ ] "
                } else {
                    ""
                };
                format!(
                    "{marker}{tick}{text}\n{}",
                    bullets(note, marker.len(), language)
                )
            }
            Style::Heading(level) => {
                let hashes = "#".repeat(usize::from(*level));
                format!(
                    "\n{hashes} {number}. {struck}\n{}",
                    bullets(note, 0, language)
                )
            }
            Style::Table(columns) => {
                let value = |column: &Column| match column {
                    Column::Number => number.to_string(),
                    Column::Text => [vec![struck.clone()], parts(note, columns, language)]
                        .concat()
                        .join(PART_BREAK),
                    Column::Field(field) => field_value(note, *field),
                    Column::Other(_) => String::new(),
                };
                let cells: Vec<_> = columns.iter().map(|column| cell(&value(column))).collect();
                format!("| {} |\n", cells.join(" | "))
            }
        }
    }
}

/// Returns a note's text as Markdown that reads back as a note.
pub fn own_text(text: &str) -> String {
    let mut markdown = encode(text);
    // Such a note would read back as an empty section.
    if let Some(first) = text.chars().next()
        && first.is_alphabetic()
        && headings::says_none(&markdown)
    {
        markdown.replace_range(..first.len_utf8(), &format!("&#{};", u32::from(first)));
    }
    markdown
}

/// Returns a note's first line, without a marker or a tick.
fn own_words(note: &Note) -> String {
    let mut text = own_text(&note.text);
    if note.kind == Kind::Task
        && let Some(id) = note.name()
    {
        text = format!(
            "{id} [{}] {text}",
            note.state.unwrap_or(TaskState::Pending).name()
        );
    }
    text
}

/// Returns a note's labelled parts and details, but for those that have a column of their own.
fn parts(note: &Note, columns: &[Column], language: Language) -> Vec<String> {
    let mut parts = Vec::new();
    for (field, _) in note.fields() {
        if !columns.contains(&Column::Field(field)) {
            parts.push(format!(
                "{}: {}",
                language.get(field.label()),
                field_value(note, field)
            ));
        }
    }
    parts.extend(note.details.iter().map(|detail| encode(detail)));
    parts
}

fn field_value(note: &Note, field: Field) -> String {
    if field.is_list() {
        return encode_items(note.items(field));
    }
    encode(&note.get(field).unwrap_or_default())
}

fn bullets(note: &Note, indent: usize, language: Language) -> String {
    let mut lines = String::new();
    let labelled = Note {
        details: Vec::new(),
        ..note.clone()
    };
    for part in parts(&labelled, &[], language) {
        lines.push_str(&format!("{:indent$}- {part}\n", ""));
    }
    for detail in &note.details {
        if is_code(detail) {
            let fence = "`".repeat(longest_backtick_run(detail).max(2) + 1);
            lines.push_str(&textwrap::indent(
                &format!("{fence}\n{detail}{fence}\n"),
                &" ".repeat(indent),
            ));
        } else {
            lines.push_str(&format!("{:indent$}- {}\n", "", encode(detail)));
        }
    }
    lines
}
