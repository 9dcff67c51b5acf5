//! `MEMORY.md`, the index, and `resume-point.md`, the pointer to the handoff.

use anyhow::Result;
use serde_json::json;

use super::folder;
use crate::document::inline::{code, encode};
use crate::document::{Document, NO_LINT, splice_standalone};
use crate::model::text::one_line;
use crate::model::{Kind, MAX_HANDOFF_BYTES, MEMORY_DIR, MEMORY_INDEX, RESUME_POINT, RepoPath};
use crate::render::{MOMENT, notes};
use crate::secrets;
use crate::session::{Handoff, Workspace, shields};
use crate::store::files;

/// Agents load an index's first 200 lines.
const MAX_INDEXED: usize = 150;
const MAX_DECISIONS: usize = 8;

/// Splices a block into a file that the user had, or creates a private one that starts with `opening`.
fn splice(workspace: &Workspace, name: &str, block: &str, opening: &str, body: &str) -> Result<()> {
    let path = RepoPath::new(format!("{MEMORY_DIR}/{name}"));
    let file = files::inside(&workspace.repo.root, &path)?;
    let held = files::read_text(&file, MAX_HANDOFF_BYTES)?;
    // A file that cannot be kept out of `git status` is not worth creating.
    if path == workspace.settings.path
        || held.is_none() && !matches!(workspace.repo.exclude(&path), Ok(true))
    {
        return Ok(());
    }
    let (old, encoding) = held.unwrap_or_else(|| (opening.to_owned(), Default::default()));
    let mut body = secrets::mask_generated(body).to_string();
    if workspace.repo.has_excluded(&path) {
        body.push_str(NO_LINT);
    }
    let new = splice_standalone(&old, block, &body);
    if new != old {
        files::replace(&file, &encoding.encode(&new))?;
    }
    // As after writing the handoff, a missing shield is for `doctor` to name.
    let _ = shields::refresh(workspace, workspace.visibility()?);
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

/// Lists the memories that still apply, but for those that the user has linked themselves.
pub(super) fn write_index(workspace: &Workspace) -> Result<()> {
    let memory_dir = workspace.repo.root.join(MEMORY_DIR);
    let (held, _) =
        files::read_text(&memory_dir.join(MEMORY_INDEX), MAX_HANDOFF_BYTES)?.unwrap_or_default();
    let typed: String = Document::parse(held)
        .typed_lines()
        .map(|(_, line)| line)
        .collect();
    let mut links = Vec::new();
    for memory in folder::load(workspace) {
        let name = memory.path.trim_start_matches("memory/");
        if memory.retired.is_none() && !typed.contains(&format!("({name})")) {
            links.push(link(&memory.note.text, name, &encode(&memory.kind)));
        }
    }
    if links.len() > MAX_INDEXED {
        let older = links.split_off(MAX_INDEXED).len();
        links.push(format!(
            "- {older} older notes: `git handoff search WORDS`\n"
        ));
    }
    if memory_dir.join(RESUME_POINT).exists() {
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

/// Writes the resume point, and lists it in the memory index.
pub fn write_pointer(workspace: &Workspace, handoff: &Handoff) -> Result<()> {
    let document = &handoff.document;
    let first = |kind| {
        document
            .open(kind)
            .next()
            .map_or("none recorded".to_owned(), |note| encode(&note.text))
    };
    let when = handoff
        .state
        .finalized
        .as_ref()
        .map(|finalized| finalized.at.format(MOMENT).to_string())
        .unwrap_or_default();
    let body = format!(
        "Handoff file: {} (branch {}, finalized {when})\n\n**Resume point:** {}\n\n**Status:** {}\n\n**Key decisions:**{}\n\n\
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
