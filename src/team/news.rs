//! What others have asked this user, or answered, that the user has not been shown.

use std::collections::HashSet;
use std::fmt::Display;

use anyhow::Result;

use super::addressed;
use crate::document::Document;
use crate::handoffs::sources::Branch;
use crate::handoffs::{Handoff, HandoffCopy};
use crate::model::text::one_line;
use crate::model::{Key, Kind, Note, State, now};
use crate::render::notes;
use crate::store::{BranchDir, Ledger, Series};
use crate::workspace::Workspace;

/// An older answer is no news.
const MAX_AGE_SECONDS: i64 = 30 * 24 * 60 * 60;

/// Each tells of a thing once. An agent that reads the brief has not seen what `pull` printed.
#[derive(Clone, Copy, strum::Display)]
enum Teller {
    Pull,
    Brief,
}

impl Teller {
    /// Returns those of some things that it has not told of, and notes that it now does.
    fn untold<T, N: Display>(
        self,
        workspace: &Workspace,
        mut things: Vec<T>,
        name: impl Fn(&T) -> N,
    ) -> Vec<T> {
        let key = |thing: &T| Key::of(format!("{self} {}", name(thing)));
        let told = workspace
            .store
            .owners(Ledger::Told, &Vec::from_iter(things.iter().map(key)));
        let mut seen: HashSet<_> = told.into_keys().collect();
        things.retain(|thing| seen.insert(key(thing)));
        // Where the git directory is read-only, it is told again.
        let _ = workspace
            .store
            .record(Ledger::Told, &Vec::from_iter(things.iter().map(key)), "-");
        things
    }
}

/// Returns a line for each new question and answer, for `pull`.
pub fn after_a_pull(
    workspace: &Workspace,
    current: &Handoff,
    branches: &[Branch],
) -> Result<Vec<String>> {
    let questions = addressed::everywhere(workspace, current, branches)?;
    let questions = Teller::Pull.untold(workspace, questions, |question| question.id);
    let mut lines: Vec<_> = questions
        .into_iter()
        .map(|question| question.line)
        .collect();
    lines.extend(answers(workspace, current, branches, Teller::Pull));
    Ok(lines)
}

/// Returns a line for each new answer, for the brief. That shows questions for as long as they are open.
pub fn for_the_brief(
    workspace: &Workspace,
    current: &Handoff,
    branches: &[Branch],
) -> Result<Vec<String>> {
    Ok(answers(workspace, current, branches, Teller::Brief))
}

struct Answer {
    branch: String,
    decision: Note,
}

fn answers(
    workspace: &Workspace,
    current: &Handoff,
    branches: &[Branch],
    teller: Teller,
) -> Vec<String> {
    let own = workspace.dir_of(&current.state);
    let name = current.state.branch.as_deref().unwrap_or("HEAD");
    let mut all = answers_in(
        workspace,
        name,
        &current.document,
        Some(&current.state),
        &own,
    );
    // Whoever asked has written in that branch's handoff, so this clone has a folder for it. Each version is read once.
    let fetched = branches
        .iter()
        .filter_map(|branch| Some((branch, branch.dir()?, branch.fetched()?)));
    for (branch, dir, _) in teller.untold(workspace, fetched.collect(), |(.., fetched)| {
        fetched.listing.pushed.clone()
    }) {
        if let Some(copy) = branch.combined(workspace).copy {
            all.extend(answers_in(
                workspace,
                &branch.name,
                &copy.document,
                copy.state.as_ref(),
                dir,
            ));
        }
    }
    teller
        .untold(workspace, all, |answer| answer.decision.id())
        .iter()
        .map(line)
        .collect()
}

/// Returns what others have lately decided on questions that this user asked, or in a session that is this user's.
fn answers_in(
    workspace: &Workspace,
    branch: &str,
    document: &Document,
    state: Option<&State>,
    dir: &BranchDir,
) -> Vec<Answer> {
    let user = workspace.project().user_name();
    let is_an_answer = |note: &&Note| {
        let written = note.written();
        note.question.is_some()
            && note.home().is_none()
            && written.author.is_some()
            && written.author != user
            && written
                .at
                .is_some_and(|at| now().timestamp() - at < MAX_AGE_SECONDS)
    };
    let mut decisions: Vec<_> = document.open(Kind::Decision).filter(is_an_answer).collect();
    if !decisions.is_empty() && state.is_none_or(|state| state.session.author != user) {
        let asked = asked_by(user.as_deref(), dir);
        decisions.retain(|decision| {
            decision
                .question
                .as_ref()
                .is_some_and(|question| asked.contains(question))
        });
    }
    let answer = |decision: &Note| Answer {
        branch: branch.to_owned(),
        decision: decision.clone(),
    };
    decisions.into_iter().map(answer).collect()
}

/// A question leaves the handoff when it is answered, so only the drafts still say who asked it.
fn asked_by(user: Option<&str>, dir: &BranchDir) -> HashSet<String> {
    let mut asked = HashSet::new();
    for draft in dir.copies(Series::Drafts) {
        if let Ok(Some(copy)) = HandoffCopy::read(&draft.path) {
            let own = copy
                .document
                .of(Kind::Question)
                .filter(|note| note.written().author.as_deref() == user);
            asked.extend(own.map(|note| note.text.clone()));
        }
    }
    asked
}

fn line(Answer { branch, decision }: &Answer) -> String {
    let author = decision.written().author.unwrap_or_default();
    format!(
        "{} answered on {}: {}",
        one_line(&author, 40),
        one_line(branch, 100),
        one_line(&notes::plain(decision), 400)
    )
}
