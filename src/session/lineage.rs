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
    first_move: Option<Key>,
    created_at: Option<ObjectId>,
    pub former_names: Vec<String>,
    /// The shelf of an earlier branch of this name, just moved aside.
    pub retired: Option<Shelf>,
    /// The branch whose open notes were copied, and the copy.
    inherited: Option<(String, Document)>,
}

pub fn former_names(log: &[ReflogEntry]) -> impl Iterator<Item = &str> {
    let renames = log
        .iter()
        .rev()
        .filter_map(|entry| entry.message.strip_prefix("Branch: renamed refs/heads/"));
    renames.filter_map(|names| names.split(' ').next())
}

/// Works out a branch's history, and makes the shelf under its name the right one.
/// `owner` is the branch that the file in the work tree names.
pub fn trace(
    workspace: &Workspace,
    branch: &str,
    owner: Option<&str>,
    head: &Head,
    writable: bool,
) -> Result<Lineage> {
    const BIRTHS: [&str; 3] = ["branch: Created from", "commit (initial)", "clone:"];
    let (repo, store, name) = (
        &workspace.repo,
        &workspace.store,
        format!("refs/heads/{branch}"),
    );
    let (start, shelf) = (repo.reflog_start(&name, 2)?, store.shelf(Some(branch)));
    let key = |entry: &ReflogEntry| {
        Key::of(format!(
            "{} {} {}",
            entry.id.as_ref().map_or("", ObjectId::as_str),
            entry.time,
            entry.message
        ))
    };
    let birth = start
        .first()
        .filter(|entry| BIRTHS.iter().any(|verb| entry.message.starts_with(verb)));
    let (born, first_move) = (birth.map(key), start.get(1).map(key));
    let mut lineage = Lineage {
        born,
        first_move,
        created_at: birth.and_then(|entry| entry.id.clone()),
        ..Lineage::default()
    };
    let label = shelf.label();
    let is_familiar = label.as_ref().is_some_and(|label| {
        label.born == born
            && label
                .first_move
                .is_none_or(|known| Some(known) == first_move)
    });
    if is_familiar && owner == Some(branch) {
        return Ok(lineage);
    }

    let log = repo.reflog(&name)?;
    let names: Vec<_> = former_names(&log).collect();
    for name in names.iter().filter(|name| **name != branch) {
        lineage
            .former_names
            .extend(repo.branch_tip(name)?.is_none().then(|| (*name).to_owned()));
    }
    if !writable {
        return Ok(lineage);
    }
    if let Some(label) =
        label.filter(|label| !is_familiar && label.born.is_some() && born.is_some())
    {
        // Two branches made in one second from one commit are born alike, and a pruned reflog changes the
        // first move. Only the old branch has been at the commit of its handoff.
        let never_here = |last: ObjectId| {
            !log.iter().any(|entry| entry.id.as_ref() == Some(&last))
                && head
                    .commit
                    .as_ref()
                    .is_some_and(|head| repo.is_ancestor(&last, head).is_ok_and(|found| !found))
        };
        if label.born != born
            || Found::latest_on(&shelf)?
                .and_then(|found| found.state?.head)
                .is_some_and(never_here)
        {
            lineage.retired = Some(shelf.retire()?);
        }
    }
    if !shelf.exists() && !names.is_empty() {
        let had_our_name = |label: &Label| {
            label
                .branch
                .as_deref()
                .is_some_and(|name| names.contains(&name))
        };
        let is_ours = |label: Label| {
            had_our_name(&label)
                && (label.born == born
                    || !label.retired && (label.born.is_none() || born.is_none()))
        };
        store
            .shelves()
            .iter()
            .find(|old| old.label().is_some_and(is_ours))
            .map(|old| old.move_to(&shelf))
            .transpose()?;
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
    let Some(parent) = previous
        .state
        .as_ref()
        .filter(|_| lineage.created_at.is_some())
    else {
        return Ok(0);
    };
    let tip = match &parent.branch {
        Some(branch)
            if lineage.retired.is_none()
                || workspace.repo.head()?.branch.as_ref() != Some(branch) =>
        {
            workspace.repo.branch_tip(branch)?
        }
        Some(_) => None,
        None => parent.head.clone(),
    };
    if tip != lineage.created_at {
        return Ok(0);
    }
    for kind in Kind::ALL {
        let open: Vec<_> = previous
            .document
            .of(*kind)
            .filter(|note| note.is_open())
            .cloned()
            .collect();
        document.add(&open, false, workspace.settings.language);
    }
    let copied = document.keys();
    state.anchors = parent
        .anchors
        .iter()
        .filter(|anchor| copied.contains(&anchor.note))
        .cloned()
        .collect();
    (state.taken, state.counters) = (parent.taken.clone(), parent.counters.clone());
    lineage.inherited = parent
        .branch
        .clone()
        .map(|branch| (branch, document.clone()));
    Ok(copied.len())
}

/// Records whose shelf this is, and which branch the work tree's file now holds.
pub fn label(
    workspace: &Workspace,
    shelf: &Shelf,
    state: &State,
    lineage: Option<&Lineage>,
) -> Result<()> {
    let held = shelf.label();
    let mut label = Label {
        branch: state.branch.clone(),
        ..held.clone().unwrap_or_default()
    };
    if let Some(lineage) = lineage {
        (label.born, label.first_move, label.retired) = (lineage.born, lineage.first_move, false);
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
        workspace.store.set_local(&crate::store::Local {
            branch: state.branch.clone(),
            ..local
        })?;
    }
    Ok(())
}
