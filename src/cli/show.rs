//! `git handoff show`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::{Outcome, out, words};
use crate::config;
use crate::document::Document;
use crate::model::text::{one_line, printable, slug};
use crate::model::{
    Currency, DEFAULT_PATH, Language, MAX_HANDOFF_BYTES, MEMORY_DIR, Problem, RepoPath, Snapshot,
};
use crate::render::Templates;
use crate::session::{Handoff, Intent, Keeping, Workspace, catalog, export, privacy};
use crate::store::files;

#[derive(clap::Args)]
pub struct Args {
    /// A stored handoff's ID, or a branch
    #[arg(value_name = "ID|BRANCH")]
    which: Option<String>,
    /// handoff, continuation, summary, checkpoint, prompt, paste, pr, or one of the team's own
    #[arg(long, value_name = "NAME", default_value = "handoff")]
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

pub fn run(args: &Args) -> Result<Outcome> {
    match crate::git::Repo::discover() {
        Err(_) if args.format == "paste" && args.which.is_none() => {
            show(None, outside_a_repository()?, args)
        }
        repo => super::in_session_of(repo?, |workspace| {
            let current = out::progress(out::SCANNING, || workspace.read(Intent::Read))?;
            out::notices(workspace);
            show(
                Some(workspace),
                catalog::resolve(workspace, current, args.which.as_deref())?,
                args,
            )
        }),
    }
}

fn outside_a_repository() -> Result<Handoff> {
    let place = [DEFAULT_PATH, "HANDOFF.md"]
        .into_iter()
        .find(|path| Path::new(path).exists())
        .unwrap_or(DEFAULT_PATH);
    let document = Document::parse(
        files::read_text(Path::new(place), MAX_HANDOFF_BYTES)?
            .unwrap_or_default()
            .0,
    );
    let state = document.state()?.unwrap_or_default();
    let snapshot = Snapshot {
        currency: vec![Currency::Unknown; state.checks.len()],
        ..Snapshot::default()
    };
    Ok(Handoff {
        document,
        state,
        snapshot,
        place: place.to_owned(),
        exists: true,
        keeping: Keeping::Private,
        scan: None,
    })
}

fn show(workspace: Option<&Workspace>, mut handoff: Handoff, args: &Args) -> Result<Outcome> {
    let built_in = Templates::default();
    let templates = workspace.map_or(Ok(&built_in), Workspace::templates)?;
    let (format, language) = (
        args.format.to_lowercase(),
        args.lang
            .or(workspace.map(|workspace| workspace.settings.language))
            .unwrap_or_default(),
    );
    if !templates.format_names().contains(&format.as_str()) {
        bail!(
            Problem::trouble(format!("there is no format \"{}\"", one_line(&format, 40))).hint(
                format!("the formats are {}", templates.format_names().join(", "))
            )
        );
    }
    if let Some(workspace) = workspace.filter(|_| format == "pr") {
        export::widen_to_branch(workspace, &mut handoff)?;
    }
    if let Some(scope) = &args.scope
        && !export::narrow(workspace, &mut handoff, scope, language)?
    {
        out::tell(format!("no commit, change or note mentions \"{scope}\""));
    }
    if let Some(workspace) = workspace {
        handoff.document = Document::parse(privacy::text_for_others(workspace, &handoff.document)?);
    }
    let mut handoff = handoff.masked();
    if args.json {
        return out::json(handoff.view(language).json()).map(|()| Outcome::Fine);
    }
    if format == "handoff" && (args.lang.is_some() || args.scope.is_some()) {
        handoff.document.translate(language);
        handoff.with_fresh_blocks(templates, language)?;
    }
    let text = templates.format(&format, &handoff.view(language))?;
    match &args.output {
        None => out::line(text)?,
        Some(given) => out::line(
            write_new(
                workspace,
                given.as_deref(),
                args.scope.as_deref(),
                &printable(&text),
            )?
            .display(),
        )?,
    }
    Ok(Outcome::Fine)
}

/// Writes under the first free name, and returns it as seen from the current folder.
fn write_new(
    workspace: Option<&Workspace>,
    given: Option<&Path>,
    scope: Option<&str>,
    text: &str,
) -> Result<PathBuf> {
    let here = std::env::current_dir()?;
    let default = RepoPath::new(format!(
        "{MEMORY_DIR}/{}.md",
        scope.map_or("session-handoff".to_owned(), |scope| format!(
            "handoff-{}",
            slug(scope, 60)
        ))
    ));
    let wanted = given.map_or_else(
        || {
            files::inside(
                workspace.map_or(&here, |workspace| &workspace.repo.root),
                &default,
            )
        },
        |given| Ok(given.to_owned()),
    )?;
    let (mut path, mut number) = (wanted.clone(), 1);
    while !files::create(&path, text.as_bytes())? {
        number += 1;
        let ending = wanted
            .extension()
            .map(|ending| format!(".{}", ending.to_string_lossy()))
            .unwrap_or_default();
        path.set_file_name(format!(
            "{}-{number}{ending}",
            wanted.file_stem().unwrap_or_default().to_string_lossy()
        ));
    }
    Ok(path
        .strip_prefix(&here)
        .map_or(path.clone(), Path::to_owned))
}
