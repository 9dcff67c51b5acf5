//! What a push does when the remote has the handoff of another branch with the same name.

use anyhow::{Result, bail};

use super::parcel::Parcel;
use super::remote::Remote;
use super::sync;
use crate::facts::landed::Landed;
use crate::handoffs::Handoff;
use crate::model::Problem;

/// Whose handoff is in a branch's place on the remote.
pub enum Occupant {
    Nobody,
    Ours(Box<Parcel>),
    /// That of a merged branch. It makes way, and is kept because `why` reads it.
    Merged(Box<Parcel>),
}

impl Occupant {
    /// Refuses the handoff of another branch that may still be in flight.
    pub fn of(remote: &Remote<'_>, theirs: Option<Parcel>, ours: &Handoff) -> Result<Self> {
        let Some(parcel) = theirs else {
            return Ok(Self::Nobody);
        };
        if !sync::is_a_namesakes(remote, &parcel, ours)? {
            return Ok(Self::Ours(Box::new(parcel)));
        }
        if let Some(record) = &parcel.record
            && Landed::read(remote.desk.workspace.project())?.has_work(&record.commits)
        {
            return Ok(Self::Merged(Box::new(parcel)));
        }
        let cause = format!(
            "{} holds the handoff of another branch of this name ({}, {}), so nothing was pushed",
            remote.place(),
            parcel.sender.author,
            parcel.sender.at.format("%Y-%m-%d")
        );
        bail!(
            Problem::refusal(cause)
                .hint("to keep both, rename this branch: git branch -m NEW-NAME")
                .hint("if it is the same work, take its notes: git handoff pull")
                .hint(
                    "if nobody needs its notes or reasons, withdraw it: git handoff push --delete --force"
                )
        )
    }

    /// Returns the parcel that this push continues.
    pub fn ours(&self) -> Option<&Parcel> {
        match self {
            Self::Ours(parcel) => Some(parcel),
            Self::Nobody | Self::Merged(_) => None,
        }
    }
}
