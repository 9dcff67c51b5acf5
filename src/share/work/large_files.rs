//! The LFS files of work on its way to a remote. A pointer must never arrive before its file.

use std::collections::BTreeMap;
use std::io::Read;

use anyhow::{Context, Result};

use crate::git::Repo;
use crate::git::lfs::{LfsObject, MAX_POINTER_BYTES};
use crate::model::text::generated_line;
use crate::model::{ObjectId, Problem};
use crate::share::pushed::SentWork;

/// An LFS file, and a commit that has it.
struct Pointed {
    object: LfsObject,
    commit: ObjectId,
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

/// Returns the files of the work in a handoff commit, and downloads those that this clone lacks from `source`.
/// Returns `None` if it lacks some and there is no source.
pub fn gather(
    repo: &Repo,
    handoff: &ObjectId,
    work: &SentWork,
    source: Option<&str>,
) -> Result<Option<Vec<LfsObject>>> {
    let mut objects = Vec::new();
    for Pointed { object, commit } in pointed_at(repo, handoff, work)? {
        if !object.is_here() {
            let Some(source) = source else {
                return Ok(None);
            };
            repo.download_lfs(source, &commit)
                .context("its work's LFS files could not be downloaded")?;
        }
        objects.push(object);
    }
    Ok(Some(objects))
}

/// The files of commits that some remote has are left out: they move with their branches.
fn pointed_at(repo: &Repo, handoff: &ObjectId, work: &SentWork) -> Result<Vec<Pointed>> {
    let mut branches = repo.all_branches()?;
    branches.retain(|branch| branch.name.starts_with("refs/remotes/"));
    let pushed: Vec<_> = branches.into_iter().map(|branch| branch.tip).collect();
    let base_tree = Vec::from_iter(repo.tree_of(Some(&work.base))?);
    let mut listed = repo.objects_beyond(&work.files, &base_tree)?;
    listed.extend(repo.objects_beyond(&work.index, &base_tree)?);
    listed.extend(repo.objects_beyond(&work.base, &pushed)?);

    let mut reader = repo.object_reader()?;
    let mut commit = handoff.clone();
    let mut found = BTreeMap::new();
    for entry in listed {
        // Each commit is listed before its files.
        if entry.path.is_none() {
            commit = entry.id;
            continue;
        }
        let start = reader.read(&entry.id, |object| {
            let mut start = Vec::new();
            object
                .content
                .take(MAX_POINTER_BYTES)
                .read_to_end(&mut start)?;
            Ok(start)
        })?;
        if let Some(object) = repo.lfs_pointer(&start) {
            let commit = commit.clone();
            found.insert(object.oid.clone(), Pointed { object, commit });
        }
    }
    Ok(found.into_values().collect())
}
