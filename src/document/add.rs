//! Adds notes, in the place and style of those that are there.

use std::collections::HashMap;
use std::ops::Range;

use super::entry::{Entry, Shape};
use super::inline::encode;
use super::parsed::{Document, Splice};
use super::style::Style;
use super::syntax::words_id;
use crate::model::{Counters, Kind, Language, Note, Phrase};

/// Where new notes go in their list.
#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    First,
    /// As `First`, where the list will not be counted again. Above numbers that someone typed, they go as bullets.
    Above,
    Last,
}

impl Document {
    /// Numbers notes of any kinds and adds them.
    pub fn insert(
        &mut self,
        mut notes: Vec<Note>,
        position: Position,
        counters: &mut Counters,
        language: Language,
    ) {
        self.give_numbers(&mut notes, counters);
        for note in &mut notes {
            if let Some(record) = &mut note.record {
                record.number = note.number.filter(|_| note.kind == Kind::Next);
            }
        }
        notes.sort_by_key(|note| note.kind);
        for of_one_kind in notes.chunk_by(|one, next| one.kind == next.kind) {
            self.add(of_one_kind, position, language);
        }
    }

    /// Puts steps before all others. One that is there moves as it stands, and no number changes.
    pub fn put_first(
        &mut self,
        mut steps: Vec<Note>,
        position: Position,
        counters: &mut Counters,
        language: Language,
    ) {
        for step in steps.iter_mut().filter(|step| step.number.is_none()) {
            self.give_numbers(std::slice::from_mut(step), counters);
        }
        for step in steps.iter().rev() {
            let is_it = |entry: &Entry| !entry.note.done && entry.note.has_words_of(step);
            let held = self.entries.iter().find(|entry| is_it(entry));
            let top = self.end_of_list(Kind::Next, position).map(|(top, _)| top);
            match (held, top) {
                (Some(held), Some(top))
                    if held.shape == Shape::Item && top.shape == Shape::Item =>
                {
                    if held.line != top.line {
                        let lines = format!("{}\n", self.text[held.span.clone()].trim_end());
                        let splices = vec![
                            Splice(held.span.clone(), String::new()),
                            self.lines_at(top.span.start, &lines),
                        ];
                        self.apply_with(std::slice::from_ref(step), splices);
                    }
                }
                _ => {
                    self.remove(is_it, language);
                    self.add(std::slice::from_ref(step), position, language);
                }
            }
        }
    }

    /// Adds words of no kind, as an item under Key Context, unless they are there.
    pub fn add_plain(&mut self, text: &str, language: Language) -> bool {
        let item = format!("- {}", encode(text));
        let words = words_id([item.as_str()]);
        if self
            .plain_notes()
            .any(|held| words_id([held.text.as_str()]) == words)
        {
            return false;
        }
        let line = item + "\n";
        let splice = match (self.plain_notes().last(), self.key_context()) {
            (Some(last), _) => self.lines_at(last.span.end, &line),
            (None, Some(section)) => self.paragraph_in(section, &line),
            (None, None) => self.new_section(None, language.get(Phrase::KeyContext), &line),
        };
        self.apply(vec![splice]);
        true
    }

    /// Adds notes of one kind to their section, in its style.
    pub fn add(&mut self, notes: &[Note], position: Position, language: Language) {
        let Some(kind) = notes.first().map(|note| note.kind) else {
            return;
        };
        self.clear_fillers(kind);
        let before = self.clone();
        self.apply_with(notes, vec![self.addition(notes, position, language)]);
        // Odd Markdown above the new lines can swallow them; a section of their own cannot be.
        let present = self.words();
        if !notes
            .iter()
            .all(|note| present.contains(&note.id_by_words()))
        {
            *self = before;
            let body = new_list(kind, notes, language);
            self.apply_with(
                notes,
                vec![self.new_section(None, language.heading(kind), &body)],
            );
        }
    }

    /// Applies splices that spell these notes, and hands on what the text does not show: records and numbers.
    pub(super) fn apply_with(&mut self, notes: &[Note], splices: Vec<Splice>) {
        self.apply_knowing(notes, splices);
        let mut waiting: HashMap<_, Vec<_>> = HashMap::new();
        for note in notes.iter().rev() {
            waiting.entry(note.id_by_words()).or_default().push(note);
        }
        for entry in &mut self.entries {
            if entry.note.record.is_none()
                && let Some(note) = waiting
                    .get_mut(&entry.note.id_by_words())
                    .and_then(Vec::pop)
            {
                entry.note.record.clone_from(&note.record);
                entry.note.number = note.number.or(entry.note.number);
            }
        }
        self.number();
    }

