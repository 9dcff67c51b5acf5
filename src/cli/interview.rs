//! The conversation of `finalize`: what is done, what still holds, what comes next, and what is undecided.
//! Each answer is saved at once, so Ctrl-C loses none.

use anyhow::Result;

use super::out;
use super::prompt::ask;
use super::status::aged;
use crate::document::{Document, Entry};
use crate::handoffs::Handoff;
use crate::model::{Answer, Id, Kind, Note};
use crate::session::{HandoffMut, finalize};
use crate::workspace::Workspace;

/// What the flags have answered already.
pub struct Answered<'a> {
    pub status: bool,
    pub next: &'a [String],
    pub open_decisions: bool,
}

/// Asks what is done, what still holds, what comes next, and what is undecided.
pub fn hold(workspace: &Workspace, answered: &Answered<'_>) -> Result<()> {
    let handoff = workspace.load_and_scan()?;
    out::notices(workspace);
    out::tell("Enter skips a question; Ctrl-C keeps what you have answered");
    ask_what_is_done(workspace, &handoff, answered.next)?;
    ask_about_blockers(workspace, &handoff.document)?;
    if !answered.status {
        ask_status(workspace, &handoff.document)?;
    }
    if answered.next.is_empty() {
        ask_next_steps(workspace)?;
    }
    if !answered.open_decisions {
        ask_about_decisions(workspace, &handoff.document)?;
    }
    Ok(())
}

fn save(workspace: &Workspace, note: &Note) -> Result<()> {
    workspace.amend(|draft| Ok(draft.add(note.clone())))?;
    Ok(())
}

/// Returns the entries of these notes as they stand now. The file may have changed while the user thought.
fn entries_of(draft: &HandoffMut<'_>, ids: &[Id]) -> Vec<Entry> {
    let by_id = draft.document().by_id();
    ids.iter()
        .filter_map(|id| by_id.get(id).copied().cloned())
        .collect()
}

fn tick(workspace: &Workspace, notes: &[&Note]) -> Result<()> {
    let ids: Vec<_> = notes.iter().map(|note| note.id()).collect();
    if !ids.is_empty() {
        workspace.amend(|draft| {
            let entries = entries_of(draft, &ids);
            draft.tick(&entries);
            Ok(())
        })?;
    }
    Ok(())
}

/// Returns the notes that an answer such as `1 3`, `N1, N3` or `all` names, or `None` if it is no such answer.
/// A note with no number of its own goes by its position.
fn named<'a>(answer: &str, notes: &[&'a Note]) -> Option<Vec<&'a Note>> {
    match answer.to_lowercase().as_str() {
        "all" => return Some(notes.to_vec()),
        "none" | "no" | "n" => return Some(Vec::new()),
        _ => {}
    }
    let mut chosen = Vec::new();
    for word in answer.split([' ', ',']).filter(|word| !word.is_empty()) {
        let number: u32 = word.trim_start_matches(['N', 'n', 'Q', 'q']).parse().ok()?;
        let (note, _) = notes
            .iter()
            .zip(1..)
            .find(|(note, position)| note.number.unwrap_or(*position) == number)?;
        chosen.push(*note);
    }
    Some(chosen)
}

fn choose<'a>(question: &str, notes: &[&'a Note]) -> Result<Vec<&'a Note>> {
    while let Some(answer) = ask(question)? {
        match named(&answer, notes) {
            Some(chosen) => return Ok(chosen),
            None => out::tell("answer with numbers from the list, `all`, or Enter"),
        }
    }
    Ok(Vec::new())
}

fn ask_what_is_done(workspace: &Workspace, handoff: &Handoff, just_added: &[String]) -> Result<()> {
    let mut steps: Vec<_> = handoff.document.open(Kind::Next).collect();
    steps.retain(|step| !just_added.contains(&step.text));
    if steps.is_empty() {
        return Ok(());
    }
    let likely = finalize::likely_done(workspace, handoff)?;
    out::aside("");
    for step in &steps {
        out::aside(format!("  {}", aged(step)));
        if let Some(found) = likely.iter().find(|found| found.step.id() == step.id()) {
            out::aside(format!("     likely done: {}", found.evidence()));
        }
    }
    tick(
        workspace,
        &choose("Which steps are done? (numbers)", &steps)?,
    )
}

