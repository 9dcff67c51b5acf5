//! Which branch each shelf belongs to now. A branch may have been renamed or deleted since it was last checked out.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::workspace::Workspace;
use crate::facts::branches::{self, Birth};
use crate::git::Marks;
use crate::model::Id;
use crate::store::{Label, Shelf};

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
    would_know && birth.born.is_some() && birth.born != label.born
}

/// `git branch -M` leaves the id of the branch that it replaced beside that of the renamed one.
fn was_displaced(workspace: &Workspace, marks: &Marks, id: Id, name: &str) -> bool {
    let ids = marks.of(name);
    if ids.len() < 2 {
        return false;
    }
    let store = &workspace.store;
    let held = store.shelf(Some(name)).label().and_then(|label| label.id);
    let renamed = ids
        .iter()
        .rev()
        .find(|id| Some(**id) != held && store.shelf_with_id(**id, None).is_some());
    renamed.is_some_and(|renamed| *renamed != id)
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
            if !was_created_anew(label, &branches::birth(&self.workspace.repo, holder)?) {
                holders.push(holder);
            }
        }
        if holders.contains(&name) && !label.retired {
            return Ok(Some(name.clone()));
        }
        if let Some(other) = holders.first() {
            return Ok(Some((*other).clone()));
        }
        let goes_by_name = !label.is_marked || self.default.as_ref() == Some(name);
        if !goes_by_name {
            return Ok(None);
        }
        if self.branches.contains(name) {
            return Ok((!label.retired).then(|| name.clone()));
        }
        Ok(self.renamed()?.get(name).cloned())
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
