//! Reads from the changed lines what the work in hand is about.

use std::collections::HashMap;

use anyhow::Result;
use bstr::ByteSlice;

use super::definitions::{defined_by, is_source};
use super::project::{MAX_READ_BYTES, Project};
use super::{changes, history, snapshot};
use crate::git::diff_lines;
use crate::model::text::generated_line;
use crate::model::{
    BranchSize, FileChange, Gist, InHand, ObjectId, RepoPath, Session, Snapshot, Version,
};
use crate::secrets;

/// Files that are read, in each list.
const MAX_FILES: usize = 15;
const EARLIER_COMMITS: usize = 5;

/// Reads the files that weigh most. The snapshot must be of the work tree.
pub fn gather(project: Project<'_>, snapshot: &Snapshot, session: &Session) -> Result<InHand> {
    let repo = project.repo;
    let mut in_hand = InHand {
        uncommitted: of_uncommitted(project, snapshot)?,
        committed: of_commits(project, snapshot)?,
        ..InHand::default()
    };
    if let Some(head) = &snapshot.head.commit {
        in_hand.branch = branch_size(project, head, session)?;
        let last = repo.commits(head, &[], EARLIER_COMMITS)?;
        in_hand.last_commits = last.iter().rev().map(snapshot::summarise).collect();
    }
    Ok(in_hand)
}

/// Returns `None` for a branch that has no start, such as the default one.
fn branch_size(
    project: Project<'_>,
    head: &ObjectId,
    session: &Session,
) -> Result<Option<BranchSize>> {
    let forks = history::forks_here(project.repo, session)?;
    if forks.is_empty() {
        return Ok(None);
    }
    let mut commits = project.repo.commits(head, &forks, history::MAX_WALK)?;
    let is_cut = commits.len() == history::MAX_WALK;
    commits.retain(|commit| !commit.is_merge());
    commits.reverse();
    Ok(Some(BranchSize {
        commits: commits.len(),
        files: changes::compose(project, &commits)?.len(),
        is_cut,
    }))
}

/// A file whose lines were not counted is binary, large or filtered, and is not read either.
fn worth_reading(changes: &[FileChange]) -> impl Iterator<Item = &FileChange> {
    let weightiest = FileChange::by_weight(changes).into_iter().take(MAX_FILES);
    weightiest.filter(|change| change.lines.is_some())
}

fn read(project: Project<'_>, version: Option<&Version>) -> Result<Vec<u8>> {
    let blob = version.map(|version| project.repo.blob(&version.id, MAX_READ_BYTES));
    Ok(blob.transpose()?.flatten().unwrap_or_default())
}

fn gist_of(path: &RepoPath, before: &[u8], after: &[u8]) -> Gist {
    let is_code = is_source(path, after) || is_source(path, before);
    gist(before, after, if is_code { defined_by } else { |_| None })
}

fn of_uncommitted(project: Project<'_>, snapshot: &Snapshot) -> Result<HashMap<RepoPath, Gist>> {
    let tree = project.repo.tree_of(snapshot.head.commit.as_ref())?;
    let mut gists = HashMap::new();
    for change in worth_reading(&snapshot.uncommitted) {
        let old_path = change.from.as_ref().unwrap_or(&change.path);
        let old = tree
            .as_ref()
            .map(|tree| project.repo.version_in(tree, old_path));
        let before = read(project, old.transpose()?.flatten().as_ref())?;
        let after = project.read_small(&change.path).unwrap_or_default();
        gists.insert(change.path.clone(), gist_of(&change.path, &before, &after));
    }
    Ok(gists)
}

/// Reads each stretch of the session's own commits by itself, so that what others did between them is not credited.
fn of_commits(project: Project<'_>, snapshot: &Snapshot) -> Result<HashMap<RepoPath, Gist>> {
    let mut commits = Vec::new();
    for summary in &snapshot.commits {
        commits.extend(project.repo.commit(&summary.id)?);
    }
    let files = changes::compose(project, &commits)?;
    let mut gists = HashMap::new();
    for change in worth_reading(&snapshot.changes) {
        let mut under_old_name = change
            .from
            .as_ref()
            .and_then(|from| files.get(from)?.before());
        let mut sum = Gist::default();
        for delta in files
            .get(&change.path)
            .into_iter()
            .flat_map(|history| history.stretches())
        {
            let before = read(project, under_old_name.take().or(delta.old.as_ref()))?;
            sum.follow_with(gist_of(
                &change.path,
                &before,
                &read(project, delta.new.as_ref())?,
            ));
        }
        gists.insert(change.path.clone(), sum);
    }
    Ok(gists)
}

