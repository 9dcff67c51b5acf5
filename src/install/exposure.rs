//! Finds the private files that one of the project's tools would read, and what would stop it.

use std::cell::LazyCell;

use anyhow::Result;

use super::relocate;
use crate::config::Origin;
use crate::model::{Diagnosis, RepoPath, text};
use crate::workspace::ignore_files::{self, FOR_CARGO, FOR_GIT, FOR_PRETTIER};
use crate::workspace::other_tools::{List, Remedy, TOOLS, Tool, Tree};
use crate::workspace::{Notice, Workspace};

/// Where the store is, for a tool that takes the git directory with the rest.
const STORE: &str = ".git/handoff";
/// A list may hide or admit the Markdown there apart from the rest.
const IN_THE_STORE: [&str; 2] = [".git/handoff/any", ".git/handoff/any.md"];

/// Private files that one tool would read.
pub(super) struct Exposure {
    pub tool: &'static Tool,
    /// Those in the work tree.
    pub paths: Vec<RepoPath>,
    pub takes_the_store: bool,
    /// The handoffs of work trees inside this one. Like the store, they cannot be put away from here.
    pub inner: Vec<String>,
    pub mend: Mend,
}

/// What ends an exposure.
#[derive(Clone, PartialEq)]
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
fn mends_for(
    remedy: Remedy,
    tree: &Tree<'_>,
    path: &str,
    has_ignore_file: impl Fn(&str) -> bool,
) -> Vec<Mend> {
    let listing = |list: List| {
        (!tree.lists(&list, path)).then(|| {
            tree.file_behind(&list)
                .map_or(Mend::AddTo(list), Mend::Listing)
        })
    };
    let add_to = |list: List| (!tree.lists(&list, path)).then_some(Mend::AddTo(list));
    let npm_list_beside = || tree.root.join(path).with_file_name(List::Npm.name());
    let mend = match remedy {
        Remedy::ImageLists(builder) => {
            let lists = builder.lists_for(tree, path);
            return lists.into_iter().filter_map(listing).collect();
        }
        Remedy::DotFolder => Some(Mend::Move),
        Remedy::TopGitignore => listing(List::Git),
        // npm reads a folder's `.gitignore` only where that has no `.npmignore`.
        Remedy::NearestGitignore
            if has_ignore_file(FOR_GIT) && !npm_list_beside().exists()
                || has_ignore_file(List::Npm.name()) =>
        {
            None
        }
        Remedy::NearestGitignore if tree.has(List::Npm.name()) => add_to(List::Npm),
        Remedy::NearestGitignore => listing(List::Git),
        Remedy::PrettierOptions if has_ignore_file(FOR_PRETTIER) => None,
        Remedy::PrettierOptions if tree.lists(&List::Prettier, path) => None,
        Remedy::PrettierOptions => add_to(List::Git),
        Remedy::Subpackage if has_ignore_file(FOR_CARGO) => None,
        Remedy::Subpackage => Some(Mend::Move),
        Remedy::OwnList(change) => Some(Mend::ByHand(change)),
    };
    Vec::from_iter(mend)
}

/// Examines private paths, with the ignore files among them taken to be in place.
pub(super) fn among(workspace: &Workspace, private: &[RepoPath]) -> Vec<Exposure> {
    let tree = Tree::new(&workspace.repo.root);
    let inner = LazyCell::new(|| inner_handoffs(workspace));
    let mut exposures: Vec<Exposure> = Vec::new();
    for tool in &TOOLS {
        let is_an_image = matches!(tool.remedy, Remedy::ImageLists(_));
        let inner: &[String] = if is_an_image && (tool.reads)(&tree, STORE) {
            &inner
        } else {
            &[]
        };
        for found in to_tool(tool, &tree, private, inner) {
            // Docker and Podman mostly read one list.
            let is_known = is_an_image
                && exposures
                    .iter()
                    .any(|known| known.mend == found.mend && known.spelled() == found.spelled());
            if !is_known {
                exposures.push(found);
            }
        }
    }
    exposures
}

fn inner_handoffs(workspace: &Workspace) -> Vec<String> {
    let from_here = |root: &std::path::Path| {
        let folder = root.strip_prefix(&workspace.repo.root).ok()?;
        let has_one = root.join(workspace.settings.path.to_path()).exists();
        let folder = folder.to_string_lossy().replace('\\', "/");
        has_one.then(|| format!("{folder}/{}", workspace.settings.path))
    };
    let trees = workspace.repo.other_work_trees();
    trees
        .iter()
        .filter_map(|tree| from_here(&tree.root))
        .collect()
}

