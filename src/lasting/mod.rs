//! Reads lasting memory, one insight to a file, and the project's decision records.

pub mod file;
pub mod folder;
mod records;

use std::collections::HashSet;
use std::path::PathBuf;

use chrono::{Local, NaiveTime};

use crate::model::{Lasting, Note, Record, RepoPath, SHARED_DIRS, Stamp};
use crate::workspace::Workspace;
use file::Memory;

/// Returns the memory of every work tree of the clone, and then the decision records.
pub fn all(workspace: &Workspace) -> Vec<Memory> {
    let mut all = folder::read(workspace);
    let mut paths: HashSet<_> = all.iter().map(|memory| memory.path.clone()).collect();
    for tree in workspace.repo.other_work_trees() {
        let theirs = folder::read_elsewhere(workspace, &tree.root, &paths);
        paths.extend(theirs.iter().map(|memory| memory.path.clone()));
        all.extend(theirs);
    }
    let mut all = folder::settle(all);
    all.extend(records::read(workspace));
    all
}

/// Returns the folders that `all` reads. They need not exist.
pub fn folders(workspace: &Workspace) -> Vec<PathBuf> {
    let repo = &workspace.repo;
    let others = repo.other_work_trees().into_iter().map(|tree| tree.root);
    let roots = std::iter::once(repo.root.clone()).chain(others);
    let of_memory = roots.flat_map(|root| SHARED_DIRS.map(|name| root.join(name)));
    let of_records = records::folders(workspace)
        .into_iter()
        .map(|name| repo.root.join(name));
    of_memory.chain(of_records).collect()
}

/// Returns those that still apply, each as a note with a record. Its time is the start of its day.
pub fn in_force(workspace: &Workspace) -> Vec<Lasting> {
    let mut notes = Vec::new();
    for memory in all(workspace)
        .into_iter()
        .filter(|memory| memory.retired.is_none())
    {
        let day = memory.date.and_then(|date| {
            date.and_time(NaiveTime::MIN)
                .and_local_timezone(Local)
                .earliest()
        });
        let written = Stamp {
            author: memory.provenance.author,
            at: day.map(|day| day.timestamp()),
        };
        let record = Record {
            session: memory.provenance.session,
            ..Record::new(memory.note.id(), written)
        };
        notes.push(Lasting {
            path: RepoPath::new(memory.path),
            note: Note {
                record: Some(record),
                ..memory.note
            },
            is_a_record: memory.is_a_record,
            until: memory.until,
        });
    }
    notes
}
