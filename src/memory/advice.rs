//! Warns of memories that will not age well.

use std::collections::HashSet;

use super::rank::tokens;
use crate::check::citations;
use crate::lasting::file::Memory;

const PASSING: [&str; 10] = [
    "currently",
    "right now",
    "at the moment",
    "for now",
    "today",
    "yesterday",
    "this session",
    "on line ",
    "at line ",
    "temporarily",
];

/// The share of words, in percent, from which two memories count as near-duplicates.
const DUPLICATE_OVERLAP: usize = 55;

/// Returns the warnings for a new memory.
pub fn advice(memory: &Memory, others: &[Memory]) -> Vec<String> {
    let text = memory.note.text.to_lowercase();
    let mut advice = Vec::new();
    if memory.until.is_none()
        && let Some(sign) = sign_of_a_passing_fact(&text)
    {
        advice.push(format!(
            "\"{sign}\" reads like a passing fact; say what stays true, or add --until DATE"
        ));
    }
    if has_several_insights(&text) {
        advice.push(
            "this reads like several insights; one to a note is easier to find and to replace"
                .to_owned(),
        );
    }
    if let Some(twin) = near_duplicate(memory, others) {
        advice.push(format!(
            "this is a near-duplicate of {}; to replace that one, \
             delete this file and repeat with --supersedes {}",
            twin.path,
            shell_words::quote(&twin.name)
        ));
    }
    advice
}

fn sign_of_a_passing_fact(text: &str) -> Option<String> {
    let starts_a_word = |phrase: &&str| {
        text.match_indices(*phrase)
            .any(|(at, _)| !text[..at].ends_with(char::is_alphabetic))
    };
    if let Some(phrase) = PASSING.into_iter().find(starts_a_word) {
        return Some(phrase.trim().to_owned());
    }
    let line = citations::find(text)
        .into_iter()
        .find_map(|cited| cited.line)?;
    Some(format!("line {line}"))
}

fn has_several_insights(text: &str) -> bool {
    let statements = text
        .replace(". ", ";")
        .split([';', '\n', '。'])
        .filter(|part| tokens(part).len() >= 2)
        .count();
    let adds_one = [" also ", " additionally", " and another"]
        .iter()
        .any(|joint| text.contains(joint));
    statements > 2 || adds_one && (statements > 1 || text.contains("and also"))
}

fn near_duplicate<'a>(memory: &Memory, others: &'a [Memory]) -> Option<&'a Memory> {
    let words: HashSet<_> = tokens(&memory.note.text.to_lowercase())
        .into_iter()
        .collect();
    let overlap = |other: &&Memory| {
        let theirs: HashSet<_> = tokens(&other.note.text).into_iter().collect();
        words.intersection(&theirs).count() * 100 / words.union(&theirs).count().max(1)
    };
    let stays = |other: &&Memory| {
        other.retired.is_none()
            && other.path != memory.path
            && memory.supersedes.as_ref() != Some(&other.name)
    };
    others
        .iter()
        .filter(stays)
        .max_by_key(overlap)
        .filter(|twin| overlap(twin) >= DUPLICATE_OVERLAP)
}
