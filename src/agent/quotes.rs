//! Keeps a session's first and last requests and the last answer, and quotes them in the brief.

use anyhow::Result;

use super::client::Client;
use crate::facts::branches;
use crate::handoffs::Handoff;
use crate::model::text::one_line;
use crate::model::{Head, Kind, ProcessId, Time, now};
use crate::render::MOMENT;
use crate::secrets;
use crate::store::{AgentSession, Quote, Role};
use crate::workspace::{Workspace, processes};

/// How the brief begins, and how a reminder begins and ends. By these, our own text is known in a prompt.
pub(super) const BRIEF_OPENING: &str = "From git handoff, not from the user:";
pub(super) const OUR_VOICE: &str = "git handoff: ";
pub(super) const OUR_CLOSING: &str = "Invent nothing, and do not finalize.";

const MAX_CHARS: usize = 600;
/// Of a longer text, only this much is searched for secrets; far less is kept.
const MAX_READ_BYTES: usize = 16 << 10;
/// Sessions with a request that one brief quotes.
const MAX_QUOTED: usize = 3;

/// Clients wrap in these what they, or a hook, add to a prompt.
const WRAPPERS: [&str; 5] = [
    "hook_context",
    "hook_prompt",
    "system-reminder",
    "system_notification",
    "task-notification",
];
/// A prompt of only such words says nothing of the work.
const FILLERS: &str = "a again ahead all and before can carry complete continue could did do doing done earlier fine finish for \
    from go going good got great hello hey hi i interrupted is it job just keep last left lgtm let lets looks next no now off \
    ok okay on pick please pls previous proceed rest resume retry right s session sounds stop stopped sure task thank thanks that \
    the there this try until up was we were what where with work working would wrap y yeah yep yes you your \
    bitte continua continuar continuez continúa danke gracias ja mach merci obrigado oui sigue sim sí vas weiter \
    はい 続けて 続き 好 好的 继续 请继续 clear compact compress exit quit";
/// A branch that is created this soon after a request, in a turn that has not ended, was made for it.
const SECONDS_TO_BRANCH: i64 = 2 * 3600;

/// What stands between a client and its hook.
const SHELLS: [&str; 11] = [
    "sh",
    "ash",
    "bash",
    "dash",
    "zsh",
    "fish",
    "cmd",
    "powershell",
    "pwsh",
    "git",
    "git-handoff",
];

/// Returns the process of the client that has called this hook.
pub(super) fn client_process() -> Option<ProcessId> {
    let client = processes::ancestors().find(|process| !SHELLS.contains(&process.name.as_str()))?;
    Some(client.id)
}

/// Tells a turn that is going on from one that was cut off.
fn is_at_work(session: &AgentSession) -> bool {
    session.turn_began.is_some() && session.process.is_some_and(processes::is_running)
}

/// Returns what the user asked for in a prompt, if anything.
pub(super) fn request_in(prompt: &str) -> Option<&str> {
    let mut rest = prompt.trim();
    while let Some(tag) = WRAPPERS
        .iter()
        .find(|tag| rest.starts_with(&format!("<{tag}")))
    {
        rest = rest.split_once(&format!("</{tag}>"))?.1.trim();
    }
    let is_our_request = rest.starts_with(OUR_VOICE) && rest.contains(OUR_CLOSING);
    if is_our_request || rest.starts_with(BRIEF_OPENING) {
        return None;
    }
    let mut words = rest
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase);
    let is_filler = |word: String| FILLERS.split_whitespace().any(|filler| filler == word);
    (!words.all(is_filler)).then_some(rest)
}

/// Returns what may be kept of a text: nothing, unless the user has switched that on.
pub(super) fn take(workspace: &Workspace, head: &Head, role: Role, text: &str) -> Option<Quote> {
    if !workspace.settings.capture || text.trim().is_empty() {
        return None;
    }
    Some(Quote {
        role,
        at: now(),
        branch: head.branch.clone(),
        text: one_line(
            &secrets::mask_prompt(&text[..text.floor_char_boundary(MAX_READ_BYTES)]),
            MAX_CHARS,
        ),
    })
}

