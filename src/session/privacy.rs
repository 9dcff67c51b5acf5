//! Keeps what was learnt from an ignored or filtered file inside this clone.
//!
//! An anchor holds short hashes of a file's lines, and a line such as `pin: 1234` is easily guessed from its hash.

use anyhow::Result;

use super::Workspace;
use crate::document::Document;
use crate::model::{Anchor, RepoPath};

/// Drops the anchors in files whose plain text git would not send.
pub fn keep_public_anchors(workspace: &Workspace, anchors: &mut Vec<Anchor>) -> Result<()> {
    let mut public = Vec::new();
    for anchor in anchors.drain(..) {
        if is_public(workspace, &RepoPath::new(&anchor.path))? {
            public.push(anchor);
        }
    }
    *anchors = public;
    Ok(())
}

fn is_public(workspace: &Workspace, path: &RepoPath) -> Result<bool> {
    let repo = &workspace.repo;
    // Another repository has its own rules and its own readers.
    let leaves_this_tree = path.folders().any(|folder| {
        let folder = repo.root.join(folder.to_path());
        folder.is_symlink() || folder.join(".git").exists()
    });
    if !crate::git::is_safe_path(path) || leaves_this_tree || !workspace.reports(path) {
        return Ok(false);
    }
    let is_ignored = repo.is_ignored(path)? && !repo.in_index(path)?;
    Ok(!is_ignored && repo.filters_of(&[path])?.is_empty())
}

/// Returns a handoff's text as it may leave the clone.
pub fn text_for_others(workspace: &Workspace, document: &Document) -> Result<String> {
    let Some(mut state) = document.state()? else { return Ok(document.text().to_owned()) };
    keep_public_anchors(workspace, &mut state.anchors)?;
    let mut public = document.clone();
    public.set_state(&state)?;
    Ok(public.text().to_owned())
}
