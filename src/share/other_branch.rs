//! `decide --branch`: settles a question of a branch that is not checked out. It uses no network.

use anyhow::{Result, bail};

use super::pushed::HandoffCommit;
use super::remote::Remote;
use super::{fetch_all, sync};
use crate::document::{Document, Entry};
use crate::handoffs::{Handoff, Selector, catalog, sources};
use crate::model::text::one_line;
use crate::model::{Kind, Note, Problem, Received};
use crate::session::{HandoffMut, Incoming, Target};

/// Another branch's handoff, as far as this clone knows it.
pub struct RemoteAnswer<'a> {
    target: Target<'a>,
    own: Handoff,
    /// Fetched, and not merged yet.
    news: Option<(Remote<'a>, HandoffCommit)>,
}

impl<'a> RemoteAnswer<'a> {
    /// Looks at the branch's handoff, and changes nothing.
    pub fn new(target: Target<'a>) -> Result<Self> {
        let workspace = target.workspace;
        let mut own = target.read()?;
        let mut news = None;
        if let Some(name) = remote_holding(&target) {
            let remote = Remote::choose(target.clone(), Some(&name), None)?;
            if let Some(pushed) = fetch_all::stored_pushed(&remote)?
                && !(own.exists && sync::is_a_namesakes(&remote, &pushed, &own)?)
            {
                news = Some((remote, pushed));
            }
        }
        if !own.exists && news.is_none() {
            let Some(copy) = catalog::committed_copy(workspace, &target.branch)? else {
                bail!(
                    Problem::refusal(format!("there is no handoff of a branch \"{}\"", one_line(&target.branch, 60)))
                        .hint("`git handoff pull --all` fetches the team's, and `git handoff list` shows them")
                )
            };
            own.document = copy.document;
            own.state = copy.state.unwrap_or_default();
        }
        Ok(Self { target, own, news })
    }

    /// Finds a question by the number that `list` shows, or by its words.
    pub fn question(&self, name: &str) -> Result<Entry> {
        let find = |document: &Document| {
            Selector::new(document, &self.own.state, self.target.dir()).note(
                name,
                &[Kind::Question],
                Some(Kind::Question),
            )
        };
        let own = find(&self.own.document);
        let Some((_, pushed)) = &self.news else {
            return own;
        };
        match (own, find(&pushed.document)) {
            (Ok(own), Ok(theirs))
                if own
                    .note
                    .ids()
                    .all(|id| theirs.note.ids().all(|other| other != id)) =>
            {
                bail!(
                    Problem::refusal(format!(
                        "\"{}\" names one question here and another on the remote",
                        one_line(name, 60)
                    ))
                    .hint(format!(
                        "name it by its words: {}",
                        one_line(&own.note.text, 80)
                    ))
                    .hint(format!("or: {}", one_line(&theirs.note.text, 80)))
                )
            }
            (Ok(found), _) | (_, Ok(found)) => Ok(found),
            (Err(error), _) if self.own.exists => Err(error),
            (_, Err(error)) => Err(error),
        }
    }

    /// Records a decision, closing the question that it settles. Returns it as it now stands.
    pub fn decide(&self, question: Option<&Entry>, decision: &Note) -> Result<Note> {
        if let Some((remote, pushed)) = &self.news {
            sync::take_in(remote, pushed)?;
        }
        let changed = self.target.edit(|draft| {
            if !self.own.exists && self.news.is_none() {
                self.continue_committed(draft)?;
            }
            let Some(question) = question else {
                return draft.decide(None, decision.clone());
            };
            let by_id = draft.document().by_id();
            let open = question
                .note
                .ids()
                .find_map(|id| by_id.get(&id))
                .filter(|entry| !entry.note.done);
            let Some(entry) = open.copied().cloned() else {
                bail!(
                    Problem::refusal(format!(
                        "\"{}\" is closed already",
                        one_line(&question.note.text, 80)
                    ))
                    .hint(format!(
                        "`git handoff show {}` has the decisions",
                        shell_words::quote(&self.target.branch)
                    ))
                )
            };
            draft.decide(Some(&entry), decision.clone())
        })?;
        Ok(changed.value)
    }

    /// The answer joins the session that asked, by which `why` finds it.
    fn continue_committed(&self, draft: &mut HandoffMut<'_>) -> Result<()> {
        let Handoff {
            document, state, ..
        } = &self.own;
        let sender = Received {
            author: state.session.author.clone().unwrap_or_default(),
            at: state
                .finalized
                .as_ref()
                .map_or(state.session.started, |finalized| finalized.at),
        };
        let committed = Incoming::new(document.clone(), Some(state.clone()), Default::default());
        draft.receive(None, &committed, &sender)
    }
}

/// Returns the remote from which a handoff of the branch was fetched last.
pub fn remote_holding(target: &Target<'_>) -> Option<String> {
    let mut all = sources::fetched(target.workspace);
    all.retain(|fetched| fetched.branch == target.branch && fetched.cached().is_some());
    all.into_iter()
        .max_by_key(|fetched| fetched.asked.at)
        .map(|fetched| fetched.asked.remote)
}
