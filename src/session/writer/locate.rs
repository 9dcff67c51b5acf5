//! Works out which branch's handoff is wanted and which the file holds, and puts away one that is in the way.

use anyhow::Result;

use super::lineage::{self, Lineage};
use super::opening::{IfForeign, Opening};
use super::unseen;
use crate::model::Head;
use crate::session::copy::HandoffCopy;
use crate::session::notice::Notice;
use crate::session::workspace::{Visibility, Workspace};
use crate::store::{Label, Shelf};

/// What is given while a transaction opens.
pub struct Circumstances<'a> {
    pub workspace: &'a Workspace,
    pub head: &'a Head,
    pub visibility: Visibility,
    pub has_store: bool,
    pub opening: Opening,
}

/// The branch whose handoff is wanted, and what the work tree had.
pub struct Located {
    /// On a detached HEAD, the branch whose handoff the work tree holds, if any.
    pub branch: Option<String>,
    pub shelf: Shelf,
    /// `None` on a detached HEAD.
    pub lineage: Option<Lineage>,
    /// The file, if it is the text to work on.
    pub file: Option<HandoffCopy>,
    pub had_file: bool,
    /// The file holds another branch's handoff, and could not be swapped.
    pub is_foreign: bool,
    /// Set if the work tree last held another handoff.
    pub previous: Option<Previous>,
}

/// The handoff that the work tree held before.
pub struct Previous {
    /// Its branch, in words.
    pub owner: String,
    pub copy: Option<HandoffCopy>,
}

/// Decides whose handoff is wanted. Another's in the file goes to its own shelf.
pub fn locate(given: &Circumstances<'_>, file: Option<HandoffCopy>) -> Result<Located> {
    let Circumstances {
        workspace,
        head,
        has_store,
        ..
    } = *given;
    let owner = owner(given, file.as_ref());
    let branch = head.branch.clone().or_else(|| owner.clone());
    let mut lineage = None;
    if let Some(branch) = &head.branch {
        let mut traced = lineage::trace(workspace, branch, owner.as_deref())?;
        if has_store {
            traced.arrange_shelves(workspace, branch, head)?;
        }
        lineage = Some(traced);
    }
    let mut located = Located {
        shelf: workspace.store.shelf(branch.as_deref()),
        branch,
        lineage,
        had_file: file.is_some(),
        file,
        is_foreign: false,
        previous: None,
    };
    let Some(other_shelf) = shelf_of_other_owner(given, &located, owner.as_deref()) else {
        return Ok(located);
    };

    let owner_name = owner
        .clone()
        .unwrap_or_else(|| "the detached HEAD".to_owned());
    if located.had_file && !has_store {
        workspace.notify(Notice::NotSwapped { owner: owner_name });
        located.is_foreign = true;
        if given.opening.if_foreign == IfForeign::UseStoredCopy {
            located.file = None;
        }
        return Ok(located);
    }
    let copy = match located.file.take() {
        Some(file) => Some(put_away(workspace, &other_shelf, owner, file)?),
        None => HandoffCopy::latest_on(&other_shelf)?,
    };
    located.previous = Some(Previous {
        owner: owner_name,
        copy,
    });
    Ok(located)
}

/// Returns the branch whose handoff the work tree holds, or last held.
fn owner(given: &Circumstances<'_>, file: Option<&HandoffCopy>) -> Option<String> {
    let current = &given.head.branch;
    let is_private = given.visibility == Visibility::Private;
    // Git itself swaps a file that it sees.
    if !is_private && current.is_some() {
        return current.clone();
    }
    if is_private && let Some(state) = file.and_then(|file| file.state.as_ref()) {
        return state.branch.clone();
    }
    given
        .workspace
        .worktree()
        .local()
        .branch
        .or_else(|| current.clone())
}

/// Returns the owner's shelf, if the owner is not the wanted branch.
fn shelf_of_other_owner(
    given: &Circumstances<'_>,
    located: &Located,
    owner: Option<&str>,
) -> Option<Shelf> {
    let lineage = located.lineage.as_ref();
    if owner == located.branch.as_deref() {
        // The name is the same, but it may have been an earlier branch's.
        return match given.visibility {
            Visibility::Private => lineage?.retired.clone(),
            Visibility::Tracked | Visibility::Exposed => None,
        };
    }
    if let Some(lineage) = lineage
        && lineage
            .former_names
            .iter()
            .any(|name| Some(name.as_str()) == owner)
    {
        return None;
    }
    Some(given.workspace.store.shelf(owner))
}

/// Makes the file the latest copy on its own branch's shelf.
fn put_away(
    workspace: &Workspace,
    shelf: &Shelf,
    owner: Option<String>,
    mut file: HandoffCopy,
) -> Result<HandoffCopy> {
    let stored = HandoffCopy::latest_on(shelf)?;
    unseen::keep(
        workspace,
        shelf,
        &file,
        stored.as_ref(),
        Visibility::Private,
    )?;
    if file.state.is_none()
        && let Some(state) = stored.and_then(|stored| stored.state)
    {
        file.document.set_state(&state)?;
        file.state = Some(state);
    }
    shelf.set_latest(&file.bytes())?;
    if shelf.label().is_none() {
        shelf.set_label(&Label {
            branch: owner,
            ..Label::default()
        })?;
    }
    Ok(file)
}
