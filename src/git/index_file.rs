//! Two answers from the index file's raw bytes, because parsing a large one would be felt in every commit.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use bstr::ByteSlice;

use crate::model::RepoPath;

/// Entries from which a scan is felt in a commit, and `git status` beats gix.
const LARGE_INDEX: u32 = 5_000;

struct Header {
    version: u32,
    entries: u32,
}

fn open(git_dir: &Path) -> io::Result<(File, Header)> {
    let mut file = File::open(git_dir.join("index"))?;
    let mut words = [[0; 4]; 3];
    file.read_exact(words.as_flattened_mut())?;
    Ok((
        file,
        Header {
            version: u32::from_be_bytes(words[1]),
            entries: u32::from_be_bytes(words[2]),
        },
    ))
}

/// A split index keeps most of its entries in another file.
fn is_split(git_dir: &Path) -> io::Result<bool> {
    for entry in fs::read_dir(git_dir)? {
        if entry?
            .file_name()
            .as_encoded_bytes()
            .starts_with(b"sharedindex.")
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Tells whether the index has so many entries that a scan would be felt.
pub(super) fn is_large(git_dir: &Path) -> bool {
    open(git_dir).is_ok_and(|(_, header)| header.entries >= LARGE_INDEX)
}

/// Returns true only if the path is certainly not in a large index. In any doubt, the caller parses it.
pub(super) fn certainly_lacks(git_dir: &Path, path: &RepoPath) -> bool {
    search_in_vain(git_dir, path.as_bytes()).unwrap_or(false)
}

fn search_in_vain(git_dir: &Path, path: &[u8]) -> io::Result<bool> {
    let (mut file, header) = open(git_dir)?;
    // Version 4 does not spell paths out.
    if header.entries < LARGE_INDEX || header.version > 3 || is_split(git_dir)? {
        return Ok(false);
    }
    let mut window = Vec::new();
    while (&mut file).take(128 << 10).read_to_end(&mut window)? > 0 {
        if window.contains_str(path) {
            return Ok(false);
        }
        window.drain(..window.len().saturating_sub(path.len()));
    }
    Ok(true)
}
