//! The ways in which commands and hooks write the handoff. `finalize` has its own file.
//!
//! A `change` may run more than once: if the file is saved meanwhile, it runs again on the new text.

use std::time::SystemTime;

use anyhow::{Result, bail};

use super::custody::{self, IfMissing, Reach};
use super::lock::{Locked, Overtaken, Patience, Scanning, retry};
use super::opening::{HeadCommit, Opening};
use super::roll::IfFinalized;
use super::transaction::Transaction;
use crate::document::Document;
use crate::handoffs::Handoff;
use crate::model::{Key, Operation};
use crate::session::draft::Draft;
use crate::workspace::Workspace;

/// What a change returned, and the handoff after it.
pub struct Changed<T> {
    pub value: T,
    pub handoff: Handoff,
}

/// What a git hook knows about its refresh.
pub struct HookRefresh {
    pub head_commit: HeadCommit,
    pub scanning: Scanning,
    /// Operations that have ended, though git still shows them during the hook.
    pub ended: &'static [Operation],
}

impl Workspace {
    /// Returns the current branch's handoff with no new facts.
    /// Like every recipe, it stores unseen text, swaps the file after a change of branch, and has git ignore it.
    /// In a clone that has never opted in, neither this nor `refresh` writes anything.
    pub fn look(&self) -> Result<Handoff> {
        retry(self, || {
            let locked = Locked::acquire_to_read(self, Scanning::Skip)?;
            let transaction = Transaction::open(locked, Opening::LOOK)?;
            let reach = custody::looking(transaction.situation());
            transaction.commit(reach)
        })
    }

    /// Returns the handoff with live facts, and writes them into a private file that exists.
    pub fn refresh(&self) -> Result<Handoff> {
        Ok(self.refresh_with(|_| Ok(()))?.handoff)
    }

