//! `finalize --commit`: puts the handoff where reviewers and cloud agents can see it.

use std::collections::HashSet;

use anyhow::{Result, bail};

use crate::facts::{history, own_commits};
use crate::git::{Rejection, Repo, Verify, path_list};
use crate::handoffs::{Handoff, catalog, committed};
use crate::model::{COMMITTED, Finalized, MAX_HANDOFF_BYTES, Problem, RepoPath, text};
use crate::outgoing::{Audience, Outgoing};
use crate::run::interrupts;
use crate::session::lint;
use crate::store::{Ledger, Series, files};
use crate::workspace::{Visibility, Workspace};

const AGAIN: &str = "run `git handoff finalize --commit` again";

/// Commits that one file and nothing else. Returns its path, or `None` if it is committed already.
pub fn commit(
    workspace: &Workspace,
    handoff: &Handoff,
    verify: Verify,
) -> Result<Option<RepoPath>> {
    let repo = &workspace.repo;
    let Some(finalized) = &handoff.state.finalized else {
        return Ok(None);
    };
    lint::refuse_secrets(&workspace.path, handoff.document.text(), "committed")?;
    if let Some(operation) = repo.operation()? {
        bail!(
            Problem::refusal(format!(
                "a {} is in progress, so nothing was committed",
                operation
            ))
            .hint(format!("finish it, then {AGAIN}"))
        );
    }
    let branch = text::one_line(handoff.state.branch.as_deref().unwrap_or("HEAD"), 50);
    let subject = workspace
        .settings
        .commit_message
        .replace("{branch}", &branch);
    let message = own_commits::message(&subject, finalized.id);
    if handoff.visibility == Visibility::Tracked && repo.is_jj() {
        return Ok(Some(workspace.settings.path.clone()));
    }
    if handoff.visibility == Visibility::Tracked {
        return commit_tracked(workspace, &message, verify);
    }
    commit_copy(workspace, handoff, finalized, &message, verify)
}

fn commit_tracked(
    workspace: &Workspace,
    message: &str,
    verify: Verify,
) -> Result<Option<RepoPath>> {
    let path = workspace.settings.path.clone();
    if workspace
        .repo
        .status()?
        .iter()
        .all(|entry| entry.path != path)
    {
        return Ok(None);
    }
    let commit = SingleFileCommit {
        workspace,
        path: &path,
        message,
        verify,
    };
    commit.make()?;
    Ok(Some(path))
}

fn commit_copy(
    workspace: &Workspace,
    handoff: &Handoff,
    finalized: &Finalized,
    message: &str,
    verify: Verify,
) -> Result<Option<RepoPath>> {
    let repo = &workspace.repo;
    take_back_unfinished(workspace)?;
    for listed in catalog::list(workspace, None, Series::Finalized) {
        if listed.id == finalized.id
            && let Some(path) = &listed.committed
            && (repo.is_jj() || is_in_head(repo, &RepoPath::new(path))?)
        {
            return Ok(None);
        }
    }
    let path = committed::new_path(workspace, finalized.at);
    let filters = super::filtering::at_sender(repo, &[&path, &workspace.settings.path])?;
    if let Some(filter) = filters.get(&workspace.settings.path)
        && filter != crate::git::lfs::FILTER
        && filters.get(&path) != Some(filter)
    {
        bail!(
            Problem::refusal(format!(
                "{} has the filter {filter} and its copy would not, so nothing was committed",
                workspace.path
            ))
            .hint(format!(
                "add `{}/** filter={filter}` to .gitattributes, then {AGAIN}",
                workspace.shared_folder().join(COMMITTED)
            ))
        );
    }
    let file = files::inside(&repo.root, &path)?;
    let outgoing = Outgoing::of(
        workspace,
        handoff,
        &Audience::of_the_branch(workspace, handoff)?,
    )?;
    outgoing.say_what_stayed(workspace);
    // A commit of git's would become a sibling of the working copy, which takes in a new file by itself.
    if repo.is_jj() {
        workspace
            .store
            .replace_in_tree(&file, outgoing.text().as_bytes())?;
        return Ok(Some(path));
    }
    // Ctrl-C ends git and its hooks. This process must outlive it, or the next commit would take the staged copy.
    let _interrupts = interrupts::Watch::start()?;
    set_unfinished(workspace, Some(&path))?;
    workspace
        .store
        .replace_in_tree(&file, outgoing.text().as_bytes())?;

    let commit = SingleFileCommit {
        workspace,
        path: &path,
        message,
        verify,
    };
    let made = repo
        .git(&["add", "--force", "--sparse", "--"])
        .paths([&path])
        .run()
        .and_then(|()| commit.make());
    take_back_unfinished(workspace)?;
    made.map(|()| Some(path))
}

fn is_in_head(repo: &Repo, path: &RepoPath) -> Result<bool> {
    repo.commit_has(repo.head()?.commit.as_ref(), path)
}

