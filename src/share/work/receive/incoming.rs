//! Has git convert the arriving files, away from the work tree.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::plan::{self, Changeset};
use crate::git::{Filters, Rules, ScratchIndex, is_safe_path};
use crate::model::{Mode, RepoPath};
use crate::share::filtering;
use crate::share::pushed::{Form, MAX_FILE_BYTES, SentWork};
use crate::share::remote::Remote;
use crate::store::files;
use crate::workspace::Workspace;

/// Work on its way in, with its files waiting in a scratch folder.
pub struct IncomingWork<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) work: &'a SentWork,
    pub(super) plan: Changeset,
    pub(super) scratch: tempfile::TempDir,
}

impl IncomingWork<'_> {
    fn converted_folder(&self) -> PathBuf {
        self.scratch.path().join("files")
    }

    /// Returns where a path's new content waits.
    pub(super) fn converted(&self, path: &RepoPath) -> PathBuf {
        self.converted_folder().join(path.to_path())
    }

    /// Has git write the arriving files into the scratch folder, as it would check them out in this clone.
    pub(super) fn convert_files(&self, remote: &Remote<'_>) -> Result<()> {
        let repo = &self.workspace.repo;
        let index = ScratchIndex::new(
            repo,
            self.scratch.path().join("index"),
            Some(&self.work.index),
        )?;
        index.edit(&self.plan.unstaged)?;

        let to_convert = self.write_raw_files()?;
        let filters = self.require_filters(&index, &to_convert)?;

        let folder = self.converted_folder();
        std::fs::create_dir_all(&folder)?;
        let tree = index.write_tree()?;
        let changes_rules = self
            .plan
            .on_disk
            .iter()
            .any(|delta| delta.path.file_name() == b".gitattributes");
        let rules = if changes_rules {
            Rules::OfTree(&tree)
        } else {
            Rules::OfWorkTree
        };
        let check_out =
            remote.serving_lfs(index.check_out(&to_convert, &filters, &folder, rules)?);
        check_out
            .run()
            .map_err(|error| filtering::failed_to_receive(&error, &filters).into())
    }

    /// Writes the files that need no conversion, and returns the paths of the others.
    fn write_raw_files(&self) -> Result<Vec<&RepoPath>> {
        let mut to_convert = Vec::new();
        for delta in &self.plan.on_disk {
            let Some(new) = delta.new.as_ref().filter(|new| new.mode != Mode::Submodule) else {
                continue;
            };
            let is_raw = self.work.form == Form::Raw
                && new.mode != Mode::Symlink
                && self.plan.sent.contains(&delta.path);
            if !is_raw {
                to_convert.push(&delta.path);
                continue;
            }
            let bytes = self
                .workspace
                .repo
                .blob(&new.id, MAX_FILE_BYTES)?
                .context("a file of the work is gone")?;
            write_raw(&self.converted(&delta.path), &bytes, new.mode)?;
        }
        Ok(to_convert)
    }

    /// Returns the filter of each path, and refuses if this clone lacks one that the sender used.
    fn require_filters(
        &self,
        index: &ScratchIndex<'_>,
        to_convert: &[&RepoPath],
    ) -> Result<Filters> {
        let sent: Vec<_> = self
            .work
            .filtered
            .iter()
            .map(|file| RepoPath::new(&file.path))
            .collect();
        let mut paths = to_convert.to_vec();
        for path in &sent {
            if !is_safe_path(path) {
                bail!(plan::unsafe_place(path));
            }
            paths.push(path);
        }
        let filters = index.filters_of(&paths)?;
        for (path, file) in sent.iter().zip(&self.work.filtered) {
            filtering::require_at_receiver(&self.workspace.repo, path, &file.filter, &filters)?;
        }
        Ok(filters)
    }
}

/// Writes a file that was sent as the bytes on the sender's disk.
fn write_raw(file: &Path, bytes: &[u8], mode: Mode) -> Result<()> {
    files::replace(file, bytes)?;
    if mode == Mode::Executable {
        files::make_executable(file)?;
    }
    Ok(())
}
