//! Turns a tracked handoff into a private one, keeping its last text in the history.

use anyhow::{Result, bail};

use crate::config;
use crate::git::Repo;
use crate::handoffs::committed;
use crate::model::{MAX_HANDOFF_BYTES, Problem, RepoPath, now, text};
use crate::session::lint;
use crate::store::files;
use crate::workspace::{Workspace, ignore_files, places};

/// A tracked handoff that can be made private.
pub struct Untracking {
    /// Where it is tracked.
    pub old: RepoPath,
    /// Where it goes on.
    pub new: RepoPath,
    /// Where its last text will be committed.
    pub archive: RepoPath,
    content: Vec<u8>,
}

/// Checks that the handoff can be made private. Returns `None` if none is tracked.
pub fn prepare(workspace: &Workspace) -> Result<Option<Untracking>> {
    let root = &workspace.repo.root;
    let Some(old) = tracked_handoff(workspace)? else {
        return Ok(None);
    };
    let new = places::default_path(&workspace.repo);
    let old_file = files::inside(root, &old)?;
    let new_file = files::inside(root, &new)?;
    let Some(content) = files::read(&old_file, MAX_HANDOFF_BYTES)? else {
        bail!(
            Problem::refusal(format!("{old} is tracked, and missing from the work tree"))
                .hint(format!("bring it back first: git restore {old}"))
        )
    };
    if old_file != new_file && new_file.exists() {
        bail!(
            Problem::refusal(format!("{new} exists already")).hint(format!(
                "copy what you need from it into {old}, delete it, and run this again"
            ))
        );
    }
    let (text, _) = files::decode(&old_file, &content)?;
    lint::refuse_secrets(&old.to_string(), &text, "committed")?;
    Ok(Some(Untracking {
        old,
        new,
        archive: committed::new_path(workspace, now()),
        content,
    }))
}

fn tracked_handoff(workspace: &Workspace) -> Result<Option<RepoPath>> {
    for path in
        std::iter::once(workspace.settings.path.clone()).chain(workspace.rival().map(RepoPath::new))
    {
        if workspace.repo.in_index(&path)? {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

impl Untracking {
    /// Stages the archive and the removal, and moves the file to the default path.
    pub fn apply(&self, workspace: &Workspace) -> Result<()> {
        let Workspace { repo, store, .. } = workspace;
        store.replace_in_tree(&files::inside(&repo.root, &self.archive)?, &self.content)?;
        repo.git(&["add", "--force", "--sparse", "--"])
            .paths([&self.archive])
            .run()?;
        repo.git(&["rm", "--quiet", "--cached", "--force", "--"])
            .paths([&self.old])
            .run()?;
        ignore_files::hide(workspace, &self.new)?;
        if self.old != self.new {
            let new = repo.root.join(self.new.to_path());
            std::fs::create_dir_all(new.parent().unwrap_or(&repo.root))?;
            std::fs::rename(repo.root.join(self.old.to_path()), new)?;
            forget_path_setting(repo)?;
        }
        Ok(())
    }
}

fn forget_path_setting(repo: &Repo) -> Result<()> {
    // Git reports a key that is not set as a failure.
    repo.git(&["config", "--local", "--unset-all", "handoff.path"])
        .output()?;
    let team_file = repo.root.join(config::FILE_NAME);
    if let Some((yaml, encoding)) = files::read_text(&team_file, config::MAX_BYTES)? {
        let rest: String = yaml
            .split_inclusive('\n')
            .filter(|line| !line.to_lowercase().starts_with("path:"))
            .collect();
        files::replace(&team_file, &encoding.encode(&rest))?;
    }
    Ok(())
}

/// Warns while another branch tracks the path: switching to it overwrites the private file unasked.
pub(super) fn overwrite_warning(workspace: &Workspace) -> Result<Option<String>> {
    let repo = &workspace.repo;
    let current = repo.head()?.branch;
    let mut tracking = Vec::new();
    for branch in repo.branches()? {
        // A partial clone may lack another branch's trees, and then there is nothing to warn of yet.
        let tracks_it = matches!(
            repo.commit_has(repo.branch_tip(&branch)?.as_ref(), &workspace.settings.path),
            Ok(true)
        );
        if tracks_it && Some(&branch) != current.as_ref() {
            tracking.push(branch);
        }
    }
    if tracking.is_empty() {
        return Ok(None);
    }
    Ok(Some(format!(
        "{} is tracked on {}; switching there overwrites what was typed since the last run",
        workspace.path,
        text::some_of(&tracking, 3)
    )))
}
