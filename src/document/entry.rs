//! Where and how a note stands in the file.

use std::ops::Range;
use std::rc::Rc;

use super::headings;
use super::inline::decode;
use super::syntax::{cells, list_marker};
use crate::model::{Field, Id, Note};

/// Separates a note's labelled parts inside one table cell. A line break in its text is `<br>`.
pub const PART_BREAK: &str = "<br/>";

/// The Markdown form in which a note was written.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Item,
    Row(Rc<[Column]>),
    Paragraph,
    Heading(u8),
    Label,
    Title,
}

/// What a table's column holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    Number,
    Text,
    Field(Field),
    Other(String),
}

/// A note and its place in the text.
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
    pub(super) shown: Option<ShownNumber>,
}

/// A note's number as the file shows it.
#[derive(Clone, Debug)]
pub struct ShownNumber {
    pub value: u32,
    /// Where its digits stand.
    pub span: Range<usize>,
}

/// Typed text that is no note, with the heading above it.
#[derive(Clone, Debug)]
pub struct Passage {
    pub heading: String,
    pub text: String,
    pub(super) role: PassageRole,
    /// Tells it from other passages, however its lines are wrapped.
    pub words: Id,
    pub(super) span: Range<usize>,
}

impl Passage {
    /// Returns its words, if it is one item of a list.
    pub fn item(&self) -> Option<String> {
        let from = list_marker(self.text.lines().next()?)?;
        Some(decode(&self.text[from..]))
    }
}

/// What kind of typed text a passage is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PassageRole {
    Text,
    /// A heading or bold line, of this level, that says something by itself.
    Statement(u8),
    /// One that only names what stands under it.
    Caption(u8),
    FrontMatter,
}

/// Reads a table's header row.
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
