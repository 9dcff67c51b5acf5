//! Reads the memory folder.

use std::collections::HashSet;

use anyhow::{Result, bail};
use chrono::{Local, NaiveTime};

use super::file::{Memory, Retirement, stem_of};
use crate::model::text::one_line;
use crate::model::{
    Kind, Lasting, MEMORY_INDEX, Note, Problem, RESUME_POINT, Record, RepoPath, SHARED_DIRS, Stamp,
    now,
};
use crate::store::files;
use crate::workspace::project_files::{FileSource, ProjectFile};
use crate::workspace::{Notice, Workspace};

const MAX_FILE_BYTES: u64 = 256 << 10;

/// Returns `None` for Markdown that is no memory.
fn read(file: &FileSource, path: &str) -> Result<Option<Memory>> {
    let (text, _) = files::decode(file.path(), &file.bytes(MAX_FILE_BYTES)?)?;
    let memory = Memory::parse(path.to_owned(), &text)?;
    let is_named_as_ours = Kind::LASTING
        .iter()
        .any(|kind| stem_of(path).starts_with(&format!("{kind}-")));
    if memory.is_none() && is_named_as_ours {
        bail!("it does not start with front matter that has a `description`");
    }
    Ok(memory)
}

fn read_folder(workspace: &Workspace, folder_name: &str) -> Vec<Memory> {
    let mut all = Vec::new();
    for ProjectFile { name, path, source } in workspace.markdown_in(folder_name) {
        if path == workspace.path || name == MEMORY_INDEX || name == RESUME_POINT {
            continue;
        }
        match read(&source, &path) {
            Ok(memory) => all.extend(memory),
            Err(error) => workspace.notify(Notice::unreadable(&path, source.path(), &error)),
        }
    }
    all
}

/// Reads every memory, newest first, marking those that no longer apply. Other files in the folders are passed over.
pub fn load(workspace: &Workspace) -> Vec<Memory> {
    let mut all: Vec<_> = SHARED_DIRS
        .iter()
        .flat_map(|folder| read_folder(workspace, folder))
        .collect();
    let superseded: HashSet<_> = all
        .iter()
        .filter_map(|memory| memory.supersedes.clone())
        .collect();
    let today = now().date_naive();
    for memory in &mut all {
        if superseded.contains(&memory.name) {
            memory.retired = Some(Retirement::Superseded);
        } else if memory.until.is_some_and(|until| until < today) {
            memory.retired = Some(Retirement::Expired);
        }
    }
    all.sort_by_key(|memory| std::cmp::Reverse(memory.date));
    all
}

/// Returns the memories that still apply, each as a note with a record. Its time is the start of its day.
pub fn lasting(workspace: &Workspace) -> Vec<Lasting> {
    let mut all = Vec::new();
    for memory in load(workspace)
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
        all.push(Lasting {
            path: RepoPath::new(memory.path),
            note: Note {
                record: Some(record),
                ..memory.note
            },
        });
    }
    all
}

/// Finds a memory by its name, its file, or a unique piece of its name.
pub fn named<'a>(all: &'a [Memory], name: &str) -> Result<&'a Memory> {
    let stem = stem_of(name);
    if let Some(exact) = all
        .iter()
        .find(|memory| memory.name == stem || stem_of(&memory.path) == stem)
    {
        return Ok(exact);
    }
    match all
        .iter()
        .filter(|memory| memory.name.contains(stem))
        .collect::<Vec<_>>()[..]
    {
        [only] => Ok(only),
        _ => bail!(
            Problem::refusal(format!(
                "no single memory is named \"{}\"",
                one_line(name, 60)
            ))
            .hint("`git handoff search WORDS` shows their files")
        ),
    }
}
