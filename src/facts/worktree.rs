//! The scan of the work tree, and fingerprints of its content.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Result, bail};

use super::project::Project;
use crate::git::{Git, Repo};
use crate::model::text::generated_line;
use crate::model::{
    CheckRun, Content, Dirty, Freshness, Head, Key, Keys, Mode, ObjectId, RepoPath, Time, Version,
};
use crate::store::files;

/// Files that a fingerprint names. Its digest covers all.
const MAX_NAMED: usize = 20;
/// A larger file is known by its size and time, and is never read.
const MAX_HASHED_BYTES: u64 = 64 << 20;

/// What `git status` said at one moment.
#[derive(Default)]
pub struct Scan {
    pub head: Head,
    tree: Option<ObjectId>,
    pub dirty: Vec<Dirty>,
    /// Why the work tree could not be scanned. `dirty` then says nothing.
    pub error: Option<String>,
    /// What each dirty file holds now. Hashing is put off until something needs it.
    versions: OnceCell<Vec<Option<Version>>>,
    hidden: OnceCell<Overlay>,
}

/// Each file that differs from some tree, with its version now.
type Overlay = BTreeMap<RepoPath, Option<Version>>;

/// What stands at a dirty path.
enum OnDisk {
    Known(Option<Version>),
    /// A regular file, which git hashes together with the others.
    ToHash(Mode),
}

/// Puts an error on one line that may go into the handoff.
pub fn describe(error: &anyhow::Error) -> String {
    generated_line(&format!("{error:#}"), 200)
}

/// Returns the key by which a fingerprint knows a version, or a file's absence.
pub fn version_key(version: Option<&Version>) -> Key {
    match version {
        Some(version) => Key::of(format!("{} {}", version.mode.octal(), version.id)),
        None => Key::default(),
    }
}

fn digest(overlay: &Overlay) -> Keys {
    if overlay.is_empty() {
        return Keys::default();
    }
    let entries: Vec<_> = overlay
        .iter()
        .map(|(path, version)| format!("{path}\0{}", version_key(version.as_ref())))
        .collect();
    let listing = entries.join("\0");
    // One key is too short to stand for a whole tree.
    Keys(vec![Key::of(&listing), Key::of(listing + "+")])
}

/// Tells whether a commit holds exactly the fingerprinted content.
pub fn tree_equals(project: Project<'_>, commit: &ObjectId, content: &Content) -> Result<bool> {
    let clean_tree = Scan {
        tree: project.repo.tree_of(Some(commit))?,
        ..Scan::default()
    };
    Ok(clean_tree.compare(project, content, None) == Freshness::Current)
}

fn on_disk(repo: &Repo, entry: &Dirty) -> Result<OnDisk> {
    if !entry.unstaged && !entry.untracked && !entry.conflicted {
        return Ok(OnDisk::Known(entry.in_index.clone()));
    }
    let file = repo.root.join(entry.path.to_path());
    let Ok(found) = fs::symlink_metadata(&file) else {
        return Ok(OnDisk::Known(None));
    };
    let stand_in = |bytes: &[u8], mode| {
        Ok(OnDisk::Known(Some(Version {
            id: repo.hash_bytes(bytes)?,
            mode,
        })))
    };
    if found.is_symlink() {
        return stand_in(
            fs::read_link(&file)?.as_os_str().as_encoded_bytes(),
            Mode::Symlink,
        );
    }
    if found.is_file() && found.len() > MAX_HASHED_BYTES {
        return stand_in(
            format!("{} {:?}", found.len(), found.modified()?).as_bytes(),
            Mode::File,
        );
    }
    if found.is_file() {
        let trusts_modes = cfg!(unix) && repo.config().boolean("core.fileMode") != Some(false);
        let was_executable = entry
            .in_index
            .as_ref()
            .is_some_and(|held| held.mode == Mode::Executable);
        let is_executable = if trusts_modes {
            files::is_executable(&found)
        } else {
            was_executable
        };
        return Ok(OnDisk::ToHash(if is_executable {
            Mode::Executable
        } else {
            Mode::File
        }));
    }
    if file.join(".git").exists() {
        return stand_in(&inner_repository_state(&file)?, Mode::Submodule);
    }
    Ok(OnDisk::Known(None))
}

