//! Compares two versions of a file by lines. A hook compares each pair once in a session.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use bstr::ByteSlice;

use super::cache::{Comparison, TodoLine, known_or};
use super::project::{MAX_READ_BYTES, Project};
use super::todos;
use crate::git::diff_lines;
use crate::model::{Id, Mode, ObjectId, Version};

/// Returns `None` for a file that cannot be read, whose lines then go uncounted.
fn load(project: Project<'_>, version: Option<&Version>) -> Option<Vec<u8>> {
    match version {
        None => Some(Vec::new()),
        Some(version) if version.mode == Mode::Submodule => None,
        Some(version) => project.repo.blob(&version.id, MAX_READ_BYTES).ok()?,
    }
}

fn name(version: Option<&Version>) -> &str {
    version.map_or("", |version| version.id.as_str())
}

fn compare(old: &[u8], new: &[u8]) -> Option<Comparison> {
    let diff = diff_lines(old, new)?;
    let todos = todos::added(new, &diff).into_iter().map(|todo| TodoLine {
        line: todo.line,
        comment: Id::of(todo.comment),
    });
    Some(Comparison {
        todos: todos.collect(),
        counts: diff.counts,
    })
}

/// Compares two committed versions. Returns `None` if either is binary or cannot be read.
pub fn of_versions(
    project: Project<'_>,
    old: Option<&Version>,
    new: Option<&Version>,
) -> Option<Comparison> {
    let key = Id::of([name(old), " ", name(new)].concat());
    known_or(
        project.answers().map(|known| &known.comparisons),
        key,
        || Some(compare(&load(project, old)?, &load(project, new)?)),
    )?
}

/// As `of_versions`, with a file's content for the newer.
pub fn with_content(project: Project<'_>, old: Option<&Version>, new: &[u8]) -> Option<Comparison> {
    let key = Id::of(format!("{} on disk {}", name(old), Id::of(new)));
    known_or(
        project.answers().map(|known| &known.comparisons),
        key,
        || Some(compare(&load(project, old)?, new)),
    )?
}

type Lines = Rc<HashSet<Vec<u8>>>;

/// Tells how alike some files are, and reads each at most once.
pub struct Likeness<'a> {
    project: Project<'a>,
    lines: RefCell<HashMap<ObjectId, Option<Lines>>>,
}

impl<'a> Likeness<'a> {
    /// Starts with no file read.
    pub fn new(project: Project<'a>) -> Self {
        Self {
            project,
            lines: RefCell::default(),
        }
    }

    fn lines_of(&self, id: &ObjectId) -> Option<Lines> {
        let read = || {
            let bytes = self.project.repo.blob(id, MAX_READ_BYTES).ok()??;
            Some(Rc::new(bytes.lines().map(Vec::from).collect()))
        };
        let mut lines = self.lines.borrow_mut();
        lines.entry(id.clone()).or_insert_with(read).clone()
    }

    /// Returns the percentage of distinct lines that two files share, or `None` if either cannot be read.
    pub fn percent(&self, old: &ObjectId, new: &ObjectId) -> Option<usize> {
        let key = Id::of([old.as_str(), new.as_str()].concat());
        let memo = self.project.answers().map(|known| &known.likenesses);
        known_or(memo, key, || {
            let (old, new) = (self.lines_of(old)?, self.lines_of(new)?);
            Some(old.intersection(&new).count() * 100 / old.len().max(new.len()).max(1))
        })
    }
}
