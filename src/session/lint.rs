//! Asks the repository what the quality gates need to know.

use anyhow::Result;

use crate::check::Level;
use crate::check::{self, Evidence, Finding};
use crate::document::Document;
use crate::facts::stale_paths;
use crate::facts::worktree::Scan;
use crate::facts::{branches, own_work};
use crate::git::Repo;
use crate::handoffs::shared::Shared;
use crate::handoffs::sources::Source;
use crate::handoffs::{Handoff, HandoffCopy};
use crate::handoffs::{catalog, sources};
use crate::model::ObjectId;
use crate::model::{CheckRun, Freshness, Problem, now};
use crate::secrets::{self, Secret};
use crate::workspace::Workspace;

/// Stops text with a suspected secret from leaving the clone. `fate` is what would have become of it.
pub fn refuse_secrets(name: &str, text: &str, fate: &str) -> Result<()> {
    match secrets::find(text).first() {
        Some(secret) => Err(secret_refusal(name, secret, fate).into()),
        None => Ok(()),
    }
}

/// Says that a secret in the Markdown called `name` stopped it from being `fate`.
pub fn secret_refusal(name: &str, secret: &Secret, fate: &str) -> Problem {
    let place = if name.ends_with(".md") {
        format!("{name}:{}", secret.line)
    } else {
        name.to_owned()
    };
    Problem::refusal(format!(
        "{place} holds what looks like {}, so nothing was {fate}",
        secret.what
    ))
    .hint("remove it; if it is not a secret, end the line with <!-- handoff:allow-secret -->")
}

/// Lints a handoff whose facts are at hand.
pub fn of_handoff(workspace: &Workspace, handoff: &Handoff) -> Result<Vec<Finding>> {
    findings(workspace, &handoff.document, &handoff.current_checks())
}

/// Lints any file. Its claims are held against the checks recorded in it or in this branch's handoff.
pub fn of_file(workspace: Option<&Workspace>, document: &Document) -> Result<Vec<Finding>> {
    let Some(workspace) = workspace else {
        return Ok(check::lint(
            document,
            &Evidence {
                now: now().timestamp(),
                ..Evidence::default()
            },
        ));
    };
    let head = workspace.repo.head()?;
    // A state that cannot be read backs no claim, and is no reason not to lint the words.
    let in_file = document.state().unwrap_or_default();
    let stored = HandoffCopy::latest_on(&workspace.store.branch_dir(head.branch.as_deref()))
        .unwrap_or_default();
    // A tracked file need not carry the records that date its notes.
    let mut document = document.clone();
    if let Some(stored) = &stored {
        document.take_records_of(&stored.document);
    }
    let states = in_file
        .into_iter()
        .chain(stored.and_then(|copy| copy.state));
    let mut checks: Vec<_> = states.flat_map(|state| state.checks).collect();
    if !checks.is_empty() {
        let scan = Scan::take(workspace.project(), &head);
        checks.retain(|check| scan.freshness(workspace.project(), check) == Freshness::Current);
    }
    findings(workspace, &document, &checks.iter().collect::<Vec<_>>())
}

/// Lints a branch's handoff as this clone knows it, and warns if the shared one was written before the last commit.
pub fn of_branch(workspace: &Workspace, name: &str) -> Result<Vec<Finding>> {
    let repo = &workspace.repo;
    let handoff = catalog::resolve(workspace, workspace.load_and_scan()?, Some(name))?;
    let mut found = of_handoff(workspace, &handoff)?;
    let mut shared = Vec::new();
    for branch in sources::named(workspace, name)?.iter().take(1) {
        shared.extend(
            branch
                .dir()
                .map(Shared::all)
                .into_iter()
                .flatten()
                .map(|shared| shared.text),
        );
        shared.extend(
            branch
                .sources
                .iter()
                .filter(|source| matches!(source, Source::Fetched(_)))
                .map(Source::text),
        );
    }
    let mut written_at: Vec<_> = shared
        .into_iter()
        .filter_map(|text| Document::parse(text).state().ok()??.head)
        .collect();
    if written_at.is_empty() {
        written_at.extend(handoff.snapshot.head.commit);
    }
    let tip = last_commit_of(repo, name)?;
    if let (Some(then), Some(tip)) = (written_at.last(), tip)
        && !written_at
            .iter()
            .any(|then| covers(workspace, then, &tip).unwrap_or(false))
    {
        found.push(Finding {
            rule: "older-than-branch",
            level: Level::Warning,
            line: 1,
            message: format!(
                "the handoff was written at {}, and the branch has moved on to {}",
                then.short(),
                tip.short()
            ),
            fix: "bring it up to date, and run `git handoff push`",
        });
    }
    Ok(found)
}

/// Returns the newer of the branch here and on a remote. A job may have its commit only as a detached HEAD.
fn last_commit_of(repo: &Repo, name: &str) -> Result<Option<ObjectId>> {
    let fetched =
        branches::tip_on_a_remote(repo, name)?.or(repo.resolve(&format!("refs/remotes/{name}"))?);
    let mut here = repo.branch_tip(name)?;
    let head = repo.head()?;
    if here.is_none()
        && head.branch.is_none()
        && let Some(id) = head.commit
    {
        // A host's trial merge is not the branch's work, and nor is another branch.
        let is_anothers = repo.commit(&id)?.is_some_and(|commit| commit.is_merge())
            || repo.all_branches()?.iter().any(|branch| branch.tip == id);
        here = Some(id).filter(|_| fetched.is_none() || !is_anothers);
    }
    Ok(match (here, fetched) {
        (Some(here), Some(fetched)) if !repo.is_ancestor(&fetched, &here)? => Some(fetched),
        (here, fetched) => here.or(fetched),
    })
}

/// A commit of nothing but notes is no work that the handoff lacks.
fn covers(workspace: &Workspace, then: &ObjectId, tip: &ObjectId) -> Result<bool> {
    let repo = &workspace.repo;
    Ok(then == tip
        || repo.commit(then)?.is_some()
            && (repo.is_ancestor(tip, then)?
                || own_work::committed(workspace.project(), then, tip)?.is_empty()))
}

/// Lints any document. `current` are the recorded checks that ran on this very code.
pub(super) fn findings(
    workspace: &Workspace,
    document: &Document,
    current: &[&CheckRun],
) -> Result<Vec<Finding>> {
    let failing = current.iter().find(|check| check.exit != 0);
    let gone = stale_paths::cited_in(&workspace.repo, document)?;
    Ok(check::lint(
        document,
        &Evidence {
            has_passing_run: current.iter().any(|check| check.exit == 0),
            failing_run: failing.map(|check| check.command.clone()),
            gone,
            now: now().timestamp(),
        },
    ))
}
