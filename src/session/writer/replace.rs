//! Replaces the handoff file, unless someone has saved it since it was read.

use std::fs;
use std::io;
use std::path::Path;

use anyhow::{Result, bail};

use super::lock::Overtaken;
use crate::store::files::{self, Replacement};
use crate::workspace::Workspace;

/// Whether the content must be on the disk before it takes the file's place.
#[derive(Clone, Copy, PartialEq)]
pub enum Durability {
    /// It has words that are nowhere else yet.
    Flush,
    /// The next run could make it again, and a commit would feel the wait.
    Cached,
}

/// Puts `new` in place if the file still holds `old`, and fails with `Overtaken` otherwise.
pub fn replace_unless_changed(
    workspace: &Workspace,
    file: &Path,
    old: Option<&[u8]>,
    new: &[u8],
    durability: Durability,
) -> Result<()> {
    workspace.require_room_for(new.len())?;
    let put_from = |scratch: &Path| -> io::Result<bool> {
        let replacement = Replacement::prepare(file, new, scratch)?;
        if durability == Durability::Flush {
            replacement.sync()?;
        }
        replacement.put_if(file, || fs::read(file).ok().as_deref() == old)
    };
    if !files::through(Some(&workspace.store.scratch()), file, put_from)? {
        bail!(Overtaken);
    }
    Ok(())
}
