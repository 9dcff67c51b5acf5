//! Remembers what a note's `path:line` pointed at, and finds that line again.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use anyhow::Result;
use bstr::ByteSlice;

use super::project::{MAX_READ_BYTES, Project};
use crate::check::citations::{self, Citation};
use crate::document::Document;
use crate::git::is_safe_path;
use crate::model::{Anchor, Commit, Key, Keys, Kind, Note, ObjectId, RepoPath};

const MAX_ANCHORS: usize = 40;
/// Lines remembered on each side of the cited one.
const CONTEXT: usize = 2;

/// Ignores indentation and line endings, which change without the line changing.
pub fn line_keys(bytes: &[u8]) -> Vec<Key> {
    bytes.lines().map(|line| Key::of(line.trim())).collect()
}

/// Returns one key for all of a file's lines.
pub fn file_key(lines: &[Key]) -> Key {
    Key::of(String::from(lines.iter().copied().collect::<Keys>()))
}

fn window(lines: &[Key], index: usize) -> impl Iterator<Item = Key> + '_ {
    (0..=2 * CONTEXT).map(move |offset| {
        (index + offset)
            .checked_sub(CONTEXT)
            .and_then(|at| lines.get(at))
            .copied()
            .unwrap_or_default()
    })
}

/// Keeps the anchors of notes that are still open, and sets those of new notes.
pub fn update(project: Project<'_>, document: &Document, held: &[Anchor]) -> Result<Vec<Anchor>> {
    set(
        Resolver {
            project,
            commit: None,
            listing: None,
        },
        document.notes(),
        held,
    )
}

/// Returns the anchors that the notes would have got in a clean checkout of a commit.
pub fn at_commit<'n>(
    project: Project<'_>,
    notes: impl IntoIterator<Item = &'n Note>,
    commit: &Commit,
) -> Result<Vec<Anchor>> {
    set(
        Resolver {
            project,
            commit: Some(commit),
            listing: None,
        },
        notes,
        &[],
    )
}

/// Returns the last commit of a tracked handoff, if this clone's history reaches back to it.
pub fn last_commit_of_handoff(
    project: Project<'_>,
    tip: Option<&ObjectId>,
) -> Result<Option<Commit>> {
    let path = &project.settings.path;
    let Some(tip) = tip else { return Ok(None) };
    if !project.repo.commit_has(Some(tip), path)? {
        return Ok(None);
    }
    let commit = project.repo.last_change(tip, path)?;
    Ok(commit.filter(|commit| !project.repo.shallow_edges().contains(&commit.id)))
}

fn set<'n>(
    mut resolver: Resolver<'_>,
    notes: impl IntoIterator<Item = &'n Note>,
    held: &[Anchor],
) -> Result<Vec<Anchor>> {
    let project = resolver.project;
    let mut notes: Vec<_> = notes.into_iter().filter(|note| !note.done).collect();
    notes.sort_by_key(|note| (note.kind != Kind::Next, note.kind == Kind::Done));
    let mut anchors = Vec::new();
    let mut seen = HashSet::new();
    for note in notes {
        let key = note.key();
        for cited in citations::find(&note.full_text()) {
            if anchors.len() == MAX_ANCHORS {
                return Ok(anchors);
            }
            if !seen.insert((key, cited.path.clone(), cited.line)) {
                continue;
            }
            // A reworded note has another key, and its citation then means the code as it is now.
            let is_same = |anchor: &&Anchor| {
                anchor.note == key
                    && anchor.line == cited.line
                    && *anchor.cited.as_ref().unwrap_or(&anchor.path) == cited.path
            };
            if let Some(anchor) = held.iter().find(is_same) {
                anchors.push(anchor.clone());
            } else if let Some(path) = resolver.resolve(&cited.path)?
                && project.reports(&path)
                && is_safe_path(&path)
            {
                anchors.push(pin(key, cited, &path, &resolver.content(&path)?));
            } else if let Some(folder) = resolver.folder(&cited.path)? {
                anchors.push(Anchor {
                    is_folder: true,
                    ..pin(key, cited, &folder, &[])
                });
            }
        }
    }
    Ok(anchors)
}

fn pin(note: Key, cited: Citation, path: &RepoPath, content: &[u8]) -> Anchor {
    let lines = line_keys(content);
    let mut anchor = Anchor {
        note,
        path: path.to_string(),
        file: file_key(&lines),
        line: cited.line,
        ..Anchor::default()
    };
    if cited.path != anchor.path {
        anchor.cited = Some(cited.path);
    }
    if let Some(index) = cited.line.map(|line| line as usize - 1)
        && let Some(key) = lines.get(index)
    {
        anchor.around = window(&lines, index).collect();
        anchor.repeated = lines.iter().filter(|line| *line == key).count() > 1;
    }
    anchor
}

/// Finds the file that a citation means. People often give only the end of its path.
struct Resolver<'a> {
    project: Project<'a>,
    /// `None` for the work tree.
    commit: Option<&'a Commit>,
    /// Listed only once a citation is no whole path.
    listing: Option<Listing>,
}

#[derive(Default)]
struct Listing {
    by_file_name: HashMap<Vec<u8>, Vec<RepoPath>>,
    folders: HashSet<RepoPath>,
}

