//! What has become of inherited notes elsewhere in this clone.
//!
//! Any closing at a note's home closes its copies. From a copy, only `done` and `decide` reach the others; those go
//! through a ledger, since a home does not know which branches were cut from it.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

use super::Combined;
use super::sources::{self, Branch, Fetched, Source};
use crate::document::Document;
use crate::model::Key;
use crate::model::{Closing, Closings, Ending, Home, Id, Kind, Note};
use crate::store::{BranchDir, Ledger};
use crate::workspace::Workspace;

/// An open note that has closed on another branch.
pub struct Settled {
    pub closing: Closing,
    /// What was decided there, if the note is a question.
    pub decision: Option<Note>,
}

/// Reads each other branch once, however many handoffs ask about it.
pub struct Homes<'a> {
    workspace: &'a Workspace,
    fetched: OnceCell<Vec<Fetched>>,
    read: RefCell<HashMap<String, Rc<Combined>>>,
}

/// Returns the folder of a home, under whatever name its branch has now. One that another clone named goes by that name.
pub fn dir_of(workspace: &Workspace, home: &Home) -> Option<BranchDir> {
    let store = &workspace.store;
    let by_id = home
        .handoff
        .and_then(|id| store.dir_with_id(id, Some(&home.branch)));
    by_id.or_else(|| Some(store.branch_dir(Some(&home.branch))).filter(BranchDir::exists))
}

/// Enters in the ledger those of a handoff's inherited notes that it has finished or decided.
pub fn announce<'n>(
    workspace: &Workspace,
    by: Id,
    notes: impl Iterator<Item = &'n Note>,
    closings: &Closings,
) -> Result<()> {
    for note in notes.filter(|note| note.home().is_some()) {
        let key = [ledger_key(note)];
        if let Some(closing) = closings.get(note.id())
            && matches!(closing.ending, Ending::Done | Ending::Decided)
            && workspace.store.owners(Ledger::Settled, &key).is_empty()
        {
            workspace
                .store
                .record(Ledger::Settled, &key, &format!("{by} {closing}"))?;
        }
    }
    Ok(())
}

/// Records where `merge` has taken these questions from, so that an answer which arrives there later still closes them.
pub fn note_as_merged<'n>(
    workspace: &Workspace,
    handoff: Option<Id>,
    branch: &str,
    notes: impl Iterator<Item = &'n Note>,
) -> Result<()> {
    let keys: Vec<_> = notes.map(ledger_key).collect();
    let handoff = handoff.map_or("-".to_owned(), |id| id.to_string());
    workspace
        .store
        .record(Ledger::Merged, &keys, &format!("{handoff} {branch}"))
}

/// A copy that has been reworded since is other work.
fn ledger_key(note: &Note) -> Key {
    Key::of(format!("{} {}", note.id(), note.id_by_words()))
}

impl<'a> Homes<'a> {
    /// Starts with nothing read.
    pub fn new(workspace: &'a Workspace) -> Self {
        Self {
            workspace,
            fetched: OnceCell::new(),
            read: RefCell::default(),
        }
    }

    /// Returns the open notes of a handoff that have closed elsewhere.
    pub fn settled(&self, document: &Document) -> Vec<Settled> {
        let store = &self.workspace.store;
        let open: Vec<_> = document.notes().filter(|note| note.is_open()).collect();
        let keys: Vec<_> = open.iter().map(|note| ledger_key(note)).collect();
        let announced = store.owners(Ledger::Settled, &keys);
        let merged = store.owners(Ledger::Merged, &keys);
        let mut all = Vec::new();
        for note in open {
            let by_a_copy = announced.get(&ledger_key(note)).and_then(|line| {
                let (by, closing) = line.split_once(' ')?;
                let closing = Closing::parse(closing).filter(|closing| closing.id == note.id())?;
                let handoff = by.parse().ok()?;
                let branch = store
                    .dir_with_id(handoff, None)
                    .and_then(|dir| dir.info()?.branch);
                Some((
                    closing,
                    branch.map(|branch| Home {
                        branch,
                        handoff: Some(handoff),
                        words: note.key(),
                    }),
                ))
            });
            let at_home = || {
                let home = note.home()?;
                let there = self.read(home);
                let closing = note.ids().find_map(|id| there.closings.get(id))?;
                Some((closing.clone(), Some(home.clone())))
            };
            let where_it_came_from = || {
                let (handoff, branch) = merged.get(&ledger_key(note))?.split_once(' ')?;
                let source = Home {
                    branch: branch.to_owned(),
                    handoff: handoff.parse().ok(),
                    words: note.key(),
                };
                let closing = self.read(&source).closings.get(note.id())?.clone();
                // Only an answer to these very words settles it.
                self.decision_on(note, source.clone())?;
                Some((closing, Some(source)))
            };
            if let Some((closing, place)) = by_a_copy.or_else(at_home).or_else(where_it_came_from) {
                let place = place.filter(|_| closing.ending == Ending::Decided);
                all.push(Settled {
                    decision: place.and_then(|place| self.decision_on(note, place)),
                    closing,
                });
            }
        }
        all
    }

    /// Takes those notes out of a copy that is only being read.
    pub fn remove_settled(&self, document: &mut Document) {
        let closed: Closings = self
            .settled(document)
            .into_iter()
            .map(|settled| settled.closing)
            .collect();
        document.remove(
            |entry| entry.note.is_open() && entry.note.is_closed_in(&closed),
            self.workspace.settings.language,
        );
    }

    fn decision_on(&self, question: &Note, place: Home) -> Option<Note> {
        let there = self.read(&place);
        let mut decisions = there.copy.as_ref()?.document.open(Kind::Decision);
        let mut decision = decisions
            .find(|decision| decision.question.as_ref() == Some(&question.text))?
            .clone();
        let words = decision.key();
        decision.number = None;
        decision.record.as_mut()?.home = Some(Home { words, ..place });
        Some(decision)
    }

    /// A hook calls this, so it looks only at the branch's folder and its fetched copies.
    fn read(&self, home: &Home) -> Rc<Combined> {
        let read = || {
            let dir = dir_of(self.workspace, home);
            let name = dir
                .as_ref()
                .and_then(|dir| dir.info()?.branch)
                .unwrap_or_else(|| home.branch.clone());
            let fetched = self
                .fetched
                .get_or_init(|| sources::fetched(self.workspace));
            let fetched = fetched.iter().filter(|fetched| *fetched.name() == name);
            let fetched = fetched.map(|fetched| Source::Fetched(Box::new(fetched.clone())));
            let sources = dir.map(Source::Own).into_iter().chain(fetched).collect();
            Rc::new(
                Branch {
                    name,
                    sources,
                    ..Branch::default()
                }
                .combined(self.workspace),
            )
        };
        let key = home
            .handoff
            .map_or_else(|| home.branch.clone(), |id| id.to_string());
        self.read
            .borrow_mut()
            .entry(key)
            .or_insert_with(read)
            .clone()
    }
}
