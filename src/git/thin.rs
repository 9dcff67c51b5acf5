//! Clones that lack something: sparse, partial and shallow ones.

use anyhow::Result;

use super::program::{Git, records};
use super::repo::Repo;
use crate::model::Commit;
use crate::model::{ObjectId, Problem, RepoPath};

/// For each call that may fetch, since a command must answer also when the remote does not.
const DEADLINE: std::time::Duration = std::time::Duration::from_secs(60);

/// A tracked file that a sparse checkout leaves off the disk.
pub struct LeftOut {
    pub path: RepoPath,
    pub id: ObjectId,
}

impl Repo {
    /// Tells whether git leaves objects on a remote until they are needed.
    pub fn is_partial(&self) -> bool {
        let mut keys = self.config.entries().map(|(key, _)| key);
        keys.any(|key| {
            key.ends_with(".promisor") || key.eq_ignore_ascii_case("extensions.partialClone")
        })
    }

    /// Lets the reads that say so fetch what a partial clone lacks. That is for commands, and never for hooks.
    pub fn allow_fetching(&mut self) {
        self.may_fetch = self.is_partial();
    }

    /// Runs a git command that reads history, and lets it fetch if that is allowed.
    pub(super) fn read_history(&self, git: Git) -> Result<Vec<u8>> {
        let git = if self.may_fetch {
            git.fetching(DEADLINE)
        } else {
            git
        };
        git.bytes().map_err(|error| {
            if !self.is_partial() {
                return error;
            }
            Problem::trouble("this partial clone lacks earlier versions of the files, and they could not be fetched")
                .hint("try again when `git fetch` works")
                .into()
        })
    }

    /// Fetches what some commits changed, in as few requests as git can. Tells whether it did.
    pub fn fetch_changes_of(&self, commits: &[Commit]) -> bool {
        // A first commit may be the whole project.
        let later = commits.iter().filter(|commit| !commit.parents.is_empty());
        let commits = &Vec::from_iter(later.map(|commit| commit.id.clone()));
        let log = self.git(&[
            "log",
            "--no-walk",
            "--stdin",
            "--format=",
            "--shortstat",
            "--no-ext-diff",
            "--no-textconv",
        ]);
        self.may_fetch
            && !commits.is_empty()
            && self
                .read_history(log.input(super::objects::lines_of(commits)))
                .is_ok()
    }

    /// Returns the files at or under a path that the sparse checkout leaves off the disk, and fetches them if it may.
    pub fn left_out(&self, path: &RepoPath) -> Result<Vec<LeftOut>> {
        if self.config.boolean("core.sparseCheckout") != Some(true) {
            return Ok(Vec::new());
        }
        let listed = self.read_history(
            self.git(&["ls-files", "-z", "-t", "--stage", "--"])
                .paths([path]),
        )?;
        let parse = |record: &[u8]| {
            let (entry, path) = record.split_at(record.iter().position(|byte| *byte == b'\t')?);
            match str::from_utf8(entry).ok()?.split(' ').collect::<Vec<_>>()[..] {
                ["S", "100644" | "100755", id, _] => Some(LeftOut {
                    path: RepoPath::new(&path[1..]),
                    id: ObjectId::parse(id)?,
                }),
                _ => None,
            }
        };
        let mut files: Vec<_> = records(&listed).filter_map(parse).collect();
        files.retain(|file| !self.root.join(file.path.to_path()).exists());
        if self.may_fetch
            && files
                .iter()
                .any(|file| matches!(self.blob(&file.id, u64::MAX), Ok(None)))
        {
            let nothing = self.git(&["hash-object", "-t", "tree", "--stdin"]).id()?;
            let diff = self.git(&[
                "diff-tree",
                "-r",
                "--shortstat",
                nothing.as_str(),
                "HEAD",
                "--",
            ]);
            // Whoever reads a file that is still missing says so.
            let _ = self.read_history(diff.paths([path]));
        }
        Ok(files)
    }

    /// Returns the commits at which a shallow clone's history is cut. Each seems to have added every file.
    pub fn shallow_edges(&self) -> Vec<ObjectId> {
        let listed = std::fs::read_to_string(self.common_dir.join("shallow")).unwrap_or_default();
        listed.lines().filter_map(ObjectId::parse).collect()
    }

    /// Tells whether `git replace` may have put some objects in the place of others. Only gix knows that for free.
    pub fn may_replace_objects(&self) -> bool {
        self.gix.as_ref().is_none_or(|gix| gix.replaces_objects())
    }

    /// Tells whether a commit's parents are cut off, so that nobody can say here what it changed.
    pub fn is_an_edge(&self, commit: &Commit) -> bool {
        commit.parents.is_empty() && self.shallow_edges().contains(&commit.id)
    }
}
