//! `git handoff check`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::json;

use super::outcome::Outcome;
use super::values::words;
use super::{open, out};
use crate::check::{Finding, Level};
use crate::document::Document;
use crate::git::Repo;
use crate::model::text::counts;
use crate::model::{MAX_HANDOFF_BYTES, Problem};
use crate::session::lint;
use crate::store::files;
use crate::workspace::Workspace;

/// The arguments of `check`.
#[derive(clap::Args)]
pub struct Args {
    /// Any Markdown handoff [default: this branch's]
    file: Option<PathBuf>,
    /// Check this branch's handoff, also from a detached HEAD, and that it covers the last commit
    #[arg(long, value_name = "B", conflicts_with = "file", value_parser = words())]
    branch: Option<String>,
    /// Exit 1 on warnings too
    #[arg(long)]
    strict: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Returns a finding as two lines, in the form that editors can jump to.
pub fn describe(file: &str, finding: &Finding) -> String {
    let Finding {
        rule,
        level,
        line,
        message,
        fix,
    } = finding;
    format!("{file}:{line}: {level}: {message} [{rule}]\n    fix: {fix}")
}

/// Lints the handoff, or the named file.
pub fn run(args: &Args) -> Result<Outcome> {
    if let Some(branch) = &args.branch {
        return open::here(|workspace| {
            let findings = out::scanning(|| lint::of_branch(workspace, branch))?;
            report(Some(workspace), &findings, branch, args)
        });
    }
    let Some(file) = &args.file else {
        return open::here(|workspace| {
            // A refresh would mend some of what is to be reported.
            workspace.load()?;
            check(Some(workspace), &workspace.file()?, &workspace.path, args)
        });
    };
    let name = file.display().to_string();
    match Repo::discover() {
        Ok(repo) => open::for_work(repo, |workspace| check(Some(workspace), file, &name, args)),
        Err(_) => check(None, file, &name, args),
    }
}

fn check(workspace: Option<&Workspace>, file: &Path, name: &str, args: &Args) -> Result<Outcome> {
    let Some((text, _)) = files::read_text(file, MAX_HANDOFF_BYTES)? else {
        bail!(
            Problem::trouble(format!("there is no {name}"))
                .hint("name a handoff file, or create one with `git handoff snapshot`")
        )
    };
    let findings = out::scanning(|| lint::of_file(workspace, &Document::parse(text)))?;
    report(workspace, &findings, name, args)
}

fn report(
    workspace: Option<&Workspace>,
    findings: &[Finding],
    name: &str,
    args: &Args,
) -> Result<Outcome> {
    let at = |level| {
        findings
            .iter()
            .filter(|finding| finding.level == level)
            .count()
    };
    if args.json {
        out::json(json!({"version": 1, "file": name, "findings": findings}))?;
    } else if findings.is_empty() {
        out::line(format!("{name}: no findings"))?;
    } else {
        for finding in findings {
            out::line(describe(name, finding))?;
        }
        let counts = counts([
            (at(Level::Error), "error"),
            (at(Level::Warning), "warning"),
            (at(Level::Note), "note"),
        ]);
        out::line(counts.join(", "))?;
    }
    let is_strict = args.strict || workspace.is_some_and(|workspace| workspace.settings.strict);
    Ok(Outcome::findings_if(
        at(Level::Error) > 0 || is_strict && at(Level::Warning) > 0,
    ))
}
