//! The commit that carries a handoff and its uncommitted work. `docs/storage.md` gives the format.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::filtering;
use crate::document::Document;
use crate::git::{Direction, Filters, Repo};
use crate::handoffs::HandoffCopy;
use crate::handoffs::sources::Fetched;
use crate::model::text::{self, generated_line, one_line};
use crate::model::{
    BranchRecord, Commit, MAX_HANDOFF_BYTES, ObjectId, Problem, Received, RepoPath,
};
use crate::secrets;
use crate::workspace::Workspace;

const SUBJECT: &str = "Handoff of";
/// An entry that goes through the filter of the handoff's path, if that has one.
struct Guarded {
    plain: &'static str,
    /// Followed by the filter's name.
    filtered: &'static str,
}
const HANDOFF: Guarded = Guarded {
    plain: "HANDOFF.md",
    filtered: "HANDOFF.filter-",
};
const RECORD: Guarded = Guarded {
    plain: "record.json",
    filtered: "record.filter-",
};
const MANIFEST: &str = "work.json";
/// The name under which release 0.1.0 sent work that had gone through a filter. It is only read.
const FILTERED_MANIFEST: &str = "filtered-work.json";
/// The entries that hold the trees of the work.
pub const WORK_FOLDERS: [&str; 2] = ["index", "files"];
pub const MAX_FILE_BYTES: u64 = 10 << 20;
pub const MAX_WORK_BYTES: u64 = 100 << 20;

/// Uncommitted work. Its trees are also entries of the handoff commit, which is what makes git carry them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SentWork {
    /// The commit it stands on, which is a parent of the handoff commit.
    pub base: ObjectId,
    /// The whole index.
    pub index: ObjectId,
    /// Each file on disk that differs from the base or the index.
    pub files: ObjectId,
    /// Paths, as bytes, that are in the index and not on disk.
    pub deleted: Vec<Vec<u8>>,
    /// Paths added with `git add --intent-to-add`.
    pub intended: Vec<Vec<u8>>,
    #[serde(default)]
    pub form: Form,
    #[serde(default)]
    pub filtered: Vec<Filtered>,
    /// Who sent it. Later handoff commits carry it on under other names.
    #[serde(default)]
    pub author: Option<String>,
}

/// What the blobs in a work's `files` hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// The bytes on the sender's disk.
    #[default]
    Raw,
    /// What `git add` made of them.
    Added,
}

/// A file of the work that went through a filter, and must come back through it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Filtered {
    pub path: Vec<u8>,
    pub filter: String,
}

/// A handoff commit that was fetched.
pub struct HandoffCommit {
    pub commit: ObjectId,
    /// `None` for one that is read back from the store.
    tree: Option<ObjectId>,
    pub document: Document,
    /// `None` in format version 1.
    pub record: Option<BranchRecord>,
    pub sender: Received,
    pub work: Option<SentWork>,
}

/// Reads the entries of one handoff commit, and says where it was from when one is unusable.
struct Opener<'a> {
    workspace: &'a Workspace,
    tree: &'a ObjectId,
    place: &'a str,
}

fn unusable(place: &str, why: &str) -> Problem {
    Problem::refusal(format!("the handoff on {place} {why}"))
        .hint("nothing was changed; `git handoff push --delete --force` withdraws it")
}

