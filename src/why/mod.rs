//! The recorded reasons behind a file, a line or a change. It links by evidence, and never by closeness in time.

mod cited;
mod code;
mod evidence;
mod index;
mod leads;
mod reason;
pub mod recall;
mod withdrawals;
mod work;

use anyhow::Result;

use crate::lasting;
use crate::model::RepoPath;
use crate::workspace::Workspace;
use code::Code;
pub use index::Index;
pub use reason::{Link, Reason, session_of};

/// Where a line comes from.
pub enum Provenance {
    Commit(Box<crate::model::Commit>),
    Uncommitted,
    /// From before the cut of a shallow clone.
    Unknown,
}

/// All that is recorded of a file or a line.
pub struct Explanation {
    /// The best evidence first.
    pub reasons: Vec<Reason>,
    /// Those of an earlier version of the line, if no session accounts for the present one.
    pub earlier: Vec<Reason>,
    /// `None` for a whole file.
    pub provenance: Option<Provenance>,
}

/// Gathers the reasons from every handoff that this clone can read, from lasting memory and from the commits.
pub fn explain(workspace: &Workspace, path: RepoPath, line: Option<u32>) -> Result<Explanation> {
    let project = workspace.project();
    // Takes in what was typed in the file.
    workspace.load()?;
    let memory = &lasting::in_force(workspace);
    let code = Code::read(project, path, line)?;
    let commits = Vec::from_iter(code.changes.iter().map(|change| change.commit.clone()));
    // A squash is known by all that it changed.
    project.repo.fetch_changes_of(&commits);
    let changes;
    let gather = |code, changes| {
        let found = evidence::gather(workspace, code, changes, memory)?;
        anyhow::Ok(Vec::from_iter(found.into_iter().map(|found| found.reason)))
    };
    let reasons = gather(Some(&code), &code.changes)?;
    let mut earlier = Vec::new();
    if reasons
        .iter()
        .all(|reason| matches!(reason.link, Link::CommitMessage | Link::CitesFile))
    {
        changes = code.earlier_changes(project)?;
        if !changes.is_empty() {
            earlier = gather(None, &changes)?;
            let is_shown =
                |old: &Reason| reasons.iter().any(|new| new.note.has_words_of(&old.note));
            earlier.retain(|old| !is_shown(old));
        }
    }
    let provenance = match (code.changes.into_iter().next(), code.blamed) {
        (Some(change), _) => Provenance::Commit(Box::new(change.commit)),
        (None, Some(blamed)) if blamed.is_beyond_the_cut => Provenance::Unknown,
        (None, _) => Provenance::Uncommitted,
    };
    Ok(Explanation {
        reasons,
        earlier,
        provenance: line.and(Some(provenance)),
    })
}
