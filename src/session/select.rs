//! Finds the note that a user means by a number, a task id or a piece of its text.

use anyhow::{Result, bail};

use crate::document::{Document, Entry};
use crate::model::text::one_line;
use crate::model::{Kind, Problem};

fn listed(entry: &Entry) -> String {
    format!(
        "{} {}",
        entry
            .note
            .id()
            .unwrap_or_else(|| format!("({})", entry.note.kind)),
        one_line(&entry.note.text, 80)
    )
}

/// Picks one note among `kinds`. A bare number names a note of kind `numbered`, or of any if that is `None`.
pub fn select(
    document: &Document,
    name: &str,
    kinds: &[Kind],
    numbered: Option<Kind>,
) -> Result<Entry> {
    let wanted = name.trim().to_lowercase();
    let digits = wanted.trim_start_matches(|c: char| c.is_ascii_alphabetic() || "-#".contains(c));
    let by_letter = match wanted[..wanted.len() - digits.len()].trim_end_matches('-') {
        "" | "#" => Some(numbered),
        "t" => Some(Some(Kind::Task)),
        letter => Kind::ALL
            .iter()
            .find(|kind| {
                kind.letter()
                    .is_some_and(|own| own.to_string().eq_ignore_ascii_case(letter))
            })
            .map(|kind| Some(*kind)),
    };
    let id = by_letter.zip(digits.parse::<u32>().ok());
    let eligible = || {
        document
            .entries()
            .iter()
            .filter(|entry| kinds.contains(&entry.note.kind))
    };
    let mut found: Vec<_> = match id {
        Some((kind, number)) => {
            let is_kind = |entry: &&Entry| {
                kind.map_or(entry.note.kind != Kind::Task, |kind| {
                    entry.note.kind == kind
                })
            };
            document
                .entries()
                .iter()
                .filter(is_kind)
                .filter(|entry| entry.note.number == Some(number))
                .collect()
        }
        None => eligible()
            .filter(|entry| !wanted.is_empty() && entry.note.text.to_lowercase().contains(&wanted))
            .collect(),
    };
    let narrowings: [&dyn Fn(&&Entry) -> bool; 2] =
        [&|entry| !entry.note.done || id.is_some(), &|entry| {
            entry.note.text.to_lowercase() == wanted
        }];
    for better in narrowings {
        if found.iter().any(better) {
            found.retain(better);
        }
    }
    found.dedup_by(|one, other| id.is_none() && one.note.says_the_same(&other.note));
    let name = one_line(name, 60);
    let with_list = |problem: Problem, entries: Vec<&Entry>| {
        entries
            .into_iter()
            .take(8)
            .map(listed)
            .fold(problem, Problem::hint)
    };
    match found[..] {
        [entry] if kinds.contains(&entry.note.kind) => Ok(entry.clone()),
        [entry] => bail!(
            Problem::refusal(format!(
                "{name} is a {}, which this command does not take",
                entry.note.kind
            ))
            .hint(
                "`done` ticks a step, `decide` settles a question, and `drop` withdraws any note"
            )
        ),
        [] => {
            let problem = Problem::refusal(format!("no note matches \"{name}\""));
            let problem = problem.hint(
                "name one by its number or a piece of its text; `git handoff status` shows them",
            );
            bail!(with_list(
                problem,
                eligible().filter(|entry| !entry.note.done).collect()
            ))
        }
        _ => {
            let problem = Problem::refusal(format!("\"{name}\" matches {} notes", found.len()));
            bail!(with_list(
                problem.hint("use its name from this list, or more of its text"),
                found
            ))
        }
    }
}
