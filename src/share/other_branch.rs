//! `--branch` on a note command: changes the handoff of a branch that is not checked out. It uses no network.

use anyhow::{Result, bail};

use super::remote::Remote;
use super::{fetch_all, sync};
use crate::handoffs::HandoffCopy;
use crate::handoffs::sources::{self, Branch};
use crate::model::text::one_line;
use crate::model::{Closings, Problem, Received};
use crate::session::{Changed, HandoffMut, Incoming, Target};

/// Brings the branch's own copy up to what `show` prints of it, and changes that. A change that fails stores nothing.
pub fn edit<T>(
    target: &Target<'_>,
    mut change: impl FnMut(&mut HandoffMut<'_>) -> Result<T>,
) -> Result<Changed<T>> {
    rehearse(target, |draft| change(draft).map(drop))?;
    let start = Start::of(target)?;
    if let Start::Fetched(remote, pushed) = &start {
        sync::take_in(remote, pushed)?;
    }
    target.edit(|draft| {
        if let Start::Committed(copy) = &start {
            continue_committed(draft, copy)?;
        }
        change(draft)
    })
}

/// Fails if `edit` would.
fn rehearse(
    target: &Target<'_>,
    mut change: impl FnMut(&mut HandoffMut<'_>) -> Result<()>,
) -> Result<()> {
    let start = Start::of(target)?;
    target.preview(|draft| {
        match &start {
            Start::Own => {}
            Start::Fetched(remote, pushed) => sync::receive(draft, remote, pushed)?,
            Start::Committed(copy) => continue_committed(draft, copy)?,
        }
        change(draft)
    })?;
    Ok(())
}

/// What a change builds on, besides this clone's own copy.
enum Start<'a> {
    Own,
    Fetched(Box<Remote<'a>>, Box<super::pushed::HandoffCommit>),
    Committed(Box<HandoffCopy>),
}

impl<'a> Start<'a> {
    fn of(target: &Target<'a>) -> Result<Self> {
        let own = target.read()?;
        let branch = find(target)?;
        if let Some(fetched) = branch.as_ref().and_then(Branch::fetched) {
            let remote = Remote::choose(target.clone(), Some(&fetched.asked.remote), None)?;
            if let Some(pushed) = fetch_all::stored_pushed(&remote)? {
                return Ok(Self::Fetched(Box::new(remote), Box::new(pushed)));
            }
        }
        if own.exists || target.is_the_file() {
            return Ok(Self::Own);
        }
        match branch.and_then(|branch| branch.combined(target.workspace).copy) {
            Some(copy) => Ok(Self::Committed(Box::new(copy))),
            None => bail!(
                Problem::refusal(format!(
                    "there is no handoff of a branch \"{}\"",
                    one_line(&target.name, 60)
                ))
                .hint(
                    "`git handoff pull --all` fetches the team's, and `git handoff list` shows them"
                )
            ),
        }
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
