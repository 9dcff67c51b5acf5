//! Which recorded reasons bear on some changes. `why`, the brief, a pull request and the hooks all ask here.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use anyhow::Result;
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::cited::FileNames;
use super::code::{Change, NEIGHBOURS};
use super::evidence;
use super::index::{Entry, Index};
use super::reason::{Link, Reason};
use crate::check::citations;
use crate::document::inline::code;
use crate::facts::anchors::{self, LineFate};
use crate::facts::own_work::{self, Now, Span, bytes_of};
use crate::facts::worktree::Scan;
use crate::facts::{Project, changes};
use crate::git::{Hunk, hunks};
use crate::lasting;
use crate::model::{AddedLines, Anchor, Delta, Head, Id, Key, Kind, Note, ObjectId, RepoPath};
use crate::workspace::{Caller, Workspace};

/// Of a change's files, those that are compared line by line.
const MAX_FILES: usize = 500;
/// Of those, the ones whose lines are followed through history where a reader has not asked for that.
const MAX_FOLLOWED_UNASKED: usize = 20;
/// With more hunks, the whole file is followed.
const MAX_RANGES: usize = 100;

/// A reason, and the place that brings it up.
#[derive(Clone, Serialize, Deserialize)]
pub struct Bearing {
    pub reason: Reason,
    pub path: RepoPath,
    /// In the file as it is now.
    pub line: Option<u32>,
    pub is_gone: bool,
}

impl Bearing {
    /// Returns `path` or `path:line`.
    pub fn place(&self) -> String {
        self.line.map_or(self.path.to_string(), |line| {
            format!("{}:{line}", self.path)
        })
    }

    /// Says who wrote it, and whether the code that it cites has changed since.
    pub fn source(&self) -> String {
        let since = match (self.reason.is_outdated, self.line) {
            _ if self.is_gone => "the file is gone",
            (Some(true), Some(_)) => "the line has changed since",
            (Some(true), None) => "the file has changed since",
            _ => "",
        };
        let mut parts = vec![self.reason.origin(), since.to_owned()];
        parts.retain(|part| !part.is_empty());
        parts.join("; ")
    }

    /// Returns all of it on one line. The reason and its source go through `escape`.
    pub fn line(&self, escape: impl Fn(&str) -> String) -> String {
        let line = format!(
            "{}: {}",
            code(&self.place()),
            escape(&self.reason.statement(200))
        );
        match self.source() {
            source if source.is_empty() => line,
            source => format!("{line} ({})", escape(&source)),
        }
    }
}

/// A file that someone is changing, or has only opened.
pub struct Touched {
    path: RepoPath,
    old_path: RepoPath,
    /// As it was before.
    old: Vec<u8>,
    hunks: Vec<Hunk>,
    is_gone: bool,
}

/// What a note's anchor is compared with. It is worked out once for a file, however many notes cite that.
struct Hashes {
    lines: Vec<Key>,
    versions: Vec<Key>,
}

impl Touched {
    /// Returns one whose changes are not looked at.
    fn whole(path: RepoPath) -> Self {
        Self {
            old_path: path.clone(),
            path,
            old: Vec::new(),
            hunks: Vec::new(),
            is_gone: false,
        }
    }

    /// As `whole`, for a file of the work tree.
    pub fn on_disk(project: Project<'_>, path: RepoPath) -> Self {
        Self {
            is_gone: project
                .repo
                .root
                .join(path.to_path())
                .symlink_metadata()
                .is_err(),
            ..Self::whole(path)
        }
    }

    /// As `on_disk`, for the files that a commit has changed. A renamed one also answers to its old name.
    pub fn of_changes(project: Project<'_>, deltas: &[Delta]) -> Vec<Self> {
        let renames = changes::renames(project, deltas);
        let old_paths: HashSet<_> = renames.values().map(|rename| &rename.from).collect();
        let paths = deltas.iter().map(|delta| &delta.path);
        paths
            .filter(|path| !old_paths.contains(path))
            .map(|path| Self {
                old_path: renames
                    .get(path)
                    .map_or(path, |rename| &rename.from)
                    .clone(),
                ..Self::on_disk(project, path.clone())
            })
            .collect()
    }

