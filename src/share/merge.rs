//! Brings another branch's notes into this one, and counts what any merge did.

use std::collections::HashSet;
use std::fmt;

use anyhow::{Result, bail};

use crate::document::Document;
use crate::handoffs::homes;
use crate::handoffs::homes::Homes;
use crate::handoffs::sources;
use crate::model::text::{count, one_line, some_of};
use crate::model::{Ending, Kind, Language, Note, Problem, State};
use crate::outgoing::{self, Audience};
use crate::session::Incoming;
use crate::store::BranchDir;
use crate::workspace::Workspace;

/// What a merge did to the notes.
#[derive(Default)]
pub struct Tally {
    added: usize,
    /// The first words of each note that closed.
    closed: Vec<String>,
    conflicts: usize,
    /// Inherited notes that have become this branch's own.
    adopted: usize,
}

impl Tally {
    /// Compares a document before and after a merge.
    pub(super) fn between(before: &Document, after: &Document) -> Self {
        let held = before.ids();
        let new: Vec<_> = after
            .notes()
            .filter(|note| note.ids().all(|id| !held.contains(&id)))
            .collect();
        let conflicts = new
            .iter()
            .filter(|note| note.kind == Kind::Conflict)
            .count();
        let still_open: HashSet<_> = after
            .notes()
            .filter(|note| note.is_open())
            .flat_map(Note::ids)
            .collect();
        let has_closed =
            |note: &&Note| note.is_open() && note.ids().all(|id| !still_open.contains(&id));
        let inherited: HashSet<_> = before
            .notes()
            .filter(|note| note.home().is_some())
            .map(Note::id)
            .collect();
        Self {
            adopted: after
                .notes()
                .filter(|note| note.home().is_none() && inherited.contains(&note.id()))
                .count(),
            added: new.len() - conflicts,
            closed: before
                .notes()
                .filter(has_closed)
                .map(|note| format!("\"{}\"", one_line(&note.text, 40)))
                .collect(),
            conflicts,
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        if self.added > 0 {
            parts.push(format!("{} added", count(self.added, "note")));
        }
        if !self.closed.is_empty() {
            parts.push(format!(
                "{} closed ({})",
                self.closed.len(),
                some_of(&self.closed, 3)
            ));
        }
        if self.adopted > 0 {
            parts.push(format!(
                "{} now this branch's own",
                count(self.adopted, "inherited note")
            ));
        }
        if self.conflicts > 0 {
            parts.push(format!("{} to look at under Conflicts", self.conflicts));
        }
        if parts.is_empty() {
            return f.write_str("no note added or closed");
        }
        f.write_str(&parts.join(", "))
    }
}

/// A handoff of the other branch. A name that was used several times has several.
struct OtherHandoff {
    incoming: Incoming,
    /// `None` for one that is only fetched or committed.
    dir: Option<BranchDir>,
}

/// Merges the open notes of another branch's handoff into the current one.
pub fn from_branch(workspace: &Workspace, branch: &str) -> Result<Tally> {
    let current = workspace.load()?.state;
    let own = workspace.dir_of(&current);
    let mut others = handoffs_of(workspace, branch, &current)?;
    for other in &mut others {
        release_from_their_commits(workspace, branch, &mut other.incoming)?;
    }
    for OtherHandoff { incoming, dir } in &others {
        let id = dir.as_ref().and_then(|dir| dir.info()?.id);
        let name = incoming.state.branch.as_deref().unwrap_or(branch);
        homes::note_as_merged(workspace, id, name, incoming.document.open(Kind::Question))?;
    }
    let merged = workspace.edit(|draft| {
        let before = draft.document().clone();
        let language = draft.language();
        for other in &others {
            let ours = draft.document().clone();
            let base = common_version(other, draft.state(), &own)?
                .map(|base| open_part(base, &ours, language));
            let mut theirs = other.incoming.clone();
            theirs.document = open_part(theirs.document, &ours, language);
            // Each branch has a status and a title of its own.
            let closings = theirs
                .state
                .closings
                .for_others()
                .filter(|closing| closing.ending != Ending::Replaced);
            theirs.state.closings = closings.collect();
            draft.merge(base.as_ref(), &theirs)?;
            draft.adopt_notes_of(&theirs.document);
        }
        Ok(Tally::between(&before, draft.document()))
    })?;
    for OtherHandoff { incoming, dir } in &others {
        if let Some(dir) = dir
            && let Some(id) = merged.handoff.state.id
        {
            dir.set_base(&id.to_string(), incoming.document.text().as_bytes())?;
        }
    }
    Ok(merged.value)
}

/// A note from one of the other branch's commits becomes this one's own. That of a discarded commit stays bound to it.
fn release_from_their_commits(
    workspace: &Workspace,
    branch: &str,
    theirs: &mut Incoming,
) -> Result<()> {
    let repo = &workspace.repo;
    let tip = repo.branch_tip(branch)?.or(theirs.state.head.clone());
    let audience = Audience::new(repo, tip, &[])?;
    let language = workspace.settings.language;
    let sorted = outgoing::sort_notes(repo, &theirs.document, &theirs.state, &audience, language)?;
    let keys = |note: &Note| Vec::from_iter(note.part_keys().chain([note.id().key()]));
    let released: HashSet<_> = sorted.going.notes().flat_map(keys).collect();
    theirs.state.taken.0.retain(|key| !released.contains(key));
    Ok(())
}

fn handoffs_of(workspace: &Workspace, name: &str, current: &State) -> Result<Vec<OtherHandoff>> {
    let own = workspace.dir_of(current);
    let mut others = Vec::new();
    for branch in sources::named(workspace, name)? {
        let is_current = !branch.is_former && Some(&branch.name) == current.branch.as_ref();
        if is_current || branch.dir() == Some(&own) {
            continue;
        }
        let mut combined = branch.combined(workspace);
        let closings = std::mem::take(&mut combined.closings);
        if let Some(mut copy) = combined.into_copy()? {
            Homes::new(workspace).remove_settled(&mut copy.document);
            others.push(OtherHandoff {
                incoming: Incoming::new(copy.document, copy.state, closings),
                dir: branch.dir().cloned(),
            });
        }
    }
    if others.is_empty() {
        let cause = if current.branch.as_deref() == Some(name) {
            "that is the current branch".to_owned()
        } else {
            format!("there is no handoff of a branch \"{}\"", one_line(name, 60))
        };
        bail!(Problem::refusal(cause).hint("`git handoff list` shows the branches that have one, and `pull --all` fetches the team's"));
    }
    Ok(others)
}

/// Returns the copy made at the two branches' last merge, or when this one was cut from the other.
fn common_version(other: &OtherHandoff, ours: &State, own: &BranchDir) -> Result<Option<Document>> {
    let mut bytes = None;
    if let Some(dir) = &other.dir
        && let Some(id) = ours.id
    {
        bytes = dir.base(&id.to_string())?;
    }
    if bytes.is_none()
        && let Some(id) = other.incoming.state.id
    {
        bytes = own.base(&id.to_string())?;
    }
    Ok(bytes.map(|bytes| Document::parse(String::from_utf8_lossy(&bytes))))
}

/// Keeps what another branch has use for: not the finished work, the status or the title.
fn open_part(mut document: Document, ours: &Document, language: Language) -> Document {
    let held = ours.ids();
    let is_of_use = |note: &Note| {
        !note.kind.is_single() && (note.is_open() || note.ids().any(|id| held.contains(&id)))
    };
    document.remove(|entry| !is_of_use(&entry.note), language);
    document
}
