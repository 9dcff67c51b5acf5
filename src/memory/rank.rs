//! Splits text into words, and ranks texts for a query, one text at a time.

use std::collections::HashMap;

use rust_stemmers::{Algorithm, Stemmer};

const STOP_WORDS: [&str; 36] = [
    "a", "an", "the", "and", "or", "of", "to", "in", "on", "for", "is", "are", "was", "be", "it",
    "we", "i", "do", "did", "does", "how", "what", "why", "with", "that", "this", "at", "by",
    "our", "should", "not", "no", "t", "don", "didn", "doesn",
];
/// BM25's usual constants: how soon repeats stop counting, and how much a text's length counts against it.
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}')
}

/// A stemmed word and, if it is `camelCase`, its parts.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Term {
    whole: String,
    parts: Vec<String>,
}

/// Chinese, Japanese and Korean give each pair of characters, and each ideograph.
fn terms(text: &str) -> Vec<Term> {
    let stemmer = Stemmer::create(Algorithm::English);
    let stem = |letters: &[char]| {
        let word = String::from_iter(letters).to_lowercase();
        (!STOP_WORDS.contains(&word.as_str())).then(|| stemmer.stem(&word).into_owned())
    };
    let plain = |whole: String| Term {
        whole,
        parts: Vec::new(),
    };
    let mut terms = Vec::new();
    for word in text.split(|c: char| !c.is_alphanumeric()) {
        let chars: Vec<_> = word.chars().collect();
        for run in chars.chunk_by(|one, next| is_unspaced(*one) == is_unspaced(*next)) {
            if is_unspaced(run[0]) {
                terms.extend(run.windows(2).map(String::from_iter).map(plain));
                let ideographs = run.iter().filter(|c| **c >= '\u{3400}' || run.len() == 1);
                terms.extend(ideographs.map(char::to_string).map(plain));
            } else if let Some(whole) = stem(run) {
                let humps = run.chunk_by(|one, next| !(one.is_lowercase() && next.is_uppercase()));
                let mut parts: Vec<_> = humps
                    .filter(|hump| hump.len() < run.len())
                    .filter_map(stem)
                    .collect();
                parts.dedup();
                terms.push(Term { whole, parts });
            }
        }
    }
    terms
}

/// Splits text into stemmed words, with the parts of each `camelCase` one.
pub fn tokens(text: &str) -> Vec<String> {
    let with_parts = |term: Term| std::iter::once(term.whole).chain(term.parts);
    terms(text).into_iter().flat_map(with_parts).collect()
}

/// How often each word stands in one text.
pub struct Words {
    counts: HashMap<String, u32>,
    length: usize,
}

impl Words {
    /// Counts a text's words.
    pub fn of(text: &str) -> Self {
        let mut words = Self {
            counts: HashMap::new(),
            length: 0,
        };
        for token in tokens(text) {
            *words.counts.entry(token).or_default() += 1;
            words.length += 1;
        }
        words
    }

    /// `getUser` is also found as `get_user`, but one part alone is another word: `PyPy` is not `.py`.
    fn count(&self, term: &Term) -> u32 {
        let count = |word: &String| self.counts.get(word).copied().unwrap_or(0);
        match term.parts.len() {
            0 | 1 => count(&term.whole),
            _ => count(&term.whole).max(term.parts.iter().map(count).min().unwrap_or(0)),
        }
    }
}

/// Keeps, of the texts that it is offered, only what it needs to rank those that match.
pub struct Ranking<T> {
    terms: Vec<Term>,
    /// For each term, the number of texts that have it.
    holders: Vec<usize>,
    texts: usize,
    words: usize,
    matches: Vec<Match<T>>,
}

struct Match<T> {
    item: T,
    /// For each term.
    counts: Vec<u32>,
    length: usize,
}

impl<T> Ranking<T> {
    /// Starts a ranking for a query.
    pub fn new(query: &str) -> Self {
        let mut terms = terms(query);
        terms.sort();
        terms.dedup();
        Self {
            holders: vec![0; terms.len()],
            terms,
            texts: 0,
            words: 0,
            matches: Vec::new(),
        }
    }

    /// Counts a text, and keeps its item if it matches.
    pub fn offer(&mut self, words: &Words, item: impl FnOnce() -> T) {
        self.texts += 1;
        self.words += words.length;
        let counts: Vec<_> = self.terms.iter().map(|term| words.count(term)).collect();
        if counts.iter().all(|count| *count == 0) {
            return;
        }
        for (holders, count) in self.holders.iter_mut().zip(&counts) {
            *holders += usize::from(*count > 0);
        }
        self.matches.push(Match {
            item: item(),
            counts,
            length: words.length,
        });
    }

    /// BM25, with rarity squared: in texts of a line or two, several common words would outweigh a rare one.
    fn score(&self, found: &Match<T>) -> f64 {
        let texts = self.texts as f64;
        let relative_length = found.length as f64 * texts / self.words as f64;
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * relative_length);
        let mut score = 0.0;
        for (holders, count) in self.holders.iter().zip(&found.counts) {
            let rarity = ((texts + 1.0) / (*holders as f64 + 0.5)).ln();
            let count = f64::from(*count);
            score += rarity * rarity * count / (count + damping);
        }
        score
    }

    /// Returns the items that match, best first. Ties keep their order.
    pub fn best_first(mut self) -> Vec<T> {
        let mut matches = std::mem::take(&mut self.matches);
        // The bits of a positive float sort as the number does.
        matches.sort_by_cached_key(|found| std::cmp::Reverse(self.score(found).to_bits()));
        matches.into_iter().map(|found| found.item).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranked<'a>(query: &str, texts: &[&'a str]) -> Vec<&'a str> {
        let mut ranking = Ranking::new(query);
        for text in texts {
            ranking.offer(&Words::of(text), || *text);
        }
        ranking.best_first()
    }

    #[test]
    fn one_rare_word_outranks_two_common_ones() {
        let texts = [
            "use file",
            "use a file here",
            "file in use",
            "we weighed SQLite against three other stores",
        ];
        assert_eq!(ranked("use sqlite file", &texts)[0], texts[3]);
    }

    #[test]
    fn a_word_with_humps_needs_all_its_parts() {
        let texts = ["app.py", "PyPy", "git log", "get_user", "getUser"];
        assert_eq!(ranked("PyPy", &texts), ["PyPy"]);
        assert_eq!(ranked("GitHub", &texts), [""; 0]);
        assert_eq!(ranked("getUser", &texts).len(), 2);
    }
}