    /// Returns the number that the first changed one of some old lines, counted from 0, has now. An insertion changes
    /// its neighbours.
    fn changed_among(&self, lines: Range<u32>) -> Option<u32> {
        let meets = |Hunk { before, .. }: &&Hunk| match before.is_empty() {
            true => (lines.start..=lines.end).contains(&before.start),
            false => before.start < lines.end && lines.start < before.end,
        };
        let hunk = self.hunks.iter().find(meets)?;
        let offset = lines.start.saturating_sub(hunk.before.start);
        Some((hunk.after.start + offset + 1).min(hunk.after.end.max(hunk.after.start + 1)))
    }

    fn hash(&self, project: Project<'_>, is_whole: bool) -> Hashes {
        let now = anchors::line_keys(&project.read_small(&self.path).unwrap_or_default());
        let now_key = anchors::file_key(&now);
        if is_whole {
            return Hashes {
                lines: now,
                versions: vec![now_key],
            };
        }
        let old = anchors::line_keys(&self.old);
        // A note may be newer than the start of the change, and cite the code as it is now.
        Hashes {
            versions: vec![anchors::file_key(&old), now_key],
            lines: old,
        }
    }

    /// A warning counts for its whole file, and any other reason only for the lines that it cites.
    fn weigh(
        &self,
        project: Project<'_>,
        entry: Entry,
        hashes: &OnceCell<Hashes>,
    ) -> Option<Bearing> {
        let is_whole = self.old.is_empty() && self.hunks.is_empty();
        let Entry {
            mut reason,
            path,
            mut line,
            last_line,
            mut anchor,
        } = entry;
        if let (Some(file), Some(number)) = (&reason.memory, line) {
            match is_whole {
                // Only history says where that line is now.
                true => line = None,
                false => anchor = anchor_in_memory(project, file, &format!("`{path}:{number}`")),
            }
        }
        let Hashes {
            lines: keys,
            versions,
        } = hashes.get_or_init(|| self.hash(project, is_whole));
        reason.is_outdated = anchor
            .as_ref()
            .map(|anchor| !versions.contains(&anchor.file));
        let mut place = None;
        if let Some(cited) = line {
            let start = match anchor
                .as_ref()
                .and_then(|anchor| anchors::locate(anchor, keys))
            {
                Some(LineFate::At(start)) => {
                    reason.is_outdated = Some(false);
                    Some(start)
                }
                Some(LineFate::Changed) => anchor
                    .as_ref()
                    .and_then(|anchor| anchors::successor(anchor, keys)),
                None => Some(cited),
            };
            let length = last_line.unwrap_or(cited).saturating_sub(cited);
            place = match is_whole {
                true => start,
                false => start
                    .and_then(|start| self.changed_among(start - 1..start.saturating_add(length))),
            };
            if place.is_some() {
                reason.link = Link::CitesLine;
            } else if !is_whole && !Kind::WARNINGS.contains(&reason.note.kind) {
                return None;
            }
        }
        Some(Bearing {
            reason,
            path: self.path.clone(),
            line: place,
            is_gone: self.is_gone,
        })
    }
}

/// Lasting memory keeps no anchors. Its line numbers mean the code as of its file's last commit.
fn anchor_in_memory(project: Project<'_>, file: &RepoPath, place: &str) -> Option<Anchor> {
    let commit = project
        .repo
        .last_change(&project.repo.head().ok()?.commit?, file)
        .ok()??;
    anchors::at_commit(project, [&Note::new(Kind::Decision, place)], &commit)
        .ok()?
        .pop()
}

/// Returns the wanted reasons that cite the files. For whole files it reads no history, and with no such reason no file.
pub fn citing(
    workspace: &Workspace,
    index: &mut Index<'_>,
    files: &[Touched],
    is_wanted: impl Fn(&Note) -> bool,
) -> Result<Vec<Bearing>> {
    let project = workspace.project();
    let file_names = FileNames::new(project);
    let mut found = Vec::new();
    for file in files {
        let mut names = vec![file.path.clone(), file.old_path.clone()];
        names.dedup();
        let hashes = OnceCell::new();
        for name in &names {
            let entries = index.naming(name)?.into_iter();
            let of_the_file = entries.filter(|entry| {
                is_wanted(&entry.reason.note) && file_names.is_one_of(&entry.path, &names)
            });
            found.extend(of_the_file.filter_map(|entry| file.weigh(project, entry, &hashes)));
        }
    }
    Ok(best_first(found))
}

