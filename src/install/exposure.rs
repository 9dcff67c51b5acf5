//! Finds the private files that one of the project's tools would read, and what would stop it.

use anyhow::Result;

use super::relocate;
use crate::config::Origin;
use crate::model::{Diagnosis, RepoPath, text};
use crate::workspace::ignore_files::{self, FOR_CARGO, FOR_GIT, FOR_PRETTIER};
use crate::workspace::other_tools::{List, Remedy, TOOLS, Tool, Tree};
use crate::workspace::{Notice, Workspace};

/// Where the store is, for a tool that takes the git directory with the rest.
pub(super) const STORE: &str = ".git/handoff";

/// Private files that one tool would read.
pub(super) struct Exposure {
    pub tool: &'static Tool,
    pub paths: Vec<RepoPath>,
    pub mend: Mend,
}

/// What ends an exposure.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mend {
    /// Lines in this list, which `install` adds.
    Listing(List),
    /// A folder with a dot.
    Move,
    /// Lines in this list, which only the user changes.
    AddTo(List),
    ByHand(&'static str),
}

/// Returns what a path needs to be safe from a tool that reads it. `has_ignore_file` tells if an ignore file stands beside it.
fn mend_for(
    remedy: Remedy,
    tree: &Tree<'_>,
    path: &str,
    has_ignore_file: impl Fn(&str) -> bool,
) -> Option<Mend> {
    let unless_in = |list, mend: fn(List) -> Mend| (!tree.lists(list, path)).then(|| mend(list));
    let npm_list_beside = tree.root.join(path).with_file_name(List::NPM.name);
    match remedy {
        Remedy::DotFolder => Some(Mend::Move),
        Remedy::TopList(list) => unless_in(list, Mend::Listing),
        // npm reads a folder's `.gitignore` only where that has no `.npmignore`.
        Remedy::NearestGitignore
            if has_ignore_file(FOR_GIT) && !npm_list_beside.exists()
                || has_ignore_file(List::NPM.name) =>
        {
            None
        }
        Remedy::NearestGitignore if tree.has(List::NPM.name) => unless_in(List::NPM, Mend::AddTo),
        Remedy::NearestGitignore => unless_in(List::GIT, Mend::Listing),
        Remedy::PrettierOptions if has_ignore_file(FOR_PRETTIER) => None,
        Remedy::PrettierOptions if tree.lists(List::PRETTIER, path) => None,
        Remedy::PrettierOptions => unless_in(List::GIT, Mend::AddTo),
        Remedy::Subpackage if has_ignore_file(FOR_CARGO) => None,
        Remedy::Subpackage => Some(Mend::Move),
        Remedy::OwnList(change) => Some(Mend::ByHand(change)),
    }
}

/// Only a tool that packs everything would take an ignore file, and only an image the store.
fn within_reach(tool: &Tool, tree: &Tree<'_>, private: &[RepoPath]) -> Vec<RepoPath> {
    let mut paths = private.to_vec();
    match tool.remedy {
        Remedy::TopList(list) if list.is_for_an_image && tree.root.join(".git").is_dir() => {
            paths.push(RepoPath::new(STORE))
        }
        Remedy::TopList(_) => {}
        _ => paths.retain(|path| !ignore_files::is_ignore_file(path)),
    }
    paths
}

/// Examines private paths, with the ignore files among them taken to be in place.
pub(super) fn among(workspace: &Workspace, private: &[RepoPath]) -> Vec<Exposure> {
    let tree = Tree::new(&workspace.repo.root);
    let mut exposures = Vec::new();
    for tool in &TOOLS {
        let mut paths = Vec::new();
        let mut mend = None;
        for path in &within_reach(tool, &tree, private) {
            let has_ignore_file = |name: &str| {
                path.folder()
                    .is_some_and(|folder| private.contains(&folder.join(name)))
            };
            let spelled = path.to_string();
            if (tool.reads)(&tree, &spelled)
                && let Some(needed) = mend_for(tool.remedy, &tree, &spelled, has_ignore_file)
            {
                paths.push(path.clone());
                mend = Some(needed);
            }
        }
        if let Some(mend) = mend {
            exposures.push(Exposure { tool, paths, mend });
        }
    }
    exposures
}

