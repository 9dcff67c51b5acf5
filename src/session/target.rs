//! One branch's handoff as something to read and change, whether or not the branch is checked out.

use anyhow::{Result, bail};

use super::draft::HandoffMut;
use super::writer::{Changed, Stored};
use crate::git::is_branch_name;
use crate::handoffs::Handoff;
use crate::handoffs::sources::{self, Source};
use crate::model::Problem;
use crate::store::BranchDir;
use crate::workspace::{Visibility, Workspace};

/// The copy of a branch's handoff that changes go to: the file if the branch is checked out here, and otherwise the
/// one in the store. Both take the same kind of change, so a command need not know which it has.
#[derive(Clone)]
pub struct Target<'a> {
    pub workspace: &'a Workspace,
    pub branch: String,
    /// As `list` shows it, which is `REMOTE/BRANCH` where another branch has the same name.
    pub name: String,
    /// `None` is the file in the work tree.
    stored: Option<Stored>,
}

impl<'a> Target<'a> {
    /// Returns the target of the named branch, or else of the current one.
    pub fn of(workspace: &'a Workspace, branch: Option<&str>) -> Result<Self> {
        let current = workspace.repo.head()?.branch;
        if let Some(branch) = branch
            && Some(branch) != current.as_deref()
        {
            // The file may still hold that branch's handoff, with words that the store has not seen.
            workspace.load()?;
            let mut target = Self::in_the_store(workspace, branch)?;
            let has_none = sources::named(workspace, branch)?
                .iter()
                .all(|found| found.is_former);
            if has_none
                && is_branch_name(branch)
                && workspace.visibility()? != Visibility::Tracked
                && let Some(tip) = workspace.repo.branch_tip(branch)?
            {
                target.stored = Some(Stored {
                    name: branch.to_owned(),
                    dir: workspace.store.branch_dir(Some(branch)),
                    new_branch_at: Some(tip),
                });
            }
            return Ok(target);
        }
        let Some(branch) = current else {
            bail!(
                Problem::refusal("HEAD is detached, and a handoff travels under its branch's name")
                    .hint("switch to a branch first, or fetch every branch's with `git handoff pull --all`")
            )
        };
        Ok(Self {
            workspace,
            name: branch.clone(),
            branch,
            stored: None,
        })
    }

    /// Returns a target that never touches a file. One that holds this handoff takes in the changes at its next run.
    pub fn in_the_store(workspace: &'a Workspace, name: &str) -> Result<Self> {
        let found = sources::named(workspace, name)?.into_iter().next();
        let name = found.as_ref().map_or(name, |found| &found.name).to_owned();
        let fetched = found.as_ref().and_then(|found| found.fetched());
        let branch = fetched.map_or(&name, |fetched| fetched.name()).clone();
        // A file that git sees is the user's word, and would undo a change to its stored copy.
        let is_tracked = workspace.visibility()? == Visibility::Tracked;
        let dir = match found.as_ref().and_then(|found| found.sources.first()) {
            Some(Source::Own(dir)) if !is_tracked => dir.clone(),
            _ => workspace.store.guest_dir(&name),
        };
        let stored = Stored {
            name: name.clone(),
            dir,
            new_branch_at: None,
        };
        Ok(Self {
            workspace,
            branch,
            name,
            stored: Some(stored),
        })
    }

    /// Tells whether it is the file of the current branch.
    pub fn is_the_file(&self) -> bool {
        self.stored.is_none()
    }

    /// Tells whether a change can start its handoff, as for any branch of this clone.
    pub fn can_start(&self) -> bool {
        self.stored
            .as_ref()
            .is_none_or(|stored| stored.new_branch_at.is_some())
    }

    /// Returns the handoff's folder in the store. For the file, that is certain only after it has been read.
    pub fn dir(&self) -> BranchDir {
        match &self.stored {
            Some(stored) => stored.dir.clone(),
            None => self.workspace.store.branch_dir(Some(&self.branch)),
        }
    }

    /// Returns the handoff, with live facts if it is the file.
    pub fn read(&self) -> Result<Handoff> {
        match &self.stored {
            Some(stored) => self.workspace.load_stored(stored),
            None => self.workspace.load_and_scan(),
        }
    }

    /// As `Workspace::edit`.
    pub fn edit<T>(
        &self,
        change: impl FnMut(&mut HandoffMut<'_>) -> Result<T>,
    ) -> Result<Changed<T>> {
        match &self.stored {
            Some(stored) => self.workspace.edit_stored(stored, change),
            None => self.workspace.edit(change),
        }
    }

    /// As `Workspace::amend`.
    pub fn amend<T>(
        &self,
        change: impl FnMut(&mut HandoffMut<'_>) -> Result<T>,
    ) -> Result<Changed<T>> {
        match &self.stored {
            Some(stored) => self.workspace.edit_stored(stored, change),
            None => self.workspace.amend(change),
        }
    }

    /// As `Workspace::preview`.
    pub fn preview(
        &self,
        change: impl FnMut(&mut HandoffMut<'_>) -> Result<()>,
    ) -> Result<Handoff> {
        self.workspace.preview(self.stored.as_ref(), change)
    }
}
