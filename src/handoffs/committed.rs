//! The handoffs that `finalize --commit` has put into the work tree.

use chrono::NaiveDateTime;

use super::HandoffCopy;
use crate::git::Repo;
use crate::model::{
    COMMITTED, Key, MAX_HANDOFF_BYTES, ObjectId, RepoPath, SHARED_DIRS, Time, text,
};
use crate::render::STAMP;
use crate::workspace::project_files::{FileSource, ProjectFile};
use crate::workspace::{Notice, Workspace};

const PREFIX: &str = "handoff-";

/// Where a committed handoff stands among its branch's others.
#[derive(Clone, PartialEq)]
pub struct Age {
    pub date: Time,
    /// The commit that it was finalized at.
    pub head: Option<ObjectId>,
}

impl Age {
    /// Goes by history where that tells, since a clock may be wrong.
    pub fn is_after(&self, repo: &Repo, other: &Age) -> bool {
        if let (Some(ours), Some(theirs)) = (&self.head, &other.head)
            && ours != theirs
        {
            // A commit that this clone lacks is no ancestor.
            if repo.is_ancestor(theirs, ours).unwrap_or(false) {
                return true;
            }
            if repo.is_ancestor(ours, theirs).unwrap_or(false) {
                return false;
            }
        }
        self.date > other.date
    }
}

/// One committed handoff.
pub struct Committed {
    pub id: Key,
    pub branch: Option<String>,
    pub age: Age,
    /// From the top of the work tree.
    pub path: String,
    pub file: FileSource,
    pub copy: HandoffCopy,
}

/// Returns the path for a handoff to be committed. The milliseconds keep two branches from choosing one name.
pub fn new_path(workspace: &Workspace, at: Time) -> RepoPath {
    let author = text::slug(&workspace.project().user_name().unwrap_or_default(), 40);
    let author = if author.is_empty() {
        "unknown"
    } else {
        &author
    };
    workspace.shared_folder().join(&format!(
        "{COMMITTED}/{PREFIX}{}-{}-{author}.md",
        at.format(STAMP),
        at.format("%3f")
    ))
}

/// Returns the committed handoffs, newest first by name. One that cannot be read is named, and passed over.
pub fn all(workspace: &Workspace) -> impl Iterator<Item = Committed> + '_ {
    matching(workspace, String::new())
}

/// As `all`, and parses only the files whose `branch:` line holds some text.
fn matching(workspace: &Workspace, text: String) -> impl Iterator<Item = Committed> + '_ {
    let mut found: Vec<_> = folders()
        .iter()
        .flat_map(|folder| workspace.markdown_in(folder))
        .collect();
    found.sort_by(|one, other| other.name.cmp(&one.name));
    found
        .into_iter()
        .filter_map(move |file| read(workspace, file, &text))
}

/// Returns the folders in which they may be.
pub fn folders() -> [String; 2] {
    SHARED_DIRS.map(|folder| format!("{folder}/{COMMITTED}"))
}

fn names_branch(text: &str, part: &str) -> bool {
    let line = text
        .rsplit_once("\nbranch: ")
        .and_then(|(_, rest)| rest.lines().next());
    line.is_some_and(|line| line.contains(part))
}

fn read(workspace: &Workspace, file: ProjectFile, wanted: &str) -> Option<Committed> {
    let ProjectFile {
        name,
        path,
        source: file,
    } = file;
    let stamp = name.strip_prefix(PREFIX)?.strip_suffix(".md")?;
    let repo = &workspace.repo;
    let in_tree = RepoPath::new(&path);
    let bytes = file.bytes(MAX_HANDOFF_BYTES);
    if !wanted.is_empty()
        && let Ok(bytes) = &bytes
        && text::decode(bytes).is_some_and(|(text, _)| !names_branch(&text, wanted))
    {
        return None;
    }
    let copy = match bytes.and_then(|bytes| HandoffCopy::decode(file.path(), &bytes)) {
        Ok(copy) => copy,
        Err(error) => {
            // An encrypted one is not for this clone to read.
            if repo
                .filters_of(&[&in_tree])
                .is_ok_and(|filters| filters.is_empty())
            {
                workspace.notify(Notice::unreadable(&path, file.path(), &error));
            }
            return None;
        }
    };
    let (id, date, head) = match copy
        .state
        .as_ref()
        .and_then(|state| state.finalized.as_ref())
    {
        Some(finalized) => (finalized.id, finalized.at, finalized.head.clone()),
        None => {
            let (date, _) = NaiveDateTime::parse_and_remainder(stamp, STAMP).ok()?;
            (Key::of(&name), date.and_utc().fixed_offset(), None)
        }
    };
    let branch = copy.state.as_ref().and_then(|state| state.branch.clone());
    Some(Committed {
        id,
        branch,
        age: Age { date, head },
        path,
        file,
        copy,
    })
}

/// Returns a branch's newest committed handoff.
pub fn newest(workspace: &Workspace, branch: &str) -> Option<Committed> {
    // The state comment spells some characters of a name as escapes.
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._".contains(c);
    let start = branch.split(|c| !is_plain(c)).next().unwrap_or_default();
    let candidates = matching(workspace, start.to_owned());
    let of_branch = candidates.filter(|committed| committed.branch.as_deref() == Some(branch));
    // Names hold local times, so the newest may not sort last.
    of_branch.take(10).reduce(|one, other| {
        if other.age.is_after(&workspace.repo, &one.age) {
            other
        } else {
            one
        }
    })
}
