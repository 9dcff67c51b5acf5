//! Starts a new branch with the open notes of the branch that it was cut from.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::locate::{self, Located, Previous};
use super::options::OpenContext;
use crate::document::{Document, Position, Reworded};
use crate::facts::branches::{self, Cut};
use crate::facts::history::MAX_WALK;
use crate::git::is_branch_name;
use crate::handoffs::branch_index::BranchIndex;
use crate::handoffs::recorder::Recorder;
use crate::handoffs::sources;
use crate::handoffs::work_file::WorkFile;
use crate::handoffs::{HandoffCopy, committed, migrate};
use crate::model::{Home, Id, Kind, Note, ObjectId, Origin, State, Written};
use crate::store::BranchDir;

/// Closings that a new branch takes along, so that an older copy does not bring their notes to it.
const MAX_CLOSINGS: usize = 200;

/// The handoff of the branch that a new one was cut from.
pub struct Parent {
    pub name: String,
    copy: HandoffCopy,
    /// `None` for a committed handoff.
    dir: Option<BranchDir>,
    /// Set if the parent has moved on since the cut. What was written after it is not handed down.
    later: Option<Later>,
}

/// What shows a note to be younger than the cut.
struct Later {
    cut_at: i64,
    /// The commits that the parent has gained since, abbreviated.
    commits: HashSet<String>,
}

impl Later {
    fn includes(&self, note: &Note) -> bool {
        let Some(record) = &note.record else {
            return false;
        };
        record.written.at > Some(self.cut_at)
            || record
                .commit
                .as_ref()
                .is_some_and(|commit| self.commits.contains(commit))
    }
}

/// The version from which the two branches' first merge starts.
pub struct Inheritance {
    /// `None` if the parent is of format version 1.
    pub partner: Option<Id>,
    pub text: String,
}

/// Finds the handoff to inherit from.
pub fn parent(context: &OpenContext<'_>, located: &Located) -> Result<Option<Parent>> {
    let repo = &context.workspace.repo;
    let identity = &located.identity;
    let Some(tip) = &context.head.commit else {
        return Ok(None);
    };
    let search = Search {
        context,
        previous: located.previous.as_ref(),
    };
    let Some(branch) = &context.head.branch else {
        // Some agents work in a new work tree with no branch.
        let is_new_tree = located.previous.is_none() && repo.is_linked();
        return if is_new_tree {
            search.checked_out_at(tip, None)
        } else {
            Ok(None)
        };
    };
    if let Some(source) = &identity.copied_from
        && let Some(name) = source.info().and_then(|info| info.branch)
    {
        return search.read(name, Some(source.clone()));
    }
    if branches::is_from_remote(repo, branch, &identity.birth)? {
        return Ok(None);
    }
    // jj logs no bookmark's creation.
    if repo.is_jj() && identity.birth.cut.is_none() {
        let is_trunk = branches::trunk_names(context.workspace.project())?.contains(branch);
        return match repo.bookmark_below(branch, tip)? {
            Some(below) if !is_trunk => search.handoff_of(&below),
            _ => Ok(None),
        };
    }
    let cut = match &identity.birth.cut {
        Some(cut) => cut.clone(),
        // It came with the clone or its first commit.
        None if identity.birth.born.is_some() => return Ok(None),
        // With no reflog, only a branch that is still at this commit can be the one.
        None => Cut {
            from: "HEAD".to_owned(),
            commit: tip.clone(),
            time: 0,
        },
    };
    if let Some(name) = search.named_by_the_reflog(branch, &cut)?
        && let Some(its_tip) = repo.branch_tip(&name)?
        && repo.is_ancestor(&cut.commit, &its_tip)?
    {
        let gained = repo.commits(&its_tip, std::slice::from_ref(&cut.commit), MAX_WALK)?;
        let commits = gained
            .iter()
            .map(|commit| commit.id.abbreviated().to_owned())
            .collect();
        let later = (its_tip != cut.commit).then_some(Later {
            cut_at: cut.time,
            commits,
        });
        return Ok(search
            .handoff_of(&name)?
            .map(|parent| Parent { later, ..parent }));
    }
    search.at_the_commit(branch, &cut)
}

struct Search<'a> {
    context: &'a OpenContext<'a>,
    previous: Option<&'a Previous>,
}

