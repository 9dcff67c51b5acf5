//! `push`, `pull` and `merge`

use anyhow::{Result, bail};

use super::{Outcome, out};
use crate::model::Problem;
use crate::model::text::count;
use crate::render::MOMENT;
use crate::session::Workspace;
use crate::share::{self, Arrival};

#[derive(clap::Args)]
pub struct Push {
    /// [default: the branch's remote, or origin]
    remote: Option<String>,
    /// Send the uncommitted changes too, and the unpushed commits under them
    #[arg(long)]
    work: bool,
    /// Only say what would be sent
    #[arg(long)]
    dry_run: bool,
    /// Withdraw the handoff from the remote
    #[arg(long, conflicts_with = "work")]
    delete: bool,
}

#[derive(clap::Args)]
pub struct Pull {
    /// [default: the branch's remote, or origin]
    remote: Option<String>,
    /// Apply the sender's uncommitted changes too; the tree must be clean
    #[arg(long)]
    work: bool,
}

#[derive(clap::Args)]
pub struct Merge {
    /// The branch, which may be deleted already
    branch: String,
}

pub fn push(workspace: &Workspace, args: &Push) -> Result<Outcome> {
    if !args.delete {
        return send(workspace, args.remote.as_deref(), args.work, args.dry_run);
    }
    out::line(match share::withdraw(workspace, args.remote.as_deref(), args.dry_run)? {
        (place, false) => format!("There is no handoff on {place}."),
        (place, true) if args.dry_run => format!("Would withdraw the handoff from {place}."),
        (place, true) => format!("Withdrew the handoff from {place}."),
    })?;
    Ok(Outcome::Fine)
}

pub fn send(workspace: &Workspace, remote: Option<&str>, work: bool, dry_run: bool) -> Result<Outcome> {
    let sent = out::progress("Sending", || share::push(workspace, remote, work, dry_run))?;
    sent.merged.iter().for_each(|tally| out::tell(format!("merged the remote's handoff first: {tally}")));
    match (dry_run, sent.unchanged) {
        (_, true) => out::line(format!("{} is up to date.", sent.place))?,
        _ => out::line(format!(
            "{} to {}:\n  {}",
            if dry_run { "Would send" } else { "Sent" },
            sent.place,
            sent.contents.join("\n  ")
        ))?,
    }
    Ok(Outcome::Fine)
}

pub fn pull(workspace: &Workspace, args: &Pull) -> Result<Outcome> {
    let Some(pulled) = out::progress("Fetching", || share::pull(workspace, args.remote.as_deref(), args.work, None))?
    else {
        bail!(
            Problem::refusal("the remote has no handoff for this branch")
                .hint("run `git handoff push` where the work was done")
        )
    };
    let outcome = pulled.tally.map_or("nothing new".to_owned(), |tally| tally.to_string());
    out::line(format!(
        "From {}, sent by {} on {}: {outcome}.",
        pulled.place,
        pulled.sender.author,
        pulled.sender.at.format(MOMENT)
    ))?;
    match pulled.work {
        Arrival::None if args.work => out::line("It came with no uncommitted work.")?,
        Arrival::None => {}
        Arrival::Waiting => out::line("It comes with uncommitted work; `git handoff pull --work` applies it.")?,
        Arrival::Applied { files, fast_forwarded } => {
            out::line(format!(
                "{} {}.",
                if fast_forwarded { "Fast-forwarded the branch and applied" } else { "Applied" },
                count(files, "uncommitted file")
            ))?;
        }
    }
    Ok(Outcome::Fine)
}

pub fn merge(workspace: &Workspace, args: &Merge) -> Result<Outcome> {
    let tally = share::merge::from_branch(workspace, &args.branch)?;
    out::line(format!("Merged the handoff of {}: {tally}.", args.branch)).map(|()| Outcome::Fine)
}
