//! What each of an agent's hooks does.

use anyhow::Result;
use chrono::TimeDelta;
use serde_json::Value;

use super::call::Call;
use super::client::AgentHook;
use super::file;
use super::quotes::{self, BRIEF_OPENING, OUR_CLOSING, OUR_VOICE};
use crate::brief::{Additions, Briefing};
use crate::facts::worktree::Scan;
use crate::handoffs::Handoff;
use crate::model::text::one_line;
use crate::model::{Content, now};
use crate::session::HandoffMut;
use crate::store::{AgentSession, AgentStart, Reminder, Role};
use crate::workspace::Workspace;

/// Clients cut context at 10,000 characters, or about as many bytes.
const CONTEXT_LIMIT: usize = 9_500;
/// Within this, the hooks of several settings files report the same start.
const SAME_START: TimeDelta = TimeDelta::seconds(30);

const WRAP_UP: &str = "To wrap up when asked, give `git handoff finalize --from -` Markdown on stdin: a `Status:` line, \
                       `## Next steps`, `## Decisions` and `## Open decisions`. The `handoff` skill has the details.";
const REMINDER: &str = "files have changed in this session, and no note says why. Once the user's request is done, \
                        record what comes next with `git handoff next \"…\"`.";

/// One call, in the work tree that it is for.
pub struct Responder<'a> {
    pub workspace: &'a Workspace,
    pub call: &'a Call,
    pub additions: Additions,
    /// Brings the handoff from a remote, if the settings ask for that.
    pub pull: fn(&Workspace),
}

