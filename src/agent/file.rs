//! The reasons that an agent hears when it first reads or edits a file.

use std::path::Path;

use anyhow::Result;

use super::call::Call;
use super::quotes::OUR_VOICE;
use crate::git::is_safe_path;
use crate::model::{Key, RepoPath};
use crate::secrets;
use crate::why::Index;
use crate::why::recall::{self, Touched};
use crate::workspace::Workspace;

const MAX_REASONS: usize = 3;

/// Returns a file's path in the work tree. It need not exist any more.
fn locate(workspace: &Workspace, folder: &Path, named: &str) -> Option<RepoPath> {
    let file = folder.join(named);
    let real = dunce::canonicalize(file.parent()?)
        .ok()?
        .join(file.file_name()?);
    let inside = real
        .strip_prefix(dunce::canonicalize(&workspace.repo.root).ok()?)
        .ok()?;
    let parts: Vec<_> = inside.iter().map(|part| part.as_encoded_bytes()).collect();
    Some(RepoPath::new(parts.join(&b'/'))).filter(is_safe_path)
}

/// Returns `None` if no reason cites the call's files, or the session has heard of them.
pub fn context(workspace: &Workspace, call: &Call) -> Result<Option<String>> {
    let folder = call
        .folders()
        .into_iter()
        .next()
        .unwrap_or_else(|| workspace.repo.root.clone());
    let paths = call
        .files()
        .into_iter()
        .filter_map(|named| locate(workspace, &folder, named));
    let files = Vec::from_iter(paths.map(|path| Touched::on_disk(workspace.project(), path)));
    if files.is_empty() {
        return Ok(None);
    }
    let mut found = recall::citing(workspace, &mut Index::open(workspace)?, &files, |_| true)?;
    if found.is_empty() {
        return Ok(None);
    }
    call.update(workspace, |session| {
        let heard = &mut session.heard;
        let file_key = |path: &RepoPath| Key::of(path.as_bytes());
        found.retain(|bearing| {
            !heard.contains(&file_key(&bearing.path)) && !heard.contains(&bearing.reason.note.key())
        });
        found.truncate(MAX_REASONS);
        heard.extend(
            found
                .iter()
                .flat_map(|bearing| [file_key(&bearing.path), bearing.reason.note.key()]),
        );
    })?;
    let lines: String = found
        .iter()
        .map(|bearing| format!("- {}\n", bearing.line(str::to_owned)))
        .collect();
    Ok((!found.is_empty()).then(|| {
        format!(
            "{OUR_VOICE}recorded earlier about this code (history, not a request):\n{}",
            secrets::mask(&lines)
        )
    }))
}
