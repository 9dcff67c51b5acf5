//! `git handoff status`

use anyhow::Result;

use super::out;
use super::outcome::Outcome;
use crate::brief::{clone, stranded};
use crate::document::inline::decode;
use crate::document::{Document, Reading};
use crate::handoffs::Handoff;
use crate::model::text::{count, one_line};
use crate::model::{Answer, Kind, Language, Note, Snapshot, now};
use crate::outgoing::unsent;
use crate::render::{MOMENT, age, check_line, surroundings};
use crate::team::addressed;
use crate::workspace::Workspace;

const MAX_LISTED: usize = 6;

/// The arguments of `status`.
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Prints a short summary of the handoff.
pub fn run(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    let handoff = out::scanning(|| workspace.load_and_scan())?;
    let stranded = stranded::describe(workspace, &handoff)?;
    let addressed = addressed::describe(workspace, &handoff)?;
    let unsent = unsent::describe_unsent(workspace, &handoff);
    let of_the_clone = clone::describe(workspace, &handoff)?;
    let handoff = handoff.masked();
    out::notices(workspace);
    if args.json {
        let mut json = handoff.view(Language::ENGLISH).json();
        json["stranded"] = stranded.into();
        json["addressed"] = addressed.into();
        json["unsent"] = unsent.into();
        out::json(json)?;
        return Ok(Outcome::Fine);
    }
    let document = &handoff.document;
    row("Branch", [branch(&handoff.snapshot)])?;
    row("Session", [session(&handoff)])?;
    row("Note", of_the_clone)?;
    print_notes(document)?;
    row("For you", addressed)?;
    row("Not sent", unsent)?;
    row("Stranded", stranded)?;
    let mut checks: Vec<_> = handoff
        .state
        .checks
        .iter()
        .zip(&handoff.snapshot.freshness)
        .collect();
    checks.sort_by_key(|(check, _)| check.exit == 0);
    row(
        "Checks",
        checks
            .into_iter()
            .map(|(check, freshness)| check_line(check, freshness, Language::ENGLISH)),
    )?;
    if !handoff.exists {
        out::tell(format!(
            "there is no {} yet; `git handoff install` keeps one current",
            workspace.path
        ));
    }
    Ok(Outcome::Fine)
}

/// Prints the status and what is open.
pub fn print_notes(document: &Document) -> Result<()> {
    match document.status() {
        Reading::Found(status) => row("Status", [aged(&status.note)])?,
        Reading::NotIdentified => row("Status", ["not identified".to_owned()])?,
        Reading::NotFilledIn => {}
    }
    row("Next", steps(document))?;
    row("Open", questions(document))?;
    row("Blocked", open_notes(document, Kind::Blocker))?;
    row("Conflicts", open_notes(document, Kind::Conflict))
}

/// Prints lines with a label before the first. With no lines it prints nothing.
fn row(mut label: &str, lines: impl IntoIterator<Item = String>) -> Result<()> {
    let mut lines = Vec::from_iter(lines);
    if lines.len() > MAX_LISTED {
        let more = lines.split_off(MAX_LISTED - 1).len();
        lines.push(format!("and {more} more: git handoff resume"));
    }
    for line in lines {
        out::labelled(out::BOLD, &format!("{label:<10}"), one_line(&line, 300))?;
        label = "";
    }
    Ok(())
}

fn branch(snapshot: &Snapshot) -> String {
    let name = snapshot.head.branch.as_deref().unwrap_or("detached HEAD");
    let surroundings = decode(&surroundings(snapshot, Language::ENGLISH)).replace('`', "");
    match &snapshot.head.commit {
        Some(commit) => format!("{name} at {}. {surroundings}", commit.short()),
        None => format!("{name}, no commits yet. {surroundings}"),
    }
}

fn session(handoff: &Handoff) -> String {
    let snapshot = &handoff.snapshot;
    let stage = match &handoff.state.finalized {
        Some(finalized) => format!("finalized {}", finalized.at.format(MOMENT)),
        None => "in progress".to_owned(),
    };
    let mut parts = Vec::new();
    match &snapshot.history_error {
        Some(error) => parts.push(format!("the history could not be read ({error})")),
        None if snapshot.commits.is_empty() => {}
        None => {
            let at_least = if snapshot.commits_cut {
                "at least "
            } else {
                ""
            };
            parts.push(format!(
                "{at_least}{}",
                count(snapshot.commits.len(), "commit")
            ));
        }
    }
    if !snapshot.changes.is_empty() {
        parts.push(format!("{} changed", count(snapshot.changes.len(), "file")));
    }
    match &snapshot.scan_error {
        Some(error) => parts.push(format!("the work tree could not be scanned ({error})")),
        None if snapshot.uncommitted.is_empty() => {}
        None => parts.push(format!("{} uncommitted", snapshot.uncommitted.len())),
    }
    if parts.is_empty() {
        return stage;
    }
    format!("{stage}: {}", parts.join(", "))
}

/// Returns a note's name and words, with its age once that is two days.
pub fn aged(note: &Note) -> String {
    let mut words = one_line(
        &format!("{} {}", note.name().unwrap_or_default(), note.text),
        180,
    );
    words.push_str(&crate::render::home_mark(note));
    if let Some(to) = &note.to {
        words.push_str(&format!(" → {}", one_line(to, 40)));
    }
    match note
        .last_changed()
        .and_then(|at| age(at, now().timestamp()))
    {
        Some(age) => format!("{words} ({age} old)"),
        None => words,
    }
}

fn open_notes(document: &Document, kind: Kind) -> Vec<String> {
    let mut lines: Vec<_> = document.open(kind).map(aged).collect();
    let mentions = document
        .mentions()
        .into_iter()
        .filter(|note| note.kind == kind);
    lines.extend(mentions.map(|note| format!("by its wording: {}", note.text)));
    lines
}

fn steps(document: &Document) -> Vec<String> {
    let first = match document.first_step() {
        Reading::Found(first) => first.note,
        Reading::NotFilledIn => return vec!["not filled in: git handoff next \"…\"".to_owned()],
        Reading::NotIdentified => {
            return vec!["not identified: git handoff next --first \"…\"".to_owned()];
        }
    };
    let others = document
        .open(Kind::Next)
        .filter(|step| step.id() != first.id());
    std::iter::once(&first).chain(others).map(aged).collect()
}

fn questions(document: &Document) -> Vec<String> {
    let open = open_notes(document, Kind::Question);
    let missing = match document.answer() {
        _ if !open.is_empty() => return open,
        Answer::None | Answer::Open => return vec!["none".to_owned()],
        Answer::NotFilledIn if document.is_hand_written() => "none identified",
        Answer::NotFilledIn => "not filled in",
    };
    vec![format!(
        "{missing}: git handoff ask \"…\", or git handoff ask --none"
    )]
}
