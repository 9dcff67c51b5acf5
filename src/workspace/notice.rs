//! Things that a run did or noticed on the side, and that the user should hear of.

use std::fmt;
use std::path::Path;

use crate::model::text::{count, one_line, some_of};
use crate::model::{Key, Kind, Note};

/// Something that a run did or met in passing, and that the user should hear of.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    Setting(String),
    Inherited {
        from: String,
        count: usize,
    },
    NotSwapped {
        owner: String,
    },
    Restored,
    Adopted {
        path: String,
    },
    Rival {
        other: String,
    },
    Vanished {
        notes: Vec<Note>,
        id: Key,
    },
    MovedOut {
        blocks: Vec<String>,
    },
    MendedMarkers,
    ClosedAgain {
        count: usize,
    },
    Damaged {
        has_draft: bool,
    },
    Rolled {
        removed: usize,
        id: Key,
    },
    Tracked {
        path: String,
    },
    Exposed {
        path: String,
    },
    /// The handoff may not be what the remote has.
    NotSynced(String),
    NewerCommitted {
        id: Key,
    },
    /// A file whose notes are left out.
    Unreadable {
        path: String,
        cause: String,
    },
    Other(String),
}

impl Notice {
    /// Names a file by its path from the top, where the error has its full one.
    pub fn unreadable(path: &str, file: &Path, error: &anyhow::Error) -> Self {
        Notice::Unreadable {
            path: path.to_owned(),
            cause: format!("{error:#}").replace(&file.display().to_string(), "it"),
        }
    }

    /// Tells whether it casts doubt on the notes, and so belongs in the brief.
    pub fn is_warning(&self) -> bool {
        matches!(
            self,
            Notice::Vanished { .. }
                | Notice::Damaged { .. }
                | Notice::NotSwapped { .. }
                | Notice::NotSynced(_)
                | Notice::Rival { .. }
                | Notice::Unreadable { .. }
        )
    }
}

/// Counts the open notes in words, decisions first. Returns `None` if there are none.
pub fn open_notes<'a>(notes: impl Iterator<Item = &'a Note>) -> Option<String> {
    let open: Vec<_> = notes.filter(|note| note.is_open()).collect();
    let questions: Vec<_> = open
        .iter()
        .filter(|note| note.kind == Kind::Question)
        .collect();
    let steps = open.iter().filter(|note| note.kind == Kind::Next).count();
    let others = open.len() - questions.len() - steps;
    let mut parts = Vec::new();
    if let Some(first) = questions.first() {
        parts.push(format!(
            "{} ({})",
            count(questions.len(), "open decision"),
            one_line(&first.text, 50)
        ));
    }
    if steps > 0 {
        parts.push(count(steps, "next step"));
    }
    if others > 0 {
        parts.push(count(others, "note"));
    }
    (!parts.is_empty()).then(|| parts.join(", "))
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Notice::Setting(text) | Notice::NotSynced(text) | Notice::Other(text) => {
                f.write_str(text)
            }
            Notice::NewerCommitted { id } => write!(
                f,
                "a newer handoff of this branch is committed: git handoff show {id}"
            ),
            Notice::Unreadable { path, cause } => {
                write!(f, "{path} is left out until it is mended: {cause}")
            }
            Notice::Inherited {
                from,
                count: number,
            } => {
                write!(f, "copied {} from {from}", count(*number, "open note"))
            }
            Notice::NotSwapped { owner } => {
                write!(
                    f,
                    "the git directory is read-only, so the file still holds the handoff of {owner}"
                )
            }
            Notice::Restored => {
                f.write_str("the handoff file was missing, and is back from the store")
            }
            Notice::Adopted { path } => write!(f, "adopted {path}; your text stays as it is"),
            Notice::Rival { other } => {
                write!(
                    f,
                    "{other} looks like a handoff too; to use that one: git config handoff.path {other}"
                )
            }
            Notice::Vanished { notes, id } => {
                let names: Vec<_> = notes
                    .iter()
                    .map(|note| format!("\"{}\"", one_line(&note.text, 60)))
                    .collect();
                write!(
                    f,
                    "{} left the file: {}",
                    count(notes.len(), "open note"),
                    some_of(&names, 5)
                )?;
                write!(f, "; to undo: git handoff restore {id}")
            }
            Notice::MovedOut { blocks } => {
                write!(
                    f,
                    "moved text typed inside the {} block to just below it",
                    blocks.join(" and ")
                )
            }
            Notice::ClosedAgain { count: number } => write!(
                f,
                "the file was saved from an older version; closed {} again",
                count(*number, "note")
            ),
            Notice::Damaged { has_draft: true } => {
                f.write_str("the stored handoff was damaged, so this is its newest draft")
            }
            Notice::Damaged { has_draft: false } => {
                f.write_str("the stored handoff was damaged, and there is no draft to fall back on")
            }
            Notice::MendedMarkers => f.write_str("put back a deleted block marker"),
            Notice::Rolled { removed: 0, .. } => f.write_str("a new session has begun"),
            Notice::Rolled { removed, id } => {
                write!(
                    f,
                    "a new session has begun; moved {} to the archive (git handoff show {id})",
                    count(*removed, "finished note")
                )
            }
            Notice::Tracked { path } => write!(
                f,
                "{path} is tracked, so hooks leave it alone; `git handoff snapshot` \
                     refreshes it, `git handoff install --untrack` makes it private"
            ),
            Notice::Exposed { path } => write!(
                f,
                "git cannot be made to ignore {path}, so hooks leave it alone; add it to the \
                     end of .gitignore, or refresh it with `git handoff snapshot`"
            ),
        }
    }
}