/// Returns bytes that change when a repository inside this one does.
fn inner_repository_state(folder: &Path) -> Result<Vec<u8>> {
    let mut state = Vec::new();
    for args in [
        &["rev-parse", "HEAD"][..],
        &["diff", "--no-ext-diff", "--no-textconv", "HEAD"],
    ] {
        // Both fail before its first commit, which is a state like any other.
        let output = Git::new(folder, args).foreign().output()?;
        if output.status.success() {
            state.extend(output.stdout);
        }
    }
    Ok(state)
}

impl Scan {
    /// Scans the work tree. A failure is kept in the scan, to be reported in place of its result.
    pub fn take(project: Project<'_>, head: &Head) -> Self {
        Self::try_take(project, head).unwrap_or_else(|error| Self {
            head: head.clone(),
            error: Some(describe(&error)),
            ..Self::default()
        })
    }

    fn try_take(project: Project<'_>, head: &Head) -> Result<Self> {
        let tree = project.repo.tree_of(head.commit.as_ref())?;
        let mut dirty = project.repo.status()?;
        dirty.retain(|entry| project.reports(&entry.path));
        Ok(Self {
            head: head.clone(),
            tree,
            dirty,
            ..Self::default()
        })
    }

    fn versions(&self, repo: &Repo) -> Result<&[Option<Version>]> {
        if let Some(error) = &self.error {
            bail!("{error}");
        }
        if let Some(versions) = self.versions.get() {
            return Ok(versions);
        }
        let mut versions = vec![None; self.dirty.len()];
        let mut to_hash = Vec::new();
        for (index, entry) in self.dirty.iter().enumerate() {
            match on_disk(repo, entry)? {
                OnDisk::Known(version) => versions[index] = version,
                OnDisk::ToHash(mode) => to_hash.push((index, mode)),
            }
        }
        let paths: Vec<_> = to_hash
            .iter()
            .map(|(index, _)| &self.dirty[*index].path)
            .collect();
        for ((index, mode), id) in to_hash.into_iter().zip(repo.hash_files(&paths)?) {
            versions[index] = Some(Version { id, mode });
        }
        Ok(self.versions.get_or_init(|| versions))
    }

    /// Returns how the work tree differs from any tree.
    fn overlay(&self, project: Project<'_>, base: Option<&ObjectId>) -> Result<Overlay> {
        let mut before = Overlay::new();
        let mut now = Overlay::new();
        if base != self.tree.as_ref() {
            for delta in project.repo.diff_trees(base, self.tree.as_ref())? {
                if project.reports(&delta.path) {
                    before.insert(delta.path.clone(), delta.old);
                    now.insert(delta.path, delta.new);
                }
            }
        }
        for (entry, version) in self.dirty.iter().zip(self.versions(project.repo)?) {
            before
                .entry(entry.path.clone())
                .or_insert_with(|| entry.in_head.clone());
            now.insert(entry.path.clone(), version.clone());
        }
        now.retain(|path, version| before.get(path) != Some(version));
        Ok(now)
    }

