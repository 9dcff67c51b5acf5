//! Refuses work whose ignore rules would bring one of the receiver's own files into git's view.

use std::collections::{BTreeSet, HashSet};
use std::fs;

use anyhow::{Result, bail};

use super::incoming::IncomingWork;
use super::refusal::refuse;
use crate::git::{path_list, records};
use crate::model::RepoPath;
use crate::model::text::some_of;

const RULES: &str = ".gitignore";

/// The next `git add -A` or `push --work` would send such a file.
pub fn nothing_is_exposed(incoming: &IncomingWork<'_>) -> Result<()> {
    let repo = &incoming.workspace.repo;
    let plan = &incoming.plan;
    let is_rules = |path: &RepoPath| path.file_name().eq_ignore_ascii_case(RULES.as_bytes());
    if !plan.on_disk.iter().any(|delta| is_rules(&delta.path)) {
        return Ok(());
    }
    let listed = repo
        .git(&[
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
        ])
        .bytes()?;
    let mut ignored: Vec<_> = records(&listed).map(RepoPath::new).collect();
    ignored.retain(|path| plan.change_at(path).is_none());

    // Git judges them in a tree that has nothing but the rules, as they are going to be.
    let tree = incoming.scratch.path().join("rules");
    fs::create_dir_all(&tree)?;
    let folders: BTreeSet<_> = ignored.iter().flat_map(RepoPath::folders).collect();
    for rules in folders
        .iter()
        .map(|folder| folder.join(RULES))
        .chain([RepoPath::new(RULES)])
    {
        let source = match plan.change_at(&rules) {
            Some(_) => incoming.converted(&rules),
            None => repo.root.join(rules.to_path()),
        };
        // Git does not follow a symlink here.
        if source.symlink_metadata().is_ok_and(|found| found.is_file()) {
            let copy = tree.join(rules.to_path());
            fs::create_dir_all(copy.parent().unwrap_or(&tree))?;
            fs::copy(source, copy)?;
        }
    }
    let relative: Vec<_> = ignored
        .iter()
        .map(|path| RepoPath::new([b"./", path.as_bytes()].concat()))
        .collect();
    let answer = repo
        .git(&["check-ignore", "--no-index", "--stdin", "-z"])
        .env("GIT_DIR", &repo.git_dir)
        .env("GIT_WORK_TREE", &tree)
        .env("GIT_LITERAL_PATHSPECS", "0")
        .in_folder(&tree)
        .input(path_list(&Vec::from_iter(&relative)))
        .answer()?
        .unwrap_or_default();
    let still_ignored: HashSet<_> = records(&answer)
        .filter_map(|path| path.strip_prefix(b"./"))
        .collect();
    ignored.retain(|path| !still_ignored.contains(path.as_bytes()));
    if ignored.is_empty() {
        return Ok(());
    }
    let names: Vec<_> = ignored.iter().map(RepoPath::to_string).collect();
    bail!(refuse(
        &format!(
            "the work would make git stop ignoring your {}",
            some_of(&names, 3)
        ),
        "move that away, or list it in .git/info/exclude"
    ))
}
