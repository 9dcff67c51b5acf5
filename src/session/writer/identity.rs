//! Keeps each shelf with its branch, through renames, copies and names that are used again.
//!
//! A branch carries its handoff's id in git's configuration. That mark is a hint, checked against the shelf's label.
//! Only a command writes it, so a branch that only hooks have seen goes by its name and its reflog.

use std::collections::HashSet;
use std::fs;

use anyhow::Result;

use crate::facts::branches::{self, Birth};
use crate::facts::history::MAX_WALK;
use crate::git::Marks;
use crate::handoffs::roster::{has_copied_mark, was_created_anew};
use crate::model::{Commit, Id, ObjectId};
use crate::store::{Label, Local, Shelf};
use crate::workspace::Workspace;

/// In a linked work tree's git directory, which git removes with the work tree.
const WORKTREE_MARK: &str = "handoff-worktree";

/// Which handoff a transaction works on.
pub struct Identity {
    pub shelf: Shelf,
    /// The label as it is to be written.
    pub label: Label,
    pub birth: Birth,
    /// The shelf of the branch that `git branch -c` made this one from.
    pub copied_from: Option<Shelf>,
    /// The shelf of an earlier branch of this name, just moved aside.
    pub retired: Option<Shelf>,
    lacks_mark: bool,
}

/// The branch that is checked out.
pub struct Branch<'a> {
    pub workspace: &'a Workspace,
    pub name: &'a str,
    pub tip: Option<&'a ObjectId>,
    /// Without a store no shelf can be moved, so each is read where it is.
    pub has_store: bool,
}

/// A shelf under another name that holds this branch's id.
enum Elsewhere {
    Renamed(Shelf),
    /// It stays with its own branch.
    Copied(Shelf),
}

fn is_marked_so(marks: &Marks, label: &Label, branch: &str) -> bool {
    label.id.is_some() && marks.of(branch) == label.id.as_slice()
}

/// Tells whether git's configuration says just what the label expects of it.
fn agrees_with(marks: &Marks, label: &Label, branch: &str) -> bool {
    match label.id {
        Some(_) if label.is_marked => is_marked_so(marks, label, branch),
        Some(id) => marks.of(branch).is_empty() && !marks.by_id().contains_key(&id),
        None => false,
    }
}

