//! Finds the sessions whose recorded work a commit is, also after a rebase or a squash merge.

use std::cell::OnceCell;
use std::collections::HashSet;

use anyhow::Result;

use super::code::Change;
use crate::document::inline::literal;
use crate::facts::same_commit::{self, Likeness};
use crate::facts::{Project, added_lines};
use crate::handoffs::HandoffCopy;
use crate::model::text::one_line;
use crate::model::{AddedLines, BranchRecord, Key, RepoPath, WorkCommit};

/// Fewer lines in common could be chance.
const MIN_SHARED_LINES: usize = 5;

/// A session that made a change.
#[derive(Clone, Copy)]
pub struct Maker {
    pub session: Key,
    /// The index of its commit in the branch's record.
    pub position: usize,
    /// The commit in history is a squash or a copy of the recorded work.
    pub was_squashed: bool,
    /// Not if a squash holds several sessions that cannot be told apart.
    pub is_certain: bool,
    /// Only a change of a few lines is the same, which someone else may have made too.
    pub could_be_chance: bool,
}

/// A commit, with what it is known by.
pub struct Sought<'a> {
    project: Project<'a>,
    pub change: &'a Change,
    origin: Key,
    likeness: Likeness,
    /// The files that it adds.
    added: Vec<RepoPath>,
    lines: OnceCell<HashSet<Key>>,
}

impl<'a> Sought<'a> {
    /// Reads the commit's changes. In a partial clone they may not be there.
    pub fn new(project: Project<'a>, change: &'a Change) -> Self {
        let commit = &change.commit;
        let mut deltas = Vec::new();
        // No branch's work is a first commit, which may be very large.
        if !commit.parents.is_empty() {
            deltas = project.repo.changes_of(commit).unwrap_or_default();
        }
        deltas.retain(|delta| delta.old.is_none());
        Self {
            project,
            change,
            origin: commit.origin(),
            likeness: Likeness::of(project.repo, commit),
            added: deltas.into_iter().map(|delta| delta.path).collect(),
            lines: OnceCell::new(),
        }
    }

    /// Tells whether the commit brought this file.
    pub fn adds(&self, path: &RepoPath) -> bool {
        self.added.contains(path)
    }

    /// Returns the sessions of one branch that made it.
    pub fn makers_in(&self, record: &BranchRecord) -> Result<Vec<Maker>> {
        let commits = &record.commits;
        let likeness = &self.likeness;
        let makers = |is_it: &dyn Fn(&WorkCommit) -> bool| {
            let mut makers = Vec::from_iter(
                (0..commits.len())
                    .filter(|at| is_it(&commits[*at]))
                    .filter_map(|at| self.maker_at(commits, at)),
            );
            let mut sessions = HashSet::new();
            makers.retain(|maker| sessions.insert(maker.session));
            makers
        };
        let mut found = makers(&|commit| likeness.is(commit) && likeness.copies(commit));
        if found.is_empty() {
            found = makers(&|commit| likeness.copies(commit));
        }
        // A squash of several commits may keep the first one's author, date and subject.
        if found.is_empty()
            && let Some(last) = commits.iter().position(|commit| likeness.squashes(commit))
            && commits[..last]
                .iter()
                .any(|commit| commit.origin != self.origin)
        {
            return self.makers_of_squash(&commits[..=last], record);
        }
        if found.is_empty() {
            found = makers(&|commit| likeness.is(commit));
        }
        if !found.is_empty() {
            return self.narrowed(found, record);
        }
        if self.is_edited_squash_of(record)? {
            let mut makers = self.makers_of_squash(commits, record)?;
            // Any other line was written by whoever merged.
            makers.retain(|maker| maker.is_certain);
            return Ok(makers);
        }
        Ok(Vec::new())
    }

    /// A commit that took the place of other sessions' commits is their work only in the lines that those had.
    fn narrowed(&self, mut makers: Vec<Maker>, record: &BranchRecord) -> Result<Vec<Maker>> {
        if makers.len() < 2 {
            return Ok(makers);
        }
        let asked = match self.change.lines.split_first() {
            Some((line, _)) if self.change.is_one_line => std::slice::from_ref(line),
            _ => &self.change.lines,
        };
        let origin = record.commits[makers[0].position].origin;
        let carried =
            same_commit::carried_lines(self.project, origin, &record.commits, &record.lines)?;
        let is_carried = |key: &Key| carried.iter().any(|lines| lines.keys.contains(*key));
        makers.retain(|maker| {
            match carried
                .iter()
                .find(|lines| lines.session == Some(maker.session))
            {
                Some(lines) => asked.iter().any(|key| lines.keys.contains(*key)),
                None => !asked.iter().all(is_carried),
            }
        });
        Ok(makers)
    }

