//! The commit under `refs/handoff/` and its way to and from a remote.
//!
//! No local ref is ever made: one would show in `git log --all`, and `fetch --prune` could delete it.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};

use crate::document::Document;
use crate::git::Git;
use crate::model::text::{self, one_line};
use crate::model::{MAX_HANDOFF_BYTES, ObjectId, Problem, Received, RepoPath};
use crate::secrets;
use crate::session::Workspace;

const HANDOFF: &str = "HANDOFF.md";
const MANIFEST: &str = "work.json";
pub const MAX_FILE_BYTES: u64 = 10 << 20;
pub const MAX_WORK_BYTES: u64 = 100 << 20;

/// Uncommitted work. Its trees are also entries of the parcel, which is what makes git carry them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Work {
    /// The commit it stands on, which is a parent of the parcel.
    pub base: ObjectId,
    /// The whole index.
    pub index: ObjectId,
    /// The raw bytes of each file that differs from the base or the index.
    pub files: ObjectId,
    /// Paths, as bytes, that are in the index and not on disk.
    pub deleted: Vec<Vec<u8>>,
    /// Paths added with `git add --intent-to-add`.
    pub intended: Vec<Vec<u8>>,
}

pub struct Parcel {
    pub commit: ObjectId,
    tree: ObjectId,
    pub document: Document,
    pub sender: Received,
    pub work: Option<Work>,
}

pub struct Remote<'a> {
    workspace: &'a Workspace,
    pub name: String,
    pub branch: String,
    deadline: Option<Duration>,
}

impl<'a> Remote<'a> {
    pub fn choose(workspace: &'a Workspace, given: Option<&str>, deadline: Option<Duration>) -> Result<Self> {
        let repo = &workspace.repo;
        let Some(branch) = repo.head()?.branch else {
            bail!(
                Problem::refusal("HEAD is detached, and a handoff travels under its branch's name")
                    .hint("switch to a branch first")
            )
        };
        let known = repo.git(&["remote"]).text()?;
        let configured = repo.config().get(&format!("branch.{branch}.remote")).filter(|name| *name != ".");
        let only = || known.lines().find(|name| *name == "origin" || *name == known);
        match given.or(configured).or_else(only) {
            Some(name) if !name.starts_with('-') => Ok(Self { workspace, name: name.to_owned(), branch, deadline }),
            _ => bail!(
                Problem::trouble("there is no remote to use")
                    .hint("name one, or add one with `git remote add origin URL`")
            ),
        }
    }

    /// One flat name for each branch, since `a` and `a/b` could not both be refs.
    fn reference(&self) -> String {
        format!("refs/handoff/{}", self.branch.replace('%', "%25").replace('/', "%2F"))
    }

    pub fn place(&self) -> String {
        format!("{} ({})", secrets::mask_generated(&self.name), self.reference())
    }

    fn transport(&self, args: &[&str]) -> Git {
        self.workspace.repo.git(args).like_the_user().deadline(self.deadline)
    }

    fn unreachable(&self, error: &anyhow::Error) -> anyhow::Error {
        let said = error.to_string();
        let cause = secrets::mask_generated(&format!(
            "cannot reach {}: {}",
            self.name,
            said.lines().next().unwrap_or_default()
        ))
        .into_owned();
        anyhow!(Problem::trouble(cause).hint("check the network and `git remote -v`; the handoff here is untouched"))
    }

    pub fn tip(&self) -> Result<Option<ObjectId>> {
        let listed = self
            .transport(&["ls-remote", &self.name, &self.reference()])
            .text()
            .map_err(|error| self.unreachable(&error))?;
        Ok(listed
            .lines()
            .filter_map(|line| line.split_once('\t'))
            .find(|(_, name)| *name == self.reference())
            .and_then(|(id, _)| ObjectId::parse(id)))
    }

