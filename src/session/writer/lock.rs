//! Scans the work tree, takes the lock, and starts over when someone else was quicker.

use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::facts::worktree::Scan;
use crate::model::{Head, Problem};
use crate::store::Lock;
use crate::workspace::Workspace;

const ATTEMPTS: usize = 8;

/// The file or HEAD changed under a transaction, which must start over.
#[derive(Debug)]
pub struct Overtaken;

impl fmt::Display for Overtaken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the handoff changed meanwhile")
    }
}

/// Runs a recipe, and again for as long as it is overtaken.
pub fn retry<T>(workspace: &Workspace, mut recipe: impl FnMut() -> Result<T>) -> Result<T> {
    for _ in 0..ATTEMPTS {
        match recipe() {
            Err(error) if error.is::<Overtaken>() => {}
            ended => return ended,
        }
    }
    bail!(
        Problem::trouble(format!("{} or HEAD keeps changing", workspace.path))
            .hint("try again when the other program is done")
    )
}

/// Whether a transaction looks at the work tree. Without that, the blocks stay as they are.
#[derive(Clone, Copy, PartialEq)]
pub enum Scanning {
    Now,
    Skip,
}

impl Scanning {
    fn of(self, workspace: &Workspace, head: &Head) -> Option<Rc<Scan>> {
        (self == Scanning::Now).then(|| Rc::new(Scan::take(workspace.project(), head)))
    }
}

/// Who waits for the lock.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    /// A person, who would rather wait than fail.
    Command,
    /// Git or an agent, which must not be held up.
    Hook,
    /// The background process. It waits, but does not bring back a store that was deleted under it.
    Background,
}

impl Patience {
    pub fn limit(self) -> Duration {
        match self {
            Self::Hook => Duration::from_millis(300),
            Self::Command | Self::Background => Duration::from_secs(30),
        }
    }
}

/// The store's lock, with what was seen just before it was taken.
pub struct Locked<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) head: Head,
    pub(super) scan: Option<Rc<Scan>>,
    pub(super) lock: Lock,
    /// The run only reads, in a clone that has never used the tool. It takes no lock, and writes nothing.
    pub(super) is_only_a_visit: bool,
}

impl<'a> Locked<'a> {
    /// Tells whether the store can be written.
    pub fn is_writable(&self) -> bool {
        self.lock.writable
    }

    /// As `acquire`, for a command that only shows something.
    pub fn acquire_to_read(workspace: &'a Workspace, scanning: Scanning) -> Result<Self> {
        if workspace.is_in_use() {
            return Self::acquire(workspace, scanning, Patience::Command);
        }
        let head = workspace.repo.head()?;
        Ok(Self {
            workspace,
            scan: scanning.of(workspace, &head),
            head,
            lock: Lock::none(),
            is_only_a_visit: true,
        })
    }

    /// Scans first, since that is the slow part, and then locks.
    pub fn acquire(
        workspace: &'a Workspace,
        scanning: Scanning,
        patience: Patience,
    ) -> Result<Self> {
        let head = workspace.repo.head()?;
        let scan = scanning.of(workspace, &head);
        if patience == Patience::Background && !workspace.store.folder.exists() {
            bail!("the store is gone");
        }
        let lock = workspace.store.lock(patience.limit())?;
        if workspace.repo.head()? != head {
            bail!(Overtaken);
        }
        Ok(Self {
            workspace,
            head,
            scan,
            lock,
            is_only_a_visit: false,
        })
    }
}
