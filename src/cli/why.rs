//! `git handoff why`

use std::path::Path;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::outcome::Outcome;
use super::values::words;
use super::{list, out};
use crate::git::{Repo, is_safe_path};
use crate::model::text::{count, one_line};
use crate::model::{Problem, RepoPath, time_of};
use crate::why::recall::{Bearing, Work};
use crate::why::{self, Explanation, Link, Provenance, Reason};
use crate::workspace::Workspace;

const MAX_SHOWN: usize = 5;
/// The characters of each part of a reason.
const MAX_WORDS: usize = 400;

/// The arguments of `why`.
#[derive(clap::Args)]
pub struct Args {
    /// A file, or one line of it [default: all that this branch changes]
    #[arg(value_name = "PATH[:LINE]", value_parser = words())]
    place: Option<String>,
    /// Show every reason, and not only the best five
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

struct Place {
    path: RepoPath,
    line: Option<u32>,
}

/// Takes a path from the current folder or, as notes give it, from the top. A column or a range may follow the line.
fn locate(repo: &Repo, given: &str) -> Result<Place> {
    let root = &repo.root;
    let mut name = given;
    let mut line = None;
    let with_line = regex::Regex::new(r"^(.+?)(?::|#L)([0-9]+)(?:[:-]L?[0-9]+)?:?$")?;
    if !Path::new(given).exists()
        && let Some(parts) = with_line.captures(given)
    {
        let (_, [file, number]) = parts.extract();
        name = file;
        line = Some(number.parse().unwrap_or(u32::MAX));
    }
    let Ok(file) = dunce::canonicalize(name).or_else(|_| dunce::canonicalize(root.join(name)))
    else {
        if is_safe_path(&RepoPath::new(name)) && !repo.left_out(&RepoPath::new(name))?.is_empty() {
            bail!(
                Problem::trouble(format!(
                    "{} is outside this sparse checkout",
                    one_line(name, 200)
                ))
                .hint("`git sparse-checkout add FOLDER` brings it")
            );
        }
        bail!(
            Problem::trouble(format!("there is no file {}", one_line(name, 200))).hint(
                "for one that is gone, `git handoff search NAME` finds the notes that name it"
            )
        )
    };
    match file.strip_prefix(dunce::canonicalize(root)?) {
        Ok(inside) if file.is_file() => {
            let parts: Vec<_> = inside.iter().map(|part| part.as_encoded_bytes()).collect();
            let path = repo.as_tracked(RepoPath::new(parts.join(&b'/')))?;
            if let Some(inner) = path
                .folders()
                .filter(|folder| root.join(folder.to_path()).join(".git").exists())
                .last()
            {
                bail!(
                    Problem::trouble(format!("{path} belongs to the repository {inner}, which has its own history and notes"))
                        .hint(format!("run this in {inner}"))
                );
            }
            Ok(Place { path, line })
        }
        _ => bail!(
            Problem::trouble(format!(
                "{} is not a file of this work tree",
                one_line(name, 200)
            ))
            .hint("name one, as in: git handoff why src/app.py:12")
        ),
    }
}

/// Prints the recorded reasons behind a file, a line or the branch's changes.
pub fn run(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    let Some(place) = &args.place else {
        return of_the_work(workspace, args);
    };
    let Place { path, line } = locate(&workspace.repo, place)?;
    let explanation = out::progress("Following the code", || {
        why::explain(workspace, path.clone(), line)
    })?;
    let Explanation {
        reasons,
        earlier,
        provenance,
    } = &explanation;
    if args.json {
        out::json(json!({
            "version": 1,
            "path": path.to_string(),
            "line": line,
            "reasons": reasons.iter().map(reason_json).collect::<Vec<_>>(),
            "earlier": earlier.iter().map(reason_json).collect::<Vec<_>>(),
            "fetched": list::fetched_json(workspace),
        }))?;
        return Ok(Outcome::Fine);
    }
    let printer = Printer {
        is_of_a_line: line.is_some(),
        limit: if args.all { usize::MAX } else { MAX_SHOWN },
    };
    if reasons.is_empty() {
        out::line(nothing_recorded(&path, provenance.as_ref()))?;
    }
    printer.list(reasons)?;
    if !earlier.is_empty() {
        out::line("\nFor an earlier version of the line:")?;
        printer.list(earlier)?;
    }
    if reasons.is_empty() {
        list::say_how_old(workspace);
    } else {
        list::say_when_fetched(workspace);
    }
    Ok(Outcome::Fine)
}

fn of_the_work(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    let bearings = out::progress("Following the code", || {
        let handoff = workspace.load_and_scan()?;
        Work::of(
            workspace.project(),
            &handoff.snapshot.head,
            handoff.scan.as_deref(),
        )?
        .all_reasons(workspace)
    })?;
    if args.json {
        let with_its_place = |bearing: &Bearing| {
            let mut json = reason_json(&bearing.reason);
            json["path"] = json!(bearing.path);
            json["line"] = json!(bearing.line);
            json
        };
        let reasons: Vec<_> = bearings.iter().map(with_its_place).collect();
        out::json(
            json!({"version": 1, "path": null, "line": null, "reasons": reasons, "earlier": [], "fetched": list::fetched_json(workspace)}),
        )?;
        return Ok(Outcome::Fine);
    }
    if bearings.is_empty() {
        out::line("No recorded reason bears on this branch's changes.")?;
        list::say_how_old(workspace);
        return Ok(Outcome::Fine);
    }
    for bearing in &bearings {
        let tie = match bearing.reason.link {
            Link::CitesFile => "is named in a note",
            Link::CitesLine => "changes a line named by",
            _ => "changes a line written for",
        };
        out::wrapped(format!(
            "{} {tie}: {}",
            bearing.place(),
            bearing.reason.statement(MAX_WORDS)
        ))?;
        if !bearing.source().is_empty() {
            out::labelled(out::DIM, &format!("  {}", bearing.source()), "")?;
        }
    }
    list::say_when_fetched(workspace);
    Ok(Outcome::Fine)
}

fn day(at: Option<i64>) -> Option<String> {
    Some(time_of(at?)?.date_naive().to_string())
}

fn nothing_recorded(path: &RepoPath, provenance: Option<&Provenance>) -> String {
    let source = match provenance {
        None => return format!("No reason is recorded for {path}."),
        Some(Provenance::Uncommitted) => "It is not committed yet.".to_owned(),
        Some(Provenance::Unknown) => {
            "This shallow clone cannot tell which commit wrote it; `git fetch --unshallow` brings the history.".to_owned()
        }
        Some(Provenance::Commit(commit)) => format!(
            "It is from {} ({}, {}): {}",
            commit.id.short(),
            one_line(&commit.author, 60),
            day(Some(commit.authored)).unwrap_or_default(),
            one_line(commit.subject(), 100)
        ),
    };
    format!("No reason is recorded for this line.\n  {source}")
}

struct Printer {
    is_of_a_line: bool,
    limit: usize,
}

impl Printer {
    fn list(&self, reasons: &[Reason]) -> Result<()> {
        for reason in reasons.iter().take(self.limit) {
            out::line(reason.statement(MAX_WORDS))?;
            out::labelled(out::DIM, &format!("  {}", self.source(reason)), "")?;
        }
        if reasons.len() > self.limit {
            out::tell(format!(
                "--all shows {}",
                count(reasons.len() - self.limit, "more reason")
            ));
        }
        Ok(())
    }

