//! One recorded reason, and the words in which it is told.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::model::text::one_line;
use crate::model::{Id, Key, Kind, Note, ObjectId, Record, RepoPath, Stamp, time_of};

/// What ties a reason to the code, the strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    CitesLine,
    /// A trailer of the commit.
    InCommit,
    /// The note's session made the commit, and the note names the file.
    SessionAndFile,
    Session,
    /// The body of the commit's message.
    CommitMessage,
    /// The commit is a squash of the note's session and perhaps others, or added the note's file.
    Squash,
    /// The note's session made the same small change as a session of the default branch, which may have copied it.
    SameChange,
    CitesFile,
}

/// One recorded reason.
#[derive(Clone, Serialize, Deserialize)]
pub struct Reason {
    /// For `Link::CommitMessage`, the subject and the body.
    #[serde(serialize_with = "write_note", deserialize_with = "read_note")]
    pub note: Note,
    pub link: Link,
    /// The commit that wrote the code, unless the note only cites it.
    pub commit: Option<ObjectId>,
    pub was_squashed: bool,
    pub branch: Option<String>,
    /// Its file in lasting memory.
    pub memory: Option<RepoPath>,
    /// Whether the code has changed since. `None` if that was not measured.
    pub is_outdated: Option<bool>,
}

/// What a cache keeps of a note: all that is ever told of a reason.
#[derive(Serialize, Deserialize)]
struct Gist {
    id: Id,
    kind: Kind,
    text: String,
    why: Option<String>,
    question: Option<String>,
    rejected: Vec<String>,
    author: Option<String>,
    at: Option<i64>,
    session: Option<Key>,
}

fn write_note<S: Serializer>(note: &Note, serializer: S) -> Result<S::Ok, S::Error> {
    let Stamp { author, at } = note.written();
    let (id, session) = (note.id(), session_of(note));
    let Note {
        kind,
        text,
        why,
        question,
        rejected,
        ..
    } = note.clone();
    Gist {
        id,
        kind,
        text,
        why,
        question,
        rejected,
        author,
        at,
        session,
    }
    .serialize(serializer)
}

fn read_note<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Note, D::Error> {
    let Gist {
        id,
        kind,
        text,
        why,
        question,
        rejected,
        author,
        at,
        session,
    } = Gist::deserialize(deserializer)?;
    let record = Some(Record {
        session,
        ..Record::new(id, Stamp { author, at })
    });
    Ok(Note {
        why,
        question,
        rejected,
        record,
        ..Note::new(kind, text)
    })
}

/// Returns the session in which a note was written.
pub fn session_of(note: &Note) -> Option<Key> {
    note.record.as_ref()?.session
}

impl Reason {
    /// Returns a note that is known only to name a file.
    pub(super) fn citing(note: Note) -> Self {
        Self {
            note,
            link: Link::CitesFile,
            commit: None,
            was_squashed: false,
            branch: None,
            memory: None,
            is_outdated: None,
        }
    }

    /// Returns it as a sentence, in which each part has at most `limit` characters.
    pub fn statement(&self, limit: usize) -> String {
        let note = &self.note;
        let short = |text: &str| one_line(text, limit).trim_end_matches('.').to_owned();
        let mut text = match note.kind {
            _ if self.link == Link::CommitMessage => String::new(),
            Kind::Decision => String::new(),
            Kind::Failed => "Tried and failed: ".to_owned(),
            kind => format!("{}{}: ", kind.name()[..1].to_uppercase(), &kind.name()[1..]),
        };
        if let Some(question) = &note.question {
            text.extend([&short(question), " "]);
        }
        text.push_str(&short(&note.text));
        if let Some(why) = &note.why {
            text.extend([": ", &short(why)]);
        }
        if !note.rejected.is_empty() {
            text.extend([". Rejected: ", &short(&note.rejected.join("; "))]);
        }
        if !text.ends_with(['?', '!', '…', '。']) {
            text.push('.');
        }
        text
    }

    /// Says who wrote it, when and where, as far as that is known.
    pub fn origin(&self) -> String {
        let written = self.note.written();
        let mut parts = Vec::from_iter(written.author.map(|author| one_line(&author, 60)));
        parts.extend(
            written
                .at
                .and_then(time_of)
                .map(|at| at.date_naive().to_string()),
        );
        parts.extend(
            self.branch
                .iter()
                .map(|branch| format!("on {}", one_line(branch, 100))),
        );
        parts.extend(self.memory.iter().map(|path| format!("in {path}")));
        parts.join(", ")
    }
}
