//! Searches lasting memory, the archive and every branch's handoff.

use std::collections::HashSet;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use super::corpus::{self, Fates, Item};
use super::rank::{Ranking, Words, tokens};
use crate::facts::stale_paths;
use crate::lasting::file::{Memory, Retirement};
use crate::model::{Ending, Id, time_of};
use crate::workspace::Workspace;

/// A note that a search has found.
#[derive(Clone, Debug, Serialize)]
pub struct SearchResult {
    pub path: String,
    pub kind: String,
    pub text: String,
    pub why: Option<String>,
    /// The question that a decision settled.
    pub question: Option<String>,
    /// When it was written. For a note without a record, the date of the oldest copy that has it.
    pub date: Option<NaiveDate>,
    pub tags: Vec<String>,
    pub retired: Option<Retirement>,
    pub author: Option<String>,
    pub closed: bool,
    /// A file that it cites, and that has been deleted since.
    pub gone: Option<String>,
    #[serde(skip)]
    full_text: String,
    #[serde(skip)]
    pub ending: Option<Ending>,
    #[serde(skip)]
    at: Option<i64>,
    /// `None` for lasting memory, and for a note without a record.
    #[serde(skip)]
    id: Option<Id>,
    #[serde(skip)]
    words: Id,
}

impl SearchResult {
    fn of(item: &Item<'_>) -> Self {
        let Item { note, memory, .. } = item;
        let written = note.written();
        Self {
            path: item.path.to_owned(),
            kind: item.kind.to_owned(),
            text: note.text.clone(),
            why: note.why.clone(),
            question: note.question.clone(),
            date: match memory {
                Some(memory) => memory.date,
                None => written.at.and_then(time_of).map(|at| at.date_naive()),
            },
            tags: memory.map(|memory| memory.tags.clone()).unwrap_or_default(),
            retired: memory.and_then(|memory| memory.retired),
            author: author_of(item),
            closed: note.done,
            gone: None,
            full_text: note.full_text(),
            ending: None,
            at: written.at,
            id: note.record.as_ref().map(|record| record.id),
            words: note.id_by_words(),
        }
    }

    fn complete(&mut self, fates: &Fates) {
        self.date = self.date.or(fates.first_seen(self.words));
        self.ending = self.id.and_then(|id| fates.ending_of(id));
        let is_archived = self.id.is_none() && self.path.starts_with("archive:");
        self.closed |=
            self.ending.is_some() || is_archived && fates.was_closed_unrecorded(self.words);
    }
}

fn author_of(item: &Item<'_>) -> Option<String> {
    match item.memory {
        Some(memory) => memory.provenance.author.clone(),
        None => item.note.written().author,
    }
}

/// Which notes a search looks at.
pub struct Only<'a> {
    pub kind: Option<&'a str>,
    pub tag: Option<&'a str>,
    /// A piece of the name.
    pub author: Option<&'a str>,
    pub since: Option<NaiveDate>,
}

impl Only<'_> {
    fn admits(&self, item: &Item<'_>) -> bool {
        let is_kind = |kind: &str| item.kind.eq_ignore_ascii_case(kind);
        let has_tag = |tag: &str| {
            item.memory
                .is_some_and(|memory| memory.tags.contains(&tag.to_lowercase()))
        };
        let is_by = |name: &str| {
            author_of(item)
                .is_some_and(|author| author.to_lowercase().contains(&name.to_lowercase()))
        };
        self.kind.is_none_or(is_kind)
            && self.tag.is_none_or(|tag| is_kind(tag) || has_tag(tag))
            && self.author.is_none_or(is_by)
    }
}

/// Returns the matches, best first, or with no query the newest first. Memory that no longer applies comes last.
pub fn search(
    workspace: &Workspace,
    query: Option<&str>,
    only: &Only<'_>,
) -> Result<Vec<SearchResult>> {
    let mut ranking = query.map(Ranking::new);
    let mut results = Vec::new();
    let fates = corpus::each(workspace, |item| match &mut ranking {
        _ if !only.admits(item) => {}
        Some(ranking) => ranking.offer(&Words::of(&item.searchable()), || SearchResult::of(item)),
        None => results.push(SearchResult::of(item)),
    })?;
    results.extend(ranking.into_iter().flat_map(Ranking::best_first));
    for result in &mut results {
        result.complete(&fates);
    }
    results.retain(|result| result.date >= only.since);
    if query.is_none() {
        results.sort_by_key(|result| std::cmp::Reverse((result.date, result.at)));
    }
    results.sort_by_key(|result| result.retired.is_some());
    Ok(results)
}

/// Marks the results that cite a file which is gone. Where history cannot be read, none is known to.
pub fn mark_gone(workspace: &Workspace, results: &mut [SearchResult]) {
    let texts = results.iter().map(|result| result.full_text.as_str());
    let gone = stale_paths::cited_by(&workspace.repo, texts).unwrap_or_default();
    for result in results {
        result.gone = stale_paths::first_in(&result.full_text, &gone);
    }
}

/// A memory, and the query that should find it.
pub(super) struct Trial<'a> {
    pub memory: &'a Memory,
    pub query: &'a str,
}

/// Tells for each trial whether its query finds its memory among the first three.
pub(super) fn are_found(workspace: &Workspace, trials: &[Trial<'_>]) -> Result<Vec<bool>> {
    let mut rankings: Vec<_> = trials
        .iter()
        .map(|trial| Ranking::new(trial.query))
        .collect();
    corpus::each(workspace, |item| {
        let is_tried = trials.iter().any(|trial| trial.memory.path == item.path);
        if !is_tried && item.memory.is_some_and(|memory| memory.retired.is_some()) {
            return;
        }
        let words = Words::of(&item.searchable());
        for (ranking, trial) in rankings.iter_mut().zip(trials) {
            ranking.offer(&words, || trial.memory.path == item.path);
        }
    })?;
    let is_found =
        |ranking: Ranking<bool>| ranking.best_first().into_iter().take(3).any(|is_it| is_it);
    Ok(rankings.into_iter().map(is_found).collect())
}

impl Trial<'_> {
    /// Returns tags that would help the query to find the memory.
    pub fn missing_tags(&self) -> Vec<String> {
        let known: HashSet<_> = tokens(&self.memory.searchable()).into_iter().collect();
        let is_new = |word: &String| tokens(word).iter().any(|token| !known.contains(token));
        let mut words: Vec<_> = self
            .query
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !tokens(word).is_empty())
            .map(str::to_lowercase)
            .collect();
        if words.iter().any(is_new) {
            words.retain(is_new);
        }
        words.truncate(4);
        words
    }
}
