//! Git's facts as capped lines of Markdown.

use std::collections::BTreeMap;

use anstyle::Style;
use serde_json::{Map, Value};

use super::screen::{GREEN, Item, RED};
use super::time::MOMENT;
use super::view::{Surface, View};
use crate::document::Reading;
use crate::document::inline::{cell, code, encode, literal};
use crate::model::text::{one_line, some_of};
use crate::model::{
    Action, CheckRun, FileChange, Freshness, Language, LineCounts, Phrase, Snapshot, Stage, Todo,
    Upstream,
};

const MAX_COMMITS: usize = 20;
const MAX_FILES: usize = 20;
const MAX_FOLDERS: usize = 6;
const MAX_RANGES: usize = 4;
const MAX_TODOS: usize = 10;
const MAX_STASHES: usize = 3;

fn name(path: impl ToString) -> String {
    code(&crate::model::text::shorten(&path.to_string(), 160))
}

/// Lists the session's newest commits, oldest first, with their reasons.
pub fn commits(snapshot: &Snapshot, language: Language) -> Vec<String> {
    let mut lines = history_failure(snapshot, language);
    let hidden = snapshot.commits.len().saturating_sub(MAX_COMMITS);
    if snapshot.commits_cut {
        lines.push(language.fill(Phrase::EarlierCommits, &[&format!("{hidden}+")]));
    } else if hidden > 0 {
        lines.push(language.fill(Phrase::EarlierCommits, &[&hidden]));
    }
    for commit in &snapshot.commits[hidden..] {
        let mut line = format!(
            "`{}` {}",
            commit.id.short(),
            literal(&one_line(&commit.subject, 120))
        );
        if let Some(reason) = &commit.reason {
            line.push_str(&format!(" — {}", literal(&one_line(reason, 240))));
        }
        lines.push(line);
    }
    lines
}

pub(super) fn history_failure(snapshot: &Snapshot, language: Language) -> Vec<String> {
    match &snapshot.history_error {
        Some(error) => vec![language.fill(Phrase::HistoryFailed, &[&literal(error)])],
        None => Vec::new(),
    }
}

pub(super) fn file(change: &FileChange, language: Language) -> String {
    let action = match (change.stage, change.action) {
        (Some(Stage::Untracked), _) => Phrase::Untracked,
        (Some(Stage::Conflicted), _) => Phrase::Conflicted,
        (_, Action::Added) => Phrase::Added,
        (_, Action::Modified) => Phrase::Modified,
        (_, Action::Renamed) => Phrase::Renamed,
        (_, Action::Deleted) => Phrase::Deleted,
    };
    let mut details = Vec::new();
    if let Some(lines) = &change.lines {
        details.extend(line_counts(lines));
        let is_edited_in_place = matches!(change.action, Action::Modified | Action::Renamed);
        if change.stage.is_some() && is_edited_in_place && !lines.ranges.is_empty() {
            details.push(line_ranges(&lines.ranges, language));
        }
    }
    match change.stage {
        Some(Stage::Staged) => details.push(language.get(Phrase::Staged).to_owned()),
        Some(Stage::PartlyStaged) => details.push(language.get(Phrase::PartlyStaged).to_owned()),
        _ => {}
    }
    let from = change
        .from
        .as_ref()
        .map(|from| format!("{} → ", name(from)))
        .unwrap_or_default();
    let line = format!("{} {from}{}", language.get(action), name(&change.path));
    if details.is_empty() {
        line
    } else {
        format!("{line} ({})", details.join(", "))
    }
}

fn line_counts(lines: &LineCounts) -> Option<String> {
    match (lines.added, lines.removed) {
        (0, 0) => None,
        (added, 0) => Some(format!("+{added}")),
        (0, removed) => Some(format!("-{removed}")),
        (added, removed) => Some(format!("+{added} -{removed}")),
    }
}

