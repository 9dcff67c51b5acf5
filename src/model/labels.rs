//! Headings and fixed phrases in each language, from `templates/labels`.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::OnceLock;

use super::Kind;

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

    pub fn entries(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.table.lines().filter_map(|line| {
            let (key, phrase) = line.split_once('=')?;
            Some((key.trim_ascii_end(), phrase.trim_ascii_start()))
        })
    }

    pub fn get(self, key: &str) -> &'static str {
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

    pub fn heading(self, kind: Kind) -> &'static str {
        self.get(&format!("kind_{}", kind.name().replace('-', "_")))
    }

    /// Returns a phrase with `{0}`, `{1}` and so on filled in. Values are never searched for more.
    pub fn fill(self, key: &str, values: &[&dyn Display]) -> String {
        let mut pieces = self.get(key).split('{');
        let mut out = pieces.next().unwrap_or_default().to_owned();
        for (index, rest) in pieces.filter_map(|piece| piece.split_once('}')) {
            out.extend(
                index
                    .parse()
                    .ok()
                    .and_then(|index: usize| values.get(index))
                    .map(ToString::to_string),
            );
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
    use super::*;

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
                assert_eq!(language.get(key), phrase);
            }
            assert!(
                Kind::ALL
                    .iter()
                    .all(|kind| !language.heading(*kind).is_empty())
            );
        }
    }
}
