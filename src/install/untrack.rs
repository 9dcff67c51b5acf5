//! Turns a tracked handoff into a private one, keeping its last text in the history.

use anyhow::{Result, bail};

use crate::config;
use crate::model::{COMMITTED_DIR, DEFAULT_PATH, MAX_HANDOFF_BYTES, Problem, RepoPath, now, text};
use crate::session::Workspace;
use crate::store::files;

/// Stages the archive and the removal. Returns what was or would be done, or `None` if nothing is tracked.
pub fn untrack(workspace: &Workspace, dry_run: bool) -> Result<Option<String>> {
    let (repo, default) = (&workspace.repo, RepoPath::new(DEFAULT_PATH));
    let candidates = [
        Some(workspace.settings.path.clone()),
        workspace.rival().map(RepoPath::new),
    ];
    let Some(old) = candidates
        .into_iter()
        .flatten()
        .find(|path| repo.in_index(path).unwrap_or(false))
    else {
        return Ok(None);
    };
    let (old_file, new_file) = (
        files::inside(&repo.root, &old)?,
        files::inside(&repo.root, &default)?,
    );
    let Some(bytes) = files::read(&old_file, MAX_HANDOFF_BYTES)? else {
        bail!(
            Problem::refusal(format!("{old} is tracked, and missing from the work tree"))
                .hint(format!("bring it back first: git restore {old}"))
        )
    };
    if old != default && new_file.exists() {
        bail!(
            Problem::refusal(format!("{DEFAULT_PATH} exists already")).hint(format!(
                "copy what you need from it into {old}, delete it, and run this again"
            ))
        );
    }
    crate::session::lint::refuse_secrets(
        &old.to_string(),
        &files::decode(&old_file, &bytes)?.0,
        "committed",
    )?;
    let archive = RepoPath::new(format!(
        "{COMMITTED_DIR}/{}",
        workspace.committed_name(now())
    ));
    if dry_run {
        return Ok(Some(format!(
            "Would archive {old} as {archive}, and go on in a private {DEFAULT_PATH}."
        )));
    }
    files::replace(&files::inside(&repo.root, &archive)?, &bytes)?;
    repo.git(&["add", "--force", "--"])
        .paths([&archive])
        .run()?;
    repo.git(&["rm", "--quiet", "--cached", "--force", "--"])
        .paths([&old])
        .run()?;
    repo.exclude(&default)?;
    if old != default {
        std::fs::rename(&old_file, &new_file)?;
        repo.git(&["config", "--local", "--unset-all", "handoff.path"])
            .output()?;
        let team_file = repo.root.join(config::FILE_NAME);
        if let Some((yaml, saving)) = files::read_text(&team_file, config::MAX_BYTES)? {
            let rest: String = yaml
                .split_inclusive('\n')
                .filter(|line| !line.to_lowercase().starts_with("path:"))
                .collect();
            files::replace(&team_file, &saving.encode(&rest))?;
        }
    }
    Ok(Some(format!(
        "Archived {old} as {archive}, and staged that. Commit it; from then on {DEFAULT_PATH} is private."
    )))
}

/// Warns while another branch tracks the path: switching to it overwrites the private file unasked.
pub fn overwrite_warning(workspace: &Workspace) -> Result<Option<String>> {
    let (repo, mut tracking) = (&workspace.repo, Vec::new());
    let current = repo.head()?.branch;
    for branch in repo
        .branches()?
        .into_iter()
        .filter(|branch| Some(branch) != current.as_ref())
    {
        if let Some(tree) = repo.tree_of(repo.branch_tip(&branch)?.as_ref())? {
            tracking.extend(
                repo.version_in(&tree, &workspace.settings.path)
                    .ok()
                    .flatten()
                    .map(|_| branch),
            );
        }
    }
    Ok((!tracking.is_empty()).then(|| {
        format!(
            "{} is tracked on {}; switching there overwrites what was typed since the last run",
            workspace.path,
            text::some_of(&tracking, 3)
        )
    }))
}
