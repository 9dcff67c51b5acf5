//! What goes on around this branch: its base, other work on the same lines, and the branches last worked on.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::document::inline::code;
use crate::facts::base::FetchedBase;
use crate::facts::branches;
use crate::facts::landed::Landed;
use crate::facts::overlap::{self, Overlap};
use crate::facts::own_work::{self, Span};
use crate::handoffs::Handoff;
use crate::handoffs::sources::Branch;
use crate::model::text::{one_line, some_of};
use crate::model::{Drift, DriftKind, RepoPath, now};
use crate::render::ago;
use crate::workspace::Workspace;

/// Overlaps that get a line each.
const MAX_OVERLAPS: usize = 5;
const MAX_RECENT: usize = 3;

/// Returns the drift of the kinds `merged`, `base` and `overlap`. What cannot be read is said to be unread.
pub fn measure(workspace: &Workspace, current: &Handoff, branches: &[Branch]) -> Vec<Drift> {
    let mut drift = Vec::new();
    if let Err(error) = add_drift(workspace, current, branches, &mut drift)
        && current.snapshot.history_error.is_none()
    {
        let message = format!(
            "Other work was not compared with this: {}.",
            one_line(&error.to_string(), 150)
        );
        drift.push(Drift::new(DriftKind::Work, message));
    }
    drift
}

/// Says so if another branch has landed. What cannot be read is not known to have.
pub fn merged(workspace: &Workspace, handoff: &Handoff) -> Option<Drift> {
    let project = workspace.project();
    let head = &handoff.snapshot.head;
    let recorded = workspace
        .store
        .branch_dir(Some(head.branch.as_ref()?))
        .commits()
        .ok()?;
    FetchedBase::find(project, head)
        .ok()??
        .has_merged(project, head, &recorded, false)
        .ok()?
}

fn add_drift(
    workspace: &Workspace,
    current: &Handoff,
    branches: &[Branch],
    drift: &mut Vec<Drift>,
) -> Result<()> {
    let project = workspace.project();
    let head = &current.snapshot.head;
    let scan = current.scan.as_deref();
    let (Some(tip), Some(mut span)) = (&head.commit, Span::of_head(project, head)?) else {
        return Ok(());
    };
    if let Some(base) = FetchedBase::find(project, head)? {
        let recorded = workspace.dir_of(&current.state).commits()?;
        if let Some(merged) = base.has_merged(project, head, &recorded, !span.commits.is_empty())? {
            drift.push(merged);
            // Only what is uncommitted is still this branch's.
            span = Span {
                fork: tip.clone(),
                commits: Vec::new(),
            };
        }
        let ours = own_work::until_now(project, &span.fork, tip, scan)?;
        let open: BTreeSet<_> = current
            .document
            .notes()
            .filter(|note| !note.done)
            .map(|note| note.key())
            .collect();
        let anchors = current
            .state
            .anchors
            .iter()
            .filter(|anchor| open.contains(&anchor.note));
        let cited = anchors.map(|anchor| RepoPath::new(&anchor.path)).collect();
        if drift.is_empty() {
            drift.extend(base.moves(project, tip, &ours, cited)?);
        }
    }
    let overlaps = overlap::find(project, head, &span, scan)?;
    let (clashing, beside): (Vec<_>, Vec<_>) = overlaps
        .iter()
        .partition(|overlap| !overlap.places.is_empty());
    let (named, counted) = clashing.split_at(clashing.len().min(MAX_OVERLAPS));
    let mut lines: Vec<_> = named
        .iter()
        .map(|overlap| describe(workspace, overlap, branches))
        .collect();
    lines.extend(folded("The same lines also change on", counted));
    lines.extend(folded("Other lines of the same files change on", &beside));
    drift.extend(
        lines
            .into_iter()
            .map(|line| Drift::new(DriftKind::Overlap, line)),
    );
    Ok(())
}

fn describe(workspace: &Workspace, overlap: &Overlap, branches: &[Branch]) -> String {
    let mut line = overlap.name();
    let commit = overlap
        .commit
        .as_ref()
        .and_then(|id| workspace.repo.commit(id).ok()?);
    if let Some(commit) = &commit
        && !workspace.project().user_emails().contains(&commit.email)
    {
        line.push_str(&format!(" by {}", one_line(&commit.author, 40)));
    }
    let places: Vec<_> = overlap
        .places
        .iter()
        .map(|place| code(&place.to_string()))
        .collect();
    line.push_str(&format!(" also changes {}", some_of(&places, 3)));
    let branch = branches
        .iter()
        .find(|branch| !branch.is_former && Some(&branch.name) == overlap.branch.as_ref());
    let status =
        branch.and_then(|branch| branch.combined(workspace).copy?.document.status().found());
    match status
        .map(|status| status.note.text)
        .or(commit.map(|commit| commit.subject().to_owned()))
    {
        Some(words) => format!("{line}: \"{}\"", one_line(&words, 100)),
        None => line + ".",
    }
}

fn folded(start: &str, overlaps: &[&Overlap]) -> Option<String> {
    let names: Vec<_> = overlaps
        .iter()
        .take(4)
        .map(|overlap| overlap.name())
        .collect();
    let paths = overlaps
        .iter()
        .flat_map(|overlap| match &overlap.places[..] {
            [] => overlap.files.iter().collect::<Vec<_>>(),
            places => places.iter().map(|place| &place.path).collect(),
        });
    let paths: Vec<_> = BTreeSet::from_iter(paths)
        .iter()
        .map(|path| code(&path.to_string()))
        .collect();
    let more = match overlaps.len() - names.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    (!names.is_empty()).then(|| {
        format!(
            "{start} {}{more}: {}.",
            names.join(", "),
            some_of(&paths, 3)
        )
    })
}

/// Returns a line for each of the other local branches that were last worked on, and have not landed.
pub fn recent_branches(workspace: &Workspace, current: &Handoff) -> Result<Vec<String>> {
    let repo = &workspace.repo;
    let trunks = branches::trunk_names(workspace.project())?;
    let mut all = Vec::new();
    for branch in repo.all_branches()? {
        if let Some(name) = branch.name.strip_prefix("refs/heads/").map(str::to_owned)
            && Some(&name) != current.snapshot.head.branch.as_ref()
            && !trunks.contains(&name)
            && !branches::is_a_tools_own(&name)
        {
            all.extend(repo.commit(&branch.tip)?.map(|commit| (name, commit)));
        }
    }
    all.sort_by_key(|(_, commit)| std::cmp::Reverse(commit.authored));
    let landed = Landed::read(workspace.project())?;
    let mut lines = Vec::new();
    for (name, commit) in all.iter().take(10 * MAX_RECENT) {
        let recorded = workspace.store.branch_dir(Some(name)).commits()?;
        if lines.len() < MAX_RECENT && !landed.has_branch(&commit.id, &recorded)? {
            let when = ago(commit.authored, now().timestamp());
            lines.push(format!(
                "{}: {} ({when})",
                code(name),
                one_line(commit.subject(), 80)
            ));
        }
    }
    Ok(lines)
}
