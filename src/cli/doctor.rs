//! `git handoff doctor`

use anyhow::Result;
use serde_json::json;

use super::out;
use super::outcome::Outcome;
use crate::git::Repo;
use crate::handoffs::catalog;
use crate::model::Diagnosis;
use crate::store::{Series, Store};
use crate::workspace::{Caller, Notice, Workspace};
use crate::{agent, install, lasting};

/// The arguments of `doctor`.
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Reports what is set up and what needs mending.
pub fn run(args: &Args) -> Result<Outcome> {
    let repo = Repo::discover()?;
    let store = Store::new(&repo.common_dir, &repo.git_dir);
    let report = match Workspace::open(repo, Caller::Command) {
        Ok(workspace) => {
            let of_the_clone = install::doctor::examine(&workspace);
            install::out_of_reach::keep_up(&workspace);
            [
                of_the_clone?,
                agent::doctor::examine(&workspace),
                unreadable_notes(&workspace),
            ]
            .concat()
        }
        Err(error) => install::doctor::examine_broken(&store, &error),
    };
    let is_healthy = report.iter().all(|diagnosis| diagnosis.ok);
    if args.json {
        out::json(json!({"version": 1, "ok": is_healthy, "checks": report}))?;
    } else {
        for diagnosis in &report {
            print(diagnosis)?;
        }
    }
    Ok(Outcome::findings_if(!is_healthy))
}

fn unreadable_notes(workspace: &Workspace) -> Vec<Diagnosis> {
    lasting::in_force(workspace);
    catalog::list(workspace, None, Series::Finalized);
    let mut report = Vec::new();
    for notice in workspace.take_notices() {
        if let Notice::Unreadable { path, cause } = notice {
            report.push(Diagnosis::problem(
                "notes",
                format!("{path}: {cause}"),
                "mend the file, or remove it",
            ));
        }
    }
    report
}

fn print(diagnosis: &Diagnosis) -> Result<()> {
    let (style, mark) = match (diagnosis.ok, &diagnosis.fix) {
        (true, None) => (out::GREEN, "ok      "),
        (true, Some(_)) => (out::YELLOW, "note    "),
        (false, _) => (out::RED, "problem "),
    };
    out::labelled(
        style,
        mark,
        format!("{:<14} {}", diagnosis.subject, diagnosis.detail),
    )?;
    if let Some(fix) = &diagnosis.fix {
        out::line(format!("{:23}fix: {fix}", ""))?;
    }
    Ok(())
}
