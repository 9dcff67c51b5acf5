//! Reads from the arguments of `git push` which branches it is about.

use anyhow::Result;

use crate::git::{Repo, is_branch_name};
use crate::hooks::Pushed;
use crate::model::Head;

const TAKE_A_VALUE: [&str; 6] = [
    "-o",
    "--push-option",
    "--repo",
    "--receive-pack",
    "--exec",
    "--recurse-submodules",
];

/// What is pushed when no refspec is given.
#[derive(Debug, Default, PartialEq)]
enum Scope {
    #[default]
    CurrentBranch,
    AllBranches,
    Tags,
}

/// The arguments of one `git push`.
#[derive(Debug, Default, PartialEq)]
pub struct PushLine {
    /// It is a dry run or a deletion.
    pub sends_nothing: bool,
    scope: Scope,
    refspecs: Vec<String>,
}

impl PushLine {
    /// Git takes short options together, and any start of a long one that is unambiguous.
    pub fn parse(arguments: &[String]) -> Self {
        let mut line = Self::default();
        let mut words = Vec::new();
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            match argument.as_str() {
                option if TAKE_A_VALUE.contains(&option) => drop(arguments.next()),
                "--all" | "--branches" | "--mirror" => line.scope = Scope::AllBranches,
                "--tags" => line.scope = Scope::Tags,
                long if long.starts_with("--") => {
                    line.sends_nothing |= long.starts_with("--dr") || long.starts_with("--de");
                }
                short if short.starts_with('-') => {
                    let flags = short.split('o').next().unwrap_or_default();
                    line.sends_nothing |= flags.contains(['n', 'd']);
                }
                _ => words.push(argument.clone()),
            }
        }
        // The first is the remote.
        line.refspecs = words.into_iter().skip(1).collect();
        line
    }

    /// Returns the local branches that it names.
    pub fn branches(&self, repo: &Repo, head: &Head) -> Result<Vec<Pushed>> {
        let refspecs = match self.scope {
            _ if !self.refspecs.is_empty() => self.refspecs.clone(),
            Scope::CurrentBranch => vec!["HEAD".to_owned()],
            Scope::AllBranches => repo.branches()?,
            Scope::Tags => Vec::new(),
        };
        let mut all = Vec::new();
        for refspec in &refspecs {
            let mut sides = refspec.trim_start_matches('+').splitn(2, ':');
            let branch = match sides.next() {
                Some("HEAD" | "@") => head.branch.as_deref(),
                source => source.map(|name| name.trim_start_matches("refs/heads/")),
            };
            if let Some(branch) = branch
                && is_branch_name(branch)
                && let Some(commit) = repo.branch_tip(branch)?
            {
                all.push(Pushed {
                    branch: Some(branch.to_owned()),
                    commit,
                    target: sides.next().map(full_name),
                });
            }
        }
        Ok(all)
    }
}

fn full_name(target: &str) -> String {
    if target.starts_with("refs/") {
        return target.to_owned();
    }
    format!("refs/heads/{target}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> PushLine {
        PushLine::parse(&Vec::from_iter(line.split(' ').map(String::from)))
    }

    #[test]
    fn dry_runs_and_deletions_send_nothing() {
        for line in ["-n", "-qn", "--dry", "origin --delete x", "-d origin x"] {
            assert!(parse(line).sends_nothing, "{line}");
        }
        for line in ["--no-thin", "-o -n", "-onotify", "origin n"] {
            assert!(!parse(line).sends_nothing, "{line}");
        }
    }

    #[test]
    fn an_options_value_is_no_refspec() {
        assert_eq!(
            parse("-o ci.skip origin --atomic a b:c").refspecs,
            ["a", "b:c"]
        );
    }
}
