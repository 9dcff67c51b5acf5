//! Everything that can stop a pull, asked before its first write.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Result, bail};

use super::incoming::IncomingWork;
use super::place;
use super::refusal::{RESEND, refuse};
use crate::git::Repo;
use crate::model::text::some_of;
use crate::model::{Delta, Dirty, Mode, Problem, RepoPath, Version};
use crate::share::pushed::SentWork;
use crate::store::files;

const MAKE_CLEAN: &str = "commit or stash your own work first, so that the tree is clean";

/// Requires a branch that can fast-forward to the work, and no other git command halfway done.
pub fn repository_is_ready(repo: &Repo, work: &SentWork) -> Result<()> {
    if let Some(operation) = repo.operation()? {
        bail!(refuse(
            &format!("this tree has a {} in progress", operation),
            "finish or abort it first"
        ));
    }
    let head = repo.head()?;
    let branch_lock = repo.common_dir.join(format!(
        "refs/heads/{}.lock",
        head.branch.unwrap_or_default()
    ));
    for lock in [
        repo.git_dir.join("index.lock"),
        repo.git_dir.join("HEAD.lock"),
        branch_lock,
    ] {
        if lock.exists() {
            let way_out = "wait for the other git command; if none is running, remove that file";
            bail!(refuse(
                &format!("git holds the lock {}", lock.display()),
                way_out
            ));
        }
    }
    let is_reachable = match &head.commit {
        _ if repo.commit(&work.base)?.is_none() => false,
        Some(head) => repo.is_ancestor(head, &work.base)?,
        None => true,
    };
    if !is_reachable {
        let base = work.base.short();
        bail!(refuse(
            &format!(
                "the work stands on {base}, and this branch cannot fast-forward to that commit"
            ),
            &format!("{RESEND} from a newer commit, or reset this branch to {base}"),
        ));
    }
    Ok(())
}

