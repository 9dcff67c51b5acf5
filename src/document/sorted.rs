//! Sorts a text that is to be added to a handoff into notes and the rest, so that every word has one place.

use super::cues::Cues;
use super::entry::{Passage, PassageRole, Shape};
use super::headings::{self, KEY_CONTEXT, Meaning};
use super::inline::decode;
use super::lines::Role;
use super::outline::Section;
use super::parsed::Document;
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
    line: usize,
}

impl Document {
    /// Sorts the text. Nothing is filed under a kind that its heading only suggests.
    pub fn sorted(&self) -> Sorted {
        let mut sorted = Sorted {
            notes: Vec::new(),
            loose: Vec::new(),
        };
        for entry in &self.entries {
            let section = self.list_of(entry);
            match entry.shape {
                Shape::Title if is_any_wrap_ups_title(&entry.note.text) => {}
                Shape::Title | Shape::Label => sorted.notes.push(entry.note.clone()),
                _ if section.is_title
                    || section.level == 0
                    || headings::meaning(&section.title).is_some() =>
                {
                    sorted.notes.push(entry.note.clone())
                }
                _ => sorted.loose.push(self.loose(
                    section,
                    entry.line,
                    decode(self.source_of(entry)),
                )),
            }
        }
        for passage in &self.passages {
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
                sorted.notes.retain(|note| note.kind != Kind::Topic);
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
