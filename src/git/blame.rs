//! Who last changed each line of a file.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use bstr::ByteSlice;

use super::program::Git;
use super::program::records;
use super::repo::Repo;
use crate::model::text;
use crate::model::{ObjectId, RepoPath, Stamp};

/// Where one line of a file was last written.
#[derive(Clone)]
pub struct BlamedLine {
    /// Its number in the file that was asked about.
    pub number: u32,
    /// `None` if it is not committed, or older than the cut of a shallow clone.
    pub commit: Option<ObjectId>,
    pub is_beyond_the_cut: bool,
    /// The file and the number that it had in that commit.
    pub path: RepoPath,
    pub number_then: u32,
    /// The commit before, with the file's name there.
    pub previous: Option<FileAt>,
}

/// A file in one commit.
#[derive(Clone)]
pub struct FileAt {
    pub commit: ObjectId,
    pub path: RepoPath,
}

fn unquoted(name: &[u8]) -> RepoPath {
    match gix::quote::ansi_c::undo(name.as_bstr()) {
        Ok((name, _)) => RepoPath::new(name.as_ref()),
        Err(_) => RepoPath::new(name),
    }
}

impl Repo {
    /// Follows lines to the commits that wrote them, through renames, moves and changes of spacing.
    /// Without a commit, it starts from the work tree. Without ranges, it takes the whole file.
    pub fn follow_lines(
        &self,
        path: &RepoPath,
        commit: Option<&ObjectId>,
        ranges: &[RangeInclusive<u32>],
    ) -> Result<Vec<BlamedLine>> {
        let mut git = self.blame_past_reformats()?.arg("-w").arg("-M").arg("-C");
        for lines in ranges {
            git = git.arg(format!("-L{},{}", lines.start(), lines.end()));
        }
        if let Some(commit) = commit {
            git = git.arg(commit.as_str());
        }
        self.read_blame(git, path)
    }

    /// Prepares a blame that looks past the commits which the project lists as mere reformatting. Given the lists
    /// themselves, git would fail on one that is missing or has a line that it cannot use.
    fn blame_past_reformats(&self) -> Result<Git> {
        const MAX_IGNORED: usize = 500;
        let entries = self.config().entries();
        let configured = entries
            .filter(|(key, _)| key.eq_ignore_ascii_case("blame.ignoreRevsFile"))
            .map(|(_, name)| name);
        let mut ids = Vec::new();
        for name in configured.chain([".git-blame-ignore-revs"]) {
            let file = self.root.join(name);
            if file
                .metadata()
                .is_ok_and(|found| found.is_file() && found.len() < 1 << 20)
                && let Some((text, _)) = text::decode(&std::fs::read(file)?)
            {
                let words = text.lines().filter_map(|line| line.split('#').next());
                ids.extend(words.filter_map(|word| ObjectId::parse(word.trim())));
            }
        }
        let mut git = self.git(&["blame", "--incremental", "--no-ignore-revs-file"]);
        if !ids.is_empty() {
            for id in self.known_commits(&ids)?.iter().take(MAX_IGNORED) {
                git = git.arg(format!("--ignore-rev={id}"));
            }
        }
        Ok(git)
    }

    /// Runs `git blame --incremental` on a file.
    fn read_blame(&self, git: Git, path: &RepoPath) -> Result<Vec<BlamedLine>> {
        let output = self.read_history(git.arg("--").paths([path]))?;
        let edges = self.shallow_edges();
        let mut all = Vec::new();
        let mut header = None;
        let mut previous = None;
        // Each entry opens with `COMMIT OLD NEW COUNT`, and ends with the file's name.
        for line in output.lines() {
            let opening = *header.get_or_insert(line);
            if let Some(rest) = line.strip_prefix(b"previous ")
                && let Some((commit, name)) = rest.split_once_str(" ")
                && let Some(commit) = ObjectId::parse(&commit.to_str_lossy())
            {
                previous = Some(FileAt {
                    commit,
                    path: unquoted(name),
                });
            } else if let Some(name) = line.strip_prefix(b"filename ") {
                let opening = opening.to_str_lossy();
                let (commit, numbers) = opening.split_once(' ').unwrap_or_default();
                let numbers: Vec<u32> = numbers.split(' ').flat_map(str::parse).collect();
                let [then, now, count] = numbers[..] else {
                    bail!("git blame gave an answer that cannot be read")
                };
                let mut commit = ObjectId::parse(commit);
                let is_beyond_the_cut = commit.take_if(|commit| edges.contains(commit)).is_some();
                all.extend((0..count).map(|offset| BlamedLine {
                    number: now + offset,
                    commit: commit.clone(),
                    is_beyond_the_cut,
                    path: unquoted(name),
                    number_then: then + offset,
                    previous: previous.clone(),
                }));
                header = None;
                previous = None;
            }
        }
        Ok(all)
    }

    /// Returns the names that a committed file had before it was renamed.
    pub fn former_names(&self, path: &RepoPath) -> Result<Vec<RepoPath>> {
        let args = [
            "log",
            "--follow",
            "--diff-filter=R",
            "--name-status",
            "--format=",
            "-z",
            "--",
        ];
        let output = self.read_history(self.git(&args).paths([path]))?;
        let fields: Vec<_> = records(&output).collect();
        Ok(fields
            .chunks_exact(3)
            .map(|rename| RepoPath::new(rename[1]))
            .collect())
    }

    /// Returns the author and time of each committed line of a file in the work tree, by line number.
    /// A line from before the cut of a shallow clone has none.
    pub fn blame(&self, path: &RepoPath) -> Result<HashMap<usize, Stamp>> {
        let mut by_commit = HashMap::new();
        let mut stamps = HashMap::new();
        for line in self.read_blame(self.blame_past_reformats()?, path)? {
            let Some(id) = line.commit else { continue };
            if !by_commit.contains_key(&id) {
                by_commit.insert(id.clone(), self.commit(&id)?);
            }
            if let Some(commit) = &by_commit[&id] {
                let stamp = Stamp {
                    author: Some(commit.author.clone()),
                    at: Some(commit.authored),
                };
                stamps.insert(line.number as usize, stamp);
            }
        }
        Ok(stamps)
    }
}
