//! `push`, `pull` and `merge`

use anyhow::{Result, bail};

use super::out;
use super::outcome::Outcome;
use super::values::{verify_unless, words};
use crate::handoffs::sources::{self, Wanted};
use crate::model::text::count;
use crate::model::text::some_of;
use crate::render::MOMENT;
use crate::session::Target;
use crate::share::options::{Occasion, PushOptions};
use crate::share::pull::{self, Arrival};
use crate::share::pull_request::{self, Posted};
use crate::share::withdrawal::{self, IfUnseen, Withdrawal};
use crate::share::{self, fetch_all, other_branch, push};
use crate::team::news;
use crate::workspace::Workspace;

/// The arguments of `push`.
#[derive(clap::Args)]
pub struct Push {
    /// [default: where `git push` goes]
    remote: Option<String>,
    /// Send the uncommitted changes too, and the unpushed commits under them
    #[arg(long)]
    work: bool,
    /// Send this branch's handoff, without checking it out
    #[arg(long, value_name = "B", conflicts_with = "work", value_parser = words())]
    branch: Option<String>,
    /// Carry every handoff that was shared elsewhere to this remote, as when a project moves
    #[arg(long, requires = "remote", conflicts_with_all = ["work", "branch", "delete"])]
    all: bool,
    /// Keep it as one comment on the branch's open pull request too
    #[arg(long, conflicts_with_all = ["all", "delete"])]
    pr: bool,
    /// Send nothing, and print the text that would go
    #[arg(long)]
    dry_run: bool,
    /// Withdraw the handoff from the remote
    #[arg(long, conflicts_with = "work")]
    delete: bool,
    /// Withdraw it even if it has notes that this clone never saw
    #[arg(long, requires = "delete")]
    force: bool,
    /// Skip the project's pre-push hook, which runs only when work is sent
    #[arg(long)]
    no_verify: bool,
}

/// The arguments of `pull`.
#[derive(clap::Args)]
pub struct Pull {
    /// [default: where `git push` goes]
    remote: Option<String>,
    /// Apply the sender's uncommitted changes too; the tree must be clean
    #[arg(long)]
    work: bool,
    /// Fetch every branch's handoff, for `list`, `why` and `search`
    #[arg(long, conflicts_with = "work")]
    all: bool,
}

/// The arguments of `merge`.
#[derive(clap::Args)]
pub struct Merge {
    /// The branch, which may be deleted already
    branch: String,
}

/// Sends this branch's handoff to a remote.
pub fn push(workspace: &Workspace, args: &Push) -> Result<Outcome> {
    let occasion = if args.dry_run {
        Occasion::Trial
    } else {
        Occasion::Asked
    };
    if let Some(remote) = args.remote.as_deref().filter(|_| args.all) {
        return push_all(workspace, remote, occasion);
    }
    let target = Target::of(workspace, args.branch.as_deref())?;
    let remote = args
        .remote
        .clone()
        .map_or_else(|| where_it_came_from(&target), |remote| Ok(Some(remote)))?;
    let options = PushOptions {
        remote: remote.as_deref(),
        deadline: None,
        with_work: args.work,
        verify: verify_unless(args.no_verify),
        occasion,
    };
    if args.pr {
        return send_and_post(&target, &options);
    }
    if !args.delete {
        send(&target, &options)?;
        return Ok(Outcome::Fine);
    }
    let if_unseen = if args.force {
        IfUnseen::Delete
    } else {
        IfUnseen::Refuse
    };
    let Withdrawal { place, existed } = withdrawal::withdraw(&target, &options, if_unseen)?;
    if !existed {
        out::line(format!("There is no handoff on {place}."))?;
    } else if args.dry_run {
        out::line(format!("Would withdraw the handoff from {place}."))?;
    } else {
        out::line(format!("Withdrew the handoff from {place}."))?;
        out::tell(
            "a host may still serve it; if it held a secret, rotate that, then erase it here with `git handoff drop --purge`",
        );
    }
    if !args.dry_run && pull_request::withdraw(&target, &options)? {
        out::line("Deleted its comment on the pull request.")?;
    }
    Ok(Outcome::Fine)
}

