//! `git handoff status`

use anyhow::Result;

use super::out;
use super::outcome::Outcome;
use crate::document::Document;
use crate::model::text::{count, one_line};
use crate::model::{Answer, Kind, Language, Snapshot};
use crate::render::{MOMENT, check_line, surroundings};
use crate::session::{Handoff, Workspace, stranded};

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
    let handoff = out::scanning(|| workspace.refresh_and_count())?;
    let stranded = stranded::describe(workspace, &handoff)?;
    let handoff = handoff.masked();
    out::notices(workspace);
    if args.json {
        let mut json = handoff.view(Language::ENGLISH).json();
        json["stranded"] = stranded.into();
        out::json(json)?;
        return Ok(Outcome::Fine);
    }
    let document = &handoff.document;
    row("Branch", [branch(&handoff.snapshot)])?;
    row("Session", [session(&handoff)])?;
    row(
        "Status",
        open_notes(document, Kind::Status).into_iter().take(1),
    )?;
    row("Next", steps(document))?;
    row("Open", questions(document))?;
    row("Stranded", stranded)?;
    row("Blocked", open_notes(document, Kind::Blocker))?;
    row("Conflicts", open_notes(document, Kind::Conflict))?;
    let checks = handoff.state.checks.iter().zip(&handoff.snapshot.freshness);
    row(
        "Checks",
        checks.map(|(check, freshness)| check_line(check, freshness, Language::ENGLISH)),
    )?;
    if !handoff.exists {
        out::tell(format!(
            "there is no {} yet; `git handoff install` keeps one current",
            workspace.path
        ));
    }
    Ok(Outcome::Fine)
}

/// Prints lines with a label before the first. With no lines it prints nothing.
fn row(mut label: &str, lines: impl IntoIterator<Item = String>) -> Result<()> {
    let mut lines = Vec::from_iter(lines);
    if lines.len() > MAX_LISTED {
        let more = lines.split_off(MAX_LISTED - 1).len();
        lines.push(format!("and {more} more: git handoff show"));
    }
    for line in lines {
        out::labelled(out::BOLD, &format!("{label:<10}"), one_line(&line, 200))?;
        label = "";
    }
    Ok(())
}

fn branch(snapshot: &Snapshot) -> String {
    let name = snapshot.head.branch.as_deref().unwrap_or("detached HEAD");
    let surroundings = surroundings(snapshot, Language::ENGLISH).replace('`', "");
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
    let committed = match &snapshot.history_error {
        Some(error) => format!("the history could not be read ({error})"),
        None => format!(
            "{}, {} changed",
            count(snapshot.commits.len(), "commit"),
            count(snapshot.changes.len(), "file")
        ),
    };
    let uncommitted = match &snapshot.scan_error {
        Some(error) => format!("the work tree could not be scanned ({error})"),
        None => format!("{} uncommitted", snapshot.uncommitted.len()),
    };
    format!("{stage}: {committed}, {uncommitted}")
}

fn open_notes(document: &Document, kind: Kind) -> Vec<String> {
    document
        .open(kind)
        .map(|note| format!("{} {}", note.name().unwrap_or_default(), note.text))
        .collect()
}

fn steps(document: &Document) -> Vec<String> {
    let steps = open_notes(document, Kind::Next);
    if steps.is_empty() {
        return vec!["not filled in: git handoff next \"…\"".to_owned()];
    }
    steps
}

fn questions(document: &Document) -> Vec<String> {
    match document.answer() {
        Answer::Open => open_notes(document, Kind::Question),
        Answer::None => vec!["none".to_owned()],
        Answer::NotFilledIn => {
            vec!["not filled in: git handoff ask \"…\", or git handoff ask --none".to_owned()]
        }
    }
}
