//! Stores unseen text under the branch it belongs to, and brings out the current branch's handoff.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::lineage::{self, Lineage};
use super::{Intent, Keeping, Notice, Workspace, catalog, notice};
use crate::document::Document;
use crate::model::text::Saving;
use crate::model::{Head, Key, Kind, Note, STATE_VERSION, Session, State, now};
use crate::store::{Shelf, files};

/// A handoff file as it was read.
pub struct Found {
    pub document: Document,
    pub state: Option<State>,
    pub saving: Saving,
}

impl Found {
    pub fn decode(path: &Path, bytes: &[u8]) -> Result<Self> {
        let (text, saving) = files::decode(path, bytes)?;
        if text.contains('\r') && !text.contains('\n') {
            let problem = crate::model::Problem::trouble(format!(
                "{} ends its lines with CR alone",
                path.display()
            ));
            anyhow::bail!(
                problem.hint("save it with LF or CRLF line endings; it was left as it is")
            );
        }
        let document = Document::parse(text);
        Ok(Self {
            state: document.state()?,
            document,
            saving,
        })
    }

    pub fn latest_on(shelf: &Shelf) -> Result<Option<Self>> {
        // A copy that a crash left empty or cut must not stand in the way of the file.
        let bytes = shelf
            .latest()?
            .filter(|bytes| !bytes.is_empty() && crate::model::text::decode(bytes).is_some());
        bytes
            .map(|bytes| Self::decode(Path::new(&shelf.name), &bytes))
            .transpose()
    }

    fn bytes(&self) -> Vec<u8> {
        self.saving.encode(self.document.text())
    }
}

pub struct Loaded {
    pub document: Document,
    pub state: State,
    pub saving: Saving,
    pub shelf: Shelf,
    pub lineage: Option<Lineage>,
    /// Every line that the tool is known to have written into this file's blocks.
    pub generated: HashSet<Key>,
    pub exists: bool,
    /// The file holds another branch's handoff, and could not be swapped.
    pub misplaced: bool,
    pub notices: Vec<Notice>,
}

