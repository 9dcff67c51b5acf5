//! The file or line that was asked about, and the commits that wrote it.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use bstr::ByteSlice;

use crate::facts::{MAX_READ_BYTES, Project, changes};
use crate::git::{BlamedLine, FileAt};
use crate::model::text::count;
use crate::model::{AddedLines, Commit, Key, ObjectId, Problem, RepoPath};

/// Lines on each side that are followed too. Git knows a move only by a block of some length.
pub const NEIGHBOURS: u32 = 5;
/// Of a whole file, those that wrote the most of it.
const MAX_COMMITS: usize = 30;
const MAX_EARLIER_VERSIONS: usize = 3;
/// How alike two lines must be, from 0 to 1, to be versions of one.
const MIN_LIKENESS: f64 = 0.6;

/// A file, or one line of it, as it is in the work tree.
pub struct Code {
    pub path: RepoPath,
    pub line: Option<u32>,
    pub content: Vec<u8>,
    /// The present name first.
    pub names: Vec<RepoPath>,
    /// For a line, at most one.
    pub changes: Vec<Change>,
    /// Of the line, if git has the file.
    pub blamed: Option<BlamedLine>,
}

/// A commit, and what it wrote of the code.
pub struct Change {
    pub commit: Commit,
    /// The line that was asked about, then its neighbours from near to far; or all its lines in the file.
    pub lines: Vec<Key>,
    pub is_one_line: bool,
    /// The line or the file is no longer as this commit left it.
    pub is_outdated: bool,
}

impl Code {
    /// Reads the code and follows it through history. A file that git does not have has no commits.
    pub fn read(project: Project<'_>, path: RepoPath, line: Option<u32>) -> Result<Self> {
        let repo = project.repo;
        let Some(content) = project.read_small(&path) else {
            bail!(
                Problem::refusal(format!("{path} is too large to follow, or cannot be read"))
                    .hint("`git handoff search` finds the notes that name it")
            )
        };
        let length = content.lines().count();
        if line.is_some_and(|line| line == 0 || line as usize > length) {
            bail!(
                Problem::trouble(format!("{path} has {}", count(length, "line")))
                    .hint("name one of them, or the file alone")
            );
        }
        let mut code = Self {
            names: vec![path.clone()],
            path,
            line,
            content,
            changes: Vec::new(),
            blamed: None,
        };
        let head = repo.head()?.commit;
        if head.is_none() || !repo.is_tracked(&code.path)? {
            return Ok(code);
        }
        match line {
            Some(line) => {
                let window = repo.follow_lines(&code.path, None, &[around(line)])?;
                code.changes
                    .extend(change_at(project, line, &window, &code.content)?);
                code.blamed = window.into_iter().find(|blamed| blamed.number == line);
                if let Some(blamed) = &code.blamed {
                    code.names.push(blamed.path.clone());
                    code.names
                        .extend(blamed.previous.iter().map(|file| file.path.clone()));
                }
            }
            None => {
                code.changes = code.changes_of_file(project)?;
                code.names.extend(former_names(project, &code.path)?);
            }
        }
        code.names.dedup();
        Ok(code)
    }

    fn changes_of_file(&self, project: Project<'_>) -> Result<Vec<Change>> {
        let repo = project.repo;
        let text: Vec<_> = self.content.lines().collect();
        let mut by_commit: HashMap<ObjectId, Vec<BlamedLine>> = HashMap::new();
        for blamed in repo.follow_lines(&self.path, None, &[])? {
            if let Some(commit) = blamed.commit.clone() {
                by_commit.entry(commit).or_default().push(blamed);
            }
        }
        let mut by_commit = Vec::from_iter(by_commit);
        by_commit.sort_by_key(|(_, lines)| (std::cmp::Reverse(lines.len()), lines[0].number));
        by_commit.truncate(MAX_COMMITS);
        let present = repo.hash_files(&[&self.path])?;
        let mut changes = Vec::new();
        for (id, lines) in by_commit {
            let Some(commit) = repo.commit(&id)? else {
                continue;
            };
            let then = repo.version_in(&commit.tree, &lines[0].path)?;
            changes.push(Change {
                commit,
                lines: lines
                    .iter()
                    .filter_map(|blamed| key_of(blamed, &text))
                    .collect(),
                is_one_line: false,
                is_outdated: then.is_none_or(|then| !present.contains(&then.id)),
            });
        }
        Ok(changes)
    }