/// A definition that the lines being read stand in.
struct Scope<'a> {
    name: &'a str,
    indent: usize,
}

/// Returns for each line the innermost definition that it is part of, going by indentation.
fn owners(text: &str, defined_by: fn(&str) -> Option<&str>) -> Vec<Option<&str>> {
    let mut scopes: Vec<Scope<'_>> = Vec::new();
    let mut owners = Vec::new();
    for line in text.lines() {
        let code = line.trim_start();
        let indent = line.len() - code.len();
        if !code.is_empty() && !code.starts_with(['{', '}', ')']) {
            while scopes.pop_if(|scope| scope.indent >= indent).is_some() {}
        }
        if let Some(name) = defined_by(line) {
            scopes.push(Scope { name, indent });
        }
        owners.push(scopes.last().map(|scope| scope.name));
    }
    owners
}

/// The lines of each definition, without those of the definitions in it.
#[derive(Default)]
struct Bodies<'a> {
    names: Vec<&'a str>,
    lines: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Bodies<'a> {
    fn of(text: &'a str, defined_by: fn(&str) -> Option<&str>) -> Self {
        let mut bodies = Self::default();
        for (line, owner) in text.lines().zip(owners(text, defined_by)) {
            let Some(name) = owner else { continue };
            if !bodies.lines.contains_key(name) {
                bodies.names.push(name);
            }
            let body = bodies.lines.entry(name).or_default();
            if line.contains(char::is_alphanumeric) {
                body.push(line.trim());
            }
        }
        bodies
    }
}

fn gist(before: &[u8], after: &[u8], defined_by: fn(&str) -> Option<&str>) -> Gist {
    let mut gist = Gist::default();
    let Some(diff) = diff_lines(before, after) else {
        return gist;
    };
    let before = before.to_str_lossy();
    let after = after.to_str_lossy();
    let old = Bodies::of(&before, defined_by);
    let new = Bodies::of(&after, defined_by);
    for name in &new.names {
        match old.lines.get(name) {
            None => gist.added.push(generated_line(name, 80)),
            Some(lines) if *lines != new.lines[name] => gist.changed.push(generated_line(name, 80)),
            Some(_) => {}
        }
    }
    for name in old
        .names
        .iter()
        .filter(|name| !new.lines.contains_key(*name))
    {
        gist.removed.push(generated_line(name, 80));
    }
    // A new file may never have been meant for git, and one line of a key cannot be told from other text.
    if !before.is_empty() && secrets::find(&after).is_empty() {
        let added = after
            .lines()
            .zip(1..)
            .filter(|(_, number)| diff.added_lines.binary_search(number).is_ok());
        gist.quote = most_telling(added.map(|(line, _)| line.trim()).collect());
    }
    gist
}

/// Picks the line that reads most like a sentence.
fn most_telling(lines: Vec<&str>) -> Option<String> {
    let plain_words = |line: &&str| {
        line.split(' ')
            .filter(|word| word.len() > 1 && word.chars().all(char::is_alphabetic))
            .count()
            .min(6)
    };
    let line = lines.into_iter().rev().max_by_key(plain_words)?;
    (line.len() > 8).then(|| generated_line(line, 120))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_neighbour_of_an_edit_is_not_called_changed() {
        let before = "def a():\n    return 1\ndef b():\n    return 2\ndef c():\n    return 3\n";
        let after = "def a():\n    return 0\ndef c():\n    return 3\nTIMEOUT = 5\n";
        let gist = gist(before.as_bytes(), after.as_bytes(), defined_by);
        assert_eq!(gist.changed, ["a"]);
        assert_eq!(gist.removed, ["b"]);
    }

    #[test]
    fn no_line_of_a_key_is_quoted() {
        let key = |letter: &str| {
            let label = "RSA PRIVATE KEY";
            format!(
                "-----BEGIN {label}-----\nMIIE{}\n-----END {label}-----\n",
                letter.repeat(15)
            )
        };
        let gist = gist(key("a1B2").as_bytes(), key("c3D4").as_bytes(), defined_by);
        assert_eq!(gist.quote, None);
    }
}
