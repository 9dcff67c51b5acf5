//! Cuts the brief's parts to a budget, and says what was left out.

use super::quote::{self, Quote};
use crate::document::Excerpt;
use crate::model::text::{count, shorten, some_of};
use crate::render::screen::Item;

/// One long note must not crowd out the others. Code and tables get twice the room.
pub const MAX_ITEM_CHARS: usize = 700;

/// What a part is worth where room is short.
#[derive(Clone, Copy, PartialEq)]
pub enum Worth {
    Instruction,
    History,
}

/// A title and what stands under it.
pub struct Part {
    pub title: String,
    /// A short title, for a terminal.
    pub label: String,
    pub items: Vec<Item>,
    pub worth: Worth,
}

/// Counts characters.
pub fn length(text: &str) -> usize {
    text.chars().count()
}

fn limit_of(item: &str) -> usize {
    if item.contains('\n') {
        2 * MAX_ITEM_CHARS
    } else {
        MAX_ITEM_CHARS
    }
}

/// How the parts divide the room.
#[derive(Clone, Copy, PartialEq)]
enum Sharing {
    FirstComeFirstServed,
    /// A long list leaves a third of what remains to the parts after it.
    LeaveRoom,
}

/// As much of the parts as fitted.
#[derive(Default)]
struct Filled {
    text: String,
    /// The title of each part with items left out, and how many.
    left_out: Vec<(String, usize)>,
    has_cut_items: bool,
}

impl Filled {
    /// Adds the parts of one worth, until the text has `room` characters.
    fn add(&mut self, parts: &[Part], worth: Worth, room: usize, sharing: Sharing) {
        let mut used = length(&self.text);
        let mut parts = parts.iter().filter(|part| part.worth == worth).peekable();
        while let Some(part) = parts.next() {
            let share = if sharing == Sharing::LeaveRoom && parts.peek().is_some() {
                used + room.saturating_sub(used) * 2 / 3
            } else {
                room
            };
            let mut shown = 0;
            for Item { text: item, .. } in &part.items {
                let mut line = format!("- {}\n", shorten(item, limit_of(item)));
                let mut limit = share;
                if shown == 0 {
                    line = format!("\n{}:\n{line}", part.title);
                    limit = room;
                }
                if used + length(&line) > limit {
                    break;
                }
                self.has_cut_items |= length(item) > limit_of(item);
                self.text.push_str(&line);
                used += length(&line);
                shown += 1;
            }
            if shown < part.items.len() {
                self.left_out
                    .push((part.title.clone(), part.items.len() - shown));
            }
        }
    }

    /// Says what was left out and where to find it, as exactly as `room` allows.
    fn closing(&self, quote: &Quote<'_>, place: &str, room: usize) -> String {
        let name = |(title, count): &(String, usize)| format!("{} ({count})", shorten(title, 30));
        let parts: Vec<_> = self.left_out.iter().map(name).collect();
        let items: usize = self.left_out.iter().map(|(_, count)| count).sum();
        let counted = Vec::from_iter((items > 0).then(|| count(items, "item")));
        let runs = quote.runs_left_out();
        let ways = [
            [quote.sections_left_out(), parts.clone()]
                .concat()
                .join(", "),
            [runs.clone(), parts].concat().join(", "),
            some_of(&[counted.clone(), runs.clone()].concat(), 4),
            [counted, Vec::from_iter(quote.count_left_out())]
                .concat()
                .join(" and "),
        ];
        let mut lines = ways.iter().map(|what| match what.as_str() {
            "" => format!("\nLeft out: the ends of long notes; {place}.\n"),
            _ => format!("\nLeft out: {what}; {place}.\n"),
        });
        let shortest = lines.next_back().unwrap_or_default();
        lines.find(|line| length(line) <= room).unwrap_or(shortest)
    }
}

/// Returns the opening and as much of the parts and the excerpts as `budget` characters hold. `place` says where the rest is.
pub fn within(
    opening: &str,
    parts: &[Part],
    excerpts: &[Excerpt],
    place: &str,
    budget: usize,
) -> String {
    let start = || Filled {
        text: opening.to_owned(),
        ..Filled::default()
    };
    let all_quoted = Quote::whole(excerpts).text();
    let mut whole = start();
    whole.add(
        parts,
        Worth::Instruction,
        budget,
        Sharing::FirstComeFirstServed,
    );
    whole.text.push_str(&all_quoted);
    whole.add(parts, Worth::History, budget, Sharing::FirstComeFirstServed);
    if whole.left_out.is_empty() && !whole.has_cut_items && length(&whole.text) <= budget {
        return whole.text;
    }

    let most_for_names = if length(&all_quoted) > budget / 2 {
        quote::MAX_NAMES_CHARS
    } else {
        220
    };
    let room = budget.saturating_sub(length(place) + (budget / 8).clamp(30, most_for_names));
    let for_the_quote = Quote::room_for_all(excerpts).min(room.saturating_sub(length(opening)) / 2);
    let mut filled = start();
    filled.add(
        parts,
        Worth::Instruction,
        room.saturating_sub(for_the_quote),
        Sharing::LeaveRoom,
    );
    let quote = Quote::within(excerpts, room.saturating_sub(length(&filled.text)));
    filled.text.push_str(&quote.text());
    // History gets only what everything else leaves.
    let has_cut = !filled.left_out.is_empty() || quote.count_left_out().is_some();
    filled.add(
        parts,
        Worth::History,
        if has_cut { 0 } else { room },
        Sharing::LeaveRoom,
    );
    let closing = filled.closing(&quote, place, budget.saturating_sub(length(&filled.text)));
    let text = shorten(&filled.text, budget.saturating_sub(length(&closing)));
    shorten(&(text + &closing), budget)
}
