//! A handoff with the facts that go with it: what every command reads and prints from.

use std::borrow::Cow;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;

use super::{HandoffCopy, Selector};
use crate::document::Document;
use crate::facts::worktree::Scan;
use crate::facts::{Project, snapshot};
use crate::model::{
    CheckRun, DEFAULT_PATH, DOT_PATH, Freshness, Language, MAX_HANDOFF_BYTES, Snapshot, State,
};
use crate::render::{Surface, View};
use crate::secrets;
use crate::store::files;
use crate::workspace::{Visibility, Workspace};

/// A handoff with the facts that go with it.
#[derive(Clone)]
pub struct Handoff {
    pub document: Document,
    pub state: State,
    pub snapshot: Snapshot,
    /// Where a reader finds the whole of it.
    pub place: String,
    /// False when there is none yet, and this is only what it would hold.
    pub exists: bool,
    pub visibility: Visibility,
    /// `None` if the work tree was not scanned, or is another branch's.
    pub scan: Option<Rc<Scan>>,
}

impl Handoff {
    /// Returns a stored copy with the facts as of its last write.
    pub fn from_copy(project: Project<'_>, copy: HandoffCopy, place: String) -> Self {
        let state = copy.state.unwrap_or_default();
        Self {
            snapshot: snapshot::of_stored(project, &state),
            document: copy.document,
            state,
            place,
            exists: true,
            visibility: Visibility::Private,
            scan: None,
        }
    }

    /// Reads the handoff in a current folder that is no repository. It has no facts.
    pub fn outside_a_repository() -> Result<Self> {
        let place = [DOT_PATH, DEFAULT_PATH, "HANDOFF.md"]
            .into_iter()
            .find(|path| Path::new(path).exists())
            .unwrap_or(DEFAULT_PATH);
        let (text, _) = files::read_text(Path::new(place), MAX_HANDOFF_BYTES)?.unwrap_or_default();
        let document = Document::parse(text);
        let state = document.state()?.unwrap_or_default();
        let snapshot = Snapshot {
            freshness: vec![Freshness::Unknown; state.checks.len()],
            ..Snapshot::default()
        };
        Ok(Self {
            document,
            state,
            snapshot,
            place: place.to_owned(),
            exists: true,
            visibility: Visibility::Private,
            scan: None,
        })
    }

    /// Returns what finds its notes by name.
    pub fn selector(&self, workspace: &Workspace) -> Selector<'_> {
        Selector::new(&self.document, &self.state, workspace.dir_of(&self.state))
    }

    /// Returns what the renderers take.
    pub fn view(&self, language: Language) -> View<'_> {
        View {
            document: &self.document,
            state: &self.state,
            snapshot: &self.snapshot,
            path: &self.place,
            language,
            surface: Surface::Stream,
        }
    }

    /// Masks typed secrets before a renderer can escape or cut them out of recognition.
    pub fn masked(mut self) -> Self {
        if let Cow::Owned(text) = secrets::mask(self.document.text()) {
            self.document = self.document.retyped(text);
        }
        self
    }

    /// Returns the recorded checks that ran on this very code.
    pub fn current_checks(&self) -> Vec<&CheckRun> {
        let all = self.state.checks.iter().zip(&self.snapshot.freshness);
        all.filter(|(_, freshness)| **freshness == Freshness::Current)
            .map(|(check, _)| check)
            .collect()
    }
}