    /// Returns the fingerprint of the work tree.
    pub fn content(&self, project: Project<'_>) -> Result<Content> {
        let overlay = self.overlay(project, self.tree.as_ref())?;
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

    /// Tells whether a recorded check ran on what the work tree holds now.
    pub fn freshness(&self, project: Project<'_>, check: &CheckRun) -> Freshness {
        if check.unscanned {
            return Freshness::Unknown;
        }
        let seen = self.compare(project, &check.content, Some(check.at));
        if seen != Freshness::Current {
            return seen;
        }
        match self.hidden(project) {
            Ok(hidden) if digest(hidden).0.first() == check.hidden_edits.as_ref() => {
                Freshness::Current
            }
            Ok(hidden) => Freshness::Outdated(hidden.keys().map(RepoPath::to_string).collect()),
            Err(_) => Freshness::Unknown,
        }
    }

    /// Returns the key of the edits that git was told not to look for, if there are any.
    pub fn hidden_edits(&self, project: Project<'_>) -> Result<Option<Key>> {
        Ok(digest(self.hidden(project)?).0.first().copied())
    }

    fn hidden(&self, project: Project<'_>) -> Result<&Overlay> {
        if let Some(hidden) = self.hidden.get() {
            return Ok(hidden);
        }
        let repo = project.repo;
        let mut paths = repo.unwatched_paths()?;
        // A sparse checkout leaves such files off the disk.
        paths.retain(|path| {
            project.reports(path)
                && repo
                    .root
                    .join(path.to_path())
                    .symlink_metadata()
                    .is_ok_and(|found| found.is_file())
        });
        let mut hidden = Overlay::new();
        for (path, id) in paths.iter().zip(repo.hash_files(&Vec::from_iter(&paths))?) {
            let committed = match &self.tree {
                Some(tree) => repo.version_in(tree, path)?,
                None => None,
            };
            if committed.is_none_or(|version| version.id != id) {
                hidden.insert(
                    path.clone(),
                    Some(Version {
                        id,
                        mode: Mode::File,
                    }),
                );
            }
        }
        Ok(self.hidden.get_or_init(|| hidden))
    }

    /// Compares the work tree with an earlier fingerprint, taken `at` some time.
    pub fn compare(&self, project: Project<'_>, then: &Content, at: Option<Time>) -> Freshness {
        if *then == Content::unknown() {
            return Freshness::Unknown;
        }
        let Ok(overlay) = self.overlay(project, then.tree.as_ref()) else {
            return Freshness::Unknown;
        };
        if digest(&overlay) == then.digest {
            return Freshness::Current;
        }
        let mut named = then.files.clone();
        let mut changed = Vec::new();
        for (path, version) in &overlay {
            let differs = match named.remove(&path.to_string()) {
                Some(key) => key != version_key(version.as_ref()),
                // If the fingerprint left files out, this may be one of them, and only its time can tell.
                None => {
                    then.unlisted == 0 || at.is_none_or(|at| may_be_newer(project.repo, path, at))
                }
            };
            if differs {
                changed.push(path.to_string());
            }
        }
        changed.extend(named.into_keys());
        Freshness::Outdated(changed)
    }

    /// Returns the files that were uncommitted then, and show no trace of that work now.
    pub fn missing_work(&self, project: Project<'_>, then: &Content) -> Vec<String> {
        let mut missing = then.files.clone();
        if let Ok(overlay) = self.overlay(project, then.tree.as_ref()) {
            for path in overlay.keys() {
                missing.remove(&path.to_string());
            }
        } else {
            // The tree from then cannot be read here, so only the very same version counts as a trace.
            missing
                .retain(|name, key| !self.has_trace_of(project.repo, &RepoPath::new(name), *key));
        }
        missing.into_keys().collect()
    }

    /// Counts the files that were uncommitted then without being named, if no other file has changed since.
    pub fn missing_unnamed(&self, project: Project<'_>, then: &Content) -> usize {
        let is_named = |path: &RepoPath| then.files.contains_key(&path.to_string());
        let has_no_trace = || {
            self.overlay(project, then.tree.as_ref())
                .is_ok_and(|overlay| overlay.keys().all(is_named))
        };
        if then.unlisted > 0 && has_no_trace() {
            then.unlisted
        } else {
            0
        }
    }

    fn has_trace_of(&self, repo: &Repo, path: &RepoPath, key: Key) -> bool {
        let committed = match &self.tree {
            Some(tree) => repo.version_in(tree, path),
            None => Ok(None),
        };
        committed.is_ok_and(|version| version_key(version.as_ref()) == key)
            || self.dirty.iter().any(|entry| entry.path == *path)
    }
}

fn may_be_newer(repo: &Repo, path: &RepoPath, than: Time) -> bool {
    let modified =
        fs::symlink_metadata(repo.root.join(path.to_path())).and_then(|found| found.modified());
    modified.map_or(true, |modified| modified > than.into())
}
