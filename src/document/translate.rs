//! Puts the tool's own headings and phrases into another language. Typed words stay as they are.

use std::collections::HashMap;

use strum::VariantArray;

use super::headings;
use super::lines::Role;
use super::parsed::{Document, Splice};
use super::syntax::is_table_rule;
use crate::model::{Field, Language, Phrase};

/// Beside the headings of kinds and the labels of fields, what the tool writes outside its blocks.
const FIXED: [Phrase; 7] = [
    Phrase::Title,
    Phrase::WhatChanged,
    Phrase::KeyContext,
    Phrase::MemoryUpdates,
    Phrase::SessionMetadata,
    Phrase::NotFilledIn,
    Phrase::NoOpenDecisions,
];

fn is_fixed(key: &str) -> bool {
    let is_label = |phrase| Field::VARIANTS.iter().any(|field| field.label() == phrase);
    key.starts_with("kind_")
        || key
            .parse()
            .is_ok_and(|phrase| FIXED.contains(&phrase) || is_label(phrase))
}

impl Document {
    /// Replaces each heading, label and placeholder that is one of the tool's own in any language.
    pub fn translate(&mut self, language: Language) {
        let all = Language::ALL.into_iter().rev().flat_map(Language::entries);
        let keys: HashMap<_, _> = all
            .filter(|(key, _)| is_fixed(key))
            .map(|(key, phrase)| (phrase, key))
            .collect();
        let mut splices = Vec::new();
        for piece in (0..self.layout.lines.len()).flat_map(|index| self.possible_phrases(index)) {
            let phrase = piece
                .trim_start_matches(|c: char| c.is_ascii_digit() || ".>-*_ ".contains(c))
                .trim_end_matches(['*', '_', ' ']);
            if let Some(key) = keys.get(phrase) {
                let start = phrase.as_ptr() as usize - self.text.as_ptr() as usize;
                splices.push(Splice(
                    start..start + phrase.len(),
                    language.by_key(key).to_owned(),
                ));
            }
        }
        self.apply(splices);
    }

    /// Returns the slices of a line where a phrase of the tool's could stand.
    fn possible_phrases(&self, index: usize) -> Vec<&str> {
        let line = &self.layout.lines[index];
        let content = line.content(&self.text);
        let label = headings::label(content).map(|(label, _)| label);
        let is_header = self
            .layout
            .lines
            .get(index + 1)
            .is_some_and(|below| is_table_rule(below.content(&self.text)));
        match &line.role {
            Role::Heading { title, .. } => self.text[title.clone()].rsplit(" — ").take(1).collect(),
            Role::Placeholder => label
                .into_iter()
                .chain(content.rsplit("** ").next())
                .collect(),
            Role::Text if is_header => content.split('|').collect(),
            Role::Text if headings::is_our_none(content) => vec![content],
            Role::Text => label.into_iter().collect(),
            _ => Vec::new(),
        }
    }
}
