//! `git handoff list`

use anyhow::Result;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::list_rows::{self, Origin, age_of};
use super::outcome::Outcome;
use super::{open, out};
use crate::handoffs::sources;
use crate::model::text::{from_home, one_line};
use crate::model::{Key, now};
use crate::render::table;
use crate::store::Ledger;
use crate::team::board::{self, Row, Waiting};
use crate::team::everywhere::{self, CloneBoard};
use crate::workspace::Workspace;

/// The arguments of `list`.
#[derive(clap::Args)]
pub struct Args {
    /// List the open decisions, the oldest first
    #[arg(long, conflicts_with = "everywhere")]
    questions: bool,
    /// In every clone on this machine that uses the tool; implied outside a repository
    #[arg(long)]
    everywhere: bool,
    /// Print JSON, with the merged and deleted branches too
    #[arg(long)]
    json: bool,
}

/// Lists the work in flight.
pub fn run(args: &Args) -> Result<Outcome> {
    if args.everywhere {
        return of_all_clones(args.json);
    }
    if args.questions {
        return open::here(|workspace| of_this_clone(workspace, args));
    }
    match open::repository_if_any()? {
        Some(repo) => open::for_work(repo, |workspace| of_this_clone(workspace, args)),
        None => of_all_clones(args.json),
    }
}

fn of_this_clone(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    workspace.load()?;
    let rows = out::progress("Reading handoffs", || board::gather(workspace))?;
    out::notices(workspace);
    if args.json {
        let branches: Vec<_> = rows.iter().map(list_rows::json).collect();
        out::json(json!({"version": 1, "branches": branches, "fetched": fetched_json(workspace)}))?;
        return Ok(Outcome::Fine);
    }
    if args.questions {
        print_questions(&board::waiting(&rows))?;
    } else {
        let origin = Origin {
            name: String::new(),
            has_remote: workspace.has_remote(),
            user: workspace.project().user_name(),
        };
        print_branches(rows.iter().map(|row| (row, &origin)).collect())?;
    }
    say_how_old(workspace);
    Ok(Outcome::Fine)
}

/// Lists the work in every remembered clone. One that cannot be read is named, and hides no other.
pub fn of_all_clones(as_json: bool) -> Result<Outcome> {
    let boards = out::progress("Reading clones", everywhere::gather);
    let problem =
        |board: &CloneBoard| Some(one_line(&format!("{:#}", board.rows.as_ref().err()?), 200));
    if as_json {
        let clone = |board: &CloneBoard| {
            let branches: Vec<_> = board.rows.iter().flatten().map(list_rows::json).collect();
            json!({"path": board.path.to_string_lossy(), "branches": branches, "problem": problem(board)})
        };
        out::json(json!({"version": 1, "clones": boards.iter().map(clone).collect::<Vec<_>>()}))?;
        return Ok(Outcome::Fine);
    }
    if boards.is_empty() {
        out::tell("no clone on this machine is known yet; run `git handoff install` in one");
        return Ok(Outcome::Fine);
    }
    let origin = |board: &CloneBoard| Origin {
        name: one_line(
            &board.path.file_name().unwrap_or_default().to_string_lossy(),
            40,
        ),
        has_remote: board.has_remote,
        user: board.user.clone(),
    };
    let origins: Vec<_> = boards.iter().map(origin).collect();
    let of_each = boards.iter().zip(&origins);
    print_branches(
        of_each
            .flat_map(|(board, origin)| board.rows.iter().flatten().map(move |row| (row, origin)))
            .collect(),
    )?;
    for board in &boards {
        if let Some(problem) = problem(board) {
            out::warn(format!(
                "{} could not be read: {problem}",
                from_home(&board.path)
            ));
        }
    }
    Ok(Outcome::Fine)
}

fn print_branches(mut rows: Vec<(&Row, &Origin)>) -> Result<()> {
    rows.sort_by_cached_key(|(row, _)| std::cmp::Reverse(row.last_active()));
    let (in_flight, others): (Vec<_>, Vec<_>) = rows
        .into_iter()
        .partition(|(row, origin)| row.is_in_flight(origin.has_remote));
    if in_flight.is_empty() {
        out::tell("no work is in flight");
    } else {
        out::table(&Vec::from_iter(
            in_flight
                .iter()
                .map(|(row, origin)| list_rows::cells(row, origin)),
        ))?;
    }
    let ended: Vec<_> = others
        .into_iter()
        .map(|(row, _)| row)
        .filter(|row| row.is_a_leftover())
        .collect();
    list_rows::leftovers(&ended).map_or(Ok(()), out::wrapped)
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

/// Returns when each remote was last asked, for a command's JSON.
pub fn fetched_json(workspace: &Workspace) -> Value {
    let asked = sources::last_asked(workspace).into_iter();
    asked
        .map(|asked| json!({"remote": asked.remote, "at": asked.at}))
        .collect()
}

/// Says how old this clone's copy of the team's handoffs is, if that is an hour or more.
pub fn say_when_fetched(workspace: &Workspace) {
    for asked in sources::last_asked(workspace) {
        let age = age_of(Some(asked.at.timestamp()));
        if (now() - asked.at).num_hours() > 0 {
            out::tell(format!(
                "{} was fetched {age} ago; to update: git handoff pull --all",
                asked.remote
            ));
        }
    }
}

/// As `say_when_fetched`, and says once if there is a remote that was never asked. Someone who works alone has no need to.
pub fn say_how_old(workspace: &Workspace) {
    let (store, told) = (&workspace.store, [Key::of("never fetched")]);
    if sources::last_asked(workspace).is_empty()
        && workspace.has_remote()
        && store.owners(Ledger::Told, &told).is_empty()
    {
        // Where there is no store to write to, it is only said again.
        let _ = store.record(Ledger::Told, &told, "-");
        out::tell(
            "this is only what this clone has; `git handoff pull --all` fetches the team's handoffs",
        );
    }
    say_when_fetched(workspace);
}
