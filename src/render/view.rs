//! The data that `show --json` prints and that every template sees.

use serde_json::{Value, json};

use super::time::STAMP;
use crate::document::Document;
use crate::model::{Freshness, Kind, Language, Note, Snapshot, State, time_of};

/// Files named one by one in JSON and to templates.
const MAX_FILES: usize = 1000;

/// Everything that a template can show.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub document: &'a Document,
    pub state: &'a State,
    pub snapshot: &'a Snapshot,
    pub path: &'a str,
    pub language: Language,
    pub surface: Surface,
}

/// Where rendered text goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Surface {
    /// A file or a pipe, which a program or a model may read.
    Stream,
    /// A person's terminal.
    Terminal,
}

impl<'a> View<'a> {
    /// Returns what to send a reader to. A model gets a command, since some clients let it read no ignored file.
    pub fn where_the_rest_is(&self) -> &str {
        if !self.path.starts_with('`') {
            return "`git handoff show`";
        }
        self.path
    }

    /// Returns the text of the first open note of a kind.
    pub fn text_of(&self, kind: Kind) -> Option<&str> {
        self.document
            .open(kind)
            .next()
            .map(|note| note.text.as_str())
    }

    /// Returns the words of the first step.
    pub fn first_step(&self) -> Option<String> {
        Some(self.document.first_step().found()?.note.text)
    }

    /// Returns the handoff as `--json` and the templates see it.
    pub fn json(&self) -> Value {
        let state = self.state;
        let snapshot = self.snapshot;
        let checks = state.checks.iter().zip(&snapshot.freshness).map(|(check, freshness)| {
            json!({
                "command": check.command,
                "exit": check.exit,
                "at": check.at,
                "failed_tests": check.failed_tests,
                "errors": check.errors,
                "current": *freshness == Freshness::Current,
                "changed_since": if let Freshness::Outdated(files) = freshness { &files[..] } else { &[] },
            })
        });
        let sections = self
            .document
            .passages()
            .map(|passage| json!({"heading": passage.heading, "text": passage.text}));
        let mut notes: Vec<_> = self.document.notes().map(note_json).collect();
        notes.sort_by_key(|note| !note["from"].is_null());
        json!({
            "version": 1,
            "path": self.path,
            "project": snapshot.project,
            "branch": snapshot.head.branch,
            "head": snapshot.head.commit,
            "date": self.date(),
            "finalized": state.finalized.is_some(),
            "topic": self.text_of(Kind::Topic),
            "status": self.document.status().found().map(|status| status.note.text),
            "next": self.first_step(),
            "open_decisions": self.document.answer(),
            "upstream": snapshot.upstream,
            "operation": snapshot.operation,
            "stashes": snapshot.stashes,
            "commits": snapshot.commits,
            "changes": snapshot.changes.iter().take(MAX_FILES).collect::<Vec<_>>(),
            "changes_total": snapshot.changes.len(),
            "uncommitted": snapshot.uncommitted.iter().take(MAX_FILES).collect::<Vec<_>>(),
            "uncommitted_total": snapshot.uncommitted.len() + snapshot.unnamed,
            "todos": snapshot.todos,
            "scan_error": snapshot.scan_error,
            "history_error": snapshot.history_error,
            "notes": notes,
            "passages": sections.collect::<Vec<_>>(),
            "checks": checks.collect::<Vec<_>>(),
            "memory": state.saved,
            "author": state.session.author,
            "model": state.session.model,
            "skills": state.session.skills,
        })
    }

    /// Returns the handoff's date: that of `finalize`, else of the last update.
    pub fn date(&self) -> String {
        let at = self
            .state
            .finalized
            .as_ref()
            .map(|finalized| finalized.at)
            .or(self.state.updated);
        at.unwrap_or(self.state.session.started)
            .format(STAMP)
            .to_string()
    }
}

fn note_json(note: &Note) -> Value {
    let written = note.written();
    let mut json = json!(note);
    json["id"] = json!(note.id());
    json["author"] = json!(written.author);
    json["at"] = json!(written.at.and_then(time_of));
    json["from"] = json!(note.home().map(|home| &home.branch));
    json["inferred"] = false.into();
    json
}
