//! The way through one git hook.

use std::time::Instant;

use anyhow::Result;

use super::background::{self, FELT};
use super::event::Event;
use super::reminders::{self, Response};
use super::{greeting, warning};
use crate::config::{PrePush, Remind};
use crate::handoffs::Handoff;
use crate::model::{GitHook, Head, now};
use crate::outgoing::unsent;
use crate::session::{HeadCommit, HookRefresh, Scanning};
use crate::store::{Busy, HookRun, WorktreeState};
use crate::workspace::{Visibility, Workspace};

/// Refreshes the handoff for an event, and returns what to say.
pub fn respond(workspace: &Workspace, event: &Event) -> Result<Response> {
    let repo = &workspace.repo;
    let head = repo.head()?;
    // Looking at another commit changes no handoff.
    let is_only_a_look =
        event.hook == GitHook::PostCheckout && head.branch.is_none() && workspace.file()?.exists();
    if is_only_a_look || Event::is_in_passing(repo, &head)? {
        return Ok(Response::default());
    }
    let before = workspace.worktree().state();
    if let Some(earlier) = before.hooks.get(event.hook.name())
        && event.repeats(earlier, &head)
    {
        let refused = earlier.refused && event.may_push(&head);
        workspace.worktree().update(|local| {
            if let Some(earlier) = local.hooks.get_mut(event.hook.name()) {
                earlier.via.push(event.via);
            }
        })?;
        return Ok(Response {
            lines: Vec::new(),
            refused,
        });
    }

    let has_come_from_another = event.is_a_switch() && before.branch != head.branch;
    let refresh = HookRefresh {
        head_commit: if event.hook == GitHook::PostCommit {
            HeadCommit::JustMade
        } else {
            HeadCommit::Earlier
        },
        scanning: if before.slow || repo.is_large() {
            Scanning::Skip
        } else {
            Scanning::Now
        },
        ended: event.ended_operations(),
    };
    let began = Instant::now();
    let handoff = match workspace.after_hook(&refresh) {
        // Git does not wait for a busy lock; the background process can.
        Err(error) if error.is::<Busy>() => {
            background::start(workspace)?;
            return Ok(Response::default());
        }
        refreshed => refreshed?,
    };

    // Read again, because the refresh may have written it.
    let mut local = workspace.worktree().state();
    let was_felt = began.elapsed() > FELT;
    let mut response = compose(workspace, event, &head, &handoff, &mut local);
    if has_come_from_another
        && workspace.settings.remind != Remind::Never
        && repo.operation()?.is_none()
    {
        response
            .lines
            .extend(greeting::on_return(workspace, &head, &handoff)?);
    }
    let recorded = workspace.worktree().update(|latest| {
        latest.slow |= was_felt;
        latest.said = local.said;
        record_run(event, head, &response, latest);
    });
    // A read-only git directory costs only a repeated reminder.
    let has_store = recorded.is_ok();
    let is_behind = refresh.scanning == Scanning::Skip || repo.holds_autostash();
    if has_store && is_behind && handoff.visibility == Visibility::Private {
        background::start(workspace)?;
    }
    Ok(response)
}

fn compose(
    workspace: &Workspace,
    event: &Event,
    head: &Head,
    handoff: &Handoff,
    local: &mut WorktreeState,
) -> Response {
    let mut response = Response::default();
    match event.hook {
        GitHook::PostCommit => {
            let remind = workspace.settings.remind;
            if remind != Remind::Never {
                // `why` says what cannot be read.
                response
                    .lines
                    .extend(warning::after_commit(workspace, head, handoff).unwrap_or_default());
            }
            response.lines.extend(reminders::after_commit(
                handoff,
                remind,
                local,
                &workspace.store,
            ));
        }
        GitHook::PrePush if event.may_push(head) => {
            let settings = &workspace.settings;
            response = reminders::before_push(handoff, settings.pre_push, local, &workspace.store);
            let goes_by_itself = settings.auto_sync && handoff.visibility == Visibility::Private;
            if settings.pre_push != PrePush::Off
                && !goes_by_itself
                && unsent::has_news(workspace, handoff)
            {
                reminders::add_that_shared_is_behind(&mut response);
            }
            if settings.pre_push != PrePush::Off {
                // `resume` says so if other work cannot be read.
                let overlap =
                    greeting::new_overlap(workspace, head, handoff, local).unwrap_or_default();
                response.lines.splice(0..0, overlap);
            }
        }
        _ => {}
    }
    if let Some(line) = reminders::why_not_written(handoff, local) {
        response.lines.insert(0, line);
    }
    response
}

fn record_run(event: &Event, head: Head, response: &Response, local: &mut WorktreeState) {
    let name = event.hook.name();
    let run = HookRun {
        at: now(),
        branch: head.branch,
        head: head.commit,
        via: vec![event.via],
        refused: response.refused,
    };
    local.hooks.insert(name.to_owned(), run);
    local.error.take_if(|error| error.hook == name);
}
