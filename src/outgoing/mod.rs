//! The view of a handoff that leaves the clone. `docs/sharing.md` has the table of what goes by which route.

mod audience;
mod facts;
mod files;
mod here;
mod notes;
mod state;
pub mod unsent;

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

pub use audience::Audience;
pub use notes::sort as sort_notes;

use crate::document::Document;
use crate::facts::privacy;
use crate::handoffs::Handoff;
use crate::model::text::{count, one_line, some_of};
use crate::model::{Note, State};
use crate::workspace::{Caller, Notice, Workspace};
use files::Files;

/// A handoff as others may read it.
///
/// Only its typed text comes from the private file. Its state and its facts are built field by field from what the
/// audience is given, and its blocks are rendered from those. So a fact that is added to the private file stays here
/// until this module is told that it may go.
pub struct Outgoing {
    handoff: Handoff,
    /// Notes from the messages of commits that the audience is not given.
    stayed: Vec<Note>,
    /// Notes of other branches that the audience does not have.
    inherited: Vec<Note>,
}

impl Outgoing {
    /// Builds the view of a handoff for an audience.
    pub fn of(workspace: &Workspace, private: &Handoff, audience: &Audience) -> Result<Self> {
        let project = workspace.project();
        let language = workspace.settings.language;
        let here = here::Here::of(project, private);
        let files = Files::new(project, audience, &here)?;

        let notes::Sorted {
            going: document,
            staying: stayed,
            inherited,
        } = notes::sort(
            project.repo,
            &private.document,
            &private.state,
            audience,
            language,
        )?;
        let mut state = state::of(&here.state, &private.document, &document, &files)?;
        privacy::remove_private_hashes(project, &mut state)?;

        let mut handoff = Handoff {
            snapshot: facts::of(&here, &files),
            document,
            state,
            place: private.place.clone(),
            exists: private.exists,
            visibility: private.visibility,
            scan: None,
        };
        let names = handoff.document.block_names();
        // Without its template, nothing tells what a block holds.
        let mut bodies: HashMap<_, _> = names
            .iter()
            .map(|name| (name.clone(), String::new()))
            .collect();
        bodies.extend(match audience.has.first() {
            // Whoever answers a question on a branch without having it knows less of its work than the remote.
            Some(theirs) if audience.tip.is_none() && here.scan.is_none() => theirs.block_bodies(),
            _ => workspace
                .templates()?
                .blocks_of_a_file(&names, &handoff.view(language))?,
        });
        handoff.state.generated = handoff.document.generated_keys(&bodies);
        handoff.document.refresh(&bodies, &handoff.state)?;
        Ok(Self {
            handoff,
            stayed,
            inherited,
        })
    }

    /// Names the notes that were left out, and how to send one all the same.
    pub fn say_what_stayed(&self, workspace: &Workspace) {
        // Under automatic sync nobody is reading.
        if workspace.caller != Caller::Command {
            return;
        }
        let mut by_home: BTreeMap<&str, usize> = BTreeMap::new();
        for home in self
            .inherited
            .iter()
            .filter(|note| note.is_open())
            .filter_map(Note::home)
        {
            *by_home.entry(&home.branch).or_default() += 1;
        }
        for (home, notes) in by_home {
            workspace.notify(Notice::Other(format!(
                "{} of {} stayed here; to make them this branch's own: git handoff merge {}",
                count(notes, "note"),
                one_line(home, 60),
                shell_words::quote(home)
            )));
        }
        let open = self.stayed.iter().filter(|note| !note.done);
        let names: Vec<_> = open
            .map(|note| format!("\"{}\"", one_line(&note.text, 50)))
            .collect();
        if !names.is_empty() {
            workspace.notify(Notice::Other(format!(
                "left out {} of commits that do not go with the handoff: {}; one that you reword is your own, and goes",
                count(names.len(), "note"),
                some_of(&names, 3)
            )));
        }
    }

    /// Returns the whole file.
    pub fn text(&self) -> &str {
        self.handoff.document.text()
    }

    /// Returns its notes.
    pub fn document(&self) -> &Document {
        &self.handoff.document
    }

    /// Returns what its state comment holds.
    pub fn state(&self) -> &State {
        &self.handoff.state
    }

    /// Returns it for a format to render.
    pub fn into_handoff(self) -> Handoff {
        self.handoff
    }
}
