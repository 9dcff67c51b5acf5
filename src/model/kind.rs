//! The kinds of note.

use serde::{Deserialize, Serialize};

/// How a new section of a kind lists its notes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ListStyle {
    /// One value at the top of the file.
    Single,
    Bullets,
    Checklist,
    Numbered,
    NumberedChecklist,
    Table,
}

/// What a note is for. `docs/handoff-file.md` says where each kind stands in the file.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    #[default]
    Topic,
    Status,
    Done,
    Next,
    Question,
    Goal,
    Milestone,
    Task,
    Requirement,
    Decision,
    Correction,
    Preference,
    Convention,
    Gotcha,
    Failed,
    Blocker,
    Assumption,
    Verify,
    Conflict,
    OutOfScope,
    Idea,
    File,
}

impl Kind {
    /// The kinds that need a reason, and that may outlive the session.
    pub const REASONED: [Kind; 4] = [
        Kind::Decision,
        Kind::Preference,
        Kind::Correction,
        Kind::Convention,
    ];
    /// The kinds that `remember` stores.
    pub const LASTING: [Kind; 7] = [
        Kind::Decision,
        Kind::Preference,
        Kind::Correction,
        Kind::Convention,
        Kind::Gotcha,
        Kind::Failed,
        Kind::Question,
    ];
    /// The kinds that say why code is as it is, in the order in which equals are shown.
    pub const REASONS: [Kind; 8] = [
        Kind::Decision,
        Kind::Failed,
        Kind::Gotcha,
        Kind::Requirement,
        Kind::Correction,
        Kind::Convention,
        Kind::Preference,
        Kind::Assumption,
    ];
    /// The reasons that warn of a mistake.
    pub const WARNINGS: [Kind; 3] = [Kind::Failed, Kind::Gotcha, Kind::Correction];
    /// The kinds that `done` ticks.
    pub const TICKABLE: [Kind; 5] = [
        Kind::Next,
        Kind::Task,
        Kind::Milestone,
        Kind::Verify,
        Kind::Blocker,
    ];

    /// Reads a name in any letter case, with `_` or `-`.
    pub fn parse(name: &str) -> Option<Kind> {
        name.trim()
            .to_ascii_lowercase()
            .replace('_', "-")
            .parse()
            .ok()
    }

    /// Returns the name that commands and JSON use.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Says in a line what the kind is for.
    pub fn purpose(self) -> &'static str {
        match self {
            Kind::Topic => "What the session is about; becomes the title",
            Kind::Status => "Where things stand, in a line",
            Kind::Done => "Finished work that no commit shows",
            Kind::Next => "A step to take",
            Kind::Question => "A decision that is still open",
            Kind::Goal => "What the work is for",
            Kind::Milestone => "A stage on the way to the goal",
            Kind::Task => "A piece of work with an id and a state",
            Kind::Requirement => "What was asked for, and is not yours to change",
            Kind::Decision => "What was chosen, and why",
            Kind::Correction => "A mistake that was pointed out, not to be repeated",
            Kind::Preference => "How someone likes things done",
            Kind::Convention => "How this project does things",
            Kind::Gotcha => "A surprise that would cost the next person time",
            Kind::Failed => "What was tried and did not work",
            Kind::Blocker => "What keeps the work from going on",
            Kind::Assumption => "What is taken for true without proof",
            Kind::Verify => "What still has to be tested",
            Kind::Conflict => "Two statements that disagree",
            Kind::OutOfScope => "What is left alone on purpose",
            Kind::Idea => "Something for later",
            Kind::File => "A file worth knowing about",
        }
    }

    /// Returns how a new section of this kind lists its notes.
    pub fn style(self) -> ListStyle {
        match self {
            Kind::Topic | Kind::Status => ListStyle::Single,
            Kind::Next => ListStyle::NumberedChecklist,
            Kind::Question => ListStyle::Table,
            Kind::Milestone => ListStyle::Checklist,
            Kind::Decision => ListStyle::Numbered,
            _ => ListStyle::Bullets,
        }
    }

    /// Tells whether a handoff has one of these, at its top: the topic and the status.
    pub fn is_single(self) -> bool {
        self.style() == ListStyle::Single
    }

    /// Returns the number of the kind's own section. The others sit under Key Context.
    pub fn section(self) -> Option<u8> {
        match self {
            Kind::Done => Some(1),
            Kind::Next => Some(3),
            Kind::Question => Some(4),
            _ => None,
        }
    }

    /// Returns the letter that goes before a note's number, as in `Q1`.
    pub fn letter(self) -> Option<char> {
        match self {
            Kind::Next => Some('N'),
            Kind::Question => Some('Q'),
            Kind::Decision => Some('D'),
            _ => None,
        }
    }
}