/// Requires that each place the work changes holds what HEAD has, or already what the work has.
pub fn nothing_is_lost(incoming: &IncomingWork<'_>) -> Result<()> {
    let repo = &incoming.workspace.repo;
    let status = repo.status()?;
    let survey = Survey {
        incoming,
        listed: status.iter().map(|entry| (&entry.path, entry)).collect(),
        unwatched: repo.unwatched_paths()?.into_iter().collect(),
    };
    survey.refuse_other_changes(&status)?;
    for delta in &incoming.plan.on_disk {
        survey.check_place(delta)?;
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Occupant {
    File,
    Folder,
}

struct Survey<'a> {
    incoming: &'a IncomingWork<'a>,
    listed: HashMap<&'a RepoPath, &'a Dirty>,
    unwatched: HashSet<RepoPath>,
}

impl Survey<'_> {
    fn repo(&self) -> &Repo {
        &self.incoming.workspace.repo
    }

    fn refuse_other_changes(&self, status: &[Dirty]) -> Result<()> {
        let plan = &self.incoming.plan;
        // Rules files are placed last. Once one is there, `git status` may list files that the user never touched.
        let has_new_rules = plan.on_disk.iter().any(|delta| {
            place::is_rules_file(&delta.path)
                && delta.old != delta.new
                && self.is_placed(delta).unwrap_or(false)
        });
        let mut others = Vec::new();
        for entry in status {
            let is_own_staging =
                entry.staged && plan.in_index.get(&entry.path) != Some(&entry.in_index);
            let is_own_edit = match plan.change_at(&entry.path) {
                Some(delta) => (entry.unstaged || entry.untracked) && !self.is_placed(delta)?,
                None => entry.path != self.incoming.workspace.settings.path && !has_new_rules,
            };
            if entry.conflicted || is_own_staging || is_own_edit {
                others.push(entry.path.to_string());
            }
        }
        if !others.is_empty() {
            bail!(own_changes(&others));
        }
        Ok(())
    }

    /// Returns the first folder above a path that is on disk as something else.
    fn obstacle_above(&self, path: &RepoPath) -> Option<RepoPath> {
        let root = &self.repo().root;
        path.folders().find(|folder| {
            root.join(folder.to_path())
                .symlink_metadata()
                .is_ok_and(|found| !found.is_dir())
        })
    }

    /// Returns what stands at a path, never looking through a symlink.
    fn found(&self, delta: &Delta) -> Option<Metadata> {
        if self.obstacle_above(&delta.path).is_some() {
            return None;
        }
        self.repo()
            .root
            .join(delta.path.to_path())
            .symlink_metadata()
            .ok()
    }

    /// Tells whether a path is already as the work has it.
    fn is_placed(&self, delta: &Delta) -> Result<bool> {
        let found = self.found(delta).filter(|found| !found.is_dir());
        if !place::is_file(delta.new.as_ref()) {
            return Ok(found.is_none());
        }
        let file = self.repo().root.join(delta.path.to_path());
        Ok(found.is_some() && have_same_content(&file, &self.incoming.converted(&delta.path))?)
    }

    fn check_place(&self, delta: &Delta) -> Result<()> {
        let path = &delta.path;
        if let Some(obstacle) = self.obstacle_above(path) {
            // One that the work removes or replaces has its own check.
            if delta.new.is_some() && self.incoming.plan.change_at(&obstacle).is_none() {
                bail!(self.in_the_way(&obstacle, Occupant::File)?);
            }
            return Ok(());
        }
        self.require_writable_folder(path)?;
        let Some(found) = self.found(delta) else {
            return Ok(());
        };
        if found.is_dir() {
            if place::is_file(delta.new.as_ref()) && self.holds_other_files(path)? {
                bail!(self.in_the_way(path, Occupant::Folder)?);
            }
            return Ok(());
        }
        if self.is_placed(delta)? {
            return Ok(());
        }
        // After `git rm --cached`, the file is the user's own again, and `git status` is silent if it is ignored.
        let is_untracked = self
            .listed
            .get(path)
            .is_some_and(|entry| entry.in_index.is_none());
        let old = match &delta.old {
            Some(old) if !is_untracked => old,
            None if self.is_respelled(path) => return Ok(()),
            _ => bail!(self.in_the_way(path, Occupant::File)?),
        };
        if self.unwatched.contains(path) && !self.holds(path, &found, old)? {
            bail!(own_changes(&[path.to_string()]));
        }
        Ok(())
    }

    /// Tells whether what stands at a new path is a file that the work renames in letter case only. That has its own check.
    fn is_respelled(&self, path: &RepoPath) -> bool {
        let is_its_old_name = |delta: &Delta| {
            delta.old.is_some()
                && delta.new.is_none()
                && delta.path.to_string().to_lowercase() == path.to_string().to_lowercase()
        };
        self.repo().config().boolean("core.ignoreCase") == Some(true)
            && self.incoming.plan.on_disk.iter().any(is_its_old_name)
    }

    /// Tells whether a folder holds anything that the work does not remove.
    fn holds_other_files(&self, folder: &RepoPath) -> Result<bool> {
        for entry in fs::read_dir(self.repo().root.join(folder.to_path()))? {
            let entry = entry?;
            let path = RepoPath::new(
                [
                    folder.as_bytes(),
                    b"/",
                    entry.file_name().as_encoded_bytes(),
                ]
                .concat(),
            );
            let is_other = if entry.file_type()?.is_dir() {
                self.holds_other_files(&path)?
            } else {
                self.incoming.plan.change_at(&path).is_none()
            };
            if is_other {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Compares a file that `git status` does not look at.
    fn holds(&self, path: &RepoPath, found: &Metadata, version: &Version) -> Result<bool> {
        let repo = self.repo();
        if found.is_symlink() {
            let target = fs::read_link(repo.root.join(path.to_path()))?;
            return Ok(version.mode == Mode::Symlink
                && repo.hash_bytes(target.as_os_str().as_encoded_bytes())? == version.id);
        }
        Ok(repo.hash_files(&[path])?.first() == Some(&version.id))
    }

    fn require_writable_folder(&self, path: &RepoPath) -> Result<()> {
        let file = self.repo().root.join(path.to_path());
        let folder = file
            .ancestors()
            .skip(1)
            .find(|folder| folder.is_dir())
            .unwrap_or(&self.repo().root);
        if !files::is_writable(folder) {
            bail!(refuse(
                &format!("{} is not writable", folder.display()),
                "change its permissions first"
            ));
        }
        Ok(())
    }

    fn in_the_way(&self, path: &RepoPath, what: Occupant) -> Result<Problem> {
        // A folder that is not ignored as a whole holds ignored files, or the tree would not be clean.
        let is_ignored = what == Occupant::Folder || self.repo().is_ignored(path)?;
        let cause = format!(
            "the work would overwrite the {} {what} {path}",
            if is_ignored { "ignored" } else { "untracked" }
        );
        Ok(refuse(&cause, &format!("move that {what} away first")))
    }
}

fn own_changes(paths: &[String]) -> Problem {
    refuse(
        &format!("this tree has uncommitted changes ({})", some_of(paths, 3)),
        MAKE_CLEAN,
    )
}

/// Compares two files or symlinks, a piece at a time: an LFS file may be huge.
fn have_same_content(one: &Path, other: &Path) -> io::Result<bool> {
    let found = [one.symlink_metadata()?, other.symlink_metadata()?];
    if found[0].file_type() != found[1].file_type() || found[0].len() != found[1].len() {
        return Ok(false);
    }
    if found[0].is_symlink() {
        return Ok(fs::read_link(one)? == fs::read_link(other)?);
    }
    let mut files = [File::open(one)?, File::open(other)?];
    loop {
        let mut pieces = [Vec::new(), Vec::new()];
        for (file, piece) in files.iter_mut().zip(&mut pieces) {
            file.take(1 << 20).read_to_end(piece)?;
        }
        if pieces[0] != pieces[1] || pieces[0].is_empty() {
            return Ok(pieces[0] == pieces[1]);
        }
    }
}
