//! Who wrote a note and when, and how it closed. `docs/storage.md` gives the spelling.

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Id, Key, Time};

/// Who did something, and when. What is not known stays `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stamp {
    pub author: Option<String>,
    /// Seconds since the epoch.
    pub at: Option<i64>,
}

/// Tells whether seconds since the epoch fall in the years 1 to 9999. Within those, no sum or difference overflows.
pub fn is_plausible(seconds: i64) -> bool {
    (-62_135_596_800..253_402_300_800).contains(&seconds)
}

fn seconds(word: &str) -> Option<i64> {
    value(word).filter(|seconds| is_plausible(*seconds))
}

/// Returns a moment in the local time zone.
pub fn time_of(seconds: i64) -> Option<Time> {
    let utc = chrono::DateTime::from_timestamp(seconds, 0).filter(|_| is_plausible(seconds))?;
    Some(utc.with_timezone(&chrono::Local).fixed_offset())
}

/// What is kept of a note beside its words.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub id: Id,
    /// The ids of notes that said the same, and were merged into this one.
    pub twins: Vec<Id>,
    /// The note's `key` and `version` when it was last seen, by which the record finds it in the text.
    pub key: Key,
    pub version: Key,
    /// The note's number, where its list does not show it or the tool wrote it there.
    pub number: Option<u32>,
    pub written: Stamp,
    /// When its words last changed.
    pub revised: Option<i64>,
    pub session: Option<Key>,
    /// The commit that it was written at, abbreviated.
    pub commit: Option<String>,
    /// Set if this branch only inherited the note. It is spelled on a line of its own.
    pub home: Option<Home>,
    pub origin: Option<Origin>,
}

/// How a note came to stand in its list, where that shows how sure its kind is.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Origin {
    /// A command gave it.
    Given,
    /// It was typed into the file, or into a commit's message.
    Typed,
    /// It was inherited from under a heading that only suggests its kind.
    Unsure,
}

/// The branch that an inherited note was written on.
#[derive(Clone, Debug, PartialEq)]
pub struct Home {
    pub branch: String,
    /// The id of its handoff, which outlasts a rename. `None` if the note came from a committed one.
    pub handoff: Option<Id>,
    /// The note's key at the time. With other words, it is the own note of whoever gave it those.
    pub words: Key,
}

impl Home {
    /// Spells it for the note with this id. A release that knows no homes passes over such a line.
    pub fn line_for(&self, note: Id) -> String {
        format!(
            "from {note} {} {} {}",
            self.words,
            word(self.handoff),
            self.branch
        )
    }

    /// Reads such a line.
    pub fn parse(line: &str) -> Option<(Id, Self)> {
        let ["from", note, words, handoff, branch] = line.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let home = Self {
            branch: branch.to_owned(),
            handoff: value(handoff),
            words: value(words)?,
        };
        Some((value(note)?, home))
    }
}

impl Record {
    /// Returns a record that says only who wrote the note, and when.
    pub fn new(id: Id, written: Stamp) -> Self {
        Self {
            id,
            twins: Vec::new(),
            key: Key::default(),
            version: Key::default(),
            number: None,
            written,
            revised: None,
            session: None,
            commit: None,
            home: None,
            origin: None,
        }
    }
}

/// How a note closed.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Ending {
    Done,
    Decided,
    Dropped,
    /// Taken out of the file by hand.
    Deleted,
    /// An inherited note that was dropped or deleted. That counts on this branch alone.
    Hidden,
    /// A topic or status that gave way to a new one.
    Replaced,
    /// Finished work that left with its session.
    Archived,
    /// Moved to lasting memory.
    Remembered,
}

/// The closing of a note. Nothing else closes it in another copy.
#[derive(Clone, Debug, PartialEq)]
pub struct Closing {
    pub id: Id,
    pub ending: Ending,
    pub by: Stamp,
}

/// Closings in the order in which this clone learnt of them. A note has at most one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Closings {
    list: Vec<Closing>,
    ids: HashSet<Id>,
}

impl Closings {
    /// Tells whether a note is closed.
    pub fn contains(&self, id: Id) -> bool {
        self.ids.contains(&id)
    }

    /// Returns a note's closing.
    pub fn get(&self, id: Id) -> Option<&Closing> {
        self.ids.get(&id)?;
        self.list.iter().find(|closing| closing.id == id)
    }

    /// Returns them all, the oldest first.
    pub fn all(&self) -> &[Closing] {
        &self.list
    }

    /// Adds those of notes that are not closed yet.
    pub fn add(&mut self, closings: impl IntoIterator<Item = Closing>) {
        for closing in closings {
            if self.ids.insert(closing.id) {
                self.list.push(closing);
            }
        }
    }