/// Orders them, and keeps one of each.
fn best_first(mut all: Vec<Bearing>) -> Vec<Bearing> {
    all.sort_by_key(|Bearing { reason, .. }| {
        let is_a_warning = Kind::WARNINGS.contains(&reason.note.kind);
        let is_of_the_lines = reason.link != Link::CitesFile;
        (
            reason.link != Link::CitesLine,
            !is_a_warning,
            !is_of_the_lines,
            std::cmp::Reverse(reason.note.written().at),
        )
    });
    let mut seen = HashSet::new();
    all.retain(|Bearing { reason, .. }| {
        let ids = [reason.note.id(), reason.note.id_by_words()];
        let is_new = ids.iter().all(|id| !seen.contains(id));
        seen.extend(ids);
        is_new
    });
    all
}

/// What a branch has changed since it left its base.
pub struct Work {
    start: Option<ObjectId>,
    files: Vec<Touched>,
}

impl Work {
    /// Without a scan, it ends at the branch's last commit.
    pub fn of(project: Project<'_>, head: &Head, scan: Option<&Scan>) -> Result<Self> {
        let Some(tip) = &head.commit else {
            let dirty = scan.iter().flat_map(|scan| &scan.dirty).take(MAX_FILES);
            return Ok(Self {
                start: None,
                files: dirty
                    .map(|file| Touched::whole(file.path.clone()))
                    .collect(),
            });
        };
        let start = Span::of_head(project, head)?.map_or(tip.clone(), |span| span.fork);
        let mut files = Vec::new();
        for (old_path, work) in own_work::until_now(project, &start, tip, scan)?
            .into_iter()
            .take(MAX_FILES)
        {
            let old = bytes_of(project.repo, work.old.as_ref().map(|version| &version.id))
                .unwrap_or_default();
            let new = match &work.now {
                _ if old.is_empty() => None,
                Now::Gone => Some(Vec::new()),
                Now::Committed(version) => bytes_of(project.repo, Some(&version.id)),
                Now::OnDisk => project.read_small(&work.path),
            };
            // A new, large or binary file counts as a whole.
            files.push(match new.and_then(|new| hunks(&old, &new)) {
                Some(hunks) => Touched {
                    path: work.path,
                    old_path,
                    old,
                    hunks,
                    is_gone: work.now == Now::Gone,
                },
                None => Touched {
                    old_path,
                    ..Touched::whole(work.path)
                },
            });
        }
        Ok(Self {
            start: Some(start),
            files,
        })
    }

    /// Adds files that the work is about to reach.
    pub fn including(mut self, paths: impl IntoIterator<Item = RepoPath>) -> Self {
        self.files.extend(paths.into_iter().map(Touched::whole));
        self
    }

    /// Returns every reason, the best first.
    pub fn all_reasons(&self, workspace: &Workspace) -> Result<Vec<Bearing>> {
        let mut all = citing(workspace, &mut Index::open(workspace)?, &self.files, |_| {
            true
        })?;
        all.extend(self.of_its_lines(workspace, MAX_FILES)?);
        Ok(best_first(all))
    }

    /// As `all_reasons`, for a reader who has not asked for them and must not wait. Lines are followed once for each
    /// state of the work, and never by a hook or over the network.
    pub fn reasons_at_hand(&self, workspace: &Workspace) -> Result<Vec<Bearing>> {
        let mut index = Index::open(workspace)?;
        let mut all = citing(workspace, &mut index, &self.files, |_| true)?;
        let changes: Vec<_> = self
            .files
            .iter()
            .filter(|file| !file.hunks.is_empty())
            .map(|file| (&file.path, &file.hunks))
            .collect();
        if !index.has_reasons() || changes.is_empty() {
            return Ok(all);
        }
        let key = Some(Id::of(serde_json::to_vec(&(
            index.stamp(),
            &self.start,
            changes,
        ))?));
        let cache = index.file("lines");
        let mut kept: Followed = workspace.store.cached(&cache);
        if kept.key != key {
            if workspace.caller == Caller::Hook || workspace.repo.is_partial() {
                return Ok(all);
            }
            kept = Followed {
                key,
                found: self.of_its_lines(workspace, MAX_FOLLOWED_UNASKED)?,
            };
            workspace.store.keep_cached(&cache, &kept);
        }
        all.extend(kept.found);
        Ok(best_first(all))
    }

