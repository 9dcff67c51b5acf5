//! What a file says comes first, and where things stand. In one written by hand that is weighed from evidence.

mod mentions;
mod status;
mod step;
mod verbs;

pub use verbs::ACTIONS;

use super::entry::{Entry, Shape};
use super::headings::{self, Meaning};
use super::inline::decode;
use super::lines::Role;
use super::outline::{Section, session_order};
use super::parsed::Document;
use super::syntax::{checkbox, list_marker};
use crate::model::{Kind, Language, Note};

/// What is known of the first step or the status.
pub enum Reading {
    Found(Box<Lead>),
    /// The file has the tool's own place for it, or no words at all, and nobody has said.
    NotFilledIn,
    /// The file was written by hand, and may well say it somewhere.
    NotIdentified,
}

/// The first step or the status.
pub struct Lead {
    /// One that was pieced together from other text has no record and no number.
    pub note: Note,
    /// Where it starts, counted from 1.
    pub line: usize,
    /// The lines of any fenced code that goes with it.
    pub code: Vec<String>,
}

impl Reading {
    /// Returns what was found.
    pub fn found(self) -> Option<Lead> {
        match self {
            Reading::Found(lead) => Some(*lead),
            Reading::NotFilledIn | Reading::NotIdentified => None,
        }
    }
}

/// A paragraph, a list item without what is nested in it, or a table row.
struct Stretch<'a> {
    line: usize,
    section: &'a Section,
    /// On one line, without its marker.
    text: String,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Paragraph,
    Item,
    NestedItem,
    Row,
}

struct Candidate {
    score: i32,
    line: usize,
    note: Note,
}

impl Document {
    /// Tells whether the file lacks the tool's own list of steps, whose order is the user's word.
    pub fn is_hand_written(&self) -> bool {
        let is_ours = |section: &Section| {
            let Some(title) = section.title.strip_prefix("3. ") else {
                return false;
            };
            section.level == 2
                && Language::ALL
                    .iter()
                    .any(|language| language.heading(Kind::Next) == title)
        };
        !self.is_blank() && !self.sections.iter().any(is_ours)
    }

    /// Returns the step to take first.
    pub fn first_step(&self) -> Reading {
        self.read(Kind::Next, step::candidates)
    }

    /// Returns where things stand.
    pub fn status(&self) -> Reading {
        self.read(Kind::Status, status::candidates)
    }

