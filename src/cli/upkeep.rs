//! `edit`, `snapshot` and `restore`: the commands that act on the file as a whole.

use anyhow::{Result, bail};

use super::notes::{self, On};
use super::out;
use super::outcome::Outcome;
use super::values::words;
use crate::handoffs::catalog;
use crate::model::Problem;
use crate::workspace::Workspace;
use crate::{git, hooks};

/// The arguments of `restore`.
#[derive(clap::Args)]
pub struct Restore {
    /// An ID from `git handoff log` or `git handoff log --drafts`
    id: String,
}

/// The arguments of `edit`.
#[derive(clap::Args)]
#[command(mut_arg("branch", |branch| branch.requires("note")))]
pub struct Edit {
    /// The note's number (N1, Q1, D1), its task id, or a unique piece of its text
    #[arg(value_parser = words(), requires = "text")]
    note: Option<String>,
    /// Its new words
    #[arg(value_parser = words())]
    text: Vec<String>,
    #[command(flatten)]
    on: On,
}

/// Refreshes the blocks, also in a tracked file.
pub fn snapshot(workspace: &Workspace) -> Result<Outcome> {
    let handoff = out::scanning(|| workspace.snapshot())?;
    hooks::mark_seen(workspace, &handoff.snapshot.head);
    out::notices(workspace);
    if let Some(error) = &handoff.snapshot.scan_error {
        out::warn(format!("the work tree could not be scanned: {error}"));
    }
    out::line(format!("Refreshed {}", workspace.path))?;
    Ok(Outcome::Fine)
}

/// Puts a stored copy in the handoff's place.
pub fn restore(workspace: &Workspace, args: &Restore) -> Result<Outcome> {
    // Unseen text gets its draft first, so that the ID may be one that this run announces.
    workspace.load()?;
    let listed = catalog::by_id(workspace, &args.id)?;
    let replaced = workspace.restore(&listed.document()?)?;
    out::line(format!(
        "Restored {}; to undo: git handoff restore {replaced}",
        listed.id
    ))?;
    Ok(Outcome::Fine)
}

/// Rewords a note, or with none named opens the handoff in git's editor.
pub fn edit(workspace: &Workspace, args: &Edit) -> Result<Outcome> {
    match &args.note {
        Some(name) => notes::reword(workspace, &args.on, name, &args.text.join(" ")),
        None => {
            let _editing = workspace.worktree().claim_editing();
            open_editor(workspace)
        }
    }
}

fn open_editor(workspace: &Workspace) -> Result<Outcome> {
    let file = workspace.file()?;
    if !file.exists() {
        // An edit that changes nothing creates the file.
        workspace.edit(|_| Ok(()))?;
    } else if let Err(error) = workspace.load_and_scan() {
        // A file that the tool cannot read is just the one that needs an editor.
        out::warn(error);
    }
    out::notices(workspace);
    let Some(editor) = workspace.repo.git(&["var", "GIT_EDITOR"]).answer()? else {
        bail!(
            Problem::trouble("git has no editor set")
                .hint("choose one with `git config --global core.editor NAME`")
        )
    };
    let editor = String::from_utf8_lossy(&editor).trim_end().to_owned();
    // As git does it: the setting is shell text, and the file is an argument to it.
    let status = std::process::Command::new(git::shell())
        .args(["-c", &format!("{editor} \"$@\""), &editor])
        .arg(&file)
        .status()?;
    workspace.load_and_scan()?;
    if !status.success() {
        bail!(
            Problem::trouble(format!("the editor `{editor}` failed")).hint(
                "whatever it saved is kept; choose another with `git config core.editor NAME`"
            )
        );
    }
    Ok(Outcome::Fine)
}
