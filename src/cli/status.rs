//! `git handoff status`

use anyhow::Result;

use super::{Outcome, out};
use crate::model::text::{count, one_line};
use crate::model::{Answer, Kind, Language};
use crate::render::check_line;
use crate::session::{Intent, Workspace, catalog};

const MAX_LISTED: usize = 6;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn row(label: &str, mut lines: Vec<String>) -> Result<()> {
    if lines.len() > MAX_LISTED {
        let more = lines.split_off(MAX_LISTED - 1).len();
        lines.push(format!("and {more} more: git handoff show"));
    }
    let mut labelled = lines
        .iter()
        .zip([label].into_iter().chain(std::iter::repeat("")));
    labelled.try_for_each(|(line, label)| {
        out::labelled(out::BOLD, &format!("{label:<10}"), one_line(line, 200))
    })
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    let handoff = out::progress(out::SCANNING, || workspace.read(Intent::Read))?.masked();
    let stranded = catalog::stranded(workspace, &handoff)?;
    out::notices(workspace);
    if args.json {
        let mut json = handoff.view(Language::ENGLISH).json();
        json["stranded"] = stranded.into();
        return out::json(json).map(|()| Outcome::Fine);
    }
    let (document, snapshot) = (&handoff.document, &handoff.snapshot);
    let mut place = snapshot
        .head
        .branch
        .clone()
        .unwrap_or_else(|| "detached HEAD".to_owned());
    place += &snapshot
        .head
        .commit
        .as_ref()
        .map_or(", no commits yet".to_owned(), |commit| {
            format!(" at {}", commit.short())
        });
    row(
        "Branch",
        vec![format!(
            "{place}. {}",
            crate::render::surroundings(snapshot, Language::ENGLISH).replace('`', "")
        )],
    )?;
    let stage = handoff
        .state
        .finalized
        .as_ref()
        .map_or("in progress".to_owned(), |finalized| {
            format!("finalized {}", finalized.at.format(crate::render::MOMENT))
        });
    let committed = match &snapshot.history_error {
        Some(error) => format!("the history could not be read ({error})"),
        None => {
            format!(
                "{}, {} changed",
                count(snapshot.commits.len(), "commit"),
                count(snapshot.changes.len(), "file")
            )
        }
    };
    let uncommitted = snapshot.scan_error.as_ref().map_or(
        format!("{} uncommitted", snapshot.uncommitted.len()),
        |error| format!("the work tree could not be scanned ({error})"),
    );
    row(
        "Session",
        vec![format!("{stage}: {committed}, {uncommitted}")],
    )?;
    let listed = |kind| {
        document
            .open(kind)
            .map(|note| [note.id().unwrap_or_default(), note.text.clone()].join(" "))
            .collect::<Vec<_>>()
    };
    let or = |lines: Vec<String>, otherwise: &str| {
        if lines.is_empty() {
            vec![otherwise.to_owned()]
        } else {
            lines
        }
    };
    row("Status", listed(Kind::Status).into_iter().take(1).collect())?;
    row(
        "Next",
        or(listed(Kind::Next), "not filled in: git handoff next \"…\""),
    )?;
    let none = if document.answer() == Answer::None {
        "none"
    } else {
        "not filled in: git handoff ask \"…\", or git handoff ask --none"
    };
    row("Open", or(listed(Kind::Question), none))?;
    row("Stranded", stranded)?;
    row("Blocked", listed(Kind::Blocker))?;
    row(
        "Checks",
        handoff
            .state
            .checks
            .iter()
            .zip(&snapshot.currency)
            .map(|(check, currency)| check_line(check, currency, Language::ENGLISH))
            .collect(),
    )?;
    if !handoff.exists {
        out::tell(format!(
            "there is no {} yet; `git handoff install` keeps one current",
            workspace.path
        ));
    }
    Ok(Outcome::Fine)
}
