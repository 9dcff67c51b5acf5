//! Says where the notes no longer match the code.

mod citations;
mod commits;
pub mod done;

use anyhow::Result;

use super::anchors;
use super::project::Project;
use super::worktree::Scan;
use crate::document::inline::code;
use crate::model::text::{count, some_of};
use crate::model::{
    Anchor, Baseline, Content, Drift, DriftKind, Freshness, Measurement, Stamp, Written, time_of,
};
use crate::render::View;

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
            drift,
            ..Measurement::default()
        });
    };
    let written = &past.written;
    let tip = match (scan, &handoff.state.branch) {
        (Some(scan), _) => scan.head.commit.clone(),
        (None, Some(branch)) => project.repo.branch_tip(branch)?,
        (None, None) => None,
    };
    let mut measurement = Measurement {
        written: past.by.clone(),
        baseline: past.baseline.clone(),
        ..Measurement::default()
    };
    if let Some(tip) = &tip {
        commits::measure(project, handoff.document, written, tip, &mut measurement)?;
    }

    let drift = &mut measurement.drift;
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
            let done = done::find(project, handoff.document, &past, scan)?;
            drift.extend(done.iter().map(done::Likely::to_drift));
            measurement.may_be_done = done.iter().map(|found| found.step.id()).collect();
            let places = citations::tally(project, handoff.document, &past.anchors);
            measurement.places_checked = places.checked;
            measurement.places_unchecked = places.unchecked;
            drift.extend(outdated_checks(handoff));
            drift.extend(missing_work(
                written,
                &missing,
                scan.missing_unnamed(project, &written.content),
            ));
        }
    }
    Ok(measurement)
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
