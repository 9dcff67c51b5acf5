//! What one hook has worked out about the session, so that the next need not do it again.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::model::{Commit, Id, LineCounts};
use crate::store::Store;

/// Answers that follow from object ids and file contents alone.
///
/// Each answer is filed under everything that it depends on, so none can go out of date, and the file can be deleted at
/// any time. Only hooks use it: a command reads the repository afresh. A run keeps the answers that it used, so the
/// file never holds more than one session's.
pub struct SessionCache {
    is_on: bool,
    answers: OnceCell<Answers>,
}

/// The kinds of answer.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Answers {
    /// Another release may work them out differently.
    release: String,
    /// The last walk that stopped at some commits, newest first.
    pub walks: Memo<Vec<Commit>>,
    /// How far a commit is ahead of another, and behind it.
    pub distances: Memo<[usize; 2]>,
    /// `None` for a binary file.
    pub comparisons: Memo<Option<Comparison>>,
    /// The percentage of lines that two files share.
    pub likenesses: Memo<usize>,
}

/// What the newer of two versions changes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Comparison {
    pub counts: LineCounts,
    pub todos: Vec<TodoLine>,
}

/// A TODO on an added line. Its words may hold a secret, so only their hash is kept.
#[derive(Clone, Serialize, Deserialize)]
pub struct TodoLine {
    pub line: u32,
    pub comment: Id,
}

/// Answers of one kind, by key.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Memo<T> {
    earlier: RefCell<HashMap<Id, T>>,
    #[serde(skip, default = "RefCell::default")]
    used: RefCell<HashMap<Id, T>>,
    #[serde(skip)]
    has_news: Cell<bool>,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self {
            earlier: RefCell::default(),
            used: RefCell::default(),
            has_news: false.into(),
        }
    }
}

impl<T: Clone> Memo<T> {
    /// Returns a known answer, which then stays known.
    pub fn get(&self, key: Id) -> Option<T> {
        let mut used = self.used.borrow_mut();
        if let Some(answer) = self.earlier.borrow_mut().remove(&key) {
            used.insert(key, answer);
        }
        used.get(&key).cloned()
    }

    /// Adds an answer.
    pub fn put(&self, key: Id, answer: T) {
        self.earlier.borrow_mut().remove(&key);
        self.used.borrow_mut().insert(key, answer);
        self.has_news.set(true);
    }

    /// Drops the answers that this run did not use, unless it asked nothing of the kind. Tells whether any is new.
    fn prune(&self) -> bool {
        if !self.used.borrow().is_empty() {
            self.earlier.replace(self.used.take());
        }
        self.has_news.take()
    }
}

const RELEASE: &str = env!("CARGO_PKG_VERSION");

fn file_name(store: &Store) -> String {
    format!("session-{}", store.worktree)
}

impl SessionCache {
    /// Nothing is read until it is needed.
    pub fn new(is_on: bool) -> Self {
        Self {
            is_on,
            answers: OnceCell::new(),
        }
    }

    /// Returns `None` if this run uses no cache.
    pub(super) fn answers(&self, store: &Store) -> Option<&Answers> {
        let load = || match store.cached::<Answers>(&file_name(store)) {
            kept if kept.release == RELEASE => kept,
            _ => Answers {
                release: RELEASE.to_owned(),
                ..Answers::default()
            },
        };
        self.is_on.then(|| self.answers.get_or_init(load))
    }

    /// Writes what this run has added, for the next.
    pub fn keep(&self, store: &Store) {
        let Some(answers) = self.answers.get() else {
            return;
        };
        let news = [
            answers.walks.prune(),
            answers.distances.prune(),
            answers.comparisons.prune(),
            answers.likenesses.prune(),
        ];
        if news.contains(&true) {
            store.keep_cached(&file_name(store), answers);
        }
    }
}

/// Returns the known answer, or works it out and adds it. Where that fails, nothing is added.
pub(super) fn known_or<T: Clone>(
    memo: Option<&Memo<T>>,
    key: Id,
    work_out: impl FnOnce() -> Option<T>,
) -> Option<T> {
    let Some(memo) = memo else {
        return work_out();
    };
    memo.get(key).or_else(|| {
        let answer = work_out()?;
        memo.put(key, answer.clone());
        Some(answer)
    })
}
