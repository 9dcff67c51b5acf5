//! BM25 over lasting memory, the current handoff and the archive.

use std::collections::HashSet;

use anyhow::Result;
use bm25::{EmbedderBuilder, Scorer, Tokenizer};
use rust_stemmers::{Algorithm, Stemmer};
use serde::Serialize;

use super::Memory;
use crate::document::Document;
use crate::model::{Kind, Note};
use crate::session::{Handoff, Workspace, catalog};

const STOP_WORDS: [&str; 30] = [
    "a", "an", "the", "and", "or", "of", "to", "in", "on", "for", "is", "are", "was", "be", "it",
    "we", "i", "do", "did", "does", "how", "what", "why", "with", "that", "this", "at", "by",
    "our", "should",
];

#[derive(Clone, Debug, Serialize)]
pub struct Hit {
    pub path: String,
    pub kind: String,
    pub text: String,
    pub why: Option<String>,
    pub date: Option<chrono::NaiveDate>,
    pub tags: Vec<String>,
    /// "expired" or "superseded".
    pub retired: Option<&'static str>,
    #[serde(skip)]
    searchable: String,
}

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}')
}

/// Splits text into stemmed words. Chinese, Japanese and Korean give each pair of characters, and each ideograph.
pub fn tokens(text: &str) -> Vec<String> {
    let (stemmer, mut tokens) = (Stemmer::create(Algorithm::English), Vec::new());
    for word in text.split(|c: char| !c.is_alphanumeric()) {
        let chars: Vec<_> = word.chars().collect();
        for run in chars.chunk_by(|one, next| is_unspaced(*one) == is_unspaced(*next)) {
            if is_unspaced(run[0]) {
                tokens.extend(run.windows(2).map(String::from_iter));
                tokens.extend(
                    run.iter()
                        .filter(|c| **c >= '\u{3400}' || run.len() == 1)
                        .map(char::to_string),
                );
                continue;
            }
            let humps: Vec<_> = run
                .chunk_by(|one, next| !(one.is_lowercase() && next.is_uppercase()))
                .collect();
            let words = [run]
                .into_iter()
                .chain(humps.iter().copied().filter(|_| humps.len() > 1))
                .map(|part| String::from_iter(part).to_lowercase());
            tokens.extend(
                words
                    .filter(|word| !STOP_WORDS.contains(&word.as_str()))
                    .map(|word| stemmer.stem(&word).into_owned()),
            );
        }
    }
    tokens
}

/// Splits text that `tokens` has already been through.
#[derive(Default)]
struct Spaced;

impl Tokenizer for Spaced {
    fn tokenize(&self, text: &str) -> Vec<String> {
        text.split_terminator(' ').map(str::to_owned).collect()
    }
}

/// Returns the indexes of the texts that match, best first. Ties keep their order.
pub fn rank(texts: &[String], query: &str) -> Vec<usize> {
    let mut query = tokens(query);
    query.sort();
    query.dedup();
    if query.is_empty() {
        return Vec::new();
    }
    let texts: Vec<_> = texts.iter().map(|text| tokens(text)).collect();
    let average =
        texts.iter().map(Vec::len).sum::<usize>().max(1) as f32 / texts.len().max(1) as f32;
    let embedder = EmbedderBuilder::<u64, Spaced>::with_avgdl(average).build();
    let mut scorer = Scorer::new();
    texts
        .iter()
        .enumerate()
        .for_each(|(index, text)| scorer.upsert(&index, embedder.embed(&text.join(" "))));
    let mut matches = scorer.matches(&embedder.embed(&query.join(" ")));
    matches.sort_by(|one, other| {
        other
            .score
            .total_cmp(&one.score)
            .then(one.id.cmp(&other.id))
    });
    matches.into_iter().map(|found| found.id).collect()
}

pub struct Corpus(Vec<Hit>);