impl Search<'_> {
    fn named_by_the_reflog(&self, branch: &str, cut: &Cut) -> Result<Option<String>> {
        let name = match cut.from.as_str() {
            "HEAD" => branches::entered_from(&self.context.workspace.repo, branch, cut.time)?,
            typed => Some(typed.trim_start_matches("refs/heads/").to_owned()),
        };
        Ok(name.filter(|name| name != branch && is_branch_name(name)))
    }

    /// Looks among the handoffs that are at hand for one whose branch stands where the new one was cut.
    fn at_the_commit(&self, branch: &str, cut: &Cut) -> Result<Option<Parent>> {
        if let Some(previous) = self.previous
            && self.was_at(previous, branch, cut)?
        {
            return self.read(
                locate::in_words(&previous.identity),
                Some(previous.identity.dir.clone()),
            );
        }
        // Tools that add a work tree name the commit by its id.
        let names_no_branch = cut.from == "HEAD" || cut.from.starts_with(cut.commit.short());
        if names_no_branch && self.previous.is_none() {
            return self.checked_out_at(&cut.commit, Some(branch));
        }
        // As in `origin/main`.
        if let Some((_, name)) = cut.from.trim_start_matches("refs/remotes/").split_once('/')
            && name != branch
            && self.stands_at(name, &cut.commit)?
        {
            return self.handoff_of(name);
        }
        Ok(None)
    }

    /// Returns the handoff of a branch that some work tree has checked out at a commit.
    fn checked_out_at(&self, commit: &ObjectId, except: Option<&str>) -> Result<Option<Parent>> {
        for checkout in self.context.workspace.repo.checkouts()? {
            if Some(checkout.branch.as_str()) != except
                && self.stands_at(&checkout.branch, commit)?
            {
                return self.handoff_of(&checkout.branch);
            }
        }
        Ok(None)
    }

    fn stands_at(&self, branch: &str, commit: &ObjectId) -> Result<bool> {
        let repo = &self.context.workspace.repo;
        Ok(is_branch_name(branch) && repo.branch_tip(branch)?.as_ref() == Some(commit))
    }

    fn was_at(&self, previous: &Previous, new_branch: &str, cut: &Cut) -> Result<bool> {
        let repo = &self.context.workspace.repo;
        if previous.identity.info.branch.is_none() {
            let state = previous.copy.as_ref().and_then(|copy| copy.state.as_ref());
            return Ok(state.is_some_and(|state| state.head.as_ref() == Some(&cut.commit)));
        }
        if let Some(branch) =
            BranchIndex::read(self.context.workspace)?.branch_of(&previous.identity.info)?
            && branch != new_branch
            && repo.branch_tip(&branch)?.as_ref() == Some(&cut.commit)
        {
            return Ok(true);
        }
        let loose = previous.identity.dir.work().loose;
        Ok(repo
            .commit(&cut.commit)?
            .is_some_and(|commit| loose.contains(commit.origin())))
    }

    fn handoff_of(&self, branch: &str) -> Result<Option<Parent>> {
        const MAX_DEPTH: usize = 5;
        let workspace = self.context.workspace;
        let index = BranchIndex::read(workspace)?;
        let mut branch = branch.to_owned();
        for _ in 0..MAX_DEPTH {
            let dir = index.living_dir(&branch)?;
            let was_checked_out = dir.is_some();
            let found = self.read(branch.clone(), dir)?;
            if found.is_some() || was_checked_out {
                return Ok(found);
            }
            // A branch that was never checked out stands for the one that it was cut from.
            match branches::birth(&workspace.repo, &branch)?.cut {
                Some(cut) if index.has(&cut.from) => branch = cut.from,
                _ => break,
            }
        }
        Ok(None)
    }

    fn read(&self, name: String, dir: Option<BranchDir>) -> Result<Option<Parent>> {
        let workspace = self.context.workspace;
        if let Some(dir) = dir
            && let Some(mut copy) = migrate::latest_on(workspace, &dir)?
        {
            if self
                .previous
                .is_none_or(|previous| previous.identity.dir != dir)
            {
                self.take_unseen_text(&name, &dir, &mut copy)?;
            }
            if !copy.document.is_blank() {
                return Ok(Some(Parent {
                    name,
                    copy,
                    dir: Some(dir),
                    later: None,
                }));
            }
        }
        let committed = committed::newest(workspace, &name);
        Ok(committed.map(|committed| Parent {
            name,
            copy: committed.copy,
            dir: None,
            later: None,
        }))
    }

    /// The work tree that has the branch checked out may hold words that were typed since the tool last ran there.
    fn take_unseen_text(
        &self,
        branch: &str,
        dir: &BranchDir,
        stored: &mut HandoffCopy,
    ) -> Result<()> {
        let workspace = self.context.workspace;
        let Some(checkout) = workspace
            .repo
            .checkouts()?
            .into_iter()
            .find(|checkout| checkout.branch == branch)
        else {
            return Ok(());
        };
        let path = checkout.root.join(workspace.settings.path.to_path());
        // What is wrong with that file is reported in its own work tree.
        let Ok(Some(WorkFile { copy: mut file, .. })) = WorkFile::read(&workspace.store, &path)
        else {
            return Ok(());
        };
        let Some(state) = stored
            .state
            .as_ref()
            .filter(|state| file.state.as_ref() == Some(state))
        else {
            return Ok(());
        };
        file.document
            .follow_with(&stored.document, Reworded::Listed);
        // The branch folder takes the new records, so that both branches know a typed note by one id.
        if self.context.has_store && file.document.notes().any(|note| note.record.is_none()) {
            dir.keep_draft(&file.bytes())?;
            Recorder::of_typed(workspace, state, &path)
                .complete(&mut file.document, &state.closings);
            file.document.set_state(state)?;
            sources::store_latest(workspace, dir, &file.bytes(), &file.document)?;
        }
        stored.document = file.document;
        Ok(())
    }
}

