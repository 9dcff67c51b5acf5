//! `push`: sends a branch's handoff, with or without its uncommitted work, or withdraws it.

use std::collections::HashSet;

use anyhow::{Result, bail};

use super::merge::Tally;
use super::namesake::Occupant;
use super::options::{Occasion, PushOptions};
use super::pushed::{self, HandoffCommit, SentWork};
use super::refusal;
use super::remote::Remote;
use super::renamed::{self, Former};
use super::work::large_files;
use super::work::send::{self, OutgoingWork};
use super::{audience, branch_record, sync, withdrawal};
use crate::document::Document;
use crate::git::Verify;
use crate::handoffs::{Handoff, vanished};
use crate::model::text::{count, counts, one_line, some_of};
use crate::model::{Kind, ObjectId, Problem};
use crate::outgoing::Outgoing;
use crate::secrets;
use crate::session::{Target, lint};
use crate::store::Loss;
use crate::workspace::{Notice, Workspace};

/// Tries when others keep pushing first.
const ATTEMPTS: usize = 6;

/// What a push did, or would do.
pub struct Sent {
    pub place: String,
    /// What goes, a line each.
    pub contents: Vec<String>,
    /// What the remote's handoff had that ours lacked.
    pub merged: Option<Tally>,
    pub unchanged: bool,
    /// The handoff that a trial would send.
    pub text: Option<String>,
}

/// What the remote has before the push.
struct RemoteState {
    /// A dry run goes on without it.
    was_reached: bool,
    pushed: Option<HandoffCommit>,
    /// The commits of its branches and tags, for each push URL. Only work needs them.
    published: Vec<Vec<ObjectId>>,
}

/// Pushes a branch's handoff.
pub fn push(target: &Target<'_>, options: &PushOptions<'_>) -> Result<Sent> {
    let workspace = target.workspace;
    let remote = Remote::choose(target.clone(), options.remote, options.deadline)?;
    let current = target.read()?;
    if !current.exists && !target.is_the_file() {
        bail!(
            Problem::refusal(format!(
                "this clone has no handoff or answer of its own for {}",
                one_line(&target.branch, 60)
            ))
            .hint("`git handoff list` shows the branches that have a handoff")
        );
    }
    refuse_a_rewrite(target, &current, options.occasion)?;
    let theirs = ask_remote(workspace, &remote, options)?;
    let mut former = None;
    if theirs.was_reached && theirs.pushed.is_none() {
        former = find_former(&remote, options.occasion)?;
    }
    let occupant = match &former {
        Some(former) => Occupant::Ours(Box::new(former.remote.open(former.tip.clone())?)),
        None => Occupant::of(&remote, theirs.pushed, &current)?,
    };
    if theirs.was_reached && !matches!(occupant, Occupant::Merged(_)) {
        withdrawal::guard(&remote, occupant.ours(), options.occasion)?;
    }
    refuse_new_secrets(workspace, current.document.text(), occupant.ours())?;
    let outgoing_work = if options.with_work {
        let pushed = occupant.ours().map(|pushed| &pushed.commit);
        send::load(workspace, &theirs.published, pushed)?
    } else {
        None
    };
    if !current.exists && outgoing_work.is_none() {
        bail!(
            Problem::refusal("there is no handoff to push yet")
                .hint("start one with `git handoff next \"…\"`")
        );
    }

    let mut contents = vec![describe_handoff(&remote, &current.document)];
    match &outgoing_work {
        Some(outgoing_work) => contents.extend(outgoing_work.description.iter().cloned()),
        None if options.with_work => {
            contents.push("no work: nothing is uncommitted or unpushed".to_owned())
        }
        None => {}
    }
    if let Some(owner) = occupant
        .ours()
        .and_then(|pushed| owner_of_foreign_work(workspace, pushed))
    {
        match outgoing_work {
            Some(_) => contents.push(format!(
                "in place of the uncommitted work that {owner} had sent"
            )),
            None if options.with_work => {
                contents.push(format!("{owner}'s uncommitted work stays there"))
            }
            None => {}
        }
    }
    if let Occupant::Merged(pushed) = &occupant {
        contents.push(format!(
            "the handoff of the merged branch of this name moves to {}",
            remote.aside(&pushed.commit)
        ));
    }
    let mut sent = Sent {
        place: remote.place(),
        contents,
        merged: None,
        unchanged: false,
        text: None,
    };
    if options.occasion == Occasion::Trial {
        let ours = sync::preview(&remote, occupant.ours())?;
        let audience = audience::of(&remote, &ours, options.occasion, occupant.ours())?
            .with_work(outgoing_work.is_some());
        let outgoing = Outgoing::of(workspace, &ours, &audience)?;
        outgoing.say_what_stayed(workspace);
        sent.contents[0] = describe_handoff(&remote, outgoing.document());
        sent.text = Some(outgoing.text().to_owned());
        return Ok(sent);
    }
    let abandoned = match former {
        Some(_) => Vec::new(),
        None => renamed::abandoned(&remote)?,
    };
    for place in &abandoned {
        sent.merged = place.take_in()?.or(sent.merged.take());
    }
    deliver(
        workspace,
        &remote,
        options,
        occupant,
        former.as_ref(),
        outgoing_work.as_ref(),
        &mut sent,
    )?;
    for place in former.iter().chain(&abandoned) {
        if place.leave()? {
            sent.contents
                .push(format!("in place of {}", place.remote.reference));
        }
    }
    if remote.host.is_a_mirror() && options.occasion == Occasion::Asked {
        workspace.notify(Notice::Other(format!(
            "{} is a mirror, so the next `git push` deletes the handoff there; push it again after that",
            remote.host.shown_name()
        )));
    }
    target.dir().share_again()?;
    Ok(sent)
}

