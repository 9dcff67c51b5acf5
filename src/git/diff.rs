//! Line diffs and rename detection, shared by both readers so that they cannot disagree.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use bstr::ByteSlice;
use gix::diff::blob::{Algorithm, Diff, InternedInput, diff_with_slider_heuristics};
use serde::{Deserialize, Serialize};

use crate::model::{Key, LineCounts, ObjectId};

/// Files on each side that are compared line by line for a rename. Exact renames have no limit.
const MAX_RENAME_CANDIDATES: usize = 40;

/// How two versions of a file differ, by lines.
pub struct LineDiff {
    pub counts: LineCounts,
    /// The numbers of the new file's added lines.
    pub added_lines: Vec<u32>,
}

fn lines_of<'a>(old: &'a [u8], new: &'a [u8]) -> Option<InternedInput<&'a [u8]>> {
    if [old, new]
        .iter()
        .any(|bytes| bytes[..bytes.len().min(8000)].contains(&0))
    {
        return None;
    }
    let mut input = InternedInput::default();
    input.update_before(old.lines());
    input.update_after(new.lines());
    Some(input)
}

/// Compares two texts, ignoring line endings. Returns `None` if either is binary.
pub fn diff_lines(old: &[u8], new: &[u8]) -> Option<LineDiff> {
    let input = lines_of(old, new)?;
    let diff = diff_with_slider_heuristics(Algorithm::Myers, &input);
    let last = (input.after.len() as u32).max(1);
    let range = |after: Range<u32>| {
        [
            (after.start + 1).min(last),
            after.end.max(after.start + 1).min(last),
        ]
    };
    let ranges = diff.hunks().map(|hunk| range(hunk.after)).collect();
    Some(LineDiff {
        counts: LineCounts {
            added: diff.count_additions(),
            removed: diff.count_removals(),
            ranges,
        },
        added_lines: diff
            .hunks()
            .flat_map(|hunk| hunk.after)
            .map(|index| index + 1)
            .collect(),
    })
}

/// A stretch of lines that was replaced, counted from 0. An insertion has an empty `before`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hunk {
    pub before: Range<u32>,
    pub after: Range<u32>,
    /// Stands for the new lines.
    pub text: Key,
}

/// Compares two texts as git's merge does, ignoring line endings. Returns `None` if either is binary.
pub fn hunks(old: &[u8], new: &[u8]) -> Option<Vec<Hunk>> {
    let input = lines_of(old, new)?;
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_no_heuristic(&input);
    let hunk = |hunk: gix::diff::blob::Hunk| {
        let tokens = &input.after[hunk.after.start as usize..hunk.after.end as usize];
        let lines: Vec<_> = tokens.iter().map(|token| input.interner[*token]).collect();
        Hunk {
            before: hunk.before,
            after: hunk.after,
            text: Key::of(lines.join(&b'\n')),
        }
    };
    Some(diff.hunks().map(hunk).collect())
}

/// Pairs deleted files with added ones that are the same, or share half their lines.
/// Returns, for the index of each renamed addition, the index of its deletion.
pub fn pair_renames(
    deleted: &[&ObjectId],
    added: &[&ObjectId],
    shared_percent: impl Fn(&ObjectId, &ObjectId) -> Option<usize>,
) -> HashMap<usize, usize> {
    let mut pairs = identical_pairs(deleted, added);
    if pairs.len() == deleted.len() || pairs.len() == added.len() {
        return pairs;
    }
    let mut used: HashSet<_> = pairs.values().copied().collect();
    let sources = (0..deleted.len()).filter(|source| !used.contains(source));
    let targets = (0..added.len()).filter(|target| !pairs.contains_key(target));
    let mut scored = Vec::new();
    for source in sources.take(MAX_RENAME_CANDIDATES) {
        for target in targets.clone().take(MAX_RENAME_CANDIDATES) {
            if let Some(percent @ 50..) = shared_percent(deleted[source], added[target]) {
                scored.push((std::cmp::Reverse(percent), target, source));
            }
        }
    }
    scored.sort();
    for (_, target, source) in scored {
        if !pairs.contains_key(&target) && used.insert(source) {
            pairs.insert(target, source);
        }
    }
    pairs
}

fn identical_pairs(deleted: &[&ObjectId], added: &[&ObjectId]) -> HashMap<usize, usize> {
    let mut by_id: HashMap<_, Vec<_>> = HashMap::new();
    for (index, id) in deleted.iter().enumerate().rev() {
        by_id.entry(*id).or_default().push(index);
    }
    let mut pairs = HashMap::new();
    for (index, id) in added.iter().enumerate() {
        if let Some(source) = by_id.get_mut(id).and_then(Vec::pop) {
            pairs.insert(index, source);
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_in_the_new_file_and_line_endings_do_not_count() {
        let diff = diff_lines(b"a\nb\nc\nd\n", b"a\r\nX\r\nY\r\nc\r\n").unwrap();
        assert_eq!(
            diff.counts,
            LineCounts {
                added: 2,
                removed: 2,
                ranges: vec![[2, 3], [4, 4]]
            }
        );
        assert_eq!(diff.added_lines, [2, 3]);
    }
}
