//! Applies uncommitted work from a remote, all of it or none.
//!
//! Git first writes every arriving file into a scratch folder, through this clone's filters. Then each place in the
//! work tree is checked, and only then are the files renamed into place. At any moment a path holds its old content
//! or its new, and the checks accept both, so a pull that was killed can simply be run again.

mod checks;
mod exposure;
mod incoming;
mod place;
mod plan;
mod refusal;

use anyhow::Result;

pub use incoming::IncomingWork;

use crate::model::Problem;
use crate::share::pushed::SentWork;
use crate::share::remote::Remote;
use crate::workspace::Workspace;
use plan::Changeset;

/// What applying the work did.
pub struct Applied {
    pub files: usize,
    pub fast_forwarded: bool,
}

impl<'a> IncomingWork<'a> {
    /// Converts and checks the work. It changes nothing that the user has.
    pub fn prepare(
        workspace: &'a Workspace,
        work: &'a SentWork,
        remote: &Remote<'_>,
    ) -> Result<Self> {
        let repo = &workspace.repo;
        checks::repository_is_ready(repo, work)?;
        let scratch = workspace.store.fresh_scratch_folder()?;
        let plan = Changeset::draw_up(workspace, work)?;
        let incoming = Self {
            workspace,
            work,
            plan,
            scratch,
        };
        incoming.convert_files(remote)?;
        checks::nothing_is_lost(&incoming)?;
        exposure::nothing_is_exposed(&incoming)?;
        Ok(incoming)
    }

    /// Puts the files, the index and the branch in place, in that order.
    pub fn apply(self) -> Result<Applied> {
        let fast_forwarded = self.plan.head.as_ref() != Some(&self.work.base);
        let placed = place::files(&self).and_then(|()| place::index_and_branch(&self));
        placed.map_err(|error| {
            Problem::trouble(format!("the work is only partly applied: {error:#}"))
                .hint("mend that, then run `git handoff pull --work` again to finish")
        })?;
        Ok(Applied {
            files: self.plan.sent.len(),
            fast_forwarded,
        })
    }
}
