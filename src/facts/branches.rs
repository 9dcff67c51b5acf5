//! What git knows of branches: which is the default, and what the reflog says, where there is one.

use anyhow::Result;

use super::project::Project;
use crate::git::{ReflogEntry, Repo, is_branch_name};
use crate::model::{Key, ObjectId};

/// `git branch -c` copies the log too, so what stands before this entry is another branch's past.
const COPIED: &str = "Branch: copied refs/heads/";

/// A branch that others are measured from.
#[derive(Default)]
pub struct Trunk {
    /// `None` if the repository has no such branch.
    pub name: Option<String>,
    /// Its local and remote commits.
    pub tips: Vec<ObjectId>,
}

fn named(repo: &Repo, name: &str, folders: &[&str]) -> Result<Option<Trunk>> {
    let mut tips = Vec::new();
    for folder in folders {
        tips.extend(repo.resolve(&format!("refs/{folder}/{name}"))?);
    }
    tips.dedup();
    Ok((!tips.is_empty()).then(|| Trunk {
        name: Some(name.to_owned()),
        tips,
    }))
}

/// The remote that the project lives on.
struct MainRemote {
    /// Under `refs/`.
    folder: String,
    /// Its default branch, if the clone has recorded that.
    head: Option<String>,
}

/// Returns `origin` if there is one, or else the first remote whose default branch is known, or else the first.
fn main_remote(repo: &Repo) -> Result<MainRemote> {
    let mut remotes = repo.remotes();
    if remotes.is_empty() || remotes.contains(&"origin") {
        remotes = vec!["origin"];
    }
    remotes.sort_by_key(|remote| *remote != "upstream");
    for remote in &remotes {
        let folder = format!("remotes/{remote}");
        let target = repo
            .symbolic_target(&format!("refs/{folder}/HEAD"))?
            .unwrap_or_default();
        if let Some(head) = target.strip_prefix(&format!("refs/{folder}/")) {
            return Ok(MainRemote {
                head: Some(head.to_owned()),
                folder,
            });
        }
    }
    Ok(MainRemote {
        folder: format!("remotes/{}", remotes[0]),
        head: None,
    })
}

/// Returns the commit of a branch on any remote, as of the last fetch.
pub fn tip_on_a_remote(repo: &Repo, branch: &str) -> Result<Option<ObjectId>> {
    for remote in repo.remotes() {
        if let Some(tip) = repo.resolve(&format!("refs/remotes/{remote}/{branch}"))? {
            return Ok(Some(tip));
        }
    }
    Ok(None)
}

/// Returns the default branch. `current` counts as existing even before its first commit.
pub fn default_branch(repo: &Repo, current: Option<&str>) -> Result<Trunk> {
    let MainRemote { folder, head } = main_remote(repo)?;
    let folders = ["heads", &folder];
    let configured = repo
        .config()
        .get("init.defaultBranch")
        .filter(|name| is_branch_name(name));
    for name in head
        .as_deref()
        .into_iter()
        .chain(configured)
        .chain(["main", "master", "trunk"])
    {
        if let Some(trunk) = named(repo, name, &folders)? {
            return Ok(trunk);
        }
        if Some(name) == current {
            return Ok(Trunk {
                name: Some(name.to_owned()),
                tips: Vec::new(),
            });
        }
    }
    Ok(match first_branch(repo)? {
        Some(name) => named(repo, &name, &folders)?.unwrap_or_default(),
        None => Trunk::default(),
    })
}

/// Returns the branch that the repository began with, as far as the reflogs tell.
fn first_branch(repo: &Repo) -> Result<Option<String>> {
    const MAX_BRANCHES: usize = 200;
    let mut begun = Vec::new();
    for name in repo.branches()?.into_iter().take(MAX_BRANCHES) {
        if let Some(first) = repo.reflog_start(&format!("refs/heads/{name}"), 1)?.pop()
            && first.message.starts_with("commit (initial)")
        {
            begun.push((first.time, name));
        }
    }
    Ok(begun.into_iter().min().map(|(_, name)| name))
}

