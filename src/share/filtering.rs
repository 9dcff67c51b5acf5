//! The rules for filtered files: what went through a filter on one side comes back through it on the other.

use anyhow::{Result, bail};

use crate::git::{Filters, Repo};
use crate::model::text::{generated_line, one_line};
use crate::model::{Problem, RepoPath};

/// Returns the filters that these paths will pass on their way out.
pub fn at_sender(repo: &Repo, paths: &[&RepoPath]) -> Result<Filters> {
    let mut filters = repo.filters_of(paths)?;
    for (path, name) in &filters {
        // In a locked clone `git add` would store the plain text without a word.
        if name.contains("crypt") && !repo.has_filter(name) {
            bail!(
                Problem::refusal(format!(
                    "{path} is meant to be encrypted by {name}, which is not set up here, so nothing was pushed"
                ))
                .hint(way_to_set_up(name))
            );
        }
    }
    filters.retain(|_, name| repo.has_filter(name));
    Ok(filters)
}

/// Refuses a file that was sent through a filter, unless it has the same one `here`.
pub fn require_at_receiver(
    repo: &Repo,
    path: &RepoPath,
    sent_with: &str,
    here: &Filters,
) -> Result<()> {
    let name = one_line(sent_with, 60);
    let refusal = |cause: &str| {
        Problem::refusal(format!(
            "{path} was sent through the filter {name}, {cause}; nothing was changed"
        ))
    };
    if !repo.has_filter(sent_with) {
        bail!(refusal("which is not set up in this clone").hint(way_to_set_up(&name)));
    }
    if here.get(path).is_none_or(|held| held != sent_with) {
        bail!(
            refusal("and no attribute gives it that filter here")
                .hint(format!("pull the sender's .gitattributes, or give it `filter={name}` in .git/info/attributes"))
        );
    }
    Ok(())
}

/// Explains that git could not convert a file.
pub fn failed(error: &anyhow::Error) -> Problem {
    Problem::refusal(format!("git could not convert a file: {}", generated_line(&error.to_string(), 600)))
        .hint("nothing was sent or changed; check the file's filter and its attributes, then run this again")
}

/// As `failed`, for files that have arrived. Those in LFS must also be downloaded.
pub fn failed_to_receive(error: &anyhow::Error, filters: &Filters) -> Problem {
    match filters.values().any(|name| name == crate::git::lfs::FILTER) {
        true => failed(error).hint("if the remote lacks an LFS file, its sender can upload it with `git handoff push --all REMOTE`"),
        false => failed(error),
    }
}

fn way_to_set_up(filter: &str) -> String {
    let command = if filter.starts_with("git-crypt") {
        "run `git-crypt unlock`".to_owned()
    } else if filter == crate::git::lfs::FILTER {
        "install git-lfs and run `git lfs install`".to_owned()
    } else {
        format!("set up filter.{filter} in git's configuration")
    };
    format!("{command}, then run this again")
}
