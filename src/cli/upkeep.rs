//! `edit`, `snapshot` and `restore`: the commands that act on the file as a whole.

use anyhow::{Result, bail};

use super::{Outcome, out};
use crate::model::Problem;
use crate::session::{Intent, Workspace, catalog, hooks};

#[derive(clap::Args)]
pub struct Restore {
    /// An ID from `git handoff log` or `git handoff log --drafts`
    id: String,
}

pub fn snapshot(workspace: &Workspace) -> Result<Outcome> {
    let handoff = out::progress(out::SCANNING, || workspace.read(Intent::Snapshot))?;
    hooks::mark_seen(workspace, &handoff.snapshot.head);
    out::notices(workspace);
    handoff
        .snapshot
        .scan_error
        .iter()
        .for_each(|error| out::warn(format!("the work tree could not be scanned: {error}")));
    out::line(format!("Refreshed {}", workspace.path)).map(|()| Outcome::Fine)
}

pub fn restore(workspace: &Workspace, args: &Restore) -> Result<Outcome> {
    // Unseen text gets its draft first, so that the ID may be one that this run announces.
    workspace.read(Intent::Look)?;
    let listed = catalog::by_id(workspace, &args.id)?;
    let document = listed.document()?;
    let (replaced, _) =
        workspace.transact(Intent::Restore, |draft| draft.restore(document.clone()))?;
    out::line(format!(
        "Restored {}; to undo: git handoff restore {replaced}",
        listed.id
    ))
    .map(|()| Outcome::Fine)
}

pub fn edit(workspace: &Workspace) -> Result<Outcome> {
    let file = workspace.file()?;
    // A file that the tool cannot read is just the one that needs an editor.
    if let Err(error) = workspace.read(if file.exists() {
        Intent::Read
    } else {
        Intent::Edit
    }) {
        if file.exists() {
            out::warn(error)
        } else {
            return Err(error);
        }
    }
    out::notices(workspace);
    let unset = || {
        Problem::trouble("git has no editor set")
            .hint("choose one with `git config --global core.editor NAME`")
    };
    let editor = workspace
        .repo
        .git(&["var", "GIT_EDITOR"])
        .text()
        .map_err(|_| unset())?;
    // As git does it: the setting is shell text, and the file is an argument to it.
    let status = std::process::Command::new("sh")
        .args(["-c", &format!("{editor} \"$@\""), &editor])
        .arg(&file)
        .status()?;
    workspace.read(Intent::Read)?;
    if !status.success() {
        bail!(
            Problem::trouble(format!("the editor `{editor}` failed")).hint(
                "whatever it saved is kept; choose another with `git config core.editor NAME`"
            )
        );
    }
    Ok(Outcome::Fine)
}
