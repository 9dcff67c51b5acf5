//! What each git hook does: refresh, remind, and leave slow work to a background process.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::TimeDelta;

use super::{Handoff, Intent, Keeping, Notice, Workspace};
use crate::config::{PrePush, Remind};
use crate::model::text::{count, one_line};
use crate::model::{Answer, GitHook, Head, Key, Kind, Operation, now};
use crate::store::{HookRun, Local};

/// A refresh that takes longer moves to the background, whatever the repository's size.
const FELT: Duration = Duration::from_millis(1500);
pub const CATCH_UP_LIMIT: Duration = Duration::from_secs(120);
const MAX_LISTED: usize = 10;
const UNANSWERED: &str =
    "Open Decisions is not filled in — git handoff ask \"…\", or git handoff ask --none";

pub struct Event {
    pub hook: GitHook,
    pub arguments: Vec<String>,
    /// The installation that reported it.
    pub via: String,
    /// The lines that pre-push got, if this installation has its own copy.
    pub pushed_refs: Option<String>,
}

impl Event {
    /// Tells whether this could be the same event that other installations have just reported.
    /// A line added by hand stands in the one hook file, so only git's configuration can precede it.
    fn follows(&self, earlier: &[String]) -> bool {
        !earlier.contains(&self.via)
            && (self.via != "manual"
                || earlier.iter().all(|via| via == "config" || via == "global"))
    }
}

#[derive(Default)]
pub struct Response {
    pub lines: Vec<String>,
    pub refused: bool,
}

/// Builds the heading table and compiles the blocks on another core, while this one reads the repository.
pub fn prepare() {
    let _ = std::thread::Builder::new().spawn(|| {
        crate::document::Document::skeleton(crate::model::Language::ENGLISH);
        crate::render::Templates::compile_usual_blocks();
    });
}

pub fn respond(workspace: &Workspace, event: &Event) -> Result<Response> {
    let (repo, hook, head) = (&workspace.repo, event.hook, workspace.repo.head()?);
    let is_passing_through = head.branch.is_none()
        && matches!(
            repo.operation(),
            Some(Operation::Rebase | Operation::Bisect)
        );
    // An amend has been through post-commit already.
    let is_amend = hook == GitHook::PostRewrite
        && event
            .arguments
            .first()
            .is_some_and(|cause| cause == "amend");
    // pre-commit checks files out to hide unstaged work for a moment; that tree is not the true one.
    let is_file_checkout =
        hook == GitHook::PostCheckout && event.arguments.get(2).is_some_and(|flag| flag == "0");
    if is_passing_through || is_amend || is_file_checkout {
        return Ok(Response::default());
    }
    let is_ours_pushed = event
        .pushed_refs
        .as_ref()
        .is_none_or(|refs| pushes_this_branch(refs, &head));
    let mut local = workspace.store.local();
    let is_same_event = |run: &&mut HookRun| {
        run.head == head.commit
            && now() - run.at < TimeDelta::seconds(10)
            && event.follows(&run.via)
    };
    if let Some(run) = local
        .hooks
        .get_mut(hook.name())
        .filter(is_same_event)
        .filter(|run| run.branch == head.branch)
    {
        run.via.push(event.via.clone());
        let refused = run.refused && is_ours_pushed;
        workspace.store.set_local(&local)?;
        return Ok(Response {
            lines: Vec::new(),
            refused,
        });
    }

    let over: &[_] = match hook {
        GitHook::PrePush => &[],
        GitHook::PostCheckout => &[Operation::Bisect, Operation::Rebase],
        _ => &[
            Operation::Rebase,
            Operation::Merge,
            Operation::CherryPick,
            Operation::Revert,
        ],
    };
    let (began, deferred) = (Instant::now(), local.slow || repo.is_large());
    let handoff = match workspace.read(Intent::Hook {
        committed: hook == GitHook::PostCommit,
        scan: !deferred,
        over,
    }) {
        // Git does not wait for a busy lock; the background process can.
        Err(error) if error.is::<crate::store::Busy>() => {
            return start_catch_up(workspace).map(|()| Response::default());
        }
        read => read?.masked(),
    };
    let mut local = workspace.store.local();
    local.slow |= began.elapsed() > FELT;
    let mut response = match hook {
        GitHook::PostCommit => Response {
            lines: reminder(workspace, &handoff, &mut local)
                .into_iter()
                .collect(),
            refused: false,
        },
        GitHook::PrePush if is_ours_pushed => before_push(workspace, &handoff),
        _ => Response::default(),
    };
    let path = workspace.path.clone();
    let why_not = match handoff.keeping {
        Keeping::Private => None,
        Keeping::Tracked => Some(Notice::Tracked { path }),
        Keeping::Exposed => Some(Notice::Exposed { path }),
    };
    let why_not = why_not
        .map(|notice| notice.to_string())
        .filter(|line| local.said.insert(Key::of(line), now()).is_none());
    response.lines.splice(..0, why_not);
    let run = HookRun {
        at: now(),
        branch: head.branch,
        head: head.commit,
        via: vec![event.via.clone()],
        refused: response.refused,
    };
    local.hooks.insert(hook.name().to_owned(), run);
    local.error.take_if(|error| error.hook == hook.name());
    // A read-only git directory costs only a repeated reminder.
    if workspace.store.set_local(&local).is_ok()
        && handoff.keeping == Keeping::Private
        && (deferred || repo.holds_autostash())
    {
        start_catch_up(workspace)?;
    }
    Ok(response)
}

