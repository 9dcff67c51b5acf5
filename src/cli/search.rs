//! `git handoff search`

use anyhow::Result;
use serde_json::json;

use super::out;
use super::outcome::Outcome;
use super::values::words;
use crate::memory::search::{Corpus, Only, SearchResult};
use crate::model::text::one_line;
use crate::session::Workspace;

const MAX_RESULTS: usize = 10;

/// The arguments of `search`.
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

/// Searches lasting memory and past handoffs.
pub fn run(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    let corpus = out::progress("Reading notes", || Corpus::gather(workspace))?;
    let only = Only {
        kind: args.kind.as_deref(),
        tag: args.tag.as_deref(),
    };
    let results = corpus.search(&args.query.join(" "), &only, MAX_RESULTS);
    if args.json {
        out::json(json!({"version": 1, "results": results}))?;
        return Ok(Outcome::Fine);
    }
    if results.is_empty() {
        out::tell("nothing matches");
    }
    for result in results {
        print(result)?;
    }
    Ok(Outcome::Fine)
}

fn print(result: &SearchResult) -> Result<()> {
    out::labelled(
        out::BOLD,
        &format!("{}: ", result.kind),
        one_line(&result.text, 300),
    )?;
    if let Some(why) = &result.why {
        out::line(format!("  Why: {}", one_line(why, 300)))?;
    }
    let mut origin = result.path.clone();
    if let Some(date) = result.date {
        origin = format!("{date}, {origin}");
    }
    if let Some(retired) = result.retired {
        origin = format!("{origin}, {retired}");
    }
    out::labelled(out::DIM, &format!("  {origin}"), "")
}