    fn maker_at(&self, commits: &[WorkCommit], position: usize) -> Option<Maker> {
        let commit = &commits[position];
        let is_same = self.likeness.is(commit);
        Some(Maker {
            session: commit.session?,
            position,
            was_squashed: !is_same,
            is_certain: true,
            could_be_chance: !is_same
                && !self.likeness.quotes(commit)
                && self.own_lines().len() < MIN_SHARED_LINES,
        })
    }

    /// A conflict or a last correction changes a squash's patch id, and leaves most of its lines.
    fn is_edited_squash_of(&self, record: &BranchRecord) -> Result<bool> {
        // The default branch is never squashed, and a branch may hold this very commit as someone else's.
        let commits = &record.commits;
        if commits.iter().all(|commit| commit.whole.is_none())
            || commits.iter().any(|commit| commit.origin == self.origin)
        {
            return Ok(false);
        }
        let is_quoted = commits.iter().any(|commit| self.likeness.quotes(commit));
        let recorded = if is_quoted {
            &self.lines_of(commits, record)?
        } else {
            &record.lines
        };
        let has_line = |lines: &AddedLines| {
            self.change
                .lines
                .iter()
                .any(|key| lines.keys.contains(*key))
        };
        if !recorded.iter().any(has_line) {
            return Ok(false);
        }
        let recorded: HashSet<_> = recorded
            .iter()
            .flat_map(|lines| &lines.keys.0)
            .copied()
            .collect();
        let own = self.own_lines();
        let shared = own.intersection(&recorded).count();
        if is_quoted {
            return Ok(2 * shared >= own.len().max(1));
        }
        Ok(shared >= MIN_SHARED_LINES && 3 * shared >= 2 * own.len().max(recorded.len()))
    }

    fn own_lines(&self) -> &HashSet<Key> {
        self.lines.get_or_init(|| {
            let lines = added_lines::of_commit(self.project, &self.change.commit);
            lines.map(|lines| lines.keys.set()).unwrap_or_default()
        })
    }

    fn lines_of(&self, commits: &[WorkCommit], record: &BranchRecord) -> Result<Vec<AddedLines>> {
        added_lines::of_commits(self.project, commits, &record.lines)
    }

    /// Tells the sessions of a squash apart by the lines that each added.
    fn makers_of_squash(
        &self,
        commits: &[WorkCommit],
        record: &BranchRecord,
    ) -> Result<Vec<Maker>> {
        let recorded = self.lines_of(commits, record)?;
        let mut all = Vec::new();
        let mut writers = Vec::new();
        for (position, commit) in commits.iter().enumerate() {
            let Some(session) = commit.session else {
                continue;
            };
            let maker = Maker {
                session,
                position,
                was_squashed: true,
                is_certain: true,
                could_be_chance: false,
            };
            all.push(Maker {
                is_certain: false,
                ..maker
            });
            let Some(lines) = recorded.iter().find(|lines| lines.origin == commit.origin) else {
                continue;
            };
            let keys = lines.keys.set();
            let written: Vec<_> = self
                .change
                .lines
                .iter()
                .map(|key| keys.contains(key))
                .collect();
            if written.contains(&true) {
                writers.push((written, maker));
            }
        }
        if self.change.is_one_line {
            // Several may have added a line such as `}`. Then the nearest neighbours decide, and then the later commit.
            writers.retain(|(written, _)| written[0]);
            writers.sort_by(|(one, _), (other, _)| one.cmp(other));
            writers.drain(..writers.len().saturating_sub(1));
        }
        if writers.is_empty() {
            return Ok(all);
        }
        Ok(writers.into_iter().map(|(_, maker)| maker).collect())
    }

    /// Tells whether a committed handoff may name the commit, before it is parsed.
    pub fn may_be_named_in(&self, text: &str) -> bool {
        let commit = &self.change.commit;
        text.contains(&format!("`{}` ", commit.id.short())) || text.contains(&self.listed_subject())
    }

    fn listed_subject(&self) -> String {
        format!(
            "` {}",
            literal(&one_line(self.change.commit.subject(), 120))
        )
    }

    /// Returns the session of a committed handoff, if it lists the commit or a squash brought the two together.
    pub fn maker_by_committed(&self, path: &RepoPath, copy: &HandoffCopy) -> Option<Maker> {
        let commit = &self.change.commit;
        let state = copy.state.as_ref()?;
        let text = copy.document.text();
        let subject = self.listed_subject();
        // A rebase keeps a commit's subject, author and date.
        let during = state.session.started.timestamp()..=state.finalized.as_ref()?.at.timestamp();
        let is_rebased = text.contains(&subject)
            && state
                .session
                .email
                .as_ref()
                .is_some_and(|email| email.eq_ignore_ascii_case(&commit.email))
            && during.contains(&commit.authored);
        let is_listed = is_rebased || text.contains(&format!("`{}{subject}", commit.id.short()));
        (is_listed || self.adds(path)).then(|| Maker {
            session: state.session.key(),
            position: 0,
            was_squashed: !is_listed,
            is_certain: is_listed,
            could_be_chance: false,
        })
    }
}
