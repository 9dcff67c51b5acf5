//! What a push does when the remote has the handoff of another branch with the same name.

use anyhow::{Result, bail};

use super::pushed::HandoffCommit;
use super::remote::Remote;
use super::sync;
use crate::facts::landed::Landed;
use crate::handoffs::Handoff;
use crate::model::Problem;

/// Whose handoff is in a branch's place on the remote.
pub enum Occupant {
    Nobody,
    Ours(Box<HandoffCommit>),
    /// That of a merged branch. It makes way, and is kept because `why` reads it.
    Merged(Box<HandoffCommit>),
}

impl Occupant {
    /// Refuses the handoff of another branch that may still be in flight.
    pub fn of(remote: &Remote<'_>, theirs: Option<HandoffCommit>, ours: &Handoff) -> Result<Self> {
        let Some(pushed) = theirs else {
            return Ok(Self::Nobody);
        };
        if !sync::is_a_namesakes(remote, &pushed, ours)? {
            return Ok(Self::Ours(Box::new(pushed)));
        }
        if let Some(record) = &pushed.record
            && Landed::read(remote.target.workspace.project())?.has_work(&record.commits)
        {
            return Ok(Self::Merged(Box::new(pushed)));
        }
        let cause = format!(
            "{} holds the handoff of another branch of this name ({}, {}), so nothing was pushed",
            remote.place(),
            pushed.sender.author,
            pushed.sender.at.format("%Y-%m-%d")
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

    /// Returns the handoff commit that this push continues.
    pub fn ours(&self) -> Option<&HandoffCommit> {
        match self {
            Self::Ours(pushed) => Some(pushed),
            Self::Nobody | Self::Merged(_) => None,
        }
    }
}
