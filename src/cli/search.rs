//! `git handoff search`

use anyhow::Result;
use chrono::NaiveDate;
use serde_json::json;
use strum::VariantArray;

use super::outcome::Outcome;
use super::values::{past_date, words};
use super::{list, out};
use crate::memory::search::{self, Only, SearchResult};
use crate::model::text::one_line;
use crate::model::{Ending, Kind};
use crate::workspace::Workspace;

/// With a query, and with filters alone.
const MAX_MATCHES: usize = 10;
const MAX_LISTED: usize = 200;

/// The arguments of `search`.
#[derive(clap::Args)]
#[group(required = true, multiple = true, args = ["query", "kind", "tag", "since", "author"])]
#[command(override_usage = "git handoff search [QUERY]... [OPTIONS]")]
pub struct Args {
    /// Words to look for; with filters alone, the newest notes come first
    #[arg(value_parser = words())]
    query: Vec<String>,
    /// Only notes of this kind
    #[arg(long, value_name = "X")]
    kind: Option<String>,
    /// Only notes with this tag
    #[arg(long, value_name = "X")]
    tag: Option<String>,
    /// Only notes written on or after a day: 2026-03-01, or 30d for thirty days ago
    #[arg(long, value_name = "DATE", value_parser = past_date)]
    since: Option<NaiveDate>,
    /// Only notes by someone whose name has this in it
    #[arg(long, value_name = "X", value_parser = words())]
    author: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Searches lasting memory and every handoff.
pub fn run(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    let only = Only {
        kind: args.kind.as_deref(),
        tag: args.tag.as_deref(),
        author: args.author.as_deref(),
        since: args.since,
    };
    let query = (!args.query.is_empty()).then(|| args.query.join(" "));
    let mut results = out::progress("Reading notes", || {
        search::search(workspace, query.as_deref(), &only)
    })?;
    let limit = if query.is_some() {
        MAX_MATCHES
    } else {
        MAX_LISTED
    };
    let more = results.len().saturating_sub(limit);
    results.truncate(limit);
    search::mark_gone(workspace, &mut results);
    if args.json {
        let fetched = list::fetched_json(workspace);
        out::json(json!({"version": 1, "results": results, "more": more, "fetched": fetched}))?;
        return Ok(Outcome::Fine);
    }
    if results.is_empty() {
        out::tell("nothing matches");
        let kinds: Vec<_> = Kind::VARIANTS.iter().map(|kind| kind.name()).collect();
        if only
            .kind
            .is_some_and(|kind| !kinds.contains(&kind.to_lowercase().as_str()))
        {
            out::hint(format!("the kinds of note are {}", kinds.join(", ")));
        }
    }
    for result in &results {
        print(result)?;
    }
    if more > 0 && query.is_none() {
        out::tell(format!(
            "{more} older notes are not shown; add words or another filter"
        ));
    }
    list::say_when_fetched(workspace);
    Ok(Outcome::Fine)
}

fn print(result: &SearchResult) -> Result<()> {
    out::labelled(
        out::BOLD,
        &format!("{}: ", result.kind),
        one_line(&result.text, 300),
    )?;
    if let Some(question) = &result.question {
        out::line(format!("  Question: {}", one_line(question, 300)))?;
    }
    if let Some(why) = &result.why {
        out::line(format!("  Why: {}", one_line(why, 300)))?;
    }
    let mut origin = Vec::from_iter(result.date.map(|date| date.to_string()));
    origin.extend(result.author.as_ref().map(|author| one_line(author, 60)));
    origin.push(one_line(&result.path, 300));
    origin.extend(result.retired.map(|retired| retired.to_string()));
    origin.extend(
        result
            .gone
            .iter()
            .map(|path| format!("{} is gone", one_line(path, 100))),
    );
    match result.ending {
        None | Some(Ending::Archived) if result.closed => origin.push("closed".to_owned()),
        Some(ending) => origin.push(format!("closed ({ending})")),
        None => {}
    }
    out::labelled(out::DIM, &format!("  {}", origin.join(", ")), "")
}
