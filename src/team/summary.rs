//! What the copies of one branch's handoff say together.

use std::collections::HashSet;

use anyhow::{Result, bail};

use crate::handoffs::HandoffCopy;
use crate::handoffs::sources::{self, Branch, Source};
use crate::model::text::one_line;
use crate::model::{Closings, Id, Key, Kind, Note, Record, WorkCommit};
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
    /// The questions and steps that no copy has closed.
    pub open: Vec<Note>,
    pub closings: Closings,
    /// Oldest first.
    pub commits: Vec<WorkCommit>,
    /// The sessions of this branch, as against those whose notes it inherited.
    pub sessions: HashSet<Key>,
    pub has_notes: bool,
    /// Why a copy could not be read.
    pub problem: Option<String>,
}

impl BranchSummary {
    /// Reads a branch's copies. Of the committed ones, only the newest still speaks.
    pub fn at(workspace: &Workspace, branch: &Branch) -> Self {
        let date_of = |source: &Source| source.committed().map(|(_, date)| date);
        let newest_committed = branch.sources.iter().filter_map(date_of).max();
        let mut summary = Self::default();
        for source in &branch.sources {
            if date_of(source).is_some_and(|date| Some(date) != newest_committed) {
                continue;
            }
            if let Err(error) = summary.add(workspace, source) {
                summary.problem = Some(one_line(&error.to_string(), MAX_CHARS));
            }
        }
        let mut seen: HashSet<Id> = HashSet::new();
        let closings = &summary.closings;
        summary.open.retain(|note| {
            let is_new = note.ids().all(|id| !seen.contains(&id));
            seen.extend(note.ids());
            is_new && !note.is_closed_in(closings)
        });
        summary
    }

    fn add(&mut self, workspace: &Workspace, source: &Source) -> Result<()> {
        if let Source::Fetched(fetched) = source
            && let Err(cause) = &fetched.listing.cached
        {
            bail!(cause.clone());
        }
        let Some(copy) = source.read(workspace)? else {
            return Ok(());
        };
        let mut record = source.record()?;
        let commits = std::mem::take(&mut record.commits);
        self.sessions
            .extend(commits.iter().filter_map(|commit| commit.session));
        self.sessions
            .extend(copy.state.as_ref().map(|state| state.session.key()));
        self.closings.include(&sources::closings_of(&copy, record));
        for kind in [Kind::Question, Kind::Next] {
            self.open
                .extend(copy.document.open(kind).take(MAX_OPEN).map(shortened));
        }
        if commits.len() > self.commits.len() {
            self.commits = commits;
        }
        if !self.has_notes || copy.last_changed() > self.updated {
            self.take_lead_of(&copy, source);
        }
        Ok(())
    }

    fn take_lead_of(&mut self, copy: &HandoffCopy, source: &Source) {
        let document = &copy.document;
        let status = document.status().found().map(|lead| lead.note);
        let state = copy.state.as_ref();
        let sender = match source {
            Source::Fetched(fetched) => fetched.cached().map(|cached| &cached.sender),
            _ => None,
        };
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
        self.next = document
            .first_step()
            .found()
            .map(|step| one_line(&step.note.text, MAX_CHARS));
        self.has_notes = !document.is_blank();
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
