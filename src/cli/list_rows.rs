//! A branch's row in `list`, as text and as JSON.

use serde_json::{Value, json};

use super::out;
use crate::model::text::{count, from_home, one_line, some_of};
use crate::model::{Note, now, time_of};
use crate::render::screen::{CYAN, Item};
use crate::render::{glance, short_age};
use crate::team::board::{BranchState, Row};
use crate::team::here::CheckState;

/// What the rows of one clone share.
pub struct Origin {
    /// Empty where only one clone is listed.
    pub name: String,
    pub has_remote: bool,
    pub user: Option<String>,
}

/// Says how long ago a moment was, for a column.
pub fn age_of(at: Option<i64>) -> String {
    at.map_or("?".to_owned(), |at| short_age(at, now().timestamp()))
}

/// Returns the clone, the branch, where it is or whose, its age, how it stands, and what it is about.
pub fn cells(row: &Row, origin: &Origin) -> [Item; 6] {
    let here = &row.here;
    let anothers = row
        .summary
        .author
        .clone()
        .filter(|author| Some(author) != origin.user.as_ref());
    let place = here.work_tree.as_deref().map(from_home).or(anothers);
    [
        Item::styled(out::BOLD, &origin.name),
        Item::styled(
            CYAN,
            if here.is_detached {
                "(detached)".to_owned()
            } else {
                one_line(&row.branch, 100)
            },
        ),
        Item::styled(out::DIM, place.unwrap_or_default()),
        Item::styled(out::DIM, age_of(row.last_active())),
        standing(row, origin),
        gist(row, origin).into(),
    ]
}

fn standing(row: &Row, origin: &Origin) -> Item {
    let here = &row.here;
    let mut marks = Vec::new();
    if row.state != BranchState::Open {
        marks.push(row.state.to_string());
    }
    marks.extend(here.operation.map(|operation| format!("in a {operation}")));
    match here.uncommitted {
        Some(0) => {}
        Some(files) => marks.push(format!("{files} uncommitted")),
        None if here.work_tree.is_some() => marks.push("not scanned".to_owned()),
        None => {}
    }
    if here.unpushed > 0 && origin.has_remote && row.state == BranchState::Open {
        marks.push(format!("{} unpushed", here.unpushed));
    }
    if here.stashes > 0 {
        marks.push(glance::stashes(here.stashes));
    }
    let mut failed = row.summary.checks.iter().filter(|check| check.exit != 0);
    let failure = failed
        .next_back()
        .filter(|_| here.check == Some(CheckState::Failed));
    marks.extend(failure.map(|check| glance::failure(check).to_owned()));
    match row
        .summary
        .questions()
        .filter(|question| question.home().is_none())
        .count()
    {
        0 => {}
        questions => marks.push(count(questions, "question")),
    }
    marks.extend(here.agent.as_ref().map(|turn| {
        if turn.running {
            "agent at work"
        } else {
            "agent cut off"
        }
        .to_owned()
    }));
    Item::styled(
        if failure.is_some() {
            out::RED
        } else {
            out::YELLOW
        },
        marks.join(", "),
    )
}

fn gist(row: &Row, origin: &Origin) -> String {
    let summary = &row.summary;
    if let Some(problem) = &summary.problem {
        return format!("(unreadable) {problem}");
    }
    if let Some(request) = row
        .here
        .agent
        .as_ref()
        .and_then(|turn| turn.request.as_ref())
    {
        return format!("\"{}\"", one_line(request, 200));
    }
    let own_step = summary.next.as_ref().filter(|_| !summary.next_is_inherited);
    let subject = row
        .here
        .last_commit
        .as_ref()
        .filter(|_| row.has_own_commits || origin.has_remote && row.here.unpushed > 0);
    match (&summary.status, own_step) {
        (Some(status), Some(next)) => format!("{}. Next: {next}", status.trim_end_matches('.')),
        (Some(status), None) => status.clone(),
        (None, Some(next)) => format!("Next: {next}"),
        (None, None) => subject
            .map(|commit| one_line(commit.subject(), 200))
            .unwrap_or_default(),
    }
}

/// Says in one line which ended branches have notes left.
pub fn leftovers(rows: &[&Row]) -> Option<String> {
    let states = match [BranchState::Merged, BranchState::Deleted]
        .map(|state| rows.iter().any(|row| row.state == state))
    {
        [false, false] => return None,
        [true, false] => "merged",
        [false, true] => "deleted",
        [true, true] => "merged or deleted",
    };
    let names: Vec<_> = rows.iter().map(|row| one_line(&row.branch, 60)).collect();
    let verb = if rows.len() == 1 {
        "branch has"
    } else {
        "branches have"
    };
    Some(format!(
        "{} {states} {verb} notes left: {}.",
        rows.len(),
        some_of(&names, 3)
    ))
}

/// Returns a row as `--json` gives it.
pub fn json(row: &Row) -> Value {
    let (summary, here) = (&row.summary, &row.here);
    json!({
        "branch": row.branch,
        "state": row.state,
        "author": summary.author,
        "updated": summary.updated.and_then(time_of),
        "status": summary.status,
        "next": summary.next,
        "questions": summary.questions().map(question_json).collect::<Vec<_>>(),
        "problem": summary.problem,
        "worktree": here.work_tree.as_ref().map(|root| root.to_string_lossy()),
        "uncommitted": here.uncommitted.or(here.work_tree.is_none().then_some(0)),
        "unpushed": here.unpushed,
        "stashes": here.stashes,
        "check": here.check,
        "agent": here.agent,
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