fn reminder(workspace: &Workspace, handoff: &Handoff, local: &mut Local) -> Option<String> {
    let open: Vec<_> = handoff.document.open(Kind::Question).collect();
    let (line, key, quiet_for) = match open.iter().min_by_key(|note| note.number) {
        Some(oldest) => {
            let (number, more) = (oldest.number.unwrap_or(1), open.len() - 1);
            let more = if more > 0 {
                format!(" (+{more} more)")
            } else {
                String::new()
            };
            let line = format!(
                "Q{number} is open{more}: {} — git handoff decide {number} \"…\" --why \"…\"",
                one_line(&oldest.text, 80)
            );
            (line.clone(), Key::of(line), TimeDelta::minutes(15))
        }
        None if handoff.document.answer() == Answer::NotFilledIn
            && handoff.state.finalized.is_none() =>
        {
            (
                UNANSWERED.to_owned(),
                handoff.state.session.key(),
                TimeDelta::MAX,
            )
        }
        None => return None,
    };
    let is_due = match workspace.settings.remind {
        Remind::Never => false,
        Remind::Always => true,
        Remind::Changes => local
            .said
            .get(&key)
            .is_none_or(|at| now() - *at >= quiet_for),
    };
    if is_due {
        local.said.retain(|_, at| now() - *at < TimeDelta::days(90));
        local.said.insert(key, now());
    }
    is_due.then_some(line)
}

/// Tells whether the current branch is among the refs, and not only tags, deletions or other branches.
fn pushes_this_branch(refs: &str, head: &Head) -> bool {
    refs.lines().any(|line| {
        // The local name may hold spaces, so the line is split from the right.
        let [_, remote, id, local] = line.trim_end().rsplitn(4, ' ').collect::<Vec<_>>()[..] else {
            return false;
        };
        let is_head = !local.starts_with("refs/")
            && (local.starts_with("HEAD")
                || head
                    .commit
                    .as_ref()
                    .is_some_and(|commit| commit.as_str() == id));
        remote.starts_with("refs/")
            && !remote.starts_with("refs/tags/")
            && (is_head
                || local
                    .strip_prefix("refs/heads/")
                    .is_some_and(|name| Some(name) == head.branch.as_deref()))
    })
}

