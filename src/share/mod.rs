//! Moving a handoff: to a remote and back, from another branch, or into a commit.

pub mod commit;
pub mod merge;
mod parcel;
mod work_in;
mod work_out;

use std::time::Duration;

use anyhow::{Result, bail};

use crate::document::Document;
use crate::model::text::count;
use crate::model::{Kind, ObjectId, Problem, Received};
use crate::session::{Intent, Workspace, lint};
use merge::Tally;
use parcel::{Parcel, Remote};

/// Tries when others keep pushing first.
const ATTEMPTS: usize = 6;

pub struct Sent {
    pub place: String,
    /// What goes, a line each.
    pub contents: Vec<String>,
    /// What the remote's handoff had that ours lacked.
    pub merged: Option<Tally>,
    pub unchanged: bool,
}

pub struct Pulled {
    pub place: String,
    pub sender: Received,
    pub tally: Option<Tally>,
    pub work: Arrival,
}

pub enum Arrival {
    None,
    /// The parcel holds uncommitted work that was not asked for.
    Waiting,
    Applied {
        files: usize,
        fast_forwarded: bool,
    },
}

/// The last version shared with a remote: its commit on the first line, then its text.
fn shared_base(workspace: &Workspace, remote: &Remote<'_>) -> Result<Option<(ObjectId, Document)>> {
    let stored = workspace
        .store
        .shelf(Some(&remote.branch))
        .base(&remote.place())?
        .and_then(|bytes| String::from_utf8(bytes).ok());
    let parse = |stored: String| {
        stored.split_once('\n').and_then(|(id, text)| Some((ObjectId::parse(id)?, Document::parse(text))))
    };
    Ok(stored.and_then(parse))
}

fn remember_base(workspace: &Workspace, remote: &Remote<'_>, commit: &ObjectId, text: &str) -> Result<()> {
    workspace.store.shelf(Some(&remote.branch)).set_base(&remote.place(), format!("{commit}\n{text}").as_bytes())
}

/// Merges a parcel's handoff into ours. Returns `None` if we have it already.
fn take_in(workspace: &Workspace, remote: &Remote<'_>, parcel: &Parcel) -> Result<Option<Tally>> {
    let base = shared_base(workspace, remote)?;
    if base.as_ref().is_some_and(|(commit, _)| *commit == parcel.commit) {
        return Ok(None);
    }
    // If the ref was withdrawn and pushed anew, the old base would make our notes look closed.
    let base = base
        .filter(|(commit, _)| workspace.repo.is_ancestor(commit, &parcel.commit).unwrap_or(false))
        .map(|(_, base)| base);
    let (tally, _) = workspace
        .transact(Intent::Amend, |draft| merge::from_remote(draft, base.as_ref(), &parcel.document, &parcel.sender))?;
    remember_base(workspace, remote, &parcel.commit, parcel.document.text())?;
    Ok(Some(tally))
}

pub fn push(workspace: &Workspace, remote: Option<&str>, with_work: bool, dry_run: bool) -> Result<Sent> {
    let remote = Remote::choose(workspace, remote, None)?;
    let current = workspace.read(Intent::Read)?;
    lint::refuse_secrets(&workspace.path, current.document.text(), "pushed")?;
    let work = with_work.then(|| work_out::survey(workspace, &remote)).transpose()?.flatten();
    if !current.exists && work.is_none() {
        bail!(Problem::refusal("there is no handoff to push yet").hint("start one with `git handoff next \"…\"`"));
    }
    let counts = [(Kind::Next, "next step"), (Kind::Question, "open decision")]
        .map(|(kind, noun)| count(current.document.open(kind).count(), noun));
    let mut contents = vec![format!("the handoff of {} ({})", remote.branch, counts.join(", "))];
    contents.extend(work.iter().flat_map(work_out::Outgoing::describe));
    contents.extend((with_work && work.is_none()).then(|| "no work: nothing is uncommitted or unpushed".to_owned()));
    let mut sent = Sent { place: remote.place(), contents, merged: None, unchanged: false };
    if dry_run {
        return Ok(sent);
    }
    let packed = work.map(|work| work.pack(workspace)).transpose()?;
    let mut theirs = remote.fetch()?;
    for _ in 0..ATTEMPTS {
        if let Some(parcel) = &theirs {
            sent.merged = take_in(workspace, &remote, parcel)?.or(sent.merged);
        }
        let (_, ours) = workspace
            .transact(Intent::Edit, |draft| draft.require_store("push").map(|()| draft.note_uncommitted_work()))?;
        lint::refuse_secrets(&workspace.path, ours.document.text(), "pushed")?;
        // Work that someone sent stays on offer until this branch has moved past it.
        let head = ours.snapshot.head.commit.as_ref();
        let is_behind_us = |work: &parcel::Work| {
            head.is_some_and(|head| *head != work.base && workspace.repo.is_ancestor(&work.base, head).unwrap_or(false))
        };
        let kept =
            theirs.as_ref().and_then(|parcel| parcel.work.clone()).filter(|work| !with_work && !is_behind_us(work));
        let commit = remote.wrap(ours.document.text(), packed.as_ref().or(kept.as_ref()), theirs.as_ref())?;
        sent.unchanged = theirs.as_ref().is_some_and(|parcel| parcel.commit == commit);
        let Err(failure) = (if sent.unchanged { Ok(()) } else { remote.send(Some(&commit)) }) else {
            remember_base(workspace, &remote, &commit, ours.document.text())?;
            return Ok(sent);
        };
        let newer = remote.fetch()?;
        if newer.as_ref().map(|parcel| &parcel.commit) == theirs.as_ref().map(|parcel| &parcel.commit)
            && !failure.to_string().contains("cannot lock ref")
        {
            return Err(failure);
        }
        theirs = newer;
    }
    bail!(
        Problem::refusal(format!("others keep pushing to {}", sent.place)).hint("try again; your handoff is safe here")
    )
}

/// Withdraws the handoff. Returns where it was, and whether there was one.
pub fn withdraw(workspace: &Workspace, remote: Option<&str>, dry_run: bool) -> Result<(String, bool)> {
    let remote = Remote::choose(workspace, remote, None)?;
    let exists = remote.tip()?.is_some();
    if exists && !dry_run {
        remote.send(None)?;
    }
    Ok((remote.place(), exists))
}

/// Returns `None` if the remote has no handoff for this branch.
pub fn pull(
    workspace: &Workspace,
    remote: Option<&str>,
    with_work: bool,
    deadline: Option<Duration>,
) -> Result<Option<Pulled>> {
    let remote = Remote::choose(workspace, remote, deadline)?;
    let Some(parcel) = remote.fetch()? else { return Ok(None) };
    let work = match &parcel.work {
        Some(work) if with_work => {
            // A handoff that cannot be written must stop the pull before the tree is touched.
            workspace.read(Intent::Look)?;
            work_in::apply(workspace, work)?
        }
        Some(_) => Arrival::Waiting,
        None => Arrival::None,
    };
    let tally = take_in(workspace, &remote, &parcel)?;
    if tally.is_none() && with_work {
        workspace.read(Intent::Read)?;
    }
    Ok(Some(Pulled { place: remote.place(), sender: parcel.sender, tally, work }))
}
