//! Where and how a note stands in the file.

use std::ops::Range;
use std::rc::Rc;

use super::syntax::{cells, list_marker};
use super::{cues, headings};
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
    /// It belongs to an earlier session of a rolling log.
    pub past: bool,
    pub(super) role: PassageRole,
    /// Tells it from other passages, however its lines are wrapped.
    pub words: Id,
    pub(super) span: Range<usize>,
}

/// What a passage is to a reader who has little time.
#[derive(Clone, Copy, PartialEq)]
pub enum Bearing {
    /// It may well hold the status or the next step.
    Likely,
    Instruction,
    History,
    EarlierSession,
}

impl Passage {
    /// Tells whether it is one item of a list.
    pub fn is_list_item(&self) -> bool {
        list_marker(self.text.lines().next().unwrap_or_default()).is_some()
    }

    /// Judges a passage by its heading.
    pub fn bearing(&self) -> Bearing {
        const HISTORY: cues::Phrases = "changed|changes|changelog|log|history|completed|done|shipped|accomplished|accomplishments|\
            recent|timeline|modified|created|evidence|results|metrics|what happened|what we did|background";
        if self.past {
            Bearing::EarlierSession
        } else if self.heading.is_empty()
            || cues::step_weight(&self.heading) > 0
            || cues::status_weight(&self.heading) >= 6
        {
            Bearing::Likely
        } else if cues::is_finished(&self.heading) || cues::Cues::of(&self.heading).has(HISTORY) {
            Bearing::History
        } else {
            Bearing::Instruction
        }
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
