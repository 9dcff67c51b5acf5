//! Collects the notes that are tied to some commits or cite some code, and orders them.

use std::collections::HashSet;

use anyhow::Result;

use super::cited::{Citing, Mention};
use super::code::{Change, Code};
use super::leads::{self, Lead};
use super::reason::{Link, Reason, session_of};
use super::withdrawals::{self, Withdrawals};
use super::work::Sought;
use crate::check::trailers;
use crate::facts::branches;
use crate::handoffs::sources::{self, Branch, Source, Wanted};
use crate::model::{Anchor, Kind, Lasting, Note, Record, Stamp};
use crate::workspace::Workspace;

/// A reason, with what puts it in its place.
pub struct Ranked {
    pub reason: Reason,
    /// The index of the change that it is tied to.
    pub change: usize,
    /// The commits of its branch between the note's writing and the change.
    distance: usize,
    is_inherited: bool,
    /// Its session made the commit, but it names only other files.
    is_about_other_code: bool,
}

struct Collector<'a> {
    workspace: &'a Workspace,
    citing: Option<Citing<'a>>,
    sought: Vec<Sought<'a>>,
    branches: Vec<Branch>,
    trunks: Vec<String>,
    leads: Vec<Lead>,
    withdrawals: Vec<Withdrawals>,
    found: Vec<Ranked>,
}

/// Returns the reasons behind the changes, and those that cite the code, the best evidence first.
pub fn gather(
    workspace: &Workspace,
    code: Option<&Code>,
    changes: &[Change],
    memory: &[Lasting],
) -> Result<Vec<Ranked>> {
    let project = workspace.project();
    let mut collector = Collector {
        workspace,
        citing: code.map(|code| Citing::new(project, code)),
        sought: changes
            .iter()
            .map(|change| Sought::new(project, change))
            .collect(),
        branches: sources::branches(workspace, Wanted::Everything)?,
        trunks: branches::trunk_names(project)?,
        leads: Vec::new(),
        withdrawals: Vec::new(),
        found: Vec::new(),
    };
    collector.leads = leads::find(
        workspace,
        &collector.branches,
        &collector.trunks,
        &collector.sought,
    )?;
    for branch in 0..collector.branches.len() {
        collector.read_notes(branch)?;
    }
    for lasting in memory {
        collector.read_memory(lasting)?;
    }
    for (index, change) in changes.iter().enumerate() {
        collector.read_message(index, change);
    }
    Ok(collector.in_order())
}