fn describe_handoff(remote: &Remote<'_>, document: &Document) -> String {
    let open = |kind| document.open(kind).count();
    let counts = counts([
        (open(Kind::Next), "next step"),
        (open(Kind::Question), "open decision"),
    ]);
    if counts.is_empty() {
        return format!("the handoff of {}", remote.target.branch);
    }
    format!(
        "the handoff of {} ({})",
        remote.target.branch,
        counts.join(", ")
    )
}

/// Returns who sent a handoff commit's work, if that was someone else.
fn owner_of_foreign_work(workspace: &Workspace, pushed: &HandoffCommit) -> Option<String> {
    let owner = pushed
        .work
        .as_ref()?
        .author
        .as_ref()
        .unwrap_or(&pushed.sender.author);
    let owner = one_line(owner, 60);
    (Some(&owner)
        != workspace
            .project()
            .user_name()
            .map(|name| one_line(&name, 60))
            .as_ref())
    .then_some(owner)
}

/// Stops a push that would close, for everyone, notes that a rewrite of the file lost.
fn refuse_a_rewrite(target: &Target<'_>, current: &Handoff, occasion: Occasion) -> Result<()> {
    let workspace = target.workspace;
    let dir = target.dir();
    let Some(loss) = vanished::outstanding(&dir, &current.document, &current.state)? else {
        return Ok(());
    };
    match occasion {
        Occasion::Trial if loss.was_warned_of => return Ok(()),
        Occasion::Asked if loss.was_warned_of => {
            target.amend(|draft| {
                draft.close_lost(loss.notes.iter().flat_map(|note| note.ids.clone()));
                Ok(())
            })?;
            return dir.set_loss(None);
        }
        Occasion::Asked => dir.set_loss(Some(&Loss {
            was_warned_of: true,
            ..loss.clone()
        }))?,
        Occasion::Trial | Occasion::Automatic => {}
    }
    workspace.withdraw_notices(|notice| matches!(notice, Notice::Vanished { .. }));
    let names: Vec<_> = loss
        .notes
        .iter()
        .map(|note| format!("\"{}\"", note.excerpt))
        .collect();
    let to_confirm = if occasion == Occasion::Asked {
        "run this again"
    } else if loss.was_warned_of {
        "run `git handoff push`"
    } else {
        "`git handoff push` asks once more"
    };
    bail!(
        Problem::refusal(format!(
            "{} vanished when {} was rewritten, so nothing was pushed: {}",
            count(names.len(), "open note"),
            workspace.path,
            some_of(&names, 5)
        ))
        .hint(format!(
            "to undo the rewrite: git handoff restore {}",
            loss.draft
        ))
        .hint(format!("if you meant it, {to_confirm}"))
    )
}

fn ask_remote(
    workspace: &Workspace,
    remote: &Remote<'_>,
    options: &PushOptions<'_>,
) -> Result<RemoteState> {
    let tip = match remote.fetch_tip() {
        Ok(tip) => tip,
        Err(error) if options.occasion == Occasion::Trial => {
            workspace.notify(Notice::Other(format!("{error}; going by the last fetch")));
            return Ok(RemoteState {
                was_reached: false,
                pushed: None,
                published: vec![remote.tracked_commits()?],
            });
        }
        Err(error) => return Err(error),
    };
    let pushed = tip.map(|tip| remote.open(tip)).transpose()?;
    let published = if options.with_work {
        remote.published_commits()?
    } else {
        Vec::new()
    };
    Ok(RemoteState {
        was_reached: true,
        pushed,
        published,
    })
}

/// Looks under the branch's former names.
fn find_former<'a>(remote: &Remote<'a>, occasion: Occasion) -> Result<Option<Former<'a>>> {
    let former = renamed::still_shared(remote)?.into_iter().next();
    // A rename must not undo a withdrawal.
    if former.is_none()
        && !remote.was_used()?
        && occasion != Occasion::Trial
        && let Some(place) = renamed::used_places(remote)?.first()
    {
        sync::report_withdrawal(
            remote.target.workspace,
            &remote.target.dir(),
            &place.host,
            &place.reference,
        )?;
    }
    Ok(former)
}

