//! The conversation of `finalize`. Each answer is saved at once, so Ctrl-C loses none.

use std::io::IsTerminal;

use anyhow::Result;

use super::{finalize, out};
use crate::document::Entry;
use crate::memory::{self, Memory};
use crate::model::text::count;
use crate::model::text::one_line;
use crate::model::{Answer, Kind, Note};
use crate::session::{Handoff, Intent, Workspace, lint};

pub fn is_possible() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Returns `None` if the user just pressed Enter.
pub fn ask(question: &str) -> Result<Option<String>> {
    let answer: String = dialoguer::Input::new()
        .with_prompt(question)
        .allow_empty(true)
        .interact()?;
    Ok(Some(answer.trim().to_owned()).filter(|answer| !answer.is_empty()))
}

fn agrees(question: &str) -> Result<bool> {
    Ok(ask(&format!("{question} [y/N]"))?
        .is_some_and(|answer| answer.to_lowercase().starts_with('y')))
}

fn save(workspace: &Workspace, note: &Note) -> Result<Handoff> {
    Ok(workspace
        .transact(Intent::Amend, |draft| Ok(draft.add(note.clone(), false)))?
        .1)
}

/// Saves the note before asking for its reason, and again with it.
fn save_with_reason(workspace: &Workspace, question: Option<&Entry>, mut note: Note) -> Result<()> {
    workspace.transact(Intent::Amend, |draft| {
        let current = draft
            .document
            .entries()
            .iter()
            .find(|entry| question.is_some_and(|asked| asked.note.key() == entry.note.key()))
            .cloned();
        draft.decide(current.as_ref(), note.clone())
    })?;
    note.why = ask("  Why")?;
    note.why
        .iter()
        .try_for_each(|_| save(workspace, &note).map(drop))
}

pub fn hold(workspace: &Workspace, given: &finalize::Args) -> Result<()> {
    let handoff = workspace.read(Intent::Read)?;
    out::notices(workspace);
    out::tell("Enter skips a question; Ctrl-C keeps what you have answered");
    let show =
        |label: &str, note: &Note| out::line(format!("{label} {}", one_line(&note.text, 200)));
    if given.status.is_none() {
        handoff
            .document
            .open(Kind::Status)
            .take(1)
            .try_for_each(|note| show("Status so far:", note))?;
        ask("Status")?
            .into_iter()
            .try_for_each(|text| save(workspace, &Note::new(Kind::Status, text)).map(drop))?;
    }
    if given.next.is_empty() {
        handoff
            .document
            .open(Kind::Next)
            .try_for_each(|note| show(&note.id().unwrap_or_default(), note))?;
        while let Some(text) = ask("Add a next step")? {
            save(workspace, &Note::new(Kind::Next, text))?;
        }
    }
    for question in handoff
        .document
        .entries()
        .iter()
        .filter(|entry| entry.note.is_open_question())
    {
        out::line(one_line(&crate::render::notes::named(&question.note), 300))?;
        ask("  Decision (Enter keeps it open)")?
            .into_iter()
            .try_for_each(|text| {
                save_with_reason(workspace, Some(question), Note::new(Kind::Decision, text))
            })?;
    }
    if handoff.document.answer() == Answer::NotFilledIn {
        while let Some(text) = ask("Add an open decision (or type none)")? {
            if text.eq_ignore_ascii_case("none") {
                workspace.transact(Intent::Amend, |draft| {
                    if draft.document.answer() == Answer::Open {
                        Ok(())
                    } else {
                        draft.answer_none()
                    }
                })?;
                break;
            }
            save(workspace, &Note::new(Kind::Question, text))?;
        }
    }
    for kind in Kind::REASONED {
        while let Some(text) = ask(&format!("Add a {kind}"))? {
            save_with_reason(workspace, None, Note::new(kind, text))?;
        }
    }

    let handoff = workspace.read(Intent::Read)?;
    let lasting: Vec<_> = handoff
        .document
        .entries()
        .iter()
        .filter(|entry| memory::is_promotable(&entry.note))
        .cloned()
        .collect();
    if !lasting.is_empty()
        && agrees(&format!(
            "Move {} with a reason to lasting memory?",
            count(lasting.len(), "note")
        ))?
    {
        let memories: Vec<_> = lasting
            .iter()
            .map(|entry| Memory::new(entry.note.clone(), &workspace.project(), &[], None, None))
            .collect();
        super::remember::store(workspace, &memories, &lasting, None)?;
    }
    super::check::print(
        &workspace.path,
        &lint::of_handoff(workspace, &workspace.read(Intent::Read)?)?,
        out::line,
    )?;
    if agrees("Edit the file before closing?")? {
        super::upkeep::edit(workspace)?;
    }
    Ok(())
}