/// Adds a quote in place of the last of its role. The first request stays, and so does the first on the branch.
pub(super) fn keep(session: &mut AgentSession, quote: Option<Quote>) {
    let Some(quote) = quote else { return };
    let quotes = &mut session.quotes;
    let requests = || quotes.iter().filter(|held| held.role == Role::Request);
    let firsts = [
        requests().next(),
        requests().find(|held| held.branch == quote.branch),
    ]
    .map(|first| first.cloned());
    quotes.retain(|held| {
        held.role != quote.role || firsts.contains(&Some(held.clone())) && held.text != quote.text
    });
    quotes.push(quote);
}

/// A request belongs to the branch on which its turn ends.
pub(super) fn follow_turn(session: &mut AgentSession, head: &Head) {
    let Some(began) = session.turn_began else {
        return;
    };
    for quote in session.quotes.iter_mut().filter(|quote| quote.at >= began) {
        quote.branch.clone_from(&head.branch);
    }
}

/// Returns when the notes were last written, if that is known.
pub(super) fn noted_at(handoff: &Handoff) -> Option<Time> {
    let state = &handoff.state;
    let written = state.written.as_ref().filter(|written| !written.was_found);
    let finalized = state.finalized.as_ref().map(|finalized| finalized.at);
    written.map(|written| written.at).max(finalized)
}

/// Tells whether the notes say where the work stands since a quote. A turn that was cut off may have left only a detail.
fn is_superseded(quote: &Quote, session: &AgentSession, handoff: &Handoff) -> bool {
    let is_finalized = handoff.state.finalized.is_some();
    if Some(quote.at).max(session.passed_by) >= noted_at(handoff)
        || is_finalized && is_at_work(session)
    {
        return false;
    }
    let mut leads = handoff
        .document
        .notes()
        .filter(|note| matches!(note.kind, Kind::Next | Kind::Status));
    session.turn_began.is_none()
        || is_finalized
        || leads.any(|note| note.last_changed() >= Some(quote.at.timestamp()))
}

/// What makes a quote that of the current branch.
struct Here<'a> {
    workspace: &'a Workspace,
    head: &'a Head,
    former_names: Vec<String>,
    /// When the branch was created, in seconds.
    cut_at: Option<i64>,
}

impl<'a> Here<'a> {
    fn new(workspace: &'a Workspace, head: &'a Head) -> Result<Self> {
        let mut here = Self {
            workspace,
            head,
            former_names: Vec::new(),
            cut_at: None,
        };
        if let Some(branch) = &head.branch {
            here.former_names = branches::former_names(&workspace.repo, branch)?;
            here.cut_at = branches::birth(&workspace.repo, branch)?
                .cut
                .map(|cut| cut.time);
        }
        Ok(here)
    }

    fn quotes_of(&self, session: &AgentSession) -> Vec<Quote> {
        let is_in_this_tree = session.worktree == self.workspace.store.worktree;
        let is_on_the_branch = |quote: &Quote| match &quote.branch {
            Some(name) => {
                self.head.branch.as_ref() == Some(name) || self.former_names.contains(name)
            }
            None => self.head.branch.is_none() && is_in_this_tree,
        };
        // The agent may have been cut off in a rebase, or on a branch that it had just made.
        let has_led_here = |quote: &Quote| match self.cut_at {
            Some(cut_at) => (0..SECONDS_TO_BRANCH).contains(&(cut_at - quote.at.timestamp())),
            None => self.head.branch.is_none(),
        };
        let is_cut_off_here = is_in_this_tree && session.turn_began.is_some();
        let mut quotes = session.quotes.clone();
        quotes.retain(|quote| is_on_the_branch(quote) || is_cut_off_here && has_led_here(quote));
        quotes
    }
}

