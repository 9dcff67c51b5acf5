//! What post-commit and pre-push say, and how often.

use chrono::TimeDelta;

use crate::config::{PrePush, Remind};
use crate::model::text::{count, one_line};
use crate::model::{Answer, Key, Kind, now};
use crate::session::handoff::Handoff;
use crate::session::notice::Notice;
use crate::session::workspace::Visibility;
use crate::store::Local;

const MAX_LISTED: usize = 10;
const UNANSWERED: &str =
    "Open Decisions is not filled in — git handoff ask \"…\", or git handoff ask --none";

/// What a hook says, and whether it stops git.
#[derive(Default)]
pub struct Response {
    pub lines: Vec<String>,
    pub refused: bool,
}

struct Reminder {
    line: String,
    /// Under which it is remembered as given.
    key: Key,
    quiet_for: TimeDelta,
}

fn reminder(handoff: &Handoff) -> Option<Reminder> {
    let open: Vec<_> = handoff.document.open(Kind::Question).collect();
    if let Some(oldest) = open.iter().min_by_key(|note| note.number) {
        let number = oldest.number.unwrap_or(1);
        let more = match open.len() - 1 {
            0 => String::new(),
            more => format!(" (+{more} more)"),
        };
        let line = format!(
            "Q{number} is open{more}: {} — git handoff decide {number} \"…\" --why \"…\"",
            one_line(&oldest.text, 80)
        );
        return Some(Reminder {
            key: Key::of(&line),
            line,
            quiet_for: TimeDelta::minutes(15),
        });
    }
    if handoff.document.answer() == Answer::NotFilledIn && handoff.state.finalized.is_none() {
        return Some(Reminder {
            line: UNANSWERED.to_owned(),
            key: handoff.state.session.key(),
            quiet_for: TimeDelta::MAX,
        });
    }
    None
}

/// Returns the one line that is due after a commit, and notes in `local` that it was said.
pub fn after_commit(handoff: &Handoff, policy: Remind, local: &mut Local) -> Option<String> {
    let Reminder {
        line,
        key,
        quiet_for,
    } = reminder(handoff)?;
    let is_due = match policy {
        Remind::Never => false,
        Remind::Always => true,
        Remind::Changes => local
            .said
            .get(&key)
            .is_none_or(|at| now() - *at >= quiet_for),
    };
    if !is_due {
        return None;
    }
    local.said.retain(|_, at| now() - *at < TimeDelta::days(90));
    local.said.insert(key, now());
    Some(line)
}

/// Lists the open decisions before a push, and refuses it if the policy says so.
pub fn before_push(handoff: &Handoff, policy: PrePush) -> Response {
    if policy == PrePush::Off {
        return Response::default();
    }
    let open: Vec<_> = handoff.document.open(Kind::Question).collect();
    let mut lines = Vec::new();
    for note in open.iter().take(MAX_LISTED) {
        lines.push(format!(
            "{} is open: {}",
            note.name().unwrap_or_default(),
            one_line(&note.text, 100)
        ));
    }
    if open.len() > MAX_LISTED {
        lines.push(format!(
            "and {}; see git handoff status",
            count(open.len() - MAX_LISTED, "more open decision")
        ));
    }
    let is_unanswered = handoff.document.answer() == Answer::NotFilledIn;
    let is_unfinalized = handoff.state.finalized.is_none();
    let refused = policy == PrePush::Block && (is_unanswered || is_unfinalized);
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

/// Says, once, why hooks do not write the file.
pub fn why_not_written(handoff: &Handoff, local: &mut Local) -> Option<String> {
    let path = handoff.place.clone();
    let line = match handoff.visibility {
        Visibility::Private => return None,
        Visibility::Tracked => Notice::Tracked { path }.to_string(),
        Visibility::Exposed => Notice::Exposed { path }.to_string(),
    };
    let was_said = local.said.insert(Key::of(&line), now()).is_some();
    (!was_said).then_some(line)
}
