//! Takes the notes in commit messages into the handoff, each of them once.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::check::offers::{Action, Offer, offers_of};
use crate::facts::same_commit::Likeness;
use crate::handoffs::{HandoffCopy, migrate};
use crate::model::{Commit, Ending, Id, Key, Note, WorkCommit};
use crate::session::draft::HandoffMut;
use crate::store::{BranchDir, Ledger};

/// Keys of taken notes that are remembered, beside those of the session's own commits.
const MAX_TAKEN: usize = 400;

/// Adds the notes of these commits, given oldest first, that have not been taken before.
pub fn take_notes(draft: &mut HandoffMut<'_>, commits: &[Commit]) -> Result<()> {
    let mut offers: Vec<_> = commits.iter().flat_map(offers_of).collect();
    offers.retain(|offer| offer.action == Action::Add || draft.has_store);
    let taken = draft.state.taken.set();
    let fresh: Vec<_> = offers
        .iter()
        .filter(|offer| !taken.contains(&offer.id.key()))
        .collect();
    if fresh.is_empty() {
        return Ok(());
    }
    let store = &draft.workspace.store;
    let ledger_keys: Vec<_> = fresh.iter().flat_map(|offer| offer.ledger_keys()).collect();
    let owners = store.owners(Ledger::TakenNotes, &ledger_keys);
    let mut intake = Intake::new(draft, taken, &owners)?;
    for offer in &fresh {
        intake.consider(offer)?;
    }
    let Intake {
        mut new,
        grown,
        retired,
        ..
    } = intake;

    let closed = draft.closings()?;
    let present = draft.document.ids();
    new.retain(|note| !note.is_closed_in(&closed) && note.ids().all(|id| !present.contains(&id)));
    // These keys tell the notes and parts that nobody typed, which must not leave without their commit.
    let mut typed: HashSet<_> = draft.document.notes().flat_map(Note::part_keys).collect();
    let taken = draft.state.taken.set();
    typed.retain(|key| !taken.contains(key));
    draft.rewrite(grown);
    let mut leaving = draft.document.entries().to_vec();
    leaving.retain(|entry| !entry.note.done && retired.contains(&entry.note.id_by_words()));
    draft.take_out(&leaving, Ending::Dropped);
    let held = draft.state.notes_from_messages(draft.document.notes());
    let open = held.into_iter().chain(&new);
    let mut open_keys: Vec<_> = open
        .flat_map(|note| [note.key(), note.id().key()])
        .collect();
    draft.insert(new);
    let parts = draft.document.notes().flat_map(Note::part_keys);
    open_keys.extend(parts.filter(|key| !typed.contains(key)));

    if draft.has_store {
        let unlisted: HashSet<_> = fresh
            .iter()
            .map(|offer| offer.note.key())
            .filter(|key| !owners.contains_key(key))
            .collect();
        store.record(
            Ledger::TakenNotes,
            &Vec::from_iter(unlisted),
            &draft.dir.name,
        )?;
    }
    // Keys of this session's commits always stay, or their notes would be taken again.
    draft.state.taken.keep_newest(MAX_TAKEN);
    draft.state.taken.add(offers.iter().flat_map(Offer::keys));
    draft.state.taken.add(open_keys);
    Ok(())
}

/// Sorts fresh offers into new notes, additions to open ones, and copies of what was taken before.
struct Intake<'a> {
    draft: &'a HandoffMut<'a>,
    taken: HashSet<Key>,
    ledger: &'a HashMap<Key, String>,
    /// The open notes by their words.
    open: HashMap<Id, Place>,
    own_commits: Vec<WorkCommit>,
    /// The other branch folders with their commits, read when first needed.
    dirs: Option<Vec<OtherBranch>>,
    new: Vec<Note>,
    /// Notes of the file that have gained a part, by line.
    grown: HashMap<usize, Note>,
    retired: HashSet<Id>,
}

#[derive(Clone, Copy)]
enum Place {
    /// An index into the document's entries.
    File(usize),
    New(usize),
}

struct OtherBranch {
    dir: BranchDir,
    commits: Vec<WorkCommit>,
    latest: OnceCell<Option<HandoffCopy>>,
}

/// What became of a note on the branch that a commit was picked or squashed from.
enum Fate {
    Open(Box<Note>),
    Closed,
}

impl<'a> Intake<'a> {
    fn new(
        draft: &'a HandoffMut<'a>,
        taken: HashSet<Key>,
        ledger: &'a HashMap<Key, String>,
    ) -> Result<Self> {
        let notes = draft
            .document
            .notes()
            .enumerate()
            .filter(|(_, note)| !note.done);
        let open = notes
            .map(|(index, note)| (note.id_by_words(), Place::File(index)))
            .collect();
        Ok(Self {
            draft,
            taken,
            ledger,
            open,
            own_commits: draft.dir.commits()?,
            dirs: None,
            new: Vec::new(),
            grown: HashMap::new(),
            retired: HashSet::new(),
        })
    }

