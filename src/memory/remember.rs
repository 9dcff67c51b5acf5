//! Turns notes into lasting memory: what may be stored, storing it, and proving that it can be found.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::advice::advice;
use super::index;
use super::search::{self, Trial};
use crate::check::wording;
use crate::document::{Document, Entry, NO_LINT};
use crate::lasting::file::{Details, Memory, Provenance};
use crate::lasting::folder;
use crate::model::text::one_line;
use crate::model::{Ending, Kind, Language, Note, Phrase, Problem, RepoPath, Saved, now};
use crate::session::lint;
use crate::store::files;
use crate::workspace::Workspace;
use crate::workspace::other_tools::{Tree, uses_markdownlint};

/// Of one batch, so many get advice and a trial search. Each of those reads all the other notes.
const MAX_EXAMINED: usize = 20;

/// Returns the notes that may become lasting memory without being named: settled ones with a reason.
pub fn promotable(document: &Document) -> Vec<Entry> {
    let is_settled =
        |note: &Note| Kind::REASONED.contains(&note.kind) && !note.done && !is_doubted(note);
    document
        .entries()
        .iter()
        .filter(|entry| is_settled(&entry.note) && wording::has_reason(&entry.note))
        .cloned()
        .collect()
}

fn is_doubted(note: &Note) -> bool {
    let text = note.full_text();
    let has_mark = |language: &Language| {
        [Phrase::MarkAssumption, Phrase::MarkVerify]
            .into_iter()
            .any(|mark| text.contains(language.get(mark)))
    };
    Language::ALL.iter().any(has_mark)
}

/// Memories that are ready to be stored.
pub struct Batch {
    memories: Vec<Memory>,
    /// Signs that one will not age well.
    pub warnings: Vec<String>,
}

/// Makes memories of notes. Each must have its reason.
pub fn prepare(workspace: &Workspace, notes: Vec<Note>, mut details: Details) -> Result<Batch> {
    let existing = folder::load(workspace);
    if let Some(name) = &details.supersedes {
        details.supersedes = Some(folder::named(&existing, name)?.name.clone());
    }
    let folder = workspace.shared_folder();
    let mut batch = Batch {
        memories: Vec::new(),
        warnings: Vec::new(),
    };
    let by_wording: HashMap<_, _> = existing
        .iter()
        .map(|memory| (memory.note.wording(), memory))
        .collect();
    let mut by_path: HashMap<_, _> = existing
        .iter()
        .map(|memory| (memory.path.clone(), memory.note.wording()))
        .collect();
    for note in notes {
        if !wording::has_reason(&note) {
            bail!(
                Problem::refusal("lasting memory always has its reason, and this note gives none")
                    .hint("add --why \"…\"")
            );
        }
        // The same words stored again are the same file.
        let provenance = match by_wording.get(&note.wording()) {
            Some(same) => same.provenance.clone(),
            None => provenance_of(workspace, &note)?,
        };
        let mut memory = Memory::new(
            note,
            provenance,
            &workspace.project().name(),
            &folder,
            &details,
        );
        let wording = memory.note.wording();
        if *by_path.entry(memory.path.clone()).or_insert(wording) != wording {
            memory.lengthen_name();
        }
        if batch.memories.len() < MAX_EXAMINED {
            batch.warnings.extend(advice(&memory, &existing));
        }
        batch.memories.push(memory);
    }
    Ok(batch)
}

fn provenance_of(workspace: &Workspace, note: &Note) -> Result<Provenance> {
    if let Some(record) = &note.record {
        return Ok(Provenance {
            author: record.written.author.clone(),
            session: record.session,
        });
    }
    let handoff = workspace.load()?;
    Ok(Provenance {
        author: workspace.project().user_name(),
        session: handoff.exists.then(|| handoff.state.session.key()),
    })
}

/// A memory that was written.
pub struct Remembered {
    pub path: String,
    /// Set if a search does not find it among the first three.
    pub missed: Option<Miss>,
}

/// A search that should have found a memory.
pub struct Miss {
    pub query: String,
    /// Tags that would help.
    pub tags: Vec<String>,
}

/// Writes the memories, lists them in the handoff and removes the notes that they were `promoted` from.
/// The first few are then searched for, by `query` or else by its own text.
pub fn store(
    workspace: &Workspace,
    batch: &Batch,
    promoted: &[Entry],
    query: Option<&str>,
) -> Result<Vec<Remembered>> {
    write(workspace, &batch.memories, promoted)?;
    index::write_index(workspace)?;
    let trials: Vec<_> = batch
        .memories
        .iter()
        .take(MAX_EXAMINED)
        .map(|memory| Trial {
            memory,
            query: query.unwrap_or(&memory.note.text),
        })
        .collect();
    let mut remembered = Vec::new();
    for (trial, is_found) in trials.iter().zip(search::are_found(workspace, &trials)?) {
        remembered.push(Remembered {
            path: trial.memory.path.clone(),
            missed: (!is_found).then(|| Miss {
                query: trial.query.to_owned(),
                tags: trial.missing_tags(),
            }),
        });
    }
    let untried = batch.memories.iter().skip(trials.len());
    remembered.extend(untried.map(|memory| Remembered {
        path: memory.path.clone(),
        missed: None,
    }));
    Ok(remembered)
}

fn write(workspace: &Workspace, memories: &[Memory], promoted: &[Entry]) -> Result<()> {
    for memory in memories {
        lint::refuse_secrets("the note", &memory.to_file(), "stored")?;
    }
    let keys: HashSet<_> = promoted
        .iter()
        .map(|entry| entry.note.id_by_words())
        .collect();
    let is_linted = uses_markdownlint(&Tree::new(&workspace.repo.root));
    workspace.edit(|draft| {
        for memory in memories {
            let file = files::inside(&workspace.repo.root, &RepoPath::new(&memory.path))?;
            let mut text = memory.to_file();
            // A note has no title and is not wrapped, so it would stop the commit that adds it.
            if is_linted {
                text.extend(["\n", NO_LINT]);
            }
            workspace.store.create_in_tree(&file, text.as_bytes())?;
            draft.record_saved(Saved {
                at: now(),
                path: memory.path.clone(),
                kind: memory.note.kind,
                text: one_line(&memory.note.text, 160),
            });
        }
        if draft.has_store() {
            let mut leaving = draft.document().entries().to_vec();
            leaving.retain(|entry| keys.contains(&entry.note.id_by_words()));
            draft.remove(&leaving, Ending::Remembered)?;
        }
        Ok(())
    })?;
    Ok(())
}
