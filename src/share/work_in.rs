//! Applies uncommitted work from a remote. Everything is checked before anything is changed.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::Arrival;
use super::parcel::{MAX_FILE_BYTES, MAX_WORK_BYTES, Work};
use crate::git::is_safe_path;
use crate::model::text::{count, one_line, some_of};
use crate::model::{Mode, ObjectId, Problem, RepoPath, Version};
use crate::session::Workspace;
use crate::store::files;

fn refuse(cause: String, way_out: &str) -> Problem {
    Problem::refusal(format!("{}; nothing was changed", one_line(&cause, 400)))
        .hint(way_out)
        .hint("`git handoff pull` without --work brings the notes alone")
}

const RESEND: &str = "ask the sender to run `git handoff push --work` again";

pub fn apply(workspace: &Workspace, work: &Work) -> Result<Arrival> {
    let repo = &workspace.repo;
    let head = repo.head()?.commit;
    let dirty: Vec<_> = repo
        .status()?
        .iter()
        .filter(|entry| entry.path != workspace.settings.path || entry.staged)
        .map(|entry| entry.path.to_string())
        .collect();
    if !dirty.is_empty() || repo.operation().is_some() {
        let what = repo.operation().map_or_else(
            || format!("uncommitted changes ({})", some_of(&dirty, 3)),
            |operation| format!("a {} in progress", operation.name()),
        );
        bail!(refuse(
            format!("this tree has {what}"),
            "commit or stash your own work first, so that the tree is clean"
        ));
    }
    if repo.commit(&work.base)?.is_none()
        || !head.as_ref().map_or(Ok(true), |head| repo.is_ancestor(head, &work.base))?
    {
        let way_out = format!("{RESEND} from a newer commit, or reset this branch to {}", work.base.short());
        bail!(refuse(
            format!("the work stands on {}, and this branch cannot fast-forward to that commit", work.base.short()),
            &way_out
        ));
    }
    let checked = check(workspace, work, head.as_ref())?;

    let fast_forwarded = head.as_ref() != Some(&work.base);
    if fast_forwarded {
        repo.git(&["merge", "--quiet", "--ff-only", work.base.as_str()]).like_the_user().run()?;
    }
    repo.git(&["update-index", "-q", "--refresh"]).like_the_user().output()?;
    repo.git(&["read-tree", "-m", "-u", "HEAD", work.index.as_str()]).like_the_user().run()?;
    for path in &checked.deleted {
        let file = beneath(&repo.root, path)?;
        if file.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
            files::remove(&file, &repo.root)?;
        }
    }
    for (path, (mode, bytes)) in &checked.files {
        write(&beneath(&repo.root, path)?, *mode, bytes).with_context(|| format!("cannot write {path}"))?;
    }
    if !work.intended.is_empty() {
        repo.git(&["add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"])
            .input(work.intended.join(&0))
            .run()?;
    }
    Ok(Arrival::Applied { files: checked.touched, fast_forwarded })
}

struct Checked {
    files: BTreeMap<RepoPath, (Mode, Vec<u8>)>,
    deleted: Vec<RepoPath>,
    touched: usize,
}

