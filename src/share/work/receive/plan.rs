//! What must change in this clone for it to hold the work. A handoff commit is only data, so its paths are checked here.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use ignore::gitignore::Gitignore;

use super::refusal::{RESEND, refuse};
use crate::git::is_forbidden_by_windows;
use crate::git::{IndexEdit, Repo, is_safe_path};
use crate::model::{Delta, Mode, ObjectId, Problem, RepoPath, Version};
use crate::share::pushed::{MAX_FILE_BYTES, MAX_WORK_BYTES, SentWork};
use crate::workspace::Workspace;

const RENAME: &str = "ask the sender to rename it, and to push again";

/// The changes from this clone's HEAD to the sender's work tree and index, unpushed commits included.
pub struct Changeset {
    pub head: Option<ObjectId>,
    /// Each path whose file changes, or that is new to the index. `old` is its version in HEAD.
    pub on_disk: Vec<Delta>,
    /// The new entry of each path that changes in the index.
    pub in_index: BTreeMap<RepoPath, Option<Version>>,
    /// How the sender's files differ from their index.
    pub unstaged: Vec<IndexEdit>,
    /// The sender's uncommitted paths.
    pub sent: BTreeSet<RepoPath>,
    /// Committed files that a sparse checkout keeps off the disk.
    pub out_of_cone: Vec<RepoPath>,
}

/// Returns the refusal for a path that must not be written.
pub fn unsafe_place(path: &RepoPath) -> Problem {
    refuse(
        &format!("the work names {path}, which is not a safe place to write"),
        RESEND,
    )
}

impl Changeset {
    /// Works out the changes, and refuses work that is unsafe or too large.
    pub fn draw_up(workspace: &Workspace, work: &SentWork) -> Result<Self> {
        let repo = &workspace.repo;
        let head = repo.head()?.commit;
        let head_tree = repo.tree_of(head.as_ref())?;
        let staged =
            repo.diff_trees(repo.tree_of(Some(&work.base))?.as_ref(), Some(&work.index))?;

        let mut unstaged: BTreeMap<_, _> = work
            .deleted
            .iter()
            .map(|path| (RepoPath::new(path), None))
            .collect();
        unstaged.extend(
            repo.diff_trees(None, Some(&work.files))?
                .into_iter()
                .map(|delta| (delta.path, delta.new)),
        );
        let sent: BTreeSet<_> = unstaged
            .keys()
            .chain(staged.iter().map(|delta| &delta.path))
            .cloned()
            .collect();
        let to_index = repo.diff_trees(head_tree.as_ref(), Some(&work.index))?;
        for path in sent.iter().chain(to_index.iter().map(|delta| &delta.path)) {
            refuse_unsafe_path(workspace, path)?;
        }
        let index = listing(repo, &work.index)?;
        refuse_inconsistent(workspace, work, &index, &unstaged, &sent)?;
        let staged_files = staged.iter().map(|delta| (&delta.path, &delta.new));
        refuse_too_much(repo, staged_files.chain(&unstaged))?;

        let in_index: BTreeMap<_, _> = to_index
            .iter()
            .map(|delta| (delta.path.clone(), delta.new.clone()))
            .collect();
        let mut on_disk = overlay(to_index, &index, &unstaged);
        if repo.config().boolean("core.ignoreCase") == Some(true) {
            refuse_namesakes(&index, &unstaged, &on_disk)?;
        }
        let out_of_cone = take_out_of_cone(repo, &mut on_disk, &sent);
        Ok(Self {
            head,
            on_disk,
            in_index,
            unstaged: unstaged.into_iter().collect(),
            sent,
            out_of_cone,
        })
    }

    /// Returns how a path changes on disk, if it does.
    pub fn change_at(&self, path: &RepoPath) -> Option<&Delta> {
        let index = self
            .on_disk
            .binary_search_by(|delta| delta.path.cmp(path))
            .ok()?;
        self.on_disk.get(index)
    }
}

/// Lays the unstaged changes over those that lead from HEAD to the sender's index. The result is sorted by path.
fn overlay(
    to_index: Vec<Delta>,
    index: &BTreeMap<RepoPath, Version>,
    unstaged: &BTreeMap<RepoPath, Option<Version>>,
) -> Vec<Delta> {
    let mut deltas = BTreeMap::new();
    for delta in to_index {
        deltas.insert(delta.path.clone(), delta);
    }
    for (path, new) in unstaged {
        let delta = deltas.entry(path.clone()).or_insert_with(|| Delta {
            path: path.clone(),
            old: index.get(path).cloned(),
            new: None,
        });
        delta.new.clone_from(new);
    }
    deltas.into_values().collect()
}

/// Takes out the committed files that a sparse checkout keeps off the disk, and returns their paths.
fn take_out_of_cone(
    repo: &Repo,
    on_disk: &mut Vec<Delta>,
    sent: &BTreeSet<RepoPath>,
) -> Vec<RepoPath> {
    let Some(cone) = sparse_patterns(repo) else {
        return Vec::new();
    };
    let stays_off_disk = |delta: &mut Delta| {
        let path = delta.path.to_path();
        let is_wanted = cone.matched_path_or_any_parents(&path, false).is_ignore();
        let is_there = repo.root.join(&path).symlink_metadata().is_ok();
        delta.new.is_some() && !sent.contains(&delta.path) && !is_wanted && !is_there
    };
    on_disk
        .extract_if(.., stays_off_disk)
        .map(|delta| delta.path)
        .collect()
}