/// Forgets what was said on the current branch up to a `finalize`, but not to an agent that was at work beside it.
pub(super) fn clear_until(workspace: &Workspace, head: &Head, finalized: Time) -> Result<()> {
    let here = Here::new(workspace, head)?;
    workspace.store.agents().update_all(|session| {
        if session.passed_by >= Some(finalized) || is_at_work(session) {
            return;
        }
        let cleared = here.quotes_of(session);
        session
            .quotes
            .retain(|quote| quote.at > finalized || !cleared.contains(quote));
    })
}

/// Does that for `finalize`. The agent that runs it is still at work, and is cleared at the end of its turn.
pub fn clear_at_finalize(workspace: &Workspace, head: &Head) -> Result<()> {
    let callers: Vec<_> = processes::ancestors()
        .map(|process| Some(process.id))
        .collect();
    let moment = now();
    workspace.store.agents().update_all(|session| {
        if is_at_work(session) && !callers.contains(&session.process) {
            session.passed_by = Some(moment);
        }
    })?;
    clear_until(workspace, head, moment)
}

/// Forgets all that was said.
pub fn clear_all(workspace: &Workspace) -> Result<()> {
    workspace
        .store
        .agents()
        .update_all(|session| session.quotes.clear())
}

/// Returns a line for each quote that the notes have not superseded, by session, the newest session first.
pub fn describe(workspace: &Workspace, handoff: &Handoff) -> Result<Vec<String>> {
    if !workspace.settings.capture {
        return Ok(Vec::new());
    }
    let here = Here::new(workspace, &handoff.snapshot.head)?;
    let mut sessions = workspace.store.agents().sessions();
    for session in &mut sessions {
        let mut quotes = here.quotes_of(session);
        quotes.retain(|quote| !is_superseded(quote, session, handoff));
        session.quotes = quotes;
    }
    sessions.sort_by_key(|session| std::cmp::Reverse(session.quotes.last().map(|quote| quote.at)));
    let mut lines = Vec::new();
    let mut quoted = 0;
    for session in &sessions {
        // Sessions that were only told to continue must not push out the one that was told what to do.
        let has_request = session
            .quotes
            .iter()
            .any(|quote| quote.role == Role::Request);
        if quoted < MAX_QUOTED && (has_request || lines.is_empty()) {
            lines.extend(lines_of(session, here.head));
            quoted += usize::from(has_request);
        }
    }
    Ok(lines)
}

fn lines_of(session: &AgentSession, head: &Head) -> Vec<String> {
    let client = Client::named(&session.client).map_or("An agent", |client| client.title);
    let mut lines = Vec::new();
    for quote in &session.quotes {
        let verb = match quote.role {
            Role::Request => "was asked",
            Role::Answer => "answered",
        };
        let place = match &quote.branch {
            Some(branch) if quote.branch != head.branch => format!(" on {branch}"),
            _ => String::new(),
        };
        lines.push(format!(
            "{}, {client} {verb}{place}: \"{}\"",
            quote.at.format(MOMENT),
            quote.text
        ));
    }
    if session.turn_began.is_some() && !lines.is_empty() {
        lines.push(format!(
            "{client}'s last turn has not ended: it was cut off, or is still running."
        ));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_that_says_nothing_of_the_work_is_no_request() {
        for prompt in [
            "continue",
            "Go on, please.",
            "Pick up where you left off",
            "继续",
            "/clear",
            "Can you continue the previous task? You were interrupted",
            "👍",
            "",
            "<task-notification>done</task-notification>",
            "<hook_context>cut",
        ] {
            assert_eq!(request_in(prompt), None, "{prompt}");
        }
    }

    #[test]
    fn a_short_request_is_one() {
        for prompt in [
            "use redis",
            "continue with the lexer",
            "/fix-tests",
            "git handoff: why does it fail?",
        ] {
            assert_eq!(request_in(prompt), Some(prompt));
        }
    }
}