impl Opener<'_> {
    /// Returns an entry's id, if it is there and within the limit.
    fn entry(&self, name: &str) -> Result<Option<ObjectId>> {
        let repo = &self.workspace.repo;
        let Some(version) = repo.version_in(self.tree, &RepoPath::new(name))? else {
            return Ok(None);
        };
        // Through git, which fetches a blob that a partial clone left out.
        let size: u64 = repo
            .git(&["cat-file", "-s", version.id.as_str()])
            .like_the_user()
            .text()?
            .parse()?;
        if size > MAX_HANDOFF_BYTES {
            bail!(unusable(self.place, "is over the limit of 8 MiB"));
        }
        Ok(Some(version.id))
    }

    fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let repo = &self.workspace.repo;
        // The usual entry is read without starting a program, which counts among a thousand handoffs.
        if let Some(version) = repo.version_in(self.tree, &RepoPath::new(name))?
            && let Some(bytes) = repo.blob(&version.id, MAX_HANDOFF_BYTES)?
        {
            return Ok(Some(bytes));
        }
        let Some(id) = self.entry(name)? else {
            return Ok(None);
        };
        self.workspace
            .repo
            .git(&["cat-file", "blob", id.as_str()])
            .like_the_user()
            .bytes()
            .map(Some)
    }

    fn handoff(&self) -> Result<Document> {
        let Some(bytes) = self.guarded(&HANDOFF)? else {
            bail!(unusable(self.place, "holds no HANDOFF.md"))
        };
        let Some((text, _)) = text::decode(&bytes) else {
            bail!(unusable(self.place, "is not text"))
        };
        let plain = anstream::adapter::strip_str(&text).to_string();
        Ok(Document::parse(text::printable(&plain)))
    }

    fn record(&self) -> Result<Option<BranchRecord>> {
        let Some(json) = self.guarded(&RECORD)? else {
            return Ok(None);
        };
        Ok(serde_json::from_slice(&json)
            .map_err(|_| unusable(self.place, "has a damaged record"))?)
    }

    fn guarded(&self, entry: &Guarded) -> Result<Option<Vec<u8>>> {
        if let Some(bytes) = self.read(entry.plain)? {
            return Ok(Some(bytes));
        }
        let repo = &self.workspace.repo;
        let path = &self.workspace.settings.path;
        let names = repo
            .git(&["ls-tree", "-z", "--name-only", self.tree.as_str()])
            .text()?;
        let sent_with = names
            .split('\0')
            .find_map(|name| name.strip_prefix(entry.filtered));
        let Some(filter) = sent_with else {
            return Ok(None);
        };
        let Some(id) = self.entry(&format!("{}{filter}", entry.filtered))? else {
            return Ok(None);
        };
        let filters = repo.filters_of(&[path])?;
        filtering::require_at_receiver(repo, path, filter, &filters)?;
        let smudge = repo
            .git(&[
                "cat-file",
                "--filters",
                &format!("--path={path}"),
                id.as_str(),
            ])
            .like_the_user();
        repo.require_filters(smudge, &filters, Direction::Smudge)
            .bytes()
            .map(Some)
            .map_err(|error| filtering::failed(&error).into())
    }

    fn work(&self) -> Result<Option<SentWork>> {
        for name in [FILTERED_MANIFEST, MANIFEST] {
            if let Some(json) = self.read(name)? {
                let work = serde_json::from_slice(&json)
                    .map_err(|_| unusable(self.place, "has a damaged list of work"))?;
                return Ok(Some(work));
            }
        }
        Ok(None)
    }
}

/// Reads only the work of a handoff commit, for which no filter needs to be set up.
pub fn work_in(workspace: &Workspace, commit: &Commit, place: &str) -> Result<Option<SentWork>> {
    Opener {
        workspace,
        tree: &commit.tree,
        place,
    }
    .work()
}

impl HandoffCommit {
    /// Tells a handoff commit from an ordinary commit.
    pub fn is_one(commit: &Commit) -> bool {
        let mut paragraphs = commit.message.trim().split("\n\n").take(2);
        paragraphs.any(|paragraph| {
            paragraph
                .strip_prefix(SUBJECT)
                .is_some_and(|branch| branch.split_whitespace().count() == 1)
        })
    }

    /// Reads back the notes of a handoff commit that `pull --all` stored.
    pub fn from_store(fetched: &Fetched) -> Result<Option<Self>> {
        let Some(cached) = fetched.cached() else {
            return Ok(None);
        };
        Ok(HandoffCopy::read(&fetched.file())?.map(|copy| Self {
            commit: fetched.listing.pushed.clone(),
            tree: None,
            document: copy.document,
            record: fetched.record(),
            sender: cached.sender.clone(),
            work: None,
        }))
    }

    /// Reads a fetched handoff commit. `place` says where it came from.
    pub fn open(workspace: &Workspace, id: ObjectId, place: &str) -> Result<Self> {
        let Some(commit) = workspace.repo.commit(&id)? else {
            bail!(unusable(place, "is not a commit"))
        };
        let opener = Opener {
            workspace,
            tree: &commit.tree,
            place,
        };
        let document = opener.handoff()?;
        let record = opener.record()?;
        let work = opener.work()?;
        let sent = chrono::DateTime::from_timestamp(commit.authored, 0).unwrap_or_default();
        let sender = Received {
            author: one_line(&commit.author, 60),
            at: sent.with_timezone(&chrono::Local).fixed_offset(),
        };
        Ok(Self {
            commit: id,
            tree: Some(commit.tree),
            document,
            record,
            sender,
            work,
        })
    }
}

