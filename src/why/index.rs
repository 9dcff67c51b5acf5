//! The reasons that cite a file, kept so that a hook can look one up without reading any handoff.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::cited::anchor_of;
use super::reason::Reason;
use super::withdrawals::{self, Withdrawals};
use crate::check::citations::{self, Citation};
use crate::facts::branches;
use crate::handoffs::committed;
use crate::handoffs::sources::{self, Source, Wanted};
use crate::lasting;
use crate::model::{Anchor, Id, Key, Kind, Note, RepoPath, now};
use crate::store::files;
use crate::workspace::Workspace;

const PARTS: u8 = 64;
const MAX_CITATIONS: usize = 50;
/// Of each folder of memory, the last files by name, whose own times are looked at. Of the others, only the names are.
const MAX_DATED_FILES: usize = 200;

/// One citation in one reason.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub reason: Reason,
    /// In full if it has an anchor, and otherwise as it was written.
    pub path: String,
    pub line: Option<u32>,
    pub last_line: Option<u32>,
    pub anchor: Option<Anchor>,
}

/// What was read from one copy of a handoff.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Reading {
    entries: Vec<Entry>,
    /// The wording of each reason, by its id.
    wordings: BTreeMap<Id, Id>,
    withdrawals: Withdrawals,
}

#[derive(Default, Serialize, Deserialize)]
struct Contents {
    stamp: Option<Id>,
    /// The first day after which a memory no longer applies.
    until: Option<NaiveDate>,
    has_reasons: bool,
    /// Stands for what each part holds. An empty part has no file.
    parts: BTreeMap<u8, Key>,
}

#[derive(Default, Serialize, Deserialize)]
struct Part {
    key: Key,
    entries: Vec<Entry>,
}

/// The citations of all handoffs, lasting memory and decision records, in parts by file name.
///
/// All of it can be worked out again, and is whenever its stamp no longer holds or a part is not the one that the
/// contents name. Only the handoffs that have changed are parsed for that.
pub struct Index<'a> {
    workspace: &'a Workspace,
    contents: Contents,
    loaded: HashMap<u8, Vec<Entry>>,
}

fn part_of(file_name: &[u8]) -> u8 {
    xxhash_rust::xxh3::xxh3_64(file_name) as u8 % PARTS
}

/// Changes with any reason. It costs the same however many handoffs there are.
fn stamp(workspace: &Workspace) -> Id {
    let repo = &workspace.repo;
    let mut seen = vec![workspace.store.last_change_of_reasons()];
    let of_handoffs = committed::folders().map(|folder| repo.root.join(folder));
    // Where handoffs are committed, a fetch may bring some on other branches.
    if of_handoffs.iter().any(|folder| folder.exists()) {
        seen.extend(of_handoffs.iter().map(|folder| files::version_of(folder)));
        seen.push(
            Id::of(std::fs::read(repo.git_dir.join("FETCH_HEAD")).unwrap_or_default()).to_string(),
        );
    }
    let own_name = Path::new(&workspace.path).file_name().unwrap_or_default();
    for folder in lasting::folders(workspace) {
        let mut names = files::names_in(&folder);
        names.retain(|name| {
            name.ends_with(".md")
                && own_name != name.as_str()
                && !lasting::folder::is_generated(name)
        });
        names.sort();
        seen.extend(
            names
                .iter()
                .rev()
                .take(MAX_DATED_FILES)
                .map(|name| files::version_of(&folder.join(name))),
        );
        seen.extend(names);
    }
    Id::of(seen.join("\n"))
}

fn entries_of(reason: &Reason, anchors: &[Anchor]) -> Vec<Entry> {
    let note = &reason.note;
    let mut cited = citations::in_note(note);
    let mut seen = HashSet::new();
    cited.retain(|cited| seen.insert((cited.path.clone(), cited.line)));
    let entry = |cited: Citation| {
        let anchor = anchor_of(note, &cited, anchors).cloned();
        Entry {
            reason: reason.clone(),
            path: anchor
                .as_ref()
                .map_or(cited.path, |anchor| anchor.path.clone()),
            line: cited.line,
            last_line: cited.last_line,
            anchor,
        }
    };
    cited.into_iter().take(MAX_CITATIONS).map(entry).collect()
}

fn is_a_reason(note: &Note) -> bool {
    Kind::REASONS.contains(&note.kind) && !note.done
}

/// `list` shows a copy that cannot be read.
fn read(workspace: &Workspace, source: &Source, branch: Option<&String>) -> Option<Reading> {
    let copy = source.read(workspace).ok()??;
    let withdrawals = Withdrawals::of(&copy, &source.record().ok()?, false);
    let anchors = copy.state.as_ref().map_or(&[][..], |state| &state.anchors);
    let mut reading = Reading {
        withdrawals,
        ..Reading::default()
    };
    // An inherited note is read at its home, if this clone knows that.
    let is_own = |note: &&Note| note.home().is_none_or(|home| home.handoff.is_none());
    for note in copy
        .document
        .notes()
        .filter(|note| is_a_reason(note))
        .filter(is_own)
    {
        let branch = note.home().map(|home| &home.branch).or(branch).cloned();
        reading.entries.extend(entries_of(
            &Reason {
                branch,
                ..Reason::citing(note.clone())
            },
            anchors,
        ));
        reading.wordings.insert(note.id(), note.wording());
    }
    Some(reading)
}

