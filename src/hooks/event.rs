//! One call of a git hook, and what its arguments mean.

use anyhow::Result;
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::git::Repo;
use crate::model::{GitHook, Head, ObjectId, Operation, Via, now};
use crate::store::HookRun;

/// One call of a git hook.
pub struct Event {
    pub hook: GitHook,
    pub arguments: Vec<String>,
    pub via: Via,
    /// The lines that pre-push got, if this installation has its own copy.
    pub pushed_refs: Option<String>,
}

impl Event {
    /// Tells whether the arguments alone show that there is nothing to do.
    pub fn is_of_no_concern(hook: GitHook, arguments: &[String]) -> bool {
        let argument = |index: usize| arguments.get(index).map(String::as_str);
        // An amend has been through post-commit already.
        let is_amend = hook == GitHook::PostRewrite && argument(0) == Some("amend");
        // pre-commit checks files out to hide unstaged work for a moment; that tree is not the true one.
        let is_file_checkout = hook == GitHook::PostCheckout && argument(2) == Some("0");
        is_amend || is_file_checkout
    }

    /// Tells whether the work tree is in a passing state.
    pub(super) fn is_in_passing(repo: &Repo, head: &Head) -> Result<bool> {
        Ok(head.branch.is_none()
            && matches!(
                repo.operation()?,
                Some(Operation::Rebase | Operation::Bisect)
            ))
    }

    /// Tells whether another branch or commit has been checked out.
    pub fn is_a_switch(&self) -> bool {
        self.hook == GitHook::PostCheckout && self.arguments.get(2).is_some_and(|kind| kind == "1")
    }

    /// Tells whether this is the event that other installations have just reported.
    pub(super) fn repeats(&self, earlier: &HookRun, head: &Head) -> bool {
        let is_same_moment = earlier.head == head.commit
            && earlier.branch == head.branch
            && now() - earlier.at < TimeDelta::seconds(10);
        // A line added by hand stands in the one hook file, so only git's configuration can precede it.
        let can_follow = self.via != Via::Manual
            || earlier
                .via
                .iter()
                .all(|via| matches!(via, Via::Config | Via::Global));
        is_same_moment && can_follow && !earlier.via.contains(&self.via)
    }

    /// Returns the operations that have ended when this hook runs, though git still shows them.
    pub(super) fn ended_operations(&self) -> &'static [Operation] {
        match self.hook {
            GitHook::PrePush => &[],
            GitHook::PostCheckout => &[Operation::Bisect, Operation::Rebase],
            GitHook::PostCommit | GitHook::PostMerge | GitHook::PostRewrite => &[
                Operation::Rebase,
                Operation::Merge,
                Operation::CherryPick,
                Operation::Revert,
            ],
        }
    }

    /// Tells whether a push may include the current branch, and is not only of tags, deletions or other branches.
    pub(super) fn may_push(&self, head: &Head) -> bool {
        self.pushed_branches(head)
            .is_none_or(|pushed| pushed.iter().any(|pushed| pushed.branch == head.branch))
    }

    /// Returns the branches that a push sends, or `None` if the list is another hook's to read.
    pub fn pushed_branches(&self, head: &Head) -> Option<Vec<Pushed>> {
        let lines = self.pushed_refs.as_ref()?.lines();
        Some(lines.filter_map(|line| Pushed::parse(line, head)).collect())
    }
}

/// One branch in a push.
#[derive(Serialize, Deserialize)]
pub struct Pushed {
    /// `None` for a detached HEAD.
    pub branch: Option<String>,
    pub commit: ObjectId,
    /// Its ref on the remote, if git has said which.
    pub target: Option<String>,
}

impl Pushed {
    fn parse(line: &str, head: &Head) -> Option<Self> {
        // The local name may hold spaces, so the line is split from the right.
        let [_, target, id, local] = line.trim_end().rsplitn(4, ' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        if !target.starts_with("refs/") || target.starts_with("refs/tags/") {
            return None;
        }
        let commit = ObjectId::parse(id)?;
        let branch = if local.starts_with("refs/") {
            Some(local.strip_prefix("refs/heads/")?.to_owned())
        } else if local.starts_with("HEAD") || head.commit.as_ref() == Some(&commit) {
            head.branch.clone()
        } else {
            return None;
        };
        Some(Self {
            branch,
            commit,
            target: Some(target.to_owned()),
        })
    }
}
