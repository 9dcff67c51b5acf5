//! Headings and fixed phrases in each language, from `templates/labels`.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::OnceLock;

use super::Kind;

/// A phrase that the code uses, by its key in `templates/labels`. Templates use further ones.
#[derive(
    Clone, Copy, Debug, PartialEq, strum::EnumString, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum Phrase {
    Title,
    WhatChanged,
    KeyContext,
    MemoryUpdates,
    SessionMetadata,
    Why,
    Rejected,
    Options,
    Impact,
    Tried,
    AskedOf,
    Path,
    Question,
    NotFilledIn,
    NotIdentified,
    NoneRecorded,
    NoOpenDecisions,
    NoneThisSession,
    NotRecorded,
    MarkAssumption,
    MarkVerify,
    BothEdited,
    EditedAndClosed,
    AnsweredTwice,
    NextSession,
    Author,
    Model,
    WorkingDirectory,
    Skills,
    MemoryColumns,
    At,
    Unborn,
    Detached,
    InProgress,
    Finalized,
    EarlierCommits,
    MoreIn,
    More,
    Unnamed,
    Added,
    Modified,
    Renamed,
    Deleted,
    Staged,
    PartlyStaged,
    Untracked,
    Conflicted,
    Line,
    Lines,
    NewTodo,
    Ahead,
    Behind,
    Diverged,
    InSync,
    UpstreamGone,
    NoUpstream,
    Operation,
    Stashes,
    Uncommitted,
    Clean,
    ScanFailed,
    HistoryFailed,
    Passed,
    Failed,
    Interrupted,
    OnThisCode,
    OnOlderCode,
    OnUnknownCode,
    MilestonesDone,
    MilestonesPending,
    CurrentTask,
    StoredCounts,
    PromptRead,
    PromptCompare,
    PromptStep,
    PromptNoStep,
}

/// One of the languages of headings and fixed phrases.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Language {
    pub code: &'static str,
    /// One `key = phrase` to a line.
    table: &'static str,
}

macro_rules! languages {
    ($($code:literal),*) => {
        [$(Language { code: $code, table: include_str!(concat!("../../templates/labels/", $code, ".txt")) }),*]
    };
}

impl Language {
    pub const ALL: [Language; 7] = languages!("en", "de", "es", "fr", "ja", "pt", "zh");
    pub const ENGLISH: Language = Self::ALL[0];

    /// Accepts a code in any case, with or without a region: `pt`, `pt-BR`.
    pub fn parse(code: &str) -> Option<Self> {
        let code = code.trim().split(['-', '_']).next()?;
        Self::ALL
            .into_iter()
            .find(|language| language.code.eq_ignore_ascii_case(code))
    }

    /// Returns each key of the language's table with its phrase.
    pub fn entries(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.table.lines().filter_map(|line| {
            let (key, phrase) = line.split_once('=')?;
            Some((key.trim_ascii_end(), phrase.trim_ascii_start()))
        })
    }

    /// Returns a phrase.
    pub fn get(self, phrase: Phrase) -> &'static str {
        self.by_key(phrase.into())
    }

    /// Returns the phrase of a key that a template names, or nothing.
    pub fn by_key(self, key: &str) -> &'static str {
        static PARSED: [OnceLock<HashMap<&str, &str>>; Language::ALL.len()] =
            [const { OnceLock::new() }; Language::ALL.len()];
        let index = Self::ALL
            .iter()
            .position(|language| language.code == self.code)
            .unwrap_or(0);
        PARSED[index]
            .get_or_init(|| self.entries().collect())
            .get(key)
            .copied()
            .unwrap_or_default()
    }

    /// Returns the heading of a kind's section.
    pub fn heading(self, kind: Kind) -> &'static str {
        self.by_key(&format!("kind_{}", kind.name().replace('-', "_")))
    }

    /// Returns a phrase with `{0}`, `{1}` and so on filled in. Values are never searched for more.
    pub fn fill(self, phrase: Phrase, values: &[&dyn Display]) -> String {
        let mut pieces = self.get(phrase).split('{');
        let mut out = pieces.next().unwrap_or_default().to_owned();
        for (index, rest) in pieces.filter_map(|piece| piece.split_once('}')) {
            if let Some(value) = index
                .parse()
                .ok()
                .and_then(|index: usize| values.get(index))
            {
                out.push_str(&value.to_string());
            }
            out.push_str(rest);
        }
        out
    }
}

impl Default for Language {
    fn default() -> Self {
        Self::ENGLISH
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    #[test]
    fn every_phrase_of_the_code_is_in_the_table() {
        for phrase in Phrase::VARIANTS {
            assert_ne!(Language::ENGLISH.get(*phrase), "", "{phrase:?}");
        }
    }

    #[test]
    fn every_language_has_every_phrase_with_the_same_blanks() {
        let shape = |language: Language| -> Vec<_> {
            language
                .entries()
                .map(|(key, phrase)| (key, phrase.matches('{').count()))
                .collect()
        };
        for language in Language::ALL {
            assert_eq!(
                shape(language),
                shape(Language::ENGLISH),
                "{}",
                language.code
            );
            for (key, phrase) in language.entries() {
                assert_eq!(language.by_key(key), phrase);
            }
            assert!(
                Kind::VARIANTS
                    .iter()
                    .all(|kind| !language.heading(*kind).is_empty())
            );
        }
    }
}
