//! Finds the first commit that seems to have done a step: it adds or removes a path that the step cites, or brings a
//! name that it cites. Any other edit of a cited file shows nothing.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;

use super::{Past, citations};
use crate::check::citations::{self as cited, Citation};
use crate::document::Document;
use crate::document::inline::code;
use crate::facts::definitions::{defined_by, is_source};
use crate::facts::project::{MAX_READ_BYTES, Project};
use crate::facts::worktree::{Scan, version_key};
use crate::model::text::{generated_line, one_line};
use crate::model::{Anchor, Commit, Delta, Drift, DriftKind, Kind, Note, ObjectId, Version};

const MAX_COMMITS: usize = 200;
const MAX_STEPS: usize = 20;
/// Versions of files that are read for names.
const MAX_FILES_READ: usize = 400;

/// A step, and the commit that seems to have done it.
pub struct Likely {
    pub step: Note,
    pub commit: Commit,
    /// What the commit did, as in "added `retry.py`".
    deed: String,
}

impl Likely {
    /// Says what the commit did.
    pub fn evidence(&self) -> String {
        let subject = generated_line(self.commit.subject(), 60);
        format!("`{}` ({subject}) {}", self.commit.id.short(), self.deed)
    }

    pub(super) fn to_drift(&self) -> Drift {
        let name = self.step.name().unwrap_or_default();
        let words = one_line(&self.step.text, 50);
        Drift::new(
            DriftKind::Done,
            format!("{name} may be done (\"{words}\"): {}.", self.evidence()),
        )
    }
}

/// What a step cites.
struct Cited<'a> {
    step: &'a Note,
    places: Vec<Citation>,
    names: Vec<String>,
}

impl Cited<'_> {
    /// Tells whether the step is to take something out, so that adding it is the opposite.
    fn is_a_removal(&self) -> bool {
        let verb = self.step.text.split_whitespace().next().unwrap_or_default();
        ["remove", "delete", "drop"].contains(&verb.to_lowercase().as_str())
    }
}

/// Returns the open steps that a later commit seems to have done.
pub fn find(
    project: Project<'_>,
    document: &Document,
    past: &Past,
    scan: &Scan,
) -> Result<Vec<Likely>> {
    let steps = document.open(Kind::Next).take(MAX_STEPS).map(|step| Cited {
        step,
        places: cited::find(&step.full_text()),
        names: cited::names(&step.text),
    });
    let steps: Vec<_> = steps
        .filter(|cited| !cited.places.is_empty() || !cited.names.is_empty())
        .collect();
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
        files: HashMap::new(),
    };
    let mut found = Vec::new();
    for cited in &steps {
        found.extend(search.for_step(cited, later_than(cited.step, past, &history))?);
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
    files: HashMap<ObjectId, Vec<u8>>,
}

