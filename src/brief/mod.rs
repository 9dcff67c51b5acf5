//! Gathers what `resume` and an agent's start hook say.

pub mod around;
pub mod clone;
mod reasons;
pub mod stranded;

use std::collections::HashMap;

use anyhow::Result;

use crate::document::Document;
use crate::facts::{drift, in_hand, snapshot};
use crate::handoffs::sources::{self, Branch, Wanted};
use crate::handoffs::{Handoff, HandoffCopy, catalog, vanished};
use crate::model::text::{count, one_line, some_of};
use crate::model::{Head, Kind, Language, Measurement, now};
use crate::render::brief::{self, Extras, LastSession};
use crate::render::screen::Screen;
use crate::render::{MOMENT, ago};
use crate::store::Series;
use crate::workspace::{Notice, Workspace};

/// Opens the warning about a committed handoff.
pub const NEWER_HANDOFF: &str = "A newer handoff of this branch";

/// What the features above this layer add to a brief.
#[derive(Clone, Copy)]
pub struct Additions {
    /// Lists the questions that wait for this user, and are not in the handoff.
    pub addressed: fn(&Workspace, &Handoff, &[Branch]) -> Result<Vec<String>>,
    /// Lists the answers to this user's questions that no brief has shown yet.
    pub answers: fn(&Workspace, &Handoff, &[Branch]) -> Result<Vec<String>>,
    /// Quotes what coding agents were asked, and answered, since the notes were written.
    pub quoted: fn(&Workspace, &Handoff) -> Result<Vec<String>>,
}

/// Everything that a brief is made from.
pub struct Briefing {
    handoff: Handoff,
    extras: Extras,
}

impl Briefing {
    /// Returns `None` if there is no handoff and nothing else to say.
    pub fn gather(
        workspace: &Workspace,
        current: Handoff,
        branch: Option<&str>,
        additions: Additions,
    ) -> Result<Option<Self>> {
        let project = workspace.project();
        let mut stranded = Vec::new();
        let mut warnings = Vec::new();
        let mut quoted = Vec::new();
        let mut around = Vec::new();
        let mut answers = Vec::new();
        let mut recent = Vec::new();
        let branches = sources::branches(workspace, Wanted::Live)?;
        if branch.is_none() {
            around = around::measure(workspace, &current, &branches);
            answers = (additions.answers)(workspace, &current, &branches)?;
            if current.document.is_blank() {
                // What cannot be read is only not named.
                recent = around::recent_branches(workspace, &current).unwrap_or_default();
            }
            quoted = (additions.quoted)(workspace, &current)?;
            stranded = stranded::describe(workspace, &current, &branches)?;
            warnings = warnings_about(workspace, &current)?;
        }
        let handoff = catalog::resolve(workspace, current, branch)?;
        if branch.is_some() {
            around.extend(around::merged(workspace, &handoff));
        }
        for notice in workspace.warnings() {
            if matches!(notice, Notice::NotSynced(_)) && !warnings.contains(&notice.to_string()) {
                warnings.push(notice.to_string());
            }
        }
        let memory = reasons::recall(workspace, &handoff);
        let addressed = (additions.addressed)(workspace, &handoff, &branches)?;
        let has_work =
            !handoff.snapshot.commits.is_empty() || !handoff.snapshot.uncommitted.is_empty();
        let lists = [&stranded, &addressed, &warnings, &quoted, &answers, &recent];
        if !handoff.exists
            && handoff.document.is_blank()
            && !has_work
            && memory.is_empty()
            && lists.iter().all(|list| list.is_empty())
        {
            return Ok(None);
        }
        let scan = handoff.scan.as_deref();
        let mut measurement = drift::measure(project, &handoff.view(Language::ENGLISH), scan)?;
        measurement.drift.extend(around);
        let extras = Extras {
            measurement,
            answers,
            recent,
            fetched: age_of_the_copy(workspace),
            // What cannot be read here only makes the list of files less telling.
            in_hand: scan.map(|_| {
                in_hand::gather(project, &handoff.snapshot, &handoff.state.session)
                    .unwrap_or_default()
            }),
            last_session: last_session(workspace, &handoff),
            lines_on_disk: scan.and_then(|_| lines_on_disk(workspace, &handoff.document)),
            has_remote: workspace.has_remote(),
            now: now(),
            warnings,
            stranded,
            addressed,
            quoted,
            memory,
        };
        Ok(Some(Self {
            handoff: handoff.masked(),
            extras,
        }))
    }

