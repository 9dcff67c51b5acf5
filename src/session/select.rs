//! Finds the note that a user means by a number, a task id or a piece of its text.

use anyhow::{Result, bail};

use crate::document::{Document, Entry};
use crate::model::text::one_line;
use crate::model::{Kind, Problem, State};
use strum::VariantArray;

fn listed(entry: &Entry) -> String {
    format!(
        "{} {}",
        entry
            .note
            .name()
            .unwrap_or_else(|| format!("({})", entry.note.kind)),
        one_line(&entry.note.text, 80)
    )
}

/// How a user named a note.
enum Name {
    /// `Q1`, `T-002`, or a bare number, whose kind may be left open.
    Number(Option<Kind>, u32),
    /// A piece of its text, in lower case.
    Words(String),
}

impl Name {
    fn parse(name: &str, numbered: Option<Kind>) -> Self {
        let name = name.trim().to_lowercase();
        let digits = name.trim_start_matches(|c: char| c.is_ascii_alphabetic() || "-#".contains(c));
        let Ok(number) = digits.parse() else {
            return Name::Words(name);
        };
        let letter = name[..name.len() - digits.len()].trim_end_matches('-');
        let has_letter = |kind: &Kind| {
            kind.letter()
                .is_some_and(|own| own.to_string().eq_ignore_ascii_case(letter))
        };
        match letter {
            "" | "#" => Name::Number(numbered, number),
            "t" => Name::Number(Some(Kind::Task), number),
            _ => match Kind::VARIANTS.iter().copied().find(has_letter) {
                Some(kind) => Name::Number(Some(kind), number),
                None => Name::Words(name),
            },
        }
    }
}

fn by_number<'a>(
    document: &'a Document,
    state: &State,
    kind: Option<Kind>,
    number: u32,
) -> Vec<&'a Entry> {
    // A task is only ever named by its whole id.
    let is_of_kind = |entry: &Entry| match kind {
        Some(kind) => entry.note.kind == kind,
        None => entry.note.kind != Kind::Task,
    };
    let mut matches: Vec<_> = document
        .entries()
        .iter()
        .filter(|entry| is_of_kind(entry) && entry.note.number == Some(number))
        .collect();
    // So `drop 1; drop 1` drops the first two steps.
    let is_step = |entry: &&Entry| entry.note.kind == Kind::Next;
    if state.freed.contains(&number) && !matches.iter().any(is_step) {
        let mut steps = document.entries().iter().filter(is_step).zip(1..);
        matches.extend(
            steps
                .find(|(entry, position)| *position == number && is_of_kind(entry))
                .map(|(entry, _)| entry),
        );
    }
    matches
}

/// Prefers open notes to ticked ones, and then a note that says exactly this.
fn by_words<'a>(eligible: &[&'a Entry], words: &str) -> Vec<&'a Entry> {
    if words.is_empty() {
        return Vec::new();
    }
    let mut matches = eligible.to_vec();
    matches.retain(|entry| entry.note.text.to_lowercase().contains(words));
    prefer(&mut matches, |entry| !entry.note.done);
    prefer(&mut matches, |entry| {
        entry.note.text.to_lowercase() == words
    });
    matches.dedup_by(|one, other| one.note.says_the_same(&other.note));
    matches
}

fn prefer(matches: &mut Vec<&Entry>, is_better: impl Fn(&&Entry) -> bool) {
    if matches.iter().any(&is_better) {
        matches.retain(is_better);
    }
}

fn with_candidates(mut problem: Problem, entries: &[&Entry]) -> Problem {
    for entry in entries.iter().take(8) {
        problem = problem.hint(listed(entry));
    }
    problem
}

/// Picks one note among `kinds`. A bare number names a note of kind `numbered`, or of any if that is `None`.
pub fn select(
    document: &Document,
    state: &State,
    name: &str,
    kinds: &[Kind],
    numbered: Option<Kind>,
) -> Result<Entry> {
    let mut eligible: Vec<_> = document
        .entries()
        .iter()
        .filter(|entry| kinds.contains(&entry.note.kind))
        .collect();
    let matches = match Name::parse(name, numbered) {
        Name::Number(kind, number) => by_number(document, state, kind, number),
        Name::Words(words) => by_words(&eligible, &words),
    };
    let name = one_line(name, 60);
    match matches[..] {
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
            eligible.retain(|entry| !entry.note.done);
            let problem = Problem::refusal(format!("no note matches \"{name}\"")).hint(
                "name one by its number or a piece of its text; `git handoff status` shows them",
            );
            bail!(with_candidates(problem, &eligible))
        }
        _ => {
            let problem = Problem::refusal(format!("\"{name}\" matches {} notes", matches.len()))
                .hint("use its name from this list, or more of its text");
            bail!(with_candidates(problem, &matches))
        }
    }
}

/// Picks a note for each name, or none at all. Every name means what it did before any of them was acted on.
pub fn select_several(
    document: &Document,
    state: &State,
    names: &[String],
    kinds: &[Kind],
    numbered: Option<Kind>,
) -> Result<Vec<Entry>> {
    let mut entries: Vec<Entry> = Vec::new();
    for name in names {
        let entry = select(document, state, name, kinds, numbered)?;
        if entries.iter().all(|chosen| chosen.line != entry.line) {
            entries.push(entry);
        }
    }
    Ok(entries)
}

/// Tells whether a name is words, and no note has them.
pub fn names_no_note(document: &Document, name: &str) -> bool {
    match Name::parse(name, None) {
        Name::Number(..) => false,
        Name::Words(words) => by_words(&Vec::from_iter(document.entries()), &words).is_empty(),
    }
}
