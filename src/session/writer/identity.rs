//! Keeps each branch folder with its branch, through renames, copies and names that are used again.
//!
//! A branch carries its handoff's id in git's configuration. That mark is a hint, checked against the branch folder's info.
//! Only a command writes it, so a branch that only hooks have seen goes by its name and its reflog.

use std::collections::HashSet;
use std::fs;

use anyhow::Result;

use crate::facts::branches::{self, Birth};
use crate::facts::history::MAX_WALK;
use crate::git::Marks;
use crate::handoffs::branch_index::was_renamed_over;
use crate::handoffs::branch_index::{has_copied_mark, was_created_anew};
use crate::model::Key;
use crate::model::{Commit, Id, ObjectId};
use crate::store::{BranchDir, BranchInfo, WorktreeState};
use crate::workspace::Workspace;

/// In a linked work tree's git directory, which git removes with the work tree.
const WORKTREE_MARK: &str = "handoff-worktree";

/// Which handoff a transaction works on.
///
/// A folder belongs to one branch for that branch's life, through every rename. When a name goes to another branch,
/// the old folder is moved aside and never emptied, so its notes can still be merged.
pub struct Identity {
    pub dir: BranchDir,
    /// The branch info as it is to be written.
    pub info: BranchInfo,
    pub birth: Birth,
    /// The branch folder of the branch that `git branch -c` made this one from.
    pub copied_from: Option<BranchDir>,
    /// The branch folder of an earlier branch of this name, just moved aside.
    pub retired: Option<BranchDir>,
    lacks_mark: bool,
}

/// The branch that is checked out.
pub struct Branch<'a> {
    pub workspace: &'a Workspace,
    pub name: &'a str,
    pub tip: Option<&'a ObjectId>,
    /// Without a store no branch folder can be moved, so each is read where it is.
    pub has_store: bool,
}

/// A branch folder under another name that holds this branch's id.
enum Elsewhere {
    Renamed(BranchDir),
    /// It stays with its own branch.
    Copied(BranchDir),
}

fn is_marked_so(marks: &Marks, info: &BranchInfo, branch: &str) -> bool {
    info.id.is_some() && marks.of(branch) == info.id.as_slice()
}

/// Tells whether git's configuration says just what the branch info expects of it.
fn agrees_with(marks: &Marks, info: &BranchInfo, branch: &str) -> bool {
    match info.id {
        Some(_) if info.is_marked => is_marked_so(marks, info, branch),
        Some(id) => marks.of(branch).is_empty() && !marks.by_id().contains_key(&id),
        None => false,
    }
}

