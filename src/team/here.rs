//! How each branch stands in this clone: where it is checked out, what could be lost, its checks and its agent.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use crate::facts::unsaved::{self, Unpushed};
use crate::facts::worktree::{Scan, tree_equals};
use crate::git::{Repo, WorkTree};
use crate::model::{CheckRun, Commit, Freshness, Key, ObjectId, Operation, Time};
use crate::store::{AgentSession, Role};
use crate::workspace::{Caller, Workspace, processes};

/// Uncommitted files whose times say when the work was last touched.
const MAX_DATED_FILES: usize = 20;

/// What this clone knows of a branch beside its notes.
#[derive(Default)]
pub struct Here {
    pub work_tree: Option<PathBuf>,
    /// `None` if it is not checked out, or its work tree could not be scanned.
    pub uncommitted: Option<usize>,
    pub is_detached: bool,
    pub operation: Option<Operation>,
    pub unpushed: usize,
    pub stashes: usize,
    pub check: Option<CheckState>,
    pub agent: Option<Turn>,
    pub last_commit: Option<Commit>,
    /// When an uncommitted file last changed, in seconds since the epoch.
    pub edited: Option<i64>,
}

/// What the recorded checks say of the code as it is.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckState {
    Passed,
    Failed,
    Outdated,
}

/// A coding agent's turn that has not ended.
#[derive(Serialize)]
pub struct Turn {
    pub client: String,
    pub since: Time,
    /// Otherwise it was cut off.
    pub running: bool,
    pub request: Option<String>,
}

/// A work tree, scanned.
struct Checkout {
    root: PathBuf,
    key: Key,
    /// `None` for the one that this run is in.
    workspace: Option<Workspace>,
    scan: Scan,
}

/// The clone's branches and work trees, read once.
pub struct Survey<'a> {
    workspace: &'a Workspace,
    tips: BTreeMap<String, ObjectId>,
    /// By branch. A detached HEAD goes by the name of its handoff's folder.
    checkouts: HashMap<String, Checkout>,
    /// The work trees that could not be opened, as with broken settings, by branch.
    unopened: HashMap<String, PathBuf>,
    stashes: HashMap<String, usize>,
    unpushed: Unpushed,
    turns: Vec<AgentSession>,
}

impl<'a> Survey<'a> {
    /// Scans each work tree.
    pub fn take(workspace: &'a Workspace) -> Result<Self> {
        let repo = &workspace.repo;
        let branches = repo.all_branches()?;
        let mut unopened = HashMap::new();
        let open = |tree: WorkTree| {
            let repo = Repo::open_other(&tree.root).ok()?;
            let branch = repo.head().ok()?.branch;
            let opened = Workspace::open(repo, Caller::Onlooker).ok();
            unopened.extend(
                branch
                    .filter(|_| opened.is_none())
                    .map(|branch| (branch, tree.root)),
            );
            opened
        };
        let others = repo
            .other_work_trees()
            .into_iter()
            .filter_map(open)
            .map(Some);
        let mut checkouts = HashMap::new();
        for other in std::iter::once(None).chain(others) {
            let there = other.as_ref().unwrap_or(workspace);
            let Ok(head) = there.repo.head() else {
                continue;
            };
            let branch = head
                .branch
                .clone()
                .or_else(|| there.repo.branch_in_operation());
            let checkout = Checkout {
                root: there.repo.root.clone(),
                key: there.store.worktree,
                scan: Scan::take(there.project(), &head),
                workspace: None,
            };
            let name = branch.unwrap_or_else(|| there.store.branch_dir(None).name);
            checkouts.entry(name).or_insert(Checkout {
                workspace: other,
                ..checkout
            });
        }
        let heads = checkouts
            .values()
            .filter_map(|checkout| checkout.scan.head.commit.clone());
        let mut turns = workspace.store.agents().sessions();
        turns.retain(|session| {
            session.turn_began.is_some() && session.turn_began > session.passed_by
        });
        turns.sort_by_key(|session| session.turn_began);
        let local = branches.iter().filter_map(|branch| {
            Some((
                branch.name.strip_prefix("refs/heads/")?.to_owned(),
                branch.tip.clone(),
            ))
        });
        Ok(Self {
            workspace,
            tips: local.collect(),
            stashes: unsaved::stashes(repo)?,
            unpushed: Unpushed::read(repo, &branches, heads.collect())?,
            checkouts,
            unopened,
            turns,
        })
    }

