//! Prepares a handoff for other eyes: secrets masked, narrowed to a scope, in another language.

use std::collections::HashSet;

use anyhow::Result;

use super::{Handoff, Workspace, catalog, changes, facts, history};
use crate::document::Document;
use crate::model::{Kind, Language, Note, RepoPath, Session};
use crate::render::{Templates, View};
use crate::secrets;

impl Handoff {
    pub fn view(&self, language: Language) -> View<'_> {
        View {
            document: &self.document,
            state: &self.state,
            snapshot: &self.snapshot,
            path: &self.place,
            language,
        }
    }

    pub fn masked(mut self) -> Self {
        if let std::borrow::Cow::Owned(text) = secrets::mask(self.document.text()) {
            self.document = Document::parse(text);
        }
        self
    }

    /// Renders the blocks again, after the handoff was narrowed or translated.
    pub fn with_fresh_blocks(&mut self, templates: &Templates, language: Language) -> Result<()> {
        self.document = Document::parse(self.document.without_state());
        let bodies = templates.blocks(&self.document.block_names(), &self.view(language))?;
        self.document
            .fill_blocks(|name| bodies.get(name).map(String::as_str));
        Ok(())
    }
}

/// Keeps only what concerns one path or word. Returns false if nothing does.
pub fn narrow(
    workspace: Option<&Workspace>,
    handoff: &mut Handoff,
    scope: &str,
    language: Language,
) -> Result<bool> {
    let wanted = scope
        .trim_start_matches("./")
        .trim_end_matches('/')
        .to_lowercase();
    let mentions = |text: &str| text.to_lowercase().contains(&wanted);
    let holds = |path: &RepoPath| mentions(&path.to_string());
    let (snapshot, mut touched, mut commits) = (&mut handoff.snapshot, HashSet::new(), Vec::new());
    for summary in std::mem::take(&mut snapshot.commits) {
        let Some((workspace, commit)) = workspace
            .and_then(|workspace| Some((workspace, workspace.repo.commit(&summary.id).ok()??)))
        else {
            continue;
        };
        let paths: Vec<_> = changes::compose(workspace, std::slice::from_ref(&commit))?
            .into_keys()
            .collect();
        if paths.iter().any(holds) {
            commits.push(summary);
        } else if mentions(&commit.message) {
            touched.extend(paths);
            commits.push(summary);
        }
    }
    snapshot.commits = commits;
    snapshot
        .changes
        .retain(|change| holds(&change.path) || touched.contains(&change.path));
    snapshot
        .uncommitted
        .retain(|change| holds(&change.path) || touched.contains(&change.path));
    snapshot
        .todos
        .retain(|todo| holds(&todo.path) || touched.contains(&todo.path));
    let frames = |note: &Note| matches!(note.kind, Kind::Topic | Kind::Status);
    handoff.document.remove(
        |entry| !frames(&entry.note) && !mentions(&entry.note.full_text()),
        language,
    );
    handoff
        .document
        .remove_passages(|passage| !mentions(&passage.text) && !mentions(&passage.heading));
    let has_facts = !snapshot.commits.is_empty() || !snapshot.uncommitted.is_empty();
    Ok(has_facts
        || handoff.document.notes().any(|note| !frames(note))
        || !handoff.document.passages().is_empty())
}

/// Widens a handoff from its session to the whole branch, for a pull request.
pub fn widen_to_branch(workspace: &Workspace, handoff: &mut Handoff) -> Result<()> {
    let head = handoff.snapshot.head.clone();
    let mut session = Session {
        base: None,
        ..handoff.state.session.clone()
    };
    let hidden = history::boundary(workspace, &head, &mut session)?;
    let Some(tip) = head.commit.as_ref().filter(|_| !hidden.is_empty()) else {
        return Ok(());
    };
    let mut work = history::gained(workspace, tip, None, 0, &hidden)?;
    work.commits.retain(|commit| commit.parents.len() < 2);
    work.commits.reverse();
    let whole = facts::without_scan(workspace, &head, &Ok(work));
    (handoff.snapshot.commits, handoff.snapshot.commits_cut) = (whole.commits, whole.commits_cut);
    let (mut present, mut earlier) = (handoff.document.keys(), Vec::new());
    for listed in catalog::list(
        workspace,
        Some(&workspace.store.shelf(head.branch.as_deref())),
        false,
    )
    .iter()
    .rev()
    {
        earlier.extend(
            listed
                .document()?
                .of(Kind::Done)
                .filter(|note| present.insert(note.key()))
                .cloned(),
        );
    }
    handoff
        .document
        .add(&earlier, true, workspace.settings.language);
    Ok(())
}