    /// Returns the commits that wrote earlier versions of the line, the newest first.
    pub fn earlier_changes(&self, project: Project<'_>) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        let mut latest = self.blamed.clone();
        while changes.len() < MAX_EARLIER_VERSIONS
            && let Some(blamed) = latest.take()
            && let Some(previous) = &blamed.previous
        {
            let after = match &blamed.commit {
                Some(commit) => content_of(
                    project,
                    &FileAt {
                        commit: commit.clone(),
                        path: blamed.path.clone(),
                    },
                )?,
                None => self.content.clone(),
            };
            let before = content_of(project, previous)?;
            let Some(line) = predecessor(&before, &after, blamed.number_then) else {
                break;
            };
            let window = project.repo.follow_lines(
                &previous.path,
                Some(&previous.commit),
                &[around(line)],
            )?;
            let Some(change) = change_at(project, line, &window, &before)? else {
                break;
            };
            changes.push(Change {
                is_outdated: true,
                ..change
            });
            latest = window.into_iter().find(|blamed| blamed.number == line);
        }
        Ok(changes)
    }
}

/// History does not know of a rename that is only staged.
fn former_names(project: Project<'_>, path: &RepoPath) -> Result<Vec<RepoPath>> {
    let repo = project.repo;
    if repo.commit_has(repo.head()?.commit.as_ref(), path)? {
        return repo.former_names(path);
    }
    let Some(rename) = changes::staged_renames(project, &repo.status()?).remove(path) else {
        return Ok(Vec::new());
    };
    let older = repo.former_names(&rename.from)?;
    Ok([vec![rename.from], older].concat())
}

fn around(line: u32) -> std::ops::RangeInclusive<u32> {
    line.saturating_sub(NEIGHBOURS).max(1)..=line + NEIGHBOURS
}

fn key_of(blamed: &BlamedLine, text: &[&[u8]]) -> Option<Key> {
    Some(AddedLines::key(
        &blamed.path,
        text.get(blamed.number as usize - 1)?,
    ))
}

fn change_at(
    project: Project<'_>,
    line: u32,
    window: &[BlamedLine],
    content: &[u8],
) -> Result<Option<Change>> {
    let Some(asked) = window.iter().find(|blamed| blamed.number == line) else {
        return Ok(None);
    };
    let Some(id) = &asked.commit else {
        return Ok(None);
    };
    let mut own: Vec<_> = window
        .iter()
        .filter(|blamed| blamed.commit.as_ref() == Some(id))
        .collect();
    own.sort_by_key(|blamed| blamed.number.abs_diff(line));
    let text: Vec<_> = content.lines().collect();
    let then = content_of(
        project,
        &FileAt {
            commit: id.clone(),
            path: asked.path.clone(),
        },
    )?;
    let is_outdated = match (
        then.lines().nth(asked.number_then as usize - 1),
        text.get(line as usize - 1),
    ) {
        (Some(then), Some(now)) => was_respaced(then, now),
        _ => false,
    };
    Ok(project.repo.commit(id)?.map(|commit| Change {
        commit,
        lines: own
            .iter()
            .filter_map(|blamed| key_of(blamed, &text))
            .collect(),
        is_one_line: true,
        is_outdated,
    }))
}

/// Blame looks past a change of spacing, which in some languages is one of meaning.
fn was_respaced(then: &[u8], now: &[u8]) -> bool {
    let is_letter = |byte: &&u8| !byte.is_ascii_whitespace();
    then != now
        && then
            .iter()
            .filter(is_letter)
            .eq(now.iter().filter(is_letter))
}

fn content_of(project: Project<'_>, file: &FileAt) -> Result<Vec<u8>> {
    let repo = project.repo;
    let Some(tree) = repo.tree_of(Some(&file.commit))? else {
        return Ok(Vec::new());
    };
    let Some(version) = repo.version_in(&tree, &file.path)? else {
        return Ok(Vec::new());
    };
    Ok(repo.blob(&version.id, MAX_READ_BYTES)?.unwrap_or_default())
}

/// Returns the number of the line that a change replaced with this one: of those that it removed, the most alike.
fn predecessor(before: &[u8], after: &[u8], line: u32) -> Option<u32> {
    const MAX_CANDIDATES: usize = 2000;
    const MAX_BYTES: usize = 200;
    let start_of = |text: &[u8]| {
        text[..text.len().min(MAX_BYTES)]
            .trim()
            .to_str_lossy()
            .into_owned()
    };
    let new = start_of(after.lines().nth(line as usize - 1)?);
    let kept: HashSet<_> = after.lines().collect();
    let removed = before
        .lines()
        .zip(1u32..)
        .filter(|(text, _)| !kept.contains(text));
    let mut best = None;
    let mut best_likeness = MIN_LIKENESS;
    for (text, number) in removed.take(MAX_CANDIDATES) {
        let likeness = strsim::sorensen_dice(&start_of(text), &new);
        if likeness > best_likeness {
            best = Some(number);
            best_likeness = likeness;
        }
    }
    best
}
