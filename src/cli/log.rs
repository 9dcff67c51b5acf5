//! `git handoff log`

use anyhow::Result;
use serde_json::json;

use super::{Outcome, out};
use crate::model::Kind;
use crate::model::text::one_line;
use crate::render::MOMENT;
use crate::session::{Intent, Workspace, catalog};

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

pub fn run(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    let shelf = workspace
        .store
        .shelf(workspace.read(Intent::Look)?.state.branch.as_deref());
    let entries = catalog::list(workspace, (!args.all).then_some(&shelf), args.drafts);
    out::notices(workspace);
    if args.json {
        return out::json(json!({"version": 1, "entries": entries})).map(|()| Outcome::Fine);
    }
    if entries.is_empty() {
        out::tell(if args.drafts {
            "there are no drafts yet"
        } else {
            "there is no finalized handoff yet; `--all` looks at other branches, `--drafts` at drafts"
        });
    }
    for entry in &entries {
        let gist = entry
            .document()
            .map_or("(unreadable)".to_owned(), |document| {
                let told = [Kind::Status, Kind::Topic, Kind::Next]
                    .into_iter()
                    .find_map(|kind| document.open(kind).next());
                let told = told
                    .map(|note| one_line(&note.text, 70))
                    .unwrap_or_default();
                if args.drafts {
                    format!(
                        "{}  {told}",
                        crate::model::text::count(document.entries().len(), "note")
                    )
                } else {
                    told
                }
            });
        let line = format!(
            "  {}  {}  {gist}",
            entry.date.format(MOMENT),
            entry.branch.as_deref().unwrap_or("-")
        );
        out::labelled(out::YELLOW, &entry.id.to_string(), line.trim_end())?;
    }
    Ok(Outcome::Fine)
}
