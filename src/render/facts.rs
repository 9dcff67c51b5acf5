//! Git's facts as capped lines of Markdown.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::View;
use crate::document::inline::{cell, code, encode, literal};
use crate::model::text::{one_line, some_of};
use crate::model::{Action, CheckRun, Currency, FileChange, Kind, Language, Snapshot, Stage};

const MAX_COMMITS: usize = 20;
const MAX_FILES: usize = 20;
const MAX_FOLDERS: usize = 6;
const MAX_RANGES: usize = 4;
const MAX_TODOS: usize = 10;
const MAX_STASHES: usize = 3;

fn name(path: impl ToString) -> String {
    code(&crate::model::text::shorten(&path.to_string(), 160))
}

pub fn commits(snapshot: &Snapshot, language: Language) -> Vec<String> {
    let hidden = snapshot.commits.len().saturating_sub(MAX_COMMITS);
    let count = format!("{hidden}{}", if snapshot.commits_cut { "+" } else { "" });
    let mut lines: Vec<_> = snapshot
        .history_error
        .iter()
        .map(|error| language.fill("history_failed", &[&literal(error)]))
        .collect();
    lines.extend(
        (hidden > 0 || snapshot.commits_cut).then(|| language.fill("earlier_commits", &[&count])),
    );
    lines.extend(snapshot.commits[hidden..].iter().map(|commit| {
        let reason = commit
            .reason
            .as_ref()
            .map(|reason| format!(" — {}", literal(&one_line(reason, 240))));
        format!(
            "`{}` {}{}",
            commit.id.short(),
            literal(&one_line(&commit.subject, 120)),
            reason.unwrap_or_default()
        )
    }));
    lines
}

fn file(change: &FileChange, language: Language) -> String {
    let action = match (change.stage, change.action) {
        (Some(Stage::Untracked), _) => "untracked",
        (Some(Stage::Conflicted), _) => "conflicted",
        (_, Action::Added) => "added",
        (_, Action::Modified) => "modified",
        (_, Action::Renamed) => "renamed",
        (_, Action::Deleted) => "deleted",
    };
    let mut details = Vec::new();
    if let Some(lines) = &change.lines {
        let counts = [('+', lines.added), ('-', lines.removed)]
            .into_iter()
            .filter(|count| count.1 > 0);
        details.push(
            counts
                .map(|(sign, count)| format!("{sign}{count}"))
                .collect::<Vec<_>>()
                .join(" "),
        );
        if change.stage.is_some()
            && matches!(change.action, Action::Modified | Action::Renamed)
            && !lines.ranges.is_empty()
        {
            let spell = |[first, last]: &[u32; 2]| {
                if first == last {
                    first.to_string()
                } else {
                    format!("{first}-{last}")
                }
            };
            let mut ranges: Vec<_> = lines.ranges.iter().take(MAX_RANGES).map(spell).collect();
            ranges.extend((lines.ranges.len() > MAX_RANGES).then(|| "…".to_owned()));
            let ranges = ranges.join(", ");
            details.push(language.fill(
                if ranges.contains(['-', ',']) {
                    "lines"
                } else {
                    "line"
                },
                &[&ranges],
            ));
        }
    }
    details.push(match change.stage {
        Some(Stage::Staged) => language.get("staged").to_owned(),
        Some(Stage::PartlyStaged) => language.get("partly_staged").to_owned(),
        _ => String::new(),
    });
    details.retain(|detail| !detail.is_empty());
    let details = if details.is_empty() {
        String::new()
    } else {
        format!(" ({})", details.join(", "))
    };
    let from = change
        .from
        .as_ref()
        .map(|from| format!("{} → ", name(from)))
        .unwrap_or_default();
    format!(
        "{} {from}{}{details}",
        language.get(action),
        name(&change.path)
    )
}

