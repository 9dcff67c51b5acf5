//! Keeps what was learnt from an ignored or filtered file inside this clone.
//!
//! The state holds short hashes of files and of their lines, and a line such as `pin: 1234` is
//! easily guessed from its hash.

use anyhow::Result;

use super::project::Project;
use super::worktree::version_key;
use crate::document::Document;
use crate::model::{Content, Key, Mode, RepoPath, State, Version};

/// What git would send of a file.
#[derive(PartialEq)]
enum Exposure {
    PlainText,
    FilteredForm,
    Nothing,
}

/// Drops the hashes of plain text that git would not send.
pub fn remove_private_hashes(project: Project<'_>, state: &mut State) -> Result<()> {
    for anchor in std::mem::take(&mut state.anchors) {
        if exposure(project, &RepoPath::new(&anchor.path))? == Exposure::PlainText {
            state.anchors.push(anchor);
        }
    }
    // Such edits never leave, so no other clone has the code that the check ran on.
    for check in &mut state.checks {
        check.unscanned |= check.hidden_edits.take().is_some();
    }
    let written = state.written.as_mut().map(|written| &mut written.content);
    let finalized = state
        .finalized
        .as_mut()
        .map(|finalized| &mut finalized.content);
    for content in state
        .checks
        .iter_mut()
        .map(|check| &mut check.content)
        .chain(written)
        .chain(finalized)
    {
        remove_private_files(project, content)?;
    }
    Ok(())
}

/// A file may have been hashed before it was ignored, or before its filter was set up.
fn remove_private_files(project: Project<'_>, content: &mut Content) -> Result<()> {
    for (name, key) in content.files.clone() {
        let path = RepoPath::new(&name);
        let is_public = match exposure(project, &path)? {
            _ if key == version_key(None) => true,
            Exposure::PlainText => true,
            Exposure::FilteredForm => is_key_of_stored_form(project, &path, key)?,
            Exposure::Nothing => false,
        };
        if !is_public {
            content.files.remove(&name);
            // The digest covers that file too.
            content.digest = Content::unknown().digest;
        }
    }
    Ok(())
}

fn is_key_of_stored_form(project: Project<'_>, path: &RepoPath, key: Key) -> Result<bool> {
    if !project.repo.root.join(path.to_path()).is_file() {
        return Ok(false);
    }
    let Some(id) = project.repo.hash_files(&[path])?.pop() else {
        return Ok(false);
    };
    Ok([Mode::File, Mode::Executable].into_iter().any(|mode| {
        version_key(Some(&Version {
            id: id.clone(),
            mode,
        })) == key
    }))
}

fn exposure(project: Project<'_>, path: &RepoPath) -> Result<Exposure> {
    let repo = project.repo;
    // Another repository has its own rules and its own readers.
    let leaves_this_tree = path.folders().any(|folder| {
        let folder = repo.root.join(folder.to_path());
        folder.is_symlink() || folder.join(".git").exists()
    });
    if !crate::git::is_safe_path(path) || leaves_this_tree || !project.reports(path) {
        return Ok(Exposure::Nothing);
    }
    if repo.is_ignored(path)? && !repo.in_index(path)? {
        return Ok(Exposure::Nothing);
    }
    Ok(match repo.filters_of(&[path])?.get(path) {
        None => Exposure::PlainText,
        Some(filter) if repo.has_filter(filter) => Exposure::FilteredForm,
        Some(_) => Exposure::Nothing,
    })
}

/// Returns a handoff's text as it may leave the clone.
pub fn text_for_others(project: Project<'_>, document: &Document) -> Result<String> {
    let Some(mut state) = document.state()? else {
        return Ok(document.text().to_owned());
    };
    remove_private_hashes(project, &mut state)?;
    document.text_with_state(&state)
}
