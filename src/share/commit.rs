//! `finalize --commit`: puts the handoff where reviewers and cloud agents can see it.

use anyhow::{Result, bail};

use crate::model::{COMMITTED_DIR, Problem, RepoPath, text};
use crate::session::finalize::COMMIT_SUBJECT;
use crate::session::{Handoff, Keeping, Workspace, catalog, lint};
use crate::store::files;

/// Commits that one file and nothing else. Returns its path, or `None` if it is committed already.
pub fn commit(workspace: &Workspace, handoff: &Handoff) -> Result<Option<RepoPath>> {
    let (repo, Some(finalized)) = (&workspace.repo, &handoff.state.finalized) else { return Ok(None) };
    lint::refuse_secrets(&workspace.path, handoff.document.text(), "committed")?;
    if let Some(operation) = repo.operation() {
        bail!(
            Problem::refusal(format!("a {} is in progress, so nothing was committed", operation.name()))
                .hint("finish it, then run `git handoff finalize --commit` again")
        );
    }
    let is_new = handoff.keeping != Keeping::Tracked;
    let path = if is_new {
        RepoPath::new(format!("{COMMITTED_DIR}/{}", workspace.committed_name(finalized.at)))
    } else {
        workspace.settings.path.clone()
    };
    let is_committed = match is_new {
        true => catalog::list(workspace, None, false)
            .iter()
            .any(|listed| listed.id == finalized.id && listed.committed.is_some()),
        false => repo.status()?.iter().all(|entry| entry.path != path),
    };
    if is_committed {
        return Ok(None);
    }
    let file = files::inside(&repo.root, &path)?;
    if is_new {
        files::replace(&file, handoff.document.text().as_bytes())?;
    }
    let branch = text::one_line(handoff.state.branch.as_deref().unwrap_or("HEAD"), 50);
    let message = format!("{COMMIT_SUBJECT} {branch}");
    let literal = RepoPath::new(format!(":(literal){path}"));
    let added = if is_new { repo.git(&["add", "--force", "--"]).paths([&path]).run() } else { Ok(()) };
    if let Err(error) = added.and_then(|()| {
        repo.git(&["commit", "--quiet", "--only", "-m", &message, "--"]).like_the_user().paths([&literal]).run()
    }) {
        if is_new {
            repo.git(&["rm", "--quiet", "--cached", "--force", "--"]).paths([&path]).output()?;
            files::remove(&file, &repo.root)?;
        }
        bail!(
            Problem::refusal(format!("the handoff is finalized, but was not committed: {error}"))
                .hint("mend that, then run `git handoff finalize --commit` again")
        );
    }
    Ok(Some(path))
}
