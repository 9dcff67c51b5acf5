//! `git handoff resume`

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::{Outcome, out};
use crate::model::Language;
use crate::render::brief::{self, Extras};
use crate::session::{Handoff, Intent, Notice, Workspace, catalog, drift};
use crate::share::pull;
use crate::{config, memory};

/// How long each call to the remote may take before `resume` answers from what is here.
const SYNC_DEADLINE: Duration = Duration::from_secs(4);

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

/// Everything that a brief is made from.
pub struct Briefing {
    handoff: Handoff,
    extras: Extras,
}

impl Briefing {
    /// Returns `None` if there is no handoff and nothing else to say.
    pub fn gather(
        workspace: &Workspace,
        current: Handoff,
        branch: Option<&str>,
    ) -> Result<Option<Self>> {
        let stranded = if branch.is_none() {
            catalog::stranded(workspace, &current)?
        } else {
            Vec::new()
        };
        let handoff = catalog::resolve(workspace, current, branch)?;
        let (lasting_corrections, lasting) = memory::recall(workspace, &handoff)?;
        if !handoff.exists
            && handoff.document.is_blank()
            && stranded.is_empty()
            && lasting.is_empty()
            && lasting_corrections.is_empty()
        {
            return Ok(None);
        }
        let extras = Extras {
            drift: drift::measure(workspace, &handoff)?,
            stranded,
            lasting_corrections,
            lasting,
        };
        Ok(Some(Self {
            handoff: handoff.masked(),
            extras,
        }))
    }

    pub fn text(&self, budget: usize) -> String {
        brief::brief(&self.handoff.view(Language::ENGLISH), &self.extras, budget)
    }
}

pub fn sync(workspace: &Workspace) {
    let said = match pull::pull(
        workspace,
        &pull::Request {
            deadline: Some(SYNC_DEADLINE),
            ..Default::default()
        },
    ) {
        Ok(pull::Outcome::Pulled(pull::Pulled {
            tally: Some(tally),
            place,
            ..
        })) => {
            format!("pulled from {place}: {tally}")
        }
        Ok(_) => return,
        Err(error) => format!("{error}; this is the handoff as it is in this clone"),
    };
    workspace.notify(Notice::Other(said));
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    if workspace.settings.sync && args.branch.is_none() {
        out::progress("Asking the remote", || sync(workspace));
    }
    let briefing = out::progress(out::SCANNING, || {
        Briefing::gather(
            workspace,
            workspace.read(Intent::Read)?,
            args.branch.as_deref(),
        )
    })?;
    out::notices(workspace);
    let budget = args
        .budget
        .map_or(workspace.settings.budget, |budget| budget as usize);
    let nothing = "There is no handoff for this branch yet. `git handoff pull` fetches one, `git handoff log --all` lists others, and `git handoff install` starts one.";
    let text = briefing
        .as_ref()
        .map_or(nothing.to_owned(), |briefing| briefing.text(budget));
    match args.json {
        true => out::json(
            json!({"version": 1, "brief": text, "drift": briefing.map(|briefing| briefing.extras.drift).unwrap_or_default()}),
        )?,
        false => out::line(text)?,
    }
    Ok(Outcome::Fine)
}