    fn read(
        &self,
        kind: Kind,
        candidates: fn(&Document, &[Stretch<'_>]) -> Vec<Candidate>,
    ) -> Reading {
        if !self.is_hand_written() {
            let first = self
                .entries
                .iter()
                .filter(|entry| entry.note.kind == kind && !entry.note.done)
                .min_by_key(|entry| entry.note.home().is_some());
            return first.map_or(Reading::NotFilledIn, |entry| {
                self.lead(entry.note.clone(), entry.line)
            });
        }
        let all = candidates(self, &self.stretches());
        match all
            .into_iter()
            .filter(|one| one.score > 0)
            .min_by_key(|one| (-one.score, one.line))
        {
            Some(best) => self.lead(best.note, best.line),
            None => Reading::NotIdentified,
        }
    }

    fn lead(&self, mut note: Note, line: usize) -> Reading {
        let entry = self
            .entries
            .iter()
            .find(|entry| entry.line == line && entry.note == note);
        let code = entry.map(|entry| self.code_in(entry)).unwrap_or_default();
        // The details hold the code too, with its lines run together.
        let words = code
            .join(" ")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        note.details
            .retain(|detail| !decode(&words).contains(detail.as_str()));
        Reading::Found(Box::new(Lead { note, line, code }))
    }

    /// Tells whether a note is meant to be understood alone.
    /// In a hand-written file, a paragraph or an item under a subheading leans on what stands around it.
    pub fn stands_by_itself(&self, entry: &Entry) -> bool {
        let section = &self.sections[entry.section];
        let is_in_a_named_list = section.meaning.is_some() && entry.shape != Shape::Paragraph;
        is_in_a_named_list || is_recent(entry) || !self.is_hand_written()
    }

    /// Returns the lines of the fenced code in a note.
    pub fn code_in(&self, entry: &Entry) -> Vec<String> {
        let lines = self
            .lines_of(entry)
            .map(|number| &self.layout.lines[number - 1]);
        lines
            .filter(|line| line.role == Role::Verbatim)
            .map(|line| line.content(&self.text).to_owned())
            .collect()
    }

    /// Returns a section and those that it stands in, the innermost first.
    fn lineage<'a>(&'a self, section: &'a Section) -> impl Iterator<Item = &'a Section> {
        let above = |inner: &&Section| (inner.parent > 0).then(|| &self.sections[inner.parent]);
        std::iter::successors(Some(section), above).filter(|section| !section.is_title)
    }

    /// Returns the date or number of the newest dated section.
    fn newest_date(&self) -> Option<(Option<&str>, Option<u32>)> {
        self.sections
            .iter()
            .filter(|section| !section.is_title)
            .filter_map(|section| session_order(&section.title))
            .max()
    }

    /// Favours the newest of several dated sections, and counts against the others.
    fn recency(&self, section: &Section, newest: Option<(Option<&str>, Option<u32>)>) -> i32 {
        match self
            .lineage(section)
            .find_map(|section| session_order(&section.title))
        {
            None => 0,
            order if order == newest => 5,
            Some(_) => -5,
        }
    }

    /// Returns the prose of the present session, a stretch at a time.
    fn stretches(&self) -> Vec<Stretch<'_>> {
        let mut all: Vec<Stretch<'_>> = Vec::new();
        for section in self
            .sections
            .iter()
            .filter(|section| section.meaning != Some(Meaning::Past))
        {
            let mut is_open = false;
            for index in section.body.clone() {
                let line = &self.layout.lines[index];
                let content = line.content(&self.text).trim_start_matches('>').trim_end();
                if line.role != Role::Text
                    || content.is_empty()
                    || content.trim_start().starts_with("<!--")
                {
                    is_open = false;
                    continue;
                }
                let marker = list_marker(content);
                let form = match marker {
                    Some(_) if content.starts_with("  ") => Form::NestedItem,
                    Some(_) => Form::Item,
                    None if content.trim_start().starts_with('|') => Form::Row,
                    None => Form::Paragraph,
                };
                let text = content[marker.unwrap_or(0)..].trim_start();
                let is_a_field = headings::label(text).is_some_and(|(label, _)| {
                    label.starts_with('*')
                        || label.split(' ').count() <= 2 && label.starts_with(char::is_uppercase)
                });
                match all.last_mut() {
                    Some(last) if is_open && form == Form::Paragraph && !is_a_field => {
                        last.text.extend([" ", text])
                    }
                    _ => all.push(Stretch {
                        line: index + 1,
                        section,
                        text: text.to_owned(),
                        form,
                    }),
                }
                is_open = form != Form::Row;
            }
        }
        all
    }
}

impl Stretch<'_> {
    fn is_ticked(&self) -> bool {
        checkbox(&self.text).is_some_and(|checkbox| checkbox.is_ticked)
            || self.text.starts_with("~~")
    }

    /// Returns its `Label: value` fields, of which a line may have several. `**Label.** value` is one too.
    fn fields(&self) -> Vec<(&str, &str)> {
        let text = self.text.as_str();
        if let Some((label, value)) = text
            .strip_prefix("**")
            .and_then(|rest| rest.split_once(".** "))
            && !label.contains("**")
        {
            return vec![(label, value)];
        }
        let parts = text.split(" | **").flat_map(|part| part.split(" · "));
        let mut fields = Vec::new();
        for part in parts {
            if let Some((label, value)) = part.split_once([':', '：'])
                && label.len() <= 60
            {
                let value = value
                    .strip_prefix("**")
                    .or(value.strip_prefix("* "))
                    .unwrap_or(value)
                    .trim();
                fields.push((label, value));
            }
        }
        fields.retain(|(_, value)| !value.is_empty() && !value.starts_with("//"));
        fields
    }
}

/// Returns a note that is made of text which is none.
fn pieced(kind: Kind, markdown: &str) -> Note {
    let words = checkbox(markdown).map_or(markdown, |checkbox| checkbox.rest);
    Note::new(kind, decode(words.trim()))
}

/// Tells whether a note was written after the tool met the file, and so is what its user means now.
fn is_recent(entry: &Entry) -> bool {
    entry
        .note
        .record
        .as_ref()
        .is_some_and(|record| record.session.is_some())
}
