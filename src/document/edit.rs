//! Ticks, rewrites and removes notes, and keeps the placeholders of empty sections right.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::add::Position;
use super::entry::{Entry, PART_BREAK, Passage, PassageRole, QUESTION_COLUMNS, Shape};
use super::inline::{cell, encode};
use super::lines::PSEUDO;
use super::parsed::{Document, Splice};
use super::style::{Style, own_text};
use super::syntax::{checkbox, task_line};
use super::wording::{BareLabel, read_note};
use crate::model::{Answer, Kind, Language, Note, Phrase, TaskState};

impl Document {
    /// Removes notes, and what the tool had put around them.
    pub fn remove(&mut self, unwanted: impl Fn(&Entry) -> bool, language: Language) {
        let mut kinds = HashSet::new();
        let mut spans = Vec::new();
        let mut splices = Vec::new();
        for entry in self.entries.iter().filter(|entry| unwanted(entry)) {
            kinds.insert(entry.note.kind);
            if entry.shape == Shape::Title {
                splices.push(Splice(
                    entry.lead.clone(),
                    language.get(Phrase::Title).to_owned(),
                ));
            } else {
                spans.push(entry.span.clone());
            }
        }
        splices.extend(self.removal(spans));
        self.apply(splices);
        for kind in kinds {
            if self.of(kind).next().is_none() {
                self.apply(self.removal(self.leftover_frame(kind, language)));
            }
        }
    }

    /// Returns the table header or the heading that came with a kind's first note, and so leaves with its last.
    fn leftover_frame(&self, kind: Kind, language: Language) -> Option<Range<usize>> {
        let section = self.section_for(kind)?;
        if let Some((span, columns)) = self.empty_table(section)
            && columns == QUESTION_COLUMNS
        {
            return Some(span);
        }
        let is_ours = kind.section().is_none()
            && section.level == 3
            && section.title == language.heading(kind);
        (is_ours && self.is_empty_section(section))
            .then(|| self.layout.lines[section.heading].span.clone())
    }

    /// Puts new versions in the place of the notes on these lines. Each keeps that note's number.
    pub fn rewrite(&mut self, mut versions: HashMap<usize, Note>, language: Language) {
        let mut splices = Vec::new();
        let mut spelled = Vec::new();
        let mut moved = Vec::new();
        for entry in &self.entries {
            let Some(mut note) = versions.remove(&entry.line) else {
                continue;
            };
            let is_same_kind = note.kind == entry.note.kind;
            note.number = if is_same_kind {
                entry.note.number
            } else {
                None
            };
            match Style::of(entry, &self.text) {
                Some(style) if is_same_kind => {
                    let shown = entry.shown.as_ref().map_or(0, |shown| shown.value);
                    let lines = style.spell(&note, shown, language);
                    splices.push(Splice(
                        entry.span.clone(),
                        lines.trim_start_matches('\n').to_owned(),
                    ));
                    spelled.push(note);
                }
                _ => {
                    splices.push(Splice(entry.span.clone(), String::new()));
                    moved.push(note);
                }
            }
        }
        self.apply_with(&spelled, splices);
        for of_one_kind in moved.chunk_by(|one, next| one.kind == next.kind) {
            self.add(of_one_kind, Position::Last, language);
        }
    }

    /// Gives a note other words. Its marker, number, record and parts stay as they are.
    pub fn reword(&mut self, entry: &Entry, text: &str) {
        let lead = &self.text[entry.lead.clone()];
        let mut words = checkbox(lead).map_or(lead, |checkbox| checkbox.rest);
        if entry.note.kind == Kind::Task {
            words = task_line(words).map_or(words, |task| task.subject);
        }
        let start = entry.lead.end - words.len();
        let (end, new) = match entry.shape {
            Shape::Row(_) => (
                start + words.find(PART_BREAK).unwrap_or(words.len()),
                cell(&own_text(text)),
            ),
            _ => (self.end_of_words(entry), own_text(text)),
        };
        let note = Note {
            text: text.to_owned(),
            ..entry.note.clone()
        };
        self.apply_with(&[note], vec![Splice(start..end, new)]);
    }

    /// Returns where a note's own text ends. It may be wrapped over several lines.
    fn end_of_words(&self, entry: &Entry) -> usize {
        let first = &self.text[entry.lead.clone()];
        let below = &self.layout.lines[entry.line..self.lines_of(entry).end - 1];
        let Some(start) = below.first().map(|line| line.span.start) else {
            return entry.lead.end;
        };
        let ends = below
            .iter()
            .map(|line| line.span.start + line.content(&self.text).trim_end().len());
        let has_all = |end: &usize| {
            let rest = &self.text[start..start.max(*end)];
            read_note(entry.note.kind, first, rest, BareLabel::IsText).text == entry.note.text
        };
        std::iter::once(entry.lead.end)
            .chain(ends)
            .find(has_all)
            .unwrap_or(entry.lead.end)
    }

