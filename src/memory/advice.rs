//! Warns of memories that will not age well.

use std::collections::HashSet;

use super::{Memory, search};
use crate::check::citations;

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

pub fn advice(memory: &Memory, others: &[Memory]) -> Vec<String> {
    let (text, mut advice) = (memory.note.text.to_lowercase(), Vec::new());
    let passing = PASSING.iter().find(|phrase| {
        text.match_indices(**phrase)
            .any(|(at, _)| !text[..at].ends_with(char::is_alphabetic))
    });
    let line = citations::find(&text)
        .into_iter()
        .find_map(|cited| Some(format!("line {}", cited.line?)));
    if let Some(sign) = passing
        .map(|phrase| phrase.trim().to_owned())
        .or(line)
        .filter(|_| memory.until.is_none())
    {
        advice.push(format!(
            "\"{sign}\" reads like a passing fact; say what stays true, or add --until DATE"
        ));
    }
    let statements = text
        .replace(". ", ";")
        .split([';', '\n', '。'])
        .filter(|part| search::tokens(part).len() >= 2)
        .count();
    if statements > 2
        || ["also ", "additionally", "and another"]
            .iter()
            .any(|joint| text.contains(&format!(" {joint}")))
            && (statements > 1 || text.contains("and also"))
    {
        advice.push(
            "this reads like several insights; one to a note is easier to find and to replace"
                .to_owned(),
        );
    }
    let words: HashSet<_> = search::tokens(&text).into_iter().collect();
    let overlap = |other: &&Memory| {
        let theirs: HashSet<_> = search::tokens(&other.note.text).into_iter().collect();
        words.intersection(&theirs).count() * 100 / words.union(&theirs).count().max(1)
    };
    let live = others.iter().filter(|other| {
        other.retired.is_none()
            && other.path != memory.path
            && memory.supersedes.as_ref() != Some(&other.name)
    });
    if let Some(twin) = live.max_by_key(overlap).filter(|twin| overlap(twin) >= 55) {
        advice.push(format!(
            "this is a near-duplicate of {}; to replace that one, delete this file and repeat with --supersedes {}",
            twin.path,
            shell_words::quote(&twin.name)
        ));
    }
    advice
}
