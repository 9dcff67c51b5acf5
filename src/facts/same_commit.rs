//! Whether a commit is another's work: the same, rebased, copied, squashed, amended or split.

use std::collections::{HashMap, HashSet};

use super::patches;
use super::{Project, added_lines};
use crate::git::Repo;
use crate::model::{AddedLines, Keys};
use crate::model::{Commit, Key, PatchId, WorkCommit};
use anyhow::Result;
use std::collections::BTreeSet;

/// What a commit is known by, to be compared with those that a branch has recorded.
pub struct Likeness {
    entry: WorkCommit,
    /// Each line of its message, as a subject would stand there.
    quoted: HashSet<Key>,
}

/// Forges list a squash's subjects after `*`, and add the request's number to a lone one.
fn as_subject(line: &str) -> &str {
    let line = line.trim().trim_start_matches(['*', '-']).trim_start();
    match line.rsplit_once(" (") {
        Some((subject, number)) if number.starts_with(['#', '!']) => subject,
        _ => line,
    }
}

impl Likeness {
    /// Reads the commit's changes. In a partial clone they may not be there.
    pub fn of(repo: &Repo, commit: &Commit) -> Self {
        // No branch's work is a first commit, which may be very large.
        let patch = (!commit.parents.is_empty()).then(|| patches::of_commit(repo, commit).ok());
        let lines = commit.message.lines();
        Self {
            entry: WorkCommit {
                patch: patch.flatten().filter(|patch| !patch.is_empty()),
                ..WorkCommit::new(commit)
            },
            quoted: lines
                .flat_map(|line| [line.trim(), as_subject(line)])
                .map(Key::of)
                .collect(),
        }
    }

    /// Tells whether it is that commit, or a rebased or amended one with its author, date and subject.
    pub fn is(&self, recorded: &WorkCommit) -> bool {
        recorded.id == self.entry.id
            || recorded.origin == self.entry.origin && recorded.subject == self.entry.subject
    }

    /// Tells whether it makes just the changes of that commit.
    pub fn copies(&self, recorded: &WorkCommit) -> bool {
        self.changes_as(recorded.patch)
    }

    /// Tells whether it makes just the changes of that commit's branch, up to there.
    pub fn squashes(&self, recorded: &WorkCommit) -> bool {
        self.changes_as(recorded.whole)
    }

    /// Tells whether its message has that commit's subject.
    pub fn quotes(&self, recorded: &WorkCommit) -> bool {
        self.quoted.contains(&recorded.subject)
    }

    /// Tells whether it holds that commit's work in any of these ways. A subject of its own is no sign of that.
    pub fn holds(&self, recorded: &WorkCommit) -> bool {
        let lists_it = self.quotes(recorded) && recorded.subject != self.entry.subject;
        self.is(recorded) || self.copies(recorded) || self.squashes(recorded) || lists_it
    }

    fn changes_as(&self, patch: Option<PatchId>) -> bool {
        patch.is_some() && patch == self.entry.patch
    }
}

/// Tells whether a commit with these added lines carries on the work of one with those, as after an amend, a split or a
/// squash. Over two thirds of the smaller one's must be in the other.
pub fn carries_on(new: &HashSet<Key>, old: &HashSet<Key>) -> bool {
    3 * old.intersection(new).count() > 2 * old.len().min(new.len())
}

/// Drops the commits that are a rebased or reworded copy of a replaced one. An amend of the content is new work.
pub fn drop_rewrites(commits: &mut Vec<Commit>, replaced: &[Commit]) {
    let by_origin: HashMap<_, _> = replaced.iter().map(|old| (old.origin(), old)).collect();
    let by_tree: HashMap<_, _> = replaced
        .iter()
        .map(|old| ((&old.tree, old.authored), old))
        .collect();
    commits.retain(|new| {
        let original = by_tree
            .get(&(&new.tree, new.authored))
            .or(by_origin.get(&new.origin()));
        original.is_none_or(|old| old.parents == new.parents && old.tree != new.tree)
    });
}

/// Returns, for each earlier session of a commit that has several, the lines that it carried on from that session's.
/// They come from `known`, or else from the replaced commits if this clone has those.
pub fn carried_lines(
    project: Project<'_>,
    origin: Key,
    commits: &[WorkCommit],
    known: &[AddedLines],
) -> Result<Vec<AddedLines>> {
    let mut carried = known.to_vec();
    carried.retain(|lines| lines.origin == origin && lines.session.is_some());
    let (own, others): (Vec<_>, Vec<_>) = commits
        .iter()
        .cloned()
        .partition(|commit| commit.origin == origin);
    let sessions: BTreeSet<_> = own.iter().filter_map(|commit| commit.session).collect();
    if !carried.is_empty() || sessions.len() < 2 {
        return Ok(carried);
    }
    let Some(new) = added_lines::of_commits(project, &own, known)?.pop() else {
        return Ok(carried);
    };
    let new = new.keys.set();
    for session in sessions.into_iter().map(Some) {
        let its = Vec::from_iter(
            others
                .iter()
                .filter(|commit| commit.session == session)
                .cloned(),
        );
        let mut keys = Keys::default();
        for old in added_lines::of_commits(project, &its, known)? {
            if carries_on(&new, &old.keys.set()) {
                keys.add(old.keys.0.into_iter().filter(|key| new.contains(key)));
            }
        }
        if !keys.is_empty() {
            carried.push(AddedLines {
                origin,
                keys,
                session,
            });
        }
    }
    Ok(carried)
}
