//! The handoffs that `finalize --commit` has put into the work tree.

use std::path::PathBuf;

use chrono::NaiveDateTime;

use super::HandoffCopy;
use crate::model::{COMMITTED, Key, RepoPath, SHARED_DIRS, Time, text};
use crate::render::STAMP;
use crate::store::files;
use crate::workspace::{Notice, Workspace};

const PREFIX: &str = "handoff-";

/// One committed handoff.
pub struct Committed {
    pub id: Key,
    pub branch: Option<String>,
    pub date: Time,
    /// From the top of the work tree.
    pub path: String,
    pub file: PathBuf,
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
    let mut found = Vec::new();
    for folder in folders() {
        let names = files::names_in(&workspace.repo.root.join(&folder));
        found.extend(names.into_iter().map(|name| (name, folder.clone())));
    }
    found.sort();
    let newest_first = found.into_iter().rev();
    newest_first.filter_map(|(name, folder)| read(workspace, &folder, &name))
}

/// Returns the folders in which they may be.
pub fn folders() -> [String; 2] {
    SHARED_DIRS.map(|folder| format!("{folder}/{COMMITTED}"))
}

fn read(workspace: &Workspace, folder: &str, name: &str) -> Option<Committed> {
    let stamp = name.strip_prefix(PREFIX)?.strip_suffix(".md")?;
    let path = format!("{folder}/{name}");
    let repo = &workspace.repo;
    let in_tree = RepoPath::new(&path);
    let file = files::inside(&repo.root, &in_tree).ok()?;
    let copy = match HandoffCopy::read(&file) {
        Ok(copy) => copy?,
        Err(error) => {
            // An encrypted one is not for this clone to read.
            if repo
                .filters_of(&[&in_tree])
                .is_ok_and(|filters| filters.is_empty())
            {
                workspace.notify(Notice::unreadable(&path, &file, &error));
            }
            return None;
        }
    };
    let (id, date) = match copy
        .state
        .as_ref()
        .and_then(|state| state.finalized.as_ref())
    {
        Some(finalized) => (finalized.id, finalized.at),
        None => {
            let (date, _) = NaiveDateTime::parse_and_remainder(stamp, STAMP).ok()?;
            (Key::of(name), date.and_utc().fixed_offset())
        }
    };
    let branch = copy.state.as_ref().and_then(|state| state.branch.clone());
    Some(Committed {
        id,
        branch,
        date,
        path,
        file,
        copy,
    })
}

/// Returns a branch's newest committed handoff.
pub fn newest(workspace: &Workspace, branch: &str) -> Option<Committed> {
    // Names hold local times, so the newest may not sort last.
    let of_branch = all(workspace).filter(|committed| committed.branch.as_deref() == Some(branch));
    of_branch.take(10).max_by_key(|committed| committed.date)
}
