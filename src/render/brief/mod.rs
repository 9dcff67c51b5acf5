//! What the next session reads first, cut to a budget. It is plain text, with backticks around names.

mod fit;
mod opening;
mod parts;
mod work;

pub use opening::lead_line;

use super::view::View;
use crate::model::{InHand, Measurement, Time};

/// Lasting memory as lines for the brief, the most relevant first.
#[derive(Default)]
pub struct Recalled {
    pub corrections: Vec<String>,
    pub others: Vec<String>,
}

impl Recalled {
    /// Tells whether there is no lasting memory.
    pub fn is_empty(&self) -> bool {
        self.corrections.is_empty() && self.others.is_empty()
    }
}

/// What the brief says beside the handoff itself.
pub struct Extras {
    pub measurement: Measurement,
    /// What the reader must know before trusting the notes.
    pub warnings: Vec<String>,
    /// A line for each merged or deleted branch with open steps or decisions.
    pub stranded: Vec<String>,
    /// A line for each question of another branch that waits for this user.
    pub addressed: Vec<String>,
    /// A line for each request and answer of a coding agent that is newer than the notes.
    pub quoted: Vec<String>,
    pub memory: Recalled,
    /// `None` if the handoff's branch is not checked out, so that the facts are those that it stored.
    pub in_hand: Option<InHand>,
    pub has_remote: bool,
    pub now: Time,
}

/// Returns a brief of at most `budget` characters, most important part first.
pub fn brief(view: &View<'_>, extras: &Extras, budget: usize) -> String {
    let mut place = format!("see {}", view.where_the_rest_is());
    if !extras.memory.is_empty() {
        place.push_str(" and `git handoff search`");
    }
    fit::within(
        &opening::opening(view, extras, budget),
        &parts::all(view, extras, budget),
        &place,
        budget,
    )
}
