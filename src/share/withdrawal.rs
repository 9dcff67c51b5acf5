//! Taking a handoff back from a remote, and keeping the clones that still have it from putting it there again.

use std::collections::HashSet;

use anyhow::{Result, bail};

use super::options::{Occasion, PushOptions};
use super::pushed::HandoffCommit;
use super::remote::Remote;
use super::renamed;
use super::{fetch_all, sync};
use crate::document::Document;
use crate::handoffs::shared::Shared;
use crate::model::text::count;
use crate::model::{Id, Note, ObjectId, Problem};
use crate::session::Target;
use crate::store::Withheld;
use crate::workspace::Notice;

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
    target: &Target<'_>,
    options: &PushOptions<'_>,
    if_unseen: IfUnseen,
) -> Result<Withdrawal> {
    let chosen = Remote::choose(target.clone(), options.remote, None)?;
    let mut withdrawal = Withdrawal {
        place: chosen.place(),
        existed: false,
    };
    let former = renamed::still_shared(&chosen)?
        .into_iter()
        .map(|former| former.remote);
    let mut places = Vec::from_iter(former);
    if let Some(tip) = chosen.fetch_tip()? {
        chosen.refuse_a_real_branch(&tip)?;
        if if_unseen == IfUnseen::Refuse {
            refuse_unseen(&chosen, &tip)?;
        }
        let earlier = renamed::earlier_versions(&chosen, &tip)?;
        places.retain(|place| {
            earlier
                .iter()
                .all(|other| other.reference != place.reference)
        });
        places.extend(earlier);
    }
    for remote in places.into_iter().chain(chosen.own_places()?) {
        let Some(tip) = remote.fetch_tip()? else {
            continue;
        };
        remote.refuse_a_real_branch(&tip)?;
        let is_known = |shared: &Shared| {
            remote
                .target
                .workspace
                .repo
                .is_ancestor(&tip, &shared.pushed)
                .unwrap_or(false)
        };
        if if_unseen == IfUnseen::Refuse && !Shared::all(&target.dir()).iter().any(is_known) {
            refuse_unseen(&remote, &tip)?;
        }
        if options.occasion != Occasion::Trial {
            if let Some(rejection) = remote.delete(&tip)? {
                bail!(remote.explain(&rejection));
            }
            fetch_all::forget(&remote)?;
            target.dir().withhold(Withheld::Knowingly)?;
        }
        withdrawal.place = match withdrawal.existed {
            true => format!("{} and {}", withdrawal.place, remote.place()),
            false => remote.place(),
        };
        withdrawal.existed = true;
    }
    Ok(withdrawal)
}

/// Returns an id for the words of each note and passage.
fn wordings(document: &Document) -> impl Iterator<Item = Id> + '_ {
    let passages = document.passages().map(|passage| passage.words);
    document.notes().map(Note::wording).chain(passages)
}

fn refuse_unseen(remote: &Remote<'_>, tip: &ObjectId) -> Result<()> {
    const FORCE: &str = "to delete it all the same, add --force";
    let ours = remote.target.read()?;
    let dir = remote.target.dir();
    let shared = Shared::with(&dir, &remote.place())?;
    if shared.as_ref().is_some_and(|shared| shared.pushed == *tip) {
        return Ok(());
    }
    let pushed = remote.open(tip.clone()).map_err(|error| {
        Problem::refusal(format!(
            "{error}, so it may have notes that this clone never saw"
        ))
        .hint(FORCE)
    })?;
    let mut seen: HashSet<_> = wordings(&ours.document).collect();
    let closed = dir.closings_with(&ours.state.closings)?;
    seen.extend(
        pushed
            .document
            .notes()
            .filter(|note| note.is_closed_in(&closed))
            .map(Note::wording),
    );
    if let Some(shared) = shared {
        seen.extend(wordings(&Document::parse(shared.text)));
    }
    if let Some(fetched) = fetch_all::stored_pushed(remote)? {
        seen.extend(wordings(&fetched.document));
    }
    let unseen = wordings(&pushed.document)
        .filter(|words| !seen.contains(words))
        .count();
    if unseen == 0 {
        return Ok(());
    }
    let HandoffCommit { sender, .. } = pushed;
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

/// Stops a push that would undo a withdrawal: sync always, and a push by hand once. `theirs` is what the remote has.
pub fn guard(
    remote: &Remote<'_>,
    theirs: Option<&HandoffCommit>,
    occasion: Occasion,
) -> Result<()> {
    let dir = remote.target.dir();
    let withheld = match dir.withheld() {
        Some(withheld) => withheld,
        None if sync::was_withdrawn(remote, theirs)? => Withheld::Unawares,
        None if theirs.is_none() && occasion == Occasion::Automatic => {
            return refuse_a_move(remote);
        }
        None => return Ok(()),
    };
    let cause = format!(
        "the handoff on {} was withdrawn since this clone last shared it",
        remote.place()
    );
    match (occasion, withheld) {
        (Occasion::Asked | Occasion::Trial, Withheld::Knowingly) => return Ok(()),
        (Occasion::Trial, Withheld::Unawares) => {
            remote
                .target
                .workspace
                .notify(Notice::Other(format!("{cause}, so a push will stop once")));
            return Ok(());
        }
        (Occasion::Asked, Withheld::Unawares) => dir.withhold(Withheld::Knowingly)?,
        (Occasion::Automatic, _) => dir.withhold(withheld)?,
    }
    bail!(
        Problem::refusal(format!("{cause}, so nothing was pushed"))
            .hint(sync::ADVICE)
            .hint("to send your copy all the same, run `git handoff push`")
    )
}

/// Another address may be a new host, or the old one after a withdrawal. Only a person can tell.
fn refuse_a_move(remote: &Remote<'_>) -> Result<()> {
    let store = &remote.target.workspace.store;
    if remote.host.is_new_to(store, &remote.reference)
        && Shared::with(&remote.target.dir(), &remote.place())?.is_some()
    {
        let name = remote.host.shown_name();
        bail!(
            Problem::refusal(format!(
                "{name} has a new address that lacks this handoff, so nothing was pushed"
            ))
            .hint(format!(
                "if the project has moved: git handoff push --all {}",
                shell_words::quote(&name)
            ))
        );
    }
    Ok(())
}
