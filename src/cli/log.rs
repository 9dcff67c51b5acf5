//! `git handoff log`

use anyhow::Result;
use serde_json::json;

use super::out;
use super::outcome::Outcome;
use crate::handoffs::catalog::{self, Listed};
use crate::model::Kind;
use crate::model::text::{count, one_line};
use crate::render::MOMENT;
use crate::store::Series;
use crate::workspace::Workspace;

/// The arguments of `log`.
#[derive(clap::Args)]
pub struct Args {
    /// List every branch's, not only this one's
    #[arg(long)]
    all: bool,
    /// List the recent drafts
    #[arg(long)]
    drafts: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Lists stored handoffs.
pub fn run(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    let dir = workspace.dir_of(&workspace.load()?.state);
    let only = if args.all { None } else { Some(&dir) };
    let series = if args.drafts {
        Series::Drafts
    } else {
        Series::Finalized
    };
    let entries = if args.all && !args.drafts {
        catalog::list_with_fetched(workspace)
    } else {
        catalog::list(workspace, only, series)
    };
    out::notices(workspace);
    if args.json {
        out::json(json!({"version": 1, "entries": entries}))?;
        return Ok(Outcome::Fine);
    }
    if entries.is_empty() {
        out::tell(match series {
            Series::Drafts => "there are no drafts yet",
            Series::Finalized => {
                "there is no finalized handoff yet; `--all` looks at other branches, `--drafts` at drafts"
            }
        });
    }
    for entry in &entries {
        let branch = entry.branch.as_deref().unwrap_or("-");
        let line = format!("  {}  {branch}  {}", entry.date.format(MOMENT), gist(entry));
        out::labelled(out::YELLOW, &entry.id.to_string(), line.trim_end())?;
    }
    if args.all {
        super::list::say_when_fetched(workspace);
    }
    Ok(Outcome::Fine)
}

/// Returns what tells a handoff from the others. Drafts often differ only in their number of notes.
fn gist(entry: &Listed) -> String {
    let Ok(document) = entry.document() else {
        return "(unreadable)".to_owned();
    };
    let note = [Kind::Status, Kind::Topic, Kind::Next]
        .into_iter()
        .find_map(|kind| document.open(kind).next());
    let words = note
        .map(|note| one_line(&note.text, 70))
        .unwrap_or_default();
    if let Some(remote) = &entry.remote {
        return format!("{words} (on {remote})");
    }
    if entry.finalized {
        return words;
    }
    format!("{}  {words}", count(document.entries().len(), "note"))
}
