//! What has become of the base since a branch left it: it has moved under the branch's files, or has taken the branch in.

use std::collections::HashSet;

use anyhow::Result;

use super::branches;
use super::landed::Landed;
use super::own_work::{self, Files, Now};
use super::project::Project;
use crate::document::inline::code;
use crate::model::text::{count, some_of};
use crate::model::{Drift, DriftKind, Head, ObjectId, RepoPath, WorkCommit};

const MAX_NAMED: usize = 4;

/// Tells whether a branch has landed. One with no work of its own has not.
pub fn has_landed(
    project: Project<'_>,
    head: &Head,
    recorded: &[WorkCommit],
    has_commits: bool,
) -> Result<bool> {
    let (Some(branch), Some(tip)) = (&head.branch, &head.commit) else {
        return Ok(false);
    };
    let has_work = has_commits
        || recorded.iter().any(|commit| commit.id == *tip)
        || branches::made_on(project.repo, &format!("refs/heads/{branch}"))?.contains(tip);
    Ok(has_work
        && !branches::trunk_names(project)?.contains(branch)
        && Landed::read(project)?.has_branch(tip, recorded)?)
}

/// The branch that the current one is to land in, as it was last fetched.
pub struct FetchedBase {
    name: String,
    tip: ObjectId,
}

impl FetchedBase {
    /// Finds it. That of the default branch is its upstream.
    pub fn find(project: Project<'_>, head: &Head) -> Result<Option<Self>> {
        let repo = project.repo;
        let is_trunk = branches::base_of(project, head.branch.as_deref())?
            .tips
            .is_empty();
        let name = match branches::configured_base(project)? {
            _ if is_trunk => head.branch.clone(),
            Some(configured) => configured.name,
            None => branches::default_branch(repo, None)?.name,
        };
        let Some(name) = name else { return Ok(None) };
        let mut places = Vec::from_iter(repo.upstream_ref(&name).unwrap_or_default());
        places.extend(
            repo.remotes()
                .iter()
                .map(|remote| format!("refs/remotes/{remote}/{name}")),
        );
        places.extend([format!("refs/remotes/{name}"), format!("refs/heads/{name}")]);
        let mut found = None;
        for place in places {
            if let Some(tip) = repo.resolve(&place)? {
                let name = place
                    .trim_start_matches("refs/remotes/")
                    .trim_start_matches("refs/heads/");
                found = Some(Self {
                    name: name.to_owned(),
                    tip,
                });
                break;
            }
        }
        // Work that was merged here and not pushed yet is the base's too.
        if let Some(fetched) = found.as_ref().filter(|_| !is_trunk)
            && let Some(tip) = repo.branch_tip(&name)?.filter(|tip| *tip != fetched.tip)
            && repo.is_ancestor(&fetched.tip, &tip)?
        {
            return Ok(Some(Self { name, tip }));
        }
        Ok(found)
    }

    /// Says so if the branch has landed.
    pub fn has_merged(
        &self,
        project: Project<'_>,
        head: &Head,
        recorded: &[WorkCommit],
        has_commits: bool,
    ) -> Result<Option<Drift>> {
        if !has_landed(project, head, recorded, has_commits)? {
            return Ok(None);
        }
        // It may have landed only in the local default branch, so the remote is not named.
        let remotes = project.repo.remotes();
        let local = remotes
            .iter()
            .find_map(|remote| self.name.strip_prefix(&format!("{remote}/")));
        let message = format!(
            "This branch has been merged into {}.",
            local.unwrap_or(&self.name)
        );
        Ok(Some(Drift::new(DriftKind::Merged, message)))
    }

    /// Says what it has done to the files that the branch changes or cites, if anything.
    pub fn moves(
        &self,
        project: Project<'_>,
        tip: &ObjectId,
        ours: &Files,
        cited: HashSet<RepoPath>,
    ) -> Result<Option<Drift>> {
        let repo = project.repo;
        if ours.is_empty() && cited.is_empty() {
            return Ok(None);
        }
        let Some(common) = repo
            .merge_base(tip, &self.tip)?
            .filter(|common| *common != self.tip)
        else {
            return Ok(None);
        };
        let [mut changed, mut renamed, mut deleted, mut added] = [const { Vec::new() }; 4];
        for (old, file) in own_work::committed(project, &common, &self.tip)? {
            let is_the_same = ours
                .get(&old)
                .is_some_and(|own| own.now == file.now && own.path == file.path);
            if is_the_same || !ours.contains_key(&old) && !cited.contains(&old) {
                continue;
            }
            let name = code(&old.to_string());
            match (&file.old, &file.now) {
                (_, Now::Gone) => deleted.push(name),
                (None, _) => added.push(name),
                _ if file.path != old => {
                    renamed.push(format!("{name} to {}", code(&file.path.to_string())))
                }
                _ => changed.push(name),
            }
        }
        let deeds = [
            ("changed", changed),
            ("added", added),
            ("renamed", renamed),
            ("deleted", deleted),
        ];
        let deeds = deeds.iter().filter(|(_, names)| !names.is_empty());
        let deeds: Vec<_> = deeds
            .map(|(verb, names)| format!("{verb} {}", some_of(names, MAX_NAMED)))
            .collect();
        if deeds.is_empty() {
            return Ok(None);
        }
        let [_, ahead] = repo.ahead_behind(tip, &self.tip)?;
        let message = format!(
            "{} is {} ahead. It {}.",
            self.name,
            count(ahead, "commit"),
            deeds.join(", and ")
        );
        Ok(Some(Drift::new(DriftKind::Base, message)))
    }
}
