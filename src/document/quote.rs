//! The text that the tool did not write or file, section by section, for quoting as it stands.

use std::collections::HashSet;

use super::blocks::NO_LINT;
use super::cues;
use super::entry::Passage;
use super::headings::Meaning;
use super::inline::decode;
use super::lead::is_about_the_status;
use super::lines::Role;
use super::outline::Section;
use super::parsed::Document;
use super::syntax::{cells, is_table_rule};
use crate::model::Kind;

/// Which excerpts get the room first. It never changes what one is called, and only the first changes their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Part of the section that most likely says what to do next.
    Likeliest,
    /// The top of the file, or under a heading that speaks of steps, the status, questions or blockers.
    Telling,
    Other,
    /// Finished work and earlier sessions.
    Past,
}

/// A line of the file, without Markdown's escapes.
#[derive(Clone)]
pub struct QuotedLine {
    /// Counted from 1.
    pub number: usize,
    pub text: String,
}

/// What stands under one heading, up to the next of any level. It has a heading or a line, or both.
pub struct Excerpt {
    pub title: String,
    /// Its own heading and those that it stands under, the outermost first.
    pub headings: Vec<QuotedLine>,
    pub lines: Vec<QuotedLine>,
    pub rank: Rank,
}

impl Document {
    /// Returns all typed text but the filed notes: the likeliest section first, and the rest in the author's order.
    pub fn excerpts(&self) -> Vec<Excerpt> {
        let filed: HashSet<_> = self
            .filed()
            .flat_map(|entry| self.lines_of(entry))
            .collect();
        let plain: HashSet<_> = self
            .filed_plain_notes()
            .map(|item| item.span.start)
            .collect();
        let spans = self
            .passages
            .iter()
            .map(|passage| &passage.span)
            .filter(|span| !plain.contains(&span.start));
        let in_passages: HashSet<_> = spans
            .flat_map(|span| self.layout.index_at(span.start)..self.layout.index_at(span.end))
            .collect();
        let unfiled = self
            .entries
            .iter()
            .filter(|entry| !filed.contains(&entry.line));
        let with_unfiled_notes: HashSet<_> = unfiled.map(|entry| entry.section).collect();
        let likeliest = match self.first_step_entry() {
            Some(step) if !filed.contains(&step.line) => Some(self.list_of(step)),
            _ => self.likeliest_for_steps().or(self.likeliest_for_status()),
        };
        let has_our_layout = !self.is_hand_written();

        let mut excerpts = Vec::new();
        for (index, section) in self.sections.iter().enumerate() {
            let is_framework = section.has_our_heading()
                || matches!(section.meaning, Some(Meaning::Frame(_)))
                || has_our_layout && section.is_title;
            // There, what is neither a note nor a passage is the tool's own: a table's header, or its "None".
            let is_ours = is_framework && !with_unfiled_notes.contains(&index);
            let body = section
                .body
                .clone()
                .filter(|index| !filed.contains(&(index + 1)));
            let body = body.filter(|index| !is_ours || in_passages.contains(index));
            let lines: Vec<_> = body.filter_map(|index| self.quoted(index)).collect();
            let speaks_by_its_heading = section.level > 0
                && !section.follows_a_tag
                && !is_ours
                && !filed.contains(&(section.heading + 1));
            if lines.is_empty() && !speaks_by_its_heading {
                continue;
            }
            let headed = self.lineage(section).filter(|above| {
                above.level > 0 && (!above.is_title || above.heading == section.heading && !is_ours)
            });
            let mut headings: Vec<_> = headed
                .filter_map(|above| self.quoted(above.heading))
                .collect();
            headings.reverse();
            excerpts.push(Excerpt {
                title: decode(&section.title),
                headings,
                lines,
                rank: self.rank(section, likeliest),
            });
        }
        excerpts.sort_by_key(|excerpt| excerpt.rank != Rank::Likeliest);
        excerpts
    }

    /// Returns the items under Key Context that need no quoting: single lines, in the tool's own layout.
    pub fn filed_plain_notes(&self) -> impl Iterator<Item = &Passage> {
        let has_our_layout = !self.is_hand_written();
        self.plain_notes()
            .filter(move |item| has_our_layout && !item.text.contains('\n'))
    }

    fn rank(&self, section: &Section, likeliest: Option<&Section>) -> Rank {
        if section.meaning == Some(Meaning::Past) {
            return Rank::Past;
        }
        // Everything stands under the title, and is no part of what is said there.
        let mut lineage = self
            .lineage(section)
            .filter(|above| !above.is_title || std::ptr::eq(*above, section));
        if lineage.any(|above| likeliest.is_some_and(|likeliest| std::ptr::eq(above, likeliest))) {
            return Rank::Likeliest;
        }
        let is_telling = |above: &Section| {
            matches!(
                above.kind,
                Some(Kind::Next | Kind::Question | Kind::Blocker)
            ) || is_about_the_status(above)
                || above.step_weight() > 0
                || !above.is_title && cues::may_tell_the_status(&above.title)
        };
        if section.kind == Some(Kind::Done) {
            Rank::Past
        } else if section.level == 0 || section.is_title || self.lineage(section).any(is_telling) {
            Rank::Telling
        } else {
            Rank::Other
        }
    }

    /// Returns a line, unless it has no words. A table loses its padding.
    fn quoted(&self, index: usize) -> Option<QuotedLine> {
        let line = &self.layout.lines[index];
        let content = line.content(&self.text).trim_end();
        let text = match line.role {
            Role::Verbatim => content.to_owned(),
            _ if !line.role.is_typed()
                || content == NO_LINT.trim_end()
                || is_table_rule(content) =>
            {
                return None;
            }
            Role::Inert
                if !content.contains(char::is_alphanumeric) || content.starts_with("</") =>
            {
                return None;
            }
            _ if content.starts_with('|') => {
                let cells: Vec<_> = cells(content)
                    .into_iter()
                    .map(|cell| decode(&content[cell]))
                    .collect();
                format!("| {} |", cells.join(" | "))
            }
            _ => decode(content),
        };
        (!text.is_empty()).then_some(QuotedLine {
            number: index + 1,
            text,
        })
    }
}
