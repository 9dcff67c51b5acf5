//! Reads `Label: value` lines.

use std::ops::Range;

use super::EntryReader;
use crate::document::entry::Shape;
use crate::document::headings::{self, Meaning};
use crate::document::outline::Section;
use crate::document::syntax::list_marker;
use crate::model::Kind;

impl EntryReader<'_> {
    /// Tells whether a paragraph opens with a label, such as `**Next:**`, that takes it out of its section.
    pub(super) fn is_labelled_anew(&self, section: &Section, index: usize) -> bool {
        let line = self.line(index);
        let Some((kind, value_at)) = self.labelled(index) else {
            return false;
        };
        matches!(kind, Kind::Next | Kind::Question | Kind::Blocker)
            && matches!(section.kind, None | Some(Kind::Done | Kind::Status))
            && section.meaning != Some(Meaning::Past)
            && line.starts_with("**")
            && value_at < line.len()
    }

    /// Reads `Label: value` lines above the first section.
    pub(super) fn labels(&mut self, piece: Range<usize>) {
        if let Some((kind, value_at)) = self.labelled(piece.start)
            && self.rewrapped(kind, &piece, value_at).is_some()
        {
            self.label(piece);
            return;
        }
        let starts_a_label = |index: &usize| {
            let line = self.line(*index);
            *index == piece.start || !line.starts_with("  ") && headings::label(line).is_some()
        };
        let starts: Vec<_> = piece
            .clone()
            .filter(starts_a_label)
            .chain([piece.end])
            .collect();
        for pair in starts.windows(2) {
            self.label(pair[0]..pair[1]);
        }
    }

    /// Returns the kind of note that a line's label names, and where its value starts.
    fn labelled(&self, index: usize) -> Option<(Kind, usize)> {
        let (label, value_at) = headings::label(self.line(index))?;
        // The colon is that of a later sentence.
        if label
            .split_once(". ")
            .is_some_and(|(before, _)| before.contains(' '))
        {
            return None;
        }
        match headings::meaning(label)? {
            Meaning::Notes(kind) => Some((kind, value_at)),
            _ => None,
        }
    }

    /// Reads one label, whose value follows it on its line or stands in a list below.
    fn label(&mut self, lines: Range<usize>) {
        let first = self.line(lines.start);
        let Some((kind, value_at)) = self.labelled(lines.start) else {
            self.passage(lines);
            return;
        };
        let below = lines.start + 1..lines.end;
        if value_at < first.len() {
            let end = below
                .clone()
                .find(|index| self.line(*index).trim() == ">")
                .unwrap_or(lines.end);
            self.note(kind, lines.start..end, value_at, Shape::Label);
            if end < lines.end {
                self.passage(end..lines.end);
            }
            return;
        }
        let items: Vec<_> = below
            .filter_map(|index| Some((index, list_marker(self.line(index))?)))
            .collect();
        if items.is_empty() {
            self.passage(lines);
            return;
        }
        let ends = items
            .iter()
            .skip(1)
            .map(|(start, _)| *start)
            .chain([lines.end]);
        for ((start, from), end) in items.iter().zip(ends) {
            self.note(kind, *start..end, *from, Shape::Item);
        }
    }
}
