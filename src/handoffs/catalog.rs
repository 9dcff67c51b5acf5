//! Finds handoffs other than the current one: stored, committed, or another branch's.

use std::collections::HashSet;

use anyhow::{Result, bail};
use serde::Serialize;

use super::committed::{self, Age, Committed};
use super::homes::Homes;
use super::sources::{Branch, Source};
use super::{Handoff, HandoffCopy, sources};
use crate::document::Document;
use crate::facts::history::{self, Extent};
use crate::facts::snapshot;
use crate::model::text::one_line;
use crate::model::{Key, Note, Problem, Time};
use crate::render::MOMENT;
use crate::store::{BranchDir, Series};
use crate::workspace::project_files::FileSource;
use crate::workspace::{Notice, Workspace};

/// One line of `log`.
#[derive(Clone, Debug, Serialize)]
pub struct Listed {
    pub id: Key,
    pub branch: Option<String>,
    pub date: Time,
    pub finalized: bool,
    /// The path in the work tree, for a committed handoff.
    pub committed: Option<String>,
    /// The remote, for a fetched one.
    pub remote: Option<String>,
    #[serde(skip)]
    file: FileSource,
}

impl From<Committed> for Listed {
    fn from(committed: Committed) -> Self {
        Self {
            id: committed.id,
            branch: committed.branch,
            date: committed.age.date,
            finalized: true,
            committed: Some(committed.path),
            remote: None,
            file: committed.file,
        }
    }
}

impl Listed {
    /// Reads the handoff.
    pub fn read(&self) -> Result<HandoffCopy> {
        HandoffCopy::from_source(&self.file)
    }

    /// Reads the handoff.
    pub fn document(&self) -> Result<Document> {
        Ok(self.read()?.document)
    }

    fn place(&self) -> String {
        self.committed
            .clone()
            .unwrap_or_else(|| format!("`git handoff show {}`", self.id))
    }
}

/// Lists finalized handoffs or drafts, newest first: those of one branch folder, or all.
pub fn list(workspace: &Workspace, only: Option<&BranchDir>, series: Series) -> Vec<Listed> {
    let dirs = match only {
        Some(dir) => vec![dir.clone()],
        None => workspace.store.branch_dirs(),
    };
    let mut all = Vec::new();
    for dir in dirs {
        let branch = dir.info().and_then(|info| info.branch);
        for copy in dir.copies(series) {
            all.push(Listed {
                id: copy.id,
                branch: branch.clone(),
                date: copy.at,
                finalized: series == Series::Finalized,
                committed: None,
                remote: None,
                file: FileSource::Disk(copy.path),
            });
        }
    }
    if series == Series::Finalized {
        let is_wanted = |committed: &Committed| match (only, &committed.branch) {
            (Some(dir), Some(branch)) => workspace.store.branch_dir(Some(branch)) == *dir,
            _ => true,
        };
        let in_tree: Vec<_> = committed::all(workspace)
            .filter(is_wanted)
            .map(Listed::from)
            .collect();
        let ids: HashSet<_> = in_tree.iter().map(|listed| listed.id).collect();
        all.retain(|listed| !ids.contains(&listed.id));
        all.extend(in_tree);
    }
    all.sort_by_key(|listed| std::cmp::Reverse(listed.date));
    all
}

/// Lists every finalized handoff, and the fetched ones that are not among those, newest first.
pub fn list_with_fetched(workspace: &Workspace) -> Vec<Listed> {
    let mut all = list(workspace, None, Series::Finalized);
    let mut ids: HashSet<_> = all.iter().map(|listed| listed.id).collect();
    for fetched in sources::fetched(workspace) {
        if let Some(cached) = fetched.cached()
            && let Some(id) = fetched.id()
            && ids.insert(id)
        {
            all.push(Listed {
                id,
                branch: Some(fetched.branch.clone()),
                date: cached.sender.at,
                finalized: cached.finalized.is_some(),
                committed: None,
                remote: Some(fetched.asked.remote.clone()),
                file: FileSource::Disk(fetched.file()),
            });
        }
    }
    all.sort_by_key(|listed| std::cmp::Reverse(listed.date));
    all
}

/// Finds a finalized handoff or a draft by the start of its ID.
pub fn by_id(workspace: &Workspace, id: &str) -> Result<Listed> {
    let mut matches = list_with_fetched(workspace);
    matches.extend(list(workspace, None, Series::Drafts));
    matches.retain(|listed| id.len() >= 4 && listed.id.to_string().starts_with(&id.to_lowercase()));
    let Some(first) = matches.first() else {
        let cause = format!("there is no handoff \"{}\"", one_line(id, 60));
        let way_out = "`git handoff log --all` lists finalized ones, \
                       and `git handoff log --drafts` the drafts";
        let problem = Problem::refusal(cause).hint(way_out);
        bail!(problem.hint("`git handoff pull --all` fetches those that their authors have pushed"))
    };
    if matches.iter().any(|other| other.id != first.id) {
        bail!(
            Problem::refusal(format!("several handoffs start with {id}")).hint("give the whole ID")
        );
    }
    Ok(first.clone())
}

