//! Keeps a shared handoff with its branch when that is renamed, here, in another clone or on the host.

use anyhow::{Result, bail};

use super::fetch_all;
use super::remote::Remote;
use super::renamed_there::fetched_place;
use crate::facts::branches;
use crate::git::Verify;
use crate::handoffs::shared::Shared;
use crate::model::ObjectId;

/// A handoff that is still on the remote under a former name of its branch.
pub struct Former<'a> {
    pub remote: Remote<'a>,
    pub tip: ObjectId,
}

/// Returns the places at which this clone has shared the handoff under the branch's former names.
pub fn used_places<'a>(remote: &Remote<'a>) -> Result<Vec<Remote<'a>>> {
    let mut places = Vec::new();
    for name in branches::former_names(&remote.target.workspace.repo, &remote.target.branch)? {
        let place = remote.under_name(&name);
        if place.reference != remote.reference && place.was_used()? {
            places.push(place);
        }
    }
    Ok(places)
}

/// Looks for the handoff of a branch that has none under its present name.
pub fn find<'a>(remote: &Remote<'a>) -> Result<Option<Former<'a>>> {
    let workspace = remote.target.workspace;
    let dir = remote.target.dir();
    for place in used_places(remote)? {
        // The name may have gone to another branch since.
        if let Some(tip) = place.fetch_tip()?
            && let Some(shared) = Shared::with(&dir, &place.place())?
            && workspace.repo.is_ancestor(&shared.pushed, &tip)?
        {
            return Ok(Some(Former { remote: place, tip }));
        }
    }
    let Some(place) = fetched_place(remote) else {
        return Ok(None);
    };
    Ok(place.fetch_tip()?.map(|tip| Former { remote: place, tip }))
}

impl Former<'_> {
    /// Gives it the present name. It keeps the former one too while a branch has that, here or there.
    pub fn move_to(&self, new: &Remote<'_>) -> Result<()> {
        let Former { remote: old, tip } = self;
        if let Some(rejection) = new.send(tip, Verify::SkipHooks)? {
            bail!(new.explain(&rejection));
        }
        let dir = new.target.dir();
        if let Some(shared) = Shared::with(&dir, &old.place())? {
            shared.keep(&dir, &new.place())?;
        }
        let head = format!("refs/heads/{}", old.branch());
        let is_in_use = new.target.workspace.repo.resolve(&head)?.is_some()
            || !old.host.list(&[&old.host.address, &head])?.is_empty();
        // One that cannot be deleted stays as the handoff of a deleted branch.
        if !is_in_use && old.delete(tip)?.is_none() {
            fetch_all::forget(old)?;
        }
        Ok(())
    }
}
