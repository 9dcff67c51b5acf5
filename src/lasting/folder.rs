//! Reads the memory folder.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail};

use super::file::{Memory, Retirement, stem_of};
use crate::model::text::one_line;
use crate::model::{Kind, MEMORY_INDEX, Problem, RESUME_POINT, RepoPath, SHARED_DIRS, now};
use crate::store::files;
use crate::workspace::project_files::{FileSource, ProjectFile};
use crate::workspace::{Notice, Workspace};

pub(super) const MAX_FILE_BYTES: u64 = 256 << 10;

/// Returns `None` for Markdown that is no memory.
fn read_file(file: &FileSource, path: &str) -> Result<Option<Memory>> {
    let (text, _) = files::decode(file.path(), &file.bytes(MAX_FILE_BYTES)?)?;
    let memory = Memory::parse(path.to_owned(), &text)?;
    let is_named_as_ours = Kind::LASTING
        .iter()
        .any(|kind| stem_of(path).starts_with(&format!("{kind}-")));
    if memory.is_none() && is_named_as_ours {
        bail!("it does not start with front matter that has a `description`");
    }
    Ok(memory)
}

fn read_folder(workspace: &Workspace, folder_name: &str) -> Vec<Memory> {
    let mut all = Vec::new();
    for ProjectFile { name, path, source } in workspace.markdown_in(folder_name) {
        if path == workspace.path || is_generated(&name) {
            continue;
        }
        match read_file(&source, &path) {
            Ok(memory) => all.extend(memory),
            Err(error) => workspace.notify(Notice::unreadable(&path, source.path(), &error)),
        }
    }
    all
}

/// Tells whether a file of a memory folder is one that the tool rewrites.
pub fn is_generated(name: &str) -> bool {
    name == MEMORY_INDEX || name == RESUME_POINT
}

pub(super) fn read(workspace: &Workspace) -> Vec<Memory> {
    SHARED_DIRS
        .iter()
        .flat_map(|folder| read_folder(workspace, folder))
        .collect()
}

/// Reads what another work tree has beside the `known` paths. A run there names the files that cannot be read.
pub(super) fn read_elsewhere(
    workspace: &Workspace,
    root: &Path,
    known: &HashSet<String>,
) -> Vec<Memory> {
    let mut all = Vec::new();
    for folder in SHARED_DIRS {
        for name in files::names_in(&root.join(folder)) {
            let path = format!("{folder}/{name}");
            if name.ends_with(".md")
                && !is_generated(&name)
                && path != workspace.path
                && !known.contains(&path)
                && let Ok(file) = files::inside(root, &RepoPath::new(&path))
            {
                all.extend(read_file(&FileSource::Disk(file), &path).unwrap_or_default());
            }
        }
    }
    // What this branch has deleted on purpose is still on the others.
    let paths: Vec<_> = all
        .iter()
        .map(|memory| RepoPath::new(&memory.path))
        .collect();
    let removed = workspace.repo.removals(&paths).unwrap_or_default();
    all.retain(|memory| !removed.contains_key(&RepoPath::new(&memory.path)));
    all
}

/// Reads this work tree's memory. Other files in the folders are passed over.
pub fn load(workspace: &Workspace) -> Vec<Memory> {
    settle(read(workspace))
}

/// Puts the newest first, and marks those that no longer apply.
pub(super) fn settle(mut all: Vec<Memory>) -> Vec<Memory> {
    let superseded: HashSet<_> = all
        .iter()
        .filter_map(|memory| memory.supersedes.clone())
        .collect();
    let today = now().date_naive();
    for memory in &mut all {
        if superseded.contains(&memory.name) {
            memory.retired = Some(Retirement::Superseded);
        } else if memory.until.is_some_and(|until| until < today) {
            memory.retired = Some(Retirement::Expired);
        }
    }
    all.sort_by_key(|memory| std::cmp::Reverse(memory.date));
    all
}

/// Finds a memory by its name, its file, or a unique piece of its name.
pub fn named<'a>(all: &'a [Memory], name: &str) -> Result<&'a Memory> {
    let stem = stem_of(name);
    if let Some(exact) = all
        .iter()
        .find(|memory| memory.name == stem || stem_of(&memory.path) == stem)
    {
        return Ok(exact);
    }
    match all
        .iter()
        .filter(|memory| memory.name.contains(stem))
        .collect::<Vec<_>>()[..]
    {
        [only] => Ok(only),
        _ => bail!(
            Problem::refusal(format!(
                "no single memory is named \"{}\"",
                one_line(name, 60)
            ))
            .hint("`git handoff search WORDS` shows their files")
        ),
    }
}
