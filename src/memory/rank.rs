//! Splits text into words, and ranks texts for a query with BM25.

use bm25::{EmbedderBuilder, Scorer, Tokenizer};
use rust_stemmers::{Algorithm, Stemmer};

const STOP_WORDS: [&str; 30] = [
    "a", "an", "the", "and", "or", "of", "to", "in", "on", "for", "is", "are", "was", "be", "it",
    "we", "i", "do", "did", "does", "how", "what", "why", "with", "that", "this", "at", "by",
    "our", "should",
];

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}')
}

/// Splits text into stemmed words. Chinese, Japanese and Korean give each pair of characters, and each ideograph.
pub fn tokens(text: &str) -> Vec<String> {
    let stemmer = Stemmer::create(Algorithm::English);
    let mut tokens = Vec::new();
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
            for word in with_humps(run) {
                if !STOP_WORDS.contains(&word.as_str()) {
                    tokens.push(stemmer.stem(&word).into_owned());
                }
            }
        }
    }
    tokens
}

/// Returns a word in lower case and, if it is `camelCase`, each of its parts too.
fn with_humps(word: &[char]) -> Vec<String> {
    let mut parts: Vec<_> = word
        .chunk_by(|one, next| !(one.is_lowercase() && next.is_uppercase()))
        .collect();
    if parts.len() > 1 {
        parts.insert(0, word);
    }
    parts
        .into_iter()
        .map(|part| String::from_iter(part).to_lowercase())
        .collect()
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
    for (index, text) in texts.iter().enumerate() {
        scorer.upsert(&index, embedder.embed(&text.join(" ")));
    }
    let mut matches = scorer.matches(&embedder.embed(&query.join(" ")));
    matches.sort_by(|one, other| {
        other
            .score
            .total_cmp(&one.score)
            .then(one.id.cmp(&other.id))
    });
    matches.into_iter().map(|found| found.id).collect()
}
