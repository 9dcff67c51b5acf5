//! The LFS files of work on its way to a remote. They go before the commits that point at them.

use std::collections::BTreeMap;
use std::io::Read;

use anyhow::{Context, Result};

use crate::git::Repo;
use crate::git::lfs::{LfsObject, MAX_POINTER_BYTES};
use crate::model::text::generated_line;
use crate::model::{ObjectId, Problem};
use crate::share::pushed::SentWork;

/// An LFS file, and the blob that points at it.
pub struct Pointer {
    object: LfsObject,
    blob: ObjectId,
}

/// Uploads files itself, since LFS's own pre-push hook may be missing or skipped.
pub fn upload(repo: &Repo, remote: &str, objects: &[LfsObject]) -> Result<()> {
    repo.upload_lfs(remote, objects).map_err(|error| {
        let cause = generated_line(&error.to_string(), 400);
        Problem::refusal(format!(
            "the work's LFS files could not be uploaded, so nothing was pushed: {cause}"
        ))
        .hint("check that git-lfs is installed and that `git lfs env` names the right server")
        .into()
    })
}

/// The ids of the LFS files that a remote has been given or had already, and how many were nowhere to be had.
#[derive(Default)]
pub struct Tally {
    pub there: Vec<String>,
    pub lacking: usize,
}

/// Takes files from this clone, or else from `sources`, to a remote.
pub fn carry(repo: &Repo, files: Vec<Pointer>, sources: &[&str], remote: &str) -> Result<Tally> {
    for source in sources {
        let lacking = files.iter().filter(|file| !file.object.is_here());
        let blobs: Vec<_> = lacking.map(|file| &file.blob).collect();
        if !blobs.is_empty() {
            // A download that fails may still bring some, so what counts is what is here afterwards.
            let _ = repo.download_lfs(source, &blobs);
        }
    }
    let objects = files.into_iter().map(|file| file.object);
    let (here, lacking): (Vec<_>, Vec<_>) = objects.partition(LfsObject::is_here);
    repo.upload_lfs(remote, &here)
        .context("its LFS files could not be uploaded")?;
    Ok(Tally {
        there: here.into_iter().map(|object| object.oid).collect(),
        lacking: lacking.len(),
    })
}

/// Returns the LFS files of sent work and of the commits under it, down to those that the remote `holds`.
pub fn pointers_in(repo: &Repo, work: &SentWork, holds: &[ObjectId]) -> Result<Vec<Pointer>> {
    let base_tree = Vec::from_iter(repo.tree_of(Some(&work.base))?);
    let mut listed = repo.objects_beyond(&work.files, &base_tree)?;
    listed.extend(repo.objects_beyond(&work.index, &base_tree)?);
    listed.extend(repo.objects_beyond(&work.base, holds)?);

    let mut reader = repo.object_reader()?;
    let mut found = BTreeMap::new();
    for entry in listed.into_iter().filter(|entry| entry.path.is_some()) {
        let start = reader.read(&entry.id, |object| {
            let mut start = Vec::new();
            object
                .content
                .take(MAX_POINTER_BYTES)
                .read_to_end(&mut start)?;
            Ok(start)
        })?;
        if let Some(object) = repo.lfs_pointer(&start) {
            let blob = entry.id;
            found.insert(object.oid.clone(), Pointer { object, blob });
        }
    }
    Ok(found.into_values().collect())
}
