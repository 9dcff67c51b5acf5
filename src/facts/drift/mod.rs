//! Says where the notes no longer match the code.

mod citations;
pub mod done;

use std::collections::BTreeSet;

use anyhow::Result;

use super::history::{self, Since};
use super::project::Project;
use super::worktree::Scan;
use super::{anchors, own_commits};
use crate::document::inline::code;
use crate::git::Repo;
use crate::model::text::{count, generated_line, one_line, some_of};
use crate::model::{
    Anchor, Baseline, Commit, Content, Drift, DriftKind, Freshness, Measurement, ObjectId, Stamp,
    Written, time_of,
};
use crate::render::View;

/// Up to this many commits are each looked into, to leave out those that change no code.
const MAX_SIFTED_COMMITS: usize = 20;

/// The code as the notes knew it.
pub struct Past {
    baseline: Baseline,
    written: Written,
    anchors: Vec<Anchor>,
    by: Stamp,
}

impl Past {
    /// Returns `None` if there are no notes, or nothing is recorded of their time.
    pub fn of(project: Project<'_>, handoff: &View<'_>) -> Result<Option<Self>> {
        let View {
            document, state, ..
        } = *handoff;
        let Some(written) = state.written.clone() else {
            return Ok(None);
        };
        if document.is_blank() && state.finalized.is_none() {
            return Ok(None);
        }
        let newest_note = document.last_written();
        let anchors = state.anchors.clone();
        if !written.was_found {
            // Format version 1 recorded no author here.
            let by = Stamp {
                author: written.author.clone().or(newest_note.author),
                at: Some(written.at.timestamp()),
            };
            return Ok(Some(Self {
                baseline: Baseline::Writing,
                written,
                anchors,
                by,
            }));
        }
        let tip = handoff.snapshot.head.commit.as_ref();
        if let Some(commit) = anchors::last_commit_of_handoff(project, tip)? {
            let committed = Stamp {
                author: Some(commit.author.clone()),
                at: Some(commit.authored),
            };
            return Ok(Some(Self {
                anchors: anchors::at_commit(project, document.notes(), &commit)?,
                written: Written {
                    at: time_of(commit.authored).unwrap_or(written.at),
                    head: Some(commit.id.clone()),
                    content: Content {
                        tree: Some(commit.tree),
                        ..Content::default()
                    },
                    ..written
                },
                baseline: Baseline::LastCommit(commit.id),
                by: if newest_note.at > committed.at {
                    newest_note
                } else {
                    committed
                },
            }));
        }
        Ok(Some(Self {
            baseline: Baseline::FirstSight(written.at),
            written,
            anchors,
            by: newest_note,
        }))
    }
}

/// Measures a handoff against the code. `scan` is `None` if its branch is not checked out.
pub fn measure(
    project: Project<'_>,
    handoff: &View<'_>,
    scan: Option<&Scan>,
) -> Result<Measurement> {
    let Some(past) = Past::of(project, handoff)? else {
        let mut drift = outdated_checks(handoff);
        // Work may be handed over without a note.
        if let Some(scan) = scan
            && let Some(written) = &handoff.state.written
            && handoff.state.received.is_some()
        {
            drift.extend(missing_work(
                written,
                &scan.missing_work(project, &written.content),
                scan.missing_unnamed(project, &written.content),
            ));
        }
        return Ok(Measurement {
            written: handoff.document.last_written(),
            baseline: Baseline::None,
            places_checked: 0,
            drift,
        });
    };
    let written = &past.written;
    let tip = match (scan, &handoff.state.branch) {
        (Some(scan), _) => scan.head.commit.clone(),
        (None, Some(branch)) => project.repo.branch_tip(branch)?,
        (None, None) => None,
    };
    let mut drift = Vec::new();
    if let Some(tip) = &tip {
        drift.extend(rewritten_history(project.repo, written, tip)?);
        drift.extend(new_commits(project, written, tip)?);
    }

    let not_compared = |cause| {
        Drift::new(
            DriftKind::Work,
            format!("Files were not compared: {cause}."),
        )
    };
    match scan {
        None => drift.push(not_compared("that branch is not checked out here")),
        Some(scan) if scan.error.is_some() => {
            drift.push(not_compared("the work tree could not be scanned"))
        }
        Some(scan) => {
            let missing = scan.missing_work(project, &written.content);
            drift.extend(citations::follow(
                project,
                handoff.document,
                &past.anchors,
                scan,
                &missing,
            )?);
            drift.extend(
                done::find(project, handoff.document, &past, scan)?
                    .iter()
                    .map(done::Likely::to_drift),
            );
            drift.extend(outdated_checks(handoff));
            drift.extend(missing_work(
                written,
                &missing,
                scan.missing_unnamed(project, &written.content),
            ));
        }
    }
    Ok(Measurement {
        written: past.by,
        baseline: past.baseline,
        places_checked: citations::of_open_notes(handoff.document, &past.anchors)
            .iter()
            .filter(|anchor| anchor.line.is_none() || !anchor.around.is_empty())
            .count(),
        drift,
    })
}