    /// Returns the names of the local branches and the detached work trees.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        let only_checked_out = self
            .checkouts
            .keys()
            .filter(|name| !self.tips.contains_key(*name));
        self.tips.keys().chain(only_checked_out)
    }

    /// Returns how a branch with these checks stands. `fetched` is its commit if this clone has no branch of that name.
    pub fn of(&self, name: &str, checks: &[CheckRun], fetched: Option<&ObjectId>) -> Result<Here> {
        let checkout = self.checkouts.get(name);
        let scan = checkout.map(|checkout| &checkout.scan);
        let own_tip = self
            .tips
            .get(name)
            .or(scan.and_then(|scan| scan.head.commit.as_ref()));
        let tip = own_tip.or(fetched);
        let is_current = |check: &CheckRun| match checkout {
            Some(there) => {
                let project = there.workspace.as_ref().unwrap_or(self.workspace).project();
                there.scan.freshness(project, check) == Freshness::Current
            }
            None => tip.is_some_and(|tip| {
                !check.unscanned
                    && tree_equals(self.workspace.project(), tip, &check.content).unwrap_or(false)
            }),
        };
        Ok(Here {
            work_tree: checkout
                .map(|checkout| &checkout.root)
                .or(self.unopened.get(name))
                .cloned(),
            is_detached: !self.tips.contains_key(name)
                && scan.is_some_and(|scan| scan.head.branch.is_none()),
            operation: checkout.and_then(|there| {
                there
                    .workspace
                    .as_ref()
                    .unwrap_or(self.workspace)
                    .repo
                    .operation()
                    .ok()?
            }),
            uncommitted: scan
                .filter(|scan| scan.error.is_none())
                .map(|scan| scan.dirty.len()),
            unpushed: own_tip.map_or(0, |tip| self.unpushed.count(tip)),
            stashes: unsaved::stashes_on(&self.workspace.repo, &self.stashes, name),
            check: state_of(checks, is_current),
            agent: self.turn_on(name, checkout),
            last_commit: tip.and_then(|tip| self.workspace.repo.commit(tip).ok()?),
            edited: checkout.and_then(last_edit),
        })
    }

    /// A turn belongs to the branch that its request was made on, or else to the one in its work tree.
    fn turn_on(&self, name: &str, checkout: Option<&Checkout>) -> Option<Turn> {
        self.turns.iter().rev().find_map(|session| {
            let request = session
                .quotes
                .iter()
                .rfind(|quote| quote.role == Role::Request);
            let running = session.process.is_some_and(processes::is_running);
            let is_its = match request
                .and_then(|request| request.branch.as_deref())
                .filter(|_| !running)
            {
                Some(branch) => branch == name,
                None => checkout.is_some_and(|checkout| checkout.key == session.worktree),
            };
            Some(Turn {
                client: session.client.clone(),
                since: session.turn_began.filter(|_| is_its)?,
                running,
                request: request.map(|request| request.text.clone()),
            })
        })
    }
}

/// A pass counts only while no other check has a failure on record.
fn state_of(checks: &[CheckRun], is_current: impl Fn(&CheckRun) -> bool) -> Option<CheckState> {
    let (passed, failed): (Vec<_>, Vec<_>) = checks.iter().partition(|check| check.exit == 0);
    if failed
        .iter()
        .any(|check| !check.interrupted && is_current(check))
    {
        Some(CheckState::Failed)
    } else if failed.is_empty() && passed.into_iter().any(is_current) {
        Some(CheckState::Passed)
    } else {
        (!checks.is_empty()).then_some(CheckState::Outdated)
    }
}

fn last_edit(checkout: &Checkout) -> Option<i64> {
    let files = checkout.scan.dirty.iter().take(MAX_DATED_FILES);
    let times = files.filter_map(|file| {
        checkout
            .root
            .join(file.path.to_path())
            .symlink_metadata()
            .ok()?
            .modified()
            .ok()
    });
    Some(chrono::DateTime::<chrono::Utc>::from(times.max()?).timestamp())
}

impl Here {
    /// Tells whether the work tree or the stash may hold work, or git or an agent is in the middle of some.
    pub fn has_loose_work(&self) -> bool {
        self.work_tree.is_some() && self.uncommitted != Some(0)
            || self.operation.is_some()
            || self.stashes > 0
            || self.agent.is_some()
    }
}
