//! Finds the note that a user means by a number, a task id or a piece of its text.

use std::cell::OnceCell;
use std::collections::HashSet;

use anyhow::{Result, bail};
use strum::VariantArray;

use super::copy::HandoffCopy;
use crate::document::{Document, Entry};
use crate::model::text::one_line;
use crate::model::{Kind, Note, Problem, State};
use crate::store::{Series, Shelf};

const BE_PRECISE: &str = "use its name from this list, or more of its text";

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

fn with_candidates(mut problem: Problem, entries: &[&Entry]) -> Problem {
    for entry in entries.iter().take(8) {
        problem = problem.hint(listed(entry));
    }
    problem
}

/// Finds notes in one handoff.
///
/// Agents repeat commands. So a name that fits a note which has gone, or is ticked, never passes on to another: it is
/// ambiguous. Only a note's whole text outranks that.
pub struct Selector<'a> {
    document: &'a Document,
    state: &'a State,
    /// Its drafts show what has gone.
    shelf: Shelf,
    gone: OnceCell<Gone>,
}

/// What this session's drafts have, and the handoff no longer does.
#[derive(Default)]
struct Gone {
    notes: Vec<Note>,
    commands: Vec<String>,
}

impl<'a> Selector<'a> {
    /// Takes a handoff with its shelf.
    pub fn new(document: &'a Document, state: &'a State, shelf: Shelf) -> Self {
        Self {
            document,
            state,
            shelf,
            gone: OnceCell::new(),
        }
    }

    fn gone(&self) -> &Gone {
        self.gone.get_or_init(|| {
            let drafts = self.shelf.copies(Series::Drafts);
            let earlier = drafts.partition_point(|draft| draft.at < self.state.session.started);
            let mut seen = self.document.ids();
            let mut words = self.document.words();
            let mut gone = Gone::default();
            for draft in drafts[earlier.saturating_sub(1)..].iter().rev() {
                let Ok(Some(copy)) = HandoffCopy::read(&draft.path) else {
                    continue;
                };
                // A draft's note with no record was typed, and may only have been reworded since.
                for note in copy.document.notes().filter(|note| note.record.is_some()) {
                    if seen.insert(note.id()) && words.insert(note.id_by_words()) {
                        gone.notes.push(note.clone());
                    }
                }
                let checks = copy.state.into_iter().flat_map(|state| state.checks);
                gone.commands.extend(checks.map(|check| check.command));
            }
            let is_recorded = |command: &String| {
                self.state
                    .checks
                    .iter()
                    .any(|check| check.command == *command)
            };
            gone.commands.retain(|command| !is_recorded(command));
            gone
        })
    }

    /// Picks one note among `kinds`. A bare number names a note of kind `numbered`, or of any if that is `None`.
    pub fn note(&self, name: &str, kinds: &[Kind], numbered: Option<Kind>) -> Result<Entry> {
        let mut eligible: Vec<_> = self.document.entries().iter().collect();
        eligible.retain(|entry| kinds.contains(&entry.note.kind));
        let matches = match Name::parse(name, numbered) {
            Name::Number(kind, number) => self.by_number(kind, number)?,
            Name::Words(words) => self.by_words(&eligible, kinds, &words)?,
        };
        let name = one_line(name, 60);
        match matches[..] {
            [entry] if kinds.contains(&entry.note.kind) => Ok(entry.clone()),
            [entry] => bail!(
                Problem::refusal(format!(
                    "{name} is a {}, which this command does not take",
                    entry.note.kind
                ))
                .hint("`done` ticks a step, `decide` settles a question, and `drop` withdraws any note")
            ),
            [] => {
                eligible.retain(|entry| !entry.note.done);
                let problem = Problem::refusal(format!("no note matches \"{name}\"")).hint(
                    "name one by its number or a piece of its text; `git handoff status` shows them",
                );
                bail!(with_candidates(problem, &eligible))
            }
            _ => {
                let problem = Problem::refusal(format!("\"{name}\" matches {} notes", matches.len()));
                bail!(with_candidates(problem.hint(BE_PRECISE), &matches))
            }
        }
    }

