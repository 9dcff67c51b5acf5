//! Gets uncommitted work and unpushed commits ready to go: packed, inspected and described.

use anyhow::Result;

use super::inspection::Inspector;
use super::pack::{self, Packed};
use crate::git::lfs::LfsObject;
use crate::model::text::{count, generated_line, one_line, some_of};
use crate::model::{Commit, ObjectId, RepoPath};
use crate::share::pushed::SentWork;
use crate::workspace::Workspace;

/// Uncommitted work and unpushed commits that have passed the inspection.
pub struct OutgoingWork {
    pub work: SentWork,
    pub lfs_objects: Vec<LfsObject>,
    /// What is in it, a line each.
    pub description: Vec<String>,
}

/// Returns `None` if nothing is uncommitted or unpushed. `published` has the commits of each push URL's branches and
/// tags, and `pushed` is the remote's handoff.
pub fn load(
    workspace: &Workspace,
    published: &[Vec<ObjectId>],
    pushed: Option<&ObjectId>,
) -> Result<Option<OutgoingWork>> {
    let repo = &workspace.repo;
    let packed = pack::pack(workspace)?;
    let mut unpushed = Vec::new();
    let mut lfs_objects = Vec::new();
    for commits in published {
        let held: Vec<_> = commits.iter().chain(pushed).cloned().collect();
        let mut inspector = Inspector::new(repo)?;
        inspector.inspect(&packed.work, &held)?;
        lfs_objects.extend(inspector.into_lfs_objects());
        if unpushed.is_empty() {
            unpushed = repo.commits(&packed.work.base, commits, usize::MAX)?;
        }
    }
    if packed.paths.is_empty() && unpushed.is_empty() {
        return Ok(None);
    }
    let description = describe(&packed, &unpushed);
    Ok(Some(OutgoingWork {
        work: packed.work,
        lfs_objects,
        description,
    }))
}

fn describe(packed: &Packed, unpushed: &[Commit]) -> Vec<String> {
    let names = |paths: &[RepoPath]| -> Vec<_> {
        paths
            .iter()
            .map(|path| one_line(&path.to_string(), 100))
            .collect()
    };
    let mut lines = Vec::new();
    if !packed.paths.is_empty() {
        let files = count(packed.paths.len(), "uncommitted file");
        lines.push(format!("{files}: {}", some_of(&names(&packed.paths), 20)));
    }
    if !unpushed.is_empty() {
        let line = |commit: &Commit| {
            generated_line(&format!("{} {}", commit.id.short(), commit.subject()), 60)
        };
        let subjects: Vec<_> = unpushed.iter().map(line).collect();
        lines.push(format!(
            "{}: {}",
            count(unpushed.len(), "unpushed commit"),
            some_of(&subjects, 5)
        ));
    }
    if !packed.left_behind.is_empty() {
        lines.push(format!(
            "not the changes inside other repositories: {}",
            some_of(&names(&packed.left_behind), 5)
        ));
    }
    lines
}
