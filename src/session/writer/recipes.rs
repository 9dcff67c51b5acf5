//! The ways in which commands and hooks write the handoff. `finalize` has its own file.
//!
//! A `change` may run more than once: if the file is saved meanwhile, it runs again on the new text.

use std::time::SystemTime;

use anyhow::{Result, bail};

use super::file_owner::{self, IfMissing, WriteScope};
use super::lock::{Locked, Overtaken, Patience, Scanning, retry};
use super::options::{HeadCommit, OpenOptions};
use super::roll::IfFinalized;
use super::stored::Stored;
use super::transaction::Transaction;
use crate::document::Document;
use crate::facts::history::{self, Extent, Since};
use crate::handoffs::Handoff;
use crate::model::{Key, Operation};
use crate::session::draft::HandoffMut;
use crate::store::Lock;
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
    /// In a clone that has never opted in, neither this nor `load_and_scan` writes anything.
    pub fn load(&self) -> Result<Handoff> {
        retry(self, || {
            let locked = Locked::acquire_to_read(self, Scanning::Skip)?;
            let transaction = Transaction::open(locked, OpenOptions::LOOK)?;
            let scope = file_owner::looking(transaction.situation());
            transaction.commit(scope)
        })
    }

    /// Returns the handoff with live facts, and writes them into a private file that exists.
    pub fn load_and_scan(&self) -> Result<Handoff> {
        self.with_what_was_missing(self.load_and_scan_with(|_| Ok(()))?.handoff)
    }

    /// Only now is it known which commits matter, and no lock is held.
    fn with_what_was_missing(&self, handoff: Handoff) -> Result<Handoff> {
        if handoff.snapshot.history_error.is_some() && self.fetch_session(&handoff) {
            return Ok(self.load_and_scan_with(|_| Ok(()))?.handoff);
        }
        Ok(handoff)
    }

    /// Fetches what a partial clone lacks of a session's commits, and tells whether it did.
    fn fetch_session(
        &self,
        Handoff {
            state, snapshot, ..
        }: &Handoff,
    ) -> bool {
        let extent = Extent::to(snapshot.head.commit.as_ref());
        let since = Since {
            commit: state.session.base.as_ref(),
            time: state.session.started,
        };
        history::own_since(self.project(), &extent, &state.session, since)
            .is_ok_and(|range| self.repo.fetch_changes_of(&range.commits))
    }

    /// As `load_and_scan`, with a change that is no reason to create the file or to touch a tracked one.
    pub fn load_and_scan_with<T>(
        &self,
        mut change: impl FnMut(&mut HandoffMut<'_>) -> Result<T>,
    ) -> Result<Changed<T>> {
        retry(self, || {
            let locked = Locked::acquire_to_read(self, Scanning::Now)?;
            observe(Transaction::open(locked, OpenOptions::READ)?, &mut change)
        })
    }

    /// Returns a stored handoff as it is.
    pub(in crate::session) fn load_stored(&self, stored: &Stored) -> Result<Handoff> {
        stored.open(self, Lock::none())?.commit(WriteScope::Nothing)
    }

    /// Returns the file, or else a stored handoff, as a change would leave it, and does not write it.
    pub(in crate::session) fn preview(
        &self,
        stored: Option<&Stored>,
        mut change: impl FnMut(&mut HandoffMut<'_>) -> Result<()>,
    ) -> Result<Handoff> {
        retry(self, || {
            let mut transaction = match stored {
                Some(stored) => self.open_stored(stored)?,
                None => Transaction::open(
                    Locked::acquire_to_read(self, Scanning::Now)?,
                    OpenOptions::READ,
                )?,
            };
            transaction.refuse_conflict()?;
            transaction.catch_up()?;
            transaction.apply(|draft| {
                draft.is_preview = true;
                change(draft)
            })?;
            transaction.follow_notes(IfFinalized::Reopen)?;
            transaction.commit(WriteScope::Nothing)
        })
    }

    fn open_stored(&self, stored: &Stored) -> Result<Transaction<'_>> {
        stored.open(self, self.store.lock(Patience::Command.limit())?)
    }

    /// Changes a stored handoff. Nobody is at work on its branch here, so a changed note begins no session.
    pub(in crate::session) fn edit_stored<T>(
        &self,
        stored: &Stored,
        change: impl FnOnce(&mut HandoffMut<'_>) -> Result<T>,
    ) -> Result<Changed<T>> {
        apply_edit(self.open_stored(stored)?, IfFinalized::Reopen, change)
    }

    /// As `load_and_scan`, and creates a private file. For `install`.
    pub fn start(&self) -> Result<Handoff> {
        retry(self, || {
            let locked = Locked::acquire(self, Scanning::Now, Patience::Command)?;
            Ok(observe(Transaction::open(locked, OpenOptions::CREATE)?, |_| Ok(()))?.handoff)
        })
        .and_then(|handoff| self.with_what_was_missing(handoff))
    }

    /// As `load_and_scan_with`, and creates a private file. For the end of an agent's turn.
    pub fn after_turn<T>(
        &self,
        mut change: impl FnMut(&mut HandoffMut<'_>) -> Result<T>,
    ) -> Result<Changed<T>> {
        retry(self, || {
            let locked = Locked::acquire(self, Scanning::Now, Patience::Hook)?;
            observe(Transaction::open(locked, OpenOptions::CREATE)?, &mut change)
        })
    }

    /// As `load_and_scan`, and creates a private file. For git's hooks.
    pub fn after_hook(&self, hook: &HookRefresh) -> Result<Handoff> {
        retry(self, || {
            let locked = Locked::acquire(self, hook.scanning, Patience::Hook)?;
            let mut transaction = Transaction::open(
                locked,
                OpenOptions {
                    head_commit: hook.head_commit,
                    ..OpenOptions::CREATE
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
            let transaction = Transaction::open(locked, OpenOptions::READ)?;
            if !transaction.had_file() {
                bail!("the handoff is gone");
            }
            Ok(observe(transaction, |_| Ok(()))?.handoff)
        })
    }

    /// Makes a change that the user asked for. After `finalize`, a changed note begins the next session.
    pub fn edit<T>(
        &self,
        change: impl FnMut(&mut HandoffMut<'_>) -> Result<T>,
    ) -> Result<Changed<T>> {
        self.edit_notes(IfFinalized::Roll, change)
    }

    /// As `edit`, but a changed note reopens a finalized session.
    pub fn amend<T>(
        &self,
        change: impl FnMut(&mut HandoffMut<'_>) -> Result<T>,
    ) -> Result<Changed<T>> {
        self.edit_notes(IfFinalized::Reopen, change)
    }

    fn edit_notes<T>(
        &self,
        if_finalized: IfFinalized,
        mut change: impl FnMut(&mut HandoffMut<'_>) -> Result<T>,
    ) -> Result<Changed<T>> {
        retry(self, || {
            let locked = Locked::acquire(self, Scanning::Now, Patience::Command)?;
            let transaction = Transaction::open(locked, OpenOptions::EDIT)?;
            transaction.refuse_conflict()?;
            apply_edit(transaction, if_finalized, &mut change)
        })
    }

    /// Replaces the text with a stored copy's, even over conflict markers. Returns the ID of what it replaced.
    pub fn restore(&self, copy: &Document) -> Result<Key> {
        retry(self, || {
            let locked = Locked::acquire(self, Scanning::Now, Patience::Command)?;
            let transaction = Transaction::open(locked, OpenOptions::EDIT)?;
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
            let mut transaction = Transaction::open(locked, OpenOptions::EDIT)?;
            transaction.refuse_conflict()?;
            transaction.refuse_foreign()?;
            transaction.catch_up()?;
            transaction.follow_notes(IfFinalized::Roll)?;
            let scope = file_owner::whole_file(transaction.situation().file_owner);
            transaction.commit(scope)
        })
    }
}

fn observe<T>(
    mut transaction: Transaction<'_>,
    change: impl FnOnce(&mut HandoffMut<'_>) -> Result<T>,
) -> Result<Changed<T>> {
    transaction.catch_up()?;
    let result = transaction.apply(change);
    transaction.follow_notes(IfFinalized::Roll)?;
    let if_missing = if result.is_ok() {
        transaction.if_missing()
    } else {
        IfMissing::Leave
    };
    let scope = file_owner::observing(transaction.situation(), if_missing);
    let handoff = transaction.commit(scope)?;
    Ok(Changed {
        value: result?,
        handoff,
    })
}

fn apply_edit<T>(
    mut transaction: Transaction<'_>,
    if_finalized: IfFinalized,
    change: impl FnOnce(&mut HandoffMut<'_>) -> Result<T>,
) -> Result<Changed<T>> {
    transaction.catch_up()?;
    let result = transaction.apply(change);
    transaction.follow_notes(if_finalized)?;
    let situation = transaction.situation();
    let scope = match result {
        Ok(_) => file_owner::editing(situation.file_owner),
        Err(_) => file_owner::after_failed_edit(situation),
    };
    let handoff = transaction.commit(scope)?;
    Ok(Changed {
        value: result?,
        handoff,
    })
}