impl Responder<'_> {
    /// Returns `None` if there is nothing to say.
    pub fn respond(&self) -> Result<Option<Value>> {
        match self.call.hook {
            AgentHook::Start => return self.start(),
            AgentHook::Prompt => return self.prompt(),
            AgentHook::File => {
                let context = file::context(self.workspace, self.call)?;
                return Ok(context.map(|context| self.call.with_context(&context)));
            }
            AgentHook::TurnEnd => self.end_turn()?,
            AgentHook::Answer => self.keep_answer(&self.workspace.load()?)?,
            // The automatic event comes before every request, whether or not anything is then compressed.
            AgentHook::Compress if self.call.field("trigger") == "auto" => {}
            AgentHook::Compress => self.update(|session| {
                session.needs_brief = true;
                session.heard.clear();
            })?,
        }
        Ok(None)
    }

    fn update<T>(&self, change: impl FnOnce(&mut AgentSession) -> T) -> Result<T> {
        self.call.update(self.workspace, change)
    }

    /// Records the model, if the client names one and the session is still open.
    fn record_model(&self, draft: &mut HandoffMut<'_>) {
        let model = one_line(self.call.field("model"), 80);
        if !model.is_empty() && draft.state().finalized.is_none() {
            draft.record_model(&model);
        }
    }

    fn content_of(&self, scan: Option<&Scan>) -> Option<Content> {
        scan?.content(self.workspace.project()).ok()
    }

    /// A store that cannot be written costs the session's record, and not the brief.
    fn start(&self) -> Result<Option<Value>> {
        let began = now();
        let _ = self
            .workspace
            .store
            .agents()
            .record_start(self.call.client.name);
        if let Ok(true) =
            self.update(|session| is_reported_already(session, &self.call.installation))
        {
            return Ok(None);
        }
        (self.pull)(self.workspace);
        let handoff = self.refresh()?;
        let content = self.content_of(handoff.scan.as_deref());
        let _ = self.update(|session| {
            session.start.get_or_insert(AgentStart { at: began });
            // What has changed between two runs of a resumed session is someone else's work.
            if session.turn_began.is_none() {
                session.content = None;
            }
            see(session, content);
            // What it was told is no longer in its context.
            if matches!(self.call.field("source"), "compact" | "clear") {
                session.heard.clear();
            }
            session.needs_brief = self.call.is_deaf_start();
        });
        let briefing = self.gather(handoff)?;
        Ok(briefing.map(|briefing| self.call.with_context(&self.brief(&briefing, ""))))
    }

    fn gather(&self, handoff: Handoff) -> Result<Option<Briefing>> {
        let mut additions = self.additions;
        // In the middle of a session, its request is no history.
        if self.call.field("source") == "compact" {
            additions.quoted = |_, _| Ok(Vec::new());
        }
        Briefing::gather(self.workspace, handoff, None, additions)
    }

    fn refresh(&self) -> Result<Handoff> {
        let refreshed = self.workspace.load_and_scan_with(|draft| {
            self.record_model(draft);
            Ok(())
        })?;
        Ok(refreshed.handoff)
    }

    /// Returns the brief within the budget, and with `ending` within the client's own limit.
    fn brief(&self, briefing: &Briefing, ending: &str) -> String {
        let mut budget = self.workspace.settings.budget.min(CONTEXT_LIMIT);
        loop {
            let text = briefing.text(budget);
            let brief = format!(
                "{BRIEF_OPENING}\n{}\n\n{WRAP_UP}\n{ending}",
                text.trim_end()
            );
            let size = self.call.size_of(&brief);
            if size <= CONTEXT_LIMIT {
                return brief;
            }
            budget = budget * CONTEXT_LIMIT / size * 19 / 20;
        }
    }

    /// This is on the path of every prompt, so as a rule it reads neither the work tree nor the handoff.
    fn prompt(&self) -> Result<Option<Value>> {
        let workspace = self.workspace;
        let head = workspace.repo.head()?;
        let before = self.update(|session| {
            let before = session.clone();
            session.needs_brief = false;
            before
        })?;
        // Before the request is kept, or the brief would give it back as history.
        let mut briefing = None;
        if before.needs_brief {
            briefing = self.gather(self.refresh()?)?;
        }
        let began = now();
        let request = quotes::request_in(self.call.field("prompt"));
        let quote = request.and_then(|text| quotes::take(workspace, &head, Role::Request, text));
        let installation = &self.call.installation;
        let process = workspace
            .settings
            .capture
            .then(quotes::client_process)
            .flatten();
        let was_interrupted = self.update(|session| {
            session.process = process;
            quotes::keep(session, quote);
            let is_open = session.turn_began.replace(began).is_some();
            // Another settings file's hook may have just reported this same prompt.
            if !is_open {
                session.prompted_by = Some(installation.clone());
            }
            is_open && session.prompted_by.as_ref() == Some(installation)
        })?;
        // An interrupted turn has no end at which its work could be seen.
        let mut content = None;
        if was_interrupted
            && before.reminder == Reminder::NothingChanged
            && !workspace.repo.is_large()
        {
            content = self.content_of(Some(&Scan::take(workspace.project(), &head)));
        }
        let mut context = String::new();
        if (before.reminder == Reminder::Due || content.is_some())
            && self.claim_reminder(content)?
        {
            context = format!("{OUR_VOICE}{REMINDER} {OUR_CLOSING}");
        }
        if let Some(briefing) = &briefing {
            context = self.brief(briefing, &context);
        }
        Ok((!context.is_empty()).then(|| self.call.with_context(&context)))
    }

    /// Tells whether this call is to give the session's reminder.
    fn claim_reminder(&self, content: Option<Content>) -> Result<bool> {
        let due_since = self.update(|session| {
            see(session, content);
            if session.reminder != Reminder::Due {
                return None;
            }
            session.reminder = Reminder::Settled;
            Some(session.start.as_ref()?.at)
        })?;
        let Some(started) = due_since else {
            return Ok(false);
        };
        Ok(quotes::noted_at(&self.workspace.load_and_scan()?) < Some(started))
    }

    fn keep_answer(&self, handoff: &Handoff) -> Result<()> {
        let workspace = self.workspace;
        let quote = quotes::take(
            workspace,
            &handoff.snapshot.head,
            Role::Answer,
            self.call.answer(),
        );
        let finalized = handoff
            .state
            .finalized
            .as_ref()
            .map(|finalized| finalized.at);
        self.update(|session| {
            // The answer that reports a wrap-up is no news beside it.
            if finalized.is_none()
                || finalized < session.turn_began
                || finalized <= session.passed_by
            {
                quotes::keep(session, quote);
            }
        })
    }

    /// Refreshes the file, which covers clients that turn git's hooks off, and sees what the turn has changed.
    fn end_turn(&self) -> Result<()> {
        let refreshed = self.workspace.after_turn(|draft| {
            self.record_model(draft);
            Ok(())
        })?;
        let handoff = &refreshed.handoff;
        self.keep_answer(handoff)?;
        let content = self.content_of(handoff.scan.as_deref());
        self.update(|session| {
            see(session, content);
            quotes::follow_turn(session, &handoff.snapshot.head);
            session.turn_began = None;
            session.start.get_or_insert(AgentStart { at: now() });
        })?;
        // `finalize` left this turn's request alone, and from a sandbox it could not write the store at all.
        match &handoff.state.finalized {
            Some(finalized) => {
                quotes::clear_until(self.workspace, &handoff.snapshot.head, finalized.at)
            }
            None => Ok(()),
        }
    }
}

/// Tells whether another settings file has just reported this start.
fn is_reported_already(session: &mut AgentSession, installation: &String) -> bool {
    let is_recent = session
        .started_again
        .is_some_and(|at| now() - at < SAME_START);
    let is_repeated = is_recent && !session.started_by.contains(installation);
    if !is_repeated {
        session.started_by.clear();
        session.started_again = Some(now());
    }
    session.started_by.push(installation.clone());
    is_repeated
}

/// Takes in a look at the work tree. One that failed shows no change.
fn see(session: &mut AgentSession, content: Option<Content>) {
    let Some(content) = content else { return };
    let has_changed = session
        .content
        .as_ref()
        .is_some_and(|seen| *seen != content);
    if has_changed && session.reminder == Reminder::NothingChanged {
        session.reminder = Reminder::Due;
    }
    session.content = Some(content);
}
