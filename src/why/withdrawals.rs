//! A note that was dropped or deleted is no reason, also where a copy of it lives on.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::reason::session_of;
use crate::handoffs::HandoffCopy;
use crate::model::{BranchRecord, Ending, Id, Key, Note};

/// The notes that one copy of a handoff has withdrawn.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Withdrawals {
    ids: Vec<Id>,
    /// The branch's own. Work in flight speaks only for the notes of those.
    sessions: HashSet<Key>,
    /// The branch is part of the history in question, and so speaks for every note.
    pub is_in_history: bool,
}

impl Withdrawals {
    /// Reads a copy, and the record beside it.
    pub fn of(copy: &HandoffCopy, record: &BranchRecord, is_in_history: bool) -> Self {
        let mut sessions: HashSet<_> = record
            .commits
            .iter()
            .filter_map(|commit| commit.session)
            .collect();
        sessions.extend(copy.state.as_ref().map(|state| state.session.key()));
        let recent = copy.state.iter().flat_map(|state| state.closings.all());
        let closings = record.closings.all().iter().chain(recent);
        let withdrawn =
            closings.filter(|closing| matches!(closing.ending, Ending::Dropped | Ending::Deleted));
        Self {
            ids: withdrawn.map(|closing| closing.id).collect(),
            sessions,
            is_in_history,
        }
    }

    /// Tells whether a note was written in one of the branch's sessions.
    pub fn owns(&self, note: &Note) -> bool {
        session_of(note).is_some_and(|session| self.sessions.contains(&session))
    }
}

/// Returns the test of whether any of them has withdrawn a note.
pub fn test<'a>(all: impl IntoIterator<Item = &'a Withdrawals>) -> impl Fn(&Note) -> bool {
    let mut by_id: HashMap<Id, Vec<&Withdrawals>> = HashMap::new();
    for withdrawals in all {
        for id in &withdrawals.ids {
            by_id.entry(*id).or_default().push(withdrawals);
        }
    }
    move |note| {
        note.ids()
            .filter_map(|id| by_id.get(&id))
            .flatten()
            .any(|by| by.is_in_history || by.owns(note))
    }
}
