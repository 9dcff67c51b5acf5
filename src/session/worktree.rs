//! The scan of the work tree, and fingerprints of its content.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs;

use anyhow::{Result, anyhow};

use super::Workspace;
use crate::model::{
    Content, Currency, Dirty, Head, Key, Keys, Mode, ObjectId, RepoPath, Time, Version,
};
use crate::store::files;

/// Files that a fingerprint names. Its digest covers all.
const MAX_NAMED: usize = 20;
/// A larger file is known by its size and time, and is never read.
const MAX_HASHED_BYTES: u64 = 64 << 20;

pub struct Scan {
    pub head: Head,
    tree: Option<ObjectId>,
    pub dirty: Vec<Dirty>,
    pub error: Option<String>,
    /// What each dirty file holds now. Hashing is put off until something needs it.
    versions: OnceCell<Vec<Option<Version>>>,
}

/// Each file that differs from some tree, with its version now.
type Overlay = BTreeMap<RepoPath, Option<Version>>;

pub fn version_key(version: Option<&Version>) -> Key {
    version
        .map(|version| Key::of(format!("{} {}", version.mode.octal(), version.id)))
        .unwrap_or_default()
}

fn digest(overlay: &Overlay) -> Keys {
    let listing: Vec<_> = overlay
        .iter()
        .map(|(path, version)| format!("{path}\0{}", version_key(version.as_ref())))
        .collect();
    ["", "+"]
        .iter()
        .filter(|_| !listing.is_empty())
        .map(|salt| Key::of(listing.join("\0") + salt))
        .collect()
}

/// Tells whether a commit holds exactly the fingerprinted content.
pub fn tree_equals(workspace: &Workspace, commit: &ObjectId, content: &Content) -> Result<bool> {
    let head = Head {
        branch: None,
        commit: Some(commit.clone()),
    };
    let scan = Scan {
        tree: workspace.repo.tree_of(Some(commit))?,
        head,
        dirty: Vec::new(),
        error: None,
        versions: OnceCell::new(),
    };
    Ok(scan.compare(workspace, content, None) == Currency::Current)
}

/// Reads a regular file of the work tree, never through a symlink and never a large one.
pub fn read_small(workspace: &Workspace, path: &RepoPath) -> Option<Vec<u8>> {
    let file = files::inside(&workspace.repo.root, path)
        .ok()
        .filter(|_| crate::git::is_safe_path(path))?;
    files::read(&file, super::changes::MAX_DIFFED_BYTES).ok()?
}

impl Scan {
    pub fn take(workspace: &Workspace, head: &Head) -> Self {
        let scanned = workspace
            .repo
            .tree_of(head.commit.as_ref())
            .and_then(|tree| Ok((tree, workspace.repo.status()?)));
        let error = scanned.as_ref().err().map(super::facts::describe);
        let (tree, mut dirty) = scanned.unwrap_or_default();
        dirty.retain(|entry| workspace.reports(&entry.path));
        Self {
            head: head.clone(),
            tree,
            dirty,
            error,
            versions: OnceCell::new(),
        }
    }

    fn versions(&self, workspace: &Workspace) -> Result<&[Option<Version>]> {
        if let Some(error) = &self.error {
            return Err(anyhow!("{error}"));
        }
        if let Some(versions) = self.versions.get() {
            return Ok(versions);
        }
        let repo = &workspace.repo;
        let trusts_modes = cfg!(unix) && repo.config().boolean("core.fileMode") != Some(false);
        let (mut versions, mut to_hash) = (Vec::new(), Vec::new());
        for entry in &self.dirty {
            let file = repo.root.join(entry.path.to_path());
            let stand_in =
                |bytes: &[u8], mode| repo.hash_bytes(bytes).map(|id| Some(Version { id, mode }));
            versions.push(match fs::symlink_metadata(&file) {
                _ if !entry.unstaged && !entry.untracked && !entry.conflicted => {
                    entry.in_index.clone()
                }
                Ok(found) if found.is_symlink() => stand_in(
                    fs::read_link(&file)?.as_os_str().as_encoded_bytes(),
                    Mode::Symlink,
                )?,
                Ok(found) if found.is_file() && found.len() > MAX_HASHED_BYTES => stand_in(
                    format!("{} {:?}", found.len(), found.modified()?).as_bytes(),
                    Mode::File,
                )?,
                Ok(found) if found.is_file() => {
                    let was_executable = entry
                        .in_index
                        .as_ref()
                        .is_some_and(|held| held.mode == Mode::Executable);
                    let executable = if trusts_modes {
                        files::is_executable(&found)
                    } else {
                        was_executable
                    };
                    to_hash.push((
                        versions.len(),
                        if executable {
                            Mode::Executable
                        } else {
                            Mode::File
                        },
                    ));
                    None
                }
                Ok(_) if file.join(".git").exists() => {
                    let inner = |args| {
                        crate::git::Git::new(&file, args)
                            .foreign()
                            .bytes()
                            .unwrap_or_default()
                    };
                    stand_in(
                        &[
                            inner(&["rev-parse", "HEAD"]),
                            inner(&["diff", "--no-ext-diff", "--no-textconv", "HEAD"]),
                        ]
                        .concat(),
                        Mode::Submodule,
                    )?
                }
                _ => None,
            });
        }
        let paths: Vec<_> = to_hash
            .iter()
            .map(|(index, _)| &self.dirty[*index].path)
            .collect();
        for ((index, mode), id) in to_hash.iter().zip(repo.hash_files(&paths)?) {
            versions[*index] = Some(Version { id, mode: *mode });
        }
        Ok(self.versions.get_or_init(|| versions))
    }