impl Collector<'_> {
    fn read_notes(&mut self, index: usize) -> Result<()> {
        let branch = &self.branches[index];
        let is_in_history = self.trunks.contains(&branch.name)
            || self.leads.iter().any(|lead| lead.branch == index);
        let may_cite = |source: &Source| {
            self.citing
                .as_ref()
                .is_some_and(|citing| citing.may_be_in(&source.text()))
        };
        if !is_in_history && !branch.sources.iter().any(may_cite) {
            return Ok(());
        }
        for source in &branch.sources {
            // `list` shows a copy that cannot be read.
            let Ok(Some(copy)) = source.read(self.workspace) else {
                continue;
            };
            let withdrawals = Withdrawals::of(&copy, &source.record()?, is_in_history);
            let anchors = copy.state.as_ref().map_or(&[][..], |state| &state.anchors);
            for note in copy
                .document
                .notes()
                .filter(|note| Kind::REASONS.contains(&note.kind))
            {
                let Some(mut ranked) = self.weigh(note, anchors) else {
                    continue;
                };
                ranked.is_inherited = !withdrawals.owns(note);
                if ranked.reason.branch.is_none() && !branch.is_detached {
                    ranked.reason.branch = Some(branch.name.clone());
                }
                self.found.push(ranked);
            }
            self.withdrawals.push(withdrawals);
        }
        Ok(())
    }

    fn read_memory(
        &mut self,
        Lasting {
            path,
            note,
            is_a_record,
            ..
        }: &Lasting,
    ) -> Result<()> {
        let anchors = match &self.citing {
            Some(citing) => citing.anchors_of_memory(path, note)?,
            None => Vec::new(),
        };
        let mut ranked = self.weigh(note, &anchors);
        let is_unclaimed = |change: &usize| self.leads.iter().all(|lead| lead.change != *change);
        // Records often arrive in bulk, with code that they are not about.
        if ranked.is_none()
            && !is_a_record
            && let Some(change) = (0..self.sought.len())
                .filter(is_unclaimed)
                .find(|change| self.sought[*change].adds(path))
        {
            ranked = Some(self.of_change(note.clone(), Link::Squash, change));
        }
        if let Some(mut ranked) = ranked {
            ranked.reason.memory = Some(path.clone());
            self.found.push(ranked);
        }
        Ok(())
    }

    fn read_message(&mut self, index: usize, Change { commit, .. }: &Change) {
        let by_author = |note: Note| {
            let written = Stamp {
                author: Some(commit.author.clone()),
                at: Some(commit.authored),
            };
            Note {
                record: Some(Record::new(note.id(), written)),
                ..note
            }
        };
        let mut notes = trailers::notes(&commit.message);
        notes.retain(|note| Kind::REASONS.contains(&note.kind));
        // A squash's message lists its commits, which is no reason.
        let is_new = |reason: &String| {
            !reason.starts_with("* ")
                && !reason.starts_with("commit ")
                && notes.iter().all(|note| note.why.as_ref() != Some(reason))
        };
        if let Some(reason) = trailers::reason(&commit.message).filter(is_new) {
            let note = Note {
                why: Some(reason),
                ..Note::new(Kind::Done, commit.subject())
            };
            self.found
                .push(self.of_change(by_author(note), Link::CommitMessage, index));
        }
        for note in notes {
            self.found
                .push(self.of_change(by_author(note), Link::InCommit, index));
        }
    }

    fn of_change(&self, note: Note, link: Link, index: usize) -> Ranked {
        let change = self.sought[index].change;
        let lead = self.leads.iter().find(|lead| lead.change == index);
        let reason = Reason {
            note,
            link,
            commit: Some(change.commit.id.clone()),
            was_squashed: lead.is_some_and(|lead| lead.maker.was_squashed),
            branch: lead.and_then(|lead| self.name_of(lead)),
            memory: None,
            is_outdated: Some(change.is_outdated),
        };
        Ranked {
            reason,
            change: index,
            distance: 0,
            is_inherited: false,
            is_about_other_code: false,
        }
    }

    fn name_of(&self, lead: &Lead) -> Option<String> {
        let branch = &self.branches[lead.branch];
        (!branch.is_detached).then(|| branch.name.clone())
    }

    /// Returns what ties a note to the code, if anything does.
    fn weigh(&self, note: &Note, anchors: &[Anchor]) -> Option<Ranked> {
        let mention = self
            .citing
            .as_ref()
            .and_then(|citing| citing.mention_in(note, anchors));
        let of_session = self
            .leads
            .iter()
            .filter(|lead| Some(lead.maker.session) == session_of(note));
        let Some(lead) = of_session.min_by_key(|lead| lead.change) else {
            return mention.map(|mention| only_cited(note, mention));
        };
        let link = match mention {
            Some(Mention {
                is_of_the_line: true,
                ..
            }) => Link::CitesLine,
            _ if lead.is_contested => Link::SameChange,
            Some(_) => Link::SessionAndFile,
            None if lead.maker.is_certain => Link::Session,
            None => Link::Squash,
        };
        let mut ranked = self.of_change(note.clone(), link, lead.change);
        ranked.reason.branch = self.name_of(lead);
        ranked.distance = distance(note, lead);
        ranked.is_about_other_code = link == Link::Session
            && self
                .citing
                .as_ref()
                .is_some_and(|citing| citing.names_only_others(note));
        Some(ranked)
    }

    fn in_order(mut self) -> Vec<Ranked> {
        let is_withdrawn = withdrawals::test(&self.withdrawals);
        self.found
            .retain(|ranked| !is_withdrawn(&ranked.reason.note));
        self.found.sort_by_key(|ranked| {
            let reason = &ranked.reason;
            let link = if ranked.is_about_other_code {
                Link::Squash
            } else {
                reason.link
            };
            let kind = Kind::REASONS
                .iter()
                .position(|kind| *kind == reason.note.kind);
            let newest_first = std::cmp::Reverse(reason.note.last_changed());
            (
                link,
                ranked.change,
                ranked.distance,
                kind,
                reason.memory.is_none(),
                newest_first,
                ranked.is_inherited,
            )
        });
        let mut seen = HashSet::new();
        self.found.retain(|Ranked { reason, .. }| {
            let ids = [reason.note.id(), reason.note.id_by_words()];
            let is_new = ids.iter().all(|id| !seen.contains(id));
            seen.extend(ids);
            is_new
        });
        self.found
    }
}

fn only_cited(note: &Note, mention: Mention) -> Ranked {
    let reason = Reason {
        link: if mention.is_of_the_line {
            Link::CitesLine
        } else {
            Link::CitesFile
        },
        is_outdated: mention.is_outdated,
        ..Reason::citing(note.clone())
    };
    Ranked {
        reason,
        change: 0,
        distance: 0,
        is_inherited: false,
        is_about_other_code: false,
    }
}

/// A note written just before a commit is as near to it as one written just after.
fn distance(note: &Note, lead: &Lead) -> usize {
    let Some(written_at) = note
        .record
        .as_ref()
        .and_then(|record| record.commit.as_ref())
    else {
        return lead.maker.position;
    };
    let commits_before = lead
        .commits
        .iter()
        .position(|commit| commit.id.as_str().starts_with(written_at))
        .map_or(0, |index| index + 1);
    let position = lead.maker.position;
    commits_before
        .abs_diff(position)
        .min(commits_before.abs_diff(position + 1))
}