pub fn reconcile(
    workspace: &Workspace,
    head: &Head,
    mut found: Option<Found>,
    keeping: Keeping,
    writable: bool,
    intent: Intent,
) -> Result<Loaded> {
    let (store, private) = (&workspace.store, keeping == Keeping::Private);
    let last_branch = store.local().branch;
    let owner = match found.as_ref().and_then(|found| found.state.as_ref()) {
        Some(state) if private => state.branch.clone(),
        _ if private || head.branch.is_none() => last_branch.or_else(|| head.branch.clone()),
        _ => head.branch.clone(),
    };
    let branch = head.branch.clone().or_else(|| owner.clone());
    let shelf = store.shelf(branch.as_deref());
    let mut lineage = head
        .branch
        .as_deref()
        .map(|branch| lineage::trace(workspace, branch, owner.as_deref(), head, writable))
        .transpose()?;
    let was_renamed = lineage.as_ref().is_some_and(|lineage| {
        owner
            .as_ref()
            .is_some_and(|owner| lineage.former_names.contains(owner))
    });
    let elsewhere = match lineage.as_ref().and_then(|lineage| lineage.retired.clone()) {
        Some(retired) if owner == branch && private => Some(retired),
        _ => (owner != branch && !was_renamed).then(|| store.shelf(owner.as_deref())),
    };
    let owner_name = owner
        .clone()
        .unwrap_or_else(|| "the detached HEAD".to_owned());
    let (had_file, mut misplaced, mut previous) = (found.is_some(), false, None);
    let mut put_away_notes = None;
    match (&elsewhere, found.take()) {
        (Some(_), Some(file)) if !writable => {
            workspace.notify(Notice::NotSwapped {
                owner: owner_name.clone(),
            });
            misplaced = true;
            found = Some(file)
                .filter(|_| matches!(intent, Intent::Edit | Intent::Amend | Intent::Finalize));
        }
        (Some(other), Some(file)) => {
            previous = Some(put_away(workspace, other, owner.as_deref(), file)?);
            put_away_notes = previous
                .as_ref()
                .and_then(|file| notice::open_notes(file.document.notes()));
        }
        (Some(other), None) => previous = Found::latest_on(other)?,
        (None, file) => found = file,
    }

    let mut notices = Vec::new();
    // The usual case is a file that is just as the last run left it, and then one parse will do.
    let is_seen = found.as_ref().is_some_and(|file| {
        file.state.is_some()
            && shelf
                .latest()
                .is_ok_and(|latest| latest == Some(file.bytes()))
    });
    let stored = if is_seen || misplaced && found.is_some() {
        None
    } else {
        Found::latest_on(&shelf)?
    };
    let generated = found
        .iter()
        .chain(&stored)
        .filter_map(|copy| copy.state.as_ref())
        .flat_map(|state| state.generated.0.clone());
    let mut generated: HashSet<_> = generated.collect();
    let mut exists = true;
    let mut current = match (found, stored) {
        (Some(file), stored) => {
            if !is_seen && !misplaced {
                keep_unseen(workspace, &shelf, &file, stored.as_ref(), keeping, writable)?;
            }
            let own = file.state.filter(|state| private || state.branch == branch);
            let state = match (own, stored.and_then(|stored| stored.state)) {
                (Some(own), Some(stored)) if !private && stored.updated >= own.updated => {
                    Some(stored)
                }
                (Some(own), Some(stored)) => Some(with_records_of(own, &stored)),
                (own, stored) => own.or(stored),
            };
            Found { state, ..file }
        }
        (None, Some(stored)) => {
            notices
                .extend((!had_file && elsewhere.is_none() && private).then_some(Notice::Restored));
            stored
        }
        (None, None) => {
            let is_first = lineage
                .as_ref()
                .is_none_or(|lineage| lineage.retired.is_none());
            let committed = branch
                .as_deref()
                .filter(|_| is_first && intent != Intent::Look)
                .and_then(|branch| catalog::newest_committed(workspace, branch));
            exists = had_file;
            notices.extend(
                (!had_file)
                    .then(|| workspace.rival())
                    .flatten()
                    .map(|other| Notice::Rival { other }),
            );
            match committed {
                Some((_, committed)) => committed,
                None => {
                    let mut state = new_state(workspace, head, intent)?;
                    let mut document = Document::skeleton(workspace.settings.language);
                    if let (Some(previous), Some(lineage)) = (&previous, &mut lineage) {
                        let copied = lineage::inherit(
                            workspace,
                            lineage,
                            previous,
                            &mut document,
                            &mut state,
                        )?;
                        notices.extend((copied > 0).then_some(Notice::Inherited {
                            from: owner_name.clone(),
                            count: copied,
                        }));
                        exists |= copied > 0;
                        put_away_notes.take_if(|_| copied > 0);
                    }
                    Found {
                        document,
                        state: Some(state),
                        saving: Saving::default(),
                    }
                }
            }
        }
    };
    put_away_notes.into_iter().for_each(|open| {
        workspace.notify(Notice::PutAway {
            branch: owner_name.clone(),
            open,
        })
    });
    if current.document.text().trim().is_empty() {
        current.document = Document::skeleton(workspace.settings.language);
    }
    let mut state = match current.state {
        Some(state) => state,
        None => {
            notices.extend((!current.document.is_blank()).then(|| Notice::Adopted {
                path: workspace.path.clone(),
            }));
            let kept = current.document.notes().filter(|note| !note.is_open());
            let mut state = new_state(workspace, head, intent)?;
            state.adopted.add(kept.map(Note::key));
            state
        }
    };
    if !misplaced {
        state.branch = branch;
    }
    generated.extend(&state.generated.0);
    Ok(Loaded {
        document: current.document,
        state,
        saving: current.saving,
        shelf,
        lineage,
        generated,
        exists,
        misplaced,
        notices,
    })
}

/// An editor's old buffer carries an old state. What has been taken or numbered since still counts.
fn with_records_of(mut own: State, stored: &State) -> State {
    own.taken.add(stored.taken.0.iter().copied());
    for (kind, highest) in &stored.counters {
        own.counters
            .entry(*kind)
            .and_modify(|held| *held = (*held).max(*highest))
            .or_insert(*highest);
    }
    own
}