    fn source(&self, reason: &Reason) -> String {
        let mut parts = vec![reason.origin()];
        match &reason.commit {
            Some(commit) if reason.link == Link::SameChange => {
                parts.push(format!("made the same change as {}", commit.short()))
            }
            Some(commit) if reason.was_squashed => {
                parts.push(format!("merged as {}", commit.short()))
            }
            Some(commit) => parts.push(format!("commit {}", commit.short())),
            None if reason.link == Link::CitesLine => parts.push("cites this line".to_owned()),
            None => parts.push("cites this file".to_owned()),
        }
        parts.retain(|part| !part.is_empty());
        let what = if self.is_of_a_line && reason.link != Link::CitesFile {
            "line"
        } else {
            "file"
        };
        let since = match reason.is_outdated {
            Some(true) => format!(" The {what} has changed since."),
            Some(false) => format!(" The {what} has not changed since."),
            None => String::new(),
        };
        format!("{}.{since}", parts.join("; "))
    }
}

fn reason_json(reason: &Reason) -> Value {
    let note = &reason.note;
    let written = note.written();
    json!({
        "kind": if reason.link == Link::CommitMessage { "commit" } else { note.kind.name() },
        "text": note.text,
        "why": note.why,
        "rejected": note.rejected,
        "question": note.question,
        "author": written.author,
        "at": written.at.and_then(time_of),
        "commit": reason.commit,
        "branch": reason.branch,
        "memory": reason.memory.as_ref().map(RepoPath::to_string),
        "evidence": reason.link,
        "changed": reason.is_outdated,
    })
}