impl Branch<'_> {
    /// Makes the branch folder under the branch's name the right one.
    pub fn identify(&self) -> Result<Identity> {
        let repo = &self.workspace.repo;
        let dir = self.workspace.store.branch_dir(Some(self.name));
        let held = dir.info();
        let mut identity = Identity {
            birth: branches::birth(repo, self.name)?,
            ..Identity::with_label(dir, held.clone().unwrap_or_default())
        };
        let is_plainly_its_own = match &held {
            Some(info) => {
                agrees_with(&Marks::new(repo.config()), info, self.name)
                    && !self.is_anew(info, &identity)?
            }
            None => false,
        };
        if !is_plainly_its_own {
            let marks = repo.current_marks()?;
            self.arrange(&mut identity, held, &marks)?;
            self.complete_label(&mut identity, &marks)?;
            identity.info.is_marked = is_marked_so(&marks, &identity.info, self.name);
        }
        identity.lacks_mark = !identity.info.is_marked;
        if !identity.birth.shows(identity.info.born) {
            identity.info.born = identity.birth.born.or(identity.info.born);
        }
        identity.info.first_move = identity.birth.first_move;
        identity.info.mixed_logs = Some(identity.birth.also_born.len());
        Ok(identity)
    }

    fn arrange(
        &self,
        identity: &mut Identity,
        held: Option<BranchInfo>,
        marks: &Marks,
    ) -> Result<()> {
        let by_mark = self.marked_elsewhere(marks, held.as_ref(), &identity.birth)?;
        let is_renamed = matches!(by_mark, Some(Elsewhere::Renamed(_)));
        if let Some(info) = &held {
            if !is_renamed && self.owns(info, identity, marks)? {
                return Ok(());
            }
            if self.has_store {
                identity.retired = Some(identity.dir.retire()?);
                identity.info = BranchInfo::default();
            }
        }
        let elsewhere = if is_renamed {
            by_mark
        } else if let Some(old) = self.unmarked_under_former_name(&identity.birth)? {
            Some(Elsewhere::Renamed(old))
        } else {
            by_mark.or(self.copied_by_the_reflog(&identity.birth)?)
        };
        match elsewhere {
            Some(Elsewhere::Copied(source)) => identity.copied_from = Some(source),
            Some(Elsewhere::Renamed(old)) => {
                identity.info = BranchInfo {
                    branch: Some(self.name.to_owned()),
                    retired: false,
                    mixed_logs: Some(identity.birth.also_born.len()),
                    ..old.info().unwrap_or_default()
                };
                if !self.has_store {
                    identity.dir = old;
                    return Ok(());
                }
                // Drafts may be there without a branch info.
                if identity.dir.exists() {
                    identity.dir.retire()?;
                }
                old.move_to(&identity.dir)?;
                self.workspace.store.note_change_of_reasons();
                identity.dir.set_info(&identity.info)?;
            }
            None => {}
        }
        Ok(())
    }

    fn marked_elsewhere(
        &self,
        marks: &Marks,
        held: Option<&BranchInfo>,
        birth: &Birth,
    ) -> Result<Option<Elsewhere>> {
        let mut ids = marks.of(self.name).to_vec();
        // `git branch -M` leaves the replaced branch's mark too. That branch's work was never this one's tip.
        if ids.len() > 1 {
            let mut log = self.workspace.repo.branch_log(self.name)?;
            let renamed = log
                .iter()
                .position(|entry| entry.message.starts_with("Branch: renamed"));
            log.drain(..renamed.unwrap_or_default());
            let stood_here = |id: &Id| {
                let tip = self
                    .workspace
                    .store
                    .dir_with_id(*id, None)
                    .and_then(|dir| dir.work().tip);
                tip.is_some()
                    && (tip.as_ref() == self.tip || log.iter().any(|entry| entry.id == tip))
            };
            if ids.iter().any(stood_here) {
                ids.retain(stood_here);
            }
        }
        for id in ids.iter().rev() {
            if held.is_some_and(|held| held.id == Some(*id)) {
                continue;
            }
            let Some(dir) = self.workspace.store.dir_with_id(*id, None) else {
                continue;
            };
            let info = dir.info().unwrap_or_default();
            // A mark stays until a command replaces it, also once a hook has moved its branch folder aside.
            let is_back =
                birth.shows(info.born) && held.is_some_and(|held| was_created_anew(held, birth));
            let has_given_way =
                held.is_some() && info.branch.as_deref() == Some(self.name) && !is_back;
            if has_given_way || was_created_anew(&info, birth) {
                continue;
            }
            if has_copied_mark(&self.workspace.repo, self.name, &info)? {
                return Ok(Some(Elsewhere::Copied(dir)));
            }
            if let Some(holder) = info.branch.as_deref()
                && holder != self.name
                && marks.of(holder).contains(id)
                && self.workspace.repo.branch_tip(holder)?.is_some()
            {
                return Ok(Some(Elsewhere::Copied(dir)));
            }
            return Ok(Some(Elsewhere::Renamed(dir)));
        }
        Ok(None)
    }

    fn copied_by_the_reflog(&self, birth: &Birth) -> Result<Option<Elsewhere>> {
        let store = &self.workspace.store;
        let Some(source) = branches::copied_from(&self.workspace.repo, self.name)? else {
            return Ok(None);
        };
        // The source may have been renamed since. The copy has its log.
        let has_this_past = |dir: &BranchDir| {
            dir.info().is_some_and(|info| {
                !info.retired
                    && info.born.is_some()
                    && (info.born, info.first_move) == (birth.born, birth.first_move)
            })
        };
        let by_name = Some(store.branch_dir(Some(&source))).filter(BranchDir::exists);
        let dir = by_name.or_else(|| store.branch_dirs().into_iter().find(has_this_past));
        Ok(dir.map(Elsewhere::Copied))
    }

    fn is_anew(&self, info: &BranchInfo, identity: &Identity) -> Result<bool> {
        Ok(
            was_created_anew(info, &identity.birth)
                || self.has_replaced_unlogged(info, identity)?,
        )
    }

    /// A bare repository logs no branch's creation, but its work trees log every move. So a branch with no log that
    /// lacks the recorded work has not moved away from it: it is new.
    fn has_replaced_unlogged(&self, info: &BranchInfo, identity: &Identity) -> Result<bool> {
        let repo = &self.workspace.repo;
        let logs_only_moves = repo.config().boolean("core.bare") == Some(true)
            && repo.config().boolean("core.logAllRefUpdates").is_none();
        if info.is_marked || identity.birth.has_log || !logs_only_moves {
            return Ok(false);
        }
        Ok(match (identity.dir.work().tip, self.tip) {
            (Some(then), Some(now)) => {
                repo.commit(&then)?.is_some() && !repo.is_ancestor(&then, now)?
            }
            _ => false,
        })
    }

    /// Tells whether the branch folder under this branch's name is its own, and not an earlier branch's.
    fn owns(&self, info: &BranchInfo, identity: &Identity, marks: &Marks) -> Result<bool> {
        let birth = &identity.birth;
        let by_id = marks.by_id();
        let holders = info
            .id
            .and_then(|id| by_id.get(&id))
            .map_or(&[][..], Vec::as_slice);
        let has_the_mark = holders.contains(&self.name);
        if !has_the_mark && !holders.is_empty() {
            return Ok(false);
        }
        if (has_the_mark || !info.is_marked) && !self.is_anew(info, identity)? {
            return Ok(true);
        }
        // The mark may have been taken out of the configuration by hand.
        let has_same_past = birth.first_move.is_some()
            && birth.first_move == info.first_move
            && birth.born == info.born
            && !was_renamed_over(info, birth);
        let default = branches::default_branch(&self.workspace.repo, Some(self.name))?;
        Ok(has_same_past
            || default.name.as_deref() == Some(self.name)
            || self.is_checked_out_again(identity)?)
    }

    /// Tells whether this is the remote's branch whose work the branch folder has recorded.
    fn is_checked_out_again(&self, identity: &Identity) -> Result<bool> {
        let repo = &self.workspace.repo;
        let Some(tip) = self.tip else {
            return Ok(false);
        };
        if !branches::is_from_remote(repo, self.name, &identity.birth)? {
            return Ok(false);
        }
        if identity.dir.work().tip.as_ref() == Some(tip) {
            return Ok(true);
        }
        let recorded: HashSet<_> = identity
            .dir
            .commits()?
            .iter()
            .map(|commit| commit.origin)
            .collect();
        let base = branches::base_of(self.workspace.project(), Some(self.name))?;
        let commits = repo.commits(tip, &base.tips, MAX_WALK)?;
        Ok(commits
            .iter()
            .map(Commit::origin)
            .any(|origin| recorded.contains(&origin)))
    }

    /// Follows a rename by the reflog, for a branch folder whose branch has no mark.
    fn unmarked_under_former_name(&self, birth: &Birth) -> Result<Option<BranchDir>> {
        let names = branches::former_names(&self.workspace.repo, self.name)?;
        if names.is_empty() {
            return Ok(None);
        }
        let is_ours = |info: &BranchInfo| {
            let had_our_name = info
                .branch
                .as_ref()
                .is_some_and(|name| names.contains(name));
            let could_be = !info.retired && (info.born.is_none() || birth.born.is_none());
            !info.is_marked
                && had_our_name
                && (info.born == birth.born || birth.shows(info.born) || could_be)
        };
        let dirs = self.workspace.store.branch_dirs().into_iter();
        let labelled = dirs.filter_map(|old| Some((old.info().filter(is_ours)?, old)));
        // The old name may be in use again, by a branch that was created within the same second.
        let likeliest =
            labelled.max_by_key(|(info, _)| (info.first_move == birth.first_move, info.retired));
        Ok(likeliest.map(|(_, old)| old))
    }

    fn complete_label(&self, identity: &mut Identity, marks: &Marks) -> Result<()> {
        let Identity { info, birth, .. } = identity;
        info.branch = Some(self.name.to_owned());
        if info.id.is_some() || !self.has_store {
            return Ok(());
        }
        // The mark may have outlived the store, and the file then has that id too.
        let is_free = |id: &&Id| {
            marks.by_id()[*id].len() == 1 && self.workspace.store.dir_with_id(**id, None).is_none()
        };
        info.id = Some(
            marks
                .of(self.name)
                .iter()
                .find(is_free)
                .copied()
                .unwrap_or_else(Id::fresh),
        );
        info.start = birth
            .cut
            .as_ref()
            .map(|cut| &cut.commit)
            .or(self.tip)
            .cloned();
        info.from_remote = branches::is_from_remote(&self.workspace.repo, self.name, birth)?;
        Ok(())
    }
}

