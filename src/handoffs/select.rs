//! Finds the note that a user means by a number, a task id or a piece of its text.

use std::collections::HashSet;

use anyhow::{Result, bail};
use strum::VariantArray;

use crate::document::{Document, Entry, Passage};
use crate::model::text::one_line;
use crate::model::{Id, Kind, MAX_HANDOFF_BYTES, Note, Problem, State};
use crate::store::{BranchDir, Series, files};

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
    dir: BranchDir,
}

/// A note or a check that this session's drafts have, and the handoff no longer does.
struct Gone {
    /// `None` for a check.
    kind: Option<Kind>,
    text: String,
}

impl<'a> Selector<'a> {
    /// Takes a handoff with its branch folder.
    pub fn new(document: &'a Document, state: &'a State, dir: BranchDir) -> Self {
        Self {
            document,
            state,
            dir,
        }
    }

    /// Returns what has gone and had these words, the latest first.
    fn gone(&self, words: &str) -> Vec<Gone> {
        // Parsing is the cost, so a draft must first show a line with one of the words that is not known yet.
        let word = words
            .split(|c: char| !c.is_alphanumeric())
            .max_by_key(|word| word.len());
        let mut known_lines = HashSet::new();
        let mut has_news = |text: &str| {
            let lower = text.to_lowercase();
            let lines = lower
                .lines()
                .filter(|line| line.contains(word.unwrap_or_default()));
            lines
                .filter(|line| known_lines.insert(Id::of(line)))
                .count()
                > 0
        };
        has_news(self.document.text());

        let drafts = self.dir.copies(Series::Drafts);
        let earlier = drafts.partition_point(|draft| draft.at < self.state.session.started);
        let present = self.document.ids();
        let written_again = self.document.words();
        let mut gone = Vec::new();
        for draft in drafts[earlier.saturating_sub(1)..].iter().rev() {
            let Ok(Some((text, _))) = files::read_text(&draft.path, MAX_HANDOFF_BYTES) else {
                continue;
            };
            if !has_news(&text) {
                continue;
            }
            let mut document = Document::parse(text);
            // A typed note has no record in its draft, and may only have been reworded since.
            document.follow(self.document);
            for note in document.notes() {
                if !present.contains(&note.id()) && !written_again.contains(&note.id_by_words()) {
                    gone.push(Gone {
                        kind: Some(note.kind),
                        text: note.text.clone(),
                    });
                }
            }
            for check in document
                .state()
                .ok()
                .flatten()
                .into_iter()
                .flat_map(|state| state.checks)
            {
                if self
                    .state
                    .checks
                    .iter()
                    .all(|held| held.command != check.command)
                {
                    gone.push(Gone {
                        kind: None,
                        text: check.command,
                    });
                }
            }
        }
        gone.retain(|gone| gone.text.to_lowercase().contains(words));
        gone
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
                bail!(with_candidates(problem.hint("use its name from this list, or more of its text"), &matches))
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

    /// Returns the words of the item under Key Context that a name means, if it means one and no other note.
    pub fn plain(&self, name: &str) -> Result<Option<String>> {
        let Name::Words(words) = Name::parse(name, None) else {
            return Ok(None);
        };
        let mut items: Vec<_> = self
            .document
            .plain_notes()
            .filter_map(Passage::item)
            .collect();
        items.retain(|item| item.to_lowercase().contains(&words));
        if let Some(whole) = items.iter().find(|item| item.to_lowercase() == words) {
            return Ok(Some(whole.clone()));
        }
        let notes = self.document.notes().map(|note| note.text.to_lowercase());
        let others: Vec<_> = notes.filter(|text| text.contains(&words)).collect();
        match items.len() + others.len() {
            _ if items.is_empty() || others.contains(&words) => Ok(None),
            1 => Ok(items.pop()),
            all => bail!(
                Problem::refusal(format!("\"{}\" matches {all} notes", one_line(name, 60)))
                    .hint("use its name, or more of its text")
            ),
        }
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
        let is_in_a_note = self
            .document
            .notes()
            .any(|note| note.text.to_lowercase().contains(&words));
        (!is_in_a_note && self.gone(&words).is_empty()).then(|| (*only).clone())
    }

    fn by_number(&self, kind: Option<Kind>, number: u32) -> Result<Vec<&'a Entry>> {
        // A task is only ever named by its whole id.
        let is_meant = |other: Kind| kind.map_or(other != Kind::Task, |kind| other == kind);
        let mut matches: Vec<_> = self.document.entries().iter().collect();
        matches.retain(|entry| is_meant(entry.note.kind) && entry.note.number == Some(number));
        let has_gone = |(kind, highest): &(&Kind, &u32)| {
            is_meant(**kind)
                && (1..=**highest).contains(&number)
                && matches.iter().all(|entry| entry.note.kind != **kind)
        };
        if matches.len() < 2
            && let Some((kind, _)) = self.state.counters.iter().find(has_gone)
        {
            let note = Note {
                number: Some(number),
                ..Note::new(*kind, "")
            };
            bail!(is_gone(&note.name().unwrap_or_default(), matches.first()));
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

        if matches.len() < 2 && !has_whole {
            // Only `drop` takes checks, and it takes every kind.
            let is_meant = |gone: &Gone| {
                gone.kind
                    .map_or(kinds == Kind::VARIANTS, |kind| kinds.contains(&kind))
            };
            if let Some(gone) = self.gone(words).into_iter().find(is_meant) {
                bail!(is_gone(
                    &format!("\"{}\"", one_line(&gone.text, 60)),
                    matches.first()
                ));
            }
        }
        Ok(matches)
    }
}

fn is_gone(gone: &str, other: Option<&&Entry>) -> Problem {
    let problem = Problem::refusal(format!("{gone} is gone already"));
    match other {
        Some(other) => problem.hint(format!(
            "if you meant this one, give its name or its whole text: {}",
            listed(other)
        )),
        None => problem.hint("`git handoff status` shows what is open"),
    }
}
