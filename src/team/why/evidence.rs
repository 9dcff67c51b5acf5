//! Collects the notes that are tied to some commits or cite some code, and orders them.

use std::collections::HashSet;

use anyhow::Result;

use super::cited::{Citing, Mention};
use super::code::{Change, Code};
use super::work::{Maker, Sought};
use super::{Link, Reason};
use crate::check::trailers;
use crate::facts::branches;
use crate::model::{
    Anchor, Closures, Ending, Key, Kind, Lasting, Note, Record, RepoPath, Stamp, WorkCommit,
};
use crate::session::Workspace;
use crate::session::sources::{self, Branch, Reach, Source};

/// The kinds of note that say why, in the order in which equals are shown.
const KINDS: [Kind; 8] = [
    Kind::Decision,
    Kind::Failed,
    Kind::Gotcha,
    Kind::Requirement,
    Kind::Correction,
    Kind::Convention,
    Kind::Preference,
    Kind::Assumption,
];

/// A session of one branch that made one of the changes.
struct Lead {
    /// Indexes of the branch and the change.
    branch: usize,
    change: usize,
    maker: Maker,
    /// The branch's recorded commits.
    commits: Vec<WorkCommit>,
}

struct Ranked {
    reason: Reason,
    change: usize,
    /// The commits of its branch between the note's writing and the change.
    distance: usize,
    is_inherited: bool,
}

struct Collector<'a> {
    workspace: &'a Workspace,
    citing: Option<Citing<'a>>,
    sought: Vec<Sought<'a>>,
    branches: Vec<Branch>,
    trunks: Vec<String>,
    leads: Vec<Lead>,
    closures: Closures,
    found: Vec<Ranked>,
}

/// Returns the reasons behind the changes, and those that cite the code, the best evidence first.
pub fn gather(
    workspace: &Workspace,
    code: Option<&Code>,
    changes: &[Change],
    memory: &[Lasting],
) -> Result<Vec<Reason>> {
    let project = workspace.project();
    let mut collector = Collector {
        workspace,
        citing: code.map(|code| Citing::new(project, code)),
        sought: changes
            .iter()
            .map(|change| Sought::new(project, change))
            .collect(),
        branches: sources::branches(workspace, Reach::Everything)?,
        trunks: branches::trunk_names(project)?,
        leads: Vec::new(),
        closures: Closures::default(),
        found: Vec::new(),
    };
    for branch in 0..collector.branches.len() {
        collector.find_leads(branch)?;
    }
    collector.keep_best_leads();
    for branch in 0..collector.branches.len() {
        collector.read_notes(branch)?;
    }
    for lasting in memory {
        collector.read_memory(lasting);
    }
    for (index, change) in changes.iter().enumerate() {
        collector.read_message(index, change);
    }
    Ok(collector.in_order())
}

fn text_of(source: &Source) -> String {
    String::from_utf8_lossy(&source.bytes()).into_owned()
}

