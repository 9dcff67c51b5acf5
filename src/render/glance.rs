//! A branch's work in one line: for a shell's prompt and the greeting after a switch.

use crate::document::Document;
use crate::model::text::{count, one_line};
use crate::model::{CheckRun, Kind, Note};

/// What is open on a branch. Inherited notes are their home's business.
#[derive(Default)]
pub struct Glance {
    /// Such as "tests failed" and "1 question".
    pub marks: Vec<String>,
    /// The next step, or else an open question or a blocker, with its label.
    pub open: Option<String>,
    pub status: Option<String>,
}

/// Says that a check has failed.
pub fn failure(check: &CheckRun) -> &'static str {
    if ["test", "spec"]
        .iter()
        .any(|word| check.command.contains(word))
    {
        "tests failed"
    } else {
        "check failed"
    }
}

/// Counts stashes.
pub fn stashes(number: usize) -> String {
    format!("{number} {}", if number == 1 { "stash" } else { "stashes" })
}

impl Glance {
    /// Takes the last result of each check as it is, since nothing is scanned. Words are cut to `limit` characters.
    pub fn of(document: &Document, checks: &[CheckRun], limit: usize) -> Self {
        let own = |kind| document.open(kind).filter(|note| note.home().is_none());
        let failed = checks
            .iter()
            .find(|check| check.exit != 0 && !check.interrupted);
        let mut marks = Vec::from_iter(failed.map(|check| failure(check).to_owned()));
        let blocker = document
            .filed()
            .map(|entry| &entry.note)
            .find(|note| note.kind == Kind::Blocker && !note.done && note.home().is_none());
        let labelled =
            |label: &str, note: &Note| format!("{label}: {}", one_line(&note.text, limit));
        let step = document
            .first_step()
            .found()
            .filter(|step| step.note.home().is_none());
        let questions = own(Kind::Question).count();
        if blocker.is_some() && (step.is_some() || questions > 0) {
            marks.push("blocked".to_owned());
        }
        if questions > usize::from(step.is_none()) {
            marks.push(count(questions, "question"));
        }
        let open = step.map(|step| labelled("Next", &step.note));
        let open = open.or_else(|| Some(labelled("Open", own(Kind::Question).next()?)));
        Self {
            marks,
            open: open.or_else(|| Some(labelled("Blocked", blocker?))),
            status: document
                .status()
                .found()
                .map(|status| one_line(&status.note.text, limit)),
        }
    }

    /// Returns the line, which is empty if there is nothing to say.
    pub fn line(&self) -> String {
        let marks = (!self.marks.is_empty()).then(|| self.marks.join(", "));
        let words = self.open.clone().or_else(|| self.status.clone());
        marks
            .into_iter()
            .chain(words)
            .collect::<Vec<_>>()
            .join(". ")
    }

    /// Returns the line for a prompt.
    pub fn for_a_prompt(document: &Document, checks: &[CheckRun]) -> String {
        Self::of(document, checks, 50).line()
    }
}
