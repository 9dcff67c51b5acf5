//! An index of our own, through which git converts files without touching the user's index.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::filters::Direction;
use super::program::{Git, path_list, version};
use super::program_reader::read_attribute;
use super::reader::Filters;
use super::repo::Repo;
use crate::model::{ObjectId, RepoPath, Version};

/// A change to one entry of an index. `None` removes it.
pub type IndexEdit = (RepoPath, Option<Version>);

/// An index file in a folder that the caller removes.
pub struct ScratchIndex<'a> {
    repo: &'a Repo,
    file: PathBuf,
}

impl<'a> ScratchIndex<'a> {
    /// Creates the index with the entries of a tree, or with none.
    pub fn new(repo: &'a Repo, file: PathBuf, tree: Option<&ObjectId>) -> Result<Self> {
        let index = Self { repo, file };
        index
            .git(&["read-tree", tree.map_or("--empty", ObjectId::as_str)])
            .run()?;
        Ok(index)
    }

    /// Filters and a partial clone may need the network, so this runs as the user's own command would.
    fn git(&self, args: &[&str]) -> Git {
        let git = self
            .repo
            .git(args)
            .like_the_user()
            .env("GIT_INDEX_FILE", &self.file);
        git.config("core.splitIndex", "false")
            .config("core.sparseCheckout", "false")
            .config("core.fsmonitor", "false")
    }

    /// Sets entries to versions that git already has.
    pub fn edit(&self, edits: &[IndexEdit]) -> Result<()> {
        self.git(&["update-index", "-z", "--index-info"])
            .input(self.repo.index_info(edits))
            .run()
    }

    /// Stores files of the work tree as `git add` would, through their filters and line-ending conversion.
    pub fn add(&self, paths: &[&RepoPath], filters: &Filters) -> Result<()> {
        let git = self.git(&["update-index", "--add", "--replace", "-z", "--stdin"]);
        self.repo
            .require_filters(git, filters, Direction::Clean)
            .input(path_list(paths))
            .run()
    }

    /// Stores the entries as a tree.
    pub fn write_tree(&self) -> Result<ObjectId> {
        self.git(&["write-tree", "--missing-ok"]).id()
    }

    /// Returns the filter that each path would have if the entries were checked out.
    pub fn filters_of(&self, paths: &[&RepoPath]) -> Result<Filters> {
        read_attribute(
            self.git(&["check-attr", "--cached", "-z", "--stdin", "filter"]),
            paths,
        )
    }

    /// Prepares the command that writes entries under `folder` as a checkout would write them.
    pub fn check_out(
        &self,
        paths: &[&RepoPath],
        filters: &Filters,
        folder: &Path,
        rules: Rules<'_>,
    ) -> Result<Git> {
        let mut prefix = std::ffi::OsString::from("--prefix=");
        prefix.push(folder);
        prefix.push("/");
        let mut git = self.git(&["checkout-index", "-z", "--stdin"]).arg(prefix);
        if let Rules::OfTree(tree) = rules {
            // Without the variable, git takes attributes from the index only where it sees no work tree.
            // That is second best, because a filter may be a script in the work tree.
            git = if version()? >= [2, 41] {
                git.env("GIT_ATTR_SOURCE", tree.as_str())
            } else {
                git.env("GIT_DIR", &self.repo.git_dir)
                    .env("GIT_WORK_TREE", folder)
                    .in_folder(folder)
            };
        }
        Ok(self
            .repo
            .require_filters(git, filters, Direction::Smudge)
            .input(path_list(paths)))
    }
}

/// Whose `.gitattributes` files govern a checkout.
#[derive(Clone, Copy)]
pub enum Rules<'a> {
    OfWorkTree,
    /// The tree that the index holds.
    OfTree(&'a ObjectId),
}

impl Repo {
    /// Sets entries of the user's own index, all in one write.
    pub fn edit_index(&self, edits: &[IndexEdit]) -> Result<()> {
        // In a sparse index, git would add the entry beside the folder that stands for it.
        let git = self
            .git(&["update-index", "-z", "--index-info"])
            .like_the_user()
            .config("index.sparse", "false");
        git.input(self.index_info(edits)).run()
    }

    /// Spells edits for `update-index --index-info`. Removals go first, so that a file can take a folder's place.
    fn index_info(&self, edits: &[IndexEdit]) -> Vec<u8> {
        let mut removals = Vec::new();
        let mut additions = Vec::new();
        for (path, version) in edits {
            let (list, entry) = match version {
                Some(version) => (
                    &mut additions,
                    format!("{} {}\t", version.mode.octal(), version.id),
                ),
                None => (&mut removals, format!("0 {}\t", self.hash_kind().null())),
            };
            list.extend([entry.as_bytes(), path.as_bytes(), b"\0"].concat());
        }
        [removals, additions].concat()
    }
}
