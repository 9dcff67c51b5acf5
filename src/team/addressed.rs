//! The questions that wait for this user.

use anyhow::Result;

use super::board::{self, Row, Waiting};
use super::summary::BranchSummary;
use crate::handoffs::Handoff;
use crate::handoffs::homes::Homes;
use crate::handoffs::sources::{self, Source, Wanted};
use crate::model::text::one_line;
use crate::model::{Language, Phrase, now};
use crate::render::age;
use crate::workspace::Workspace;

/// Returns a line for each such question that is not in the handoff, with the command that answers it.
pub fn describe(workspace: &Workspace, handoff: &Handoff) -> Result<Vec<String>> {
    let project = workspace.project();
    let user = User {
        name: project.user_name().unwrap_or_default(),
        emails: project.user_emails(),
    };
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
    let branches = sources::branches(workspace, Wanted::Live)?;
    let (asking, others): (Vec<_>, Vec<_>) = branches
        .into_iter()
        .partition(|branch| branch.sources.iter().any(may_ask));
    for branch in asking {
        let mut summary = BranchSummary::at(workspace, &branch, &homes);
        settled.extend(board::decided_in(&summary.closings));
        summary
            .open
            .retain(|note| note.to.as_ref().is_some_and(|to| user.is_meant_by(to)));
        rows.push(Row::unjudged(branch.name, summary));
    }
    // A copy that a branch inherited may have been answered where it was asked.
    let is_inherited = |row: &Row| {
        row.summary
            .questions()
            .any(|question| !row.summary.is_home_of(question))
    };
    if rows.iter().any(is_inherited) {
        for branch in &others {
            settled.extend(board::decided_in(
                &BranchSummary::at(workspace, branch, &homes).closings,
            ));
        }
    }
    let mut waiting = board::waiting(&rows);
    waiting.retain(|waiting| waiting.question.ids().all(|id| !settled.contains(&id)));
    Ok(waiting.iter().map(line).collect())
}

/// Spares parsing the handoffs that ask nobody anything.
fn is_addressed(handoff: &[u8]) -> bool {
    let text = String::from_utf8_lossy(handoff).to_lowercase();
    let mut labels = Language::ALL
        .iter()
        .map(|language| language.get(Phrase::AskedOf).to_lowercase());
    labels.any(|info| text.contains(&info))
}

fn line(Waiting { branch, question }: &Waiting<'_>) -> String {
    let written = question.written();
    let number = question.number.unwrap_or(1);
    let mut line = format!("{branch} Q{number}");
    if let Some(author) = &written.author {
        line.push_str(&format!(" from {}", one_line(author, 40)));
    }
    if let Some(age) = written.at.and_then(|at| age(at, now().timestamp())) {
        line.push_str(&format!(", {age} old"));
    }
    format!(
        "{line}: {} — git handoff decide --branch {} {number} \"…\" --why \"…\"",
        one_line(&question.text, 100),
        shell_words::quote(branch)
    )
}

struct User {
    name: String,
    emails: Vec<String>,
}

impl User {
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
