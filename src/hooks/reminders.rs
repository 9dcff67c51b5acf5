//! What post-commit and pre-push say, and how often.

use chrono::TimeDelta;

use crate::config::{PrePush, Remind};
use crate::handoffs::Handoff;
use crate::model::text::{count, one_line};
use crate::model::{Answer, GitHook, Key, Kind, Note, Time, now};
use crate::store::{Store, WorktreeState};
use crate::workspace::{Notice, Visibility};

const MAX_LISTED: usize = 10;
/// How long commits say nothing more of the same questions.
const QUIET: TimeDelta = TimeDelta::minutes(15);
/// The commits from which a session is more than a small fix.
const REAL_WORK: usize = 3;
const UNANSWERED: &str = "Open Decisions is not filled in — git handoff ask \"…\", or ask --none";

/// What a hook says, and whether it stops git.
#[derive(Default)]
pub struct Response {
    pub lines: Vec<String>,
    pub refused: bool,
}

fn open_questions(handoff: &Handoff) -> Vec<&Note> {
    handoff.document.open(Kind::Question).collect()
}

/// Returns the key under which it is remembered that a hook spoke of just these questions.
fn key_of(hook: GitHook, questions: &[&Note]) -> Key {
    let names: Vec<_> = questions
        .iter()
        .map(|note| format!("{} {}", note.id(), note.key()))
        .collect();
    Key::of(format!("{hook} {}", names.join(" ")))
}

/// Notes that something is said now, and returns when it was said before.
fn say(local: &mut WorktreeState, key: Key) -> Option<Time> {
    local.said.retain(|_, at| now() - *at < TimeDelta::days(90));
    local.said.insert(key, now())
}

/// Tells whether to ask for notes now, and notes that it was done. A session is asked once, and one that may be only a
/// small fix is not asked on a day on which another was.
fn is_time_to_ask(handoff: &Handoff, local: &mut WorktreeState, store: &Store) -> bool {
    let state = &handoff.state;
    let session = Key::of(format!("{} {:?}", state.session.key(), state.id));
    if local.said.contains_key(&session) {
        return false;
    }
    let was_asked_today = || {
        store
            .clone_state()
            .reminded
            .is_some_and(|at| (now() - at).abs() < TimeDelta::days(1))
    };
    if handoff.snapshot.commits.len() < REAL_WORK && was_asked_today() {
        return false;
    }
    say(local, session);
    // A read-only git directory costs only a repeated reminder.
    let _ = store.update_clone_state(|state| state.reminded = Some(now()));
    true
}

/// Returns the one line that is due after a commit, and notes in `local` that it was said.
pub fn after_commit(
    handoff: &Handoff,
    policy: Remind,
    local: &mut WorktreeState,
    store: &Store,
) -> Option<String> {
    if policy == Remind::Never {
        return None;
    }
    let open = open_questions(handoff);
    // The one that has waited longest for its turn.
    let Some(question) = open
        .iter()
        .min_by_key(|note| (local.said.get(&note.id().key()), note.number))
    else {
        let is_unanswered =
            handoff.document.answer() == Answer::NotFilledIn && handoff.state.finalized.is_none();
        let is_due =
            is_unanswered && (policy == Remind::Always || is_time_to_ask(handoff, local, store));
        return is_due.then(|| UNANSWERED.to_owned());
    };
    let key = key_of(GitHook::PostCommit, &open);
    if policy == Remind::Changes && local.said.get(&key).is_some_and(|at| now() - *at < QUIET) {
        return None;
    }
    say(local, key);
    say(local, question.id().key());
    let number = question.number.unwrap_or(1);
    let more = match open.len() - 1 {
        0 => String::new(),
        more => format!(" (+{more} more)"),
    };
    Some(format!(
        "Q{number} is open{more}: {} — git handoff decide {number} \"…\" --why \"…\"",
        one_line(&question.text, 80)
    ))
}

/// Reminds before a push, and refuses it if the policy says so.
pub fn before_push(
    handoff: &Handoff,
    policy: PrePush,
    local: &mut WorktreeState,
    store: &Store,
) -> Response {
    if policy == PrePush::Off {
        return Response::default();
    }
    let is_unanswered = handoff.document.answer() == Answer::NotFilledIn;
    let is_unfinalized = handoff.state.finalized.is_none();
    let refused = policy == PrePush::Block && (is_unanswered || is_unfinalized);
    let open = open_questions(handoff);
    let were_listed = !open.is_empty() && say(local, key_of(GitHook::PrePush, &open)).is_some();
    if were_listed && !refused {
        return Response {
            lines: vec![in_one_line(handoff, &open)],
            refused,
        };
    }
    // A small fix needs no handoff, and its author hears of that once a day.
    let is_slight = handoff.document.is_blank() && handoff.snapshot.commits.len() <= 1;
    if is_slight && !refused && !is_time_to_ask(handoff, local, store) {
        return Response::default();
    }

    let mut lines = listed(&open);
    if refused && is_unanswered {
        lines.push(UNANSWERED.to_owned());
    }
    if is_unfinalized {
        lines.push("this session is not finalized — git handoff finalize".to_owned());
    }
    if refused {
        lines.push(
            "push refused by `pre_push: block`; to skip the check once: GIT_HANDOFF=0 git push"
                .to_owned(),
        );
    }
    Response { lines, refused }
}

/// Adds to what pre-push says, within its last line, that the shared handoff lacks changes.
pub fn add_that_shared_is_behind(response: &mut Response) {
    const BEHIND: &str = "the shared handoff is behind this one — git handoff push";
    match response.lines.last_mut() {
        _ if response.refused => {}
        Some(line) => line.extend(["; ", BEHIND]),
        None => response.lines.push(BEHIND.to_owned()),
    }
}

fn listed(open: &[&Note]) -> Vec<String> {
    let line = |note: &&Note| {
        format!(
            "{} is open: {}",
            note.name().unwrap_or_default(),
            one_line(&note.text, 100)
        )
    };
    let mut lines: Vec<_> = open.iter().take(MAX_LISTED).map(line).collect();
    if open.len() > MAX_LISTED {
        lines.push(format!(
            "and {}; see git handoff status",
            count(open.len() - MAX_LISTED, "more open decision")
        ));
    }
    lines
}

fn in_one_line(handoff: &Handoff, open: &[&Note]) -> String {
    let questions = match open {
        [_] => listed(open).concat(),
        _ => format!("{} decisions are still open", open.len()),
    };
    match handoff.state.finalized {
        Some(_) => format!("{questions} — git handoff status"),
        None => format!("{questions} — this session is not finalized"),
    }
}

/// Says, once, why hooks do not write the file.
pub fn why_not_written(handoff: &Handoff, local: &mut WorktreeState) -> Option<String> {
    let path = handoff.place.clone();
    let line = match handoff.visibility {
        Visibility::Private => return None,
        Visibility::Tracked => Notice::Tracked { path }.to_string(),
        Visibility::Exposed => Notice::Exposed { path }.to_string(),
    };
    let was_said = local.said.insert(Key::of(&line), now()).is_some();
    (!was_said).then_some(line)
}