fn rewritten_history(repo: &Repo, written: &Written, tip: &ObjectId) -> Result<Option<Drift>> {
    let Some(then) = &written.head else {
        return Ok(None);
    };
    if repo.is_ancestor(then, tip)? {
        return Ok(None);
    }
    let is_here = repo.commit(then)?.is_some();
    let what = if !repo.shallow_edges().is_empty()
        && (!is_here || repo.merge_base(then, tip)?.is_none())
    {
        "which this shallow clone cannot place; `git fetch --unshallow` brings the history"
            .to_owned()
    } else if !is_here {
        "which this clone does not have: history was rewritten, or it has not been pushed and fetched".to_owned()
    } else if repo.is_ancestor(tip, then)? {
        let [_, behind] = repo.ahead_behind(tip, then)?;
        format!("and this branch is {} behind that", count(behind, "commit"))
    } else {
        "which is no longer on this branch: history was rewritten".to_owned()
    };
    let message = format!("The notes were written at `{}`, {what}.", then.short());
    Ok(Some(Drift::new(DriftKind::Rewritten, message)))
}

fn new_commits(project: Project<'_>, written: &Written, tip: &ObjectId) -> Result<Option<Drift>> {
    let since = Since {
        commit: written.head.as_ref(),
        time: written.at,
    };
    let gained = history::gained(project.repo, tip, since, &[])?;
    let mut commits = gained.commits;
    if commits.len() <= MAX_SIFTED_COMMITS {
        commits.retain(|commit| !own_commits::changes_only_our_files(project, commit));
    }
    if commits.is_empty() {
        return Ok(None);
    }
    let authors: BTreeSet<_> = commits
        .iter()
        .map(|commit| one_line(&commit.author, 40))
        .collect();
    let authors = some_of(&Vec::from_iter(authors), 4);
    let describe = |commit: &Commit| {
        format!(
            "`{}` {}",
            commit.id.short(),
            generated_line(commit.subject(), 60)
        )
    };
    let listed = some_of(&commits.iter().map(describe).collect::<Vec<_>>(), 3);
    let at_least = if gained.cut { "At least " } else { "" };
    let message = format!(
        "{at_least}{} by {authors}: {listed}.",
        count(commits.len(), "commit")
    );
    Ok(Some(Drift::new(DriftKind::Commits, message)))
}

fn outdated_checks(handoff: &View<'_>) -> Vec<Drift> {
    let mut drift = Vec::new();
    for (check, freshness) in handoff.state.checks.iter().zip(&handoff.snapshot.freshness) {
        let why = match freshness {
            Freshness::Current => continue,
            Freshness::Unknown => {
                let message = format!(
                    "The result of {} may be outdated: the code it ran on could not be compared with this.",
                    code(&check.command)
                );
                drift.push(Drift::new(DriftKind::Check, message));
                continue;
            }
            Freshness::Outdated(files) if !files.is_empty() => {
                format!("{} changed since it ran", some_of(files, 5))
            }
            Freshness::Outdated(_) => "the code it ran on is not here".to_owned(),
        };
        drift.push(Drift::new(
            DriftKind::Check,
            format!("The result of {} is outdated: {why}.", code(&check.command)),
        ));
    }
    drift
}

fn missing_work(written: &Written, missing: &[String], unnamed: usize) -> Option<Drift> {
    let named = some_of(missing, 8);
    let files = match (missing.is_empty(), unnamed) {
        (true, 0) => return None,
        (true, _) => count(unnamed, "file"),
        (false, 0) if written.content.unlisted > 0 => format!("{named}, and perhaps others"),
        (false, 0) => named,
        (false, _) => format!("{named}, and {}", count(unnamed, "other file")),
    };
    Some(Drift::new(
        DriftKind::Work,
        format!("Uncommitted work from then is not in this tree: {files}."),
    ))
}