/// Returns one exposure for each mend that a tool needs.
fn to_tool(
    tool: &'static Tool,
    tree: &Tree<'_>,
    private: &[RepoPath],
    inner: &[String],
) -> Vec<Exposure> {
    let is_an_image = matches!(tool.remedy, Remedy::ImageLists(_));
    // Only a tool that packs everything would take an ignore file.
    let packs_everything = is_an_image || tool.remedy == Remedy::TopGitignore;
    let in_the_tree = private
        .iter()
        .filter(|path| packs_everything || !ignore_files::is_ignore_file(path))
        .map(|path| (path.to_string(), Some(path)));
    let in_the_store = IN_THE_STORE.iter().filter(|_| is_an_image);
    let mut exposures: Vec<Exposure> = Vec::new();
    let elsewhere = in_the_store
        .copied()
        .chain(inner.iter().map(String::as_str));
    for (spelled, path) in in_the_tree.chain(elsewhere.map(|file| (file.to_owned(), None))) {
        if !(tool.reads)(tree, &spelled) {
            continue;
        }
        let has_ignore_file = |name: &str| {
            let folder = path.and_then(RepoPath::folder);
            folder.is_some_and(|folder| private.contains(&folder.join(name)))
        };
        for mend in mends_for(tool.remedy, tree, &spelled, has_ignore_file) {
            let known = exposures.iter().position(|known| known.mend == mend);
            let exposure = match known {
                Some(index) => &mut exposures[index],
                None => exposures.push_mut(Exposure {
                    tool,
                    paths: Vec::new(),
                    takes_the_store: false,
                    inner: Vec::new(),
                    mend,
                }),
            };
            match path {
                None if inner.contains(&spelled) => exposure.inner.push(spelled.clone()),
                None => exposure.takes_the_store = true,
                Some(path) if exposure.paths.contains(path) => {}
                Some(path) => exposure.paths.push(path.clone()),
            }
        }
    }
    exposures
}

/// Tells whether only this list can keep a publisher off a path.
pub(super) fn relies_on(list: &List, tree: &Tree<'_>, path: &RepoPath) -> bool {
    let spelled = path.to_string();
    TOOLS.iter().any(|tool| {
        let lists = match tool.remedy {
            Remedy::TopGitignore => vec![List::Git],
            Remedy::NearestGitignore if path.folder().is_none() => vec![List::Git],
            Remedy::ImageLists(builder) => builder.lists_for(tree, &spelled),
            _ => Vec::new(),
        };
        let is_the_one = |read: &List| tree.file_behind(read).as_ref() == Some(list);
        lists.iter().any(is_the_one) && (tool.reads)(tree, &spelled)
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
    /// Returns what the tool must be kept off. The store comes second, so that a short message names it.
    pub(super) fn spelled(&self) -> Vec<String> {
        let mut paths: Vec<_> = self.paths.iter().map(RepoPath::to_string).collect();
        if self.takes_the_store {
            paths.insert(paths.len().min(1), STORE.to_owned());
        }
        paths.extend(self.inner.iter().cloned());
        paths
    }

    /// Says which tool would do what.
    pub(super) fn harm(&self) -> String {
        let mut paths = self.spelled();
        if self.mend == Mend::Move {
            paths.truncate(1);
        }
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
        let is_our_choice = workspace.settings.path_origin == Origin::Default;
        let (is_problem, fix) = match &self.mend {
            Mend::Listing(list) => (
                true,
                format!("run `git handoff install`, which adds lines to {list}"),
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
                format!("add to {list}: {}", self.spelled().join(" ")),
            ),
            Mend::ByHand(change) => (is_our_choice, (*change).to_owned()),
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
    for diagnosis in report(workspace)? {
        say(workspace, diagnosis);
    }
    Ok(())
}

/// As `mention`, for the store and the work trees inside this one.
pub(super) fn mention_the_store(workspace: &Workspace) -> Result<()> {
    if workspace.store.is_in_use() {
        for exposure in among(workspace, &[]) {
            say(workspace, exposure.diagnose(workspace)?);
        }
    }
    Ok(())
}

fn say(
    workspace: &Workspace,
    Diagnosis {
        ok, detail, fix, ..
    }: Diagnosis,
) {
    if !ok && let Some(fix) = fix {
        workspace.notify(Notice::Other(format!("{detail}; {fix}")));
    }
}
