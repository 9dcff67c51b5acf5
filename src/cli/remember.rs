//! `git handoff remember`

use anyhow::Result;
use chrono::NaiveDate;

use super::out;
use super::outcome::Outcome;
use super::values::{kinds, words};
use crate::lasting::file::Details;
use crate::memory::remember::{self, Miss, Remembered};
use crate::model::{Kind, Note};
use crate::workspace::Workspace;

/// The arguments of `remember`.
#[derive(clap::Args)]
pub struct Args {
    /// The kind of insight
    #[arg(value_parser = kinds(&Kind::LASTING), ignore_case = true, required_unless_present = "promote", requires_all = ["text", "why"])]
    kind: Option<Kind>,
    /// One insight
    #[arg(value_parser = words())]
    text: Option<String>,
    /// The reason
    #[arg(long, value_name = "X", value_parser = words(), allow_hyphen_values = true)]
    why: Option<String>,
    /// A tag beside the kind and the project's name; may be repeated
    #[arg(long, value_name = "X", value_parser = words())]
    tag: Vec<String>,
    /// The words you would search with; the note must be among the first three results
    #[arg(long, value_name = "QUERY", value_parser = words())]
    find_by: Option<String>,
    /// The last day on which it holds, as YYYY-MM-DD
    #[arg(long, value_name = "DATE")]
    until: Option<NaiveDate>,
    /// The name or file of the memory that this one replaces
    #[arg(long, value_name = "NAME")]
    supersedes: Option<String>,
    /// Move a note out of the handoff; without NOTE, every decision, preference, correction and convention that has a reason
    #[arg(long, value_name = "NOTE", conflicts_with_all = ["kind", "text"])]
    promote: Option<Option<String>>,
}

/// Saves a lasting memory note.
pub fn run(workspace: &Workspace, args: Args) -> Result<Outcome> {
    let handoff = workspace.load()?;
    let promoted =
        match &args.promote {
            None => Vec::new(),
            Some(Some(name)) => vec![handoff.selector(workspace).note(
                name,
                &Kind::LASTING,
                Some(Kind::Decision),
            )?],
            Some(None) => remember::promotable(&handoff.document),
        };
    let mut notes: Vec<_> = promoted.iter().map(|entry| entry.note.clone()).collect();
    if let Some(kind) = args.kind
        && let Some(text) = args.text
    {
        notes.push(Note::new(kind, text));
    }
    if notes.is_empty() {
        out::line(
            "Nothing to promote: no decision, preference, correction or convention here has a reason.",
        )?;
        return Ok(Outcome::Fine);
    }
    for note in &mut notes {
        if note.why.is_none() {
            note.why.clone_from(&args.why);
        }
    }
    let batch = remember::prepare(
        workspace,
        notes,
        Details {
            tags: args.tag,
            until: args.until,
            supersedes: args.supersedes,
        },
    )?;
    for warning in &batch.warnings {
        out::warn(warning);
    }
    report(&remember::store(
        workspace,
        &batch,
        &promoted,
        args.find_by.as_deref(),
    )?)
}

/// Says where each memory is, and which of them a search does not find.
pub fn report(remembered: &[Remembered]) -> Result<Outcome> {
    for memory in remembered {
        out::line(format!("Stored {}", memory.path))?;
        if let Some(Miss { query, tags }) = &memory.missed {
            out::warn(format!(
                "it is kept, but a search for \"{query}\" does not find it in the top three"
            ));
            out::hint(format!(
                "add tags to its `tags:` line, such as: {}",
                tags.join(", ")
            ));
        }
    }
    Ok(Outcome::findings_if(
        remembered.iter().any(|memory| memory.missed.is_some()),
    ))
}
