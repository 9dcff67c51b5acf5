//! `MEMORY.md`, the index, and `resume-point.md`, the pointer to the handoff.

use anyhow::Result;
use serde_json::json;

use crate::document::inline::{code, encode};
use crate::document::splice_standalone;
use crate::model::text::one_line;
use crate::model::{Kind, MAX_HANDOFF_BYTES, MEMORY_DIR, RepoPath};
use crate::render::{MOMENT, notes};
use crate::secrets;
use crate::session::{Handoff, Workspace};
use crate::store::files;

const INDEX: &str = "MEMORY.md";
const POINTER: &str = "resume-point.md";
pub const FILES: [&str; 2] = [INDEX, POINTER];
/// Agents load an index's first 200 lines.
const MAX_INDEXED: usize = 150;

/// Splices a block into a file that the user had, or creates a private one that starts with `opening`.
fn splice(workspace: &Workspace, name: &str, block: &str, opening: &str, body: &str) -> Result<()> {
    let path = RepoPath::new(format!("{MEMORY_DIR}/{name}"));
    let file = files::inside(&workspace.repo.root, &path)?;
    let held = files::read_text(&file, MAX_HANDOFF_BYTES)?;
    // A file that cannot be kept out of `git status` is not worth creating.
    if path == workspace.settings.path
        || held.is_none() && !workspace.repo.exclude(&path).unwrap_or(false)
    {
        return Ok(());
    }
    let (old, saving) = held.unwrap_or_else(|| (opening.to_owned(), Default::default()));
    let new = splice_standalone(&old, block, &secrets::mask_generated(body));
    if new != old {
        files::replace(&file, &saving.encode(&new))
    } else {
        Ok(())
    }
}

pub fn write_index(workspace: &Workspace) -> Result<()> {
    let folder = workspace.repo.root.join(MEMORY_DIR);
    let held = files::read_text(&folder.join(INDEX), MAX_HANDOFF_BYTES)?
        .unwrap_or_default()
        .0;
    let typed = crate::document::Document::parse(held)
        .typed_lines()
        .map(|(_, line)| line)
        .collect::<String>();
    let link = |title: &str, name: &str, what: &str| {
        let target = name
            .replace('%', "%25")
            .replace(' ', "%20")
            .replace('(', "%28")
            .replace(')', "%29");
        format!(
            "- [{}]({}) — {what}\n",
            encode(&one_line(title, 100)).replace(']', "\\]"),
            one_line(&target, 300)
        )
    };
    let mut lines: Vec<_> = folder
        .join(POINTER)
        .exists()
        .then(|| link("Resume point", POINTER, "where the last session stopped"))
        .into_iter()
        .collect();
    let all = super::load(workspace)?;
    let listed = all
        .iter()
        .filter(|memory| memory.retired.is_none())
        .map(|memory| (memory, memory.path.trim_start_matches("memory/")));
    let listed: Vec<_> = listed
        .filter(|(_, name)| !typed.contains(&format!("({name})")))
        .collect();
    lines.extend(
        listed
            .iter()
            .take(MAX_INDEXED)
            .map(|(memory, name)| link(&memory.note.text, name, &encode(&memory.kind))),
    );
    lines.extend((listed.len() > MAX_INDEXED).then(|| {
        format!(
            "- {} older notes: `git handoff search WORDS`\n",
            listed.len() - MAX_INDEXED
        )
    }));
    splice(workspace, INDEX, "index", "# Memory\n", &lines.concat())
}

pub fn write_pointer(workspace: &Workspace, handoff: &Handoff) -> Result<()> {
    let document = &handoff.document;
    let first = |kind| {
        document
            .open(kind)
            .next()
            .map_or("none recorded".to_owned(), |note| encode(&note.text))
    };
    let decided = document.open(Kind::Decision).map(notes::plain);
    let decided: Vec<_> = decided
        .chain(
            handoff
                .state
                .saved
                .iter()
                .filter(|saved| saved.kind == Kind::Decision)
                .map(|saved| saved.text.clone()),
        )
        .collect();
    let decisions: Vec<_> = decided
        .iter()
        .rev()
        .take(8)
        .rev()
        .map(|line| format!("\n- {}", encode(&one_line(line, 300))))
        .collect();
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
        if decisions.is_empty() {
            " none recorded".to_owned()
        } else {
            decisions.concat()
        },
    );
    let opening = format!(
        "---\nname: resume-point\ndescription: {}\ntype: project\n---\n",
        json!("Where the last session stopped, and how to pick it up")
    );
    splice(workspace, POINTER, "resume-point", &opening, &body)?;
    write_index(workspace)
}
