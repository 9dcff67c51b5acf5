//! Two answers from the index file's raw bytes, because parsing a large one would be felt in every commit.

use std::fs::File;
use std::io::{self, Read};

use bstr::ByteSlice;

use super::Repo;
use crate::model::RepoPath;

/// Entries from which a scan is felt in a commit, and `git status` beats gix.
const LARGE_INDEX: u32 = 5_000;

struct Header {
    version: u32,
    entries: u32,
}

impl Repo {
    fn open_index(&self) -> io::Result<(File, Header)> {
        let (mut file, mut words) = (File::open(self.git_dir.join("index"))?, [[0; 4]; 3]);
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
    fn index_is_split(&self) -> bool {
        let mut names = std::fs::read_dir(&self.git_dir)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name());
        names.any(|name| name.as_encoded_bytes().starts_with(b"sharedindex."))
    }

    pub fn is_large(&self) -> bool {
        self.open_index()
            .is_ok_and(|(_, header)| header.entries >= LARGE_INDEX)
    }

    /// Returns true only if the path is certainly not in a large index.
    pub(super) fn index_lacks(&self, path: &RepoPath) -> io::Result<bool> {
        let (mut file, header) = self.open_index()?;
        // Version 4 does not spell paths out.
        if header.entries < LARGE_INDEX || header.version > 3 || self.index_is_split() {
            return Ok(false);
        }
        let mut window = Vec::new();
        while (&mut file).take(128 << 10).read_to_end(&mut window)? > 0 {
            if window.contains_str(path.as_bytes()) {
                return Ok(false);
            }
            window.drain(..window.len().saturating_sub(path.as_bytes().len()));
        }
        Ok(true)
    }
}
