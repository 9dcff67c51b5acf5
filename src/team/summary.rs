//! The little of a branch's handoff that a list of many keeps.

use std::collections::HashSet;

use crate::handoffs::homes::Homes;
use crate::handoffs::sources::Branch;
use crate::handoffs::{Combined, HandoffCopy};
use crate::model::text::one_line;
use crate::model::{CheckRun, Closings, Key, Kind, Note, Record, WorkCommit};
use crate::workspace::Workspace;

/// Of each kind, so that one large handoff costs a list of many no more than its share.
const MAX_OPEN: usize = 200;
const MAX_CHARS: usize = 500;

/// The little of a handoff that a list of many keeps.
#[derive(Default)]
pub struct BranchSummary {
    pub author: Option<String>,
    /// Seconds since the epoch.
    pub updated: Option<i64>,
    pub status: Option<String>,
    pub next: Option<String>,
    pub next_is_inherited: bool,
    /// The questions and steps that no copy has closed.
    pub open: Vec<Note>,
    pub closings: Closings,
    /// Oldest first.
    pub commits: Vec<WorkCommit>,
    /// The sessions of this branch, as against those whose notes it inherited.
    pub sessions: HashSet<Key>,
    pub has_notes: bool,
    pub checks: Vec<CheckRun>,
    /// Why a copy could not be read.
    pub problem: Option<String>,
}

impl BranchSummary {
    /// Reads a branch's handoff.
    pub fn at(workspace: &Workspace, branch: &Branch, homes: &Homes<'_>) -> Self {
        let Combined {
            copy,
            closings,
            commits,
            sessions,
            problem,
            ..
        } = branch.combined(workspace);
        let mut summary = Self {
            closings,
            commits,
            sessions,
            problem: problem.map(|error| one_line(&error.to_string(), MAX_CHARS)),
            ..Self::default()
        };
        if let Some(mut copy) = copy {
            homes.remove_settled(&mut copy.document);
            summary.take_notes_of(&copy);
        }
        summary
    }

    fn take_notes_of(&mut self, copy: &HandoffCopy) {
        let document = &copy.document;
        for kind in [Kind::Question, Kind::Next] {
            self.open
                .extend(document.open(kind).take(MAX_OPEN).map(shortened));
        }
        let status = document.status().found().map(|lead| lead.note);
        let state = copy.state.as_ref();
        let sender = state.and_then(|state| state.received.as_ref());
        // Whoever answers a question has not taken the work over.
        let by_status = status.as_ref().and_then(|status| status.written().author);
        let by_session = state.and_then(|state| state.session.author.clone());
        let author = by_status
            .or(by_session)
            .or(sender.map(|sender| sender.author.clone()));
        self.author = author.map(|name| one_line(&name, 60));
        let written = copy.written_at().or(sender.map(|sender| sender.at));
        self.updated = copy.last_changed().or(written.map(|at| at.timestamp()));
        self.status = status.map(|status| one_line(&status.text, MAX_CHARS));
        let step = document.first_step().found();
        self.next = step
            .as_ref()
            .map(|step| one_line(&step.note.text, MAX_CHARS));
        self.next_is_inherited = step.is_some_and(|step| step.note.home().is_some());
        self.has_notes = !document.is_blank();
        self.checks = state.map(|state| state.checks.clone()).unwrap_or_default();
    }

    /// Returns the open questions.
    pub fn questions(&self) -> impl Iterator<Item = &Note> {
        self.open.iter().filter(|note| note.kind == Kind::Question)
    }

    /// Tells whether a note was written on this branch.
    pub fn is_home_of(&self, note: &Note) -> bool {
        let session = note.record.as_ref().and_then(|record| record.session);
        session.is_some_and(|session| self.sessions.contains(&session))
    }
}

fn shortened(note: &Note) -> Note {
    let short = |text: &String| one_line(text, MAX_CHARS);
    Note {
        number: note.number,
        options: note.options.iter().take(20).map(short).collect(),
        impact: note.impact.as_ref().map(short),
        to: note.to.as_ref().map(short),
        // With no record, its id rests on all its words.
        record: Some(
            note.record
                .clone()
                .unwrap_or_else(|| Record::new(note.id(), note.written())),
        ),
        ..Note::new(note.kind, short(&note.text))
    }
}
