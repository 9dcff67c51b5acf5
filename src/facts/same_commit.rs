//! The one test of whether a commit is another's work: the same, rebased, copied, squashed, amended or split.

use std::collections::{HashMap, HashSet};

use super::{Project, added_lines, patches};
use crate::git::Repo;
use crate::model::{Commit, Key, PatchId, WorkCommit};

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

/// Returns those of the `replaced` commits whose work a new one carries on, as after an amend, a split or a squash:
/// most of the lines that the smaller of the two adds are also in the other.
pub fn carried_on<'a>(
    project: Project<'_>,
    commit: &Commit,
    replaced: &[&'a WorkCommit],
) -> Vec<&'a WorkCommit> {
    // Git may have collected a commit, and a partial clone may lack its files.
    let lines_of = |commit: &Commit| Some(added_lines::of_commit(project, commit).ok()?.keys.set());
    let Some(new) = replaced.first().and_then(|_| lines_of(commit)) else {
        return Vec::new();
    };
    let shares_most = |recorded: &&WorkCommit| {
        let old = project.repo.commit(&recorded.id).ok().flatten();
        old.and_then(|old| lines_of(&old))
            .is_some_and(|old| 2 * old.intersection(&new).count() > old.len().min(new.len()))
    };
    replaced.iter().copied().filter(shares_most).collect()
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
