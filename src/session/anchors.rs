//! Remembers what a note's `path:line` pointed at, and finds that line again.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;

use super::{Workspace, worktree};
use crate::check::citations;
use crate::document::Document;
use crate::model::{Anchor, Key, Kind, RepoPath};

const MAX_ANCHORS: usize = 40;
/// Lines remembered on each side of the cited one.
const CONTEXT: usize = 2;

/// Ignores indentation and line endings, which change without the line changing.
pub fn line_keys(bytes: &[u8]) -> Vec<Key> {
    bytes.lines().map(|line| Key::of(line.trim())).collect()
}

pub fn file_key(lines: &[Key]) -> Key {
    Key::of(String::from(
        lines.iter().copied().collect::<crate::model::Keys>(),
    ))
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
pub fn update(workspace: &Workspace, document: &Document, held: &[Anchor]) -> Vec<Anchor> {
    let by_name = LazyCell::new(|| {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for path in workspace.repo.tracked_paths().unwrap_or_default() {
            by_name
                .entry(path.file_name().to_vec())
                .or_default()
                .push(path);
        }
        by_name
    });
    // People often cite a file by the end of its path.
    let resolve = |cited: &str| {
        let path = RepoPath::new(cited);
        if workspace.repo.root.join(cited).is_file() {
            return Some(path);
        }
        let mut matches = by_name
            .get(path.file_name())?
            .iter()
            .filter(|full| full.as_bytes().ends_with(format!("/{cited}").as_bytes()));
        matches.next().filter(|_| matches.next().is_none()).cloned()
    };
    let mut notes: Vec<_> = document.notes().filter(|note| !note.done).collect();
    notes.sort_by_key(|note| (note.kind != Kind::Next, note.kind == Kind::Done));
    let (mut anchors, mut seen) = (Vec::new(), HashSet::new());
    for (note, cited) in notes.into_iter().flat_map(|note| {
        citations::find(&note.full_text())
            .into_iter()
            .map(move |cited| (note, cited))
    }) {
        if anchors.len() == MAX_ANCHORS
            || !seen.insert((note.key(), cited.path.clone(), cited.line))
        {
            continue;
        }
        // A reworded note keeps its anchor only if it is the same note; a new citation means the code as it is now.
        let is_same = |anchor: &&Anchor| {
            anchor.note == note.key()
                && anchor.line == cited.line
                && *anchor.cited.as_ref().unwrap_or(&anchor.path) == cited.path
        };
        let set = || {
            let path = resolve(&cited.path)
                .filter(|path| workspace.reports(path) && crate::git::is_safe_path(path))?;
            let lines = line_keys(&worktree::read_small(workspace, &path).unwrap_or_default());
            let index = cited
                .line
                .map(|line| line as usize - 1)
                .filter(|index| *index < lines.len());
            Some(Anchor {
                note: note.key(),
                cited: Some(cited.path.clone()).filter(|cited| *cited != path.to_string()),
                path: path.to_string(),
                file: file_key(&lines),
                line: cited.line,
                around: index
                    .into_iter()
                    .flat_map(|index| window(&lines, index))
                    .collect(),
                repeated: index.is_some_and(|index| {
                    lines.iter().filter(|line| **line == lines[index]).count() > 1
                }),
            })
        };
        anchors.extend(held.iter().find(is_same).cloned().or_else(set));
    }
    anchors
}

#[derive(Debug, PartialEq)]
pub enum Place {
    Line(u32),
    Changed,
}

/// Finds the anchored line in the file as it is now. `None` if the anchor holds no line.
pub fn locate(anchor: &Anchor, lines: &[Key]) -> Option<Place> {
    let (cited, line) = (*anchor.around.0.get(CONTEXT)?, anchor.line?);
    let fit = |index: usize| {
        window(lines, index)
            .zip(&anchor.around.0)
            .enumerate()
            .filter(|(offset, (now, then))| *offset != CONTEXT && now == *then)
            .count()
    };
    let rank = |index: &usize| {
        (
            fit(*index),
            std::cmp::Reverse((*index as u32 + 1).abs_diff(line)),
        )
    };
    let (same, others): (Vec<_>, Vec<_>) =
        (0..lines.len()).partition(|index| lines[*index] == cited);
    let Some(best) = same.iter().copied().max_by_key(rank) else {
        return Some(Place::Changed);
    };
    // A look-alike elsewhere is not the cited line, if another line now sits among its old neighbours.
    let is_look_alike = anchor.repeated && others.into_iter().map(fit).max() > Some(fit(best));
    Some(if is_look_alike {
        Place::Changed
    } else {
        Place::Line(best as u32 + 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn follow(before: &str, line: u32, after: &str) -> Option<Place> {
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
            Some(Place::Line(7))
        );
        assert_eq!(
            follow("a b } c d } e f", 6, "a b } c d }; e f"),
            Some(Place::Changed)
        );
        assert_eq!(
            follow("a b } c d } e f", 3, "a b } c d } e f g"),
            Some(Place::Line(3))
        );
    }
}
