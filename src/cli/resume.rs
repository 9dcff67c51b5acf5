//! `git handoff resume`

use super::out;
use super::outcome::Outcome;
use crate::brief::{self, Additions, Briefing};
use crate::model::Baseline;
use crate::render::screen::Screen;
use crate::workspace::{Notice, Workspace};
use crate::{agent, config, share, team};
use anyhow::Result;
use serde_json::json;

const NO_HANDOFF: &str = "There is no handoff for this branch yet. `git handoff pull` fetches one, \
                          `git handoff log --all` lists others, and `git handoff install` starts one.";

/// What every brief takes from the features.
pub const ADDITIONS: Additions = Additions {
    addressed: team::addressed::describe,
    answers: team::news::for_the_brief,
    quoted: agent::quotes::describe,
};

/// The arguments of `resume`.
#[derive(clap::Args)]
pub struct Args {
    /// Another branch whose handoff to read
    branch: Option<String>,
    /// The most characters to print [default: 9000, or on a terminal one screen]
    #[arg(long, value_name = "CHARS", value_parser = clap::value_parser!(u32).range(config::MIN_BUDGET as i64..))]
    budget: Option<u32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Prints the briefing that opens a session.
pub fn run(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    if args.branch.is_none() {
        out::progress("Asking the remote", || share::before_reading(workspace));
    }
    let briefing = out::scanning(|| {
        Briefing::gather(
            workspace,
            workspace.load_and_scan()?,
            args.branch.as_deref(),
            ADDITIONS,
        )
    })?;
    let budget = args.budget.map(|budget| budget as usize);
    if let Some(briefing) = &briefing
        && let Some(screen) = out::screen().filter(|_| !args.json)
    {
        return print_on(screen, budget, briefing, workspace);
    }
    let text = match &briefing {
        Some(briefing) => briefing.text(budget.unwrap_or(workspace.settings.budget)),
        None => NO_HANDOFF.to_owned(),
    };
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

fn print_on(
    mut screen: Screen,
    budget: Option<usize>,
    briefing: &Briefing,
    workspace: &Workspace,
) -> Result<Outcome> {
    if let Some(budget) = budget {
        screen.rows = budget / screen.columns;
    }
    // Both streams meet here, and what the brief says need not be said twice.
    let warnings = briefing.warnings();
    workspace.withdraw_notices(|notice| match notice {
        Notice::NewerCommitted { .. } => warnings
            .iter()
            .any(|line| line.starts_with(brief::NEWER_HANDOFF)),
        _ => warnings.contains(&notice.to_string()),
    });
    out::notices(workspace);
    out::screen_lines(&briefing.on_screen(screen))?;
    Ok(Outcome::Fine)
}
