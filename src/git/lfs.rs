//! Git LFS, whose files travel beside git's objects and not among them.

use std::path::PathBuf;

use anyhow::Result;
use bstr::ByteSlice;

use super::repo::Repo;
use crate::model::ObjectId;

/// The `filter` attribute of its files.
pub const FILTER: &str = "lfs";
/// By the specification, a larger blob is no pointer.
pub const MAX_POINTER_BYTES: u64 = 1024;

/// A file's content, and where LFS keeps it in this clone.
pub struct LfsObject {
    pub oid: String,
    pub file: PathBuf,
}

impl LfsObject {
    /// Tells whether this clone has the content.
    pub fn is_here(&self) -> bool {
        self.file.is_file()
    }
}

impl Repo {
    /// Returns the object that a blob points at, if it is a pointer and the object is in this clone.
    pub fn lfs_object(&self, blob: &[u8]) -> Option<LfsObject> {
        self.lfs_pointer(blob).filter(LfsObject::is_here)
    }

    /// As `lfs_object`, also for one that has not been downloaded.
    pub fn lfs_pointer(&self, blob: &[u8]) -> Option<LfsObject> {
        if !blob.trim_start().starts_with(b"version ") {
            return None;
        }
        let oid = blob
            .lines()
            .find_map(|line| line.strip_prefix(b"oid sha256:"))?
            .to_str()
            .ok()?;
        if oid.len() != 64 || !oid.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }
        let storage = self
            .common_dir
            .join(self.config().get("lfs.storage").unwrap_or("lfs"));
        let file = storage
            .join("objects")
            .join(&oid[..2])
            .join(&oid[2..4])
            .join(oid);
        Some(LfsObject {
            oid: oid.to_owned(),
            file,
        })
    }

    /// Downloads the files that these blobs point at and no others, whatever the user leaves out of a checkout.
    pub fn download_lfs(&self, remote: &str, pointers: &[&ObjectId]) -> Result<()> {
        // LFS fetches by tree, not by object.
        let entries = pointers
            .iter()
            .map(|id| format!("100644 blob {id}\t{id}\n"));
        let tree = self
            .git(&["mktree"])
            .input(String::from_iter(entries))
            .id()?;
        let git = self.git(&[
            "-c",
            "lfs.fetchrecentalways=false",
            "lfs",
            "fetch",
            "--include=",
            "--exclude=",
            remote,
            tree.as_str(),
        ]);
        git.like_the_user().run()
    }

    /// Uploads objects to wherever a push to the remote would.
    pub fn upload_lfs(&self, remote: &str, objects: &[LfsObject]) -> Result<()> {
        for batch in objects.chunks(200) {
            let mut args = vec!["lfs", "push", "--object-id", remote];
            args.extend(batch.iter().map(|object| object.oid.as_str()));
            self.git(&args).like_the_user().run()?;
        }
        Ok(())
    }
}
