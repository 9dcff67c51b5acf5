//! Finds, among all branches, the sessions that made some changes.

use anyhow::Result;

use super::work::{Maker, Sought};
use crate::handoffs::sources::{Branch, Source};
use crate::model::{RepoPath, WorkCommit};
use crate::workspace::Workspace;

/// A session of one branch that made one of the changes.
pub struct Lead {
    /// Indexes of the branch and the change.
    pub branch: usize,
    pub change: usize,
    pub maker: Maker,
    /// The branch's recorded commits.
    pub commits: Vec<WorkCommit>,
    /// It may be chance, and a session of the default branch is known to have made the commit.
    pub is_contested: bool,
    is_of_a_trunk: bool,
}

/// Whoever merges a branch makes a commit on the default branch, and has not written the code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Strength {
    is_of_a_topic: bool,
    is_certain: bool,
}

impl Lead {
    fn strength(&self) -> Strength {
        Strength {
            is_of_a_topic: !self.is_of_a_trunk,
            is_certain: self.maker.is_certain,
        }
    }
}

/// Returns the best leads for each change.
pub fn find(
    workspace: &Workspace,
    branches: &[Branch],
    trunks: &[String],
    sought: &[Sought<'_>],
) -> Result<Vec<Lead>> {
    let mut leads = Vec::new();
    for (branch, Branch { name, sources, .. }) in branches.iter().enumerate() {
        let records: Vec<_> = sources.iter().map(Source::record).collect::<Result<_>>()?;
        // Only a fetched record has the lines of commits that this clone lacks.
        let lines: Vec<_> = records
            .iter()
            .flat_map(|record| record.lines.clone())
            .collect();
        for (source, mut record) in sources.iter().zip(records) {
            record.lines.clone_from(&lines);
            for (change, sought) in sought.iter().enumerate() {
                let mut makers = sought.makers_in(&record)?;
                makers.extend(maker_by_committed(workspace, source, sought));
                makers.dedup_by_key(|maker| maker.session);
                leads.extend(makers.into_iter().map(|maker| Lead {
                    branch,
                    change,
                    maker,
                    commits: record.commits.clone(),
                    is_contested: false,
                    is_of_a_trunk: trunks.contains(name),
                }));
            }
        }
    }
    keep_the_best(&mut leads, sought.len());
    Ok(leads)
}

fn maker_by_committed(
    workspace: &Workspace,
    source: &Source,
    sought: &Sought<'_>,
) -> Option<Maker> {
    let Source::Committed { path, .. } = source else {
        return None;
    };
    let path = RepoPath::new(path);
    if !sought.adds(&path) && !sought.may_be_named_in(&source.text()) {
        return None;
    }
    sought.maker_by_committed(&path, &source.read(workspace).ok()??)
}

fn keep_the_best(leads: &mut Vec<Lead>, changes: usize) {
    let mut best = vec![None; changes];
    for lead in leads.iter().filter(|lead| !lead.maker.could_be_chance) {
        best[lead.change] = best[lead.change].max(Some(lead.strength()));
    }
    leads.retain_mut(|lead| match best[lead.change] {
        None => true,
        Some(best) if lead.maker.could_be_chance => {
            lead.is_contested = true;
            !best.is_of_a_topic
        }
        Some(best) => lead.strength() == best,
    });
    leads.sort_by_key(|lead| lead.is_contested);
}
