//! One thing a person wrote down, whether typed in the file or added by a command.

use serde::Serialize;
use strum::VariantArray;

use super::{
    Closing, Closings, Ending, Home, Id, Key, Kind, Origin, Phrase, Record, RepoPath, Stamp,
};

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
    /// Whom a question is for, by name or address.
    pub to: Option<String>,
    /// Whatever else stands under the note.
    pub details: Vec<String>,
    /// `None` until the tool has recorded the note.
    #[serde(skip)]
    pub record: Option<Record>,
}

/// A note in lasting memory, and its file.
pub struct Lasting {
    pub path: RepoPath,
    /// It is one of the project's decision records.
    pub is_a_record: bool,
    pub until: Option<chrono::NaiveDate>,
    pub note: Note,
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
    To,
}

impl Field {
    /// Tells whether it holds several items, with semicolons between them.
    pub fn is_list(self) -> bool {
        matches!(self, Field::Rejected | Field::Options)
    }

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
            Field::To => Phrase::AskedOf,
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

    /// Returns the note's identity. With no record, that is derived from its words.
    pub fn id(&self) -> Id {
        match &self.record {
            Some(record) => record.id,
            None => self.id_by_words(),
        }
    }

    /// Returns its id, and those of the twins that were merged into it.
    pub fn ids(&self) -> impl Iterator<Item = Id> + '_ {
        let twins = self.record.iter().flat_map(|record| &record.twins);
        std::iter::once(self.id()).chain(twins.copied())
    }

    /// Returns the id that every clone gives these words when it finds them without a record.
    pub fn id_by_words(&self) -> Id {
        self.hash(&self.text)
    }

    /// Stands for the note's kind and text in what is stored. Two notes may share it, so compare `id_by_words`.
    pub fn key(&self) -> Key {
        self.id_by_words().key()
    }

    /// Tells whether it has the other's kind and text. Keys are too short to decide that.
    pub fn has_words_of(&self, other: &Note) -> bool {
        self.id_by_words() == other.id_by_words()
    }

    /// As `key`, and covers its other parts too.
    pub fn version(&self) -> Key {
        self.wording().key()
    }

    /// As `id_by_words`, and covers its other parts too.
    pub fn wording(&self) -> Id {
        self.hash(&self.full_text())
    }

    fn hash(&self, text: &str) -> Id {
        let words = super::text::single_spaced(text);
        Id::of([self.kind.name(), " ", &words].concat())
    }

    /// Attaches a record, which then knows the note by its present words.
    pub fn set_record(&mut self, record: Record) {
        self.record = Some(Record {
            key: self.key(),
            version: self.version(),
            ..record
        });
    }

    /// Returns the branch that it was inherited from, or `None` if it is this branch's own.
    pub fn home(&self) -> Option<&Home> {
        self.record
            .as_ref()?
            .home
            .as_ref()
            .filter(|home| home.words == self.key())
    }

    /// Tells whether its record has this origin.
    pub fn is(&self, origin: Origin) -> bool {
        self.record.as_ref().and_then(|record| record.origin) == Some(origin)
    }

    /// Tells whether a command gave it. Earlier releases recorded only that it was written in a session.
    pub fn was_given(&self) -> bool {
        self.record
            .as_ref()
            .is_some_and(|record| match record.origin {
                Some(origin) => origin == Origin::Given,
                None => record.session.is_some(),
            })
    }

    /// Returns who wrote the note and when, as far as that is recorded.
    pub fn written(&self) -> Stamp {
        self.record
            .as_ref()
            .map(|record| record.written.clone())
            .unwrap_or_default()
    }

    /// Returns when its words were last written or changed, in seconds since the epoch.
    pub fn last_changed(&self) -> Option<i64> {
        let record = self.record.as_ref()?;
        record.revised.max(record.written.at)
    }

    /// Tells whether one of these closings is this note's.
    pub fn is_closed_in(&self, closings: &Closings) -> bool {
        self.ids().any(|id| closings.contains(id))
    }

    /// Returns what records the closing of this note.
    pub fn closings(&self, ending: Ending, by: &Stamp) -> Vec<Closing> {
        self.ids()
            .map(|id| Closing {
                id,
                ending,
                by: by.clone(),
            })
            .collect()
    }

    /// Returns the name that commands accept, such as `Q1` or `T-001`.
    pub fn name(&self) -> Option<String> {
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

    /// Tells whether it has the other's kind and text, in any letter case.
    pub fn reads_like(&self, other: &Note) -> bool {
        self.hash(&self.text.to_lowercase()) == other.hash(&other.text.to_lowercase())
    }

    /// Compares everything but the number and the record, which depend on the file that the note is in.
    pub fn says_the_same(&self, other: &Note) -> bool {
        *self
            == Note {
                number: self.number,
                record: self.record.clone(),
                ..other.clone()
            }
    }

    /// Returns the items of a list field, or the one value of another.
    pub fn items(&self, field: Field) -> &[String] {
        match field {
            Field::Why => self.why.as_slice(),
            Field::Rejected => &self.rejected,
            Field::Options => &self.options,
            Field::Impact => self.impact.as_slice(),
            Field::Tried => self.tried.as_slice(),
            Field::Path => self.path.as_slice(),
            Field::Question => self.question.as_slice(),
            Field::To => self.to.as_slice(),
        }
    }

    /// Returns a field as text, if it is set.
    pub fn get(&self, field: Field) -> Option<String> {
        let items = self.items(field);
        (!items.is_empty()).then(|| items.join("; "))
    }

    /// Adds one item to a field, keeping what it already holds.
    pub fn append(&mut self, field: Field, value: &str) {
        if value.is_empty() {
            return;
        }
        let slot = match field {
            Field::Rejected => return self.rejected.push(value.to_owned()),
            Field::Options => return self.options.push(value.to_owned()),
            Field::Why => &mut self.why,
            Field::Impact => &mut self.impact,
            Field::Tried => &mut self.tried,
            Field::Path => &mut self.path,
            Field::Question => &mut self.question,
            Field::To => &mut self.to,
        };
        match slot {
            Some(held) => held.extend(["; ", value]),
            None => *slot = Some(value.to_owned()),
        }
    }

    /// Takes in the parts of a note with the same text that this one lacks.
    pub fn absorb(&mut self, other: &Note) {
        for field in Field::VARIANTS {
            for item in other.items(*field) {
                let is_held =
                    |held: &String| held == item || !field.is_list() && held.contains(item);
                if !self.items(*field).iter().any(is_held) {
                    self.append(*field, item);
                }
            }
        }
    }

    /// Returns each item of each field. `append` joins those of a field that is no list with semicolons.
    fn parts(&self) -> impl Iterator<Item = (Field, &str)> {
        Field::VARIANTS.iter().flat_map(|field| {
            let pieces = self.items(*field).iter().flat_map(|item| item.split("; "));
            pieces.map(|piece| (*field, piece))
        })
    }

    fn key_of_part(&self, part: &str) -> Key {
        self.hash(&format!("{}\n{part}", self.text)).key()
    }

    /// Returns a key for each reason, option or other part.
    pub fn part_keys(&self) -> impl Iterator<Item = Key> + '_ {
        self.parts().map(|(_, part)| self.key_of_part(part))
    }

    /// Returns the note with only the parts whose keys are wanted.
    pub fn with_parts(&self, is_wanted: impl Fn(Key) -> bool) -> Note {
        let mut note = Note {
            done: self.done,
            number: self.number,
            state: self.state,
            details: self.details.clone(),
            record: self.record.clone(),
            ..Note::new(self.kind, &self.text)
        };
        for (field, part) in self
            .parts()
            .filter(|(_, part)| is_wanted(self.key_of_part(part)))
        {
            note.append(field, part);
        }
        note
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
        let mut all = self.text.clone();
        for (_, value) in self.fields() {
            all.extend(["\n", &value]);
        }
        for detail in &self.details {
            all.extend(["\n", detail]);
        }
        all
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
