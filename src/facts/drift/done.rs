//! Finds the commit that seems to have done a step: it adds, changes or removes what the step cites.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

use super::{Past, citations};
use crate::check::citations::{self as cited, Citation};
use crate::document::Document;
use crate::document::inline::code;
use crate::facts::project::Project;
use crate::facts::worktree::{Scan, version_key};
use crate::model::text::{generated_line, one_line};
use crate::model::{Anchor, Commit, Delta, Drift, DriftKind, Kind, Note, ObjectId};

const MAX_COMMITS: usize = 200;
const MAX_STEPS: usize = 20;

/// A step, and the commit that seems to have done it.
pub struct Likely {
    pub step: Note,
    pub commit: Commit,
    delta: Delta,
}

impl Likely {
    /// Says what the commit did.
    pub fn evidence(&self) -> String {
        let verb = match (&self.delta.old, &self.delta.new) {
            (None, _) => "added",
            (_, None) => "removed",
            _ => "changed",
        };
        format!(
            "`{}` {} {verb} {}",
            self.commit.id.short(),
            generated_line(&format!("({})", self.commit.subject()), 60),
            code(&self.delta.path.to_string())
        )
    }

    pub(super) fn to_drift(&self) -> Drift {
        let name = self
            .step
            .name()
            .unwrap_or_else(|| one_line(&self.step.text, 40));
        Drift::new(
            DriftKind::Done,
            format!("{name} may be done: {}.", self.evidence()),
        )
    }
}

/// Returns the open steps that a later commit seems to have done.
pub fn find(
    project: Project<'_>,
    document: &Document,
    past: &Past,
    scan: &Scan,
) -> Result<Vec<Likely>> {
    let steps = document
        .open(Kind::Next)
        .take(MAX_STEPS)
        .map(|step| (step, cited::find(&step.full_text())));
    let steps: Vec<_> = steps.filter(|(_, places)| !places.is_empty()).collect();
    let Some(tip) = &scan.head.commit else {
        return Ok(Vec::new());
    };
    if steps.is_empty() {
        return Ok(Vec::new());
    }
    let history = project.repo.commits(tip, &[], MAX_COMMITS)?;
    let mut search = Search {
        project,
        past,
        scan,
        deltas: HashMap::new(),
    };
    let mut found = Vec::new();
    for (step, places) in steps {
        found.extend(search.for_step(step, &places, later_than(step, past, &history))?);
    }
    Ok(found)
}

/// Returns the commits that were made after a step was written, newest first.
fn later_than<'a>(step: &Note, past: &Past, history: &'a [Commit]) -> Vec<&'a Commit> {
    let written_at = match step
        .record
        .as_ref()
        .and_then(|record| record.commit.as_deref())
    {
        Some(abbreviated) => Some(abbreviated),
        None => past.written.head.as_ref().map(ObjectId::abbreviated),
    };
    let end = history
        .iter()
        .position(|commit| Some(commit.id.abbreviated()) == written_at);
    let at = step.written().at.unwrap_or(past.written.at.timestamp());
    // Where a rebase has taken that commit away, only the dates are left, and a tie proves nothing.
    let is_later = |commit: &&Commit| {
        !commit.is_merge() && (commit.authored > at || end.is_some() && commit.authored == at)
    };
    history[..end.unwrap_or(history.len())]
        .iter()
        .filter(is_later)
        .collect()
}

struct Search<'a> {
    project: Project<'a>,
    past: &'a Past,
    scan: &'a Scan,
    deltas: HashMap<ObjectId, Vec<Delta>>,
}

impl<'a> Search<'a> {
    fn anchor_of(&self, step: &Note, place: &Citation) -> Option<&'a Anchor> {
        self.past.anchors.iter().find(|anchor| {
            anchor.note == step.key()
                && anchor.line == place.line
                && *anchor.cited.as_ref().unwrap_or(&anchor.path) == place.path
        })
    }

    /// Prefers the commit that added or removed a file to the newest that changed one.
    fn for_step(
        &mut self,
        step: &Note,
        places: &[Citation],
        commits: Vec<&Commit>,
    ) -> Result<Option<Likely>> {
        let mut touched = Vec::new();
        for place in places {
            if self.may_be_done(step, place)? {
                touched.push((place, self.anchor_of(step, place)));
            }
        }
        if touched.is_empty() {
            return Ok(None);
        }
        let last_writing = self.past.written.at.timestamp();
        let is_of_the_last_writing = step.written().at.is_none_or(|at| at + 1 >= last_writing);
        let mut newest = None;
        for commit in commits {
            // In a partial clone the files may not be there to be compared.
            let deltas = self
                .deltas
                .entry(commit.id.clone())
                .or_insert_with(|| self.project.repo.changes_of(commit).unwrap_or_default());
            for delta in deltas
                .iter()
                .filter(|delta| self.project.reports(&delta.path))
            {
                let path = delta.path.to_string();
                let is_cited = touched.iter().any(|(place, anchor)| match anchor {
                    Some(anchor) if anchor.is_folder => {
                        (delta.old.is_none() || delta.new.is_none())
                            && Path::new(&path).starts_with(&anchor.path)
                    }
                    Some(anchor) => path == anchor.path,
                    None => Path::new(&path).ends_with(&place.path),
                });
                // Committing what was there when the step was written does not do it.
                let was_there = (is_of_the_last_writing || delta.old.is_some())
                    && self.past.written.content.files.get(&path)
                        == Some(&version_key(delta.new.as_ref()));
                if !is_cited || was_there {
                    continue;
                }
                let likely = Likely {
                    step: step.clone(),
                    commit: commit.clone(),
                    delta: delta.clone(),
                };
                if delta.old.is_none() || delta.new.is_none() {
                    return Ok(Some(likely));
                }
                newest.get_or_insert(likely);
            }
        }
        Ok(newest)
    }

    /// A file that was only renamed, or a cited line that is as it was, shows no work on the step.
    fn may_be_done(&self, step: &Note, place: &Citation) -> Result<bool> {
        let Some(anchor) = self.anchor_of(step, place) else {
            return Ok(true);
        };
        Ok(
            match citations::citation(self.project, self.scan, anchor)?.map(|drift| drift.kind) {
                Some(DriftKind::Moved) => false,
                Some(_) => true,
                None => anchor.around.is_empty(),
            },
        )
    }
}