/// Makes the next handoff commit on top of `previous`, or returns that one if nothing differs.
pub fn wrap(
    workspace: &Workspace,
    branch: &str,
    handoff: &str,
    record: &BranchRecord,
    work: Option<&SentWork>,
    previous: Option<&HandoffCommit>,
) -> Result<ObjectId> {
    let repo = &workspace.repo;
    let mut record = serde_json::to_value(record)?;
    secrets::mask_json(&mut record, secrets::mask_generated);
    let mut entries = vec![
        guarded_entry(workspace, &HANDOFF, handoff)?,
        guarded_entry(workspace, &RECORD, &record.to_string())?,
    ];
    if let Some(work) = work {
        entries.push(format!(
            "100644 blob {}\t{MANIFEST}",
            store_blob(repo, &serde_json::to_vec(work)?)?
        ));
        for (name, tree) in WORK_FOLDERS.iter().zip([&work.index, &work.files]) {
            entries.push(format!("040000 tree {tree}\t{name}"));
        }
    }
    let tree = repo
        .git(&["mktree"])
        .input(entries.join("\n") + "\n")
        .id()?;
    if let Some(same) = previous.filter(|previous| previous.tree.as_ref() == Some(&tree)) {
        return Ok(same.commit.clone());
    }

    let mut commit = repo
        .git(&[
            "commit-tree",
            tree.as_str(),
            "-m",
            &message(workspace, branch),
        ])
        .like_the_user();
    for parent in previous
        .map(|previous| &previous.commit)
        .into_iter()
        .chain(work.map(|work| &work.base))
    {
        commit = commit.arg("-p").arg(parent.as_str());
    }
    // Unlike `git commit`, `commit-tree` does not read this setting.
    if repo.config().boolean("commit.gpgSign") == Some(true) {
        commit = commit.arg("--gpg-sign");
    }
    commit.id().map_err(|error| {
        Problem::trouble(format!("cannot make the handoff's commit: {}", generated_line(&error.to_string(), 400)))
            .hint("it needs what `git commit` needs: your name, your address and, with commit.gpgSign, your key")
            .into()
    })
}

/// A host's rule for messages holds for this commit too. Our own line stays, by which it is told from someone's work.
fn message(workspace: &Workspace, branch: &str) -> String {
    let ours = format!("{SUBJECT} {branch}");
    let chosen = &workspace.settings.commit_message;
    if chosen.starts_with(crate::config::DEFAULT_COMMIT_SUBJECT) {
        return ours;
    }
    let chosen = chosen.replace("{branch}", &one_line(branch, 50));
    let (subject, body) = chosen.split_once("\n\n").unwrap_or((&chosen, ""));
    format!("{subject}\n\n{ours}\n\n{body}")
        .trim_end()
        .to_owned()
}

fn store_blob(repo: &Repo, bytes: &[u8]) -> Result<ObjectId> {
    repo.git(&["hash-object", "-w", "--stdin"])
        .input(bytes)
        .id()
}

/// Stores an entry. If the project filters the handoff's path, as with git-crypt on `memory/**`, it is filtered here too.
fn guarded_entry(workspace: &Workspace, entry: &Guarded, text: &str) -> Result<String> {
    let repo = &workspace.repo;
    let path = &workspace.settings.path;
    let filters: Filters = filtering::at_sender(repo, &[path])?;
    // LFS changes where content is kept, and hides nothing.
    let Some(filter) = filters
        .get(path)
        .filter(|name| *name != crate::git::lfs::FILTER)
    else {
        return Ok(format!(
            "100644 blob {}\t{}",
            store_blob(repo, text.as_bytes())?,
            entry.plain
        ));
    };
    let clean = repo
        .git(&["hash-object", "-w", "--stdin", &format!("--path={path}")])
        .like_the_user()
        .input(text);
    let id = repo
        .require_filters(clean, &filters, Direction::Clean)
        .id()
        .map_err(|error| filtering::failed(&error))?;
    Ok(format!("100644 blob {id}\t{}{filter}", entry.filtered))
}
