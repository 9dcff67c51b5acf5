//! `git handoff list`

use anyhow::Result;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::out;
use super::outcome::Outcome;
use crate::handoffs::sources;
use crate::model::text::{count, one_line};
use crate::model::{Note, now, time_of};
use crate::render::screen::{CYAN, Item};
use crate::render::{short_age, table};
use crate::team::board::{self, BranchState, Row, Waiting};
use crate::workspace::Workspace;

/// The arguments of `list`.
#[derive(clap::Args)]
pub struct Args {
    /// List the open decisions, the oldest first
    #[arg(long)]
    questions: bool,
    /// Print JSON, with the merged and deleted branches too
    #[arg(long)]
    json: bool,
}

/// Lists every branch's handoff.
pub fn run(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    workspace.load()?;
    let mut rows = out::progress("Reading handoffs", || board::gather(workspace))?;
    out::notices(workspace);
    if args.json {
        let branches: Vec<_> = rows.iter().map(row_json).collect();
        out::json(json!({"version": 1, "branches": branches, "fetched": fetched_json(workspace)}))?;
        return Ok(Outcome::Fine);
    }
    rows.retain(Row::is_of_interest);
    if args.questions {
        print_questions(&board::waiting(&rows))?;
    } else {
        print_branches(&rows)?;
    }
    say_how_old(workspace);
    Ok(Outcome::Fine)
}

fn age_of(at: Option<i64>) -> String {
    at.map_or("?".to_owned(), |at| short_age(at, now().timestamp()))
}

fn print_branches(rows: &[Row]) -> Result<()> {
    if rows.is_empty() {
        out::tell("no branch has a handoff in flight");
        return Ok(());
    }
    let header =
        ["Branch", "Who", "Age", "Open", "Status"].map(|name| Item::styled(out::BOLD, name));
    let mut cells = vec![header];
    for row in rows {
        let questions = row.summary.questions().count();
        cells.push([
            Item::styled(CYAN, one_line(&row.branch, 100)),
            row.summary
                .author
                .clone()
                .unwrap_or_else(|| "?".to_owned())
                .into(),
            Item::styled(out::DIM, age_of(row.summary.updated)),
            Item::styled(
                if questions > 0 { out::YELLOW } else { out::DIM },
                questions.to_string(),
            ),
            gist(row).into(),
        ]);
    }
    out::table(&cells)
}

fn gist(row: &Row) -> String {
    let summary = &row.summary;
    if row.state != BranchState::Open {
        let first = summary.open.first().map_or("", |note| &note.text);
        return format!(
            "({}) {} left: {first}",
            row.state,
            count(summary.open.len(), "note")
        );
    }
    match (&summary.problem, &summary.status, &summary.next) {
        (Some(problem), ..) => format!("(unreadable) {problem}"),
        (_, Some(status), _) => status.clone(),
        (_, _, Some(next)) => format!("Next: {next}"),
        _ if summary.has_notes => "(no status)".to_owned(),
        _ => "(no notes)".to_owned(),
    }
}

fn print_questions(waiting: &[Waiting<'_>]) -> Result<()> {
    if waiting.is_empty() {
        out::tell("no decision is open");
        return Ok(());
    }
    let mut cells = Vec::new();
    for Waiting { branch, question } in waiting {
        let written = question.written();
        let mut people = one_line(&written.author.unwrap_or_else(|| "?".to_owned()), 60);
        if let Some(to) = &question.to {
            people.extend([" → ", to]);
        }
        let mut text = question.text.clone();
        if !question.options.is_empty() {
            text.push_str(&format!(" ({})", question.options.join("; ")));
        }
        if let Some(impact) = &question.impact {
            text.extend(["  ", impact]);
        }
        let name = question.name().unwrap_or_default();
        cells.push([format!("{branch} {name}"), age_of(written.at), people, text]);
    }
    let lines = table::lines(&cells, None);
    if out::width().is_none_or(|width| lines.iter().all(|line| line.width() <= width)) {
        return out::line(lines.join("\n"));
    }
    // To answer, a reader needs the branch's whole name and every option, so nothing is cut.
    for [place, age, people, text] in &cells {
        out::labelled(out::BOLD, place, format!("  {age}  {people}"))?;
        out::line(textwrap::fill(text, indented()))?;
    }
    Ok(())
}

fn indented() -> textwrap::Options<'static> {
    textwrap::Options::new(out::width().unwrap_or(usize::MAX))
        .initial_indent("  ")
        .subsequent_indent("  ")
}

fn row_json(row: &Row) -> Value {
    let summary = &row.summary;
    json!({
        "branch": row.branch,
        "state": row.state,
        "author": summary.author,
        "updated": summary.updated.and_then(time_of),
        "status": summary.status,
        "next": summary.next,
        "questions": summary.questions().map(question_json).collect::<Vec<_>>(),
        "problem": summary.problem,
    })
}

fn question_json(question: &Note) -> Value {
    let written = question.written();
    json!({
        "id": question.id(),
        "number": question.number,
        "text": question.text,
        "author": written.author,
        "at": written.at.and_then(time_of),
        "to": question.to,
        "options": question.options,
        "impact": question.impact,
    })
}

/// Returns when each remote was last asked, for a command's JSON.
pub fn fetched_json(workspace: &Workspace) -> Value {
    let asked = sources::last_asked(workspace).into_iter();
    asked
        .map(|asked| json!({"remote": asked.remote, "at": asked.at}))
        .collect()
}

/// Says how old this clone's copy of the team's handoffs is, if it has one.
pub fn say_when_fetched(workspace: &Workspace) {
    for asked in sources::last_asked(workspace) {
        let when = match age_of(Some(asked.at.timestamp())).as_str() {
            "now" => "just now".to_owned(),
            age => format!("{age} ago; to update: git handoff pull --all"),
        };
        out::tell(format!("{} was fetched {when}", asked.remote));
    }
}

/// As `say_when_fetched`, and says so too if there is a remote that was never asked.
pub fn say_how_old(workspace: &Workspace) {
    if sources::last_asked(workspace).is_empty() && workspace.has_remote() {
        out::tell(
            "this is only what this clone has; `git handoff pull --all` fetches the team's handoffs",
        );
    }
    say_when_fetched(workspace);
}