impl Branch<'_> {
    /// Makes the shelf under the branch's name the right one.
    pub fn identify(&self) -> Result<Identity> {
        let repo = &self.workspace.repo;
        let shelf = self.workspace.store.shelf(Some(self.name));
        let held = shelf.label();
        let mut identity = Identity {
            birth: branches::birth(repo, self.name)?,
            ..Identity::with_label(shelf, held.clone().unwrap_or_default())
        };
        let is_plainly_its_own = match &held {
            Some(label) => {
                agrees_with(&Marks::new(repo.config()), label, self.name)
                    && !self.is_anew(label, &identity)?
            }
            None => false,
        };
        if !is_plainly_its_own {
            let marks = repo.current_marks()?;
            self.arrange(&mut identity, held, &marks)?;
            self.complete_label(&mut identity, &marks)?;
            identity.label.is_marked = is_marked_so(&marks, &identity.label, self.name);
        }
        identity.lacks_mark = !identity.label.is_marked;
        identity.label.born = identity.birth.born.or(identity.label.born);
        identity.label.first_move = identity.birth.first_move;
        Ok(identity)
    }

    fn arrange(&self, identity: &mut Identity, held: Option<Label>, marks: &Marks) -> Result<()> {
        let by_mark = self.marked_elsewhere(marks, held.as_ref(), &identity.birth)?;
        let is_renamed = matches!(by_mark, Some(Elsewhere::Renamed(_)));
        if let Some(label) = &held {
            if !is_renamed && self.owns(label, identity, marks)? {
                return Ok(());
            }
            if self.has_store {
                identity.retired = Some(identity.shelf.retire()?);
                identity.label = Label::default();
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
                identity.label = Label {
                    branch: Some(self.name.to_owned()),
                    retired: false,
                    ..old.label().unwrap_or_default()
                };
                if !self.has_store {
                    identity.shelf = old;
                    return Ok(());
                }
                // Drafts may be there without a label.
                if identity.shelf.exists() {
                    identity.shelf.retire()?;
                }
                old.move_to(&identity.shelf)?;
                identity.shelf.set_label(&identity.label)?;
            }
            None => {}
        }
        Ok(())
    }

    fn marked_elsewhere(
        &self,
        marks: &Marks,
        held: Option<&Label>,
        birth: &Birth,
    ) -> Result<Option<Elsewhere>> {
        for id in marks.of(self.name).iter().rev() {
            if held.is_some_and(|held| held.id == Some(*id)) {
                continue;
            }
            let Some(shelf) = self.workspace.store.shelf_with_id(*id, None) else {
                continue;
            };
            let label = shelf.label().unwrap_or_default();
            // A mark stays until a command replaces it, also once a hook has moved its shelf aside.
            let has_given_way = held.is_some() && label.branch.as_deref() == Some(self.name);
            if has_given_way || was_created_anew(&label, birth) {
                continue;
            }
            if has_copied_mark(&self.workspace.repo, self.name, &label)? {
                return Ok(Some(Elsewhere::Copied(shelf)));
            }
            if let Some(holder) = label.branch.as_deref()
                && holder != self.name
                && marks.of(holder).contains(id)
                && self.workspace.repo.branch_tip(holder)?.is_some()
            {
                return Ok(Some(Elsewhere::Copied(shelf)));
            }
            return Ok(Some(Elsewhere::Renamed(shelf)));
        }
        Ok(None)
    }

    fn copied_by_the_reflog(&self, birth: &Birth) -> Result<Option<Elsewhere>> {
        let store = &self.workspace.store;
        let Some(source) = branches::copied_from(&self.workspace.repo, self.name)? else {
            return Ok(None);
        };
        // The source may have been renamed since. The copy has its log.
        let has_this_past = |shelf: &Shelf| {
            shelf.label().is_some_and(|label| {
                !label.retired
                    && label.born.is_some()
                    && (label.born, label.first_move) == (birth.born, birth.first_move)
            })
        };
        let by_name = Some(store.shelf(Some(&source))).filter(Shelf::exists);
        let shelf = by_name.or_else(|| store.shelves().into_iter().find(has_this_past));
        Ok(shelf.map(Elsewhere::Copied))
    }

    fn is_anew(&self, label: &Label, identity: &Identity) -> Result<bool> {
        Ok(was_created_anew(label, &identity.birth)
            || self.has_replaced_unlogged(label, identity)?)
    }

    /// A bare repository logs no branch's creation, but its work trees log every move. So a branch with no log that
    /// lacks the recorded work has not moved away from it: it is new.
    fn has_replaced_unlogged(&self, label: &Label, identity: &Identity) -> Result<bool> {
        let repo = &self.workspace.repo;
        let logs_only_moves = repo.config().boolean("core.bare") == Some(true)
            && repo.config().boolean("core.logAllRefUpdates").is_none();
        if label.is_marked || identity.birth.has_log || !logs_only_moves {
            return Ok(false);
        }
        Ok(match (identity.shelf.work().tip, self.tip) {
            (Some(then), Some(now)) => {
                repo.commit(&then)?.is_some() && !repo.is_ancestor(&then, now)?
            }
            _ => false,
        })
    }

    /// Tells whether the shelf under this branch's name is its own, and not an earlier branch's.
    fn owns(&self, label: &Label, identity: &Identity, marks: &Marks) -> Result<bool> {
        let birth = &identity.birth;
        let by_id = marks.by_id();
        let holders = label
            .id
            .and_then(|id| by_id.get(&id))
            .map_or(&[][..], Vec::as_slice);
        let has_the_mark = holders.contains(&self.name);
        if !has_the_mark && !holders.is_empty() {
            return Ok(false);
        }
        if (has_the_mark || !label.is_marked) && !self.is_anew(label, identity)? {
            return Ok(true);
        }
        // The mark may have been taken out of the configuration by hand.
        let has_same_past = birth.first_move.is_some()
            && birth.first_move == label.first_move
            && birth.born == label.born;
        let default = branches::default_branch(&self.workspace.repo, Some(self.name))?;
        Ok(has_same_past
            || default.name.as_deref() == Some(self.name)
            || self.is_checked_out_again(identity)?)
    }

    /// Tells whether this is the remote's branch whose work the shelf has recorded.
    fn is_checked_out_again(&self, identity: &Identity) -> Result<bool> {
        let repo = &self.workspace.repo;
        let Some(tip) = self.tip else {
            return Ok(false);
        };
        if !branches::is_from_remote(repo, self.name, &identity.birth)? {
            return Ok(false);
        }
        if identity.shelf.work().tip.as_ref() == Some(tip) {
            return Ok(true);
        }
        let recorded: HashSet<_> = identity
            .shelf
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

    /// Follows a rename by the reflog, for a shelf whose branch has no mark.
    fn unmarked_under_former_name(&self, birth: &Birth) -> Result<Option<Shelf>> {
        let names = branches::former_names(&self.workspace.repo, self.name)?;
        if names.is_empty() {
            return Ok(None);
        }
        let is_ours = |label: &Label| {
            let had_our_name = label
                .branch
                .as_ref()
                .is_some_and(|name| names.contains(name));
            let could_be = !label.retired && (label.born.is_none() || birth.born.is_none());
            !label.is_marked && had_our_name && (label.born == birth.born || could_be)
        };
        let shelves = self.workspace.store.shelves().into_iter();
        let labelled = shelves.filter_map(|old| Some((old.label().filter(is_ours)?, old)));
        // The old name may be in use again, by a branch that was created within the same second.
        let likeliest =
            labelled.max_by_key(|(label, _)| (label.first_move == birth.first_move, label.retired));
        Ok(likeliest.map(|(_, old)| old))
    }

    fn complete_label(&self, identity: &mut Identity, marks: &Marks) -> Result<()> {
        let Identity { label, birth, .. } = identity;
        label.branch = Some(self.name.to_owned());
        if label.id.is_some() || !self.has_store {
            return Ok(());
        }
        // The mark may have outlived the store, and the file then has that id too.
        let is_free = |id: &&Id| {
            marks.by_id()[*id].len() == 1
                && self.workspace.store.shelf_with_id(**id, None).is_none()
        };
        label.id = Some(
            marks
                .of(self.name)
                .iter()
                .find(is_free)
                .copied()
                .unwrap_or_else(Id::fresh),
        );
        label.start = birth
            .cut
            .as_ref()
            .map(|cut| &cut.commit)
            .or(self.tip)
            .cloned();
        label.from_remote = branches::is_from_remote(&self.workspace.repo, self.name, birth)?;
        Ok(())
    }
}

