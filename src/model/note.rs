//! One thing a person wrote down, whether typed in the file or added by a command.

use serde::Serialize;
use strum::VariantArray;

use super::{Key, Kind, Phrase};

/// One thing that a person or an agent recorded.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Note {
    pub kind: Kind,
    pub text: String,
    pub why: Option<String>,
    pub done: bool,
    /// The number shown for a step, question, decision or task.
    pub number: Option<u32>,
    pub state: Option<TaskState>,
    pub path: Option<String>,
    pub rejected: Vec<String>,
    pub options: Vec<String>,
    pub impact: Option<String>,
    pub tried: Option<String>,
    /// The question that a decision settled.
    pub question: Option<String>,
    /// Whatever else stands under the note.
    pub details: Vec<String>,
}

/// A labelled part of a note: a sub-bullet in a list, a column in a table.
#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum Field {
    Why,
    Rejected,
    Options,
    Impact,
    Tried,
    Path,
    Question,
}

impl Field {
    /// Returns the phrase that labels it.
    pub fn label(self) -> Phrase {
        match self {
            Field::Why => Phrase::Why,
            Field::Rejected => Phrase::Rejected,
            Field::Options => Phrase::Options,
            Field::Impact => Phrase::Impact,
            Field::Tried => Phrase::Tried,
            Field::Path => Phrase::Path,
            Field::Question => Phrase::Question,
        }
    }
}

impl Note {
    /// Returns a note with no fields.
    pub fn new(kind: Kind, text: impl Into<String>) -> Self {
        Self {
            kind,
            text: text.into(),
            ..Self::default()
        }
    }

    /// Identifies the note across copies of the file, whatever its number, tick or spacing.
    pub fn key(&self) -> Key {
        let words: Vec<_> = self.text.split_whitespace().collect();
        Key::of(format!("{} {}", self.kind, words.join(" ")))
    }

    /// Returns the name that commands accept, such as `Q1` or `T-001`.
    pub fn id(&self) -> Option<String> {
        let number = self.number?;
        match self.kind {
            Kind::Task => Some(format!("T-{number:03}")),
            kind => kind.letter().map(|letter| format!("{letter}{number}")),
        }
    }

    /// Tells whether the note still matters to the next session.
    pub fn is_open(&self) -> bool {
        !self.done && !matches!(self.kind, Kind::Topic | Kind::Status | Kind::Done)
    }

    /// Tells whether this is a decision that is still open.
    pub fn is_open_question(&self) -> bool {
        self.kind == Kind::Question && !self.done
    }

    /// Compares everything but the number, which depends on the file the note is in.
    pub fn says_the_same(&self, other: &Note) -> bool {
        *self
            == Note {
                number: self.number,
                ..other.clone()
            }
    }

    /// Returns a field as text, if it is set.
    pub fn get(&self, field: Field) -> Option<String> {
        let joined = |list: &[String]| (!list.is_empty()).then(|| list.join("; "));
        match field {
            Field::Why => self.why.clone(),
            Field::Rejected => joined(&self.rejected),
            Field::Options => joined(&self.options),
            Field::Impact => self.impact.clone(),
            Field::Tried => self.tried.clone(),
            Field::Path => self.path.clone(),
            Field::Question => self.question.clone(),
        }
    }

    /// Adds to a field, keeping what it already holds.
    pub fn append(&mut self, field: Field, value: &str) {
        if value.is_empty() {
            return;
        }
        let parts = value.split("; ").map(str::to_owned);
        let slot = match field {
            Field::Rejected => return self.rejected.extend(parts),
            Field::Options => return self.options.extend(parts),
            Field::Why => &mut self.why,
            Field::Impact => &mut self.impact,
            Field::Tried => &mut self.tried,
            Field::Path => &mut self.path,
            Field::Question => &mut self.question,
        };
        match slot {
            Some(held) => held.extend(["; ", value]),
            None => *slot = Some(value.to_owned()),
        }
    }

    /// Returns the fields that are set, in the order in which they are written.
    pub fn fields(&self) -> impl Iterator<Item = (Field, String)> + '_ {
        Field::VARIANTS
            .iter()
            .copied()
            .filter_map(|field| Some((field, self.get(field)?)))
    }

    /// Returns every word of the note, for searching.
    pub fn full_text(&self) -> String {
        let mut parts = vec![self.text.clone()];
        parts.extend(self.fields().map(|(_, value)| value));
        parts.extend(self.details.iter().cloned());
        parts.join("\n")
    }
}

/// How far a task has come.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TaskState {
    Pending,
    InProgress,
    Completed,
}

impl TaskState {
    /// Returns the name that stands in the file.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Reads a name in any letter case, with a space, `-` or `_`.
    pub fn parse(name: &str) -> Option<Self> {
        name.trim()
            .to_lowercase()
            .replace([' ', '-'], "_")
            .parse()
            .ok()
    }
}

/// The three states of Open Decisions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Open,
    None,
    NotFilledIn,
}