    fn consider(&mut self, offer: &Offer<'_>) -> Result<()> {
        let words = offer.note.id_by_words();
        if offer.action == Action::Retire {
            self.retire(words);
            return Ok(());
        }
        if let Some(place) = self.open.get(&words) {
            self.absorb(*place, &offer.note);
            return Ok(());
        }
        let mut note = match self.became_of(offer)? {
            Some(Fate::Closed) => return Ok(()),
            Some(Fate::Open(note)) => *note,
            None if self.was_taken(words) && self.is_a_rewrite(offer)? => return Ok(()),
            None => offer.recorded(self.draft.state.session.key()),
        };
        note.number = None;
        self.taken.extend([words.key(), offer.id.key()]);
        self.open.insert(words, Place::New(self.new.len()));
        self.new.push(note);
        Ok(())
    }

    /// Tells whether these words were taken before. If an open note has other words with their key, those were.
    fn was_taken(&self, words: Id) -> bool {
        self.taken.contains(&words.key()) && self.open.keys().all(|open| open.key() != words.key())
    }

    fn retire(&mut self, words: Id) {
        match self.open.remove(&words) {
            Some(Place::File(_)) => {
                self.retired.insert(words);
            }
            Some(Place::New(index)) => {
                self.new.remove(index);
                for (index, note) in self.new.iter().enumerate() {
                    self.open.insert(note.id_by_words(), Place::New(index));
                }
            }
            None => {}
        }
    }

    fn absorb(&mut self, place: Place, offered: &Note) {
        match place {
            Place::New(index) => self.new[index].absorb(offered),
            Place::File(index) => {
                let entry = &self.draft.document.entries()[index];
                let mut grown = self.grown.get(&entry.line).unwrap_or(&entry.note).clone();
                grown.absorb(offered);
                if grown != entry.note && self.draft.has_store {
                    self.grown.insert(entry.line, grown);
                }
            }
        }
    }

    /// Tells a rewritten copy of the commit that first had a closed note's words from a later commit that repeats them.
    fn is_a_rewrite(&self, offer: &Offer<'_>) -> Result<bool> {
        let HandoffMut {
            workspace,
            state,
            dir,
            ..
        } = self.draft;
        let [_, old_key] = offer.ledger_keys();
        let is_old = state
            .updated
            .is_some_and(|updated| offer.commit.authored < updated.timestamp());
        if is_old || self.ledger.get(&old_key) == Some(&dir.name) {
            return Ok(true);
        }
        let likeness = Likeness::of(&workspace.repo, offer.commit);
        for recorded in self
            .own_commits
            .iter()
            .filter(|recorded| likeness.holds(recorded))
        {
            if !workspace.repo.is_ancestor(&recorded.id, &offer.commit.id)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns `None` unless another branch folder took the note from this commit, or from one that it is a copy or squash of.
    fn became_of(&mut self, offer: &Offer<'_>) -> Result<Option<Fate>> {
        let workspace = self.draft.workspace;
        let [words, old_key] = offer.ledger_keys();
        if !self.ledger.contains_key(&words) && !self.ledger.contains_key(&old_key) {
            return Ok(None);
        }
        if self.dirs.is_none() {
            let mut dirs = Vec::new();
            for dir in workspace.store.branch_dirs() {
                if dir != self.draft.dir {
                    dirs.push(OtherBranch {
                        commits: dir.commits()?,
                        dir,
                        latest: OnceCell::new(),
                    });
                }
            }
            self.dirs = Some(dirs);
        }
        let likeness = Likeness::of(&workspace.repo, offer.commit);
        let mut fate = None;
        for OtherBranch {
            dir,
            commits,
            latest,
        } in self.dirs.iter().flatten()
        {
            if self.ledger.get(&old_key) != Some(&dir.name)
                && !commits.iter().any(|commit| likeness.holds(commit))
            {
                continue;
            }
            // Another branch's unreadable copy is reported when that branch is checked out.
            let Some(copy) =
                latest.get_or_init(|| migrate::latest_on(workspace, dir).ok().flatten())
            else {
                continue;
            };
            if !copy
                .state
                .as_ref()
                .is_some_and(|state| state.taken.contains(words))
            {
                continue;
            }
            let is_it = |note: &&Note| {
                !note.done
                    && (note.has_words_of(&offer.note) || note.ids().any(|id| id == offer.id))
            };
            match copy.document.notes().find(is_it) {
                Some(note) => fate = Some(Fate::Open(Box::new(note.clone()))),
                None => return Ok(Some(Fate::Closed)),
            }
        }
        Ok(fate)
    }
}
