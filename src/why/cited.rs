//! Whether a note names the file or the line.

use std::cell::OnceCell;

use anyhow::Result;
use bstr::ByteSlice;

use super::code::Code;
use crate::check::citations::{self, Citation};
use crate::facts::Project;
use crate::facts::anchors::{self, LineFate};
use crate::model::{Anchor, Key, Note, RepoPath};

/// How a note names the code.
#[derive(Clone, Copy)]
pub struct Mention {
    pub is_of_the_line: bool,
    /// Whether what it cites has changed since. `None` if the note has no anchor.
    pub is_outdated: Option<bool>,
}

/// Tells which file a citation means.
pub struct FileNames<'a> {
    project: Project<'a>,
    tracked: OnceCell<Vec<RepoPath>>,
}

impl<'a> FileNames<'a> {
    /// Reads nothing yet.
    pub fn new(project: Project<'a>) -> Self {
        Self {
            project,
            tracked: OnceCell::new(),
        }
    }

    /// `names` are those of one file. People often give only the end of a path, which must then fit no other.
    pub fn is_one_of(&self, cited: &str, names: &[RepoPath]) -> bool {
        if names.contains(&RepoPath::new(cited)) {
            return true;
        }
        let tail = format!("/{cited}");
        let fits = |path: &RepoPath| {
            path.as_bytes().ends_with(tail.as_bytes()) || path.as_bytes() == cited.as_bytes()
        };
        names.iter().any(fits) && {
            let tracked = self
                .tracked
                .get_or_init(|| self.project.repo.tracked_paths().unwrap_or_default());
            tracked
                .iter()
                .all(|path| !fits(path) || names.contains(path))
        }
    }
}

/// Returns the anchor of one citation in a note.
pub fn anchor_of<'a>(note: &Note, cited: &Citation, anchors: &'a [Anchor]) -> Option<&'a Anchor> {
    let key = note.key();
    anchors.iter().find(|anchor| {
        anchor.note == key
            && anchor.line == cited.line
            && *anchor.cited.as_ref().unwrap_or(&anchor.path) == cited.path
    })
}

/// Reads citations against one piece of code.
pub struct Citing<'a> {
    project: Project<'a>,
    code: &'a Code,
    keys: Vec<Key>,
    files: FileNames<'a>,
}

impl<'a> Citing<'a> {
    /// Prepares to read many notes.
    pub fn new(project: Project<'a>, code: &'a Code) -> Self {
        Self {
            project,
            code,
            keys: anchors::line_keys(&code.content),
            files: FileNames::new(project),
        }
    }

    /// Tells whether a handoff may cite the code, before it is parsed.
    pub fn may_be_in(&self, text: &str) -> bool {
        // Markdown's escapes would hide a name such as `__init__.py`.
        let text = text.replace('\\', "");
        self.code
            .names
            .iter()
            .any(|name| text.as_bytes().contains_str(name.file_name()))
    }

    /// Returns a note's closest mention. Asked about a line, one of another line is none.
    pub fn mention_in(&self, note: &Note, anchors: &[Anchor]) -> Option<Mention> {
        let mut mentions = Vec::new();
        for cited in citations::in_note(note) {
            let anchor = anchor_of(note, &cited, anchors);
            if self.is_the_file(anchor.map_or(&cited.path, |anchor| &anchor.path)) {
                mentions.extend(self.mention(&cited, anchor));
            }
        }
        mentions
            .into_iter()
            .max_by_key(|mention| mention.is_of_the_line)
    }

    /// Tells whether a note cites files, and not this one.
    pub fn names_only_others(&self, note: &Note) -> bool {
        let cited = citations::in_note(note);
        !cited.is_empty() && cited.iter().all(|cited| !self.is_the_file(&cited.path))
    }

    /// Lasting memory keeps no anchors. Its line numbers mean the code as of its file's last commit.
    pub fn anchors_of_memory(&self, file: &RepoPath, note: &Note) -> Result<Vec<Anchor>> {
        let repo = self.project.repo;
        let cites_a_line = |cited: &Citation| cited.line.is_some() && self.is_the_file(&cited.path);
        if citations::in_note(note).iter().any(cites_a_line)
            && let Some(head) = repo.head()?.commit
            && let Some(commit) = repo.last_change(&head, file)?
        {
            return anchors::at_commit(self.project, [note], &commit);
        }
        Ok(Vec::new())
    }

    fn is_the_file(&self, cited: &str) -> bool {
        self.files.is_one_of(cited, &self.code.names)
    }

    fn mention(&self, cited: &Citation, anchor: Option<&Anchor>) -> Option<Mention> {
        let (Some(asked), Some(first)) = (self.code.line, cited.line) else {
            let is_outdated = anchor.map(|anchor| anchor.file != anchors::file_key(&self.keys));
            return Some(Mention {
                is_of_the_line: false,
                is_outdated,
            });
        };
        let span = cited.last_line.unwrap_or(first).saturating_sub(first);
        let covers = |start: u32, line: u32| (start..=start.saturating_add(span)).contains(&line);
        let (is_cited, is_outdated) = match anchor
            .and_then(|anchor| anchors::locate(anchor, &self.keys))
        {
            Some(LineFate::At(start)) => (covers(start, asked), (start == asked).then_some(false)),
            Some(LineFate::Changed) => {
                let start = anchor.and_then(|anchor| anchors::successor(anchor, &self.keys));
                (start.is_some_and(|start| covers(start, asked)), Some(true))
            }
            None => (covers(first, asked), None),
        };
        is_cited.then_some(Mention {
            is_of_the_line: true,
            is_outdated,
        })
    }
}