impl<'a> Index<'a> {
    /// Opens it, and brings it up to date.
    pub fn open(workspace: &'a Workspace) -> Result<Self> {
        let mut index = Self {
            workspace,
            contents: Contents::default(),
            loaded: HashMap::new(),
        };
        index.contents = workspace.store.cached(&index.file("contents"));
        let stamp = Some(stamp(workspace));
        if index.contents.stamp != stamp
            || index
                .contents
                .until
                .is_some_and(|until| until < now().date_naive())
        {
            index.contents.stamp = stamp;
            index.build()?;
        }
        Ok(index)
    }

    pub(super) fn file(&self, name: impl std::fmt::Display) -> String {
        format!("reasons-{}/{name}.json", self.workspace.store.worktree)
    }

    /// Stands for all the reasons as they are now.
    pub(super) fn stamp(&self) -> Option<Id> {
        self.contents.stamp
    }

    /// Tells whether any reason is recorded, with a citation or without.
    pub(super) fn has_reasons(&self) -> bool {
        self.contents.has_reasons
    }

    /// Tells whether any reason cites a file.
    pub fn has_citations(&self) -> bool {
        !self.contents.parts.is_empty()
    }

    /// Returns the citations that end in a file's name. Not all of them mean that file.
    pub(super) fn naming(&mut self, path: &RepoPath) -> Result<Vec<Entry>> {
        let number = part_of(path.file_name());
        if let Some(key) = self.contents.parts.get(&number)
            && !self.loaded.contains_key(&number)
        {
            let part: Part = self.workspace.store.cached(&self.file(number));
            if part.key == *key {
                self.loaded.insert(number, part.entries);
            } else {
                self.contents.parts.clear();
                self.build()?;
            }
        }
        let entries = self.loaded.get(&number).into_iter().flatten();
        Ok(entries
            .filter(|entry| RepoPath::new(&entry.path).file_name() == path.file_name())
            .cloned()
            .collect())
    }

    fn read_handoffs(&self) -> Result<Vec<Reading>> {
        let workspace = self.workspace;
        let trunks = branches::trunk_names(workspace.project())?;
        let mut known: BTreeMap<Id, Reading> = workspace.store.cached(&self.file("handoffs"));
        let (mut keys, mut readings) = (Vec::new(), Vec::new());
        for branch in sources::branches(workspace, Wanted::Everything)? {
            let name = Some(&branch.name).filter(|_| !branch.is_detached);
            for source in &branch.sources {
                let key = Id::of(format!("{} {}", branch.name, source.version()));
                let mut reading = known
                    .remove(&key)
                    .or_else(|| read(workspace, source, name))
                    .unwrap_or_default();
                reading.withdrawals.is_in_history = trunks.contains(&branch.name);
                keys.push(key);
                readings.push(reading);
            }
        }
        workspace.store.keep_cached(
            &self.file("handoffs"),
            &BTreeMap::from_iter(keys.iter().zip(&readings)),
        );
        Ok(readings)
    }

    fn build(&mut self) -> Result<()> {
        let store = &self.workspace.store;
        let memory = lasting::in_force(self.workspace);
        self.contents.until = memory.iter().filter_map(|lasting| lasting.until).min();
        let readings = self.read_handoffs()?;
        self.contents.has_reasons =
            !memory.is_empty() || readings.iter().any(|reading| !reading.wordings.is_empty());
        let mut entries = Vec::new();
        for lasting in memory
            .into_iter()
            .filter(|lasting| lasting.note.kind != Kind::Question)
        {
            entries.extend(entries_of(
                &Reason {
                    memory: Some(lasting.path),
                    ..Reason::citing(lasting.note)
                },
                &[],
            ));
        }
        let is_withdrawn = withdrawals::test(readings.iter().map(|reading| &reading.withdrawals));
        // A branch's own copy comes first, and has a note's present words.
        let mut present = HashMap::new();
        for reading in &readings {
            for (id, wording) in &reading.wordings {
                present.entry(id).or_insert(wording);
            }
            let holds = |entry: &&Entry| {
                let id = entry.reason.note.id();
                !is_withdrawn(&entry.reason.note)
                    && present.get(&id).copied() == reading.wordings.get(&id)
            };
            entries.extend(reading.entries.iter().filter(holds).cloned());
        }
        self.loaded.clear();
        for entry in entries {
            self.loaded
                .entry(part_of(RepoPath::new(&entry.path).file_name()))
                .or_default()
                .push(entry);
        }
        let before = std::mem::take(&mut self.contents.parts);
        for (number, entries) in &self.loaded {
            let key = Key::of(serde_json::to_vec(entries)?);
            if before.get(number) != Some(&key) {
                store.keep_cached(
                    &self.file(number),
                    &Part {
                        key,
                        entries: entries.clone(),
                    },
                );
            }
            self.contents.parts.insert(*number, key);
        }
        store.keep_cached(&self.file("contents"), &self.contents);
        Ok(())
    }
}