impl Collector<'_> {
    fn find_leads(&mut self, branch: usize) -> Result<()> {
        for source in &self.branches[branch].sources {
            let record = source.record()?;
            for (change, sought) in self.sought.iter().enumerate() {
                let mut makers = sought.makers_in(&record)?;
                if let Source::Committed { path, .. } = source
                    && let path = RepoPath::new(path)
                    && (sought.adds(&path) || sought.may_be_named_in(&text_of(source)))
                    && let Ok(Some(copy)) = source.read(self.workspace)
                {
                    makers.extend(sought.maker_by_committed(&path, &copy));
                }
                makers.dedup_by_key(|maker| maker.session);
                let lead = |maker| Lead {
                    branch,
                    change,
                    maker,
                    commits: record.commits.clone(),
                };
                self.leads.extend(makers.into_iter().map(lead));
            }
        }
        Ok(())
    }

    fn is_trunk(&self, branch: usize) -> bool {
        self.trunks.contains(&self.branches[branch].name)
    }

    /// Whoever merges a branch makes a commit on the default branch, and has not written the code.
    fn keep_best_leads(&mut self) {
        let rank = |lead: &Lead| (!self.is_trunk(lead.branch), lead.maker.is_certain);
        let mut best = vec![(false, false); self.sought.len()];
        for lead in &self.leads {
            best[lead.change] = best[lead.change].max(rank(lead));
        }
        let is_best: Vec<_> = self
            .leads
            .iter()
            .map(|lead| rank(lead) == best[lead.change])
            .collect();
        let mut is_best = is_best.into_iter();
        self.leads.retain(|_| is_best.next().unwrap_or_default());
    }

    fn read_notes(&mut self, index: usize) -> Result<()> {
        let branch = &self.branches[index];
        // The default branch may have withdrawn a note that others have inherited.
        let is_wanted = self.is_trunk(index)
            || self.leads.iter().any(|lead| lead.branch == index)
            || self.citing.as_ref().is_some_and(|citing| {
                branch
                    .sources
                    .iter()
                    .any(|source| citing.may_be_in(&text_of(source)))
            });
        if !is_wanted {
            return Ok(());
        }
        for source in &branch.sources {
            // `list` shows a copy that cannot be read.
            let Ok(Some(copy)) = source.read(self.workspace) else {
                continue;
            };
            let record = source.record()?;
            let mut sessions: HashSet<_> = record
                .commits
                .iter()
                .filter_map(|commit| commit.session)
                .collect();
            sessions.extend(copy.state.as_ref().map(|state| state.session.key()));
            self.closures.include(&sources::closures_of(&copy, record));
            let anchors = copy.state.as_ref().map_or(&[][..], |state| &state.anchors);
            for note in copy
                .document
                .notes()
                .filter(|note| KINDS.contains(&note.kind))
            {
                let Some(mut ranked) = self.weigh(note, anchors) else {
                    continue;
                };
                ranked.is_inherited =
                    session_of(note).is_none_or(|session| !sessions.contains(&session));
                if ranked.reason.branch.is_none() && !branch.is_detached {
                    ranked.reason.branch = Some(branch.name.clone());
                }
                self.found.push(ranked);
            }
        }
        Ok(())
    }

    fn read_memory(&mut self, Lasting { path, note }: &Lasting) {
        let mut ranked = self.weigh(note, &[]);
        let is_unclaimed = |change: &usize| self.leads.iter().all(|lead| lead.change != *change);
        if ranked.is_none()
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
        notes.retain(|note| KINDS.contains(&note.kind));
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
            Some(_) => Link::SessionAndFile,
            None if lead.maker.is_certain => Link::Session,
            None => Link::Squash,
        };
        let mut ranked = self.of_change(note.clone(), link, lead.change);
        ranked.reason.branch = self.name_of(lead);
        ranked.distance = distance(note, lead);
        Some(ranked)
    }

    fn in_order(mut self) -> Vec<Reason> {
        // A note that was withdrawn is no reason, also where a commit's trailer still says it.
        let mut withdrawn = self.closures.all().to_vec();
        withdrawn.retain(|closure| matches!(closure.ending, Ending::Dropped | Ending::Deleted));
        let withdrawn = Closures::from_iter(withdrawn);
        self.found
            .retain(|ranked| !ranked.reason.note.is_closed_in(&withdrawn));
        self.found.sort_by_key(
            |Ranked {
                 reason,
                 change,
                 distance,
                 is_inherited,
             }| {
                let kind = KINDS.iter().position(|kind| *kind == reason.note.kind);
                let newest_first = std::cmp::Reverse(reason.note.last_changed());
                (
                    reason.link,
                    *change,
                    *distance,
                    kind,
                    reason.memory.is_none(),
                    newest_first,
                    *is_inherited,
                )
            },
        );
        let mut seen = HashSet::new();
        let mut reasons: Vec<_> = self.found.into_iter().map(|ranked| ranked.reason).collect();
        reasons.retain(|reason| {
            let ids = [reason.note.id(), reason.note.id_by_words()];
            let is_new = ids.iter().all(|id| !seen.contains(id));
            seen.extend(ids);
            is_new
        });
        reasons
    }
}

fn session_of(note: &Note) -> Option<Key> {
    note.record.as_ref()?.session
}

fn only_cited(note: &Note, mention: Mention) -> Ranked {
    let reason = Reason {
        note: note.clone(),
        link: if mention.is_of_the_line {
            Link::CitesLine
        } else {
            Link::CitesFile
        },
        commit: None,
        was_squashed: false,
        branch: None,
        memory: None,
        is_outdated: mention.is_outdated,
    };
    Ranked {
        reason,
        change: 0,
        distance: 0,
        is_inherited: false,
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
