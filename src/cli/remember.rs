//! `git handoff remember`

use anyhow::{Result, bail};
use chrono::NaiveDate;

use super::{Outcome, out, words};
use crate::check::wording;
use crate::document::Entry;
use crate::memory::search::Corpus;
use crate::memory::{self, Memory};
use crate::model::{Kind, Note, Problem};
use crate::session::{Intent, Workspace, select};

#[derive(clap::Args)]
pub struct Args {
    /// The kind of insight
    #[arg(value_parser = super::notes::kinds(&Kind::LASTING), ignore_case = true, required_unless_present = "promote", requires_all = ["text", "why"])]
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

pub fn run(workspace: &Workspace, args: Args) -> Result<Outcome> {
    let document = workspace.read(Intent::Look)?.document;
    let promoted = match &args.promote {
        None => Vec::new(),
        Some(Some(name)) => vec![select(
            &document,
            name,
            &Kind::LASTING,
            Some(Kind::Decision),
        )?],
        Some(None) => document
            .entries()
            .iter()
            .filter(|entry| memory::is_promotable(&entry.note))
            .cloned()
            .collect(),
    };
    let mut notes: Vec<_> = promoted.iter().map(|entry| entry.note.clone()).collect();
    notes.extend(
        args.kind
            .zip(args.text)
            .map(|(kind, text)| Note::new(kind, text)),
    );
    if notes.is_empty() {
        return out::line("Nothing to promote: no decision, preference, correction or convention here has a reason.")
            .map(|()| Outcome::Fine);
    }
    let existing = memory::load(workspace)?;
    let supersedes = args
        .supersedes
        .map(|name| memory::named(&existing, &name).map(|old| old.name.clone()))
        .transpose()?;
    let mut memories = Vec::new();
    for mut note in notes {
        note.why = note.why.or(args.why.clone());
        if !wording::has_reason(&note) {
            bail!(
                Problem::refusal("lasting memory always has its reason, and this note gives none")
                    .hint("add --why \"…\"")
            );
        }
        memories.push(Memory::new(
            note,
            &workspace.project(),
            &args.tag,
            args.until,
            supersedes.clone(),
        ));
    }
    memories
        .iter()
        .flat_map(|memory| memory::advice(memory, &existing))
        .for_each(out::warn);
    store(workspace, &memories, &promoted, args.find_by.as_deref())
}

/// Stores the memories, then searches for each to prove that it can be found.
pub fn store(
    workspace: &Workspace,
    memories: &[Memory],
    promoted: &[Entry],
    query: Option<&str>,
) -> Result<Outcome> {
    memory::store(workspace, memories, promoted)?;
    let corpus = Corpus::gather(
        workspace,
        &memory::load(workspace)?,
        &workspace.read(Intent::Look)?,
    )?;
    let mut any_lost = false;
    for memory in memories {
        out::line(format!("Stored {}", memory.path))?;
        if let Err(tags) = corpus.verify(memory, query) {
            any_lost = true;
            out::warn(format!(
                "it is kept, but a search for \"{}\" does not find it in the top three",
                query.unwrap_or(&memory.note.text)
            ));
            out::hint(format!(
                "add tags to its `tags:` line, such as: {}",
                tags.join(", ")
            ));
        }
    }
    Ok(Outcome::findings_if(any_lost))
}