fn line_ranges(ranges: &[[u32; 2]], language: Language) -> String {
    let spell = |[first, last]: &[u32; 2]| {
        if first == last {
            first.to_string()
        } else {
            format!("{first}-{last}")
        }
    };
    let mut spelled: Vec<_> = ranges.iter().take(MAX_RANGES).map(spell).collect();
    if ranges.len() > MAX_RANGES {
        spelled.push("…".to_owned());
    }
    let is_one_line = matches!(ranges, [[first, last]] if first == last);
    language.fill(
        if is_one_line {
            Phrase::Line
        } else {
            Phrase::Lines
        },
        &[&spelled.join(", ")],
    )
}

/// Names the first files, conflicts before all, and counts the rest by top folder.
fn files(changes: &[FileChange], language: Language) -> Vec<String> {
    let mut ordered: Vec<_> = changes.iter().collect();
    if ordered.len() > MAX_FILES {
        ordered.sort_by_key(|change| {
            (
                change.stage != Some(Stage::Conflicted),
                change.stage == Some(Stage::Untracked),
            )
        });
    }
    let mut lines: Vec<_> = ordered
        .iter()
        .take(MAX_FILES)
        .map(|change| file(change, language))
        .collect();
    lines.extend(by_folder(
        ordered.get(MAX_FILES..).unwrap_or_default(),
        language,
    ));
    lines
}

/// Counts files by top folder.
pub(super) fn by_folder(changes: &[&FileChange], language: Language) -> Vec<String> {
    let mut lines = Vec::new();
    let mut by_folder: BTreeMap<_, usize> = BTreeMap::new();
    for change in changes {
        *by_folder
            .entry(
                change
                    .path
                    .folders()
                    .next()
                    .map_or(".".to_owned(), |top| top.to_string()),
            )
            .or_default() += 1;
    }
    let mut folders: Vec<_> = by_folder.into_iter().collect();
    folders.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    lines.extend(folders.iter().take(MAX_FOLDERS).map(|(folder, count)| {
        language.fill(Phrase::MoreIn, &[&name(format!("{folder}/")), count])
    }));
    let rest: usize = folders
        .iter()
        .skip(MAX_FOLDERS)
        .map(|(_, count)| count)
        .sum();
    if rest > 0 {
        lines.push(language.fill(Phrase::More, &[&rest]));
    }
    lines
}

/// Lists the new TODO lines that `is_wanted` accepts.
pub(super) fn todos(
    snapshot: &Snapshot,
    is_wanted: impl Fn(&Todo) -> bool,
    language: Language,
) -> Vec<String> {
    let todos: Vec<_> = snapshot
        .todos
        .iter()
        .filter(|todo| is_wanted(todo))
        .collect();
    let mut lines = Vec::new();
    for todo in todos.iter().take(MAX_TODOS) {
        let place = name(format!("{}:{}", todo.path, todo.line));
        lines.push(language.fill(Phrase::NewTodo, &[&place, &literal(&todo.text)]));
    }
    if todos.len() > MAX_TODOS {
        lines.push(language.fill(Phrase::More, &[&(todos.len() - MAX_TODOS)]));
    }
    lines
}

/// Lists the files that the session's commits changed, then their new TODO lines.
pub fn committed(snapshot: &Snapshot, language: Language) -> Vec<String> {
    let mut lines = files(&snapshot.changes, language);
    lines.extend(todos(snapshot, |todo| todo.is_committed, language));
    lines
}

/// Lists the uncommitted files, then their new TODO lines.
pub fn uncommitted(snapshot: &Snapshot, language: Language) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(error) = &snapshot.scan_error {
        lines.push(language.fill(Phrase::ScanFailed, &[&literal(error)]));
    }
    lines.extend(files(&snapshot.uncommitted, language));
    if snapshot.unnamed > 0 {
        lines.push(language.fill(Phrase::Unnamed, &[&snapshot.unnamed]));
    }
    lines.extend(todos(snapshot, |todo| !todo.is_committed, language));
    lines
}