    /// Makes the dropping or deleting of these inherited notes count on this branch alone.
    pub fn only_hide(&mut self, inherited: &HashSet<Id>) {
        for closing in self
            .list
            .iter_mut()
            .filter(|closing| inherited.contains(&closing.id))
        {
            if matches!(closing.ending, Ending::Dropped | Ending::Deleted) {
                closing.ending = Ending::Hidden;
            }
        }
    }

    /// Returns those that count on other branches too.
    pub fn for_others(&self) -> impl Iterator<Item = Closing> + '_ {
        self.list
            .iter()
            .filter(|closing| closing.ending != Ending::Hidden)
            .cloned()
    }

    /// Adds what another list has.
    pub fn include(&mut self, other: &Closings) {
        self.add(other.list.iter().cloned());
    }

    /// Takes out and returns all but the newest `count` and those of the notes in `kept`.
    pub fn take_old(&mut self, count: usize, kept: &HashSet<Id>) -> Vec<Closing> {
        let old = self.list.len().saturating_sub(count);
        let taken: Vec<_> = self
            .list
            .extract_if(..old, |closing| !kept.contains(&closing.id))
            .collect();
        for closing in &taken {
            self.ids.remove(&closing.id);
        }
        taken
    }
}

impl FromIterator<Closing> for Closings {
    fn from_iter<I: IntoIterator<Item = Closing>>(all: I) -> Self {
        let mut closings = Self::default();
        closings.add(all);
        closings
    }
}

impl From<Vec<String>> for Closings {
    fn from(lines: Vec<String>) -> Self {
        lines
            .iter()
            .filter_map(|line| Closing::parse(line))
            .collect()
    }
}

impl From<Closings> for Vec<String> {
    fn from(closings: Closings) -> Self {
        closings.list.iter().map(Closing::to_string).collect()
    }
}

/// Spells a value that may be absent as one word.
pub(super) fn word(value: Option<impl Display>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

/// Reads such a word.
pub(super) fn value<T: FromStr>(word: &str) -> Option<T> {
    match word {
        "-" => None,
        _ => word.parse().ok(),
    }
}

impl Stamp {
    fn parse(text: &str) -> Self {
        let (at, author) = text.split_once(' ').unwrap_or((text, "-"));
        Self {
            author: value(author),
            at: seconds(at),
        }
    }
}

impl Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let author = self
            .author
            .as_ref()
            .map(|name| name.replace(['\n', '\r'], " "));
        write!(f, "{} {}", word(self.at), word(author))
    }
}

impl Record {
    /// Reads what `Display` wrote.
    pub fn parse(line: &str) -> Option<Self> {
        let [ids, keys, number, session, commit, revised, written] =
            line.splitn(7, ' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        // The origin stands among the ids, where a release that does not know it passes over it.
        let origin = ids.split('+').find_map(value);
        let mut ids = ids.split('+').filter_map(value);
        let (key, version) = keys.split_once('/').unwrap_or((keys, keys));
        Some(Self {
            id: ids.next()?,
            twins: ids.collect(),
            key: value(key)?,
            version: value(version)?,
            number: value(number),
            written: Stamp::parse(written),
            revised: seconds(revised),
            session: value(session),
            commit: value(commit),
            home: None,
            origin,
        })
    }
}

impl Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.id)?;
        for twin in &self.twins {
            write!(f, "+{twin}")?;
        }
        if let Some(origin) = self.origin {
            write!(f, "+{origin}")?;
        }
        write!(f, " {}", self.key)?;
        if self.version != self.key {
            write!(f, "/{}", self.version)?;
        }
        for optional in [
            word(self.number),
            word(self.session),
            word(self.commit.as_ref()),
            word(self.revised),
        ] {
            write!(f, " {optional}")?;
        }
        write!(f, " {}", self.written)
    }
}

impl Closing {
    /// Reads what `Display` wrote.
    pub fn parse(line: &str) -> Option<Self> {
        let [id, ending, by] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Self {
            id: value(id)?,
            ending: value(ending)?,
            by: Stamp::parse(by),
        })
    }
}

impl Display for Closing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.id, self.ending, self.by)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_is_read_back_the_same() {
        for line in [
            "00000000000000a1 00000b2 - - - - - -",
            "00000000000000a1+00000000000000a2+given 00000b2/00000b3 4 00000c4 0123456789ab 20 10 Dev of Two Words",
        ] {
            assert_eq!(Record::parse(line).unwrap().to_string(), line);
        }
    }

    #[test]
    fn a_note_closes_once() {
        let lines = [
            "00000000000000a1 done 1 Dev",
            "00000000000000a1 dropped 2 Other",
        ];
        let closings = Closings::from(lines.map(String::from).to_vec());
        assert_eq!(Vec::from(closings), lines[..1]);
    }
}
