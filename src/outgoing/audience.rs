//! Who reads an outgoing handoff, in terms of what they are given anyway.

use std::cell::OnceCell;
use std::collections::HashSet;

use anyhow::Result;

use crate::check::offers::keys_offered_by;
use crate::document::Document;
use crate::git::Repo;
use crate::handoffs::homes;
use crate::handoffs::shared::Shared;
use crate::handoffs::shared::{place_name, reference_for};
use crate::handoffs::{Handoff, HandoffCopy, sources};
use crate::model::Id;
use crate::model::Key;
use crate::model::{Commit, ObjectId};
use crate::workspace::Workspace;

/// Of each line of history. A branch's record lists no more.
const MAX_COMMITS: usize = 2000;

/// The readers of an outgoing handoff. Whatever is not in their commits, their copies or the sent work stays here.
pub struct Audience {
    /// The newest commit of the branch that they are given.
    pub(super) tip: Option<ObjectId>,
    /// That commit and its history, newest first, and then those that they had earlier.
    pub(super) commits: Vec<Commit>,
    ids: HashSet<ObjectId>,
    offered: OnceCell<HashSet<Key>>,
    /// The versions of the handoff that they have.
    pub(super) has: Vec<Document>,
    /// The inherited notes that they have from their home.
    pub(super) has_inherited: HashSet<Id>,
    pub(super) gets_work: bool,
    pub(super) gets_every_note: bool,
}

impl Audience {
    /// Returns those who are given the branch up to `tip`, and had it up to each of `earlier` before.
    pub fn new(repo: &Repo, tip: Option<ObjectId>, earlier: &[ObjectId]) -> Result<Self> {
        let mut commits = Vec::new();
        let mut walked = Vec::new();
        for start in tip.iter().chain(earlier) {
            if repo.commit(start)?.is_some() {
                commits.extend(repo.commits(start, &walked, MAX_COMMITS)?);
                walked.push(start.clone());
            }
        }
        Ok(Self {
            tip,
            ids: commits.iter().map(|commit| commit.id.clone()).collect(),
            commits,
            offered: OnceCell::new(),
            has: Vec::new(),
            has_inherited: HashSet::new(),
            gets_work: false,
            gets_every_note: false,
        })
    }

    /// Returns whoever reads the branch itself: its commits, or its pull request.
    pub fn of_the_branch(workspace: &Workspace, handoff: &Handoff) -> Result<Self> {
        let repo = &workspace.repo;
        let mut tip = handoff.snapshot.head.commit.clone();
        // No hook runs on a reset, so a stored handoff may stand on a commit that has been discarded.
        if handoff.scan.is_none()
            && let Some(then) = &tip
            && let Some(branch) = &handoff.state.branch
            && let Some(now) = repo.branch_tip(branch)?
            && !repo.is_ancestor(then, &now)?
        {
            tip = Some(now);
        }
        let shared = Shared::all(&workspace.dir_of(&handoff.state));
        let mut has: Vec<_> = shared
            .into_iter()
            .map(|shared| Document::parse(shared.text))
            .collect();
        for fetched in sources::fetched(workspace) {
            if Some(fetched.name()) == handoff.state.branch.as_ref()
                && let Ok(Some(copy)) = HandoffCopy::read(&fetched.file())
            {
                has.push(copy.document);
            }
        }
        Self::new(repo, tip, &[])?
            .having(has)
            .knowing_homes(workspace, &handoff.document, None)
    }

    /// Adds versions of the handoff that they have already.
    pub fn having(mut self, versions: impl IntoIterator<Item = Document>) -> Self {
        self.has.extend(versions);
        self
    }

    /// Adds the inherited notes that their homes have committed, or shared with a remote. `None` is any remote.
    pub fn knowing_homes(
        mut self,
        workspace: &Workspace,
        document: &Document,
        remote: Option<&str>,
    ) -> Result<Self> {
        let mut asked = HashSet::new();
        for note in document.notes() {
            let Some(home) = note.home() else { continue };
            if home.handoff.is_none() {
                self.has_inherited.insert(note.id());
            } else if asked.insert(home.handoff)
                && let Some(dir) =
                    homes::dir_of(workspace, home).filter(|dir| dir.withheld().is_none())
            {
                let place = remote
                    .map(|remote| place_name(remote, &reference_for(workspace, &home.branch)));
                let versions = match place {
                    Some(place) => Vec::from_iter(Shared::with(&dir, &place)?),
                    None => Shared::all(&dir),
                };
                self.has_inherited.extend(
                    versions
                        .into_iter()
                        .flat_map(|shared| Document::parse(shared.text).ids()),
                );
            }
        }
        Ok(self)
    }

    /// Gives them the uncommitted work too.
    pub fn with_work(self, gets_work: bool) -> Self {
        Self { gets_work, ..self }
    }

    /// Gives them the notes of every commit.
    pub fn with_every_note(self) -> Self {
        Self {
            gets_every_note: true,
            ..self
        }
    }

    /// Returns the keys of the notes in the messages of their commits.
    pub(super) fn offered_keys(&self) -> &HashSet<Key> {
        self.offered
            .get_or_init(|| self.commits.iter().flat_map(keys_offered_by).collect())
    }

    /// Tells whether a commit is among the newest of those that they are given.
    pub fn gets(&self, commit: &ObjectId) -> bool {
        self.ids.contains(commit)
    }
}
