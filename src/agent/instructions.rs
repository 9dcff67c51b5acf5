//! The one marked line in AGENTS.md, for agents that have no hooks.

use std::path::PathBuf;

use anyhow::Result;

use super::destination::{Destination, MAX_SETTINGS_BYTES};
use crate::model::FileEdit;
use crate::model::text::newline_of;
use crate::store::files;
use crate::workspace::other_tools::{Tree, uses_markdownlint};

const NAME: &str = "AGENTS.md";
const MARK: &str = "<!-- git-handoff -->";
const LINE: &str = "Start each session with `git handoff resume`. To wrap up, follow `.agents/skills/handoff/SKILL.md`.";
const TITLE: &str = "# Instructions for agents";

/// AGENTS.md is often a link to CLAUDE.md, which must stay a link.
fn path(destination: &Destination<'_>) -> Result<PathBuf> {
    if let Some(workspace) = destination.workspace
        && let Ok(target) = dunce::canonicalize(workspace.repo.root.join(NAME))
        && target.parent() == Some(&workspace.repo.root)
        && target
            .extension()
            .is_some_and(|extension| extension == "md")
    {
        return Ok(target);
    }
    destination.path(NAME)
}

/// Tells whether the project has the line.
pub(super) fn are_there(destination: &Destination<'_>) -> bool {
    let text = path(destination).and_then(|path| files::read_text(&path, MAX_SETTINGS_BYTES));
    matches!(text, Ok(Some((text, _))) if text.contains(MARK))
}

/// Plans to end the file with the line. One that the team has reworded or moved stays as it is.
pub(super) fn plan_adding(destination: &Destination<'_>) -> Result<FileEdit> {
    let path = path(destination)?;
    let (mut text, encoding) = files::read_text(&path, MAX_SETTINGS_BYTES)?.unwrap_or_default();
    if !text.contains(MARK) {
        let newline = newline_of(&text);
        if text.is_empty() {
            text.push_str(TITLE);
        }
        if !text.ends_with('\n') {
            text.push_str(newline);
        }
        text.extend([newline, LINE, " ", MARK]);
        let repo = destination.workspace.map(|workspace| &workspace.repo);
        if repo.is_some_and(|repo| uses_markdownlint(&Tree::new(&repo.root))) {
            text.push_str(" <!-- markdownlint-disable-line -->");
        }
        text.push_str(newline);
    }
    Ok(FileEdit::write(path, encoding.encode(&text)))
}

/// Plans to take the line out, and the file if it has nothing else.
pub(super) fn plan_removal(destination: &Destination<'_>) -> Result<Option<FileEdit>> {
    if !are_there(destination) {
        return Ok(None);
    }
    let path = path(destination)?;
    let (text, encoding) = files::read_text(&path, MAX_SETTINGS_BYTES)?.unwrap_or_default();
    let mut kept: Vec<&str> = Vec::new();
    for line in text.split_inclusive('\n') {
        if line.contains(MARK) {
            kept.pop_if(|before| before.trim().is_empty());
        } else {
            kept.push(line);
        }
    }
    let rest = kept.concat();
    if ["", TITLE].contains(&rest.trim()) {
        return Ok(Some(FileEdit::remove(path)));
    }
    Ok(Some(FileEdit::write(path, encoding.encode(&rest))))
}