/// Describes the upstream, any operation in progress and the branch's stashes.
pub fn surroundings(snapshot: &Snapshot, language: Language) -> String {
    let mut sentences = vec![upstream(snapshot.upstream.as_ref(), language)];
    if let Some(operation) = snapshot.operation {
        let branch = snapshot
            .operation_branch
            .iter()
            .map(|branch| format!(" ({})", name(branch)));
        sentences.push(language.fill(
            Phrase::Operation,
            &[&format!("{operation}{}", String::from_iter(branch))],
        ));
    }
    // Another branch's stash is in that branch's handoff.
    let is_anothers = |stash: &&String| {
        let named = stash.strip_prefix("WIP on ").or(stash.strip_prefix("On "));
        let branch = named.and_then(|rest| Some(rest.split_once(": ")?.0));
        branch
            .zip(snapshot.head.branch.as_deref())
            .is_some_and(|(its, ours)| its != ours && its != "(no branch)")
    };
    let own: Vec<_> = snapshot
        .stashes
        .iter()
        .filter(|stash| !is_anothers(stash))
        .collect();
    if !own.is_empty() {
        let mut stashes: Vec<_> = own
            .iter()
            .take(MAX_STASHES)
            .map(|stash| literal(&one_line(stash, 80)))
            .collect();
        if own.len() > MAX_STASHES {
            stashes.push(format!("+{}", own.len() - MAX_STASHES));
        }
        sentences.push(language.fill(Phrase::Stashes, &[&stashes.join("; ")]));
    }
    sentences.join(" ")
}

fn upstream(upstream: Option<&Upstream>, language: Language) -> String {
    let Some(upstream) = upstream else {
        return language.get(Phrase::NoUpstream).to_owned();
    };
    let name = name(&upstream.name);
    if upstream.gone {
        return language.fill(Phrase::UpstreamGone, &[&name]);
    }
    match (upstream.ahead, upstream.behind) {
        (0, 0) => language.fill(Phrase::InSync, &[&name]),
        (ahead, 0) => language.fill(Phrase::Ahead, &[&ahead, &name]),
        (0, behind) => language.fill(Phrase::Behind, &[&behind, &name]),
        (ahead, behind) => language.fill(Phrase::Diverged, &[&ahead, &behind, &name]),
    }
}

/// No hook runs when a file is edited, so this says when it was true.
fn git_state(view: &View<'_>) -> String {
    let View {
        snapshot,
        language,
        state,
        ..
    } = *view;
    let listed = uncommitted(snapshot, language);
    let phrase = if listed.is_empty() {
        Phrase::Clean
    } else {
        Phrase::Uncommitted
    };
    let at = state.updated.unwrap_or(state.session.started);
    let lead = language.fill(phrase, &[&at.format(MOMENT)]);
    [
        vec![format!("{} {lead}", surroundings(snapshot, language))],
        listed,
    ]
    .concat()
    .join("\n- ")
}

/// Returns a check with its result, and whether that still holds.
pub fn check_line(check: &CheckRun, freshness: &Freshness, language: Language) -> String {
    let result = match check.exit {
        _ if check.interrupted => Phrase::Interrupted,
        0 => Phrase::Passed,
        _ => Phrase::Failed,
    };
    let code_state = match freshness {
        Freshness::Current => language.get(Phrase::OnThisCode).to_owned(),
        Freshness::Outdated(files) if !files.is_empty() => language.fill(
            Phrase::OnOlderCode,
            &[&some_of(&files.iter().map(name).collect::<Vec<_>>(), 5)],
        ),
        _ => language.get(Phrase::OnUnknownCode).to_owned(),
    };
    let mut tests: Vec<_> = check.failed_tests.iter().map(|test| code(test)).collect();
    if check.more_failed > 0 {
        tests.push(format!("+{}", check.more_failed));
    }
    let tests = if tests.is_empty() {
        String::new()
    } else {
        format!(": {}", tests.join(", "))
    };
    format!(
        "{} {code_state}{tests}",
        language.fill(result, &[&name(&check.command), &check.exit])
    )
}

/// Returns a check's line, red for a failure and green for a pass on this code.
pub fn check_item(check: &CheckRun, freshness: &Freshness) -> Item {
    let style = match (check.exit, freshness) {
        (0, Freshness::Current) => GREEN,
        (0, _) => Style::new(),
        _ => RED,
    };
    Item::styled(style, check_line(check, freshness, Language::ENGLISH))
}

