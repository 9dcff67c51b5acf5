//! Records which commits are a branch's own work, as they are made or first seen.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::identity::Identity;
use super::options::HeadCommit;
use crate::facts::added_lines;
use crate::facts::branches::{self, Base};
use crate::facts::forks::Survey;
use crate::facts::history::{Extent, MAX_WALK};
use crate::facts::same_commit;
use crate::facts::{Project, authors, patches};
use crate::model::{Commit, Key, ObjectId, Operation, WorkCommit};
use crate::session::draft::HandoffMut;
use crate::store::{BranchDir, Work};

/// Of the commits that are first seen in one run, only the newest get a patch id, so that a hook's cost has a bound.
const MAX_PATCHED: usize = 100;
/// Commits of a detached HEAD that are remembered.
const MAX_LOOSE: usize = 200;

/// Replaced commits that are remembered, and the commits after them that are compared with those.
const MAX_REPLACED: usize = 20;

/// What the branch folder is to record.
pub struct News {
    work: Work,
    /// Oldest first.
    commits: Vec<WorkCommit>,
    /// Those of the session at hand. Which session that is, is known only once it has had its chance to roll.
    of_this_session: HashSet<ObjectId>,
}

impl News {
    /// Writes it down.
    pub fn record(&self, dir: &BranchDir, session: Key) -> Result<()> {
        let mut commits = self.commits.clone();
        for commit in &mut commits {
            if self.of_this_session.contains(&commit.id) {
                commit.session.get_or_insert(session);
            }
        }
        commits.dedup();
        dir.set_work(&self.work, &commits)
    }
}

/// Sets the draft's extent and forks. Returns what the branch folder does not know yet.
pub fn follow(
    draft: &mut HandoffMut<'_>,
    identity: &Identity,
    head_commit: HeadCommit,
) -> Result<Option<News>> {
    let Some(head) = draft.head.commit.clone() else {
        return Ok(None);
    };
    let project = draft.project();
    let known = identity.dir.work();
    let follower = Follower {
        draft,
        identity,
        project,
        head: &head,
        head_commit,
        known: &known,
        lines: RefCell::default(),
    };
    let mut extent = Extent::to(Some(&head));
    let news = match &identity.info.branch {
        Some(branch) if draft.head.branch.is_none() => {
            follower.detached_from(branch, &mut extent)?
        }
        branch => follower.on(branch.as_deref())?,
    };
    if news.work.tip.is_some() {
        draft.state.session.forks.clone_from(&news.work.forks);
    }
    draft.extent = extent;
    Ok((news.work != known || !news.commits.is_empty()).then_some(news))
}

struct Follower<'a> {
    draft: &'a HandoffMut<'a>,
    identity: &'a Identity,
    project: Project<'a>,
    head: &'a ObjectId,
    head_commit: HeadCommit,
    known: &'a Work,
    /// The added lines of the commits that have been compared.
    lines: RefCell<HashMap<ObjectId, HashSet<Key>>>,
}

fn basis_of(base: &Base) -> Key {
    let tips: Vec<_> = base.tips.iter().map(ObjectId::as_str).collect();
    Key::of(format!("{} {}", base.is_configured, tips.join(" ")))
}