    pub fn fetch(&self) -> Result<Option<Parcel>> {
        let (repo, Some(tip)) = (&self.workspace.repo, self.tip()?) else { return Ok(None) };
        let args = [
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-prune",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--no-auto-gc",
            "--refmap=",
        ];
        self.transport(&[&args[..], &[&self.name, &self.reference()]].concat())
            .run()
            .map_err(|error| self.unreachable(&error))?;
        let refuse = |why: &str| {
            Problem::refusal(format!("the handoff on {} {why}", self.place()))
                .hint("nothing was changed; `git handoff push --delete` withdraws it")
        };
        let commit = repo.commit(&tip)?.ok_or_else(|| refuse("is not a commit"))?;
        // Through git, which fetches a blob that a partial clone left out.
        let read = |name: &str| -> Result<Option<String>> {
            let Some(version) = repo.version_in(&commit.tree, &RepoPath::new(name))? else { return Ok(None) };
            let size: u64 = self.transport(&["cat-file", "-s", version.id.as_str()]).text()?.parse()?;
            let bytes =
                (size <= MAX_HANDOFF_BYTES).then(|| self.transport(&["cat-file", "blob", version.id.as_str()]).bytes());
            Ok(Some(
                text::decode(&bytes.ok_or_else(|| refuse("is over the limit of 8 MiB"))??)
                    .ok_or_else(|| refuse("is not text"))?
                    .0,
            ))
        };
        let text = read(HANDOFF)?.ok_or_else(|| refuse("holds no HANDOFF.md"))?;
        let text = text::printable(&anstream::adapter::strip_str(&text).to_string()).into_owned();
        let work = read(MANIFEST)?
            .map(|json| serde_json::from_str(&json).map_err(|_| refuse("has a damaged list of work")))
            .transpose()?;
        let at = chrono::DateTime::from_timestamp(commit.authored, 0)
            .unwrap_or_default()
            .with_timezone(&chrono::Local)
            .fixed_offset();
        let sender = Received { author: one_line(&commit.author, 60), at };
        Ok(Some(Parcel { commit: tip, tree: commit.tree, document: Document::parse(text), sender, work }))
    }

    /// Makes the next parcel on top of `previous`, or returns that one if nothing differs.
    pub fn wrap(&self, handoff: &str, work: Option<&Work>, previous: Option<&Parcel>) -> Result<ObjectId> {
        let repo = &self.workspace.repo;
        let blob = |bytes: &[u8]| repo.git(&["hash-object", "-w", "--stdin"]).input(bytes).id();
        let mut entries = format!("100644 blob {}\t{HANDOFF}\n", blob(handoff.as_bytes())?);
        if let Some(work) = work {
            let manifest = blob(&serde_json::to_vec(work)?)?;
            entries += &format!(
                "100644 blob {manifest}\t{MANIFEST}\n040000 tree {}\tindex\n040000 tree {}\tfiles\n",
                work.index, work.files
            );
        }
        let tree = repo.git(&["mktree"]).input(entries).id()?;
        if let Some(same) = previous.filter(|previous| previous.tree == tree) {
            return Ok(same.commit.clone());
        }
        let message = format!("Handoff of {}", self.branch);
        let parents = previous.map(|previous| &previous.commit).into_iter().chain(work.map(|work| &work.base));
        let args: Vec<_> = ["commit-tree", tree.as_str(), "-m", &message]
            .into_iter()
            .chain(parents.flat_map(|parent| ["-p", parent.as_str()]))
            .collect();
        repo.git(&args).id().context("cannot make the handoff's commit")
    }

    /// Pushes a parcel, never by force. `None` deletes the ref.
    pub fn send(&self, commit: Option<&ObjectId>) -> Result<()> {
        let refspec = format!("{}:{}", commit.map_or("", ObjectId::as_str), self.reference());
        self.transport(&["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", &self.name, &refspec]).run().map_err(|error| {
            let said = error.to_string();
            let lines: Vec<_> = said.lines().filter(|line| !line.starts_with("hint:")).map(str::trim).collect();
            let cause = secrets::mask_generated(&format!("the push to {} was rejected: {}", self.name, one_line(&lines.join(" "), 500))).into_owned();
            anyhow!(Problem::refusal(cause).hint("the handoff is safe here; if the remote takes no refs/handoff/, use `git handoff finalize --commit`"))
        })
    }
}
