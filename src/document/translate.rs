//! Puts the tool's own headings and phrases into another language. Typed words stay as they are.

use std::collections::HashMap;

use super::entries::is_table_rule;
use super::lines::Role;
use super::{Document, Splice, headings};
use crate::model::Language;

impl Document {
    pub fn translate(&mut self, language: Language) {
        let is_fixed = |key: &str| {
            key.starts_with("kind_")
                || crate::model::Field::ALL
                    .iter()
                    .any(|field| field.label() == key)
                || [
                    "title",
                    "what_changed",
                    "key_context",
                    "memory_updates",
                    "session_metadata",
                    "not_filled_in",
                    "no_open_decisions",
                ]
                .contains(&key)
        };
        let all = Language::ALL.into_iter().rev().flat_map(Language::entries);
        let keys: HashMap<_, _> = all
            .filter(|(key, _)| is_fixed(key))
            .map(|(key, phrase)| (phrase, key))
            .collect();
        let mut splices = Vec::new();
        for (index, line) in self.layout.lines.iter().enumerate() {
            let content = line.content(&self.text);
            let label = headings::label(content).map(|(label, _)| label);
            let is_header = self
                .layout
                .lines
                .get(index + 1)
                .is_some_and(|below| is_table_rule(below.content(&self.text)));
            let pieces: Vec<_> = match &line.role {
                Role::Heading { title, .. } => {
                    self.text[title.clone()].rsplit(" — ").take(1).collect()
                }
                Role::Placeholder => label
                    .into_iter()
                    .chain(content.rsplit("** ").next())
                    .collect(),
                Role::Text if is_header => content.split('|').collect(),
                Role::Text => label
                    .into_iter()
                    .chain(headings::is_our_none(content).then_some(content))
                    .collect(),
                _ => continue,
            };
            for piece in pieces {
                let phrase = piece
                    .trim_start_matches(|c: char| c.is_ascii_digit() || ".>-*_ ".contains(c))
                    .trim_end_matches(['*', '_', ' ']);
                let start = phrase.as_ptr() as usize - self.text.as_ptr() as usize;
                splices.extend(
                    keys.get(phrase).map(|key| {
                        Splice(start..start + phrase.len(), language.get(key).to_owned())
                    }),
                );
            }
        }
        self.apply(splices);
    }
}
