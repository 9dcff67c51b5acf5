//! `git handoff resume`

use anyhow::Result;
use serde_json::json;

use super::out;
use super::outcome::Outcome;
use crate::render::Surface;
use crate::session::briefing::Briefing;
use crate::session::{Notice, Workspace};
use crate::{config, memory, share};

const NO_HANDOFF: &str = "There is no handoff for this branch yet. `git handoff pull` fetches one, \
                          `git handoff log --all` lists others, and `git handoff install` starts one.";

/// The arguments of `resume`.
#[derive(clap::Args)]
pub struct Args {
    /// Another branch whose handoff to read
    branch: Option<String>,
    /// The most characters to print [default: 9000]
    #[arg(long, value_name = "CHARS", value_parser = clap::value_parser!(u32).range(config::MIN_BUDGET as i64..))]
    budget: Option<u32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Prints the briefing that opens a session.
pub fn run(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    if args.branch.is_none() {
        out::progress("Asking the remote", || {
            share::pull::before_reading(workspace)
        });
    }
    let briefing = out::scanning(|| {
        Briefing::gather(
            workspace,
            workspace.refresh()?,
            args.branch.as_deref(),
            memory::recall,
        )
    })?;
    let surface = if args.json {
        Surface::Stream
    } else {
        out::surface()
    };
    // Where both streams meet, what the brief says need not be said twice.
    if surface == Surface::Terminal && args.branch.is_none() {
        workspace.withdraw_notices(|notice| {
            notice.is_warning() || matches!(notice, Notice::NewerCommitted { .. })
        });
    }
    out::notices(workspace);
    let budget = args
        .budget
        .map_or(workspace.settings.budget, |budget| budget as usize);
    let text = match &briefing {
        Some(briefing) => briefing.text(budget, surface),
        None => NO_HANDOFF.to_owned(),
    };
    if args.json {
        let drift = briefing.as_ref().map(Briefing::drift).unwrap_or_default();
        out::json(json!({"version": 1, "brief": text, "drift": drift}))?;
    } else {
        out::line(text)?;
    }
    Ok(Outcome::Fine)
}