/// An answer goes back to where its question came from.
fn where_it_came_from(target: &Target<'_>) -> Result<Option<String>> {
    match target.workspace.repo.branch_tip(&target.branch)? {
        Some(_) => Ok(None),
        None => other_branch::remote_holding(target),
    }
}

/// Sends a handoff after a note was added to it with `--push`.
pub fn send_note(workspace: &Workspace, branch: Option<&str>) -> Result<()> {
    let sent = Target::of(workspace, branch).and_then(|target| {
        let remote = where_it_came_from(&target)?;
        let options = PushOptions {
            remote: remote.as_deref(),
            deadline: None,
            with_work: false,
            verify: verify_unless(false),
            occasion: Occasion::Asked,
        };
        send(&target, &options)
    });
    if sent.is_err() {
        let branch = branch.map(|branch| format!(" --branch {}", shell_words::quote(branch)));
        out::tell(format!(
            "the note is saved; to send it later: git handoff push{}",
            branch.unwrap_or_default()
        ));
    }
    sent
}

fn push_all(workspace: &Workspace, remote: &str, occasion: Occasion) -> Result<Outcome> {
    let carried = out::progress("Sending", || {
        let _lock = workspace.store.lock_for_transport()?;
        share::carry::carry(workspace, remote, occasion)
    })?;
    let verb = if occasion == Occasion::Trial {
        "Would send"
    } else {
        "Sent"
    };
    let mut line = format!(
        "{verb} {} to {}",
        count(carried.sent.len(), "handoff"),
        carried.remote
    );
    if !carried.sent.is_empty() {
        line.push_str(&format!(": {}", some_of(&carried.sent, 5)));
    }
    if carried.already_there > 0 {
        line.push_str(&format!("; it had {} already", carried.already_there));
    }
    if !carried.lfs_files.is_empty() {
        line.push_str(&format!(
            ". It has {} of their work",
            count(carried.lfs_files.len(), "LFS file")
        ));
    }
    if carried.refusal.is_none() || !carried.sent.is_empty() {
        out::line(format!("{line}."))?;
    }
    if !carried.notes_only.is_empty() {
        out::tell(format!(
            "{}: the notes go without their history and work, which this clone lacks",
            some_of(&carried.notes_only, 5)
        ));
    }
    if !carried.lacking_files.is_empty() {
        out::tell(format!(
            "{}: some LFS files of the work could not be had; run this again in the clone that sent it",
            some_of(&carried.lacking_files, 5)
        ));
    }
    for left in &carried.left {
        out::tell(format!("not sent: {left}"));
    }
    carried
        .refusal
        .map_or(Ok(Outcome::Fine), |problem| bail!(problem))
}

fn send_and_post(target: &Target<'_>, options: &PushOptions<'_>) -> Result<Outcome> {
    send_the_ref(target, options)?;
    if options.occasion == Occasion::Trial {
        out::line(format!(
            "\nThe comment would read:\n\n{}",
            pull_request::preview(target, options)?
        ))?;
    } else {
        say_posted(out::progress("Posting", || {
            pull_request::post(target, options)
        })?)?;
    }
    Ok(Outcome::Fine)
}

fn say_posted(posted: Posted) -> Result<()> {
    out::line(match posted {
        Posted::Added(url) => format!("Added the comment {url}"),
        Posted::Edited(url) => format!("Updated the comment {url}"),
        Posted::Unchanged(url) => format!("The comment is up to date: {url}"),
    })
}

