//! Spells a note in the style of the list it joins.

use super::entries::{Column, PART_BREAK, QUESTION_COLUMNS, Shape, checkbox};
use super::inline::{cell, encode};
use super::{Entry, headings};
use crate::model::{Field, Kind, Language, ListStyle, Note, TaskState};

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
            Shape::Heading(level) if entry.shown_number.is_some() && *level <= 6 => {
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

    pub fn spell(&self, note: &Note, number: u32, language: Language) -> String {
        let mut text = encode(&note.text);
        // Such a note would read back as an empty section.
        if let Some(first) = note
            .text
            .chars()
            .next()
            .filter(|c| c.is_alphabetic() && headings::says_none(&text))
        {
            text.replace_range(..first.len_utf8(), &format!("&#{};", first as u32));
        }
        if let Some(id) = note.id().filter(|_| note.kind == Kind::Task) {
            text = format!(
                "{id} [{}] {text}",
                note.state.unwrap_or(TaskState::Pending).name()
            );
        }
        let struck = if note.done {
            format!("~~{text}~~")
        } else {
            text.clone()
        };
        let parts = |in_column: &[Column]| -> Vec<String> {
            let fields = note
                .fields()
                .filter(|(field, _)| !in_column.contains(&Column::Field(*field)));
            let fields = fields.map(|(field, value)| {
                format!("{}: {}", language.get(field.label()), encode(&value))
            });
            fields
                .chain(note.details.iter().map(|detail| encode(detail)))
                .collect()
        };
        let bullets = |indent: &str| {
            parts(&[])
                .iter()
                .map(|part| format!("{indent}- {part}\n"))
                .collect::<Vec<_>>()
                .concat()
        };
        match self {
            Style::List { marker, checkbox } => {
                let marker = marker.replace('#', &number.to_string());
                let tick = match (note.done && note.state.is_none(), checkbox) {
                    (true, _) => "[x] ",
                    (false, true) => "[ ] ",
                    (false, false) => "",
                };
                format!(
                    "{marker}{tick}{text}\n{}",
                    bullets(&" ".repeat(marker.len()))
                )
            }
            Style::Heading(level) => {
                format!(
                    "\n{} {number}. {struck}\n{}",
                    "#".repeat(usize::from(*level)),
                    bullets("")
                )
            }
            Style::Table(columns) => {
                let value = |column: &Column| match column {
                    Column::Number => number.to_string(),
                    Column::Text => [vec![struck.clone()], parts(columns)]
                        .concat()
                        .join(PART_BREAK),
                    Column::Field(field) => encode(&note.get(*field).unwrap_or_default()),
                    Column::Other(_) => String::new(),
                };
                format!(
                    "| {} |\n",
                    columns
                        .iter()
                        .map(|column| cell(&value(column)))
                        .collect::<Vec<_>>()
                        .join(" | ")
                )
            }
        }
    }
}
