//! Picks the text and state that a transaction starts from: the file's, the store's, or new ones.

use std::collections::HashSet;

use anyhow::Result;

use super::locate::{Circumstances, Located};
use super::opening::{FirstText, HeadCommit};
use super::unseen;
use crate::document::Document;
use crate::facts::history;
use crate::model::text::FileEncoding;
use crate::model::{Key, Note, STATE_VERSION, Session, State};
use crate::session::committed;
use crate::session::copy::HandoffCopy;
use crate::session::notice::{self, Notice};
use crate::session::workspace::Visibility;

/// The handoff that a transaction starts from.
pub struct Loaded {
    pub document: Document,
    pub state: State,
    pub encoding: FileEncoding,
    /// Every line that the tool is known to have written into this file's blocks.
    pub generated: HashSet<Key>,
    /// False if there is no handoff, and this is only what one would hold.
    pub exists: bool,
    /// To be said if the file is written.
    pub notices: Vec<Notice>,
}

/// Loads the handoff of the branch that `locate` chose.
pub fn load(given: &Circumstances<'_>, located: &mut Located) -> Result<Loaded> {
    let mut loaded = if let Some(file) = located.file.take() {
        from_file(given, located, file)?
    } else if let Some(stored) = HandoffCopy::latest_on(&located.shelf)? {
        from_store(given, located, stored)?
    } else {
        first(given, located)?
    };
    if !located.is_foreign {
        loaded.state.branch.clone_from(&located.branch);
    }

    // Notes that were just copied to this branch have not gone anywhere.
    let were_copied = loaded
        .notices
        .iter()
        .any(|notice| matches!(notice, Notice::Inherited { .. }));
    if located.had_file
        && !were_copied
        && let Some(previous) = &located.previous
        && let Some(copy) = &previous.copy
        && let Some(open) = notice::open_notes(copy.document.notes())
    {
        given.workspace.notify(Notice::PutAway {
            branch: previous.owner.clone(),
            open,
        });
    }
    Ok(loaded)
}

fn from_file(
    given: &Circumstances<'_>,
    located: &Located,
    mut file: HandoffCopy,
) -> Result<Loaded> {
    // The usual case is a file that is just as the last run left it, and then one parse will do.
    let is_seen = file.state.is_some() && located.shelf.latest()? == Some(file.bytes());
    let mut stored = None;
    if !is_seen && !located.is_foreign {
        stored = HandoffCopy::latest_on(&located.shelf)?;
        if given.has_store {
            unseen::keep(
                given.workspace,
                &located.shelf,
                &file,
                stored.as_ref(),
                given.visibility,
            )?;
        }
    }
    let stored_state = stored.and_then(|stored| stored.state);
    let generated: Vec<_> = file
        .state
        .iter()
        .chain(&stored_state)
        .flat_map(|state| state.generated.0.clone())
        .collect();
    file.state = best_state(given, located, file.state, stored_state);
    let mut loaded = from_copy(given, file)?;
    loaded.generated.extend(generated);
    Ok(loaded)
}

/// Chooses between the state in the file and the one in the store.
fn best_state(
    given: &Circumstances<'_>,
    located: &Located,
    in_file: Option<State>,
    stored: Option<State>,
) -> Option<State> {
    let is_private = given.visibility == Visibility::Private;
    // A tracked file carries the state of whichever branch last committed it, and only `snapshot` updates that.
    let in_file = in_file.filter(|state| is_private || state.branch == located.branch);
    match (in_file, stored) {
        (Some(in_file), Some(stored)) if !is_private && stored.updated >= in_file.updated => {
            Some(stored)
        }
        (Some(in_file), Some(stored)) => Some(with_records_of(in_file, stored)),
        (in_file, stored) => in_file.or(stored),
    }
}

/// An editor's old buffer carries an old state. What has been taken or numbered since still counts.
fn with_records_of(mut state: State, stored: State) -> State {
    state.taken.add(stored.taken.0);
    for (kind, highest) in stored.counters {
        let counter = state.counters.entry(kind).or_default();
        *counter = highest.max(*counter);
    }
    state
}

