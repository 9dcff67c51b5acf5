//! Works out which branch's handoff is wanted and which the file holds, and puts away one that is in the way.

use anyhow::Result;

use super::identity::{self, Branch, Identity};
use super::options::{IfForeign, OpenContext};
use super::reconcile;
use super::reconcile::Reconciled;
use crate::facts::branches;
use crate::handoffs::HandoffCopy;
use crate::handoffs::sources;
use crate::model::{Id, State};
use crate::store::BranchDir;
use crate::workspace::{Notice, Visibility};

/// The handoff that is wanted, and what the work tree had.
pub struct Located {
    /// On a detached HEAD, that of the handoff which the work tree holds.
    pub identity: Identity,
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
    pub identity: Identity,
    pub copy: Option<HandoffCopy>,
}

/// Whose handoff the work tree holds, or last held.
struct Owner {
    branch: Option<String>,
    /// `None` in format version 1.
    id: Option<Id>,
}

/// Returns whose handoff this is, in words.
pub fn in_words(identity: &Identity) -> String {
    identity
        .info
        .branch
        .clone()
        .unwrap_or_else(|| "the detached HEAD".to_owned())
}

/// Decides whose handoff is wanted. Another's in the file goes to its own branch folder.
pub fn locate(context: &OpenContext<'_>, file: Option<HandoffCopy>) -> Result<Located> {
    let OpenContext {
        workspace,
        head,
        has_store,
        ..
    } = *context;
    if has_store {
        identity::forget_removed_worktree(workspace)?;
    }
    let owner = owner(context, file.as_ref());
    let mut other = None;
    let identity = match &head.branch {
        Some(name) => {
            let identity = Branch {
                workspace,
                name,
                tip: head.commit.as_ref(),
                has_store,
            }
            .identify()?;
            if let Some(owner) = owner {
                other = other_than(context, &identity, owner)?;
            }
            identity
        }
        None => held_by(
            context,
            owner.unwrap_or(Owner {
                branch: None,
                id: None,
            }),
        ),
    };
    let mut located = Located {
        identity,
        had_file: file.is_some(),
        file,
        is_foreign: false,
        previous: None,
    };
    let Some(other) = other else {
        return Ok(located);
    };

    if located.had_file && !has_store {
        workspace.notify(Notice::NotSwapped {
            owner: in_words(&other),
        });
        located.is_foreign = true;
        if context.options.if_foreign == IfForeign::UseStoredCopy {
            located.file = None;
        }
        return Ok(located);
    }
    let copy = match located.file.take() {
        Some(file) => Some(put_away(context, &other, file)?),
        None => HandoffCopy::latest_on(&other.dir)?,
    };
    located.previous = Some(Previous {
        identity: other,
        copy,
    });
    Ok(located)
}

/// Returns `None` if nothing suggests another handoff than the current branch's.
fn owner(context: &OpenContext<'_>, file: Option<&HandoffCopy>) -> Option<Owner> {
    let is_private = context.visibility == Visibility::Private;
    // Git itself swaps a file that it sees.
    if context.is_only_a_visit || !is_private && context.head.branch.is_some() {
        return None;
    }
    if is_private && let Some(state) = file.and_then(|file| file.state.as_ref()) {
        return Some(Owner {
            branch: state.branch.clone(),
            id: state.id,
        });
    }
    // The store has forgotten that revision, but not whose it was.
    if is_private
        && let Some(named) = file.and_then(|file| file.document.revision_named())
        && let Some(dir) = context.workspace.store.dir_with_id(named.handoff, None)
    {
        return Some(Owner {
            branch: dir.info().and_then(|info| info.branch),
            id: Some(named.handoff),
        });
    }
    let local = context.workspace.worktree().state();
    (local.branch.is_some() || local.handoff.is_some()).then_some(Owner {
        branch: local.branch,
        id: local.handoff,
    })
}

fn dir_by_id(context: &OpenContext<'_>, owner: &Owner) -> Option<BranchDir> {
    context
        .workspace
        .store
        .dir_with_id(owner.id?, owner.branch.as_deref())
}

fn held_by(context: &OpenContext<'_>, owner: Owner) -> Identity {
    let dir = dir_by_id(context, &owner)
        .unwrap_or_else(|| context.workspace.store.branch_dir(owner.branch.as_deref()));
    let id = owner.id.or_else(|| context.has_store.then(Id::fresh));
    Identity::of_dir(dir, owner.branch, id)
}

/// Returns the owner's handoff, if that is not the wanted one. An id that no branch folder has leaves it to the name.
fn other_than(
    context: &OpenContext<'_>,
    wanted: &Identity,
    owner: Owner,
) -> Result<Option<Identity>> {
    if owner.id.is_some() && owner.id == wanted.info.id {
        return Ok(None);
    }
    if dir_by_id(context, &owner).is_some() {
        return Ok(Some(held_by(context, owner)));
    }
    if owner.branch == wanted.info.branch {
        let earlier = wanted.retired.clone();
        return Ok(earlier.map(|dir| Identity::of_dir(dir, owner.branch, Some(Id::fresh()))));
    }
    let repo = &context.workspace.repo;
    if let Some(old) = &owner.branch
        && let Some(new) = &wanted.info.branch
        && branches::former_names(repo, new)?.contains(old)
        && repo.branch_tip(old)?.is_none()
    {
        return Ok(None);
    }
    Ok(Some(held_by(context, owner)))
}

/// Makes the file the latest copy on its own branch's branch folder.
fn put_away(context: &OpenContext<'_>, owner: &Identity, file: HandoffCopy) -> Result<HandoffCopy> {
    let Reconciled {
        copy: mut file,
        generated,
    } = reconcile::with_dir(context, owner, file)?;
    if let Some(state) = file.state.take() {
        let mut state = State {
            id: owner.info.id,
            branch: owner.info.branch.clone(),
            ..state
        };
        file.document.keep_generated(&generated, &mut state);
        file.document.set_state(&state)?;
        file.state = Some(state);
    }
    sources::store_latest(context.workspace, &owner.dir, &file.bytes(), &file.document)?;
    owner.write_info(context.workspace.store.worktree)?;
    Ok(file)
}
