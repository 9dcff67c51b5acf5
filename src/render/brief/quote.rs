//! Quotes the author's own text under their headings, and names by heading and line what has no room.

use std::collections::HashSet;

use crate::document::{Excerpt, QuotedLine, Rank};
use crate::model::text::{count, one_line, shorten};

/// The room for naming what was left out.
pub const MAX_NAMES_CHARS: usize = 600;
const TITLE: &str = "\nIn the author's words:\n";
const TOP: &str = "  (top of the file)\n";
/// Stands where a section was cut.
const CUT: &str = "  […]\n";

/// The excerpts, and how many lines of each are shown. One that is shown at all has its headings above it.
pub struct Quote<'a> {
    excerpts: &'a [Excerpt],
    shown: Vec<Option<usize>>,
}

/// The indent keeps a line of the author's from passing for one of the brief's own.
fn spell(line: &QuotedLine) -> String {
    format!("  {}\n", line.text.replace('\n', "\n  "))
}

fn size(line: &QuotedLine) -> usize {
    spell(line).chars().count()
}

/// Lines of the file that are not shown.
struct Gap<'a> {
    excerpt: &'a Excerpt,
    first: usize,
    last: usize,
    /// The title of the last section in it, if that is another.
    until: Option<&'a str>,
}

impl Gap<'_> {
    fn name(&self) -> String {
        let quoted = |title: &str| match title {
            "" => "the top".to_owned(),
            _ => format!("\"{}\"", shorten(&one_line(title, 200), 40)),
        };
        let until = self
            .until
            .map(|title| format!(" to {}", quoted(title)))
            .unwrap_or_default();
        let lines = match self.last - self.first {
            0 => format!("line {}", self.first),
            _ => format!("lines {}-{}", self.first, self.last),
        };
        format!("{}{until} ({lines})", quoted(&self.excerpt.title))
    }
}

impl<'a> Quote<'a> {
    /// Shows everything.
    pub fn whole(excerpts: &'a [Excerpt]) -> Self {
        let shown = excerpts.iter().map(|excerpt| Some(excerpt.lines.len()));
        Self {
            excerpts,
            shown: shown.collect(),
        }
    }

    /// Returns the room in which `within` shows everything.
    pub fn room_for_all(excerpts: &'a [Excerpt]) -> usize {
        match Self::whole(excerpts).text().chars().count() {
            0 => 0,
            text => text + TOP.len() + excerpts.len() * CUT.len(),
        }
    }

    /// Shows what `room` characters hold. Each rank first gets a share, so that one long section hides no other.
    pub fn within(excerpts: &'a [Excerpt], room: usize) -> Self {
        let mut quote = Self {
            excerpts,
            shown: vec![None; excerpts.len()],
        };
        let mut left = room.saturating_sub(TITLE.len() + TOP.len());
        let mut headed = HashSet::new();
        let passes = [
            (Rank::Likeliest, room / 2, room),
            (Rank::Telling, room, room / 12),
            (Rank::Likeliest, room, room),
            (Rank::Telling, room, room),
            (Rank::Other, room, room),
            (Rank::Past, room, room),
        ];
        for (rank, for_all, for_each) in passes {
            let kept_back = left.saturating_sub(for_all);
            let mut indexes: Vec<_> = (0..excerpts.len())
                .filter(|index| excerpts[*index].rank == rank)
                .collect();
            // Several whole sections say more than the start of a long one.
            indexes.sort_by_key(|index| {
                rank == Rank::Other
                    && excerpts[*index].lines.iter().map(size).sum::<usize>() > room / 8
            });
            for index in indexes {
                left -= quote.extend(index, (left - kept_back).min(for_each), &mut headed);
            }
        }
        quote
    }

