//! `git handoff check`

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;

use super::{Outcome, out};
use crate::check::{Finding, Level};
use crate::document::Document;
use crate::git::Repo;
use crate::model::text::count;
use crate::model::{MAX_HANDOFF_BYTES, Problem};
use crate::session::{Intent, Workspace, lint};
use crate::store::files;

#[derive(clap::Args)]
pub struct Args {
    /// Any Markdown handoff [default: this branch's]
    file: Option<PathBuf>,
    /// Exit 1 on warnings too
    #[arg(long)]
    strict: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn print(file: &str, findings: &[Finding], write: impl Fn(String) -> Result<()>) -> Result<()> {
    findings.iter().try_for_each(|finding| {
        let level = if finding.level == Level::Error {
            "error"
        } else {
            "warning"
        };
        write(format!(
            "{file}:{}: {level}: {} [{}]\n    fix: {}",
            finding.line, finding.message, finding.rule, finding.fix
        ))
    })
}

pub fn run(args: &Args) -> Result<Outcome> {
    match Repo::discover() {
        Err(_) if args.file.is_some() => check(None, args),
        repo => super::in_session_of(repo?, |workspace| check(Some(workspace), args)),
    }
}

fn check(workspace: Option<&Workspace>, args: &Args) -> Result<Outcome> {
    let (file, name) = match (&args.file, workspace) {
        (None, Some(workspace)) => {
            // Reconciles only: a refresh would mend some of what is to be reported.
            workspace.read(Intent::Look)?;
            (workspace.file()?, workspace.path.clone())
        }
        (file, _) => (
            file.clone().unwrap_or_default(),
            file.clone().unwrap_or_default().display().to_string(),
        ),
    };
    let Some((text, _)) = files::read_text(&file, MAX_HANDOFF_BYTES)? else {
        bail!(
            Problem::trouble(format!("there is no {name}"))
                .hint("name a handoff file, or create one with `git handoff snapshot`")
        )
    };
    let findings = out::progress(out::SCANNING, || {
        lint::of_file(workspace, &Document::parse(text))
    })?;
    let errors = findings
        .iter()
        .filter(|finding| finding.level == Level::Error)
        .count();
    if args.json {
        out::json(json!({"version": 1, "file": name, "findings": findings}))?;
    } else if findings.is_empty() {
        out::line(format!("{name}: no findings"))?;
    } else {
        print(&name, &findings, out::line)?;
        out::line(format!(
            "{}, {}",
            count(errors, "error"),
            count(findings.len() - errors, "warning")
        ))?;
    }
    let strict = args.strict || workspace.is_some_and(|workspace| workspace.settings.strict);
    Ok(Outcome::findings_if(
        errors > 0 || strict && !findings.is_empty(),
    ))
}
