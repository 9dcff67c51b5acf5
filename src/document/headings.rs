//! Recognises headings, labels and fixed phrases, in every language and the spellings people use.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use strum::VariantArray;

use crate::model::{Field, Kind, Language, Phrase};

/// What a heading says about its section.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Notes(Kind),
    /// One of the tool's numbered sections that holds no notes of its own. Metadata comes seventh.
    Frame(u8),
    /// Earlier sessions in a rolling log.
    Past,
}

pub const KEY_CONTEXT: u8 = 5;

#[derive(Default)]
struct Table {
    headings: HashMap<Cow<'static, str>, Meaning>,
    prefixes: Vec<(&'static str, Meaning)>,
    fields: HashMap<Cow<'static, str>, Field>,
    text_columns: Vec<&'static str>,
    placeholders: Vec<&'static str>,
    none_phrases: Vec<&'static str>,
    titles: Vec<&'static str>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    table.headings.reserve(800);
    for line in include_str!("../../templates/labels/headings.txt").lines() {
        let Some((key, spellings)) = line.split_once(" = ") else {
            continue;
        };
        table.add_spellings(key, spellings.split(',').map(str::trim_ascii));
    }
    for (key, phrase) in Language::ALL.into_iter().flat_map(Language::entries) {
        table.add_phrase(key, phrase);
    }
    table
});

fn field_of(phrase: Phrase) -> Option<Field> {
    Field::VARIANTS
        .iter()
        .copied()
        .find(|field| field.label() == phrase)
}

impl Table {
    /// Takes the ways that people write one heading, a field's label or a table's main column.
    fn add_spellings(&mut self, key: &str, spellings: impl Iterator<Item = &'static str>) {
        let meaning = if key == "past" {
            Some(Meaning::Past)
        } else {
            Kind::parse(key).map(Meaning::Notes)
        };
        if let Some(meaning) = meaning {
            for spelling in spellings {
                if let Some(prefix) = spelling.strip_suffix('*') {
                    self.prefixes.push((prefix, meaning));
                } else {
                    self.headings.insert(spelling.into(), meaning);
                }
            }
        } else if let Some(field) = key.parse().ok().and_then(field_of) {
            self.fields
                .extend(spellings.map(|spelling| (spelling.into(), field)));
        } else {
            self.text_columns.extend(spellings);
        }
    }

    /// Takes one of the tool's own phrases, in any language.
    fn add_phrase(&mut self, key: &str, text: &'static str) {
        if let Some(kind) = key.strip_prefix("kind_").and_then(Kind::parse) {
            // The topic is the title, and has no section.
            if kind != Kind::Topic {
                self.headings
                    .insert(words(text).into(), Meaning::Notes(kind));
            }
            return;
        }
        let Ok(phrase) = key.parse() else {
            return;
        };
        if let Some(field) = field_of(phrase) {
            self.fields.insert(words(text).into(), field);
            return;
        }
        let mut add_frame = |number| {
            self.headings
                .insert(words(text).into(), Meaning::Frame(number));
        };
        match phrase {
            Phrase::WhatChanged => add_frame(2),
            Phrase::KeyContext => add_frame(KEY_CONTEXT),
            Phrase::MemoryUpdates => add_frame(6),
            Phrase::SessionMetadata => add_frame(7),
            Phrase::NotFilledIn | Phrase::NoneRecorded => self.placeholders.push(text),
            Phrase::NoOpenDecisions => self.none_phrases.push(text),
            Phrase::Title => self.titles.push(text),
            _ => {}
        }
    }
}

/// Lowers the case and keeps only the words, without a leading number.
fn words(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let all = text
        .split(|c: char| !c.is_alphanumeric() && !matches!(c, '\'' | '’' | ';'))
        .filter(|word| word.contains(char::is_alphanumeric));
    for word in all.skip_while(|word| word.chars().all(char::is_numeric)) {
        if !out.is_empty() {
            out.push(' ');
        }
        out.extend(
            word.chars()
                .filter(|c| c.is_alphanumeric())
                .flat_map(char::to_lowercase),
        );
    }
    out
}