impl Follower<'_> {
    fn on(&self, branch: Option<&str>) -> Result<News> {
        let base = branches::base_of(self.project, branch)?;
        let mut work = Work {
            tip: Some(self.head.clone()),
            basis: basis_of(&base),
            ..self.known.clone()
        };
        if work == *self.known {
            return self.news(work, Vec::new(), &[]);
        }
        // The usual commit needs no look at other branches.
        if self.head_commit == HeadCommit::JustMade
            && work.basis == self.known.basis
            && let Some(commit) = self.project.repo.commit(self.head)?
            && self.known.tip.is_some()
            && commit.parents == self.known.tip.as_slice()
        {
            let mut news = self.news(work, vec![commit], &[])?;
            let patch = news.commits.last().and_then(|new| new.patch);
            let whole = self
                .known
                .whole
                .zip(patch)
                .map(|(whole, patch)| whole.plus(patch));
            news.work.whole = whole;
            news.commits.iter_mut().for_each(|new| new.whole = whole);
            return Ok(news);
        }

        let recorded = self.identity.dir.commits()?;
        self.note_replaced(&recorded, &mut work)?;
        let commits = if base.tips.is_empty() {
            work = Work {
                forks: Vec::new(),
                whole: None,
                ..work
            };
            self.gained_by_trunk()?
        } else {
            self.survey(branch, &base, &recorded, &mut work)?
        };
        let mut news = self.news(work, commits, &recorded)?;
        for tip in news
            .commits
            .iter_mut()
            .filter(|commit| commit.id == *self.head)
        {
            tip.whole = news.work.whole;
        }
        Ok(news)
    }

    /// Remembers the recorded commits that the branch has just lost.
    fn note_replaced(&self, recorded: &[WorkCommit], work: &mut Work) -> Result<()> {
        let repo = self.project.repo;
        let Some(before) = self.known.tip.as_ref().filter(|tip| *tip != self.head) else {
            return Ok(());
        };
        if repo.commit(before)?.is_none() {
            return Ok(());
        }
        let lost = repo.commits(before, std::slice::from_ref(self.head), MAX_REPLACED)?;
        let is_lost = |entry: &&WorkCommit| {
            entry.session.is_some() && lost.iter().any(|commit| commit.id == entry.id)
        };
        for entry in recorded.iter().filter(is_lost) {
            work.replaced.push(entry.clone());
            work.since_replaced = 0;
        }
        work.replaced
            .drain(..work.replaced.len().saturating_sub(MAX_REPLACED));
        Ok(())
    }

    /// Returns the earlier sessions whose replaced work a commit carries on.
    fn sessions_carried_on(&self, commit: &Commit, work: &Work) -> Vec<Key> {
        let state = &self.draft.state;
        let is_over = |session: Key| session != state.session.key() || state.finalized.is_some();
        let mut read = self.lines.borrow_mut();
        // Git may have collected a commit, and a partial clone may lack its files.
        let mut lines_of = |id: &ObjectId| {
            let lines =
                || added_lines::of_commit(self.project, &self.project.repo.commit(id).ok()??).ok();
            read.entry(id.clone())
                .or_insert_with(|| lines().map(|lines| lines.keys.set()).unwrap_or_default())
                .clone()
        };
        let mut sessions = Vec::new();
        for old in &work.replaced {
            if old.session.is_some_and(is_over)
                && same_commit::carries_on(&lines_of(&commit.id), &lines_of(&old.id))
            {
                sessions.extend(old.session);
            }
        }
        sessions
    }

    /// The default branch has no start. Its work is what this user adds from the moment it is first seen.
    fn gained_by_trunk(&self) -> Result<Vec<Commit>> {
        let repo = self.project.repo;
        let since = self
            .known
            .tip
            .as_ref()
            .or(self.draft.state.session.base.as_ref());
        let mut commits = match since {
            Some(since) if repo.commit(since)?.is_some() => {
                repo.commits(self.head, std::slice::from_ref(since), MAX_WALK)?
            }
            _ if self.head_commit == HeadCommit::JustMade => {
                Vec::from_iter(repo.commit(self.head)?)
            }
            _ => Vec::new(),
        };
        self.note_those_made_here(&commits)?;
        authors::retain_own(self.project, &self.draft.state.session, &mut commits)?;
        Ok(commits)
    }

    fn survey(
        &self,
        branch: Option<&str>,
        base: &Base,
        recorded: &[WorkCommit],
        work: &mut Work,
    ) -> Result<Vec<Commit>> {
        let repo = self.project.repo;
        let mut own_ids = self.made_here()?;
        // The setting is there to correct what was recorded, too.
        if !base.is_configured {
            own_ids.extend(recorded.iter().map(|commit| commit.id.clone()));
        }
        let survey = Survey {
            branch,
            tip: self.head,
            base,
            from_remote: self.identity.info.from_remote,
            own_ids,
            own_origins: recorded
                .iter()
                .map(|commit| commit.origin)
                .chain(work.loose.0.iter().copied())
                .collect(),
            borrowed: work.borrowed.set(),
        };
        let surveyed = survey.run(self.project)?;
        work.borrowed = surveyed.borrowed;
        work.forks = surveyed.forks;
        // In a partial clone the files may not be there to be read.
        work.whole = patches::deltas_between(repo, work.forks.first(), self.head)
            .and_then(|deltas| patches::of_deltas(repo, &deltas))
            .ok();
        Ok(surveyed.commits)
    }

    /// The handoff stays its branch's. Only commits that are made on the detached HEAD are added to it.
    fn detached_from(&self, branch: &str, extent: &mut Extent) -> Result<News> {
        let repo = self.project.repo;
        extent.tip = match &self.known.tip {
            Some(tip) if repo.commit(tip)?.is_some() => Some(tip.clone()),
            _ => repo.branch_tip(branch)?,
        };
        let mut work = self.known.clone();
        // A rebase makes commits on a detached HEAD too, and they reach the branch when it ends.
        if repo.operation()? == Some(Operation::Rebase) {
            return self.news(work, Vec::new(), &[]);
        }
        let made = self.made_here()?;
        let known = work.loose.set();
        extent.loose = repo.commits(self.head, extent.tip.as_slice(), MAX_LOOSE)?;
        extent
            .loose
            .retain(|commit| made.contains(&commit.id) || known.contains(&commit.origin()));
        let new: Vec<_> = extent
            .loose
            .iter()
            .filter(|commit| !known.contains(&commit.origin()))
            .cloned()
            .collect();
        work.loose.add(new.iter().rev().map(Commit::origin));
        work.loose.keep_newest(MAX_LOOSE);
        self.news(work, new, &[])
    }

    /// Returns the commits that the hook or the reflog shows being made where HEAD is.
    fn made_here(&self) -> Result<HashSet<ObjectId>> {
        let repo = self.project.repo;
        let mut made = match &self.draft.head.branch {
            Some(branch) => branches::made_on(repo, &format!("refs/heads/{branch}"))?,
            None => branches::made_since_checkout(repo)?,
        };
        if self.head_commit == HeadCommit::JustMade {
            made.push(self.head.clone());
        }
        Ok(made.into_iter().collect())
    }

    fn note_those_made_here(&self, commits: &[Commit]) -> Result<()> {
        let mut others: Vec<_> = commits
            .iter()
            .filter(|commit| {
                authors::has_other_address(self.project, &self.draft.state.session, commit)
            })
            .collect();
        if others.is_empty() || !self.draft.has_store {
            return Ok(());
        }
        let made = self.made_here()?;
        others.retain(|commit| made.contains(&commit.id));
        authors::record_made_here(self.project, &others)
    }

    /// Describes those of the commits, given newest first, that are not recorded.
    fn news(
        &self,
        mut work: Work,
        mut commits: Vec<Commit>,
        recorded: &[WorkCommit],
    ) -> Result<News> {
        let ids: HashSet<_> = recorded.iter().map(|commit| &commit.id).collect();
        commits.retain(|commit| !ids.contains(&commit.id));
        self.note_those_made_here(&commits)?;
        // A rebased commit stays the work of the session that first made it.
        let mut sessions: HashMap<_, Vec<_>> = HashMap::new();
        for commit in recorded {
            sessions
                .entry(commit.origin)
                .or_default()
                .extend(commit.session);
        }
        sessions.retain(|_, sessions| !sessions.is_empty());
        let mut own = commits.clone();
        own.retain(|commit| !sessions.contains_key(&commit.origin()));
        authors::retain_own(self.project, &self.draft.state.session, &mut own)?;
        let of_this_session: HashSet<_> = own.into_iter().map(|commit| commit.id).collect();

        let mut entries = Vec::new();
        for (index, commit) in commits.iter().enumerate().rev() {
            let mut entry = WorkCommit::new(commit);
            if index < MAX_PATCHED && !commit.is_merge() {
                entry.patch = patches::of_commit(self.project.repo, commit).ok();
            }
            let is_new_work = of_this_session.contains(&commit.id);
            let mut earlier = sessions.get(&entry.origin).cloned().unwrap_or_default();
            if is_new_work && !work.replaced.is_empty() {
                earlier = self.sessions_carried_on(commit, &work);
                work.since_replaced += 1;
                if work.since_replaced >= MAX_REPLACED {
                    work.replaced.clear();
                }
            }
            let mut seen = HashSet::new();
            earlier.retain(|session| seen.insert(*session));
            entries.extend(earlier.iter().map(|session| WorkCommit {
                session: Some(*session),
                ..entry.clone()
            }));
            if is_new_work || earlier.is_empty() {
                entries.push(entry);
            }
            // One that was only rebased is not replaced. An amended one may yet be split.
            let is_back = |old: &WorkCommit| {
                entries
                    .last()
                    .is_some_and(|new| new.origin == old.origin && new.patch == old.patch)
            };
            work.replaced.retain(|old| !is_back(old));
        }
        Ok(News {
            work,
            commits: entries,
            of_this_session,
        })
    }
}