/// Tells whether only this list can keep a publisher off a path.
pub(super) fn relies_on(list: List, tree: &Tree<'_>, path: &RepoPath) -> bool {
    TOOLS.iter().any(|tool| {
        let reads_it_alone = tool.remedy == Remedy::TopList(list)
            || tool.remedy == Remedy::NearestGitignore
                && list == List::GIT
                && path.folder().is_none();
        reads_it_alone && (tool.reads)(tree, &path.to_string())
    })
}

fn existing(workspace: &Workspace) -> Result<Vec<Exposure>> {
    let repo = &workspace.repo;
    let mut private = Vec::new();
    for path in ignore_files::private_paths(workspace, workspace.visibility()?) {
        if repo.root.join(path.to_path()).exists() && !repo.is_tracked(&path)? {
            private.push(path);
        }
    }
    if private.is_empty() && !workspace.store.is_in_use() {
        return Ok(Vec::new());
    }
    Ok(among(workspace, &private))
}

impl Exposure {
    /// Says which tool would do what.
    pub(super) fn harm(&self) -> String {
        let mut paths: Vec<_> = self.paths.iter().map(RepoPath::to_string).collect();
        paths.truncate(if self.mend == Mend::Move {
            1
        } else {
            paths.len()
        });
        format!(
            "{} {} {}",
            self.tool.name,
            self.tool.harm,
            text::some_of(&paths, 2)
        )
    }

    /// A problem is a harm of the tool's making. One at a place that the user chose is only noted.
    fn diagnose(&self, workspace: &Workspace) -> Result<Diagnosis> {
        const SUBJECT: &str = "private files";
        let paths: Vec<_> = self.paths.iter().map(RepoPath::to_string).collect();
        let is_our_choice = workspace.settings.path_origin == Origin::Default;
        let (is_problem, fix) = match self.mend {
            Mend::Listing(list) => (
                true,
                format!("run `git handoff install`, which lists them in {list}"),
            ),
            Mend::Move if relocate::reason(workspace)?.is_some() => (
                true,
                "run `git handoff install`, which moves the notes to .handoff/".to_owned(),
            ),
            Mend::Move => (
                false,
                "move the handoff to .handoff/HANDOFF.md, and unset any `path`".to_owned(),
            ),
            Mend::AddTo(list) => (
                is_our_choice && self.tool.remedy != Remedy::PrettierOptions,
                format!("add to {list}: {}", paths.join(" ")),
            ),
            Mend::ByHand(change) => (is_our_choice, change.to_owned()),
        };
        Ok(if is_problem {
            Diagnosis::problem(SUBJECT, self.harm(), fix)
        } else {
            Diagnosis::note(SUBJECT, self.harm(), fix)
        })
    }
}

/// Names the private files that a tool would read, with the way to stop that.
pub fn report(workspace: &Workspace) -> Result<Vec<Diagnosis>> {
    let mut report = relocate::leftovers(workspace)?;
    for exposure in existing(workspace)? {
        report.push(exposure.diagnose(workspace)?);
    }
    Ok(report)
}

/// Examines the handoff and its ignore files, whether they exist or not.
pub(super) fn planned(workspace: &Workspace) -> Vec<Exposure> {
    let mut private = vec![workspace.settings.path.clone()];
    private.extend(ignore_files::planned_for(workspace, &private));
    among(workspace, &private)
}

/// Says why a hook must not make a clone's first handoff, if a build would publish it.
pub fn against_first_handoff(workspace: &Workspace) -> Result<Option<String>> {
    if workspace.is_in_use() || workspace.file()?.exists() {
        return Ok(None);
    }
    let is_our_choice = workspace.settings.path_origin == Origin::Default;
    let stops = |exposure: &Exposure| match exposure.mend {
        Mend::Listing(_) => true,
        Mend::ByHand(_) => is_our_choice,
        Mend::Move | Mend::AddTo(_) => false,
    };
    let found = planned(workspace).into_iter().find(stops);
    Ok(found.map(|exposure| {
        format!(
            "{}, so none is kept yet; run `git handoff install`",
            exposure.harm()
        )
    }))
}

/// Has the command end with a word on each problem of that kind.
pub fn mention(workspace: &Workspace) -> Result<()> {
    for Diagnosis {
        ok, detail, fix, ..
    } in report(workspace)?
    {
        if !ok && let Some(fix) = fix {
            workspace.notify(Notice::Other(format!("{detail}; {fix}")));
        }
    }
    Ok(())
}