    /// Returns the brief, in at most `budget` characters.
    pub fn text(&self, budget: usize) -> String {
        brief::brief(&self.handoff.view(Language::ENGLISH), &self.extras, budget)
    }

    /// Returns the lines of the brief for a terminal.
    pub fn on_screen(&self, screen: Screen) -> Vec<String> {
        brief::on_screen(&self.handoff.view(Language::ENGLISH), &self.extras, screen)
    }

    /// Returns the warnings, which open the brief.
    pub fn warnings(&self) -> &[String] {
        &self.extras.warnings
    }

    /// Returns all the drift, also what the budget leaves out.
    pub fn measurement(&self) -> &Measurement {
        &self.extras.measurement
    }
}

/// With automatic sync, a reader takes the team's notes for current. But a pull that brings no commits runs no hook.
fn age_of_the_copy(workspace: &Workspace) -> Option<String> {
    if !workspace.settings.auto_sync || !workspace.has_remote() {
        return None;
    }
    let asked = sources::last_asked(workspace)
        .into_iter()
        .map(|asked| asked.at)
        .max();
    Some(match asked {
        Some(at) => format!(
            "The team's notes were fetched {}.",
            ago(at.timestamp(), now().timestamp())
        ),
        None => "The team's notes have not been fetched yet.".to_owned(),
    })
}

/// A tracked file, or one in a clone that has not opted in, is not given the blocks that its handoff has in memory.
fn lines_on_disk(workspace: &Workspace, document: &Document) -> Option<HashMap<usize, usize>> {
    let on_disk = HandoffCopy::read(&workspace.file().ok()?).ok()??.document;
    let pairs = document.typed_lines().zip(on_disk.typed_lines());
    let numbers: HashMap<_, _> = pairs.map(|((here, _), (there, _))| (here, there)).collect();
    let differ = numbers.iter().any(|(here, there)| here != there);
    (differ && on_disk.has_same_typed_text(document)).then_some(numbers)
}

/// Returns the session that this one follows, while this one is open. One that cannot be read is only not shown.
fn last_session(workspace: &Workspace, handoff: &Handoff) -> Option<LastSession> {
    if handoff.state.finalized.is_some() {
        return None;
    }
    let archived = workspace
        .dir_of(&handoff.state)
        .copies(Series::Finalized)
        .pop()?;
    let copy = HandoffCopy::read(&archived.path).ok()??;
    let state = copy.state.as_ref()?;
    let finalized = state
        .finalized
        .as_ref()
        .filter(|last| last.at == handoff.state.session.started)?;
    let head = Head {
        branch: state.branch.clone(),
        commit: finalized.head.clone(),
    };
    let still_here = handoff.document.ids();
    let notes = copy.document.filed().map(|entry| &entry.note);
    let done = notes
        .filter(|note| (note.done || note.kind == Kind::Done) && !still_here.contains(&note.id()));
    Some(LastSession {
        at: finalized.at,
        snapshot: snapshot::of_commits(workspace.project(), state, &head),
        done: done.cloned().collect(),
    })
}

/// An agent sees nothing but the brief, so whatever casts doubt on the notes goes into it.
fn warnings_about(workspace: &Workspace, current: &Handoff) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    if let Some(newer) = catalog::newer_committed(workspace, current) {
        let document = &newer.copy.document;
        warnings.push(format!(
            "{NEWER_HANDOFF} was committed on {}; `git handoff show {}` prints it. Its status: {}. Its next step: {}.",
            newer.age.date.format(MOMENT),
            newer.id,
            one_line(&brief::lead_line(&document.status()), 200).trim_end_matches('.'),
            one_line(&brief::lead_line(&document.first_step()), 200).trim_end_matches('.'),
        ));
    }
    warnings.extend(clone::describe(workspace, current)?);
    warnings.extend(catalog::news_on_a_remote(workspace, current)?);
    let notices = workspace.warnings();
    let is_just_named = notices
        .iter()
        .any(|notice| matches!(notice, Notice::Vanished { .. }));
    if !is_just_named
        && let Some(loss) = vanished::outstanding(
            &workspace.dir_of(&current.state),
            &current.document,
            &current.state,
        )?
    {
        let names: Vec<_> = loss
            .notes
            .iter()
            .map(|note| format!("\"{}\"", note.excerpt))
            .collect();
        warnings.push(format!(
            "{} vanished when the file was rewritten: {}; to undo: git handoff restore {}",
            count(names.len(), "open note"),
            some_of(&names, 5),
            loss.draft
        ));
    }
    warnings.extend(notices.iter().map(Notice::to_string));
    Ok(warnings)
}
