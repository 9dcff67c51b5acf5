//! A whole wrap-up, written as Markdown, and how it goes into the handoff.

use anyhow::{Result, bail};

use super::draft::HandoffMut;
use crate::document::{Document, Entry};
use crate::model::text::one_line;
use crate::model::{Answer, Kind, Note, Problem};

/// Each is spliced in by itself.
const MAX_ITEMS: usize = 200;

/// What closes a session, from flags or from a text.
///
/// Applying it twice changes nothing the second time. So it names a step by its words: `finalize` gives the steps new
/// numbers, and a question's number is never given out again.
#[derive(Default)]
pub struct WrapUp {
    /// The steps among them go before those that are there, in this order.
    notes: Vec<Note>,
    /// Text that fits no kind of note. It is kept under Key Context.
    plain: Vec<String>,
    /// Those of them that their author did not put there, each by its heading or its first words.
    pub unplaced: Vec<String>,
    pub has_no_open_decisions: bool,
}

impl WrapUp {
    /// Reads Markdown with the handoff's own headings, or their usual spellings.
    pub fn parse(markdown: &str) -> Result<Self> {
        let document = Document::parse(textwrap::dedent(markdown));
        if let Some(line) = document.conflict_line() {
            bail!(
                Problem::refusal(format!("the wrap-up has a merge conflict on line {line}"))
                    .hint("nothing was saved; resolve it first")
            );
        }
        let sorted = document.sorted();
        if sorted.notes.len() + sorted.loose.len() > MAX_ITEMS {
            bail!(
                Problem::refusal(format!("the wrap-up has over {MAX_ITEMS} items"))
                    .hint("nothing was saved; keep to what the next session needs")
            );
        }
        // "None, except the port" does not say that none is open.
        let is_qualified = sorted
            .loose
            .iter()
            .any(|loose| loose.kind == Some(Kind::Question));
        let mut wrap_up = Self {
            has_no_open_decisions: document.answer() == Answer::None && !is_qualified,
            ..Self::default()
        };
        for note in sorted.notes {
            wrap_up.take(note);
        }
        for loose in sorted.loose {
            if !loose.is_in_key_context {
                let name = loose.heading.clone().unwrap_or_else(|| loose.text.clone());
                wrap_up.unplaced.push(one_line(&name, 40));
            }
            wrap_up.plain.push(match loose.heading {
                Some(heading) => format!("{heading}: {}", loose.text),
                None => loose.text,
            });
        }
        wrap_up.unplaced.dedup();
        Ok(wrap_up)
    }

    /// Takes a note. Several pieces of a status are one status.
    fn take(&mut self, mut note: Note) {
        if note.kind.is_single() {
            let text = note.full_text().replace('\n', "; ");
            match self.notes.iter_mut().find(|held| held.kind == note.kind) {
                Some(held) => held.text.extend(["; ", &text]),
                None => self.notes.push(Note::new(note.kind, text)),
            }
            return;
        }
        note.record = None;
        note.number = None;
        self.notes.push(note);
    }

    /// Adds notes from flags. They outrank those of the text.
    pub fn prefer(&mut self, notes: Vec<Note>) {
        self.notes.retain(|held| {
            !held.kind.is_single() || notes.iter().all(|note| note.kind != held.kind)
        });
        self.notes.splice(0..0, notes);
    }

    /// Tells whether it says nothing.
    pub fn is_empty(&self) -> bool {
        self.notes.is_empty() && self.plain.is_empty() && !self.has_no_open_decisions
    }

