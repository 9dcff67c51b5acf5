//! Reads from the reflog where a branch came from: renamed, newly made, or an old name used again.

use anyhow::Result;

use super::Workspace;
use super::reconcile::Found;
use crate::document::Document;
use crate::git::ReflogEntry;
use crate::model::{Head, Key, Keys, Kind, Note, ObjectId, State};
use crate::store::{Label, Shelf};

#[derive(Clone, Default)]
pub struct Lineage {
    born: Option<Key>,
    created_at: Option<ObjectId>,
    pub former_names: Vec<String>,
    /// The shelf of an earlier branch of this name, just moved aside.
    pub retired: Option<Shelf>,
    /// The branch whose open notes were copied, and the copy.
    inherited: Option<(String, Document)>,
}

pub fn former_names(log: &[ReflogEntry]) -> impl Iterator<Item = &str> {
    let renames = log.iter().rev().filter_map(|entry| entry.message.strip_prefix("Branch: renamed refs/heads/"));
    renames.filter_map(|names| names.split(' ').next())
}

/// Works out a branch's history, and makes the shelf under its name the right one.
pub fn trace(workspace: &Workspace, branch: &str, head: &Head, writable: bool) -> Result<Lineage> {
    let (repo, store) = (&workspace.repo, &workspace.store);
    let log = repo.reflog(&format!("refs/heads/{branch}"))?;
    let birth = log.first().filter(|entry| {
        ["branch: Created from", "commit (initial)", "clone:"].iter().any(|start| entry.message.starts_with(start))
    });
    let born = birth.map(|entry| {
        Key::of(format!("{} {} {}", entry.id.as_ref().map_or("", ObjectId::as_str), entry.time, entry.message))
    });
    let mut lineage = Lineage { born, created_at: birth.and_then(|entry| entry.id.clone()), ..Lineage::default() };
    for name in former_names(&log).filter(|name| *name != branch) {
        lineage.former_names.extend(repo.branch_tip(name)?.is_none().then(|| name.to_owned()));
    }
    if !writable {
        return Ok(lineage);
    }

    let shelf = store.shelf(Some(branch));
    if let Some(label) = shelf.label().filter(|label| label.born.is_some() && born.is_some()) {
        // Two branches made in one second from one commit are born alike; only the old one has been at this tip.
        let never_here = |tip: &ObjectId| {
            !log.iter().rev().any(|entry| entry.id.as_ref() == Some(tip))
                && head.commit.as_ref().is_some_and(|head| repo.is_ancestor(tip, head).is_ok_and(|found| !found))
        };
        if label.born != born || label.tip.as_ref().is_some_and(never_here) {
            lineage.retired = Some(shelf.retire()?);
        }
    }
    let is_ours =
        |old: &Shelf| old.label().is_some_and(|label| label.born.is_none() || born.is_none() || label.born == born);
    if let Some(old) = former_names(&log).map(|name| store.shelf(Some(name))).find(is_ours).filter(|_| !shelf.exists())
    {
        old.move_to(&shelf)?;
    }
    Ok(lineage)
}

/// Copies the previous branch's open notes, if this one was created from its tip. Returns how many.
pub fn inherit(
    workspace: &Workspace,
    lineage: &mut Lineage,
    previous: &Found,
    document: &mut Document,
    state: &mut State,
) -> Result<usize> {
    let Some(parent) = previous.state.as_ref().filter(|_| lineage.created_at.is_some()) else { return Ok(0) };
    let tip = match &parent.branch {
        Some(branch) if lineage.retired.is_none() || workspace.repo.head()?.branch.as_ref() != Some(branch) => {
            workspace.repo.branch_tip(branch)?
        }
        Some(_) => None,
        None => parent.head.clone(),
    };
    if tip != lineage.created_at {
        return Ok(0);
    }
    for kind in Kind::ALL {
        let open: Vec<_> = previous.document.of(*kind).filter(|note| note.is_open()).cloned().collect();
        document.add(&open, false, workspace.settings.language);
    }
    let copied = document.keys();
    state.anchors = parent.anchors.iter().filter(|anchor| copied.contains(&anchor.note)).cloned().collect();
    (state.taken, state.counters) = (parent.taken.clone(), parent.counters.clone());
    lineage.inherited = parent.branch.clone().map(|branch| (branch, document.clone()));
    Ok(copied.len())
}

/// Records whose shelf this is, and which branch the work tree's file now holds.
pub fn label(
    workspace: &Workspace,
    shelf: &Shelf,
    head: &Head,
    state: &State,
    lineage: Option<&Lineage>,
) -> Result<()> {
    let held = shelf.label();
    let mut label = Label { branch: state.branch.clone(), ..held.clone().unwrap_or_default() };
    if let Some(lineage) = lineage {
        (label.born, label.tip) = (lineage.born.or(label.born), head.commit.clone());
        if let Some((parent, copy)) = &lineage.inherited {
            label.elsewhere = copy.notes().map(Note::key).collect::<Keys>();
            shelf.set_base(parent, copy.text().as_bytes())?;
        }
    }
    if held.as_ref() != Some(&label) {
        shelf.set_label(&label)?;
    }
    let local = workspace.store.local();
    if local.branch != state.branch {
        workspace.store.set_local(&crate::store::Local { branch: state.branch.clone(), ..local })?;
    }
    Ok(())
}