/// Returns the lines for all checks, with their errors.
pub fn checks(view: &View<'_>) -> Vec<String> {
    let all = view.state.checks.iter().zip(&view.snapshot.freshness);
    all.map(|(check, freshness)| check_with_errors(check, freshness, view.language))
        .collect()
}

fn check_with_errors(check: &CheckRun, freshness: &Freshness, language: Language) -> String {
    let mut lines = vec![check_line(check, freshness, language)];
    lines.extend(check.errors.iter().map(|error| code(error)));
    lines.join("\n  - ")
}

/// Says where HEAD is.
pub fn position(view: &View<'_>) -> String {
    let head = &view.snapshot.head;
    let language = view.language;
    let branch = head
        .branch
        .as_ref()
        .map_or_else(|| language.get(Phrase::Detached).to_owned(), name);
    let place = match &head.commit {
        Some(commit) => language.fill(Phrase::At, &[&branch, &code(commit.short())]),
        None => language.fill(Phrase::Unborn, &[&branch]),
    };
    format!(
        "{place}, {}",
        language.get(if view.state.finalized.is_some() {
            Phrase::Finalized
        } else {
            Phrase::InProgress
        })
    )
}

fn memory(view: &View<'_>) -> String {
    if view.state.saved.is_empty() {
        return view.language.get(Phrase::NoneThisSession).to_owned();
    }
    let row = |saved: &crate::model::Saved| {
        format!(
            "| {} | {} | {} |",
            cell(&name(&saved.path)),
            saved.kind,
            cell(&encode(&saved.text))
        )
    };
    let header = format!(
        "| {} |\n|---|---|---|",
        view.language.get(Phrase::MemoryColumns)
    );
    [header]
        .into_iter()
        .chain(view.state.saved.iter().map(row))
        .collect::<Vec<_>>()
        .join("\n")
}

fn metadata(view: &View<'_>) -> String {
    let session = &view.state.session;
    let skills = Some(session.skills.join(", ")).filter(|skills| !skills.is_empty());
    let values = [
        (Phrase::Author, &session.author),
        (Phrase::Model, &session.model),
        (Phrase::WorkingDirectory, &view.snapshot.project),
        (Phrase::Skills, &skills),
    ];
    let spell = |(key, value): (Phrase, &Option<String>)| {
        let value = value.as_ref().map_or_else(
            || view.language.get(Phrase::NotRecorded).to_owned(),
            |value| literal(&one_line(value, 200)),
        );
        format!("**{}:** {value}", view.language.get(key))
    };
    // A handoff for others is given no working directory, which is not the same as having none on record.
    let is_shown = |(key, value): &(Phrase, &Option<String>)| {
        value.is_some() || (view.surface != Surface::Terminal && *key != Phrase::WorkingDirectory)
    };
    values
        .into_iter()
        .filter(is_shown)
        .map(spell)
        .collect::<Vec<_>>()
        .join(" · ")
}

/// Returns the variables under `lines` that come from git's facts.
pub fn lines(view: &View<'_>) -> Map<String, Value> {
    let snapshot = view.snapshot;
    let language = view.language;
    // The step is copied into a block, and what a block holds counts as generated.
    let step = view.first_step().map(|step| encode(&one_line(&step, 300)));
    let mut changes = history_failure(snapshot, language);
    changes.extend(committed(snapshot, language));
    let lines = [
        ("position", position(view).into()),
        (
            "first_step",
            step.unwrap_or_else(|| {
                language
                    .get(match view.document.first_step() {
                        Reading::NotIdentified(_) => Phrase::NotIdentified,
                        _ => Phrase::NotFilledIn,
                    })
                    .to_owned()
            })
            .into(),
        ),
        ("commits", commits(snapshot, language).into()),
        ("changes", changes.into()),
        ("uncommitted", uncommitted(snapshot, language).into()),
        ("git_state", git_state(view).into()),
        ("checks", checks(view).into()),
        ("memory", memory(view).into()),
        ("metadata", metadata(view).into()),
    ];
    lines
        .into_iter()
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}
