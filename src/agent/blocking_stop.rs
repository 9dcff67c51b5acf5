//! `agent-stop`, which older installations call. It asks for notes by prolonging the turn.

use anyhow::Result;
use serde_json::Value;

use super::call::Call;
use super::quotes::{OUR_CLOSING, OUR_VOICE};
use crate::facts::history::{self, Extent, Since};
use crate::handoffs::Handoff;
use crate::model::text::count;
use crate::store::AgentStart;
use crate::workspace::Workspace;

/// Returns the request, if the agent's session has made some of the `unnoted` commits and was not yet asked.
pub(super) fn request(
    workspace: &Workspace,
    call: &Call,
    handoff: &Handoff,
    mut unnoted: usize,
) -> Result<Option<Value>> {
    let head = &handoff.snapshot.head.commit;
    let session = call.update(workspace, |session| session.clone())?;
    if let Some(start) = &session.start {
        unnoted = unnoted.min(commits_since(workspace, start, handoff)?);
    }
    let mut local = workspace.worktree().state();
    let has_news = unnoted > 0 && local.asked_at != *head && !call.is_follow_up();
    // Gemini does not mark the stop that follows our request. The answer is known to be over at a stop with no new commit.
    let may_be_answering =
        session.asking_at.is_some() && session.asking_at != *head && !call.is_follow_up();
    let asks =
        has_news && call.has_completed() && !may_be_answering && session.prompted_by.is_none();
    // If this cannot be recorded it fails here, unasked: asking twice could loop.
    call.update(workspace, |session| {
        session.asking_at = if asks || may_be_answering {
            head.clone()
        } else {
            None
        };
    })?;
    if !asks {
        return Ok(None);
    }
    local.asked_at.clone_from(head);
    workspace.worktree().set_state(&local)?;
    Ok(Some(call.with_request(&format!(
        "{OUR_VOICE}{} since the last note. Record the next step with `git handoff next \"…\"` and any open decision with \
         `git handoff ask \"…\"` (or `git handoff ask --none`), then stop. {OUR_CLOSING}",
        count(unnoted, "commit")
    ))))
}

fn commits_since(workspace: &Workspace, start: &AgentStart, handoff: &Handoff) -> Result<usize> {
    let since = Since {
        commit: start.commit.as_ref(),
        time: start.at,
    };
    let extent = Extent::to(handoff.snapshot.head.commit.as_ref());
    let own = history::own_since(workspace.project(), &extent, &handoff.state.session, since)?;
    Ok(own.commits.len())
}
