//! `git handoff show`

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::outcome::Outcome;
use super::values::words;
use super::{open, out};
use crate::config;
use crate::export::{self, Export};
use crate::git::Repo;
use crate::handoffs::{Handoff, catalog};
use crate::model::Language;
use crate::render::Surface;
use crate::workspace::Workspace;

/// The arguments of `show`.
#[derive(clap::Args)]
pub struct Args {
    /// A stored handoff's ID, or a branch
    #[arg(value_name = "ID|BRANCH")]
    which: Option<String>,
    /// handoff, continuation, summary, checkpoint, prompt, paste, pr, or one of the team's own
    #[arg(long, value_name = "NAME", default_value = export::WHOLE_FILE)]
    format: String,
    /// Keep only the commits and notes about this path or word
    #[arg(long, value_name = "X", value_parser = words())]
    scope: Option<String>,
    /// The language of headings and fixed phrases: en, de, es, fr, ja, pt, zh
    #[arg(long, value_name = "X", value_parser = config::language)]
    lang: Option<Language>,
    /// Write a new file and print its path [default: memory/session-handoff.md]
    #[arg(long, value_name = "FILE")]
    output: Option<Option<PathBuf>>,
    /// Print JSON
    #[arg(long, conflicts_with_all = ["format", "output"])]
    json: bool,
}

/// Prints a handoff in the chosen format.
pub fn run(args: &Args) -> Result<Outcome> {
    let repo = Repo::discover();
    if repo.is_err() && args.format == export::PASTE && args.which.is_none() {
        return show(None, Handoff::outside_a_repository()?, args);
    }
    open::for_work(repo?, |workspace| {
        let current = out::scanning(|| workspace.load_and_scan())?;
        out::notices(workspace);
        if args.which.is_none() {
            catalog::newer_committed(workspace, &current);
        }
        let handoff = catalog::resolve(workspace, current, args.which.as_deref())?;
        show(Some(workspace), handoff, args)
    })
}

fn show(workspace: Option<&Workspace>, handoff: Handoff, args: &Args) -> Result<Outcome> {
    let export = Export {
        workspace,
        format: &args.format.to_lowercase(),
        scope: args.scope.as_deref(),
        language: args.lang,
        surface: if args.output.is_some() {
            Surface::Stream
        } else {
            out::surface()
        },
        may_be_committed: workspace
            .zip(args.output.as_ref())
            .is_some_and(|(workspace, given)| {
                given
                    .as_ref()
                    .is_none_or(|path| is_in_a_work_tree(&workspace.repo, path))
            }),
    };
    let prepared = export.prepare(handoff)?;
    if prepared.missed_scope
        && let Some(scope) = export.scope
    {
        out::tell(format!("no commit, change or note mentions \"{scope}\""));
    }
    if args.json {
        out::json(prepared.handoff.view(export.language()).json())?;
        return Ok(Outcome::Fine);
    }
    let text = export.render(prepared)?;
    match &args.output {
        None => out::line(text)?,
        Some(given) => out::line(export.write_new_file(given.as_deref(), &text)?.display())?,
    }
    Ok(Outcome::Fine)
}

/// The file need not exist yet, nor its folder. A path that cannot be followed counts as inside.
fn is_in_a_work_tree(repo: &Repo, path: &Path) -> bool {
    let path = std::path::absolute(path).unwrap_or_default();
    let mut folders = path.ancestors();
    let Some(existing) = folders.find(|folder| folder.exists() || folder.ends_with("..")) else {
        return true;
    };
    let others = repo.other_work_trees().into_iter().map(|tree| tree.root);
    let mut roots = others.chain([repo.root.clone()]);
    dunce::canonicalize(existing).map_or(true, |folder| roots.any(|root| folder.starts_with(root)))
}