    /// Returns all its words.
    pub fn words(&self) -> String {
        let notes = self.notes.iter().map(Note::full_text);
        notes
            .chain(self.plain.iter().cloned())
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Puts it into the handoff. After an error the transaction keeps none of it.
    pub fn apply(&self, draft: &mut HandoffMut<'_>) -> Result<()> {
        let mut steps = Vec::new();
        for note in &self.notes {
            let is_the_step =
                |other: &Note| other.kind == Kind::Next && !other.done && other.text == note.text;
            match note.kind {
                // Work that goes on is not ticked, or each repeat would tick it again.
                Kind::Done if self.notes.iter().any(is_the_step) => drop(draft.add(note.clone())),
                _ if note.done || note.kind == Kind::Done => finish(draft, note)?,
                Kind::Next => steps.push(note.clone()),
                Kind::Decision => decide(draft, note)?,
                Kind::Task if let Some(state) = note.state => {
                    drop(draft.update_by_words(note, state))
                }
                _ => drop(draft.add(note.clone())),
            }
        }
        draft.put_first(&steps);
        for text in &self.plain {
            draft.add_plain(text);
        }
        if self.has_no_open_decisions {
            if let Some(open) = draft
                .document()
                .open(Kind::Question)
                .next()
                .and_then(Note::name)
            {
                bail!(
                    Problem::refusal(format!(
                        "the wrap-up says that no decision is open, and {open} is still open"
                    ))
                    .hint(format!(
                        "nothing was saved; under Decisions, `- {open}: the answer` settles it"
                    ))
                );
            }
            draft.answer_none()?;
        }
        Ok(())
    }
}

/// Splits a leading name, as in `Q1: No cache`, into the note's number and the words after it.
fn named(text: &str, letter: char) -> Option<(u32, &str)> {
    let digits = text.strip_prefix(letter)?;
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = digits[..digits.len() - rest.len()].parse().ok()?;
    let words = rest.trim_start_matches([':', '.', ' ', '—', '-']);
    (words.len() < rest.len() || rest.is_empty()).then_some((number, words))
}

/// Ticks the note with these words. With none, they are finished work.
fn finish(draft: &mut HandoffMut<'_>, note: &Note) -> Result<()> {
    let words = named(&note.text, 'N').map_or(note.text.as_str(), |(_, words)| words);
    if words.is_empty() {
        bail!(
            Problem::refusal(format!(
                "\"{}\" names a step by its number alone, which changes at finalize",
                note.text
            ))
            .hint("nothing was saved; write the step's words, as in `- [x] Add the exporter`")
        );
    }
    let has_the_words = |entry: &&Entry| {
        let held = &entry.note;
        let bare = |text: &str| text.trim_end_matches('.').to_lowercase();
        (Kind::TICKABLE.contains(&held.kind) || held.kind == note.kind && note.done)
            && bare(&held.text) == bare(words)
    };
    let held: Vec<_> = draft
        .document()
        .entries()
        .iter()
        .filter(has_the_words)
        .cloned()
        .collect();
    let open: Vec<_> = held
        .iter()
        .filter(|entry| !entry.note.done)
        .cloned()
        .collect();
    if !open.is_empty() {
        draft.tick(&open);
    }
    let has_more_to_say = note.full_text() != note.text;
    if held.is_empty() || has_more_to_say {
        draft.add(Note {
            kind: Kind::Done,
            done: false,
            state: None,
            ..note.clone()
        });
    }
    Ok(())
}

/// Records a decision. One that opens with a question's name, or has a `Question:` part, settles that question.
fn decide(draft: &mut HandoffMut<'_>, note: &Note) -> Result<()> {
    let mut decision = note.clone();
    let in_the_text = named(&note.text, 'Q').filter(|(number, words)| {
        !words.is_empty() && note.text.starts_with(&format!("Q{number}:"))
    });
    let name = match in_the_text {
        Some((number, words)) => {
            decision.text = words.to_owned();
            Some(format!("Q{number}"))
        }
        None => decision
            .question
            .take_if(|question| named(question, 'Q').is_some_and(|(_, rest)| rest.is_empty())),
    };
    let is_recorded = draft
        .document()
        .of(Kind::Decision)
        .any(|held| held.has_words_of(&decision) && held.question.is_some());
    let is_asked = |entry: &&Entry| {
        let question = &entry.note;
        question.is_open_question()
            && (name.is_some() && question.name() == name
                || Some(&question.text) == note.question.as_ref())
    };
    let question = draft.document().entries().iter().find(is_asked).cloned();
    if let Some(name) = name.filter(|_| question.is_none() && !is_recorded) {
        bail!(
            Problem::refusal(format!("the wrap-up settles {name}, which is not open"))
                .hint("nothing was saved; `git handoff status` shows the open decisions")
        );
    }
    draft.decide(question.as_ref(), decision).map(drop)
}