fn set_unfinished(workspace: &Workspace, copy: Option<&RepoPath>) -> Result<()> {
    workspace
        .worktree()
        .update(|local| local.committing = copy.map(RepoPath::to_string))
}

/// Removes the copy of an attempt that was refused or interrupted. The archive has its text.
fn take_back_unfinished(workspace: &Workspace) -> Result<()> {
    let repo = &workspace.repo;
    let Some(path) = workspace.worktree().state().committing.map(RepoPath::new) else {
        return Ok(());
    };
    let file = files::inside(&repo.root, &path)?;
    if !is_in_head(repo, &path)? {
        repo.git(&["rm", "--quiet", "--cached", "--force", "--sparse", "--"])
            .paths([&path])
            .output()?;
        if file.exists() {
            files::remove(&file, &repo.root)?;
        }
    }
    set_unfinished(workspace, None)
}

/// A commit of one file, which the project's hooks may check and reformat.
struct SingleFileCommit<'a> {
    workspace: &'a Workspace,
    path: &'a RepoPath,
    message: &'a str,
    verify: Verify,
}

impl SingleFileCommit<'_> {
    fn make(&self) -> Result<()> {
        let repo = &self.workspace.repo;
        let staged_before: HashSet<_> = repo
            .status()?
            .into_iter()
            .filter(|entry| entry.staged)
            .map(|entry| entry.path)
            .collect();
        let written = self.content()?;
        let options = [self.verify.option(), "-m", self.message];
        let mut rejection = self.run(&options)?;
        // Some formatters fail the commit whose file they have just mended, and expect a second try.
        if rejection.is_some() && self.content()? != written {
            rejection = self.run(&options)?;
        }
        if let Some(rejection) = rejection {
            bail!(explain(&rejection, self.path));
        }

        self.sync_index(&staged_before)?;
        if repo.status()?.iter().any(|entry| entry.path == *self.path) {
            // A hook formatted the file on disk or the one in the commit, and not the other. Its version wins.
            if self.content()? == written {
                repo.git(&["checkout-index", "--force", "--index", "--"])
                    .like_the_user()
                    .paths([self.path])
                    .run()?;
            } else if let Some(rejection) = self.run(&["--amend", "--no-edit", "--no-verify"])? {
                bail!(explain(&rejection, self.path));
            }
        }
        self.keep_out_of_sessions()
    }

    /// Enters the commit in the ledger as no session's work, in case a hook took its trailer away.
    fn keep_out_of_sessions(&self) -> Result<()> {
        let Some(head) = self.workspace.repo.head()?.commit else {
            return Ok(());
        };
        self.workspace.store.record(
            Ledger::FinalizedCommits,
            &[history::ledger_key(&head)],
            "handoff",
        )
    }

    fn content(&self) -> Result<Option<Vec<u8>>> {
        files::read(
            &self.workspace.repo.root.join(self.path.to_path()),
            MAX_HANDOFF_BYTES,
        )
    }

    fn run(&self, options: &[&str]) -> Result<Option<Rejection>> {
        let args = [&["commit", "--quiet", "--only"], options, &["--"]].concat();
        self.workspace
            .repo
            .git(&args)
            .arg(format!(":(literal){}", self.path))
            .run_with_their_hooks()
    }

    /// With `--only`, what a hook stages goes into the commit and not into the index, which then shows its reverse.
    fn sync_index(&self, staged_before: &HashSet<RepoPath>) -> Result<()> {
        let repo = &self.workspace.repo;
        let status = repo.status()?;
        let is_stale = |entry: &&crate::model::Dirty| {
            entry.staged && (entry.path == *self.path || !staged_before.contains(&entry.path))
        };
        let stale: Vec<_> = status
            .iter()
            .filter(is_stale)
            .map(|entry| &entry.path)
            .collect();
        if stale.is_empty() {
            return Ok(());
        }
        repo.git(&[
            "reset",
            "--quiet",
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
        ])
        .input(path_list(&stale))
        .run()
    }
}

fn explain(rejection: &Rejection, path: &RepoPath) -> Problem {
    let Rejection { hook, output } = rejection;
    let Some(hook) = hook else {
        return Problem::refusal(format!(
            "the handoff is finalized, but git did not commit it{output}"
        ))
        .hint(format!("mend that, then {AGAIN}"));
    };
    let mut problem = Problem::refusal(format!(
        "the handoff is finalized, but the {hook} hook refused its commit{output}"
    ));
    if hook == "commit-msg" {
        problem =
            problem.hint("to meet a rule for messages: git config handoff.commitMessage \"docs: hand off {branch}\"");
    }
    if let Some(folder) = path.folder()
        && folder.file_name() == COMMITTED.as_bytes()
        && output.contains(&folder.to_string())
    {
        problem = problem.hint(format!(
            "if a formatter or linter refused the file, have it ignore {folder}/; each try writes the file anew"
        ));
    }
    problem.hint(format!(
        "mend that and {AGAIN}, or add --no-verify to skip the hook"
    ))
}