    /// Gives an item under Key Context other words, or with none removes it.
    pub fn change_plain(&mut self, old: &str, text: Option<&str>) {
        let Some(item) = self
            .plain_notes()
            .find(|item| item.item().as_deref() == Some(old))
        else {
            return;
        };
        let span = item.span.clone();
        self.apply(match text {
            Some(text) => vec![Splice(span, format!("- {}\n", encode(text)))],
            None => self.removal([span]),
        });
    }

    /// Marks notes as done: by their task state, their checkbox, or a strike through them.
    pub fn tick(&mut self, chosen: impl Fn(&Entry) -> bool) {
        let mut splices = Vec::new();
        for entry in self
            .entries
            .iter()
            .filter(|entry| !entry.note.done && chosen(entry))
        {
            let lead = &self.text[entry.lead.clone()];
            let at = entry.lead.start;
            if let Some(span) = self.state_span(entry) {
                splices.push(Splice(span, TaskState::Completed.name().to_owned()));
            } else if checkbox(lead).is_some() {
                let blank = usize::from(lead.starts_with("[ "));
                splices.push(Splice(at + 1..at + 1 + blank, "x".to_owned()));
            } else if entry.shape == Shape::Item {
                splices.push(Splice(at..at, "[x] ".to_owned()));
            } else {
                let end = at + lead.find(PART_BREAK).unwrap_or(lead.len());
                splices.push(Splice(at..at, "~~".to_owned()));
                splices.push(Splice(end..end, "~~".to_owned()));
            }
        }
        self.apply(splices);
    }

    fn state_span(&self, entry: &Entry) -> Option<Range<usize>> {
        if entry.note.kind != Kind::Task {
            return None;
        }
        let lead = &self.text[entry.lead.clone()];
        let text = checkbox(lead).map_or(lead, |checkbox| checkbox.rest);
        let span = task_line(text)?.state_span;
        let start = entry.lead.end - text.len();
        Some(start + span.start..start + span.end)
    }

    /// Sets the state of the task with this number.
    pub fn set_task_state(&mut self, number: u32, state: TaskState) {
        let tasks = self
            .entries
            .iter()
            .filter(|entry| entry.note.number == Some(number));
        self.apply(
            tasks
                .filter_map(|task| Some(Splice(self.state_span(task)?, state.name().to_owned())))
                .collect(),
        );
    }

    /// Writes "none" under Open Decisions, unless it has an answer.
    pub fn answer_none(&mut self, language: Language) {
        self.fill_open_decisions(
            &format!("{}\n", language.get(Phrase::NoOpenDecisions)),
            language,
        );
    }

    /// Takes the tool's own "none" back.
    pub fn withdraw_answer(&mut self, language: Language) {
        self.fill_open_decisions(&placeholder(language), language);
    }

    fn fill_open_decisions(&mut self, line: &str, language: Language) {
        self.clear_fillers(Kind::Question);
        if self.answer() != Answer::NotFilledIn {
            return;
        }
        let splice = match self.section_for(Kind::Question) {
            Some(section) => self.paragraph_in(section, line),
            None => self.new_section(Some(Kind::Question), language.heading(Kind::Question), line),
        };
        self.apply(vec![splice]);
    }

    /// Puts "not filled in" under the tool's own empty sections, and takes it away from filled ones.
    pub fn tidy_placeholders(&mut self, language: Language) {
        for kind in [Kind::Status, Kind::Next, Kind::Question] {
            if self.of(kind).next().is_some() || kind == Kind::Question && self.says_none {
                self.apply(self.removal(self.placeholders(kind)));
                continue;
            }
            let our_title = format!(
                "{}. {}",
                kind.section().unwrap_or(0),
                language.heading(kind)
            );
            if let Some(section) = self.section_for(kind)
                && section.title == our_title
                && self.is_empty_section(section)
            {
                self.apply(vec![self.paragraph_in(section, &placeholder(language))]);
            }
        }
    }

    /// Removes the passages that `unwanted` picks.
    pub fn remove_passages(&mut self, unwanted: impl Fn(&Passage) -> bool) {
        self.apply(
            self.removal(
                self.passages
                    .iter()
                    .filter(|passage| passage.role == PassageRole::Text && unwanted(passage))
                    .map(|passage| passage.span.clone()),
            ),
        );
        // A heading goes only once nothing stands under it, the deepest first.
        for level in (1..=PSEUDO).rev() {
            let is_unwanted = |passage: &&Passage| {
                passage.role == PassageRole::Statement(level) && unwanted(passage)
            };
            let spans = self
                .passages
                .iter()
                .filter(is_unwanted)
                .map(|passage| passage.span.clone());
            self.apply(self.removal(spans));
        }
    }
}

fn placeholder(language: Language) -> String {
    format!("_{}_\n", language.get(Phrase::NotFilledIn))
}