fn from_store(given: &Circumstances<'_>, located: &Located, stored: HandoffCopy) -> Result<Loaded> {
    let mut loaded = from_copy(given, stored)?;
    if !located.had_file && located.previous.is_none() && given.visibility == Visibility::Private {
        loaded.notices.insert(0, Notice::Restored);
    }
    Ok(loaded)
}

/// Starts a branch's first handoff: from its committed one, or blank with the open notes of the branch it was cut from.
fn first(given: &Circumstances<'_>, located: &mut Located) -> Result<Loaded> {
    let workspace = given.workspace;
    let reuses_a_name = located
        .lineage
        .as_ref()
        .is_some_and(|lineage| lineage.retired.is_some());
    let mut loaded = if given.opening.first_text == FirstText::CommittedOrBlank
        && !reuses_a_name
        && let Some(branch) = &located.branch
        && let Some(committed) = committed::newest(&workspace.repo, branch)
    {
        Loaded {
            exists: false,
            ..from_copy(given, committed.copy)?
        }
    } else {
        blank(given, located)?
    };
    // A file that was just put away must be replaced, if only by a blank one.
    loaded.exists |= located.had_file;
    if !located.had_file
        && let Some(other) = workspace.rival()
    {
        loaded.notices.insert(0, Notice::Rival { other });
    }
    Ok(loaded)
}

fn blank(given: &Circumstances<'_>, located: &mut Located) -> Result<Loaded> {
    let mut loaded = Loaded {
        document: Document::skeleton(given.workspace.settings.language),
        state: new_state(given)?,
        encoding: FileEncoding::default(),
        generated: HashSet::new(),
        exists: false,
        notices: Vec::new(),
    };
    if let Some(previous) = &located.previous
        && let Some(copy) = &previous.copy
        && let Some(lineage) = &mut located.lineage
    {
        let count = lineage.inherit(
            given.workspace,
            copy,
            &mut loaded.document,
            &mut loaded.state,
        )?;
        if count > 0 {
            loaded.exists = true;
            loaded.notices.push(Notice::Inherited {
                from: previous.owner.clone(),
                count,
            });
        }
    }
    Ok(loaded)
}

/// Takes a copy as it is. An empty one gets the sections, and one with no state is adopted.
fn from_copy(given: &Circumstances<'_>, copy: HandoffCopy) -> Result<Loaded> {
    let HandoffCopy {
        mut document,
        state,
        encoding,
    } = copy;
    if document.text().trim().is_empty() {
        document = Document::skeleton(given.workspace.settings.language);
    }
    let mut notices = Vec::new();
    let state = match state {
        Some(state) => state,
        None => {
            if !document.is_blank() {
                notices.push(Notice::Adopted {
                    path: given.workspace.path.clone(),
                });
            }
            let mut state = new_state(given)?;
            state.adopted.add(
                document
                    .notes()
                    .filter(|note| !note.is_open())
                    .map(Note::key),
            );
            state
        }
    };
    Ok(Loaded {
        generated: state.generated.set(),
        document,
        state,
        encoding,
        exists: true,
        notices,
    })
}

fn new_state(given: &Circumstances<'_>) -> Result<State> {
    let Circumstances {
        workspace,
        head,
        opening,
        ..
    } = given;
    let repo = &workspace.repo;
    let base = match &head.commit {
        // Any branch but the default one starts its first session at its fork, however late the tool sees it.
        // A default branch that cannot be read is reported with the commits.
        _ if !history::trunk(repo, head.branch.as_deref()).is_ok_and(|tips| tips.is_empty()) => {
            None
        }
        Some(commit) if opening.head_commit == HeadCommit::JustMade => repo
            .commit(commit)?
            .and_then(|commit| commit.parents.into_iter().next()),
        commit => commit.clone(),
    };
    Ok(State {
        version: STATE_VERSION,
        session: Session {
            base,
            ..workspace.new_session()
        },
        ..State::default()
    })
}
