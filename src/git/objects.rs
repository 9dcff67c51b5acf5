//! The objects that a push would carry, and their content as it is stored.

use anyhow::Result;
use bstr::ByteSlice;

use super::cat_file::ObjectReader;
use super::program::Git;
use super::repo::Repo;
use crate::model::{ObjectId, RepoPath};

/// One line of `git rev-list --objects`.
pub struct ListedObject {
    pub id: ObjectId,
    /// `None` for a commit. The trees and blobs that follow it first appear there.
    pub path: Option<RepoPath>,
}

impl Repo {
    /// Sees objects as a push does: `refs/replace` could otherwise hide what is sent.
    fn git_on_stored_objects(&self, args: &[&str]) -> Git {
        self.git(args)
            .like_the_user()
            .env("GIT_NO_REPLACE_OBJECTS", "1")
    }

    /// Returns the objects that `tip` reaches and `held` do not, oldest commit first. Each is a commit or a tree.
    pub fn objects_beyond(&self, tip: &ObjectId, held: &[ObjectId]) -> Result<Vec<ListedObject>> {
        let mut revisions = format!("{tip}\n");
        for id in held {
            revisions.push_str(&format!("^{id}\n"));
        }
        let args = [
            "rev-list",
            "--objects",
            "--in-commit-order",
            "--topo-order",
            "--reverse",
            "--stdin",
        ];
        Ok(parse_listing(
            &self.git_on_stored_objects(&args).input(revisions).bytes()?,
        ))
    }

    /// Returns every version of the paths in the history of `tips`, newest first.
    pub fn versions_of(&self, paths: &[RepoPath], tips: &[ObjectId]) -> Result<Vec<ObjectId>> {
        let args = [
            "rev-list",
            "--objects",
            "--full-history",
            "--missing=allow-any",
            "--stdin",
            "--",
        ];
        let git = self
            .git_on_stored_objects(&args)
            .env("GIT_LITERAL_PATHSPECS", "1");
        let mut listed = parse_listing(&git.paths(paths).input(lines_of(tips)).bytes()?);
        listed.retain(|object| {
            object
                .path
                .as_ref()
                .is_some_and(|path| paths.contains(path))
        });
        Ok(listed.into_iter().map(|object| object.id).collect())
    }

    /// Returns the commits among these commits and tags that are in this clone.
    pub fn known_commits(&self, ids: &[ObjectId]) -> Result<Vec<ObjectId>> {
        let args = [
            "rev-list",
            "--no-walk",
            "--ignore-missing",
            "--missing=allow-any",
            "--stdin",
        ];
        Ok(self
            .git(&args)
            .input(lines_of(ids))
            .text()?
            .lines()
            .filter_map(ObjectId::parse)
            .collect())
    }

    /// Returns the commit that an abbreviated id names, if this clone has it.
    pub fn commit_starting(&self, digits: &str) -> Result<Option<ObjectId>> {
        if !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Ok(None);
        }
        let name = format!("{digits}^{{commit}}");
        let answer = self.git(&["rev-parse", "-q", "--verify", &name]).answer()?;
        Ok(answer.and_then(|id| ObjectId::parse(String::from_utf8_lossy(&id).trim())))
    }

    /// Starts a reader for many objects of any size.
    pub fn object_reader(&self) -> Result<ObjectReader> {
        ObjectReader::start(self.git_on_stored_objects(&["cat-file", "--batch"]))
    }
}

pub(super) fn lines_of(ids: &[ObjectId]) -> String {
    ids.iter()
        .map(|id| format!("{id}\n"))
        .collect::<Vec<_>>()
        .concat()
}

fn parse_listing(output: &[u8]) -> Vec<ListedObject> {
    let parse = |line: &[u8]| {
        let mut fields = line.splitn_str(2, " ");
        let id = ObjectId::parse(fields.next()?.to_str().ok()?)?;
        Some(ListedObject {
            id,
            path: fields.next().map(RepoPath::new),
        })
    };
    ByteSlice::lines(output).filter_map(parse).collect()
}