fn check(workspace: &Workspace, work: &Work, head: Option<&ObjectId>) -> Result<Checked> {
    let repo = &workspace.repo;
    let listing = |tree: &ObjectId| -> Result<BTreeMap<RepoPath, Version>> {
        Ok(repo.diff_trees(None, Some(tree))?.into_iter().filter_map(|delta| Some((delta.path, delta.new?))).collect())
    };
    let (base, here) = (repo.tree_of(Some(&work.base))?, repo.tree_of(head)?);
    let (overlay, index) = (listing(&work.files)?, listing(&work.index)?);
    let tracked = here.as_ref().map(listing).transpose()?.unwrap_or_default();
    let staged = repo.diff_trees(base.as_ref(), Some(&work.index))?;
    let deleted: Vec<_> = work.deleted.iter().map(RepoPath::new).collect();
    let gone: HashSet<_> = deleted.iter().collect();
    let touched: HashSet<_> = overlay.keys().chain(&deleted).chain(staged.iter().map(|delta| &delta.path)).collect();
    let arriving = repo.diff_trees(here.as_ref(), base.as_ref())?;

    for path in
        touched.iter().copied().chain(arriving.iter().filter(|delta| delta.new.is_some()).map(|delta| &delta.path))
    {
        let file = repo.root.join(path.to_path());
        let is_blocked = |folder: RepoPath| {
            let is_untracked_file = !tracked.contains_key(&folder)
                && repo.root.join(folder.to_path()).symlink_metadata().is_ok_and(|found| !found.is_dir());
            is_untracked_file
                || overlay.contains_key(path)
                    && (overlay.contains_key(&folder) || index.contains_key(&folder) && !gone.contains(&folder))
        };
        let is_own = *path == workspace.settings.path && touched.contains(path);
        if !is_safe_path(path)
            || file.starts_with(&repo.common_dir)
            || is_own
            || path.folders().any(is_blocked)
            || gone.contains(path) && !index.contains_key(path)
        {
            bail!(refuse(format!("the work names {path}, which is not a safe place to write"), RESEND));
        }
        // The tree is clean, so whatever is here untracked is ignored, and git would overwrite it in silence.
        let under_link = path.folders().any(|folder| repo.root.join(folder.to_path()).is_symlink());
        if !tracked.contains_key(path)
            && !under_link
            && file.symlink_metadata().is_ok_and(|found| !found.is_dir())
            && *path != workspace.settings.path
        {
            bail!(refuse(format!("the work would overwrite the ignored file {path}"), "move that file away first"));
        }
    }
    if let Some(stray) = work.intended.iter().map(RepoPath::new).find(|path| !overlay.contains_key(path)) {
        bail!(refuse(format!("the work names {stray} and does not hold it"), RESEND));
    }

    let (mut files, mut total) = (BTreeMap::new(), 0);
    let staged_versions = staged.iter().filter_map(|delta| Some((&delta.path, delta.new.as_ref()?, false)));
    for (path, version, on_disk) in overlay
        .iter()
        .map(|(path, version)| (path, version, true))
        .chain(staged_versions)
        .filter(|file| file.1.mode != Mode::Submodule)
    {
        // A partial clone gets a missing blob by asking for it.
        let fetched = || {
            repo.git(&["cat-file", "-e", version.id.as_str()])
                .like_the_user()
                .run()
                .and_then(|()| repo.blob(&version.id, MAX_FILE_BYTES))
        };
        let bytes = repo
            .blob(&version.id, MAX_FILE_BYTES)?
            .or_else(|| fetched().ok()?)
            .filter(|bytes| version.mode != Mode::Symlink || !bytes.is_empty() && !bytes.contains(&0));
        let Some(bytes) = bytes else {
            bail!(refuse(format!("{path} is damaged or over the limit of {} MiB", MAX_FILE_BYTES >> 20), RESEND))
        };
        total += bytes.len() as u64;
        if total > 2 * MAX_WORK_BYTES {
            bail!(refuse(
                format!(
                    "the work, {}, is over the limit of {} MiB",
                    count(touched.len(), "file"),
                    MAX_WORK_BYTES >> 20
                ),
                RESEND
            ));
        }
        files.extend(on_disk.then(|| (path.clone(), (version.mode, bytes))));
    }
    Ok(Checked { files, touched: touched.len(), deleted })
}

/// Joins a path whose last part may be a symlink, and whose folders may not.
fn beneath(root: &Path, path: &RepoPath) -> Result<std::path::PathBuf> {
    path.folders().last().map(|folder| files::inside(root, &folder)).transpose()?;
    Ok(root.join(path.to_path()))
}

fn write(file: &Path, mode: Mode, bytes: &[u8]) -> Result<()> {
    match file.symlink_metadata() {
        Ok(found) if found.is_dir() => std::fs::remove_dir(file)?,
        Ok(_) => std::fs::remove_file(file)?,
        Err(_) => file.parent().map_or(Ok(()), std::fs::create_dir_all)?,
    }
    #[cfg(unix)]
    if mode == Mode::Symlink {
        return Ok(std::os::unix::fs::symlink(RepoPath::new(bytes).to_path(), file)?);
    }
    files::replace(file, bytes)?;
    if mode == Mode::Executable { files::make_executable(file) } else { Ok(()) }
}
