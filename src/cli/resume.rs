//! `git handoff resume`

use super::out;
use super::outcome::Outcome;
use crate::brief::{self, Additions, Briefing};
use crate::model::Baseline;
use crate::render::Surface;
use crate::workspace::{Notice, Workspace};
use crate::{agent, config, memory, share, team};
use anyhow::Result;
use serde_json::json;

const NO_HANDOFF: &str = "There is no handoff for this branch yet. `git handoff pull` fetches one, \
                          `git handoff log --all` lists others, and `git handoff install` starts one.";

/// What every brief takes from the features.
pub const ADDITIONS: Additions = Additions {
    recall: memory::recall,
    addressed: team::addressed::describe,
    quoted: agent::quotes::describe,
};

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
            workspace.load_and_scan()?,
            args.branch.as_deref(),
            ADDITIONS,
        )
    })?;
    let surface = if args.json {
        Surface::Stream
    } else {
        out::surface()
    };
    let budget = args
        .budget
        .map_or(workspace.settings.budget, |budget| budget as usize);
    let text = match &briefing {
        Some(briefing) => briefing.text(budget, surface),
        None => NO_HANDOFF.to_owned(),
    };
    // Where both streams meet, what the brief says need not be said twice.
    if surface == Surface::Terminal {
        workspace.withdraw_notices(|notice| match notice {
            Notice::NewerCommitted { .. } => text.contains(brief::NEWER_HANDOFF),
            _ => text.contains(&notice.to_string()),
        });
    }
    out::notices(workspace);
    if args.json {
        let measurement = briefing.as_ref().map(Briefing::measurement);
        let baseline = measurement.map_or(&Baseline::None, |measured| &measured.baseline);
        let drift = measurement.map_or(&[][..], |measured| &measured.drift);
        out::json(
            json!({"version": 1, "brief": text, "drift": drift, "baseline": baseline.to_string()}),
        )?;
    } else {
        out::line(text)?;
    }
    Ok(Outcome::Fine)
}