impl Corpus {
    /// Gathers every note once: from memory, else the current handoff, else the newest archive that has it.
    pub fn gather(workspace: &Workspace, memories: &[Memory], current: &Handoff) -> Result<Self> {
        let hit = |note: &Note, path: &str, date| Hit {
            path: path.to_owned(),
            kind: note.kind.to_string(),
            text: note.text.clone(),
            why: note.why.clone(),
            date,
            tags: Vec::new(),
            retired: None,
            searchable: format!("{}\n{}", note.text, note.full_text()),
        };
        let from_memory = |memory: &Memory| Hit {
            kind: memory.kind.clone(),
            tags: memory.tags.clone(),
            retired: memory.retired,
            searchable: memory.searchable(),
            ..hit(&memory.note, &memory.path, memory.date)
        };
        let mut all: Vec<_> = memories.iter().map(from_memory).collect();
        let mut seen: HashSet<_> = memories.iter().map(|memory| memory.note.key()).collect();
        let mut add = |document: &Document, path: &str, date| {
            all.extend(
                document
                    .notes()
                    .filter(|note| seen.insert(note.key()))
                    .map(|note| hit(note, path, date)),
            );
            for passage in document.passages() {
                let note = Note {
                    details: vec![passage.heading.clone()],
                    ..Note::new(Kind::Idea, &passage.text)
                };
                all.extend(seen.insert(note.key()).then(|| Hit {
                    kind: "text".to_owned(),
                    ..hit(&note, path, date)
                }));
            }
        };
        add(
            &current.document,
            &workspace.path,
            current
                .state
                .written
                .as_ref()
                .map(|written| written.at.date_naive()),
        );
        for listed in catalog::list(workspace, None, false) {
            let place = listed
                .committed
                .clone()
                .unwrap_or_else(|| format!("archive:{}", listed.id));
            listed
                .document()
                .into_iter()
                .for_each(|document| add(&document, &place, Some(listed.date.date_naive())));
        }
        Ok(Self(all))
    }

    /// Returns the best matches. Notes that no longer apply come last.
    pub fn search(
        &self,
        query: &str,
        kind: Option<&str>,
        tag: Option<&str>,
        limit: usize,
    ) -> Vec<Hit> {
        let has_tag = |hit: &Hit, tag: &str| {
            hit.kind.eq_ignore_ascii_case(tag) || hit.tags.contains(&tag.to_lowercase())
        };
        let wanted: Vec<_> = self
            .0
            .iter()
            .filter(|hit| {
                kind.is_none_or(|kind| hit.kind.eq_ignore_ascii_case(kind))
                    && tag.is_none_or(|tag| has_tag(hit, tag))
            })
            .collect();
        let mut found: Vec<_> = rank(
            &wanted
                .iter()
                .map(|hit| hit.searchable.clone())
                .collect::<Vec<_>>(),
            query,
        )
        .into_iter()
        .map(|index| wanted[index])
        .collect();
        found.sort_by_key(|hit| hit.retired.is_some());
        found.into_iter().take(limit).cloned().collect()
    }

    /// Searches for a new memory. If it is not among the first three, returns tags that would help.
    pub fn verify(&self, memory: &Memory, query: Option<&str>) -> Result<(), Vec<String>> {
        let query = query.unwrap_or(&memory.note.text);
        if self
            .search(query, None, None, 3)
            .iter()
            .any(|hit| hit.path == memory.path)
        {
            return Ok(());
        }
        let known: HashSet<_> = tokens(&memory.searchable()).into_iter().collect();
        let words: Vec<_> = query
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !tokens(word).is_empty())
            .map(str::to_lowercase)
            .collect();
        let missing: Vec<_> = words
            .iter()
            .filter(|word| tokens(word).iter().any(|token| !known.contains(token)))
            .cloned()
            .collect();
        Err(if missing.is_empty() { words } else { missing }
            .into_iter()
            .take(4)
            .collect())
    }
}
