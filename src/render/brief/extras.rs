//! What the brief says beside the handoff itself.

use std::collections::HashMap;

use crate::model::{InHand, Measurement, Note, Snapshot, Time};

/// Lasting memory and earlier reasons as lines for the brief, the most relevant first.
#[derive(Default)]
pub struct Recalled {
    pub corrections: Vec<String>,
    pub reasons: Vec<String>,
    /// The lasting notes and decision records that are no corrections.
    pub lasting: usize,
}

impl Recalled {
    /// Tells whether there is nothing of either.
    pub fn is_empty(&self) -> bool {
        self.corrections.is_empty() && self.reasons.is_empty() && self.lasting == 0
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
    /// A line for each new answer to one of this user's questions.
    pub answers: Vec<String>,
    /// With no notes here, a line for each branch that was last worked on.
    pub recent: Vec<String>,
    /// Says how old the copy of the team's notes is, where they are synced.
    pub fetched: Option<String>,
    /// A line for each request and answer of a coding agent that is newer than the notes.
    pub quoted: Vec<String>,
    pub memory: Recalled,
    /// `None` if the handoff's branch is not checked out, so that the facts are those that it stored.
    pub in_hand: Option<InHand>,
    pub last_session: Option<LastSession>,
    /// Set where the file on disk lacks the fresh blocks: for each typed line, its number there.
    pub lines_on_disk: Option<HashMap<usize, usize>>,
    pub has_remote: bool,
    pub now: Time,
}

/// The session that was finalized before this one began.
pub struct LastSession {
    pub at: Time,
    pub snapshot: Snapshot,
    /// What it finished, which has left the file since.
    pub done: Vec<Note>,
}
