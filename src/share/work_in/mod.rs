//! Applies uncommitted work from a remote, all of it or none.
//!
//! Git first writes every arriving file into a scratch folder, through this clone's filters. Then each place in the
//! work tree is checked, and only then are the files renamed into place. At any moment a path holds its old content
//! or its new, and the checks accept both, so a pull that was killed can simply be run again.

mod checks;
mod place;
mod plan;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::filtering;
use super::parcel::{Form, MAX_FILE_BYTES, Work};
use super::remote::Remote;
use crate::git::{Rules, ScratchIndex};
use crate::model::text::one_line;
use crate::model::{Mode, Problem, RepoPath};
use crate::session::Workspace;
use crate::store::files;
use plan::Plan;

const RESEND: &str = "ask the sender to run `git handoff push --work` again";

fn refuse(cause: &str, way_out: &str) -> Problem {
    Problem::refusal(format!("{}; nothing was changed", one_line(cause, 400)))
        .hint(way_out)
        .hint("`git handoff pull` without --work brings the notes alone")
}

/// Work that has passed every check, and waits in the scratch folder.
pub struct Incoming<'a> {
    workspace: &'a Workspace,
    work: &'a Work,
    plan: Plan,
    scratch: tempfile::TempDir,
}

/// What applying the work did.
pub struct Applied {
    pub files: usize,
    pub fast_forwarded: bool,
}

impl<'a> Incoming<'a> {
    /// Converts and checks the work. It changes nothing that the user has.
    pub fn prepare(workspace: &'a Workspace, work: &'a Work, remote: &Remote<'_>) -> Result<Self> {
        let repo = &workspace.repo;
        checks::repository_is_ready(repo, work)?;
        let scratch = workspace.store.fresh_scratch_folder()?;
        let plan = Plan::draw_up(workspace, work)?;
        let incoming = Self {
            workspace,
            work,
            plan,
            scratch,
        };
        incoming.convert_files(remote)?;
        checks::nothing_is_lost(&incoming)?;
        Ok(incoming)
    }

    fn converted_folder(&self) -> PathBuf {
        self.scratch.path().join("files")
    }

    /// Returns where a path's new content waits.
    fn converted(&self, path: &RepoPath) -> PathBuf {
        self.converted_folder().join(path.to_path())
    }

    /// Has git write the arriving files into the scratch folder, as it would check them out in this clone.
    fn convert_files(&self, remote: &Remote<'_>) -> Result<()> {
        let repo = &self.workspace.repo;
        let index = ScratchIndex::new(
            repo,
            self.scratch.path().join("index"),
            Some(&self.work.index),
        )?;
        index.edit(&self.plan.unstaged)?;

        let mut to_convert = Vec::new();
        for delta in &self.plan.on_disk {
            let Some(new) = delta.new.as_ref().filter(|new| new.mode != Mode::Submodule) else {
                continue;
            };
            if self.work.form == Form::Raw
                && new.mode != Mode::Symlink
                && self.plan.sent.contains(&delta.path)
            {
                let bytes = repo
                    .blob(&new.id, MAX_FILE_BYTES)?
                    .context("a file of the work is gone")?;
                write_raw(&self.converted(&delta.path), &bytes, new.mode)?;
            } else {
                to_convert.push(&delta.path);
            }
        }

        let sent_filtered: Vec<_> = self
            .work
            .filtered
            .iter()
            .map(|file| RepoPath::new(&file.path))
            .collect();
        if let Some(path) = sent_filtered
            .iter()
            .find(|path| !crate::git::is_safe_path(path))
        {
            bail!(plan::unsafe_place(path));
        }
        let filters = index.filters_of(
            &to_convert
                .iter()
                .copied()
                .chain(&sent_filtered)
                .collect::<Vec<_>>(),
        )?;
        for (path, sent) in sent_filtered.iter().zip(&self.work.filtered) {
            filtering::require_at_receiver(repo, path, &sent.filter, &filters)?;
        }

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
            .map_err(|error| filtering::failed(&error).into())
    }

    /// Puts the files, the index and the branch in place, in that order.
    pub fn apply(self) -> Result<Applied> {
        let fast_forwarded = self.plan.head.as_ref() != Some(&self.work.base);
        let placed = place::files(&self).and_then(|()| place::index_and_branch(&self));
        placed.map_err(|error| {
            Problem::trouble(format!("the work is only partly applied: {error:#}"))
                .hint("mend that, then run `git handoff pull --work` again to finish")
        })?;
        Ok(Applied {
            files: self.plan.sent.len(),
            fast_forwarded,
        })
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
