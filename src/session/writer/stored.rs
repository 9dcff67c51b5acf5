//! How a transaction opens and commits the stored handoff of a branch that is not checked out. There is no file to
//! compare it with, and no scan.

use anyhow::Result;

use super::file::FoundFile;
use super::file_owner::{FileOwner, FileState, Situation};
use super::identity::Identity;
use super::load::Loaded;
use super::locate::Located;
use super::lock::Locked;
use super::options::OpenContext;
use super::options::OpenOptions;
use super::transaction::Found;
use super::transaction::Transaction;
use super::{identity, load};
use crate::document::Document;
use crate::handoffs::{HandoffCopy, migrate};
use crate::model::ObjectId;
use crate::model::{Head, STATE_VERSION, State};
use crate::store::{BranchDir, Lock};
use crate::workspace::{Visibility, Workspace};

/// One folder's latest copy. A work tree whose file holds that handoff takes a change in at its next run.
#[derive(Clone)]
pub struct Stored {
    pub name: String,
    pub dir: BranchDir,
    /// Set for a branch of this clone that has no handoff yet. It starts as it would on being checked out.
    pub new_branch_at: Option<ObjectId>,
}

impl Stored {
    /// Returns the handoff, or a blank one.
    fn load(&self, workspace: &Workspace) -> Result<Loaded> {
        let copy = migrate::latest_on(workspace, &self.dir)?;
        let exists = copy.is_some();
        let HandoffCopy {
            document,
            state,
            encoding,
        } = copy.unwrap_or_else(|| HandoffCopy {
            document: Document::skeleton(workspace.settings.language),
            state: None,
            encoding: Default::default(),
        });
        let state = state.unwrap_or_else(|| State {
            version: STATE_VERSION,
            branch: Some(self.name.clone()),
            session: workspace.new_session(),
            ..State::default()
        });
        Ok(Loaded {
            generated: state.generated.set(),
            document,
            state,
            encoding,
            exists,
            notices: Vec::new(),
            inheritance: None,
        })
    }

    fn start(
        &self,
        workspace: &Workspace,
        tip: &ObjectId,
        lock: &Lock,
    ) -> Result<(Loaded, Identity)> {
        let context = OpenContext {
            workspace,
            head: &Head {
                branch: Some(self.name.clone()),
                commit: Some(tip.clone()),
            },
            visibility: Visibility::Private,
            has_store: lock.writable,
            is_only_a_visit: false,
            options: OpenOptions::LOOK,
        };
        let branch = identity::Branch {
            workspace,
            name: &self.name,
            tip: Some(tip),
            has_store: lock.writable,
        };
        let mut located = Located {
            identity: branch.identify()?,
            file: None,
            had_file: false,
            is_foreign: false,
            previous: None,
        };
        let mut loaded = load::load(&context, &mut located)?;
        loaded.state.head = Some(tip.clone());
        Ok((loaded, located.identity))
    }

    /// Opens a transaction on it.
    pub(super) fn open<'a>(&self, workspace: &'a Workspace, lock: Lock) -> Result<Transaction<'a>> {
        let (loaded, identity) = match &self.new_branch_at {
            Some(tip) => self.start(workspace, tip, &lock)?,
            None => (
                self.load(workspace)?,
                Identity::of_dir(self.dir.clone(), Some(self.name.clone()), None),
            ),
        };
        let head = Head {
            branch: loaded.state.branch.clone(),
            commit: loaded.state.head.clone(),
        };
        let locked = Locked {
            workspace,
            head,
            scan: None,
            lock,
            is_only_a_visit: false,
        };
        let situation = Situation {
            file_owner: FileOwner::NoFile,
            file: FileState::Missing,
        };
        let place = format!("`git handoff show {}`", shell_words::quote(&self.name));
        Ok(Transaction::new(
            locked,
            loaded,
            Found {
                options: OpenOptions::EDIT,
                file: FoundFile::default(),
                place,
                visibility: Visibility::Private,
                situation,
                identity,
            },
        ))
    }
}