impl Identity {
    fn with_label(dir: BranchDir, info: BranchInfo) -> Self {
        Self {
            dir,
            info,
            birth: Birth::default(),
            copied_from: None,
            retired: None,
            lacks_mark: false,
        }
    }

    /// Returns the identity of a handoff whose branch is not checked out. `branch` and `id` stand in for a missing branch info.
    pub fn of_dir(dir: BranchDir, branch: Option<String>, id: Option<Id>) -> Self {
        let mut info = dir.info().unwrap_or(BranchInfo {
            branch,
            ..BranchInfo::default()
        });
        info.id = info.id.or(id);
        Self::with_label(dir, info)
    }

    /// Puts the id on the branch. While another program holds git's configuration, that is left to a later run.
    pub fn mark_branch(&mut self, workspace: &Workspace) {
        if self.lacks_mark
            && let Some(branch) = &self.info.branch
            && let Some(id) = self.info.id
        {
            self.info.is_marked = workspace.repo.mark(branch, id).is_ok();
        }
    }

    /// Writes the branch info, with the work tree that wrote the latest copy.
    pub fn write_info(&self, writer: Key) -> Result<()> {
        let info = BranchInfo {
            writer: Some(writer),
            ..self.info.clone()
        };
        if self.dir.info().as_ref() != Some(&info) {
            self.dir.set_info(&info)?;
        }
        Ok(())
    }

    /// Records that the work tree's file now holds this handoff.
    pub fn note_in_worktree(&self, workspace: &Workspace) -> Result<()> {
        let repo = &workspace.repo;
        workspace.worktree().update(|local| {
            local.branch.clone_from(&self.info.branch);
            local.handoff = self.info.id;
            local.is_marked = local.is_marked
                || repo.is_linked() && fs::write(repo.git_dir.join(WORKTREE_MARK), "").is_ok();
        })
    }
}

/// Keeps a new work tree from taking over what a removed one of the same name left in the store.
pub fn forget_removed_worktree(workspace: &Workspace) -> Result<()> {
    let repo = &workspace.repo;
    if !repo.is_linked()
        || repo.git_dir.join(WORKTREE_MARK).exists()
        || !workspace.worktree().state().is_marked
    {
        return Ok(());
    }
    let detached = workspace.store.branch_dir(None);
    if detached.exists() {
        detached.retire()?;
    }
    workspace
        .worktree()
        .update(|local| *local = WorktreeState::default())
}
