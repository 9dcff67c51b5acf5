//! `why`: the recorded reasons behind a file or a line. It links by evidence, and never by closeness in time.

mod cited;
mod code;
mod evidence;
mod leads;
mod work;

use anyhow::Result;
use serde::Serialize;

use crate::model::{Lasting, Note, ObjectId, RepoPath};
use crate::workspace::Workspace;
use code::Code;

/// What ties a reason to the code, the strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    CitesLine,
    /// A trailer of the commit.
    InCommit,
    /// The note's session made the commit, and the note names the file.
    SessionAndFile,
    Session,
    /// The body of the commit's message.
    CommitMessage,
    /// The commit is a squash of the note's session and perhaps others, or added the note's file.
    Squash,
    /// The note's session made the same small change as a session of the default branch, which may have copied it.
    SameChange,
    CitesFile,
}

/// One recorded reason.
#[derive(Clone)]
pub struct Reason {
    /// For `Link::CommitMessage`, the subject and the body.
    pub note: Note,
    pub link: Link,
    /// The commit that wrote the code, unless the note only cites it.
    pub commit: Option<ObjectId>,
    pub was_squashed: bool,
    pub branch: Option<String>,
    /// Its file in lasting memory.
    pub memory: Option<RepoPath>,
    /// Whether the code has changed since. `None` if that was not measured.
    pub is_outdated: Option<bool>,
}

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
pub fn explain(
    workspace: &Workspace,
    path: RepoPath,
    line: Option<u32>,
    memory: &[Lasting],
) -> Result<Explanation> {
    let project = workspace.project();
    // Takes in what was typed in the file.
    workspace.load()?;
    let code = Code::read(project, path, line)?;
    let commits = Vec::from_iter(code.changes.iter().map(|change| change.commit.clone()));
    // A squash is known by all that it changed.
    project.repo.fetch_changes_of(&commits);
    let reasons = evidence::gather(workspace, Some(&code), &code.changes, memory)?;
    let mut earlier = Vec::new();
    if reasons
        .iter()
        .all(|reason| matches!(reason.link, Link::CommitMessage | Link::CitesFile))
    {
        let changes = code.earlier_changes(project)?;
        if !changes.is_empty() {
            earlier = evidence::gather(workspace, None, &changes, memory)?;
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