/// Returns the handoff that `name` means: a branch's or one with that ID. Without a name, the current one,
/// or the branch's fetched or newest committed one while the current holds no notes.
pub fn resolve(workspace: &Workspace, current: Handoff, name: Option<&str>) -> Result<Handoff> {
    match name {
        Some(name) if current.state.branch.as_deref() != Some(name) => by_name(workspace, name),
        _ => current_or_stand_in(workspace, current),
    }
}

fn by_name(workspace: &Workspace, name: &str) -> Result<Handoff> {
    for branch in sources::named(workspace, name)? {
        if let Some(handoff) = of_branch(workspace, &branch)? {
            return Ok(handoff);
        }
    }
    let listed = by_id(workspace, name)?;
    Ok(Handoff::from_copy(
        workspace.project(),
        listed.read()?,
        listed.place(),
    ))
}

/// Returns a branch's handoff with its stored facts, and says how old a fetched part of it is.
fn of_branch(workspace: &Workspace, branch: &Branch) -> Result<Option<Handoff>> {
    let mut combined = branch.combined(workspace);
    if let Some(copy) = &mut combined.copy {
        Homes::new(workspace).remove_settled(&mut copy.document);
    }
    if let Some(fetched) = &combined.news {
        workspace.notify(Notice::NotSynced(format!(
            "this is the handoff as {} had it on {}",
            fetched.asked.remote,
            fetched.asked.at.format(MOMENT)
        )));
    }
    let place = match &branch.sources[..] {
        [Source::Committed { path, .. }] => path.clone(),
        _ => format!("`git handoff show {}`", shell_words::quote(&branch.name)),
    };
    let Some(copy) = combined.into_copy()? else {
        return Ok(None);
    };
    let mut handoff = Handoff::from_copy(workspace.project(), copy, place);
    // It repeats the first step, which may have closed since the blocks were written.
    let summary = workspace.templates()?.blocks(
        &["summary".to_owned()],
        &handoff.view(workspace.settings.language),
    )?;
    handoff.document.fill_blocks(&summary);
    if let Some(mut state) = handoff.document.state()? {
        state
            .generated
            .add(handoff.document.generated_keys(&summary).0);
        handoff.document.set_state(&state)?;
    }
    Ok(Some(handoff))
}

/// Says that a remote's handoff of the current branch has notes or closings that this one lacks.
pub fn news_on_a_remote(workspace: &Workspace, current: &Handoff) -> Result<Option<String>> {
    let closed = workspace
        .dir_of(&current.state)
        .closings_with(&current.state.closings)?;
    let ids = current.document.ids();
    for fetched in sources::fetched(workspace) {
        if Some(fetched.name()) != current.state.branch.as_ref() {
            continue;
        }
        let Ok(Some(copy)) = HandoffCopy::read(&fetched.file()) else {
            continue;
        };
        let is_new =
            |note: &Note| !note.is_closed_in(&closed) && note.ids().all(|id| !ids.contains(&id));
        let their_closings = copy.state.map(|state| state.closings).unwrap_or_default();
        let is_closed = |note: &Note| note.is_open() && note.is_closed_in(&their_closings);
        if copy.document.notes().any(is_new) || current.document.notes().any(is_closed) {
            return Ok(Some(format!(
                "This branch's handoff on {} has changes that are not in this clone's; `git handoff pull` merges them.",
                fetched.asked.remote
            )));
        }
    }
    Ok(None)
}

fn has_notes(handoff: &Handoff) -> bool {
    handoff.exists && !handoff.document.is_blank()
}

/// Returns the branch's newest committed handoff, and names it in a notice, if it is newer than the notes of this clone.
pub fn newer_committed(workspace: &Workspace, current: &Handoff) -> Option<Committed> {
    let newest = committed::newest(workspace, current.state.branch.as_deref()?)?;
    let written = current.state.written.as_ref()?;
    let ours = Age {
        date: written.at + chrono::TimeDelta::seconds(1),
        head: written.head.clone(),
    };
    let is_newer = newest.age.date > ours.date && newest.age.is_after(&workspace.repo, &ours);
    if !has_notes(current) || !is_newer {
        return None;
    }
    workspace.notify(Notice::NewerCommitted { id: newest.id });
    Some(newest)
}

fn current_or_stand_in(workspace: &Workspace, current: Handoff) -> Result<Handoff> {
    let project = workspace.project();
    if has_notes(&current) {
        return Ok(current);
    }
    let Some(branch) = current.state.branch.as_deref() else {
        return Ok(current);
    };
    let mut named = sources::named(workspace, branch)?.into_iter();
    let Some(mut branch) = named.find(|branch| !branch.is_former) else {
        return Ok(current);
    };
    // This clone's own copy is blank.
    branch
        .sources
        .retain(|source| !matches!(source, Source::Own(_)));
    let Some(mut handoff) = of_branch(workspace, &branch)? else {
        return Ok(current);
    };
    if let Some(scan) = current.scan {
        handoff.state.session.forks = current.state.session.forks;
        let commits = history::session_commits(
            project,
            &Extent::to(scan.head.commit.as_ref()),
            &handoff.state.session,
        );
        handoff.snapshot = snapshot::gather(project, &scan, &commits, &mut handoff.state);
        handoff.scan = Some(scan);
    }
    Ok(handoff)
}