    /// Returns how the work tree differs from any tree.
    fn overlay(&self, workspace: &Workspace, base: Option<&ObjectId>) -> Result<Overlay> {
        let mut pairs = BTreeMap::new();
        if base != self.tree.as_ref() {
            let committed = workspace
                .repo
                .diff_trees(base, self.tree.as_ref())?
                .into_iter()
                .filter(|delta| workspace.reports(&delta.path));
            pairs.extend(committed.map(|delta| (delta.path, (delta.old, delta.new))));
        }
        for (entry, version) in self.dirty.iter().zip(self.versions(workspace)?) {
            pairs
                .entry(entry.path.clone())
                .or_insert((entry.in_head.clone(), None))
                .1
                .clone_from(version);
        }
        Ok(pairs
            .into_iter()
            .filter(|(_, (old, new))| old != new)
            .map(|(path, (_, new))| (path, new))
            .collect())
    }

    pub fn content(&self, workspace: &Workspace) -> Result<Content> {
        let overlay = self.overlay(workspace, self.tree.as_ref())?;
        let named = overlay
            .iter()
            .take(MAX_NAMED)
            .map(|(path, version)| (path.to_string(), version_key(version.as_ref())));
        Ok(Content {
            tree: self.tree.clone(),
            digest: digest(&overlay),
            files: named.collect(),
            unlisted: overlay.len().saturating_sub(MAX_NAMED),
        })
    }

    pub fn currency(&self, workspace: &Workspace, check: &crate::model::CheckRun) -> Currency {
        if check.unscanned {
            Currency::Unknown
        } else {
            self.compare(workspace, &check.content, Some(check.at))
        }
    }

    /// Compares the work tree with an earlier fingerprint, taken `at` some time.
    pub fn compare(&self, workspace: &Workspace, then: &Content, at: Option<Time>) -> Currency {
        let Ok(overlay) = self.overlay(workspace, then.tree.as_ref()) else {
            return Currency::Unknown;
        };
        if digest(&overlay) == then.digest {
            return Currency::Current;
        }
        let mut named = then.files.clone();
        let mut changed = Vec::new();
        for (path, version) in &overlay {
            let modified = || {
                fs::symlink_metadata(workspace.repo.root.join(path.to_path()))
                    .and_then(|found| found.modified())
            };
            // For a file that the fingerprint did not name, only its time can tell.
            let is_newer = || {
                then.unlisted == 0
                    || at.is_none_or(|at| modified().map_or(true, |modified| modified > at.into()))
            };
            let differs = named
                .remove(&path.to_string())
                .map_or_else(is_newer, |key| key != version_key(version.as_ref()));
            changed.extend(differs.then(|| path.to_string()));
        }
        changed.extend(named.into_keys());
        Currency::Outdated(changed)
    }

    /// Returns the files that were uncommitted then, and show no trace of that work now.
    pub fn missing_work(&self, workspace: &Workspace, then: &Content) -> Vec<String> {
        let mut missing = then.files.clone();
        match self.overlay(workspace, then.tree.as_ref()) {
            Ok(overlay) => overlay
                .keys()
                .for_each(|path| _ = missing.remove(&path.to_string())),
            Err(_) => missing.retain(|path, key| {
                let committed = self
                    .tree
                    .as_ref()
                    .and_then(|tree| workspace.repo.version_in(tree, &RepoPath::new(path)).ok()?);
                version_key(committed.as_ref()) != *key
                    && self
                        .dirty
                        .iter()
                        .all(|entry| entry.path.to_string() != *path)
            }),
        }
        missing.into_keys().collect()
    }
}
