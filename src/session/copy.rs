//! A handoff as it was read from the work tree, the store or a commit.

use std::path::Path;

use anyhow::{Result, bail};

use crate::document::Document;
use crate::model::text::{self, FileEncoding};
use crate::model::{MAX_HANDOFF_BYTES, Problem, State, Time};
use crate::store::{Shelf, files};

/// One copy of a handoff, decoded.
pub struct HandoffCopy {
    pub document: Document,
    /// `None` if the state comment is missing or damaged.
    pub state: Option<State>,
    pub encoding: FileEncoding,
}

impl HandoffCopy {
    /// Decodes a file's bytes. `path` is for messages.
    pub fn decode(path: &Path, bytes: &[u8]) -> Result<Self> {
        let (text, encoding) = files::decode(path, bytes)?;
        if text.contains('\r') && !text.contains('\n') {
            bail!(
                Problem::trouble(format!("{} ends its lines with CR alone", path.display()))
                    .hint("save it with LF or CRLF line endings; it was left as it is")
            );
        }
        let document = Document::parse(text);
        Ok(Self {
            state: document.state()?,
            document,
            encoding,
        })
    }

    /// Reads a file, if it exists.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        match files::read(path, MAX_HANDOFF_BYTES)? {
            Some(bytes) => Self::decode(path, &bytes).map(Some),
            None => Ok(None),
        }
    }

    /// Reads a shelf's latest copy. One that a crash left empty or cut counts as none, so as not to block the file.
    pub fn latest_on(shelf: &Shelf) -> Result<Option<Self>> {
        match shelf.latest()? {
            Some(bytes) if !bytes.is_empty() && text::decode(&bytes).is_some() => {
                Self::decode(Path::new(&shelf.name), &bytes).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Returns the bytes of the file.
    pub fn bytes(&self) -> Vec<u8> {
        self.encoding.encode(self.document.text())
    }

    /// Returns when its notes were last written, as far as its state says.
    pub fn written_at(&self) -> Option<Time> {
        Some(self.state.as_ref()?.written.as_ref()?.at)
    }
}