    fn addition(&self, notes: &[Note], position: Position, language: Language) -> Splice {
        let kind = notes[0].kind;
        if let Some((neighbour, style)) = self.end_of_list(kind, position) {
            let shown = neighbour.shown.as_ref().map_or(0, |shown| shown.value);
            let (at, number) = match position {
                Position::First | Position::Above => (neighbour.span.start, shown),
                Position::Last => (neighbour.span.end, shown.saturating_add(1)),
            };
            return self.lines_at(at, &spell_all(&style, notes, number, language));
        }
        let Some(section) = self.section_for(kind) else {
            return self.new_section(
                Some(kind),
                language.heading(kind),
                &new_list(kind, notes, language),
            );
        };
        if let Some((table, columns)) = self.empty_table(section) {
            return self.lines_at(
                table.end,
                &spell_all(&Style::Table(columns), notes, 1, language),
            );
        }
        let body = new_list(kind, notes, language);
        match position {
            Position::First | Position::Above => self.paragraph_at(section.body.start, &body),
            Position::Last => self.paragraph_in(section, &body),
        }
    }

    /// Returns the first or last note of a kind's first list, with that list's style.
    fn end_of_list(&self, kind: Kind, position: Position) -> Option<(&Entry, Style)> {
        let of_kind = self.entries.iter().filter(|entry| entry.note.kind == kind);
        // Of several lists of steps, the one that has the first step is the one in use.
        let in_use = self
            .first_step_entry()
            .filter(|first| kind == Kind::Next && first.shape == Shape::Item);
        let from = in_use.map_or(0, |first| first.section);
        let of_kind = of_kind.filter(|entry| entry.section >= from);
        let mut listed = of_kind.filter_map(|entry| Some((entry, Style::of(entry, &self.text)?)));
        let (top, style) = listed.next()?;
        let has_typed_number = top.shape == Shape::Item
            && top.shown.is_some()
            && top.note.record.is_some()
            && !top.shows_our_number();
        match position {
            Position::Above if has_typed_number => {
                return Some((
                    top,
                    Style::List {
                        marker: "- ".to_owned(),
                        checkbox: true,
                    },
                ));
            }
            Position::First | Position::Above => return Some((top, style)),
            Position::Last => {}
        }
        let home = self.sections.iter().find(|section| {
            section.kind == Some(kind) && (section.heading..section.end).contains(&(top.line - 1))
        });
        let is_at_home = |entry: &Entry| match home {
            Some(home) => entry.line <= home.end,
            None => entry.section == top.section,
        };
        listed
            .take_while(|(entry, _)| is_at_home(entry))
            .last()
            .or(Some((top, style)))
    }

    /// Sets the topic or the status. What stands there is replaced only if `replaceable` allows.
    pub fn set(&mut self, note: &Note, replaceable: impl Fn(&Note) -> bool, language: Language) {
        let text = encode(&note.text);
        let held = self
            .entries
            .iter()
            .find(|entry| entry.note.kind == note.kind);
        let replaceable_entry = held.filter(|held| replaceable(&held.note));
        let splice = if note.kind == Kind::Topic {
            let line = format!("# {text} — {}\n", language.get(Phrase::Title));
            match self.title_line() {
                Some(span) if held.is_none() || replaceable_entry.is_some() => Splice(span, line),
                _ => self.paragraph_at(self.layout.top, &line),
            }
        } else {
            let line = format!("> **{}:** {text}\n", language.heading(Kind::Status));
            match self.status_line(replaceable_entry) {
                Some(span) => Splice(span, line),
                None => self.paragraph_at(self.below_title(), &line),
            }
        };
        self.apply_with(std::slice::from_ref(note), vec![splice]);
    }

    /// Returns the title's line, unless it is underlined and so takes two.
    fn title_line(&self) -> Option<Range<usize>> {
        let title = self.sections.iter().find(|section| section.is_title)?;
        let line = &self.layout.lines[title.heading];
        line.content(&self.text)
            .starts_with('#')
            .then(|| line.span.clone())
    }

    /// Returns the line that a new status may replace: a plain old one, or the placeholder.
    fn status_line(&self, old: Option<&Entry>) -> Option<Range<usize>> {
        if let Some(old) = old
            && old.shape == Shape::Label
            && old.note.details.is_empty()
        {
            return Some(old.span.clone());
        }
        self.placeholders(Kind::Status)
            .into_iter()
            .find(|span| self.text[span.clone()].starts_with('>'))
    }
}

/// Spells notes as a list or table of their own.
fn new_list(kind: Kind, notes: &[Note], language: Language) -> String {
    let style = Style::default_for(kind);
    style.header(language) + &spell_all(&style, notes, 1, language)
}

/// A note shows the number that it was given. Any other counts on from `first_number`.
fn spell_all(style: &Style, notes: &[Note], first_number: u32, language: Language) -> String {
    let mut text = String::new();
    for (note, index) in notes.iter().zip(0..) {
        let number = match (note.kind, note.number) {
            (Kind::Next | Kind::Question | Kind::Decision, Some(given)) => given,
            _ => first_number.saturating_add(index),
        };
        text.push_str(&style.spell(note, number, language));
    }
    text
}
