//! Searches lasting memory, the archive and every branch's handoff.

use std::collections::HashSet;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use super::file::{Memory, Retirement};
use super::folder;
use super::rank::{rank, tokens};
use crate::document::Document;
use crate::model::{Key, Kind, Note};
use crate::session::{HandoffCopy, Workspace, catalog};
use crate::store::Series;

/// A note that a search can find.
#[derive(Clone, Debug, Serialize)]
pub struct SearchResult {
    pub path: String,
    pub kind: String,
    pub text: String,
    pub why: Option<String>,
    pub date: Option<NaiveDate>,
    pub tags: Vec<String>,
    pub retired: Option<Retirement>,
    #[serde(skip)]
    searchable: String,
}

impl SearchResult {
    fn of_note(note: &Note, path: &str, date: Option<NaiveDate>) -> Self {
        Self {
            path: path.to_owned(),
            kind: note.kind.to_string(),
            text: note.text.clone(),
            why: note.why.clone(),
            date,
            tags: Vec::new(),
            retired: None,
            searchable: format!("{}\n{}", note.text, note.full_text()),
        }
    }

    fn of_memory(memory: &Memory) -> Self {
        Self {
            kind: memory.kind.clone(),
            tags: memory.tags.clone(),
            retired: memory.retired,
            searchable: memory.searchable(),
            ..Self::of_note(&memory.note, &memory.path, memory.date)
        }
    }
}

/// Which notes a search looks at.
#[derive(Default)]
pub struct Only<'a> {
    pub kind: Option<&'a str>,
    pub tag: Option<&'a str>,
}

impl Only<'_> {
    fn admits(&self, result: &SearchResult) -> bool {
        let is_kind = |kind: &str| result.kind.eq_ignore_ascii_case(kind);
        self.kind.is_none_or(is_kind)
            && self
                .tag
                .is_none_or(|tag| is_kind(tag) || result.tags.contains(&tag.to_lowercase()))
    }
}

/// Every note of this clone, each once.
#[derive(Default)]
pub struct Corpus {
    results: Vec<SearchResult>,
    seen: HashSet<Key>,
}

impl Corpus {
    /// Takes each note from memory, else the current handoff, else the newest archive that has it, else another branch.
    pub fn gather(workspace: &Workspace) -> Result<Self> {
        let mut corpus = Self::default();
        for memory in folder::load(workspace) {
            corpus.seen.insert(memory.note.key());
            corpus.results.push(SearchResult::of_memory(&memory));
        }
        let current = workspace.look()?;
        corpus.add(
            &current.document,
            &workspace.path,
            current.state.written.map(|written| written.at.date_naive()),
        );
        for listed in catalog::list(workspace, None, Series::Finalized) {
            // `log` shows a copy that cannot be read.
            let Ok(document) = listed.document() else {
                continue;
            };
            let place = listed
                .committed
                .unwrap_or_else(|| format!("archive:{}", listed.id));
            corpus.add(&document, &place, Some(listed.date.date_naive()));
        }
        for shelf in workspace.store.shelves() {
            // Another branch's unreadable copy is reported when that branch is checked out.
            if let Some(label) = shelf.label()
                && let Ok(Some(copy)) = HandoffCopy::latest_on(&shelf)
            {
                let place = format!("branch:{}", label.branch.unwrap_or(shelf.name));
                corpus.add(
                    &copy.document,
                    &place,
                    copy.written_at().map(|at| at.date_naive()),
                );
            }
        }
        Ok(corpus)
    }

    fn add(&mut self, document: &Document, path: &str, date: Option<NaiveDate>) {
        for note in document.notes() {
            if self.seen.insert(note.key()) {
                self.results.push(SearchResult::of_note(note, path, date));
            }
        }
        for passage in document.passages() {
            let note = Note {
                details: vec![passage.heading.clone()],
                ..Note::new(Kind::Idea, &passage.text)
            };
            if self.seen.insert(note.key()) {
                self.results.push(SearchResult {
                    kind: "text".to_owned(),
                    ..SearchResult::of_note(&note, path, date)
                });
            }
        }
    }

    /// Returns the best matches. Notes that no longer apply come last.
    pub fn search(&self, query: &str, only: &Only<'_>, limit: usize) -> Vec<&SearchResult> {
        let admitted: Vec<_> = self
            .results
            .iter()
            .filter(|result| only.admits(result))
            .collect();
        let texts: Vec<_> = admitted
            .iter()
            .map(|result| result.searchable.clone())
            .collect();
        let mut matches: Vec<_> = rank(&texts, query)
            .into_iter()
            .map(|index| admitted[index])
            .collect();
        matches.sort_by_key(|result| result.retired.is_some());
        matches.truncate(limit);
        matches
    }

    /// Returns tags that would help, if a query does not find a memory among the first three.
    pub(super) fn missing_tags(&self, memory: &Memory, query: &str) -> Option<Vec<String>> {
        if self
            .search(query, &Only::default(), 3)
            .iter()
            .any(|result| result.path == memory.path)
        {
            return None;
        }
        let known: HashSet<_> = tokens(&memory.searchable()).into_iter().collect();
        let is_new = |word: &String| tokens(word).iter().any(|token| !known.contains(token));
        let mut words: Vec<_> = query
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !tokens(word).is_empty())
            .map(str::to_lowercase)
            .collect();
        if words.iter().any(is_new) {
            words.retain(is_new);
        }
        words.truncate(4);
        Some(words)
    }
}
