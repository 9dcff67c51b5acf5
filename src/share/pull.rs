//! `pull`: fetches a branch's handoff and merges it in, with or without its uncommitted work.

use std::time::Duration;

use anyhow::Result;

use super::merge::Tally;
use super::parcel::Parcel;
use super::remote::Remote;
use super::sync;
use super::work_in::{Applied, Incoming};
use crate::model::text::some_of;
use crate::model::{Problem, Received};
use crate::session::{Intent, Notice, Workspace};

/// What to pull, and from where.
#[derive(Default)]
pub struct Request<'a> {
    /// `None` is where `git push` goes.
    pub remote: Option<&'a str>,
    pub with_work: bool,
    /// How long each call to the remote may take.
    pub deadline: Option<Duration>,
}

/// How a pull ended.
pub enum Outcome {
    Pulled(Pulled),
    /// The remote has no handoff for this branch, which is a refusal if the user asked for it.
    Nothing(Problem),
}

/// A handoff that arrived.
pub struct Pulled {
    pub place: String,
    pub sender: Received,
    /// `None` if this clone had it already.
    pub tally: Option<Tally>,
    pub work: Arrival,
}

/// What became of the uncommitted work.
pub enum Arrival {
    None,
    /// The parcel holds uncommitted work that was not asked for.
    Waiting,
    Applied(Applied),
}

/// Pulls the current branch's handoff.
pub fn pull(workspace: &Workspace, request: &Request<'_>) -> Result<Outcome> {
    let chosen = Remote::choose(workspace, request.remote, request.deadline)?;
    let Some((remote, parcel)) = find_parcel(&chosen)? else {
        return Ok(Outcome::Nothing(nothing_there(&chosen)?));
    };
    let work = match &parcel.work {
        Some(work) if request.with_work => {
            let incoming = Incoming::prepare(workspace, work, &remote)?;
            sync::rehearse(workspace, &remote, &parcel)?;
            Arrival::Applied(incoming.apply()?)
        }
        Some(_) => Arrival::Waiting,
        None => Arrival::None,
    };
    let tally = sync::take_in(workspace, &remote, &parcel)?;
    if matches!(
        work,
        Arrival::Applied(Applied {
            fast_forwarded: true,
            ..
        })
    ) {
        run_post_merge(workspace)?;
    }
    if tally.is_none() && request.with_work {
        workspace.read(Intent::Read)?;
    }
    Ok(Outcome::Pulled(Pulled {
        place: remote.place(),
        sender: parcel.sender,
        tally,
        work,
    }))
}

/// Projects install dependencies from this hook. As after `git pull`, its failure undoes nothing.
fn run_post_merge(workspace: &Workspace) -> Result<()> {
    let hook = workspace
        .repo
        .git(&["hook", "run", "--ignore-missing", "post-merge", "--", "0"]);
    if let Some(rejection) = hook.run_with_their_hooks()? {
        workspace.notify(Notice::Other(format!(
            "the post-merge hook failed{}",
            rejection.output
        )));
    }
    Ok(())
}

/// Looks where a push would have put the handoff, then in the remote's other places.
fn find_parcel<'a>(chosen: &Remote<'a>) -> Result<Option<(Remote<'a>, Parcel)>> {
    let mut unreachable = None;
    for remote in std::iter::once(chosen.clone()).chain(chosen.alternatives()?) {
        match remote.fetch_tip() {
            Ok(Some(tip)) => return remote.open(tip).map(|parcel| Some((remote, parcel))),
            Ok(None) => {}
            Err(error) => unreachable = unreachable.or(Some(error)),
        }
    }
    unreachable.map_or(Ok(None), Err)
}

fn nothing_there(remote: &Remote<'_>) -> Result<Problem> {
    let mut problem = Problem::refusal(format!(
        "the remote has no handoff for this branch: {}",
        remote.place()
    ))
    .hint("run `git handoff push` where the work was done");
    let others = remote.handoff_refs()?;
    if !others.is_empty() {
        problem = problem.hint(format!(
            "it has {}; to pull one, switch to a branch of that name",
            some_of(&others, 5)
        ));
    }
    if let Some(upstream) = remote.upstream_elsewhere() {
        problem = problem.hint(format!(
            "to look on the branch's upstream: git handoff pull {upstream}"
        ));
    }
    Ok(problem)
}
