//! Keeps the project's other tools off the private files where that takes a change of the project's own lists.

use std::path::Path;

use anyhow::Result;

use super::marked_lines;
use super::plan::Plan;
use crate::git::ignore_pattern;
use crate::model::{
    COMMITTED_DIR, Diagnosis, Kind, MEMORY_DIR, MEMORY_INDEX, RESUME_POINT, RepoPath, text,
};
use crate::session::Workspace;
use crate::session::shields::{self, Tool};
use crate::store::files;

const PRETTIER_LIST: &str = ".prettierignore";

/// Plans our lines in `.gitignore`, for the files that every teammate will have and nobody should commit, and in prettier's list.
pub(super) fn plan_listing(workspace: &Workspace, plan: &mut Plan) -> Result<()> {
    let repo = &workspace.repo;
    let mut paths = Vec::new();
    if !repo.in_index(&workspace.settings.path)? {
        paths.push(workspace.settings.path.clone());
    }
    for name in [MEMORY_INDEX, RESUME_POINT] {
        let path = RepoPath::new(format!("{MEMORY_DIR}/{name}"));
        let is_the_users = repo.root.join(path.to_path()).exists() && !repo.is_ignored(&path)?;
        if !is_the_users && !repo.in_index(&path)? && !paths.contains(&path) {
            paths.push(path);
        }
    }
    let lines: Vec<_> = paths
        .iter()
        .map(|path| ignore_pattern(&path.to_string()))
        .collect();
    marked_lines::plan(repo.root.join(".gitignore"), &lines, plan)?;
    if shields::uses_prettier(repo) {
        marked_lines::plan(repo.root.join(PRETTIER_LIST), &files_to_commit(), plan)?;
    }
    Ok(())
}

/// Returns patterns for what the tool writes for the team to commit. No one spelling suits all of prettier's options.
fn files_to_commit() -> Vec<String> {
    let mut patterns = vec![format!("/{COMMITTED_DIR}/")];
    patterns.extend(Kind::LASTING.map(|kind| format!("/{MEMORY_DIR}/{kind}-*.md")));
    patterns
}

/// Plans to take those lines out. prettier's stay as long as the files that they hide.
pub(super) fn plan_unlisting(workspace: &Workspace, plan: &mut Plan) -> Result<()> {
    let root = &workspace.repo.root;
    marked_lines::plan(root.join(".gitignore"), &[], plan)?;
    if has_files_to_commit(root) {
        return Ok(());
    }
    marked_lines::plan(root.join(PRETTIER_LIST), &[], plan)
}

fn has_files_to_commit(root: &Path) -> bool {
    let is_a_memory = |name: &String| {
        Kind::LASTING
            .iter()
            .any(|kind| name.starts_with(&format!("{kind}-")))
    };
    root.join(COMMITTED_DIR).is_dir()
        || files::names_in(&root.join(MEMORY_DIR))
            .iter()
            .any(is_a_memory)
}

/// Names the private files that prettier or npm will still read, with the way to stop that.
pub fn exposed(workspace: &Workspace) -> Result<Vec<Diagnosis>> {
    let mut report = Vec::new();
    for exposure in shields::exposures(workspace)? {
        let paths: Vec<_> = exposure.paths.iter().map(RepoPath::to_string).collect();
        let verb = match exposure.tool {
            Tool::Prettier => "check",
            Tool::Npm => "pack",
        };
        report.push(Diagnosis::note(
            "private files",
            format!(
                "{} would {verb} {}",
                exposure.tool,
                text::some_of(&paths, 3)
            ),
            format!("add to {}: {}", exposure.list, paths.join(" ")),
        ));
    }
    Ok(report)
}
