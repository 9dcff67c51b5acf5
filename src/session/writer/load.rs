//! Picks the text and state that a transaction starts from: the file's, the store's, or new ones.

use std::collections::HashSet;

use anyhow::Result;

use super::inherit::{self, Inheritance};
use super::locate::Located;
use super::options::{FirstText, HeadCommit, OpenContext};
use super::reconcile;
use crate::document::Document;
use crate::facts::branches;
use crate::handoffs::{HandoffCopy, committed, migrate};
use crate::model::text::FileEncoding;
use crate::model::{Key, Note, STATE_VERSION, Session, State};
use crate::store::Series;
use crate::workspace::{Notice, Visibility, set_aside};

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
    /// Set if the notes were just copied from the branch that this one was cut from.
    pub inheritance: Option<Inheritance>,
}

/// Loads the handoff of the branch that `locate` chose.
pub fn load(context: &OpenContext<'_>, located: &mut Located) -> Result<Loaded> {
    let mut loaded = match located.file.take() {
        Some(file) => from_file(context, located, file)?,
        None => from_store(context, located)?,
    };
    if !located.is_foreign {
        let info = &located.identity.info;
        loaded.state.branch.clone_from(&info.branch);
        loaded.state.id = info.id.or(loaded.state.id);
    }
    Ok(loaded)
}

fn from_file(context: &OpenContext<'_>, located: &Located, file: HandoffCopy) -> Result<Loaded> {
    let reconciled = if located.is_foreign {
        reconcile::alone(context, &located.identity, file)?
    } else {
        reconcile::with_dir(context, &located.identity, file)?
    };
    let mut loaded = from_copy(context, reconciled.copy)?;
    loaded.generated.extend(reconciled.generated);
    Ok(loaded)
}

fn from_store(context: &OpenContext<'_>, located: &Located) -> Result<Loaded> {
    let dir = &located.identity.dir;
    let stored = migrate::latest_on(context.workspace, dir)?;
    if HandoffCopy::is_damaged_on(dir)? {
        context.workspace.notify(Notice::Damaged {
            has_draft: !dir.copies(Series::Drafts).is_empty(),
        });
    }
    let Some(stored) = stored else {
        return first(context, located);
    };
    if context.has_store {
        migrate::keep_original(dir, &stored)?;
    }
    let mut loaded = from_copy(context, stored)?;
    let was_deleted = !located.had_file
        && located.previous.is_none()
        && !set_aside::is_in_force(context.workspace);
    if was_deleted && context.visibility == Visibility::Private {
        loaded.notices.insert(0, Notice::Restored);
    }
    Ok(loaded)
}

/// Starts a branch's first handoff: from its committed one, or blank with the open notes of the branch it was cut from.
fn first(context: &OpenContext<'_>, located: &Located) -> Result<Loaded> {
    let workspace = context.workspace;
    let mut loaded = if context.options.first_text == FirstText::CommittedOrBlank
        && located.identity.retired.is_none()
        && let Some(branch) = &located.identity.info.branch
        && let Some(committed) = committed::newest(workspace, branch)
    {
        let mut loaded = from_copy(context, committed.copy)?;
        migrate::record_unknown(&mut loaded.document, &mut loaded.state);
        Loaded {
            exists: false,
            ..loaded
        }
    } else {
        blank(context, located)?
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

fn blank(context: &OpenContext<'_>, located: &Located) -> Result<Loaded> {
    let mut loaded = Loaded {
        document: Document::skeleton(context.workspace.settings.language),
        state: new_state(context)?,
        encoding: FileEncoding::default(),
        generated: HashSet::new(),
        exists: false,
        notices: Vec::new(),
        inheritance: None,
    };
    let Some(parent) = inherit::parent(context, located)? else {
        return Ok(loaded);
    };
    let inheritance = parent.hand_down(context, &mut loaded.document, &mut loaded.state)?;
    let count = loaded.document.entries().len();
    if count > 0 {
        loaded.exists = parent.is_of_this_clone();
        loaded.notices.push(Notice::Inherited {
            from: parent.name,
            count,
        });
        loaded.inheritance = Some(inheritance);
    }
    Ok(loaded)
}

/// Takes a copy as it is. An empty one gets the sections, and one with no state is adopted.
fn from_copy(context: &OpenContext<'_>, copy: HandoffCopy) -> Result<Loaded> {
    let generated = copy.generated();
    let HandoffCopy {
        mut document,
        state,
        encoding,
    } = copy;
    if document.text().trim().is_empty() {
        document = Document::skeleton(context.workspace.settings.language);
    }
    let mut notices = Vec::new();
    let state = match state {
        Some(state) => state,
        None => {
            if !document.is_blank() {
                notices.push(Notice::Adopted {
                    path: context.workspace.path.clone(),
                });
            }
            let mut state = new_state(context)?;
            migrate::record_unknown(&mut document, &mut state);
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
        generated,
        document,
        state,
        encoding,
        exists: true,
        notices,
        inheritance: None,
    })
}

fn new_state(context: &OpenContext<'_>) -> Result<State> {
    let OpenContext {
        workspace,
        head,
        options,
        ..
    } = context;
    let repo = &workspace.repo;
    let base = match &head.commit {
        // Any branch but the default one starts its first session at its fork, however late the tool sees it.
        // A default branch that cannot be read is reported with the commits.
        _ if !branches::base_of(workspace.project(), head.branch.as_deref())
            .is_ok_and(|base| base.tips.is_empty()) =>
        {
            None
        }
        Some(commit) if options.head_commit == HeadCommit::JustMade => repo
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
