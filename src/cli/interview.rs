//! The conversation of `finalize`. Each answer is saved at once, so Ctrl-C loses none.

use anyhow::Result;

use super::prompt::{agrees, ask};
use super::{check, out, remember, upkeep};
use crate::document::{Document, Position};
use crate::memory::{self, Details};
use crate::model::text::{count, one_line};
use crate::model::{Answer, Kind, Note};
use crate::render::notes;
use crate::session::{Workspace, lint};

/// What the flags have answered already.
pub struct Answered {
    pub status: bool,
    pub next: bool,
}

/// Asks for what is missing, offers to keep what lasts, and shows the findings.
pub fn hold(workspace: &Workspace, answered: &Answered) -> Result<()> {
    let document = workspace.refresh()?.document;
    out::notices(workspace);
    out::tell("Enter skips a question; Ctrl-C keeps what you have answered");
    if !answered.status {
        ask_status(workspace, &document)?;
    }
    if !answered.next {
        ask_steps(workspace, &document)?;
    }
    for question in document.open(Kind::Question) {
        out::line(one_line(&notes::named(question), 300))?;
        if let Some(text) = ask("  Decision (Enter keeps it open)")? {
            save_with_reason(workspace, Some(question), Note::new(Kind::Decision, text))?;
        }
    }
    if document.answer() == Answer::NotFilledIn {
        ask_open_decisions(workspace)?;
    }
    for kind in Kind::REASONED {
        while let Some(text) = ask(&format!("Add a {kind}"))? {
            save_with_reason(workspace, None, Note::new(kind, text))?;
        }
    }
    offer_lasting_memory(workspace)?;
    for finding in lint::of_handoff(workspace, &workspace.refresh()?)? {
        out::line(check::describe(&workspace.path, &finding))?;
    }
    if agrees("Edit the file before closing?")? {
        upkeep::edit(workspace)?;
    }
    Ok(())
}

fn save(workspace: &Workspace, note: &Note) -> Result<()> {
    workspace.amend(|draft| Ok(draft.add(note.clone(), Position::Last)))?;
    Ok(())
}

/// Saves the note before asking for its reason, and again with it. It closes `question` if that is still there.
fn save_with_reason(workspace: &Workspace, question: Option<&Note>, mut note: Note) -> Result<()> {
    let key = question.map(Note::key);
    workspace.amend(|draft| {
        let entry = draft
            .document()
            .entries()
            .iter()
            .find(|entry| Some(entry.note.key()) == key)
            .cloned();
        draft.decide(entry.as_ref(), note.clone())
    })?;
    note.why = ask("  Why")?;
    if note.why.is_some() {
        save(workspace, &note)?;
    }
    Ok(())
}

fn ask_status(workspace: &Workspace, document: &Document) -> Result<()> {
    if let Some(status) = document.open(Kind::Status).next() {
        out::line(format!("Status so far: {}", one_line(&status.text, 200)))?;
    }
    if let Some(text) = ask("Status")? {
        save(workspace, &Note::new(Kind::Status, text))?;
    }
    Ok(())
}

fn ask_steps(workspace: &Workspace, document: &Document) -> Result<()> {
    for step in document.open(Kind::Next) {
        out::line(format!(
            "{} {}",
            step.name().unwrap_or_default(),
            one_line(&step.text, 200)
        ))?;
    }
    while let Some(text) = ask("Add a next step")? {
        save(workspace, &Note::new(Kind::Next, text))?;
    }
    Ok(())
}

fn ask_open_decisions(workspace: &Workspace) -> Result<()> {
    while let Some(text) = ask("Add an open decision (or type none)")? {
        if text.eq_ignore_ascii_case("none") {
            // After a question was added, "none" means "no more".
            workspace.amend(|draft| match draft.document().answer() {
                Answer::Open => Ok(()),
                Answer::None | Answer::NotFilledIn => draft.answer_none(),
            })?;
            break;
        }
        save(workspace, &Note::new(Kind::Question, text))?;
    }
    Ok(())
}

fn offer_lasting_memory(workspace: &Workspace) -> Result<()> {
    let lasting = memory::remember::promotable(&workspace.refresh()?.document);
    if lasting.is_empty()
        || !agrees(&format!(
            "Move {} with a reason to lasting memory?",
            count(lasting.len(), "note")
        ))?
    {
        return Ok(());
    }
    let notes = lasting.iter().map(|entry| entry.note.clone()).collect();
    let batch = memory::remember::prepare(workspace, notes, Details::default())?;
    remember::report(&memory::remember::store(workspace, &batch, &lasting, None)?)?;
    Ok(())
}