/// Tells whether a branch is one that StGit or GitButler keeps for its own records. It holds other branches' commits.
pub fn is_a_tools_own(name: &str) -> bool {
    name.ends_with(".stgit")
        || [
            "gitbutler/workspace",
            "gitbutler/integration",
            "gitbutler/target",
            "gitbutler/edit",
        ]
        .contains(&name)
}

/// Returns the branch that the setting `base` names, if it is set and this clone has it.
pub fn configured_base(project: Project<'_>) -> Result<Option<Trunk>> {
    match &project.settings.base {
        Some(name) if is_branch_name(name) => named(
            project.repo,
            name,
            &["heads", &main_remote(project.repo)?.folder, "remotes"],
        ),
        _ => Ok(None),
    }
}

/// Returns the names of the default branch and of the configured base.
pub fn trunk_names(project: Project<'_>) -> Result<Vec<String>> {
    let current = project.repo.head()?.branch;
    let mut names = Vec::from_iter(default_branch(project.repo, current.as_deref())?.name);
    if let Some(base) = &project.settings.base {
        names.push(base.clone());
        names.extend(
            base.split_once('/')
                .map(|(_, without_remote)| without_remote.to_owned()),
        );
    }
    Ok(names)
}

/// The commits that are certainly not a branch's own work.
#[derive(Default)]
pub struct Base {
    /// Empty for the default branch and the configured base, which have no start, and where there is neither.
    pub tips: Vec<ObjectId>,
    pub is_configured: bool,
}

/// Returns what a branch is measured from.
pub fn base_of(project: Project<'_>, branch: Option<&str>) -> Result<Base> {
    let default = default_branch(project.repo, branch)?;
    if branch.is_some() && default.name.as_deref() == branch {
        return Ok(Base::default());
    }
    let Some(configured) = configured_base(project)? else {
        return Ok(Base {
            tips: default.tips,
            is_configured: false,
        });
    };
    let name = configured.name.unwrap_or_default();
    let without_remote = name.split_once('/').map(|(_, rest)| rest);
    if branch.is_some_and(|branch| branch == name || Some(branch) == without_remote) {
        return Ok(Base::default());
    }
    Ok(Base {
        tips: [configured.tips, default.tips].concat(),
        is_configured: true,
    })
}

/// The start of a branch's reflog. Git may keep none, or have expired it, so it is only ever a hint.
#[derive(Clone, Default)]
pub struct Birth {
    pub branch: String,
    pub has_log: bool,
    /// Stands for the entry that created the branch.
    pub born: Option<Key>,
    /// Later such entries. Under reftable, `git branch -M` mixes the log of the branch that it replaces into this one.
    pub also_born: Vec<Key>,
    /// The creations from before the log shows this name being given up. Those of a branch that was replaced come later.
    pub born_before_leaving: Vec<Key>,
    /// Stands for the entry after the first.
    pub first_move: Option<Key>,
    /// Set if the branch was cut from something, and did not come with the clone or its first commit.
    pub cut: Option<Cut>,
}

impl Birth {
    /// Tells whether the log shows this creation.
    pub fn shows(&self, born: Option<Key>) -> bool {
        born.is_some_and(|born| self.born == Some(born) || self.also_born.contains(&born))
    }
}

/// Where and when a branch was cut.
#[derive(Clone)]
pub struct Cut {
    /// As it was typed, such as `HEAD` or `origin/main`.
    pub from: String,
    pub commit: ObjectId,
    pub time: i64,
}