/// Pushes, edits any comment that this clone has posted, and says what went.
pub fn send(target: &Target<'_>, options: &PushOptions<'_>) -> Result<()> {
    send_the_ref(target, options)?;
    if options.occasion == Occasion::Trial {
        return Ok(());
    }
    match out::progress("Posting", || pull_request::follow(target, options)) {
        Ok(posted) => posted.map_or(Ok(()), say_posted),
        Err(error) => {
            out::warn(format!(
                "the comment on the pull request was not updated: {error}"
            ));
            out::hints(&error);
            Ok(())
        }
    }
}

fn send_the_ref(target: &Target<'_>, options: &PushOptions<'_>) -> Result<()> {
    let sent = out::progress("Sending", || push::push(target, options))?;
    if let Some(tally) = sent.merged {
        out::tell(format!("merged the remote's handoff first: {tally}"));
    }
    if sent.unchanged {
        out::line(format!("{} is up to date.", sent.place))?;
    } else {
        let verb = if options.occasion == Occasion::Trial {
            "Would send"
        } else {
            "Sent"
        };
        out::line(format!(
            "{verb} to {}:\n  {}",
            sent.place,
            sent.contents.join("\n  ")
        ))?;
    }
    if let Some(text) = sent.text {
        out::line(format!("\n{}", text.trim_end()))?;
    }
    Ok(())
}

/// Takes in this branch's handoff from a remote.
pub fn pull(workspace: &Workspace, args: &Pull) -> Result<Outcome> {
    if args.all {
        return pull_all(workspace, args.remote.as_deref());
    }
    let options = pull::PullOptions {
        remote: args.remote.as_deref(),
        with_work: args.work,
        is_automatic: false,
    };
    let pulled = match out::progress("Fetching", || pull::pull(workspace, &options))? {
        pull::PullResult::Pulled(pulled) => pulled,
        pull::PullResult::Nothing(problem) => bail!(problem),
    };
    let outcome = pulled
        .tally
        .map_or("nothing new".to_owned(), |tally| tally.to_string());
    out::wrapped(format!(
        "From {}, sent by {} on {}: {outcome}.",
        pulled.place,
        pulled.sender.author,
        pulled.sender.at.format(MOMENT)
    ))?;
    match pulled.work {
        Arrival::None if args.work => out::line("It came with no uncommitted work.")?,
        Arrival::None => {}
        Arrival::Waiting => {
            out::line("It comes with uncommitted work; `git handoff pull --work` applies it.")?
        }
        Arrival::Applied(applied) => {
            let verb = if applied.fast_forwarded {
                "Fast-forwarded the branch and applied"
            } else {
                "Applied"
            };
            out::line(format!(
                "{verb} {}.",
                count(applied.files, "uncommitted file")
            ))?;
        }
    }
    Ok(Outcome::Fine)
}

fn pull_all(workspace: &Workspace, remote: Option<&str>) -> Result<Outcome> {
    let survey = out::progress("Fetching", || {
        let _lock = workspace.store.lock_for_transport()?;
        fetch_all::fetch(workspace, remote, None)
    })?;
    out::wrapped(format!("{}.", survey.describe()))?;
    if workspace.repo.head()?.branch.is_some()
        && let Some(tally) = survey.merge_into(Target::of(workspace, None)?)?
    {
        out::wrapped(format!("Merged this branch's: {tally}."))?;
    }
    if !survey.tips.is_empty() && (!survey.changed.is_empty() || workspace.settings.auto_sync) {
        let branches = sources::branches(workspace, Wanted::Live)?;
        let news = news::after_a_pull(workspace, &workspace.load()?, &branches)?;
        out::row("For you", &Vec::from_iter(news.into_iter().map(Into::into)))?;
    }
    Ok(Outcome::Fine)
}

/// Brings another branch's notes into this handoff.
pub fn merge(workspace: &Workspace, args: &Merge) -> Result<Outcome> {
    let tally = share::merge::from_branch(workspace, &args.branch)?;
    out::wrapped(format!("Merged the handoff of {}: {tally}.", args.branch))?;
    Ok(Outcome::Fine)
}
