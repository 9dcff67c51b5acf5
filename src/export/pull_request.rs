//! A handoff as the readers of a pull request get it.

use std::collections::HashSet;

use anyhow::Result;

use crate::document::inline::encode;
use crate::document::{Document, Position};
use crate::facts::history::{self, Since};
use crate::facts::snapshot;
use crate::handoffs::shared::{Shared, place_name, reference_for};
use crate::handoffs::sources::{self, Source, Wanted};
use crate::handoffs::{Handoff, catalog};
use crate::model::{Freshness, Id, Kind, Note, ObjectId, RepoPath};
use crate::outgoing::{Audience, Outgoing};
use crate::secrets;
use crate::store::Series;
use crate::why::recall::{Bearing, Work};
use crate::why::{Link, Reason};
use crate::workspace::Workspace;

const MAX_REASONS: usize = 5;

/// Returns the outgoing view, widened to the whole branch and with only the checks of this very code.
pub fn view(workspace: &Workspace, mut handoff: Handoff, audience: &Audience) -> Result<Handoff> {
    add_earlier_work(workspace, &mut handoff)?;
    let outgoing = Outgoing::of(workspace, &handoff, audience)?;
    outgoing.say_what_stayed(workspace);
    handoff = outgoing.into_handoff();
    widen_to_branch(workspace, &mut handoff)?;
    handoff.state.checks = handoff.current_checks().into_iter().cloned().collect();
    handoff
        .snapshot
        .freshness
        .retain(|freshness| *freshness == Freshness::Current);
    Ok(handoff)
}

/// Returns, as Markdown, the best earlier reasons that the view's commits touch. Only those go that have left the clone
/// before in these words: in the branch's own history, or to one of `remotes`.
pub fn earlier_reasons(
    workspace: &Workspace,
    view: &Handoff,
    remotes: &[&str],
) -> Result<Vec<String>> {
    let head = &view.snapshot.head;
    let Some(tip) = &head.commit else {
        return Ok(Vec::new());
    };
    // The rest of the text is worth having where history cannot be read.
    let work = Work::of(workspace.project(), head, None);
    let mut bearings = work
        .and_then(|work| work.all_reasons(workspace))
        .unwrap_or_default();
    let shown = view.document.words();
    bearings.retain(|bearing| !shown.contains(&bearing.reason.note.id_by_words()));
    let shared = shared_words(workspace, &bearings, tip, remotes)?;
    bearings.retain(|Bearing { reason, .. }| match &reason.memory {
        Some(file) => is_committed(workspace, tip, file),
        None => reason.link == Link::InCommit || shared.contains(&words_of(&reason.note)),
    });
    Ok(bearings
        .iter()
        .take(MAX_REASONS)
        .map(|bearing| secrets::mask(&bearing.line(encode)).into_owned())
        .collect())
}

/// Stands for all that is told of a reason.
fn words_of(note: &Note) -> Id {
    Id::of(format!(
        "{:?}",
        (&note.text, &note.why, &note.question, &note.rejected)
    ))
}

/// Tells whether a commit has a file just as it is on the disk.
fn is_committed(workspace: &Workspace, tip: &ObjectId, file: &RepoPath) -> bool {
    let repo = &workspace.repo;
    let committed = repo
        .tree_of(Some(tip))
        .ok()
        .flatten()
        .and_then(|tree| repo.version_in(&tree, file).ok()?);
    committed.is_some_and(|version| {
        repo.hash_files(&[file])
            .is_ok_and(|ids| ids.contains(&version.id))
    })
}

/// Returns the notes that the reasons' branches have shared.
fn shared_words(
    workspace: &Workspace,
    bearings: &[Bearing],
    tip: &ObjectId,
    remotes: &[&str],
) -> Result<HashSet<Id>> {
    let names: HashSet<_> = bearings
        .iter()
        .filter_map(
            |Bearing {
                 reason: Reason { branch, .. },
                 ..
             }| branch.as_ref(),
        )
        .collect();
    let mut documents = Vec::new();
    for branch in sources::branches(workspace, Wanted::Everything)?
        .iter()
        .filter(|branch| names.contains(&branch.name))
    {
        for source in &branch.sources {
            let is_shared = match source {
                Source::Own(dir) | Source::Guest(dir) => {
                    for remote in remotes.iter().filter(|_| dir.withheld().is_none()) {
                        let place = place_name(remote, &reference_for(workspace, &branch.name));
                        documents.extend(
                            Shared::with(dir, &place)?.map(|shared| Document::parse(shared.text)),
                        );
                    }
                    false
                }
                Source::Fetched(fetched) => remotes.contains(&fetched.asked.remote.as_str()),
                Source::Committed { path, .. } => {
                    is_committed(workspace, tip, &RepoPath::new(path))
                }
                Source::OnOtherBranch(_) => false,
            };
            if is_shared && let Ok(Some(copy)) = source.read(workspace) {
                documents.push(copy.document);
            }
        }
    }
    Ok(documents
        .iter()
        .flat_map(Document::notes)
        .map(words_of)
        .collect())
}

/// Lists the commits of the whole branch, and not only the session's.
fn widen_to_branch(workspace: &Workspace, handoff: &mut Handoff) -> Result<()> {
    let head = handoff.snapshot.head.clone();
    let Some(tip) = &head.commit else {
        return Ok(());
    };
    let session = &handoff.state.session;
    let hidden = history::forks_here(&workspace.repo, session)?;
    // The default branch has no start to go back to.
    if hidden.is_empty() || workspace.repo.commit(tip)?.is_none() {
        return Ok(());
    }
    let from_the_start = Since {
        commit: None,
        time: session.started,
    };
    let range = history::gained(workspace.project(), tip, from_the_start, &hidden)?;
    let without_merges = range
        .commits
        .iter()
        .rev()
        .filter(|commit| commit.parents.len() < 2);
    handoff.snapshot.commits = without_merges.map(snapshot::summarise).collect();
    handoff.snapshot.commits_cut = range.cut;
    Ok(())
}

/// Adds the work that the branch's earlier sessions finished.
fn add_earlier_work(workspace: &Workspace, handoff: &mut Handoff) -> Result<()> {
    if handoff.state.session.forks.is_empty() {
        return Ok(());
    }
    let dir = workspace.dir_of(&handoff.state);
    let mut present = handoff.document.words();
    let mut done_earlier = Vec::new();
    for listed in catalog::list(workspace, Some(&dir), Series::Finalized)
        .iter()
        .rev()
    {
        for note in listed.document()?.of(Kind::Done) {
            if present.insert(note.id_by_words()) {
                done_earlier.push(note.clone());
            }
        }
    }
    handoff
        .document
        .add(&done_earlier, Position::First, workspace.settings.language);
    Ok(())
}
