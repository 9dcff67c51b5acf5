//! Works out what a remote is given by one push, and so what the handoff may say.

use anyhow::Result;

use super::options::Occasion;
use super::pushed::HandoffCommit;
use super::remote::Remote;
use crate::handoffs::Handoff;
use crate::model::ObjectId;
use crate::outgoing::Audience;

/// Earlier tips of the remote's branch that are looked at.
const MAX_EARLIER: usize = 20;

/// Returns the readers of a push. `theirs` is the handoff that the remote has.
pub fn of(
    remote: &Remote<'_>,
    ours: &Handoff,
    occasion: Occasion,
    theirs: Option<&HandoffCommit>,
) -> Result<Audience> {
    let repo = &remote.target.workspace.repo;
    let mut tip = repo.branch_tip(&remote.target.branch)?;
    if occasion == Occasion::Automatic
        && let Some(local) = &tip
    {
        tip = newest_published(remote, local)?;
    }
    let audience = Audience::new(repo, tip, &earlier_tips(remote)?)?;
    let audience = audience.having(theirs.map(|pushed| pushed.document.clone()));
    audience.knowing_homes(
        remote.target.workspace,
        &ours.document,
        Some(&remote.host.shown_name()),
    )
}

/// Returns the newest commit in a branch's own line that the remote has.
fn newest_published(remote: &Remote<'_>, tip: &ObjectId) -> Result<Option<ObjectId>> {
    let repo = &remote.target.workspace.repo;
    let listed = remote
        .host
        .list(&["--heads", "--tags", &remote.host.address])?;
    let mut published =
        repo.known_commits(&Vec::from_iter(listed.into_iter().map(|found| found.id)))?;
    // A branch may have moved on to commits that are not here.
    if remote.host.pushes_where_it_fetches() {
        published.extend(remote.tracked_commits()?);
    }
    let hidden: String = published
        .iter()
        .map(|commit| format!("^{commit}\n"))
        .collect();
    let unpublished = repo
        .git(&["rev-list", "--first-parent", "--stdin"])
        .input(format!("{tip}\n{hidden}"))
        .text()?;
    let Some(oldest) = unpublished.lines().last().and_then(ObjectId::parse) else {
        return Ok(Some(tip.clone()));
    };
    Ok(repo
        .commit(&oldest)?
        .and_then(|commit| commit.parents.into_iter().next()))
}

/// Returns where this clone has seen the branch stand on the remote, newest first.
fn earlier_tips(remote: &Remote<'_>) -> Result<Vec<ObjectId>> {
    if !remote.host.pushes_where_it_fetches() || !remote.has_the_branch()? {
        return Ok(Vec::new());
    }
    let log = remote
        .target
        .workspace
        .repo
        .reflog(&remote.tracking_ref())?;
    Ok(log
        .into_iter()
        .rev()
        .filter_map(|entry| entry.id)
        .take(MAX_EARLIER)
        .collect())
}
