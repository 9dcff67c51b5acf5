//! The project's files in one folder, also those that a sparse checkout leaves off the disk.

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result, bail};

use super::Workspace;
use crate::model::{MAX_HANDOFF_BYTES, RepoPath};
use crate::store::files;

/// Where a file's content is to be had.
#[derive(Clone, Debug)]
pub enum FileSource {
    Disk(PathBuf),
    /// With its path from the top. `None` if git does not have it either.
    Git(PathBuf, Option<Rc<[u8]>>),
}

impl FileSource {
    /// Returns the path to name in a message.
    pub fn path(&self) -> &PathBuf {
        let (Self::Disk(path) | Self::Git(path, _)) = self;
        path
    }

    /// Reads at most `limit` bytes.
    pub fn bytes(&self, limit: u64) -> Result<Vec<u8>> {
        match self {
            Self::Disk(path) => {
                files::read(path, limit)?.with_context(|| format!("{} is gone", path.display()))
            }
            Self::Git(_, Some(bytes)) if bytes.len() as u64 <= limit => Ok(bytes.to_vec()),
            Self::Git(path, _) => bail!(
                "{} is outside this sparse checkout, and is too large or could not be fetched",
                path.display()
            ),
        }
    }
}

/// One file of a folder.
pub struct ProjectFile {
    pub name: String,
    /// From the top of the work tree, as the folder is spelled on disk.
    pub path: String,
    pub source: FileSource,
}

impl Workspace {
    /// Returns a folder as it is spelled on disk, where letter case is ignored. Git knows it by that name alone.
    pub fn as_on_disk(&self, folder: &str) -> RepoPath {
        let folder = RepoPath::new(folder);
        if self.repo.config().boolean("core.ignoreCase") == Some(true) {
            return files::as_spelled_on_disk(&self.repo.root, &folder);
        }
        folder
    }

    /// Returns the Markdown files that stand directly in a folder, by name. None is behind a symlink.
    pub fn markdown_in(&self, folder: &str) -> Vec<ProjectFile> {
        let folder = self.as_on_disk(folder);
        let Ok(on_disk) = files::inside(&self.repo.root, &folder) else {
            return Vec::new();
        };
        let is_markdown = |name: &str| name.to_lowercase().ends_with(".md");
        let file = |name: String, source| ProjectFile {
            path: folder.join(&name).to_string(),
            name,
            source,
        };
        let mut all = Vec::new();
        for entry in std::fs::read_dir(on_disk).into_iter().flatten().flatten() {
            if let Ok(name) = entry.file_name().into_string()
                && is_markdown(&name)
                && entry.file_type().is_ok_and(|kind| kind.is_file())
            {
                all.push(file(name, FileSource::Disk(entry.path())));
            }
        }
        for left_out in self.repo.left_out(&folder).unwrap_or_default() {
            let name = String::from_utf8_lossy(left_out.path.file_name()).into_owned();
            if left_out.path.folder().as_ref() == Some(&folder) && is_markdown(&name) {
                let bytes = self
                    .repo
                    .blob(&left_out.id, MAX_HANDOFF_BYTES)
                    .ok()
                    .flatten();
                all.push(file(
                    name,
                    FileSource::Git(left_out.path.to_path(), bytes.map(Rc::from)),
                ));
            }
        }
        all.sort_by(|one, other| one.name.cmp(&other.name));
        all
    }
}
