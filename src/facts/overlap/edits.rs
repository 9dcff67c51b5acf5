//! Whether two edits of a file touch the same lines, as a merge would find.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::facts::own_work::bytes_of;
use crate::git::{Hunk, Repo, hunks};
use crate::model::{Key, ObjectId};

/// What one side has done to a file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Edit {
    /// The version that it started from.
    pub old: Option<ObjectId>,
    pub change: Change,
    /// Stands for its new path, if it was renamed.
    pub moved_to: Option<Key>,
}

/// How much is known of an edit.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Change {
    Lines(Vec<Hunk>),
    Deleted,
    /// It is binary or large. The key stands for the new version.
    Whole(Key),
    /// It is on the disk in another form than git stores.
    Unknown,
}

/// Where two edits meet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meeting {
    /// Both do the very same, as after a cherry-pick.
    Alike,
    SameFile,
    /// At this line of our version, or in a file that has no lines to compare.
    Clash(Option<u32>),
}

impl Change {
    /// Compares a version with new bytes. With none, only `new` is known of the file.
    pub fn of(repo: &Repo, old: Option<&ObjectId>, bytes: Option<&[u8]>, new: Key) -> Self {
        let lines = bytes.and_then(|bytes| hunks(&bytes_of(repo, old)?, bytes));
        lines.map_or(Self::Whole(new), Self::Lines)
    }
}

impl Edit {
    /// Holds their edit against this one. `between` leads from the version that they started from to ours.
    pub fn meet(&self, theirs: &Edit, between: &[Hunk]) -> Meeting {
        if self
            .moved_to
            .zip(theirs.moved_to)
            .is_some_and(|(one, other)| one != other)
        {
            return Meeting::Clash(None);
        }
        let is_only_a_rename = |change: &Change| *change == Change::Lines(Vec::new());
        match (&self.change, &theirs.change) {
            (Change::Lines(ours), Change::Lines(theirs)) => meet_in_lines(ours, theirs, between),
            (Change::Unknown, _) | (_, Change::Unknown) => Meeting::SameFile,
            (ours, theirs) if ours == theirs => Meeting::Alike,
            (Change::Whole(_), other) | (other, Change::Whole(_)) if is_only_a_rename(other) => {
                Meeting::SameFile
            }
            _ => Meeting::Clash(None),
        }
    }
}

/// Returns where some lines stand after other hunks. Lines that those replace widen to all that replaces them.
fn carried(lines: &Range<u32>, hunks: &[Hunk]) -> Range<u32> {
    let carry = |at: u32, inside: fn(&Hunk) -> u32| {
        let passed = hunks.partition_point(|hunk| hunk.before.end <= at);
        match (
            hunks.get(passed),
            passed.checked_sub(1).map(|last| &hunks[last]),
        ) {
            (Some(hunk), _) if hunk.before.start < at => inside(hunk),
            (_, Some(last)) => at - last.before.end + last.after.end,
            _ => at,
        }
    };
    carry(lines.start, |hunk| hunk.after.start)..carry(lines.end, |hunk| hunk.after.end)
}

/// A merge stops at changes to neighbouring lines too.
fn meet_in_lines(ours: &[Hunk], theirs: &[Hunk], between: &[Hunk]) -> Meeting {
    let mut alike = 0;
    for hunk in theirs {
        let lines = carried(&hunk.before, between);
        let first = ours.partition_point(|own| own.before.end < lines.start);
        for own in ours[first..]
            .iter()
            .take_while(|own| own.before.start <= lines.end)
        {
            if own.before != lines || own.text != hunk.text || own.after.len() != hunk.after.len() {
                let into_it = lines
                    .start
                    .saturating_sub(own.before.start)
                    .min(own.after.len().saturating_sub(1) as u32);
                return Meeting::Clash(Some(own.after.start + into_it + 1));
            }
            alike += 1;
        }
    }
    if alike > 0 && alike == theirs.len() {
        Meeting::Alike
    } else {
        Meeting::SameFile
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meet(our_old: &str, ours: &str, their_old: &str, theirs: &str) -> Meeting {
        let diff = |old: &str, new: &str| {
            hunks(
                old.replace(' ', "\n").as_bytes(),
                new.replace(' ', "\n").as_bytes(),
            )
            .unwrap()
        };
        meet_in_lines(
            &diff(our_old, ours),
            &diff(their_old, theirs),
            &diff(their_old, our_old),
        )
    }

    #[test]
    fn edits_clash_where_a_merge_would_stop() {
        let old = "a b c d e";
        assert_eq!(
            meet(old, "new a B c d e", old, "a 2 c d e"),
            Meeting::Clash(Some(3))
        );
        assert_eq!(
            meet(old, "a B c d e", old, "a b 3 d e"),
            Meeting::Clash(Some(2))
        );
        assert_eq!(meet(old, "a B c d e", old, "a b c 4 e"), Meeting::SameFile);
        assert_eq!(meet(old, "a B c d E", old, "a B c d e"), Meeting::Alike);
    }

    #[test]
    fn lines_are_followed_from_an_older_start() {
        let (newer, older) = ("x y z a b c d e", "a b c d e");
        assert_eq!(
            meet(newer, "x y z a b c D e", older, "a b c 4 e"),
            Meeting::Clash(Some(7))
        );
        assert_eq!(
            meet(newer, "x y z A b c d e", older, "a b c 4 e"),
            Meeting::SameFile
        );
    }
}
