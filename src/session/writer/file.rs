//! The work tree's file as a transaction found it, and how it is replaced.

use std::path::PathBuf;
use std::{fs, io};

use anyhow::{Result, bail};

use super::lock::Overtaken;
use crate::handoffs::HandoffCopy;
use crate::handoffs::work_file::WorkFile;
use crate::model::{MAX_HANDOFF_BYTES, Revision};
use crate::store::files::{self, Replacement};
use crate::workspace::{Workspace, consent};

/// What was at the handoff's path. A transaction on a stored handoff has the default, which is nothing.
#[derive(Default)]
pub struct FoundFile {
    path: PathBuf,
    bytes: Option<Vec<u8>>,
    /// Its text, with the whole state comment.
    whole: Option<String>,
    /// What its state line named.
    pub revision: Option<Revision>,
    pub conflict_line: Option<usize>,
}

/// Whether the content must be on the disk before it takes the file's place.
#[derive(Clone, Copy, PartialEq)]
pub enum Durability {
    /// It has words that are nowhere else yet.
    Flush,
    /// The next run could make it again, and a commit would feel the wait.
    Cached,
}

impl FoundFile {
    /// Reads the file, and returns it with the handoff that it holds.
    pub fn read(workspace: &Workspace) -> Result<(Self, Option<HandoffCopy>)> {
        let path = workspace.file()?;
        let Some(bytes) = files::read(&path, MAX_HANDOFF_BYTES)? else {
            return Ok((
                Self {
                    path,
                    ..Self::default()
                },
                None,
            ));
        };
        consent::require(workspace, &bytes)?;
        let WorkFile { copy, revision } = WorkFile::decode(&workspace.store, &path, &bytes)?;
        let found = Self {
            path,
            bytes: Some(bytes),
            whole: Some(copy.document.text().to_owned()),
            revision,
            conflict_line: copy.document.conflict_line(),
        };
        Ok((found, Some(copy)))
    }

    /// Tells whether there was a file.
    pub fn exists(&self) -> bool {
        self.bytes.is_some()
    }

    /// Tells whether it held this text, state and all.
    pub fn held(&self, text: &str) -> bool {
        self.whole.as_deref() == Some(text)
    }

    /// Puts new bytes in its place if it still has the old ones, and fails with `Overtaken` otherwise.
    pub fn replace(&self, workspace: &Workspace, new: &[u8], durability: Durability) -> Result<()> {
        if self.bytes.as_deref() == Some(new) {
            return Ok(());
        }
        let file = &self.path;
        let put_from = |scratch: &std::path::Path| -> io::Result<bool> {
            let replacement = Replacement::prepare(file, new, scratch)?;
            if durability == Durability::Flush {
                replacement.sync()?;
            }
            replacement.put_if(file, || fs::read(file).ok() == self.bytes)
        };
        if !files::through(Some(&workspace.store.scratch()), file, put_from)? {
            bail!(Overtaken);
        }
        Ok(())
    }
}