/// Looks a heading up whole, then without a qualifier such as "(in order)" or "— Monday".
pub fn meaning(title: &str) -> Option<Meaning> {
    const QUALIFIERS: [&str; 13] = [
        "(", "（", "[", " — ", " – ", " - ", ":", "：", "/", "&", ",", " and ", " for ",
    ];
    if title.len() > 200 {
        return None;
    }
    let lower = title.to_lowercase();
    let cut = QUALIFIERS
        .iter()
        .filter_map(|mark| lower.find(mark))
        .filter(|at| *at > 0)
        .min();
    let candidates = [Some(lower.as_str()), cut.map(|at| &lower[..at])]
        .into_iter()
        .flatten()
        .map(words);
    candidates.into_iter().find_map(|name| {
        let name = name.strip_suffix(" this session").unwrap_or(&name);
        let by_prefix = || {
            TABLE
                .prefixes
                .iter()
                .find(|(prefix, _)| name.starts_with(prefix))
                .map(|found| found.1)
        };
        TABLE.headings.get(name).copied().or_else(by_prefix)
    })
}

/// Returns the field that a label such as `Why` names, in any language.
pub fn field(label: &str) -> Option<Field> {
    TABLE.fields.get(words(label).as_str()).copied()
}

/// Tells whether a column with this header holds the note's own text.
pub fn names_the_text(column: &str) -> bool {
    field(column) == Some(Field::Question) || TABLE.text_columns.contains(&words(column).as_str())
}

/// Splits `**Label:** value`, in any of its spellings, into the label and the value's offset.
pub fn label(line: &str) -> Option<(&str, usize)> {
    let (colon, mark) = line
        .char_indices()
        .take(60)
        .find(|(_, c)| matches!(c, ':' | '：'))?;
    let label = &line[..colon];
    let mut rest = &line[colon + mark.len_utf8()..];
    for bold in ["**", "__"] {
        if label.matches(bold).count() == 1 {
            rest = rest.strip_prefix(bold)?;
        }
    }
    let spaced = mark == '：' || rest.is_empty() || rest.starts_with([' ', '\t']);
    (spaced && !label.contains('`')).then(|| (label, line.len() - rest.trim_start().len()))
}

/// Tells whether a text is one that the tool puts in an empty section.
pub fn is_placeholder(text: &str) -> bool {
    TABLE
        .placeholders
        .contains(&text.trim().trim_matches(['_', '*']))
}

/// Tells whether a text is the tool's own phrase for "no open decisions".
pub fn is_our_none(text: &str) -> bool {
    TABLE.none_phrases.contains(&text.trim())
}

/// Tells whether a line says that its section is empty, such as "None." or "N/A".
pub fn says_none(text: &str) -> bool {
    const WAYS: &str = "none,n a,nothing,no open decisions,no open questions,none yet,none so far,none right now,\
                        none for now,none currently,none at the moment,keine,ninguna,aucune,nenhuma,なし,无";
    let first = text
        .split(['—', '–'])
        .next()
        .unwrap_or(text)
        .split(" - ")
        .next()
        .unwrap_or(text);
    let is_way = |first: String| {
        WAYS.split(',')
            .any(|way| way == first.strip_suffix(" this session").unwrap_or(&first))
    };
    is_our_none(text)
        || first.len() <= 40
            && first.starts_with(|c: char| !c.is_ascii_alphabetic() || "nkaNKA".contains(c))
            && is_way(words(first))
}

/// Returns the topic that a title holds, without the tool's own words.
pub fn topic(title: &str) -> Option<&str> {
    let generic = |text: &str| {
        TABLE.titles.contains(&text)
            || matches!(words(text).as_str(), "" | "handoff" | "session handoff")
    };
    let before = title
        .rsplit_once(" — ")
        .filter(|(_, last)| generic(last))
        .map(|(topic, _)| topic);
    let after = || {
        [": ", " — ", " - "]
            .iter()
            .find_map(|mark| title.split_once(mark).filter(|(first, _)| generic(first)))
    };
    before
        .or_else(|| after().map(|(_, topic)| topic))
        .or((!generic(title)).then_some(title))
}