impl<'a> Search<'a> {
    fn anchor_of(&self, step: &Note, place: &Citation) -> Option<&'a Anchor> {
        self.past.anchors.iter().find(|anchor| {
            anchor.note == step.key()
                && anchor.line == place.line
                && *anchor.cited.as_ref().unwrap_or(&anchor.path) == place.path
        })
    }

    fn for_step(&mut self, cited: &Cited<'_>, commits: Vec<&Commit>) -> Result<Option<Likely>> {
        for commit in commits.into_iter().rev() {
            // In a partial clone the files may not be there to be compared.
            let changes = || self.project.repo.changes_of(commit).unwrap_or_default();
            let deltas = self
                .deltas
                .entry(commit.id.clone())
                .or_insert_with(changes)
                .clone();
            let removes_a_file = deltas.iter().any(|delta| delta.new.is_none());
            for delta in &deltas {
                if !self.project.reports(&delta.path) || cited.is_a_removal() && delta.new.is_some()
                {
                    continue;
                }
                let deed = match self.path_deed(cited, commit, delta)? {
                    Some(deed) => Some(deed),
                    None => self.name_deed(cited, delta, removes_a_file),
                };
                if let Some(deed) = deed {
                    return Ok(Some(Likely {
                        step: cited.step.clone(),
                        commit: commit.clone(),
                        deed,
                    }));
                }
            }
        }
        Ok(None)
    }

    fn is_the_file(&self, step: &Note, place: &Citation, delta: &Delta) -> bool {
        let path = delta.path.to_string();
        match self.anchor_of(step, place) {
            Some(anchor) => path == anchor.path,
            None => Path::new(&path).ends_with(&place.path),
        }
    }

    /// Committing what was uncommitted when the step was written does not do it.
    fn was_in_hand(&self, step: &Note, delta: &Delta) -> bool {
        let written = &self.past.written;
        step.written()
            .at
            .is_none_or(|at| at + 1 >= written.at.timestamp())
            && written.content.files.contains_key(&delta.path.to_string())
    }

    /// Says what the change does to a cited path, if that is to add or to remove it.
    fn path_deed(
        &self,
        cited: &Cited<'_>,
        commit: &Commit,
        delta: &Delta,
    ) -> Result<Option<String>> {
        let verb = match (&delta.old, &delta.new) {
            (None, _) => "added",
            (_, None) => "removed",
            _ => return Ok(None),
        };
        if self.was_in_hand(cited.step, delta) {
            return Ok(None);
        }
        for place in &cited.places {
            let folder = place.path.trim_end_matches('/');
            let is_it = if self.is_the_file(cited.step, place, delta) {
                !self.was_only_renamed(cited.step, place)?
            } else if Path::new(&delta.path.to_string()).starts_with(folder) {
                let ends: Vec<_> = commit.parents.iter().chain([&commit.id]).cloned().collect();
                self.project.repo.folder_in(&ends, folder)?.contains(&None)
            } else {
                false
            };
            if is_it {
                return Ok(Some(format!("{verb} {}", code(&place.path))));
            }
        }
        Ok(None)
    }

    fn was_only_renamed(&self, step: &Note, place: &Citation) -> Result<bool> {
        let Some(anchor) = self.anchor_of(step, place) else {
            return Ok(false);
        };
        let drift = citations::citation(self.project, self.scan, anchor)?;
        Ok(drift.is_some_and(|drift| drift.kind != DriftKind::Deleted))
    }

    /// Says which cited name the change brings: into the code of a cited file, or as a definition if no file is cited.
    fn name_deed(
        &mut self,
        cited: &Cited<'_>,
        delta: &Delta,
        removes_a_file: bool,
    ) -> Option<String> {
        let is_cited = cited
            .places
            .iter()
            .any(|place| self.is_the_file(cited.step, place, delta));
        let may_be_anywhere = cited.places.is_empty() && is_source(&delta.path, b"");
        if cited.names.is_empty() || !is_cited && !may_be_anywhere {
            return None;
        }
        let after = self.read(delta.new.as_ref()?)?;
        let before = match &delta.old {
            Some(old) => self.read(old)?,
            // A new file may be an old one under another name, so its names need not be new.
            None if removes_a_file => return None,
            None => String::new(),
        };
        let has = |text: &str, name: &str| {
            let mut lines = text.lines().filter(|line| line.contains(name));
            lines.any(|line| {
                if is_cited {
                    is_in_code(line, name)
                } else {
                    defined_by(line) == Some(name)
                }
            })
        };
        let name = cited
            .names
            .iter()
            .find(|name| has(&after, name) && !has(&before, name))?;
        let was_there = self.was_in_hand(cited.step, delta)
            && self.past.written.content.files.get(&delta.path.to_string())
                == Some(&version_key(delta.new.as_ref()));
        (!was_there).then(|| format!("added {} to {}", code(name), code(&delta.path.to_string())))
    }

    /// Returns `None` for a file that cannot be read, and for any past the limit.
    fn read(&mut self, version: &Version) -> Option<String> {
        if !self.files.contains_key(&version.id) && self.files.len() < MAX_FILES_READ {
            let bytes = self.project.repo.blob(&version.id, MAX_READ_BYTES).ok()??;
            self.files.insert(version.id.clone(), bytes);
        }
        Some(self.files.get(&version.id)?.to_str_lossy().into_owned())
    }
}

/// Tells whether a line has a name as a whole word, outside a comment. A TODO that mentions it has done nothing.
fn is_in_code(line: &str, name: &str) -> bool {
    let starts = ["# ", "//", "/*", "-- ", "<!--"]
        .iter()
        .filter_map(|mark| line.find(mark));
    let code = &line[..starts.min().unwrap_or(line.len())];
    let mut words = code.split(|c: char| !c.is_alphanumeric() && c != '_');
    !code.trim_start().starts_with("* ") && words.any(|word| word == name)
}
