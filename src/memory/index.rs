//! `MEMORY.md`, the index, and `resume-point.md`, the pointer to the handoff.

use anyhow::Result;
use serde_json::json;

use crate::document::inline::{code, encode};
use crate::document::{Document, NO_LINT, splice_standalone};
use crate::handoffs::Handoff;
use crate::lasting::folder;
use crate::model::text::one_line;
use crate::model::{Kind, MAX_HANDOFF_BYTES, MEMORY_DIR, MEMORY_INDEX, RESUME_POINT, RepoPath};
use crate::render::{MOMENT, notes};
use crate::secrets;
use crate::store::files;
use crate::workspace::{Workspace, ignore_files, set_aside};

/// Agents load an index's first 200 lines.
const MAX_INDEXED: usize = 150;
const MAX_DECISIONS: usize = 8;

/// Returns the path of the index or the pointer, and brings the file there if it was made before `path` was set.
fn place_of(workspace: &Workspace, name: &str) -> Result<RepoPath> {
    set_aside::lend(workspace)?;
    let path = workspace.index_folder()?.join(name);
    let usual = RepoPath::new(MEMORY_DIR).join(name);
    if path != usual && workspace.repo.has_excluded(&usual) {
        ignore_files::move_file(workspace, &usual, &path)?;
        workspace.repo.unexclude_removed(&usual)?;
    }
    Ok(path)
}

/// Splices a block into a file that the user had, or creates a private one that starts with `opening`.
fn splice(workspace: &Workspace, name: &str, block: &str, opening: &str, body: &str) -> Result<()> {
    let path = place_of(workspace, name)?;
    let file = files::inside(&workspace.repo.root, &path)?;
    let held = files::read_text(&file, MAX_HANDOFF_BYTES)?;
    let may_be_written = match held {
        _ if path == workspace.settings.path => false,
        // A file that cannot be kept out of `git status` is not worth creating.
        None => matches!(ignore_files::hide(workspace, &path), Ok(true)),
        // In any other folder, the user's file of this name is about something else.
        Some(_) => {
            path.folder() == Some(workspace.shared_folder()) || workspace.repo.has_excluded(&path)
        }
    };
    if !may_be_written {
        return Ok(());
    }
    let (old, encoding) = held.unwrap_or_else(|| (opening.to_owned(), Default::default()));
    let mut body = secrets::mask_generated(body).to_string();
    if workspace.repo.has_excluded(&path) {
        body.push_str(NO_LINT);
    }
    let new = splice_standalone(&old, block, &body);
    if new != old {
        workspace
            .store
            .replace_in_tree(&file, &encoding.encode(&new))?;
    }
    // As after writing the handoff, a missing ignore file is for `doctor` to name.
    let _ = ignore_files::refresh(workspace, workspace.visibility()?);
    Ok(())
}

fn link(title: &str, name: &str, what: &str) -> String {
    let target = name
        .replace('%', "%25")
        .replace(' ', "%20")
        .replace('(', "%28")
        .replace(')', "%29");
    let title = encode(&one_line(title, 100)).replace(']', "\\]");
    format!("- [{title}]({}) — {what}\n", one_line(&target, 300))
}

/// Returns a path from the top as a link in the index.
fn seen_from(index: &RepoPath, path: &str) -> String {
    let folder = format!("{}/", index.folder().unwrap_or_default());
    match path.strip_prefix(&folder) {
        Some(name) => name.to_owned(),
        None => "../".repeat(index.folders().count()) + path,
    }
}

/// Lists the memories that still apply, but for those that the user has linked themselves.
pub(super) fn write_index(workspace: &Workspace) -> Result<()> {
    let root = &workspace.repo.root;
    let index = place_of(workspace, MEMORY_INDEX)?;
    let (held, _) =
        files::read_text(&files::inside(root, &index)?, MAX_HANDOFF_BYTES)?.unwrap_or_default();
    let typed: String = Document::parse(held)
        .typed_lines()
        .map(|(_, line)| line)
        .collect();
    let mut links = Vec::new();
    for memory in folder::load(workspace) {
        let name = seen_from(&index, &memory.path);
        if memory.retired.is_none() && !typed.contains(&format!("({name})")) {
            links.push(link(&memory.note.text, &name, &encode(&memory.kind)));
        }
    }
    if links.len() > MAX_INDEXED {
        let older = links.split_off(MAX_INDEXED).len();
        links.push(format!(
            "- {older} older notes: `git handoff search WORDS`\n"
        ));
    }
    if root
        .join(place_of(workspace, RESUME_POINT)?.to_path())
        .exists()
    {
        links.insert(
            0,
            link(
                "Resume point",
                RESUME_POINT,
                "where the last session stopped",
            ),
        );
    }
    splice(
        workspace,
        MEMORY_INDEX,
        "index",
        "# Memory\n",
        &links.concat(),
    )
}

/// Lists the newest decisions, whether they are still in the handoff or were promoted.
fn key_decisions(handoff: &Handoff) -> String {
    let mut decisions: Vec<_> = handoff
        .document
        .open(Kind::Decision)
        .map(notes::plain)
        .collect();
    let promoted = handoff
        .state
        .saved
        .iter()
        .filter(|saved| saved.kind == Kind::Decision);
    decisions.extend(promoted.map(|saved| saved.text.clone()));
    if decisions.is_empty() {
        return " none recorded".to_owned();
    }
    let mut list = String::new();
    for decision in &decisions[decisions.len().saturating_sub(MAX_DECISIONS)..] {
        list.push_str(&format!("\n- {}", encode(&one_line(decision, 300))));
    }
    list
}

/// Tells whether the work tree has a resume point.
pub fn has_pointer(workspace: &Workspace) -> Result<bool> {
    let path = workspace.index_folder()?.join(RESUME_POINT);
    Ok(workspace.repo.root.join(path.to_path()).exists())
}

/// Writes the resume point, and lists it in the memory index.
pub fn write_pointer(workspace: &Workspace, handoff: &Handoff) -> Result<()> {
    let document = &handoff.document;
    let first = |kind| {
        document
            .open(kind)
            .next()
            .map_or("none recorded".to_owned(), |note| encode(&note.text))
    };
    let state = &handoff.state;
    let when = match &state.finalized {
        Some(finalized) => format!(", finalized {}", finalized.at.format(MOMENT)),
        None => String::new(),
    };
    let body = format!(
        "Handoff file: {} (branch {}{when})\n\n**Resume point:** {}\n\n**Status:** {}\n\n**Key decisions:**{}\n\n\
         **How to apply:** Run `git handoff resume`, or read the handoff file. Where it and the code differ, the code is right.\n",
        code(&workspace.path),
        code(handoff.state.branch.as_deref().unwrap_or("HEAD")),
        first(Kind::Next),
        first(Kind::Status),
        key_decisions(handoff),
    );
    let opening = format!(
        "---\nname: resume-point\ndescription: {}\ntype: project\n---\n",
        json!("Where the last session stopped, and how to pick it up")
    );
    splice(workspace, RESUME_POINT, "resume-point", &opening, &body)?;
    write_index(workspace)
}