impl Resolver<'_> {
    fn listing(&mut self) -> Result<&Listing> {
        let repo = self.project.repo;
        if self.listing.is_none() {
            let paths = match self.commit {
                Some(commit) => repo
                    .diff_trees(None, Some(&commit.tree))?
                    .into_iter()
                    .map(|delta| delta.path)
                    .collect(),
                None => repo.tracked_paths()?,
            };
            let listing = self.listing.insert(Listing::default());
            for path in paths {
                listing.folders.extend(path.folders());
                listing
                    .by_file_name
                    .entry(path.file_name().to_vec())
                    .or_default()
                    .push(path);
            }
        }
        Ok(self.listing.get_or_insert_default())
    }

    fn resolve(&mut self, cited: &str) -> Result<Option<RepoPath>> {
        let path = RepoPath::new(cited);
        if self.commit.is_none() && self.project.repo.root.join(cited).is_file() {
            return Ok(Some(path));
        }
        let is_left_out = || {
            is_safe_path(&path)
                && self
                    .project
                    .repo
                    .left_out(&path)
                    .is_ok_and(|files| !files.is_empty())
        };
        let is_off_the_disk = self.commit.is_some() || is_left_out();
        let Some(namesakes) = self.listing()?.by_file_name.get(path.file_name()) else {
            return Ok(None);
        };
        if is_off_the_disk && namesakes.contains(&path) {
            return Ok(Some(path));
        }
        let tail = format!("/{cited}");
        let matches: Vec<_> = namesakes
            .iter()
            .filter(|full| full.as_bytes().ends_with(tail.as_bytes()))
            .collect();
        Ok(match matches[..] {
            [only] => Some(only.clone()),
            _ => None,
        })
    }

    /// Returns the folder of tracked files that a citation names in full.
    fn folder(&mut self, cited: &str) -> Result<Option<RepoPath>> {
        let path = RepoPath::new(cited.trim_end_matches('/'));
        let is_listed = self.listing()?.folders.contains(&path);
        let is_there =
            self.commit.is_some() || self.project.repo.root.join(path.to_path()).is_dir();
        Ok((is_listed && is_there && self.project.reports(&path)).then_some(path))
    }

    /// A file that cannot be read has no lines to follow.
    fn content(&self, path: &RepoPath) -> Result<Vec<u8>> {
        let repo = self.project.repo;
        let Some(commit) = self.commit else {
            return Ok(self.project.read_small(path).unwrap_or_default());
        };
        // A commit has a filtered file in another form than the disk.
        match repo.version_in(&commit.tree, path)? {
            Some(version) if repo.filters_of(&[path])?.is_empty() => {
                Ok(repo.blob(&version.id, MAX_READ_BYTES)?.unwrap_or_default())
            }
            _ => Ok(Vec::new()),
        }
    }
}

/// What became of a cited line.
#[derive(Debug, PartialEq)]
pub enum LineFate {
    /// It is there unchanged, at this number.
    At(u32),
    Changed,
}

/// Ranks a place by how many of the anchor's neighbours it has, and then by its nearness to the cited number.
fn rank(anchor: &Anchor, lines: &[Key], index: usize) -> (usize, Reverse<u32>) {
    let fit = window(lines, index)
        .zip(&anchor.around.0)
        .enumerate()
        .filter(|(offset, (now, then))| *offset != CONTEXT && now == *then)
        .count();
    (
        fit,
        Reverse((index as u32 + 1).abs_diff(anchor.line.unwrap_or(0))),
    )
}

/// Returns the line that now stands among at least half of the cited line's old neighbours.
pub fn successor(anchor: &Anchor, lines: &[Key]) -> Option<u32> {
    let best = (0..lines.len()).max_by_key(|index| rank(anchor, lines, *index))?;
    (rank(anchor, lines, best).0 >= CONTEXT).then_some(best as u32 + 1)
}

/// Finds the anchored line in the file as it is now. `None` if the anchor holds no line.
pub fn locate(anchor: &Anchor, lines: &[Key]) -> Option<LineFate> {
    let cited = *anchor.around.0.get(CONTEXT)?;
    anchor.line?;
    let fit = |index: usize| rank(anchor, lines, index).0;
    let (same, others): (Vec<_>, Vec<_>) =
        (0..lines.len()).partition(|index| lines[*index] == cited);
    let Some(best) = same
        .iter()
        .copied()
        .max_by_key(|index| rank(anchor, lines, *index))
    else {
        return Some(LineFate::Changed);
    };
    // A look-alike elsewhere is not the cited line, if another line now sits among its old neighbours.
    let is_look_alike = anchor.repeated && others.into_iter().map(fit).max() > Some(fit(best));
    Some(if is_look_alike {
        LineFate::Changed
    } else {
        LineFate::At(best as u32 + 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn follow(before: &str, line: u32, after: &str) -> Option<LineFate> {
        let keys = |text: &str| line_keys(text.replace(' ', "\n").as_bytes());
        let around = window(&keys(before), line as usize - 1).collect();
        locate(
            &Anchor {
                line: Some(line),
                around,
                repeated: true,
                ..Anchor::default()
            },
            &keys(after),
        )
    }

    #[test]
    fn a_repeated_line_is_told_from_its_twins() {
        assert_eq!(
            follow("a b } c d } e f", 6, "a b } c d NEW } e f"),
            Some(LineFate::At(7))
        );
        assert_eq!(
            follow("a b } c d } e f", 6, "a b } c d }; e f"),
            Some(LineFate::Changed)
        );
        assert_eq!(
            follow("a b } c d } e f", 3, "a b } c d } e f g"),
            Some(LineFate::At(3))
        );
    }
}
