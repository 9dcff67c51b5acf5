//! Keeps the project's other tools off the private files where that takes a change of the project's own lists.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use bstr::ByteSlice;

use super::exposure::{self, Mend};
use super::marked_lines::Position;
use super::plan::Plan;
use super::{marked_lines, relocate};
use crate::config::{self, Origin};
use crate::git::Repo;
use crate::model::{Audience, COMMITTED, DOT_DIR, DOT_PATH, Kind, Problem, RepoPath, SHARED_DIRS};
use crate::store::files;
use crate::workspace::other_tools::{List, Tree, image_lists, uses_prettier};
use crate::workspace::{Workspace, ignore_files, places};

/// Plans the lines that keep the private files from being published and, for a team, from being committed.
/// It comes last, to see the private files that the plan adds.
pub fn plan_listing(workspace: &Workspace, audience: Audience, plan: &mut Plan) -> Result<()> {
    let repo = &workspace.repo;
    let notes = workspace.private_notes()?;
    let mut private = notes.clone();
    private.extend(plan.private_paths(repo));
    for path in repo.excluded() {
        let exists = repo.root.join(path.to_path()).exists();
        if exists
            && !private.contains(&path)
            && !ignore_files::is_ignore_file(&path)
            && !repo.is_tracked(&path)?
        {
            private.push(path);
        }
    }
    private.extend(ignore_files::planned_for(workspace, &private));

    let is_new = !workspace.file()?.exists() && !workspace.store.is_in_use();
    let mut listed: BTreeMap<List, Vec<String>> = BTreeMap::new();
    if audience == Audience::Team {
        let notes = notes.iter().map(RepoPath::to_string);
        listed.insert(List::Git, notes.collect());
    }
    let exposures = exposure::among(workspace, &private);
    for exposure in &exposures {
        match &exposure.mend {
            Mend::Listing(list) => {
                plan.remarks.push(format!(
                    "{} {} the private files, so they are listed in {list}. Commit that.",
                    exposure.tool.name, exposure.tool.harm
                ));
                let mut paths = exposure.spelled();
                // The lines for our own notes serve any work tree inside, and name no personal folder.
                if !exposure.inner.is_empty()
                    && list.line_for(&workspace.path.to_string()).starts_with("**")
                {
                    paths.retain(|path| !exposure.inner.contains(path));
                    paths.extend(notes.iter().map(RepoPath::to_string));
                }
                listed.entry(list.clone()).or_default().extend(paths);
            }
            Mend::ByHand(change) if is_new && workspace.settings.path_origin == Origin::Default => {
                bail!(
                    Problem::refusal(format!("{}, so nothing was installed", exposure.harm()))
                        .hint(format!("{change}, and run this again"))
                        .hint(format!(
                            "if you never publish from this clone: git config handoff.path {}",
                            workspace.path
                        ))
                )
            }
            _ => {}
        }
    }
    for (list, paths) in listed {
        let lines = paths.iter().map(|path| list.line_for(path));
        let mend = Mend::Listing(list.clone());
        let position = match exposures.iter().any(|exposure| exposure.mend == mend) {
            true => Position::Last,
            false => Position::Same,
        };
        marked_lines::plan_to_add(repo.root.join(list.name()), lines, position, plan)?;
    }
    if audience == Audience::Team && uses_prettier(&Tree::new(&repo.root)) {
        let patterns = files_to_commit(&workspace.shared_folder());
        marked_lines::plan_to_add(
            repo.root.join(List::Prettier.name()),
            patterns,
            Position::Same,
            plan,
        )?;
    }
    if is_new
        && workspace.path == DOT_PATH
        && let Some(reason) = places::against_memory_dir(&repo.root)
    {
        plan.remarks
            .push(format!("The notes go to {DOT_DIR}/, since {reason}."));
    }
    Ok(())
}

/// Returns patterns for what the tool writes for the team to commit. No one spelling suits all of prettier's options.
fn files_to_commit(folder: &RepoPath) -> Vec<String> {
    let mut patterns = vec![format!("/{folder}/{COMMITTED}/")];
    patterns.extend(Kind::LASTING.map(|kind| format!("/{folder}/{kind}-*.md")));
    patterns
}

/// Plans to take those lines out, after the rest of the removal. They stay as long as a file needs them.
pub fn plan_unlisting(workspace: &Workspace, audience: Audience, plan: &mut Plan) -> Result<()> {
    let repo = &workspace.repo;
    let root = &repo.root;
    let mut staying = workspace.private_notes()?;
    staying.retain(|path| plan.keeps(&root.join(path.to_path())));
    let tree = Tree::new(root);
    for list in &[vec![List::Git], image_lists(&tree)].concat() {
        let is_needed = staying
            .iter()
            .any(|path| exposure::relies_on(list, &tree, path));
        if !is_needed && (audience == Audience::Team || is_only_this_clones(workspace, list)?) {
            marked_lines::plan(root.join(list.name()), &[], plan)?;
        }
    }
    if audience == Audience::Team && !has_files_to_commit(root) {
        marked_lines::plan(root.join(List::Prettier.name()), &[], plan)?;
    }
    Ok(())
}

/// Lines that are committed, or were added for the team, serve other clones too.
fn is_only_this_clones(workspace: &Workspace, list: &List) -> Result<bool> {
    let committed = committed_list(&workspace.repo, list)?.unwrap_or_default();
    Ok(!workspace.settings.has_team_file && !committed.contains_str(super::markers::BEGIN))
}

fn committed_list(repo: &Repo, list: &List) -> Result<Option<Vec<u8>>> {
    let Some(tree) = repo.tree_of(repo.head()?.commit.as_ref())? else {
        return Ok(None);
    };
    match repo.version_in(&tree, &RepoPath::new(list.name()))? {
        Some(version) => repo.blob(&version.id, config::MAX_BYTES),
        None => Ok(None),
    }
}

fn has_files_to_commit(root: &Path) -> bool {
    SHARED_DIRS.iter().any(|folder| {
        files::names_in(&root.join(folder))
            .iter()
            .any(|name| relocate::is_to_commit(name))
    })
}
