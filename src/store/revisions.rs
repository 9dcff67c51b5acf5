//! The state comments that private files stand for with one line.
//!
//! An editor may save an old buffer at any time, so earlier revisions are kept too. A revision's typed text is fixed, but
//! every commit changes its blocks. Beside its latest comment are the keys of the lines that those have had.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::files;
use crate::model::{Key, Keys, Revision};

/// Of each handoff.
const MAX_REVISIONS: usize = 200;

/// The files of one revision.
pub struct RevisionFiles {
    folder: PathBuf,
    comment: PathBuf,
    lines: PathBuf,
}

impl RevisionFiles {
    /// Locates them. Nothing is created.
    pub(super) fn new(revisions: PathBuf, revision: Revision) -> Self {
        let folder = revisions.join(revision.handoff.to_string());
        Self {
            comment: folder.join(format!("{}.md", revision.text)),
            lines: folder.join(format!("{}.lines", revision.text)),
            folder,
        }
    }

    /// Returns the comment, unless it is missing or cut short.
    pub fn comment(&self) -> Option<String> {
        let comment = fs::read_to_string(&self.comment).ok()?;
        comment.ends_with("\n-->\n").then_some(comment)
    }

    /// Returns the keys of the lines that its blocks have had before.
    pub fn earlier_lines(&self) -> Keys {
        Keys::from(fs::read_to_string(&self.lines).unwrap_or_default())
    }

    /// Replaces the comment. `gone` are the lines that only the one before knew. The oldest revisions give way to a new one.
    pub fn set_comment(&self, comment: &str, gone: &[Key]) -> Result<()> {
        files::append_lines(&self.lines, gone)?;
        if !self.comment.exists() {
            self.make_room();
        }
        files::replace_copy(&self.comment, comment.as_bytes())
    }

    /// One that cannot be removed does no harm.
    fn make_room(&self) {
        let names = files::names_in(&self.folder).into_iter();
        let mut comments: Vec<_> = names
            .filter(|name| name.ends_with(".md"))
            .map(|name| self.folder.join(name))
            .collect();
        if comments.len() < MAX_REVISIONS {
            return;
        }
        comments.sort_by_cached_key(|path| path.metadata().and_then(|file| file.modified()).ok());
        for old in &comments[..=comments.len() - MAX_REVISIONS] {
            let _ = fs::remove_file(old.with_extension("lines"));
            let _ = fs::remove_file(old);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Id;

    #[test]
    fn the_revision_that_was_written_longest_ago_gives_way() {
        let folder = tempfile::tempdir().unwrap();
        let revision = |number: usize| {
            let revision = Revision {
                handoff: Id::of("main"),
                text: Id::of(number.to_string()),
            };
            RevisionFiles::new(folder.path().to_owned(), revision)
        };
        for number in 0..MAX_REVISIONS {
            revision(number)
                .set_comment("a\n-->\n", &[Key::of("line")])
                .unwrap();
        }
        let oldest = fs::File::options()
            .write(true)
            .open(revision(7).comment)
            .unwrap();
        oldest.set_modified(std::time::UNIX_EPOCH).unwrap();
        revision(MAX_REVISIONS)
            .set_comment("a\n-->\n", &[])
            .unwrap();

        let gone = (0..=MAX_REVISIONS).filter(|number| revision(*number).comment().is_none());
        assert_eq!(Vec::from_iter(gone), [7]);
        assert!(revision(7).earlier_lines().is_empty());
    }
}