fn before_push(workspace: &Workspace, handoff: &Handoff) -> Response {
    let policy = workspace.settings.pre_push;
    if policy == PrePush::Off {
        return Response::default();
    }
    let open: Vec<_> = handoff.document.open(Kind::Question).collect();
    let mut lines: Vec<_> = open
        .iter()
        .take(MAX_LISTED)
        .map(|note| {
            format!(
                "{} is open: {}",
                note.id().unwrap_or_default(),
                one_line(&note.text, 100)
            )
        })
        .collect();
    lines.extend((open.len() > MAX_LISTED).then(|| {
        format!(
            "and {}; see git handoff status",
            count(open.len() - MAX_LISTED, "more open decision")
        )
    }));
    let (unanswered, unfinalized) = (
        handoff.document.answer() == Answer::NotFilledIn,
        handoff.state.finalized.is_none(),
    );
    let refused = policy == PrePush::Block && (unanswered || unfinalized);
    lines.extend((refused && unanswered).then(|| UNANSWERED.to_owned()));
    lines.extend(
        unfinalized.then(|| "this session is not finalized — git handoff finalize".to_owned()),
    );
    lines.extend(refused.then(|| {
        "push refused by `pre_push: block`; to skip the check once: GIT_HANDOFF=0 git push"
            .to_owned()
    }));
    Response { lines, refused }
}

fn start_catch_up(workspace: &Workspace) -> Result<()> {
    workspace.store.request_catch_up()?;
    let mut worker = Command::new(std::env::current_exe()?);
    // An inherited pipe would hold up whoever captures git's output.
    worker
        .args(["hook", "catch-up"])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut worker, 0);
    worker.spawn().map(drop).map_err(Into::into)
}

/// Refreshes the file until no hook has asked for more. Only one runs in each work tree.
pub fn catch_up(workspace: &Workspace) -> Result<()> {
    let (repo, store) = (&workspace.repo, &workspace.store);
    // Asked again after the claim is given up, or a request made just then would wait for the next hook.
    while let Some(_claim) = store
        .catch_up_is_requested()
        .then(|| store.claim_catch_up())
        .flatten()
    {
        while store.take_catch_up_request() {
            // The command that ran the hook may still have to put stashed work back and clean up.
            let is_busy = || {
                repo.holds_autostash()
                    || repo
                        .operation()
                        .is_some_and(|operation| operation != Operation::Bisect)
            };
            (0..100)
                .take_while(|_| is_busy())
                .for_each(|_| std::thread::sleep(Duration::from_millis(20)));
            if repo.head()?.branch.is_none() && repo.operation().is_some()
                || !workspace.file()?.exists()
            {
                continue;
            }
            let began = Instant::now();
            // Being outrun by more commits, or by the file's removal, is no failure.
            let is_moot = || {
                store.catch_up_is_requested() || workspace.file().is_ok_and(|file| !file.exists())
            };
            workspace
                .read(Intent::CatchUp)
                .map(drop)
                .or_else(|error| if is_moot() { Ok(()) } else { Err(error) })?;
            keep_notices(workspace);
            if store.local().slow && began.elapsed() < FELT / 2 {
                store.set_local(&Local {
                    slow: false,
                    ..store.local()
                })?;
            }
        }
    }
    Ok(())
}

/// Keeps this run's notices for the next one that has a person to tell.
pub fn keep_notices(workspace: &Workspace) {
    let notices = workspace
        .take_notices()
        .into_iter()
        .filter(|notice| !matches!(notice, Notice::Setting(_)));
    let unsaid: Vec<_> = notices.map(|notice| notice.to_string()).collect();
    if !unsaid.is_empty() {
        let mut local = workspace.store.local();
        local.unsaid.retain(|line| !unsaid.contains(line));
        local.unsaid.extend(unsaid);
        local
            .unsaid
            .drain(..local.unsaid.len().saturating_sub(MAX_LISTED));
        let _ = workspace.store.set_local(&local);
    }
}

/// Records that a person has refreshed the file, which settles what `doctor` had to report.
pub fn mark_seen(workspace: &Workspace, head: &Head) {
    let local = Local {
        has_snapshot: true,
        snapshot_at: head.commit.clone(),
        error: None,
        ..workspace.store.local()
    };
    let _ = workspace.store.set_local(&local);
}
