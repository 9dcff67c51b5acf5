//! Cuts the brief's parts to a budget, and says what was left out.

use crate::model::text::{count, shorten, some_of};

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
    /// Each with its own bullet, if it has one.
    pub items: Vec<String>,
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
struct Filled {
    text: String,
    /// The title of each part with items left out, and how many.
    left_out: Vec<(String, usize)>,
    has_cut_items: bool,
}

fn fill(opening: &str, parts: &[Part], room: usize, sharing: Sharing) -> Filled {
    let mut filled = Filled {
        text: opening.to_owned(),
        left_out: Vec::new(),
        has_cut_items: false,
    };
    let mut used = length(opening);
    let mut has_cut_instructions = false;
    for (index, part) in parts.iter().enumerate() {
        // History gets only what the instructions leave.
        let is_last = parts
            .get(index + 1)
            .is_none_or(|next| next.worth != part.worth);
        if part.worth == Worth::History && has_cut_instructions {
            filled.left_out.push((part.title.clone(), part.items.len()));
            continue;
        }
        let share = if sharing == Sharing::LeaveRoom && !is_last {
            used + room.saturating_sub(used) * 2 / 3
        } else {
            room
        };
        let mut shown = 0;
        for item in &part.items {
            let mut line = format!("{}\n", shorten(item, limit_of(item)));
            let mut limit = share;
            if shown == 0 {
                line = format!("\n{}:\n{line}", part.title);
                limit = room;
            }
            if used + length(&line) > limit {
                break;
            }
            filled.has_cut_items |= length(item) > limit_of(item);
            filled.text.push_str(&line);
            used += length(&line);
            shown += 1;
        }
        if shown < part.items.len() {
            has_cut_instructions |= part.worth == Worth::Instruction;
            filled
                .left_out
                .push((part.title.clone(), part.items.len() - shown));
        }
    }
    filled
}

/// Says what was left out and where to find it: by part if that fits the budget, or else as a count.
fn closing(filled: &Filled, place: &str, budget: usize) -> String {
    let names: Vec<_> = filled
        .left_out
        .iter()
        .map(|(title, count)| format!("{} ({count})", shorten(title, 30)))
        .collect();
    let what = if names.is_empty() {
        "the ends of long notes".to_owned()
    } else {
        some_of(&names, 5)
    };
    let detailed = format!("\nLeft out: {what}; {place}.\n");
    if length(&filled.text) + length(&detailed) <= budget {
        return detailed;
    }
    let items = filled.left_out.iter().map(|(_, count)| count).sum();
    format!("\nLeft out: {}; {place}.\n", count(items, "item"))
}

/// Returns the opening and as much of the parts as `budget` characters hold. `place` says where the rest is.
pub fn within(opening: &str, parts: &[Part], place: &str, budget: usize) -> String {
    let whole = fill(opening, parts, budget, Sharing::FirstComeFirstServed);
    if whole.left_out.is_empty() && !whole.has_cut_items && length(&whole.text) <= budget {
        return whole.text;
    }
    let for_the_closing = length(place) + (budget / 8).clamp(30, 220);
    let filled = fill(
        opening,
        parts,
        budget.saturating_sub(for_the_closing),
        Sharing::LeaveRoom,
    );
    let closing = closing(&filled, place, budget);
    let text = shorten(&filled.text, budget.saturating_sub(length(&closing)));
    shorten(&(text + &closing), budget)
}