impl Parent {
    /// Tells whether the notes are from the store, and not from a committed handoff.
    pub fn is_of_this_clone(&self) -> bool {
        self.dir.is_some()
    }

    /// Copies the open notes, with their records and numbers, into a blank handoff.
    pub fn hand_down(
        &self,
        context: &OpenContext<'_>,
        document: &mut Document,
        state: &mut State,
    ) -> Result<Inheritance> {
        let mut theirs = self.copy.document.clone();
        let mut parent = self.copy.state.clone().unwrap_or_default();
        migrate::record_unknown(&mut theirs, &mut parent);
        // What was written on a detached HEAD has no branch to belong to but this one.
        let branch = match &self.dir {
            Some(dir) => dir.info().and_then(|info| info.branch),
            None => Some(self.name.clone()),
        };
        let handoff = self.dir.as_ref().and(parent.id);
        let sure = sure_steps(&theirs);
        theirs.set_homes(|note| {
            let here = || {
                Some(Home {
                    branch: branch.clone()?,
                    handoff,
                    words: note.key(),
                })
            };
            note.home().cloned().or_else(here)
        });
        let is_later = |note: &Note| {
            self.later
                .as_ref()
                .is_some_and(|later| later.includes(note))
        };
        let open = in_handing_order(&theirs, &sure)
            .into_iter()
            .filter(|note| note.is_open() && !is_later(note));
        document.insert(
            open.collect(),
            Position::Last,
            &mut state.counters,
            context.workspace.settings.language,
        );

        let copied = document.keys();
        parent
            .anchors
            .retain(|anchor| copied.contains(&anchor.note));
        state.anchors = parent.anchors;
        // The notes are as old as they were there.
        state.written = parent.written.map(|written| Written {
            notes: document.notes_key(),
            ..written
        });
        state.taken = parent.taken;
        parent.counters.remove(&Kind::Next);
        state.raise_counters(parent.counters);
        if let Some(dir) = &self.dir {
            parent.closings = dir.closings_with(&parent.closings)?;
        }
        state.closings = parent
            .closings
            .all()
            .iter()
            .rev()
            .take(MAX_CLOSINGS)
            .rev()
            .cloned()
            .collect();
        Ok(Inheritance {
            partner: parent.id,
            text: document.text_with_state(state)?,
        })
    }
}

/// Returns the ids of the notes that are steps beyond doubt, the first one first.
fn sure_steps(document: &Document) -> Vec<Id> {
    let Some(first) = document.first_step().found() else {
        return Vec::new();
    };
    let later = document
        .later_steps()
        .into_iter()
        .map(|step| step.note.id());
    std::iter::once(first.note.id()).chain(later).collect()
}

/// In the tool's own list the first item is the next step, so an item that only may be a step is marked, and comes last.
fn in_handing_order(document: &Document, sure: &[Id]) -> Vec<Note> {
    let places: HashMap<_, _> = sure.iter().zip(0..).collect();
    let mut notes: Vec<_> = document.notes().cloned().collect();
    notes.sort_by_key(|note| places.get(&note.id()).copied().unwrap_or(usize::MAX));
    for note in &mut notes {
        if note.kind == Kind::Next
            && !places.contains_key(&note.id())
            && let Some(record) = &mut note.record
        {
            record.origin = Some(Origin::Unsure);
        }
    }
    notes
}