fn ask_about_blockers(workspace: &Workspace, document: &Document) -> Result<()> {
    let blockers: Vec<_> = document.open(Kind::Blocker).collect();
    if blockers.is_empty() {
        return Ok(());
    }
    out::aside("");
    for (blocker, number) in blockers.iter().zip(1..) {
        out::aside(format!("  {number} {}", aged(blocker)));
    }
    tick(
        workspace,
        &choose("Which blockers are gone? (numbers)", &blockers)?,
    )
}

/// Takes a yes for Enter, and asks again after a no: neither is meant as a note.
fn ask_for_words(question: &str) -> Result<Option<String>> {
    while let Some(answer) = ask(question)? {
        match answer.to_lowercase().as_str() {
            "y" | "yes" => break,
            "n" | "no" => out::tell("type the new words, or press Enter to change nothing"),
            _ => return Ok(Some(answer)),
        }
    }
    Ok(None)
}

fn ask_status(workspace: &Workspace, document: &Document) -> Result<()> {
    out::aside("");
    let mut question = "Status";
    if let Some(status) = document.status().found() {
        out::aside(format!("  {}", aged(&status.note)));
        question = "Status (Enter if that still holds)";
    }
    match ask_for_words(question)? {
        Some(text) => save(workspace, &Note::new(Kind::Status, text)),
        None => {
            let confirmed = workspace.amend(|draft| {
                draft.confirm_status();
                Ok(())
            });
            confirmed.map(drop)
        }
    }
}

fn ask_next_steps(workspace: &Workspace) -> Result<()> {
    out::aside("");
    let mut question = "Next step";
    if let Some(step) = workspace.load()?.document.first_step().found() {
        out::aside(format!("  {}", aged(&step.note)));
        question = "Next step (Enter if that comes first)";
    }
    let mut steps = Vec::new();
    while let Some(text) = ask_for_words(question)? {
        steps.push(Note::new(Kind::Next, text));
        workspace.amend(|draft| {
            draft.put_first(&steps);
            Ok(())
        })?;
        question = "And then (Enter if that is all)";
    }
    Ok(())
}

fn ask_about_decisions(workspace: &Workspace, document: &Document) -> Result<()> {
    let open: Vec<_> = document.open(Kind::Question).collect();
    out::aside("");
    for question in &open {
        out::aside(format!("  {}", aged(question)));
    }
    let prompt = match document.answer() {
        Answer::Open => "Open decisions (a number to settle, or a new question)",
        Answer::None => "Open decisions (a new question)",
        Answer::NotFilledIn => "Open decisions (a question, or none)",
    };
    while let Some(answer) = ask(prompt)? {
        match named(&answer, &open) {
            Some(_) if open.is_empty() => {
                workspace.amend(|draft| draft.answer_none())?;
            }
            Some(chosen) => {
                for question in chosen {
                    settle(workspace, question)?;
                }
            }
            // It may be meant as the answer to one of them.
            None if !open.is_empty() && !answer.ends_with(['?', '？'])
                || opens_with_a_number(&answer) =>
            {
                out::tell("give only numbers from the list; a new question ends with ?");
                continue;
            }
            None => save(workspace, &Note::new(Kind::Question, answer))?,
        }
        break;
    }
    Ok(())
}

/// Tells `1 7` and `1 use Redis` from a new question.
fn opens_with_a_number(answer: &str) -> bool {
    let first = answer.split([' ', ',']).next().unwrap_or_default();
    first.trim_start_matches(['Q', 'q']).parse::<u32>().is_ok() && !answer.ends_with('?')
}

/// Saves the decision before asking for its reason, and again with it.
fn settle(workspace: &Workspace, question: &Note) -> Result<()> {
    let Some(text) = ask(&format!(
        "  Decision on {}",
        question.name().unwrap_or_default()
    ))?
    else {
        return Ok(());
    };
    let mut decision = Note::new(Kind::Decision, text);
    workspace.amend(|draft| {
        let entry = entries_of(draft, &[question.id()]).pop();
        draft.decide(entry.as_ref(), decision.clone())
    })?;
    decision.why = ask("  Why")?;
    if decision.why.is_some() {
        save(workspace, &decision)?;
    }
    Ok(())
}
