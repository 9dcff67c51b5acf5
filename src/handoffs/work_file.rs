//! The handoff file of a work tree, whose state may be in the store.

use std::path::Path;

use anyhow::Result;

use super::copy::{self, HandoffCopy};
use crate::document::{Abridged, Document, generated_in_comment};
use crate::model::{Id, MAX_HANDOFF_BYTES, Revision};
use crate::store::{Store, files};

/// A work tree's file, with the whole state comment in place of a line that the store knows.
///
/// Only this type reads such a line, and only `abridge` makes one. Every other copy has the whole comment, so the rest
/// of the program need not know which the file had. A line that is left in the text names nothing known.
pub struct WorkFile {
    pub copy: HandoffCopy,
    /// What its line named, if it had one.
    pub revision: Option<Revision>,
}

impl WorkFile {
    /// Reads the file, if it exists.
    pub fn read(store: &Store, path: &Path) -> Result<Option<Self>> {
        files::read(path, MAX_HANDOFF_BYTES)?
            .map(|bytes| Self::decode(store, path, &bytes))
            .transpose()
    }

    /// Decodes a file's bytes. `path` is for messages.
    pub fn decode(store: &Store, path: &Path, bytes: &[u8]) -> Result<Self> {
        let (text, encoding) = copy::text_of(path, bytes)?;
        let abridged = Abridged::of(&text);
        let revision = abridged.as_ref().map(|abridged| abridged.revision);
        let document = abridged
            .and_then(|abridged| complete(store, &abridged))
            .unwrap_or_else(|| Document::parse(text));
        Ok(Self {
            copy: HandoffCopy::of(document, encoding)?,
            revision,
        })
    }
}

fn complete(store: &Store, abridged: &Abridged<'_>) -> Option<Document> {
    let stored = store.revision(abridged.revision);
    let comment = stored.comment()?;
    let document = abridged.completed(&comment);
    if document.has_only_lines_of(&generated_in_comment(&comment)) {
        return Some(document);
    }
    let older = abridged.completed_as_older(&comment, stored.earlier_lines());
    Some(older.unwrap_or(document))
}

/// Puts a document's state comment into the store, and returns the text for a private file.
pub fn abridge(store: &Store, document: &Document, handoff: Id) -> Result<String> {
    let revision = document.revision(handoff);
    let stored = store.revision(revision);
    let comment = document.state_comment();
    let before = stored.comment().unwrap_or_default();
    if comment != before {
        let kept = generated_in_comment(&comment).set();
        let mut gone = generated_in_comment(&before).0;
        gone.retain(|key| !kept.contains(key));
        stored.set_comment(&comment, &gone)?;
    }
    Ok(document.abridged(revision))
}
