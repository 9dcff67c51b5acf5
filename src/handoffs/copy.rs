//! A handoff as it was read from the work tree, the store or a commit.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail};

use crate::document::Document;
use crate::model::text::{self, FileEncoding};
use crate::model::{Key, MAX_HANDOFF_BYTES, Note, Problem, State, Time};
use crate::store::{BranchDir, Series, files};
use crate::workspace::project_files::FileSource;

/// One copy of a handoff, decoded.
#[derive(Clone)]
pub struct HandoffCopy {
    pub document: Document,
    /// `None` if the state comment is missing or damaged.
    pub state: Option<State>,
    pub encoding: FileEncoding,
}

/// Returns a handoff's bytes as text. `path` is for messages.
pub(super) fn text_of(path: &Path, bytes: &[u8]) -> Result<(String, FileEncoding)> {
    let (text, encoding) = files::decode(path, bytes)?;
    if text.contains('\r') && !text.contains('\n') {
        bail!(
            Problem::trouble(format!("{} ends its lines with CR alone", path.display()))
                .hint("save it with LF or CRLF line endings; it was left as it is")
        );
    }
    Ok((text, encoding))
}

impl HandoffCopy {
    /// Reads a document's state.
    pub(super) fn of(document: Document, encoding: FileEncoding) -> Result<Self> {
        Ok(Self {
            state: document.state()?,
            document,
            encoding,
        })
    }

    /// Decodes a file's bytes. `path` is for messages.
    pub fn decode(path: &Path, bytes: &[u8]) -> Result<Self> {
        let (text, encoding) = text_of(path, bytes)?;
        Self::of(Document::parse(text), encoding)
    }

    /// Returns the lines that the tool is known to have written into its blocks.
    pub fn generated(&self) -> HashSet<Key> {
        self.document.generated(self.state.as_ref())
    }

    /// Reads a file that is known to be there.
    pub fn from_source(file: &FileSource) -> Result<Self> {
        Self::decode(file.path(), &file.bytes(MAX_HANDOFF_BYTES)?)
    }

    /// Reads a file, if it exists.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        match files::read(path, MAX_HANDOFF_BYTES)? {
            Some(bytes) => Self::decode(path, &bytes).map(Some),
            None => Ok(None),
        }
    }

    /// Reads a branch folder's latest copy. The newest draft stands in for one that is missing, empty or cut.
    pub fn latest_on(dir: &BranchDir) -> Result<Option<Self>> {
        let Some(bytes) = latest_or_remains(dir)? else {
            return Ok(None);
        };
        if !is_whole(&bytes) {
            for draft in dir.copies(Series::Drafts).iter().rev() {
                if let Ok(Some(copy)) = Self::read(&draft.path)
                    && !copy.document.text().is_empty()
                {
                    return Ok(Some(copy));
                }
            }
            if bytes.is_empty() || text::decode(&bytes).is_none() {
                return Ok(None);
            }
        }
        Self::decode(Path::new(&dir.name), &bytes).map(Some)
    }

    /// Tells whether a branch folder's latest copy is empty, cut short, or gone.
    pub fn is_damaged_on(dir: &BranchDir) -> Result<bool> {
        let Some(bytes) = latest_or_remains(dir)? else {
            return Ok(false);
        };
        // A file that never had a state comment is put away as it is, and has its draft.
        let is_a_draft = || {
            dir.copies(Series::Drafts)
                .last()
                .is_some_and(|draft| draft.id == Key::of(&bytes))
        };
        Ok(!is_whole(&bytes) && !is_a_draft())
    }

    /// Tells whether its state is of format version 1.
    pub fn is_version_1(&self) -> bool {
        self.state.as_ref().is_some_and(|state| state.version == 1)
    }

    /// Returns the bytes of the file.
    pub fn bytes(&self) -> Vec<u8> {
        self.encoding.encode(self.document.text())
    }

    /// Returns when a note was last written, reworded or closed, or the session finalized. Unlike the state's own
    /// dates, that is the same in every clone.
    pub fn last_changed(&self) -> Option<i64> {
        let notes = self.document.notes().filter_map(Note::last_changed).max();
        let Some(state) = &self.state else {
            return notes;
        };
        let closed = state
            .closings
            .all()
            .iter()
            .filter_map(|closing| closing.by.at)
            .max();
        let finalized = state
            .finalized
            .as_ref()
            .map(|finalized| finalized.at.timestamp());
        notes.max(closed).max(finalized)
    }

    /// Returns when its notes were last written, as far as its state says.
    pub fn written_at(&self) -> Option<Time> {
        Some(self.state.as_ref()?.written.as_ref()?.at)
    }
}

/// A latest copy that has gone reads as an empty one. The branch info, which is written after it, shows that there was one.
fn latest_or_remains(dir: &BranchDir) -> Result<Option<Vec<u8>>> {
    Ok(dir.latest()?.or_else(|| dir.info().map(|_| Vec::new())))
}

/// A stored copy ends with its state comment.
fn is_whole(bytes: &[u8]) -> bool {
    text::decode(bytes).is_some_and(|(text, _)| text.trim_end().ends_with("\n-->"))
}