impl Identity {
    fn with_label(shelf: Shelf, label: Label) -> Self {
        Self {
            shelf,
            label,
            birth: Birth::default(),
            copied_from: None,
            retired: None,
            lacks_mark: false,
        }
    }

    /// Returns the identity of a handoff whose branch is not checked out. `branch` and `id` stand in for a missing label.
    pub fn of_shelf(shelf: Shelf, branch: Option<String>, id: Option<Id>) -> Self {
        let mut label = shelf.label().unwrap_or(Label {
            branch,
            ..Label::default()
        });
        label.id = label.id.or(id);
        Self::with_label(shelf, label)
    }

    /// Puts the id on the branch. While another program holds git's configuration, that is left to a later run.
    pub fn mark_branch(&mut self, workspace: &Workspace) {
        if self.lacks_mark
            && let Some(branch) = &self.label.branch
            && let Some(id) = self.label.id
        {
            self.label.is_marked = workspace.repo.mark(branch, id).is_ok();
        }
    }

    /// Writes the label, with this work tree as the writer of the latest copy.
    pub fn write_label(&self, workspace: &Workspace) -> Result<()> {
        let label = Label {
            writer: Some(workspace.store.worktree),
            ..self.label.clone()
        };
        if self.shelf.label().as_ref() != Some(&label) {
            self.shelf.set_label(&label)?;
        }
        Ok(())
    }

    /// Records that the work tree's file now holds this handoff.
    pub fn note_in_worktree(&self, workspace: &Workspace) -> Result<()> {
        let repo = &workspace.repo;
        let held = workspace.worktree().local();
        let is_linked = repo.is_linked();
        let local = Local {
            branch: self.label.branch.clone(),
            handoff: self.label.id,
            is_marked: held.is_marked
                || is_linked && fs::write(repo.git_dir.join(WORKTREE_MARK), "").is_ok(),
            ..held.clone()
        };
        if local != held {
            workspace.worktree().set_local(&local)?;
        }
        Ok(())
    }
}

/// Keeps a new work tree from taking over what a removed one of the same name left in the store.
pub fn forget_removed_worktree(workspace: &Workspace) -> Result<()> {
    let repo = &workspace.repo;
    if !repo.is_linked()
        || repo.git_dir.join(WORKTREE_MARK).exists()
        || !workspace.worktree().local().is_marked
    {
        return Ok(());
    }
    let detached = workspace.store.shelf(None);
    if detached.exists() {
        detached.retire()?;
    }
    workspace.worktree().set_local(&Local::default())
}
