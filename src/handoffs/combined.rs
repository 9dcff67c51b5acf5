//! The one answer to "what is the handoff of this branch": all its copies, merged by id.

use std::collections::HashSet;

use anyhow::{Result, bail};

use super::copy::HandoffCopy;
use super::sources::{Branch, Fetched, Source};
use crate::document::{Document, Merge, Side};
use crate::model::{Closings, Key, Kind, WorkCommit};
use crate::workspace::Workspace;

/// A branch's handoff, as far as this clone knows it.
///
/// A note is open here if any copy has it and no copy has closed it. Its number is the one in this clone's own copy,
/// or the one that a pull would give it. The status, the blocks and the state are those of the copy that was changed
/// last. It is only ever read: nothing is stored by making one.
#[derive(Default)]
pub struct Combined {
    /// `None` if no copy could be read.
    pub copy: Option<HandoffCopy>,
    /// Every closing that any copy knows of.
    pub closings: Closings,
    /// Oldest first.
    pub commits: Vec<WorkCommit>,
    /// The sessions of this branch, as against those whose notes it inherited.
    pub sessions: HashSet<Key>,
    /// A fetched copy that this clone has not merged into its own.
    pub news: Option<Fetched>,
    /// Why a copy could not be read.
    pub problem: Option<anyhow::Error>,
}

impl Branch {
    /// Reads and merges its copies. Of the committed ones, only the newest still speaks.
    pub fn combined(&self, workspace: &Workspace) -> Combined {
        let ages = self.sources.iter().filter_map(Source::age);
        let newest = ages.reduce(|one, other| {
            if other.is_after(&workspace.repo, one) {
                other
            } else {
                one
            }
        });
        let mut combined = Combined::default();
        for source in &self.sources {
            if source.age().is_none_or(|age| Some(age) == newest)
                && let Err(error) = combined.add(workspace, self, source)
            {
                combined.problem = Some(error);
            }
        }
        if self.sources.len() > 1
            && let Some(copy) = &mut combined.copy
        {
            let is_closed =
                |note: &crate::model::Note| note.is_open() && note.is_closed_in(&combined.closings);
            copy.document
                .remove(|entry| is_closed(&entry.note), workspace.settings.language);
        }
        combined
    }
}

impl Combined {
    /// Returns the merged copy. One that could not be read is an error only if there is no other.
    pub fn into_copy(self) -> Result<Option<HandoffCopy>> {
        match (self.copy, self.problem) {
            (None, Some(problem)) => Err(problem),
            (copy, _) => Ok(copy),
        }
    }

    fn add(&mut self, workspace: &Workspace, branch: &Branch, source: &Source) -> Result<()> {
        let mut base = None;
        if let Source::Fetched(fetched) = source {
            if let Err(cause) = &fetched.listing.cached {
                bail!(cause.clone());
            }
            if let Some(dir) = branch.dir() {
                if fetched.is_merged_into(workspace, dir)? {
                    return Ok(());
                }
                base = fetched
                    .shared_with(workspace, dir)?
                    .map(|shared| Document::parse(shared.text));
            }
            self.news = Some((**fetched).clone());
        }
        let Some(mut theirs) = source.read(workspace)? else {
            return Ok(());
        };
        let record = source.record()?;
        self.sessions
            .extend(record.commits.iter().filter_map(|commit| commit.session));
        if record.commits.len() > self.commits.len() {
            self.commits = record.commits;
        }
        let mut their_closings = record.closings;
        if let Some(state) = &mut theirs.state {
            self.sessions.insert(state.session.key());
            their_closings.include(&state.closings);
            if let Source::Fetched(fetched) = source {
                state.received = fetched.cached().map(|cached| cached.sender.clone());
            }
        }
        self.copy = Some(match self.copy.take() {
            Some(ours) if theirs.document.is_blank() => ours,
            Some(ours) if !ours.document.is_blank() => merge(
                workspace,
                [(ours, &self.closings), (theirs, &their_closings)],
                base,
            ),
            _ => theirs,
        });
        self.closings.include(&their_closings);
        Ok(())
    }
}

fn merge(
    workspace: &Workspace,
    sides: [(HandoffCopy, &Closings); 2],
    base: Option<Document>,
) -> HandoffCopy {
    let language = workspace.settings.language;
    let [(ours, our_closings), (mut theirs, their_closings)] = sides;
    let has_replaced_status = ours
        .document
        .of(Kind::Status)
        .any(|status| status.is_closed_in(their_closings));
    let they_lead = has_replaced_status || theirs.last_changed() > ours.last_changed();
    // Nothing records that a passage was deleted, so without a base only the later copy's count.
    if base.is_none() && !they_lead {
        theirs.document.remove_passages(|_| true);
    }
    let mut counters = ours
        .state
        .as_ref()
        .map(|state| state.counters.clone())
        .unwrap_or_default();
    let mut document = Merge {
        base: &base.unwrap_or_else(|| Document::parse("")),
        ours: Side {
            document: &ours.document,
            closings: our_closings,
        },
        theirs: Side {
            document: &theirs.document,
            closings: their_closings,
        },
        language,
    }
    .run(&mut counters);
    let lead = if they_lead { &theirs } else { &ours };
    // Two wordings become a note to settle only when a pull stores them.
    let written = &ours.document.ids() | &theirs.document.ids();
    document.remove(
        |entry| entry.note.kind == Kind::Conflict && !written.contains(&entry.note.id()),
        language,
    );
    for kind in [Kind::Topic, Kind::Status] {
        if let Some(note) = lead.document.of(kind).next()
            && document
                .of(kind)
                .next()
                .is_none_or(|held| !held.has_words_of(note))
        {
            document.set(note, |_| true, language);
        }
    }
    document.fill_blocks(&lead.document.block_bodies());
    let mut state = lead.state.clone();
    if let Some(state) = &mut state {
        state.raise_counters(counters);
        // A comment that cannot be written leaves the one that was there, which only `show` prints.
        let _ = document.set_state(state);
    }
    HandoffCopy {
        document,
        state,
        encoding: ours.encoding,
    }
}
