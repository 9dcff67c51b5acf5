//! One call of a git hook, and what its arguments mean.

use anyhow::Result;
use chrono::TimeDelta;

use crate::git::Repo;
use crate::model::{GitHook, Head, Operation, Via, now};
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
    /// Tells whether the work tree is in a passing state, or another hook covers this event.
    pub(super) fn is_to_be_skipped(&self, repo: &Repo, head: &Head) -> Result<bool> {
        let argument = |index: usize| self.arguments.get(index).map(String::as_str);
        // An amend has been through post-commit already.
        let is_amend = self.hook == GitHook::PostRewrite && argument(0) == Some("amend");
        // pre-commit checks files out to hide unstaged work for a moment; that tree is not the true one.
        let is_file_checkout = self.hook == GitHook::PostCheckout && argument(2) == Some("0");
        if is_amend || is_file_checkout {
            return Ok(true);
        }
        Ok(head.branch.is_none()
            && matches!(
                repo.operation()?,
                Some(Operation::Rebase | Operation::Bisect)
            ))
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
        self.pushed_refs
            .as_ref()
            .is_none_or(|refs| refs.lines().any(|line| pushes(line, head)))
    }
}

fn pushes(line: &str, head: &Head) -> bool {
    // The local name may hold spaces, so the line is split from the right.
    let [_, remote, id, local] = line.trim_end().rsplitn(4, ' ').collect::<Vec<_>>()[..] else {
        return false;
    };
    if !remote.starts_with("refs/") || remote.starts_with("refs/tags/") {
        return false;
    }
    if local.starts_with("refs/") {
        return local
            .strip_prefix("refs/heads/")
            .is_some_and(|name| Some(name) == head.branch.as_deref());
    }
    local.starts_with("HEAD")
        || head
            .commit
            .as_ref()
            .is_some_and(|commit| commit.as_str() == id)
}
