//! Packs uncommitted work as `git add` would store it, without touching the sender's tree or index.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use crate::git::{Filters, IndexEdit, Repo, ScratchIndex, lfs};
use crate::model::{Dirty, Mode, ObjectId, Problem, RepoPath};
use crate::share::filtering;
use crate::share::pushed::{Filtered, Form, MAX_FILE_BYTES, MAX_WORK_BYTES, SentWork};
use crate::workspace::Workspace;

/// The work, stored in this clone and not yet sent.
pub struct Packed {
    pub work: SentWork,
    /// The uncommitted files in it.
    pub paths: Vec<RepoPath>,
    /// Submodules and nested repositories with changes.
    pub left_behind: Vec<RepoPath>,
}

/// One uncommitted path.
struct Change {
    status: Dirty,
    /// The size of the file or symlink that stands there for git, if one does.
    on_disk: Option<u64>,
}

/// Stores the work in this clone's objects.
pub fn pack(workspace: &Workspace) -> Result<Packed> {
    let repo = &workspace.repo;
    let Some(base) = repo.head()?.commit else {
        bail!(
            Problem::refusal("there is no commit for the work to stand on")
                .hint("make the first commit, or push without --work")
        )
    };
    if let Some(branch) = repo.head()?.branch
        && repo.is_jj()
        && let Some(tip) = repo.branch_tip(&branch)?
        && !repo.is_ancestor(&tip, &base)?
    {
        bail!(
            Problem::refusal(format!(
                "jj has this work as the commit of {branch}, so it is not uncommitted"
            ))
            .hint("send it with `jj git push`, and the notes with `git handoff push`")
        );
    }
    let (changes, left_behind) = survey(workspace)?;
    let with_content = changes
        .iter()
        .filter(|change| change.on_disk.is_some() || change.status.in_index.is_some());
    let with_content: Vec<_> = with_content.map(|change| &change.status.path).collect();
    let filters = filtering::at_sender(repo, &with_content)?;
    refuse_too_much(repo, &changes, &filters)?;
    let [index, files] = store_trees(repo, &base, &changes, &filters)?;

    let mut work = SentWork {
        base,
        index,
        files,
        deleted: Vec::new(),
        intended: Vec::new(),
        form: Form::Added,
        author: workspace
            .project()
            .user_name()
            .map(|name| crate::model::text::one_line(&name, 60)),
        filtered: filters
            .into_iter()
            .map(|(path, filter)| Filtered {
                path: path.as_bytes().to_vec(),
                filter,
            })
            .collect(),
    };
    for Change { status, on_disk } in &changes {
        if on_disk.is_none() && status.in_index.is_some() {
            work.deleted.push(status.path.as_bytes().to_vec());
        } else if on_disk.is_some() && status.unstaged && status.in_index.is_none() {
            work.intended.push(status.path.as_bytes().to_vec());
        }
    }
    Ok(Packed {
        work,
        paths: changes
            .into_iter()
            .map(|change| change.status.path)
            .collect(),
        left_behind,
    })
}

/// Returns the changes that go, and the repositories within this one that stay.
fn survey(workspace: &Workspace) -> Result<(Vec<Change>, Vec<RepoPath>)> {
    let root = &workspace.repo.root;
    let mut changes = Vec::new();
    let mut left_behind = Vec::new();
    for status in workspace.repo.full_status()? {
        let path = &status.path;
        if *path == workspace.settings.path || workspace.settings.excludes(path) {
            continue;
        }
        if status.conflicted {
            bail!(
                Problem::refusal(format!("{path} has an unresolved conflict"))
                    .hint("resolve it and `git add` it, or push without --work")
            );
        }
        // After `git rm --cached`, a file that is still there and not listed as untracked is ignored.
        let is_known_to_git = status.in_index.is_some() || status.untracked || status.unstaged;
        let is_through_link = path
            .folders()
            .any(|folder| root.join(folder.to_path()).is_symlink());
        let file = root.join(path.to_path());
        let found = if is_known_to_git && !is_through_link {
            file.symlink_metadata().ok()
        } else {
            None
        };
        match found {
            Some(found) if found.is_file() || found.is_symlink() => {
                changes.push(Change {
                    status,
                    on_disk: Some(found.len()),
                });
            }
            Some(_) if file.join(".git").exists() => left_behind.push(status.path),
            _ => changes.push(Change {
                status,
                on_disk: None,
            }),
        }
    }
    Ok((changes, left_behind))
}

/// Applies the limits before anything is hashed. LFS is made for large files, so its files do not count.
fn refuse_too_much(repo: &Repo, changes: &[Change], filters: &Filters) -> Result<()> {
    let too_large = |what: String, limit: u64| {
        Problem::refusal(format!(
            "{what} is over the limit of {} MiB, so nothing was pushed",
            limit >> 20
        ))
        .hint("commit it, ignore it, or add it to `exclude`")
    };
    let mut total = 0;
    for Change { status, on_disk } in changes {
        let mut size = on_disk.unwrap_or(0);
        if filters
            .get(&status.path)
            .is_some_and(|name| name == lfs::FILTER)
        {
            size = 0;
        }
        if let Some(staged) = status
            .in_index
            .as_ref()
            .filter(|version| status.staged && version.mode != Mode::Submodule)
        {
            let blob = repo.blob(&staged.id, MAX_FILE_BYTES)?;
            size = size.max(blob.map_or(u64::MAX, |bytes| bytes.len() as u64));
        }
        if size > MAX_FILE_BYTES {
            bail!(too_large(status.path.to_string(), MAX_FILE_BYTES));
        }
        total += size;
        if total > MAX_WORK_BYTES {
            bail!(too_large(
                format!("the work up to {}", status.path),
                MAX_WORK_BYTES
            ));
        }
    }
    Ok(())
}

/// Returns the tree of the whole index, and the tree of the changed files on disk.
fn store_trees(
    repo: &Repo,
    base: &ObjectId,
    changes: &[Change],
    filters: &Filters,
) -> Result<[ObjectId; 2]> {
    let mut staged: Vec<IndexEdit> = Vec::new();
    let mut present = BTreeMap::new();
    let mut edited = Vec::new();
    for Change { status, on_disk } in changes {
        if status.staged {
            staged.push((status.path.clone(), status.in_index.clone()));
        }
        if on_disk.is_some() {
            present.insert(status.path.clone(), status.in_index.clone());
        }
        if on_disk.is_some() && (status.unstaged || status.untracked) {
            edited.push(&status.path);
        }
    }

    let scratch = tempfile::tempdir()?;
    let index = ScratchIndex::new(repo, scratch.path().join("index"), Some(base))?;
    index.edit(&staged)?;
    let index_tree = index.write_tree()?;
    // On top of the staged entries, because git's line endings and modes depend on what the index holds.
    index
        .add(&edited, filters)
        .map_err(|error| filtering::failed(&error))?;
    let whole_tree = index.write_tree()?;

    for delta in repo.diff_trees(Some(&index_tree), Some(&whole_tree))? {
        if let Some(version) = present.get_mut(&delta.path) {
            *version = delta.new;
        }
    }
    let files = ScratchIndex::new(repo, scratch.path().join("files"), None)?;
    files.edit(&present.into_iter().collect::<Vec<_>>())?;
    Ok([index_tree, files.write_tree()?])
}
