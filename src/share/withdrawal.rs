//! Taking a handoff back from a remote, and keeping the clones that still have it from putting it there again.

use std::collections::HashSet;

use anyhow::{Result, bail};

use super::fetch_all;
use super::parcel::Parcel;
use super::push::{Occasion, PushOptions};
use super::remote::Remote;
use crate::document::Document;
use crate::model::text::count;
use crate::model::{Id, Note, ObjectId, Problem};
use crate::session::shared::Shared;
use crate::session::{Desk, Notice, Workspace};
use crate::store::Shelf;

/// What `withdraw` found.
pub struct Withdrawal {
    pub place: String,
    pub existed: bool,
}

/// What to do about notes that this clone has never seen.
#[derive(Clone, Copy, PartialEq)]
pub enum IfUnseen {
    Refuse,
    Delete,
}

/// Deletes a branch's handoff from the remote.
pub fn withdraw(
    desk: &Desk<'_>,
    options: &PushOptions<'_>,
    if_unseen: IfUnseen,
) -> Result<Withdrawal> {
    let chosen = Remote::choose(desk.clone(), options.remote, None)?;
    let mut withdrawal = Withdrawal {
        place: chosen.place(),
        existed: false,
    };
    for remote in chosen.own_places()? {
        let Some(tip) = remote.fetch_tip()? else {
            continue;
        };
        remote.refuse_a_real_branch(&tip)?;
        if if_unseen == IfUnseen::Refuse {
            refuse_unseen(&remote, &tip)?;
        }
        if options.occasion != Occasion::Trial {
            if let Some(rejection) = remote.delete(&tip)? {
                bail!(remote.explain(&rejection));
            }
            fetch_all::forget(&remote)?;
            desk.shelf().withhold(&remote.place())?;
        }
        withdrawal = Withdrawal {
            place: remote.place(),
            existed: true,
        };
    }
    Ok(withdrawal)
}

/// Returns an id for each note and passage. A note keeps its own when it is reworded.
fn parts(document: &Document) -> impl Iterator<Item = Id> + '_ {
    let passages = document.passages().map(|passage| passage.words);
    document.notes().flat_map(Note::ids).chain(passages)
}

fn refuse_unseen(remote: &Remote<'_>, tip: &ObjectId) -> Result<()> {
    const FORCE: &str = "to delete it all the same, add --force";
    let ours = remote.desk.read()?;
    let shelf = remote.desk.shelf();
    let shared = Shared::with(&shelf, &remote.place())?;
    if shared.as_ref().is_some_and(|shared| shared.parcel == *tip) {
        return Ok(());
    }
    let parcel = remote.open(tip.clone()).map_err(|error| {
        Problem::refusal(format!(
            "{error}, so it may have notes that this clone never saw"
        ))
        .hint(FORCE)
    })?;
    let mut seen: HashSet<_> = parts(&ours.document).collect();
    seen.extend(
        shelf
            .closures_with(&ours.state.closures)?
            .all()
            .iter()
            .map(|closure| closure.id),
    );
    if let Some(shared) = shared {
        seen.extend(parts(&Document::parse(shared.text)));
    }
    if let Some(fetched) = fetch_all::stored_parcel(remote)? {
        seen.extend(parts(&fetched.document));
    }
    let notes = parcel
        .document
        .notes()
        .filter(|note| note.ids().all(|id| !seen.contains(&id)));
    let passages = parcel
        .document
        .passages()
        .filter(|passage| !seen.contains(&passage.words));
    let unseen = notes.count() + passages.count();
    if unseen == 0 {
        return Ok(());
    }
    let Parcel { sender, .. } = parcel;
    bail!(
        Problem::refusal(format!(
            "the handoff on {} has {} that this clone never saw, last sent by {}, so it was not deleted",
            remote.place(),
            count(unseen, "note"),
            sender.author
        ))
        .hint(format!(
            "to read it first: git handoff pull --all, then git handoff show {}",
            shell_words::quote(&remote.branch())
        ))
        .hint(FORCE)
    )
}

/// To be called on finding no handoff at a place. Tells whether that is news: this clone had shared one there.
pub fn record_absence(shelf: &Shelf, place: &str) -> Result<bool> {
    let is_news = !shelf.is_withheld_from(place) && Shared::with(shelf, place)?.is_some();
    if is_news {
        shelf.withhold(place)?;
    }
    Ok(is_news)
}

/// Says that a handoff is gone from a place.
pub fn describe_absence(place: &str) -> String {
    format!("the handoff on {place} is gone: someone withdrew it")
}

/// As `record_absence`, and tells the user.
pub fn report_absence(workspace: &Workspace, shelf: &Shelf, place: &str) -> Result<()> {
    if record_absence(shelf, place)? {
        workspace.notify(Notice::Other(format!(
            "{}; your copy stays here until you push it by hand",
            describe_absence(place)
        )));
    }
    Ok(())
}

/// To be called when a handoff was withdrawn and pushed anew. If that took words away which the merge has left in
/// ours, sync must not bring them back.
pub fn follow_replacement(
    remote: &Remote<'_>,
    old: &Document,
    new: &Document,
    ours: &Document,
) -> Result<()> {
    let wordings = |document: &Document| -> HashSet<Id> {
        let passages = document.passages().map(|passage| passage.words);
        document
            .notes()
            .map(Note::wording)
            .chain(passages)
            .collect()
    };
    let (old, new) = (wordings(old), wordings(new));
    let returning = wordings(ours)
        .into_iter()
        .filter(|words| old.contains(words) && !new.contains(words))
        .count();
    let shelf = remote.desk.shelf();
    if returning > 0 && !shelf.is_withheld_from(&remote.place()) {
        shelf.withhold(&remote.place())?;
        remote.desk.workspace.notify(Notice::Other(format!(
            "the handoff on {} was withdrawn and sent anew without {} that your copy has; yours stays here until you push it by hand",
            remote.place(),
            count(returning, "note")
        )));
    }
    Ok(())
}

/// Stops the push that is the first to find its place withdrawn, so that nobody undoes that unawares.
pub fn refusal(place: &str) -> Problem {
    Problem::refusal(format!("the handoff on {place} was withdrawn since this clone last shared it, so nothing was pushed"))
        .hint("ask why; it may have held a secret, which `git handoff drop --purge` takes out of your copy")
        .hint("to send your copy all the same, run `git handoff push`")
}
