//! `git handoff search`

use anyhow::Result;
use serde_json::json;

use super::{Outcome, out, words};
use crate::memory::{self, search::Corpus};
use crate::model::text::one_line;
use crate::session::{Intent, Workspace};

const MAX_RESULTS: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// Words to look for
    #[arg(required = true, value_parser = words())]
    query: Vec<String>,
    /// Only notes of this kind
    #[arg(long, value_name = "X")]
    kind: Option<String>,
    /// Only notes with this tag
    #[arg(long, value_name = "X")]
    tag: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    let corpus = out::progress("Reading notes", || {
        Corpus::gather(
            workspace,
            &memory::load(workspace)?,
            &workspace.read(Intent::Look)?,
        )
    })?;
    let results = corpus.search(
        &args.query.join(" "),
        args.kind.as_deref(),
        args.tag.as_deref(),
        MAX_RESULTS,
    );
    if args.json {
        return out::json(json!({"version": 1, "results": results})).map(|()| Outcome::Fine);
    }
    if results.is_empty() {
        out::tell("nothing matches");
    }
    for hit in &results {
        out::labelled(
            out::BOLD,
            &format!("{}: ", hit.kind),
            one_line(&hit.text, 300),
        )?;
        hit.why
            .iter()
            .try_for_each(|why| out::line(format!("  Why: {}", one_line(why, 300))))?;
        let facts = [
            hit.date.map(|date| date.to_string()),
            Some(hit.path.clone()),
            hit.retired.map(str::to_owned),
        ];
        out::labelled(
            out::DIM,
            &format!(
                "  {}",
                facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
            ),
            "",
        )?;
    }
    Ok(Outcome::Fine)
}
