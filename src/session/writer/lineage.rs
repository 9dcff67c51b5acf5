//! Keeps each shelf with its branch, through renames and names that are used again.

use anyhow::Result;
use strum::VariantArray;

use crate::document::{Document, Position};
use crate::facts::branches::{self, Birth};
use crate::git::ReflogEntry;
use crate::model::{Head, Kind, Note, State};
use crate::session::copy::HandoffCopy;
use crate::session::workspace::Workspace;
use crate::store::{Label, Local, Shelf};

/// Where the current branch came from.
#[derive(Default)]
pub struct Lineage {
    birth: Birth,
    /// The branch's whole reflog. `None` where its shelf and the file are plainly its own, which saves reading it.
    log: Option<Vec<ReflogEntry>>,
    /// Its earlier names that no branch has now.
    pub former_names: Vec<String>,
    /// The shelf of an earlier branch of this name, just moved aside.
    pub retired: Option<Shelf>,
    inherited: Option<Inherited>,
}

/// The open notes that a new branch took from the one it was cut from.
struct Inherited {
    parent: String,
    copy: Document,
}

/// Reads a branch's history. `owner` is the branch whose handoff the work tree holds.
pub fn trace(workspace: &Workspace, branch: &str, owner: Option<&str>) -> Result<Lineage> {
    let repo = &workspace.repo;
    let mut lineage = Lineage {
        birth: branches::birth(repo, branch)?,
        ..Lineage::default()
    };
    let label = workspace.store.shelf(Some(branch)).label();
    if owner == Some(branch) && label.is_some_and(|label| lineage.matches(&label)) {
        return Ok(lineage);
    }
    let log = repo.branch_log(branch)?;
    for name in branches::former_names(&log) {
        if name != branch && repo.branch_tip(name)?.is_none() {
            lineage.former_names.push(name.to_owned());
        }
    }
    lineage.log = Some(log);
    Ok(lineage)
}

impl Lineage {
    fn matches(&self, label: &Label) -> bool {
        label.born == self.birth.born
            && label
                .first_move
                .is_none_or(|known| Some(known) == self.birth.first_move)
    }

    /// Makes the shelf under the branch's name the right one: moves an earlier branch's aside, and
    /// fetches a renamed one's.
    pub fn arrange_shelves(
        &mut self,
        workspace: &Workspace,
        branch: &str,
        head: &Head,
    ) -> Result<()> {
        let Some(log) = &self.log else { return Ok(()) };
        let shelf = workspace.store.shelf(Some(branch));
        if self.is_an_earlier_branchs(workspace, &shelf, log, head)? {
            self.retired = Some(shelf.retire()?);
        }
        let names: Vec<_> = branches::former_names(log).collect();
        if shelf.exists() || names.is_empty() {
            return Ok(());
        }
        let born = self.birth.born;
        let is_ours = |label: Label| {
            let had_our_name = label
                .branch
                .as_deref()
                .is_some_and(|name| names.contains(&name));
            let could_be = !label.retired && (label.born.is_none() || born.is_none());
            had_our_name && (label.born == born || could_be)
        };
        if let Some(old) = workspace
            .store
            .shelves()
            .iter()
            .find(|old| old.label().is_some_and(is_ours))
        {
            old.move_to(&shelf)?;
        }
        Ok(())
    }

    fn is_an_earlier_branchs(
        &self,
        workspace: &Workspace,
        shelf: &Shelf,
        log: &[ReflogEntry],
        head: &Head,
    ) -> Result<bool> {
        let Some(label) = shelf.label() else {
            return Ok(false);
        };
        if self.matches(&label) || label.born.is_none() || self.birth.born.is_none() {
            return Ok(false);
        }
        if label.born != self.birth.born {
            return Ok(true);
        }
        // Two branches made in one second from one commit are born alike, and a pruned reflog changes the
        // first move. Only the old branch has been at the commit of its handoff.
        let Some(last) = HandoffCopy::latest_on(shelf)?.and_then(|copy| copy.state?.head) else {
            return Ok(false);
        };
        let Some(tip) = &head.commit else {
            return Ok(false);
        };
        let was_here = log.iter().any(|entry| entry.id.as_ref() == Some(&last));
        Ok(!was_here && !workspace.repo.is_ancestor(&last, tip)?)
    }

    /// Copies the previous handoff's open notes, if this branch was created from its branch's tip. Returns how many.
    pub fn inherit(
        &mut self,
        workspace: &Workspace,
        previous: &HandoffCopy,
        document: &mut Document,
        state: &mut State,
    ) -> Result<usize> {
        let Some(parent) = &previous.state else {
            return Ok(0);
        };
        if !self.was_cut_from(workspace, parent)? {
            return Ok(0);
        }
        for kind in Kind::VARIANTS {
            let open: Vec<_> = previous
                .document
                .of(*kind)
                .filter(|note| note.is_open())
                .cloned()
                .collect();
            document.add(&open, Position::Last, workspace.settings.language);
        }
        let copied = document.keys();
        state.anchors = parent
            .anchors
            .iter()
            .filter(|anchor| copied.contains(&anchor.note))
            .cloned()
            .collect();
        state.taken = parent.taken.clone();
        state.counters = parent.counters.clone();
        self.inherited = parent.branch.clone().map(|parent| Inherited {
            parent,
            copy: document.clone(),
        });
        Ok(copied.len())
    }

    fn was_cut_from(&self, workspace: &Workspace, parent: &State) -> Result<bool> {
        let Some(created_at) = &self.birth.created_at else {
            return Ok(false);
        };
        let Some(branch) = &parent.branch else {
            return Ok(parent.head.as_ref() == Some(created_at));
        };
        // The tip under that name is this branch's own, if it has just taken the name over.
        if self.retired.is_some() && workspace.repo.head()?.branch.as_ref() == Some(branch) {
            return Ok(false);
        }
        Ok(workspace.repo.branch_tip(branch)?.as_ref() == Some(created_at))
    }
}

/// Records whose shelf this is, and which branch the work tree's file now holds.
pub fn label(
    workspace: &Workspace,
    shelf: &Shelf,
    state: &State,
    lineage: Option<&Lineage>,
) -> Result<()> {
    let held = shelf.label();
    let mut label = Label {
        branch: state.branch.clone(),
        ..held.clone().unwrap_or_default()
    };
    if let Some(lineage) = lineage {
        label.born = lineage.birth.born;
        label.first_move = lineage.birth.first_move;
        label.retired = false;
        if let Some(Inherited { parent, copy }) = &lineage.inherited {
            label.elsewhere = copy.notes().map(Note::key).collect();
            shelf.set_base(parent, copy.text().as_bytes())?;
        }
    }
    if held.as_ref() != Some(&label) {
        shelf.set_label(&label)?;
    }
    let local = workspace.worktree().local();
    if local.branch != state.branch {
        workspace.worktree().set_local(&Local {
            branch: state.branch.clone(),
            ..local
        })?;
    }
    Ok(())
}