/// Names the first files, conflicts before all, and counts the rest by top folder.
pub fn files(changes: &[FileChange], language: Language) -> Vec<String> {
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
    let mut by_folder: BTreeMap<_, usize> = BTreeMap::new();
    for change in ordered.iter().skip(MAX_FILES) {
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
    lines.extend(
        folders
            .iter()
            .take(MAX_FOLDERS)
            .map(|(folder, count)| language.fill("more_in", &[&name(format!("{folder}/")), count])),
    );
    let rest: usize = folders
        .iter()
        .skip(MAX_FOLDERS)
        .map(|(_, count)| count)
        .sum();
    lines.extend((rest > 0).then(|| language.fill("more", &[&rest])));
    lines
}

/// Lists the new TODO lines of uncommitted files, or those of the others.
pub fn todos(snapshot: &Snapshot, uncommitted: bool, language: Language) -> Vec<String> {
    let dirty: std::collections::HashSet<_> = snapshot
        .uncommitted
        .iter()
        .map(|change| &change.path)
        .collect();
    let todos: Vec<_> = snapshot
        .todos
        .iter()
        .filter(|todo| dirty.contains(&todo.path) == uncommitted)
        .collect();
    let spell = |todo: &&crate::model::Todo| {
        language.fill(
            "new_todo",
            &[
                &name(format!("{}:{}", todo.path, todo.line)),
                &literal(&todo.text),
            ],
        )
    };
    let mut lines: Vec<_> = todos.iter().take(MAX_TODOS).map(spell).collect();
    lines.extend(
        (todos.len() > MAX_TODOS).then(|| language.fill("more", &[&(todos.len() - MAX_TODOS)])),
    );
    lines
}

pub fn uncommitted(snapshot: &Snapshot, language: Language) -> Vec<String> {
    let failed = snapshot
        .scan_error
        .iter()
        .map(|error| language.fill("scan_failed", &[&literal(error)]));
    failed
        .chain(files(&snapshot.uncommitted, language))
        .chain(todos(snapshot, true, language))
        .collect()
}

/// Describes the upstream, any operation in progress and the stashes.
pub fn surroundings(snapshot: &Snapshot, language: Language) -> String {
    let upstream = snapshot.upstream.as_ref().map(|upstream| {
        let (name, ahead, behind) = (name(&upstream.name), upstream.ahead, upstream.behind);
        match (ahead, behind) {
            _ if upstream.gone => language.fill("upstream_gone", &[&name]),
            (0, 0) => language.fill("in_sync", &[&name]),
            (_, 0) => language.fill("ahead", &[&ahead, &name]),
            (0, _) => language.fill("behind", &[&behind, &name]),
            _ => language.fill("diverged", &[&ahead, &behind, &name]),
        }
    });
    let mut sentences = vec![upstream.unwrap_or_else(|| language.get("no_upstream").to_owned())];
    sentences.extend(
        snapshot
            .operation
            .map(|operation| language.fill("operation", &[&operation.name()])),
    );
    let mut stashes: Vec<_> = snapshot
        .stashes
        .iter()
        .take(MAX_STASHES)
        .map(|stash| literal(&one_line(stash, 80)))
        .collect();
    stashes.extend(
        (snapshot.stashes.len() > MAX_STASHES)
            .then(|| format!("+{}", snapshot.stashes.len() - MAX_STASHES)),
    );
    sentences
        .extend((!stashes.is_empty()).then(|| language.fill("stashes", &[&stashes.join("; ")])));
    sentences.join(" ")
}

fn git_state(snapshot: &Snapshot, language: Language) -> String {
    let listed = uncommitted(snapshot, language);
    let lead = language.get(if listed.is_empty() {
        "clean"
    } else {
        "uncommitted"
    });
    [
        vec![format!("{} {lead}", surroundings(snapshot, language))],
        listed,
    ]
    .concat()
    .join("\n- ")
}

pub fn check_line(check: &CheckRun, currency: &Currency, language: Language) -> String {
    let result = match check.exit {
        _ if check.interrupted => "interrupted",
        0 => "passed",
        _ => "failed",
    };
    let code_state = match currency {
        Currency::Current => language.get("on_this_code").to_owned(),
        Currency::Outdated(files) if !files.is_empty() => language.fill(
            "on_older_code",
            &[&some_of(&files.iter().map(name).collect::<Vec<_>>(), 5)],
        ),
        _ => language.get("on_unknown_code").to_owned(),
    };
    let mut tests: Vec<_> = check.failed_tests.iter().map(|test| code(test)).collect();
    tests.extend((check.more_failed > 0).then(|| format!("+{}", check.more_failed)));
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

pub fn checks(view: &View<'_>) -> Vec<String> {
    let with_errors = |(check, currency): (&CheckRun, _)| {
        let errors = check.errors.iter().map(|error| code(error));
        [check_line(check, currency, view.language)]
            .into_iter()
            .chain(errors)
            .collect::<Vec<_>>()
            .join("\n  - ")
    };
    view.state
        .checks
        .iter()
        .zip(&view.snapshot.currency)
        .map(with_errors)
        .collect()
}

pub fn position(view: &View<'_>) -> String {
    let (head, language) = (&view.snapshot.head, view.language);
    let branch = head
        .branch
        .as_ref()
        .map_or_else(|| language.get("detached").to_owned(), name);
    let place = match &head.commit {
        Some(commit) => language.fill("at", &[&branch, &code(commit.short())]),
        None => language.fill("unborn", &[&branch]),
    };
    format!(
        "{place}, {}",
        language.get(if view.state.finalized.is_some() {
            "finalized"
        } else {
            "in_progress"
        })
    )
}

fn memory(view: &View<'_>) -> String {
    if view.state.saved.is_empty() {
        return view.language.get("none_this_session").to_owned();
    }
    let row = |saved: &crate::model::Saved| {
        format!(
            "| {} | {} | {} |",
            cell(&name(&saved.path)),
            saved.kind,
            cell(&encode(&saved.text))
        )
    };
    let header = format!("| {} |\n|---|---|---|", view.language.get("memory_columns"));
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
        ("author", &session.author),
        ("model", &session.model),
        ("working_directory", &view.snapshot.project),
        ("skills", &skills),
    ];
    let spell = |(key, value): (&str, &Option<String>)| {
        let value = value.as_ref().map_or_else(
            || view.language.get("not_recorded").to_owned(),
            |value| literal(&one_line(value, 200)),
        );
        format!("**{}:** {value}", view.language.get(key))
    };
    values.map(spell).join("  ")
}

pub fn lines(view: &View<'_>) -> Map<String, Value> {
    let (snapshot, language) = (view.snapshot, view.language);
    // The step is copied into a block, and what a block holds counts as generated.
    let step = view
        .text_of(Kind::Next)
        .map(|step| encode(&one_line(step, 300)));
    let failed = snapshot
        .history_error
        .iter()
        .map(|error| language.fill("history_failed", &[&literal(error)]));
    let changes: Vec<_> = failed
        .chain(files(&snapshot.changes, language))
        .chain(todos(snapshot, false, language))
        .collect();
    let lines = [
        ("position", position(view).into()),
        (
            "first_step",
            step.unwrap_or_else(|| language.get("not_filled_in").to_owned())
                .into(),
        ),
        ("commits", commits(snapshot, language).into()),
        ("changes", changes.into()),
        ("uncommitted", uncommitted(snapshot, language).into()),
        ("git_state", git_state(snapshot, language).into()),
        ("checks", checks(view).into()),
        ("memory", memory(view).into()),
        ("metadata", metadata(view).into()),
    ];
    lines
        .into_iter()
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}
