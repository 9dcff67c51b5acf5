//! The questions that wait for this user.

use std::collections::HashSet;

use anyhow::Result;

use super::board::{self, Row, Waiting};
use super::summary::BranchSummary;
use crate::handoffs::Handoff;
use crate::handoffs::homes::Homes;
use crate::handoffs::sources::{self, Branch, Source};
use crate::model::text::one_line;
use crate::model::{Id, Kind, Language, Note, Phrase, now};
use crate::render::age;
use crate::workspace::Workspace;

/// A question for this user, and the line that tells of it.
pub struct Addressed {
    pub id: Id,
    pub line: String,
}

/// Returns a line for each such question that is not in the handoff, with the command that answers it.
pub fn describe(
    workspace: &Workspace,
    handoff: &Handoff,
    branches: &[Branch],
) -> Result<Vec<String>> {
    Ok(elsewhere(workspace, handoff, branches)?
        .into_iter()
        .map(|found| found.line)
        .collect())
}

/// Returns those in the handoff too, but for the user's own.
pub fn everywhere(
    workspace: &Workspace,
    handoff: &Handoff,
    branches: &[Branch],
) -> Result<Vec<Addressed>> {
    let user = User::of(workspace);
    let is_for_the_user = |question: &&Note| {
        question.to.as_ref().is_some_and(|to| user.is_meant_by(to))
            && question.written().author.as_ref() != Some(&user.name)
    };
    let mut all = elsewhere(workspace, handoff, branches)?;
    if let Some(branch) = &handoff.state.branch {
        let here = handoff
            .document
            .open(Kind::Question)
            .filter(is_for_the_user);
        all.extend(here.map(|question| addressed(&Waiting { branch, question })));
    }
    Ok(all)
}

/// Returns the names in a `--to` that fit nobody who has committed here lately or sent a handoff.
pub fn strangers(workspace: &Workspace, to: &str) -> Result<Vec<String>> {
    const MAX_COMMITS: usize = 5000;
    let repo = &workspace.repo;
    let tips: Vec<_> = repo
        .all_branches()?
        .into_iter()
        .map(|branch| branch.tip)
        .collect();
    let commits = repo.commits_of_all(&tips, &[], MAX_COMMITS)?;
    let authors: HashSet<_> = commits
        .into_iter()
        .map(|commit| (commit.author, commit.email))
        .collect();
    let mut known: Vec<_> = authors
        .into_iter()
        .map(|(name, email)| User {
            name,
            emails: vec![email],
        })
        .collect();
    let senders = sources::fetched(workspace)
        .into_iter()
        .filter_map(|fetched| Some(fetched.cached()?.sender.author.clone()));
    known.extend(senders.map(|name| User {
        name,
        emails: Vec::new(),
    }));
    known.push(User::of(workspace));
    let names = to
        .split([',', ';'])
        .map(str::trim)
        .filter(|name| !name.is_empty());
    Ok(names
        .filter(|name| !known.iter().any(|user| user.is_meant_by(name)))
        .map(str::to_owned)
        .collect())
}

fn elsewhere(
    workspace: &Workspace,
    handoff: &Handoff,
    branches: &[Branch],
) -> Result<Vec<Addressed>> {
    let user = User::of(workspace);
    let own = workspace.dir_of(&handoff.state);
    let may_ask = |source: &Source| match source {
        Source::Fetched(fetched) => fetched.cached().is_some_and(|cached| cached.is_addressed),
        Source::Own(dir) if *dir == own => false,
        _ => is_addressed(&source.bytes()),
    };
    let mut rows = Vec::new();
    let homes = Homes::new(workspace);
    let mut settled = handoff.document.ids();
    settled.extend(board::decided_in(
        &own.closings_with(&handoff.state.closings)?,
    ));
    let (asking, others): (Vec<_>, Vec<_>) = branches
        .iter()
        .partition(|branch| branch.sources.iter().any(may_ask));
    for branch in asking {
        let mut summary = BranchSummary::at(workspace, branch, &homes);
        settled.extend(board::decided_in(&summary.closings));
        summary
            .open
            .retain(|note| note.to.as_ref().is_some_and(|to| user.is_meant_by(to)));
        rows.push(Row::unjudged(branch.name.clone(), summary));
    }
    // A copy that a branch inherited may have been answered where it was asked.
    let is_inherited = |row: &Row| {
        row.summary
            .questions()
            .any(|question| !row.summary.is_home_of(question))
    };
    if rows.iter().any(is_inherited) {
        for branch in others {
            settled.extend(board::decided_in(
                &BranchSummary::at(workspace, branch, &homes).closings,
            ));
        }
    }
    let mut waiting = board::waiting(&rows);
    waiting.retain(|waiting| waiting.question.ids().all(|id| !settled.contains(&id)));
    Ok(waiting.iter().map(addressed).collect())
}

/// Spares parsing the handoffs that ask nobody anything.
fn is_addressed(handoff: &[u8]) -> bool {
    let text = String::from_utf8_lossy(handoff).to_lowercase();
    let mut labels = Language::ALL
        .iter()
        .map(|language| language.get(Phrase::AskedOf).to_lowercase());
    labels.any(|info| text.contains(&info))
}

fn addressed(Waiting { branch, question }: &Waiting<'_>) -> Addressed {
    let written = question.written();
    let number = question.number.unwrap_or(1);
    let mut line = format!("{branch} Q{number}");
    if let Some(author) = &written.author {
        line.push_str(&format!(" from {}", one_line(author, 40)));
    }
    if let Some(age) = written.at.and_then(|at| age(at, now().timestamp())) {
        line.push_str(&format!(", {age} old"));
    }
    line.push_str(&format!(": {}", one_line(&question.text, 150)));
    if !question.options.is_empty() {
        line.push_str(&format!(
            " ({})",
            one_line(&question.options.join("; "), 80)
        ));
    }
    let answer = format!(
        "git handoff decide --branch {} {number} \"…\" --why \"…\" --push",
        shell_words::quote(branch)
    );
    Addressed {
        id: question.id(),
        line: format!("{line} — {answer}"),
    }
}

struct User {
    name: String,
    emails: Vec<String>,
}

impl User {
    fn of(workspace: &Workspace) -> Self {
        let project = workspace.project();
        Self {
            name: project.user_name().unwrap_or_default(),
            emails: project.user_emails(),
        }
    }

    /// Takes a whole or a first name, an address or the part before its `@`, in any letter case, among several.
    fn is_meant_by(&self, to: &str) -> bool {
        let name = self.name.to_lowercase();
        let mut forms = vec![name.clone()];
        forms.extend(name.split_whitespace().next().map(str::to_owned));
        for email in self.emails.iter().map(|email| email.to_lowercase()) {
            forms.extend(email.split_once('@').map(|(local, _)| local.to_owned()));
            forms.push(email);
        }
        let to = to.to_lowercase();
        let mut people = to
            .split([',', ';', '<', '>'])
            .map(|person| person.trim().trim_start_matches('@'));
        people.any(|person| !person.is_empty() && forms.iter().any(|form| form == person))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_user_is_known_by_name_or_address() {
        let user = User {
            name: "Dev Two".to_owned(),
            emails: vec!["dt@example.com".to_owned()],
        };
        for to in [
            "dev",
            "Dev Two",
            "@dt",
            "DT@example.com",
            "Lead; Dev",
            "D. <dt@example.com>",
        ] {
            assert!(user.is_meant_by(to), "{to}");
        }
        for to in ["Devon", "Dev One", "dt@example.org", ""] {
            assert!(!user.is_meant_by(to), "{to}");
        }
    }
}
