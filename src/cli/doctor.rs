//! `git handoff doctor`

use anyhow::Result;
use serde_json::json;

use super::{Outcome, out};
use crate::git::Repo;
use crate::model::{Diagnosis, Problem};
use crate::session::Workspace;
use crate::store::Store;
use crate::{agent, install};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let repo = Repo::discover()?;
    let swallowed = Store::new(&repo.common_dir, &repo.git_dir).local().error;
    let report = match Workspace::open(repo) {
        Ok(workspace) => [
            install::doctor::examine(&workspace)?,
            agent::settings::examine(&workspace),
        ]
        .concat(),
        Err(error) => {
            let fix = error
                .downcast_ref::<Problem>()
                .and_then(|problem| problem.hints.first().cloned());
            vec![
                Diagnosis::problem(
                    "settings",
                    format!("{error:#}"),
                    fix.unwrap_or_else(|| "mend the setting".to_owned()),
                ),
                install::doctor::last_error(swallowed),
            ]
        }
    };
    let healthy = report.iter().all(|line| line.ok);
    if args.json {
        out::json(json!({"version": 1, "ok": healthy, "checks": report}))?;
    }
    for line in report.iter().filter(|_| !args.json) {
        let (style, mark) = match (line.ok, &line.fix) {
            (true, None) => (out::GREEN, "ok      "),
            (true, Some(_)) => (out::YELLOW, "note    "),
            (false, _) => (out::RED, "problem "),
        };
        out::labelled(style, mark, format!("{:<14} {}", line.subject, line.detail))?;
        line.fix
            .iter()
            .try_for_each(|fix| out::line(format!("{:23}fix: {fix}", "")))?;
    }
    Ok(Outcome::findings_if(!healthy))
}