    /// Shows more lines of an excerpt, and returns the room that they take. `headed` holds the headings that are shown.
    fn extend(&mut self, index: usize, room: usize, headed: &mut HashSet<usize>) -> usize {
        let excerpt = &self.excerpts[index];
        let headings = excerpt
            .headings
            .iter()
            .filter(|heading| !headed.contains(&heading.number));
        let mut used = match self.shown[index] {
            Some(_) => 0,
            None => headings.map(size).sum::<usize>() + CUT.chars().count(),
        };
        let before = self.shown[index].unwrap_or(0);
        let mut lines = before;
        while let Some(line) = excerpt
            .lines
            .get(lines)
            .filter(|line| used + size(line) <= room)
        {
            used += size(line);
            lines += 1;
        }
        if used > room || lines == before && !excerpt.lines.is_empty() {
            return 0;
        }
        headed.extend(excerpt.headings.iter().map(|heading| heading.number));
        self.shown[index] = Some(lines);
        used
    }

    /// Returns the lines that are shown, each with its indent and its ending.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let mut above: &[QuotedLine] = &[];
        for (excerpt, shown) in self.excerpts.iter().zip(&self.shown) {
            let Some(shown) = *shown else { continue };
            let shared = excerpt
                .headings
                .iter()
                .zip(above)
                .take_while(|(one, other)| one.number == other.number);
            // Without a heading of its own, the top of the file would seem to go on from the section before it.
            if excerpt.headings.is_empty() && !above.is_empty() {
                lines.push(TOP.to_owned());
            }
            lines.extend(excerpt.headings[shared.count()..].iter().map(spell));
            lines.extend(excerpt.lines[..shown].iter().map(spell));
            if shown < excerpt.lines.len() {
                lines.push(CUT.to_owned());
            }
            above = &excerpt.headings;
        }
        lines
    }

    /// Returns the quote under its title.
    pub fn text(&self) -> String {
        match self.lines().concat() {
            text if text.is_empty() => text,
            text => format!("{TITLE}{text}"),
        }
    }

    /// Returns the gaps in the file's order. `joins` tells whether an excerpt goes on with the gap just before it.
    fn gaps(&self, joins: impl Fn(&Gap<'a>, &Excerpt) -> bool) -> Vec<Gap<'a>> {
        let start = |excerpt: &Excerpt| {
            excerpt
                .lines
                .first()
                .or(excerpt.headings.last())
                .map(|line| line.number)
        };
        let mut in_order: Vec<_> = self.excerpts.iter().zip(&self.shown).collect();
        in_order.sort_by_key(|(excerpt, _)| start(excerpt));
        let mut gaps: Vec<Gap<'a>> = Vec::new();
        let mut is_open = false;
        for (excerpt, shown) in in_order {
            let heading = excerpt.headings.last().filter(|_| shown.is_none());
            let mut missing = heading
                .into_iter()
                .chain(&excerpt.lines[shown.unwrap_or(0)..]);
            let Some(first) = missing.next() else {
                is_open = false;
                continue;
            };
            let last = missing.last().unwrap_or(first).number;
            match gaps.last_mut() {
                Some(gap) if is_open && shown.is_none() && joins(gap, excerpt) => {
                    gap.last = last;
                    if !is_inside(excerpt, gap.excerpt) {
                        gap.until = Some(&excerpt.title);
                    }
                }
                _ => gaps.push(Gap {
                    excerpt,
                    first: first.number,
                    last,
                    until: None,
                }),
            }
            is_open = true;
        }
        gaps
    }

    /// Names each section that is not shown whole, with its subsections.
    pub fn sections_left_out(&self) -> Vec<String> {
        self.gaps(|gap, excerpt| is_inside(excerpt, gap.excerpt))
            .iter()
            .map(Gap::name)
            .collect()
    }

    /// Names each stretch of sections that is not shown.
    pub fn runs_left_out(&self) -> Vec<String> {
        self.gaps(|_, _| true).iter().map(Gap::name).collect()
    }

    /// Counts the sections that are not shown whole, if there are any.
    pub fn count_left_out(&self) -> Option<String> {
        let gaps = self.sections_left_out().len();
        (gaps > 0).then(|| count(gaps, "section"))
    }
}

fn is_inside(excerpt: &Excerpt, other: &Excerpt) -> bool {
    let own = other.headings.last().map(|heading| heading.number);
    excerpt
        .headings
        .iter()
        .any(|heading| Some(heading.number) == own)
}
