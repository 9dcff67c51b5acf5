//! `--branch` on a note command: changes the handoff of a branch that is not checked out. It uses no network.

use anyhow::{Result, bail};

use super::pushed::HandoffCommit;
use super::remote::Remote;
use super::renamed_there;
use super::{fetch_all, sync};
use crate::handoffs::HandoffCopy;
use crate::handoffs::sources::Source;
use crate::handoffs::sources::{self, Branch};
use crate::model::Ending;
use crate::model::text::one_line;
use crate::model::{Closings, Problem, Received};
use crate::session::{Changed, HandoffMut, Incoming, Target};

/// Brings the branch's own copy up to what `show` prints of it, and changes that. A change that fails stores nothing.
pub fn edit<T>(
    target: &Target<'_>,
    mut change: impl FnMut(&mut HandoffMut<'_>) -> Result<T>,
) -> Result<Changed<T>> {
    let news = News::of(target)?;
    rehearse(target, &news, |draft| change(draft).map(drop))?;
    for (remote, pushed) in &news.fetched {
        sync::take_in(remote, pushed)?;
    }
    target.edit(|draft| {
        news.take_committed(draft)?;
        change(draft)
    })
}

/// Fails if `edit` would.
fn rehearse(
    target: &Target<'_>,
    news: &News<'_>,
    mut change: impl FnMut(&mut HandoffMut<'_>) -> Result<()>,
) -> Result<()> {
    target.preview(|draft| {
        for (remote, pushed) in &news.fetched {
            sync::receive(draft, remote, pushed)?;
        }
        news.take_committed(draft)?;
        change(draft)
    })?;
    Ok(())
}

/// The copies that `show` reads besides this clone's own, in its order, so that a number means the same note here.
struct News<'a> {
    fetched: Vec<(Remote<'a>, HandoffCommit)>,
    committed: Option<HandoffCopy>,
    has_other_copy: bool,
}

impl<'a> News<'a> {
    fn of(target: &Target<'a>) -> Result<Self> {
        let mut branch = find(target)?.unwrap_or_default();
        let mut fetched = Vec::new();
        for source in &branch.sources {
            if let Source::Fetched(copy) = source {
                let remote = Remote::choose(target.clone(), Some(&copy.asked.remote), None)?;
                let remote = renamed_there::fetched_place(&remote).unwrap_or(remote);
                fetched.extend(fetch_all::stored_pushed(&remote)?.map(|pushed| (remote, pushed)));
            }
        }
        let has_other_copy = !fetched.is_empty() || target.can_start() || target.read()?.exists;
        branch
            .sources
            .retain(|source| source.committed().is_some() && !target.is_the_file());
        let committed = branch.combined(target.workspace).copy;
        if !has_other_copy && committed.is_none() {
            bail!(
                Problem::refusal(format!(
                    "there is no handoff of a branch \"{}\"",
                    one_line(&target.name, 60)
                ))
                .hint(
                    "`git handoff pull --all` fetches the team's, and `git handoff list` shows them"
                )
            );
        }
        Ok(Self {
            fetched,
            committed,
            has_other_copy,
        })
    }

    fn take_committed(&self, draft: &mut HandoffMut<'_>) -> Result<()> {
        let Some(copy) = &self.committed else {
            return Ok(());
        };
        if !self.has_other_copy {
            return continue_committed(draft, copy);
        }
        // With no version in common, its status and passages could only come in as conflicts.
        let mut document = copy.document.clone();
        let held = draft.document().ids();
        document.remove(
            |entry| entry.note.kind.is_single() || held.contains(&entry.note.id()),
            draft.language(),
        );
        document.remove_passages(|_| true);
        let mut state = copy.state.clone().unwrap_or_default();
        state.closings = state
            .closings
            .for_others()
            .filter(|closing| closing.ending != Ending::Replaced)
            .collect();
        draft.merge(
            None,
            &Incoming::new(document, Some(state), Closings::default()),
        )
    }
}

fn find(target: &Target<'_>) -> Result<Option<Branch>> {
    Ok(sources::named(target.workspace, &target.name)?
        .into_iter()
        .next())
}

/// The change joins the session that was committed, by which `why` finds it.
fn continue_committed(draft: &mut HandoffMut<'_>, copy: &HandoffCopy) -> Result<()> {
    let state = copy.state.clone().unwrap_or_default();
    let sender = Received {
        author: state.session.author.clone().unwrap_or_default(),
        at: state
            .finalized
            .as_ref()
            .map_or(state.session.started, |finalized| finalized.at),
    };
    draft.receive(
        None,
        &Incoming::new(copy.document.clone(), Some(state), Closings::default()),
        &sender,
    )
}

/// Returns the remote from which a handoff of the branch was fetched last.
pub fn remote_holding(target: &Target<'_>) -> Result<Option<String>> {
    let branch = find(target)?;
    Ok(branch
        .as_ref()
        .and_then(Branch::fetched)
        .map(|fetched| fetched.asked.remote.clone()))
}