    /// As `refresh`, with a change that is no reason to create the file or to touch a tracked one.
    pub fn refresh_with<T>(
        &self,
        mut change: impl FnMut(&mut Draft<'_>) -> Result<T>,
    ) -> Result<Changed<T>> {
        retry(self, || {
            let locked = Locked::acquire_to_read(self, Scanning::Now)?;
            observe(Transaction::open(locked, Opening::READ)?, &mut change)
        })
    }

    /// As `refresh_with`, with the store at hand in any clone.
    pub fn rehearse(&self, mut change: impl FnMut(&mut Draft<'_>) -> Result<()>) -> Result<()> {
        retry(self, || {
            let locked = Locked::acquire(self, Scanning::Now, Patience::Command)?;
            let transaction = Transaction::open(locked, Opening::READ)?;
            observe(transaction, &mut change).map(drop)
        })
    }

    /// Returns the handoff as a change would leave it, and does not write it.
    pub fn preview(&self, mut change: impl FnMut(&mut Draft<'_>) -> Result<()>) -> Result<Handoff> {
        retry(self, || {
            let locked = Locked::acquire_to_read(self, Scanning::Now)?;
            let mut transaction = Transaction::open(locked, Opening::READ)?;
            transaction.catch_up()?;
            transaction.apply(|draft| {
                draft.is_preview = true;
                change(draft)
            })?;
            transaction.follow_notes(IfFinalized::Reopen)?;
            transaction.commit(Reach::Nothing)
        })
    }

    /// As `refresh`, and creates a private file. For `install`.
    pub fn start(&self) -> Result<Handoff> {
        retry(self, || {
            let locked = Locked::acquire(self, Scanning::Now, Patience::Command)?;
            Ok(observe(Transaction::open(locked, Opening::CREATE)?, |_| Ok(()))?.handoff)
        })
    }

    /// As `refresh_with`, and creates a private file. For the end of an agent's turn.
    pub fn after_turn<T>(
        &self,
        mut change: impl FnMut(&mut Draft<'_>) -> Result<T>,
    ) -> Result<Changed<T>> {
        retry(self, || {
            let locked = Locked::acquire(self, Scanning::Now, Patience::Hook)?;
            observe(Transaction::open(locked, Opening::CREATE)?, &mut change)
        })
    }

    /// As `refresh`, and creates a private file. For git's hooks.
    pub fn after_hook(&self, hook: &HookRefresh) -> Result<Handoff> {
        retry(self, || {
            let locked = Locked::acquire(self, hook.scanning, Patience::Hook)?;
            let mut transaction = Transaction::open(
                locked,
                Opening {
                    head_commit: hook.head_commit,
                    ..Opening::CREATE
                },
            )?;
            transaction.consider_ended(hook.ended);
            Ok(observe(transaction, |_| Ok(()))?.handoff)
        })
    }

    /// The background half of a hook. It neither creates nor restores the file.
    pub fn refresh_in_background(&self) -> Result<Handoff> {
        retry(self, || {
            let began = SystemTime::now();
            let locked = Locked::acquire(self, Scanning::Now, Patience::Background)?;
            let Ok(file) = self.file()?.metadata() else {
                bail!("the handoff is gone")
            };
            // Whoever wrote the file since may have had newer facts than this scan.
            if (began..=SystemTime::now()).contains(&file.modified()?) {
                bail!(Overtaken);
            }
            let transaction = Transaction::open(locked, Opening::READ)?;
            if !transaction.had_file() {
                bail!("the handoff is gone");
            }
            Ok(observe(transaction, |_| Ok(()))?.handoff)
        })
    }

    /// Makes a change that the user asked for. After `finalize`, a changed note begins the next session.
    pub fn edit<T>(&self, change: impl FnMut(&mut Draft<'_>) -> Result<T>) -> Result<Changed<T>> {
        self.edit_notes(IfFinalized::Roll, change)
    }

    /// As `edit`, but a changed note reopens a finalized session.
    pub fn amend<T>(&self, change: impl FnMut(&mut Draft<'_>) -> Result<T>) -> Result<Changed<T>> {
        self.edit_notes(IfFinalized::Reopen, change)
    }

    fn edit_notes<T>(
        &self,
        if_finalized: IfFinalized,
        mut change: impl FnMut(&mut Draft<'_>) -> Result<T>,
    ) -> Result<Changed<T>> {
        retry(self, || {
            let locked = Locked::acquire(self, Scanning::Now, Patience::Command)?;
            let transaction = Transaction::open(locked, Opening::EDIT)?;
            transaction.refuse_conflict()?;
            apply_edit(transaction, if_finalized, &mut change)
        })
    }

    /// Replaces the text with a stored copy's, even over conflict markers. Returns the ID of what it replaced.
    pub fn restore(&self, copy: &Document) -> Result<Key> {
        retry(self, || {
            let locked = Locked::acquire(self, Scanning::Now, Patience::Command)?;
            let transaction = Transaction::open(locked, Opening::EDIT)?;
            Ok(apply_edit(transaction, IfFinalized::Reopen, |draft| {
                draft.restore(copy.clone())
            })?
            .value)
        })
    }

    /// Writes blocks and state, also into a file that git sees.
    pub fn snapshot(&self) -> Result<Handoff> {
        retry(self, || {
            let locked = Locked::acquire(self, Scanning::Now, Patience::Command)?;
            let mut transaction = Transaction::open(locked, Opening::EDIT)?;
            transaction.refuse_conflict()?;
            transaction.refuse_foreign()?;
            transaction.catch_up()?;
            transaction.follow_notes(IfFinalized::Roll)?;
            let reach = custody::whole_file(transaction.situation().custody);
            transaction.commit(reach)
        })
    }
}

fn observe<T>(
    mut transaction: Transaction<'_>,
    change: impl FnOnce(&mut Draft<'_>) -> Result<T>,
) -> Result<Changed<T>> {
    transaction.catch_up()?;
    let result = transaction.apply(change);
    transaction.follow_notes(IfFinalized::Roll)?;
    let if_missing = if result.is_ok() {
        transaction.if_missing()
    } else {
        IfMissing::Leave
    };
    let reach = custody::observing(transaction.situation(), if_missing);
    let handoff = transaction.commit(reach)?;
    Ok(Changed {
        value: result?,
        handoff,
    })
}

fn apply_edit<T>(
    mut transaction: Transaction<'_>,
    if_finalized: IfFinalized,
    change: impl FnOnce(&mut Draft<'_>) -> Result<T>,
) -> Result<Changed<T>> {
    transaction.catch_up()?;
    let result = transaction.apply(change);
    transaction.follow_notes(if_finalized)?;
    let situation = transaction.situation();
    let reach = match result {
        Ok(_) => custody::editing(situation.custody),
        Err(_) => custody::after_failed_edit(situation),
    };
    let handoff = transaction.commit(reach)?;
    Ok(Changed {
        value: result?,
        handoff,
    })
}