/// Reads how a branch began.
pub fn birth(repo: &Repo, branch: &str) -> Result<Birth> {
    const CUT: &str = "branch: Created from ";
    let key = |entry: &ReflogEntry| {
        let id = entry.id.as_ref().map_or("", ObjectId::as_str);
        Key::of(format!("{id} {} {}", entry.time, entry.message))
    };
    let cut = |entry: &ReflogEntry| {
        Some(Cut {
            from: entry.message.strip_prefix(CUT)?.to_owned(),
            commit: entry.id.clone()?,
            time: entry.time,
        })
    };
    let is_reftable = repo.config().get("extensions.refStorage") == Some("reftable");
    let start = repo.reflog_start(
        &format!("refs/heads/{branch}"),
        if is_reftable { usize::MAX } else { 2 },
    )?;
    let is_creation = |entry: &&ReflogEntry| {
        [CUT, "commit (initial)", "clone:"]
            .iter()
            .any(|verb| entry.message.starts_with(verb))
    };
    let leaving = format!("Branch: renamed refs/heads/{branch} ");
    let left_at = start
        .iter()
        .rposition(|entry| entry.message.starts_with(&leaving));
    let before_leaving = start[..left_at.unwrap_or_default()].iter();
    let creation = start.first().filter(is_creation);
    Ok(Birth {
        branch: branch.to_owned(),
        has_log: !start.is_empty(),
        born: creation.map(key),
        also_born: start.iter().skip(1).filter(is_creation).map(key).collect(),
        born_before_leaving: before_leaving.filter(is_creation).map(key).collect(),
        first_move: start.get(1).map(key),
        cut: creation.and_then(cut),
    })
}

/// Tells whether a branch was checked out from a remote's branch of the same name.
pub fn is_from_remote(repo: &Repo, branch: &str, birth: &Birth) -> Result<bool> {
    let is_namesake = |name: &str| {
        name.trim_start_matches("refs/")
            .trim_start_matches("remotes/")
            .split_once('/')
            .is_some_and(|(remote, rest)| rest == branch && repo.has_remote_named(remote))
    };
    if let Some(cut) = &birth.cut {
        return Ok(is_namesake(&cut.from));
    }
    Ok(repo
        .upstream_ref(branch)?
        .is_some_and(|name| is_namesake(&name)))
}

/// Returns the names that a branch has had, the latest first.
pub fn former_names(repo: &Repo, branch: &str) -> Result<Vec<String>> {
    let former = |entry: &ReflogEntry| {
        let names = entry.message.strip_prefix("Branch: renamed refs/heads/")?;
        Some(names.split(' ').next()?.to_owned())
    };
    Ok(repo
        .branch_log(branch)?
        .iter()
        .rev()
        .take_while(|entry| !entry.message.starts_with(COPIED))
        .filter_map(former)
        .collect())
}

/// Returns the branch that `git branch -c` made this one from.
pub fn copied_from(repo: &Repo, branch: &str) -> Result<Option<String>> {
    let source = |entry: &ReflogEntry| {
        let names = entry.message.strip_prefix(COPIED)?;
        Some(names.split(' ').next()?.to_owned())
    };
    Ok(repo.branch_log(branch)?.iter().rev().find_map(source))
}

/// Returns what HEAD was on, if it moved to a branch as that was created.
pub fn entered_from(repo: &Repo, branch: &str, created: i64) -> Result<Option<String>> {
    let source = |entry: &ReflogEntry| {
        let (from, to) = entry
            .message
            .strip_prefix("checkout: moving from ")?
            .split_once(" to ")?;
        (to == branch && (created..=created + 1).contains(&entry.time)).then(|| from.to_owned())
    };
    Ok(repo.reflog("HEAD")?.iter().rev().find_map(source))
}

/// Tells whether a reflog entry is that of a commit being made.
fn made_a_commit(entry: &ReflogEntry) -> bool {
    let (verb, rest) = entry.message.split_once(':').unwrap_or_default();
    let is_making = verb.starts_with("commit") || ["cherry-pick", "revert", "am"].contains(&verb);
    is_making && rest != " fast-forward" || rest.starts_with(" Merge made by")
}

/// Returns the commits that a ref's log says were made on it.
pub fn made_on(repo: &Repo, name: &str) -> Result<Vec<ObjectId>> {
    let own = repo
        .reflog(name)?
        .into_iter()
        .rev()
        .take_while(|entry| !entry.message.starts_with(COPIED));
    Ok(own
        .filter(made_a_commit)
        .filter_map(|entry| entry.id)
        .collect())
}

/// Returns the commits that were made since HEAD last moved for another reason.
pub fn made_since_checkout(repo: &Repo) -> Result<Vec<ObjectId>> {
    let log = repo.reflog("HEAD")?.into_iter().rev();
    Ok(log
        .take_while(made_a_commit)
        .filter_map(|entry| entry.id)
        .collect())
}
