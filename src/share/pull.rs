//! `pull`: fetches a branch's handoff and merges it in, with or without its uncommitted work.

use std::time::Duration;

use anyhow::{Result, bail};

use super::merge::Tally;
use super::pushed::HandoffCommit;
use super::remote::Remote;
use super::renamed::{self, Former};
use super::sync;
use super::work::receive::{Applied, IncomingWork};
use crate::handoffs::Handoff;
use crate::model::text::some_of;
use crate::model::{Problem, Received};
use crate::session::Target;
use crate::workspace::{Notice, Workspace};

/// How long each call to the remote may take before `resume` answers from what is here.
const SYNC_DEADLINE: Duration = Duration::from_secs(4);

/// What to pull, and from where.
#[derive(Default)]
pub struct PullOptions<'a> {
    /// `None` is where `git push` goes.
    pub remote: Option<&'a str>,
    pub with_work: bool,
    /// The pull is `handoff.sync`'s. It has a deadline, and leaves the handoff of another branch of this name alone.
    pub is_automatic: bool,
}

/// How a pull ended.
pub enum PullResult {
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
    /// The handoff commit holds uncommitted work that was not asked for.
    Waiting,
    Applied(Applied),
}

/// Pulls for `handoff.sync`, which must not keep a reader waiting or fail. What happened goes into the notices.
pub(super) fn before_reading(workspace: &Workspace) {
    if !workspace.settings.sync {
        return;
    }
    let options = PullOptions {
        is_automatic: true,
        ..PullOptions::default()
    };
    let said = match pull(workspace, &options) {
        Ok(PullResult::Pulled(Pulled {
            tally: Some(tally),
            place,
            ..
        })) => Notice::Other(format!("pulled from {place}: {tally}")),
        Ok(_) => return,
        Err(error) => Notice::NotSynced(format!(
            "{error}; this is the handoff as it is in this clone"
        )),
    };
    workspace.notify(said);
}

/// Pulls the current branch's handoff.
pub fn pull(workspace: &Workspace, options: &PullOptions<'_>) -> Result<PullResult> {
    let deadline = options.is_automatic.then_some(SYNC_DEADLINE);
    let chosen = Remote::choose(Target::of(workspace, None)?, options.remote, deadline)?;
    // This also settles which branch folder is the branch's, and so what it has shared before.
    let ours = workspace.load_and_scan()?;
    let Some((remote, pushed)) = find_pushed(&chosen, &ours, options)? else {
        sync::report_withdrawal(
            workspace,
            &chosen.target.dir(),
            &chosen.host,
            &chosen.reference,
        )?;
        return Ok(PullResult::Nothing(nothing_there(&chosen)?));
    };
    if sync::is_a_namesakes(&remote, &pushed, &ours)? {
        let doubt = format!(
            "the handoff on {} shares no commit with this branch, and may be that of another with its name",
            remote.place()
        );
        if options.is_automatic {
            bail!("{doubt} (`git handoff pull` takes it)");
        }
        workspace.notify(Notice::Other(doubt));
    }
    let work = match &pushed.work {
        Some(work) if options.with_work => {
            let incoming = IncomingWork::prepare(workspace, work, &remote)?;
            sync::rehearse(&remote, &pushed)?;
            Arrival::Applied(incoming.apply()?)
        }
        Some(_) => Arrival::Waiting,
        None => Arrival::None,
    };
    let mut tally = sync::take_in(&remote, &pushed)?;
    for former in renamed::abandoned(&remote)? {
        tally = former.take_in()?.or(tally);
    }
    sync::take_in_guest(&remote)?;
    if matches!(
        work,
        Arrival::Applied(Applied {
            fast_forwarded: true,
            ..
        })
    ) {
        run_post_merge(workspace)?;
    }
    if tally.is_none() && options.with_work {
        workspace.load_and_scan()?;
    }
    Ok(PullResult::Pulled(Pulled {
        place: remote.place(),
        sender: pushed.sender,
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
fn find_pushed<'a>(
    chosen: &Remote<'a>,
    ours: &Handoff,
    options: &PullOptions<'_>,
) -> Result<Option<(Remote<'a>, HandoffCommit)>> {
    let mut unreachable = None;
    for remote in std::iter::once(chosen.clone()).chain(chosen.alternatives()?) {
        match remote.fetch_tip() {
            Ok(Some(tip)) => return remote.open(tip).map(|pushed| Some((remote, pushed))),
            Ok(None) => {}
            Err(error) => unreachable = unreachable.or(Some(error)),
        }
    }
    if let Some(error) = unreachable {
        return Err(error);
    }
    let mut former = renamed::still_shared(chosen)?.into_iter().next();
    if former.is_none() && !options.is_automatic {
        former = renamed::find_by_commits(chosen, ours)?;
    }
    former
        .map(|Former { remote, tip }| remote.open(tip).map(|pushed| (remote, pushed)))
        .transpose()
}

fn nothing_there(remote: &Remote<'_>) -> Result<Problem> {
    let mut problem = Problem::refusal(format!(
        "the remote has no handoff for this branch: {}",
        remote.place()
    ));
    if remote.target.dir().withheld().is_some() {
        return Ok(problem.hint("it was withdrawn, and this clone keeps its copy"));
    }
    problem = problem.hint("run `git handoff push` where the work was done");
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