    /// Picks a note for each name, or none at all. Every name means what it did before any of them was acted on.
    pub fn notes(
        &self,
        names: &[String],
        kinds: &[Kind],
        numbered: Option<Kind>,
    ) -> Result<Vec<Entry>> {
        let mut entries: Vec<Entry> = Vec::new();
        for name in names {
            let entry = self.note(name, kinds, numbered)?;
            if entries.iter().all(|chosen| chosen.line != entry.line) {
                entries.push(entry);
            }
        }
        Ok(entries)
    }

    /// Returns the command of the check that a name means: all of it, or a piece that nothing else has or had.
    pub fn check(&self, name: &str) -> Option<String> {
        let commands = self.state.checks.iter().map(|check| &check.command);
        let matches: Vec<_> = commands.filter(|command| command.contains(name)).collect();
        if matches.iter().any(|command| *command == name) {
            return Some(name.to_owned());
        }
        let ([only], Name::Words(words)) = (&matches[..], Name::parse(name, None)) else {
            return None;
        };
        let gone = self.gone();
        let notes = self
            .document
            .notes()
            .chain(&gone.notes)
            .map(|note| &note.text);
        let mut others = notes.chain(&gone.commands);
        (!others.any(|text| text.to_lowercase().contains(&words))).then(|| (*only).clone())
    }

    fn by_number(&self, kind: Option<Kind>, number: u32) -> Result<Vec<&'a Entry>> {
        // A task is only ever named by its whole id.
        let is_meant = |other: Kind| kind.map_or(other != Kind::Task, |kind| other == kind);
        let mut matches: Vec<_> = self.document.entries().iter().collect();
        matches.retain(|entry| is_meant(entry.note.kind) && entry.note.number == Some(number));
        if let [only] = matches[..] {
            for (other, highest) in &self.state.counters {
                if *other != only.note.kind
                    && is_meant(*other)
                    && number <= *highest
                    && let Some(letter) = other.letter()
                {
                    bail!(also_fits(
                        &number.to_string(),
                        &format!("{letter}{number}"),
                        only
                    ));
                }
            }
        }
        Ok(matches)
    }

    fn by_words(
        &self,
        eligible: &[&'a Entry],
        kinds: &[Kind],
        words: &str,
    ) -> Result<Vec<&'a Entry>> {
        if words.is_empty() {
            return Ok(Vec::new());
        }
        let mut matches = eligible.to_vec();
        matches.retain(|entry| entry.note.text.to_lowercase().contains(words));
        let is_whole = |entry: &&Entry| entry.note.text.to_lowercase() == words;
        let has_whole = matches.iter().any(is_whole);
        matches.retain(|entry| !has_whole || is_whole(entry));
        // Words that were ticked and then written again mean the open note.
        let open = matches.iter().filter(|entry| !entry.note.done);
        let open: HashSet<_> = open.map(|entry| entry.note.id_by_words()).collect();
        matches.retain(|entry| !entry.note.done || !open.contains(&entry.note.id_by_words()));
        matches.dedup_by(|one, other| one.note.says_the_same(&other.note));

        if let [only] = matches[..]
            && !has_whole
        {
            let Gone { notes, commands } = self.gone();
            let notes = notes.iter().filter(|note| kinds.contains(&note.kind));
            let mut texts: Vec<_> = notes.map(|note| &note.text).collect();
            if kinds == Kind::VARIANTS {
                texts.extend(commands);
            }
            if let Some(text) = texts
                .iter()
                .find(|text| text.to_lowercase().contains(words))
            {
                bail!(also_fits(
                    words,
                    &format!("\"{}\"", one_line(text, 60)),
                    only
                ));
            }
        }
        Ok(matches)
    }
}

fn also_fits(name: &str, gone: &str, other: &Entry) -> Problem {
    let cause = format!(
        "\"{}\" may mean {gone}, which is gone already",
        one_line(name, 60)
    );
    with_candidates(Problem::refusal(cause).hint(BE_PRECISE), &[other])
}
