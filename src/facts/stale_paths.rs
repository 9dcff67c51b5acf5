//! Finds the cited paths that are gone.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use crate::check::citations;
use crate::document::Document;
use crate::git::{Repo, is_safe_path};
use crate::model::RepoPath;

/// Missing paths looked up in the history at once.
const MAX_LOOKUPS: usize = 200;

/// Returns the cited paths that git once tracked and no longer does, with and without a closing `/`.
/// Most other missing paths are outputs, plans or short names.
pub fn cited_in(repo: &Repo, document: &Document) -> Result<HashSet<String>> {
    cited_by(repo, document.prose_lines().map(|(_, line)| line))
}

/// Returns the first of the paths that are `gone` which a text cites.
pub fn first_in(text: &str, gone: &HashSet<String>) -> Option<String> {
    citations::find(text)
        .into_iter()
        .map(|cited| cited.path)
        .find(|path| gone.contains(path))
}

/// As `cited_in`, for any texts.
pub fn cited_by<'a>(repo: &Repo, texts: impl Iterator<Item = &'a str>) -> Result<HashSet<String>> {
    let cited: BTreeSet<_> = texts
        .flat_map(citations::find)
        .map(|cited| cited.path)
        .collect();
    let is_missing = |path: &RepoPath| {
        is_safe_path(path) && repo.root.join(path.to_path()).symlink_metadata().is_err()
    };
    let missing: Vec<_> = cited
        .iter()
        .map(|path| RepoPath::new(path.trim_end_matches('/')))
        .filter(is_missing)
        .take(MAX_LOOKUPS)
        .collect();

    let removals = repo.removals(&missing)?;
    let once_tracked: HashSet<_> = removals
        .keys()
        .flat_map(|path| path.folders().chain([path.clone()]))
        .collect();
    let mut suspects = Vec::new();
    for path in missing {
        if once_tracked.contains(&path) && !repo.is_ignored(&path)? {
            suspects.push(path);
        }
    }
    if suspects.is_empty() {
        return Ok(HashSet::new());
    }

    let tracked = repo.tracked_paths()?;
    let mut stale = HashSet::new();
    for path in suspects {
        let tail = [b"/", path.as_bytes()].concat();
        let names_another = tracked
            .iter()
            .any(|other| *other == path || other.as_bytes().ends_with(&tail));
        if !names_another {
            stale.extend([path.to_string(), format!("{path}/")]);
        }
    }
    Ok(stale)
}
