//! Sorts a text that is to be added to a handoff into notes and the rest, so that every word has one place.

use super::cues::Cues;
use super::entry::{Passage, PassageRole, Shape};
use super::headings::{self, KEY_CONTEXT, Meaning};
use super::inline::decode;
use super::lines::Role;
use super::outline::Section;
use super::parsed::Document;
use super::syntax::list_marker;
use crate::model::{Kind, Note};

/// All the words of a text.
pub struct Sorted {
    /// Those directly under a heading or a label of a known spelling.
    pub notes: Vec<Note>,
    pub loose: Vec<Loose>,
}

/// A paragraph, an item or a piece of code that is no such note.
pub struct Loose {
    /// The headings above it, but for the title and Key Context.
    pub heading: Option<String>,
    pub text: String,
    pub is_in_key_context: bool,
    /// That of the section which it stands in.
    pub kind: Option<Kind>,
    line: usize,
}

impl Document {
    /// Sorts the text. Nothing is filed under a kind that its heading only suggests.
    pub fn sorted(&self) -> Sorted {
        let mut sorted = Sorted {
            notes: Vec::new(),
            loose: Vec::new(),
        };
        let lead_ins = self.lead_ins();
        for entry in &self.entries {
            let section = self.list_of(entry);
            let mut note = entry.note.clone();
            let source = || decode(self.source_of(entry));
            let has_a_known_heading = matches!(entry.shape, Shape::Title | Shape::Label)
                || section.is_title
                || section.level == 0
                || headings::meaning(&section.title).is_some();
            // A decision that is struck out is neither a decision nor finished work.
            let is_struck = note.done
                && !Kind::TICKABLE.contains(&note.kind)
                && !matches!(note.kind, Kind::Done | Kind::Status);
            if entry.shape == Shape::Title && is_any_wrap_ups_title(&note.text) {
                continue;
            }
            if !has_a_known_heading || is_struck {
                sorted.loose.push(self.loose(section, entry.line, source()));
                continue;
            }
            if note.kind == Kind::Status {
                note = Note::new(
                    Kind::Status,
                    source().split_whitespace().collect::<Vec<_>>().join(" "),
                );
            }
            let above = lead_ins.iter().rfind(|lead_in| {
                (section.body.start..entry.line - 1).contains(&self.line_of(lead_in))
            });
            if let Some(lead_in) = above {
                note.text = format!("{} {}", decode(&lead_in.text), note.text);
            }
            sorted.notes.push(note);
        }
        sorted.loose.extend(self.qualified_denials());
        for passage in self
            .passages
            .iter()
            .filter(|passage| !lead_ins.iter().any(|lead_in| lead_in.span == passage.span))
        {
            let line = self.layout.index_at(passage.span.start);
            let text = passage
                .item()
                .unwrap_or_else(|| self.words_of(passage, line));
            let is_a_comment = text.starts_with("<!--") && text.ends_with("-->");
            if matches!(passage.role, PassageRole::Caption(_))
                || is_a_comment && text.contains("markdownlint")
            {
                continue;
            }
            if let Some((label, at)) = headings::label(&text)
                && label.trim_matches('*').eq_ignore_ascii_case("topic")
            {
                sorted.notes.push(Note::new(Kind::Topic, &text[at..]));
                continue;
            }
            let mut section = &self.sections[self
                .sections
                .partition_point(|section| section.heading <= line)
                .saturating_sub(1)];
            if matches!(passage.role, PassageRole::Statement(_)) {
                section = &self.sections[section.parent];
            }
            sorted.loose.push(self.loose(section, line + 1, text));
        }
        sorted.loose.sort_by_key(|loose| loose.line);
        sorted
    }

    fn line_of(&self, passage: &Passage) -> usize {
        self.layout.index_at(passage.span.start)
    }

    /// Returns the lines such as "Only after the review:" that stand right above a list of notes. Each item keeps them.
    fn lead_ins(&self) -> Vec<&Passage> {
        let leads_in = |passage: &&Passage| {
            let below = self.entries.get(
                self.entries
                    .partition_point(|entry| entry.span.start < passage.span.end),
            );
            passage.role == PassageRole::Text
                && passage.text.trim_end_matches('*').ends_with([':', '：'])
                && below.is_some_and(|entry| {
                    entry.shape == Shape::Item
                        && headings::meaning(&self.list_of(entry).title).is_some()
                        && self.text[passage.span.end..entry.span.start]
                            .trim()
                            .is_empty()
                })
        };
        self.passages.iter().filter(leads_in).collect()
    }

    /// Returns the lines such as "None — but see the port", which the reader takes for an empty section.
    fn qualified_denials(&self) -> Vec<Loose> {
        let mut found = Vec::new();
        for section in self
            .sections
            .iter()
            .filter(|section| section.kind.is_some())
        {
            for index in section.body.clone() {
                let line = self.layout.lines[index].content(&self.text);
                let words = &line[list_marker(line).unwrap_or(0)..];
                let goes_on = words.contains(['—', '–']) || words.contains(" - ");
                if goes_on
                    && headings::says_none(words)
                    && !headings::is_our_none(words)
                    && !line.starts_with(' ')
                {
                    found.push(self.loose(section, index + 1, decode(words)));
                }
            }
        }
        found
    }

    fn words_of(&self, passage: &Passage, line: usize) -> String {
        match &self.layout.lines[line].role {
            Role::Verbatim => passage.text.clone(),
            Role::Heading { title, .. } => decode(&self.text[title.clone()]),
            _ => decode(&passage.text),
        }
    }

    fn loose(&self, section: &Section, line: usize, text: String) -> Loose {
        let is_key_context =
            |section: &Section| section.meaning == Some(Meaning::Frame(KEY_CONTEXT));
        let above = self
            .lineage(section)
            .filter(|above| above.level > 0 && !above.is_title && !is_key_context(above));
        let mut titles: Vec<_> = above.map(|above| decode(&above.title)).collect();
        titles.reverse();
        Loose {
            heading: (!titles.is_empty()).then(|| titles.join(" / ")),
            text,
            kind: section.kind,
            is_in_key_context: self.lineage(section).any(is_key_context),
            line,
        }
    }
}

/// Tells a title such as "Session wrap-up" from one that names a topic.
fn is_any_wrap_ups_title(title: &str) -> bool {
    const GENERIC: [&str; 9] = [
        "wrap", "up", "wrapup", "session", "notes", "summary", "handoff", "handover", "the",
    ];
    Cues::of(title).words().all(|word| GENERIC.contains(&word))
}