    /// Returns the reasons of the sessions that wrote the lines which the work changes.
    fn of_its_lines(&self, workspace: &Workspace, limit: usize) -> Result<Vec<Bearing>> {
        let project = workspace.project();
        let (mut places, mut changes) = (Vec::new(), Vec::new());
        let replacing = self
            .files
            .iter()
            .filter(|file| file.hunks.iter().any(|hunk| !hunk.before.is_empty()));
        for file in replacing.take(limit) {
            for (id, lines) in self.writers_of(project, file)? {
                if let Some(commit) = project.repo.commit(&id)? {
                    changes.push(Change {
                        commit,
                        lines: lines.keys,
                        is_one_line: false,
                        is_outdated: false,
                    });
                    places.push((file, lines.first));
                }
            }
        }
        if changes.is_empty() {
            return Ok(Vec::new());
        }
        let file_names = FileNames::new(project);
        let mut found = Vec::new();
        for ranked in evidence::gather(workspace, None, &changes, &lasting::in_force(workspace))? {
            let mut reason = ranked.reason;
            // Every line has a commit, so a message is no news. A squash whose sessions cannot be told apart may be any one's.
            if matches!(reason.link, Link::CommitMessage | Link::Squash) {
                continue;
            }
            let (file, line) = places[ranked.change];
            let names = [file.path.clone(), file.old_path.clone()];
            let mut cited = citations::in_note(&reason.note);
            cited.retain(|cited| project.repo.root.join(&cited.path).is_file());
            if cited.is_empty()
                || cited
                    .iter()
                    .any(|cited| file_names.is_one_of(&cited.path, &names))
            {
                reason.is_outdated = None;
                found.push(Bearing {
                    reason,
                    path: file.path.clone(),
                    line,
                    is_gone: file.is_gone,
                });
            }
        }
        Ok(found)
    }

    fn writers_of(
        &self,
        project: Project<'_>,
        file: &Touched,
    ) -> Result<BTreeMap<ObjectId, Lines>> {
        let text: Vec<_> = file.old.lines().collect();
        let replaced: Vec<_> = file
            .hunks
            .iter()
            .map(|hunk| &hunk.before)
            .filter(|lines| !lines.is_empty())
            .collect();
        let widened = replaced.iter().map(|lines| {
            (lines.start + 1).saturating_sub(NEIGHBOURS).max(1)..=lines.end + NEIGHBOURS
        });
        let ranges = if replaced.len() > MAX_RANGES {
            Vec::new()
        } else {
            widened.collect()
        };
        let replaced: HashSet<_> = replaced.into_iter().flat_map(Range::clone).collect();
        let mut blamed = project
            .repo
            .follow_lines(&file.old_path, self.start.as_ref(), &ranges)?;
        blamed.sort_by_key(|line| line.number);
        let mut by_commit = BTreeMap::new();
        for line in blamed {
            let index = line.number - 1;
            // Nobody decides on a blank line or a closing bracket.
            if let Some(words) = text
                .get(index as usize)
                .filter(|words| words.chars().any(char::is_alphanumeric))
                && replaced.contains(&index)
                && let Some(commit) = line.commit
            {
                let first = || Lines {
                    first: file.changed_among(index..index + 1),
                    keys: Vec::new(),
                };
                by_commit
                    .entry(commit)
                    .or_insert_with(first)
                    .keys
                    .push(AddedLines::key(&line.path, words));
            }
        }
        Ok(by_commit)
    }
}

/// The changed lines of one file that one commit wrote.
struct Lines {
    first: Option<u32>,
    keys: Vec<Key>,
}

/// What following the lines of the work last gave.
#[derive(Default, Serialize, Deserialize)]
struct Followed {
    key: Option<Id>,
    found: Vec<Bearing>,
}