/// Refuses a secret in the handoff, unless the remote's handoff has it already.
fn refuse_new_secrets(
    workspace: &Workspace,
    handoff: &str,
    theirs: Option<&HandoffCommit>,
) -> Result<()> {
    let their_text = theirs.map_or("", |pushed| pushed.document.text());
    let known: HashSet<_> = secrets::find(their_text)
        .into_iter()
        .map(|secret| secret.value)
        .collect();
    match secrets::find(handoff)
        .iter()
        .find(|secret| !known.contains(&secret.value))
    {
        Some(secret) => bail!(lint::secret_refusal(&workspace.path, secret, "pushed")),
        None => Ok(()),
    }
}

/// Merges what the remote has and pushes the result, again if someone else pushed in between.
fn deliver(
    workspace: &Workspace,
    remote: &Remote<'_>,
    options: &PushOptions<'_>,
    mut occupant: Occupant,
    mut former: Option<&Former<'_>>,
    outgoing_work: Option<&OutgoingWork>,
    sent: &mut Sent,
) -> Result<()> {
    // A pre-push hook checks, and may rewrite, the project's code. Notes alone send none.
    let verify = outgoing_work.map_or(Verify::SkipHooks, |_| options.verify);
    for attempt in 1..=ATTEMPTS {
        let theirs = match occupant {
            Occupant::Nobody => None,
            Occupant::Ours(pushed) => Some(*pushed),
            Occupant::Merged(pushed) => {
                remote.set_aside(&pushed.commit)?;
                None
            }
        };
        if let Some(pushed) = &theirs {
            let place = former.map_or(remote, |former| &former.remote);
            sent.merged = sync::take_in(place, pushed)?.or(sent.merged.take());
        }
        sync::take_in_guest(remote)?;
        let ours = refresh_for_sending(&remote.target)?;
        let audience = audience::of(remote, &ours, options.occasion, theirs.as_ref())?
            .with_work(outgoing_work.is_some());
        let outgoing = Outgoing::of(workspace, &ours, &audience)?;
        outgoing.say_what_stayed(workspace);
        let text = outgoing.text();
        refuse_new_secrets(workspace, text, theirs.as_ref())?;
        sent.contents[0] = describe_handoff(remote, outgoing.document());
        let work = match (outgoing_work, &theirs) {
            (Some(outgoing_work), _) => Some(&outgoing_work.work),
            // From a clean tree, `--work` takes back the user's own work, and nobody else's.
            (None, Some(pushed))
                if options.with_work && owner_of_foreign_work(workspace, pushed).is_none() =>
            {
                None
            }
            (None, _) => work_still_on_offer(&remote.target, theirs.as_ref())?,
        };
        let their_record = theirs.as_ref().and_then(|pushed| pushed.record.as_ref());
        let record = branch_record::of(remote, outgoing.state(), &audience, their_record)?;
        let commit = pushed::wrap(
            workspace,
            &remote.target.branch,
            text,
            &record,
            work,
            theirs.as_ref(),
        )?;
        let previous = theirs
            .map(|pushed| pushed.commit)
            .filter(|_| former.take().is_none());
        if previous.as_ref() == Some(&commit) {
            sent.unchanged = true;
            return sync::remember(remote, &commit, text);
        }

        large_files::upload(
            &workspace.repo,
            &remote.host.name,
            outgoing_work.map_or(&[], |outgoing_work| &outgoing_work.lfs_objects),
        )?;
        let Some(rejection) = remote.send(&commit, verify)? else {
            if previous.is_none() {
                remote.require_visible(&commit)?;
            }
            return sync::remember(remote, &commit, text);
        };
        let tip = remote.fetch_tip()?;
        let was_outrun = tip != previous && tip.as_ref() != Some(&commit)
            || attempt < ATTEMPTS && refusal::may_be_a_race(&rejection, &remote.reference);
        if rejection.hook.is_some() || !was_outrun {
            bail!(remote.explain(&rejection));
        }
        let pushed = tip.map(|tip| remote.open(tip)).transpose()?;
        occupant = Occupant::of(remote, pushed, &ours)?;
        withdrawal::guard(remote, occupant.ours(), options.occasion)?;
    }
    bail!(
        Problem::refusal(format!("others keep pushing to {}", sent.place))
            .hint("try again; your handoff is safe here")
    )
}

/// Refreshes the handoff, and records in it the uncommitted work of this moment.
fn refresh_for_sending(target: &Target<'_>) -> Result<Handoff> {
    let changed = target.edit(|draft| {
        draft.require_store("push")?;
        draft.record_uncommitted_work();
        Ok(())
    })?;
    Ok(changed.handoff)
}

/// Work that someone sent stays on the remote until this branch has moved past it.
fn work_still_on_offer<'a>(
    target: &Target<'_>,
    theirs: Option<&'a HandoffCommit>,
) -> Result<Option<&'a SentWork>> {
    let Some(work) = theirs.and_then(|pushed| pushed.work.as_ref()) else {
        return Ok(None);
    };
    let has_moved_past = match target.workspace.repo.branch_tip(&target.branch)? {
        Some(head) => head != work.base && target.workspace.repo.is_ancestor(&work.base, &head)?,
        None => false,
    };
    Ok(if has_moved_past { None } else { Some(work) })
}
