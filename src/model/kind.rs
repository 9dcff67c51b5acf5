//! The one table of note kinds.

use std::fmt;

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

macro_rules! kinds {
    ($($kind:ident $name:literal $style:ident $section:expr, $letter:expr;)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Kind { #[default] $($kind),* }

        impl Kind {
            pub const ALL: &[Kind] = &[$(Kind::$kind),*];

            pub fn name(self) -> &'static str {
                match self { $(Kind::$kind => $name),* }
            }

            pub fn style(self) -> ListStyle {
                match self { $(Kind::$kind => ListStyle::$style),* }
            }

            /// Returns the number of the kind's own section. The others sit under Key Context.
            pub fn section(self) -> Option<u8> {
                match self { $(Kind::$kind => $section),* }
            }

            /// Returns the letter that goes before a note's number, as in `Q1`.
            pub fn letter(self) -> Option<char> {
                match self { $(Kind::$kind => $letter),* }
            }
        }
    };
}

kinds! {
    Topic       "topic"        Single            None,    None;
    Status      "status"       Single            None,    None;
    Done        "done"         Bullets           Some(1), None;
    Next        "next"         NumberedChecklist Some(3), Some('N');
    Question    "question"     Table             Some(4), Some('Q');
    Goal        "goal"         Bullets           None,    None;
    Milestone   "milestone"    Checklist         None,    None;
    Task        "task"         Bullets           None,    None;
    Requirement "requirement"  Bullets           None,    None;
    Decision    "decision"     Numbered          None,    Some('D');
    Correction  "correction"   Bullets           None,    None;
    Preference  "preference"   Bullets           None,    None;
    Convention  "convention"   Bullets           None,    None;
    Gotcha      "gotcha"       Bullets           None,    None;
    Failed      "failed"       Bullets           None,    None;
    Blocker     "blocker"      Bullets           None,    None;
    Assumption  "assumption"   Bullets           None,    None;
    Verify      "verify"       Bullets           None,    None;
    Conflict    "conflict"     Bullets           None,    None;
    OutOfScope  "out-of-scope" Bullets           None,    None;
    Idea        "idea"         Bullets           None,    None;
    File        "file"         Bullets           None,    None;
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
    pub const LASTING: [Kind; 6] = [
        Kind::Decision,
        Kind::Preference,
        Kind::Correction,
        Kind::Convention,
        Kind::Gotcha,
        Kind::Question,
    ];
    /// The kinds that `done` ticks.
    pub const TICKABLE: [Kind; 5] = [
        Kind::Next,
        Kind::Task,
        Kind::Milestone,
        Kind::Verify,
        Kind::Blocker,
    ];

    pub fn parse(name: &str) -> Option<Kind> {
        let name = name.trim().to_ascii_lowercase().replace('_', "-");
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
