//! Which branch each branch folder belongs to now. A branch may have been renamed or deleted since it was last checked out.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::facts::branches::{self, Birth};
use crate::git::{Marks, Repo};
use crate::model::Id;
use crate::store::{BranchDir, BranchInfo};
use crate::workspace::Workspace;

/// The branches of this clone, read once.
pub struct BranchIndex<'a> {
    workspace: &'a Workspace,
    branches: HashSet<String>,
    default: Option<String>,
    marked: HashMap<Id, Vec<String>>,
    /// The branch that each former name has become. Only branch folders whose branch has no mark need it.
    renamed: OnceCell<HashMap<String, String>>,
}

/// Tells whether the reflog shows a creation other than the one that the branch info knows. A mark outlives
/// `git update-ref -d`, and a `git branch -M` from a branch that has none.
pub fn was_created_anew(info: &BranchInfo, birth: &Birth) -> bool {
    // A branch that was marked before its first commit had no creation to be known.
    let would_know = info.born.is_some() || info.is_marked && birth.cut.is_some();
    // Created at one commit within one second, two branches have the same first entry.
    let has_lost_its_past =
        !info.is_marked && info.first_move.is_some() && birth.first_move.is_none();
    was_renamed_over(info, birth)
        || would_know && birth.born.is_some() && (!birth.shows(info.born) || has_lost_its_past)
}

/// Tells whether another branch's log has come in under the name since the folder's branch was last seen.
pub fn was_renamed_over(info: &BranchInfo, birth: &Birth) -> bool {
    !info.retired
        && info
            .born
            .is_none_or(|born| !birth.born_before_leaving.contains(&born))
        && info.branch.as_ref() == Some(&birth.branch)
        && info
            .mixed_logs
            .is_some_and(|then| then < birth.also_born.len())
}

/// Tells whether a branch has a branch info's id only because `git branch -c` copied it, with the rest of its settings.
pub fn has_copied_mark(repo: &Repo, branch: &str, info: &BranchInfo) -> Result<bool> {
    let Some(owner) = info.branch.as_ref().filter(|owner| *owner != branch) else {
        return Ok(false);
    };
    Ok(branches::copied_from(repo, branch)?.is_some()
        && !branches::former_names(repo, branch)?.contains(owner))
}

/// `git branch -M` leaves the id of the branch that it replaced beside that of the renamed one.
fn was_displaced(workspace: &Workspace, marks: &Marks, id: Id, name: &str) -> bool {
    let ids = marks.of(name);
    if ids.len() < 2 {
        return false;
    }
    let store = &workspace.store;
    let held = store.branch_dir(Some(name)).info().and_then(|info| info.id);
    let is_renamed = |id: &Id| {
        let info = store.dir_with_id(*id, None).and_then(|dir| dir.info());
        info.is_some_and(|info| info.branch.as_deref() != Some(name))
    };
    let owner = ids.iter().rev().copied().find(is_renamed).or(held);
    owner.is_some_and(|owner| owner != id)
}

impl<'a> BranchIndex<'a> {
    /// Reads the branches and their marks.
    pub fn read(workspace: &'a Workspace) -> Result<Self> {
        let repo = &workspace.repo;
        let mut branches: HashSet<_> = repo.branches()?.into_iter().collect();
        branches.extend(repo.head()?.branch);
        let mut marked = HashMap::new();
        let marks = repo.current_marks()?;
        for (id, mut names) in marks.by_id() {
            names.retain(|name| !was_displaced(workspace, &marks, id, name));
            let mut living: Vec<_> = names
                .into_iter()
                .filter(|name| branches.contains(*name))
                .map(str::to_owned)
                .collect();
            living.sort();
            marked.insert(id, living);
        }
        Ok(Self {
            workspace,
            default: branches::default_branch(repo, None)?.name,
            branches,
            marked,
            renamed: OnceCell::new(),
        })
    }

    /// Tells whether this clone has a branch of this name.
    pub fn has(&self, name: &str) -> bool {
        self.branches.contains(name)
    }

    /// Returns the present name of a branch folder's branch, or `None` if that is deleted.
    pub fn branch_of(&self, info: &BranchInfo) -> Result<Option<String>> {
        let Some(name) = &info.branch else {
            return Ok(None);
        };
        let mut holders = Vec::new();
        for holder in info
            .id
            .and_then(|id| self.marked.get(&id))
            .into_iter()
            .flatten()
        {
            if self.could_be(info, holder)? && !has_copied_mark(&self.workspace.repo, holder, info)?
            {
                holders.push(holder);
            }
        }
        if holders.contains(&name) && !info.retired {
            return Ok(Some(name.clone()));
        }
        if let Some(other) = holders.first() {
            return Ok(Some((*other).clone()));
        }
        let is_default = self.default.as_ref() == Some(name);
        if info.is_marked && !is_default {
            return Ok(None);
        }
        if self.has(name) && !info.retired && (is_default || self.could_be(info, name)?) {
            return Ok(Some(name.clone()));
        }
        // Where the name has gone to another branch, only the reflog's first entry tells the two apart.
        if self.has(name) && info.born.is_none() {
            return Ok(None);
        }
        match self.renamed()?.get(name) {
            Some(new) if self.could_be(info, new)? && !self.is_spoken_for(new)? => {
                Ok(Some(new.clone()))
            }
            _ => Ok(None),
        }
    }

    /// Tells whether a branch has a mark, and no reflog that could say more than that does.
    fn is_spoken_for(&self, branch: &str) -> Result<bool> {
        let is_marked = self.marked.values().flatten().any(|name| name == branch);
        Ok(is_marked
            && branches::birth(&self.workspace.repo, branch)?
                .born
                .is_none())
    }

    fn could_be(&self, info: &BranchInfo, branch: &str) -> Result<bool> {
        let birth = branches::birth(&self.workspace.repo, branch)?;
        Ok(!was_created_anew(info, &birth))
    }

    fn renamed(&self) -> Result<&HashMap<String, String>> {
        if let Some(renamed) = self.renamed.get() {
            return Ok(renamed);
        }
        let mut renamed = HashMap::new();
        for branch in &self.branches {
            for former in branches::former_names(&self.workspace.repo, branch)? {
                renamed.insert(former, branch.clone());
            }
        }
        Ok(self.renamed.get_or_init(|| renamed))
    }

    /// Returns the branch folder of the branch that has this name now.
    pub fn living_dir(&self, branch: &str) -> Result<Option<BranchDir>> {
        let store = &self.workspace.store;
        let is_its = |dir: &BranchDir| -> Result<bool> {
            Ok(self.branch_of(&dir.info().unwrap_or_default())?.as_deref() == Some(branch))
        };
        let under_its_name = store.branch_dir(Some(branch));
        if is_its(&under_its_name)? {
            return Ok(Some(under_its_name));
        }
        for dir in store.branch_dirs() {
            if is_its(&dir)? {
                return Ok(Some(dir));
            }
        }
        Ok(None)
    }
}

/// Takes the ids out of git's configuration. The branch folders of living branches then go by name and reflog.
pub fn remove_marks(workspace: &Workspace) -> Result<()> {
    let branch_index = BranchIndex::read(workspace)?;
    for dir in workspace.store.branch_dirs() {
        if let Some(info) = dir.info()
            && info.is_marked
            && branch_index.branch_of(&info)?.is_some()
        {
            dir.set_info(&BranchInfo {
                is_marked: false,
                ..info
            })?;
        }
    }
    workspace.repo.remove_marks()
}
