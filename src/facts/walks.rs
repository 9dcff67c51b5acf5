//! Walks through history that a hook takes up where the one before it stopped.

use std::borrow::Cow;

use anyhow::Result;

use super::cache::Answers;
use super::project::Project;
use crate::model::{Commit, Id, ObjectId};
use crate::secrets;

/// Commits looked at in one walk, so that a hook's cost has a bound.
pub const MAX_WALK: usize = 1000;

/// Returns the cache, if a commit's id is all that its history depends on.
fn answers(project: Project<'_>) -> Option<&Answers> {
    project
        .answers()
        .filter(|_| project.repo.shallow_edges().is_empty())
}

/// Returns the walk from `tip`, if that stands directly on a commit from which `earlier` has the whole walk.
fn continued(mut earlier: Vec<Commit>, tip: Commit) -> Option<Vec<Commit>> {
    let [parent] = &tip.parents[..] else {
        return None;
    };
    let was_cut = earlier.len() == MAX_WALK;
    // An amend or a reset has taken the commits above it away.
    let at = earlier.iter().position(|commit| commit.id == *parent)?;
    if earlier[..at].iter().any(Commit::is_merge) {
        return None;
    }
    earlier.splice(..at, [tip]);
    earlier.truncate(MAX_WALK);
    (!was_cut || earlier.len() == MAX_WALK).then_some(earlier)
}

/// Git keeps a message with a secret only until it is amended and collected, so one that seems to hold one is not copied.
fn may_be_kept(commit: &Commit) -> bool {
    matches!(secrets::mask_generated(&commit.message), Cow::Borrowed(_))
}

/// Returns up to `MAX_WALK` commits that `tip` reaches and `hidden` do not, newest first.
pub fn commits(project: Project<'_>, tip: &ObjectId, hidden: &[ObjectId]) -> Result<Vec<Commit>> {
    let repo = project.repo;
    let Some(Answers { walks, .. }) = answers(project) else {
        return repo.commits(tip, hidden, MAX_WALK);
    };
    let key = Id::of(String::from_iter(hidden.iter().map(ObjectId::as_str)));
    let earlier = walks.get(key).unwrap_or_default();
    if earlier.first().is_some_and(|newest| newest.id == *tip) {
        return Ok(earlier);
    }
    let newest = repo.commit(tip)?.filter(may_be_kept);
    if let Some(commits) = newest.and_then(|newest| continued(earlier, newest)) {
        walks.put(key, commits.clone());
        return Ok(commits);
    }
    let commits = repo.commits(tip, hidden, MAX_WALK)?;
    if commits.iter().all(may_be_kept) {
        walks.put(key, commits.clone());
    }
    Ok(commits)
}

/// Counts the commits that only `tip` has, and those that only `base` has.
pub fn ahead_behind(project: Project<'_>, tip: &ObjectId, base: &ObjectId) -> Result<[usize; 2]> {
    let repo = project.repo;
    let Some(Answers { distances, .. }) = answers(project) else {
        return repo.ahead_behind(tip, base);
    };
    let key = |commit: &ObjectId| Id::of([commit.as_str(), base.as_str()].concat());
    if let Some(distance) = distances.get(key(tip)) {
        return Ok(distance);
    }
    let parents = repo.commit(tip)?.map(|commit| commit.parents);
    let parent = parents.as_deref().and_then(|parents| match parents {
        [parent] => Some(parent),
        _ => None,
    });
    let [ahead, behind] = match parent.and_then(|parent| distances.get(key(parent))) {
        // `base` lacks the parent, and so it lacks the commit too.
        Some([ahead, behind]) if ahead > 0 => [ahead + 1, behind],
        _ => repo.ahead_behind(tip, base)?,
    };
    distances.put(key(tip), [ahead, behind]);
    // An amend starts from there.
    if let Some(parent) = parent.filter(|_| ahead > 1) {
        distances.put(key(parent), [ahead - 1, behind]);
    }
    Ok([ahead, behind])
}