fn listing(repo: &Repo, tree: &ObjectId) -> Result<BTreeMap<RepoPath, Version>> {
    Ok(repo
        .diff_trees(None, Some(tree))?
        .into_iter()
        .filter_map(|delta| Some((delta.path, delta.new?)))
        .collect())
}

/// Returns the patterns of the files that a sparse checkout keeps, which have the syntax of `.gitignore`.
fn sparse_patterns(repo: &Repo) -> Option<Gitignore> {
    let file = repo.git_dir.join("info/sparse-checkout");
    if repo.config().boolean("core.sparseCheckout") != Some(true) || !file.exists() {
        return None;
    }
    let mut patterns = ignore::gitignore::GitignoreBuilder::new("");
    patterns.add(file);
    patterns.build().ok()
}

/// Refuses to write a file whose name differs from another's only in letter case, where the two would be one.
fn refuse_namesakes(
    index: &BTreeMap<RepoPath, Version>,
    unstaged: &BTreeMap<RepoPath, Option<Version>>,
    on_disk: &[Delta],
) -> Result<()> {
    let folded = |path: &RepoPath| path.to_string().to_lowercase();
    let written: BTreeMap<_, _> = on_disk
        .iter()
        .filter(|delta| delta.new.is_some())
        .map(|delta| (folded(&delta.path), &delta.path))
        .collect();
    for path in index
        .keys()
        .chain(unstaged.keys())
        .filter(|path| unstaged.get(path) != Some(&None))
    {
        if let Some(other) = written.get(&folded(path)).filter(|other| **other != path) {
            bail!(refuse(
                &format!(
                    "the work has both {path} and {other}, which are one file on this file system"
                ),
                RENAME
            ));
        }
    }
    Ok(())
}

fn refuse_unsafe_path(workspace: &Workspace, path: &RepoPath) -> Result<()> {
    let repo = &workspace.repo;
    // A git directory need not be called `.git`.
    let is_in_git_dir = repo.root.join(path.to_path()).starts_with(&repo.common_dir)
        && !repo.root.starts_with(&repo.common_dir);
    if is_forbidden_by_windows(path) {
        bail!(refuse(
            &format!("Windows does not allow the name {path}"),
            RENAME
        ));
    }
    if !is_safe_path(path) || is_in_git_dir {
        bail!(unsafe_place(path));
    }
    Ok(())
}

/// Refuses work that no work tree could have given, such as a file that lies under a symlink.
fn refuse_inconsistent(
    workspace: &Workspace,
    work: &SentWork,
    index: &BTreeMap<RepoPath, Version>,
    unstaged: &BTreeMap<RepoPath, Option<Version>>,
    sent: &BTreeSet<RepoPath>,
) -> Result<()> {
    let is_file_there = |path: &RepoPath| {
        unstaged
            .get(path)
            .map_or(index.contains_key(path), Option::is_some)
    };
    let handoff = &workspace.settings.path;
    if sent.contains(handoff) {
        bail!(unsafe_place(handoff));
    }
    let mut folders: BTreeSet<_> = handoff.folders().collect();
    for (path, version) in unstaged {
        if version.is_some() {
            folders.extend(path.folders());
        } else if !index.contains_key(path) {
            bail!(unsafe_place(path));
        }
    }
    for folder in &folders {
        if is_file_there(folder) {
            bail!(unsafe_place(folder));
        }
    }
    for path in work.intended.iter().map(RepoPath::new) {
        if !matches!(unstaged.get(&path), Some(Some(_))) {
            bail!(refuse(
                &format!("the work names {path} and does not hold it"),
                RESEND
            ));
        }
    }
    Ok(())
}

fn refuse_too_much<'a>(
    repo: &Repo,
    files: impl Iterator<Item = (&'a RepoPath, &'a Option<Version>)>,
) -> Result<()> {
    // An encrypted file is a little larger than the one that the sender measured.
    const LEEWAY: u64 = 2;
    let mut objects = repo.object_reader()?;
    let mut total = 0;
    for (path, version) in files {
        let Some(version) = version
            .as_ref()
            .filter(|version| version.mode != Mode::Submodule)
        else {
            continue;
        };
        let size = objects.read(&version.id, |object| Ok(object.size))?;
        // Each file may be there twice, staged and on disk.
        total += size / 2;
        if size > LEEWAY * MAX_FILE_BYTES {
            bail!(refuse(
                &format!("{path} is over the limit of {} MiB", MAX_FILE_BYTES >> 20),
                RESEND
            ));
        }
        if total > LEEWAY * MAX_WORK_BYTES {
            bail!(refuse(
                &format!("the work is over the limit of {} MiB", MAX_WORK_BYTES >> 20),
                RESEND
            ));
        }
    }
    Ok(())
}
