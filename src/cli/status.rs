//! `git handoff status`

use anyhow::Result;

use super::outcome::Outcome;
use super::{list, open, out};
use crate::brief::{around, clone, stranded};
use crate::document::inline::{code, decode};
use crate::document::{Document, Reading};
use crate::handoffs::sources::{self, Wanted};
use crate::handoffs::{Handoff, prompt};
use crate::model::text::{count, one_line};
use crate::model::{Answer, Kind, Language, Note, Snapshot, now};
use crate::outgoing::unsent;
use crate::render::screen::Item;
use crate::render::{MOMENT, age, check_item, surroundings};
use crate::team::addressed;
use crate::workspace::Workspace;

const MAX_LISTED: usize = 6;

/// The arguments of `status`.
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print one line, for a shell's prompt or an agent's status line
    #[arg(long, conflicts_with = "json")]
    short: bool,
}

/// Prints the line for a prompt, if there is one.
pub fn short() -> Result<Outcome> {
    let line = prompt::line();
    if !line.is_empty() {
        out::line(line)?;
    }
    Ok(Outcome::Fine)
}

/// Prints a short summary of the handoff.
pub fn run(args: &Args) -> Result<Outcome> {
    if args.short {
        return short();
    }
    open::here(|workspace| summarise(workspace, args))
}

/// As `run`, but outside a repository it lists the work in all clones.
pub fn bare(args: &Args) -> Result<Outcome> {
    if args.short {
        return short();
    }
    match open::repository_if_any()? {
        Some(repo) => open::for_work(repo, |workspace| summarise(workspace, args)),
        None => list::of_all_clones(args.json),
    }
}

fn summarise(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    let handoff = out::scanning(|| workspace.load_and_scan())?;
    let branches = sources::branches(workspace, Wanted::Live)?;
    let stranded = stranded::describe(workspace, &handoff, &branches)?;
    let addressed = addressed::describe(workspace, &handoff, &branches)?;
    let around = around::measure(workspace, &handoff, &branches);
    let unsent = unsent::describe_unsent(workspace, &handoff);
    let of_the_clone = clone::describe(workspace, &handoff)?;
    let handoff = handoff.masked();
    out::notices(workspace);
    if args.json {
        let mut json = handoff.view(Language::ENGLISH).json();
        json["stranded"] = stranded.into();
        json["addressed"] = addressed.into();
        json["drift"] = serde_json::to_value(&around)?;
        json["unsent"] = unsent.into();
        out::json(json)?;
        return Ok(Outcome::Fine);
    }
    let document = &handoff.document;
    row("Branch", [branch(&handoff.snapshot)])?;
    row("Session", [session(&handoff)])?;
    row("Note", of_the_clone)?;
    row("Meanwhile", around.into_iter().map(|drift| drift.message))?;
    row("Elsewhere", stranded)?;
    row("Not sent", unsent)?;
    let checks = handoff.state.checks.iter().zip(&handoff.snapshot.freshness);
    let mut checks: Vec<_> = checks.collect();
    checks.sort_by_key(|(check, _)| check.exit == 0);
    row(
        "Checks",
        checks
            .into_iter()
            .map(|(check, freshness)| check_item(check, freshness)),
    )?;
    row("For you", addressed)?;
    print_notes(document)?;
    if !handoff.exists {
        out::tell(format!(
            "there is no {} yet; `git handoff install` keeps one current",
            workspace.path
        ));
    }
    Ok(Outcome::Fine)
}

/// Prints what is open, and last the status and the steps.
pub fn print_notes(document: &Document) -> Result<()> {
    row("Conflicts", document.open(Kind::Conflict).map(aged))?;
    row("Blocked", document.open(Kind::Blocker).map(aged))?;
    row("Open", questions(document))?;
    match document.status() {
        Reading::Found(status) => row("Status", [aged(&status.note)])?,
        Reading::NotIdentified(heading) => row("Status", [not_identified(heading, "note status")])?,
        Reading::NotFilledIn => {}
    }
    row("Next", steps(document))
}

/// Prints items with a label before the first. With none it prints nothing.
pub fn row(label: &str, items: impl IntoIterator<Item = impl Into<Item>>) -> Result<()> {
    let mut items: Vec<Item> = items.into_iter().map(Into::into).collect();
    if items.len() > MAX_LISTED {
        let more = items.split_off(MAX_LISTED - 1).len();
        items.push(Item::styled(
            out::DIM,
            format!("and {more} more: git handoff show"),
        ));
    }
    for item in &mut items {
        item.text = one_line(&item.text, 400);
    }
    out::row(label, &items)
}

fn not_identified(heading: Option<String>, command: &str) -> Item {
    let see = heading.map(|heading| format!("; see \"{}\"", one_line(&heading, 60)));
    let text = format!(
        "not identified{}: git handoff {command} \"…\"",
        see.unwrap_or_default()
    );
    Item::styled(out::DIM, text)
}

fn branch(snapshot: &Snapshot) -> String {
    let name = snapshot.head.branch.as_deref().unwrap_or("detached HEAD");
    let surroundings = decode(&surroundings(snapshot, Language::ENGLISH));
    let (name, surroundings) = match out::screen() {
        Some(screen) if screen.has_colour => (code(name), surroundings),
        _ => (name.to_owned(), surroundings.replace('`', "")),
    };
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

fn steps(document: &Document) -> Vec<Item> {
    let first = match document.first_step() {
        Reading::Found(first) => aged(&first.note).into(),
        Reading::NotFilledIn => Item::styled(out::DIM, "not filled in: git handoff next \"…\""),
        Reading::NotIdentified(heading) => not_identified(heading, "next --first"),
    };
    let later = document
        .later_steps()
        .into_iter()
        .map(|step| aged(&step.note).into());
    std::iter::once(first).chain(later).collect()
}

fn questions(document: &Document) -> Vec<Item> {
    let missing = match document.answer() {
        Answer::Open => {
            return document
                .open(Kind::Question)
                .map(|note| aged(note).into())
                .collect();
        }
        Answer::None => return vec!["none".to_owned().into()],
        Answer::NotFilledIn if document.is_hand_written() => "none identified",
        Answer::NotFilledIn => "not filled in",
    };
    let text = format!("{missing}: git handoff ask \"…\", or git handoff ask --none");
    vec![Item::styled(out::DIM, text)]
}
