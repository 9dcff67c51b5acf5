//! Lasting memory: one insight to a file in `memory/`, found by search and recalled by `resume`.

mod advice;
mod file;
pub mod index;
pub mod search;

use std::collections::HashSet;

use anyhow::{Result, bail};

pub use advice::advice;
pub use file::Memory;

use crate::check::{citations, wording};
use crate::document::Entry;
use crate::model::text::one_line;
use crate::model::{Kind, MEMORY_DIR, Note, Problem, RepoPath, Saved, now};
use crate::secrets;
use crate::session::{Handoff, Intent, Workspace};
use crate::store::files;

const MAX_FILE_BYTES: u64 = 256 << 10;
/// Saved notes listed in one handoff.
const MAX_SAVED: usize = 40;

/// Reads every memory file, newest first, marking those that are expired or superseded.
pub fn load(workspace: &Workspace) -> Result<Vec<Memory>> {
    let Ok(folder) = files::inside(&workspace.repo.root, &RepoPath::new(MEMORY_DIR)) else {
        return Ok(Vec::new());
    };
    let read = |name: String| {
        let (path, file) = (format!("{MEMORY_DIR}/{name}"), folder.join(&name));
        let is_note = name.to_lowercase().ends_with(".md")
            && path != workspace.path
            && !index::FILES.contains(&name.as_str())
            && !file.is_symlink();
        Memory::parse(
            path,
            &files::read_text(is_note.then_some(&file)?, MAX_FILE_BYTES)
                .ok()??
                .0,
        )
    };
    let mut all: Vec<_> = files::names_in(&folder)
        .into_iter()
        .filter_map(read)
        .collect();
    let superseded: HashSet<_> = all
        .iter()
        .filter_map(|memory| memory.supersedes.clone())
        .collect();
    let today = now().date_naive();
    for memory in &mut all {
        memory.retired = if superseded.contains(&memory.name) {
            Some("superseded")
        } else {
            memory
                .until
                .filter(|until| *until < today)
                .map(|_| "expired")
        };
    }
    all.sort_by_key(|memory| std::cmp::Reverse(memory.date));
    Ok(all)
}

/// Finds a memory by its name, its file, or a unique piece of its name.
pub fn named<'a>(all: &'a [Memory], name: &str) -> Result<&'a Memory> {
    let stem = name.trim_start_matches("memory/").trim_end_matches(".md");
    let exact = all
        .iter()
        .find(|memory| memory.name == stem || memory.path == format!("{MEMORY_DIR}/{stem}.md"));
    let partial: Vec<_> = all
        .iter()
        .filter(|memory| memory.name.contains(stem))
        .collect();
    match (exact, &partial[..]) {
        (Some(memory), _) | (None, &[memory]) => Ok(memory),
        _ => bail!(
            Problem::refusal(format!(
                "no single memory is named \"{}\"",
                one_line(name, 60)
            ))
            .hint("`git handoff search WORDS` shows their files")
        ),
    }
}

/// Writes the memories, lists them in the handoff, and removes the notes that they were promoted from.
pub fn store(workspace: &Workspace, memories: &[Memory], promoted: &[Entry]) -> Result<()> {
    let texts = memories
        .iter()
        .map(Memory::to_file)
        .collect::<Result<Vec<_>>>()?;
    texts
        .iter()
        .try_for_each(|text| crate::session::lint::refuse_secrets("the note", text, "stored"))?;
    let keys: HashSet<_> = promoted.iter().map(|entry| entry.note.key()).collect();
    workspace.transact(Intent::Edit, |draft| {
        for (memory, text) in memories.iter().zip(&texts) {
            files::create(
                &files::inside(&workspace.repo.root, &RepoPath::new(&memory.path))?,
                text.as_bytes(),
            )?;
            draft.state.saved.retain(|saved| saved.path != memory.path);
            draft.state.saved.push(Saved {
                at: now(),
                path: memory.path.clone(),
                kind: memory.note.kind,
                text: one_line(&memory.note.text, 160),
            });
        }
        draft
            .state
            .saved
            .drain(..draft.state.saved.len().saturating_sub(MAX_SAVED));
        let leaving: Vec<_> = draft
            .document
            .entries()
            .iter()
            .filter(|entry| keys.contains(&entry.note.key()))
            .cloned()
            .collect();
        if draft.writable {
            draft.remove(&leaving)
        } else {
            Ok(())
        }
    })?;
    index::write_index(workspace)
}

/// Tells whether a note may become lasting memory without being named: settled, and with a reason.
pub fn is_promotable(note: &Note) -> bool {
    let is_doubted = crate::model::Language::ALL.iter().any(|language| {
        ["mark_assumption", "mark_verify"]
            .iter()
            .any(|mark| note.full_text().contains(language.get(mark)))
    });
    Kind::REASONED.contains(&note.kind) && !note.done && !is_doubted && wording::has_reason(note)
}

/// Returns live memories as lines for the brief: the corrections, then the rest, most relevant first.
pub fn recall(workspace: &Workspace, handoff: &Handoff) -> Result<(Vec<String>, Vec<String>)> {
    let mut live: Vec<_> = load(workspace)?
        .into_iter()
        .filter(|memory| memory.retired.is_none())
        .collect();
    let snapshot = &handoff.snapshot;
    let mut in_play: Vec<_> = snapshot
        .uncommitted
        .iter()
        .chain(&snapshot.changes)
        .take(200)
        .map(|change| change.path.to_string())
        .collect();
    in_play.extend(
        handoff
            .document
            .open(Kind::Next)
            .flat_map(|step| citations::find(&step.full_text()))
            .map(|cited| cited.path),
    );
    let stems: Vec<_> = in_play
        .iter()
        .map(|path| {
            path.rsplit_once('.')
                .map_or(path.as_str(), |(stem, _)| stem)
        })
        .collect();
    let ranked = search::rank(
        &live.iter().map(Memory::searchable).collect::<Vec<_>>(),
        &stems.join(" "),
    );
    let place: std::collections::HashMap<_, _> = ranked
        .iter()
        .enumerate()
        .map(|(place, index)| (live[*index].path.clone(), place))
        .collect();
    live.sort_by_key(|memory| place.get(&memory.path).copied().unwrap_or(usize::MAX));
    let line = |memory: &Memory| {
        let date = memory
            .date
            .map(|date| format!(", {date}"))
            .unwrap_or_default();
        secrets::mask(&format!(
            "{} ({}{date})",
            crate::render::notes::plain(&memory.note),
            memory.kind
        ))
        .into_owned()
    };
    let (corrections, others): (Vec<_>, Vec<_>) = live
        .iter()
        .partition(|memory| memory.note.kind == Kind::Correction);
    Ok((
        corrections.into_iter().map(line).collect(),
        others.into_iter().map(line).collect(),
    ))
}
