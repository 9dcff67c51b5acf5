//! Which branch each shelf belongs to now. A branch may have been renamed or deleted since it was last checked out.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::facts::branches::{self, Birth};
use crate::git::{Marks, Repo};
use crate::model::Id;
use crate::store::{Label, Shelf};
use crate::workspace::Workspace;

/// The branches of this clone, read once.
pub struct Roster<'a> {
    workspace: &'a Workspace,
    branches: HashSet<String>,
    default: Option<String>,
    marked: HashMap<Id, Vec<String>>,
    /// The branch that each former name has become. Only shelves whose branch has no mark need it.
    renamed: OnceCell<HashMap<String, String>>,
}

/// Tells whether the reflog shows a creation other than the one that the label knows. A mark outlives
/// `git update-ref -d`, and a `git branch -M` from a branch that has none.
pub fn was_created_anew(label: &Label, birth: &Birth) -> bool {
    // A branch that was marked before its first commit had no creation to be known.
    let would_know = label.born.is_some() || label.is_marked && birth.cut.is_some();
    // Created at one commit within one second, two branches have the same first entry.
    let has_lost_its_past =
        !label.is_marked && label.first_move.is_some() && birth.first_move.is_none();
    would_know && birth.born.is_some() && (birth.born != label.born || has_lost_its_past)
}

/// Tells whether a branch has a label's id only because `git branch -c` copied it, with the rest of its settings.
pub fn has_copied_mark(repo: &Repo, branch: &str, label: &Label) -> Result<bool> {
    let Some(owner) = label.branch.as_ref().filter(|owner| *owner != branch) else {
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
    let held = store.shelf(Some(name)).label().and_then(|label| label.id);
    let is_renamed = |id: &Id| {
        let label = store
            .shelf_with_id(*id, None)
            .and_then(|shelf| shelf.label());
        label.is_some_and(|label| label.branch.as_deref() != Some(name))
    };
    let owner = ids.iter().rev().copied().find(is_renamed).or(held);
    owner.is_some_and(|owner| owner != id)
}

impl<'a> Roster<'a> {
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

    /// Returns the present name of a shelf's branch, or `None` if that is deleted.
    pub fn branch_of(&self, label: &Label) -> Result<Option<String>> {
        let Some(name) = &label.branch else {
            return Ok(None);
        };
        let mut holders = Vec::new();
        for holder in label
            .id
            .and_then(|id| self.marked.get(&id))
            .into_iter()
            .flatten()
        {
            if self.could_be(label, holder)?
                && !has_copied_mark(&self.workspace.repo, holder, label)?
            {
                holders.push(holder);
            }
        }
        if holders.contains(&name) && !label.retired {
            return Ok(Some(name.clone()));
        }
        if let Some(other) = holders.first() {
            return Ok(Some((*other).clone()));
        }
        let is_default = self.default.as_ref() == Some(name);
        if label.is_marked && !is_default {
            return Ok(None);
        }
        if self.has(name) && !label.retired && (is_default || self.could_be(label, name)?) {
            return Ok(Some(name.clone()));
        }
        // Where the name has gone to another branch, only the reflog's first entry tells the two apart.
        if self.has(name) && label.born.is_none() {
            return Ok(None);
        }
        match self.renamed()?.get(name) {
            Some(new) if self.could_be(label, new)? => Ok(Some(new.clone())),
            _ => Ok(None),
        }
    }

    fn could_be(&self, label: &Label, branch: &str) -> Result<bool> {
        let birth = branches::birth(&self.workspace.repo, branch)?;
        Ok(!was_created_anew(label, &birth))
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

    /// Returns the shelf of the branch that has this name now.
    pub fn living_shelf(&self, branch: &str) -> Result<Option<Shelf>> {
        let store = &self.workspace.store;
        let is_its = |shelf: &Shelf| -> Result<bool> {
            Ok(self
                .branch_of(&shelf.label().unwrap_or_default())?
                .as_deref()
                == Some(branch))
        };
        let under_its_name = store.shelf(Some(branch));
        if is_its(&under_its_name)? {
            return Ok(Some(under_its_name));
        }
        for shelf in store.shelves() {
            if is_its(&shelf)? {
                return Ok(Some(shelf));
            }
        }
        Ok(None)
    }

    /// Returns the shelves that a name stands for: the living branch's, then those of deleted ones, the latest first.
    /// The handoff of a detached HEAD goes by the name of its shelf.
    pub fn shelves_named(&self, name: &str) -> Result<Vec<Shelf>> {
        let store = &self.workspace.store;
        let mut shelves = Vec::from_iter(self.living_shelf(name)?);
        let under_the_name = store.shelf(Some(name));
        let mut gone = Vec::new();
        for shelf in store.shelves().into_iter().rev() {
            let Some(label) = shelf.label() else { continue };
            let is_named_so = label.branch.as_deref().unwrap_or(&shelf.name) == name;
            if is_named_so && self.branch_of(&label)?.is_none() {
                gone.push(shelf);
            }
        }
        gone.sort_by_key(|shelf| *shelf != under_the_name);
        shelves.extend(gone);
        if under_the_name.exists() && under_the_name.label().is_none() {
            shelves.push(under_the_name);
        }
        Ok(shelves)
    }
}

/// Takes the ids out of git's configuration. The shelves of living branches then go by name and reflog.
pub fn remove_marks(workspace: &Workspace) -> Result<()> {
    let roster = Roster::read(workspace)?;
    for shelf in workspace.store.shelves() {
        if let Some(label) = shelf.label()
            && label.is_marked
            && roster.branch_of(&label)?.is_some()
        {
            shelf.set_label(&Label {
                is_marked: false,
                ..label
            })?;
        }
    }
    workspace.repo.remove_marks()
}