fn new_state(workspace: &Workspace, head: &Head, intent: Intent) -> Result<State> {
    let base = match (&head.commit, intent) {
        (
            Some(commit),
            Intent::Hook {
                committed: true, ..
            },
        ) => workspace
            .repo
            .commit(commit)?
            .and_then(|commit| commit.parents.into_iter().next()),
        (commit, _) => commit.clone(),
    };
    // Any other branch's first session starts at its fork, however late the tool sees it.
    let base = base.filter(|_| {
        super::history::trunk(workspace, head.branch.as_deref()).is_ok_and(|tips| tips.is_empty())
    });
    Ok(State {
        version: STATE_VERSION,
        session: Session {
            base,
            ..workspace.new_session()
        },
        ..State::default()
    })
}

impl Workspace {
    pub(super) fn new_session(&self) -> Session {
        Session {
            started: now(),
            author: self.user_name(),
            email: self.user_emails().into_iter().next(),
            ..Session::default()
        }
    }
}

fn put_away(
    workspace: &Workspace,
    shelf: &Shelf,
    owner: Option<&str>,
    mut file: Found,
) -> Result<Found> {
    let stored = Found::latest_on(shelf)?;
    keep_unseen(
        workspace,
        shelf,
        &file,
        stored.as_ref(),
        Keeping::Private,
        true,
    )?;
    if let Some(state) = stored
        .and_then(|stored| stored.state)
        .filter(|_| file.state.is_none())
    {
        file.document.set_state(&state)?;
        file.state = Some(state);
    }
    shelf.set_latest(&file.bytes())?;
    if shelf.label().is_none() {
        shelf.set_label(&crate::store::Label {
            branch: owner.map(str::to_owned),
            ..Default::default()
        })?;
    }
    Ok(file)
}

/// Keeps a draft of text that the store has not seen, and reports open notes that went missing.
fn keep_unseen(
    workspace: &Workspace,
    shelf: &Shelf,
    file: &Found,
    stored: Option<&Found>,
    keeping: Keeping,
    writable: bool,
) -> Result<()> {
    if !writable {
        return Ok(());
    }
    if let Some(state) = &file.state {
        super::finalize::archive_once(workspace, shelf, state, &file.bytes())?;
    }
    if stored.is_some_and(|stored| stored.document.without_state() == file.document.without_state())
    {
        return Ok(());
    }
    if let Some(stored) = stored {
        let written = |copy: &Found| {
            copy.state
                .as_ref()
                .and_then(|state| state.written.as_ref())
                .map(|written| written.at)
        };
        // Deleting a line by hand is an edit. Losing lines to a rewrite or an old buffer is an accident.
        let is_rewrite = match keeping {
            Keeping::Private => written(file) < written(stored),
            // Such a file need not carry the state, so only its words can tell.
            Keeping::Tracked | Keeping::Exposed => !file.document.keeps_most_of(&stored.document),
        };
        let mut still_here = file.document.keys();
        still_here.extend(file.state.iter().flat_map(|state| &state.closed.0));
        let known = stored.document.keys();
        let is_reworded = |gone: &Note| {
            !is_rewrite
                && file
                    .document
                    .of(Kind::Question)
                    .any(|note| note.number == gone.number && !known.contains(&note.key()))
        };
        let gone = stored
            .document
            .notes()
            .filter(|note| note.is_open() && !still_here.contains(&note.key()));
        let mut notes: Vec<_> = gone
            .filter(|note| (is_rewrite || note.kind == Kind::Question) && !is_reworded(note))
            .cloned()
            .collect();
        notes.sort_by_key(|note| note.kind != Kind::Question);
        if !notes.is_empty() {
            let draft = shelf.keep_draft(&stored.bytes())?;
            if is_rewrite {
                super::vanished::record(shelf, &notes, draft)?;
            }
            workspace.notify(Notice::Vanished {
                notes,
                id: Some(draft),
            });
        }
    }
    shelf.keep_draft(&file.bytes()).map(drop)
}
