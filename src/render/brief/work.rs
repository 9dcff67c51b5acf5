//! The brief's lines about the code: checks, changed files and commits.

use std::collections::HashMap;

use crate::document::inline::{code, decode};
use crate::model::text::{one_line, some_of};
use crate::model::{
    CommitSummary, Drift, DriftKind, FileChange, Freshness, Gist, Language, RepoPath, time_of,
};
use crate::render::facts;
use crate::render::screen::{Item, RED};
use crate::render::view::View;

const MAX_FILES: usize = 15;
const MAX_COMMITS: usize = 12;
const MAX_NAMES: usize = 5;
/// Files from which a line is quoted.
const MAX_QUOTES: usize = 5;

/// Lists the results for the code as it is, and folds the others into one line.
pub fn checks(view: &View<'_>, drift: &[Drift]) -> Vec<Item> {
    let mut lines = Vec::new();
    let mut outdated = Vec::new();
    for (check, freshness) in view.state.checks.iter().zip(&view.snapshot.freshness) {
        match freshness {
            Freshness::Current => {
                let mut item = facts::check_item(check, freshness);
                item.text.extend(
                    check
                        .errors
                        .iter()
                        .map(|error| format!("\n  - {}", code(error))),
                );
                lines.push(item);
            }
            _ if check.exit == 0 => {
                outdated.push(format!("{} passed", code(&one_line(&check.command, 60))))
            }
            _ => outdated.push(format!("{} failed", code(&one_line(&check.command, 60)))),
        }
    }
    lines.sort_by_key(|item| item.style != RED);
    let why = drift.iter().find(|drift| drift.kind == DriftKind::Check);
    let folded = match (&outdated[..], why) {
        ([], _) => return lines,
        ([only], Some(why)) => format!(
            "{} It had {}.",
            why.message,
            only.rsplit(' ').next().unwrap_or_default()
        ),
        _ => format!(
            "Not known to have run on this code, so outdated: {}.",
            outdated.join(", ")
        ),
    };
    let has_failed = outdated.iter().any(|result| result.ends_with("failed"));
    lines.push(if has_failed {
        Item::styled(RED, folded)
    } else {
        folded.into()
    });
    lines
}

/// Lists files, the most telling first, with what was added to each.
pub fn files(changes: &[FileChange], gists: Option<&HashMap<RepoPath, Gist>>) -> Vec<String> {
    let ordered = FileChange::by_weight(changes);
    let (named, counted) = ordered.split_at(ordered.len().min(MAX_FILES));
    let mut lines = Vec::new();
    for (index, change) in named.iter().enumerate() {
        let mut about = Vec::new();
        if let Some(gist) = gists.and_then(|gists| gists.get(&change.path)) {
            for (verb, names) in [
                ("adds", &gist.added),
                ("changes", &gist.changed),
                ("removes", &gist.removed),
            ] {
                if !names.is_empty() {
                    about.push(format!("{verb} {}", some_of(names, MAX_NAMES)));
                }
            }
            if let Some(quote) = &gist.quote
                && index < MAX_QUOTES
                && change.stage.is_some()
            {
                about.push(format!("+ {}", code(quote)));
            }
        }
        let file = facts::file(change, Language::ENGLISH);
        lines.push(if about.is_empty() {
            file
        } else {
            format!("{file}: {}", about.join("; "))
        });
    }
    lines.extend(facts::by_folder(counted, Language::ENGLISH));
    lines
}

/// Lists commits, given oldest first, with the newest on top.
pub fn commits(commits: &[CommitSummary]) -> Vec<String> {
    let mut lines = Vec::new();
    for commit in commits.iter().rev().take(MAX_COMMITS) {
        let date = time_of(commit.authored)
            .map(|at| at.format("%Y-%m-%d ").to_string())
            .unwrap_or_default();
        let reason = commit
            .reason
            .as_ref()
            .map(|reason| format!(" — {}", one_line(reason, 240)))
            .unwrap_or_default();
        lines.push(format!(
            "{date}`{}` {}{reason}",
            commit.id.short(),
            one_line(&commit.subject, 120)
        ));
    }
    if commits.len() > MAX_COMMITS {
        lines.push(format!("and {} earlier", commits.len() - MAX_COMMITS));
    }
    lines
}

/// Takes the escapes out of lines that were made for Markdown.
pub fn plain(lines: Vec<String>) -> Vec<String> {
    lines.iter().map(|line| decode(line)).collect()
}
