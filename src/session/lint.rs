//! Asks the repository what the quality gates need to know.

use std::collections::HashSet;

use anyhow::Result;

use super::{Handoff, Workspace};
use crate::check::{self, Facts, Finding, citations};
use crate::document::Document;
use crate::model::{CheckRun, Currency, Problem, RepoPath};
use crate::secrets::{self, Secret};

/// Missing paths looked up in the history at once.
const MAX_LOOKUPS: usize = 200;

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

pub fn of_handoff(workspace: &Workspace, handoff: &Handoff) -> Result<Vec<Finding>> {
    findings(Some(workspace), &handoff.document, current_checks(handoff))
}

/// Lints any file. Its claims are held against the checks recorded in it or in this branch's handoff.
pub fn of_file(workspace: Option<&Workspace>, document: &Document) -> Result<Vec<Finding>> {
    let mut checks = document
        .state()
        .unwrap_or_default()
        .unwrap_or_default()
        .checks;
    let Some(workspace) = workspace else {
        return findings(None, document, [].iter());
    };
    let head = workspace.repo.head()?;
    let stored = super::reconcile::Found::latest_on(&workspace.store.shelf(head.branch.as_deref()))
        .unwrap_or_default();
    checks.extend(
        stored
            .and_then(|stored| stored.state)
            .unwrap_or_default()
            .checks,
    );
    let scan = std::cell::LazyCell::new(|| super::worktree::Scan::take(workspace, &head));
    findings(
        Some(workspace),
        document,
        checks
            .iter()
            .filter(|check| scan.currency(workspace, check) == Currency::Current),
    )
}

fn current_checks(handoff: &Handoff) -> impl Iterator<Item = &CheckRun> {
    let all = handoff.state.checks.iter().zip(&handoff.snapshot.currency);
    all.filter(|(_, currency)| **currency == Currency::Current)
        .map(|(check, _)| check)
}

/// Lints any document. `current` are the recorded checks that ran on this very code.
pub fn findings<'a>(
    workspace: Option<&Workspace>,
    document: &Document,
    current: impl Iterator<Item = &'a CheckRun>,
) -> Result<Vec<Finding>> {
    let current: Vec<_> = current.collect();
    let has_passing_run = current.iter().any(|check| check.exit == 0)
        && current.iter().all(|check| check.failed_tests.is_empty());
    let gone = workspace
        .map(|workspace| gone_paths(workspace, document))
        .transpose()?
        .unwrap_or_default();
    Ok(check::lint(
        document,
        &Facts {
            has_passing_run,
            gone,
        },
    ))
}

/// A missing path is stale only if git once tracked it. Most are outputs, plans or short names.
fn gone_paths(workspace: &Workspace, document: &Document) -> Result<HashSet<String>> {
    let repo = &workspace.repo;
    let cited: std::collections::BTreeSet<_> = document
        .prose_lines()
        .flat_map(|(_, line)| citations::find(line))
        .map(|cited| cited.path)
        .collect();
    let missing = cited
        .iter()
        .map(|path| RepoPath::new(path.trim_end_matches('/')));
    let missing = missing.filter(|path| {
        crate::git::is_safe_path(path) && repo.root.join(path.to_path()).symlink_metadata().is_err()
    });
    let missing: Vec<_> = missing.take(MAX_LOOKUPS).collect();
    let removed = repo.removals(&missing)?;
    let was_tracked: HashSet<_> = removed
        .keys()
        .flat_map(|path| path.folders().chain([path.clone()]))
        .collect();
    let suspects: Vec<_> = missing
        .iter()
        .filter(|path| was_tracked.contains(*path) && !repo.is_ignored(path).unwrap_or(false))
        .collect();
    let tracked = if suspects.is_empty() {
        Vec::new()
    } else {
        repo.tracked_paths()?
    };
    let names_another = |path: &RepoPath| {
        let tail = [b"/", path.as_bytes()].concat();
        tracked
            .iter()
            .any(|other| other == path || other.as_bytes().ends_with(&tail))
    };
    Ok(suspects
        .into_iter()
        .filter(|path| !names_another(path))
        .flat_map(|path| [path.to_string(), format!("{path}/")])
        .collect())
}
